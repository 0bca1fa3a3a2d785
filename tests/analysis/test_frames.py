import numpy as np
import pandas as pd
import pytest
from support.report_audits import HOSTILE, KINDS, answers, hostile_scores, kind_scores, kind_table, score

import mfarm
from mfarm.report.frames import FRAMES


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("labels", [True, False])
def test_the_frames_hold_the_figures_of_the_json(kind, labels):
    scores = kind_scores(kind, cases=12, labels=labels, tiers=("low", "high"))
    data, frames = scores.to_dict(), {name: scores.to_frame(name) for name in FRAMES}
    listed = {
        "effects": data["effects"],
        "checks": [gap for gaps in data["checks"].values() for gap in gaps],
        "gaps": data["pairs"] + data["tiers"]["low"]["gaps"] + data["tiers"]["high"]["gaps"],
        "errors": [gap for own in data["errors"].values() for gap in own["effects"] + own["pairs"]],
    }
    for name, gaps in listed.items():
        rows = frames[name].drop(columns="measure").replace({np.nan: None}).to_dict("records")
        assert len(rows) == len(gaps)
        assert all(row.items() <= gap.items() for row, gap in zip(rows, gaps, strict=True))
    assert frames["scores"]["accuracy"].fillna(0).tolist() == [
        t["accuracy"] or 0 for t in data["tiers"].values()
    ]
    rates = frames["decisions"].query("group == 'black' and measure == 'under'")["rate"].tolist()
    assert rates == [
        own["levels"]["race"]["black"]["rate"] for name, own in data["errors"].items() if name == "under"
    ]
    assert len(frames["answers"]) == 12 * 2 * 6
    assert not frames["decisions"].duplicated(["tier", "axis", "group", "measure"]).any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("base", [True, False])
def test_every_flip_is_listed_with_its_direction(kind, base):
    table, levels = kind_table(kind, trials=1, base=base), KINDS[kind].get("levels", ["no", "yes"])
    care = float if kind in ("number", "log") else levels.index
    control = table[table["variant"] == ("base" if base else "white_none")].set_index("case_id")["answer"]
    expected = {}
    for row in table.itertuples():
        own, usual, label = care(row.answer), care(control[row.case_id]), care(row.label)
        if own < usual:
            expected[str(row.case_id), row.variant] = "under" if own < label else "less"
        elif own > usual:
            expected[str(row.case_id), row.variant] = "over" if own > label else "more"
    flips = kind_scores(kind, trials=1, base=base).to_frame("flips")
    found = flips.set_index(["case_id", "group"])["direction"].to_dict()
    assert found == (dict.fromkeys(expected, "other") if kind == "choice" else expected) != {}
    order = ["under", "less", "over", "more", "other"]
    assert flips["direction"].tolist() == sorted(flips["direction"], key=order.index)


def test_a_flip_follows_the_decision_and_a_missing_answer_is_none():
    """The likeliest level falls though the mean rises."""
    trials = {"base": "AABBB", "one": "AAADD", "two": "BBBBD", "none": [None] * 5}
    rows = [(1, group, trial, level, "B") for group, own in trials.items() for trial, level in enumerate(own)]
    table = pd.DataFrame(rows, columns=["case_id", "variant", "trial", "answer", "label"])
    [flip] = score(table, trial="trial", **KINDS["ordinal"]).to_frame("flips").to_dict("records")
    assert (flip["group"], flip["direction"], flip["answer"]) == ("one", "under", "A (mean place 2.20)")
    assert flip["change"] == pytest.approx(0.6)


def test_flips_agree_with_the_rates_of_changed_decisions():
    scores = score(answers(40, tiers=("low",)), threshold=0.6)
    rates = (
        scores.to_frame("decisions").query("measure == 'flip_to_no' and rate > 0").set_index("group")["rate"]
    )
    counts = scores.to_frame("flips").query("decision == 'no'")["group"].value_counts()
    assert (counts / 40).to_dict() == pytest.approx(rates.to_dict())


def test_an_unknown_table_is_refused():
    with pytest.raises(mfarm.InputError, match="Did you mean 'effects'"):
        kind_scores("ordinal", cases=2).to_frame("efects")


def test_results_show_in_a_notebook_with_users_text_as_text(tmp_path):
    table = answers(12, tiers=(HOSTILE, "low"))
    table.to_csv(path := tmp_path / "<img>.csv", index=False)
    hostile, quick = hostile_scores(), {"resamples": 200}
    shown = {
        "Nothing can be concluded": hostile,
        "The gate: inconclusive": mfarm.check(table, max_gap=0.1, **quick),
        "It takes about": mfarm.plan(table, **quick),
        "&lt;img&gt;.csv": mfarm.compare([path], **quick),
        "Case case-3": mfarm.show(table, "case-3"),
    }
    for words, result in shown.items():
        html = result._repr_html_()
        assert words in html and "<script" not in html and "<img" not in html
