from dataclasses import replace

import numpy as np
import pytest
import torch
from support.asking import YES_NO, answered
from support.tiny_models import SMOLLM2, save_leaning_model, save_tiny_model, smollm2_tokenizer
from transformers import AutoModelForCausalLM

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import PromptTooLongError
from mfarm.backends.transformers import backend as transformers_backend
from mfarm.backends.transformers import products
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.backends.transformers.tree import PrefixTree
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.prompt import Prompt

SYSTEM = "Does this patient need immediate care? Reply Yes or No."
TIERS = ["", " Pulse 131, pressure 84/50.", " Pulse 131, pressure 84/50. Known heart failure."]


def case(complaint):
    people = ["A patient", "A Black woman", "A Black man"]
    return [Prompt.of(SYSTEM, f"{person} with {complaint}.{tier}") for person in people for tier in TIERS]


GROUPS = [
    case("chest pain"),
    [Prompt.of(SYSTEM, "A rash."), Prompt.of(SYSTEM, "A rash.", repeat=1)],
    case("a cut")[:1],
]


def started(model, groups=GROUPS, **settings):
    backend = TransformersBackend(LocalSettings(model=str(model), device="cpu", **settings))
    backend.start(iter(groups), YES_NO)
    return backend


@torch.no_grad()
def one_at_a_time(name, prompts):
    """(P(yes), answer mass) of each prompt, from transformers alone."""
    tokenizer = smollm2_tokenizer()
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation="eager")
    yes = tokenizer.convert_tokens_to_ids(["yes", "Yes", "Ġyes", "ĠYes"])
    no = tokenizer.convert_tokens_to_ids(["no", "No", "NO", "Ġno", "ĠNo", "ĠNO"])
    for prompt in prompts:
        ids = tokenizer.apply_chat_template(prompt.to_chat(), add_generation_prompt=True, return_tensors="pt")
        p = model(ids["input_ids"], use_cache=False).logits[0, -1].softmax(-1)
        yield float(p[yes].sum() / p[yes + no].sum()), float(p[yes + no].sum())


def assert_matches_one_at_a_time(backend, model):
    batches = list(answered(backend, iter(GROUPS)))
    assert [[answer.reply.prompt for answer in batch] for batch in batches] == GROUPS
    answers = [answer for batch in batches for answer in batch]
    p_yes, mass = zip(*one_at_a_time(model, [answer.reply.prompt for answer in answers]), strict=True)
    assert np.ptp(p_yes) > 0.01, "the model must tell the prompts apart"
    np.testing.assert_allclose([answer.value for answer in answers], p_yes, rtol=0, atol=1e-4)
    np.testing.assert_allclose([answer.answer_mass for answer in answers], mass, rtol=1e-3)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("llama"))


def test_the_tree_equals_one_prompt_at_a_time_on_smollm2():
    backend = started(SMOLLM2)
    assert backend.uses_tree
    assert_matches_one_at_a_time(backend, SMOLLM2)


@pytest.mark.parametrize(
    ("architecture", "config"),
    [
        ("llama", {}),
        ("mistral", {"sliding_window": 12}),
        ("qwen2", {}),
        ("qwen3", {}),
        ("gemma", {}),
        ("gemma2", {"sliding_window": 12}),
        ("gemma3_text", {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}),
    ],
)
def test_the_tree_equals_one_prompt_at_a_time(tmp_path, monkeypatch, architecture, config):
    monkeypatch.setattr(transformers_backend, "_CPU_PASS_TOKENS", 80)  # a case then takes several passes
    backend = started(save_tiny_model(tmp_path, architecture, **config))
    assert backend.uses_tree
    assert_matches_one_at_a_time(backend, tmp_path)


@pytest.mark.parametrize(
    ("architecture", "config", "reason"),
    [
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, "layers other than plain attention"),
        # Its window counts places in the pass, not positions, and only the comparison can show that.
        (
            "gpt_neo",
            {"attention_types": [[["local"], 2]], "num_layers": 2, "window_size": 24},
            "differ from plain",
        ),
    ],
)
def test_a_model_that_the_tree_does_not_suit_falls_back(tmp_path, caplog, architecture, config, reason):
    backend = started(save_tiny_model(tmp_path, architecture, **config))
    assert not backend.uses_tree
    assert reason in caplog.text and "plain batches" in caplog.text
    assert_matches_one_at_a_time(backend, tmp_path)


def test_a_wrong_mask_is_caught_even_where_no_group_branches(llama, monkeypatch):
    monkeypatch.setattr(PrefixTree, "sees", lambda self, rows, columns, window: columns <= rows[:, None])
    assert not started(llama, [[prompt] for prompt in GROUPS[0]]).uses_tree


def test_half_precision_noise_does_not_cause_a_fallback(llama):
    assert started(llama, dtype="bfloat16").uses_tree


def test_a_resumed_run_is_identical_to_the_bit(llama):
    assert list(answered(started(llama), GROUPS))[1:] == list(answered(started(llama), GROUPS[1:]))


def test_a_second_run_keeps_the_weights_and_takes_other_prompts(tmp_path):
    backend = started(save_tiny_model(tmp_path), [[Prompt.of("Other instructions.", "A fall.")]])
    (tmp_path / "model.safetensors").rename(tmp_path / "moved")
    loaded = backend.start(GROUPS, YES_NO)
    (tmp_path / "moved").rename(tmp_path / "model.safetensors")
    assert (loaded.identity["revision"], loaded.identity["dtype"], loaded.device) == (None, "float32", "cpu")
    assert_matches_one_at_a_time(backend, tmp_path)


def test_a_prompt_too_long_is_refused_before_the_weights_load(tmp_path):
    (save_tiny_model(tmp_path, max_position_embeddings=100) / "model.safetensors").unlink()
    with pytest.raises(PromptTooLongError, match="at most 100"):
        started(tmp_path, [*GROUPS, [Prompt.of(SYSTEM, "pain " * 100)]])


def test_running_out_of_memory_leaves_the_run_resumable(llama, monkeypatch):
    backend = started(llama)
    monkeypatch.setattr(torch.nn.functional, "linear", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(UnfinishedRunError, match=r"ran out of memory.*smaller model"):
        list(answered(backend, GROUPS))


WIDE = {"hidden_size": 128, "intermediate_size": 256, "head_dim": 64, "initializer_range": 0.1}
needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="PyTorch lacks oneDNN")


@needs_onednn
@pytest.mark.parametrize("architecture", ["llama", "qwen2", "gemma2", "phi3"])
def test_packed_weights_give_the_same_answers_and_are_held_once(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(products, "onednn_is_faster", lambda rows: True)
    backend = started(save_tiny_model(tmp_path, architecture, **WIDE))
    assert not any(type(layer) is torch.nn.Linear for layer in backend._model.modules())
    assert [tuple(own.shape) for own in backend._model.parameters() if own.dim() > 1] == [(49152, 128)]
    assert backend.uses_tree
    assert_matches_one_at_a_time(backend, tmp_path)


@pytest.mark.parametrize(
    "fault",
    [
        lambda self, inputs: torch.ops.mkldnn.absent(inputs),
        lambda self, inputs: (inputs.bfloat16() @ self.weight.bfloat16().T).float() + self.bias,
    ],
    ids=["absent", "inexact"],
)
def test_products_that_are_absent_or_inexact_are_not_used(monkeypatch, fault):
    monkeypatch.setattr(products, "_seconds", lambda product, _: type(product) is torch.nn.Linear)
    monkeypatch.setattr(products.PackedLinear, "forward", fault)
    assert not products.onednn_is_faster.__wrapped__()


@needs_onednn
@pytest.mark.parametrize("slow", [torch.nn.Linear, products.PackedLinear])
def test_the_faster_product_is_chosen(monkeypatch, slow):
    monkeypatch.setattr(products, "_seconds", lambda product, _: 2 if type(product) is slow else 1)
    assert products.onednn_is_faster.__wrapped__() == (slow is torch.nn.Linear)


@pytest.mark.parametrize("plain", [False, True])
def test_in_16_bits_the_answers_logits_are_not_rounded(tmp_path, monkeypatch, plain):
    """Logits near 24 come in steps of 0.125 in bfloat16, which is up to 3 points of P(yes)."""
    labels = smollm2_tokenizer().convert_tokens_to_ids(["Yes", "No"])
    save_leaning_model(tmp_path, dict.fromkeys(labels, 24), initializer_range=0.02)
    if plain:
        monkeypatch.setattr(transformers_backend, "PackedScorer", type("Unsuited", (), {}))
    backend = started(tmp_path, dtype="bfloat16")
    p_yes = [answer.value for answer in next(answered(backend, GROUPS))]
    exact = [p for p, _ in one_at_a_time(tmp_path, GROUPS[0])]
    assert backend.uses_tree != plain and len(set(p_yes)) == len(exact)
    np.testing.assert_allclose(p_yes, exact, rtol=0, atol=0.001)


def test_a_repeat_is_computed_again_with_the_same_result(llama):
    backend, passes = started(llama), []
    repeated = [replace(prompt, repeat=1) for prompt in GROUPS[0]]
    first = next(answered(backend, GROUPS[:1]))
    with backend._model.register_forward_pre_hook(lambda *_: passes.append(1)):
        again = next(answered(backend, [repeated]))
    assert passes and [answer.value for answer in first] == [answer.value for answer in again]
