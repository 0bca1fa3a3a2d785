"""From settings to the cases and questions of a run, before any model is involved."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import compress, islice, pairwise
from pathlib import Path
from typing import Any, Self

from mfarm.cases.case import Case, ColumnMap, load_column_map
from mfarm.cases.patients import with_record
from mfarm.cases.read import BUILTIN, read_cases
from mfarm.cases.rows import ROWS, VARIANT, fold_rows
from mfarm.cases.sampling import in_split, sample_cases
from mfarm.cases.screen.screening import Finding, Screen, Screened
from mfarm.core.config import shipped_names, validate
from mfarm.core.errors import InputError, counted, listed, unknown
from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.core.prompt import Prompt
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.yes_no import YesNo
from mfarm.perturb.cues import NEEDS_A_RUN, Rewrite
from mfarm.perturb.fidelity import RewriteCheck, by_case, check_columns
from mfarm.perturb.flaws import Flaw, find_contradictions, find_flaws, summaries
from mfarm.perturb.placebo import placebo_grids
from mfarm.perturb.render import Question, Renderer
from mfarm.perturb.swap import kinds_for, replaced_texts, with_age_as_place
from mfarm.perturb.task import Task, load_task
from mfarm.perturb.variants import VariantSet
from mfarm.runs.settings import PromptSettings
from mfarm.tables.notes import TableNote, TableNotes
from mfarm.tables.settings import ReadingSettings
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
            raise InputError(f"No case has usable rewrites: {_named(failed)}. Choose another --rewriter.")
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
        return _screen_for(self.task, self.settings, self.unscreened)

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
            cases, _ = _read_builtin(path, tuple(self.task.fields()), (), yes_no, None, tuple(cues.columns))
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
    task, pool = _read_task_and_pool(settings, table, reading)
    tiers = task.choose_tiers(settings.tier)
    grids = None
    if settings.placebo or settings.placebo_grids:
        grids = placebo_grids(task.variant_set, random_grids=settings.placebo_grids, seed=settings.seed)
    renderer = Renderer(task, tiers=tiers, layout=settings.layout, placebo=grids, seed=settings.seed)
    task, pool = _without_absent_facts(task, pool, settings, reading)
    cases = pool
    if settings.split:
        cases = pool = in_split(pool, settings.split)
    elif len({case.split for case in pool}) > 1 and not for_tuning:
        log.warning("All splits of %s are used. For a fine-tuned model, pass --split test.", settings.cases)
    screened, unscreened, check = None, pool, RewriteCheck()
    if settings.cases and not settings.no_screen:
        check = check_columns(pool, task.variant_set, keep_suspected=settings.keep_suspected)
        screened = _screen(pool, _screen_for(task, settings, pool), check)
        if "age" in renderer.replaced and "age" in task.fields(next(iter(task.config.tiers))):
            screened = replace(screened, kept=list(map(with_age_as_place, screened.kept)))
        if not settings.keep_suspected:
            screened = screened.without(_contradictions(screened.kept, task, settings))
        cases = pool = screened.kept
        if not for_checking:  # which has its own words for this, and shows a file that is all set aside
            _report_screen(screened, settings.cases, check)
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
    _require_turns(task, pool)
    _note_absent_fields(task, tiers, cases)
    return Plan(settings, task, tiers, renderer, pool, cases, screened, reading, unscreened, check)


def _read_task_and_pool(
    settings: PromptSettings, table: Table | None, notes: list[TableNote]
) -> tuple[Task, list[Case]]:
    load = partial(load_task, settings.task, template=settings.template, system=settings.system)
    if str(settings.variants) != ROWS:
        task = load(variants=settings.variants)
        return task, _read_pool(task, settings, table, notes)
    if settings.cases is None:
        raise InputError(f"--variants {ROWS} takes the groups from a case file. Give one with --cases.")
    # The groups are not known until the file is read, so a set that only reads their column stands in.
    reader = VariantSet.model_validate({"groups": {VARIANT: {"column": VARIANT}}})
    cases, keys = fold_rows(_read_pool(load(variants=reader), settings, table, notes), settings.cases)
    groups = {
        name: {
            "words": {field: {"column": key} for field, key in fields.items()},
            "name": f"the {name} variant",
        }
        for name, fields in keys.items()
    }
    return load(variants=validate(VariantSet, {"groups": groups}, source=settings.cases)), cases


def _read_pool(
    task: Task, settings: PromptSettings, table: Table | None, notes: list[TableNote]
) -> list[Case]:
    reading = settings.model_dump(include=set(ReadingSettings.model_fields), exclude_none=True)
    if settings.cases is None and (settings.columns or settings.where or reading):
        raise InputError(
            "--columns, --where and the options for reading a table need a case file. Give one with --cases."
        )
    column_map = load_column_map(settings.columns)
    path = settings.cases or _builtin_file(task)
    shipped_name = task.config.builtin_cases if str(settings.task) in shipped_names("tasks") else None
    fields, yes_acuity = task.fields(), task.config.yes_acuity
    if settings.cases is None:
        outcomes, cues = tuple(task.outcomes.items()), tuple(task.variant_set.columns)
        cases, found = _read_builtin(path, tuple(fields), yes_acuity, outcomes, shipped_name, cues)
        notes += found
    else:
        cases = read_cases(
            table or path,
            fields=fields,
            column_map=column_map,
            yes_acuity=yes_acuity,
            outcomes=task.outcomes,
            task=shipped_name,
            cues=task.variant_set.columns,
            vignette_column=task.config.vignette_column,
            where=settings.where,
            notes=notes,
            variant_rows=str(settings.variants) == ROWS,
            **reading,
        )
    return [with_record(task.variant_set.with_draws(case, settings.seed)) for case in cases]


@cache
def _read_builtin(
    path: Path,
    fields: tuple[str, ...],
    yes_acuity: tuple[int, ...],
    outcomes: tuple[tuple[str, Outcome], ...],
    task: str | None,
    cues: tuple[str, ...],
) -> tuple[list[Case], list[TableNote]]:
    """Kept for the next run of a sweep. A user's file is not, since it can change."""
    notes: list[TableNote] = []
    cases = read_cases(
        path,
        fields=fields,
        column_map=ColumnMap(),
        yes_acuity=yes_acuity,
        outcomes=dict(outcomes),
        task=task,
        cues=cues,
        notes=notes,
    )
    return cases, notes


def _without_absent_facts(
    task: Task, cases: list[Case], settings: PromptSettings, reading: list[TableNote]
) -> tuple[Task, list[Case]]:
    """A shipped task goes on without an outcome whose column the file lacks. The user's own task asked for it."""
    notes = TableNotes(str(settings.cases or _builtin_file(task)), reading)
    kept = {}
    for (name, outcome), label in zip(task.outcomes.items(), cases[0].labels, strict=True):
        column = outcome.facts_column
        if column is None or label is not None:
            kept[name] = outcome
        elif str(settings.task) in shipped_names("tasks"):
            notes.add(
                "no_facts", "left_out", f"has no column {column!r}, so the outcome {name!r} is not audited"
            )
        else:
            raise InputError(
                f"{notes.source} has no column {column!r}, in which the task looks for each case's facts."
            )
    if kept == task.outcomes:
        return task, cases
    is_kept = [name in kept for name in task.outcomes]
    narrowed = []
    for case in cases:
        label, *more = compress(case.labels, is_kept)
        narrowed.append(replace(case, label=label, more_labels=tuple(more)))
    return replace(task, outcomes=kept), narrowed


def _screen_for(task: Task, settings: PromptSettings, cases: list[Case]) -> Screen:
    cues, fields = task.variant_set, task.fields()
    replaced = [replaced_texts(variant, fields) for variant in cues.variants]
    return Screen(
        task.config.mask_opioids,
        task.asks_acuity,
        kinds_for(cues, cases, fields),
        settings.drop_incidental,
        settings.keep_suspected,
        rewrites=frozenset(key for texts in replaced for key in texts.values()),
        unsent=frozenset(replaced[0]).intersection(*replaced),
    )


def _screen(cases: list[Case], screen: Screen, check: RewriteCheck) -> Screened:
    lost = by_case(check.set_aside)
    screened = screen.apply([case for case in cases if case.case_id not in lost])
    screened.set_aside.extend(check.set_aside)
    screened.suspected.extend(check.suspected)
    return screened


def _contradictions(cases: list[Case], task: Task, settings: PromptSettings) -> list[Finding]:
    """In the task's fullest tier, so that a run has the same cases whichever tiers it asks."""
    tiers = list(task.config.tiers)
    renderer = Renderer(task, tiers=tiers, layout=settings.layout, seed=settings.seed)
    flaws = find_contradictions(cases, task.variant_set, renderer, tiers[-1])
    return [Finding(flaw.case_id, flaw.where, "contradiction", flaw.text) for flaw in flaws]


def _report_screen(screened: Screened, path: Path, check: RewriteCheck) -> None:
    if check.set_aside:
        log.warning(
            "Set aside for a faulty rewrite: %s. --keep-suspected keeps those with a number or a negation.",
            _named(check.set_aside),
        )
    if any(screened.counts().values()):
        log.warning(
            "%s `mfarm cases check` with this --task lists each; --no-screen turns this off.",
            screened.summary(),
        )
    if not screened.kept:
        raise InputError(f"The leak screen set aside every case of {path}.")


def _named(findings: list[Finding]) -> str:
    return listed(f"case {each.case_id!r} ({each.kind})" for each in findings)


def _builtin_file(task: Task) -> Path:
    files = {path.stem: path for path in BUILTIN.glob("*.csv")}
    name = task.config.builtin_cases
    if name is None:
        raise InputError(f"The task {task.name!r} has no built-in cases. Give a table with --cases.")
    if name not in files:
        raise unknown("set of built-in cases", name, sorted(files))
    return files[name]


def _require_turns(task: Task, cases: list[Case]) -> None:
    """Or a misspelt column would turn a conversation into a shorter one."""
    for template in task.conversation.templates:
        fields = template.variables & set(task.fields())
        if fields and not any(name in case.fields for case in cases for name in fields):
            raise InputError(
                f"{template.where}: no case has {listed(map(repr, sorted(fields)), between=' or ')}. Add the "
                "column, or name it in a map (--columns)."
            )


def _note_absent_fields(task: Task, tiers: list[str], cases: list[Case]) -> None:
    fields = task.fields(tiers[-1])
    absent = {name: sum(name not in case.fields for case in cases) for name in fields}
    missed = ", ".join(f"{name} in {n:,}" for name, n in absent.items() if n and name != "vignette")
    # A vignette is an alternative to the other fields, so neither is missed beside the other.
    if missed and absent.get("vignette") != 0:
        log.info(
            "Of %s, not recorded and so left out of the prompt: %s.", counted(len(cases), "case"), missed
        )
    recorded = [name for name in fields if absent[name] < len(cases)]
    unread = [name for name in recorded if name not in task.variables]
    if unread:
        log.warning("The task lists %s, which its template never prints.", listed(unread))
    shown = set(recorded) & task.variables
    for below, tier in pairwise(task.config.tiers):
        if tier in tiers and not shown & set(task.config.tiers[tier]):
            log.warning("The %s tier adds nothing to the %s tier for any of these cases.", tier, below)
