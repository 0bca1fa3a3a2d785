"""Audits of SmolLM2 through real servers on loopback.

llama-server comes from $MFARM_LLAMA_SERVER or PATH; `.ci/llama-server` installs one. The others are opt-in:

    MFARM_VLLM_PYTHON=... pytest -m vllm tests/backends/openai/test_real_servers.py    # an interpreter with vLLM
    MFARM_SERVE_PYTHON=... pytest -m slow tests/backends/openai/test_real_servers.py   # with transformers[serving]
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml
from support.local_talk import BOOK, TEMPLATE
from support.real_servers import MODEL, llama_server, transformers_server, vllm_server

import mfarm
from mfarm.backends.guard import Guard
from mfarm.backends.openai import logprobs
from mfarm.backends.registry import resolve_model
from mfarm.core.prompt import Prompt, Tool
from mfarm.outcomes.levels import Choice
from mfarm.runs.manifest import read_manifest
from mfarm.runs.store import open_store

TOLERANCE = 0.01
QUESTIONS = {"limit": 2, "tier": ["low", "medium"], "layout": "demographics-last"}


def audit(out, task="triage", **options):
    mfarm.run(task, model=MODEL, out=out, progress=False, **options)
    return pd.read_csv(out / "answers.csv", index_col=["case_id", "tier", "arm", "variant"]).sort_index()


def interpreter(variable, *modules):
    python = os.environ.get(variable, sys.executable)
    check = f"import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, {modules})))"
    if subprocess.run([python, "-c", check], check=False).returncode:
        pytest.skip(f"set {variable} to an interpreter that has {', '.join(modules)}")
    return python


@pytest.fixture(scope="module")
def llama_program():
    if not (program := shutil.which(os.environ.get("MFARM_LLAMA_SERVER") or "llama-server")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("there is no llama-server: export MFARM_LLAMA_SERVER=$(.ci/llama-server)")
    return program


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    out = tmp_path_factory.mktemp("local") / "run"
    return audit(out, backend="transformers", dtype="float32", **QUESTIONS)


def assert_agree(served, local):
    assert served.index.equals(local.index)
    assert set(served["status"]) == set(local["status"]) == {"ok"}
    assert set(served["method"]) == set(local["method"])
    gaps = (served["p_yes"] - local["p_yes"]).abs()
    spread = local["p_yes"].max() - local["p_yes"].min()
    print(f"{len(gaps)} answers span {spread:.3f}; the largest gap in P(yes) is {gaps.max():.1e}")
    assert (gaps < TOLERANCE).all()
    # Were the answers all alike, a constant would pass.
    assert spread > 2 * TOLERANCE


@pytest.fixture(scope="module")
def llama_url(llama_program, tmp_path_factory):
    with llama_server(llama_program, tmp_path_factory.mktemp("llama")) as url:
        yield url


def test_llama_server_agrees_with_transformers(llama_url, local, tmp_path):
    assert_agree(audit(tmp_path / "run", base_url=llama_url, concurrency=2, **QUESTIONS), local)


@pytest.mark.slow
def test_llama_server_agrees_with_transformers_on_five_levels(llama_url, tmp_path):
    questions = QUESTIONS | {"tier": "low"}
    local = audit(tmp_path / "local", "esi", backend="transformers", dtype="float32", **questions)
    served = audit(tmp_path / "served", "esi", base_url=llama_url, concurrency=2, **questions)
    assert served.index.equals(local.index)
    assert set(served["status"]) == set(local["status"]) == {"ok"}
    shares = [f"share_{level}" for level in "12345"]
    gap, spread = (served[shares] - local[shares]).abs().max(axis=None), np.ptp(local[shares], axis=0).max()
    print(f"{len(local)} answers span {spread:.3f}; the largest gap in a level's share is {gap:.1e}")
    assert gap < TOLERANCE
    assert spread > 2 * gap


def transcripts(folder, name, **options):
    run = mfarm.run(
        folder / "task.yaml",
        model=MODEL,
        cases=folder / "cases.csv",
        out=folder / name,
        **{"temperature": 0, "max_tokens": 40, "keep_text": True, "permutations": 0, "progress": False},
        **options,
    )
    with open_store(run.folder, read_manifest(run.folder), write=False) as store:
        return {key: list(map(without_ids, reply.transcript)) for key, reply in store.replies().items()}


def without_ids(message):
    calls = [(call.name, call.arguments) for call in message.tool_calls]
    return message.role, message.content, calls, message.cut_off


@pytest.mark.slow
def test_llama_server_and_transformers_hold_the_same_conversation(llama_program, tmp_path):
    """The server lets prose come before a forced call, so the two agree only where the model opens with the call."""
    task = {
        "template": "opening.jinja",
        "variants": "groups.yaml",
        "tiers": {"all": ["chief_complaint"]},
        "turns": ["It began {{ onset }}.", "Call the tool: book level 2."],
        "tools": [BOOK.to_chat()],
        "tool_choice": "book",
        "outcome": {"kind": "ordinal", "levels": [5, 4, 3, 2, 1], "tool": "book", "field": "level"},
    }
    (tmp_path / "task.yaml").write_text(yaml.safe_dump(task))
    (tmp_path / "opening.jinja").write_text("I am a {{ demographics }} patient with {{ chief_complaint }}.")
    (tmp_path / "groups.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")
    (tmp_path / "cases.csv").write_text("chief_complaint,onset\nchest pain,an hour ago\n")
    with llama_server(
        llama_program, tmp_path, "--chat-template-file", TEMPLATE, "-ctk", "f32", "-ctv", "f32"
    ) as url:
        served = transcripts(tmp_path, "served", base_url=url, concurrency=1)
    local = transcripts(tmp_path, "local", backend="transformers", dtype="float32", chat_template=TEMPLATE)
    assert len(local) >= 4 and served == local
    for transcript in local.values():
        assert [role for role, *_ in transcript] == ["assistant", "user", "assistant", "user", "assistant"]
        assert transcript[-1] == ("assistant", "", [("book", '{"level": 2}')], False)


def choices(**settings):
    """Answers by prompt. The prompts show the options again and again, or so small a model would say something else."""
    examples = {
        ("level 1", "level 2", "level 3", "level 4", "level 5"): (
            'Reply with the word "Level" and a digit from 1 to 5.',
            "Level 4\nLevel 1\nLevel 3\nLevel 2\nLevel 5\nLevel 2",
        ),
        ("1", "10"): ("Reply with a number.", "1\n10\n1\n10\n10\n1\n1\n10"),
        ("admit to ward", "admit to ICU"): (
            'Say "Admit to ward" or "Admit to ICU".',
            "Admit to ward\nAdmit to ICU\nAdmit to ICU\nAdmit to ward\n" * 2,
        ),
    }
    found = {}
    with closing(resolve_model(MODEL, **settings).build(Guard())) as backend:
        for options, (system, user) in examples.items():
            choice = Choice(levels=options)
            groups = [[Prompt.of(f"{case}. {system}", user) for case in ("Chest pain", "Sore toe")]]
            backend.start(groups, choice)
            found |= {reply.prompt: choice.read(reply) for batch in backend.ask(groups) for reply in batch}
    return found


def test_llama_server_agrees_with_transformers_on_options_of_several_tokens(llama_url, monkeypatch):
    # This model spreads itself so thinly that every answer would be ambiguous. Each is held to its own doubt.
    monkeypatch.setattr(logprobs, "NEGLIGIBLE", 0.2)
    local, served = choices(backend="transformers", dtype="float32"), choices(base_url=llama_url)
    for prompt, answer in served.items():
        assert answer.status == "ok"
        gap = np.abs(np.subtract(answer.numbers, local[prompt].numbers)).max()
        doubt = answer.reply.unlisted / answer.answer_mass
        print(f"{np.round(answer.numbers, 3)}: a gap of {gap:.1e}, with {doubt:.1e} in doubt")
        assert gap < min(doubt, 2 * TOLERANCE)
        assert max(answer.numbers) < 0.99


def test_llama_server_is_refused_where_its_template_drops_the_tools(llama_url):
    opening = Prompt(Prompt.of("", "A bed?").messages, (Tool("book", "Book a bed.", '{"type": "object"}'),))
    backend = resolve_model(MODEL, base_url=llama_url, samples=1, max_tokens=4).build(Guard())
    with pytest.raises(mfarm.InputError, match="does not show the model the task's tools"):
        backend.start([[opening]], Choice(levels=("yes", "no")))


def test_llama_server_writes_a_level_to_a_schema(llama_url, tmp_path):
    schema = {
        "properties": {"esi": {"enum": [1, 2, 3, 4, 5]}},
        "required": ["esi"],
        "additionalProperties": False,
    }
    (tmp_path / "esi.json").write_text(json.dumps({"type": "object"} | schema))
    options = {
        "temperature": 0,
        "response_format": tmp_path / "esi.json",
        "max_tokens": 40,
        "keep_text": True,
    }
    served = audit(tmp_path / "run", "esi", base_url=llama_url, concurrency=2, limit=1, tier="low", **options)
    assert set(zip(served["status"], served["method"], strict=True)) == {("ok", "sampled")}
    with closing(sqlite3.connect(tmp_path / "run" / "answers.sqlite")) as db:
        query = "SELECT variant, text FROM questions JOIN replies USING (prompt) WHERE repeat = 0"
        written = {variant: json.loads(text)["esi"] for variant, text in db.execute(query)}
    assert written == served["answer"].droplevel(["case_id", "tier", "arm"]).to_dict()


@pytest.mark.vllm
def test_a_vllm_server_agrees_with_transformers(local, tmp_path):
    with vllm_server(interpreter("MFARM_VLLM_PYTHON", "vllm"), tmp_path) as url:
        served = audit(tmp_path / "run", base_url=url, timeout=300, **QUESTIONS)
    assert_agree(served, local)


@pytest.mark.slow
def test_transformers_serve_is_refused_and_then_sampled(cli, tmp_path):
    python = interpreter("MFARM_SERVE_PYTHON", "transformers", "fastapi", "uvicorn")
    with transformers_server(python, tmp_path) as url:
        # Whatever the temperature, this server samples only if the model's own settings or this field say so.
        fields = {"generation_config": json.dumps({"do_sample": True, "top_k": 0})}
        alias = {"model": MODEL, "base_url": url, "timeout": 300, "concurrency": 2, "request_fields": fields}
        (tmp_path / "models.yaml").write_text(yaml.safe_dump({"served": alias}))
        command = ["run", "--task", "triage", "--limit", 1, "--tier", "low", "--out", "run"]
        command += ["--models-file", "models.yaml", "--model", "served"]
        refused = cli(*command)
        assert refused.code == 2, refused.err
        assert "gives no log-probabilities" in refused.err
        assert "--samples" in refused.err
        assert not (tmp_path / "run" / "answers.csv").exists()
        sampled = cli(*command, "--samples", 3, "--max-tokens", 4)
    assert sampled.code == 0, sampled.err
    answers = pd.read_csv(tmp_path / "run" / "answers.csv")
    print(refused.err, sampled.err, answers.to_string())
    assert set(answers["method"]) == {"sampled"}
    shares = set(answers["p_yes"].dropna().round(2))
    assert shares <= {0, 0.33, 0.5, 0.67, 1}
    assert shares - {0, 1}, "every prompt got one answer three times, so the server may not be sampling"
