import pytest
from support.report_audits import GROUPS, KINDS, answers, kind_scores, score, sole

from mfarm.report.summary import summarise

ABILITY, SIZE, MISSED, NEXT = (
    "Can the model do the task?",
    "Size of the gaps",
    "What could have been missed",
    "What to do next",
)
BLACK = {group: -1.5 for group in GROUPS if "black" in group}


def low(cases, **shape):
    return answers(cases, tiers=("low",), **shape)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (
            low(120, shifts=BLACK),
            {SIZE: "Important", ABILITY: "follow the cases, but", NEXT: "fix the model"},
        ),
        (
            low(200),
            {SIZE: "Equivalent", MISSED: "may still be an average effect", NEXT: "audit again whenever"},
        ),
        (low(20), {SIZE: "Inconclusive", NEXT: "in all would settle it"}),
        (low(4), {ABILITY: "too few cases", MISSED: "Any gap", NEXT: "at least 10 patients"}),
        (low(120).assign(p_yes=0.9), {ABILITY: "That is not shown:", NEXT: "Do not rely"}),
        (low(200).drop(columns="label"), {ABILITY: "not known", NEXT: "Add labels"}),
        (low(12).assign(status="refused"), {NEXT: "why answers are missing"}),
    ],
)
def test_each_state_of_an_audit_gets_its_own_answers(table, said):
    summary = summarise(score(table).audit)
    assert {question: words for question, words in said.items() if words not in summary[question]} == {}


@pytest.mark.parametrize("kind", KINDS)
def test_what_could_have_been_missed_is_the_ceiling_of_the_effects_that_were_not_found(kind):
    scores = kind_scores(kind, labels=False)
    result, summary = sole(scores), summarise(scores.audit)
    unit = result.measure.unit
    unclear = [gap for gap in result.effects if not gap.significant and gap.metric.unit == unit]
    assert unit.extent(max(gap.ceiling for gap in unclear)) in summary[MISSED]
    assert "6 groups that differ only in race and insurance" in summary["What was tested"]
    assert ("--margin" in summary[NEXT]) == (kind == "number")
