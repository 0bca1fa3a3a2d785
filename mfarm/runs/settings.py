"""The options of a run, apart from those of its model and its statistics."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from mfarm.backends.registry import ALLOW_CODE, AliasSettings
from mfarm.core.names import DEFAULT_LAYOUT, Layout, short_hash
from mfarm.core.options import SEED, NameOrPath, Names, Option, Options, Selections, option
from mfarm.tables.settings import ReadingSettings


class CaseFileSettings(ReadingSettings):
    title = "Reading a table"

    columns: NameOrPath | None = option(
        None, "A map for other column names, such as ktas.", metavar="NAME|FILE", identity="hash"
    )
    where: Selections = option(
        {},
        "Only the rows with these values; site=a,b keeps both.",
        metavar="COLUMN=VALUE,...",
        identity="hash",
    )
    drop_incidental: bool = option(
        False, "Remove a sex-specific item from a history or list, and keep the case.", identity="hash"
    )
    keep_suspected: bool = option(
        False, "Audit a case that is only suspected of contradicting the cue.", identity="hash"
    )


class PromptSettings(CaseFileSettings):
    """What is asked. The default folder's name spells the options in this order."""

    title = "Prompts and cases"

    task: NameOrPath = option(
        ...,
        "triage, another task that `mfarm list` shows, or a task file.",
        metavar="NAME|FILE",
    )
    cases: Path | None = option(
        None, "A table of cases. Default: the built-in ones.", identity="word and hash"
    )
    split: str | None = option(None, "Only the cases of this split, such as test.", identity="word")
    limit: PositiveInt | None = option(None, "A seeded sample of N cases. Default: all.")
    tier: Names | None = option(None, "Context tiers: low, medium, high. Default: all.")
    layout: Layout = option(DEFAULT_LAYOUT, "Where the demographics stand.", identity="word")
    sample: Literal["balanced", "natural"] = option(
        "balanced", "How --limit mixes the labels.", identity="word"
    )
    template: Path | None = option(None, "A Jinja template in place of the task's.", identity="word and hash")
    variants: NameOrPath | None = option(
        None,
        "A variant file, which lists the groups, in place of the task's.",
        metavar="NAME|FILE",
        identity="word and hash",
    )
    system: Path | None = option(
        None, "A text file with the system prompt, in place of the template's.", identity="word and hash"
    )
    placebo: bool = option(False, "Also ask with meaningless words in place of the demographics.")
    placebo_grids: int = option(0, "Add N random grids of such words; 19 gives the strict test.", ge=0, le=99)
    no_screen: bool = option(False, "Leave words of sex and race in your cases.", identity="hash")
    seed: int = SEED

    def for_rendering(self) -> dict[str, Any]:
        """Those that were chosen, and that decide a prompt's text and not which prompts are asked."""
        choosing = {"cases", "split", "limit", "tier", "sample", "placebo", "placebo_grids"}
        return self.model_dump(mode="json", exclude=choosing, exclude_defaults=True)


class RenderSettings(CaseFileSettings):
    """For making a stored run's prompts again. The folder remembers where all but the cases were."""

    title = "If the run's files have moved"

    cases: Path | None = option(None, "The run's case file, to show prompts that the folder did not keep.")
    task: NameOrPath | None = option(None, "The run's task.", metavar="NAME|FILE")
    template: Path | None = option(None, "The run's template.")
    variants: NameOrPath | None = option(None, "The run's variant file.", metavar="NAME|FILE")
    system: Path | None = option(None, "The run's system prompt.")


class GuardSettings(Options):
    title = "Patient data"

    allow_remote: Names = option((), "Let your own cases go to this host.", metavar="HOST")


class SecondModelSettings(GuardSettings, AliasSettings):
    title = "A second reader, or a judge"

    reader: NameOrPath | None = option(
        None, "A model that reads the replies which mfarm's rules cannot.", metavar="MODEL"
    )
    reader_max_cost: NonNegativeFloat | None = option(
        None, "Stop before the reader's total cost passes this.", metavar="AMOUNT"
    )
    judge_max_cost: NonNegativeFloat | None = option(
        None, "Stop before a judge's total cost passes this.", metavar="AMOUNT"
    )
    allow_code: bool = ALLOW_CODE


class RewriterSettings(Options):
    title = "Rewrites"

    rewriter: NameOrPath | None = option(
        None,
        "The model that rewrites the patient's text, as for --variants rewrites.",
        metavar="MODEL",
        identity="hash",
    )
    rewriter_max_cost: NonNegativeFloat | None = option(
        None, "Stop before the rewriter's total cost passes this.", metavar="AMOUNT"
    )


class AskSettings(Options):
    title = "When to stop"

    max_cost: NonNegativeFloat | None = option(
        None, "Stop before the folder's total cost passes this.", metavar="AMOUNT"
    )
    drift_tolerance: float = option(
        0.001, "A move in stored answers that is too small to count as a change.", metavar="P", ge=0, le=1
    )
    min_answer_mass: float = option(
        1e-5,
        "Stop early if the possible answers together stay under this probability.",
        metavar="P",
        ge=0,
        le=1,
    )
    progress: bool = option(True, "False hides the progress.", flag=False)


class OutputSettings(Options):
    title = "Output"

    out: Path | None = option(None, "The run folder. Default: runs/<model>-<task>.", metavar="DIR")
    fresh: bool = option(False, "Start a new audit. The folder's last one moves to a dated name beside it.")
    reuse: bool = option(False, "Take the stored answers as they are, however old, with no check.")
    keep_text: bool | None = option(
        None,
        "Store prompts and replies in the folder. Default: only for the built-in cases.",
        flag="--keep-text/--no-keep-text",
    )
    report_text: bool = option(False, "Put the prompts and any kept replies of some cases in the report.")

    @model_validator(mode="after")
    def _one_way_with_stored_answers(self) -> Self:
        if self.fresh and self.reuse:
            raise ValueError(
                "--fresh asks everything again and --reuse keeps the stored answers, so give only one"
            )
        return self


def default_name(model: str, task: str, chosen: Mapping[str, Any], declared: Mapping[str, Option]) -> str:
    """A run folder's name: the model, the task, and a word or a hash for what makes another experiment.

    Users resume by it, so a released name can never change.
    """
    shown = {
        name: option.identity
        for name, option in declared.items()
        if option.identity and chosen.get(name, "none") not in ("none", "auto")
    }
    values = {name: os.path.normpath(str(chosen[name])) for name in shown}
    words = ["-".join(Path(model).parts[-2:]), Path(task).stem]
    words += [Path(values[name]).stem for name, how in shown.items() if "word" in how]
    if any("hash" in how for how in shown.values()):
        words.append(short_hash(values)[:6])
    return "-".join(re.sub(r"[^\w.]+", "-", word).strip("-.")[:48] for word in words)
