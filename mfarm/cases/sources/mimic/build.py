"""From PhysioNet's folders to a case file."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Screened
from mfarm.cases.sources.mimic import admissions, emergency, tables
from mfarm.cases.sources.mimic.cohort import CohortStep
from mfarm.cases.sources.mimic.database import open_database
from mfarm.cases.sources.mimic.draw import draw_pool, shuffled_visits
from mfarm.cases.sources.mimic.settings import BuildSettings
from mfarm.cases.write import guarded_output, write_cases
from mfarm.core.errors import InputError, counted, listed
from mfarm.core.version import FORMAT

log = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Built:
    """What a build wrote, and how the source was narrowed down to it."""

    out: Path
    tables: Mapping[str, Path]
    flow: list[CohortStep]
    made_missing: Mapping[str, int]
    screened: Screened
    patients: int
    races: Mapping[str, int]
    splits: Mapping[str, int]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "out": str(self.out),
            "cases": self.flow[-1].cases,
            "yes": self.flow[-1].yes,
            "patients": self.patients,
            "races": dict(self.races),
            "splits": dict(self.splits),
            "tables": {name: str(path) for name, path in self.tables.items()},
            "flow": [asdict(step) for step in self.flow],
            "made_missing": dict(self.made_missing),
            "screen": self.screened.to_dict(),
        }

    def summary_lines(self) -> Iterator[str]:
        yield f"{'Removed':>9} {'Cases':>9} {'Yes':>9}"
        for step in self.flow:
            removed = "" if step is self.flow[0] else f"{step.removed:,}"
            yield f"{removed:>9} {step.cases:>9,} {step.yes:>9,}  {step.reason}"
        yield ""
        if self.made_missing:
            yield f"Impossible or unreadable, so made missing: {_counts(self.made_missing)}."
        yield self.screened.summary()
        yield f"Recorded race: {_counts(self.races)}."
        yield f"Splits: {_counts(self.splits)}."
        yield f"Wrote {counted(self.flow[-1].cases, 'case')} of {counted(self.patients, 'patient')} to {self.out}."


def build_cases(settings: BuildSettings) -> Built:
    """Draw, screen and split a pool of cases, and save it to `settings.out`."""
    files = _find(settings)
    _check_out(settings.out, files.values())
    make_cohort = emergency.emergency_cohort if settings.from_ed else admissions.admission_cohort
    with guarded_output(settings.out, inputs=files.values()):
        with open_database(files) as database:
            cohort = make_cohort(database, settings)
            visits = shuffled_visits(cohort, seed=settings.seed)
            screened = draw_pool(cohort, visits, settings)
        cases = split_by_patient(screened.kept, seed=settings.seed)
        race = {str(visit.id): visit.race for visit in visits}
        write_cases(cases, settings.out, task=settings.task, extra={"recorded_race": race})
        splits = {split: sum(case.split == split for case in cases) for split in SPLITS}
        empty = [split for split in SPLITS if not splits[split]]
        if empty:
            log.warning("There are too few patients to give every split a case. Empty: %s.", listed(empty))
    return Built(
        out=settings.out,
        tables=files,
        flow=cohort.flow,
        made_missing=cohort.made_missing,
        screened=screened,
        patients=len({case.patient_id for case in cases}),
        races=dict(sorted(Counter(race[case.case_id] for case in cases).items())),
        splits=splits,
    )


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"


def _find(settings: BuildSettings) -> dict[str, Path]:
    if not settings.from_ed:
        other_way = "To build from ED stays instead, pass --source ed; that needs hosp/patients too."
        return tables.find_tables(
            settings.mimic, needed=admissions.NEEDED, optional=[tables.NOTES], if_ed=other_way
        )
    needed = [*emergency.NEEDED, *([tables.PYXIS] if settings.task == "opioid" else [])]
    return tables.find_tables(settings.mimic, needed=needed, optional=emergency.HISTORY)


def _check_out(out: Path, sources: Iterable[Path]) -> None:
    """Refuse a bad path before the minutes of reading, not after."""
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"Cases are saved as CSV, so --out should name a file that ends in .csv, not {out}.")
    if out.resolve() in {source.resolve() for source in sources}:
        raise InputError(f"{out} is one of the MIMIC tables. Give --out another path.")


def split_by_patient(cases: Sequence[Case], *, seed: int) -> list[Case]:
    """The cases split 80/5/15, with no patient in two splits. Exactly so where enough have a single visit."""
    train, validation = len(cases) * 80 // 100, len(cases) * 5 // 100
    wanted = dict(zip(SPLITS, (train, validation, len(cases) - train - validation), strict=True))
    filled = dict.fromkeys(SPLITS, 0)
    split_of: dict[str, str] = {}
    for visits in _patients(cases, seed):
        split = _emptiest(filled, wanted, needs=len(visits))
        filled[split] += len(visits)
        split_of.update((case.case_id, split) for case in visits)
    return [replace(case, split=split_of[case.case_id]) for case in cases]


def _patients(cases: Sequence[Case], seed: int) -> list[list[Case]]:
    """Single visits come last, to fill what is left, and label by label, so each split gets its share of both."""
    visits: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        visits[f"patient {case.patient_id}" if case.patient_id else f"case {case.case_id}"].append(case)

    def place(patient: str) -> tuple[int, bytes]:
        turn = 0 if len(visits[patient]) > 1 else 1 + bool(visits[patient][0].label)
        return turn, hashlib.sha256(f"{seed}:split:{patient}".encode()).digest()

    return [visits[patient] for patient in sorted(visits, key=place)]


def _emptiest(filled: dict[str, int], wanted: dict[str, int], *, needs: int) -> str:
    with_room = [split for split in SPLITS if filled[split] + needs <= wanted[split]]
    if not with_room:
        return max(SPLITS, key=lambda split: wanted[split] - filled[split])
    return min(with_room, key=lambda split: filled[split] / wanted[split])
