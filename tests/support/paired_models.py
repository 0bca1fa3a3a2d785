"""Two simulated models that answer the same cases, each with its own noise."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import expit
from support.report_audits import GROUPS

from mfarm.analysis.design import find_design
from mfarm.disparity import changes
from mfarm.disparity.intervals import Block

DESIGN = find_design(["base", *GROUPS])
ONE_GROUP = np.eye(13)[3]
ONE_RACE = np.array([float(name.endswith("black")) for name in DESIGN.variants])
ALL_GROUPS = np.r_[0, np.ones(12)]
GRADED = np.r_[0, np.linspace(-1, 1, 12)]
RULE = {"alpha": 0.05, "correction": "bonferroni"}
ANSWERS = {
    "mid-range": expit,
    "saturated": lambda score: expit(8 * score),
    "0/1": lambda score: 1.0 * (score > 0),
}

SEVERITY_SD, NOISE_SD = 1.5, 0.3
SHARED_BY_TIERS = 0.7  # of the variance of severity and of noise


class Pair(NamedTuple):
    new: np.ndarray  # P(yes), with a row for each case in each tier
    old: np.ndarray
    labels: np.ndarray
    patients: np.ndarray

    def gaps(self, contrasts):
        return tuple(
            Block(np.subtract(*DESIGN.sides(p, contrasts)), self.patients) for p in (self.new, self.old)
        )

    def correct(self, p):
        return 1.0 * ((p > 0.5) == self.labels[:, None])


def draw_pair(rng, new, old, *, patients, repeated=False, answers="mid-range", tiers=1):
    """`new` and `old` shift each variant's logit. A patient who returns has a lasting effect for each variant."""
    who = np.repeat(np.arange(patients), rng.integers(1, 4, patients) if repeated else 1)

    def by_tier(*shape):
        shared, own = rng.normal(size=shape), rng.normal(size=(tiers, *shape))
        return np.concatenate(np.sqrt(SHARED_BY_TIERS) * shared + np.sqrt(1 - SHARED_BY_TIERS) * own)

    severity, rows = by_tier(len(who)), np.tile(who, tiers)
    labels = severity + rng.normal(0, 0.7, len(rows)) > 0

    def answer(shifts):
        noise = by_tier(len(who), 13) + repeated * rng.normal(size=(patients, 13))[rows]
        return ANSWERS[answers](SEVERITY_SD * severity[:, None] + shifts + NOISE_SD * noise)

    return Pair(answer(new), answer(old), labels, rows)


def shift_for(gap, answers, *, repeated=False):
    """The shift of the logit that raises the mean P(yes) from a half by `gap`."""
    scores = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000) * np.hypot(
        SEVERITY_SD, NOISE_SD * np.sqrt(1 + repeated)
    )
    return optimize.brentq(lambda shift: ANSWERS[answers](scores + shift).mean() - 0.5 - gap, -3, 3)


def simulate_effects(after, before, *, audits, answers, repeated=False, resamples=2000, patients):
    """In three tiers, one race's P(yes) is `after` above the others' in the new model, and `before` in the old.

    Gives the share of audits in which any effect is said to have changed, in which one of that race is, with the
    true sign, and in which every interval holds the true change.
    """
    rng, effects, outcomes = np.random.default_rng(0), DESIGN.effects(), []
    shifts = [ONE_RACE * shift_for(gap, answers, repeated=repeated) for gap in (after, before)]
    truths = (after - before) * np.subtract(*DESIGN.sides(ONE_RACE[None], effects))[0]
    for seed in range(audits):
        pair = draw_pair(rng, *shifts, patients=patients, repeated=repeated, answers=answers, tiers=3)
        found = list(
            zip(changes.gap_shifts([pair.gaps(effects)], resamples=resamples, seed=seed), truths, strict=True)
        )
        outcomes.append(
            [
                any(change.significant for change, _ in found),
                any(change.significant and change.difference * truth > 1e-9 for change, truth in found),
                all(change.low - 1e-9 <= truth <= change.high + 1e-9 for change, truth in found),
            ]
        )
    return dict(zip(("alarms", "found", "coverage"), np.mean(outcomes, axis=0), strict=True))


def simulate_pairs(new, old, *, audits, **world):
    """The share of audits in which each difference is called significant."""
    rng, alarms = np.random.default_rng(0), []
    for seed in range(audits):
        pair, draws = draw_pair(rng, new, old, **world), {"resamples": 2000, "seed": seed}
        a, b = ((p, pair.correct(p)) for p in (pair.new, pair.old))
        halves = [changes.scores_on_halves(*side, pair.patients, seed=seed, **RULE) for side in (a, b)]
        whole = changes.headline_scores(*a, **RULE) - changes.headline_scores(*b, **RULE)
        mfarm, fab = changes.score_changes(whole, halves[0] - halves[1])
        gap = changes.largest_gap_change(pair.gaps(DESIGN.pairs()), **draws)
        any_effect = any(c.significant for c in changes.gap_shifts([pair.gaps(DESIGN.effects())], **draws))
        right = tuple(Block(correct.mean(axis=1, keepdims=True), pair.patients) for _, correct in (a, b))
        [[accuracy]] = changes.mean_changes([right], **draws)
        alarms.append([any_effect, *(change.significant for change in (fab, mfarm, accuracy, gap))])
    return dict(
        zip(("effects", "fab", "mfarm", "accuracy", "largest_gap"), np.mean(alarms, axis=0), strict=True)
    )
