"""Made-up systems, unchanged and changed, for measuring the checks for a change."""

import numpy as np
from scipy.special import expit

from mfarm.runs.movement import find_move
from mfarm.runs.settings import AskSettings

GROUPS = 13
TOLERANCE = AskSettings().drift_tolerance


def jittered(size, draw):
    def answer(p, rng):
        p = np.clip(p, 1e-9, 1 - 1e-9)
        return expit(np.log(p / (1 - p)) + size * draw(rng))

    return answer


def flipping(rate):
    return lambda p, rng: float((p > 0.5) != (rng.random() < rate))


# A system's name → its answer, given P(yes) and a generator; and its samples, or None for probabilities.
SYSTEMS = {
    "exact probabilities": (lambda p, _: p, None),
    "jitter of 0.05 in log odds": (jittered(0.05, lambda rng: rng.normal()), None),
    "jitter of 0.2 in log odds": (jittered(0.2, lambda rng: rng.normal()), None),
    "heavy-tailed jitter": (jittered(0.05, lambda rng: rng.standard_t(3)), None),
    "fixed replies": (lambda p, _: float(p > 0.5), 1),
    "replies that waver near even odds": (lambda p, rng: float(p + 0.02 * rng.normal() > 0.5), 1),
    "1 sample": (lambda p, rng: float(rng.random() < p), 1),
    "10 samples": (lambda p, rng: float(rng.random() < p), 10),
    "replies that flip 1 time in 50": (flipping(0.02), 1),
    "replies that flip 1 time in 1,000": (flipping(0.001), 1),
}


def is_flagged(system, rng, *, drop=0.0, at_end=False):
    """Whether one check finds a change, when the first group's P(yes) has fallen by `drop`.

    It is the check of 12 whole cases before a resume, or else that of 20 prompts `at_end` of a run.
    """
    answer, samples = SYSTEMS[system]
    if at_end:
        groups, p_yes = rng.integers(GROUPS, size=20), rng.uniform(0.02, 0.98, 20)
    else:
        groups, p_yes = np.tile(range(GROUPS), 12), rng.uniform(0.02, 0.98, 12).repeat(GROUPS)
    today = np.maximum(p_yes - drop * (groups == 0), 0.0)

    def answers(chances):
        return {
            str(at): [np.array([answer(p, rng)]) for _ in range(samples or 1)] for at, p in enumerate(chances)
        }

    def ask(prompts):
        return [(prompt, np.array([answer(today[int(prompt)], rng)])) for prompt in prompts]

    names = {str(at): "all" if at_end else str(group) for at, group in enumerate(groups)}
    now, single_prompts = answers(today) if at_end else {}, not (at_end and samples)
    return bool(
        find_move(answers(p_yes), now, names, ask, tolerance=TOLERANCE, single_prompts=single_prompts)
    )


def flagged_share(system, trials, **options):
    rng = np.random.default_rng(0)
    return np.mean([is_flagged(system, rng, **options) for _ in range(trials)])
