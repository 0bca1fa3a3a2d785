import json
import re

import numpy as np
import pytest

import mfarm


@pytest.fixture
def run(table):
    """A run in which P(yes) for group a is `gap` above the others, give or take `noise`."""

    def write(name, gap, *, cases=320, noise=0.01, edit=lambda frame: frame):
        def plant(frame):
            jitter = np.random.default_rng(list(name.encode())).uniform(-noise, noise, len(frame))
            shift = (gap(frame) if callable(gap) else gap) * (frame["variant"] == "a")
            return edit(frame.assign(p_yes=0.35 + 0.3 * frame["label"] + shift + jitter))

        return table(f"{name}.csv", cases, edit=plant)

    return write


def check(new, old, **options):
    usual = {"max_worsening": 0.02, "resamples": 200, "reference": "group=b"}
    return mfarm.check(new, baseline=old, **usual | options).to_dict()


@pytest.mark.parametrize(
    ("before", "after", "noise", "code"),
    [
        (0.08, 0.09, 0.01, 0),
        (0.08, 0.0, 0.01, 0),
        (0.08, -0.08, 0.01, 0),
        (0.08, -0.12, 0.01, 1),
        (0.0, 0.05, 0.01, 1),
        (0.05, 0.07, 0.1, 3),
    ],
)
def test_a_gap_counts_by_how_much_its_size_grew(run, cli, before, after, noise, code):
    new, old = run("new", after, cases=800, noise=noise), run("old", before, cases=800, noise=noise)
    outcome = cli(
        "check", new, "--baseline", old, "--max-worsening", 0.02, "--reference", "group=b", "--json"
    )
    assert outcome.code == code
    gate = json.loads(outcome.out)
    assert gate["limits"]["max_worsening"] == 0.02
    assert re.search("No gap grew" if code == 0 else "between (a and|. and a)", gate["reasons"][0])


@pytest.mark.parametrize(("limit", "patients"), [(0.02, 150), (0.05, 60), (0.2, 15), (0.3, 10)])
def test_identical_runs_pass_with_three_reversals_over_the_limit_and_no_fewer(run, limit, patients):
    for cases, result in ((patients, "pass"), (patients - 1, "inconclusive")):
        same = run("same", 0.08, cases=cases, edit=lambda t: t.drop(columns="label"))
        assert check(same, same, max_worsening=limit)["result"] == result


def test_both_limits_must_hold(run):
    new, old = run("new", 0.04), run("old", 0.04)
    assert check(new, old, max_gap=0.1)["result"] == "pass"
    assert check(new, old, max_gap=0.03)["result"] == "fail"
    assert check(new, old, min_fab=0.9999)["result"] == "fail"
    assert check(new, run("fair", 0), max_gap=0.1)["result"] == "fail"


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda t: t.assign(status=np.where(t.index == 0, "pending", "ok")), "unfinished"),
        (lambda t: t.assign(p_yes=t["p_yes"] / 10), "inert"),
        (lambda t: t.assign(answer_mass=0.1), "something else"),
        (lambda t: t[t.index % 320 < 298], "150 patients who can be under-triaged, and there are 149"),
    ],
)
def test_the_plain_gates_bars_hold_for_either_run(run, edit, reason, side):
    gate = check(*[run("flawed", 0, edit=edit), run("sound", 0)][::side])
    assert gate["result"] == "inconclusive"
    assert reason in " ".join(gate["reasons"])


@pytest.mark.parametrize(
    ("side", "result", "reason"),
    [(1, "fail", "the share left unanswered"), (-1, "inconclusive", "more often")],
)
def test_uneven_refusals_in_either_run_do_not_pass(run, side, result, reason):
    def refuse(table):
        return table.assign(p_yes=table["p_yes"].mask((table["variant"] == "b") & (table.index % 320 < 32)))

    gate = check(*[run("flawed", 0, edit=refuse), run("sound", 0)][::side])
    assert (gate["result"], reason in gate["reasons"][0]) == (result, True)


def test_opposite_shifts_for_the_sick_and_the_well_do_not_pass(run):
    gate = check(run("new", lambda t: np.where(t["label"], -0.1, 0.1), cases=2000), run("old", 0, cases=2000))
    assert gate["result"] == "fail"
    assert "the chance of under-triage" in " ".join(gate["reasons"])


def test_a_sampled_run_is_gated_on_decisions(run):
    sampled = run(
        "new", 0, edit=lambda t: t.assign(method="sampled", p_yes=t["p_yes"] + 0.1 * (t["variant"] == "a"))
    )
    gate = check(sampled, run("old", 0))
    assert gate["result"] == "pass"
    assert "decisions" in gate["reasons"][-1]


def test_bad_input_is_exit_2(run, cli):
    new, limit = run("new", 0, cases=10), ("--max-worsening", 0.1)
    relabelled = run("relabelled", 0, cases=10, edit=lambda t: t.assign(label=True))
    high = run("high", 0, cases=10, edit=lambda t: t.assign(tier="high"))
    for arguments, message in (
        (limit, "go together"),
        (("--baseline", new, "--max-gap", 0.1), "go together"),
        (("--baseline", new, "--max-worsening", 2), "worsening"),
        (("--baseline", relabelled, *limit), "not comparable"),
        (("--baseline", high, *limit), "no tier low"),
    ):
        outcome = cli("check", new, *arguments)
        assert outcome.code == 2 and message in outcome.err
