"""The engines that local_speed.py times, each in a process and an interpreter of its own.

A worker reads one call a line on stdin, and replies with its result, its time and the peak memory so far.
"""

import json
import math
import os
import resource
import sys
import time
from typing import Any

import torch

from mfarm.backends.local.settings import LocalSettings
from mfarm.core.process import keep_freed_memory
from mfarm.core.prompt import Prompt
from mfarm.outcomes.yes_no import YesNo

Group = list[list[dict[str, str]]]  # each prompt's messages


class Engine:
    flops = 0

    def ready(self) -> None:
        """Answers once the engine is built."""

    def count_products_of(self, model: torch.nn.Module) -> None:
        def count(layer: Any, inputs: Any, _: Any) -> None:
            self.flops += 2 * inputs[0].numel() * layer.out_features

        for layer in model.modules():
            if hasattr(layer, "out_features"):
                layer.register_forward_hook(count)


class Mfarm(Engine):
    def __init__(self, name: str, model: str) -> None:
        spec = LocalSettings(model=model, dtype="float32")
        if name == "vllm":
            from mfarm.backends.vllm.backend import VllmBackend

            self.backend: Any = VllmBackend(
                spec.model_copy(update={"engine_options": {"enforce_eager": True}})
            )
        else:
            from mfarm.backends.transformers.backend import TransformersBackend

            keep_freed_memory()  # as the command does
            self.backend = TransformersBackend(spec.model_copy(update={"device": "cpu"}))
        self.needs_counter = name != "vllm"

    def start(self, groups: list[Group]) -> None:
        self.backend.start(_prompts(groups), YesNo())
        if self.needs_counter:
            self.count_products_of(self.backend._model)
            self.needs_counter = False

    def answer(self, groups: list[Group]) -> list[float | None]:
        prompts = _prompts(groups)
        read = YesNo().read
        p_yes = {reply.prompt: read(reply).value for batch in self.backend.ask(prompts) for reply in batch}
        return [p_yes[prompt] for group in prompts for prompt in group]


class MfarmWriter(Engine):
    def __init__(self, name: str, model: str) -> None:
        keep_freed_memory()  # as the command does
        self.model = model

    def start(self, groups: list[Group], max_tokens: int) -> None:
        from mfarm.backends.transformers.backend import TransformersBackend

        settings = {"dtype": "float32", "device": "cpu", "samples": 1, "temperature": 0}
        self.backend = TransformersBackend(LocalSettings(model=self.model, max_tokens=max_tokens, **settings))
        self.backend.start(_prompts(groups), YesNo())

    def write(self, groups: list[Group]) -> list[str | None]:
        prompts = _prompts(groups)
        texts = {reply.prompt: reply.text for batch in self.backend.ask(prompts) for reply in batch}
        return [texts[prompt] for group in prompts for prompt in group]


class LmEval(Engine):
    def __init__(self, name: str, model: str) -> None:
        from lm_eval.models.huggingface import HFLM

        self.model = HFLM(pretrained=model, dtype="float32", device="cpu", batch_size=1)
        self.count_products_of(self.model.model)

    def answer(self, prompts: Group, batch_size: int, spellings: list[str]) -> list[float]:
        """A multiple-choice task. lm-eval's logits cache serves all one-token choices from one pass."""
        from lm_eval.api.instance import Instance

        self.model.batch_size_per_gpu = batch_size
        texts = [self.model.apply_chat_template(messages) for messages in prompts]
        requests = [Instance("loglikelihood", {}, (text, word), 0) for text in texts for word in spellings]
        scores = iter(self.model.loglikelihood(requests, disable_tqdm=True))
        masses = [{word: math.exp(next(scores)[0]) for word in spellings} for _ in texts]
        yes = [word for word in spellings if word.strip().lower() == "yes"]
        return [sum(mass[word] for word in yes) / sum(mass.values()) for mass in masses]

    def write(self, prompts: Group, batch_size: int, max_tokens: int) -> list[str]:
        from lm_eval.api.instance import Instance

        self.model.batch_size_per_gpu = batch_size
        settings = {"until": [], "do_sample": False, "max_gen_toks": max_tokens}
        texts = [self.model.apply_chat_template(messages) for messages in prompts]
        requests = [Instance("generate_until", {}, (text, settings), 0) for text in texts]
        return self.model.generate_until(requests, disable_tqdm=True)


class Matmul(Engine):
    """PyTorch's default product, or oneDNN's with packed weights."""

    def __init__(self, name: str, model: str) -> None:
        from mfarm.backends.transformers.products import PackedLinear

        self.inputs, layer = torch.randn(2048, 2048), torch.nn.Linear(2048, 2048, bias=False)
        self.layer = PackedLinear(layer) if name == "oneDNN" else layer
        keep_freed_memory()

    @torch.inference_mode()
    def multiply(self) -> None:
        for _ in range(4):
            self.layer(self.inputs)
            self.flops += 2 * len(self.inputs) ** 3


def _prompts(groups: list[Group]) -> list[list[Prompt]]:
    return [[Prompt.of(system["content"], user["content"]) for system, user in group] for group in groups]


def serve(name: str, model: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the libraries print too
    engine = {"transformers": Mfarm, "vllm": Mfarm, "writer": MfarmWriter, "lm-eval": LmEval}.get(
        name, Matmul
    )(name, model)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        engine.flops, began = 0, time.perf_counter()
        result = getattr(engine, method)(*arguments)
        seconds = time.perf_counter() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            json.dumps({"result": result, "seconds": seconds, "flops": engine.flops, "peak": peak}),
            file=replies,
        )


if __name__ == "__main__":
    serve(*sys.argv[1:])
