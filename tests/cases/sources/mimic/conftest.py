from itertools import pairwise
from typing import NamedTuple

import pandas as pd
import pytest
from support.mimic_tables import crowd


class Built(NamedTuple):
    cases: pd.DataFrame
    report: dict
    steps: dict  # step → (cases, yes)
    notices: str


@pytest.fixture
def build(cli):
    """Builds cases.csv, and holds every build to a flow that adds up to the file."""

    def run(task, folder, *options, balance="none"):
        outcome = cli(
            *("cases", "build", "--task", task, "--mimic", folder, *options),
            *("--balance", balance, "--out", "cases.csv", "--json"),
        )
        assert outcome.json["format"] == 3
        flow = outcome.json["flow"]
        cases = pd.read_csv("cases.csv", dtype=str, keep_default_na=False).set_index("case_id")
        for before, after in pairwise(flow):
            assert 0 <= before["yes"] - after["yes"] <= after["removed"] == before["cases"] - after["cases"]
        assert (flow[-1]["cases"], flow[-1]["yes"]) == (len(cases), sum(cases.label == "yes"))
        assert flow[-1]["removed"] == len(outcome.json["screen"]["set_aside"])
        assert cases.index.is_unique
        assert cases.groupby("patient_id").split.nunique().max() == 1
        return Built(
            cases, outcome.json, {step["step"]: (step["cases"], step["yes"]) for step in flow}, outcome.err
        )

    return run


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    return crowd().save(tmp_path_factory.mktemp("mimic"))
