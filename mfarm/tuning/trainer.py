"""The training loop, which can be stopped at any time and resumed."""

import logging
import math
import pickle
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from transformers.pytorch_utils import Conv1D

from mfarm.backends.local.hub import OpenedModel
from mfarm.backends.local.labels import LabelTree
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.transformers import weights
from mfarm.backends.transformers.backend import choose_scorer, survey
from mfarm.backends.transformers.products import speed_up_frozen_products
from mfarm.core.errors import InputError
from mfarm.core.files import replacing
from mfarm.core.progress import progress
from mfarm.runs.runner import naming_long_prompts
from mfarm.tuning.adapter import CHECKPOINT, Epoch
from mfarm.tuning.objective import Objective
from mfarm.tuning.schedule import Example, Schedule
from mfarm.tuning.settings import TuneSettings

log = logging.getLogger(__name__)

_PEFT: Any = peft
_SECONDS_BETWEEN_CHECKPOINTS = 30
_LEARNING_RATE, _AT_WIDTH = 7e-4, 576  # tried on SmolLM2-135M; a wider model takes smaller steps
_LEFT_ALONE = re.compile(
    r"\b(gate|up|gate_up)_proj$|\b(gate|router)$"
)  # the widest layers, and experts' routers


def train(
    schedule: Schedule, spec: LocalSettings, settings: TuneSettings, folder: Path, draft: Path
) -> list[Epoch]:
    """Go on from the folder's checkpoint, if it has one, and save the best epoch's adapter in `draft`."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())), weights.running(spec):
        try:
            trainer = Trainer(schedule, spec, settings)
            trainer.run(folder / CHECKPOINT)
        except (RuntimeError, MemoryError) as error:
            if not weights.is_out_of_memory(error):
                raise
            raise InputError(f"{spec.model} ran out of memory while tuning. {_advice(spec)}") from error
    trainer.save_best(draft)
    return trainer.history


class Trainer:
    def __init__(self, schedule: Schedule, spec: LocalSettings, settings: TuneSettings) -> None:
        self._schedule, self._shown, self._opened = schedule, settings.progress, spec.open()
        encoder, outcome = self._opened.encoder, schedule.plan.outcome
        tree = LabelTree(encoder, outcome)
        encoder.room = tree.depth
        with naming_long_prompts(schedule.plan):
            _, sample = survey(encoder, schedule.plan.prompts())
        base = weights.load_weights(spec, self._opened)
        scorer = choose_scorer(base, tree.tokens, [], sample[::4])
        self.objective = Objective(scorer, encoder, tree, outcome.labels, consistency=settings.consistency)
        torch.manual_seed(schedule.plan.settings.seed)
        # It stays in evaluation mode: dropout would give a case's variants different models.
        self.model = _with_lora(base, self._opened, rank=settings.rank).eval()
        if base.device.type == "cpu":
            speed_up_frozen_products(base)
        self._trained = {
            name: weight for name, weight in self.model.named_parameters() if weight.requires_grad
        }
        longest = max(len(sample[0]) * schedule.variants, scorer.pass_tokens)
        _require_memory(base, spec, tokens=longest)
        width = base.config.get_text_config().hidden_size
        self._rate = settings.learning_rate or _LEARNING_RATE * min(1.0, math.sqrt(_AT_WIDTH / width))
        self._optimizer = torch.optim.AdamW(self._trained.values())
        # Small gradients vanish in float16 unless the loss is scaled up.
        self._scaler = torch.GradScaler(base.device.type, enabled=base.dtype == torch.float16)
        self.history: list[Epoch] = []
        self._best: dict[str, torch.Tensor] = {}
        self._steps = 0

    def run(self, checkpoint: Path) -> None:
        schedule, saved = self._schedule, time.monotonic()
        if checkpoint.exists():
            self._restore(checkpoint)
        total = schedule.epochs * schedule.steps_per_epoch
        with progress(done=self._steps, total=total, shown=self._shown, noun="steps") as advance:
            for epoch in range(len(self.history), schedule.epochs):
                for batch in schedule.batches(epoch)[self._steps - epoch * schedule.steps_per_epoch :]:
                    self._step(batch, rate=self._rate * (1 - self._steps / total))
                    advance(1)
                    if time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                        self._save(checkpoint)
                        saved = time.monotonic()
                self._validate()
                self._save(checkpoint)

    def save_best(self, folder: Path) -> None:
        self.model.load_state_dict(self._best, strict=False)
        self.model.save_pretrained(str(folder), save_embedding_layers=False)

    def _step(self, batch: Sequence[Example], *, rate: float) -> None:
        for examples in self.objective.passes(batch):
            loss = self.objective.losses(examples)[0].sum() / self._schedule.batch_size
            self._require_number(loss.item())
            self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._trained.values(), 1.0)
        self._optimizer.param_groups[0]["lr"] = rate
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        self._steps += 1

    @torch.no_grad()
    def _validate(self) -> None:
        validation = self._schedule.validation_examples
        found = [
            torch.stack(self.objective.losses(examples)) for examples in self.objective.passes(validation)
        ]
        loss, accuracy = (
            torch.cat(found, dim=1).sum(dim=1) / sum(example.weight for example in validation)
        ).tolist()
        self._require_number(loss)
        if all(loss < epoch.loss for epoch in self.history):
            self._best = {
                name: weight.detach().to("cpu", copy=True) for name, weight in self._trained.items()
            }
        self.history.append(Epoch(number=len(self.history) + 1, loss=loss, balanced_accuracy=accuracy))
        log.info("%s", self.history[-1])

    def _require_number(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"The loss is not a number after step {self._steps:,}, so no adapter was written. Start again in "
                f"another folder with a --learning-rate under {self._rate:g}, or with --dtype float32."
            )

    def _save(self, path: Path) -> None:
        state = {
            "revision": self._opened.revision,
            "steps": self._steps,
            "history": [epoch.model_dump() for epoch in self.history],
            "weights": {name: weight.detach() for name, weight in self._trained.items()},
            "best": self._best,
            "optimizer": self._optimizer.state_dict(),
        }
        with replacing(path) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def _restore(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(f"{path} is damaged. Delete it to start again.") from error
        if state["revision"] != self._opened.revision:
            raise InputError(f"The model changed on the hub. To go on, add --revision {state['revision']}.")
        self.model.load_state_dict(state["weights"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        self._steps, self._best = state["steps"], state["best"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        log.info("Resuming after step %d.", self._steps)


def _with_lora(base: Any, opened: OpenedModel, *, rank: int) -> Any:
    """The model with LoRA on the last two thirds of its layers. Fewer learn much less, and more are slower."""
    first, inside = _first_tuned(base), set(base.get_decoder().modules())
    names = [
        name
        for name, layer in base.named_modules()
        if layer in inside and isinstance(layer, torch.nn.Linear | Conv1D) and not _LEFT_ALONE.search(name)
        if (number := re.search(r"\.(\d+)\.", name)) and int(number[1]) >= first
    ]
    transposed = any(isinstance(layer, Conv1D) for layer in inside)
    config = _PEFT.LoraConfig(
        task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules=names, fan_in_fan_out=transposed
    )
    return _PEFT.get_peft_model(base, config, revision=opened.revision)


def _first_tuned(base: Any) -> int:
    return int(base.config.get_text_config().num_hidden_layers // 3)


def _require_memory(base: Any, spec: LocalSettings, *, tokens: int) -> None:
    """Refuse a model too large to tune on a CPU, where the system would end the process with no message."""
    config = base.config.get_text_config()
    # A layer keeps about twenty vectors of the model's width for the backward pass.
    needed = (
        20
        * config.hidden_size
        * base.dtype.itemsize
        * tokens
        * (config.num_hidden_layers - _first_tuned(base))
    )
    if base.device.type != "cpu":
        return
    free = weights.free_bytes(base.device)
    if needed > free:
        raise InputError(
            f"Tuning {spec.model} needs about {needed / 1e9:,.1f} GB beside its weights, and {free / 1e9:,.1f} GB "
            f"are free. {_advice(spec)}"
        )


def _advice(spec: LocalSettings) -> str:
    return weights.memory_advice(spec, halved=spec.dtype.endswith("16"))
