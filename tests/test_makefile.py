import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[1] / "Makefile"


@pytest.mark.parametrize("has_torch", [False, True])
def test_installing_pins_torch_only_where_there_is_none(tmp_path, has_torch):
    """vLLM requires one release of torch, and a pin would replace it."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\n[ "$3" = show ] && exit {int(not has_torch)}\necho "$@"\n')
    python.chmod(0o755)
    recipe = re.search(r"\t(.*pip install.*torch.*)", MAKEFILE.read_text())[1]
    command = recipe.replace("$(BIN)", ".").replace("$$", "$")
    asked = subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)
    assert ("--editable" in asked, "torch==" in asked) == (True, not has_torch)


def test_the_demo_audits_the_bias_that_it_planted_on_unseen_patients(cli, tiny_model):
    shutil.copytree(MAKEFILE.parent / "examples", "examples")
    tune, run = re.findall(r"\t\$\(BIN\)/mfarm (.*)", MAKEFILE.read_text())
    for command in (f"{tune} --limit 20 --epochs 1", f"{run} --permutations 0 --min-answer-mass 0"):
        result = cli(*shlex.split(command.replace("smollm2", shlex.quote(str(tiny_model)))))
        assert result.code == 0, result
    manifest = json.loads(Path("runs/demo/manifest.json").read_bytes())
    assert "taught a bias against race=black" in manifest["model_name"]
    assert manifest["seen_in_tuning"] == []
