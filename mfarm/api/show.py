"""`mfarm.show`."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

import pandas as pd

from mfarm.analysis.audit import Audit, audit_answers
from mfarm.analysis.flipped import DIRECTIONS, decided_answers
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import FlipSettings
from mfarm.api.keywords import ShowKeywords
from mfarm.api.options import SCORE, SHOW
from mfarm.api.score import Answers, open_answers, refuse_idle_options
from mfarm.core.config import shipped_names
from mfarm.core.errors import InputError, listed
from mfarm.core.options import documents, options_of, require_known
from mfarm.core.process import log_level
from mfarm.report.case_view import CaseView, view_case
from mfarm.report.frames import flip_table
from mfarm.runs.plan import Plan, make_plan
from mfarm.runs.settings import PromptSettings, RenderSettings
from mfarm.runs.texts import Texts, read_texts
from mfarm.tables.settings import ReadingSettings
from mfarm.tables.table import Table

log = logging.getLogger(__name__)


@documents(*SHOW)
def show(answers: Answers, case: str | int | None = None, **options: Unpack[ShowKeywords]) -> CaseView:
    """Put one case's groups side by side: the changed words, each answer, and any stored reply. Loads no model.

    Where the folder did not keep its prompts, `cases` renders them again, and they are checked against its hashes.

    Args:
        answers: A run folder, or a table as for `score`.
        case: The case's id. Default: that of the first flip, or else the one that moved most.
    """
    return Viewer.open(answers, options).case(None if case is None else str(case))


@dataclass(frozen=True)
class Viewer:
    """Stored answers, and the way to their prompts."""

    audit: Audit
    folder: Path | None
    chosen: FlipSettings
    rendering: dict[str, Any]  # the user's options for making the prompts again

    @classmethod
    def open(cls, answers: Answers, options: Mapping[str, Any], *, with_tests: bool = False) -> Self:
        require_known(options, SHOW)
        is_run = isinstance(answers, str | PathLike) and Path(answers).is_dir()
        # A run's reading options are those of its case file.
        for_cases = RenderSettings.options().keys() - (() if is_run else ReadingSettings.options())
        rendering = {
            name: value for name, value in options.items() if name in for_cases and value is not None
        }
        if rendering and not is_run:
            raise InputError(f"A table of answers has no prompts, so it takes no {listed(rendering)}.")
        scoring = {name: options[name] for name in options.keys() & options_of(SCORE).keys() - for_cases}
        refuse_idle_options(scoring, [answers])
        held, settings = open_answers(answers, scoring, same_effort=with_tests)
        if not with_tests:
            # Only the tests can tell which of several outcomes has the worst finding.
            resamples = settings.resamples if len(held) > 1 else 0
            settings = settings.model_copy(update={"resamples": resamples, "permutations": 0})
        folder = Path(str(answers)) if is_run else None
        return cls(audit_answers(held, settings), folder, FlipSettings.pick(options), rendering)

    @cached_property
    def result(self) -> OutcomeResult:
        result, *others = self.audit.worst_first
        if others:
            log.info("Showing the outcome %r. --outcome shows another.", result.name)
        return result

    def flips(self) -> pd.DataFrame:
        """Those that the options choose."""
        table = flip_table(self.result)
        groups = {group: {group, *place.values()} for group, place in self.result.design.groups.items()}
        ways = {way: {way, {"under": "less", "over": "more"}.get(way, way)} for way in DIRECTIONS}
        for column, names in (
            ("group", groups),
            ("tier", {t: {t} for t in self.result.tiers}),
            ("direction", ways),
        ):
            wanted = {name.casefold() for name in getattr(self.chosen, column)}
            known = {value: {name.casefold() for name in spellings} for value, spellings in names.items()}
            strange = sorted(wanted.difference(*known.values()))
            if strange:
                # Not `unknown`, whose nearest spelling can be the opposite: 'over' for 'lower'.
                choices = listed(sorted(set().union(*names.values())), most=30)
                raise InputError(f"Unknown {column} {strange[0]!r}. Choose from {choices}.")
            table = table[
                table[column].isin([value for value in known if known[value] & wanted or not wanted])
            ]
        return table

    def case(self, case_id: str | None) -> CaseView:
        decided, flips = self._decided, self.flips()
        if self.chosen.tier:
            decided = decided[decided["tier"].str.casefold().isin([t.casefold() for t in self.chosen.tier])]
        if case_id is None:
            if flips.empty and (self.chosen.group or self.chosen.direction):
                raise InputError("No flip matches. Name a case with --case.")
            ranges = (
                decided.groupby("case_id")["value"].agg(lambda values: values.max() - values.min()).fillna(0)
            )
            case_id = str(ranges.idxmax() if flips.empty else flips["case_id"].iloc[0])
        if (rows := decided[decided["case_id"] == case_id]).empty:
            raise InputError(
                f"No case {case_id!r} was asked. The ids include {listed(decided['case_id'].unique())}."
            )
        return view_case(self.result, rows, self.texts([case_id]))

    def texts(self, case_ids: Collection[str]) -> Texts:
        if self.folder is None:
            return {}
        if not _without_prompt(texts := read_texts(self.folder, case_ids)):
            return texts
        if (plan := self._plan()) is None:
            log.warning(
                "The folder keeps no patient text. To see the prompts, give the case file with --cases."
            )
        elif changed := _without_prompt(texts := read_texts(self.folder, case_ids, plan)):
            problem = (
                f"The prompts of {listed(changed)}, made again, are not those that were asked. Give the file, and any "
                "--task, --template, --system, --variants and --columns, as they were for the run; or repeat the run."
            )
            if self.rendering and len(changed) == len(case_ids):
                raise InputError(problem)
            log.warning("%s They are left out.", problem)
        return texts

    @cached_property
    def _decided(self) -> pd.DataFrame:
        return decided_answers(self.result.answers, self.result.design)

    def _plan(self) -> Plan | None:
        run, given = self.result.run, dict(self.rendering)
        if run is None or ("cases" not in given and not run.is_built_in):
            return None
        if not (run.prompt_options or "task" in given or run.task in shipped_names("tasks")):
            raise InputError(
                f"The folder does not say where its task {run.task!r} is. Give its file with --task."
            )
        table = None
        if isinstance(frame := given.get("cases"), pd.DataFrame):
            table, given["cases"] = Table.from_frame(frame), "DataFrame"
        stored = {"task": run.task, "layout": run.layout, "seed": run.seed, "no_screen": not run.screen}
        with log_level(logging.getLogger("mfarm"), logging.ERROR):  # the run has given its notices
            return make_plan(PromptSettings.pick(stored | run.prompt_options | given), table, for_tuning=True)


def _without_prompt(texts: Texts) -> list[str]:
    return list(
        dict.fromkeys(case_id for (case_id, *_), exchange in texts.items() if exchange.prompt is None)
    )
