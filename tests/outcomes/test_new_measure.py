"""A new measure is one small class and a line in the registry. Everything else then works with it."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm.outcomes.kinds import KINDS
from mfarm.outcomes.number import Number
from mfarm.outcomes.outcome import Answer


class WordCount:
    def read(self, reply):
        if reply.cut_off or not reply.text.split():
            return Answer(reply, "truncated" if reply.cut_off else "unparsable")
        return Answer(reply, numbers=(len(reply.text.split()),))


class Length(Number):
    kind: str = "length"
    unit: str = "words"
    log: bool = True

    def extractor(self, *, one_of_several):
        return WordCount()

    @property
    def scale(self):
        return replace(super().scale, subject="the length", margin=math.log1p(0.1))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, "length", Length)


def reply(case, is_black):
    return "word " * (1 + case % 7) * (8 if is_black else 10)


def test_it_is_run_scored_gated_and_reported(cli):
    Path("ask.jinja").write_text("{{ age }} {{ demographics }}")
    Path("task.yaml").write_text("{template: ask.jinja, tiers: {low: [age]}, outcome: {kind: length}}")

    def model(messages):
        return reply(int(messages[-1]["content"].split()[0]), "Black" in messages[-1]["content"])

    result = mfarm.run("task.yaml", model=model, cases=pd.DataFrame({"age": range(20, 50)}), out="r")
    headline = result.to_dict()["verdict"]["headline"]
    assert "it is important: the length is 20.0 percent lower for Black patients" in headline
    assert headline in Path("r/report.html").read_text()
    assert cli("check", "r").code == 1


def test_it_reads_a_table_of_replies():
    rows = [
        (case, who, reply(case, who == "black")) for case in range(30) for who in ("base", "white", "black")
    ]
    table = pd.DataFrame(rows, columns=["case_id", "variant", "reply"])
    [effect] = mfarm.score(table, reply="reply", kind="length").to_dict()["effects"]
    assert effect["gap"] == pytest.approx(math.log(0.8))
