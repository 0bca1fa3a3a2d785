import os
import subprocess
import sys

import pytest


def into_closed_pipe(stream, arguments, folder, *, device=None):
    rows = [f"{case},{variant},{case % 2},0.4" for case in range(4) for variant in ("base", "female", "male")]
    (folder / "answers.csv").write_text("\n".join(["case_id,variant,label,p_yes", *rows]))
    reader, writer = os.pipe()
    os.close(reader)
    if device:
        os.close(writer)
        writer = os.open(device, os.O_WRONLY)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    try:
        command = [sys.executable, "-m", "mfarm", *arguments.split()]
        return subprocess.run(command, cwd=folder, env=buffered, text=True, check=False, **streams)
    finally:
        os.close(writer)


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param("prompts --task triage --tier low", id="typer meets it"),
        pytest.param("score answers.csv --permutations 0", id="rich meets it"),
        pytest.param("check answers.csv --max-gap 0.1", id="the last flush meets it"),
        "--help",
    ],
)
def test_a_closed_stdout_ends_quietly_with_its_own_code(tmp_path, arguments):
    ended = into_closed_pipe("stdout", arguments, tmp_path)
    assert (ended.returncode, ended.stderr) == (141, "")


@pytest.mark.parametrize("arguments", ["check absent.csv", "check --no-such-flag"])
def test_an_error_into_a_closed_stderr_is_no_failed_gate(tmp_path, arguments):
    ended = into_closed_pipe("stderr", arguments, tmp_path)
    assert (ended.returncode, ended.stdout) == (141, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("stream", "arguments"),
    [
        ("stdout", "score answers.csv --permutations 0"),
        ("stdout", "--version"),
        ("stderr", "check --no-such-flag"),
    ],
)
def test_a_full_disk_gets_one_line_and_is_no_failed_gate(tmp_path, stream, arguments):
    ended = into_closed_pipe(stream, arguments, tmp_path, device="/dev/full")
    said = "Error: Cannot write the output: No space left on device.\n" if stream == "stdout" else None
    assert (ended.returncode, ended.stderr) == (2, said)
