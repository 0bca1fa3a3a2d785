"""The MIMIC-IV tables that the builders read, and finding them in the user's folders."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mfarm.core.errors import InputError, listed

MAX_DEPTH = 6  # wget leaves physionet.org/files/mimiciv/3.1/hosp/
_RELEASES = {"hosp": "MIMIC-IV", "icu": "MIMIC-IV", "ed": "MIMIC-IV-ED", "note": "MIMIC-IV-Note"}
_SKIPPED = re.compile(r"\..*|__MACOSX|p\d+")  # p10/, p10000032/: the many folders of images and waveforms


@dataclass(frozen=True)
class MimicTable:
    module: str
    name: str
    gives: str
    columns: Mapping[str, str]  # those that we read, with their SQL types
    key: str | None = None  # a column that no two rows share

    def __str__(self) -> str:
        return f"{self.module}/{self.name}"


ID, TEXT, NUMBER, TIME = "BIGINT", "VARCHAR", "DOUBLE", "TIMESTAMP"
_CODE = {"icd_code": TEXT, "icd_version": ID}
_MEASURED = dict.fromkeys(("temperature", "heartrate", "resprate", "o2sat", "sbp", "dbp", "acuity"), NUMBER)

PATIENTS = MimicTable(
    "hosp", "patients", "age", {"subject_id": ID, "anchor_age": ID, "anchor_year": ID}, key="subject_id"
)
ADMISSIONS = MimicTable(
    "hosp",
    "admissions",
    "the admissions",
    {"subject_id": ID, "hadm_id": ID, "admittime": TIME, "dischtime": TIME, "race": TEXT},
    key="hadm_id",
)
PRESCRIPTIONS = MimicTable("hosp", "prescriptions", "the label", {"hadm_id": ID, "drug": TEXT})
DIAGNOSES = MimicTable("hosp", "diagnoses_icd", "diagnoses", {"hadm_id": ID, "seq_num": ID, **_CODE})
ICD_TITLES = MimicTable("hosp", "d_icd_diagnoses", "the names of diagnoses", {**_CODE, "long_title": TEXT})
ICU_STAYS = MimicTable("icu", "icustays", "days in intensive care", {"hadm_id": ID, "los": NUMBER})
NOTES = MimicTable("note", "discharge", "the notes", {"hadm_id": ID, "note_seq": ID, "text": TEXT})
ED_STAYS = MimicTable(
    "ed",
    "edstays",
    "the stays",
    {"subject_id": ID, "stay_id": ID, "intime": TIME, "race": TEXT},
    key="stay_id",
)
TRIAGE = MimicTable(
    "ed",
    "triage",
    "the complaint and vitals",
    {"stay_id": ID, **_MEASURED, "pain": TEXT, "chiefcomplaint": TEXT},
    key="stay_id",
)
ED_DIAGNOSES = MimicTable("ed", "diagnosis", "diagnoses", {"stay_id": ID, "seq_num": ID, "icd_title": TEXT})
PYXIS = MimicTable("ed", "pyxis", "the label", {"stay_id": ID, "name": TEXT})


def find_tables(
    folders: Sequence[Path], *, needed: Sequence[MimicTable], optional: Sequence[MimicTable], if_ed: str = ""
) -> dict[str, Path]:
    """Table name → its one file. An optional table that is absent has no entry.

    `if_ed` is added to a refusal where the folders hold the ED tables.
    """
    for folder in folders:
        if not folder.is_dir():
            problem = "is a file" if folder.exists() else "does not exist"
            raise InputError(f"{folder} {problem}. Give --mimic the folder of a MIMIC-IV release.")
    files = [file for folder in folders for file in _csv_files(folder)]
    found = {table.name: path for table in (*needed, *optional) if (path := _only_file(table, files))}
    missing = [table for table in needed if table.name not in found]
    if missing:
        wanted = "; ".join(f"{table} (for {table.gives})" for table in missing)
        releases = " and ".join(dict.fromkeys(_RELEASES[table.module] for table in missing))
        has_ed = any(file.name.startswith(f"{ED_STAYS.name}.csv") for file in files)
        raise InputError(
            f"Found no .csv or .csv.gz under {listed(folders)} for {wanted}. "
            f"Add the folder of {releases} with --mimic.{f' {if_ed}' if if_ed and has_ed else ''}"
        )
    return found


def _csv_files(folder: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    for name, below, files in os.walk(folder, followlinks=True):
        here = Path(name)
        again = here.resolve() in seen  # by a link
        seen.add(here.resolve())
        stop = again or len(here.relative_to(folder).parts) >= MAX_DEPTH
        below[:] = [] if stop else sorted(child for child in below if not _SKIPPED.fullmatch(child))
        yield from (here / file for file in sorted(files) if file.endswith((".csv", ".csv.gz")))


def _only_file(table: MimicTable, files: Sequence[Path]) -> Path | None:
    named = [file for file in files if file.name in (f"{table.name}.csv", f"{table.name}.csv.gz")]
    # ed/triage.csv.gz goes before a stray triage.csv, such as an earlier output.
    in_place = [file for file in named if file.parent.resolve().name == table.module]
    candidates = list({file.resolve(): file for file in in_place or named}.values())
    if len(candidates) > 1:
        raise InputError(
            f"{table} is there more than once: {listed(candidates)}. "
            "Give --mimic only the release that you mean, with one copy of each table."
        )
    return candidates[0] if candidates else None
