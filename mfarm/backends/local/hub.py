"""Finds a model's files on the hub or in a folder, and says what to do when they cannot be had."""

import copy
import errno
import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from mfarm.backends.local import adapter_tokenizer
from mfarm.backends.local.chat import ChatEncoder
from mfarm.core.errors import InputError, MfarmError

log = logging.getLogger(__name__)

_GENERATING = ("CausalLM", "LMHeadModel", "ConditionalGeneration")

_MODEL_SUFFIXES = {".bin", ".jinja", ".json", ".model", ".safetensors", ".txt"}
_BLOCK = 4096


class Checkpoint(NamedTuple):
    """Where a model's files are."""

    model: str  # a hub id, or the absolute path of a folder
    revision: str | None = None


@dataclass(frozen=True)
class OpenedModel:
    config: Any  # a transformers config
    encoder: ChatEncoder
    revision: str | None  # the hub's commit; None for a folder

    @property
    def quantized(self) -> bool:
        """Whether the checkpoint was saved quantized."""
        configs = (self.config, self.config.get_text_config())
        return any(getattr(config, "quantization_config", None) for config in configs)

    def identity(self, engine: str, dtype: object) -> dict[str, Any]:
        """What is settled once an engine has loaded the weights."""
        return {"backend": engine, "revision": self.revision, "dtype": str(dtype).removeprefix("torch.")}

    @property
    def auto_class(self) -> Any:
        """transformers lists Mistral 3 only among the models that also take images. On text it is causal."""
        from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

        return AutoModelForImageTextToText if self.config.model_type == "mistral3" else AutoModelForCausalLM

    def outline(self) -> Any:
        """The model's layers and their shapes, in no memory."""
        import torch

        with torch.device("meta"):
            return self.auto_class.from_config(copy.deepcopy(self.config), trust_remote_code=False)


def open_model(
    source: Checkpoint,
    *,
    quantize: bool = False,
    max_tokens: int | None = None,
    tokenizer_folder: Path | None = None,
    template: str | None = None,
) -> OpenedModel:
    """Everything about a model but its weights. Code that comes with a model is never run."""
    from transformers import AutoConfig

    with explained_errors(source):
        revision = pinned_commit(source)
        config = AutoConfig.from_pretrained(source.model, revision=revision, trust_remote_code=False)
        _require_causal(source, config)
        context = getattr(config.get_text_config(), "max_position_embeddings", None)
        limit = context if isinstance(context, int) and context > 0 else None
        tokenizer = _tokenizer(source, revision)
        if tokenizer_folder:
            tokenizer = _adapters_tokenizer(tokenizer_folder, tokenizer)
        encoder = ChatEncoder(tokenizer, context=limit, max_tokens=max_tokens, template=template)
        opened = OpenedModel(config, encoder, revision)
    if quantize and opened.quantized:
        raise InputError(
            f"{source.model} is already quantized, and would stay as it is. Leave out --quantization, or give "
            "the model that it was made from."
        )
    return opened


@contextmanager
def explained_errors(source: Checkpoint) -> Iterator[None]:
    """Turns a failure to fetch or read the model into an InputError. Any other error passes through."""
    try:
        yield
    except MfarmError:
        raise
    except Exception as error:
        chain = list(causes(error))
        message = _hub_advice(source, chain) or _file_advice(source, chain)
        if message:
            raise InputError(message) from error
        raise


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")


def pinned_commit(source: Checkpoint) -> str | None:
    """Pins the revision once, so that the config, the tokenizer and the weights belong together."""
    from huggingface_hub import hf_hub_download

    folder = Path(source.model)
    if folder.is_dir() or folder.is_absolute():
        if not (folder / "config.json").is_file():
            raise InputError(
                f"There is no config.json in {folder}. Give the folder that save_pretrained wrote, with the "
                "config, the tokenizer and the weights. An adapter goes in --adapter."
            )
        if source.revision:
            log.warning("The revision %s is not used, since the model is a folder.", source.revision)
        return None
    # The cache keeps a file at snapshots/<commit>/, and answers alone when the hub cannot be reached.
    return Path(hf_hub_download(source.model, "config.json", revision=source.revision)).parent.name


def _require_causal(source: Checkpoint, config: Any) -> None:
    names = config.architectures or []
    generates = not names or any(name.endswith(_GENERATING) for name in names)
    if getattr(config, "is_encoder_decoder", False) or not generates:
        raise InputError(_not_causal(source, names[0] if names else config.model_type))


def _not_causal(source: Checkpoint, kind: str) -> str:
    return (
        f"{source.model} is not a causal language model ({kind}). "
        "Choose a chat or text-generation model, such as smollm2."
    )


def _tokenizer(source: Checkpoint, revision: str | None) -> Any:
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    tokenizer: Any = AutoTokenizer.from_pretrained(source.model, **options)
    if not hasattr(tokenizer, "backend_tokenizer"):
        # Installing mistral-common, as vLLM does, would otherwise change a Mistral model's prompts.
        tokenizer = PreTrainedTokenizerFast.from_pretrained(source.model, **options)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise InputError(_no_tokenizer(source))
    return tokenizer


def _adapters_tokenizer(folder: Path, base: Any) -> Any:
    """What the adapter was not saved with is the base model's."""
    source = Checkpoint(str(folder))
    with explained_errors(source):
        if adapter_tokenizer.has_vocabulary(folder):
            tokenizer = _tokenizer(source, None)
            tokenizer.chat_template = tokenizer.chat_template or base.chat_template
        else:
            tokenizer = copy.deepcopy(base)
        adapter_tokenizer.apply_settings(tokenizer, folder)
    log.info(
        "The adapter was saved with a tokenizer or a chat template, which is used in place of the model's."
    )
    return tokenizer


def _no_tokenizer(source: Checkpoint) -> str:
    return (
        f"{source.model} has no tokenizer that can be read. Save one beside the weights, or, if it has only a "
        "tokenizer.model, run: pip install sentencepiece protobuf"
    )


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _hub_advice(source: Checkpoint, causes: list[BaseException]) -> str | None:
    from huggingface_hub import errors

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    name, login = source.model, "run `hf auth login` or set HF_TOKEN"
    statuses = [cause.response.status_code for cause in causes if isinstance(cause, errors.HfHubHTTPError)]
    if caused_by(errors.GatedRepoError):
        return f"{name} is gated. Ask for access at https://huggingface.co/{name}, then {login}."
    if caused_by(errors.RevisionNotFoundError):
        return f"{name} has no revision {source.revision!r}. Give a branch, tag or commit from its hub page."
    if caused_by(errors.RepositoryNotFoundError, errors.HFValidationError):
        return f"There is no model {name} on the hub. Check the spelling; if it is private, {login}."
    if 404 in statuses:
        return (
            f"The hub has no transformers model at {name}. Check the spelling, and that it is a full model "
            "with a config.json, not a GGUF file or an adapter (which goes in --adapter)."
        )
    if 401 in statuses or 403 in statuses:
        return (
            f"The hub refused to serve {name} (HTTP {statuses[0]}). If it is gated or private, get access at "
            f"https://huggingface.co/{name}, then {login}. If your network blocks it, download it elsewhere "
            "and give its folder as the model."
        )
    if statuses:
        return f"The hub failed to serve {name} (HTTP {statuses[0]}). Try again later."
    broken_link = any(type(cause).__module__.startswith(("httpx", "httpcore")) for cause in causes)
    if broken_link or caused_by(errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled):
        return (
            f"{name} is not fully downloaded, and the hub cannot be reached. Connect and unset "
            "HF_HUB_OFFLINE, or download it elsewhere and give its folder as the model."
        )
    return None


def _file_advice(source: Checkpoint, causes: list[BaseException]) -> str | None:
    name, error = source.model, causes[0]
    if any(isinstance(cause, OSError) and cause.errno == errno.ENOSPC for cause in causes):
        return f"The disk is too full to download {name}. Free some space, or set HF_HOME to a larger disk."
    if "trust_remote_code" in str(error):
        return (
            f"{name} needs to run code of its own, which mfarm never allows. Choose a version of it that "
            "transformers supports itself."
        )
    if "Unrecognized configuration class" in str(error):
        return _not_causal(source, "transformers has no text-generation class for it")
    if "does not recognize this architecture" in str(error):
        return f"This version of transformers does not know {name}. Run: pip install --upgrade transformers"
    if "Should have a `model_type` key" in str(error):
        return f"The config.json of {name} does not say what kind of model it is. Save the model again."
    if "Couldn't instantiate the backend tokenizer" in str(error):
        return _no_tokenizer(source)
    if isinstance(error, ImportError):
        return f"{name} needs a package that is not installed: {first_line(error)}."
    if isinstance(error, OSError) or type(error).__name__ in (
        "SafetensorError",
        "JSONDecodeError",
        "RecursionError",
    ):
        return (
            f"{name} cannot be read: {first_line(error)}. Check that its files are complete, or download it "
            "again."
        )
    return None


def hub_id_or_path(name: str, *, beside: Path = Path()) -> str:
    """A hub id as it is, and anything else as an absolute path."""
    path = beside / Path(name).expanduser()
    on_hub = re.fullmatch(r"\w[\w.-]*/[\w.-]+(@.+)?", name) and not path.is_dir()
    return name if on_hub else str(path.resolve())


def folder_digest(name: str) -> str | None:
    """Names a folder by its content; None for a hub id.

    Large files are sampled at 4,096 places: enough to tell checkpoints apart in a fraction of a second.
    """
    if not Path(name).is_absolute():
        return None
    digest = hashlib.sha256()
    try:
        for path in sorted(Path(name).iterdir()):
            if path.suffix in _MODEL_SUFFIXES and path.is_file():
                size = path.stat().st_size
                digest.update(f"{path.name}:{size}".encode())
                with path.open("rb") as file:
                    for offset in range(0, size, max(_BLOCK, size // 4096)):
                        file.seek(offset)
                        digest.update(file.read(_BLOCK))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return f"files:{digest.hexdigest()[:16]}"


def cached_tokenizer(model: str, revision: str | None) -> Callable[[list[str]], int] | None:
    """A function that counts the tokens of some texts, if the model's tokenizer is on this machine."""
    if not (find_spec("tokenizers") and find_spec("huggingface_hub")):
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        path: object = Path(model) / "tokenizer.json"
        if not Path(model).is_absolute():
            path = try_to_load_from_cache(model, "tokenizer.json", revision=revision)
        if not isinstance(path, str | Path):
            return None
        return _token_counter(Path(path).read_text("utf-8"))
    except Exception:  # tokenizers raises the bare class; the estimate then says that characters were used
        return None


@lru_cache(maxsize=1)
def _token_counter(layout: str) -> Callable[[list[str]], int]:
    """Kept, since a sweep estimates many runs of one model."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(layout)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda texts: sum(map(len, tokenizer.encode_batch(texts)))
