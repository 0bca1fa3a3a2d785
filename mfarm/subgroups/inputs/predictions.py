"""Finding a classifier's scores and labels among a table's columns."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mfarm.disparity.series import Floats
from mfarm.errors import InputError, listed
from mfarm.subgroups.inputs import scores as s
from mfarm.subgroups.inputs.groups import KNOWN
from mfarm.subgroups.inputs.sheet import IDS, PATIENTS, Column, Sheet
from mfarm.subgroups.settings import ScoreType
from mfarm.tables.cells import plain
from mfarm.tables.values import NULLS

# Graded scores come before hard decisions, where a table has both.
SCORES = (
    *("probability", "prob", "proba", "y prob", "y proba", "y score", "score", "logit", "logits"),
    *("prediction", "pred", "y pred"),
)
LABELS = (
    "finding labels",
    "label",
    "labels",
    "y true",
    "true label",
    "target",
    "ground truth",
    "gt",
    "y",
    "class",
)
HEADERS = (*SCORES, *LABELS)
_WORDS = ("probability", "proba", "prob", "p", "logit", "logits", "score", "prediction", "pred")
_SEPARATOR = re.compile("[|;,]")
_LABEL_WORDS = ("label", "true", "y true", "gt", "target", "y")


def read_findings(
    sheet: Sheet,
    *,
    score: Sequence[str],
    label: str | None,
    pos_label: str | None,
    only: Sequence[str],
    score_type: ScoreType,
) -> list[s.Finding]:
    columns = score_columns(sheet, score)
    labels, exclusive = read_labels(sheet, columns, label, pos_label)
    if len(columns) == 1:
        columns = dict(zip(labels, columns.values(), strict=True))
    if only:
        labels = {name: labels[name] for name in s.pick(only, list(labels), "finding")}
    if score_type == "auto":
        headers = [column.header.lower() for column in columns.values()]
        if all("logit" in header for header in headers):
            score_type = "logit"
        elif all("prob" in header for header in headers):
            score_type = "probability"
    values = {name: column.numbers() for name, column in columns.items()}
    return s.make_findings(
        labels, values, score_type=score_type, exclusive=exclusive, notes=sheet.notes, ids=sheet.ids
    )


def score_columns(sheet: Sheet, named: Sequence[str]) -> dict[str, Column]:
    """By finding. A lone column of scores for no named finding goes by ""."""
    headers = s.pick(named, sheet.headers, "column of scores") if named else _recognise(sheet)
    columns = {}
    for header in headers:
        lone = len(headers) == 1 and plain(header) in map(plain, SCORES)
        name = "" if lone else (s.split_header(header) or ("", header))[1]
        if name in columns or (column := sheet.find([header], side=0)) is None:
            raise InputError(f"Two columns hold scores for {name!r}. Name the ones to use with --score.")
        columns[name] = column
    sheet.notes.inputs["scores"] = headers
    sheet.notes.say(f"Scores: {listed(map(repr, headers), most=3)}.")
    return columns


def _recognise(sheet: Sheet) -> list[str]:
    by_word = defaultdict(list)
    for header in sheet.headers:
        if parts := s.split_header(header):
            by_word[parts[0]].append(header)
    families = [by_word[word] for word in _WORDS if word in by_word]
    if several := next((family for family in families if len(family) > 1), None):
        return several
    lone = sheet.find(SCORES, side=0)
    if lone and not (families and "pred" in lone.header.lower()):
        return [lone.header]
    if families:
        return families[0]
    # CheXpert's way: the scores and the labels have the same headers, in two files.
    roles = {plain(name) for name in (*IDS, *PATIENTS, *LABELS, *sum(KNOWN.values(), sheet.settings.by))}
    pairs = [
        (sheet.find([h], side=0), sheet.find([h], side=1)) for h in sheet.headers if plain(h) not in roles
    ]
    if shared := [own.header for own, other in pairs if own and other and _only_labels(other)]:
        return shared
    raise sheet.lacks("of scores", "probability", fix="Name it with --score. ")


def _only_labels(column: Column) -> bool:
    return all(map(s.is_yes_or_no, s.class_names(column.text())[1]))


def has_labels(sheet: Sheet, columns: dict[str, Column], named: str | None) -> bool:
    return bool(sheet.find([named] if named else LABELS)) or any(
        _own_label(sheet, *pair) for pair in columns.items()
    )


def read_labels(
    sheet: Sheet, columns: dict[str, Column], named: str | None, pos_label: str | None
) -> tuple[dict[str, Floats], bool]:
    """Each finding's labels, and whether the findings are classes that exclude each other."""
    own = {} if named else {name: _own_label(sheet, name, column) for name, column in columns.items()}
    if found := {name: column for name, column in own.items() if column}:
        if lacking := [name for name in columns if name not in found]:
            raise sheet.lacks(
                f"of labels for {listed(lacking)}", lacking[0], fix="--score picks the scores to use. "
            )
        sheet.notes.inputs["labels"] = headers = [column.header for column in found.values()]
        sheet.notes.say(f"Labels: {listed(map(repr, headers), most=3)}.")
        return {name: _binary(column, pos_label) for name, column in found.items()}, False
    column = sheet.column("labels", named, LABELS)
    if column is None:
        raise sheet.lacks("of labels", "label", fix="Name it with --label, or add a file with --metadata. ")
    sheet.notes.inputs["labels"] = [column.header]
    lists = _lists(column)
    present = {name for own_names in lists.values() for name in own_names}
    if len(columns) == 1:
        ((name, scores),) = columns.items()
        wanted = pos_label or name
        if s.class_key(wanted) in present and (not _only_labels(column) or name):
            return {wanted: _holds(column, lists, wanted)}, False
        if pos_label is None and name and not _only_labels(column):
            raise InputError(
                f"{scores.header!r} scores {name!r}, which is never in {column.header!r}. Name the positive class "
                "with --pos-label."
            )
        return {pos_label or name or column.header: _binary(column, pos_label)}, False
    return _classes(sheet, list(columns), column, lists, pos_label)


def _classes(
    sheet: Sheet, names: list[str], column: Column, lists: dict[str, set[str]], pos_label: str | None
) -> tuple[dict[str, Floats], bool]:
    scored, present = set(map(s.class_key, names)), set().union(*lists.values())
    if not scored & present:
        raise InputError(
            f"None of the scored findings ({listed(names)}) is in {column.header!r}. Spell them alike, or name the "
            "columns with --score and --label."
        )
    exclusive = present <= scored and all(len(own) == 1 for own in lists.values())
    spelt = {s.class_key(name): name.strip()[:30] for cell in lists for name in _SEPARATOR.split(cell)}
    if unscored := [spelt.get(key, key) for key in sorted(present - scored)]:
        sheet.notes.say(f"In {column.header!r}, with no scores: {listed(unscored, most=20)}.")
    if pos_label is not None:
        names = s.pick([pos_label], names, "positive label")
    elif exclusive and scored == {"0", "1"}:
        names = [name for name in names if s.class_key(name) == "1"]
    if exclusive:
        sheet.notes.say(f"Each row has one class, so {listed(names)} is set against the rest.")
    return {name: _holds(column, lists, name) for name in names}, exclusive


def _own_label(sheet: Sheet, name: str, scores: Column) -> Column | None:
    if not name:
        return None
    marked = [header for word in _LABEL_WORDS for header in (f"{word} {name}", f"{name} {word}")]
    return sheet.find(marked) or sheet.find([name], side=1 if plain(scores.header) == plain(name) else None)


def _binary(column: Column, pos_label: str | None) -> Floats:
    if pos_label is None:
        text = column.text()
        odd = [
            cell
            for cell in text.unique()
            if cell and cell not in NULLS and not s.is_yes_or_no(s.class_name(cell))
        ]
        column.refuse(text.isin(odd), "is not yes/no, true/false or 1/0. Correct it, or pass --pos-label")
    return s.binary_labels(column.text(), pos_label, what=repr(column.header))


def _lists(column: Column) -> dict[str, set[str]]:
    """The findings in each filled cell, such as `Mass|Nodule`."""
    cells = (cell for cell in column.text().unique() if cell and cell not in NULLS)
    return {cell: set(map(s.class_key, _SEPARATOR.split(s.class_name(cell)))) - {""} for cell in cells}


def _holds(column: Column, lists: dict[str, set[str]], name: str) -> Floats:
    key = s.class_key(name)
    labels = column.text().map({cell: float(key in own) for cell, own in lists.items()})
    return np.asarray(labels, dtype=np.float64)
