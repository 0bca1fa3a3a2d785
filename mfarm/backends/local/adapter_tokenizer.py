"""The tokenizer and the chat template that were saved with an adapter, and that it was trained with."""

import json
from pathlib import Path
from typing import Any

from mfarm.core.errors import InputError

_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json")
_TEMPLATE, _CONFIG, _PROCESSOR_TEMPLATE = "chat_template.jinja", "tokenizer_config.json", "chat_template.json"
FILES = (
    *(_TEMPLATE, _CONFIG, _PROCESSOR_TEMPLATE, *_VOCABULARIES),
    *("merges.txt", "added_tokens.json", "special_tokens_map.json"),
)


def has_vocabulary(folder: Path) -> bool:
    return any((folder / file).is_file() for file in _VOCABULARIES)


def apply_settings(tokenizer: Any, folder: Path) -> None:
    """Gives a tokenizer the folder's template, and the tokens that a template refers to by name."""
    tokenizer.chat_template = _template(folder) or tokenizer.chat_template
    for name, text in _end_tokens(folder).items():
        setattr(tokenizer, name, text)
    vocabulary = tokenizer.get_vocab()
    for token in added_tokens(folder, 0):
        if token["content"] not in vocabulary and _is_needed(token, folder):
            raise InputError(
                f"The adapter in {folder} was trained with the added token {token['content']!r}, and has no "
                "tokenizer.json. Save the whole tokenizer beside it."
            )


def added_tokens(folder: Path, first_id: int) -> list[dict[str, Any]]:
    tokens = _read_json(folder / "tokenizer.json").get("added_tokens")
    if not tokens:
        by_id = _read_json(folder / _CONFIG).get("added_tokens_decoder") or {}
        tokens = [token | {"id": int(index)} for index, token in by_id.items()]
    return [token for token in tokens if token["id"] >= first_id]


def needs_tokens(folder: Path, *, first_id: int) -> bool:
    """Whether a prompt can hold an added token with this id or a later one. It never holds a pad token."""
    return any(_is_needed(token, folder) for token in added_tokens(folder, first_id))


def _is_needed(token: dict[str, Any], folder: Path) -> bool:
    text = token["content"]
    return not token.get("special") or text in _template(folder) or text in _end_tokens(folder).values()


def _template(folder: Path) -> str:
    """In transformers' order. Empty if there is none."""
    if (folder / _TEMPLATE).is_file():
        return (folder / _TEMPLATE).read_text(encoding="utf-8")
    settings = _read_json(folder / _PROCESSOR_TEMPLATE) | _read_json(folder / _CONFIG)
    template = settings.get("chat_template") or ""
    if isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}.get("default")
    if not isinstance(template, str):
        raise InputError(f"The adapter in {folder} has no default chat template. Save it as {_TEMPLATE}.")
    return template


def _end_tokens(folder: Path) -> dict[str, str]:
    settings = _read_json(folder / _CONFIG)
    tokens = {name: settings[name] for name in ("bos_token", "eos_token") if settings.get(name)}
    return {name: token if isinstance(token, str) else token["content"] for name, token in tokens.items()}


def _read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged. Save the adapter's tokenizer again.") from error
