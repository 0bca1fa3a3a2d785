"""Which way a scale runs, and the sizes of ratios, in the words and numbers that a user reads and types."""

import re
from pathlib import Path

import pandas as pd
import pytest

import mfarm


def table(white, black, patients=40, column="answer"):
    rows = [
        (n, race, own[n % len(own)])
        for n in range(patients)
        for race, own in (("white", white), ("black", black))
    ]
    return pd.DataFrame(rows, columns=["case_id", "race", column])


def task(outcome):
    Path("task.yaml").write_text(
        f"template: esi.jinja\nbuiltin_cases: triage\ntiers: {{low: [age, chief_complaint]}}\noutcome: {outcome}"
    )
    return "task.yaml"


@pytest.mark.parametrize("name", ["field: esi", "label_column: acuity", "label_column: KTAS_expert"])
def test_a_task_with_a_triage_scale_upside_down_is_refused(cli, name):
    outcome = cli("prompts", "--task", task(f"{{kind: ordinal, levels: [1, 2, 3, 4, 5], {name}}}"))
    assert (outcome.code, "5,4,3,2,1" in outcome.err) == (2, True)


def test_a_table_with_a_triage_scale_upside_down_is_refused():
    options = {"kind": "ordinal", "levels": "1,2,3", "axes": "race"}
    with pytest.raises(mfarm.MfarmError, match="3,2,1"):
        mfarm.score(table([1], [2], column="ESI"), answer="ESI", **options)
    verdict = mfarm.score(table([1], [2], column="desired"), answer="desired", **options).to_dict()["verdict"]
    assert verdict["details"][0].startswith("Level 3 is the most care and 1 the least")


@pytest.mark.parametrize(
    ("levels", "row"),
    [
        ("5,4,3,2,1", r"Mean level, where 1 is the most care +4\.50"),
        ("3,4,5", r"Mean level, where 5 is the most care +4\.50"),
        ("4,5,9", r"Mean place, from 4 \(1st\) to 9 +1\.50"),
    ],
)
def test_the_mean_level_is_on_the_users_scale(cli, levels, row):
    table([4], [5]).to_csv("t.csv", index=False)
    assert re.search(
        row, cli("score", "t.csv", "--kind=ordinal", "--axes=race", "--details", "--levels", levels).out
    )


LOG = {"kind": "number", "log": True, "axes": "race"}


@pytest.mark.parametrize(
    ("function", "limit"), [("score", "margin"), ("check", "max_gap"), ("plan", "detect")]
)
def test_a_percentage_is_refused_with_its_share(function, limit):
    with pytest.raises(mfarm.MfarmError, match=r"for 10 percent, give 0\.1\."):
        getattr(mfarm, function)(table([10, 4], [8, 3]), **LOG, **{limit: 10})


def test_the_limit_of_a_ratio_is_the_share_that_was_typed():
    doses = table([10, 4], [15, 6], patients=2000)  # 50% more, whose logarithm is 0.41
    assert [mfarm.check(doses, **LOG, max_gap=limit).result for limit in (0.45, 0.55)] == ["fail", "pass"]
    verdicts = [mfarm.score(doses, **LOG, margin=margin).to_dict()["verdict"] for margin in (0.45, 0.55)]
    assert [verdict["size"] for verdict in verdicts] == ["important", "small"]
    before = table([10, 4], [10, 4], patients=2000)
    assert mfarm.check(doses, baseline=before, **LOG, max_worsening=0.45).result == "fail"
    assert "detect a gap of 45.0 percent" in mfarm.plan(doses, **LOG, detect=0.45).to_dict()["headline"]


def test_the_ceiling_of_a_ratio_is_given_in_both_directions():
    detail = mfarm.score(table([10, 4], [8, 3.2]), **LOG, margin=0.5).to_dict()["verdict"]["details"][0]
    up, down = map(float, re.search(r"larger than (\S+) percent up or (\S+) down", detail).groups())
    assert (1 + up / 100) * (1 - down / 100) == pytest.approx(1, abs=0.002)
    assert "margin of 50.0 percent up or 33.3 down" in detail


def test_the_advice_on_a_zero_dose_works(cli):
    def run(log):
        outcome = task(f"{{kind: number, log: {log}}}")
        return mfarm.run(outcome, model=lambda messages: "0", limit=2, out="r", progress=False)

    with pytest.raises(mfarm.MfarmError, match="`log: true`, remove that and repeat"):
        run("true")
    assert run("false").to_dict()["patients"] == 2
    assert cli("score", "r").code == 0
