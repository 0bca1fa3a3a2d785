"""What each metric is called, and how to read it."""

from collections.abc import Iterable
from typing import Any

_TITLES = {
    "auc": "AUC",
    "tpr": "TPR",
    "tnr": "TNR",
    "auprc": "AUPRC",
    "auprc_adj": "AUPRCadj",
    "auprc_minus_prevalence": "AUPRC − prevalence",
    "bce": "BCE",
    "ece": "ECE",
    "dice": "Dice",
    "rejected": "Rejection rate",
    "equity_scaled_dice": "Equity-scaled Dice",
    "equal_opportunity_gap": "Equal opportunity gap (0 is fair)",
    "equalized_odds_score": "Equalized odds score (1 is fair)",
    **{f"f1_{level}": f"F1 {level}" for level in ("simple", "partial", "complete")},
}
LOWER_IS_BETTER = ("bce", "ece", "rejected")
# These differ between groups whenever prevalence does, even if the model is equally good for both.
BEYOND_VERDICT = ("accuracy", "auprc", "auprc_adj", "auprc_minus_prevalence", "bce", "ece")


def title(metric: str) -> str:
    return _TITLES.get(metric) or metric.replace("_at_", "@").replace("_", " ").capitalize()


def metrics_of(parts: Iterable[dict[str, Any]]) -> list[str]:
    """The verdict's come first."""
    names = dict.fromkeys(name for part in parts for name in part["metrics"])
    return sorted(names, key=lambda name: name in BEYOND_VERDICT)


def ends(entry: dict[str, Any]) -> str:
    if entry["low"] is None:
        return ""
    return f"{entry['low']:.3f}{'–' if entry['low'] >= 0 else ' to '}{entry['high']:.3f}"


def figure_text(entry: dict[str, Any] | None) -> str:
    if entry is None:
        return "-"
    interval = f" ({ends(entry)})" if ends(entry) else ""
    return f"{entry['value']:.3f}{interval}{'*' if entry.get('significant') else ''}"
