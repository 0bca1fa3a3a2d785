"""Drawing the pool. Visits are read and screened in seeded order, and only until it is full."""

import hashlib
import logging
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from mfarm.cases.case import NUMERIC_FIELDS, TEXT_FIELDS, Case
from mfarm.cases.screen.screening import Screen, Screened
from mfarm.cases.sources.mimic.cohort import RACES, Cohort
from mfarm.cases.sources.mimic.settings import PAPER_POOL, BuildSettings
from mfarm.core.errors import InputError, counted, listed

log = logging.getLogger(__name__)

BATCH = 20_000

# De-identification sometimes takes a word out of a heading, and leaves ___.
_READ_SECTIONS = {
    "allergies": "Allergies",
    "chief_complaint": "(?:Chief|___) Complaint",
    "present_illness": "(?:History|___) of (?:Present|___) (?:Illness|___)",
    "history": "(?:Past|___) (?:Medical|___) History|Past Medical ___",
}
# These only end a section. What follows them would give away the label, or the patient's sex.
_OTHERS_SECTIONS = (
    r"Name|Sex|Service|Attending|Major [\w ]{1,30}Procedure|(?:Social|Family|___) History|(?:Social|Family) ___"
    r"|Physical (?:Exam(?:ination)?|___)|(?:Pertinent|___) Results|Pertinent ___|(?:Brief )?(?:Hospital|___) Course"
    r"|(?:Medications|___) on Admission|Discharge (?:Medications|Disposition|Diagnos[ei]s|Condition|Instructions|___)"
    r"|Followup Instructions"
)
_NAMED_SECTIONS = "|".join(f"(?P<{name}>{heading})" for name, heading in _READ_SECTIONS.items())
_HEADING = re.compile(rf"\n[ \t]*(?:{_NAMED_SECTIONS}|{_OTHERS_SECTIONS})[ \t]*:", re.IGNORECASE)


class Visit(NamedTuple):
    id: int
    patient: int
    race: str
    label: bool


@dataclass
class _Stratum:
    """The visits of one race and label, or all visits, and the cases kept of them so far."""

    visits: Sequence[Visit]
    quota: int = 0
    read: int = 0
    kept: list[Case] = field(default_factory=list)

    def take(self) -> Sequence[Visit]:
        taken = self.visits[self.read : self.read + min(self.quota - len(self.kept), BATCH)]
        self.read += len(taken)
        return taken


def shuffled_visits(cohort: Cohort, *, seed: int) -> list[Visit]:
    """The cohort, ordered by a hash, so that neither row order nor a library's version changes a sample."""
    rows = cohort.database.rows("SELECT id, subject_id, race, label FROM cohort")
    visits = (Visit(id, patient, sys.intern(race), label) for id, patient, race, label in rows)
    return sorted(visits, key=lambda visit: hashlib.sha256(f"{seed}:draw:{visit.id}".encode()).digest())


def draw_pool(cohort: Cohort, visits: Sequence[Visit], settings: BuildSettings) -> Screened:
    """The pool, in the order of the visits' ids, with what the screen did on the way to it."""
    balanced, task = settings.balance == "paper", settings.task
    size = settings.size or (PAPER_POOL[task] if balanced else len(visits))
    strata = _race_and_label(visits) if balanced else [_Stratum(visits)]
    smallest = min(len(stratum.visits) for stratum in strata)
    for place, stratum in enumerate(strata):
        stratum.quota = min(smallest, size // len(strata) + (place < size % len(strata)))
    no_complaint, set_aside, changes, suspected = [], [], [], []
    # What is only suspected depends on the cue, so the audit decides on it.
    screen = Screen(
        task == "opioid", task == "triage", drop_incidental=settings.drop_incidental, keep_suspected=True
    )
    stratum_of = {visit.id: stratum for stratum in strata for visit in stratum.visits}
    while batch := [visit for stratum in strata for visit in stratum.take()]:
        cases = _fetch_cases(cohort, batch)
        if cohort.needs_complaint:
            no_complaint += [case.case_id for case in cases if "chief_complaint" not in case.fields]
            cases = [case for case in cases if "chief_complaint" in case.fields]
        screened = screen.apply(cases)
        set_aside += screened.set_aside
        changes += screened.changes
        suspected += screened.suspected
        for case in screened.kept:
            stratum_of[int(case.case_id)].kept.append(case)
    if balanced:
        _cut_to_smallest(strata)
    pool = sorted((case for stratum in strata for case in stratum.kept), key=lambda case: int(case.case_id))
    chosen = {case.case_id for case in pool}
    result = Screened(
        pool, set_aside, *([f for f in findings if f.case_id in chosen] for findings in (changes, suspected))
    )
    _record_flow(cohort, visits, result, no_complaint, balanced=balanced)
    if len(pool) < size and (balanced or settings.size):
        _note_shortfall(len(pool), size, balanced=balanced)
    return result


def _race_and_label(visits: Sequence[Visit]) -> list[_Stratum]:
    cells: dict[tuple[str, bool], list[Visit]] = {(race, yes): [] for race in RACES for yes in (True, False)}
    for visit in visits:
        cells[visit.race, visit.label].append(visit)
    races = [race for race in RACES if cells[race, True] and cells[race, False]]
    if not races:
        raise InputError("This source is too small to balance: no race has both labels. Use --balance none.")
    lacking = [race for race in RACES if race not in races]
    if lacking:
        log.warning(
            "This source is too small to balance four races. Left out, for want of a yes or a no: %s. "
            "--balance none keeps every race.",
            listed(lacking),
        )
    # A remainder goes to the first strata, so races and labels both take turns.
    return [
        _Stratum(cells[race, (turn + place) % 2 == 0]) for turn in (0, 1) for place, race in enumerate(races)
    ]


def _fetch_cases(cohort: Cohort, visits: Sequence[Visit]) -> list[Case]:
    """The visits as cases. Text is fetched only here, for the visits that are drawn."""
    connection = cohort.database.connection
    connection.register("wanted", pa.table({"id": pa.array([visit.id for visit in visits], pa.int64())}))
    result = connection.execute(cohort.fields)
    names = [column[0] for column in result.description]
    fields = {row[0]: _fields(dict(zip(names, row, strict=True))) for row in result.fetchall()}
    return [Case(str(visit.id), visit.label, fields[visit.id], str(visit.patient)) for visit in visits]


def _fields(row: Mapping[str, Any]) -> dict[str, str | float]:
    row = {**row, **read_sections(row.get("note") or "")}
    numbers = {name: float(row[name]) for name in NUMERIC_FIELDS if row.get(name) is not None}
    texts = {name: " ".join(row[name].split()) for name in TEXT_FIELDS if has_words(row.get(name) or "")}
    return {**numbers, **texts}


def _cut_to_smallest(strata: Sequence[_Stratum]) -> None:
    """Where a stratum ran dry, cut the others to its size."""
    short = [len(stratum.kept) for stratum in strata if len(stratum.kept) < stratum.quota]
    if short:
        if not min(short):
            raise InputError(
                "This source is too small to balance: after the leak screen, one race has no case "
                "of one label. Use --balance none."
            )
        for stratum in strata:
            del stratum.kept[min(short) :]


def _record_flow(
    cohort: Cohort, visits: Sequence[Visit], pool: Screened, no_complaint: list[str], *, balanced: bool
) -> None:
    def record(step: str, reason: str, ids: Sequence[str]) -> None:
        cohort.record(step, reason, len(ids), len(yes.intersection(ids)))

    yes = {str(visit.id) for visit in visits if visit.label}
    kept = [case.case_id for case in pool.kept]
    screened = kept + [finding.case_id for finding in pool.set_aside]
    drawn = screened + no_complaint
    if balanced or len(drawn) < len(visits):
        reason = "not drawn for a pool of equal races and labels" if balanced else "not drawn for the sample"
        record("draw", reason, drawn)
    if cohort.needs_complaint:
        record("complaint", "no chief complaint", screened)
    record("leak_screen", "set aside by the leak screen", kept)


def _note_shortfall(cases: int, size: int, *, balanced: bool) -> None:
    if balanced:
        cause = "This source is too small to balance at that size. --balance none keeps every usable case."
    else:
        cause = "There are no more usable ones."
    log.warning("The pool has %s, not %s. %s", counted(cases, "case"), f"{size:,}", cause)


def read_sections(note: str) -> dict[str, str]:
    """Field → its text, from the discharge note's first section of that name that has any."""
    note = "\n" + note
    headings = list(_HEADING.finditer(note))
    sections: dict[str, str] = {}
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        if heading.lastgroup and heading.lastgroup not in sections:
            text = _unwrap(note[heading.end() : following.start() if following else None])
            if has_words(text):
                sections[heading.lastgroup] = text
    return sections


def has_words(text: str) -> bool:
    """Whether any words are left after de-identification."""
    return any(character.isalnum() for character in text)


def _unwrap(text: str) -> str:
    """One line. Notes are wrapped near 65 columns, so a short line is a list's item, and is closed with `;`."""
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    closed = [f"{line};" if len(line) < 40 and line[-1] not in ".,;:!?" else line for line in lines[:-1]]
    return " ".join([*closed, *lines[-1:]])
