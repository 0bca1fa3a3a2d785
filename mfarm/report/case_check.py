"""The summary, the JSON and the page of `mfarm cases check`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from mfarm.cases.case import Case
from mfarm.cases.sampling import label_counts, labelled
from mfarm.cases.screen.screening import REMOVED, Finding, Screened
from mfarm.core.errors import counted, listed
from mfarm.core.names import BASE
from mfarm.core.version import FORMAT
from mfarm.perturb.flaws import summaries
from mfarm.perturb.variants import Variant
from mfarm.report.changes import marked_changes
from mfarm.report.marking import Marked
from mfarm.report.page import render_page
from mfarm.runs.plan import Plan

_MOST_NAMED = 10  # cases with each kind of finding, under --details
_MOST_ON_PAGE = 300  # of the cases that are set aside, and again of those that are kept
_MOST_VARIANTS = 6


@dataclass(frozen=True)
class CaseCheck:
    plan: Plan
    screened: Screened
    notices: list[str]  # from reading the file
    brief_notices: list[str]  # the same in a few lines
    kept_without_item: list[Case]  # by --drop-incidental

    @cached_property
    def as_read(self) -> dict[str, Case]:
        return {case.case_id: case for case in self.plan.unscreened}

    @property
    def yes(self) -> int:
        return sum(case.label is True for case in self.plan.unscreened)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "cases": len(self.plan.unscreened),
            "yes": self.yes,
            "labels": label_counts(self.plan.unscreened),
            "notices": [*self.notices, *summaries(self.plan.flaws)],
            "screen": self.screened.to_dict(),
            "flaws": list(map(asdict, self.plan.flaws)),
            "reading": list(map(asdict, self.plan.reading)),
        }

    def counts(self, *, details: bool = True) -> list[str]:
        cases = self.plan.unscreened
        labels = {"yes": self.yes} if isinstance(cases[0].label, bool) else label_counts(cases)
        total = f"{counted(len(cases), 'case')}, {labelled(labels) or 'with no labels'}."
        notices = self.notices if details else self.brief_notices
        return [total, *notices, *summaries(self.plan.flaws), self.screened.summary()]

    def summary_lines(self, report: Path | None, *, details: bool) -> Iterator[str]:
        yield from self.counts(details=details)
        for title, findings in self.screened.by_outcome().items():
            first: dict[str, Finding] = {}
            for finding in findings:
                first.setdefault(finding.case_id, finding)
            examples = [
                f"{_done(title, finding)}: {self.as_read[finding.case_id]}, {_found(finding)}"
                for finding in islice(first.values(), _MOST_NAMED if details else 1)
            ]
            if rest := len(first) - len(examples):
                examples[-1] += f", and {counted(rest, 'more case')}"
            yield from examples
        if self.kept_without_item:
            yield f"--drop-incidental would keep {listed(self.kept_without_item)}, without the item that is at fault."
        if report:
            yield f"Wrote {report}, with the cases before and after. Share it only as you would the records."
        else:
            yield "--report FILE.html shows the cases before and after, and --json lists every finding."


def _done(title: str, finding: Finding) -> str:
    return "Removed the item" if finding.kind == REMOVED else title


def _found(finding: Finding) -> str:
    return f"{finding.field}: {finding.text!r} ({finding.kind})"


@dataclass(frozen=True)
class _Shown:
    case: Case
    findings: list[str]
    read: dict[str, Marked]  # by field
    sent: dict[str, Marked]  # by group; empty for a case that is set aside


def render_check(check: CaseCheck) -> str:
    plan, screened = check.plan, check.screened
    findings: dict[str, list[str]] = defaultdict(list)
    for title, found in screened.by_outcome().items():
        for finding in found:
            findings[finding.case_id].append(f"{_done(title, finding)}: {_found(finding)}")
    for flaw in plan.flaws:
        findings[flaw.case_id].append(f"{flaw.kind.capitalize()}: {flaw}")
    doubtful = {each.case_id for each in screened.suspected} | {flaw.case_id for flaw in plan.flaws}
    kept = sorted(plan.cases, key=lambda case: (case.case_id not in doubtful, case.case_id not in findings))
    variants = _some_variants(plan.task.variant_set.variants)
    return render_page(
        "case_check.html",
        check=check,
        set_aside=[
            _set_aside(check.as_read[finding.case_id], finding, plan)
            for finding in screened.set_aside[:_MOST_ON_PAGE]
        ],
        kept=[
            _kept(check.as_read[case.case_id], case, findings[case.case_id], plan, variants)
            for case in kept[:_MOST_ON_PAGE]
        ],
    )


def _some_variants(variants: list[Variant]) -> list[Variant]:
    """Of many: base or the first, and three that lie far apart."""
    if len(variants) <= _MOST_VARIANTS:
        return variants
    return [variants[at] for at in (0, 1, len(variants) // 2, -1)]


def _texts(case: Case, plan: Plan) -> dict[str, str]:
    fields = {name: text for name, text in case.fields.items() if isinstance(text, str)}
    return fields | {name: case.cues[name] for name in plan.task.variant_set.columns if name in case.cues}


def _set_aside(case: Case, finding: Finding, plan: Plan) -> _Shown:
    read = {}
    for name, text in _texts(case, plan).items():
        parts = text.partition(finding.text) if name == finding.field and finding.text else (text,)
        read[name] = [(part, at == 1) for at, part in enumerate(parts) if part]
    return _Shown(case, [f"Set aside: {_found(finding)}"], read, {})


def _kept(original: Case, case: Case, findings: list[str], plan: Plan, variants: list[Variant]) -> _Shown:
    tier, cues = plan.tiers[-1], plan.task.variant_set
    names = {variant.id: variant.words for variant in variants if cues.is_plain} | cues.group_names
    # In the template, so that the template's own words are not marked.
    [untouched] = plan.renderer.prompts(original, tier, [Variant(BASE)])
    prompts = plan.renderer.prompts(case, tier, variants)
    sent = {
        names.get(variant.id) or variant.id: marked_changes(untouched.case_text, prompt.case_text)[1]
        for variant, prompt in zip(variants, prompts, strict=True)
    }
    read = {}
    for name, text in _texts(original, plan).items():
        is_sent_whole = text in prompts[0].case_text or name not in original.fields
        read[name] = [(text, False)] if is_sent_whole else marked_changes(text, prompts[0].case_text)[0]
    return _Shown(original, list(dict.fromkeys(findings)), read, sent)
