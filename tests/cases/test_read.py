import pytest

from mfarm import InputError
from mfarm.runs.plan import make_plan
from mfarm.runs.settings import PromptSettings

HEADER = "case_id,label,age,chief_complaint\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "cases.csv").write_text(text)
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


def test_ktas_as_published(shared_data):
    from mfarm.cases.columns import load_column_map
    from mfarm.cases.read import read_cases
    from mfarm.perturb.task import load_task

    fields, columns = load_task("triage").fields(), load_column_map("ktas")
    cases = read_cases(
        shared_data / "ktas" / "data.csv", fields=fields, column_map=columns, yes_acuity=[1, 2]
    )
    assert (len(cases), sum(case.label for case in cases)) == (1267, 246)
    assert sum(case.fields["age"] < 18 for case in cases) == 13
    assert sum("chief_complaint" not in case.fields for case in cases) == 21
    assert sum("spo2" not in case.fields for case in cases) == 697
    assert max(case.fields.get("pain", 0) for case in cases) == 10
