"""What the vLLM backend does before it needs an engine."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.asking import YES_NO
from support.local_talk import FORCED, TEMPLATE, assert_converses
from support.tiny_models import smollm2_tokenizer
from support.vllm_inputs import GROUPS, MODEL, python, spec_with

from mfarm.backends.local.hub import OpenedModel
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.local.writing import pieces
from mfarm.backends.vllm import backend as vllm_backend
from mfarm.backends.vllm.backend import VllmBackend, batches, memory_error
from mfarm.backends.vllm.options import engine_arguments
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt, Script, ToolCall
from mfarm.outcomes.chosen import Labels
from mfarm.outcomes.levels import Choice


def arguments(spec, *, device="cuda", longest=300, context=8192, **config):
    transformers = pytest.importorskip("transformers")
    model = OpenedModel(transformers.LlamaConfig(**config), SimpleNamespace(context=context - 1), "c0ffee")
    return engine_arguments(spec, model, device=device, longest=longest)


@given(st.lists(st.integers(0, 9), max_size=20), st.integers(1, 15))
def test_batches_hold_whole_groups_and_stop_growing_when_full(lengths, size):
    groups = [[(group, item) for item in range(length)] for group, length in enumerate(lengths)]
    found = list(batches(groups, size=size))
    assert [item for batch in found for item in batch] == [item for group in groups for item in group]
    assert sum(len({group for group, _ in batch}) for batch in found) == sum(map(bool, lengths))
    assert all(len(batch) >= size for batch in found[:-1])
    assert all(len(batch) - lengths[batch[-1][0]] < size for batch in found)


def test_written_replies_start_with_a_small_batch():
    found = list(pieces(range(500), size=400))
    assert [len(piece) for piece in found] == [48, 400, 52]
    assert [item for piece in found for item in piece] == list(range(500))


def test_batches_read_no_further_than_they_need():
    numbers = count()
    assert next(batches(([number] for number in numbers), size=3)) == [0, 1, 2]
    assert next(numbers) == 3


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("model", "other/model", "--model"),
        ("tokenizer", "other/model", "own tokenizer"),
        ("revision", "main", "--revision"),
        ("dtype", "float16", "--dtype"),
        ("tensor-parallel-size", 2, "--tensor-parallel"),
        ("quantization", "fp8", "quantized checkpoint"),
        ("max_lora_rank", 64, "--adapter"),
        ("logprobs_mode", "processed_logprobs", "raw probabilities"),
        ("masked_token_ids", [3], "raw probabilities"),
        ("otlp_traces_endpoint", "http://127.0.0.1:4317", "away"),
        ("worker_cls", "other.Worker", "other code"),
        ("scheduler_cls", "other.Scheduler", "other code"),
        ("model_impl", "transformers", "other code"),
        ("model_share_config", {}, "other code or weights"),
        ("load_format", "dummy", "random weights"),
        ("hf_overrides", {"num_hidden_layers": 2}, "only head_dtype"),
        ("hf_overrides", "float32", "only head_dtype"),
        ("max_model_len", "4k", "whole number"),
        ("max_model_len", -1, "whole number"),
    ],
)
def test_an_option_that_would_falsify_the_run_is_refused(name, value, advice):
    with pytest.raises(InputError, match=f"{name}.*{advice}"):
        VllmBackend(spec_with(**{name: value}))


def test_a_key_is_refused_without_being_repeated():
    with pytest.raises(InputError, match="HF_TOKEN") as caught:
        VllmBackend(spec_with(hf_token="hf_private"))
    assert "hf_private" not in str(caught.value)


def test_settings_reach_the_engine_with_the_revision_pinned():
    options = {"max_model_len": 500, "seed": 3}
    found = arguments(LocalSettings(model=MODEL, revision="main", tensor_parallel=4, engine_options=options))
    assert found["revision"] == found["tokenizer_revision"] == "c0ffee"
    assert (found["tensor_parallel_size"], found["max_model_len"], found["seed"]) == (4, 500, 3)


@pytest.mark.parametrize(
    ("asked", "device", "dtype"),
    [("auto", "cpu", "float32"), ("auto", "cuda", "auto"), ("bfloat16", "cpu", "bfloat16")],
)
def test_auto_is_float32_only_on_a_cpu(asked, device, dtype):
    assert arguments(LocalSettings(model=MODEL, dtype=asked), device=device)["dtype"] == dtype


def test_a_float32_head_is_asked_for_at_the_start_unless_the_model_is_quantized():
    assert arguments(spec_with())["hf_overrides"] == {"head_dtype": "float32"}
    assert arguments(spec_with(), quantization_config={"quant_method": "gptq"})["hf_overrides"] == {}


def test_blocks_are_the_smallest_that_the_kernels_take():
    sizes = [arguments(spec_with(), device=device).get("block_size") for device in ("cuda", "cpu", "xpu")]
    assert sizes == [16, 32, None]
    assert arguments(spec_with(block_size=64))["block_size"] == 64
    assert "block_size" not in arguments(spec_with(), kv_lora_rank=512)


def test_no_image_part_is_loaded_and_a_sliding_window_keeps_every_block():
    assert arguments(spec_with())["language_model_only"] is True
    assert arguments(spec_with(), sliding_window=512)["prefix_cache_retention_interval"] is None


def test_4_bits_are_bitsandbytes_and_8_are_refused():
    assert "quantization" not in arguments(spec_with())
    found = arguments(LocalSettings(model=MODEL, quantization="4bit"))
    assert (found["quantization"], found["hf_overrides"]) == ("bitsandbytes", {})
    with pytest.raises(InputError, match=r"8 bits.*--backend transformers"):
        VllmBackend(LocalSettings(model=MODEL, quantization="8bit"))


@pytest.mark.parametrize(
    ("longest", "context", "window"), [(1023, 8192, 1024), (1024, 8192, 2048), (1499, 1500, 1500)]
)
def test_the_window_holds_the_longest_prompt_and_its_answer(longest, context, window):
    assert arguments(spec_with(), longest=longest, context=context)["max_model_len"] == window


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA out of memory. Tried to allocate 224.00 MiB"),
        ValueError("No available memory for the cache blocks."),
        ValueError("Free memory on device cuda:0 (3.1/23.6 GiB) on startup is less than desired"),
    ],
)
def test_a_lack_of_memory_gets_advice(error):
    assert "--tensor-parallel" in str(memory_error(spec_with(), error))
    assert memory_error(spec_with(), ValueError("gpu_memory_utilization must be at most 1")) is None


def test_nothing_reaches_stdout_from_python_c_or_a_child():
    done = python(
        "-c",
        "import os, subprocess, sys\n"
        "from mfarm.backends.vllm.backend import stdout_to_stderr\n"
        "print('before'); held = sys.stdout\n"
        "with stdout_to_stderr():\n"
        "    print('python'); held.write('held\\n'); os.write(1, b'c\\n')\n"
        "    subprocess.run([sys.executable, '-c', 'print(\"child\")'])\n"
        "print('after')",
    )
    assert done.stdout.split() == ["before", "after"]
    assert sorted(done.stderr.split()) == ["c", "child", "held", "python"]


def test_without_vllm_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    with pytest.raises(InputError, match=r"pip install '\.\[vllm\]'"):
        VllmBackend(spec_with())


def test_while_open_telemetry_is_off_and_workers_are_spawned_and_no_variable_outlasts_it(monkeypatch):
    broken = module_from_spec(ModuleSpec("vllm", None))  # it is found, and fails once the backend starts
    monkeypatch.setitem(sys.modules, "vllm", broken)
    monkeypatch.setitem(sys.modules, "vllm.platforms", None)
    monkeypatch.setenv("VLLM_NO_USAGE_STATS", "0")
    monkeypatch.setenv("VLLM_LOGGING_LEVEL", "INFO")
    monkeypatch.delenv("VLLM_HOST_IP", raising=False)
    monkeypatch.delenv("VLLM_WORKER_MULTIPROC_METHOD", raising=False)
    before, backend = dict(os.environ), VllmBackend(spec_with())
    for _ in range(2):
        with pytest.raises(InputError, match=r"vllm\.platforms"):
            backend.start(GROUPS, YES_NO)
    names = ("VLLM_NO_USAGE_STATS", "VLLM_LOGGING_LEVEL", "VLLM_HOST_IP", "VLLM_WORKER_MULTIPROC_METHOD")
    assert [os.environ[name] for name in names] == ["1", "INFO", "127.0.0.1", "spawn"]
    backend.close()
    assert os.environ == before


@pytest.fixture
def started(monkeypatch):
    """The windows of the stand-in engines that were started. They write the end of a call, and favour no token."""
    tokenizer, started = smollm2_tokenizer(), []
    written = tokenizer.encode(' {"level": 2}}<|im_end|>')

    def completion(params):
        logprobs = dict.fromkeys(params.get("logprob_token_ids", ()), SimpleNamespace(logprob=-5.0))
        return SimpleNamespace(token_ids=written, finish_reason="stop", logprobs=[logprobs])

    def load(spec, arguments):
        started.append(arguments["max_model_len"])
        config = SimpleNamespace(max_model_len=started[-1], dtype="float32")
        engine = SimpleNamespace(
            engine_core=SimpleNamespace(shutdown=lambda: None),
            vllm_config=SimpleNamespace(cache_config=SimpleNamespace(kv_cache_size_tokens=100_000)),
        )
        return SimpleNamespace(model_config=config, llm_engine=engine, generate=generate)

    def generate(prompts, params, **_):
        assert max(len(prompt["prompt_token_ids"]) for prompt in prompts) < started[-1]
        return [SimpleNamespace(outputs=[completion(each)]) for each in params]

    monkeypatch.setitem(
        sys.modules, "vllm", SimpleNamespace(__spec__=ModuleSpec("vllm", None), SamplingParams=dict)
    )
    monkeypatch.setitem(sys.modules, "vllm.lora.request", SimpleNamespace(LoRARequest=None))
    monkeypatch.setattr(vllm_backend, "_import_vllm", lambda spec: "cpu")
    monkeypatch.setattr(vllm_backend, "_load", load)
    monkeypatch.setattr(vllm_backend.memory, "free_leftovers", lambda: None)
    return started


def test_each_question_of_a_panel_is_scored_as_if_alone(tiny_model, started):
    panel = [Choice(levels=["1", "2"], ask="Level?"), Choice(levels=["10", "20"], ask="Dose?")]
    prompts = [replace(Prompt.of("", each.ask), question=each.question) for each in panel]
    with closing(VllmBackend(LocalSettings(model=str(tiny_model)))) as backend:
        backend.start([prompts], Labels.of(panel))
        [together] = backend.ask([prompts])
        for outcome, prompt in zip(panel, prompts, strict=True):
            backend.start([[prompt]], outcome)
            [[alone]] = backend.ask([[prompt]])
            assert alone in together and {label for label, _ in alone.logprobs} == set(outcome.labels)


@pytest.mark.parametrize(("turns", "least", "most"), [(0, 400, 400), (2, 300, 333), (9, 256, 256)])
def test_after_one_trial_a_gpu_gets_as_many_conversations_as_its_cache_holds(
    tiny_model, started, monkeypatch, turns, least, most
):
    monkeypatch.setattr(vllm_backend, "_import_vllm", lambda spec: "cuda")
    monkeypatch.setattr(VllmBackend, "_write", lambda _, prompts: prompts)
    prompt = replace(Prompt.of("Be brief.", "Hello."), script=Script(turns=("Go on.",) * turns))
    with closing(VllmBackend(LocalSettings(model=str(tiny_model), samples=1, max_tokens=100))) as backend:
        backend.start([[prompt]], YES_NO)
        trial, later = (len(next(backend.ask([[prompt] * 400]))) for _ in range(2))
    assert trial == 48
    assert least <= later <= most


def test_a_prompts_samples_go_side_by_side_and_before_any_second_asking(tiny_model, started):
    prompts = [Prompt.of("", text, repeat) for repeat in range(3) for text in ("a", "b")]
    with closing(VllmBackend(LocalSettings(model=str(tiny_model), samples=2, max_tokens=6))) as backend:
        backend.start([prompts], YES_NO)
        [replies] = backend.ask([prompts])
    assert [f"{r.prompt.user}{r.prompt.repeat}" for r in replies] == ["a0", "a1", "b0", "b1", "a2", "b2"]


@pytest.mark.parametrize(("spare", "windows"), [(8192, [2048]), (0, [1024, 2048])])
def test_a_conversations_window_holds_its_later_rounds(tiny_model, started, monkeypatch, spare, windows):
    monkeypatch.setattr(vllm_backend, "_LATER_ROUNDS", spare)
    spec = LocalSettings(model=str(tiny_model), chat_template=TEMPLATE, samples=1, max_tokens=6)
    with closing(VllmBackend(spec)) as backend:
        replies = assert_converses(backend, YES_NO)
    assert replies[FORCED].tool_calls == (ToolCall("", "book", '{"level": 2}'),)
    assert started == windows
