"""Has a transformers model write its replies."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.local.writing import encode_round, pieces, reply_seed
from mfarm.backends.protocol import Reply
from mfarm.backends.transformers.scorers import MOST_ROWS, has_only_attention
from mfarm.core.prompt import Prompt


class Writer:
    """Samples from the model's whole distribution, with a random stream for each reply."""

    def __init__(self, model: Any, encoder: ChatEncoder, spec: LocalSettings) -> None:
        self._model, self._encoder = model, encoder
        self._temperature = spec.sampling_temperature
        configured = model.generation_config.eos_token_id
        ends = [*(configured if isinstance(configured, list) else [configured]), encoder.end_token]
        self._ends = sorted({end for end in ends if end is not None})
        # Replaced, since generate() fills whatever it is not given, such as a penalty, from the model's own.
        config: Any = GenerationConfig
        model.generation_config = config(
            max_new_tokens=spec.max_tokens, eos_token_id=self._ends or None, pad_token_id=0, do_sample=False
        )

    def write(self, group: Sequence[Prompt]) -> Iterator[list[Reply]]:
        """Prompts of about one length go together. What is left of a group falls into the same batches."""
        ids, ended = encode_round(self._encoder, group)
        if ended:
            yield ended
        ordered = sorted(ids, key=lambda prompt: len(ids[prompt]))
        # Padding could leak into a recurrent state.
        may_pad = has_only_attention(self._model)
        for _, alike in groupby(ordered, key=lambda prompt: may_pad or len(ids[prompt])):
            for batch in pieces(alike, size=MOST_ROWS):
                rows = self._generate([ids[prompt] for prompt in batch], list(map(reply_seed, batch)))
                yield [self._reply(prompt, row) for prompt, row in zip(batch, rows, strict=True)]

    @torch.inference_mode()
    def _generate(self, sequences: list[list[int]], seeds: list[int]) -> list[list[int]]:
        device = self._model.device
        streams = [torch.Generator(device).manual_seed(seed) for seed in seeds]

        def add_noise(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            """The largest of logit + T × Gumbel noise is a sample at temperature T."""
            draws = [torch.empty_like(logits[0]).exponential_(generator=stream) for stream in streams]
            return logits - self._temperature * torch.stack(draws).log()

        rows = [torch.tensor(sequence, device=device) for sequence in sequences]
        ids = pad_sequence(rows, batch_first=True, padding_value=-1, padding_side="left")
        written = self._model.generate(
            ids.clamp(min=0),
            attention_mask=(ids >= 0).long(),
            logits_processor=[add_noise] if self._temperature else [],
        )
        return [row[ids.shape[1] :].tolist() for row in written]

    def _reply(self, prompt: Prompt, row: list[int]) -> Reply:
        tokens = list(takewhile(lambda token: token not in self._ends, row))
        return self._encoder.reply(prompt, tokens, cut_off=len(tokens) == len(row))
