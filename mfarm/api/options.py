"""Which options each public function takes. Nothing here is slow to import, since `mfarm --help` reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mfarm.analysis.settings import AnswerSettings, FlipSettings, GateSettings, PlanSettings, ScoreSettings
from mfarm.backends.function import folder_word, function_name
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import ModelSettings
from mfarm.backends.registry import BACKENDS, ModelChoice, resolve_model
from mfarm.core.options import Options, options_of, require_known
from mfarm.runs.settings import (
    AskSettings,
    GuardSettings,
    OutputSettings,
    PromptSettings,
    RenderSettings,
    RewriterSettings,
    SecondModelSettings,
    default_name,
)
from mfarm.tables.settings import ReadingSettings
from mfarm.tuning.settings import TuneSettings

RUN: tuple[type[Options], ...] = (
    PromptSettings,
    ModelChoice,
    *BACKENDS,
    AskSettings,
    GuardSettings,
    RewriterSettings,
    SecondModelSettings,
    ScoreSettings,
    OutputSettings,
)
TUNE = (PromptSettings, ModelChoice, LocalSettings, TuneSettings)
NOT_FOR_TUNING = (
    *("split", "placebo", "placebo_grids", "backend", "allow_code", "adapter"),
    *("samples", "max_tokens", "temperature", "tensor_parallel", "engine_options", "chat_template"),
)
SCORE = (AnswerSettings, ScoreSettings, ReadingSettings, SecondModelSettings)
CHECK = (GateSettings, *SCORE)
SHOW = (FlipSettings, RenderSettings, *SCORE)
PLAN = (PlanSettings, *SCORE)
ONLY_FOR_SCORES = (
    "alpha",
    "correction",
    "permutations",
    "five_scores",
)  # the five scores', which a plan has no use for


@dataclass(frozen=True)
class RunSettings:
    """The options of `mfarm run`, each with the part that uses it."""

    prompts: PromptSettings
    choice: ModelChoice
    overrides: dict[str, Any]  # the backends' options, which are checked once they lie over an alias's
    asking: AskSettings
    guard: GuardSettings
    rewriting: RewriterSettings
    second: SecondModelSettings
    scoring: ScoreSettings
    output: OutputSettings
    frame: Any = None  # a DataFrame that was given as the cases
    function: Any = None  # one that was given as the model

    @classmethod
    def of(cls, given: Mapping[str, Any], *, source: object = "Options") -> Self:
        require_known(given, RUN, source=source)
        frame = given.get("cases") if hasattr(given.get("cases"), "columns") else None
        given = given if frame is None else {**given, "cases": Path("DataFrame")}
        function = given.get("model") if callable(given.get("model")) else None
        given = given if function is None else {**given, "model": function_name(function)}
        return cls(
            PromptSettings.pick(given, source=source),
            ModelChoice.pick(given, source=source),
            {name: given[name] for name in options_of(BACKENDS) if given.get(name) is not None},
            AskSettings.pick(given, source=source),
            GuardSettings.pick(given, source=source),
            RewriterSettings.pick(given, source=source),
            SecondModelSettings.pick(given, source=source),
            ScoreSettings.pick(given, source=source),
            OutputSettings.pick(given, source=source),
            frame,
            function,
        )

    def model(self, *, written: bool = False) -> ModelSettings:
        return resolve_model(
            written=written, function=self.function, **self.choice.model_dump(), **self.overrides
        )

    def files(self) -> list[Path]:
        """Those that the options name, apart from a model's."""
        prompts = self.prompts
        names = [prompts.task, prompts.cases, prompts.columns, prompts.template, prompts.variants]
        names += [prompts.system, self.choice.models_file, self.overrides.get("chat_template")]
        return [Path(name) for name in names if name and Path(name).is_file()]

    def default_folder(self) -> Path:
        chosen = self.prompts.model_dump(exclude_defaults=True) | self.choice.model_dump(
            exclude_defaults=True
        )
        chosen |= self.rewriting.model_dump(exclude_defaults=True)
        model = self.choice.model if self.function is None else folder_word(self.function)
        name = default_name(model, self.prompts.task, chosen | self.overrides, options_of(RUN))
        return Path("runs") / name
