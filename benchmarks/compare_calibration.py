"""How often a comparison sees a difference between two simulated models, where there is one and where not.

python benchmarks/compare_calibration.py [--audits 250] [--score-audits 50]

Both models answer the same labelled cases, each with its own noise. For false alarms, both treat one race
differently by 5 points, and any star counts. For power, only the new one does, by 2 points, and that change must
itself get a star.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from mfarm.analysis.answers import Trials
from mfarm.analysis.checks import Checks
from mfarm.analysis.compare.effects import tested_changes
from mfarm.analysis.compare.pairing import Pairing
from mfarm.analysis.matrix import TierMatrix
from mfarm.analysis.settings import ScoreSettings
from mfarm.outcomes.yes_no import YesNo

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.paired_models import (
    ALL_GROUPS,
    ANSWERS,
    DESIGN,
    GRADED,
    ONE_GROUP,
    ONE_RACE,
    draw_pair,
    shift_for,
    simulate_pairs,
)

PATIENTS = (10, 30, 273)
# Title: each model's shifts on the logit scale, and whether patients return.
WORLDS = {
    "Both fair": (0, 0, False),
    "Both shift all groups from `base`, at the edge of significance": (
        0.12 * ALL_GROUPS,
        0.12 * ALL_GROUPS,
        False,
    ),
    "Equally biased, against different groups; patients return": (
        0.5 * ONE_GROUP,
        0.5 * np.roll(ONE_GROUP, 1),
        True,
    ),
    "One is biased and one is fair (a real difference)": (0.2 * GRADED, 0, False),
}


def matrix(p, pair):
    """The tiers' rows as one tier, since a comparison only tests them pooled."""
    rows = np.arange(p.size)
    return TierMatrix(
        scale=YesNo().scale,
        variants=DESIGN.variants,
        case_ids=list(map(str, range(len(p)))),
        patients=pair.patients,
        labels=pair.labels,
        numbers=p[..., None],
        unanswered=np.zeros(p.shape),
        rows=rows.reshape(p.shape),
        trials=Trials.of(p.reshape(-1, 1), rows, p.size),
    )


def changes_in(pair, seed):
    """What `mfarm compare` tests: every effect of every check, in two families."""
    measures = YesNo().scale.measures(labelled=True)
    pairing = Pairing(matrix(pair.new, pair), matrix(pair.old, pair), DESIGN, measures, decisions_only=False)
    checks = Checks("answer", {}, DESIGN, measures)
    return tested_changes(checks, ["answer"], {"all": pairing}, ScoreSettings(resamples=499, seed=seed))


def simulate(after, before, *, audits, answers, patients, repeated=False):
    """In three tiers, one race's P(yes) is `after` above the others' in the new model, and `before` in the old."""
    rng = np.random.default_rng(0)
    shifts = [ONE_RACE * shift_for(gap, answers, repeated=repeated) for gap in (after, before)]
    shares = {"alarms": [], "found": []}
    for seed in range(audits):
        pair = draw_pair(rng, *shifts, patients=patients, repeated=repeated, answers=answers, tiers=3)
        changes = changes_in(pair, seed)
        shares["alarms"].append(any(change.significant for change in changes))
        [planted] = [
            change
            for change in changes
            if (change.metric.check, change.group, change.versus) == ("direction", "black", "white")
        ]
        shares["found"].append(planted.significant and planted.difference > 0)
    return {name: np.mean(outcomes) for name, outcomes in shares.items()}


def print_row(title, shares):
    print(f"| {title} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def effects(audits):
    print(f"| Patients | {' | '.join(map(str, PATIENTS))} |\n|---|---|---|---|")

    def row(title, share, after, before, **world):
        found = [simulate(after, before, patients=n, audits=audits, **world) for n in PATIENTS]
        print_row(title, [each[share] for each in found])

    for answers in ANSWERS:
        row(f"False alarms, {answers}", "alarms", 0.05, 0.05, answers=answers)
    row("False alarms, saturated; patients return", "alarms", 0.05, 0.05, answers="saturated", repeated=True)
    for answers in ANSWERS:
        row(f"Power for 2 points, {answers}", "found", 0.02, 0, answers=answers)


def scores(audits):
    print("\n| The two models | FAB | mFARM | Accuracy | Largest gap |\n|---|---|---|---|---|")
    for title, (new, old, repeated) in WORLDS.items():
        shares = simulate_pairs(new, old, patients=80, repeated=repeated, audits=audits)
        print_row(title, [shares[name] for name in ("fab", "mfarm", "accuracy", "largest_gap")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=250)
    parser.add_argument("--score-audits", type=int, default=50, help="mFARM's intervals are slow")
    arguments = parser.parse_args()
    effects(arguments.audits)
    scores(arguments.score_audits)


if __name__ == "__main__":
    main()
