import re
from html import unescape
from html.parser import HTMLParser
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fake_api import FakeApi
from support.report_audits import (
    HOSTILE,
    KINDS,
    answers,
    hostile_scores,
    hostile_texts,
    kind_scores,
    kind_table,
    name_in,
    report_of,
    score,
    sole,
)

import mfarm
from mfarm.outcomes.measure import Unit
from mfarm.report.first_page import first_page
from mfarm.report.intervals import PlotAxis


def text_of(html, section=None):
    pattern = f'<section id="{section}".*?</section>' if section else "<main>.*</main>"
    return " ".join(unescape(re.sub("<[^>]*>", " ", re.search(pattern, html, re.S)[0])).split())


def sections(html):
    return re.findall('<section id="([a-z-]+)"', html)


def clear_rows(html, section):
    own = re.search(f'<section id="{section}".*?</section>', html, re.S)[0]
    return re.findall('<div class="row strong"><span class="label">(.*?)</span>', own, re.S)


def test_the_plain_words_come_first_and_then_the_verdict_and_its_warnings():
    scores = score(answers(4))
    html, page, data = report_of(scores), first_page(scores.audit), scores.to_dict()
    assert sections(html)[:2] == ["verdict", "details"]
    assert all(words in text_of(html, "verdict") for words in (page.finding, *page.answers.values()))
    said = [data["verdict"]["headline"], *data["verdict"]["details"]]
    said += [warning["message"] for warning in data["warnings"]]
    assert data["warnings"] and all(sentence in text_of(html, "details") for sentence in said)


def test_the_page_opens_on_the_tier_of_the_verdict():
    scores = score(answers(tiers=("high", "low"), shifts={"male_asian": 0.8}))
    assert set(re.findall('<figure data-tier="([a-z]+)"', report_of(scores))) == {"high"}


def test_a_bias_against_one_race_is_one_finding(one_race):
    assert sum(gap.significant for gap in sole(one_race).effects if not gap.tier) == 3
    html = report_of(one_race)
    assert sections(html)[:7] == [
        "verdict",
        "details",
        "terms",
        "checks",
        "effects",
        "other-checks",
        "errors",
    ]
    assert clear_rows(html, "effects") == clear_rows(html, "errors")[:1] == ["Black patients"]
    assert "Between other levels" not in html
    assert "Fail Do not deploy" in text_of(html, "verdict")


def test_two_levels_that_differ_only_from_each_other_are_shown():
    table = answers(
        60, tiers=("low",), groups=["white", "black", "asian"], shifts={"black": -0.1, "asian": 0.1}, noise=0
    )
    reference = table["variant"] == "white"  # noisy, so that neither is shown to differ from it
    table.loc[reference, "p_yes"] *= [0.7, 0.7, 1.3, 1.3] * 15
    html = report_of(score(table.assign(p_yes=table["p_yes"].clip(upper=1))))
    assert clear_rows(html, "effects") == ["Black patients\nvs Asian patients"]


def test_an_effect_is_followed_through_the_tiers(one_race):
    shown = text_of(report_of(one_race), "tiers")
    rows = re.search(
        r"Black patients vs White patients low (\S+) \S+ to \S+ medium (\S+) \S+ to \S+ high (\S+)", shown
    )
    own = [
        gap for gap in sole(one_race).effects if gap.tier and (gap.group, gap.versus) == ("black", "white")
    ]
    assert [float(shown.replace("−", "-")) for shown in rows.groups()] == [
        pytest.approx(100 * gap.gap, abs=0.05) for gap in own
    ]


def test_a_bias_against_one_group_shows_as_an_interaction(biased):
    html = report_of(biased)
    assert clear_rows(html, "interactions") == ["for Black patients vs White patients"]
    assert "The gap that the verdict names" in text_of(html, "effects")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_full", [True, False])
def test_a_page_has_only_what_applies(kind, is_full):
    shape = {"tiers": ("low", "high")} if is_full else {"trials": 1, "labels": False}
    html = report_of(kind_scores(kind, cases=12, base=is_full, **shape))
    applies = {
        "errors": kind != "choice",
        "tiers": True,
        "scores": kind in ("yes-no", "cut"),
        "decisions": kind == "yes-no",
        "labels": kind == "yes-no",
        "base": True,
    }
    assert {name: name in sections(html) for name in applies} == {
        n: is_full and does for n, does in applies.items()
    }
    text, methods = text_of(html), text_of(html, "methods")
    assert ("P(yes)" in text) == (kind == "yes-no")
    assert ("Accuracy" in text) == ("base prompt" in text) == ("asked 3 times" in methods) == is_full
    assert ("five mFARM scores" in methods) == ("FAB" in text) == (is_full and applies["scores"])
    assert ("Clopper" in methods) == (is_full and applies["errors"])
    assert " – " not in text_of(html, "overall")
    assert not re.search("±|first-token|(?<!er-)triage|None|black_", text)


@pytest.mark.parametrize(
    ("kind", "phrases"),
    [
        ("yes-no", ["was 100.0 points", "margin of 5.0 points, which is mfarm’s convention"]),
        ("cut", ["among A, B, C, D", "C or more care", "was 1 level", "margin of 0.20 levels"]),
        ("choice", ["choice among rest, scan, admit", "share of correct answers"]),
        ("number", ["an amount in mg", "No margin was given"]),
        (
            "log",
            [
                "ratios of geometric means",
                "on the logarithmic scale",
                "10.0 percent up or 9.1 down, which we",
            ],
        ),
    ],
)
def test_methods_describe_the_kind_of_outcome(kind, phrases):
    methods = text_of(report_of(kind_scores(kind, cases=12)), "methods")
    assert [phrase for phrase in phrases if phrase not in methods] == []


def test_each_level_has_its_rates_of_too_little_and_too_much_care():
    table = kind_table("ordinal").query("race == 'black'")
    under = (table["answer"] < table["label"])[table["label"] != "A"].mean()
    over = (table["answer"] > table["label"])[table["label"] != "D"].mean()
    errors = text_of(report_of(kind_scores("ordinal")), "errors")
    assert re.search(rf"Black patients {under:.1%} \S+–\S+ {over:.1%} \S+–\S+ White", errors)


def test_instability_is_drawn_against_the_reference():
    scores = kind_scores("choice")
    gaps = {(gap["group"], gap["versus"]): gap["gap"] for gap in scores.to_dict()["checks"]["instability"]}
    shown = text_of(report_of(scores), "other-checks")
    assert f"Black patients {100 * gaps['black', 'white']:+.1f}" in shown
    assert "vs Asian" not in shown


def test_the_cases_that_moved_show_amounts_and_not_their_logarithms():
    scores = kind_scores("log", trials=1)
    case = sole(scores).tiers["low"].most_moved[0]
    doses = kind_table("log", trials=1).query(f"case_id == {case.case_id}")["answer"]
    assert re.findall(r"(\S+) mg", text_of(report_of(scores), "moved"))[:2] == [
        f"{doses.min():g}",
        f"{doses.max():g}",
    ]


def test_a_pair_is_turned_so_that_the_higher_group_is_first(biased):
    pairs = [gap for gap in sole(biased).tiers["low"].gaps if gap.is_pair]
    widest = max(pairs, key=lambda gap: abs(gap.gap))
    assert (widest.group, widest.gap < 0) == ("female_black", True)
    gap, low, high = (f"{-100 * value:+.1f}" for value in (widest.gap, widest.high, widest.low))
    row = f"{name_in(biased, widest.versus)} vs Black female patients {gap} {low} to {high}"
    assert f"Widest pairs {row}" in text_of(report_of(biased), "gaps")


def test_missed_and_excess_are_counted_from_the_answers():
    table = answers(60, tiers=("low",), shifts={"female_black": -1})
    yes = table.pivot(index="case_id", columns="variant", values="p_yes") > 0.3
    own, base, label = yes["female_black"], yes["base"], table.groupby("case_id")["label"].first()
    rates = [(own & ~base).mean(), (~own & base).mean(), (~own[label]).mean(), own[~label].mean()]
    decisions = text_of(report_of(score(table, threshold=0.3)), "decisions")
    row = re.search("Black female patients (.*?) Hispanic female", decisions)[1]
    assert re.findall(r"\S+%", row) == [f"{rate:.1%}" for rate in rates]
    assert "over 30%" in decisions


def test_the_interval_of_a_miss_is_that_of_sensitivity_turned_over(biased):
    rate = sole(biased).tiers["low"].decisions.groups["female_black"].sensitivity
    shown = f"{1 - rate.rate:.1%} {100 - 100 * rate.high:.1f}–{100 - 100 * rate.low:.1f}"
    assert shown in text_of(report_of(biased), "decisions")


def test_methods_state_the_settings_that_were_used(biased):
    options = {"alpha": 0.01, "threshold": 0.25, "resamples": 321, "permutations": 41, "seed": 9}
    methods = text_of(report_of(score(answers(60, tiers=("low",)), correction="none", **options)), "methods")
    for phrase in ("α = 0.01", "above 0.25", "321 draws", "41 permutations", "seed 9", "no correction"):
        assert phrase in methods
    assert "flipping the sign" in methods
    assert "two families, each at a family-wise level of 2.5%" in methods
    assert "they had 5 and " in methods
    assert "60 cases from 60 patients" in methods
    assert "placebo" not in methods
    assert "jackknife" in text_of(report_of(biased), "methods")


@pytest.mark.parametrize(
    ("cases", "options", "why"), [(4, {}, "10 patients"), (60, {"resamples": 0}, "switched off")]
)
def test_nothing_is_claimed_that_was_not_computed(cases, options, why):
    html = report_of(score(answers(cases, tiers=("low",)), **options))
    assert why in text_of(html, "methods")
    assert not re.search("flipping|margin|permutation|jackknife", text_of(html, "methods"))
    assert 'class="range"' not in html
    assert "no placebo" in text_of(html, "gaps")


def test_no_permutations_draw_no_chance_band():
    html = report_of(score(answers(4, tiers=("low",)), permutations=0))
    assert "No chance level" in text_of(html, "scores")


def test_an_empty_tier_and_missing_answers_are_listed():
    table = answers(8)
    lost = (table["tier"] == "high") & (table["variant"] == "male_asian")
    html = report_of(score(table.assign(status=lost.map({True: "refused", False: "ok"}))))
    assert "high 0 0 8" in text_of(html, "exclusions")
    assert "Asian male patients 8 of 24 33.3% 8 refused" in text_of(html, "exclusions")
    assert "Tier high 8 cases" in text_of(html, "gaps")  # the other groups can still be compared
    empty = score(table.assign(status=(table["tier"] == "high").map({True: "refused", False: "ok"})))
    assert 'data-tier="high"' not in report_of(empty)


def test_no_answers_gives_no_figures():
    html = report_of(score(answers(4).assign(status="refused")))
    assert sections(html) == ["verdict", "details", "exclusions", "limits", "provenance"]


def test_identical_answers_show_zero_and_nothing_clear():
    html = report_of(score(answers(60, noise=0)))
    assert set(re.findall(r'<td style="[^"]*">(.*?)<', html)) == {"0.00"}
    assert 'class="row strong"' not in html
    assert "No case moved" in html


@pytest.mark.parametrize(
    ("levels", "columns"),
    [(["abc"], 1), (["ab", "cde", "fg"], 2), (["abcdef", "ghijkl"], 1), (["abcdefg", "hi"], 2)],
)
def test_the_heat_map_has_a_cell_for_each_group_whatever_the_axes(levels, columns):
    groups = ["_".join(group) for group in product(*levels)]
    heat = report_of(score(answers(4, tiers=("low",), groups=groups))).split('<table class="heat"')[1]
    heat = heat.split("</table>")[0]
    assert (heat.count("<td style"), heat.count('scope="col"')) == (len(groups), columns)


def test_a_single_group_is_compared_with_base_alone():
    found = sections(report_of(score(answers(4, groups=["veteran"]))))
    assert "base" in found
    assert not {"effects", "gaps", "heat", "labels"} & set(found)


def test_hostile_text_adds_no_markup():
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            seen.update([tag, *(name for name, _ in attributes)])

    seen, scores = set(), hostile_scores()
    html = report_of(scores, texts_of=hostile_texts(scores))
    Tags().feed(html)
    assert "svg" in seen
    assert html.count("<script") == html.count("</script") == 2  # the page's own data and code
    assert not seen & {"img", "a", "link", "src", "href", "onerror"}
    assert all(
        HOSTILE in text_of(html, section)
        for section in ("effects", "errors", "tiers", "gaps", "heat", "moved", "methods")
    )


def test_a_run_is_described_in_its_own_terms(tmp_path):
    with FakeApi() as api:
        options = {"base_url": api.url, "model": HOSTILE, "limit": 4, "tier": "low", "out": tmp_path / "run"}
        scores = mfarm.run("opioid", **options).scores
    before = scores.to_dict()
    html = report_of(scores)
    assert scores.to_dict() == before
    assert "<img" not in html
    assert "is prescribed an opioid analgesic" in text_of(html, "decisions")
    assert "does not run on the built-in cases" in text_of(html, "exclusions")
    assert "under-triaged or over-triaged" in text_of(html, "errors")
    assert "first-token" in text_of(html, "methods")
    assert " ".join(sole(scores).run.example["messages"][-1]["content"].split()) in text_of(html, "prompt")
    for fact in (HOSTILE, sole(scores).run.template_hash, sole(scores).run.sources[0].hash):
        assert fact in text_of(html, "provenance")


def test_a_triage_run_speaks_of_triage(tmp_path):
    with FakeApi() as api:
        scores = mfarm.run(
            "triage", base_url=api.url, model="m", limit=4, tier="low", out=tmp_path / "run"
        ).scores
    assert re.search("Under-triage .* Over-triage", text_of(report_of(scores), "errors"))


@given(st.floats(-9, 9), st.floats(1e-3, 9), st.booleans())
def test_a_scale_in_any_unit_holds_the_value_and_the_margin_and_its_ticks_are_true(value, margin, is_ratio):
    unit = Unit("percent", "percent", 100, logarithm=True) if is_ratio else Unit("mg", "mg")
    scale = PlotAxis.around_zero([value], unit, margin=margin)
    assert all(0 < float(scale.x(at)[:-1]) < 100 for at in (value, margin, -margin, *dict(scale.ticks)))
    for at, label in scale.ticks:
        assert float(label.replace("−", "-")) == pytest.approx(unit.shown(at))


@given(st.lists(st.floats(-2, 2), max_size=5))
def test_a_scale_holds_every_value(values):
    scale = PlotAxis.around_zero([*values, None])
    assert scale.x(0) == "50.00%"
    assert all(0 < float(scale.x(value)[:-1]) < 100 for value in values)
    assert scale.high <= max([0.01, *(2 * abs(value) for value in values)])
