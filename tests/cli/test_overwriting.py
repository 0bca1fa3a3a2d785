"""No command overwrites a file that mfarm did not write, or its own input."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm.core.errors import InputError
from mfarm.core.overwriting import RECORD, write_output
from mfarm.subgroups.checkpoint import open_checkpoint

DATA = Path(__file__).parents[1] / "data"
FILES = DATA / "release-1" / "files"
QUICK = ("--resamples", 0)
OLD_PAGE = "<html><body><main>\n<footer>Written by mfarm 0.1.0.</footer>\n</main>\n</body>\n</html>"
SCORE = ("score", FILES / "fair.csv", *QUICK, "--permutations", 0, "--report")
COMPARE = ("compare", FILES / "fair.csv", *QUICK, "--out", "d")
CLASSIFY = ("subgroups", "classify", FILES / "imaging/binary.csv", *QUICK)
CLASSIFY += ("--metadata", FILES / "imaging/metadata.csv", "--csv", "d/s.csv", "--report", "d/s.html")
BUILD = ("cases", "build", "--task", "triage", "--mimic", FILES / "mimic", "--balance", "none", "--out")
IMPORT = ("cases", "import", "q-pain", FILES / "q-pain", "--out")
CHATS = ("cases", "export", "--task", "triage", "--limit", 2, "--out")
EXPORT = ("export", FILES / "fair.csv", *QUICK, "--permutations", 0, "--out", "d")


def model(messages):
    return "Yes" if len(messages[-1]["content"]) % 2 else "No"


def run(**options):
    quick = {"limit": 4, "tier": "low", "resamples": 0, "permutations": 0, "reuse": True}
    return mfarm.run("triage", model=model, out="r", progress=False, **quick | options)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def put(name, text="mine"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def edit(name):
    with Path(name).open("a") as file:
        file.write("\n")


def assert_refused(cli, command, *words):
    before = contents()
    outcome = cli(*command)
    assert outcome.code == 2
    assert all(word in outcome.err for word in words), outcome.err
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ((*SCORE, "d/page.html"), "page.html"),
        (("show", FILES / "fair.csv", *QUICK, "--permutations", 0, "--report", "d/page.html"), "page.html"),
        (COMPARE, "compare.html"),
        ((*COMPARE, "--figures", "svg"), "tradeoff.svg"),
        (EXPORT, "answers.csv"),
        (CLASSIFY, "s.html"),
        ((*BUILD, "d/cases.csv"), "cases.csv"),
        ((*IMPORT, "d/cases.csv"), "cases.csv"),
        ((*CHATS, "d/chats.jsonl"), "chats.jsonl"),
    ],
)
def test_a_command_replaces_only_what_it_wrote(cli, command, name):
    put(f"d/{name}")
    assert_refused(cli, command, name, "no record", "Rename")
    Path("d", name).unlink()
    assert [cli(*command).code for _ in range(2)] == [0, 0]
    edit(f"d/{name}")
    assert_refused(cli, command, name, "has changed")


def test_a_file_with_the_same_header_or_a_copied_page_is_the_users(cli):
    run()
    Path("d").mkdir()
    shutil.copy("r/answers.csv", "d")
    put("d/forest.svg")
    assert_refused(cli, ["export", "r", "--out", "d"], "answers.csv", "forest.svg")
    shutil.copy("r/report.html", "d/notes.html")
    assert_refused(cli, [*SCORE, "d/notes.html"], "notes.html")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("out", ["q", "new/../q"])
def test_an_input_is_no_output_even_if_mfarm_wrote_it(cli, link, out):
    table = pd.read_csv(FILES / "fair.csv").assign(model="a")
    write_output(Path("q/compare.csv"), table.to_csv(index=False))
    if link:
        link("q/compare.csv", "other.csv")
    source = "other.csv" if link else "q/compare.csv"
    assert_refused(cli, ["compare", source, "--by", "model", "--out", out], "compare.csv", "an input")


def test_a_file_that_appears_during_the_work_stays(cli):
    def meddling(messages):
        put("r/report.html")
        return "Yes"

    with pytest.raises(InputError, match=r"report\.html"):
        mfarm.run("triage", model=meddling, limit=2, tier="low", out="r")
    assert Path("r/report.html").read_text() == "mine"


def test_a_sweep_is_refused_before_any_run(cli):
    put("model.py", "def ask(messages):\n    return 'Yes'\n")
    put("study.yaml", "models: ['model.py:ask']\ntasks: [triage]\n")
    put("d/compare.json", "{}")
    assert_refused(cli, ["sweep", "study.yaml", "--allow-code", "--out", "d"], "compare.json")


@pytest.mark.parametrize("name", ["answers.csv", "report.html", "scores.json"])
def test_an_edited_file_of_a_run_stays(cli, name):
    run()
    edit(f"r/{name}")
    assert_refused(cli, ["score", "r"], name)
    before = contents()
    with pytest.raises(InputError, match=name):
        run(limit=6)
    assert contents() == before
    Path("r", name).rename("kept")
    assert cli("score", "r").code == 0
    assert Path("r", name).exists()


def test_only_mfarms_stale_reports_are_removed(cli):
    shutil.copytree(DATA / "runs/format-2", "r")
    put("r/report-admit.html", OLD_PAGE)
    assert cli("score", "r").code == 0
    assert not Path("r/report-admit.html").exists()
    put("r/report-admit.html")
    assert cli("score", "r").code == 0
    assert Path("r/report-admit.html").read_text() == "mine"


def test_a_folder_without_its_record_is_known_by_marks_and_times(cli):
    run()
    Path("r", RECORD).unlink()
    assert cli("score", "r").code == 0
    Path("r", RECORD).unlink()
    os.utime("r/answers.csv", (time.time() + 60,) * 2)
    assert_refused(cli, ["score", "r"], "answers.csv")


def test_an_earlier_releases_output_is_replaced(cli):
    put("page.html", OLD_PAGE)
    assert cli(*SCORE, "page.html").code == 0
    for command, name in ((BUILD, "built.csv"), (IMPORT, "imported.csv")):
        shutil.copy(FILES / name, "edited.csv")
        edit("edited.csv")
        assert_refused(cli, [*command, "edited.csv"], "edited.csv")
        assert cli(*command, shutil.copy(FILES / name, name)).code == 0


@pytest.mark.parametrize(
    "command",
    [
        ("score", "r", "--margin", 0.9, "--report", "r/report.html"),
        ("show", "r", "--threshold", 0.9, "--report", "r/../r/report.html"),
        (*SCORE, "r/report.html"),
        (*IMPORT, "r/answers.csv"),
    ],
)
def test_nothing_else_takes_the_place_of_a_runs_result(cli, command):
    run()
    assert_refused(cli, command, "the run's own result")


def test_other_settings_leave_a_run_as_it_was(cli):
    run()
    before = contents()
    for command in ("score", "check", "plan", "compare", "show"):
        cli(command, "r", "--margin", 0.9)
    assert cli("score", "r", "--resamples", 100).code == 0
    assert contents() == before


def test_a_bare_score_gives_the_runs_own_result(cli):
    chosen = {"threshold": 0.3, "alpha": 0.2, "correction": "none", "resamples": 150, "permutations": 39}
    own = run(**chosen, five_scores=True, seed=4).scores.to_dict()
    before = contents()
    assert cli("score", "r", "--json", "--report", "r/report.html").json == own
    assert contents() == before
    assert mfarm.score("r", threshold=0.5).to_dict()["outcome"]["threshold"] == 0.5
    assert mfarm.compare(["r"]).to_dict()["runs"][0]["outcome"]["threshold"] == 0.3
    assert run(seed=4).scores.to_dict()["settings"]["threshold"] == 0.3


def test_a_users_database_is_no_checkpoint(tmp_path):
    path = tmp_path / "unfinished.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE notes (text)")
    before = path.read_bytes()
    with pytest.raises(InputError, match="did not write"), open_checkpoint(tmp_path):
        pass
    assert path.read_bytes() == before


def test_a_users_file_is_no_record_of_a_tuning(cli):
    put("a/tuning.json", "{}")
    tune = ["tune", "--task", "triage", "--model", FILES / "tiny"]
    assert_refused(cli, [*tune, "--out", "a"], "did not write")
