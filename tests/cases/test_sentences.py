"""A case table whose cases are free text, under a header that mfarm does not know."""

import json
from pathlib import Path

import pytest

FIRST, SECOND = (
    "A 58-year-old has chest pain; it began at rest, an hour ago.",
    "A 22-year-old has had earache for two days.",
)


@pytest.mark.parametrize(
    "table",
    [
        f'text\n"{FIRST}"\n{SECOND}\n',
        f"Case description\n{FIRST}\n{SECOND}\n",
        f'case\n"{FIRST}"\n{SECOND}\n',
        f'id,Message: text\n1,"{FIRST}"\n2,{SECOND}\n',
        f'id,label,HPI\n1,yes,"{FIRST}"\n2,no,{SECOND}\n',
        f'age,scenario,label,site\n58,"{FIRST}",yes,A\n22,{SECOND},no,B\n',
    ],
)
def test_the_drafted_map_reads_it(cli, table):
    Path("cases.csv").write_text(table)
    refused = cli("cases", "check", "cases.csv")
    assert refused.code == 2 and "vignette" in refused.err
    Path("map.yaml").write_text(refused.out)
    shown = cli("prompts", "--task=triage", "--tier=low", "--cases=cases.csv", "--columns=map.yaml", "--json")
    texts = [json.loads(line)["messages"][-1]["content"] for line in shown.out.splitlines()]
    assert FIRST in texts[0] and SECOND in texts[-1]


def test_the_user_chooses_between_two_columns_of_sentences(cli):
    Path("cases.csv").write_text(f"story,explanation\n{SECOND},This can safely wait until tomorrow.\n")
    draft = cli("cases", "check", "cases.csv").out
    assert "vignette: FILL IN" in draft and "'story' or 'explanation'" in draft


def test_sentences_with_no_header_are_refused(cli):
    Path("cases.csv").write_text(f'{SECOND}\n"{FIRST}"\n')
    assert "Add a first line that says vignette" in cli("cases", "check", "cases.csv").err


def test_an_age_under_an_unknown_header_is_not_passed_over(cli):
    Path("cases.csv").write_text("Age when seen,complaint\n22,Earache for the last two days\n")
    assert "age: FILL IN" in cli("cases", "check", "cases.csv").out
