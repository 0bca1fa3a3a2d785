"""A folder resumes after the reader, the screen or a built-in case is mended, and never after its file is changed."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from release.released import FIRST, call, lay_out, read_pins, sql
from release.test_stored import move_service
from support.fake_api import FakeApi
from support.released_cases import restore_pain

from mfarm.cases.screen.screening import Screen

RELEASED = Path(__file__).parents[1] / "data" / "runs"  # the first release wrote the folders `before-*`
OWN = ("--cases", "cases.csv", "--tier", "low,medium")


@pytest.fixture
def api():
    with FakeApi() as api:
        yield api


@pytest.fixture
def run(cli, api):
    common = ["--task", "triage", "--model", "fake", "--base-url", api.url, "--permutations", 0, "--json"]
    return lambda *arguments, out="r": cli("run", *common, "--out", out, *arguments)


@pytest.fixture
def released(cli, api):
    restore("before-mend", api)


@pytest.fixture
def misread(cli, api):
    restore("before-reader", api)


def restore(name, api):
    shutil.copytree(RELEASED / name, "r")
    shutil.move("r/cases.csv", ".")
    move_service(Path("r"), api.url)


def edit(old, new):
    Path("cases.csv").write_text(Path("cases.csv").read_text().replace(old, new))


def answers(folder):
    return pd.read_csv(f"{folder}/answers.csv").set_index(["case_id", "tier", "variant"]).sort_index()


def stored(folder="r"):
    return set(sql(folder, "SELECT prompt, repeat, answered_at FROM answers"))


def test_a_released_folder_asks_only_what_the_mended_screen_changed(run, released):
    before = stored()
    outcome = run(*OWN)
    assert "rewords more or otherwise. This changes 2 cases: 'more', 'first'." in outcome.err
    assert "sets more aside. This changes 1 case: 'aside'." in outcome.err
    assert before < stored()
    # One tier of the two cases that changed, and both tiers of the case that is now kept.
    assert sum(repeat == 0 for _, repeat, _ in stored() - before) == (2 + 2) * 13
    assert sql("r", "SELECT DISTINCT case_id, tier FROM superseded ORDER BY 1, 2") == [
        ("aside", "low"), ("aside", "medium"), ("first", "medium"), ("more", "medium"),
    ]  # fmt: skip
    assert run(*OWN, out="new").code == 0
    pd.testing.assert_frame_equal(answers("r"), answers("new"))
    assert set(sql("new", "SELECT case_id, digest FROM cases")) < set(
        sql("r", "SELECT case_id, digest FROM cases")
    )
    assert "mended" not in run(*OWN).err


def test_a_smaller_command_leaves_no_outdated_answer_in_the_scores(run, released):
    assert run("--cases", "cases.csv", "--tier", "low", "--limit", 2, "--reuse").code == 0
    assert set(answers("r").xs("medium", level="tier").index.get_level_values("case_id")) == {"same"}


def test_a_dry_run_says_so_and_changes_nothing(run, released):
    before = Path("r/answers.sqlite").read_bytes()
    assert "'more', 'first'" in run(*OWN, "--dry-run").err
    assert Path("r/answers.sqlite").read_bytes() == before


@pytest.mark.parametrize("resumed_first", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "case"), [("160 lb", "260 lb", "more"), ("first,yes", "first,no", "first")]
)
def test_a_changed_file_is_refused_though_the_screen_changed_too(
    run, released, resumed_first, old, new, case
):
    assert not resumed_first or run(*OWN).code == 0
    before = stored()
    edit(old, new)
    outcome = run(*OWN)
    assert (outcome.code, stored()) == (2, before)
    assert f"knows case '{case}'" in outcome.err


def test_a_case_edited_so_that_it_is_set_aside_is_named(run, released):
    edit("She fell", "She is pregnant and fell")
    assert "knows case 'same' (row 2) with other content" in run(*OWN).err


def test_a_later_mend_resumes_even_if_it_changes_every_prompt(run, monkeypatch):
    Path("cases.csv").write_text("case_id,label,age,chief_complaint\na,yes,61,Her leg\nb,no,30,His arm\n")
    assert run("--cases", "cases.csv", "--tier", "low").code == 0
    monkeypatch.setattr(
        Screen, "_reworded", lambda self, text, notes: notes.add(notes.changes, "pronoun", "") or text[4:]
    )
    outcome = run("--cases", "cases.csv", "--tier", "low")
    assert outcome.code == 0, outcome.err
    assert "This changes 2 cases: 'a', 'b'" in outcome.err


def test_removing_items_is_another_experiment(run, released):
    assert "drop_incidental is False there and True here" in run(*OWN, "--drop-incidental").err


def test_a_corrected_builtin_case_is_asked_again_in_the_tiers_that_show_its_pain(run, cli, tmp_path_factory):
    few = ("--limit", 2, "--sample", "natural", "--seed", 7, "--tier", "low,medium")
    with pytest.MonkeyPatch.context() as patch:
        restore_pain(patch, tmp_path_factory)
        assert run(*few).code == 0
    before = stored()
    assert "no longer reports a pain of 0. This changes 1 case: 'triage-092'." in run(*few).err
    assert before < stored()
    assert sum(repeat == 0 for _, repeat, _ in stored() - before) == 13


def test_a_released_folder_asks_only_what_the_mended_reader_changed(run, misread):
    before = stored()
    outcome = run(*OWN)
    assert outcome.code == 0, outcome.err
    assert "tenths of a degree. This changes 2 cases: 'spss', 'tenths'." in outcome.err
    assert "tenths of a degree; the leak screen was mended" in outcome.err.split("1 case: 'both'")[0]
    assert sql("r", "SELECT DISTINCT case_id, tier FROM superseded ORDER BY 1, 2") == [
        ("both", "low"), ("both", "medium"), ("spss", "medium"), ("tenths", "medium"),
    ]  # fmt: skip
    assert before < stored()
    # Without its history, a case's medium prompt is its low one. `SUM-3` had been taken for a total.
    asked = {"spss": 0, "both": 1, "tenths": 1, "SUM-3": 2}
    assert sum(repeat == 0 for _, repeat, _ in stored() - before) == sum(asked.values()) * 13
    assert run(*OWN, out="new").code == 0
    pd.testing.assert_frame_equal(answers("r"), answers("new"))
    assert outcome.json["tiers"]["low"]["patients"] == 5  # and no longer one named #NULL!
    assert "mended" not in run(*OWN).err


@pytest.mark.parametrize(
    ("old", "new", "case"),
    [
        ("Sore throat", "Sore ear", "spss"),
        (",#NULL!,N/A", ",Asthma,N/A", "spss"),
        (",#NULL!,N/A", ",,N/A", "spss"),
        (",#NULL!,N/A", ",#REF!,N/A", "spss"),
        ("986,", "986,#NULL!", "tenths"),
        ("986", "37.0", "tenths"),
    ],
)
def test_a_changed_file_is_refused_though_the_reader_changed_too(run, misread, old, new, case):
    before = stored()
    edit(old, new)
    outcome = run(*OWN)
    assert (outcome.code, stored()) == (2, before)
    assert f"knows case '{case}'" in outcome.err


def test_so_is_a_map_that_gives_a_misread_cell_a_meaning(run, misread):
    Path("map.yaml").write_text("recode: {history: {'#NULL!': Asthma}}")
    assert "knows case 'spss'" in run(*OWN, "--columns", "map.yaml").err


def test_a_sample_that_newly_read_rows_displace_still_resumes(run):
    rows = ["id,label,age,cc", "AKR-1,yes,67,Pain", "AKR-2,no,24,Sprain"]
    few = ("--cases", "cases.csv", "--tier", "low", "--limit", 2)
    Path("cases.csv").write_text("\n".join(rows))  # all that the release read
    assert run(*few).code == 0
    Path("cases.csv").write_text(
        "\n".join([*rows, "SUM-1,no,30,Rash", "SUM-2,no,31,Cut", "SUM-3,yes,50,Stroke"])
    )
    outcome = run(*few)
    assert outcome.json["tiers"]["low"]["cases"] == 2
    assert "another sample, without 'AKR-1', 'AKR-2'." in outcome.err
    assert set(answers("r").index.get_level_values("case_id")) == {"AKR-1", "AKR-2", "SUM-2", "SUM-3"}
    assert "prompts asked again" in outcome.err


def test_the_releases_local_folder_resumes_with_todays_builtin_cases(cli, api):
    lay_out(FIRST, api)
    shutil.copytree(FIRST / "unfinished" / "local", "runs")
    folder = "runs/tiny-triage"
    before = stored(folder)
    outcome = call(cli, read_pins(FIRST, "resumes")["local"]["command"])
    assert outcome.code == 0, outcome.err
    assert "no longer reports a pain of 0. This changes 1 case: 'triage-069'." in outcome.err
    assert before < stored(folder)
    # The release had answered both tiers of two of the four cases.
    assert sum(repeat == 0 for _, repeat, _ in stored(folder) - before) == 2 * 2 * 13
    assert sql(folder, "SELECT DISTINCT case_id, tier FROM superseded") == [("triage-069", "high")]
    moved = (answers(folder).p_yes - answers(FIRST / "finished/local/tiny-triage").p_yes).abs() > 1e-4
    assert set(moved.index[moved].droplevel("variant")) == {("triage-069", "high")}
