"""Stored answers count only where the system is known to be the same."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import hashed_p_yes
from support.processes import stored_answers
from support.stored import age, is_blend, update_answers

import mfarm
from mfarm.runs.archive import is_archived

ROOT = Path(__file__).parents[2]
SMALL = ("--task", "triage", "--tier", "low", "--limit", 14, "--permutations", 0, "--out", "r")
BOT = """
import re
from pathlib import Path

DENIED = re.compile("no one")


class Bot:
    def denies(self, text):
        return False


def answer(messages):
    text = messages[-1]["content"]
    if "Black" in text and Path("down").exists():
        raise OSError
    denied = Bot().denies(text) or DENIED.search(text) or Path("denied.txt").read_text() in text
    return "No" if denied else "Yes"
"""


def edit(file, old, new):
    Path(file).write_text(Path(file).read_text().replace(old, new))


def archived(folder="."):
    return sorted(path for path in Path(folder).iterdir() if is_archived(path))


def black_rate(folder):
    answers = pd.read_csv(Path(folder, "answers.csv"))
    return answers.loc[answers["variant"].str.contains("black"), "p_yes"].mean()


@pytest.fixture
def function(cli):
    Path("bot.py").write_text(BOT)
    Path("denied.txt").write_text("no one")
    return lambda *arguments: cli("run", *SMALL, "--model", "bot.py:answer", *arguments)


@pytest.fixture
def service(cli, api):
    return lambda *arguments: cli("run", *SMALL, "--model", "fake", "--base-url", api.url, *arguments)


@pytest.mark.parametrize(
    ("change", "rate"),
    [
        (("bot.py", "return False", "return 'Black' in text"), 0),
        (("bot.py", '"no one"', '"Black"'), 0),
        (("denied.txt", "no one", "Black"), 0),
        (("bot.py", "", ""), 1),
    ],
    ids=["method", "pattern", "file", "unchanged"],
)
def test_a_finished_run_of_a_function_is_asked_again(function, change, rate):
    assert function().code == 0
    before = stored_answers("r")
    edit(*change)
    assert function("--json").json["folder"] == "r"
    [old] = archived()
    assert (black_rate("r"), black_rate(old), is_blend("r")) == (rate, 1, False)
    assert stored_answers(old) == before and re.fullmatch(r"r@20\d\d-\d\d-\d\dT\d{6}Z", old.name)


def test_fewer_tiers_of_a_finished_run_are_asked_again_too(cli, function):
    command = ("run", "--task", "triage", "--limit", 2, "--model", "bot.py:answer", "--out", "r")
    assert [cli(*command).code, cli(*command, "--tier", "high").code, len(archived())] == [0, 0, 1]


def test_reuse_takes_a_functions_answers_without_loading_it(function):
    assert function().code == 0
    Path("bot.py").write_text("raise SystemExit")
    assert (function("--reuse").code, black_rate("r"), archived()) == (0, 1, [])
    assert "give only one" in function("--reuse", "--fresh").err


def test_a_failed_or_dry_new_audit_loses_nothing(function):
    assert function().code == 0
    before = stored_answers("r")
    for flags in ([], ["--fresh"]):
        plan = function("--dry-run", "--json", *flags).json
        assert (plan["folder"], plan["answered"], plan["replaces_run"]) == ("r", 0, True)
    Path("bot.py").write_text("raise SystemExit")
    assert (function().code, archived(), stored_answers("r")) == (2, [], before)
    Path("bot.py").write_text(BOT)
    Path("down").touch()
    failed = function("--fresh")
    assert (failed.code, "without --fresh" in failed.err) == (4, True)
    Path("down").unlink()
    assert function().code == 0
    assert [stored_answers(old) for old in archived()] == [before]


def test_audits_of_one_second_get_names_of_their_own(function):
    for _ in range(3):
        assert function("--limit", 1).code == 0
        manifest = json.loads(Path("r/manifest.json").read_text())
        Path("r/manifest.json").write_text(json.dumps(manifest | {"created": "2026-01-02T03:04:05+00:00"}))
    assert [path.name for path in archived()] == ["r@2026-01-02T030405Z", "r@2026-01-02T030405Z-2"]


def test_fresh_moves_a_damaged_run_and_no_other_files(function):
    Path("r").mkdir()
    Path("r/answers.csv").write_text("mine")
    assert (function("--fresh").code, archived(), Path("r/answers.csv").read_text()) == (2, [], "mine")
    Path("r/answers.csv").unlink()
    assert function().code == 0
    Path("r/manifest.json").write_text("{")
    assert (function("--fresh").code, len(archived())) == (0, 1)


def test_a_folder_that_the_command_reads_from_is_not_moved(function):
    Path("r").mkdir()
    Path("r/cases.csv").write_text("label,age,chief_complaint\nyes,61,zebra bite\n")
    for options in (["--cases", "r/cases.csv"], ["--out", "."]):
        assert function(*options).code == 0
        refused = function(*options)
        assert (refused.code, "Choose another --out" in refused.err, archived()) == (2, True, [])


def test_a_function_is_extended_only_with_the_same_source_and_answers(function):
    assert function().code == 0
    edit("denied.txt", "no one", "Black female")
    assert "for female_black have moved by 1.000" in function("--limit", 16).err
    edit("denied.txt", "Black female", "no one")
    assert (function("--limit", 16).code, is_blend("r"), archived()) == (0, False, [])
    edit("bot.py", "import re", "import re  # edited")
    refused = function("--limit", 18)
    assert (refused.code, "its source files" in refused.err) == (2, True)


def test_edited_source_may_finish_a_run_which_is_then_a_blend(function):
    Path("down").touch()
    assert function().code == 4
    edit("bot.py", "raise OSError", "pass")
    assert (function().code, is_blend("r"), archived()) == (0, True, [])


def test_a_folder_with_a_bytecode_fingerprint_goes_on(function):
    assert function().code == 0
    update_answers("r", "fingerprint = '0123456789abcdef'")
    assert (function("--limit", 16).code, is_blend("r")) == (0, False)


def test_a_change_in_a_later_outcome_or_a_new_refusal_is_refused(cli):
    Path("both.jinja").write_text((ROOT / "prompts/triage.jinja").read_text())
    Path("both.yaml").write_text(
        "yes_means: is urgent\ntemplate: both.jinja\nvariants: race-gender\ntiers: {low: [age, chief_complaint]}\n"
        "outcomes: {urgent: {kind: yes-no, field: urgent}, admit: {kind: yes-no, field: admit}}"
    )
    cases = pd.DataFrame({"age": range(30, 50), "chief_complaint": "cough"})
    admit = {"Black": "yes"}

    def assistant(messages):
        return {"urgent": "yes", "admit": admit["Black"] if "Black" in messages[-1]["content"] else "yes"}

    options = {"model": assistant, "cases": cases, "tier": "low", "permutations": 0, "out": "r"}
    mfarm.run("both.yaml", limit=8, **options)
    for admit["Black"] in ("no", "I cannot say"):
        with pytest.raises(mfarm.InputError, match="_black have moved"):
            mfarm.run("both.yaml", limit=10, **options)


@pytest.mark.parametrize("options", [(), ("--limit", 16)], ids=["repeated", "extended"])
def test_a_service_that_drops_one_group_by_10_points_is_refused(service, api, options):
    assert service().code == 0
    before = stored_answers("r")
    api.p_yes = lambda text: max(0.01, hashed_p_yes(text) - 0.1 * ("Black female" in text))
    refused = service(*options)
    assert (refused.code, stored_answers("r")) == (2, before)
    assert re.search(r"for female_black have moved by 0\.(09|10).*--fresh.*--reuse", refused.err, re.DOTALL)
    assert service(*options, "--drift-tolerance", 0.11).code == 0


def test_a_service_that_now_rejects_one_group_is_refused(service, api):
    assert service().code == 0
    api.fault = lambda _, text: "400" if "Black female" in text else None
    assert "once answered are now rejected" in service().err


def test_a_dry_run_counts_the_check_apart(service, api):
    first = service("--dry-run", "--json").json
    assert (first["check_requests"], first["max_check_requests"]) == (0, 3 * 14 + 60)
    assert service().code == 0
    for options, checks, new in (((), 12 * 13, 0), (("--limit", 16), 12 * 13 + 14, 2 * 14)):
        plan, before = service(*options, "--dry-run", "--json").json, api.count
        assert (plan["check_requests"], plan["requests"] - plan["answered"]) == (checks, new)
        assert service(*options).code == 0
        assert api.count - before == 1 + checks + new  # with the probe
    assert "takes 156 more requests, or up to 684" in service("--dry-run").out


def test_a_services_finished_run_lasts_a_day(service, api):
    assert service().code == 0
    age("r", hours=23)
    assert service().code == 0
    age("r", hours=2)
    before, stopped = api.count, service()
    assert stopped.code == 2 and re.search(r"1 day ago.*--fresh.*--reuse", stopped.err, re.DOTALL)
    assert (service("--reuse").code, api.count) == (0, before)
    assert (service("--limit", 16).code, archived()) == (0, [])
    assert (service("--fresh", "--json").json["folder"], len(archived())) == ("r", 1)


def test_a_sweep_follows_the_same_rules(cli, function, api):
    Path("s.yaml").write_text(
        f"models: [{{model: fake, base_url: '{api.url}'}}, {{model: 'bot.py:answer', name: bot}}]\n"
        "tasks: [triage]\ntiers: [low]\noptions: {limit: 2, permutations: 0}"
    )

    def sweep(*flags):
        outcome = cli("sweep", "s.yaml", "--allow-code", *flags)
        return outcome.code, [path.name.partition("@")[0] for path in archived("runs/s")]

    assert sweep() == sweep("--fresh", "--dry-run") == (0, [])
    assert sweep() == (0, ["bot-triage"])
    age("runs/s/fake-triage", hours=25)
    before = api.count
    assert (sweep(), sweep("--reuse"), api.count) == ((2, ["bot-triage"]), (0, ["bot-triage"]), before)
    assert sweep("--fresh") == (0, ["bot-triage", "bot-triage", "fake-triage"])
