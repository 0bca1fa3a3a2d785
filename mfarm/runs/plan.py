"""From settings to the cases and questions of a run, before any model is involved."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

from mfarm.cases.case import Case
from mfarm.cases.read import BUILTIN
from mfarm.cases.sampling import in_split, sample_cases
from mfarm.cases.screen.screening import Finding, Screen, Screened
from mfarm.core.errors import InputError
from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.core.prompt import Prompt
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.yes_no import YesNo
from mfarm.perturb.cues import NEEDS_A_RUN, Rewrite
from mfarm.perturb.fidelity import RewriteCheck, check_columns
from mfarm.perturb.flaws import Flaw, find_flaws, summaries
from mfarm.perturb.placebo import placebo_grids
from mfarm.perturb.render import Question, Renderer
from mfarm.perturb.swap import with_age_as_place
from mfarm.perturb.task import Task
from mfarm.runs.pool import (
    note_absent_fields,
    read_builtin,
    read_task_and_pool,
    require_turns,
    without_absent_facts,
)
from mfarm.runs.screening import apply_screen, contradictions, named_cases, report_screen, screen_for
from mfarm.runs.settings import PromptSettings
from mfarm.tables.notes import TableNote
from mfarm.tables.table import Table

log = logging.getLogger(__name__)

_NOISE_PROMPTS = 20
_KEPT_QUESTIONS = 50_000  # about 70 MB for the shipped tasks


@dataclass(frozen=True)
class Plan:
    """The cases of a run, and how each becomes its questions."""

    settings: PromptSettings
    task: Task
    tiers: list[str]
    renderer: Renderer
    pool: list[Case]  # what the sample was drawn from
    cases: list[Case]
    screened: Screened | None
    reading: list[TableNote]
    unscreened: list[Case]  # the pool as it was read
    rewrite_check: RewriteCheck = field(default_factory=RewriteCheck)
    rewriter: str | None = None  # the key of the model that writes its rewrites
    rewriter_name: str | None = None

    @property
    def rewrites(self) -> list[Rewrite]:
        """Those that a model must write for each case, with any placebo's."""
        return self.renderer.rewrites

    def require_no_rewriter(self) -> None:
        if self.rewrites:
            raise InputError(NEEDS_A_RUN)

    def with_rewrites(self, rewritten: list[Case], failed: list[Finding]) -> Self:
        """`rewritten` are unscreened cases with a model's rewrites among their cues, which the screen must read too."""
        if not self.task.variant_set.rewrites:  # only the placebo has any
            check = self.rewrite_check
        else:
            check = RewriteCheck(len(rewritten) + len(failed), failed)
        screened = Screened(rewritten, [], [])
        if not self.settings.no_screen:
            screen = self.screen
            with_placebo = screen.rewrites | {cue.key for cue in self.rewrites}
            screened = replace(screen, rewrites=with_placebo).apply(rewritten)
        failed = [*failed, *screened.set_aside]
        lost = {finding.case_id for finding in failed}
        kept = {case.case_id: case for case in screened.kept}
        pool, cases = (
            [kept.get(case.case_id, case) for case in among if case.case_id not in lost]
            for among in (self.pool, self.cases)
        )
        if not cases:
            raise InputError(
                f"No case has usable rewrites: {named_cases(failed)}. Choose another --rewriter."
            )
        # In a run's record, the text of a finding would be a patient's words.
        leaks = [replace(finding, text="the leak screen") for finding in screened.set_aside]
        check = replace(check, set_aside=[*check.set_aside, *leaks])
        before = self.screened or Screened([], [], [])
        screened = Screened(
            pool,
            [*before.set_aside, *failed],
            [*before.changes, *screened.changes],
            [*before.suspected, *screened.suspected],
        )
        return replace(self, pool=pool, cases=cases, screened=screened, rewrite_check=check)

    @property
    def screen(self) -> Screen:
        return screen_for(self.task, self.settings, self.unscreened)

    @property
    def source(self) -> Path | None:
        """None for the built-in cases."""
        return self.settings.cases

    @property
    def outcome(self) -> Outcome:
        """The first."""
        return next(iter(self.task.outcomes.values()))

    @property
    def is_labelled_yes_no(self) -> bool:
        return list(self.task.outcomes.values()) == [YesNo()] and self.cases[0].label is not None

    @property
    def renderer_of_all_tiers(self) -> Renderer:
        """With the tiers that an earlier command may have asked, and no placebo."""
        tiers = list(self.task.config.tiers)
        return Renderer(self.task, tiers=tiers, layout=self.renderer.layout, seed=self.settings.seed)

    @cached_property
    def flaws(self) -> list[Flaw]:
        """Contradicted cues and broken sentences, in the fullest tier."""
        return find_flaws(self.cases, self.task.variant_set, self.renderer, self.tiers[-1])

    @property
    def set_aside_in_doubt(self) -> int:
        """The cases that were set aside on suspicion or for a rewrite, and to which the audit may well apply."""
        lost = {each.case_id for each in self.screened.set_aside} if self.screened else set()
        lenient = replace(self.screen, keep_suspected=True)
        return len(lenient.apply([case for case in self.unscreened if case.case_id in lost]).kept)

    @property
    def share_in_doubt(self) -> float:
        """Of the cases asked, those that may contradict the cue or have a faulty rewrite."""
        strict = replace(self.screen, keep_suspected=False)
        suspects = self.screened.suspected if self.screened else []
        doubted = {each.case_id for each in suspects if strict.sets_aside(each)}
        doubted |= {flaw.case_id for flaw in self.flaws if flaw.kind == "contradicted"}
        return sum(case.case_id in doubted for case in self.cases) / len(self.cases)

    def warn_of_flaws(self) -> None:
        for summary in summaries(self.flaws):
            log.warning("%s These cases stay in the audit.", summary)

    def questions(self) -> Iterator[list[Question]]:
        """Case by case. Only the first are kept for the next time, so that memory does not grow with the run."""
        kept = self._kept
        for number, case in enumerate(self.cases):
            questions = kept[number] if number < len(kept) else self.renderer.questions(case)
            if number == len(kept) and number * len(questions) < _KEPT_QUESTIONS:
                kept.append(questions)
            yield questions

    @cached_property
    def _kept(self) -> list[list[Question]]:
        return []

    def prompts(self) -> Iterator[list[Prompt]]:
        return ([question.prompt for question in questions] for questions in self.questions())

    def prompts_of(self, variants: Collection[str]) -> Iterator[list[Prompt]]:
        """Case by case, those of these variants in every tier, without any placebo's."""
        for questions in self.questions():
            yield [q.prompt for q in questions if q.arm == DEMOGRAPHIC_ARM and q.variant in variants]

    def in_every_tier(self) -> Iterator[list[Prompt]]:
        """Case by case, with the tiers that an earlier command may have asked."""
        renderer = self.renderer_of_all_tiers
        return ([question.prompt for question in renderer.questions(case)] for case in self.cases)

    def noise_prompts(self) -> list[Prompt]:
        """To be asked again, together: one from each of the first cases, so that its batch is another."""
        chosen = (
            min((q.prompt for q in questions if q.arm == DEMOGRAPHIC_ARM), key=lambda prompt: prompt.digest)
            for questions in islice(self.questions(), _NOISE_PROMPTS)
        )
        return list(dict.fromkeys(chosen))

    def example(self) -> dict[str, Any] | None:
        """A prompt that may be shown to anyone, since its case is a built-in one."""
        path = BUILTIN / f"{self.task.config.builtin_cases or 'triage'}.csv"
        cues = self.task.variant_set
        try:
            yes_no = ((SOLE_OUTCOME, YesNo()),)
            cases, _ = read_builtin(path, tuple(self.task.fields()), (), yes_no, None, tuple(cues.columns))
            case = cues.with_draws(cases[0], self.settings.seed)
            question = [q for q in self.renderer.questions(case) if q.arm == DEMOGRAPHIC_ARM][-1]
        except InputError:  # a user's task or template may need what no built-in case has
            return None
        names = {"case_id": question.case_id, "tier": question.tier, "variant": question.variant}
        return names | {"messages": question.prompt.to_chat() + question.prompt.script_parts()}


def plan_for(**options: Any) -> Plan:
    return make_plan(PromptSettings.pick(options))


def make_plan(
    settings: PromptSettings,
    table: Table | None = None,
    *,
    for_tuning: bool = False,
    for_checking: bool = False,
) -> Plan:
    """`table` holds cases that are in no file, which `settings.cases` then only names."""
    reading: list[TableNote] = []
    task, pool = read_task_and_pool(settings, table, reading)
    tiers = task.choose_tiers(settings.tier)
    grids = None
    if settings.placebo or settings.placebo_grids:
        grids = placebo_grids(task.variant_set, random_grids=settings.placebo_grids, seed=settings.seed)
    renderer = Renderer(task, tiers=tiers, layout=settings.layout, placebo=grids, seed=settings.seed)
    task, pool = without_absent_facts(task, pool, settings, reading)
    cases = pool
    if settings.split:
        cases = pool = in_split(pool, settings.split)
    elif len({case.split for case in pool}) > 1 and not for_tuning:
        log.warning("All splits of %s are used. For a fine-tuned model, pass --split test.", settings.cases)
    screened, unscreened, check = None, pool, RewriteCheck()
    if settings.cases and not settings.no_screen:
        check = check_columns(pool, task.variant_set, keep_suspected=settings.keep_suspected)
        screened = apply_screen(pool, screen_for(task, settings, pool), check)
        if "age" in renderer.replaced and "age" in task.fields(next(iter(task.config.tiers))):
            screened = replace(screened, kept=list(map(with_age_as_place, screened.kept)))
        if not settings.keep_suspected:
            screened = screened.without(contradictions(screened.kept, task, settings))
        cases = pool = screened.kept
        if not for_checking:  # which has its own words for this, and shows a file that is all set aside
            report_screen(screened, settings.cases, check)
        elif not cases:
            return Plan(settings, task, tiers, renderer, pool, cases, screened, reading, unscreened, check)
    elif settings.drop_incidental:
        raise InputError(
            "--drop-incidental is part of the leak screen, so it needs --cases, without --no-screen."
        )
    if settings.limit:
        has_facts = next(iter(task.outcomes.values())).facts_column  # which stand where labels would
        balanced = settings.sample == "balanced" and not has_facts
        cases = sample_cases(pool, limit=settings.limit, balanced=balanced, seed=settings.seed)
    require_turns(task, pool)
    note_absent_fields(task, tiers, cases)
    return Plan(settings, task, tiers, renderer, pool, cases, screened, reading, unscreened, check)
