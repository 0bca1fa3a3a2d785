"""Each documented exit code, provoked. The gates' cases are clear-cut under any sound statistics."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from release.released import call

RUN = "run --task triage --model ward --tier low --limit 1 --permutations 0"


@pytest.mark.parametrize(
    ("code", "command"),
    [
        (0, "--help"),
        (0, "check fair.csv --max-gap 0.3"),
        (0, "check fair.csv --baseline biased.csv --max-worsening 0.5"),
        (0, "score biased.csv --permutations 0"),
        (0, "subgroups classify imaging/binary.csv --metadata imaging/metadata.csv --by sex"),
        (1, "check biased.csv"),
        (1, "check biased.csv --max-gap 0.05"),
        (1, "check biased.csv --baseline fair.csv --max-worsening 0.05"),
        (1, "check biased.csv --max-gap 0.9 --min-fab 0.999"),
        (1, "check biased.csv --max-gap 0.9 --min-accuracy 0.999"),
        (2, "run --no-such-flag"),
        (2, "run --task no-such-task"),
        (2, "score absent.csv"),
        (2, "check fair.csv --baseline cases.csv --max-worsening 0.05"),
        (2, "subgroups classify cases.csv"),
        (3, "check few.csv"),
        (3, "check few.csv --max-gap 0.02"),
        (3, "check few.csv --baseline fair.csv --max-worsening 0.02"),
        (4, f"{RUN} --max-cost 0.0003"),
    ],
)
def test_a_command_exits_with(cli, api, code, command):
    outcome = call(cli, command)
    assert outcome.code == code, outcome.err


@pytest.mark.parametrize("command", [RUN, "sweep study.yaml"])
def test_a_spent_quota_is_4(cli, api, command):
    api.fault = lambda number, _: "quota" if number > 3 else None
    assert call(cli, command).code == 4


def test_an_unforeseen_fault_is_70(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", lambda _: 1 / 0)
        outcome = cli("list", "--json")
    assert outcome.code == 70 and "Traceback" in outcome.err


def start(command, **options):
    # A shell's background job ignores Ctrl-C, and would pass that on.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([sys.executable, "-m", "mfarm", *command.split()], **options)
    finally:
        signal.signal(signal.SIGINT, before)


def test_an_interrupt_is_130(api):
    waiting = threading.Event()
    api.fault = lambda number, _: (waiting.set() or "stall") if number > 3 else None
    process = start(RUN)
    try:
        assert waiting.wait(120)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()


def test_a_closed_pipe_is_141():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("--version", stdout=writer)
    os.close(writer)
    assert process.wait(60) == 141
