"""Reading ages and vital signs as people and hospital systems write them."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeAlias

import pandas as pd

from mfarm.cases.case import PLAUSIBLE
from mfarm.cases.parsing.headers import TIME_FIELDS, TIMES, stated_scale, time_unit
from mfarm.tables.cells import plain
from mfarm.tables.notes import Effect
from mfarm.tables.table import ColumnError, Table
from mfarm.tables.values import read_numbers

Numbers: TypeAlias = "pd.Series[float]"  # by row

_NOT_TAKEN = re.compile(
    r"unknown|unk|unable( to \w+)?|uta|uto|ua|refused|declined|missing|nr|nd|_+"
    r"|not (recorded|taken|done|measured|assessed|available)"
)
_PER_MINUTE = r"bpm|(beats|breaths)? ?(/|per) ?min(ute)?"
_TIME = "|".join(words for words, _ in TIMES.values())
_UNITS = {
    "age": rf"(?:{_TIME})(?: old)?|y[/.]?o\.?|\+|(?:years )?(?:and|or) (?:over|older)",
    "temperature": r"(°|º|˚|deg|degrees)? ?(c|f|celsius|fahrenheit)|[°℃℉]",
    "heart_rate": _PER_MINUTE,
    "resp_rate": _PER_MINUTE,
    "spo2": "%",
    "sbp": "mm ?hg",
    "dbp": "mm ?hg",
    "pain": r"(/|of|out of) ?10",
    "icu_days": _TIME,
}
_PRESSURE = re.compile(r"(\d{1,4}(?:\.\d+)?) ?/ ?(\d{1,4}(?:\.\d+)?|p|palp|-|) ?(?:mm ?hg)?")
_ROOM_AIR = r"ra|r/a|r\.a\.?|(?:room )?air"
_DEVICE = r"nc|np|nrbm?|hfnc|[bc]i?pap|vent|o2|oxygen|(?:face |venturi )?mask|nasal cannula|non-?rebreather"
_FLOW = r"\d{1,2}(?:[.,]\d)? ?(?:l|lpm|l/min|lit(?:er|re)s?)|fio2 ?[\d.]{2,4}%?|\d{2,3}% ?fio2"
_BREATHING = re.compile(
    rf"([\d.,]*\d ?%?)[ ,(/@]*(?:on )?(?:{_ROOM_AIR}|(?P<oxygen>(?<![\d.])(?:{_FLOW}|{_DEVICE})"
    rf"(?: ?(?:via |by )?(?:{_FLOW}|{_DEVICE})){{0,2}}))\)?",
    re.IGNORECASE,
)
_NEVER_ZERO = ("heart_rate", "resp_rate", "sbp", "dbp")  # but in an arrest, so a 0 stays in the prompt
_CAPPED_AGE = re.compile(r"(>|>=|≥) ?(89|90)")


class _Column(NamedTuple):
    """The numbers of a column, with what may state their unit."""

    numbers: Numbers
    cells: "pd.Series[str]"  # in lower case, of the rows that have a number
    header: str
    table: Table

    @classmethod
    def read(cls, table: Table, header: str, bare: Callable[[str], str]) -> Self:
        if "kpa" in re.findall("[a-z]+", header.lower()):
            message = f"{table.source}: {header!r} is in kPa. Convert the column to mmHg and rename it."
            raise ColumnError(message, column=header)
        numbers, cells = read_numbers(table, header, bare=bare), table.cells[header]
        column = cls(numbers.dropna(), cells[numbers.notna()].str.lower(), header, table)
        unread = cells.index[numbers.isna() & (cells != "")]
        column.note(
            "missing_words", "left_out", "read a word or a dash as empty in {rows}", unread, routine=True
        )
        return column

    def note(
        self, code: str, effect: Effect, message: str, rows: Collection[Any] | None, **more: Any
    ) -> None:
        self.table.notes.add(code, effect, message, rows, column=self.header, **more)

    def note_converted(self, how: str, rows: "pd.Series[bool]") -> None:
        self.note("converted", "changed", f"{how} in {{rows}}", rows.index[rows], routine=True)


def read_measure(table: Table, name: str, header: str) -> Numbers:
    """A numeric field in our units, for the rows that have a possible value."""
    if name == "spo2":
        table = _without_oxygen(table, header)
    column = _Column.read(table, header, _unit_remover(_UNITS[name], age=name == "age"))
    numbers = column.numbers
    if name == "temperature":
        numbers = _celsius(column)
    elif name in TIME_FIELDS:
        numbers = _duration(column, name)
    elif name == "spo2":
        numbers = _percent(column)
    elif name == "pain":
        numbers = _out_of_ten(column)
    return _possible(column, numbers, name)


def with_infant_ages(ages: Numbers, table: Table, header: str) -> Numbers:
    """Each age of 0 from a finer column, whose other rows often hold a code for "not applicable"."""
    infants = replace(table, cells=table.cells.loc[ages.index[ages == 0]])
    if infants.cells.empty:
        return ages
    finer = read_measure(infants, "age", header).reindex(infants.cells.index)
    infants.refuse(
        header, finer.round(1) > 1, "is over a year, though the age is 0. Correct it, or give its unit"
    )
    return finer.combine_first(ages)


def read_pressure(table: Table, name: str, header: str) -> Numbers:
    """sbp or dbp, from a column of 120/80."""
    strip = _unit_remover("mm ?hg")

    def part(text: str) -> str:
        if both := _PRESSURE.fullmatch(text.lower()):
            return both[1] if name == "sbp" else both[2].strip("pal")
        # A lone number could be the systolic or the mean pressure.
        return "?" if any(map(str.isdigit, text)) else strip(text)

    unread = table.cells[header].map(part) == "?"
    table.refuse(header, unread, "is not a blood pressure such as 120/80")
    column = _Column.read(table, header, part)
    return _possible(column, column.numbers, name)


def drop_inverted_pressures(values: Mapping[str, dict[Hashable, Any]], table: Table) -> None:
    """Remove both pressures where the diastolic is the higher: either could be the slip."""
    sbp, dbp = values.get("sbp", {}), values.get("dbp", {})
    rows = [row for row in dbp if row in sbp and dbp[row] > sbp[row]]
    for row in rows:
        del sbp[row], dbp[row]
    message = "left an impossible blood pressure (diastolic over systolic) out of the prompt in {rows}"
    table.notes.add("impossible_values", "left_out", message, rows)


def _unit_remover(units: str, *, age: bool = False) -> Callable[[str], str]:
    measure = re.compile(rf"(.{{0,30}}?\d)\s?(?:{units})")

    def bare(text: str) -> str:
        text = text.lower()
        if _NOT_TAKEN.fullmatch(text):
            return ""
        match = measure.fullmatch(text)
        number = match[1] if match else text
        if number.endswith("%"):
            return "?"  # 80% is not a heart rate of 0.8
        return "90" if age and _CAPPED_AGE.fullmatch(number) else number

    return bare


def _celsius(column: _Column) -> Numbers:
    """Temperatures in Celsius. The cell's unit counts first, then the header's, then the size of the number."""
    numbers, cells, header, _ = column
    # Surveys such as NHAMCS leave out the decimal point. Among readable values, 999 is a code and not 99.9.
    tenths = numbers.between(680, 1130)
    if (tenths & (numbers < 998)).any() and not numbers.between(20, 113).any():
        numbers = numbers.mask(tenths, numbers / 10)
        column.note_converted("read the number as tenths of a degree", tenths)
    stated = re.search(r"(?:temp|temperature|bt|deg|degrees|in|o)(c|f)(?:elsius|ahrenheit)?$", plain(header))
    fahrenheit = pd.Series(stated[1] == "f", index=numbers.index) if stated else numbers > 60
    fahrenheit |= cells.str.endswith(("f", "℉", "heit"))
    fahrenheit &= ~cells.str.endswith(("c", "℃", "celsius"))
    column.note_converted("converted from Fahrenheit", fahrenheit)
    return numbers.mask(fahrenheit, ((numbers - 32) / 1.8).round(1))


def _duration(column: _Column, name: str) -> Numbers:
    """Ages in years, or stays in days. The cell's unit counts first, then the header's."""
    numbers, cells, header, _ = column
    ours = TIME_FIELDS[name]
    stated = time_unit(header) or ours
    units = cells.map(
        {cell: time_unit(cell) or (ours if "yo" in cell else stated) for cell in cells.unique()}
    )
    for unit in sorted(set(units) - {ours}):
        rows = units == unit
        converted = numbers * TIMES[unit][1] / TIMES[ours][1]
        if name == "age" and TIMES[unit][1] <= 1:  # or "0 days" would be any age under a year
            converted = converted.mask(converted.between(0, 0.001), 0.001)
        numbers = numbers.mask(rows, converted.round(3 if name == "age" and unit != "months" else 2))
        column.note_converted(f"converted from {unit} to {ours}", rows)
    capped = cells.str.contains(r"^[>≥]|(?:\+|over|older)$")
    column.note_converted("read a capped age as the lowest that it can mean", capped)
    return numbers


def _out_of_ten(column: _Column) -> Numbers:
    numbers, cells, header, table = column
    top = stated_scale(header)
    if top in (None, 10):
        if len(numbers) >= 20 and set(numbers) == {0, 1}:
            message = "holds only 0 and 1, but is read as a score out of 10"
            column.note("pain_flag", "suspected", message, None, aside="--columns can name another.")
        return numbers
    if top != 100:
        raise ColumnError(
            f"{table.source}: {header!r} is a scale up to {top}, but prompts give pain out of 10. "
            "Convert the column and rename it, or leave it out with `ignore` in a map (--columns).",
            column=header,
        )
    rows = ~cells.str.contains("/|of")
    column.note_converted("divided by 10, to be out of 10,", rows)
    return numbers.mask(rows, (numbers / 10).round(2))


def _without_oxygen(table: Table, header: str) -> Table:
    """`96% RA` and `92% 2L` as their numbers. A prompt has no place for the oxygen, so that is said."""
    cells = table.cells[header]
    found = {
        cell: match for cell in cells.unique() if len(cell) < 60 and (match := _BREATHING.fullmatch(cell))
    }
    table.notes.add(
        "on_oxygen",
        "left_out",
        "the prompt leaves out that a saturation was taken on oxygen, so the patient looks less ill, in {rows}",
        cells.index[cells.isin([cell for cell, match in found.items() if match["oxygen"]])],
        column=header,
        aside="To keep the oxygen, write it in the complaint.",
    )
    numbers = cells.map(lambda cell: found[cell][1] if cell in found else cell)
    return replace(table, cells=table.cells.assign(**{header: numbers}))


def _percent(column: _Column) -> Numbers:
    numbers, cells, *_ = column
    fraction = (numbers > 0) & (numbers <= 1) & ~cells.str.endswith("%")
    # Among percentages, a lone 1 is a slip and not 100%.
    if not fraction.any() or ((numbers[fraction] == 1).all() and not fraction.all()):
        return numbers
    column.note_converted("read a saturation of 1 or less as a fraction", fraction)
    return numbers.mask(fraction, (numbers * 100).round(4))


def _possible(column: _Column, numbers: Numbers, name: str) -> Numbers:
    low, high = PLAUSIBLE[name]
    possible = numbers.between(low, high)
    limits = f"{low:g} to {high:g}{' °C' if name == 'temperature' else ''}"
    message = f"left an impossible value (outside {limits}) out of the prompt in {{rows}}"
    column.note("impossible_values", "left_out", message, numbers.index[~possible])
    if name in _NEVER_ZERO:
        message = "the prompt gives 0, which may stand for “not taken”, in {rows}"
        aside = f"If it does, add `{name}: [0]` under `missing:` in a map (--columns)."
        column.note("zero_vitals", "suspected", message, numbers.index[numbers == 0], aside=aside)
    return numbers[possible]
