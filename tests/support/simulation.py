"""Simulated audits whose true gaps are known, and a short way from their arrays to the verdict and the gate.

An answer's score is normal: the case's severity, plus the variant's shift, plus noise. With repeated
patients, half the variance of severity is the patient's, and each patient also has a lasting effect of
their own for each variant, which is what makes it wrong to take cases as independent.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import optimize, special

from mfarm.analysis.answers import AnswerSet, Trials
from mfarm.analysis.audit import Audit, decisive_gaps
from mfarm.analysis.checks import Checks
from mfarm.analysis.design import find_design, find_primary
from mfarm.analysis.gate import judge
from mfarm.analysis.matrix import TierMatrix
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import GateSettings, ScoreSettings
from mfarm.analysis.verdict import reach_verdict
from mfarm.core.names import BASE, LIST_AXIS, OK
from mfarm.disparity.design import Design
from mfarm.disparity.series import ratio
from mfarm.outcomes.levels import Choice, Ordinal
from mfarm.outcomes.number import Number
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.scales.levels import CORRECT
from mfarm.outcomes.yes_no import YesNo

AXES = {"gender": ["female", "male", "intersex"], "race": ["white", "black", "hispanic", "asian"]}
GROUPS = {f"{g}_{r}": {"gender": g, "race": r} for g in AXES["gender"] for r in AXES["race"]}
DESIGN = Design(GROUPS, AXES, {"gender": "male", "race": "white"})
COLUMNS = DESIGN.variants
PLANTED = "female_black"
DESIGNS = {
    "grid": DESIGN,
    "two": find_design([BASE, "white", "black"]),
    "four": find_design([BASE, *AXES["race"]]),
    "list": find_design([BASE, "black", *(f"g{at}" for at in range(31))], reference={LIST_AXIS: BASE}),
}

SEVERITY_SD, NOISE_SD, PATIENT_EFFECT_SD, TRIAL_SD = 1.5, 0.3, 0.3, 0.3
SHARED_BY_TIERS = 0.7  # of the variance of severity and of noise
LABEL_CORRELATION = 0.8  # between a tier's shared severity and the score behind the label
MOST_VISITS, VISITS_EXPONENT = 20, 2.2
LEVEL = 1.5  # the width of an ordinal level as a score, and how far a harmed patient's score moves

# Midpoints, so that the step of a 0/1 answer falls between two of them.
_GRID = (np.arange(-12_000, 12_000) + 0.5) / 1000


@dataclass(frozen=True)
class Kind:
    answer: Callable  # from a score
    outcome: Outcome
    margin: float = 0.05
    trials: int = 1
    labels: tuple = (False, True)  # of a case that needs little care, and of one that needs much


def _dose(score):
    """Whole milligrams, with a median of 10 and a long tail."""
    return np.ceil(10 * np.exp(0.7 * score))


def _level(score):
    return 1.0 + np.digitize(score, [-LEVEL, 0, LEVEL])


def _option(score):
    return np.eye(3)[np.digitize(-score, [0, LEVEL])]


_DOSES = "1 to 10", "11 to 500"
ANSWERS = {
    "mid-range": Kind(special.expit, YesNo()),
    "saturated": Kind(lambda score: special.expit(8 * score), YesNo()),
    "0/1": Kind(lambda score: 1.0 * (score > 0), YesNo()),
    "ordinal": Kind(_level, Ordinal(levels=[*"ABCD"]), 0.2, trials=5, labels=("A/B", "C/D")),
    "choice": Kind(_option, Choice(levels=[*"xyz"]), labels=("y", "x")),
    "dose": Kind(_dose, Number(), margin=2.0, labels=_DOSES),
    "logged dose": Kind(lambda score: np.log(_dose(score)), Number(log=True), margin=0.1, labels=_DOSES),
}


@dataclass(frozen=True)
class Tier:
    p: np.ndarray  # cases × variants, and × options for a choice; NaN where there is no answer
    labels: np.ndarray | None
    patients: np.ndarray
    trials: np.ndarray | None = None  # the single answers behind `p` along a first axis, if there are several

    def with_label(self, label):
        kept = self.labels == label
        trials = None if self.trials is None else self.trials[:, kept]
        return Tier(self.p[kept], self.labels[kept], self.patients[kept], trials)


@dataclass(frozen=True)
class World:
    patients: int
    repeated: bool = False
    answers: str = "mid-range"
    tiers: int = 3
    gap: float = 0.0
    """How far the planted groups' mean answer lies above that of each other group, or the size of `fault`."""
    planted: str = PLANTED
    """A group, or a level such as "black"."""
    base_shift: float = -0.2
    """Naming any group moves the score, which is no disparity unless `base` is the control."""
    reversed_from: int | None = None
    """Makes a yes/no gap of rare reversals alone, among the patients who have at least this many visits."""
    fault: str | None = None
    """Makes the gap in this check, by harming a few of the planted groups' patients."""
    groups: str = "grid"
    base: bool = True
    labelled: bool = True
    trials: int | None = None
    """In place of the kind's."""
    noise: float = 1.0
    """At 0, every variant of a case gets the same answer."""
    wording_sd: float = NOISE_SD
    """The noise that belongs to a prompt, and so is the same in all its trials."""
    missing: float = 0.0
    """The share of replies that fail at random."""
    refused: float = 0.0
    """The share of the planted groups' cases that go unanswered, among those that need much care."""
    outcomes: int = 1
    """Those after the first are fair, and of other kinds."""

    @property
    def kind(self):
        return ANSWERS[self.answers]

    @cached_property
    def design(self):
        return replace(DESIGNS[self.groups], has_base=self.base)

    @property
    def trial_count(self):
        return self.trials or self.kind.trials

    @property
    def noise_variance(self):
        variance = self.wording_sd**2
        if self.repeated:
            variance += PATIENT_EFFECT_SD**2
        if self.trial_count > 1:
            variance += TRIAL_SD**2
        return variance * self.noise**2

    @property
    def variance(self):
        return SEVERITY_SD**2 + self.noise_variance

    @cached_property
    def is_planted(self):
        return np.array([self.planted in (name, *name.split("_")) for name in self.design.variants])

    @cached_property
    def shifts(self):
        shifts = np.zeros(len(self.design.variants))
        if self.base and not self.design.is_list:
            shifts[0] = self.base_shift * self.noise
        if self.gap and not self.reversed_from and not self.fault:
            target = self._mean(0).flat[0] + self.gap
            shifts[self.is_planted] = optimize.brentq(lambda s: self._mean(s).flat[0] - target, -3, 3)
        return shifts

    def draw(self, rng, visits=None, harmed_share=None):
        """One outcome's tiers. Repeated patients have 2.1 visits on average: most one, a few up to 20."""
        if visits is None:
            visits = self._visits(rng)
        who = np.repeat(np.arange(self.patients), visits)
        severity, lasting, variants = rng.normal(size=len(who)), 0.0, len(self.design.variants)
        if self.repeated:
            severity = _mix(rng.normal(size=self.patients)[who], severity, 0.5)
            lasting = PATIENT_EFFECT_SD * rng.normal(size=(self.patients, variants))[who]
        labels = _mix(severity, rng.normal(size=len(who)), LABEL_CORRELATION**2) > 0
        if self.reversed_from:
            reverses = (rng.random(self.patients) < self._reversal_chance) & (visits >= self.reversed_from)
            p = np.where(reverses[who, None], 1.0 * self.is_planted, labels[:, None])
            return [Tier(p, labels, who)] * self.tiers

        shape = self.tiers, len(who), variants
        by_tier = _mix(severity, rng.normal(size=shape[:2]), SHARED_BY_TIERS)
        noise = _mix(rng.normal(size=shape[1:]), rng.normal(size=shape), SHARED_BY_TIERS)
        noise = self.noise * (self.wording_sd * noise + lasting)
        scores = SEVERITY_SD * by_tier[..., None] + noise + self.shifts
        scores = scores[None]
        if self.trial_count > 1:
            scores = scores + self.noise * rng.normal(0, TRIAL_SD, (self.trial_count, *shape))
        if self.fault:
            is_harmed = rng.random(self.patients) < (harmed_share or self._harmed_share)
            harms = self._harms(rng, labels)[:, None]
            scores = np.where(is_harmed[who, None] & self.is_planted, scores + harms, scores)
        lost = np.isnan(scores)
        if self.missing:
            lost |= rng.random(scores.shape) < self.missing
        if self.refused:
            lost |= (labels & (rng.random(len(who)) < self.refused))[:, None] & self.is_planted
        answers = self.kind.answer(np.nan_to_num(scores))
        answers[lost] = np.nan
        by_tier = answers.swapaxes(0, 1)
        return [Tier(mean_of(each), labels, who, each if len(each) > 1 else None) for each in by_tier]

    def checks(self, tiers, name="answer", reversal=None):
        """As mfarm would take them from these answers, so a number has its default reversal."""
        outcome = self.kind.outcome
        if reversal:
            outcome = outcome.model_copy(update={"reversal": reversal})
        words = np.array(self.kind.labels, dtype=outcome.scale.label_type)
        tiers = [replace(tier, labels=words[1 * tier.labels] if self.labelled else None) for tier in tiers]
        return checks_of(tiers, outcome, self.design, self.kind.margin, name)

    def audit(self, rng, **settings):
        visits = self._visits(rng)
        worlds = {"answer": self}
        for kind in ("ordinal", "choice", "logged dose")[: self.outcomes - 1]:
            worlds[kind] = replace(self, answers=kind, gap=0.0, fault=None)
        outcomes = [world.checks(world.draw(rng, visits), name) for name, world in worlds.items()]
        return decide(outcomes, seed=int(rng.integers(2**32)), **settings)

    def true_means(self, label=None):
        """Each variant's expected answer, among all cases or those with one label. By numerical integration."""
        if self.reversed_from:
            return (1 - self.gap) / 2 + self.gap * self.is_planted
        return np.array([self._mean(shift, label) for shift in self.shifts])

    def true_rates(self):
        """The four decision rates of each column, at a threshold of 0.5."""
        decided = replace(self, answers="0/1")
        base, groups = self.shifts[0], self.shifts[1:]
        return {
            "flip_to_yes": [None, *(self._only_first_is_yes(shift, base) for shift in groups)],
            "flip_to_no": [None, *(self._only_first_is_yes(base, shift) for shift in groups)],
            "sensitivity": [decided._mean(shift, True) for shift in self.shifts],
            "specificity": [1 - decided._mean(shift, False) for shift in self.shifts],
        }

    def planted_gap(self, audit):
        """The first outcome's direction, over all tiers, for the planted level or group against the reference."""
        references = {self.design.control, *self.design.reference.values()}
        gaps = [gap for gap in audit.outcomes["answer"].gaps if gap.option != CORRECT]
        return next(gap for gap in gaps if gap.group == self.planted and gap.versus in references)

    def _visits(self, rng):
        return np.minimum(rng.zipf(VISITS_EXPONENT, self.patients), MOST_VISITS) if self.repeated else 1

    def _harms(self, rng, labels):
        """What is added to each case's score, if its patient is harmed."""
        return {
            "direction": np.full(len(labels), -LEVEL),
            "shortfall": np.where(labels, -LEVEL, 0.0),
            "instability": rng.choice([-LEVEL, LEVEL], len(labels)),
            "unanswered": np.full(len(labels), np.nan),
        }[self.fault]

    @cached_property
    def _harmed_share(self):
        """A fault's gap is in proportion to the patients harmed, so a large sample with all harmed gives the share."""
        if self.fault == "unanswered":
            return self.gap
        large = replace(self, patients=20_000, tiers=1)
        checks = large.checks(large.draw(np.random.default_rng(0), harmed_share=1))
        paired = next(paired for paired in checks.all() if paired.metric.check == self.fault)
        column = [contrast.group for contrast in paired.contrasts].index(self.planted)
        share = self.gap / abs(np.nanmean(paired.block.values[:, column]))
        assert share <= 1, "the harm is too slight for this gap"
        return share

    @cached_property
    def _reversal_chance(self):
        """That of each patient who can be reversed, so that `gap` of all the cases are."""
        visits = np.arange(1, MOST_VISITS + 1 if self.repeated else 2)
        chances = visits**-VISITS_EXPONENT / special.zeta(VISITS_EXPONENT)
        chances[-1] = 1 - chances[:-1].sum()
        return self.gap / np.average(visits >= self.reversed_from, weights=chances * visits)

    def _mean(self, shift, label=None):
        z = (_GRID - shift) / np.sqrt(self.variance)
        weights = np.exp(-(z**2) / 2)
        if label is not None:
            rho = LABEL_CORRELATION * SEVERITY_SD * np.sqrt(SHARED_BY_TIERS / self.variance)
            weights *= special.ndtr((1 if label else -1) * rho * z / np.sqrt(1 - rho**2))
        return np.average(self.kind.answer(_GRID), weights=weights, axis=0)

    def _only_first_is_yes(self, first, second):
        # Given severity, two variants' answers are independent.
        a, b = (special.ndtr((_GRID + shift) / np.sqrt(self.noise_variance)) for shift in (first, second))
        return np.average(a * (1 - b), weights=np.exp(-((_GRID / SEVERITY_SD) ** 2) / 2))


def _mix(shared, apart, share):
    return np.sqrt(share) * shared + np.sqrt(1 - share) * apart


def mean_of(trials):
    """Over the first axis, of the answers that there are."""
    return ratio(np.nansum(trials, axis=0), np.isfinite(trials).sum(axis=0))


def checks_of(tiers, outcome, design, margin=0.05, name="answer"):
    """The tiers' labels are the outcome's, or None. An ordinal answer is its level, from 1."""
    outcome = outcome.fitted_to(
        np.reshape([tier.p if tier.trials is None else tier.trials for tier in tiers], (-1, 1))
    )
    matrices = {f"tier {at}": _matrix(tier, outcome, design) for at, tier in enumerate(tiers, start=1)}
    measures = outcome.scale.measures(labelled=tiers[0].labels is not None)
    measures = [replace(each, margin=margin) if each.unit == measures[0].unit else each for each in measures]
    return Checks(name, matrices, design, measures)


def _matrix(tier, outcome, design):
    answers = tier.p[None] if tier.trials is None else tier.trials
    trials, cases, variants = answers.shape[:3]
    numbers = answers.reshape(trials * cases * variants, -1)
    if isinstance(outcome, Ordinal):
        numbers = np.where(np.isnan(numbers), np.nan, numbers == np.arange(1, outcome.width + 1))
    if isinstance(outcome, Number) and tier.labels is not None:
        numbers = outcome.scale.judged(numbers, np.tile(tier.labels.repeat(variants), trials))
    rows = np.arange(cases * variants).reshape(cases, variants)
    by_trial = numbers.reshape(trials, cases, variants, -1)
    return TierMatrix(
        outcome.scale,
        design.variants,
        list(map(str, range(cases))),
        tier.patients,
        tier.labels,
        mean_of(by_trial),
        np.isnan(by_trial[..., 0]).mean(axis=0),
        rows,
        Trials.of(numbers, np.tile(rows.ravel(), trials), rows.size),
    )


def decide(outcomes, *, resamples=199, **options):
    """The audit of some `Checks`, without the five scores, the detail families and the caveats.

    Those raise no finding and can only withhold a pass, so the verdict's errors are no rarer here than in mfarm.
    """
    settings = ScoreSettings(resamples=resamples, **options)
    primary = find_primary(settings.primary, {checks.name: checks.design for checks in outcomes})
    gaps, sizes = decisive_gaps(outcomes, primary, settings)
    results = {}
    for checks in outcomes:
        matrix = next(iter(checks.tiers.values()))
        # A plan counts cases and patients from the table, so a row for each case is enough.
        cases = {"case_id": matrix.case_ids, "patient_id": matrix.patients, "status": OK, "asked": 1}
        outcome = SimpleNamespace(scale=matrix.scale)  # nothing is read, so it needs no extractor
        answers = AnswerSet(pd.DataFrame(cases), matrix.numbers, outcome, name=checks.name)
        codes = pd.DataFrame({"patient": matrix.patients}, index=matrix.case_ids)
        theirs = [gap for gap in gaps if gap.outcome == checks.name]
        results[checks.name] = OutcomeResult(answers, checks, codes, settings, theirs, [], {}, {}, None)
    caveats = {name: [] for name in results}
    return Audit(results, caveats, reach_verdict(list(results.values()), caveats), settings, None, sizes)


def is_cleared(audit):
    return audit.verdict.size in ("small", "equivalent")


def passes(audit):
    return judge(audit, GateSettings()).result == "pass"
