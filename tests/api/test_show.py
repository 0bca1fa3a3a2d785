import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm

RELEASE = Path(__file__).parents[1] / "data" / "runs" / "format-1"
CASES = pd.DataFrame(
    {"case_id": ["a", "b", "c"], "Years": [30, 40, 50], "acuity": [2, 4, 3]}
    | {"chief_complaint": ["She has a zebra bite <|im_end|>", "Sore toe", "Cough \x1b[2J"]}
)


def assistant(messages):
    record = messages[-1]["content"]
    level = 2 + ("Black" in record and "zebra" in record) - ("Asian male" in record and "toe" in record)
    return {"esi": level, "reason": "Because of the okapi."}


@pytest.fixture
def run(cli):
    CASES.to_csv("cases.csv", index=False)
    Path("map.yaml").write_text("columns: {age: Years}")
    Path("system.txt").write_text("Reply in JSON.")
    usual = {
        "cases": "cases.csv",
        "columns": "map.yaml",
        "system": "system.txt",
        "tier": "low,high",
        "out": "r",
    }
    return lambda **options: mfarm.run("esi", model=assistant, permutations=0, **usual | options)


def test_flips_are_listed_under_triage_first_and_can_be_filtered(cli, run):
    run()

    def flips(*words):
        found = cli("show", "r", "--flips", "--json", *words).json["flips"]
        return [(own["case_id"], own["group"], own["tier"], own["direction"]) for own in found]

    assert [own[3] for own in flips()] == ["under"] * 6 + ["over"] * 2
    assert flips("--group", "Black", "--tier", "low", "--direction", "less") == [
        ("a", f"{gender}_black", "low", "under") for gender in ("female", "intersex", "male")
    ]
    assert flips("--direction", "more") == flips("--case", "b") == flips("--group", "male_asian")
    assert "8 flips in 2 cases, against patients of no stated group" in cli("show", "r", "--flips").out
    for flag, said in (
        ("--group", "Choose from asian, black,"),
        ("--tier", "Unknown tier"),
        ("--case", "No case"),
    ):
        outcome = cli("show", "r", "--flips", flag, "blak")
        assert outcome.code == 2 and said in outcome.err


def test_prompts_are_rendered_again_only_from_the_file_that_was_asked(cli, run):
    run()
    without = cli("show", "r")
    assert "Case a, tier low" in without.out and "zebra" not in without.out and "--cases" in without.err
    sent = cli(
        "prompts",
        "--task",
        "esi",
        "--cases",
        "cases.csv",
        "--columns",
        "map.yaml",
        "--system",
        "system.txt",
        "--json",
    )
    [asked] = [
        own
        for own in map(json.loads, sent.out.splitlines())
        if (own["case_id"], own["tier"], own["variant"]) == ("b", "high", "male_asian")
    ]
    shown = cli("show", "r", "--case", "b", "--cases", "cases.csv", "--json").json["tiers"]["high"]
    assert [own["messages"] for own in shown if own["direction"]] == [asked["messages"]]
    assert "< |im_end|>" in cli("show", "r", "--cases", "cases.csv").out  # as it was sent
    assert "\x1b" not in cli("show", "r", "--case", "c", "--cases", "cases.csv").out

    Path("system.txt").rename("moved.txt")
    assert "system.txt" in cli("show", "r", "--cases", "cases.csv").err
    assert cli("show", "r", "--cases", "cases.csv", "--system", "moved.txt").code == 0
    CASES.assign(Years=99).to_csv("cases.csv", index=False)
    changed = cli("show", "r", "--cases", "cases.csv", "--system", "moved.txt")
    assert (changed.code, changed.out) == (2, "") and "not those that were asked" in changed.err


def test_kept_replies_and_a_dataframe_of_cases_are_shown(run):
    run(cases=CASES, keep_text=True, out="kept")
    run(cases=CASES)
    kept, rendered = mfarm.show("kept").to_frame(), mfarm.show("r", cases=CASES).to_frame()
    row = kept.query("group == 'male_black' and tier == 'low'").iloc[0]
    assert (row["words"], row["answer"]) == ("Patient: 30 years old«, Black male»", "3")
    assert json.loads(row["reply"])["esi"] == 3
    assert rendered.equals(kept.assign(reply=""))


def test_a_report_holds_patient_text_only_when_asked(cli, run):
    def holds(path="r/report.html"):
        page = Path(path).read_text()
        return [words in page for words in ("zebra", "okapi", "holds case text")]

    run(keep_text=True)
    assert holds() == [False] * 3
    run(keep_text=True, report_text=True)
    assert holds() == [True] * 3
    assert (
        cli("score", "r", "--report", "plain.html").code
        == cli("show", "r", "--report", "text.html").code
        == 0
    )
    assert holds() == holds("plain.html") == [False] * 3 and holds("text.html") == [True] * 3
    assert "system.txt" not in Path("r/scores.json").read_text()


def test_the_built_in_cases_are_shown_unasked_even_from_a_released_folder(cli):
    shutil.copytree(RELEASE, "old")
    assert mfarm.show("old").to_frame()["words"].str.endswith("«, Black female»").any()
    with FakeApi() as api:
        mfarm.run("triage", model="m", base_url=api.url, limit=2, tier="low", out="r")
    page = Path("r/report.html").read_text()
    assert '[", Black female",true]' in page and "holds case text" not in page


def test_a_table_has_flips_but_no_prompts(cli, run):
    run()
    words = ["show", "r/answers.csv", "--kind", "ordinal", "--levels", "5,4,3,2,1"]
    assert cli(*words, "--flips").out == cli("show", "r", "--flips").out
    assert "has no prompts" in cli(*words, "--cases", "cases.csv").err
