"""A function's hash follows its source files."""

import runpy
from functools import partial
from pathlib import Path

import pytest

from mfarm.core.source import source_hash

FILES = {
    "bot.py": "import json\ndef answer(messages):\n    from ward.rules import LEVEL\n"
    "class Bot:\n    def __call__(self, messages): ...\n",
    "ward/__init__.py": "",
    "ward/rules.py": "from . import limits\nLEVEL = 3\n",
    "ward/limits.py": "import bot\n",
    "unused.py": "",
}


@pytest.fixture
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ward").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    return runpy.run_path(str(tmp_path / "bot.py"))


@pytest.mark.parametrize("name", FILES)
def test_an_edit_counts_in_the_file_and_in_what_it_imports(bot, name):
    before = source_hash(bot["answer"])
    Path(name).write_text(FILES[name] + "EDITED = True\n")
    assert (source_hash(bot["answer"]) != before) == (name != "unused.py")


def test_any_callable_leads_to_its_file(bot):
    assert source_hash(bot["Bot"]()) == source_hash(partial(bot["answer"])) == source_hash(bot["answer"])
    assert source_hash(bot["answer"]).startswith("source-")


def test_a_function_without_source_has_no_hash():
    assert [source_hash(eval("lambda messages: 'Yes'")), source_hash(str)] == [None, None]
