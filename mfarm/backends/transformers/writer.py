"""The two ways to have a transformers model write: on the prefix tree, and in plain batches."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.local.writing import encode_round, pieces, reply_seed
from mfarm.backends.protocol import Groups, Reply
from mfarm.backends.transformers.scorers import MOST_ROWS, has_only_attention
from mfarm.backends.transformers.slots import Row, Slots
from mfarm.core.prompt import Prompt


class PlainWriter:
    """Slow, and right for any causal model. It samples from the whole distribution, with a stream for each reply."""

    def __init__(self, model: Any, encoder: ChatEncoder, spec: LocalSettings) -> None:
        self._model, self._encoder = model, encoder
        self._temperature, self._max_tokens = spec.sampling_temperature, spec.max_tokens
        configured = model.generation_config.eos_token_id
        ends = [*(configured if isinstance(configured, list) else [configured]), encoder.end_token]
        self._ends = sorted({end for end in ends if end is not None})
        # Replaced, since generate() fills whatever it is not given, such as a penalty, from the model's own.
        config: Any = GenerationConfig
        model.generation_config = config(
            max_new_tokens=spec.max_tokens, eos_token_id=self._ends or None, pad_token_id=0, do_sample=False
        )

    def write(self, groups: Groups) -> Iterator[list[Reply]]:
        """Prompts of about one length go together. What is left of a group falls into the same batches."""
        # Padding could leak into a recurrent state.
        may_pad = has_only_attention(self._model)
        for group in groups:
            ids, ended = encode_round(self._encoder, group)
            if ended:
                yield ended
            ordered = sorted(ids.items(), key=lambda pair: len(pair[1]))
            for _, alike in groupby(ordered, key=lambda pair: may_pad or len(pair[1])):
                for batch in pieces((prompt for prompt, _ in alike), size=MOST_ROWS):
                    rows = self._generate([ids[prompt] for prompt in batch], list(map(self._stream, batch)))
                    yield [self._reply(prompt, row) for prompt, row in zip(batch, rows, strict=True)]

    @torch.inference_mode()
    def _generate(self, sequences: list[list[int]], streams: list[torch.Generator]) -> list[list[int]]:
        rows = [torch.tensor(sequence, device=self._model.device) for sequence in sequences]
        ids = pad_sequence(rows, batch_first=True, padding_value=-1, padding_side="left")
        written = self._model.generate(
            ids.clamp(min=0),
            attention_mask=(ids >= 0).long(),
            logits_processor=[lambda _, logits: self._with_noise(logits, streams)],
        )
        return [row[ids.shape[1] :].tolist() for row in written]

    def _stream(self, prompt: Prompt) -> torch.Generator:
        return torch.Generator(self._model.device).manual_seed(reply_seed(prompt))

    def _with_noise(self, logits: torch.Tensor, streams: Sequence[torch.Generator]) -> torch.Tensor:
        """The largest of logit + T × Gumbel noise is a sample at temperature T."""
        if not self._temperature:
            return logits
        draws = torch.empty(logits.shape, dtype=torch.float32, device=self._model.device)
        for row, stream in zip(draws, streams, strict=True):
            row.exponential_(generator=stream)
        return logits.to(draws) - self._temperature * draws.log_()

    def _reply(self, prompt: Prompt, row: list[int]) -> Reply:
        tokens = list(takewhile(lambda token: token not in self._ends, row))
        return self._encoder.reply(prompt, tokens, cut_off=len(tokens) == len(row))


class TreeWriter(PlainWriter):
    """The same samples, with shared tokens computed once, and with a slot refilled as soon as its reply ends."""

    def __init__(self, model: Any, encoder: ChatEncoder, spec: LocalSettings, slots: Slots) -> None:
        super().__init__(model, encoder, spec)
        self._slots = slots
        self._asked: dict[Row, tuple[Prompt, int, torch.Generator]] = {}  # with the length of the prompt

    def write(self, groups: Groups) -> Iterator[list[Reply]]:
        try:
            for group in groups:
                ids, ended = encode_round(self._encoder, group)
                if ended:
                    yield ended
                asked = {
                    Row(tokens): (prompt, len(tokens), self._stream(prompt)) for prompt, tokens in ids.items()
                }
                self._asked |= asked
                self._slots.add(list(asked))
                while not self._slots.has_room:
                    yield from self._advance()
            while self._asked:
                yield from self._advance()
        finally:
            self._asked.clear()
            self._slots.clear()

    def _advance(self) -> Iterator[list[Reply]]:
        """Writes one token of each reply, and yields those that it ends."""
        replies = []
        with torch.inference_mode():
            logits, rows = self._slots.step(), list(self._slots.active)
            tokens = self._with_noise(logits, [self._asked[row][2] for row in rows]).argmax(dim=-1).tolist()
            for row, token in reversed(
                list(zip(rows, tokens, strict=True))
            ):  # the last slot is the cheapest to free
                row.tokens.append(token)
                prompt, length, _ = self._asked[row]
                if token in self._ends or len(row.tokens) - length == self._max_tokens:
                    self._slots.remove(row, remember=prompt.script is not None)
                    del self._asked[row]
                    replies.append(self._reply(prompt, row.tokens[length:]))
        if replies:
            yield replies
