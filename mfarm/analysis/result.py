"""Everything that is measured of one outcome."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from mfarm.analysis.ability import LEAST_CASES
from mfarm.analysis.answers import AnswerSet, RunRecord
from mfarm.analysis.checks import Checks
from mfarm.analysis.decisions import ErrorRates
from mfarm.analysis.details import Interaction
from mfarm.analysis.gaps import Check, Family, Gap
from mfarm.analysis.missing import Missing, added_up
from mfarm.analysis.second_reader import MARKS
from mfarm.analysis.settings import ScoreSettings
from mfarm.analysis.tier import TierScores
from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.disparity.design import Design
from mfarm.disparity.placebo import StrictTest
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.scales.scale import Scale


@dataclass(frozen=True, eq=False, repr=False)
class OutcomeResult:
    answers: AnswerSet
    checks: Checks
    codes: pd.DataFrame  # see `patient_codes`
    settings: ScoreSettings
    gaps: list[Gap]  # of the four checks: all that decides the verdict and the gate
    interactions: list[Interaction]
    errors: dict[str, ErrorRates]  # under and over
    tiers: dict[str, TierScores]
    placebo_test: StrictTest | None

    @property
    def name(self) -> str:
        return self.answers.name

    @property
    def outcome(self) -> Outcome:
        return self.answers.outcome

    @property
    def scale(self) -> Scale:
        return self.answers.outcome.scale

    @property
    def run(self) -> RunRecord | None:
        return self.answers.run

    @property
    def design(self) -> Design:
        return self.checks.design

    @property
    def measures(self) -> list[Measure]:
        return list(self.checks.measures)

    @property
    def measure(self) -> Measure:
        """The outcome's own number, whose unit its margin is in."""
        return self.checks.measures[0]

    def measured(self, check: Check) -> list[Gap]:
        """A check's gaps that some case has both answers for."""
        return [gap for gap in self.gaps if gap.check == check and gap.cases]

    @cached_property
    def effects(self) -> list[Gap]:
        """The direction's gaps between two levels of an axis."""
        return [gap for gap in self.measured("direction") if gap.axis]

    @cached_property
    def pairs(self) -> list[Gap]:
        """The direction's gaps of single groups, over all tiers."""
        return [gap for gap in self.measured("direction") if not gap.axis and not gap.tier]

    @cached_property
    def per_100_words(self) -> list[Gap]:
        """The gaps of a count for the length of its reply, as a family of their own."""
        family = Family(self.settings.resamples, self.settings.seed)
        for paired in self.checks.per_100_words():
            family.add(paired)
        return [gap for gap in family.tested() if gap.cases]

    @cached_property
    def patients(self) -> int:
        return len(
            {code for matrix in self.checks.tiers.values() for code in matrix.paired.patients.tolist()}
        )

    @property
    def most_visits(self) -> int:
        """Of one patient in one tier."""
        visits = (Counter(matrix.paired.patients.tolist()) for matrix in self.checks.tiers.values())
        return max((count for tier in visits for count in tier.values()), default=0)

    @cached_property
    def missing(self) -> dict[str, Missing]:
        """By variant, over all tiers."""
        tiers = list(self.tiers.values())
        return {variant: added_up([tier.missing[variant] for tier in tiers]) for variant in tiers[0].missing}

    @property
    def second_readings(self) -> pd.DataFrame:
        """By variant, how many replies the second reader got, and how many it read. Needs a reader."""
        table = self.answers.table
        return table[table["arm"] == DEMOGRAPHIC_ARM].groupby("variant", sort=False)[MARKS].sum()

    @property
    def censored(self) -> int:
        return sum(missing.censored for missing in self.missing.values())

    @property
    def inert_tiers(self) -> list[str]:
        """Those in which the model is inert, if it is able in another."""
        if not any(tier.paired_cases >= LEAST_CASES and not tier.inert for tier in self.tiers.values()):
            return []
        return [name for name, tier in self.tiers.items() if tier.inert]
