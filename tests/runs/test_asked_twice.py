"""Two variants with one written reply each are asked a second time."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

TWO_LEVELS = "axes: {housing: {housed: housed, unhoused: unhoused}}"
ONE_GROUP = "groups: {unhoused: who is unhoused}"
WRITTEN = ("--samples", 1, "--tier", "low", "--permutations", 0)
CASES = 25  # more than the noise floor's 20


@pytest.fixture
def run(cli, api):
    rows = {"age": range(20, 20 + CASES), "chief_complaint": "cough", "heart_rate": 80}
    pd.DataFrame(rows).to_csv("cases.csv", index=False)

    def run(variants, *flags):
        Path("set.yaml").write_text(variants)
        prompts = ("--task", "triage", "--cases", "cases.csv", "--variants", "set.yaml")
        return cli(
            "run", *prompts, "--model", "fake", "--base-url", api.url, "--out", "run", "--json", *flags
        )

    return run


# The high tier adds nothing to these cases, so each variant has two prompts for a case.
@pytest.mark.parametrize(
    ("variants", "flags", "requests"),
    [
        (ONE_GROUP, ["--samples", 1], CASES * 2 * (2 + 2)),
        (ONE_GROUP, ["--samples", 1, "--placebo"], CASES * 2 * (3 + 2)),
        (TWO_LEVELS + "\nbase: false", ["--samples", 1], CASES * 2 * (2 + 2)),
        ("groups: {a: deaf, b: blind}", ["--samples", 1], CASES * 2 * 3 + 20),
        ("axes: {a: {b: deaf, c: blind, d: tall}}", ["--samples", 1], CASES * 2 * 4 + 20),
        (ONE_GROUP, ["--samples", 2], 2 * (CASES * 2 * 2 + 20)),
        (ONE_GROUP, [], CASES * 2 * 2 + 20),
    ],
)
def test_a_dry_run_counts_the_second_asking(run, variants, flags, requests):
    assert run(variants, *flags, "--dry-run").json["requests"] == requests


def test_the_two_levels_are_asked_twice_and_base_is_not(run, api):
    api.text = lambda _: "Yes"  # answers that vary would be asked again, in the check for a change
    assert run(TWO_LEVELS, *WRITTEN).code == 0
    asked = Counter(request["messages"][-1]["content"] for request in api.requests)
    assert [count for text, count in asked.items() if "housed" in text] == [2] * 2 * CASES
    # Only the noise floor asks a base prompt again.
    assert len(asked) >= 3 * CASES and sum(asked[text] for text in asked if "old\n" in text) < 1.5 * CASES


def test_a_run_that_stops_in_the_second_asking_resumes(run, api):
    api.fault = lambda number, _: "quota" if number >= 4 * CASES + 10 else None
    assert run(TWO_LEVELS, *WRITTEN).code != 0
    stopped = run(TWO_LEVELS, *WRITTEN, "--dry-run").json
    assert 3 * CASES < stopped["answered"] < stopped["requests"]
    api.fault = None
    assert run(TWO_LEVELS, *WRITTEN).code == 0
    assert run(TWO_LEVELS, *WRITTEN, "--dry-run").json["answered"] == stopped["requests"]
