import pytest

from mfarm.core.errors import InputError
from mfarm.tables import delimited, grid
from mfarm.tables.read import read_table

ROWS = "".join(f"c{number},7,yes\n" for number in range(60))
HEADER = "id,age,label\n"


def reading(path):
    try:
        table = read_table(path, expected=["id", "age"])
    except InputError as error:
        return str(error)
    return table.cells.to_dict("split"), table.notes.found


@pytest.mark.parametrize(
    "line",
    [
        "",
        "NA,007,\n",
        " a ,\u200b8\xa0,'=1\n",
        "#a,\\N,é\x0b\x1a\n",
        "a,1,no\r\n",
        "a,1\r,no\n",
        "\n",
        " ,,\n",
        HEADER,
        "--,--,--\n",
        "a,1\nb,2,no,more\n",
        'a,"1,5"\n',
        "Total,60,\n",
    ],
)
def test_a_long_text_is_read_as_it_is_row_by_row(line, tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    monkeypatch.setattr(grid, "_LEAST_BYTES", 0)
    for text in (
        line + HEADER + ROWS,
        HEADER + line + ROWS,
        HEADER + ROWS + line + ROWS,
        HEADER + ROWS + line,
    ):
        path.write_bytes(text.encode())
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "plain_grid", lambda data, mark: None)
            expected = reading(path)
        assert reading(path) == expected


def test_a_programs_long_table_takes_the_quick_way():
    assert grid.plain_grid((HEADER + ROWS * 200).encode(), ",").shape == (12_001, 3)
