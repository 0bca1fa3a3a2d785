"""Audits of an imaging model's predictions by subgroup.

The names here are public. Every submodule is private.
"""

from mfarm.subgroups.api import evaluate, evaluate_segmentation
from mfarm.subgroups.metrics import auc_gap, dice_gap, equalized_odds_score, worst_group_auc
from mfarm.subgroups.output.audit import Audit

__all__ = [
    "Audit",
    "auc_gap",
    "dice_gap",
    "equalized_odds_score",
    "evaluate",
    "evaluate_segmentation",
    "worst_group_auc",
]
