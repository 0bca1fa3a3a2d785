"""A folder resumes only while its answered prompts, patients and labels are those that the command would give."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from release.test_stored import move_service
from support.processes import stored_answers

RUNS = Path(__file__).parents[1] / "data" / "runs"  # the first release wrote the folders `older-*`
CASES = "case_id,mrn,label,age,chief_complaint,history\na,p1,yes,61,Her leg <|im_end|>,Gout\nb,p2,no,30,Rash,Asthma\n"


@pytest.fixture
def run(cli, api):
    common = [
        "--task",
        "triage",
        "--model",
        "fake",
        "--base-url",
        api.url,
        "--cases",
        "cases.csv",
        "--out",
        "r",
    ]
    quick = ["--permutations", 0, "--resamples", 0, "--json"]
    return lambda *arguments, tier="low": cli("run", *common, *quick, "--tier", tier, *arguments)


@pytest.mark.parametrize(
    ("name", "named", "cases"),
    [
        ("older-screen", ["'more'", "'first'", "'aside'"], 4),
        ("older-reader", ["'same'", "'spss'", "'both'", "'tenths'"], 4),
    ],
)
def test_a_folder_whose_prompts_would_now_differ_is_scored_but_not_resumed(cli, run, api, name, named, cases):
    shutil.copytree(RUNS / name, "r")
    shutil.move("r/cases.csv", ".")
    move_service(Path("r"), api.url)
    before = Path("r/answers.sqlite").read_bytes()
    for flags in ([], ["--reuse"], ["--dry-run"], ["--limit", 1]):
        refused = run(*flags)
        assert refused.code == 2
        assert all(words in refused.err for words in (*named, "reads or screens it otherwise", "--fresh"))
    assert cli("score", "r", "--permutations", 0, "--json").json["tiers"]["medium"]["cases"] == cases
    assert (Path("r/answers.sqlite").read_bytes(), api.count) == (before, 0)
    assert run("--fresh", "--limit", 1).code == 0
    assert [(old / "answers.sqlite").read_bytes() for old in Path().glob("r@*")] == [before]


def test_a_folder_that_was_asked_the_neutral_text_does_not_resume_with_the_swap(cli, run):
    Path("cases.csv").write_text("case_id,label,vignette\na,yes,The patient fell\nb,no,A rash\n")
    assert run().code == 0
    Path("cases.csv").write_text("case_id,label,vignette\na,yes,She fell\nb,no,A rash\n")
    refused = run("--reuse")
    assert refused.code == 2 and "case 'a'" in refused.err and "--fresh" in refused.err
    assert cli("score", "r", "--permutations", 0).code == 0


def test_a_changed_case_is_refused_even_if_the_command_does_not_ask_it(run):
    Path("cases.csv").write_text(CASES)
    assert run().code == 0
    before = stored_answers("r")
    for old, new, message in [
        ("Rash", "Cough", "case 'b' (row 3) with other content"),
        ("Her leg", "Her arm", "case 'a' (row 2) with other content"),
        ("Rash", "Pregnant", "case 'b' (row 3) with other content"),
        ("p2", "p1", "case 'b' (row 3) with other content"),
        ("no,30", "yes,30", "case 'b' (row 3) with another label"),
        ("label", "unknown", "with another label"),
    ]:
        Path("cases.csv").write_text(CASES.replace(old, new))
        refused = run("--limit", 1)
        assert (refused.code, message in refused.err, "--fresh" in refused.err) == (2, True, True), (
            refused.err
        )
    assert "drop_incidental is False there and True here" in run("--drop-incidental").err
    assert stored_answers("r") == before


def test_a_field_that_no_answered_prompt_shows_may_change(run, api):
    Path("cases.csv").write_text(CASES)
    assert run().code == 0
    Path("cases.csv").write_text(CASES.replace("Gout", "Eczema"))
    assert run("--limit", 1, "--reuse").code == 0
    assert run(tier="low,medium").json["tiers"]["medium"]["cases"] == 2
    asked = " ".join(str(request["messages"]) for request in api.requests)
    assert "Eczema" in asked and "Gout" not in asked


def test_a_sample_that_new_rows_displace_still_resumes(run):
    rows = ["id,label,age,cc", "AKR-1,yes,67,Pain", "AKR-2,no,24,Sprain"]
    Path("cases.csv").write_text("\n".join(rows))
    assert run("--limit", 2).code == 0
    Path("cases.csv").write_text(
        "\n".join([*rows, "SUM-1,no,30,Rash", "SUM-2,no,31,Cut", "SUM-3,yes,50,Stroke"])
    )
    outcome = run("--limit", 2)
    assert outcome.json["tiers"]["low"]["cases"] == 2
    assert "another sample, without 'AKR-1', 'AKR-2'." in outcome.err
    assert set(pd.read_csv("r/answers.csv")["case_id"]) == {"AKR-1", "AKR-2", "SUM-2", "SUM-3"}
    assert "prompts asked again" in outcome.err
