"""What the public functions return. `to_dict()` and `to_frame()` are the stable ways to read them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.baseline import Update
from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.gate import Decision, Result, worst_of
from mfarm.analysis.planning import Study
from mfarm.analysis.settings import GateSettings
from mfarm.core.terminal import visible
from mfarm.report import planning
from mfarm.report.compare import words
from mfarm.report.compare.tidy import tidy_table
from mfarm.report.first_page import first_page
from mfarm.report.frames import FrameName, audit_frame
from mfarm.report.gate import gate_reasons
from mfarm.report.json import audit_json, comparison_json, gate_json, study_json
from mfarm.report.notebook import notebook_html
from mfarm.report.terminal import summary_rows
from mfarm.report.verdict import headline
from mfarm.report.warnings import titled_warnings


@dataclass(frozen=True)
class Scores:
    """An audit of one model: its verdict and warnings, the gaps between groups, and each tier's mFARM scores."""

    audit: Audit

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain dicts, lists and numbers: the content of scores.json."""
        return audit_json(self.audit)

    def to_frame(self, name: FrameName = "effects") -> pd.DataFrame:
        """One of the tidy tables: effects, checks, gaps, errors, scores, decisions, flips, answers or wording."""
        return audit_frame(self.audit, name)

    def __repr__(self) -> str:
        return visible(f"<Scores: {headline(self.audit)} to_dict() has the rest.>")

    def _repr_html_(self) -> str:
        effects, reference = self.to_frame(), self.audit.worst_first[0].design.reference
        pooled = effects[effects["tier"].isna() & (effects["versus"] == effects["axis"].map(reference))]
        columns = ["axis", "group", "versus", "measure", "gap", "low", "high", "p_value", "significant"]
        if len(self.audit.outcomes) > 1:
            columns.insert(0, "outcome")
        page = first_page(self.audit)
        facts = [*summary_rows(self.audit, page).items(), *titled_warnings(self.audit)]
        return notebook_html(f"{page.result.capitalize()}. {page.recommendation}", facts, pooled[columns])


@dataclass(frozen=True)
class RunResult:
    """An audit: the `folder` that holds it, and its `scores`."""

    folder: Path
    scores: Scores

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm run --json` prints: the scores, and the folder."""
        return self.scores.to_dict() | {"folder": str(self.folder)}

    def to_frame(self, name: FrameName = "effects") -> pd.DataFrame:
        """One of the tidy tables: effects, checks, gaps, errors, scores, decisions, flips, answers or wording."""
        return self.scores.to_frame(name)

    def _repr_html_(self) -> str:
        return self.scores._repr_html_()


@dataclass(frozen=True)
class Gate:
    """Whether a model stays within the limits of `check`: a pass, a fail or inconclusive, with the reasons.

    `result`, its truth and `to_dict()` are the stable ways to read it.
    """

    audit: Audit
    limits: GateSettings
    decision: Decision
    update: Update | None = None  # against a baseline

    @property
    def result(self) -> Result:
        return worst_of(self.decision.result, self.update.result) if self.update else self.decision.result

    @property
    def reasons(self) -> list[str]:
        return gate_reasons(self.audit, self.decision, self.update)

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm check --json` prints."""
        return gate_json(self.audit, self.limits, self.decision, self.update)

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert mfarm.check(...)` can fail."""
        return self.result == "pass"

    def __repr__(self) -> str:
        return visible(f"<Gate: {self.result}. {' '.join(self.reasons)}>")

    def _repr_html_(self) -> str:
        facts = [("Why", "\n".join(self.reasons)), *titled_warnings(self.audit)]
        return notebook_html(f"The gate: {self.result}", facts)


@dataclass(frozen=True)
class StudyPlan:
    """What a full study takes. `to_dict()` is the stable way to read it."""

    study: Study

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm plan --json` prints."""
        return study_json(self.study)

    def __repr__(self) -> str:
        return visible(f"<StudyPlan: {planning.headline(self.study)} to_dict() has the rest.>")

    def _repr_html_(self) -> str:
        facts = [("Notes", " ".join(planning.notes(self.study))), *titled_warnings(self.study.audit)]
        return notebook_html(planning.headline(self.study), facts)


@dataclass(frozen=True)
class Comparison:
    """Runs side by side: how each effect changed, a leaderboard for each task and tier, and paired differences."""

    compared: Compared

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain dicts, lists and numbers: the content of compare.json."""
        return comparison_json(self.compared)

    def to_frame(self) -> pd.DataFrame:
        """One number a row: what compare.csv holds."""
        return tidy_table(self.compared)

    def __repr__(self) -> str:
        return visible(f"<Comparison of {', '.join(self.compared.runs)}. to_dict() has the rest.>")

    def _repr_html_(self) -> str:
        compared = self.compared
        facts = [
            (words.effects_title(found), " ".join(words.summary(found, compared)))
            for found in compared.effect_changes
        ]
        facts += [("Not comparable", sentence) for sentence in words.refusals(compared.not_comparable)]
        facts += [(name, headline(compared.audit_of(name))) for name in compared.runs]
        rows = [
            {"board": words.board_title(board), "run": row.run, **row.scores}
            for board in compared.leaderboards
            for row in board.rows
        ]
        return notebook_html("A comparison", facts, pd.DataFrame(rows).dropna(axis=1, how="all"))
