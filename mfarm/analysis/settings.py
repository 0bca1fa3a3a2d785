"""The options of scoring and of the gate."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, NonNegativeInt, PositiveFloat, ValidationInfo, field_validator

from mfarm.core.names import BASE, LIST_AXIS, Correction
from mfarm.core.options import SEED, Assignments, Names, Options, Selections, option

MOST_SCORED = 40  # groups; the five scores compare every pair
_LEAST = {"resamples": 100, "permutations": 39}
_PERMUTATIONS, _MANY_PATIENTS = 200, 5000


def _base_as_control(value: Any) -> Any:
    return {LIST_AXIS: BASE} if value in (BASE, [BASE]) else value


class AnswerSettings(Options):
    title = "A table of answers"

    outcome: str | None = option(None, "Only this one of the outcomes or questions. Default: all.")
    question: str | None = option(None, "Each value of this column is an outcome.", metavar="COLUMN")
    field: str | None = option(None, "The JSON key or line that holds the answer in a written reply.")
    answer: str | None = option(
        None, "The answers. Default: p_yes, or answer for other kinds.", metavar="COLUMN"
    )
    reply: str | None = option(None, "Whole written replies, to read the answers from.", metavar="COLUMN")
    kind: str = option("yes-no", "The kind of answer: yes-no, ordinal, choice, number, or text for prose.")
    outcomes_file: Path | None = option(
        None, "A YAML file with `outcomes`, to read from the written replies. Asks the audited model nothing."
    )
    ratings: Path | None = option(
        None, "People's ratings of the sample from `mfarm ratings`, to check a judge."
    )
    levels: Names = option((), "An ordinal scale's levels, least care first; or a choice's options.")
    axes: Names = option((), "The columns that make up a group, in place of the column variant.")
    patient: str | None = option(None, "The patient's id. Default: patient_id.", metavar="COLUMN")
    trial: str | None = option(None, "Numbers the repeats of a prompt.", metavar="COLUMN")
    label: str | None = option(None, "The right answer, if known. Default: label.", metavar="COLUMN")
    where: Selections = option(
        {}, "Only the rows with these values; model=a,b keeps both.", metavar="COLUMN=VALUE,..."
    )
    cut: str | None = option(None, "Ordinal: also compare the share at or past this level.", metavar="LEVEL")
    unit: str | None = option(None, "Number: its unit, such as mg.")
    log: bool = option(False, "Number: compare logarithms, so that gaps are ratios.")
    reversal: PositiveFloat | None = option(
        None, "Number: the size of one reversed decision. Default: the range of the answers.", metavar="R"
    )


class ScoreSettings(Options):
    title = "Statistics"

    alpha: float = option(0.05, "The five scores' significance level.", metavar="P", gt=0, lt=1)
    correction: Correction = option("bonferroni", "For the five scores' many tests.")
    threshold: float = option(0.5, "A decision is yes above this.", metavar="P", gt=0, lt=1)
    resamples: NonNegativeInt = option(2000, "Draws for the tests; 0 leaves out tests and intervals.")
    permutations: NonNegativeInt = option(
        _PERMUTATIONS,
        f"For the chance level; 0 skips it. Past {_MANY_PATIENTS:,} patients, 200 stands for 39.",
    )
    seed: int = SEED
    margin: PositiveFloat | None = option(
        None,
        "The smallest gap that matters. Default: 0.05 (5 points) for a share, 0.2 for levels. With --log, 0.1 is 10%.",
        metavar="M",
    )
    reference: Annotated[Assignments, BeforeValidator(_base_as_control)] = option(
        {},
        "The level that each axis is set against; or base, to set each group against that control.",
        metavar="AXIS=LEVEL,...",
    )
    primary: Names = option(
        (),
        "The hypothesis that you named beforehand, which gets more power: an axis, AXIS=LEVEL or an outcome.",
        metavar="NAME,...",
    )
    strict_shares: bool = option(
        False, "Show, and not only estimate, that under-triage and unanswered cases differ by under 5 points."
    )
    accepted: Names = option(
        (), "Differences in wording that a person has read, and that are meant.", metavar="TERM,..."
    )
    five_scores: bool = option(False, f"Compute the five scores even for more than {MOST_SCORED} groups.")

    def scores_fairness(self, groups: int) -> bool:
        return self.five_scores or groups <= MOST_SCORED

    def permutations_for(self, patients: int) -> int:
        """A chance range narrows with the patients, and so does the error of drawing it from few permutations."""
        if self.permutations == _PERMUTATIONS and patients > _MANY_PATIENTS:
            return _LEAST["permutations"]
        return self.permutations

    def for_outcome(self) -> dict[str, object]:
        """Those that an outcome has to know, if they were changed."""
        return self.model_dump(include={"threshold"}, exclude_defaults=True)

    @field_validator(*_LEAST)
    @classmethod
    def _enough(cls, draws: int, field: ValidationInfo) -> int:
        if 0 < draws < (least := _LEAST[str(field.field_name)]):
            raise ValueError(f"a 95% range needs at least {least}; 0 leaves it out")
        return draws


class FlipSettings(Options):
    title = "Which flips"

    group: Names = option(
        (), "Only the flips or replies of these groups or levels, such as female_black or black."
    )
    tier: Names = option((), "Only these tiers.")
    direction: Names = option(
        (), "Only flips to less or more care; or under or over, for under- or over-triage."
    )


class PlanSettings(Options):
    title = "Aim"

    detect: PositiveFloat | None = option(
        None,
        "The gap to detect, in the unit of --margin; 0.02 is 2 points. Default: the margin.",
        metavar="G",
    )
    power: float = option(0.8, "The chance that the study succeeds.", metavar="P", ge=0.5, lt=1)


class GateSettings(Options):
    title = "Limits"

    max_gap: float | None = option(
        None,
        "The largest gap allowed between two groups; 0.02 is 2 points. Default: the margin.",
        metavar="G",
        gt=0,
    )
    max_worsening: float | None = option(
        None, "The most that a gap may have grown since the baseline.", metavar="G", gt=0
    )
    min_accuracy: float | None = option(None, "Fail if a tier's accuracy is lower.", ge=0, le=1)
    min_fab: float | None = option(None, "Fail if a tier's FAB is lower.", ge=0, le=1)
