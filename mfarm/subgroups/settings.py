"""The options of the audits. `mfarm --help` reads them, so nothing heavy is imported here."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from mfarm.core.config import comma_separated
from mfarm.core.options import Names, Options, option
from mfarm.tables.settings import ReadingSettings

ScoreType = Literal["auto", "probability", "logit", "sigmoid", "softmax", "rank"]
Threshold = float | dict[str, float] | None  # one for all findings, or one for each
Bins = int | tuple[float, ...]  # a number of quantiles, or cut points
CutOffs = Annotated[tuple[PositiveInt, ...], BeforeValidator(comma_separated), Field(min_length=1)]

_BINS = re.compile(r"(.+)=\s*(?:q(\d+)|([-+.\d,\seE]+))")


class IntervalSettings(Options):
    title = "Statistics"

    resamples: int = option(1000, "Of patients, for the intervals; 0 skips them.", ge=0)
    seed: int = option(0, "Seeds everything random. Default: 0.", ge=0)

    @field_validator("resamples")
    @classmethod
    def _enough(cls, resamples: int) -> int:
        if 0 < resamples < 100:
            raise ValueError("an interval needs at least 100; 0 leaves them out")
        return resamples


class GroupSettings(Options):
    title = "Groups"

    bins: dict[str, Bins] = option({}, "Such as age=40,60, or age=q4 for quartiles.", metavar="A=CUTS")
    intersectional: bool = option(False, "Also cross the attributes.")

    @field_validator("bins", mode="before")
    @classmethod
    def _from_flags(cls, bins: Any) -> Any:
        if not isinstance(bins, list):
            return bins
        parsed: dict[str, Any] = {}
        for text in bins:
            found = _BINS.fullmatch(str(text))
            if not found:
                raise ValueError(f"{text!r} is not like age=40,60 (cut points) or age=q4 (quartiles)")
            parsed[found[1].strip()] = int(found[2]) if found[2] else comma_separated(found[3])
        return parsed

    @field_validator("bins")
    @classmethod
    def _usable(cls, bins: dict[str, Bins]) -> dict[str, Bins]:
        for name, cuts in bins.items():
            if not (2 <= cuts <= 50 if isinstance(cuts, int) else cuts and list(cuts) == sorted(set(cuts))):
                raise ValueError(f"{name} needs rising cut points, or from 2 to 50 quantiles")
        return bins


class TableSettings(ReadingSettings, IntervalSettings, GroupSettings):
    """What every audit of files takes."""

    title = "Groups"

    metadata: tuple[Path, ...] = option(
        (), "A table to join, with attributes, labels or patients. Can be repeated."
    )
    id: str | None = option(None, "The id to join on, or A=B where the two files differ.", metavar="COLUMN")
    patient: str | None = option(None, "The patient's id, which the intervals resample.", metavar="COLUMN")
    by: Names = option((), "Attributes. Default: the sex, age and race that are there.")
    exclude: Names = option((), "Groups that count as missing, such as Unknown.")
    split: str | None = option(None, "Only the rows of this split, such as test.")

    def id_names(self, usual: Sequence[str]) -> Sequence[str]:
        """What the first file may call its id."""
        return [self.id.partition("=")[0]] if self.id else usual


class PredictionSettings(TableSettings):
    title = "Predictions"

    score: Names = option((), "The columns of scores. Default: found by name.")
    label: str | None = option(None, "The column of labels. Default: found by name.", metavar="COLUMN")


class ClassifySettings(PredictionSettings):
    pos_label: str | None = option(None, "Set this class against the rest.", metavar="CLASS")
    finding: Names = option((), "Only these findings.")
    score_type: ScoreType = option(
        "auto", "What the scores are; auto goes by name, then range.", metavar="TYPE"
    )
    threshold: Threshold = option(
        None, "Yes at or above this probability. Default: the best F1.", metavar="P|A=P,B=P"
    )
    blank: Literal["negative"] | None = option(None, "What a blank label means. Default: left out.")
    uncertain: Literal["negative", "positive"] | None = option(
        None, "What a label of -1 means. Default: left out."
    )
    shortcut: str | None = option(
        None, "Split only the positives by this, such as a chest drain.", metavar="COLUMN"
    )

    @field_validator("threshold", mode="before")
    @classmethod
    def _by_finding(cls, threshold: Any) -> Any:
        if isinstance(threshold, str) and "=" in threshold:
            parts = (part.rpartition("=") for part in threshold.split(","))
            return {name.strip(): cut for name, _, cut in parts}
        return threshold


class OodSettings(PredictionSettings):
    dataset: str | None = option(None, "Names each row's data set.", metavar="COLUMN")
    in_distribution: str | None = option(None, "The model's own set. Default: the one with validation rows.")
    tpr: float = option(0.95, "The validation TPR that sets the thresholds.", metavar="P", gt=0, le=1)
    threshold: float | None = option(None, "Accept from this score on, in place of voting.")
    higher_is_ood: bool = option(False, "The score is a distance.")


class SegmentSettings(TableSettings):
    title = "Masks"

    dice: str | None = option(None, "Dice scores, in place of masks.", metavar="COLUMN")
    predicted: str | None = option(None, "The model's masks.", metavar="COLUMN|DIR")
    reference: str | None = option(None, "The true masks.", metavar="COLUMN|DIR")
    mask_label: int | None = option(None, "The class to score. Default: all but 0.")
    mask_threshold: float | None = option(
        None, "Count predicted values from X up. Default for probabilities: 0.5."
    )


class RetrieveSettings(TableSettings):
    title = "Search"

    k: CutOffs = option((1, 5, 10), "The cut-offs. Default: 1,5,10.", metavar="K,K")


class ImageSettings(ReadingSettings):
    """The columns of a table of images."""

    image: str | None = option(None, "The images' paths, from the table's folder.", metavar="COLUMN")
    id: str | None = option(None, "The id that the outputs carry.", metavar="COLUMN")
    text: Names = option((), "Also embed these columns of report text, for retrieve.")


class ZeroShotSettings(ImageSettings):
    title = "Model"

    model: str = option(..., "A CLIP-style model in the transformers format.", metavar="HUB_ID|PATH")
    out: Path = option(..., "The folder for predictions and embeddings.", metavar="DIR", title="Output")
    finding: Names = option((), 'Each is asked as "a" against "no a".')
    prompts: Path | None = option(None, "YAML with a positive and a negative prompt for each finding.")
    revision: str | None = option(None, "A branch, tag or commit on the hub.")
    device: str = option("auto", "cpu, cuda or mps; auto is the best that is there.")
    batch_size: int = option(16, "Images at a time.", gt=0)


class AuditOutputSettings(Options):
    title = "Output"

    as_json: bool = option(False, "Print JSON.", flag="--json")
    csv: Path | None = option(None, "Also write every figure here.")
    report: Path | None = option(None, "Also write the report here.", metavar="FILE.html")
