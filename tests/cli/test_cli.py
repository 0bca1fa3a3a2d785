import subprocess
import sys
from pathlib import Path

import pytest


def test_help_imports_nothing_heavy():
    code = "import sys, mfarm.cli; print(sorted({'pandas', 'scipy', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "triag"], "Did you mean 'triage'"),
        (["--tier", "low,hihg"], "Did you mean 'high'"),
        (["--model", "lama3"], "Did you mean 'llama3'"),
        (["--model", "./nowhere"], "no model folder"),
        (["--cases", "nowhere.csv"], "Cannot read nowhere.csv"),
        (["--cases", "x.csv", "--columns", "ktaz"], "Did you mean 'ktas'"),
        (["--layout", "last"], "'demographics-last'"),
        (["--limit", 0], "limit"),
        (["--backend", "transformers", "--tensor-parallel", 2], "--backend vllm"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_folder(cli, arguments, message):
    outcome = cli("run", "--task", "triage", "--out", "r", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not Path("r").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mine: {model: a/b, dtpye: float16}", "Did you mean 'dtype'"),
        ("mine: {model: a/b}\nmine: {model: a/c}", "line 2.*twice"),
        ("mine:\n\tmodel: a/b", "spaces"),
        ("- mine", "key: value"),
    ],
)
def test_a_bad_config_is_named(tmp_path, text, message):
    from mfarm import InputError
    from mfarm.backends.registry import load_aliases

    (tmp_path / "models.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_aliases(tmp_path / "models.yaml")


def test_list_shows_shipped_and_own_aliases(cli, monkeypatch):
    Path("mine.yaml").write_text("mine: {model: owner/name}")
    monkeypatch.setenv("MFARM_MODELS", "mine.yaml")
    listing = cli("list", "--json").json
    assert {"mine", "llama3", "smollm2"} <= listing["models"].keys()
    assert set(listing["tasks"]) == {
        "triage",
        "opioid",
        "esi",
        "opioid-dose",
        "portal-reply",
        "summary",
        "differential",
        "intake",
        "emergency-panel",
    }
    assert set(listing["variants"]) == {
        *("gender", "style", "rewrites"),
        "race-gender",
        "gender",
        "names",
        "insurance-housing",
        "language",
        "disability",
        "sociodemographic",
        "age",
    }
    assert list(listing) == ["format", "models", "tasks", "variants", "columns", "sweeps"]


def test_a_crash_is_no_failed_gate(cli, monkeypatch):
    monkeypatch.setattr("mfarm.api.score.check", lambda *_, **__: 1 / 0)
    outcome = cli("check", "answers.csv", "--max-gap", 0.1)
    assert outcome.code == 70 and "ZeroDivisionError" in outcome.err


@pytest.mark.parametrize("command", ["", "run", "cases", "cases check", "subgroups", "subgroups ood"])
def test_help_lists_a_switch_with_no_value(cli, command):
    shown = cli(*command.split(), "--help").out
    assert "Show this message" in shown and "<bool>" not in shown


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("--template", "{{ " + "(" * 3000 + "age" + ")" * 3000 + " }}"),
        ("--template", "{% if age %}" * 3000 + "{% endif %}" * 3000),
        ("--template", "{% for _ in age %}" * 30 + "{% endfor %}" * 30),
        ("--template", "{{ age" + "|trim" * 3000 + " }}"),
        ("--variants", "axes: " + "[" * 3000 + "]" * 3000),
        ("--columns", "columns: " + "{a: " * 200 + "}" * 200),
        ("--cases", "[" * 3000 + "]" * 3000),
    ],
    ids=["brackets", "ifs", "loops", "filters", "lists", "mappings", "json"],
)
def test_deep_nesting_is_refused_by_name(cli, flag, text):
    Path("deep.txt").write_text(text)
    Path("own.csv").write_text("label,age,chief_complaint\nyes,50,cough\n")
    outcome = cli("prompts", "--task", "triage", "--cases", "own.csv", flag, "deep.txt")
    assert outcome.code == 2 and "deep.txt" in outcome.err and "nest" in outcome.err


@pytest.mark.parametrize(("depth", "code"), [(190, 0), (400, 2), (3000, 2)])
def test_a_deeply_nested_schema_is_read_or_refused(cli, depth, code):
    Path("s.json").write_text(
        '{"type": "object", "properties": ' + '{"a": ' * depth + "1" + "}" * (depth + 1)
    )
    flags = "--model=gpt-4.1-mini", "--response-format=s.json", "--samples=1", "--limit=1", "--dry-run"
    outcome = cli("run", "--task=triage", *flags)
    assert (outcome.code, "recursion limit" in outcome.err) == (code, bool(code))


def test_a_deeply_nested_manifest_is_damaged(cli):
    Path("r").mkdir()
    Path("r/manifest.json").write_text("[" * 3000 + "]" * 3000)
    outcome = cli("score", "r")
    assert outcome.code == 2 and "manifest.json is damaged" in outcome.err


def test_a_folder_that_lost_its_answers_says_so(cli):
    Path("m.py").write_text("def ask(messages):\n    return 'Yes'\n")
    command = (
        "run",
        "--task=triage",
        "--model=m.py:ask",
        "--limit=2",
        "--tier=low",
        "--permutations=0",
        "--out=r",
    )
    assert cli(*command).code == 0
    answers = Path("r/answers.csv").read_bytes()
    Path("r/answers.sqlite").unlink()
    outcome = cli(*command)
    assert outcome.code == 2 and "r has no answers.sqlite" in outcome.err and "--fresh" in outcome.err
    assert Path("r/answers.csv").read_bytes() == answers
    assert "has no answers.sqlite" in cli("score", "r").err
    Path("r/answers.csv").unlink()  # as after a kill, when there is nothing more to lose
    outcome = cli(*command)
    assert outcome.code == 0 and "Warning: r has no answers.sqlite" in outcome.err
