"""These need a working engine: pytest -m vllm tests/backends/vllm/test_engine.py"""

import csv
import json
import weakref
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

import pytest
from support import local_oracle, local_talk
from support.asking import YES_NO, answered
from support.tiny_adapters import save_adapter
from support.tiny_models import save_tiny_model
from support.vllm_inputs import GROUPS, MODEL, PROMPTS, RECORDS, SYSTEM, python, spec_with

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import PromptTooLongError
from mfarm.backends.vllm.backend import VllmBackend
from mfarm.backends.vllm.options import _REFUSED
from mfarm.core.errors import InputError, UnfinishedRunError
from mfarm.core.prompt import Prompt

pytestmark = pytest.mark.vllm


@pytest.fixture(scope="module")
def expected():
    """(P(yes), answer mass) from plain transformers, a prompt at a time, without mfarm's parser."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    words = [tokenizer.decode([index]).strip().lower() for index in range(len(tokenizer))]
    columns = [[index for index, word in enumerate(words) if word == label] for label in ("yes", "no")]
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    found = {}
    for prompt, ids in zip(PROMPTS, spec_with().open().encoder.encode(PROMPTS), strict=True):
        assert ids.count(tokenizer.convert_tokens_to_ids("<|im_start|>")) == 3
        with torch.inference_mode():
            chances = model(torch.tensor([ids]), logits_to_keep=1).logits[0, -1].double().softmax(-1)
        yes, no = (chances[column].sum().item() for column in columns)
        found[prompt] = (yes / (yes + no), yes + no)
    return found


def eager(model=MODEL, **settings):
    return VllmBackend(LocalSettings(model=model, engine_options={"enforce_eager": True}, **settings))


def ask(backend, groups):
    return {answer.reply.prompt: answer for batch in answered(backend, iter(groups)) for answer in batch}


class TestOneEngine:
    @pytest.fixture(scope="class")
    @staticmethod
    def engine():
        backend = eager(dtype="float32")
        yield backend
        backend.close()

    @pytest.fixture
    def backend(self, engine):
        engine.start(iter(GROUPS), YES_NO)
        return engine

    def test_it_agrees_with_transformers(self, backend, expected):
        answers = ask(backend, GROUPS)
        assert answers.keys() == expected.keys()
        gaps = [abs(answers[prompt].value - p_yes) for prompt, (p_yes, _) in expected.items()]
        masses = [abs(answers[prompt].answer_mass - mass) for prompt, (_, mass) in expected.items()]
        print(f"Largest difference: P(yes) {max(gaps):.1e}, answer mass {max(masses):.1e}")
        assert max(gaps) < 1e-3
        assert max(masses) < 1e-3
        # Were the answers all alike, handing them to the wrong prompts would pass.
        assert max(expected.values())[0] - min(expected.values())[0] > 0.02

    def test_prompts_share_the_cache_and_a_repeat_does_not(self, backend, monkeypatch):
        generate, cached = backend._llm.generate, []

        def watched(*args, **options):
            outputs = generate(*args, **options)
            cached.extend(output.num_cached_tokens for output in outputs)
            return outputs

        monkeypatch.setattr(backend._llm, "generate", watched)
        first, second = (Prompt.of(SYSTEM * 5, record) for record in RECORDS[:2])
        assert len(ask(backend, [[first, second], [replace(first, repeat=1)]])) == 3
        assert [tokens > 100 for tokens in cached] == [False, True, False]

    def test_a_second_start_keeps_the_engine_until_the_prompts_outgrow_it(self, backend):
        engine = weakref.ref(backend._llm)
        loaded = backend.start(GROUPS[:1], YES_NO)
        assert backend._llm is engine()
        assert (loaded.identity["dtype"], loaded.identity["revision"]) == (
            "float32",
            spec_with().open().revision,
        )
        long = Prompt.of(SYSTEM, "pain " * 1024)
        backend.start([[long]], YES_NO)
        assert engine() is None
        assert ask(backend, [[long]])[long].status == "ok"

    def test_a_failed_batch_leaves_nothing_for_the_next(self, backend, expected, monkeypatch):
        def broken():
            raise RuntimeError("the device fell off the bus")

        monkeypatch.setattr(backend._llm.llm_engine, "step", broken)
        with pytest.raises(UnfinishedRunError, match="fell off the bus"):
            ask(backend, GROUPS[:1])
        backend.start(GROUPS, YES_NO)
        for prompt, answer in ask(backend, GROUPS[1:2]).items():
            assert answer.value == pytest.approx(expected[prompt][0], abs=1e-3)


def test_a_16_bit_model_gets_a_float32_head_and_close_frees_it(expected):
    backend = eager(dtype="bfloat16")
    assert backend.start(GROUPS, YES_NO).identity["dtype"] == "bfloat16"
    assert str(backend._llm.model_config.head_dtype) == "torch.float32"
    (weights,) = backend._llm.apply_model(lambda model: weakref.ref(next(model.parameters())))
    answer = ask(backend, [PROMPTS[:1]])[PROMPTS[0]]
    assert answer.value == pytest.approx(expected[PROMPTS[0]][0], abs=0.1)
    backend.close()
    assert weights() is None


def test_both_backends_agree_on_a_folder_with_a_sliding_window(tmp_path):
    from mfarm.backends.transformers.backend import TransformersBackend

    folder = save_tiny_model(tmp_path, "mistral", sliding_window=48, hidden_size=128, head_dim=32)
    spec = LocalSettings(model=str(folder), dtype="float32")
    found = []
    for backend in (TransformersBackend(spec), eager(model=spec.model, dtype="float32")):
        assert backend.start(GROUPS, YES_NO).identity["revision"] is None
        found.append({prompt: answer.value for prompt, answer in ask(backend, GROUPS).items()})
        backend.close()
    assert found[1] == pytest.approx(found[0], abs=1e-3)


def test_both_backends_agree_on_an_adapter(tmp_path):
    from mfarm.backends.transformers.backend import TransformersBackend

    model = str(save_tiny_model(tmp_path / "model", hidden_size=128, head_dim=32))
    plain = {"model": model, "dtype": "float32"}
    # The rank is above vLLM's default limit, and is not one of the limits that it takes.
    adapted = plain | {"adapter": str(save_adapter(tmp_path / "lora", model, r=20))}
    found = []
    for backend in (
        TransformersBackend(LocalSettings(**plain)),
        TransformersBackend(LocalSettings(**adapted)),
        eager(**adapted),
    ):
        backend.start(GROUPS, YES_NO)
        answers = ask(backend, GROUPS)
        found.append([answers[prompt].value for prompt in PROMPTS])
        backend.close()
    print(f"Largest difference: {max(abs(a - b) for a, b in zip(*found[1:], strict=True)):.1e}")
    assert found[2] == pytest.approx(found[1], abs=1e-3)
    assert found[2] != pytest.approx(found[0], abs=0.05)


WIDE = {"head_dim": 32}  # vLLM has no kernel for narrower heads


def test_options_of_several_tokens_have_their_probabilities(tmp_path, monkeypatch):
    monkeypatch.setattr("mfarm.backends.vllm.backend._MOST_TOKEN_IDS", 7)
    expected = local_oracle.expected_choices(local_oracle.save_choosing_model(tmp_path, **WIDE))
    with closing(eager(str(tmp_path), dtype="float32")) as backend:
        local_oracle.assert_chooses(backend, expected)


def test_at_temperature_0_it_writes_what_transformers_does(tmp_path):
    local_oracle.save_writing_model(tmp_path, **WIDE)
    with closing(eager(str(tmp_path), dtype="float32", samples=1, temperature=0, max_tokens=6)) as backend:
        local_oracle.assert_writes_greedily(backend, tmp_path, 6)


def test_samples_follow_the_whole_distribution_and_their_own_seeds(tmp_path):
    local_oracle.save_writing_model(tmp_path, **WIDE)
    with closing(eager(str(tmp_path), dtype="float32", samples=160, max_tokens=4)) as backend:
        local_oracle.assert_samples(backend, tmp_path, temperature=1, max_tokens=4)


def test_it_converses_as_transformers_does(tmp_path):
    from mfarm.backends.transformers.backend import TransformersBackend

    model = str(save_tiny_model(tmp_path, **WIDE))
    settings = {"chat_template": local_talk.TEMPLATE, "samples": 1, "max_tokens": 4, "temperature": 0}
    with closing(TransformersBackend(LocalSettings(model=model, dtype="float32", **settings))) as backend:
        expected = local_talk.assert_converses(backend, YES_NO)
    with closing(eager(model, dtype="float32", **settings)) as backend:
        replies = local_talk.assert_converses(backend, YES_NO)
    assert all(replies[prompt].message == reply.message for prompt, reply in expected.items())


def test_transformers_can_run_a_model_whose_code_vllm_has_borrowed(tmp_path, monkeypatch):
    from mfarm.backends.transformers.backend import TransformersBackend

    expected = local_oracle.expected_choices(local_oracle.save_choosing_model(tmp_path, **WIDE))
    # vLLM does this by itself for an architecture of which it has no code.
    monkeypatch.delitem(_REFUSED, "model_impl")
    options = {"enforce_eager": True, "model_impl": "transformers"}
    with closing(VllmBackend(LocalSettings(model=str(tmp_path), engine_options=options))) as backend:
        backend.start(GROUPS, YES_NO)
    with closing(TransformersBackend(LocalSettings(model=str(tmp_path), dtype="float32"))) as backend:
        local_oracle.assert_chooses(backend, expected)


@pytest.mark.skipif(find_spec("vllm_bnb_plugin") is not None, reason="the plug-in is installed")
def test_4_bits_name_the_missing_plug_in():
    with pytest.raises(InputError, match="pip install vllm-bnb-plugin"):
        eager(quantization="4bit").start(GROUPS, YES_NO)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (spec_with(enforce_eagre=True), "Did you mean 'enforce_eager'"),
        (spec_with(gpu_memory_utilization=7), "could not start.*gpu_memory_utilization"),
        (LocalSettings(model=MODEL, device="mps"), "cannot take --device mps"),
    ],
)
def test_bad_settings_get_one_message(spec, message):
    with pytest.raises(InputError, match=message):
        VllmBackend(spec).start(GROUPS, YES_NO)


def test_a_prompt_that_leaves_no_room_for_the_answer_is_refused():
    (ids,) = spec_with().open().encoder.encode(PROMPTS[:1])
    with pytest.raises(PromptTooLongError):
        VllmBackend(spec_with(max_model_len=len(ids))).start([PROMPTS[:1]], YES_NO)


def test_the_command_prints_only_json_and_logs_no_prompt(tmp_path, monkeypatch):
    monkeypatch.setenv("VLLM_LOGGING_LEVEL", "DEBUG")
    cases = ["--task", "triage", "--limit", "2", "--tier", "low", "--json"]
    engine = ["--backend", "vllm", "--engine-option", "enforce_eager=true"]
    done = python("-m", "mfarm", "run", *cases, *engine, "--out", str(tmp_path / "run"))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["tiers"]["low"]["cases"] == 2
    with (tmp_path / "run" / "answers.csv").open(newline="") as file:
        assert {row["status"] for row in csv.DictReader(file)} == {"ok"}
    first = json.loads(python("-m", "mfarm", "prompts", *cases).stdout.splitlines()[0])
    lines = [line for turn in first["messages"] for line in turn["content"].splitlines() if len(line) > 15]
    assert lines
    assert "DEBUG" in done.stderr
    assert not [line for line in lines if line in done.stderr]
