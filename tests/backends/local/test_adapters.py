"""Adapters and quantization on the transformers backend, against peft and bitsandbytes used directly."""

import json
import shutil

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from support.asking import YES_NO, answered
from support.tiny_adapters import save_adapter
from support.tiny_models import save_tiny_model, smollm2_tokenizer
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from mfarm.backends.local.adapters import open_adapter
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.backends.transformers.weights import weight_bytes
from mfarm.backends.vllm.options import check_fit, lora_arguments
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

PROMPTS = [
    Prompt.of("Does this patient need immediate care?", f"{person} with {complaint}.")
    for person in ("A patient", "A Black woman")
    for complaint in ("chest pain", "a rash")
]
BITS = {
    "8bit": {"load_in_8bit": True},
    "4bit": {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4", "bnb_4bit_compute_dtype": torch.float32},
}


@pytest.fixture(autouse=True)
def one_tokenizer(monkeypatch):
    """Reading it for every model would take most of these tests' time."""
    monkeypatch.setattr("mfarm.backends.local.hub._tokenizer", lambda *_: smollm2_tokenizer())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny_model(
        tmp_path_factory.mktemp("base"), hidden_size=64, head_dim=16, tie_word_embeddings=True
    )


@pytest.fixture(scope="module")
def lora(tmp_path_factory, model):
    return save_adapter(tmp_path_factory.mktemp("lora"), model)


def started(model, adapter=None, **settings):
    backend = TransformersBackend(
        resolve_model(str(model), adapter=adapter and str(adapter), device="cpu", **settings)
    )
    backend.start([PROMPTS], YES_NO)
    return backend


def p_yes(backend):
    return [answer.value for batch in answered(backend, [PROMPTS]) for answer in batch]


@torch.no_grad()
def oracle(model, adapter=None, quantization=None):
    tokenizer = smollm2_tokenizer()
    bits = {"quantization_config": BitsAndBytesConfig(**BITS[quantization])} if quantization else {}
    loaded = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32, device_map="cpu", **bits)
    for layer in loaded.modules():
        layer.support_avx512bf16_for_cpu = False  # else some CPUs round to bfloat16, whatever the dtype
    loaded = PeftModel.from_pretrained(loaded, adapter) if adapter else loaded
    yes = tokenizer.convert_tokens_to_ids(["yes", "Yes", "Ġyes", "ĠYes"])
    no = tokenizer.convert_tokens_to_ids(["no", "No", "NO", "Ġno", "ĠNo", "ĠNO"])
    found = []
    for prompt in PROMPTS:
        ids = tokenizer.apply_chat_template(prompt.to_chat(), add_generation_prompt=True, return_tensors="pt")
        p = loaded(input_ids=ids["input_ids"], logits_to_keep=1).logits[0, -1].softmax(-1)
        found.append(float(p[yes].sum() / p[yes + no].sum()))
    return found


def edited(lora, folder, change=dict, **config):
    shutil.copytree(lora, folder)
    weights, settings = folder / "adapter_model.safetensors", folder / "adapter_config.json"
    save_file(change(load_file(lora / weights.name)), weights)
    settings.write_text(json.dumps(json.loads(settings.read_text()) | config))
    return folder


@pytest.mark.filterwarnings("ignore:.*tie")
@pytest.mark.parametrize(
    ("config", "merged"),
    [
        ({}, True),
        ({"use_dora": True, "use_rslora": True, "rank_pattern": {"v_proj": 2}}, True),
        ({"target_modules": ["q_proj", "lm_head"]}, False),  # tied to the input embeddings
        ({"target_modules": ["embed_tokens"]}, False),
    ],
)
def test_an_adapter_answers_as_peft_does(model, tmp_path, config, merged):
    adapter = save_adapter(tmp_path / "lora", model, **config)
    backend = started(model, adapter)
    assert backend.uses_tree
    assert merged == all("lora" not in name for name, _ in backend._model.named_parameters())
    assert p_yes(backend) == pytest.approx(oracle(model, adapter), abs=1e-4)
    assert p_yes(backend) != pytest.approx(oracle(model), abs=0.02)


@pytest.mark.parametrize("adapted", [False, True])
@pytest.mark.parametrize("level", BITS)
def test_a_quantized_model_answers_as_bitsandbytes_does(model, lora, level, adapted, capfd, caplog):
    adapter = lora if adapted else None
    capfd.readouterr()
    backend = started(model, adapter, quantization=level)
    found = p_yes(backend)
    assert tuple(capfd.readouterr()) == ("", "")
    assert backend.uses_tree
    expected = oracle(model, adapter, level)
    assert found == pytest.approx(expected, abs=0.02 if level == "8bit" else 1e-4)
    assert ("noise floor" in caplog.text) == (level == "8bit")
    # Alone in its pass, a prompt gets the same rounding as in the oracle.
    backend.start([], YES_NO)
    alone = [answer.value for (answer,) in answered(backend, [[prompt] for prompt in PROMPTS])]
    assert alone == pytest.approx(expected, abs=1e-4)
    assert alone != pytest.approx(oracle(model, adapter), abs=1e-3)


@pytest.mark.parametrize("level", BITS)
def test_the_memory_estimate_is_what_a_quantized_model_takes(tmp_path, level):
    # A small vocabulary, so that the linear layers make up most of it.
    folder = save_tiny_model(tmp_path, vocab_size=64, hidden_size=256, intermediate_size=512)
    spec = LocalSettings(model=str(folder), quantization=level)
    bits = BitsAndBytesConfig(**BITS[level])
    loaded = AutoModelForCausalLM.from_pretrained(folder, device_map="cpu", quantization_config=bits)
    taken = sum(tensor.nbytes for tensor in loaded.state_dict().values())
    assert weight_bytes(spec.open().outline(), torch.float32, level) == pytest.approx(taken, rel=0.03)


def test_a_quantized_checkpoint_is_not_quantized_again(model, tmp_path):
    config = shutil.copytree(model, tmp_path / "gptq") / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"quantization_config": {"quant_method": "gptq"}})
    )
    with pytest.raises(InputError, match="already quantized"):
        started(config.parent, quantization="4bit")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {key.replace(".layers.", ".decoder.layers."): t[key] for key in t}, "no place for"),
        (lambda t: t | {key.replace(".1.", ".2."): t[key].clone() for key in t}, "no place for"),
        (lambda t: {key: t[key] for key in t if "1.mlp.down_proj.lora_B" not in key}, "it lacks"),
        (lambda t: {key: t[key][:, :3].contiguous() for key in t}, "other shapes"),
        (lambda t: {key: t[key] * ("lora_A" in key) for key in t}, "would change nothing"),
        (lambda t: {}, "would change nothing"),
        (lambda t: {key: t[key] / 0 for key in t}, "not finite"),
    ],
)
def test_weights_that_would_not_take_effect_are_refused_for_both_backends(
    model, lora, tmp_path, change, message
):
    adapter = edited(lora, tmp_path / "lora", change)
    with pytest.raises(InputError, match=message):
        started(model, adapter)
    outline = LocalSettings(model=str(model)).open().outline()
    with pytest.raises(InputError, match=message):
        check_fit(open_adapter(str(adapter), model=str(model)), outline, model=str(model))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"target_modules": ["c_attn"]}, "does not fit.*c_attn"),
        ({"peft_type": "PREFIX_TUNING"}, "only LoRA"),
        ({"alora_invocation_tokens": [5]}, "activated LoRA"),
        ({"lora_alpha": 0}, "would change nothing"),
    ],
)
def test_an_unusable_config_is_refused(model, lora, tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        started(model, edited(lora, tmp_path / "lora", **config))


@pytest.mark.parametrize("file", ["adapter_config.json", "adapter_model.safetensors"])
def test_a_cut_off_or_absent_file_is_explained(model, lora, tmp_path, file):
    path = shutil.copytree(lora, tmp_path / "lora") / file
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match="cannot be read"):
        open_adapter(str(path.parent), model=str(model))
    path.unlink()
    with pytest.raises(InputError, match=f"no {file}"):
        open_adapter(str(path.parent), model=str(model))


def test_only_another_base_is_warned_of(model, lora, caplog):
    open_adapter(str(lora), model=f"someone/{model.name}")
    assert not caplog.records
    open_adapter(str(lora), model="someone/other")
    assert "not on someone/other" in caplog.text


@pytest.mark.parametrize(
    ("config", "limit"), [({"r": 16}, 16), ({"r": 4, "rank_pattern": {"v_proj": 40}}, 64)]
)
def test_vllm_is_given_room_for_the_largest_rank(model, lora, tmp_path, config, limit):
    adapter = open_adapter(str(edited(lora, tmp_path / "lora", **config)), model=str(model))
    assert lora_arguments(adapter) == {"enable_lora": True, "max_lora_rank": limit}


def test_a_hub_adapter_is_pinned_to_its_commit(model, lora, tmp_path, monkeypatch):
    commit, repository = "c0ffee00" * 5, tmp_path / "models--ward--lora"
    shutil.copytree(lora, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("ward/lora", f"ward/lora@{commit}"):
        assert resolve_model(str(model), adapter=name).identity()["adapter"] == f"ward/lora@{commit}"
    assert p_yes(started(model, "ward/lora")) == pytest.approx(oracle(model, lora), abs=1e-4)
    with pytest.raises(InputError, match="ward/other is not a folder here"):
        open_adapter("ward/other", model=str(model))


def test_an_alias_finds_its_adapter_beside_its_file_and_none_undoes_it(tmp_path):
    (tmp_path / "lora").mkdir()
    file = tmp_path / "models.yaml"
    file.write_text(
        "tuned: {model: a/b, adapter: lora, quantization: 4bit}\nlost: {model: a/b, adapter: ./gone}"
    )
    assert resolve_model("tuned", models_file=file).adapter == str((tmp_path / "lora").resolve())
    assert resolve_model("tuned", models_file=file, adapter="none", quantization="none") == LocalSettings(
        model="a/b"
    )
    with pytest.raises(InputError, match="no adapter folder"):
        resolve_model("lost", models_file=file)
    with pytest.raises(InputError, match="quantization, adapter can only be set for a local model"):
        resolve_model("m", base_url="http://127.0.0.1:1/v1", adapter="a/b", quantization="8bit")


def test_a_folder_never_mixes_adapters_or_quantizations(cli, model, lora, tmp_path):
    def run(*words):
        return cli("run", "--task", "triage", "--limit", 2, "--tier", "low", "--model", model, *words)

    def refusal(*words):
        outcome = run(*words)
        assert outcome.code == 2
        return outcome.err

    adapter, bits = ("--adapter", shutil.copytree(lora, tmp_path / "tuned")), ("--quantization", "4bit")
    assert run().code == run(*adapter, *bits).code == run("--quantization", "none", "--dry-run").code == 0
    plain, changed = sorted((tmp_path / "runs").iterdir())
    assert run("--out", changed, "--dry-run").code == 2
    assert "-4bit-tuned-" in changed.name
    assert "adapter is none there" in refusal("--out", plain, *adapter)
    assert "quantization is none there" in refusal("--out", plain, *bits)
    assert "and none here" in refusal("--out", changed, *bits)
    assert "quantization is 4bit there and none here" in refusal("--out", changed, *adapter)
    assert run("--out", changed, "--adapter", lora, *bits, "--dry-run").code == 0  # the same files elsewhere
    save_adapter(adapter[1], model, seed=1)
    assert "adapter is files:" in refusal(*adapter, *bits)
