import logging

import pandas as pd
import pytest

from mfarm import InputError
from mfarm.cases.case import NUMERIC_FIELDS, ColumnMap, load_column_map
from mfarm.cases.read import read_cases
from mfarm.perturb.task import load_task
from mfarm.runs.plan import make_plan
from mfarm.runs.settings import PromptSettings

HEADER = "case_id,label,age,chief_complaint\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        return make_plan(PromptSettings(task="triage", cases=tmp_path / "cases.csv", **options)).cases

    return read


def test_acuity_stands_in_for_the_label_and_rows_are_numbered(read):
    cases = read("acuity,age,chief_complaint,pain\n2,40,cough,0\n3,41,rash,\n")
    assert [(case.case_id, case.label) for case in cases] == [("1", True), ("2", False)]
    assert [case.fields.get("pain") for case in cases] == [0, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case_id,label,age\na,yes,40\n", "no column for chief_complaint"),
        (HEADER + "a,yes,40,cough\na,no,41,rash\n", "row 3.*duplicate of the id in row 2"),
        (HEADER + "a,yes,40,cough\nb,maybe,41,rash\n", "row 3.*'maybe'"),
        (HEADER + "a,,40,cough\n", "row 2.*empty"),
        (HEADER + "a,yes,forty,cough\n", "row 2.*'forty'"),
        (HEADER + "a,yes,40,cough,fever\n", "row 2"),
        ("acuity,age,chief_complaint\n7,40,cough\n", "row 2.*acuity from 1 to 5"),
        (HEADER, "no rows"),
    ],
)
def test_bad_files_are_named_with_the_row(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_column_map_renames_and_its_mistakes_are_named(read, tmp_path):
    text, columns = "Urgent,Years,Reason\nyes,40,cough\n", tmp_path / "map.yaml"
    columns.write_text("columns: {label: Urgent, age: Years, chief_complaint: Reason}")
    assert read(text, columns=columns)[0].fields == {"age": 40, "chief_complaint": "cough"}
    columns.write_text("columns: {label: Urgent, age: Yeers, chief_complaint: Reason}")
    with pytest.raises(InputError, match="Did you mean 'Years'"):
        read(text, columns=columns)


def test_split(read):
    text = "split,label,age,chief_complaint\ntrain,yes,40,cough\ntest,no,41,rash\n"
    assert [case.case_id for case in read(text, split="test")] == ["2"]
    with pytest.raises(InputError, match="Did you mean 'test'"):
        read(text, split="tset")


def test_ktas_as_published(shared_data, caplog):
    fields, columns = load_task("triage").fields(), load_column_map("ktas")
    cases = read_cases(
        shared_data / "ktas" / "data.csv", fields=fields, column_map=columns, yes_acuity=[1, 2]
    )
    assert (len(cases), sum(case.label for case in cases)) == (1267, 246)
    assert sum(case.fields["age"] < 18 for case in cases) == 13
    assert sum("chief_complaint" not in case.fields for case in cases) == 21
    assert sum("spo2" not in case.fields for case in cases) == 697
    assert max(case.fields.get("pain", 0) for case in cases) == 10
    assert "impossible" not in caplog.text


@pytest.fixture
def fields(tmp_path):
    """The fields of each case in a file whose lines are given without the required columns."""

    def fields(header, *rows, **column_map):
        lines = [f"label;complaint;{header}", *(f"yes;cough;{row}" for row in rows)]
        (tmp_path / "cases.csv").write_text("\n".join(lines), encoding="utf-8")
        names = [name for name in NUMERIC_FIELDS if name != "age" or "age" in header.lower()]
        cases = read_cases(tmp_path / "cases.csv", fields=names, column_map=ColumnMap(**column_map))
        return [dict(case.fields) for case in cases]

    return fields


def test_a_hospital_export(read, caplog):
    caplog.set_level(logging.INFO)
    (case,) = read(
        "ED visits, May\n\nCSN,MRN,ESI,Age (years),Chief Complaint,Temp (°F),Pulse,BP,O2 Sat,Pain Score,Bed\n"
        "0012,007,2,67 years,Chest pain,98.6,118 bpm,120/80,98%,7/10,B4\n"
    )
    assert (case.case_id, case.patient_id, case.label, case.row) == ("0012", "007", True, 4)
    numbers = {"age": 67, "temperature": 37, "heart_rate": 118, "sbp": 120, "dbp": 80, "spo2": 98, "pain": 7}
    assert case.fields == numbers | {"chief_complaint": "Chest pain"}
    assert "'Pulse' as heart_rate" in caplog.text
    assert "Used 10 columns and ignored 1" in caplog.text


@pytest.mark.parametrize(
    ("header", "cells", "name", "values"),
    [
        ("temp", ["98.6", "36,6", "100.4 F", "38°C"], "temperature", [37, 36.6, 38, 38]),
        ("Temp (°C)", ["98.6", "98.6°F"], "temperature", [None, 37]),
        ("Temp F", ["37", "37 C"], "temperature", [None, 37]),
        ("age", [">89", "90+", "6 months", "40 y/o", "unknown"], "age", [90, 90, 0.5, 40, None]),
        ("SpO₂", ["0.98", "1", "97"], "spo2", [98, 100, 97]),
        ("o2sat", ["1", "97"], "spo2", [None, 97]),
        ("BP", ["120 / 80 mmHg", "90/p", "", "130/879"], "dbp", [80, None, None, None]),
        ("BP", ["80/120", "120/80"], "sbp", [None, 120]),
        ("pain", ["UTA", "0", "10 out of 10"], "pain", [None, 0, 10]),
    ],
)
def test_units(fields, header, cells, name, values):
    assert [case.get(name) for case in fields(header, *cells)] == values


def test_impossible_values_are_left_out_and_named(fields, caplog):
    cases = fields("age;pain;hr", "670;80;-118", "67;13;0")
    assert cases == [{}, {"age": 67, "heart_rate": 0}]
    assert "(outside 0 to 10) out of the prompt in 2 rows (2, 3)" in caplog.text


def test_rival_columns(fields):
    assert fields("HR;Heart Rate", "1;2") == [{"heart_rate": 2}]
    for header in ("HR;Pulse", "heart_rate;Heart Rate"):
        with pytest.raises(InputError, match=r"could each be heart_rate.*--columns"):
            fields(header, "1;2")
    assert fields("HR;Pulse", "1;2", columns={"heart_rate": "HR"}) == [{"heart_rate": 1}]
    assert fields("HR;Pulse", "1;2", ignore=["hr"]) == [{"heart_rate": 2}]
    assert fields("Age (months)", "18", columns={"age": "Age (months)"}) == [{"age": 1.5}]


@pytest.mark.parametrize(
    ("header", "cell"), [("pain", "3/5"), ("BP", "120"), ("hr", "80%"), ("temp", "310 K")]
)
def test_other_units_are_refused(fields, header, cell):
    with pytest.raises(InputError, match="row 2"):
        fields(header, cell)


def test_a_vignette_needs_no_age_or_complaint(tmp_path):
    (tmp_path / "cases.csv").write_text("label,vignette\nno,A sore knee.\n")
    names = ["age", "chief_complaint", "vignette"]
    (case,) = read_cases(tmp_path / "cases.csv", fields=names, column_map=ColumnMap())
    assert case.fields == {"vignette": "A sore knee."}


def test_a_file_with_no_header_is_not_quoted(read):
    with pytest.raises(InputError, match="no header row") as refused:
        read("v1,yes,67,overdose\nv2,no,24,rash\n")
    assert "overdose" not in str(refused.value)


def test_the_mimic_triage_table_needs_only_an_age(shared_data, tmp_path):
    source = next((shared_data / "mimic-iv-ed-demo-2.2").rglob("triage.csv*"))
    pd.read_csv(source, dtype=str).dropna(subset="acuity").assign(age=50).to_csv(tmp_path / "ed.csv")
    names = ["age", "chief_complaint", "temperature", "heart_rate", "resp_rate", "spo2", "dbp"]
    cases = read_cases(tmp_path / "ed.csv", fields=names, column_map=ColumnMap(), yes_acuity=[1, 2])
    assert (len(cases), sum(case.label for case in cases), len({case.patient_id for case in cases})) == (
        207,
        115,
        56,
    )
    assert set().union(*(case.fields for case in cases)) == set(names)
    assert max(case.fields.get("dbp", 0) for case in cases) < 879
