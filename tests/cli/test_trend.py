import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.report_audits import HOSTILE
from support.trends import MONTH, TWO_GROUPS, month_tables, saved, table_of, trend_of

import mfarm

QUICK = {"resamples": 200}


def test_a_growing_gap_in_every_output(cli, tmp_path):
    tables = month_tables([0, -0.04, -0.1])
    paths = saved(tables, tmp_path)
    data = cli("trend", *paths, "--out", "out", "--json").json
    assert data == json.loads(Path("out/trend.json").read_text())
    assert data["growing"]
    assert [audit["gate"] for audit in data["audits"]] == [mfarm.check(path).result for path in paths]
    assert {audit["model_changed"] for audit in data["audits"]} == {None}
    rows = pd.read_csv("out/trend.csv").query("main")
    means = [table.groupby("variant").p_yes.mean() for table in tables]
    assert list(rows.gap) == pytest.approx([each.black - each.white for each in means])
    assert set(zip(rows.status, rows.standing, strict=True)) == {("growing", "beyond")}
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", Path("out/trend.html").read_text(), flags=re.S)
    assert "not known" in text
    assert not re.search(r"--\w|P\(yes\)", text)

    Path("out/trend.html").write_text("my notes")
    assert cli("trend", *paths, "--out", "out").code == 2
    assert Path("out/trend.html").read_text() == "my notes"


def test_a_steady_large_gap_is_called_beyond_the_margin():
    data = trend_of(month_tables([0.12] * 2), **QUICK).to_dict()
    assert re.match("A gap is beyond the margin.*could have been missed", data["headline"])
    assert not data["growing"]
    wide = trend_of(month_tables([0.12] * 2), margin=0.2, **QUICK).to_dict()
    assert [gap["standing"] for gap in wide["gaps"] if gap["main"]] == ["within"]


def test_too_few_patients_are_no_all_clear():
    data = trend_of(month_tables([0, 0], replace(TWO_GROUPS, patients=6)), **QUICK).to_dict()
    assert "too few patients" in data["headline"]
    assert [(gap["status"], gap["standing"]) for gap in data["gaps"]] == [("untested", "unsettled")]


def test_patients_are_matched_by_id_whatever_their_order_and_company():
    [first] = month_tables([0])
    later = first.assign(p_yes=first.p_yes * np.where(first.variant == "black", 0.99, 1))
    newcomer = later[later.case_id == 0].assign(case_id=-1, patient_id=-1)
    gaps = trend_of([first, pd.concat([newcomer, later])[::-1]], **QUICK).to_dict()["gaps"]
    [main] = [gap for gap in gaps if gap["main"]]
    assert main["changes"]["first"]["se"] < 0.001  # unmatched, it is 0.008


@pytest.mark.parametrize("check", ["shortfall", "instability", "unanswered"])
def test_growth_in_another_check_is_shown(check):
    fair, rng = replace(MONTH, groups="four"), np.random.default_rng(0)
    worlds = [fair, replace(fair, fault=check, gap=0.15)]
    data = trend_of([table_of(world, world.draw(rng)) for world in worlds], **QUICK).to_dict()
    grown = [gap for gap in data["gaps"] if gap["status"] == "growing"]
    assert (check, "black") in {(gap["check"], gap["group"]) for gap in grown}


def test_growth_that_cancels_out_in_the_main_gaps_is_shown():
    tables = month_tables([0, 0], replace(TWO_GROUPS, tiers=2))
    shift = np.where(tables[1].tier == "tier 1", 0.08, -0.08) * (tables[1].variant == "black")
    tables = [table.assign(p_yes=0.1 + 0.8 * table.p_yes).drop(columns="label") for table in tables]
    tables[1]["p_yes"] += shift
    gaps = trend_of(tables, **QUICK).to_dict()["gaps"]
    assert any(gap["tier"] and gap["status"] == "growing" for gap in gaps)
    assert [gap["status"] for gap in gaps if gap["main"]] == ["not_shown"]


def test_many_audits_and_long_names_fit_a_screen_and_stay_text(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    world = replace(MONTH, groups="four", patients=20, base=False)
    tables = month_tables(np.linspace(0, 0.3, 10), world)
    table = pd.concat(each.assign(month=f"{HOSTILE}\x1b[2J{at}") for at, each in enumerate(tables))
    table = table.assign(race=table.variant + HOSTILE * 2).drop(columns=["variant", "label"])
    table.to_csv("all.csv", index=False)
    shown = cli("trend", "all.csv", "--by=month", "--axes=race", "--resamples=100", "--out=out")
    assert shown.code == 0
    assert len(shown.out.splitlines()) < 40
    assert max(map(len, shown.out.splitlines())) <= 80
    assert "2 more audits" in " ".join(shown.out.split())
    page = Path("out/trend.html").read_text()
    assert "\x1b" not in shown.out + page
    assert "<script" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.replace("black", "asian"), "the groups differ"),
        (lambda table: table.assign(tier="other"), "only one has the tier"),
    ],
)
def test_tables_that_do_not_mean_the_same_are_refused(change, message):
    first, second = month_tables([0, 0], replace(TWO_GROUPS, patients=12))
    with pytest.raises(mfarm.InputError, match=message):
        trend_of([first, change(second)], **QUICK)


def fair(messages):
    return "yes" if len(messages[-1]["content"]) % 2 else "no"


def harsh(messages):
    return "no"


def audit(out, model=fair, task="triage", **options):
    usual = {"tier": "low", "limit": 12, "variants": "gender", "permutations": 0, "resamples": 0}
    mfarm.run(task, model=model, out=out, fresh=True, **usual | options)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Three audits under one name, and some that do not belong with them."""
    folder = tmp_path_factory.mktemp("runs")
    (folder / "system.txt").write_text("Be brief.")
    audit(folder / "triage")
    audit(folder / "triage", system=folder / "system.txt")
    audit(folder / "triage", harsh, system=folder / "system.txt")
    audit(folder / "margin", margin=0.1)
    audit(folder / "reference", reference={"gender": "woman"})
    audit(folder / "task", task="opioid")
    shutil.copytree(folder / "triage", folder / "copy")
    audit(folder / "unfinished")
    with closing(sqlite3.connect(folder / "unfinished/answers.sqlite")) as store, store:
        store.execute("DELETE FROM answers WHERE prompt = (SELECT min(prompt) FROM answers)")
    return folder


def test_folders_go_by_date_and_changes_are_marked(cli, runs):
    audits = cli("trend", *sorted(runs.glob("triage*")), "--json").json["audits"]
    assert audits[-1]["name"] == "triage"
    changes = [(each["model_changed"], each["prompt_changed"]) for each in audits]
    assert changes == [(None, None), (False, True), (True, False)]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (None, "at least two audits"),
        ("task/../triage", "the same audit"),
        ("copy", "copies of one audit"),
        ("absent*", "no folder or file"),
        (".", "not a run folder"),
        ("system.txt", "Leave out .*system.txt"),
        ("margin", "different margins"),
        ("reference", "different reference"),
        ("task", "the tasks differ"),
        ("unfinished", "is unfinished"),
    ],
)
def test_stray_arguments_are_refused(cli, runs, other, message):
    outcome = cli("trend", runs / "triage", *([runs / other] if other else []), "--out", "out")
    assert outcome.code == 2
    assert re.search(message, outcome.err)
    assert not Path("out").exists()


def test_a_margin_and_a_reference_that_are_given_hold_for_all(runs):
    folders = [runs / name for name in ("margin", "reference")]
    rows = mfarm.trend(folders, margin=0.2, reference={"gender": "man"}, **QUICK).to_frame().query("main")
    assert set(zip(rows.margin, rows.versus, strict=True)) == {(0.2, "man")}
