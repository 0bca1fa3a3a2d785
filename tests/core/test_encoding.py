import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfarm import InputError
from mfarm.core.config import read_text
from mfarm.core.decoding import decode
from mfarm.tables.read import as_utf8

WESTERN = ["0123456789.", "éèüñçÅøß", "°±µ€£½–“”…™"]
ANY = [*WESTERN, "😀🤒👍🏽", "胸痛一発熱가슴", "больгруди", "Ã©Â°"]
MARKED = ["utf-8", "utf-16-le", "utf-16-be"]


def tables(alphabets):
    """Short tables whose cells are each in one alphabet, or say that the file has another encoding."""
    cell = st.one_of(st.just("coding: cp1252"), *(st.text(letters, max_size=8) for letters in alphabets))
    rows = st.lists(st.lists(cell, min_size=1, max_size=4).map(",".join), min_size=1, max_size=6)
    return rows.map(lambda rows: "\n".join(rows) + "\n")


@pytest.fixture(scope="module")
def read_both_ways(tmp_path_factory):
    path = tmp_path_factory.mktemp("encodings") / "template.jinja"

    def read(data):
        path.write_bytes(data)
        return {as_utf8(data, None, "table.csv").decode(), read_text(path)}

    return read


@settings(max_examples=300)
@given(tables(ANY))
def test_valid_utf8_is_never_taken_for_anything_else(read_both_ways, text):
    assert read_both_ways(text.encode()) == {text}


@given(tables(ANY), st.sampled_from(MARKED))
def test_marked_text_is_read_but_never_as_a_code_page(read_both_ways, text, encoding):
    data = f"\ufeff{text}".encode(encoding)
    assert read_both_ways(data) == {text}
    assert as_utf8(data, encoding, "table.csv").decode() == text
    with pytest.raises(InputError, match=r"as cp1251 text.*--encoding"):
        as_utf8(data, "cp1251", "table.csv")


@given(tables(ANY), st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf16_needs_no_mark_under_a_plain_header(read_both_ways, rows, encoding):
    text = "1,2,3,4," * 12 + "\n" + rows
    assert read_both_ways(text.encode(encoding)) == {text}


@given(tables(WESTERN))
def test_what_is_not_utf8_is_windows_1252(read_both_ways, rows):
    text = re.sub(r"[^\x00-\x7f]{3}", r"\g<0> ", f"{rows}é\n")  # a longer run is another alphabet
    assert read_both_ways(text.encode("cp1252")) == {text}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
def test_one_late_accent_decides_a_huge_file(caplog, encoding):
    text = "1234,chest pain,0.25\n" * 100_000 + "5,café,1\n"  # far past what the library reads by default
    reads_back = as_utf8(text.encode(encoding), None, "table.csv") == text.encode()
    assert reads_back
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_only_a_guess_gets_the_notice(caplog, tmp_path):
    assert as_utf8("боль".encode("cp1251"), "cp1251", "table.csv").decode() == "боль"
    assert as_utf8("é".encode(), "Windows-1252", "table.csv").decode() == "Ã©"
    assert not caplog.text
    (tmp_path / "task.yaml").write_bytes(b"caf\xe9")
    assert read_text(tmp_path / "task.yaml") == "café"
    assert "task.yaml is not UTF-8, so it was read as Windows-1252" in caplog.text


@pytest.mark.parametrize("named", [None, "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbfid\ncaf\xe9s\n", b"\xff\xfei\xd8\0d\0\n\0a", b"id\n\x81\x8d"],
    ids=["mixed", "shifted", "unknown"],
)
def test_damaged_text_is_refused(data, named):
    with pytest.raises(InputError, match=r"table\.csv.*--encoding"):
        as_utf8(data, named, "table.csv")


def test_control_characters_do_not_hide_utf_8():
    assert decode("a,é\n\x01,\x07\n".encode(), source="t.csv", fix="").text == "a,é\n\x01,\x07\n"


def test_what_is_not_detected_is_read_once_it_is_named():
    text, encoding = "id,cc\n1,café\n", "utf-32"
    with pytest.raises(InputError, match="--encoding"):
        as_utf8(text.encode(encoding), None, "table.csv")
    assert as_utf8(text.encode(encoding), encoding, "table.csv").decode() == text


def test_a_template_in_another_alphabet_is_refused(tmp_path):
    (tmp_path / "t.jinja").write_bytes("Боль в груди".encode("cp1251"))
    with pytest.raises(InputError, match=r"line 1 would read .*Save it as UTF-8"):
        read_text(tmp_path / "t.jinja")
