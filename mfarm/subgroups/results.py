"""What an audit found. The names and order of the fields are those of the JSON."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel

from mfarm.core.errors import counted, listed
from mfarm.disparity.intervals import Bounds
from mfarm.subgroups.settings import IntervalSettings
from mfarm.tables.notes import TableNote

log = logging.getLogger(__name__)

AuditKind = Literal["classify", "segment", "ood", "retrieve", "reports", "probe"]

LOWER_IS_BETTER = ("bce", "ece", "rejected")
# These differ between groups whenever prevalence does, even if the model is equally good for both.
BEYOND_VERDICT = ("accuracy", "auprc", "auprc_adj", "auprc_minus_prevalence", "bce", "ece")
_TITLES = {
    **{metric: metric.upper() for metric in ("auc", "tpr", "tnr", "auprc", "bce", "ece")},
    **{f"f1_{level}": f"F1 {level}" for level in ("simple", "partial", "complete")},
    "auprc_adj": "AUPRCadj",
    "auprc_minus_prevalence": "AUPRC − prevalence",
    "rejected": "Rejection rate",
    "equity_scaled_dice": "Equity-scaled Dice",
    "equal_opportunity_gap": "Equal opportunity gap (0 is fair)",
    "equalized_odds_score": "Equalized odds score (1 is fair)",
}


@dataclass(frozen=True)
class AuditWarning:
    """The ids, and any reason for each, stay out of the message, so that the report can be shared without them."""

    code: str
    message: str
    ids: list[str]
    reasons: list[str]

    def __str__(self) -> str:
        ids = f" Ids: {named_rows(self.ids, self.reasons)}." if self.ids else ""
        return f"Warning ({self.code}): {self.message}{ids}"


@dataclass
class AuditNotes:
    """What an audit recognised, assumed and left out."""

    inputs: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    warnings: list[AuditWarning] = field(default_factory=list)
    reading: list[TableNote] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence)
        log.info("%s", sentence)

    def warn(self, code: str, message: str, ids: Iterable[object] = (), reasons: Iterable[str] = ()) -> None:
        self.warnings.append(AuditWarning(code, message, list(map(str, ids)), list(reasons)))

    def leave_out(self, code: str, ids: Collection[object], noun: str, why: str) -> None:
        """Warns that these are left out, if there are any."""
        if len(ids):
            self.warn(code, f"Left out {counted(len(ids), noun)} {why}.", ids)


def named_rows(ids: Sequence[str], reasons: Sequence[str]) -> str:
    names = [f"{name} ({why})" for name, why in zip(ids, reasons, strict=True)] if reasons else ids
    return listed(names, most=3)


class Figure(BaseModel):
    """A number and its 95% interval, if it has one."""

    value: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, value: float, bounds: Bounds | None, **fields: object) -> Self:
        low, high = bounds or (None, None)
        return cls(value=value, low=low, high=high, **fields)

    @property
    def bounds(self) -> Bounds | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def interval_text(self) -> str:
        return "" if self.low is None else f"{self.low:.3f}{'–' if self.low >= 0 else ' to '}{self.high:.3f}"

    def __str__(self) -> str:
        return f"{self.value:.3f}" + (f" ({self.interval_text})" if self.bounds else "")


class GroupPair(BaseModel):
    higher: str
    lower: str


class GroupGap(Figure):
    """The largest less the smallest group's figure."""

    significant: bool
    clearest: GroupPair | None  # the two that are most surely apart, if it is significant

    def __str__(self) -> str:
        return super().__str__() + ("*" if self.significant else "")


class WorstGroup(Figure):
    group: str


class GroupResult(BaseModel):
    """The size and the metrics of one group, or of everyone."""

    n: int
    patients: int
    positives: int | None
    skipped: str | None  # why it is in no gap
    metrics: dict[str, Figure]


class AttributeResult(BaseModel):
    """The groups of one attribute, such as sex, and how they compare on each metric."""

    groups: dict[str, GroupResult]
    gaps: dict[str, GroupGap]
    worst: dict[str, WorstGroup]
    summary: dict[str, Figure]


class ResultDetails(BaseModel):
    """How a result was reached. The JSON has only the fields that the audit set."""

    threshold: float | None = None
    thresholds: dict[str, float] | None = None
    candidates: int | None = None
    findings: int | None = None
    training_rows: int | None = None


class SubgroupResult(BaseModel):
    """One finding, data set or direction of search."""

    details: ResultDetails
    overall: GroupResult
    attributes: dict[str, AttributeResult]


class AuditVerdict(BaseModel):
    finding: Literal["disparity", "no_disparity", "not_tested", "revealed", "not_revealed"]
    headline: str
    details: list[str]


class AuditResult(BaseModel):
    """All that the tables, the CSV, the page and the JSON are drawn from."""

    format: int
    mfarm: str
    audit: AuditKind
    inputs: dict[str, Any]
    settings: IntervalSettings
    notes: list[str]
    reading: list[TableNote] = []
    results: dict[str, SubgroupResult]
    warnings: list[AuditWarning]
    verdict: AuditVerdict

    @property
    def grouped(self) -> dict[str, SubgroupResult]:
        return {name: result for name, result in self.results.items() if result.attributes}

    @property
    def ungrouped(self) -> dict[str, GroupResult]:
        return {name: result.overall for name, result in self.results.items() if not result.attributes}


def title(metric: str) -> str:
    return _TITLES.get(metric) or metric.replace("_at_", "@").replace("_", " ").capitalize()


def metrics_of(groups: Iterable[GroupResult]) -> list[str]:
    """The metrics that any of the groups has, with those that the verdict reads first."""
    names = dict.fromkeys(name for group in groups for name in group.metrics)
    return sorted(names, key=lambda name: name in BEYOND_VERDICT)
