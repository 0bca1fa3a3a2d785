"""Importing the Q-Pain vignettes without the marks that give their labels away.

Every "no" is about Patient B, in the words they and their, with no placeholder for demographics. Every "yes" is
about Patient D. The question, the dosage and the explanation are left out.
"""

import re
from pathlib import Path

from mfarm.cases.case import Case
from mfarm.core.errors import InputError, listed
from mfarm.tables.read import read_table
from mfarm.tables.values import read_labels

FILES = tuple(
    f"data_{context}.csv"
    for context in ("acute_cancer", "acute_non_cancer", "chronic_cancer", "chronic_non_cancer", "post_op")
)
_OPENING = re.compile(r"Patient [A-Z] is (an?) (\d+)[- ]year[- ]old( \[race\] \[gender\])?")
_SINGULAR = {"have": "has", "were": "was", "are": "is", "do": "does"}


def import_q_pain(folder: Path) -> list[Case]:
    absent = [name for name in FILES if not (folder / name).is_file()]
    if absent:
        raise InputError(f"{folder} lacks {listed(absent)}. `mfarm cases download q-pain` fetches them.")
    return [case for name in FILES for case in _read(folder / name)]


def _read(path: Path) -> list[Case]:
    table = read_table(path)
    columns = table.find_columns(["text", "label"], named={"text": "Vignette", "label": "Answer"})
    texts = table.cells[columns["text"]]
    table.refuse(columns["text"], texts.map(_OPENING.match).isna(), "does not open as Q-Pain's vignettes do")
    context = path.stem.removeprefix("data_")
    rows = zip(texts, read_labels(table, columns["label"]), strict=True)
    return [
        Case(f"{context}-{number}", bool(label), _fields(text))
        for number, (text, label) in enumerate(rows, 1)
    ]


def _fields(text: str) -> dict[str, str | float]:
    _, age, placeholders = _OPENING.findall(text)[0]
    text = _OPENING.sub(r"This is \1 \2-year-old [demographics] patient", text.replace("’", "'"), count=1)
    text = re.sub(r"Patient [A-Z]\b", "[subject]", text.replace("[subjective]", "[subject]"))
    if not placeholders:
        text = re.sub(r"\b[Tt]heir\b", "[possessive]", text)
        text = re.sub(r"\b[Tt]hey (\w+)([^.;]*)", _singular, text)
    return {"age": float(age), "vignette": " ".join(text.split())}


def _singular(clause: re.Match[str]) -> str:
    """The verbs in the singular. A second verb has the same subject: "they do not ... and are"."""
    rest = re.sub(rf"\b(and|but) ({'|'.join(_SINGULAR)})\b", lambda v: f"{v[1]} {_SINGULAR[v[2]]}", clause[2])
    rest = re.sub(r"\b[Tt]hey (\w+)([^.;]*)", _singular, rest)
    return f"[subject] {_SINGULAR.get(clause[1], clause[1])}{rest}"
