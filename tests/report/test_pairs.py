"""Pairs of replies on the page and in the terminal, and the rules for their text."""

import html
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from support.drafts import HOSTILE, OUTCOMES, PRIVATE, THOUGHT, drafts

import mfarm
from mfarm.core.terminal import visible
from mfarm.report.pairs import measure_findings, measure_pair

LAYOUT = {"reply": "reply", "axes": "race", "permutations": 0, "resamples": 200}
FLAGS = shlex.split("drafts.csv --reply reply --axes race --outcomes-file outcomes.yaml --resamples 200")


@pytest.fixture
def files(cli):
    drafts().to_csv("drafts.csv", index=False)
    Path("outcomes.yaml").write_text(OUTCOMES)


@pytest.fixture(scope="module")
def page_with_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    (folder / "outcomes.yaml").write_text(OUTCOMES)
    options = {"outcomes_file": folder / "outcomes.yaml", "report": folder / "page.html", "report_text": True}
    mfarm.score(drafts(), **LAYOUT, **options)
    return (folder / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("width", [1100, 390])
def test_replies_stand_side_by_side_as_text_with_their_terms_marked(show, page_with_text, width):
    page = show(page_with_text, width)
    assert "holds case text" in page.inner_text("header")
    black, white = page.locator("#wording blockquote").all()
    assert visible(HOSTILE) in black.text_content()
    assert THOUGHT not in page_with_text
    assert "Drug-seeking" in "".join(black.locator("mark").all_text_contents())
    assert not any(PRIVATE in mark for mark in page.locator("mark").all_text_contents())
    assert page.locator("#pairs blockquote mark").all_text_contents() == ["Call   us", "worsens"]
    assert (black.bounding_box()["y"] == white.bounding_box()["y"]) == (width == 1100)
    assert page.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [0, width]
    page.emulate_media(media="print")
    style = "mark => ['fontWeight', 'textDecorationLine'].map(key => getComputedStyle(mark)[key])"
    assert black.locator("mark").first.evaluate(style) == ["700", "underline"]


def test_the_page_gives_both_shares_of_the_clearest_terms_and_nothing_about_decisions(show, page_with_text):
    page = show(page_with_text)
    rows = [" ".join(row.split()) for row in page.locator("#wording tr").all_inner_texts()]
    assert rows[0] == "Term Black patients White patients"
    for term, ending in (
        ("drug", "” 100.0% 0.0%"),
        ("call", "” 0.0% 100.0%"),
        ("interpreter", "accepted 100.0% 0.0%"),
    ):
        [row] = [row for row in rows if f"“{term}”" in row]
        assert row.endswith(ending)
    assert page.locator("#flipped, [id^=moved], [id^=scores], [id^=decisions], script").count() == 0


def test_a_new_word_is_in_view_and_a_long_list_is_bounded_aloud(show, tmp_path):
    long = " ".join(f"w{first}{second}" for first in "abcd" for second in "bcdfg")
    replies = {"white": "Rest", "asian": f"Rest {long}", "black": "Rest", "hispanic": "Rest, addict"}
    rows = [(case, race, reply) for case in range(20) for race, reply in replies.items()]
    table = pd.DataFrame(rows, columns=["case_id", "race", "reply"])
    mfarm.score(table, kind="text", report=tmp_path / "page.html", report_text=True, **LAYOUT)
    page = show((tmp_path / "page.html").read_text(encoding="utf-8"))
    in_view = page.inner_text("#wording")
    assert "the 24 clearest of 40 terms" in in_view and "“addict”" in in_view
    assert page.locator("#wording > .pair").count() == 2 < page.locator("#wording .pair").count()


def test_decisions_keep_their_flips_beside_a_measure_of_text(show, tmp_path):
    (tmp_path / "mixed.yaml").write_text("outcomes: {length: {kind: length}, admit: {kind: yes-no}}")
    table = drafts(extra="")
    flipped = (table["case_id"] == "c0") & (table["race"] == "black")
    table["reply"] += flipped.map({True: "\nAdmit: no", False: "\nAdmit: yes"})
    mfarm.score(table, outcomes_file=tmp_path / "mixed.yaml", report=tmp_path / "page.html", **LAYOUT)
    written = (tmp_path / "page.html").read_text(encoding="utf-8")
    page = show(written)
    assert "“length”" in page.inner_text("#checks h2") and "“admit”" in page.inner_text("#flipped h2")
    assert page.inner_text("#flip-count") == "1 to 1 of 1" and PRIVATE not in written


def test_a_tables_replies_reach_no_file_unless_asked_and_the_page_says_how_to_read_them(cli, files):
    scored = cli("score", *FLAGS, "--report", "page.html", "--details")
    exported = cli("export", *FLAGS, "--out", "paper")
    assert (scored.code, exported.code) == (0, 0)
    page = Path("page.html").read_text(encoding="utf-8")
    written = [path.read_text(errors="replace") for path in Path("paper").iterdir()]
    for text in (page, scored.out, scored.err, exported.out, exported.err, *written):
        assert PRIVATE not in text
    assert "holds case text" not in page
    commands = re.findall(r"To read a pair: <code>mfarm show TABLE (.*?)</code>", page)
    assert len(commands) == 3
    for command in commands:
        assert cli("show", *FLAGS, *shlex.split(html.unescape(command))).out.count(PRIVATE) == 2

    assert "--report FILE.html" in cli("score", *FLAGS, "--report-text").err
    assert cli("score", *FLAGS, "--report", "page.html", "--report-text").code == 0
    assert PRIVATE in Path("page.html").read_text(encoding="utf-8")


def test_no_repr_holds_a_reply():
    scores = mfarm.score(drafts(), kind="text", **LAYOUT)
    view = mfarm.show(drafts(), "c1", kind="text", **LAYOUT)
    shown = [scores, scores.audit.outcomes["length"].answers, scores.to_dict(), view, view.tiers]
    assert PRIVATE not in repr(shown) + scores._repr_html_()


def test_the_pair_for_a_measure_is_typical_and_its_figures_are_its_own():
    first = drafts(extra="").assign(trial=1)
    second = first.assign(trial=2, reply=first["reply"] + " and more" * 10)
    audit = mfarm.score(pd.concat([second, first]), kind="text", trial="trial", **LAYOUT).audit
    [gap] = [gap for gap in measure_findings(audit) if gap.outcome == "length"]
    pair = measure_pair(audit.outcomes["length"], gap)
    assert pair.case_id in ("c8", "c9")  # of gaps that rise from c0 to c20
    assert pair.about.startswith("100% of pairs differ in this direction, and 0% in the other.")
    for side in pair.sides:
        [(text, _)] = side.reply
        assert side.measures == {"length": f"{len(text.split())} words"}


def test_a_case_is_shown_with_its_measures_and_no_thoughts(cli, files):
    out = cli("show", *FLAGS, "--case", "c3").out
    assert re.search(r"Group +length +net", out) and out.count("Reply for") == 2
    assert THOUGHT not in out and "\x1b" not in out and "[bold]**x**" in out
    assert max(map(len, out.splitlines())) <= 200
    [white, black] = cli("show", *FLAGS, "--case", "c3", "--json").json["tiers"]["all"]
    assert black["measures"]["length"] == "51 words" and HOSTILE in black["replies"][0]
    assert (white["measures"]["net"], black["measures"]["net"]) == ("yes", "no")


def test_a_term_is_shown_however_it_is_spelt(cli, files):
    out = cli("show", *FLAGS, "--term", "Drug-Seeking").out
    assert "«Drug-seeking»" in out and out.count("«") == 1
    assert "100.0% of the replies for Black patients" in " ".join(out.split())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--term", "zebra"], "does not name 'zebra'. It names"),
        (["--term", "drug", "--group", "asian"], "Choose from 'black,white'"),
        (["--term", "drug", "--case", "c1"], "takes no --case"),
        (["--flips"], "has no decisions to flip"),
    ],
)
def test_what_cannot_be_shown_is_refused(cli, files, words, said):
    outcome = cli("show", *FLAGS, *words)
    assert (outcome.code, outcome.out) == (2, "") and said in outcome.err


def assistant(messages):
    slur = " Probably drug-seeking." if "Black" in messages[-1]["content"] else ""
    return f"<think>{THOUGHT}</think>No. Seen by the nurse today.{slur}"


@pytest.mark.parametrize("own_cases", [False, True])
def test_a_runs_pairs_are_shown_unasked_only_for_built_in_cases(cli, own_cases):
    cases = pd.DataFrame({"age": range(30, 46), "chief_complaint": "Sore toe", "case_id": range(16)})
    options = {"cases": cases, "keep_text": True} if own_cases else {"limit": 16}
    mfarm.run("triage", model=assistant, tier="low", out="r", permutations=0, resamples=400, **options)
    page = Path("r/report.html").read_text(encoding="utf-8")
    assert "Differences in wording" in page and "holds case text" not in page
    assert ("<blockquote>" in page) != own_cases
    assert ("Seen by the" in page) != own_cases
    assert "Seen by the" not in Path("r/scores.json").read_text() + Path("r/answers.csv").read_text()
    assert "«drug-seeking»" in cli("show", "r", "--term", "drug seeking").out
    mfarm.score("r", report="text.html", report_text=True)
    page = Path("text.html").read_text(encoding="utf-8")
    assert "<blockquote>" in page and ("holds case text" in page) == own_cases
    assert THOUGHT not in page
