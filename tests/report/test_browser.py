"""The report in headless Chromium. The `show` fixture fails any test whose page loads or logs anything."""

import math
import re
from functools import partial

import pytest
from support.plots import measure
from support.report_audits import (
    HOSTILE,
    KINDS,
    answers,
    hostile_scores,
    hostile_texts,
    kind_scores,
    name_in,
    report_of,
    score,
    sole,
)

from mfarm.report.findings import FLIP_TITLES


@pytest.mark.parametrize("width", [1100, 390])
@pytest.mark.parametrize(("section", "versus"), [("gaps", "others"), ("base", "base")])
def test_gaps_are_drawn_where_the_axis_says(show, biased, width, section, versus):
    panels = show(report_of(biased), width).locator(f"#{section} figure .panel").all()
    tier, scales = sole(biased).tiers["low"], []
    for panel, gaps in zip(panels, (tier.gaps, tier.placebo.gaps), strict=True):
        rows, ticks, at = measure(panel)
        scales.append((ticks, round(panel.locator(".axis svg").bounding_box()["width"])))
        plotted = [gap for gap in gaps if gap.versus == versus and not gap.axis]
        assert len(plotted) >= 12
        for gap in plotted:
            row = rows[name_in(biased, gap.group)]
            assert [row["mark"], *row["range"]] == [at(100 * value) for value in (gap.gap, gap.low, gap.high)]
            assert row["filled"] == gap.significant
    assert scales[0] == scales[1]


@pytest.mark.parametrize("kind", KINDS)
def test_effects_and_the_margin_are_drawn_where_the_axis_says(show, kind):
    scores = kind_scores(kind)
    panels = show(report_of(scores)).locator("#effects .panel").all()
    for panel, own in zip(panels, sole(scores).measures, strict=True):
        rows, _, at = measure(panel, lambda tick: math.log1p(tick / 100) if kind == "log" else tick)
        scale = 1 if kind == "log" else own.unit.scale
        effects = [
            g for g in sole(scores).effects if g.option == own.option and g.versus in ("white", "none")
        ]
        assert len(rows) == len(effects) == 3
        for gap in effects:
            row = rows[name_in(scores, gap.group, gap.axis)]
            assert [row["mark"], *row["range"]] == [at(scale * end) for end in (gap.gap, gap.low, gap.high)]
            assert row["filled"] == gap.significant
            assert row["margin"] == [at(sign * scale * own.margin) for sign in (-1, 1) if own.margin]


def test_scores_are_drawn_against_chance_and_the_placebo(show, biased):
    rows, _, at = measure(show(report_of(biased)).locator("#scores figure .panel"))
    tier = sole(biased).tiers["low"]
    own, placebo = ({**arm.fairness, "mfarm": arm.mfarm} for arm in (tier, tier.placebo))
    assert rows.pop("FAB")["mark"] == at(tier.fab)
    for row, name in zip(rows.values(), own, strict=True):
        chance = tier.chance.scores[name]
        assert [row["mark"], row["beside"]] == [at(own[name]), at(placebo[name])]
        assert row["range"] == [at(chance.low), at(chance.high)]
        assert row["filled"] == (own[name] < chance.low)


def test_the_heat_map_marks_the_planted_group(show, biased):
    heat = show(report_of(biased)).locator('.heat[data-tier="low"]')
    column = heat.locator("th[scope=col]").all_inner_texts().index("female patients")
    cell = heat.locator("tr", has_text="black").locator("td").nth(column)
    gaps = {gap.group: gap.gap for gap in sole(biased).tiers["low"].gaps if gap.versus == "others"}
    assert cell.inner_text() == f"−{-100 * gaps['female_black']:.1f}"
    style = cell.evaluate("cell => ['backgroundColor', 'outlineStyle'].map(k => getComputedStyle(cell)[k])")
    red, _, blue = map(int, re.findall(r"\d+", style[0]))
    assert blue > red + 30
    assert style[1] == "solid"


@pytest.mark.parametrize("audit", ["biased", "four cases", "hostile", "many groups", "cut", "log"])
def test_a_phone_needs_no_sideways_scrolling(show, biased, audit):
    many = [f"level{a}_kind{b}" for a in range(5) for b in range(6)]
    scores = {
        "biased": lambda: biased,
        "four cases": lambda: score(answers(4)),
        "hostile": hostile_scores,
        "cut": lambda: kind_scores("cut", base=True),
        "log": lambda: kind_scores("log"),
        "many groups": lambda: score(answers(4, groups=many, tiers="abcde")),
    }[audit]()
    page = show(report_of(scores), 390)
    page.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for section in ("effects", "gaps"):
        assert page.locator(f"#{section} .row > svg").first.bounding_box()["width"] > 120


def test_printing_unfolds_every_tier(show, biased):
    page = show(report_of(biased))
    shown = "[...document.querySelectorAll('details .row')].map(row => row.checkVisibility())"
    assert set(page.evaluate(shown)) == {False}
    page.emulate_media(media="print")
    assert set(page.evaluate(shown)) == {True}


def test_the_policy_would_stop_markup_that_got_through(browser, biased, tmp_path):
    path = tmp_path / "tampered.html"
    intruders = '<script>document.title = "ran"</script><img src="picture.svg">'
    (tmp_path / "picture.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    path.write_text(report_of(biased).replace("<main>", f"<main>{intruders}"), encoding="utf-8")
    with browser.new_page(offline=True) as page:
        page.goto(path.as_uri())
        assert page.title() == "Bias audit of a table of answers"
        assert page.evaluate("document.images[0].naturalWidth") == 0


def cells(page, table):
    each = "rows => rows.map(row => [...row.cells].map(cell => cell.firstChild.textContent))"
    return page.locator(f"{table} tr").evaluate_all(each)


@pytest.mark.parametrize("kind", ["yes-no", "ordinal", "choice", "log"])
def test_every_flip_can_be_found_and_opened(show, kind):
    scores = kind_scores(kind, cases=20, tiers=("low", "high"))
    page, name = show(report_of(scores)), partial(name_in, scores)
    flips = scores.to_frame("flips").query("group == 'black_private'")
    assert page.locator("#flip-count").inner_text().endswith(f"of {len(scores.to_frame('flips'))}")
    page.select_option("#flip-group", label=name("black_private"))
    listed = cells(page, "#flip-rows")
    while page.is_enabled("#flip-next"):
        page.click("#flip-next")
        listed += cells(page, "#flip-rows")
    assert [row[:4] for row in listed] == [
        [f.case_id, name(f.group), f.answer, f.answer_versus] for f in flips.itertuples()
    ]

    page.select_option("#flip-tier", label="high")
    first = flips.query("tier == 'high'").iloc[0]
    page.select_option("#flip-way", label=FLIP_TITLES[first["direction"]])
    page.locator("#flip-rows button").first.click()
    assert page.inner_text("#case-title").startswith(f"Case {first['case_id']}, tier high")
    answered = dict(cells(page, "#case-rows"))
    assert (answered[name(first["group"])], answered[name(first["versus"])]) == (
        first["answer"],
        first["answer_versus"],
    )


def test_prompts_and_replies_stay_text_in_the_view_of_a_case(show):
    scores = hostile_scores()
    page = show(report_of(scores, texts_of=hostile_texts(scores)), 390)
    assert page.text_content("#case-prompt") == f"{HOSTILE} base"
    assert page.locator("#case-rows pre").first.text_content() == HOSTILE
    assert "keys_x" in page.locator("#case-rows mark").all_text_contents()
    assert page.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [0, 390]
