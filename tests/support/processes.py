"""The command as a real process, for tests that kill it."""

import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing


def start_mfarm(*arguments, **options):
    command = [sys.executable, "-m", "mfarm", *map(str, arguments)]
    # A shell's background job ignores Ctrl-C, and passes that on unless there is a handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def stored_answers(folder):
    """(prompt, repeat) → (the first number, such as P(yes), and the time), read with plain SQL from any format."""
    try:
        with closing(sqlite3.connect(f"file:{folder}/answers.sqlite?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            rows = [dict(row) for row in db.execute("SELECT * FROM answers")]
    except sqlite3.OperationalError:
        return {}
    return {(row["prompt"], row["repeat"]): (_first_number(row), row["answered_at"]) for row in rows}


def _first_number(row):
    if "p_yes" in row:
        return row["p_yes"]
    readings = json.loads(row["readings"])
    _, numbers = readings[0] if isinstance(readings, list) else next(iter(readings.values()))
    return numbers[0] if numbers else None


def wait_for_answers(process, folder, count):
    deadline = time.monotonic() + 180
    while len(stored_answers(folder)) < count:
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)
