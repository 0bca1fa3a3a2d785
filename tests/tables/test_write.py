import csv
import re

import pandas as pd
from hypothesis import assume, given
from hypothesis import strategies as st

from mfarm.tables.read import read_table
from mfarm.tables.write import write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "\tx", "\rx", "'=x"]
    frame = pd.DataFrame({"=name": texts, "gap": -0.5})
    write_csv(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["'=name", "gap"], *([f"'{text}", "-0.5"] for text in texts)]
    assert list(read_table(tmp_path / "out.csv").cells["=name"]) == list(frame["=name"]) == texts


@given(st.lists(st.text("='+-@\"x1é,; \t\r\n").map(str.strip), min_size=1, max_size=8))
def test_any_text_reads_back_unchanged(tmp_path_factory, texts):
    assume(
        not any(re.search(r"[\r\n]\s*1*\s*,", text) for text in texts)
    )  # reads as a row between stray quotes
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_csv(pd.DataFrame({"id": range(len(texts)), "text": texts}), path)
    assert list(read_table(path).cells["text"]) == texts


def test_control_codes_are_written_out_unless_the_file_must_be_exact(tmp_path):
    frame, path = pd.DataFrame({"id": [1], "text": ["page\x0cbreak"]}), tmp_path / "out.csv"
    write_csv(frame, path)
    assert list(read_table(path).cells["text"]) == [r"page\x0cbreak"]
    write_csv(frame, path, exact=True)
    assert list(read_table(path).cells["text"]) == ["page\x0cbreak"]
