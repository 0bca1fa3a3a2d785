import gzip
import shutil

import pytest
from support.mimic_tables import Hospital

from mfarm.core.overwriting import write_output


@pytest.fixture
def root(crowded, tmp_path):
    return shutil.copytree(crowded, tmp_path / "mimic")


@pytest.fixture
def refusal(cli, tmp_path):
    """The message of a build that must fail, and leave the folder and an earlier output as they were."""

    def run(folder, *options, task="triage", out="out.csv"):
        write_output(tmp_path / "out.csv", "earlier")
        before = set(tmp_path.rglob("*"))
        outcome = cli("cases", "build", "--task", task, "--mimic", folder, "--out", out, *options)
        assert (outcome.code, outcome.out) == (2, ""), outcome.err
        assert set(tmp_path.rglob("*")) == before and (tmp_path / "out.csv").read_text() == "earlier"
        return outcome.err

    return run


def test_folders_in_every_arrangement(build, root, tmp_path):
    expected = build("triage", root).cases
    assert build("triage", root / "ed", root / "hosp").cases.equals(expected)
    assert build("triage", root / "ed", "--mimic", root).cases.equals(expected)
    deep = tmp_path / "it's [all] here" / "physionet.org/files/mimiciv/3.1"
    shutil.move(root, deep)
    (deep / "loop").symlink_to(deep)
    (deep / "triage.csv").write_text("an earlier output")
    assert build("triage", deep.parents[3]).cases.equals(expected)


def test_wrong_folders(refusal, root):
    assert "nowhere does not exist" in refusal("nowhere")
    assert "is a file" in refusal(root / "ed/triage.csv.gz")
    assert "hosp/patients (for age)" in refusal(root / "ed")
    assert "MIMIC-IV-ED" in refusal(root / "hosp")
    assert "one of the MIMIC tables" in refusal(
        Hospital().save(root / "a", suffix=".csv"), out=root / "a/ed/triage.csv"
    )
    message = refusal(root)
    assert "more than once" in message and str(root / "a/ed/edstays.csv") in message


@pytest.mark.parametrize(
    "damage, said",
    [
        (lambda data: data[: len(data) // 2], "cut off"),
        (lambda data: data[:-4], "cut off"),
        (lambda data: data[:-8] + bytes(4) + data[-4:], "corrupt"),
        (lambda data: b"<html>Log in</html>", "not a gzip"),
        (lambda data: b"", "empty"),
    ],
)
@pytest.mark.parametrize("name", ["hosp/prescriptions.csv.gz", "note/discharge.csv.gz"])
def test_a_damaged_gzip(refusal, root, name, damage, said):
    (root / name).write_bytes(damage((root / name).read_bytes()))
    error = refusal(root, task="opioid").splitlines()[-1]
    assert name in error and said in error


@pytest.mark.parametrize(
    "row, said",
    [
        (b"1,1,PRIVATE,80,16,98,120,80,5,3,PRIVATE\n", "wrong type"),
        (b"1,1,98\n", "too few or too many"),
        (b"1,1,98,80,16,98,120,80,5,3,PRIVATE,PRIVATE\n", "too few or too many"),
        (b'1,1,98,80,16,98,120,80,5,3,"PRIVATE\n', "quote"),
        (b"1,1,98,80,16,98,120,80,5,3,PRIVATE\xff\n", "UTF-8"),
        (b"1,30000,98,80,16,98,120,80,5,3,PRIVATE\n", "repeated"),
    ],
)
def test_a_bad_row_is_never_quoted(refusal, root, row, said):
    with gzip.open(root / "ed/triage.csv.gz", "ab") as file:
        file.write(row)
    message = refusal(root)
    assert "triage.csv.gz" in message.splitlines()[-1] and said in message and "PRIVATE" not in message


def test_a_table_without_its_header(refusal, root):
    (root / "hosp/patients.csv.gz").write_bytes(gzip.compress(b"1,PRIVATE,50,2150\n"))
    message = refusal(root)
    assert "no column subject_id" in message and "private" not in message.lower().replace(
        str(root).lower(), ""
    )


def test_tables_that_leave_nothing(refusal, tmp_path):
    hospital = Hospital()
    assert "no rows" in refusal(hospital.save(tmp_path / "mimic"))
    hospital.arrive(patient=7)
    assert "no age in hosp/patients" in refusal(hospital.save(tmp_path / "mimic"))
    hospital.arrive()
    assert "--balance none" in refusal(hospital.save(tmp_path / "mimic"))


def test_options_that_cannot_apply(refusal, crowded):
    assert "--opioid-match" in refusal(crowded, "--opioid-match", "exact")
    assert "--source ed" in refusal(crowded, "--complete-vitals", task="opioid")
    assert "size" in refusal(crowded, "--size", 0)
    assert ".csv" in refusal(crowded, out="cases.xlsx")
