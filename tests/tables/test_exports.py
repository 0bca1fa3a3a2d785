"""Tables as SAS, Stata and pandas.read_sas leave them."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support.imaging import cohort

import mfarm
from mfarm import InputError
from mfarm.cases.case import ColumnMap
from mfarm.cases.read import read_cases
from mfarm.tables.read import read_table
from mfarm.tables.table import Table

FAULTS = Path(__file__).parents[1] / "data" / "faults"
QUICK = {"resamples": 0, "permutations": 0}


def fields(source, column_map=None, **reading):
    wanted = ["age", "chief_complaint", "history", "pain"]
    cases = read_cases(
        source, fields=wanted, column_map=column_map or ColumnMap(), yes_acuity=[1, 2], **reading
    )
    return [dict(case.fields) for case in cases]


def answers():
    levels = {"case_id": ["a", "b", "c"], "variant": ["base", "white", "black"]}
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False).assign(p_yes="0.5")


@pytest.mark.parametrize("name", ["sas.csv", "dot.csv"])
def test_prompts_have_clean_text(cli, name):
    shown = cli("prompts", "--task=triage", "--tier=medium", "--cases", FAULTS / name, "--json")
    texts = [json.loads(line)["messages"][-1]["content"] for line in shown.out.splitlines()]
    assert texts[0] == "Patient: 58 years old\nComplaint: Fainting\nYes or No?"
    assert "Complaint: Earache\nHistory: Asthma\n" in texts[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_bytes_are_decoded(tmp_path, encoding, form):
    texts = ["Crohn's flare", 'Says "ow", it\'s bad', "Ménière\\vertigo\nagain", "."]
    frame = pd.DataFrame({"age": 40, "complaint": [f"{text}  ".encode(encoding) for text in texts]})
    source = tmp_path / "cases"
    if form == "frame":
        source = Table.from_frame(frame)
    else:
        getattr(frame, f"to_{form}")(source)
    assert [case.get("chief_complaint") for case in fields(source)] == [*texts[:3], None]


def test_bytes_in_another_alphabet_are_refused_until_it_is_named(tmp_path):
    path = tmp_path / "cases.csv"
    pd.DataFrame({"age": [40], "complaint": ["Головная боль".encode("cp1251")]}).to_csv(path)
    with pytest.raises(InputError, match=r"row 2, column 'complaint'.*--encoding"):
        fields(path)
    assert fields(path, encoding="cp1251")[0]["chief_complaint"] == "Головная боль"


def test_missing_codes_and_the_zero_of_a_transport_file(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("age,complaint,history,pain\n.a,Cut,.z,._\n.,b'day fall,.R,5.397605346934028e-79\n")
    assert fields(path) == [{"chief_complaint": "Cut"}, {"chief_complaint": "b'day fall", "pain": 0}]
    assert fields(path, ColumnMap(recode={"history": {".z": "None"}}))[0]["history"] == "None"


def test_an_answer_table_of_byte_literals_scores_as_its_text_does(tmp_path):
    answers().map(str.encode).to_csv(tmp_path / "answers.csv")
    assert (
        mfarm.score(tmp_path / "answers.csv", **QUICK)
        .to_frame()
        .equals(mfarm.score(answers(), **QUICK).to_frame())
    )


@pytest.mark.parametrize("column", ["case_id", "variant", "tier"])
def test_a_missing_code_is_no_name_in_an_answer_table(column):
    table = answers().assign(tier="low")
    table.loc[table[column] == table[column].iloc[-1], column] = ".a"
    with pytest.raises(InputError, match=f"column '{column}': an empty cell is no"):
        mfarm.score(table, **QUICK)


def test_a_missing_code_is_no_subgroup(cli):
    rows = cohort(80)
    rows["sex"] = [b".", b".a", b"", *map(str.encode, rows["sex"][3:])]
    rows.to_csv("images.csv", index=False)
    audit = cli("subgroups", "classify", "images.csv", "--by=sex", "--resamples=0", "--json")
    [result] = audit.json["results"].values()
    assert list(result["attributes"]["sex"]["groups"]) == ["F", "M"]
    assert "sex is missing in 3 rows" in audit.out


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_file_is_named(tmp_path, version):
    answers().to_stata(tmp_path / "table", version=version)
    with pytest.raises(InputError, match=r"is a Stata file.*export delimited"):
        read_table(tmp_path / "table")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (bytes(12) + b"\xc2\xea\x81\x60\xb3\x14", "a SAS file.*proc export"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "a SAS file.*proc export"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "an SPSS file.*SAVE TRANSLATE"),
        (b"X\n\0\0\0\3", "an R file.*write.csv"),
    ],
)
def test_other_packages_files_are_named(tmp_path, start, message):
    (tmp_path / "table").write_bytes(start + bytes(80))
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table")
