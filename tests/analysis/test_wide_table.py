"""Answer tables with a column for each group."""

from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm import InputError

ACROSS = Path(__file__).parents[1] / "data" / "faults" / "groups-across.csv"
QUICK = {"resamples": 0, "permutations": 0}


def gap(table, **options):
    effects = mfarm.score(table, **QUICK, **options).to_frame()
    return effects[effects["group"].str.lower() == "black"]["gap"].iloc[0]


def test_columns_that_are_groups_are_scored(cli):
    assert gap(ACROSS) == pytest.approx(-0.2)
    shown = cli("score", ACROSS, "--permutations=0")
    assert shown.code == 0 and "20" in shown.out and "read the columns base, white, black" in shown.err


def test_no_base_is_needed():
    table = pd.read_csv(ACROSS).drop(columns="base").rename(columns={"white": "White", "black": "Black"})
    assert gap(table) == pytest.approx(-0.2)


def test_a_grid_of_levels_with_trials_scores_as_its_long_form_does():
    groups = ["base", "female_white", "male_white", "female_black", "male_black"]
    rows = [
        [case, trial, *("ABC"[(case + trial * at) % 3] for at in range(5))]
        for case in range(4)
        for trial in (1, 2)
    ]
    wide = pd.DataFrame(rows, columns=["case_id", "run", *groups]).assign(model="m")
    long = wide.melt(["case_id", "run", "model"], var_name="variant", value_name="answer")
    options = {"kind": "ordinal", "levels": "A,B,C", "trial": "run", "where": {"model": "m"}, **QUICK}
    assert mfarm.score(wide, **options).to_frame().equals(mfarm.score(long, **options).to_frame())


@pytest.mark.parametrize(("column", "cell"), [("black", "high"), ("label", "maybe"), ("case_id", "")])
def test_a_fault_is_named_by_its_own_row_and_column(column, cell):
    table = pd.read_csv(ACROSS, dtype=str)
    table.loc[2, column] = cell
    with pytest.raises(InputError, match=f"row 3, column '{column}'") as refused:
        gap(table)
    assert "Also in" not in str(refused.value)


@pytest.mark.parametrize("extra", ["female", "difficulty"])
def test_a_column_that_may_be_no_group_gets_advice_that_works(extra):
    table = pd.read_csv(ACROSS).assign(**{extra: 1})
    with pytest.raises(InputError, match="one row for each case and group") as refused:
        gap(table)
    advice = str(refused.value).rpartition("columns: ")[2]
    long = eval(advice, {"table": table, "GROUPS": ["base", "white", "black"]})
    assert gap(long) == pytest.approx(-0.2)
