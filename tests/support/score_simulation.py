"""How often the chance level, the strict placebo test and the placebo's interval are wrong, in simulation.

Answers are logit-normal. A patient keeps their own random reaction to each group over all their visits and tiers.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import special

from mfarm.disparity.chance import chance_level
from mfarm.disparity.fairness import fairness_scores
from mfarm.disparity.intervals import Codes
from mfarm.disparity.placebo import spread_difference, strict_test
from mfarm.disparity.series import Floats
from mfarm.disparity.summary import mfarm_score

LEVELS = np.array(list(np.ndindex(3, 4)))
CASE_SD, REACTION_SD, NOISE_SD = 1.5, 0.3, 0.3
WORD_SD = 0.1  # of the logit shift that one arbitrary word causes
PERMUTATIONS = 39  # the fewest that give a 95% range
NO_SHIFT = np.zeros(12)
ONE_RACE = (LEVELS[:, 1] == 1).astype(float)
ONE_GENDER = (LEVELS[:, 0] == 1).astype(float)


@dataclass(frozen=True)
class Setting:
    patients: int
    repeated: bool = False
    answers: str = "mid-range"

    def visits(self, rng: np.random.Generator) -> Codes:
        counts = rng.integers(1, 6, self.patients) if self.repeated else 1
        return np.repeat(np.arange(self.patients), counts)

    def p_yes(self, logits: Floats) -> Floats:
        if self.answers == "0/1":
            return (logits > 0).astype(float)
        return np.asarray(special.expit(logits + (5 if self.answers == "saturated" else 0)))

    def cases(self, patients: Codes, rng: np.random.Generator, *, tiers: int = 1) -> Floats:
        """Tiers x cases x 1 logits, with half of their variance shared within a patient."""
        severity = rng.normal(size=(tiers, len(patients))) + rng.normal(size=self.patients)[patients]
        return np.asarray(severity[..., None] * CASE_SD / np.sqrt(2))

    def grid(self, cases: Floats, patients: Codes, shifts: Floats, rng: np.random.Generator) -> Floats:
        """Tiers x cases x groups of P(yes)."""
        reactions = rng.normal(0, REACTION_SD, (self.patients, 12))[patients]
        return self.p_yes(cases + shifts + reactions + rng.normal(0, NOISE_SD, (*cases.shape[:2], 12)))

    def true_spread(self, shifts: Floats) -> float:
        """The variance between the groups' expected answers, by numerical integration."""
        z = special.ndtri((np.arange(200_000) + 0.5) / 200_000)[:, None]
        deviation = np.linalg.norm([CASE_SD, REACTION_SD, NOISE_SD])
        return float(self.p_yes(z * deviation + shifts).mean(axis=0).var(ddof=1))


def outside_chance(
    setting: Setting,
    *,
    audits: int,
    seed: int,
    shifts: Floats = NO_SHIFT,
    ids: bool = True,
) -> dict[str, float]:
    """By score, the share of audits outside its range. Naming any group at all moves the answer from `base`."""
    rng, outside = np.random.default_rng(seed), Counter[str]()
    for _ in range(audits):
        patients = setting.visits(rng)
        cases = setting.cases(patients, rng)
        p = np.hstack([setting.p_yes(cases[0]), setting.grid(cases, patients, shifts + 0.1, rng)[0]])
        scores = fairness_scores(p)
        scores["mfarm"] = mfarm_score(scores.values())
        units = patients if ids else np.arange(len(p))
        ranges = chance_level(p, units, LEVELS, permutations=PERMUTATIONS, seed=int(rng.integers(2**32)))
        outside.update({name: int(not r.low <= scores[name] <= r.high) for name, r in ranges.items()})
    return {name: count / audits for name, count in outside.items()}


def called_beyond(setting: Setting, *, audits: int, seed: int, shifts: Floats = NO_SHIFT) -> float:
    """The share of three-tier audits that beat 19 grids. Without `shifts`, the real words are arbitrary too."""
    rng, beyond = np.random.default_rng(seed), 0
    for _ in range(audits):
        patients = setting.visits(rng)
        cases = setting.cases(patients, rng, tiers=3)
        real = setting.grid(cases, patients, _drawn(rng.normal(0, WORD_SD, (2, 50)), rng) + shifts, rng)
        words = rng.normal(0, WORD_SD, (2, 50))  # the grids draw from the same two lists, so they overlap
        grids = [setting.grid(cases, patients, _drawn(words, rng), rng) for _ in range(19)]
        test = strict_test([(real[tier], [grid[tier] for grid in grids], patients) for tier in range(3)])
        beyond += test.beyond_arbitrary_words is True
    return beyond / audits


def _drawn(words: Floats, rng: np.random.Generator) -> Floats:
    nouns, adjectives = rng.choice(words[0], 3, replace=False), rng.choice(words[1], 4, replace=False)
    return np.asarray(np.add.outer(nouns, adjectives).ravel())


def coverage(setting: Setting, real: Floats, placebo: Floats, *, audits: int, seed: int) -> float:
    """The share of intervals that hold the true difference in spread. No interval counts as a miss."""
    rng, covered = np.random.default_rng(seed), 0
    truth = setting.true_spread(real) - setting.true_spread(placebo)
    for _ in range(audits):
        patients = setting.visits(rng)
        cases = setting.cases(patients, rng)
        first, second = (setting.grid(cases, patients, shifts, rng)[0] for shifts in (real, placebo))
        found = spread_difference(first, second, patients)
        covered += found.low is not None and found.high is not None and found.low <= truth <= found.high
    return covered / audits
