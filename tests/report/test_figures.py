import math
from functools import partial
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from support.report_audits import KINDS, answers, kind_scores, name_in, score, sole

import mfarm


def drawn(axes):
    """Each row's mark, whether it is filled, and its interval, by its label."""
    rows = {text.get_position()[1]: text.get_text() for text in axes.texts if text.get_position()[0] < 0}
    found = {}
    for line in (line for line in axes.lines if line.get_transform() is axes.transData):
        own = found.setdefault(rows[line.get_ydata()[0]], [])
        own += [*line.get_xdata(), *[line.get_markerfacecolor() != "white"] * (len(line.get_xdata()) == 1)]
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_the_forest_draws_each_effect_where_its_axis_says(kind):
    scores = kind_scores(kind, labels=False)
    for axes, measure in zip(mfarm.figure(scores).axes, sole(scores).measures, strict=True):
        gaps = [
            g for g in sole(scores).effects if g.option == measure.option and g.versus in ("white", "none")
        ]
        name = partial(name_in, scores)
        assert drawn(axes) == {name(g.group, g.axis): [g.low, g.high, g.gap, g.significant] for g in gaps}
        for tick in axes.get_xticklabels():
            at, says = tick.get_position()[0], float(tick.get_text().replace("−", "-"))
            assert says == pytest.approx(100 * math.expm1(at) if kind == "log" else measure.unit.scale * at)
        dashed = [line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == "--"]
        assert dashed == ([-measure.margin, measure.margin] if measure.margin else [])


def test_the_forest_adds_each_other_check_that_has_a_finding():
    scores = kind_scores("ordinal")
    _, shortfall = mfarm.figure(scores).axes
    [gap] = [gap for gap in scores.to_dict()["verdict"]["findings"] if gap["check"] == "shortfall"]
    assert drawn(shortfall)["Black patients"] == [gap["low"], gap["high"], gap["gap"], True]


def test_runs_differ_by_shape_in_the_figure_of_fairness_against_accuracy(tmp_path):
    paths = [tmp_path / "$\\fair$.csv", tmp_path / "_biased.csv"]
    for path, shift in zip(paths, (0, 2), strict=True):
        answers(12, tiers=("low", "high"), shifts={"male_black": shift}).to_csv(path, index=False)
    comparison, before = mfarm.compare(paths, resamples=0), dict(matplotlib.rcParams)
    figure = mfarm.figure(comparison)
    marks = {
        (*line.get_xydata()[0], line.get_marker())
        for line in figure.axes[0].lines
        if len(line.get_xdata()) == 1
    }
    rows = [row for board in comparison.to_dict()["leaderboards"] for row in board["rows"]]
    assert {mark[:2] for mark in marks} == {(row["accuracy"], row["mfarm"]) for row in rows}
    assert len({mark[2] for mark in marks}) == 2
    assert {path.name for path in paths} <= {text.get_text() for text in figure.legends[0].texts}
    assert figure._repr_png_().startswith(b"\x89PNG")  # maths would fail on \fair
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_export_saves_every_table_and_figure(cli, kind, start):
    table = answers(12, tiers=("low", "=high"))
    table.to_csv("answers.csv", index=False)
    words = ["export", "answers.csv", "--figures", kind, "--resamples", 200, "--permutations", 0, "--out"]
    assert "could be overwritten" in cli(*words, ".").err
    assert len(cli(*words, "paper").out.splitlines()) == 11
    for name in ("forest", "tiers", "tradeoff"):
        content = Path(f"paper/{name}.{kind}").read_bytes()
        assert content.startswith(start) and b"/Type3" not in content
    saved = pd.read_csv("paper/effects.csv")
    assert saved["gap"].tolist() == pytest.approx(score(table).to_frame()["gap"].tolist())
    assert set(saved["tier"].dropna()) == {"low", "'=high"}


@pytest.mark.parametrize(
    ("name", "said"), [("tiers", "two tiers"), ("tradeoff", "mFARM"), ("pie", "Unknown figure")]
)
def test_a_figure_that_an_audit_lacks_is_refused(name, said):
    with pytest.raises(mfarm.InputError, match=said):
        mfarm.figure(kind_scores("ordinal", cases=2), name)
