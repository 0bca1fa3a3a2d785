import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm import InputError
from mfarm.tables.table import Table
from mfarm.tables.values import read_labels, read_numbers


def table(cells, decimal=None):
    return Table("t", pd.DataFrame({"x": cells}, index=range(2, len(cells) + 2), dtype=object), decimal)


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["0,125", "1,000", "1,5E-03"], None, [0.125, 1, 0.0015]),
        (["36,6", "37.2", "−2"], None, [36.6, 37.2, -2]),
        (["1.234", "7.1%", "50 %"], None, [1.234, 0.071, 0.5]),
        (["1,234.5", "1.234,5", "1 234", "1,234,567"], None, [1234.5, 1234.5, 1234, 1234567]),
        (["1,234"], ",", [1.234]),
        (["1,234"], ".", [1234]),
        (["1.234"], ",", [1234]),
    ],
)
def test_numbers(cells, decimal, numbers):
    assert list(read_numbers(table(cells, decimal), "x")) == numbers


@pytest.mark.parametrize("cells", [["1,234", "7"], ["1.234", "0,5"], ["1,234", "0.5"]])
def test_a_doubtful_mark_names_the_option(cells):
    with pytest.raises(InputError, match=r"row 2.*--decimal"):
        read_numbers(table(cells), "x")


@pytest.mark.parametrize("cell", ["inf", "1e999", "1_0", "7-8", "1,2,3", "2024-07-10", "%"])
def test_what_is_no_number(cell):
    with pytest.raises(InputError, match=r"row 3.*not a number"):
        read_numbers(table(["1", cell]), "x")


@given(st.lists(st.floats(0, 1), min_size=1), st.sampled_from(".,"))
def test_probabilities_read_back_to_the_last_digit(numbers, mark):
    assert list(read_numbers(table([repr(number).replace(".", mark) for number in numbers]), "x")) == numbers


def test_labels():
    assert read_labels(table(["Yes.", "y", "TRUE", "1", "1.0", "1,0"]), "x").all()
    assert not read_labels(table(["No.", "N", "false", "0", "0.0"]), "x").any()
    with pytest.raises(InputError, match=r"row 2.*Also in 2 other rows"):
        read_labels(table(["10", "0.5", ""]), "x")
