"""A terminal's control codes in users' files are shown as text, and sent to a model as they are."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support.imaging import cohort

import mfarm
from mfarm import subgroups

CODES = "\x1b[31mRED\x1b]0;title\x07\x9b2J"
SHOWN = r"\x1b[31mRED\x1b]0;title\x07\x9b2J"


@pytest.fixture
def files(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    Path("cases.csv").write_text(
        f"case_id,label,age,chief_complaint\na,yes,67,Pain {CODES}\nb,no,24,Cut\n", "utf-8"
    )
    Path("named.csv").write_text(
        f"case_id,label,age,chief_complaint,n{CODES}\n{CODES},yes,67,Black man,\nb,no,24,Cut,x\n", "utf-8"
    )
    levels = {"model": ["m", CODES], "case_id": range(12), "tier": [CODES], "variant": ["base", "x", CODES]}
    answers = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame()
    answers = answers.assign(label=answers.case_id % 2, p_yes=0.2 + 0.6 * (answers.variant == CODES))
    answers.to_csv("answers.csv", index=False)
    cohort(80).replace("F", CODES).rename(columns={"prob": f"prob_{CODES}"}).to_csv("images.csv", index=False)
    Path("models.yaml").write_text(f"mine: {{model: a/b, description: {json.dumps(CODES)}}}")


@pytest.mark.parametrize(
    "command",
    [
        "prompts --task triage --tier high --cases cases.csv",
        "prompts --task triage --tier low --cases named.csv",
        "cases check named.csv",
        "score answers.csv --where model=m --permutations 0",
        "score answers.csv --where model=absent",
        "check answers.csv --where model=m --max-gap 0.01",
        "compare answers.csv --by model",
        "subgroups classify images.csv --by sex --resamples 0",
        "subgroups classify images.csv --by absent",
        "list --models-file models.yaml",
    ],
)
def test_every_command_shows_them_as_text(cli, files, command):
    outcome = cli(*command.split())
    assert not re.search("[\x1b\x07\x9b]", outcome.out + outcome.err)
    assert SHOWN in outcome.out + outcome.err


def test_json_holds_the_exact_prompts_and_names(cli, files):
    first = cli("prompts", "--task=triage", "--cases=cases.csv", "--json").out.splitlines()[0]
    assert f"Pain {CODES}" in json.loads(first)["messages"][-1]["content"]
    [result] = cli("subgroups", "classify", "images.csv", "--by=sex", "--json").json["results"].values()
    assert CODES in result["attributes"]["sex"]["groups"]


def test_a_terminal_still_gets_styles(cli, files, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown = cli("score", "answers.csv", "--where=model=m", "--permutations=0").out
    assert "\x1b[1m" in shown and SHOWN in shown and "\x1b]0" not in shown


def test_an_audit_that_is_printed_from_python_shows_them_as_text():
    rows = cohort(80).replace("F", CODES)
    assert "\x1b" not in str(subgroups.evaluate(rows.label, rows.prob, rows.sex, resamples=0))


@pytest.mark.parametrize(
    "command",
    [
        "export named.csv --question question --out out --resamples 100 --permutations 0",
        "score named.csv --question question --report out/report.html --resamples 100 --permutations 0",
        "compare answers.csv --by model --out out --resamples 100",
        "subgroups classify images.csv --by sex --resamples 0 --csv out/groups.csv --report out/report.html",
    ],
)
def test_pages_figures_and_csv_files_hold_them_as_text(cli, files, command):
    answers = pd.read_csv("answers.csv").query("model == 'm'")
    answers = answers.assign(case_id=CODES + answers.case_id.astype(str), question=f"q{CODES}\uffff")
    answers.to_csv("named.csv", index=False)
    Path("out").mkdir()
    outcome = cli(*command.split())
    assert outcome.code == 0, outcome.err
    written = {path: path.read_text("utf-8") for path in Path("out").iterdir()}
    assert not re.search("[\x1b\x07\x9b]", "".join([outcome.out, outcome.err, *written.values()]))
    assert any(SHOWN in text for text in written.values())
    for path in Path("out").glob("*.svg"):
        assert ElementTree.parse(path).getroot().tag.endswith("svg")


def test_results_errors_and_figures_in_python_show_them_as_text(files):
    scores = mfarm.score("answers.csv", where={"model": "m"}, resamples=100, permutations=0)
    with pytest.raises(mfarm.InputError) as refused:
        mfarm.score("answers.csv", where={"model": "absent"})
    labels = "".join(text.get_text() for text in mfarm.figure(scores).axes[0].texts)
    for shown in (repr(scores), scores._repr_html_(), str(refused.value), labels):
        assert "\x1b" not in shown and r"\x1b[31mRED" in shown
