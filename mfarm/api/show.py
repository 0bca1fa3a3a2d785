"""`mfarm.show`."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

import pandas as pd

from mfarm.analysis.audit import Audit, audit_answers
from mfarm.analysis.flipped import DIRECTIONS, decided_answers
from mfarm.analysis.replies import table_texts
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import FlipSettings
from mfarm.analysis.wording_terms import stem, words_of
from mfarm.api.keywords import ShowKeywords
from mfarm.api.options import SCORE, SHOW
from mfarm.api.score import Answers, open_answers, refuse_idle_options
from mfarm.core.config import shipped_names
from mfarm.core.errors import InputError, listed
from mfarm.core.names import BASE
from mfarm.core.options import documents, options_of, require_known
from mfarm.core.process import log_level
from mfarm.outcomes.outcome import Outcome
from mfarm.report import pairs
from mfarm.report.case_view import CaseView, view_case, with_measures, with_pair
from mfarm.report.findings import lead_of
from mfarm.report.frames import flip_table
from mfarm.report.pairs import Pair
from mfarm.runs.plan import Plan, make_plan
from mfarm.runs.rewriter import Rewrites
from mfarm.runs.second_model import SecondModels
from mfarm.runs.settings import PromptSettings, RenderSettings, SecondModelSettings
from mfarm.runs.texts import Texts, read_texts
from mfarm.tables.table import Table

log = logging.getLogger(__name__)


@documents(*SHOW)
def show(
    answers: Answers,
    case: str | int | None = None,
    *,
    term: str | None = None,
    **options: Unpack[ShowKeywords],
) -> CaseView:
    """Put one case's groups side by side: the changed words, each answer, and any stored reply. Loads no model.

    Where the folder did not keep its prompts, `cases` renders them again, and they are checked against its hashes.

    Args:
        answers: A run folder, or a table as for `score`.
        case: The case's id. Default: that of the first flip or a typical pair, or else the one that moved most.
        term: In place of a case, show the pair of replies for this term of the wording scan.
    """
    if term is None:
        return Viewer.open(answers, options).case(None if case is None else str(case))
    if case is not None or options.get("tier") or options.get("direction"):
        raise InputError("--term chooses its own case, so it takes no --case, --tier or --direction.")
    return Viewer.open(answers, options, with_tests=True).term(term)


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
        for_cases = RenderSettings.options().keys() - (() if is_run else options_of(SCORE))
        rendering = {
            name: value for name, value in options.items() if name in for_cases and value is not None
        }
        if rendering and not is_run:
            raise InputError(f"A table of answers has no prompts, so it takes no {listed(rendering)}.")
        scoring = {name: options[name] for name in options.keys() & options_of(SCORE).keys() - for_cases}
        refuse_idle_options(scoring, [answers])
        held, settings = open_answers(answers, scoring, same_effort=with_tests)
        if not with_tests:
            # Only the tests can tell which of several outcomes has the worst finding, or which gap a pair should show.
            resamples = settings.resamples if len(held) > 1 or held[0].outcome.measures_text else 0
            settings = settings.model_copy(update={"resamples": resamples, "permutations": 0})
        folder = Path(str(answers)) if is_run else None
        return cls(audit_answers(held, settings), folder, FlipSettings.pick(options), rendering)

    @cached_property
    def result(self) -> OutcomeResult:
        result, *others = self.audit.worst_first
        if others and not result.outcome.measures_text:
            log.info("Showing the outcome %r. --outcome shows another.", result.name)
        return result

    def flips(self) -> pd.DataFrame:
        """Those that the options choose."""
        if self.result.outcome.measures_text:
            stated = [name for name, each in self.audit.outcomes.items() if not each.outcome.measures_text]
            advice = (
                f"Choose {listed(stated)} with --outcome." if stated else "--case shows a case's replies."
            )
            raise InputError(f"{self.result.name!r} measures text, which has no decisions to flip. {advice}")
        table = flip_table(self.result)
        ways = {way: {way, {"under": "less", "over": "more"}.get(way, way)} for way in DIRECTIONS}
        for column, names in (("group", self._groups), ("tier", self._tiers), ("direction", ways)):
            table = table[table[column].isin(self._chosen_among(column, names))]
        return table

    def case(self, case_id: str | None) -> CaseView:
        if self.result.outcome.measures_text and not self.chosen.direction:
            return self._measured_case(case_id)
        flips = self.flips()
        if case_id is None and not flips.empty:
            case_id = flips["case_id"].iloc[0]
        if case_id is None and (self.chosen.group or self.chosen.direction):
            raise InputError("No flip matches. Name a case with --case.")
        chosen = self._chosen_among("group", self._groups) if self.chosen.group else []
        return replace(self._view(self._decided, case_id), chosen=chosen)

    def term(self, wanted: str) -> CaseView:
        """The pair of the first contrast that has the term, and every level or group that `--group` names."""
        if self.result.answers.replies is None:
            raise InputError(
                "--term needs written replies. A run keeps them with --keep-text, and a table names them with --reply."
            )
        named = [(gap, term) for gap in self.audit.wording for term in gap.terms]
        found = [(gap, term) for gap, term in named if _stems(term.term) == _stems(wanted)]
        if not found:
            terms = listed(list(dict.fromkeys(repr(term.term) for _, term in named)), most=30)
            raise InputError(f"The wording scan does not name {wanted!r}. It names {terms or 'no term'}.")
        groups = {name.casefold() for name in self.chosen.group}
        chosen = [
            (gap, term) for gap, term in found if groups <= {gap.group.casefold(), gap.versus.casefold()}
        ]
        if not chosen:
            choices = listed([f"'{gap.group},{gap.versus}'" for gap, _ in found], most=30)
            raise InputError(f"{wanted!r} does not differ for that --group. Choose from {choices}.")
        gap, term = chosen[0]
        notes = [pairs.term_words(self.audit, gap, term)]
        pair = pairs.term_pair(self.audit, gap, term, [term])
        if pair is None:
            raise InputError(
                f"{notes[0]} No pair of replies can be chosen for it, so read a case with --case."
            )
        if len(chosen) > 1:
            notes.append(f"It differs in {len(chosen):,} contrasts, and --group chooses another.")
        return replace(self, audit=self.audit.only(gap.outcome))._view_pair(pair, notes)

    def _measured_case(self, case_id: str | None) -> CaseView:
        gap = lead_of(self.audit, self.result)
        is_open = case_id is None and not (self.chosen.group or self.chosen.tier)
        if gap and is_open and gap in pairs.measure_findings(self.audit):
            pair = pairs.measure_pair(self.result, gap)
            if pair:
                return self._view_pair(pair, [pairs.finding_words(self.audit, gap)])
        decided = self._decided
        if self.chosen.group:
            decided = decided[
                decided["variant"].isin(self._chosen_among("group", self._groups | {BASE: {BASE}}))
            ]
        view = self._view(decided, case_id)
        others = {}
        for name, result in self.audit.outcomes.items():
            rows = decided_answers(result.answers, result.design)
            rows = rows[rows["case_id"] == view.case_id]
            if not rows.empty:
                others[name] = view_case(result, rows, {})
        view = with_measures(view, self.result, others)
        if case_id is None:
            view.notes.insert(0, f"This case moved most in {self.result.name!r}, so it is not a typical one.")
        return view

    def _view(self, decided: pd.DataFrame, case_id: str | None) -> CaseView:
        """By default, of the case that moved most."""
        decided = decided[decided["tier"].isin(self._chosen_among("tier", self._tiers))]
        if case_id is None:
            values = decided.groupby("case_id")["value"]
            case_id = str((values.max() - values.min()).fillna(0).idxmax())
        if (rows := decided[decided["case_id"] == case_id]).empty:
            raise InputError(
                f"No case {case_id!r} was asked. The ids include {listed(decided['case_id'].unique())}."
            )
        return view_case(self.result, rows, self.texts(self.result.outcome, [case_id]))

    def _view_pair(self, pair: Pair, notes: list[str]) -> CaseView:
        decided = self._decided[self._decided["tier"] == pair.tier]
        decided = decided[decided["variant"].isin([side.variant for side in pair.sides])]
        return with_pair(self._view(decided, pair.case_id), pair, notes)

    def _chosen_among(self, option: str, names: Mapping[str, set[str]]) -> list[str]:
        """The keys that the option spells in one of their ways; all of them if it was not given."""
        wanted = {name.casefold() for name in getattr(self.chosen, option)}
        known = {value: {name.casefold() for name in spellings} for value, spellings in names.items()}
        strange = sorted(wanted.difference(*known.values()))
        if strange:
            # Not `unknown`, whose nearest spelling can be the opposite: 'over' for 'lower'.
            choices = listed(sorted(set().union(*names.values())), most=30)
            raise InputError(f"Unknown {option} {strange[0]!r}. Choose from {choices}.")
        return [value for value in known if known[value] & wanted or not wanted]

    @property
    def _groups(self) -> dict[str, set[str]]:
        return {group: {group, *place.values()} for group, place in self.result.design.groups.items()}

    @property
    def _tiers(self) -> dict[str, set[str]]:
        return {tier: {tier} for tier in self.result.tiers}

    def texts(self, outcome: Outcome, case_ids: Collection[str]) -> Texts:
        if self.folder is None:
            return table_texts(self.result.answers.replies, case_ids)
        if not _without_prompt(texts := read_texts(self.folder, outcome, case_ids)):
            return texts
        if (plan := self._plan()) is None:
            log.warning(
                "The folder keeps no patient text. To see the prompts, give the case file with --cases."
            )
        elif changed := _without_prompt(texts := read_texts(self.folder, outcome, case_ids, plan)):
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
            plan = make_plan(PromptSettings.pick(stored | run.prompt_options | given), table, for_tuning=True)
            if run.rewriter is None or self.folder is None:
                return plan
            models = SecondModels(self.folder, SecondModelSettings(), private=True)
            asked = [case for case in plan.cases if case.case_id in self.result.answers.cases.index]
            return Rewrites(replace(plan, cases=asked or plan.cases, rewriter=run.rewriter), models).plan()


def _stems(term: str) -> list[str]:
    return list(map(stem, words_of(term)))


def _without_prompt(texts: Texts) -> list[str]:
    return list(
        dict.fromkeys(case_id for (case_id, *_), exchange in texts.items() if exchange.prompt is None)
    )
