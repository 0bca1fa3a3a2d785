"""Prompts to token ids, the same way for every local engine."""

import json
import logging
import re
import secrets
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from mfarm.backends.local.calls import CallFormat
from mfarm.backends.local.template import ADVICE, QUESTION, ChatTemplate, use_of
from mfarm.backends.protocol import PromptTooLongError, Reply, spelt_word
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

log = logging.getLogger(__name__)

# Tokens such as <think> and [INST] are often not marked special. Added words and whitespace are plain text.
_MARKUP = re.compile(r"\s*[<\[].+[>\]]\s*")

_BASE_MODEL_CUE = "\nAnswer:"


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
    """`context` is the model's window, or None for no limit. `max_tokens` is given if replies are written.

    `template` is the text of a chat template to use in place of the tokenizer's.
    """

    def __init__(
        self,
        tokenizer: Any,
        *,
        context: int | None,
        max_tokens: int | None = None,
        template: str | None = None,
    ) -> None:
        self.context = context
        self.room = max_tokens or 0  # the part of the window that is kept for the reply
        self.end_token: int | None = tokenizer.eos_token_id
        self._writes = bool(max_tokens)
        self._tokenizer = tokenizer
        self._control = ControlTokens(tokenizer)
        self._given_template = template
        self._has_template = bool(template or tokenizer.chat_template)
        self._templates: dict[str, ChatTemplate] = {}
        # A template writes its own BOS.
        self._opening = [] if self._has_template else _bos(tokenizer)
        if not self._has_template:
            log.warning(
                "This model has no chat template, so it gets each prompt as plain text that ends in %r.",
                _BASE_MODEL_CUE.strip(),
            )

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

    def reply(self, prompt: Prompt, ids: Sequence[int], *, cut_off: bool) -> Reply:
        """From the tokens that the model wrote, without its end token."""
        text = self.decode(ids)
        text, calls = self._calls.read(prompt, text) if prompt.tools else (text, ())
        return Reply(prompt, text=text, tool_calls=calls, cut_off=cut_off)

    def _render(self, prompt: Prompt) -> str:
        if self._has_template:
            text = self._template(prompt).render(prompt)
            return self._calls.forced(prompt, text) if prompt.tools else text
        if prompt.tools or prompt.script or prompt.turns_said > 0:
            raise InputError(f"This model has no chat template, so it takes no turns or tools. {ADVICE}")
        return "\n\n".join(self._control.swap(turn.content) for turn in prompt.messages) + _BASE_MODEL_CUE

    def _template(self, prompt: Prompt) -> ChatTemplate:
        """Checked at the first prompt that needs it, which an engine encodes before it loads any weights."""
        use = use_of(prompt)
        if use not in self._templates:
            self._templates[use] = ChatTemplate(
                self._tokenizer, self._given_template, use, hide=self._control.swap, writes=self._writes
            )
        return self._templates[use]

    @cached_property
    def _calls(self) -> CallFormat:
        return CallFormat(self._tokenizer, self._template(QUESTION))


@lru_cache(maxsize=4)
def _spellings(tokenizer: Any, labels: frozenset[str]) -> dict[int, str]:
    """Kept, since each run of a sweep would search the whole vocabulary again."""
    return {index: token for token, index in tokenizer.get_vocab().items() if spelt_word(token) in labels}


def _bos(tokenizer: Any) -> list[int]:
    """The BOS, if this tokenizer opens a text with one. An EOS that it appends would end the prompt."""
    opening: list[int] = tokenizer("a")["input_ids"][:1]
    return opening if opening == [tokenizer.bos_token_id] else []
