"""Fetches a hub model for vLLM, which fails on a hub id when there is no network."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mfarm.backends.local.settings import LocalSettings

# With any of these, the user has told vLLM which files to fetch, or where to.
_FETCHING_OPTIONS = {"config_format", "download_dir", "load_format", "tokenizer_mode"}
_SETTINGS_FILES = ["*.json", "*.jinja", "*.model", "*.txt"]
# In transformers' order, so that both backends use one copy. Mistral's repositories hold the first and the last.
_WEIGHTS = ("model.safetensors", "pytorch_model.bin", "consolidated.safetensors")


def model_location(spec: LocalSettings, commit: str | None) -> str:
    """The folder that holds one whole copy of the weights, or the hub id where vLLM must find them itself."""
    from huggingface_hub import errors, hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if commit is None or spec.engine_options.keys() & _FETCHING_OPTIONS:
        return spec.model
    fetch = partial(hf_hub_download, spec.model, revision=commit)
    folder = Path(fetch("config.json")).parent
    # A cached model lacks those of the files that were never needed.
    with suppress(errors.LocalEntryNotFoundError), disable_progress_bars():
        snapshot_download(spec.model, revision=commit, allow_patterns=_SETTINGS_FILES, ignore_patterns="*/*")
    copies = list(_copies(folder))
    cached = [files for files in copies if all((folder / name).is_file() for name in files)]
    for files in cached or copies:
        with suppress(errors.RemoteEntryNotFoundError):
            for name in files:
                fetch(name)
            return str(folder)
    return spec.model


def _copies(folder: Path) -> Iterator[list[str]]:
    for name in _WEIGHTS:
        index = folder / f"{name}.index.json"
        if index.is_file():
            yield sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        yield [name]
