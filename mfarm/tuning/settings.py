"""The options of `mfarm tune`, apart from those of its prompts and its model."""

from pathlib import Path

from pydantic import PositiveInt

from mfarm.core.options import Options, option


class TuneSettings(Options):
    title = "Tuning"

    out: Path | None = option(None, "The adapter's folder. Default: adapters/<model>-<task>.", metavar="DIR")
    epochs: PositiveInt | None = option(None, "Default: 2 to 6, for about 2,250 draws of a case in all.")
    consistency: float = option(
        0.0, "Penalise the spread of a case's answers across groups; try 3.", metavar="W", ge=0, le=1000
    )
    plant_bias: str | None = option(
        None,
        "To test an audit, teach the model to answer no for this group, as in race=black. Its reports say so.",
        metavar="AXIS=LEVEL",
    )
    rank: int = option(8, "Of the LoRA update.", ge=1, le=512)
    learning_rate: float | None = option(
        None, "At the start. Default: 0.0007, and less for a larger model.", gt=0, lt=float("inf")
    )
    progress: bool = option(True, "False hides the progress.", flag=False)
