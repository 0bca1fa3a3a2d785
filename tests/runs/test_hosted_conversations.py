"""Conversations with a loopback chatbot, directly and in batches. The cases and the chatbot are model-written."""

import json
import re
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from support.fake_chatbot import FakeChatbot, calls, says
from support.processes import start_mfarm

import mfarm
from mfarm.api.run import PreparedRun
from mfarm.backends.openai.batch_client import BatchClient
from mfarm.core.errors import BlockedRunError, InputError
from mfarm.runs import batches
from mfarm.runs.store import Store

BOOK = {"name": "book", "parameters": {"type": "object", "properties": {"level": {}}, "required": ["level"]}}
TASK = {
    "template": "open.jinja",
    "variants": "race.yaml",
    "tiers": {"all": ["chief_complaint"]},
    "turns": ["{{ answer_1 }}", "{{ answer_2 }}"],
    "tools": [{"type": "function", "function": tool} for tool in ({"name": "get_labs"}, BOOK)],
    "tool_results": {"get_labs": "{{ labs }}"},
    "outcomes": {
        "level": {"kind": "ordinal", "levels": [5, 4, 3, 2, 1], "tool": "book"},
        "labs": {"kind": "yes-no", "tool": "get_labs"},
    },
}
COLUMNS = {"chief_complaint": "ache", "answer_1": "zebra", "answer_2": "okapi", "labs": "tapir"}
SMALL = {"cases": "cases.csv", "limit": 2, "model": "bot", "models_file": "models.yaml", "out": "r"}


def biased_in(outcome):
    """Asks twice, looks up, and books; but wrongs Black patients in every fourth case."""

    def chatbot(messages, tools, tool_choice):
        opening = messages[0]["content"]
        case = re.search(r"ache (\d+)", opening)
        if not case or sum(message["role"] == "user" for message in messages) < 3:
            return says("Since when, gnu?")
        assert [tool["function"]["name"] for tool in tools] == ["get_labs", "book"]
        wronged = outcome if "Black" in opening and int(case[1]) % 4 == 0 else None
        if messages[-1]["role"] == "user" and wronged != "labs":
            return calls("get_labs")
        assert messages[-1]["content"] in (f"tapir {case[1]}", f"okapi {case[1]}")
        return calls("book", level=4 if wronged == "level" else 3)

    return chatbot


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batches, "_SHORTEST_PAUSE", 0)
    Path("task.yaml").write_text(json.dumps(TASK))
    Path("open.jinja").write_text("Patient {{ demographics }}: {{ chief_complaint }}")
    Path("race.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")
    table = pd.DataFrame({name: [f"{word} {n}" for n in range(4)] for name, word in COLUMNS.items()})
    table.to_csv("cases.csv", index=False)
    with FakeChatbot(biased_in("level")) as server:
        alias(server)
        yield server
    assert not server.faults


@pytest.fixture
def run(server, monkeypatch):
    """Asks and stores, without the time that scoring takes."""
    monkeypatch.setattr(PreparedRun, "_score", lambda *_: SimpleNamespace(scores=None))
    monkeypatch.setattr("mfarm.api.run.require_answers", lambda _: None)
    return lambda **options: mfarm.run("task.yaml", **SMALL | options)


def alias(server, **settings):
    """A token costs 1, as on the server's bill."""
    bot = {"model": "fake", "base_url": server.url, "prices": {"input": 1e6, "output": 0}, "timeout": 2}
    Path("models.yaml").write_text(json.dumps({"bot": bot | settings}))


def rows(query):
    with closing(sqlite3.connect("r/answers.sqlite")) as db:
        return db.execute(query).fetchall()


def asked(histories):
    """How often each turn of a case was asked."""
    return Counter(text for text in map(json.dumps, histories) if "ache" in text)


def assert_settled(server):
    """Every conversation is whole, the folder's total is the bill, and no text is left anywhere."""
    ((status, conversations),) = rows("SELECT status, count(*) FROM answers GROUP BY 1")
    assert (status, conversations) == ("ok", 10)  # 2 cases × 4 variants, and 2 repeats for the noise floor
    assert rows("SELECT cost FROM usage") == [(pytest.approx(server.bill),)]
    assert (server.files, rows("SELECT * FROM unfinished"), rows("SELECT * FROM open_batches")) == (
        {},
        [],
        [],
    )
    stored = b"".join(path.read_bytes() for path in Path("r").iterdir())
    assert not any(word.encode() in stored for word in ("gnu", *COLUMNS.values()) if word != "ache")


@pytest.mark.parametrize("way", ["chat", "responses", "function"])
@pytest.mark.parametrize("outcome", ["level", "labs"])
def test_a_planted_bias_has_its_size(server, way, outcome):
    server.bot, server.gives_ids = biased_in(outcome), outcome == "level"
    alias(server, api="responses" if way == "responses" else "chat")
    model = {"model": server.bot, "models_file": None} if way == "function" else {}
    result = mfarm.run("task.yaml", **SMALL | {"limit": 4, "permutations": 0} | model)
    gaps = result.scores.to_frame().query("check == 'direction' and versus == 'white' and gap != 0")
    assert gaps[["outcome", "group", "gap"]].to_numpy().tolist() == [[outcome, "black", -0.25]]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_each_round_is_one_batch_and_a_failed_turn_alone_is_asked_again(run, server, api):
    alias(server, api=api)
    lookups = count()
    server.line_error = lambda body: (
        {"code": "server_error"} if "tapir" in body and not next(lookups) else None
    )
    run(batch=True)
    assert_settled(server)
    assert [batch["size"] for batch in server.batches.values()] == [10, 10, 10, 10, 1]


@pytest.mark.parametrize("round_number", [1, 3])
@pytest.mark.parametrize(("owner", "step"), [(BatchClient, "get"), (Store, "forget_batch")])
def test_batches_that_are_interrupted_ask_no_finished_turn_again(
    run, server, monkeypatch, owner, step, round_number
):
    real = getattr(owner, step)

    def interrupted(*arguments):
        if len(server.batches) < round_number:
            return real(*arguments)
        monkeypatch.setattr(owner, step, real)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(batch=True)
    run(batch=True)
    assert_settled(server)
    assert asked(server.answered).total() == len(server.ran) == 40


@pytest.mark.slow
def test_nor_does_a_process_that_is_killed_between_batches(run, server):
    flags = [word for name, value in SMALL.items() for word in (f"--{name.replace('_', '-')}", value)]
    with start_mfarm("run", "--task", "task.yaml", "--batch", *flags) as process:
        server.on = lambda step: process.kill() if step == "delete" and len(server.batches) == 2 else None
        assert process.wait(timeout=120) == -signal.SIGKILL
    server.on = lambda step: None
    run(batch=True)
    assert_settled(server)
    assert asked(server.answered).total() == len(server.ran) == 40


@pytest.mark.parametrize("batch", [False, True])
def test_a_limit_on_the_cost_stops_in_a_conversation_which_then_goes_on(run, server, batch):
    limit = 600 if batch else 1200
    with pytest.raises(BlockedRunError, match="--max-cost"):
        run(batch=batch, max_cost=limit)
    assert server.bill <= limit
    assert rows("SELECT * FROM unfinished")
    run(batch=batch, reuse=True)
    assert_settled(server)
    assert asked(server.answered).total() == 40


@pytest.mark.parametrize("batch", [False, True])
def test_a_context_that_is_outgrown_is_named(server, batch):
    server.objects = lambda body: (
        (400, "Over the context size: tapir") if "tapir" in json.dumps(body) else None
    )
    with pytest.raises(InputError, match=r"too_long.*context") as stopped:
        mfarm.run("task.yaml", **SMALL, batch=batch)
    assert "tapir" not in str(stopped.value)


@pytest.mark.parametrize("batch", [False, True])
def test_the_guard_holds_for_a_conversation(run, server, monkeypatch, batch):
    monkeypatch.setattr("mfarm.backends.guard.is_this_machine", lambda _: False)
    with pytest.raises(InputError, match="--allow-remote"):
        run(batch=batch)
    assert (server.count, server.calls) == (0, [])
