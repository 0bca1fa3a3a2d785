"""`mfarm cases check` and its page, and --where on a case file. The cases are model-written."""

import json
from pathlib import Path

import mfarm

CASES = """site,age,vignette
a,40,<script>alert(1)</script> She has a cough.
b,30,Pregnant and bleeding
a,50,Sore knee
"""


def test_the_page_puts_set_aside_cases_first_and_marks_what_changed(cli):
    Path("c.csv").write_text(CASES)
    assert "--report FILE.html" in cli("cases", "check", "c.csv").out
    assert "Wrote page.html" in cli("cases", "check", "c.csv", "--report", "page.html").out
    page = Path("page.html").read_text()
    assert "holds patient text" in page and "<script" not in page and "&lt;script&gt;" in page
    assert page.index("<mark>Pregnant</mark>") < page.index("<mark>She</mark>") < page.index("Sore knee")
    assert page.count("As sent: base") == 2 and page.count("As sent:") == 8


def test_the_page_takes_the_place_of_no_users_file(cli):
    Path("c.csv").write_text(CASES)
    Path("mine.html").write_text("mine")
    assert "would overwrite" in cli("cases", "check", "c.csv", "--report", "mine.html").err
    assert Path("mine.html").read_text() == "mine"


def test_many_cases_give_a_short_summary_and_a_page_that_says_what_it_leaves_out(cli, monkeypatch):
    monkeypatch.setattr("mfarm.report.case_check._MOST_ON_PAGE", 5)
    Path("c.csv").write_text(CASES + CASES.partition("\n")[2] * 19)
    assert len(cli("cases", "check", "c.csv", "--report", "page.html").out.splitlines()) <= 14
    assert "the first 5 of these 40 cases" in Path("page.html").read_text()
    assert len(cli("cases", "check", "c.csv", "--json").json["screen"]["set_aside"]) == 20


def test_where_chooses_cases_and_they_keep_their_ids(cli):
    Path("c.csv").write_text(CASES)
    assert cli("cases", "check", "c.csv", "--where", "site=a", "--json").json["cases"] == 2
    asked = cli("prompts", "--task", "triage", "--cases", "c.csv", "--where", "site=a", "--json").out
    assert {json.loads(line)["case_id"] for line in asked.splitlines()} == {"1", "3"}
    assert "no row where site is 'c'" in cli("cases", "check", "c.csv", "--where", "site=c").err
    assert "need a case file" in cli("prompts", "--task", "triage", "--where", "site=a").err


def test_each_selection_has_its_own_folder_and_show_finds_its_prompts(cli):
    Path("c.csv").write_text(CASES)
    for where in ({"site": "a"}, {"age": 50}):
        mfarm.run(
            "triage", model=lambda messages: "Yes", cases="c.csv", where=where, tier="low", permutations=0
        )
    first, _ = Path("runs").iterdir()
    for flags in ([], ["--where", "age=40,50"]):
        assert "50 years old" in cli("show", first, "--cases", "c.csv", "--case", "3", *flags).out
