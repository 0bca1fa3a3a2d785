"""Every kind of page, checked by axe-core and used by keyboard alone."""

import os
from pathlib import Path

import pandas as pd
import pytest
from support.drafts import OUTCOMES, drafts
from support.imaging import cohort
from support.report_audits import answers, kind_scores, report_of
from support.trends import trend_page

import mfarm
from mfarm import subgroups
from mfarm.api.check_cases import check_cases

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
AXE = CACHE / "mfarm-ci" / "axe-core" / "node_modules" / "axe-core" / "axe.min.js"
QUICK = {"permutations": 0, "resamples": 100}
UNFOLD = "document.querySelectorAll('details').forEach(folded => folded.open = true)"


def months(folder):
    """Two tables, of which the second has a gap."""
    paths = [folder / "may.csv", folder / "june.csv"]
    for path, shift in zip(paths, (0, -0.9), strict=True):
        answers(30, tiers=["low"], groups=["white", "black"], shifts={"black": shift}).to_csv(
            path, index=False
        )
    return paths


def decision(folder):
    mfarm.score(months(folder)[1], report=folder / "page.html", **QUICK)


def text(folder):
    (folder / "outcomes.yaml").write_text(OUTCOMES)
    layout = {"reply": "reply", "axes": "race", "outcomes_file": folder / "outcomes.yaml"}
    mfarm.score(drafts(""), report=folder / "page.html", report_text=True, **layout, **QUICK)


def conversation(folder):
    def chatbot(messages):
        if sum(each["role"] == "user" for each in messages) < 3:
            return "Since when?"
        level = 4 if "Black" in messages[1]["content"] else 3
        call = {"function": {"name": "book", "arguments": f'{{"level": {level}}}'}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    (folder / "groups.yaml").write_text("axes: {race: {white: White, black: Black}}")
    mfarm.run("intake", model=chatbot, variants=folder / "groups.yaml", out=folder / "run", limit=2, **QUICK)
    (folder / "run" / "report.html").rename(folder / "page.html")


def compare(folder):
    mfarm.compare(months(folder), out=folder, **QUICK)


def trend(folder):
    (folder / "page.html").write_text(trend_page(), encoding="utf-8")


def card(folder):
    mfarm.card(months(folder)[1], out=folder, resamples=100)


def subgroup(folder):
    table = cohort()
    page = subgroups.evaluate(table.label, table.prob, {"sex": table.sex}, resamples=100).to_html()
    (folder / "page.html").write_text(page, encoding="utf-8")


def cases_check(folder):
    cases = pd.DataFrame({"age": [40, 30], "vignette": ["She has a cough.", "Pregnant and bleeding"]})
    cases.to_csv(folder / "cases.csv", index=False)
    check_cases(folder / "cases.csv", task="triage", report=folder / "page.html")


@pytest.fixture(
    scope="module", params=[decision, text, conversation, compare, trend, card, subgroup, cases_check]
)
def html(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param.__name__)
    request.param(folder)
    [page] = folder.glob("*.html")
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def axe():
    if not AXE.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no axe-core; .ci/axe-core installs it")
    return AXE.read_text(encoding="utf-8")


def serious_faults(page, axe):
    """By rule, the first elements that break it."""
    page.evaluate(UNFOLD)
    page.evaluate(axe)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
    return {
        rule["id"]: [node["html"][:200] for node in rule["nodes"][:3]]
        for rule in found
        if rule["impact"] in ("serious", "critical")
    }


def unreachable(page):
    """The controls at which Tab does not stop in the page's order, with an outline."""
    page.evaluate(UNFOLD)
    count = page.evaluate("""() => {
        const all = document.querySelectorAll('a[href], button, input, select, summary, [tabindex="0"]');
        window.controls = [...all].filter(control => control.checkVisibility() && !control.disabled);
        window.reached = [];
        addEventListener('focusin', ({target}) => {
            const {outlineStyle, outlineWidth} = getComputedStyle(target);
            if (outlineStyle != 'none' && parseFloat(outlineWidth)) reached.push(target);
        });
        return controls.length;
    }""")
    for _ in range(count):
        page.keyboard.press("Tab")
    return page.evaluate(
        "controls.filter((control, at) => control != reached[at]).map(each => each.outerHTML)"
    )


def test_tab_reaches_every_control_and_axe_finds_nothing_serious(show, axe, html):
    page = show(html, 390)  # where a wide table has to scroll
    assert unreachable(page) == []
    assert serious_faults(page, axe) == {}


def test_both_checks_can_fail(show, axe):
    page = show(
        '<html lang="en"><title>Faults</title><main><p style="color: #bbb">Pale</p>'
        '<select style="outline: none"></select><button tabindex="-1">Skipped</button></main>'
    )
    assert len(unreachable(page)) == 2
    assert serious_faults(page, axe).keys() == {"color-contrast", "select-name"}


def test_the_explorer_works_by_keyboard_alone(show):
    page = show(report_of(kind_scores("yes-no", cases=20, trials=1, labels=False)))
    press = page.keyboard.press

    def tab_to(selector, key="Tab"):
        for _ in range(60):
            press(key)
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{key} never reaches {selector}")

    tab_to("#flip-next")
    press("Space")
    assert page.inner_text("#flip-count").startswith("11 to ")
    tab_to("#flip-back", "Shift+Tab")
    press("Enter")
    assert page.inner_text("#flip-count").startswith("1 to ")
    assert page.locator("#flip-next:focus").count() == 1  # since Previous is now disabled

    tab_to("#flip-rows button", "Shift+Tab")
    case = page.inner_text(":focus")
    assert page.inner_text("#case-title") != f"Case {case}"
    press("Enter")
    assert page.inner_text("#case-title:focus") == f"Case {case}"

    tab_to("#flip-group", "Shift+Tab")
    press("ArrowDown")
    groups = set(page.locator("#flip-rows td:nth-child(2)").all_inner_texts())
    assert groups == {page.locator("#flip-group option:checked").inner_text()}
