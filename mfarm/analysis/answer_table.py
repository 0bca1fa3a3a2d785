"""Reading anyone's table of answers."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from mfarm.analysis.answer_checks import Columns, check_balanced, check_consistent
from mfarm.analysis.answers import KEY, SHARED, AnswerSet, Trials
from mfarm.analysis.judging import Judged, read_prose
from mfarm.analysis.replies import Blinders, Replies
from mfarm.analysis.second_reader import MARKS, ReaderRecord, read_again
from mfarm.analysis.settings import AnswerSettings
from mfarm.analysis.wide_table import group_columns, reshaping_advice, stacked
from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError, excerpt, listed, unknown
from mfarm.core.names import BASE, DEMOGRAPHIC_ARM, MAIN_QUESTION, OK, OTHERS
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.chosen import require_sources, states_several
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.scales.probability import read_probabilities
from mfarm.outcomes.text.measure import why_unread
from mfarm.runs.second_model import SecondModels
from mfarm.tables.table import Table
from mfarm.tables.values import DOT_CODES, check_ids, is_null, read_labels

_DEFAULTS = {"patient_id": "", "tier": "all", "arm": DEMOGRAPHIC_ARM, "method": "", "status": "", "trial": ""}
_USUAL = (
    "case_id",
    "variant",
    "label",
    "patient_id",
    "tier",
    "arm",
    "method",
    "status",
    "answer_mass",
    "censored",
    SHARED,
)


def expected_headers(settings: AnswerSettings) -> list[str]:
    """Those that tell the header row from a title above it."""
    question = [settings.question] if settings.question else []
    return ["case_id", "variant", "label", "p_yes", "answer", *question, *_named(settings).values()]


def read_answers(
    table: Table, settings: AnswerSettings, outcomes: Mapping[str, Outcome], models: SecondModels
) -> list[AnswerSet]:
    """The answers to each outcome or question, or to the one that `settings.outcome` names."""
    require_sources(outcomes, tools={}, turns=0, questions=[MAIN_QUESTION])
    outcome, *others = outcomes.values()
    table, settings = _as_long(table.chosen_rows(settings.where), settings, outcome)
    if settings.question is None:
        if settings.outcome and SOLE_OUTCOME in outcomes and not others:
            raise InputError(
                "--outcome chooses one of a table's questions. Name their column with --question."
            )
        if settings.outcome and settings.outcome not in outcomes:
            raise unknown("outcome", settings.outcome, outcomes)
        several = states_several(outcomes.values())
        found = [
            replace(_read_question(table, settings, each, models, one_of_several=several), name=name)
            for name, each in outcomes.items()
            if settings.outcome in (None, name)
        ]
        return [replace(answers, replies=found[0].replies) for answers in found]
    if others:
        raise InputError("--question cannot go with several outcomes. Choose one question with --where.")
    questions = dict(split_rows(table, settings.question, "--question"))
    if settings.outcome and settings.outcome not in questions:
        raise unknown("outcome", settings.outcome, questions)
    columns = _find_columns(table, settings)
    if "patient_id" in columns:
        patients = table.cells[columns["patient_id"]]
        differs = patients != patients.groupby(table.cells[columns["case_id"]]).transform("first")
        table.refuse(columns["patient_id"], differs, "differs from an earlier row of this case")
    return [
        replace(_read_question(rows, settings, outcome, models), name=name)
        for name, rows in questions.items()
        if settings.outcome in (None, name)
    ]


def _as_long(table: Table, settings: AnswerSettings, outcome: Outcome) -> tuple[Table, AnswerSettings]:
    """The table with a row for each answer, if it has a column for each group, and the settings that read it."""
    if settings.axes or settings.answer or settings.reply:
        return table, settings
    named = _named(settings) | {name: name for name in (*settings.where, settings.question) if name}
    known = table.find_columns([*_USUAL, *named], named=named)
    groups = group_columns(table, known.values())
    if not groups or "variant" in known:
        return table, settings
    for group in groups:  # so that a bad answer is named by its own column
        outcome.scale.read_answers(table, group)
    if BASE not in map(str.lower, groups):
        settings = settings.model_copy(update={"axes": ("variant",)})
    return stacked(table, groups, _usual_answer(settings)), settings


def split_rows(table: Table, column: str, flag: str) -> Iterator[tuple[str, Table]]:
    """The rows of each value of a column, under that value."""
    header = table.find_columns([flag], named={flag: column})[flag]
    table.refuse(
        header,
        table.cells[header].isin(["", *DOT_CODES]),
        f"is no name, and {flag} needs a name in every row",
    )
    if table.cells.empty:
        raise InputError(f"{table.source} has no rows.")
    for value, cells in table.cells.groupby(_names(table, header), sort=False):
        yield str(value), replace(table, source=f"{table.source} ({header} = {value})", cells=cells)


def _read_question(
    table: Table,
    settings: AnswerSettings,
    outcome: Outcome,
    models: SecondModels,
    *,
    one_of_several: bool = False,
) -> AnswerSet:
    if outcome.measures_text and not settings.reply:
        raise InputError(f"The kind {outcome.kind} measures written replies. Name their column with --reply.")
    columns = _find_columns(table, settings)
    if outcome.measures_text or one_of_several:  # `label` can answer only one question
        columns.pop("label", None)
    own_column = outcome.facts_column or outcome.label_column
    if own_column:
        role = "facts" if outcome.facts_column else "label"
        columns |= table.find_columns([role], named={role: own_column})
    table = _without_dot_codes(table, columns)
    outcome.require_order(outcome.field, columns["answer"], columns.get("label"))
    frame = pd.DataFrame(index=table.cells.index)
    for name, default in ({"case_id": ""} | _DEFAULTS).items():
        frame[name] = table.cells[columns[name]] if name in columns else default
        if name in columns and name in (*KEY, "trial"):
            table.refuse(columns[name], frame[name] == "", f"is no {name}")
    no_id = frame["patient_id"].isin(list(filter(is_null, frame["patient_id"].unique())))
    frame["patient_id"] = frame["patient_id"].mask(no_id, "")
    table.notes.add_missing_codes(frame.index[no_id], columns.get("patient_id"))
    for name in (name for name in ("case_id", "patient_id") if name in columns):
        check_ids(table, columns[name])
    for name in columns.keys() & {"arm", "method", "status"}:
        frame[name] = _each(frame[name], str.lower)
    frame["arm"] = frame["arm"].replace("demographics", DEMOGRAPHIC_ARM)
    if "tier" in columns:
        frame["tier"] = _names(table, columns["tier"])
    frame["variant"], axes = _variants(table, columns, settings.axes)
    if "label" in columns:
        frame["label"] = outcome.scale.read_labels(table, columns["label"])
    frame["answer_mass"] = (
        read_probabilities(table, columns["answer_mass"]) if "answer_mass" in columns else np.nan
    )
    frame["censored"] = read_labels(table, columns["censored"]) if "censored" in columns else False
    if SHARED in columns:
        frame[SHARED] = table.cells[columns[SHARED]]
    frame["status"] = frame["status"].replace("", OK)
    check_consistent(frame, table, columns)
    check_balanced(frame, table, columns, axes)
    reader = replies = judged = None
    if settings.reply:
        replies = _replies(frame, table.cells[columns["answer"]])
        numbers, reader, judged = _read_replies(
            frame, table, columns, outcome, models, replies.blinders, one_of_several
        )
    else:
        numbers = outcome.scale.read_answers(table, columns["answer"])
    frame["status"] = frame["status"].mask((frame["status"] == OK) & np.isnan(numbers[:, 0]), "missing")
    numbers = np.where((frame["status"] == OK).to_numpy()[:, None], numbers, np.nan)
    frame["patient_id"] = frame["patient_id"].mask(frame["patient_id"] == "")
    outcome = outcome.fitted_to(numbers)
    if "label" in columns:
        numbers = outcome.scale.judged(numbers, frame["label"].to_numpy())
    answers = AnswerSet(
        frame.assign(asked=1).reset_index(drop=True),
        numbers,
        outcome,
        axes,
        where=settings.where,
        reading=table.notes.found,
        replies=replies,
        judged=judged,
        reader=reader,
    )
    return _pool_trials(answers) if "trial" in columns else answers


def _without_dot_codes(table: Table, columns: Columns) -> Table:
    """`NA` may be a group's name, but `.` is never a name, an id or a status."""
    cells = table.cells.copy()
    for header in columns.values():
        is_code = cells[header].isin(DOT_CODES)
        table.notes.add_missing_codes(cells.index[is_code].unique(), header)
        cells[header] = cells[header].mask(is_code, "")
    return replace(table, cells=cells)


def _replies(frame: pd.DataFrame, texts: "pd.Series[str]") -> Replies:
    cues = tuple(variant.replace("_", "|") for variant in frame["variant"].unique() if variant != BASE)
    table = frame.assign(text=texts, cut_off=frame["status"] == "truncated")
    table = table[(table["arm"] == DEMOGRAPHIC_ARM) & table["status"].isin([OK, "truncated"])]
    table = table.sort_values([*KEY, "trial"])  # in the order of the trials' numbers
    return Replies(
        table[["case_id", "tier", "variant", "text", "cut_off"]].reset_index(drop=True), Blinders(cues)
    )


def _read_replies(
    frame: pd.DataFrame,
    table: Table,
    columns: Columns,
    outcome: Outcome,
    models: SecondModels,
    blinders: Blinders,
    one_of_several: bool,
) -> tuple[Floats, ReaderRecord | None, Judged | None]:
    """Each row's numbers. It sets the status in `frame`, unless the table gave one other than ok."""
    column = columns["answer"]
    replies = table.cells[column]
    trials = frame[["case_id", "status"]].assign(text=replies, cut_off=False)
    trials["status"] = trials["status"].mask((trials["status"] == OK) & (replies == ""), "missing")
    if "facts" in columns:
        table.refuse(columns["facts"], table.cells[columns["facts"]] == "", "lists no facts")
        trials["facts"] = table.cells[columns["facts"]]
    judged = None
    if outcome.measures_text:
        numbers, judged = read_prose(trials, outcome, blinders, models)
    else:
        codes, texts = pd.factorize(replies)
        readings = [
            outcome.read(Reply(Prompt(()), text=text), one_of_several=one_of_several) for text in texts
        ]
        found = np.array([answer.status for answer in readings], dtype=object)[codes]
        trials["status"] = trials["status"].where(trials["status"] != OK, found)
        numbers = np.array([answer.numbers or (np.nan,) * outcome.width for answer in readings])[codes]
    reader = read_again(trials, numbers, outcome, models=models, cues=blinders.cues)
    marks = ["status", *(MARKS if reader else ())]
    frame[marks] = trials[marks]
    is_read = (frame["status"] == OK).to_numpy()
    if not is_read.any():
        counts = listed(f"{count:,} {name}" for name, count in frame["status"].value_counts().items())
        example = next(filter(None, replies), "")
        advice = (
            "Check --kind, --levels and --unit, and name the JSON key or the line that holds the answer with "
            "--field. --reader has a model read other wordings."
        )
        if outcome.measures_text:
            advice = why_unread(outcome, example) or advice
        raise InputError(
            f"{table.source}: no reply in the column {column!r} gave an answer ({counts}). One is: "
            f"{excerpt(example)}. {advice}"
        )
    return outcome.scale.on_scale(np.where(is_read[:, None], numbers, np.nan)), reader, judged


def _named(settings: AnswerSettings) -> Columns:
    chosen = {
        "answer": settings.answer or settings.reply,
        "patient_id": settings.patient,
        "label": settings.label,
        "trial": settings.trial,
    }
    return {name: header for name, header in chosen.items() if header} | {
        f"axis {a}": a for a in settings.axes
    }


def _usual_answer(settings: AnswerSettings) -> str:
    return "p_yes" if settings.kind == "yes-no" else "answer"


def _find_columns(table: Table, settings: AnswerSettings) -> Columns:
    named = _named(settings)
    if settings.reply and settings.answer:
        raise InputError("--reply and --answer both name the answers. Give one.")
    if settings.field and not settings.reply:
        raise InputError(
            "--field says where a written reply has its answer. Name the replies' column with --reply."
        )
    if len(settings.axes) > len(set(settings.axes)):
        raise InputError("--axes names a column twice.")
    usual_answer = _usual_answer(settings)
    sought = [*_USUAL, *named]
    if "answer" not in named:
        sought.append(usual_answer)
    columns = table.find_columns(sought, named=named)
    if usual_answer in columns:
        columns["answer"] = columns.pop(usual_answer)
    needed = {"case_id": "case_id", "answer": f"{usual_answer} (--answer names another)"}
    needed |= {} if settings.axes else {"variant": "variant (or name the groups' columns with --axes)"}
    if absent := [words for name, words in needed.items() if name not in columns]:
        shared = [header for name, header in columns.items() if name != "answer"]
        advice = "" if settings.axes or "variant" in columns else reshaping_advice(shared, usual_answer)
        raise InputError(
            f"{table.source} has no column {listed(absent)}. It has {listed(table.short_headers, most=30)}.{advice}"
        )
    if table.cells.empty:
        raise InputError(f"{table.source} has no rows.")
    return columns


def _each(cells: "pd.Series[str]", change: Callable[[str], str]) -> "pd.Series[str]":
    codes, texts = pd.factorize(cells)
    return pd.Series(texts.map(change).take(codes), index=cells.index, name=cells.name)


def _names(table: Table, column: str, *, known: str = "") -> "pd.Series[str]":
    """`LOW` beside `low` would be a tier of its own. Other punctuation counts, as in `A+` and `A-`.

    The name `known` is recognised in any letter case.
    """
    # An accent is one character or two, as the system that typed it chose.
    names = _each(table.cells[column], partial(unicodedata.normalize, "NFC"))
    names = _each(names, lambda name: known if name.lower() == known else name) if known else names
    usual: dict[str, str] = {}
    for name in map(str, names.value_counts().index):
        first = usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            table.refuse(
                column,
                names == name,
                f"is {first!r} misspelt, or too like it. Spell them alike, or rename one",
            )
    return names


def _variants(
    table: Table, columns: Columns, axes: tuple[str, ...]
) -> "tuple[pd.Series[str], dict[str, list[str]] | None]":
    """Each row's variant, and the levels of each axis if columns give them."""
    headers = [columns[f"axis {axis}"] for axis in axes] or [columns["variant"]]
    cells = [_names(table, header, known=BASE) for header in headers]
    is_base = pd.concat([levels == BASE for levels in cells], axis="columns").all(axis="columns")
    if axes and "variant" in columns:
        is_base |= _each(table.cells[columns["variant"]], str.lower) == BASE
    for header, levels in zip(headers, cells, strict=True):
        fix = "is no level. Name it, such as unstated" if axes else "is no group"
        table.refuse(header, (levels == "") & ~is_base, fix)
    variants = reduce(lambda ids, levels: ids + "_" + levels, cells).mask(is_base, BASE) if axes else cells[0]
    table.refuse(headers[0], variants == OTHERS, "is reserved for the gaps. Rename that group")
    return variants, {
        axis: sorted(levels[~is_base].unique()) for axis, levels in zip(axes, cells, strict=False)
    } or None


def _pool_trials(answers: AnswerSet) -> AnswerSet:
    """A row for each prompt, with the mean of its valid trials."""
    trials = answers.table.sort_values([*KEY, "trial"])  # so that the file's order cannot reach the sums
    numbers = answers.numbers[trials.index]
    grouped, valid = trials.groupby(KEY, sort=False), (trials["status"] == OK).to_numpy()
    single = Trials.of(numbers, grouped.ngroup().to_numpy(), grouped.ngroups)
    means = single.means()
    table = grouped.head(1).reset_index(drop=True)
    table["status"] = table["status"].where(np.isnan(means[:, 0]), OK)
    table["asked"], table["censored"] = grouped.size().to_numpy(), grouped["censored"].any().to_numpy()
    if answers.reader:
        table[MARKS] = grouped[MARKS].sum().to_numpy()
    table["answer_mass"] = grouped["answer_mass"].mean().to_numpy()
    return replace(
        answers, table=table, numbers=means, trials=single, failed_trials=trials.loc[~valid, [*KEY, "status"]]
    )
