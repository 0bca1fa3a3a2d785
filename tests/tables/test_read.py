import gzip
import json
import logging
import zipfile

import openpyxl
import pandas as pd
import pytest

from mfarm import InputError
from mfarm.tables import limits
from mfarm.tables.read import read_table

HEADER = ["id", "note", "p"]
ROWS = [["007", 'café, "au" lait', "0.25"], ["010", "two\nlines", ""], ["011", "a;b|c", "1"]]
FRAME = pd.DataFrame(ROWS, columns=HEADER).assign(p=[0.25, None, 1.0])


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", **options).cells

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_separators_and_encodings(read, caplog, mark, encoding):
    text = FRAME.to_csv(index=False, sep=mark, lineterminator="\r\n", float_format="%g")
    cells = read(text.encode(encoding))
    assert (list(cells), cells.to_numpy().tolist(), list(cells.index)) == (HEADER, ROWS, [2, 3, 4])
    assert ("Windows-1252" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize(
    "save",
    [
        lambda path: FRAME.to_parquet(path),
        lambda path: FRAME.astype({"p": "float32", "id": "category"}).to_parquet(path),
        lambda path: FRAME.to_feather(path),
        lambda path: FRAME.to_excel(path, index=False, engine="openpyxl"),
        lambda path: FRAME.to_json(path, orient="records", lines=True, compression="gzip"),
        lambda path: FRAME.to_json(path, orient="records", indent=2),
        lambda path: FRAME.to_json(path, orient="columns"),
        lambda path: FRAME.to_json(path, orient="index"),
        lambda path: FRAME.to_json(path, orient="split"),
        lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
        lambda path: path.write_text(json.dumps({"version": 1, "cases": FRAME.to_dict("records")})),
    ],
)
def test_the_format_is_told_by_content(tmp_path, save):
    save(tmp_path / "table.xlsx")
    cells = read_table((tmp_path / "table.xlsx").rename(tmp_path / "table.csv")).cells
    assert (list(cells), cells.to_numpy().tolist()) == (HEADER, ROWS)


@pytest.mark.parametrize("expected", [(), ("ID", "Age")])
def test_titles_gaps_and_footers_are_passed_over_aloud(read, caplog, expected):
    caplog.set_level(logging.INFO)
    text = (
        "sep=;\nVisits, May;;;;\n;;;;\n;id;age;note;\n;a;1,5;x;\n\n;b;2;;\n;Total;3,5;;\n\nMade by the ward\n"
    )
    cells = read(text, expected=expected)
    assert cells.to_dict("index") == {
        4: {"id": "a", "age": "1,5", "note": "x"},
        6: {"id": "b", "age": "2", "note": ""},
    }
    assert "1 row above the header (1)" in caplog.text
    assert "footer or total (7, 9)" in caplog.text


def test_rows_that_only_resemble_a_footer_stay(read):
    assert len(read("note,age,pain\ncough,1,2\nTotal body pain,3,4\n")) == 2
    assert len(read("id,age,pain\na,1,2\nb,,\n")) == 2


def test_habits_of_other_tools(read, caplog):
    assert list(read('id,n\n="007",1\nid,n\n8,2\n')["id"]) == ["007", "8"]
    assert list(read('id\tnote\n1\t"sharp" pain\n')["note"]) == ['"sharp" pain']
    assert list(read("id | n\n---|---\na  | 1\n")["n"]) == ["1"]
    assert list(read("a,b,c\n1,2\n4,5,6\n")["c"]) == ["", "6"]
    assert "so the last are empty, in 1 row (2)" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,c\n1,2,3\n4,5\n", "row 3.*cut off"),
        ("a,b,c\n1,2\n4,5,\n7,8,9\n", "row 2: 2 cells"),
        ("a,b,c\n1,x,\n2,y,z,\n3,x,\n", "row 3: 4 cells"),
        ('a,b\n1,"x\n2,y\n', "row 2: a quote is never closed"),
        (gzip.compress(b"a,b\n1,2\n" * 50, mtime=0)[:-12], "gzip file that was cut off"),
        (b"PK\x03\x04 and no more", "cut off"),
        (b"PAR1\x15 and no more", "cut off or damaged"),
        (b"\x89PNG\r\n\0\0\0\r", "--encoding"),
        ("id,note\n1,a cut\0 on the left hand\n", "line 2: a NUL"),
        ('// exported\n{"a": 1}\n', "line 1: not valid JSON"),
        ("<html><table>", "web page"),
        ('{"a": 1}\n\n{"a": ', "line 3: not valid JSON"),
        ('[{"a": 1, "a": 2}]', "'a' appears twice"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_broken_files_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_data_above_the_header_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match="row 1: this looks like data"):
        read("a,40,x\nid,age,note\nb,41,y\n", expected=["id", "age"])


@pytest.mark.parametrize("between", ["\r", "\r\n", ""])
def test_json_lines_get_a_number_each(read, between):
    assert read(between.join(['{"a": 1}', '{"a": 2}']))["a"].to_dict() == {1: "1", 2: "2"}


def test_sheets(tmp_path):
    one, two = [[], [], [None, "id", "age"], [None, "a", 40]], [["id", "age"], ["b", 41]]
    path = workbook(tmp_path / "book.xlsx", May=one, June=two, Blank=[])
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        read_table(path, expected=["id", "age"])
    assert read_table(path, sheet="may").cells.to_dict("index") == {4: {"id": "a", "age": "40"}}
    with pytest.raises(InputError, match="Did you mean 'June'"):
        read_table(path, sheet="Jun")
    workbook(path, About=[["key", "meaning"], ["id", "the visit"]], Blank=[], June=two)
    assert list(read_table(path, expected=["id", "age"]).cells["id"]) == ["b"]


def test_ods(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("id", "n"), ("007", "x")]
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>'
        )
    assert read_table(tmp_path / "book.ods").cells.to_dict("index") == {2: {"id": "007", "n": "x"}}


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "id", "x"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="the limit"):
        read_table(tmp_path / "book.xlsx")


def test_limits(read, monkeypatch):
    assert len(read("a,b\n1," + "x" * 1_000_000).at[2, "b"]) == 1_000_000
    for name, value in {"MAX_BYTES": 1000, "MAX_CELL_CHARACTERS": 50, "MAX_CELLS": 100}.items():
        monkeypatch.setattr(limits, name, value)
    for content, message in [
        ("x" * 1001, "is over 1,000 bytes"),
        (gzip.compress(b"x" * 1001, mtime=0), "unpacks to over"),
        ("a,b\n1," + "x" * 51, "row 2 has a cell of over 50"),
        ("a,b\n" + "1,2\n" * 51, "over 100 cells"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content)
