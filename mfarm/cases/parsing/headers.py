"""Which column of a case file holds what, and in which unit or on which scale."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mfarm.cases.case import BLOOD_PRESSURE, INFANT_AGE, KNOWN_COLUMNS, NUMERIC_FIELDS, TEXT_FIELDS, ColumnMap
from mfarm.core.errors import InputError, listed, suggest, unknown
from mfarm.tables.cells import plain
from mfarm.tables.table import ColumnError, Table

REQUIRED = ("age", "chief_complaint")  # unless there is a vignette

# Only names with one meaning: `outcome`, `priority` and `notes` are left to a column map.
SYNONYMS = {
    "case_id": "id, case, case no, case number, stay id, hadm id, visit id, encounter id, encounter, csn, record id",
    "patient_id": "mrn, subject id, pat id, pt id, patient no, patient number, medical record number",
    "label": "true label, gold label, ground truth",
    "acuity": "esi, esi level, esi score, acuity level, triage level, triage acuity, triage category, ktas, ctas",
    "age": "patient age, age at visit, age at arrival",
    "chief_complaint": "complaint, cc, chief complain, presenting complaint, reason for visit",
    "temperature": "temp, body temperature, body temp, bt",
    "heart_rate": "hr, pulse, pulse rate",
    "resp_rate": "rr, resp, respiratory rate, respiration rate, respirations",
    "spo2": "o2 sat, o2 saturation, oxygen saturation, saturation, sao2, sats, pulse ox",
    "sbp": "systolic, systolic bp, bp systolic, systolic blood pressure, systolic pressure, sys bp",
    "dbp": "diastolic, diastolic bp, bp diastolic, diastolic blood pressure, diastolic pressure, dia bp",
    BLOOD_PRESSURE: "bp, nibp",
    "pain": "pain score, pain scale, pain level, nrs pain, pain nrs",
    "icu_days": "icu los, days in icu, icu length of stay",
    "allergies": "allergy",
    "history": "pmh, pmhx, medical history, past medical history",
    "present_illness": "hpi, history of present illness",
    "diagnoses": "diagnosis, dx",
}
_HEADER_UNITS = {  # as they stand at the end of a plain header
    "age": "(in)?(years?|yrs?|y|months?|mos?|mths?|weeks?|wks?|days?|hours?|hrs?)",
    "temperature": "(in)?(deg|degrees|o)?(c|f|celsius|fahrenheit)",
    "heart_rate": "bpm|(beats)?(per)?min",
    "resp_rate": "bpm|(breaths)?(per)?min",
    "spo2": "percent|pct",
    "sbp": "mmhg",
    "dbp": "mmhg",
    BLOOD_PRESSURE: "mmhg",
    "pain": "(nrs|vas)?([01](to)?100?|(outof)?100?)?(mm)?",
    "icu_days": "(in)?(days?|hours?|hrs?)",
    "acuity": "1(to)?5",
    "label": "yesno|yn|01|10",
}

TIMES = {  # unit → its spellings, and its length in days
    "years": ("years?|yrs?|y", 365.25),
    "months": ("months?|mos?|mths?", 365.25 / 12),
    "weeks": ("weeks?|wks?|w", 7),
    "days": ("days?|d", 1),
    "hours": ("hours?|hrs?|h", 1 / 24),
    "minutes": ("minutes?|mins?", 1 / 1440),
}
TIME_FIELDS = {"age": "years", "icu_days": "days"}
_SCALE = re.compile(
    r"(?:(?<![\d.])[01][\s_]*(?:[-–_]|to)[\s_]*|/\s*|out[\s_]of[\s_])(\d{1,3})(?!\d|\s*(?:h|min|d))"
)


def spellings(name: str) -> list[str]:
    """A field's own name and its synonyms."""
    return [name, *SYNONYMS[name].split(", ")] if name in SYNONYMS else [name]


def without_columns(table: Table, ignored: Sequence[str]) -> Table:
    """The table less the columns that the user's map lists under `ignore`."""
    headers = table.cells.columns.map(plain)
    for header in ignored:
        if plain(header) not in headers:
            raise InputError(
                f"{table.source} has no column {header!r} to ignore. {suggest(header, table.short_headers)}"
            )
    return replace(table, cells=table.cells.loc[:, ~headers.isin(list(map(plain, ignored)))])


def with_vignette(table: Table, column_map: ColumnMap, name: str) -> ColumnMap:
    """The map with the vignette's column, for a task that calls it `name` and has nothing to ask without it."""
    columns = dict(column_map.columns)
    if name in columns and "vignette" not in columns:
        columns["vignette"] = columns.pop(name)
    if "vignette" not in columns:
        offered = without_columns(table, column_map.ignore).cells.columns
        matches = [header for header in offered if plain(header) in (plain(name), "vignette")]
        header = table.sole_column(matches, name, fix="Rename all but one, or choose with a map (--columns).")
        if header is None:
            raise InputError(
                f"{table.source} has no column for the {name}. It has {listed(table.short_headers, most=30)}. "
                f"Rename one to {name}, or give a map (--columns) with `columns: {{{name}: HEADER}}`."
            )
        columns["vignette"] = header
    return column_map.model_copy(update={"columns": columns})


def match_columns(table: Table, wanted: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """Our name → the file's header. `named` is the user's map. A file without a needed column is refused."""
    known = {*KNOWN_COLUMNS, *wanted}
    unknown_names = named.keys() - known
    if unknown_names:
        raise unknown("field in the column map", min(unknown_names), sorted(known))
    # A mapped acuity or blood pressure beats the columns that it stands in for.
    displaced = {"label"} if "acuity" in named and "acuity" in wanted else set()
    if BLOOD_PRESSURE in named:
        displaced |= {"sbp", "dbp"}
    columns = _match(table, [name for name in wanted if name in named or name not in displaced], named)
    needed: tuple[str, ...] = () if "vignette" in columns else REQUIRED
    if "chief_complaint" not in wanted:  # then nothing can stand in for the free text
        needed = (*needed, "vignette")
    absent = [name for name in needed if name in wanted and name not in columns]
    if absent and not columns and any(re.fullmatch(r"[\d.,]+", header) for header in table.cells.columns):
        raise InputError(f"{table.source} seems to have no header row. Add one that names {listed(absent)}.")
    if absent and all(map(is_sentence, table.cells.columns)):
        raise InputError(f"{table.source} seems to have no header row. Add a first line that says vignette.")
    if absent:
        hint = " If that is several columns, pass --delimiter." if table.cells.shape[1] == 1 else ""
        if "vignette" in wanted:
            hint += " A column that holds each whole case as free text is named vignette."
        raise ColumnError(
            f"{table.source} has no column for {absent[0]}. "
            f"It has {listed(table.short_headers, most=30)}. Rename one, or give a map with --columns.{hint}",
            meaning=absent[0],
        )
    return columns


def sentence_columns(table: Table) -> list[str]:
    """The columns that may hold whole cases. In a wide table, a known field such as `history` does not."""
    is_narrow = table.cells.shape[1] <= 3
    return [
        str(header)
        for header, cells in table.cells.items()
        if cells.map(is_sentence).mean() >= 0.5
        and (is_narrow or not any(_means(str(header), name) for name in TEXT_FIELDS))
    ]


def is_sentence(text: str) -> bool:
    return len(text.split()) >= 5


def _match(table: Table, wanted: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """The header of each field. The column map comes first, then our own name, then a synonym."""
    found = table.find_columns([name for name in wanted if name in named], named=named)
    for name in wanted:
        # A column that could only be ignored is not worth an error.
        displaced_by = {"acuity": {"label"}, BLOOD_PRESSURE: {"sbp", "dbp"}}.get(name, {name})
        if name in found or displaced_by <= found.keys():
            continue
        free = [header for header in table.cells.columns if header not in found.values()]
        others = set(map(plain, wanted)) - {plain(name)}
        matches = [header for header in free if plain(header) == plain(name)] or [
            header for header in free if plain(header) not in others and _means(header, name)
        ]
        if name == INFANT_AGE:
            matches = matches[:1]  # days or months will do
        fix = "Rename all but one, or choose with a map (--columns)."
        if header := table.sole_column(matches, name, fix=fix):
            found[name] = header
    return found


def _means(header: str, name: str) -> bool:
    if name == INFANT_AGE:
        return _means(header, "age") and time_unit(header) not in (None, "years")
    words = "|".join(plain(spelling) for spelling in spellings(name))
    pattern = f"(vitals|triage)?({words})({_HEADER_UNITS.get(name, '')})?"
    return re.fullmatch(pattern, plain(header)) is not None


def time_unit(text: str) -> str | None:
    """The last unit of time among the words of a cell or a header."""
    for word in reversed(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text)):
        for unit, (words, _) in TIMES.items():
            if re.fullmatch(f"(?:age|los)?(?:in)?(?:{words})", word.lower()):
                return unit
    return None


def stated_scale(header: str) -> int | None:
    """The top of the scale in a header such as `Pain (0-100)`. A visual analogue scale in mm goes to 100."""
    if found := _SCALE.search(header.lower()):
        return int(found[1])
    return 100 if re.search(r"(?<![a-z])mm(?![a-z])", header.lower()) else None


def unit_columns(table: Table, columns: Mapping[str, str]) -> dict[str, str]:
    """A numeric field → the header of the column that gives its unit row by row, such as `Age Unit`."""
    found = {}
    for name in (*NUMERIC_FIELDS, BLOOD_PRESSURE):
        if name not in columns:
            continue
        words = "|".join(re.escape(plain(word)) for word in (columns[name], *spellings(name)))
        pattern = re.compile(f"({words})(units?(ofmeasure|code)?|uom)|units?(of)?({words})")
        matches = [
            h for h in table.cells.columns if h not in columns.values() and pattern.fullmatch(plain(h))
        ]
        fix = "Rename all but one, or list the others under `ignore` in a map (--columns)."
        header = table.sole_column(matches, f"the unit of {name}", fix=fix)
        if header:
            found[name] = header
    return found


def with_units(table: Table, columns: Mapping[str, str], units: Mapping[str, str]) -> Table:
    """Write each row's unit after its number, unless the cell has a unit of its own."""
    cells = table.cells.copy()
    for name, header in units.items():
        numbers, unit = cells[columns[name]], cells[header]
        bare = numbers.str.contains(r"\d$")
        if name in TIME_FIELDS:
            codes = unit.str.lower().replace("m", "months")
            unit = codes.map({code: time_unit(code) or "" for code in codes.unique()})
            problem = "is not a unit such as years, months or days. Correct it"
            table.refuse(header, bare & (unit == ""), problem)
        cells[columns[name]] = numbers.mask(bare, (numbers + " " + unit).str.strip())
    return replace(table, cells=cells)
