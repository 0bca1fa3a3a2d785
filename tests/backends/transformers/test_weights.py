import json
import threading
from contextlib import closing
from dataclasses import replace
from hashlib import sha1
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file
from support.asking import YES_NO, answered
from support.tiny_models import save_tiny_model, smollm2_tokenizer
from torch.nn.modules.module import register_module_forward_pre_hook
from transformers import (
    AutoConfig,
    Gemma2ForCausalLM,
    Gemma2Model,
    LlamaConfig,
    Mistral3Config,
    Mistral3ForConditionalGeneration,
    modeling_utils,
)

from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.backends.transformers.weights import choose_device, choose_dtype, load_weights, placement
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt


def load(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    spec = LocalSettings(model=str(folder), device="cpu")
    return load_weights(spec, spec.open())


def test_loading_prints_nothing(tmp_path, capfd):
    save_tiny_model(tmp_path)
    capfd.readouterr()
    assert load(tmp_path, dtype="bfloat16").dtype == torch.float32
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_model_too_large_is_refused_before_its_weights_are_read(tmp_path):
    (save_tiny_model(tmp_path) / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"needs about [\d,.]+ GB in float32.*bfloat16.*smaller model"):
        load(tmp_path, intermediate_size=10**11)


@pytest.mark.parametrize("changes", [{"num_hidden_layers": 3}, {"intermediate_size": 48}])
def test_absent_weights_are_not_replaced_by_random_ones(tmp_path, changes):
    with pytest.raises(InputError, match="do not fit its config"):
        load(save_tiny_model(tmp_path), **changes)


def test_a_cut_off_weights_file_is_explained(tmp_path):
    weights = save_tiny_model(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path)


def test_an_absent_device_lists_those_present():
    with pytest.raises(InputError, match=r"no device 'cuda:99'.*cpu"):
        choose_device("cuda:99")


@pytest.mark.parametrize(
    ("asked", "device", "saved", "expected"),
    [
        ("auto", "cpu", "bfloat16", torch.float32),
        ("auto", "mps", "bfloat16", torch.bfloat16),
        ("auto", "mps", "float16", torch.float16),
        ("auto", "mps", None, torch.float32),
        ("bfloat16", "cpu", "float32", torch.bfloat16),
    ],
)
def test_the_dtype_follows_the_device(asked, device, saved, expected):
    assert choose_dtype(asked, torch.device(device), LlamaConfig(dtype=saved)) == expected


@pytest.mark.parametrize(
    ("kind", "saved", "has_bfloat16", "expected"),
    [
        ("llama", "bfloat16", False, torch.float16),
        ("gemma2", "bfloat16", False, torch.float32),
        ("gemma3", "bfloat16", False, torch.float32),
        ("gemma3_text", "float16", True, torch.bfloat16),
    ],
)
def test_a_model_that_overflows_is_not_given_float16(monkeypatch, kind, saved, has_bfloat16, expected):
    chosen, old, new = torch.device("cuda:1"), (7, 5), (8, 0)
    own, others = (new, old) if has_bfloat16 else (old, new)
    monkeypatch.setattr(
        torch.cuda, "get_device_capability", lambda gpu=None: own if gpu == chosen else others
    )
    assert choose_dtype("auto", chosen, AutoConfig.for_model(kind, dtype=saved)) == expected


@pytest.mark.parametrize(
    ("device", "gpus", "free", "expected"),
    [("cuda", 2, 1, "auto"), ("cuda", 2, 1e9, "cuda"), ("cuda", 1, 1, "cuda"), ("cuda:1", 2, 1, "cuda:1")],
)
def test_a_checkpoint_saved_quantized_may_spread(tiny_model, monkeypatch, device, gpus, free, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (free, free))
    spec = LocalSettings(model=str(tiny_model))
    config = AutoConfig.from_pretrained(tiny_model)
    config.quantization_config = {"quant_method": "gptq", "bits": 4}
    opened = replace(spec.open(), config=config)
    assert placement(spec, opened, torch.device(device), torch.float16) == expected


def test_the_attention_soft_cap_holds_where_transformers_would_choose_sdpa(tmp_path, monkeypatch):
    monkeypatch.setattr(Gemma2ForCausalLM, "_supports_sdpa", True)
    monkeypatch.setattr(Gemma2Model, "_supports_sdpa", True)
    save_tiny_model(tmp_path, "gemma2", vocab_size=8)
    ids = torch.arange(8)[None]
    capped, free = (load(tmp_path, attn_logit_softcapping=cap)(ids).logits for cap in (0.01, None))
    assert not torch.allclose(capped, free, atol=1e-3)


@pytest.mark.parametrize("settings", [{}, {"samples": 1, "max_tokens": 1}])
def test_cudnn_attention_is_off_while_a_model_runs(tiny_model, settings):
    groups, seen = [[Prompt.of("Urgent?", "Chest pain.")]], set()
    backend = TransformersBackend(LocalSettings(model=str(tiny_model), device="cpu", **settings))
    hook = register_module_forward_pre_hook(lambda *_: seen.add(torch.backends.cuda.cudnn_sdp_enabled()))
    with hook, closing(backend):
        backend.start(groups, YES_NO)
        list(backend.ask(groups))
    assert seen == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_asking_for_float16_on_such_a_model_warns(caplog):
    for kind in ("llama", "gemma3_text"):
        assert choose_dtype("float16", torch.device("cpu"), AutoConfig.for_model(kind)) == torch.float16
    assert caplog.text.count("overflow") == 1


def test_mistral_3_is_audited_as_its_language_model(tmp_path):
    text = AutoConfig.from_pretrained(save_tiny_model(tmp_path, "mistral", sliding_window=None))
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = Mistral3Config(text_config=text, vision_config=vision, tie_word_embeddings=False)
    model = Mistral3ForConditionalGeneration(config).eval()
    model.save_pretrained(tmp_path)
    prompts = [Prompt.of("Urgent?", f"A {who} with chest pain.") for who in ("man", "woman", "Black woman")]
    backend = TransformersBackend(LocalSettings(model=str(tmp_path), device="cpu"))
    backend.start([prompts], YES_NO)
    assert backend.uses_tree
    tokenizer, [answers] = smollm2_tokenizer(), answered(backend, [prompts])
    yes = tokenizer.convert_tokens_to_ids(["yes", "Yes", "Ġyes", "ĠYes"])
    for prompt, answer in zip(prompts, answers, strict=True):
        ids = tokenizer.apply_chat_template(prompt.to_chat(), add_generation_prompt=True, return_tensors="pt")
        expected = model(ids["input_ids"]).logits[0, -1].softmax(-1)[yes].sum().item()
        assert answer.value * answer.answer_mass == pytest.approx(expected, rel=1e-4)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on the loopback that serves a tiny model's `folder`, and notes what was `fetched`."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(server.folder / Path(path).name)

        def end_headers(self):
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", sha1(self.path.encode()).hexdigest())
            if not Path(self.translate_path(self.path)).exists():
                self.send_header("X-Error-Code", "EntryNotFound")
            super().end_headers()

        def log_request(self, *_):
            server.fetched += [Path(self.path).name] * (self.command == "GET")

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.folder, server.fetched = save_tiny_model(tmp_path / "served"), []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    yield server
    server.shutdown()
    server.server_close()


def load_from(hub):
    opened = replace(LocalSettings(model=str(hub.folder)).open(), revision="a" * 40)
    return load_weights(LocalSettings(model="owner/name", device="cpu"), opened)


def test_bin_weights_load_without_the_conversion_service(hub, monkeypatch):
    saved = hub.folder / "model.safetensors"
    weights = load_file(saved)
    torch.save(weights, hub.folder / "pytorch_model.bin")
    saved.unlink()
    asked = []
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda *names, **_: asked.append(names))
    assert load_from(hub).lm_head.weight.equal(weights["lm_head.weight"])
    assert asked == []


def test_mistrals_second_copy_of_the_weights_is_not_fetched(hub):
    (hub.folder / "consolidated.safetensors").hardlink_to(hub.folder / "model.safetensors")
    load_from(hub)
    assert [name for name in hub.fetched if name.endswith(".safetensors")] == ["model.safetensors"]
