import gc
import json
import logging
import os
import signal
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
import typer.main
from hypothesis import settings

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1")
os.environ.pop("MFARM_MODELS", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles mfarm anew
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads spin while they wait for a core

# A shell's background job starts with Ctrl-C ignored, and the tests that press it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(os.environ.get("MFARM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


# The files that take longest. One of them at the end would keep a worker busy while the others idle.
FIRST = (
    *("ray/test_backend.py", "test_run.py", "test_tune.py", "test_unfair_systems.py", "test_sweep.py"),
    *("test_real_servers.py", "test_browser.py", "test_gpu_check.py", "test_docs.py"),
)


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start with the files that have the most tests


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.partition("::")[0].endswith(FIRST))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all that torch, transformers and Ray have imported
    gc.set_threshold(50_000, 20, 20)  # the default, of 700, takes up to a quarter of an audit's time


@pytest.fixture(scope="module", autouse=True)
def _later_imports_frozen():
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _tokenizers_read_once():
    """Nearly all tiny models have the same tokenizer, and reading it takes longer than asking them."""
    from support.tiny_models import once_for_equal_tokenizers

    from mfarm.backends.local import hub

    with patch.object(hub, "_tokenizer", once_for_equal_tokenizers(hub._tokenizer)):
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are absent; point MFARM_TEST_DATA at them")
    return SHARED_DATA


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A real, randomly initialised Llama that answers a case in milliseconds."""
    from support.tiny_models import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session")
def _commands_built_once():
    """Typer builds every command from its signature at each call, which takes longer than most commands do."""
    with patch.object(typer.main, "get_command", cache(typer.main.get_command)):
        yield


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path, _commands_built_once):
    """Runs the command in this process, in an empty folder, and returns its code, stdout and stderr."""
    from mfarm.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mfarm", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    yield run
    log = logging.getLogger("mfarm")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)
