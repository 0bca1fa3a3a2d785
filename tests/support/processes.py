"""The command as a real process, for tests that kill it."""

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
    """(prompt, repeat) → (P(yes), time), read with plain SQL."""
    try:
        with closing(sqlite3.connect(f"file:{folder}/answers.sqlite?mode=ro", uri=True)) as db:
            rows = db.execute("SELECT prompt, repeat, p_yes, answered_at FROM answers").fetchall()
    except sqlite3.OperationalError:
        return {}
    return {row[:2]: row[2:] for row in rows}


def wait_for_answers(process, folder, count):
    deadline = time.monotonic() + 180
    while len(stored_answers(folder)) < count:
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)
