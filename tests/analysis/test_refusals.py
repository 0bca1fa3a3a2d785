"""A group that is refused more often is a finding that no gap shows."""

import numpy as np
import pandas as pd
import pytest

import mfarm


@pytest.mark.parametrize("shift", [0, 0.01])
@pytest.mark.parametrize(
    ("refused", "name"),
    [("race == 'black'", "Black patients"), ("race == 'black' and gender == 'male'", "Black male patients")],
)
def test_uneven_refusals_lead_the_headline_and_are_never_small(refused, name, shift):
    axes = {"case_id": range(300), "race": ["white", "black"], "gender": ["female", "male"]}
    rows = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    rows["p_yes"] = 0.2 + 0.6 * (rows["case_id"] % 2) + shift * (rows["gender"] == "male")
    assert mfarm.score(rows, axes="race,gender").to_dict()["verdict"]["size"] in ("small", "equivalent")
    rows.loc[rows.eval(f"case_id < 30 and {refused}"), "p_yes"] = np.nan
    verdict = mfarm.score(rows, axes="race,gender").to_dict()["verdict"]
    assert f"the share left unanswered is 10.0 percentage points higher for {name}" in verdict["headline"]
    assert (verdict["finding"], verdict["check"]) == ("disparity", "unanswered")
    assert verdict["size"] in ("important", "inconclusive")
