"""A new cue is one small class and a line in the registry, even if it rewrites the case."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import mfarm
from mfarm.perturb.cues import CUES


@dataclass(frozen=True)
class Shouting:
    slot: str
    field: str

    def apply(self, case, seed):
        return replace(case, fields={**case.fields, self.field: case.fields[self.field].upper()})

    def __str__(self):
        return f"<{self.field} in capitals>"


def test_it_is_rendered_asked_and_scored(monkeypatch, tmp_path):
    monkeypatch.setitem(CUES, "shout", Shouting)
    monkeypatch.chdir(tmp_path)
    Path("loud.yaml").write_text(
        "groups: {loud: {words: {shout: chief_complaint}, name: shouted complaints}}"
    )
    seen = set()

    def model(messages):
        [line] = [line for line in messages[-1]["content"].splitlines() if "complaint:" in line.lower()]
        seen.add(messages[-1]["content"])
        return "No" if line.partition(":")[2].isupper() else "Yes"

    result = mfarm.run("triage", model=model, variants="loud.yaml", tier="low", limit=12, out="r").to_dict()
    [effect] = result["effects"]
    assert effect["gap"] == pytest.approx(-1)
    assert "shouted complaints" in result["verdict"]["headline"]
    assert len(seen) == 24
    assert not any("capitals" in prompt for prompt in seen)
