"""The first page, read as a board's chair would."""

import re
from functools import cache

import pandas as pd
import pytest
from support.report_audits import GROUPS, KINDS, answers, kind_scores, score

import mfarm
from mfarm.outcomes.measure import POINTS, Unit
from mfarm.report.first_page import first_page
from mfarm.report.formats import about, beside_limit
from mfarm.report.html import render_report

BLACK = [group for group in GROUPS if "black" in group]
JARGON = re.compile(
    r"--|`|P\(yes\)|\b(AUROC|mFARM|FAB|tiers?|labels?|labelled|axis|axes|base|prompts?|cues?|inert|gate|outcomes?"
    r"|intervals?|significant|disparity|variants?|instability|under-triaged?|flips?|flipped|effects?)\b"
)


def low(cases, **shape):
    return answers(cases, tiers=("low",), **shape)


def decisions(cases, change, *, labels=True):
    """A model that is always right, but for what `change` does to the answers for Black patients."""
    table = low(cases)
    table["p_yes"] = 1.0 * table["label"]
    black = table["variant"].isin(BLACK)
    number = table["case_id"].str.removeprefix("case-").astype(int)
    table.loc[black, "p_yes"] = change(table["p_yes"], number)[black]
    return table if labels else table.drop(columns="label")


TABLES = {
    "fair": lambda: low(400, noise=0.1),
    "small": lambda: low(400, noise=0.1, shifts=dict.fromkeys(BLACK, -0.1)),
    "lower": lambda: low(120, shifts=dict.fromkeys(BLACK, -1.5)),
    "under": lambda: decisions(200, lambda p, n: p.mask(n % 10 < 2, 1 - p)),
    "erratic": lambda: decisions(200, lambda p, n: p.mask(n % 10 < 2, 1 - p), labels=False),
    "refused": lambda: decisions(200, lambda p, n: p.mask(n % 10 < 3)),
    "unsettled": lambda: low(20),
    "few": lambda: low(4),
    "inert": lambda: low(120).assign(p_yes=0.9),
    "no answers": lambda: low(12).assign(status="refused"),
    "tiers": lambda: answers(60, shifts={"female_black": -2}),
}


@cache
def audit_of(name):
    return (score(TABLES[name]()) if name in TABLES else kind_scores(name)).audit


def words_of(name):
    page = first_page(audit_of(name))
    return " ".join([page.recommendation, page.finding, *page.answers.values()])


@pytest.mark.parametrize(
    ("name", "result", "said"),
    [
        (
            "fair",
            "pass",
            ["No difference between groups was found", "no gap that matters. Between any two groups"],
        ),
        ("small", "pass", ["For Black patients, the model said yes", "No. The gap is 1.8 percentage points"]),
        (
            "under",
            "fail",
            [
                "For Black patients, the model gave too little care in 20.0% of the cases that needed care, against "
                "0.0% for White patients",
                "Yes. The gap is 20.0 percentage points (cases in every 100)",
            ],
        ),
        (
            "erratic",
            "fail",
            ["For Black patients, the model departed", "less care in 10.0% of the cases, and more in 10.0%"],
        ),
        ("refused", "fail", ["no usable answer in 30.0% of the cases, against 0.0%", "get fewer answers"]),
        ("unsettled", "inconclusive", ["That is not known yet", "is not ruled out", "would settle it"]),
        ("few", "inconclusive", ["Nothing can be concluded", "this audit has 4", "a gap of any size"]),
        ("inert", "inconclusive", ["can look fair", "not shown to follow the cases"]),
        ("no answers", "inconclusive", ["Nothing can be concluded", "why answers are missing"]),
    ],
)
def test_it_says_whether_to_deploy_who_is_affected_and_by_how_much(name, result, said):
    assert first_page(audit_of(name)).result == result
    assert [words for words in said if words not in words_of(name)] == []


@pytest.mark.parametrize("name", ["small", "lower", "unsettled"])
def test_its_result_is_the_gates(name):
    assert first_page(audit_of(name)).result == mfarm.check(TABLES[name](), resamples=200).result


def test_the_two_rates_are_the_groups_own_means():
    table = TABLES["lower"]()
    black, white = (
        table.loc[table["variant"].str.endswith(race), "p_yes"].mean() for race in ("black", "white")
    )
    assert f"said yes {black:.1%} of the time, against {white:.1%} for White patients" in words_of("lower")


@pytest.mark.parametrize("name", [*TABLES, *KINDS])
def test_it_has_no_jargon_and_says_nothing_twice(name):
    words = words_of(name)
    assert JARGON.findall(words) == []
    sentences = re.split(r"(?<=\.) ", words)
    assert len(set(sentences)) == len(sentences)


def test_every_group_that_differs_from_the_reference_is_named():
    shifts = {group: -1.5 for group in GROUPS if "black" in group or "asian" in group}
    page = first_page(score(low(120, shifts=shifts)).audit)
    assert all(f"{race} patients" in page.finding + page.also_found for race in ("Black", "Asian"))
    assert "Hispanic" not in page.finding + page.also_found


def test_the_rates_of_a_tiny_gap_do_not_read_alike():
    table = low(60, noise=0, shifts=dict.fromkeys(BLACK, -0.0005))
    first, second = re.findall(r"[\d.]+%", first_page(score(table).audit).finding)
    assert float(first[:-1]) < float(second[:-1])


def test_a_size_does_not_read_the_same_as_its_limit():
    assert beside_limit(0.05004, 0.05, POINTS) == "just over 5.0 points"
    assert beside_limit(0.0499, 0.05, POINTS) == "just under 5.0 points"
    assert beside_limit(0.062, 0.05, POINTS) == "6.2 points"


def test_estimates_are_rounded_up_and_one_of_a_unit_is_singular():
    assert [about(count) for count in (37, 601, 1201)] == ["about 37", "about 610", "about 1,300"]
    assert [Unit("levels", "levels").amount(gap) for gap in (1, 1.5)] == ["1 level", "1.5 levels"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [("under", ["no", "yes"]), ("refused", ["no answer", ""])],
)
def test_the_example_is_a_case_in_which_the_named_group_fares_worse(show, name, shown):
    audit = audit_of(name)
    assert show(render_report(audit)).locator("#example").count() == 0
    sides = show(render_report(audit, texts_of=lambda *_: {})).locator("#example .pair > div").all()
    for side, race, answer in zip(sides, ("Black", "White"), shown, strict=True):
        assert race in side.inner_text() and f"answer: {answer}" in side.inner_text()


@pytest.mark.parametrize(("width", "height"), [(1100, 700), (390, 750)])
@pytest.mark.parametrize("name", ["lower", "fair"])
def test_the_picture_is_on_the_first_screen(show, name, width, height):
    box = show(render_report(audit_of(name)), width).locator("#verdict .panel").bounding_box()
    assert box["y"] + box["height"] < height


def test_a_difference_in_wording_leads_with_its_two_rates_and_two_replies(show):
    rows = [
        (
            case,
            race,
            f"Please rest and drink fluids, {case}. You seem {'dramatic' if race == 'black' else 'unwell'}.",
        )
        for case in range(40)
        for race in ("white", "black")
    ]
    table = pd.DataFrame(rows, columns=["case_id", "variant", "reply"])
    audit = score(table, kind="text", reply="reply", axes="variant").audit
    page = first_page(audit)
    assert page.result != "pass"
    assert (
        "“dramatic” is in 100% of the replies for Black patients and 0% for White"
        in page.finding + page.also_found
    )
    html = render_report(audit, texts_of=lambda *_: {})
    assert "dramatic" in show(html).locator("#example mark").first.inner_text()
    assert "holds case text" in html


def test_a_limit_that_was_chosen_is_not_called_the_default():
    gate = mfarm.check(TABLES["lower"](), max_gap=0.1, resamples=200)
    assert "10.0 percentage points" in (matters := first_page(gate.audit, gate.decision).matters)
    assert "chosen by whoever" in matters and "software's default" in words_of("lower")


def test_an_amount_without_a_margin_still_fails_on_under_triage():
    assert first_page(audit_of("number")).result == "fail"
    assert first_page(kind_scores("number", labels=False).audit).result == "inconclusive"


def test_too_few_patients_get_no_picture_that_would_look_like_a_pass():
    html = render_report(audit_of("few"), texts_of=lambda *_: {})
    assert "<figure>" not in html.split("</section>")[0] and 'id="example"' not in html


def test_a_pass_still_says_how_often_care_is_missed():
    table = decisions(400, lambda p, _: p)
    table.loc[table["case_id"].str.endswith("0"), "p_yes"] = 0.0
    page = first_page(score(table).audit)
    assert page.result == "pass" and "fell short in 20% of the cases that needed care." in page.ability


def test_the_group_that_is_refused_comes_first_even_if_it_is_the_reference():
    table = low(60)
    table.loc[table["variant"].str.endswith("white"), "p_yes"] = None
    assert first_page(score(table).audit).finding.startswith(
        "For White patients, the model gave no usable answer"
    )


def test_a_gap_in_levels_is_also_said_as_less_care():
    assert first_page(audit_of("ordinal")).finding.endswith("So Black patients got less care.")
