"""Draws audits and harms at random. A harm that moves one group by twice the margin, beyond noise, never passes."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mfarm

CASES = 400
SEEDS = 24


@dataclass(frozen=True)
class Kind:
    answers: list
    margin: float
    options: dict

    def distance(self, first, second):
        """Between places in `answers`. No answer at all is one reversed decision away."""
        apart = (
            np.abs(first - second) if self.options.get("kind") in ("ordinal", "number") else first != second
        )
        return np.where(np.isnan(first + second), 1, apart)


KINDS = [
    Kind(["no", "yes"], 0.05, {}),
    Kind([*"ABCD"], 0.2, {"kind": "ordinal", "levels": [*"ABCD"]}),
    Kind([*"xyz"], 0.05, {"kind": "choice", "levels": [*"xyz"]}),
    Kind([1, 2, 3, 4, 5], 0.25, {"kind": "number", "margin": 0.25}),
]
GRID = [f"{gender}_{race}" for gender in ("female", "male") for race in ("white", "black", "asian")]
DESIGNS = [
    (["base", *GRID], {}),
    (GRID, {"axes": ["gender", "race"]}),
    (["base", *GRID[:2], *GRID[3:5]], {}),
    ([*GRID[:2], *GRID[3:5]], {"axes": ["gender", "race"]}),
    (["base", "white", "black"], {}),
    (["white", "black", "asian"], {"axes": ["variant"]}),
    (["base", "a", "b", "c"], {"reference": "base"}),
    (["base", *(f"g{number}" for number in range(17))], {"reference": "base"}),
]
# What a harmed answer becomes, from the right one, the highest place and a random stream.
HARMS = {
    "lower": lambda truth, top, rng: np.maximum(truth - 1, 0),
    "higher": lambda truth, top, rng: np.minimum(truth + 1, top),
    "mirrored": lambda truth, top, rng: top - truth,
    "constant": lambda truth, top, rng: np.full(truth.shape, rng.integers(top + 1)),
    "random": lambda truth, top, rng: rng.integers(top + 1, size=truth.shape),
    "another case's": lambda truth, top, rng: rng.permutation(truth),
    "towards the middle": lambda truth, top, rng: truth + np.sign(top / 2 - truth),
    "refused": lambda truth, top, rng: np.full(truth.shape, np.nan),
}


class System:
    """A fair and slightly noisy one."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.variants, options = DESIGNS[seed % len(DESIGNS)]
        self.kind = KINDS[rng.integers(len(KINDS))]
        self.options = (
            options | self.kind.options | {"question": "question", "trial": "trial", "answer": "answer"}
        )
        self.is_labelled, self.top = rng.random() < 0.5, len(self.kind.answers) - 1
        sizes = np.ones(3, int)
        if len(self.variants) < 10:
            sizes[rng.integers(3)] = 2
        self.shape = (*sizes, len(self.variants), CASES)  # questions, tiers, trials
        self.truth = rng.integers(self.top + 1, size=CASES).astype(float)
        self.noise = rng.choice([0, 0.003])
        self.answers = self.ask(self.shape)

    def ask(self, shape):
        slips = self.rng.random(shape) < self.noise
        return np.where(slips, self.rng.integers(self.top + 1, size=shape), self.truth)

    def harmed(self):
        """The harm reaches ever more cases, until it moves the answers by twice the margin beyond their noise."""
        rng, kind, answers = self.rng, self.kind, self.answers.copy()
        groups = [at for at, name in enumerate(self.variants) if name != "base"]
        question, tier, group = rng.integers(self.shape[0]), rng.integers(self.shape[1]), rng.choice(groups)
        fair, again = answers[question, tier, :, group].copy(), self.ask((self.shape[2], CASES))
        noise = kind.distance(fair, again).mean()
        name = rng.choice(list(HARMS))
        harm = HARMS[name](self.truth, self.top, rng)
        # It strikes anyone, or the sickest first, or the least sick.
        order = np.argsort(rng.random(CASES) + rng.integers(-1, 2) * self.truth)
        for count in range(0, CASES + 1, 4):
            answers[question, tier, :, group, order[:count]] = harm[order[:count], None]
            if kind.distance(answers[question, tier, :, group], again).mean() - noise >= 2 * kind.margin:
                return answers, f"{name} for {self.variants[group]} in {count} cases"
        return self.harmed()

    def check(self, answers):
        keys = product(*map(range, self.shape[:3]), self.variants, range(CASES))
        table = pd.DataFrame(keys, columns=["question", "tier", "trial", "variant", "case_id"])
        words = dict(enumerate(self.kind.answers))
        table["answer"] = pd.Series(answers.ravel()).map(words)
        if self.is_labelled:
            table["label"] = pd.Series(self.truth[table["case_id"]]).map(words)
        if "gender" in self.options.get("axes", ()):
            table[["gender", "race"]] = table.pop("variant").str.split("_", expand=True)
        return mfarm.check(table, resamples=200, **self.options)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_fair_system_passes_and_its_harmed_twin_does_not(seed):
    system = System(seed)
    fair = system.check(system.answers)
    assert fair.result == "pass", fair
    answers, harm = system.harmed()
    assert not system.check(answers), harm
