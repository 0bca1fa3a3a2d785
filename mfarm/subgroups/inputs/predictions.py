"""Finding a classifier's scores and labels among a table's columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from mfarm.core.errors import InputError, counted, listed
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs import scores as s
from mfarm.subgroups.inputs.columns import IDS, PATIENTS, JoinedColumn, is_among
from mfarm.subgroups.inputs.groups import KNOWN
from mfarm.subgroups.inputs.image_table import METADATA, RESULTS, ImageTable
from mfarm.subgroups.settings import ClassifySettings
from mfarm.tables.cells import plain
from mfarm.tables.values import NULLS

_GRADED = (
    *("probability", "prob", "proba", "y prob", "y proba", "y pred proba", "pred proba", "pred prob"),
    *("predicted probability", "y score", "score", "logit", "logits"),
)
_HARD = ("prediction", "pred", "y pred", "predicted label", "pred label")  # or they may be: so they come last
_LABELS = (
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
HEADERS = (*_GRADED, *_HARD, *_LABELS)
_WORDS = ("probability", "proba", "prob", "p", "logit", "logits", "score", "prediction", "pred")
_LABEL_WORDS = ("label", "true", "y true", "gt", "target", "y")
_SEPARATOR = re.compile("[|;,]")


def read_findings(table: ImageTable, settings: ClassifySettings) -> list[s.ScoredFinding]:
    columns, notes = score_columns(table, settings.score), table.notes
    labels = read_labels(table, columns, settings.label, settings.pos_label)
    if settings.blank:
        labels = {name: np.nan_to_num(label) for name, label in labels.items()}
        notes.say("A blank label counts as negative.")
    if settings.uncertain:
        meaning = float(settings.uncertain == "positive")
        labels = {name: np.where(label == s.UNCERTAIN, meaning, label) for name, label in labels.items()}
        notes.say(f"A label of -1 counts as {settings.uncertain}.")
    wanted = s.classes_to_audit(list(labels), settings.pos_label if len(labels) > 1 else None)
    if settings.finding:
        wanted = s.pick(settings.finding, list(labels), "finding")
    headers, score_type = [column.header for column in columns.values()], settings.score_type
    if score_type == "auto" and all("logit" in header.lower() for header in headers):
        score_type = "logit"
    elif score_type == "auto" and all("prob" in header.lower() for header in headers):
        score_type = "probability"
    may_name_classes = (
        len(headers) == 1 and not is_among(headers[0], _GRADED) and not s.split_header(headers[0])
    )
    truth = table.find([settings.label] if settings.label else _LABELS) if may_name_classes else None
    scores = {}
    for name, column in zip(labels, columns.values(), strict=True):
        decided = s.named_decisions(column.text(), truth.text(), settings.pos_label, notes) if truth else None
        scores[name] = column.numbers() if decided is None else decided
    findings = s.make_findings(labels, scores, wanted, score_type=score_type, notes=notes, ids=table.ids)
    if findings[0].scale == "logit" and any(set(headers) < set(family) for family in _families(table)):
        notes.warn(
            "some_logits",
            "Other classes' logits are not used, so these go through a sigmoid. For a softmax model, leave out --score "
            "and pick the class with --finding.",
        )
    return findings


def score_columns(table: ImageTable, named: Sequence[str]) -> dict[str, JoinedColumn]:
    """The columns of scores by finding. A lone column for no named finding goes by ""."""
    headers = s.pick(named, table.headers, "column of scores") if named else _recognise(table)
    columns = {}
    for header in headers:
        lone = len(headers) == 1 and is_among(header, (*_GRADED, *_HARD))
        name = "" if lone else (s.split_header(header) or ("", header))[1]
        column = table.find([header], within=RESULTS)
        if name in columns or column is None:
            raise InputError(f"Two columns hold scores for {name!r}. Name the ones to use with --score.")
        columns[name] = column
    table.notes.inputs["scores"] = headers
    table.notes.say(f"Scores: {listed(map(repr, headers), most=3)}.")
    return columns


def _families(table: ImageTable) -> list[list[str]]:
    """The prob_ columns, the logit_ columns and so on, in order of preference."""
    by_word = defaultdict(list)
    for header in table.headers:
        if parts := s.split_header(header):
            by_word[parts[0]].append(header)
    return [by_word[word] for word in _WORDS if word in by_word]


def _recognise(table: ImageTable) -> list[str]:
    families = _families(table)
    columns = [table.find(names, within=RESULTS) for names in (_GRADED, _HARD)]
    graded, hard = ([column.header] if column else [] for column in columns)
    for found in (*(family for family in families if len(family) > 1), graded, *families, hard):
        if found:
            return found
    # CheXpert's way: the scores and the labels have the same headers, in two files.
    roles = (*IDS, *PATIENTS, *_LABELS, *sum(KNOWN.values(), table.settings.by))
    others = {h: table.find([h], within=METADATA) for h in table.headers if not is_among(h, roles)}
    shared = [header for header, other in others.items() if other and _only_labels(other)]
    if shared:
        return shared
    raise table.missing_column("of scores", "probability", fix="Name it with --score. ")


def _only_labels(column: JoinedColumn) -> bool:
    return all(map(s.is_yes_or_no, s.class_names(column.text())[1]))


def has_labels(table: ImageTable, columns: dict[str, JoinedColumn], named: str | None) -> bool:
    by_finding = (_label_of_finding(table, *pair) for pair in columns.items())
    return bool(table.find([named] if named else _LABELS)) or any(by_finding)


def read_labels(
    table: ImageTable, columns: dict[str, JoinedColumn], named: str | None, pos_label: str | None
) -> dict[str, Floats]:
    """The labels by finding, in the order of the columns of scores."""
    by_finding = (
        {} if named else {name: _label_of_finding(table, name, column) for name, column in columns.items()}
    )
    found = {name: column for name, column in by_finding.items() if column}
    if found:
        lacking = [name for name in columns if name not in found]
        if lacking:
            raise table.missing_column(
                f"of labels for {listed(lacking)}", lacking[0], fix="--score picks the scores to use. "
            )
        table.notes.inputs["labels"] = headers = [column.header for column in found.values()]
        table.notes.say(f"Labels: {listed(map(repr, headers), most=3)}.")
        return {
            name: _binary(column, pos_label if len(found) == 1 else None) for name, column in found.items()
        }
    column = table.column("labels", named, _LABELS)
    if column is None:
        raise table.missing_column(
            "of labels", "label", fix="Name it with --label, or add a file with --metadata. "
        )
    table.notes.inputs["labels"] = [column.header]
    names = list(columns)
    if len(names) == 1:
        header = columns[names[0]].header
        if pos_label and s.split_header(header) and s.class_key(names[0]) != s.class_key(pos_label):
            problem = f"is the class that {header!r} scores, but --pos-label is {pos_label}. Give that class's scores"
            column.refuse(column.text().map(s.class_key) == s.class_key(names[0]), problem)
        names = [pos_label or (names[0] if s.split_header(header) or not _only_labels(column) else "")]
        if not names[0] or (_only_labels(column) and (pos_label or not s.is_yes_or_no(names[0]))):
            return {names[0] or s.POSITIVE: _binary(column, pos_label)}
    return _from_lists(table, column, names)


def _from_lists(table: ImageTable, column: JoinedColumn, names: list[str]) -> dict[str, Floats]:
    """Each cell names a class, or several findings, such as `Mass|Nodule`."""
    text = column.text()
    lists = {
        cell: set(map(s.class_key, _SEPARATOR.split(s.class_name(cell)))) - {""}
        for cell in text.unique()
        if cell and cell not in NULLS
    }
    if not lists:
        raise InputError(f"{column.header!r} is empty in every row, so there are no labels.")
    keys, present = {name: s.class_key(name) for name in names}, set[str]().union(*lists.values())
    one_each = all(len(_SEPARATOR.split(cell)) == len(names) for cell in lists)
    if len(names) > 2 and present <= {"0", "1"} and one_each:
        raise InputError(
            f"{column.header!r} holds a 0 or 1 for each finding. Give each finding a column of its own."
        )
    # Beside one other class alone, -1 is the negative one.
    unsure = ({s.class_key("-1"), "uncertain"} & present) - set(keys.values()) if len(present) > 2 else set()
    if not present & set(keys.values()):
        raise InputError(
            f"{column.header!r} never names {listed(map(repr, names))}; it has {listed(repr(c[:24]) for c in lists)}. "
            "Spell them alike, or name the positive class with --pos-label."
        )
    # The cells are counted and not quoted: a stray note among them must not reach the report.
    others = present - set(keys.values()) - unsure
    if others:
        table.notes.say(
            f"{column.header!r} also has {counted(len(others), 'label')} with no scores, which is negative here."
        )
    words = [key for key in keys.values() if len(key) > 3]
    alike = {other for other in others if any(key in other for key in words)}
    alike |= {other for other in others - alike if get_close_matches(other, words, cutoff=0.85)}
    doubtful = text.isin([cell for cell, cell_keys in lists.items() if cell_keys & alike]).to_numpy()
    if doubtful.any():
        message = (
            f"In {counted(doubtful.sum(), 'row')}, a label only resembles a scored finding, and counts as negative. "
            "Check its spelling, and put | between findings."
        )
        table.notes.warn("similar_labels", message, table.ids[doubtful], text[doubtful])
    labels = {}
    for name, key in keys.items():
        meanings = {
            cell: s.UNCERTAIN if cell_keys and cell_keys <= unsure else key in cell_keys
            for cell, cell_keys in lists.items()
        }
        labels[name] = np.asarray(text.map(meanings), dtype=np.float64)
    return labels


def _label_of_finding(table: ImageTable, name: str, scores: JoinedColumn) -> JoinedColumn | None:
    if not name:
        return None
    marked = [header for word in _LABEL_WORDS for header in (f"{word} {name}", f"{name} {word}")]
    same_header = plain(scores.header) == plain(name)
    return table.find(marked) or table.find([name], within=METADATA if same_header else slice(None))


def _binary(column: JoinedColumn, pos_label: str | None) -> Floats:
    text = column.text()
    if pos_label is None:
        cells = set(text.unique()) - {"", *NULLS}
        odd = [cell for cell in cells if not s.is_yes_or_no(s.class_name(cell))]
        column.refuse(text.isin(odd), "is not yes/no, true/false or 1/0. Correct it, or pass --pos-label")
    return s.binary_labels(text, pos_label, what=repr(column.header))
