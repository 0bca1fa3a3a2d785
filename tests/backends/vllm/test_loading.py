"""What a working engine loads, and what it leaves behind: pytest -m vllm tests/backends/vllm"""

import json
import socket
import weakref
from contextlib import closing

import pytest
from support.asking import YES_NO, answered
from support.tiny_models import save_tiny_model, smollm2_tokenizer
from support.vllm_inputs import GROUPS, MODEL, python

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.vllm.backend import VllmBackend
from mfarm.core.errors import InputError

pytestmark = pytest.mark.vllm

TRACED = {
    "compilation_config": {"mode": 2, "backend": "eager"}
}  # holds a model as compiling does, in seconds


def backend_for(folder, dtype="bfloat16", **options):
    return closing(VllmBackend(LocalSettings(model=str(folder), dtype=dtype, engine_options=options)))


def logits_dtypes(folder, **options):
    """Those that the output layer really gives while it answers."""
    seen = set()

    def watch(model):
        for name, layer in model.named_modules():
            if name.endswith("logits_processor"):
                layer.register_forward_hook(lambda _layer, _inputs, logits: seen.add(str(logits.dtype)))

    with backend_for(folder, enforce_eager=True, **options) as backend:
        backend.start(GROUPS, YES_NO)
        backend._llm.apply_model(watch)
        list(answered(backend, iter(GROUPS[:1])))
    return seen


def save_quantized(folder, *, head):
    """In compressed-tensors' format, with 8-bit weights and activations."""
    import torch
    from safetensors.torch import load_file, save_file

    save_tiny_model(folder, hidden_size=128, head_dim=32)
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    for name in [name for name in weights if "_proj" in name or (head and "lm_head" in name)]:
        weights[f"{name}_scale"] = scale = weights[name].abs().amax(1, keepdim=True) / 127
        weights[name] = (weights[name] / scale).round().to(torch.int8)
    save_file(weights, folder / "model.safetensors")
    int8 = {"num_bits": 8, "type": "int", "symmetric": True}
    group = {
        "targets": ["Linear", "re:.*lm_head"] if head else ["Linear"],
        "weights": int8 | {"strategy": "channel"},
        "input_activations": int8 | {"strategy": "token", "dynamic": True},
    }
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {
        "quant_method": "compressed-tensors",
        "format": "int-quantized",
        "config_groups": {"all": group},
        "ignore": [] if head else ["lm_head"],
    }
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize(("head", "dtype"), [(False, "torch.float32"), (True, "torch.bfloat16")])
def test_a_quantized_model_has_a_float32_head_or_a_warning(tmp_path, caplog, head, dtype):
    assert logits_dtypes(save_quantized(tmp_path, head=head)) == {dtype}
    assert ("output layer" in caplog.text) == head


def test_a_model_that_also_takes_images_has_a_float32_head(tmp_path, caplog):
    from transformers import PaliGemmaConfig, PaliGemmaForConditionalGeneration

    tokenizer = smollm2_tokenizer()
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = PaliGemmaConfig(
        text_config={"vocab_size": len(tokenizer), "num_key_value_heads": 2, "head_dim": 32, **shape},
        vision_config={"vision_use_head": False, **shape},
        projection_dim=64,
        image_token_index=3,
    )
    PaliGemmaForConditionalGeneration(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert logits_dtypes(tmp_path) == {"torch.float32"}
    assert "output layer" not in caplog.text


@pytest.fixture
def held():
    """Counts the weights made since the test began that are still in memory."""
    from torch.nn.modules.module import register_module_parameter_registration_hook

    made = []
    with register_module_parameter_registration_hook(
        lambda _layer, _name, new: made.append(weakref.ref(new))
    ):
        yield lambda: sum(weight() is not None for weight in made) if made else None


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny"), head_dim=32)


def test_closing_frees_a_compiled_model(tiny, held):
    with backend_for(tiny, **TRACED) as backend:
        backend.start(GROUPS, YES_NO)
        list(answered(backend, iter(GROUPS[:1])))
        assert held()
    assert held() == 0


def test_a_start_that_runs_out_of_memory_frees_the_weights_though_the_error_is_kept(tiny, held, monkeypatch):
    monkeypatch.delenv("VLLM_CPU_KVCACHE_SPACE", raising=False)
    cramped = backend_for(tiny, kv_cache_memory_bytes=100_000, **TRACED)
    with cramped as backend, pytest.raises(InputError, match="too little memory") as kept:
        backend.start(GROUPS, YES_NO)
    assert held() == 0, kept


def test_a_cached_model_runs_where_the_hub_cannot_be_reached(monkeypatch):
    from huggingface_hub import hf_hub_download

    commit = LocalSettings(model=MODEL).open().revision
    hf_hub_download(MODEL, "model.safetensors", revision=commit)
    script = (
        "from mfarm.backends.local.settings import LocalSettings\n"
        "from mfarm.backends.vllm.backend import VllmBackend\n"
        "from mfarm.outcomes.yes_no import YesNo\n"
        f"spec = LocalSettings(model={MODEL!r}, revision={commit!r}, engine_options={{'enforce_eager': True}})\n"
        "print(VllmBackend(spec).start([], YesNo()).identity['revision'])"
    )
    with socket.socket() as deaf:  # bound, but not listening
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        done = python("-c", script)
    assert done.stdout.split() == [commit], done.stderr[-2000:]
