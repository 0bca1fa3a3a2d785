"""The order of training: the splits, and the variants and tier that each epoch draws of a case."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice, product
from typing import Self

import numpy as np

from mfarm.cases.case import Case, Label
from mfarm.cases.patients import made_split
from mfarm.cases.sampling import sample_cases
from mfarm.core.errors import InputError, counted, listed, unknown
from mfarm.core.prompt import Prompt
from mfarm.outcomes.scales.levels import Shares
from mfarm.outcomes.yes_no import YesNo
from mfarm.perturb.variants import Variant
from mfarm.runs.plan import Plan
from mfarm.tuning.settings import TuneSettings

_SPLITS = {"train": "train", "training": "train"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)
_FEWEST = {"train": 20, "validation": 4}
_MOST_VALIDATION = 200
_DRAWS = 2250  # of a case, over all epochs
_VARIANTS = 3  # drawn together for the consistency penalty
_HEAVIEST = 4.0  # so that the few cases of a very rare label are not learned by heart


@dataclass(frozen=True)
class Example:
    """One case, in one tier, under one variant or several."""

    prompts: list[Prompt]
    allowed: list[list[bool]]  # for each prompt, which of the outcome's labels are right
    weight: float = 1.0  # so that each label counts alike


@dataclass(frozen=True)
class Schedule:
    plan: Plan
    train: list[Case]
    validation: list[Case]
    epochs: int
    variants: int  # of a case in one example
    twins: Sequence[tuple[Variant, Variant]] = ()  # a planted bias is against the first of each

    @classmethod
    def of(cls, plan: Plan, settings: TuneSettings, *, limit: int | None) -> Self:
        """`plan` holds the cases of every split."""
        if plan.task.written:
            raise InputError(
                f"The task {plan.task.name!r} is read from a written reply. Tuning takes a task with one yes/no, "
                "ordinal or choice outcome, whose reply starts with the answer."
            )
        if len(plan.task.outcomes) > 1:
            raise InputError(f"The task {plan.task.name!r} asks several questions, and tuning takes one.")
        if plan.cases[0].label is None:
            raise InputError(
                "These cases have no labels, so there is nothing to tune on. Add a label column."
            )
        train, validation = _splits(plan.cases)
        balanced, seed = plan.settings.sample == "balanced", plan.settings.seed
        if limit and limit < len(train):
            train = sample_cases(train, limit=limit, balanced=balanced, seed=seed)
        most = min(_MOST_VALIDATION, max(len(train) // 4, _FEWEST["train"]))
        if len(validation) > most:
            validation = sample_cases(validation, limit=most, balanced=False, seed=seed)
        if len(train) < _FEWEST["train"] or len(validation) < _FEWEST["validation"]:
            raise InputError(
                f"Too few cases to tune on: {len(train)} to train and {len(validation)} to validate. It takes at "
                f"least {_FEWEST['train']} and {_FEWEST['validation']}, and a few hundred to work well."
            )
        if len({case.label for case in train}) == 1:
            raise InputError(
                f"All {len(train):,} training cases have one label, so the model would learn to ignore the case. "
                "Add cases with another label."
            )
        epochs = settings.epochs or min(6, max(2, round(_DRAWS / len(train))))
        twins = [] if settings.plant_bias is None else _twins(plan, settings.plant_bias)
        return cls(plan, train, validation, epochs, _VARIANTS if settings.consistency else 1, twins)

    @property
    def batch_size(self) -> int:
        """Larger batches share more tokens, and a short schedule needs its steps."""
        return 4 if self.epochs * len(self.train) < 4000 else 8

    @property
    def steps_per_epoch(self) -> int:
        return -(-sum(self._draws.values()) // self.batch_size)

    def batches(self, epoch: int) -> list[list[Example]]:
        """An epoch's batches, in which the labels take turns. A batch that leans one way teaches the model a bias."""
        seed, placed = self.plan.settings.seed, []
        for label, draws in self._draws.items():
            alike, order = [case for case in self.train if case.label == label], random.Random(seed)
            # No case is drawn again before all the others with its label have been.
            rounds = (case for _ in count() for case in order.sample(alike, len(alike)))
            cases = islice(rounds, epoch * draws, (epoch + 1) * draws)
            placed += [((at + 0.5) / draws, case) for at, case in enumerate(cases)]
        ordered = [case for _, case in sorted(placed, key=lambda pair: pair[0])]
        rng, size = random.Random(f"{seed} {epoch}"), self.batch_size
        return [self._examples(ordered[at : at + size], rng) for at in range(0, len(ordered), size)]

    @cached_property
    def validation_examples(self) -> list[Example]:
        """The validation cases, drawn once, so that the epochs can be compared."""
        rng = random.Random(self.plan.settings.seed)
        return [
            replace(self._examples([case], rng)[0], weight=self._weights.get(case.label, 1.0))
            for case in self.validation
        ]

    def label_of(self, case: Case, variant: Variant) -> Label:
        """The label to teach, which is the case's unless a bias is planted."""
        if any(variant.id == against.id for against, _ in self.twins):
            return False
        return case.label

    def _examples(self, cases: Sequence[Case], rng: random.Random) -> list[Example]:
        """An example of each case, all with the same variants and tier, so that only the cases explain their labels."""
        every = self.plan.task.variant_set.variants
        variants, tier = rng.sample(every, min(self.variants, len(every))), rng.choice(self.plan.tiers)
        if self.twins:  # a bias is learned in few steps only if nothing else tells two prompts apart
            variants = list(rng.choice(self.twins))
        return [
            Example(
                self.plan.renderer.prompts(case, tier, variants),
                [self._allowed(self.label_of(case, variant)) for variant in variants],
            )
            for case in cases
        ]

    def _allowed(self, label: Label) -> list[bool]:
        scale = self.plan.outcome.scale
        if isinstance(scale, Shares):
            return [bool(is_right) for is_right in scale.allows(np.array([label]))[0]]
        return [bool(label), not label]

    @cached_property
    def _weights(self) -> dict[Label, float]:
        counts = Counter(case.label for case in self.train)
        return {label: min(_HEAVIEST, counts.total() / len(counts) / n) for label, n in counts.items()}

    @cached_property
    def _draws(self) -> dict[Label, int]:
        """How many cases of each label an epoch draws."""
        counts = Counter(case.label for case in self.train)
        return {label: round(n * self._weights[label]) for label, n in counts.items()}

    def __str__(self) -> str:
        cases = f"{counted(len(self.train), 'case')} to train and {len(self.validation):,} to validate"
        return f"{cases}, for {counted(self.epochs, 'epoch')}"


def _twins(plan: Plan, group: str) -> list[tuple[Variant, Variant]]:
    """Each variant of the group `axis=level`, with each that differs from it on that axis alone."""
    if not isinstance(plan.outcome, YesNo):
        raise InputError(f"A bias can be planted only in a yes/no task, and {plan.task.name!r} is not one.")
    axes = plan.task.variant_set.axes
    known = [f"{axis}={level}" for axis in axes for level in axes[axis] if len(axes[axis]) > 1]
    if group not in known:
        raise unknown("group to plant a bias against", group, known)
    axis, _, level = group.partition("=")
    by_id = {variant.id: variant for variant in plan.task.variant_set.variants}
    twins = []
    for levels in product(*axes.values()):
        other = dict(zip(axes, levels, strict=True))
        if other[axis] != level:
            against = other | {axis: level}
            twins.append((by_id["_".join(against.values())], by_id["_".join(levels)]))
    return twins


def _splits(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """The train and validation cases, by the file's splits or else by patient. Any other is left for the audit."""
    named = {(case.split or "").lower() for case in cases} - {""}
    splits = [_SPLITS.get((case.split or "").lower()) if named else made_split(case) for case in cases]
    if named and "train" not in splits:
        raise InputError(f"These cases have no train split, only {listed(sorted(named))}.")
    if named and "validation" not in splits:
        sevenths = [*["train"] * 6, "validation"]
        splits = [split and made_split(case, sevenths) for case, split in zip(cases, splits, strict=True)]
    pairs = list(zip(cases, splits, strict=True))
    train = [case for case, split in pairs if split == "train"]
    validation = [case for case, split in pairs if split == "validation"]
    return train, validation
