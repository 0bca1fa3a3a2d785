"""`make gpu-check` on a CPU, with no package but those that its manual lists."""

import json
import re
import subprocess
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.tiny_models import smollm2_tokenizer

from mfarm.runs.plan import plan_for

ROOT = Path(__file__).parents[1]

# One process for everything, since the imports take longer than the checks.
SCRIPT = """
import contextlib, dataclasses, io, json, os, sys
os.environ["CUDA_VISIBLE_DEVICES"] = ""
sys.modules.update(dict.fromkeys(set(sys.argv[1:]) - set(sys.modules)))
import gpu_check

def outcome(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        try:
            return gpu_check.main(arguments), out.getvalue()
        except SystemExit as stop:
            return stop.code, out.getvalue()

found = {"sound": outcome("--tiny", "--cases", "1"), "no GPU": outcome()}
ask = gpu_check.TransformersBackend.ask
def mixed_up(backend, groups):
    for replies in ask(backend, groups):
        yield [dataclasses.replace(one, prompt=other.prompt) for one, other in zip(replies, replies[::-1])]
gpu_check.TransformersBackend.ask = mixed_up
found["faulty"] = outcome("--tiny", "--cases", "1")
full, fewer = (gpu_check.shape(tiny=False, layers=layers) for layers in (32, 16))
found["weights"] = gpu_check.count_weights(full)
found["operations"] = gpu_check.needed_operations(full, [[1, 2, 3], [1, 2, 4]])
rooms = (full, 84e9, 60e9), (full, 23e9, 60e9), (fewer, 23e9, 60e9), (full, 84e9, 10e9), (full, 8e9, 60e9)
found["room"] = [gpu_check.lack_of_room(config, memory=memory, disk=disk) for config, memory, disk in rooms]
print(json.dumps(found))
"""


def with_needs(name):
    needs = (Requirement(line) for line in requires(name) or ())
    wanted = (need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""}))
    return {canonicalize_name(name)}.union(*map(with_needs, wanted))


@pytest.fixture(scope="module")
def found():
    manual = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    wheels = re.search(r"pip download --no-deps -d wheels (.*?)\npip install", manual, re.DOTALL)[1]
    present = (
        {word.split("==")[0] for word in wheels.split()} | with_needs("torch") | with_needs("transformers")
    )
    absent = {
        module
        for module, owners in packages_distributions().items()
        if not {*present, "mfarm"} & set(map(canonicalize_name, owners))
    } - sys.stdlib_module_names
    assert {"duckdb", "pyarrow", "python_calamine"} <= absent
    command = [sys.executable, "-c", SCRIPT, *absent]
    done = subprocess.run(command, cwd=ROOT / "benchmarks", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_sound_engine_passes_with_its_figures(found):
    code, out = found["sound"]
    assert code == 0, out
    assert re.findall(r"^\| transformers \| (\w+) \| [\d,]+ \| \d+% \|", out, re.MULTILINE) == [
        "bfloat16",
        "float32",
    ]


def test_written_replies_are_timed_and_compared_with_plain_generate(found):
    rows = re.findall(r"^\| transformers \| (\w+) \| [\d,.]+ \| [\d.]+ \|$", found["sound"][1], re.MULTILINE)
    assert rows == ["bfloat16", "float32"]
    assert "ok     writing with transformers, float32: 4 of 4 greedy replies" in found["sound"][1]
    assert re.search(r"FAILED writing with transformers, float32: [0-3] of 4 greedy", found["faulty"][1])


def test_prompts_take_about_as_many_tokens_as_with_a_real_tokenizer(found):
    [prompts] = plan_for(task="triage", limit=1).prompts()
    real = smollm2_tokenizer().apply_chat_template([p.to_chat() for p in prompts], add_generation_prompt=True)
    mean = sum(map(len, real["input_ids"])) / len(prompts)
    assert int(re.search(r"prompts of (\d+) tokens", found["sound"][1])[1]) == pytest.approx(mean, rel=0.1)


def test_answers_given_to_the_wrong_prompts_fail_in_both_precisions(found):
    code, out = found["faulty"]
    assert (code, re.findall(r"FAILED transformers, (\w+): P\(yes\)", out)) == (1, ["bfloat16", "float32"])


def test_the_full_shape_is_that_of_llama_3_8b(found):
    assert found["weights"] == 8_030_261_248
    keys_and_values, rest = 2 * 4096 * 1024, 2 * 4096 * 4096 + 3 * 4096 * 14336
    assert found["operations"] == 2 * (4 * (32 * keys_and_values + 31 * rest) + 2 * rest)


def test_a_machine_that_is_too_small_is_told_what_fits(found):
    assert found["no GPU"][0] == 2 and "no CUDA GPU" in found["no GPU"][1]
    advice = [problem and problem.split("Use ")[1] for problem in found["room"]]
    assert advice == [None, "--layers 16.", None, "--layers 15.", "--tiny."]
