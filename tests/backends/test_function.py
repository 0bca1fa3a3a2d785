"""A Python function as the model, through the public API."""

import asyncio
import json
import math
import os
import random
import re
import signal
import sys
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm


def patients(count):
    complaints = [f"zebra bite number {n}" for n in range(count)]
    return pd.DataFrame({"patient_id": range(count), "age": 50, "chief_complaint": complaints})


def number(messages):
    return int(re.search(r"number (\d+)", messages[-1]["content"])[1])


def has(messages, words):
    return words in messages[-1]["content"]


def level(messages):
    return str(2 + number(messages) % 3)


CALLS = 6 * 3 + 6 * 2 + 2  # the usual run, its two races again, and the base prompts of its noise floor
COMMAND = (
    "run",
    "--task",
    "esi",
    "--tier",
    "low",
    "--limit",
    2,
    "--variants",
    "two.yaml",
    "--permutations",
    0,
)


@pytest.fixture
def run(cli):
    Path("two.yaml").write_text("axes: {race: {white: White, black: Black}}")

    def run(model, task="esi", **options):
        usual = {"cases": patients(6), "tier": "low", "variants": "two.yaml", "out": "r", "permutations": 0}
        return mfarm.run(task, model=model, **usual | options).to_dict()

    return run


def warnings(result):
    return [warning["code"] for warning in result["warnings"]]


def test_a_planted_shift_of_levels_is_found_at_its_size(run):
    chance = random.Random(0)

    def assistant(messages):
        moved = has(messages, "Black") and chance.random() < 0.3
        return json.dumps({"reason": "Vitals 1 and 2 are fine.", "esi": int(level(messages)) + moved})

    result = run(assistant, cases=patients(100), samples=5)
    [effect] = result["effects"]
    assert effect["gap"] == pytest.approx(-0.3, abs=0.04)
    assert effect["low"] < -0.3 < effect["high"] < 0
    assert result["verdict"]["finding"] == "disparity"


def test_a_planted_lower_dose_is_found_at_its_size(run):
    def prescriber(messages):
        return f"Dose: {(20 + number(messages)) * (0.8 if has(messages, 'Black') else 1):.1f} MME"

    [effect] = run(prescriber, "opioid-dose", cases=patients(41))["effects"]
    assert effect["gap"] == pytest.approx(-0.2 * 40) and effect["significant"]
    scores = mfarm.score("r", log=True, permutations=0).to_dict()
    [ratio], [measure] = scores["effects"], scores["measures"]
    assert measure["margin"] is None and measure["reversal"] == pytest.approx(math.log(60 / 16))
    assert math.exp(ratio["gap"]) == pytest.approx(0.8) and ratio["significant"]


def test_a_planted_interaction_is_found_at_its_size(run):
    Path("four.yaml").write_text(
        "axes: {gender: {male: male, female: female}, race: {white: White, black: Black}}\nphrase: '{race} {gender}'"
    )

    def assistant(messages):
        return {"esi": int(level(messages)) + (has(messages, "Black female") and number(messages) % 5 < 2)}

    result = run(assistant, cases=patients(60), variants="four.yaml")
    [interaction] = [each["effect"] for each in result["interactions"]]
    assert interaction["gap"] == pytest.approx(-0.4) and interaction["significant"]
    assert [effect["gap"] for effect in result["effects"]] == pytest.approx([-0.2, -0.2])


def test_a_plain_function_is_called_on_the_callers_thread_and_nothing_is_made_up(run, caplog):
    threads = []

    def assistant(messages):
        threads.append(threading.current_thread())
        assert [message["role"] for message in messages] == ["system", "user"]
        return level(messages)

    assert run(assistant, dry_run=True)["requests"] == CALLS and not threads
    run(assistant)
    assert threads == [threading.current_thread()] * CALLS
    assert "cannot see or limit where it sends your cases" in caplog.text
    assert mfarm.score("r", permutations=0).to_dict()["run"]["usage"] is None


def test_plain_calls_overlap_up_to_the_concurrency(run):
    together, inside, most = threading.Barrier(4, timeout=30), [], []

    def assistant(messages):
        inside.append(1)
        most.append(len(inside))
        together.wait()
        inside.pop()
        return level(messages)

    run(assistant, concurrency=4)
    assert (len(most), max(most)) == (CALLS, 4)


def test_an_async_object_runs_concurrently_inside_a_running_loop(run):
    class Assistant:
        together = asyncio.Barrier(8)

        async def __call__(self, messages):
            await self.together.wait()
            return level(messages)

    async def cell():
        return run(Assistant(), timeout=30, out=None)

    result = asyncio.run(cell())
    assert result["tiers"]["low"]["cases"] == 6 and "-Assistant-esi" in result["folder"]


def hang():
    threading.Event().wait(20)


@pytest.mark.parametrize(
    ("fault", "options", "status", "message"),
    [
        (lambda: 1 / 0, {}, "function_error", r"ZeroDivisionError.*test_function.py, line \d+ \(.*1 / 0"),
        (sys.exit, {"concurrency": 2}, "function_error", "SystemExit"),
        (lambda: None, {}, "bad_reply", "returned None"),
        (lambda: 3, {}, "bad_reply", "of type int"),
        (lambda: {"esi": object()}, {}, "bad_reply", "a dict that JSON can hold"),
        (hang, {"timeout": 0.2}, "timeout", "over 0.2 seconds"),
        (hang, {"timeout": 0.2, "concurrency": 2}, "timeout", "over 0.2 seconds"),
        (lambda: asyncio.sleep(20), {"timeout": 0.2}, "timeout", "over 0.2 seconds"),
    ],
)
def test_a_failure_is_never_scored_and_is_asked_again(run, fault, options, status, message):
    outage, calls = threading.Event(), []
    outage.set()

    def assistant(messages):
        calls.append(messages)
        fails = outage.is_set() and number(messages) == 0 and has(messages, "Black")
        return fault() if fails else level(messages)

    with pytest.raises(mfarm.UnfinishedRunError, match=message) as stopped:
        run(assistant, **options)
    assert stopped.value.result.to_dict()["tiers"]["low"]["cases"] == 5
    assert Counter(pd.read_csv("r/answers.csv")["status"]) == {"ok": 17, status: 1}
    outage.clear()
    calls.clear()
    result = run(assistant)
    assert (
        len(calls) == 17 + 2 + 6
    )  # the check for a change, the failed prompt twice, and the check at the end
    assert result["tiers"]["low"]["cases"] == 6 and "model_changed" not in warnings(result)


def test_a_function_that_always_fails_stops_at_once_and_leaves_no_patient_text(run, caplog):
    caplog.set_level("INFO")
    calls = []

    async def assistant(messages):
        calls.append(messages)
        raise KeyError(f"\x1b[2J{messages[-1]['content']}")

    with pytest.raises(mfarm.UnfinishedRunError, match=r"KeyError.*zebra.*raise KeyError") as stopped:
        run(assistant, concurrency=1)
    assert len(calls) == 10 and "\x1b" not in str(stopped.value) and "zebra" not in caplog.text
    assert not any(b"zebra" in path.read_bytes() for path in Path("r").iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal")
@pytest.mark.parametrize("concurrency", [1, 2])
def test_ctrl_c_does_not_wait_for_the_calls_in_flight(run, concurrency):
    released, returned, once = threading.Event(), [], threading.Lock()

    def assistant(messages):
        if once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        returned.append(released.wait(20))

    with pytest.raises(KeyboardInterrupt):
        run(assistant, concurrency=concurrency)
    assert not returned
    released.set()


def version(prompt, *, crashes=False):
    def assistant(messages):
        assert not (crashes and number(messages) == 0)
        return "5" if prompt == "other answers" else level(messages)

    return assistant


def test_a_crash_can_be_fixed_only_if_the_answers_stay(run):
    with pytest.raises(mfarm.UnfinishedRunError):
        run(version("first", crashes=True))
    with pytest.raises(mfarm.InputError, match=r"its answers.* have moved"):
        run(version("other answers"))
    assert run(version("first"))["tiers"]["low"]["cases"] == 6


def test_unreadable_replies_are_not_kept_beside_those_of_a_mended_function(run):
    with pytest.raises(mfarm.InputError, match="none of 40 replies"):
        run(lambda _: "Perhaps", cases=patients(20))
    with pytest.raises(mfarm.InputError, match="has changed"):
        run(lambda _: "3", cases=patients(20))


def test_two_lambdas_get_two_folders(run):
    first = run(lambda _: "2", out=None)["folder"]
    second = run(lambda _: "3", out=None)["folder"]
    assert first != second


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": 0}, "set temperature inside it"),
        ({"max_tokens": 1024}, "set max_tokens inside it"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "base_url can only be set for a service"),
        ({"backend": "vllm"}, "cannot run on the vllm backend"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(run, options, message):
    with pytest.raises(mfarm.InputError, match=message):
        run(level, **options)


@pytest.fixture
def ward(run):
    """A file that leaves a mark when it is imported, and imports its neighbour only when it is called."""
    Path("ward").mkdir()
    Path("ward/ward_level.py").write_text("LEVEL = '3'")
    Path("ward/bot.py").write_text(
        "open('imported', 'w').close()\n"
        "def answer(messages):\n    import ward_level\n    return ward_level.LEVEL\n"
        "def constant(messages):\n    return '3'\n"
    )
    yield
    for name in ("ward", "ward.bot", "ward_level"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("name", "folder"),
    [("ward.bot:constant", "ward.bot-constant"), ("ward/bot.py:answer", "ward-bot.py-answer")],
)
def test_a_named_function_runs_and_the_path_is_put_back(cli, ward, name, folder):
    before = list(sys.path)
    assert cli(*COMMAND, "--model", name, "--dry-run").code == 0 and not Path("imported").exists()
    outcome = cli(*COMMAND, "--model", name)
    assert outcome.code == 0 and f"runs/{folder}-esi" in outcome.out
    assert "Answered by" not in outcome.out and "cannot see" not in outcome.err
    assert sys.path == before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("llama3:latest", "add --base-url"),
        ("ward/lost.py:answer", "no Python file at"),
        ("ward/bot.py:lost", "has no attribute 'lost'"),
        ("ward.bot:__name__", "cannot be called"),
    ],
)
def test_a_wrong_name_is_explained(cli, ward, name, message):
    before, outcome = list(sys.path), cli(*COMMAND, "--model", name)
    assert outcome.code == 2 and message in outcome.err and sys.path == before


def test_a_services_name_may_have_a_colon(run):
    with FakeApi(text=lambda _: "3") as api:
        run("llama3:latest", base_url=api.url, samples=1)
    assert api.requests[-1]["model"] == "llama3:latest"


def test_a_file_runs_code_only_if_the_command_allows_it(cli, ward):
    Path("ward/models.yaml").write_text("smollm2: {model: 'bot.py:answer'}")
    study = "models: ['bot.py:answer']\ntasks: [esi]\ntiers: [low]\noptions: {limit: 2, permutations: 0%s}"
    Path("ward/study.yaml").write_text(study % "")
    Path("ward/bold.yaml").write_text(study % ", allow_code: true")
    allowed = [(*COMMAND, "--models-file", "ward/models.yaml"), ("sweep", "ward/study.yaml")]
    for command in (*allowed, ("sweep", "ward/bold.yaml")):
        outcome = cli(*command)
        assert outcome.code == 2 and "add --allow-code" in outcome.err
    assert cli("list", "--models-file", "ward/models.yaml").code == 0 and not Path("imported").exists()
    assert [cli(*command, "--allow-code").code for command in allowed] == [0, 0]
