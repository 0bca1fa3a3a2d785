"""Prompts to token ids, the same way for every local engine."""

import json
import logging
import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import TemplateError

from mfarm.backends.protocol import PromptTooLongError, spelt_word
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

log = logging.getLogger(__name__)

# Tokens such as <think> and [INST] are often not marked special. Added words and whitespace are plain text.
_MARKUP = re.compile(r"\s*[<\[].+[>\]]\s*")

# Some templates print today's date. This is the one that Llama's templates use when they have no clock.
_TEMPLATE_DATE = datetime(2024, 7, 26)
_BASE_MODEL_CUE = "\nAnswer:"
_PROBE = Prompt.of(system="SystemProbe", user="UserProbe")


class ControlTokens:
    """Keeps a chat control token that stands inside a message from acting as one.

    Before templating, each such token is hidden behind an alias. After it, aliases and control tokens trade
    places, and a copy of the tokenizer that knows the control tokens only by their aliases encodes the text.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._mark = f"<{secrets.token_hex(8)}:"
        self._ids = {
            token.content: index
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.content.strip() and (token.special or _MARKUP.fullmatch(token.content))
        }
        self._aliases = {token: f"{self._mark}{index}>" for token, index in self._ids.items()}
        self._swapped = self._aliases | {alias: token for token, alias in self._aliases.items()}
        longest_first = sorted(self._ids, key=len, reverse=True)
        self._pattern = re.compile("|".join([rf"{self._mark}\d+>", *map(re.escape, longest_first)]))

    def hides_any(self, text: str) -> bool:
        return self._mark in text

    def encode(self, text: str) -> list[int]:
        """The ids of a templated text: control ids for the template's tokens, plain ones for the hidden."""
        copy, original_ids = self._aliased_tokenizer
        ids = []
        for index in copy.encode(self.swap(text), add_special_tokens=False).ids:
            token = copy.id_to_token(index)
            if token in self._ids and token != self._tokenizer.unk_token:
                raise InputError(
                    f"A prompt contains {token!r}, which this model can only read as a control token. "
                    "Remove it from the case or the template."
                )
            ids.append(original_ids.get(token, index))
        return ids

    def swap(self, text: str) -> str:
        """Control tokens become their aliases, and aliases their tokens."""
        return self._pattern.sub(lambda match: self._swapped[match[0]], text)

    @cached_property
    def _aliased_tokenizer(self) -> tuple[Any, dict[str, int]]:
        """The copy, and the model's ids for its added tokens, which the copy numbers afresh."""
        from tokenizers import Tokenizer

        layout = json.loads(self._tokenizer.backend_tokenizer.to_str())
        for token in layout["added_tokens"]:
            token["content"] = self._aliases.get(token["content"], token["content"])
        copy = Tokenizer.from_str(json.dumps(layout | {"truncation": None, "padding": None}))
        return copy, {token["content"]: token["id"] for token in layout["added_tokens"]}


class ChatEncoder:
    """`context` is the model's window, or None for no limit. `max_tokens` is given if replies are written."""

    def __init__(self, tokenizer: Any, *, context: int | None, max_tokens: int | None = None) -> None:
        self.context = context
        self.room = max_tokens or 0  # the part of the window that is kept for the reply
        self.end_token: int | None = tokenizer.eos_token_id
        self._writes = bool(max_tokens)
        self._tokenizer = tokenizer
        self._control = ControlTokens(tokenizer)
        self._template = _stop_clock(tokenizer.get_chat_template()) if tokenizer.chat_template else None
        # A template writes its own BOS.
        self._opening = [] if self._template else _bos(tokenizer)
        self._fold_system = bool(self._template) and not self._keeps_system_turn()
        if not self._template:
            log.warning(
                "This model has no chat template, so it gets each prompt as plain text that ends in %r.",
                _BASE_MODEL_CUE.strip(),
            )
        elif self._fold_system:
            log.info("This model's chat template has no system turn, so the instructions open the user turn.")

    def encode(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """The ids of each prompt, up to where the model's answer begins. Nothing is ever cut off."""
        if not prompts:
            return []
        texts = [self._render(prompt) for prompt in prompts]
        batch = self._tokenizer(texts, add_special_tokens=False, truncation=False, verbose=False)
        encoded = []
        for prompt, text, body in zip(prompts, texts, batch["input_ids"], strict=True):
            ids = self._opening + (self._control.encode(text) if self._control.hides_any(text) else body)
            if self.context is not None and len(ids) + self.room > self.context:
                beside = f" beside a reply of {self.room:,} (lower --max-tokens)" if self._writes else ""
                raise PromptTooLongError(prompt, len(ids), max(0, self.context - self.room), beside=beside)
            encoded.append(ids)
        return encoded

    def spellings(self, labels: Sequence[str]) -> dict[int, str]:
        """The tokens that spell a label, by id."""
        return dict(_spellings(self._tokenizer, frozenset(labels)))

    def tokenize(self, text: str) -> list[int]:
        """The ids of a part of a reply."""
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False)
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        """The text of some tokens, with the control tokens that mark thoughts and channels."""
        text: str = self._tokenizer.decode(list(ids), clean_up_tokenization_spaces=False)
        return text

    def _render(self, prompt: Prompt) -> str:
        turns = [turn | {"content": self._control.swap(turn["content"])} for turn in prompt.to_chat()]
        joined = "\n\n".join(turn["content"] for turn in turns)
        if not self._template:
            return joined + _BASE_MODEL_CUE
        try:
            return self._apply_template([{"role": "user", "content": joined}] if self._fold_system else turns)
        except TemplateError as error:
            raise InputError(
                f"The model's chat template fails on a plain question ({error}). "
                "Correct the template in a copy of the model's folder, or choose another model."
            ) from error

    def _apply_template(self, turns: list[dict[str, str]]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            turns,
            chat_template=self._template,
            tokenize=False,
            add_generation_prompt=True,
            **({} if self._writes else {"enable_thinking": False}),
        )
        return text

    def _keeps_system_turn(self) -> bool:
        try:
            return _PROBE.system in self._apply_template(_PROBE.to_chat())
        except TemplateError:
            return False


def _stop_clock(template: str) -> str:
    """Shadows the clock with a macro, since a template can be given data but no function."""
    if "strftime_now" not in template:
        return template
    values = {f"%{code}": _TEMPLATE_DATE.strftime(f"%{code}") for code in "aAbBcdDeFHIjmMpSTxXyYzZ"}
    values |= {f"%-{code}": values[f"%{code}"].lstrip("0") for code in "dm"}
    filters = "".join(f" | replace({code!r}, {value!r})" for code, value in values.items())
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}\n" + template


@lru_cache(maxsize=4)
def _spellings(tokenizer: Any, labels: frozenset[str]) -> dict[int, str]:
    """Kept, since each run of a sweep would search the whole vocabulary again."""
    return {index: token for token, index in tokenizer.get_vocab().items() if spelt_word(token) in labels}


def _bos(tokenizer: Any) -> list[int]:
    """The BOS, if this tokenizer opens a text with one. An EOS that it appends would end the prompt."""
    opening: list[int] = tokenizer("a")["input_ids"][:1]
    return opening if opening == [tokenizer.bos_token_id] else []
