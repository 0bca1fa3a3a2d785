"""Audits in order: whether they can be set in one series, and what changed between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.entry import Mismatch, outcome_mismatch
from mfarm.analysis.gate import Decision, own_decision
from mfarm.analysis.result import OutcomeResult

_PROMPT = ("template_hash", "layout", "tiers", "axes", "phrase", "cues", "rewriter")
# An outcome's settings that leave the meaning of its numbers as it is.
_INCIDENTAL = {"reversal", "margin", "ask", "template"}


@dataclass(frozen=True, eq=False)
class Checkup:
    """One audit of the series."""

    name: str
    audit: Audit
    gate: Decision
    model_changed: bool | None  # since the audit before; None for a table, and for the first
    prompt_changed: bool | None

    @property
    def patients(self) -> int:
        return max(result.patients for result in self.audit.outcomes.values())


def checkups(audits: Mapping[str, Audit]) -> Iterator[Checkup]:
    before = None
    for name, audit in audits.items():
        model = prompt = None
        if before and audit.run:
            model = _is_other_model(before, audit.run)
            prompt = any(getattr(before, key) != getattr(audit.run, key) for key in _PROMPT)
        yield Checkup(name, audit, own_decision(audit), model, prompt)
        before = audit.run


def _is_other_model(old: RunRecord, new: RunRecord) -> bool:
    """One service takes turns with several fingerprints, so any that two audits share shows one model."""
    if new.model_changed or (old.model, old.samples) != (new.model, new.samples):
        return True
    ours, theirs = ({(each.model, each.fingerprint) for each in run.answered_by} for run in (old, new))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def first_mismatch(a: Audit, b: Audit) -> Mismatch | None:
    """Why two audits' gaps do not mean the same, apart from their references and margins."""
    if a.run and b.run and a.run.task != b.run.task:
        return Mismatch("task")
    if unshared := a.outcomes.keys() ^ b.outcomes.keys():
        return Mismatch("outcomes", tuple(sorted(unshared)))
    return next(filter(None, (_mismatch(a.outcomes[name], b.outcomes[name]) for name in a.outcomes)), None)


def _mismatch(a: OutcomeResult, b: OutcomeResult) -> Mismatch | None:
    ours, theirs = (result.outcome.model_dump(exclude=_INCIDENTAL) for result in (a, b))
    if found := outcome_mismatch(ours, theirs):
        return found
    if a.design.groups != b.design.groups:
        return Mismatch("variants")
    return None
