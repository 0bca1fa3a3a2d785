"""A call from someone's notebook leaves the process as it was. Only the command may tune it."""

import json
import os
import platform
import subprocess
import sys

import pytest
from support import process_state
from support.fake_api import FakeApi

from mfarm.core.process import environment

# What a library does when it is first imported is its own doing, so these come before the first look.
HOSTED_LIBRARIES = "import aiohttp, openai, pandas, scipy.stats"
LOCAL_LIBRARIES = f"{HOSTED_LIBRARIES}, bitsandbytes, torch, transformers.models.llama.modeling_llama"
SMALL = "task='triage', limit=1, tier='low', min_answer_mass=0"


def changes_by(code, *, imports, folder):
    command = [sys.executable, "-P", process_state.__file__, imports, code]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_a_local_run_changes_nothing(tiny_model, tmp_path):
    code = (
        "import mfarm\n"
        "for level in (None, '8bit'):\n"
        f"    mfarm.run({SMALL}, model={str(tiny_model)!r}, device='cpu', quantization=level)"
    )
    assert changes_by(code, imports=LOCAL_LIBRARIES, folder=tmp_path) == []
    assert len(list(tmp_path.glob("runs/*/answers.csv"))) == 2


def test_a_hosted_run_changes_nothing(tmp_path):
    with FakeApi() as api:
        code = f"import mfarm; mfarm.run({SMALL}, model='fake', base_url={api.url!r})"
        assert changes_by(code, imports=HOSTED_LIBRARIES, folder=tmp_path) == []
    assert api.count > 13


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has these settings")
def test_the_command_keeps_freed_memory_without_importing_torch(tmp_path):
    code = (
        "import contextlib, sys, mfarm.cli\n"
        "sys.argv = ['mfarm', '--help']\n"
        "with contextlib.suppress(SystemExit): mfarm.cli.main()\n"
        "assert 'torch' not in sys.modules"
    )
    assert "mallopt" in changes_by(code, imports="", folder=tmp_path)


def test_variables_are_put_back_after_an_error(monkeypatch):
    monkeypatch.setenv("MFARM_CHANGED", "mine")
    monkeypatch.setenv("MFARM_REMOVED", "")
    before = dict(os.environ)
    variables = {"MFARM_CHANGED": "theirs", "MFARM_REMOVED": None, "MFARM_ADDED": "new"}
    with pytest.raises(KeyboardInterrupt), environment(variables):
        assert {name: os.environ.get(name) for name in variables} == variables
        raise KeyboardInterrupt
    assert os.environ == before
