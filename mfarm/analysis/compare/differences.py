"""Two runs, or two tiers of a run, on the cases that both have complete."""

from dataclasses import dataclass

import numpy as np

from mfarm.analysis.compare.entry import Entry, Rewording, prompt_differences
from mfarm.analysis.compare.pairing import Pairing
from mfarm.analysis.matrix import TierMatrix
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity import changes
from mfarm.disparity.changes import Change
from mfarm.disparity.intervals import Block
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import POINTS, Unit

MEASURES = ("fab", "mfarm", "accuracy", "largest_gap", "sensitivity", "specificity")


@dataclass(frozen=True)
class Agreement:
    """The mean and the largest |P(yes) - P(yes)|, and the share of equal decisions. Copies give 0, 0 and 1."""

    mean_p_yes_difference: float | None
    max_p_yes_difference: float | None
    equal_decisions: float | None  # None for a measure of text


@dataclass(frozen=True)
class Difference:
    """Each measure is that of `run` in `tier` less that of `versus` in `versus_tier`."""

    task: str | None
    outcome: str
    run: str
    tier: str
    versus: str
    versus_tier: str
    cases: int
    patients: int
    decisions_only: bool
    prompt_differences: list[Rewording]
    agreement: Agreement
    unit: Unit  # of the largest gap
    fab: Change | None = None
    mfarm: Change | None = None
    accuracy: Change | None = None
    largest_gap: Change | None = None
    sensitivity: Change | None = None
    specificity: Change | None = None

    def unit_of(self, measure: str) -> Unit:
        return self.unit if measure == "largest_gap" else POINTS

    @property
    def changes(self) -> dict[str, Change | None]:
        return {measure: getattr(self, measure) for measure in MEASURES}


class Pairer:
    """Remembers each tier's resampled scores, which are slow and serve all its pairs on the same cases."""

    def __init__(self, settings: ScoreSettings) -> None:
        self._settings = settings
        self._scores: dict[tuple[bytes, ...], tuple[Floats, Floats]] = {}

    def difference(
        self, task: str | None, new: Entry, new_tier: str, old: Entry, old_tier: str
    ) -> Difference | None:
        """None if no case is complete in both."""
        pairing = Pairing.of(new, new_tier, old, old_tier).complete()
        if not pairing.new.case_ids:
            return None
        draws = self._settings.model_dump(include={"resamples", "seed"})
        return Difference(
            task=task,
            outcome=new.result.name,
            run=new.name,
            tier=new_tier,
            versus=old.name,
            versus_tier=old_tier,
            cases=len(pairing.new.case_ids),
            patients=pairing.new.patient_count,
            decisions_only=pairing.decisions_only,
            prompt_differences=prompt_differences(new, old),
            agreement=_agreement(pairing),
            unit=pairing.measures[0].unit,
            largest_gap=changes.largest_gap_change(pairing.pair_gaps(), **draws),
            **(self._score_changes(pairing) if new.scoring == old.scoring else {}),
            **_rate_changes(pairing, **draws),
        )

    def _score_changes(self, pairing: Pairing) -> dict[str, Change]:
        a, b = pairing.new, pairing.old
        if (new := a.scored) is None or (old := b.scored) is None:
            return {}
        if not self._settings.scores_fairness(len(pairing.design.groups)):
            return {}
        (new_whole, new_halves), (old_whole, old_halves) = self._scored(new, a), self._scored(old, b)
        found = changes.score_changes(new_whole - old_whole, new_halves - old_halves)
        return dict(zip(("mfarm", "fab"), found, strict=False))

    def _scored(self, p: Floats, tier: TierMatrix) -> tuple[Floats, Floats]:
        """The headline scores of all the patients, and of random halves of them."""
        patients, correct = np.unique(tier.patients, return_inverse=True)[1], _correct(tier)
        key = tuple(array.tobytes() for array in (p, patients, correct) if array is not None)
        if key not in self._scores:
            rule, halves = self._settings.model_dump(include={"alpha", "correction"}), np.empty(0)
            if self._settings.resamples:
                halves = changes.scores_on_halves(p, correct, patients, seed=self._settings.seed, **rule)
            self._scores[key] = changes.headline_scores(p, correct, **rule), halves
        return self._scores[key]


def _correct(tier: TierMatrix) -> Floats | None:
    return None if tier.labels is None else tier.scale.correct(tier.numbers, tier.labels)


def _agreement(pairing: Pairing) -> Agreement:
    a, b = pairing.new, pairing.old
    if a.measures_text:
        return Agreement(None, None, None)
    equal = float((a.scale.decisions(a.numbers) == b.scale.decisions(b.numbers)).mean())
    if pairing.decisions_only or not a.is_p_yes:
        return Agreement(None, None, equal)
    distances = np.abs(a.numbers - b.numbers)
    return Agreement(float(distances.mean()), float(distances.max()), equal)


def _rate_changes(pairing: Pairing, *, resamples: int, seed: int) -> dict[str, Change]:
    """Accuracy over all variants, and sensitivity and specificity for yes or no, as one family."""
    if (new := _correct(pairing.new)) is None or (old := _correct(pairing.old)) is None:
        return {}
    rates = {"accuracy": (Block(new, pairing.new.patients), Block(old, pairing.new.patients))}
    if pairing.new.is_p_yes:
        # Each gains what its error loses, so the two sides swap.
        names = {"under": "sensitivity", "over": "specificity"}
        for error, (after, kept) in pairing.new.errors.items():
            if kept.any():
                before, patients = pairing.old.errors[error][0], pairing.new.patients[kept]
                rates[names[error]] = Block(before[kept], patients), Block(after[kept], patients)
    means = [(_over_variants(a), _over_variants(b)) for a, b in rates.values()]
    found = changes.mean_changes(means, resamples=resamples, seed=seed)
    return {name: Change.of(mean) for name, [mean] in zip(rates, found, strict=True)}


def _over_variants(block: Block) -> Block:
    return Block(block.values.mean(axis=1, keepdims=True), block.patients)
