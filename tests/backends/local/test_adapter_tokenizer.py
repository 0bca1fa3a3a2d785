"""Adapters that were saved with a tokenizer, against transformers and peft used directly."""

import json
import shutil
from types import SimpleNamespace

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from support.asking import YES_NO, answered
from support.tiny_adapters import save_adapter
from support.tiny_models import save_tiny_model
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from mfarm.backends.local.adapters import open_adapter
from mfarm.backends.ray.replica import Replica
from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.backends.vllm.options import check_fit
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

pytestmark = pytest.mark.filterwarnings("ignore:.*(tie|save_embedding_layers|unexpected adapter keys)")

PROMPTS = [Prompt.of("urgent", "chest pain"), Prompt.of("urgent", "a rash")]
WORDS = ["<unk>", "<s>", "</s>", "yes", "no", "urgent", "chest", "pain", "a", "rash", "ask", "tell"]
TURNS = "{% for turn in messages %}{{ turn.content }} {% endfor %}"
TEMPLATE = "ask " + TURNS + "{{ eos_token }} tell"


def new_tokenizer(template=TURNS, **tokens):
    """Of a few words, so that it loads at once."""
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template, **special)
    tokenizer.add_special_tokens(tokens)
    return tokenizer


def new_model(folder, **config):
    save_tiny_model(folder, vocab_size=len(WORDS), **config)
    new_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return new_model(tmp_path_factory.mktemp("base"), tie_word_embeddings=False)


def settings(model, adapter):
    return resolve_model(str(model), adapter=str(adapter), device="cpu")


def p_yes(model, adapter):
    backend = TransformersBackend(settings(model, adapter))
    backend.start([PROMPTS], YES_NO)
    return [answer.value for batch in answered(backend, [PROMPTS]) for answer in batch]


def token_ids(tokenizer):
    return [tokenizer.apply_chat_template(prompt.to_chat())["input_ids"] for prompt in PROMPTS]


def resized(model, tokenizer):
    base = AutoModelForCausalLM.from_pretrained(model)
    base.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    return base


@torch.no_grad()
def oracle(model, adapter, tokenizer):
    loaded = PeftModel.from_pretrained(resized(model, tokenizer), adapter)
    logits = [loaded(torch.tensor([ids])).logits[0, -1] for ids in token_ids(tokenizer)]
    return pytest.approx([float(each[[3, 4]].softmax(-1)[0]) for each in logits], abs=1e-5)


def save_resized(folder, model, tokenizer, *, embeddings="auto", **config):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        lora = LoraConfig(**{"target_modules": ["v_proj"], "init_lora_weights": False} | config)
        adapted = get_peft_model(resized(model, tokenizer), lora)
        for weights in adapted.parameters():
            if weights.requires_grad:  # as training would, so that a copy differs from its original
                weights.data += 0.1 * torch.randn_like(weights)
    adapted.save_pretrained(folder, save_embedding_layers=embeddings)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    "files",
    [
        None,
        {"chat_template.jinja": TEMPLATE},
        {"chat_template.jinja": TEMPLATE, "tokenizer_config.json": {"chat_template": "rash"}},
        {"tokenizer_config.json": {"chat_template": TEMPLATE}},
        {"tokenizer_config.json": {"chat_template": [{"name": "default", "template": TEMPLATE}]}},
        {"chat_template.json": {"chat_template": TEMPLATE}},
    ],
)
def test_an_adapter_is_asked_with_its_own_template(model, tmp_path, files):
    adapter, tokenizer = save_adapter(tmp_path, model), new_tokenizer(TEMPLATE)
    if files is None:
        tokenizer.save_pretrained(adapter)
    for name, content in (files or {}).items():
        (adapter / name).write_text(content if isinstance(content, str) else json.dumps(content))
    found = p_yes(model, adapter)
    assert found == oracle(model, adapter, tokenizer)
    assert found != oracle(model, adapter, new_tokenizer())
    # vLLM is handed these ids, and a Ray replica counts them.
    assert settings(model, adapter).open().encoder.encode(PROMPTS) == token_ids(tokenizer)
    assert Replica.survey(SimpleNamespace(_encoder=None), settings(model, adapter), [PROMPTS])[0] == 6


def test_a_tokenizer_without_a_template_leaves_the_models(model, tmp_path):
    new_tokenizer(None).save_pretrained(save_adapter(tmp_path, model))
    assert p_yes(model, tmp_path) == oracle(model, tmp_path, new_tokenizer())


@pytest.mark.parametrize(
    ("tied", "tokens", "options"),
    [
        (False, {"pad_token": "[PAD]"}, {}),
        (True, {"pad_token": "[PAD]"}, {}),
        (False, {"pad_token": "[PAD]"}, {"embeddings": False}),
        (False, {"eos_token": "<end>"}, {"modules_to_save": ["embed_tokens", "lm_head"]}),
        (True, {"eos_token": "<end>"}, {"modules_to_save": ["embed_tokens", "lm_head"]}),
        (True, {"eos_token": "<end>"}, {"target_modules": ["v_proj", "embed_tokens"]}),
        (True, {"eos_token": "<end>"}, {"trainable_token_indices": [len(WORDS)]}),
    ],
)
def test_an_adapter_with_added_tokens_loads(tmp_path, tied, tokens, options):
    model, tokenizer = (
        new_model(tmp_path / "base", tie_word_embeddings=tied),
        new_tokenizer(TEMPLATE, **tokens),
    )
    adapter = save_resized(tmp_path / "lora", model, tokenizer, **options)
    assert p_yes(model, adapter) == oracle(model, adapter, tokenizer)


@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        ({"eos_token": "<new>"}, {}),
        ({"pad_token": "<new>"}, {"target_modules": ["lm_head"]}),
        ({"pad_token": "<new>"}, {"modules_to_save": ["embed_tokens"]}),
    ],
)
def test_a_token_whose_embeddings_were_not_saved_is_named(model, tmp_path, tokens, options):
    save_resized(tmp_path, model, new_tokenizer(TEMPLATE, **tokens), embeddings=False, **options)
    with pytest.raises(InputError, match=r"added tokens \('<new>'\).*save_embedding_layers"):
        p_yes(model, tmp_path)


def test_vllm_names_the_token_that_it_has_no_room_for(model, tmp_path):
    save_resized(tmp_path, model, new_tokenizer(pad_token="[PAD]"))
    outline = settings(model, tmp_path).open().outline()
    with pytest.raises(InputError, match=r"'\[PAD\]'.*--backend transformers"):
        check_fit(open_adapter(str(tmp_path), model=str(model)), outline, model=str(model))


def test_a_hub_adapter_brings_its_template(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    own, unknown = "a" * 40, "b" * 40
    folder = save_adapter(tmp_path / "models--ward--chat" / "snapshots" / own, model)
    shutil.copytree(folder, folder.with_name(unknown))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    assert p_yes(model, f"ward/chat@{own}") == oracle(model, folder, new_tokenizer(TEMPLATE))
    assert "did not say" not in caplog.text
    p_yes(model, f"ward/chat@{unknown}")
    assert "did not say whether the adapter ward/chat has its own chat template" in caplog.text


def test_answers_from_the_models_template_are_not_resumed(cli, model, tmp_path):
    adapter = save_adapter(tmp_path / "lora", model)
    assert "adapter_tokenizer" not in settings(model, adapter).identity()  # as `mfarm tune` saves one
    (adapter / "chat_template.jinja").write_text(TEMPLATE)
    command = ["run", "--task", "triage", "--limit", 2, "--tier", "low", "--permutations", 0, "--out", "r"]
    command += ["--model", model, "--adapter", adapter]
    assert cli(*command).code == 0
    path = tmp_path / "r" / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["model"]["adapter_tokenizer"]  # as an earlier release wrote it
    path.write_text(json.dumps(manifest))
    refusal = cli(*command)
    assert refusal.code == 2 and "adapter_tokenizer is none there" in refusal.err and "--fresh" in refusal.err
