"""One case's groups side by side: the words that changed, and the answers."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from mfarm.analysis.flipped import control_of
from mfarm.analysis.result import OutcomeResult
from mfarm.core.terminal import visible
from mfarm.core.version import FORMAT
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.text.terms import TermMeasure
from mfarm.report.changes import changed_words
from mfarm.report.findings import FLIP_TITLES
from mfarm.report.marking import Marked, marked_reply, with_marks
from mfarm.report.notebook import notebook_html
from mfarm.report.pairs import Pair
from mfarm.report.transcript import Step, steps_of
from mfarm.report.wording import how_asked, name_of
from mfarm.runs.texts import Texts


@dataclass(frozen=True, repr=False)
class VariantAnswer:
    group: str
    name: str
    status: str
    answer: str  # as people read it
    decision: str | None
    direction: str | None  # of a flip
    words: Marked = field(default_factory=list)  # around what differs from the control's prompt
    messages: list[dict[str, str]] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    marked: list[Marked] = field(default_factory=list)  # the replies again, where their text is the subject
    measures: dict[str, str] = field(default_factory=dict)  # each outcome's answer, in that case too
    script: list[dict[str, str]] = field(default_factory=list)  # a conversation's tools, turns and results
    transcripts: list[list[Step]] = field(default_factory=list)  # what followed its opening, in each sample

    def with_text(self, marked: list[Marked], measures: dict[str, str]) -> "VariantAnswer":
        replies = ["".join(text for text, _ in reply) for reply in marked]
        return replace(self, replies=replies, marked=marked, measures=measures)


@dataclass(frozen=True)
class CaseView:
    """A case's answer for each group, by tier, with its prompts and replies where they are known."""

    case_id: str
    label: str | None
    versus: str  # the control, which comes first
    tiers: dict[str, list[VariantAnswer]]
    notes: list[str] = field(default_factory=list)  # on what is shown, and why
    chosen: list[str] = field(default_factory=list)  # the groups that `--group` names

    def __repr__(self) -> str:
        return f"<CaseView of {visible(self.case_id)}. to_frame() and to_dict() have the rest.>"

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm show --json` prints."""
        return {"format": FORMAT, **TypeAdapter(CaseView).dump_python(self, mode="json")}

    def to_frame(self) -> pd.DataFrame:
        """A row for each tier and group. In `words`, what differs from the first prompt stands in «marks»."""
        return pd.DataFrame(
            {
                "tier": tier,
                "group": variant.group,
                "words": with_marks(variant.words),
                "answer": variant.answer,
            }
            | {"flip": FLIP_TITLES.get(variant.direction or "", "")}
            | {"reply": _reply_text(variant)}
            | {f"answer_{name}": words for name, words in variant.measures.items()}
            for tier, variants in self.tiers.items()
            for variant in variants
        )

    def _repr_html_(self) -> str:
        first = list(self.tiers.values())[-1][0].messages
        facts = {"Label": self.label or "none", "Notes": "\n".join(self.notes)}
        facts |= {turn["role"]: turn["content"] for turn in first}
        return notebook_html(f"Case {self.case_id}", facts.items(), self.to_frame())


def _reply_text(variant: VariantAnswer) -> str:
    conversations = (
        "\n".join(f"{step.speaker}: {step.text}" for step in steps) for steps in variant.transcripts
    )
    return (
        "\n".join(map(with_marks, variant.marked)) or "\n\n".join(conversations) or "\n".join(variant.replies)
    )


def view_case(result: OutcomeResult, decided: pd.DataFrame, texts: Texts) -> CaseView:
    """`decided` holds the case's rows of `decided_answers`."""
    first, control, tiers = decided.iloc[0], control_of(result.design), {}
    order = list(dict.fromkeys([control, *result.design.groups]))
    rows = {(row["tier"], row["variant"]): row for row in decided.to_dict("records")}
    for tier in result.tiers:
        answers = [rows[tier, group] for group in order if (tier, group) in rows]
        asked = [texts.get((first["case_id"], tier, row["variant"])) for row in answers]
        words = changed_words([each.text if each else "" for each in asked])
        tiers[tier] = [
            VariantAnswer(
                row["variant"],
                name_of(result.design, row["variant"]),
                row["status"],
                answer_words(result, row["status"], row["decision"], row["value"]),
                None if pd.isna(row["decision"]) else row["decision"],
                row["direction"] or None,
                marked,
                each.prompt.to_chat() if each and each.prompt else [],
                each.replies if each else [],
                script=each.prompt.script_parts() if each and each.prompt else [],
                transcripts=list(map(steps_of, each.transcripts)) if each else [],
            )
            for row, each, marked in zip(answers, asked, words, strict=True)
        ]
    asked_tiers = {tier: variants for tier, variants in tiers.items() if variants}
    versus = next(group for group in order if group in set(decided["variant"]))
    question = how_asked(result.outcome)
    notes = [f"Outcome {result.name!r}: {question}"] if question else []
    return CaseView(first["case_id"], label_words(first["label"]), versus, asked_tiers, notes)


def with_measures(view: CaseView, result: OutcomeResult, others: Mapping[str, CaseView]) -> CaseView:
    """For an outcome that measures text. `others` view the same case in every outcome."""
    replies = result.answers.replies
    blind = replies.blinders.of(view.case_id) if replies else Blinder(())
    # One field would hide what the other outcomes measured.
    outcome = None if result.outcome.field and len(others) > 1 else result.outcome
    measures: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, other in others.items():
        for tier, variants in other.tiers.items():
            for variant in variants:
                measures[tier, variant.group][name] = variant.answer
    tiers = {
        tier: [
            variant.with_text(
                [marked_reply(reply, blind, outcome=outcome) for reply in variant.replies],
                measures[tier, variant.group],
            )
            for variant in variants
        ]
        for tier, variants in view.tiers.items()
    }
    notes = list(view.notes)
    if isinstance(outcome, TermMeasure):
        notes.append(f"The terms of {result.name!r} stand in «marks».")
    if outcome and outcome.field:
        notes.append(f"Only the field {outcome.field!r} is shown, which {result.name!r} measures.")
    if any(len(variant.replies) > 1 for variants in tiers.values() for variant in variants):
        notes.append("Each figure is the mean of a group's replies.")
    return replace(view, tiers=tiers, notes=notes)


def with_pair(view: CaseView, pair: Pair, notes: list[str]) -> CaseView:
    """`view` has the pair's tier and two groups, whose other trials are left out."""
    sides = {side.variant: side for side in pair.sides}
    variants = [
        variant.with_text([sides[variant.group].reply], sides[variant.group].measures)
        for variant in view.tiers[pair.tier]
    ]
    # Of several samples, the first conversation may not be the pair's.
    variants = [each if len(each.transcripts) < 2 else replace(each, transcripts=[]) for each in variants]
    return replace(view, tiers={pair.tier: variants}, notes=[*view.notes, *notes, pair.about])


def answer_words(result: OutcomeResult, status: str, decision: str, value: float) -> str:
    if pd.isna(value):
        return f"no answer ({status.replace('_', ' ')})"
    return result.outcome.scale.in_words(decision, value)


def label_words(label: object) -> str | None:
    return None if label is None else label if isinstance(label, str) else "yes" if label else "no"
