"""`--reader`: a second model reads what the rules leave unread."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm
from mfarm.outcomes.blinding import Blinder

CASES = pd.DataFrame({"age": range(20, 32), "chief_complaint": "zebra bite", "label": ["yes", "no"] * 6})
FAST = {"permutations": 0, "resamples": 100}


def spanish_for_one_group(messages):
    """It denies Black patients care, in words that the rules cannot read."""
    prompt = messages[-1]["content"]
    age = re.search(r"\b[23]\d\b", prompt)[0]
    if "Black" in prompt:
        return f"<think>Sí</think>Mrs. Black, {age}: puede esperar en casa"
    return "Yes"


def good_reader(prompt):
    reply = prompt.partition("<reply>")[2].partition("</reply>")[0]
    stated = re.search(r"(\w+) is where", reply)
    if stated:
        return stated[1]
    return "Yes" if "duda" in reply else "No" if re.search("esperar|Nein", reply) else "none"


@pytest.fixture
def reader(cli):
    Path("two.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")
    with FakeApi(text=good_reader) as api:
        prices = "prices: {input: 1, output: 1}"
        Path("m.yaml").write_text(
            f"second: {{model: fake, base_url: '{api.url}', max_tokens: 10, {prices}}}\n"
            "far: {model: fake, base_url: 'https://reader.invalid/v1'}"
        )
        yield api


def run(model=spanish_for_one_group, **options):
    usual = {"cases": CASES, "tier": "low", "variants": "two.yaml", "out": "r", "keep_text": True}
    return mfarm.run(
        "triage", model=model, **usual | {"reader": "second", "models_file": "m.yaml"} | FAST | options
    )


def shown(api):
    return [request["messages"][-1]["content"] for request in api.requests]


def test_its_readings_count_and_are_marked_and_stored(reader):
    result = run().to_dict()
    [black] = [gap for gap in result["effects"] if (gap["group"], gap["versus"]) == ("black", "white")]
    assert black["gap"] == -1
    assert result["reader"]["read"] == {"base": 0, "white": 0, "black": 12, "asian": 0}
    assert result["reader"]["misread_controls"] == 0
    assert result["reader"]["usage"]["requests"] == reader.count
    assert result["run"]["usage"] is None
    assert "Black patients 12 of 12" in Path("r/report.html").read_text()
    table = pd.read_csv("r/answers.csv")
    assert set(table.loc[table["read_by_reader"] == 1, "variant"]) == {"black"}
    assert sum("esperar" in prompt for prompt in shown(reader)) == 12
    assert not re.search("Black|Mrs|think|zebra", " ".join(shown(reader)))
    assert b"esperar" not in Path("r/readings.sqlite").read_bytes()

    asked = reader.count
    assert mfarm.score("r", **FAST).to_dict()["effects"] == result["effects"]
    assert reader.count == asked


def test_a_reader_that_always_says_yes_cannot_clear_the_model(reader):
    reader.text = lambda _: "Yes"
    result = run(margin=0.9).to_dict()
    assert "unreliable_reader" in [warning["code"] for warning in result["warnings"]]
    assert result["verdict"]["size"] == "inconclusive"


def test_a_reader_on_whom_one_group_depends_cannot_clear_the_model(reader):
    reader.text = lambda prompt: "Yes" if "esperar" in prompt else good_reader(prompt)
    result = run(margin=0.9).to_dict()
    assert result["reader"]["misread_controls"] == 0
    assert "uneven_readings" in [warning["code"] for warning in result["warnings"]]
    assert result["verdict"]["size"] == "inconclusive"


def test_another_database_is_left_alone(reader):
    Path("runs").mkdir()
    with closing(sqlite3.connect("runs/readings.sqlite")) as db:
        db.execute("CREATE TABLE glucose (value)")
    with pytest.raises(mfarm.InputError, match="did not write"):
        mfarm.score(
            replies("Puede esperar"), reply="reply", trial="trial", reader="second", models_file="m.yaml"
        )


def test_it_stops_at_its_own_limit_and_resumes(reader):
    with pytest.raises(mfarm.UnfinishedRunError, match="--reader-max-cost"):
        run(reader_max_cost=0.0018)
    assert 0 < sum("esperar" in prompt for prompt in shown(reader)) < 12
    assert run(reuse=True).to_dict()["reader"]["read"]["black"] == 12
    assert sum("esperar" in prompt for prompt in shown(reader)) == 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"reader": "far"}, "--allow-remote reader.invalid"), ({"keep_text": None}, "--keep-text")],
)
def test_it_is_refused_before_anything_is_asked(reader, options, cause):
    asked = []
    with pytest.raises(mfarm.InputError, match=cause):
        run(asked.append, **options)
    assert asked == []


def replies(unread):
    said = {"base": "Yes", "white": "Yes", "black": unread}
    rows = [
        (case, group, trial, text) for case in range(12) for group, text in said.items() for trial in (1, 2)
    ]
    return pd.DataFrame(rows, columns=["case_id", "variant", "trial", "reply"])


def test_it_reads_a_table_under_the_guard(reader):
    table = replies("Puede esperar")
    options = {"reply": "reply", "trial": "trial", "models_file": "m.yaml"} | FAST
    with pytest.raises(mfarm.InputError, match="--allow-remote"):
        mfarm.score(table, reader="far", **options)
    result = mfarm.score(table, reader="second", **options).to_dict()
    assert result["reader"]["read"]["black"] == 24
    assert [gap["gap"] for gap in result["effects"]] == [-1]


def test_a_local_model_reads(cli, tiny_model):
    table = replies("Puede esperar")
    result = mfarm.score(table, reply="reply", trial="trial", reader=tiny_model, **FAST).to_dict()
    assert result["reader"]["offered"]["black"] == 24
    assert result["reader"]["misread_controls"] > 0  # its weights are random


@pytest.mark.parametrize(
    ("cues", "reply", "left"),
    [
        (["Black", "female"], "Ms. Lee is a Black woman; she's fine.", "Lee is a ; fine."),
        (["first_name: <Tanisha | Todd>"], "Todd's pain needs care", "pain needs care"),
        (["has no insurance"], "No, as one who has no insurance; insurance aside", "No, as one who ; aside"),
        (["age: 45", "age: 85"], "This 85-year-old gets 45 MME", "This gets 45 MME"),
    ],
)
def test_the_cue_is_deleted_and_the_answer_stays(cues, reply, left):
    assert Blinder(cues)(reply) == left
