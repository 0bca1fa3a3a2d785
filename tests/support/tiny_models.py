"""Tiny random models that load in a moment and answer differently for every prompt."""

import hashlib
import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 2048,
    # Ten times the usual scale: attention is then sharp, and a wrong mask or position moves the answer.
    "initializer_range": 0.2,
}


@cache
def smollm2_tokenizer():
    """Shared between tests: copy it before changing it."""
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(SMOLLM2)


def once_for_equal_tokenizers(read):
    """Wraps the function that reads a model's tokenizer. Folders share one if all that decides it is equal."""
    kept = {}

    def shared(source, revision):
        folder = Path(source.model)
        if not folder.is_dir():
            return read(source, revision)
        others = {"config.json", "generation_config.json", "model.safetensors"}
        files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name not in others)
        config = json.loads((folder / "config.json").read_bytes())
        key = (
            *(config.get(name) for name in ("model_type", "tokenizer_class")),
            *((path.name, hashlib.sha1(path.read_bytes()).digest()) for path in files),
        )
        if key not in kept:
            kept[key] = read(source, revision)
        return kept[key]

    return shared


def save_tiny_model(folder, architecture="llama", seed=0, **config) -> Path:
    """Saves a model of any transformers `model_type`, with SmolLM2's tokenizer.

    The weights are random, so yes and no hold only about 0.0003 of the probability.
    """
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = smollm2_tokenizer()
    tokens = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")}
    settings = AutoConfig.for_model(architecture, **_SHAPE | tokens | {"vocab_size": len(tokenizer)} | config)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(settings).save_pretrained(folder)
    for name, content in _tokenizer_files().items():
        Path(folder, name).write_bytes(content)
    return Path(folder)


@cache
def _tokenizer_files():
    with TemporaryDirectory() as folder:
        smollm2_tokenizer().save_pretrained(folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def save_leaning_model(folder, biases, **config) -> Path:
    """A tiny model that adds `biases`, by token id, to its logits, so that it says little else."""
    from safetensors.torch import load_file, save_file

    path = save_tiny_model(folder, "phi", **{"num_key_value_heads": 4} | config) / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    for token, bias in biases.items():
        weights["lm_head.bias"][token] = bias
    save_file(weights, path, metadata={"format": "pt"})
    return Path(folder)
