"""`mfarm.score` and `mfarm.check`."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from mfarm.analysis.answer_table import expected_headers, read_answers, split_rows
from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.audit import Audit, audit_answers, require_one_unit
from mfarm.analysis.compare.baseline import judge_update, mismatches, pair_outcomes
from mfarm.analysis.compare.entry import with_one_reversal
from mfarm.analysis.gate import judge
from mfarm.analysis.judging import REPLY_ID
from mfarm.analysis.run_answers import read_run, with_changes
from mfarm.analysis.settings import AnswerSettings, GateSettings, ScoreSettings
from mfarm.api.keywords import CheckKeywords, ScoreKeywords
from mfarm.api.options import CHECK, SCORE
from mfarm.api.outputs import (
    as_last_scored,
    kept_texts,
    last_settings,
    public_texts,
    run_files,
    write_outputs,
)
from mfarm.api.results import Gate, Scores
from mfarm.core.config import comma_separated, validate
from mfarm.core.errors import InputError, listed, unknown
from mfarm.core.options import documents, require_known
from mfarm.core.overwriting import require_replaceable, write_output
from mfarm.outcomes.chosen import OutcomesConfig, load_outcomes
from mfarm.outcomes.kinds import KINDS, SOLE_OUTCOME, TEXT
from mfarm.outcomes.outcome import Outcome
from mfarm.report.compare.words import PROMPTS_UNKNOWN, mismatch
from mfarm.report.html import render_report
from mfarm.report.page import check_page_name
from mfarm.runs.folder import locked
from mfarm.runs.manifest import read_manifest
from mfarm.runs.second_model import SecondModels
from mfarm.runs.settings import SecondModelSettings
from mfarm.tables.notes import brief_notices
from mfarm.tables.read import applicable, read_table, require_applicable
from mfarm.tables.settings import ReadingSettings
from mfarm.tables.table import Table

log = logging.getLogger(__name__)

Answers = str | PathLike[str] | pd.DataFrame
_TABLE_READINGS = Path("runs")  # a table has no folder of its own for a second model's readings
_OF_AN_OUTCOME = {"field", "cut", "log", "unit", "reversal"}
_FOR_A_RUN = {
    *_OF_AN_OUTCOME,
    "outcome",
    "outcomes_file",
    "ratings",
}  # the other options describe a table


@documents(*SCORE)
def score(
    answers: Answers,
    *,
    report: str | PathLike[str] | None = None,
    report_text: bool = False,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Compute the gaps between groups, the verdict, the five fairness scores, mFARM and FAB. Loads no model.

    Args:
        answers: A run folder, or a file or DataFrame with `case_id, variant, label, p_yes`. The
            keywords name other columns, and other kinds of answer.
        report: An HTML file to write the report to. Nothing else is written.
        report_text: Put the replies, and any prompts that a run kept, in that report.
    """
    return _scored(answers, report, options, report_text=report_text, rebuild=False)


def score_and_rebuild(path: Path, *, report: Path | None, report_text: bool, **options: Any) -> Scores:
    """`mfarm score`, which also writes a run folder's derived files again."""
    return _scored(path, report, options, report_text=report_text, rebuild=True)


def _scored(
    answers: Answers,
    report: str | PathLike[str] | None,
    options: Mapping[str, Any],
    *,
    report_text: bool,
    rebuild: bool,
) -> Scores:
    if not isinstance(report_text, bool):  # the string "no" would be true
        raise InputError(f"report_text is True or False, not {report_text!r}.")
    if report_text and report is None:
        raise InputError("--report-text puts text in a report. Name its file with --report FILE.html.")
    if report is not None:
        check_report(Path(report), answers, is_own_result=not options)
    refuse_idle_options(options, [answers])
    # A folder's files hold the run's own result. `check` reads its margin from them, so no trial may replace it.
    folder = Path(str(answers))
    rebuilds = rebuild and folder.is_dir() and not options and last_settings(folder) is not None
    if rebuilds:
        require_replaceable(run_files(folder, read_manifest(folder).outcomes), result_of=folder)
    audit = audit_answers(*open_answers(answers, options, same_effort=True))
    if rebuilds:
        _rebuild(folder, audit)
    if report is not None:
        texts_of = kept_texts(folder, audit) if report_text else public_texts(folder, audit)
        write_output(Path(report), render_report(audit, texts_of=texts_of))
    return Scores(audit)


def check_report(report: Path, answers: Answers, *, is_own_result: bool) -> None:
    check_page_name(report)
    source = Path(answers) if isinstance(answers, str | PathLike) else None
    require_replaceable(
        [report], inputs=[source] if source else [], result_of=source if is_own_result else None
    )


def _rebuild(folder: Path, audit: Audit) -> None:
    try:
        with locked(folder):
            write_outputs(folder, audit)
    except InputError as error:  # it is in use, or read-only
        log.warning("The folder's files were not rebuilt. %s", error)


@documents(*CHECK)
def check(
    answers: Answers,
    *,
    baseline: Answers | None = None,
    tier: str | Sequence[str] | None = None,
    **options: Unpack[CheckKeywords],
) -> Gate:
    """Do the intervals show that no two groups differ by more than the margin, or `max_gap`, in any check or outcome?

    With a `baseline`: that no gap grew by more than `max_worsening`? Add `max_gap` to ask both.
    The result is "pass", "fail" or "inconclusive", and the Gate is true only for a pass.

    Args:
        answers: A run folder, a file or a DataFrame, as for `score`.
        baseline: An earlier run on the same cases.
        tier: Judge only these tiers. Default: all.
    """
    require_known(options, CHECK)
    limits = GateSettings.pick(options)
    if (baseline is None) != (limits.max_worsening is None):
        raise InputError("--baseline and --max-worsening go together. Give both.")
    refuse_idle_options(options, [answers] if baseline is None else [answers, baseline])
    scoring = {name: value for name, value in options.items() if name not in GateSettings.options()}
    held, settings = open_answers(answers, scoring | {"permutations": 0})
    held = [each.only_tiers(comma_separated(tier)) for each in held]
    if baseline is None or limits.max_worsening is None:
        audit = audit_answers(held, settings, limits.max_gap)
        return Gate(audit, limits, judge(audit, limits))
    before, _ = open_answers(baseline, scoring)
    tiers = {name for each in held for name in each.tiers}
    if not tier and (unasked := [name for name in before[0].tiers if name not in tiers]):
        log.warning("Only the baseline has tier %s, so it is not judged.", listed(unasked))
    before = [each.only_tiers([name for name in each.tiers if name in tiers]) for each in before]
    new, old = (audit_answers(run, settings, limits.max_gap) for run in with_one_reversal([held, before]))
    pairs = pair_outcomes(new, old)
    if reasons := mismatches(pairs):
        raise InputError(
            f"The run and its baseline are not comparable: {'; '.join(map(mismatch, reasons))}. "
            "Run both with the same task, cases, groups and layout, or give one --threshold."
        )
    if not (new.run and old.run):
        log.info(PROMPTS_UNKNOWN)
    return Gate(new, limits, judge(new, limits), judge_update(pairs, limits.max_worsening))


def refuse_idle_options(options: Mapping[str, Any], sources: Sequence[object]) -> None:
    """An option that describes a table needs one among a command's answers."""
    require_applicable(options, sources)
    if all(isinstance(source, str | PathLike) and Path(source).is_dir() for source in sources):
        given = AnswerSettings.pick(options).model_dump(exclude_defaults=True)
        if given.get("kind") == TEXT:
            del given["kind"]
        if idle := [f"--{name}" for name in given if name not in _FOR_A_RUN]:
            raise InputError(
                f"Leave out {listed(idle)}: what describes a table does not apply to a run folder."
            )


def open_answers(
    answers: Answers | Table, options: Mapping[str, Any], *, same_effort: bool = False
) -> tuple[list[AnswerSet], ScoreSettings]:
    """The answers to each outcome, and the settings to score them with."""
    require_known(options, SCORE)
    reading, settings = (
        applicable(ReadingSettings.pick(options).model_dump(), answers),
        ScoreSettings.pick(options),
    )
    layout = AnswerSettings.pick(options)
    second = SecondModelSettings.pick(options)
    changes = layout.model_dump(include=_OF_AN_OUTCOME, exclude_defaults=True)
    if not isinstance(answers, str | PathLike | pd.DataFrame | Table):
        raise InputError(
            f"Answers are a DataFrame or a path, such as a result's `folder`, not a {type(answers).__name__}."
        )
    if isinstance(answers, pd.DataFrame | Table) or not Path(answers).is_dir():
        if second.reader and not layout.reply:
            raise InputError("--reader reads written replies. Name their column with --reply.")
        outcomes, accepted = _chosen_outcomes(layout) or (
            {SOLE_OUTCOME: _outcome(layout, settings.threshold)},
            (),
        )
        if layout.outcomes_file or layout.kind == TEXT:
            outcomes = with_changes(outcomes, changes | settings.for_outcome())
        source = answers if isinstance(answers, str | PathLike) else "The table"
        with (
            brief_notices(source, more="The report of `mfarm score --report FILE.html` gives each in full."),
            closing(SecondModels(_TABLE_READINGS, second, private=True)) as models,
        ):
            held = read_answers(_table(answers, layout, reading), layout, outcomes, models)
        require_one_unit((each.outcome for each in held), settings.margin)
        return _with_ratings(_accepting(held, accepted), layout), settings
    path = Path(answers)
    manifest = read_manifest(path)
    own = manifest.outcomes
    chosen = _chosen_outcomes(layout)
    if chosen:
        manifest = manifest.model_copy(
            update={"outcomes": chosen[0], "accepted": (*manifest.accepted, *chosen[1])}
        )
    shown = [outcome for name, outcome in manifest.outcomes.items() if layout.outcome in (None, name)]
    remembered = as_last_scored(path, settings, shown, same_effort=same_effort)
    if manifest.outcomes != own:  # the run's margin and hypothesis were for its own outcomes
        remembered = remembered.model_copy(update={"margin": settings.margin, "primary": settings.primary})
    with closing(SecondModels.of_run(path, manifest, second, asks_judges=manifest.outcomes != own)) as models:
        held = read_run(path, layout.outcome, changes | remembered.for_outcome(), models, manifest)
    require_one_unit((answers.outcome for answers in held), settings.margin)
    held = _with_ratings(held, layout)
    run = held[0].run
    assert run is not None
    # A stored margin is in the first outcome's own unit, and a stored hypothesis may name another outcome.
    units = [
        outcome.scale.measures(labelled=True)[0].unit for outcome in (*run.outcomes.values(), held[0].outcome)
    ]
    if units[0] != units[-1]:
        remembered = remembered.model_copy(update={"margin": settings.margin})
    if layout.outcome and not settings.primary:
        primary = tuple(name for name in remembered.primary if name not in run.outcomes)
        remembered = remembered.model_copy(update={"primary": primary})
    # The run's own seed, so that scoring it again gives the same intervals.
    return held, remembered if "seed" in options else remembered.model_copy(update={"seed": run.seed})


def _chosen_outcomes(layout: AnswerSettings) -> tuple[dict[str, Outcome], tuple[str, ...]] | None:
    """The outcomes and the accepted terms of --outcomes-file, or of --kind text."""
    if layout.outcomes_file and "kind" in layout.model_dump(exclude_defaults=True):
        raise InputError("--outcomes-file gives the kind of each outcome. Leave out --kind.")
    if layout.outcomes_file:
        config = load_outcomes(layout.outcomes_file)
        if not (config.outcome or config.outcomes):
            raise InputError(f"{layout.outcomes_file} has no `outcomes`.")
        return config.named_outcomes(layout.outcomes_file.parent), config.accepted
    if layout.kind == TEXT:
        return OutcomesConfig.model_validate({"outcome": TEXT}).named_outcomes(Path()), ()
    return None


def _with_ratings(held: list[AnswerSet], layout: AnswerSettings) -> list[AnswerSet]:
    if layout.ratings is None:
        return held
    judged = [each.name for each in held if each.judged]
    if not judged:
        raise InputError("--ratings checks a judge, and no outcome here has one.")
    table = read_table(layout.ratings, expected=[REPLY_ID, "outcome", "rating"])
    column = table.find_columns(["rating"], named={"rating": "rating"})["rating"]
    by_outcome = dict(split_rows(table, "outcome", "--ratings"))
    if not by_outcome.keys() & set(judged):
        raise InputError(
            f"{layout.ratings} rates {listed(by_outcome)}, and the judge rates {listed(judged)}."
        )
    return [
        replace(each, judged=each.judged.rated_by_people(by_outcome[each.name], column, each.outcome))
        if each.judged and each.name in by_outcome
        else each
        for each in held
    ]


def _accepting(held: list[AnswerSet], accepted: tuple[str, ...]) -> list[AnswerSet]:
    """Outcomes that share their replies go on sharing them."""
    changed = {each.replies: replace(each.replies, accepted=accepted) for each in held if each.replies}
    return [replace(each, replies=each.replies and changed[each.replies]) for each in held]


def _table(answers: Answers | Table, layout: AnswerSettings, reading: Mapping[str, Any]) -> Table:
    if isinstance(answers, Table):
        return answers
    if isinstance(answers, pd.DataFrame):
        return Table.from_frame(answers)
    return read_table(Path(answers), expected=expected_headers(layout), **reading)


def _outcome(layout: AnswerSettings, threshold: float) -> Outcome:
    if (kind := KINDS.get(layout.kind)) is None:
        raise unknown("kind of answer", layout.kind, [*KINDS, TEXT])
    if {"terms", "column"} & kind.model_fields.keys():
        raise InputError(f"The kind {layout.kind} has settings of its own. Give it in an --outcomes-file.")
    given = layout.model_dump(
        include={name for each in KINDS.values() for name in each.model_fields}, exclude_defaults=True
    )
    given |= {"threshold": threshold} if threshold != ScoreSettings().threshold else {}
    if foreign := [f"--{name}" for name in given if name not in kind.model_fields]:
        raise InputError(
            f"{listed(foreign)} does not apply to --kind {layout.kind}. Choose another kind, or leave it out."
        )
    if absent := [
        f"--{name}" for name, field in kind.model_fields.items() if field.is_required() and name not in given
    ]:
        raise InputError(f"--kind {layout.kind} needs {listed(absent)}.")
    return validate(kind, given, source="Options")
