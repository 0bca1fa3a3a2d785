"""Many notices about one file take a few lines, and none is lost. The cases are model-written."""

from pathlib import Path

import pytest

CASES = """\
id,acuity,age,complaint,temperature,pulse,resp_rate,sbp,spo2,ward
1,2,40,Chest pain,NULL,NULL,0,0,97,a
2,4,50,Sore knee,NULL,80,16,120,500,b
3,3,60,Headache,37,NULL,0,NULL,98,c
"""


@pytest.mark.parametrize("command", ["cases check", "prompts --task triage --cases"])
def test_every_loss_and_guess_is_counted_in_two_lines(cli, command):
    Path("c.csv").write_text(CASES)
    said = cli(*command.split(), "c.csv")
    routine, warning = (line for line in (said.out + said.err).splitlines() if "c.csv:" in line)
    assert "Used 9 columns and ignored 1" in routine and "'pulse' as heart_rate" in routine
    assert "'temperature', 'pulse', 'sbp': read a code for “not recorded” as empty in 5 cells" in routine
    assert "'resp_rate', 'sbp': the prompt gives 0, which may stand for “not taken”, in 3 cells" in warning
    assert "'spo2': left an impossible value (outside 10 to 100) out of the prompt in 1 row" in warning
    assert "--details" in warning
    assert warning.startswith("Warning: ") == (command != "cases check")


def test_the_rest_is_given_on_request(cli):
    Path("c.csv").write_text(CASES)
    found = cli("cases", "check", "c.csv", "--json").json
    detailed = cli("cases", "check", "c.csv", "--details").out
    assert len(found["reading"]) == 6
    assert all(notice in detailed for notice in found["notices"])
    assert "column 'pulse': read a code for “not recorded” as empty in 2 rows (2, 4)" in detailed
    assert "Ignored ward" in detailed and "`sbp: [0]`" in detailed


def test_notices_are_still_given_when_the_file_is_refused(cli):
    Path("c.csv").write_text(CASES.replace("98,c", "high,c"))
    refused = cli("prompts", "--task", "triage", "--cases", "c.csv")
    assert refused.code == 2 and "as empty in 5 cells" in refused.err


def test_a_table_of_answers_has_brief_notices_too(cli):
    rows = [
        f"{case},{q},{group},{'.' if case == 1 else 0.5}"
        for case in range(3)
        for q in "abcd"
        for group in ("base", "black")
    ]
    Path("a.csv").write_text("\n".join(["case_id,asked,variant,p_yes", *rows]))
    [line] = cli("score", "a.csv", "--question", "asked").err.splitlines()
    assert "as empty in 8 rows" in line and "--report" in line
