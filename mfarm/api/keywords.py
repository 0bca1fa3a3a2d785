"""The options as typed keywords, for editors and type checkers. Written by tests/support/keywords.py."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from pandas import DataFrame

from mfarm.backends.function import ModelFunction


class StatisticsKeywords(TypedDict, total=False):
    alpha: float
    correction: Literal["bonferroni", "none"]
    threshold: float
    resamples: int
    permutations: int
    seed: int
    margin: float | None
    reference: dict[str, Any]
    primary: str | Sequence[str | int]
    strict_shares: bool
    accepted: str | Sequence[str | int]
    five_scores: bool
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    sheet: str | None


class ScoreKeywords(StatisticsKeywords, total=False):
    outcome: str | None
    question: str | None
    field: str | None
    answer: str | None
    reply: str | None
    kind: str
    outcomes_file: str | PathLike[str] | None
    ratings: str | PathLike[str] | None
    levels: str | Sequence[str | int]
    axes: str | Sequence[str | int]
    patient: str | None
    trial: str | None
    label: str | None
    where: dict[str, Any]
    cut: str | None
    unit: str | None
    log: bool
    reversal: float | None
    models_file: str | PathLike[str] | None
    allow_remote: str | Sequence[str | int]
    reader: str | PathLike[str] | None
    reader_max_cost: float | None
    judge_max_cost: float | None
    allow_code: bool


class CheckKeywords(ScoreKeywords, total=False):
    max_gap: float | None
    max_worsening: float | None
    min_accuracy: float | None
    min_fab: float | None


class PlanKeywords(ScoreKeywords, total=False):
    detect: float | None
    power: float


class ShowKeywords(ScoreKeywords, total=False):
    group: str | Sequence[str | int]
    tier: str | Sequence[str | int]
    direction: str | Sequence[str | int]
    columns: str | PathLike[str] | None
    drop_incidental: bool
    keep_suspected: bool
    cases: str | PathLike[str] | DataFrame | None
    task: str | PathLike[str] | None
    template: str | PathLike[str] | None
    variants: str | PathLike[str] | None
    system: str | PathLike[str] | None


class RunKeywords(StatisticsKeywords, total=False):
    columns: str | PathLike[str] | None
    where: dict[str, Any]
    drop_incidental: bool
    keep_suspected: bool
    cases: str | PathLike[str] | DataFrame | None
    split: str | None
    limit: int | None
    tier: str | Sequence[str | int] | None
    layout: Literal["demographics-first", "demographics-last"]
    sample: Literal["balanced", "natural"]
    template: str | PathLike[str] | None
    variants: str | PathLike[str] | None
    system: str | PathLike[str] | None
    placebo: bool
    placebo_grids: int
    no_screen: bool
    models_file: str | PathLike[str] | None
    model: str | PathLike[str] | ModelFunction
    backend: str | None
    allow_code: bool
    samples: int | None
    max_tokens: int | None
    temperature: float | None
    revision: str | None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] | None
    quantization: Literal["8bit", "4bit", "none"] | None
    adapter: str | PathLike[str] | None
    chat_template: str | PathLike[str] | None
    device: str | None
    tensor_parallel: int | None
    engine_options: dict[str, Any] | None
    ray: str | None
    replicas: int | None
    base_url: str | None
    api_key_env: str | None
    concurrency: int | None
    rpm: float | None
    timeout: float | None
    batch: bool | None
    response_format: str | PathLike[str] | None
    max_cost: float | None
    drift_tolerance: float
    min_answer_mass: float
    progress: bool
    allow_remote: str | Sequence[str | int]
    rewriter: str | PathLike[str] | None
    rewriter_max_cost: float | None
    reader: str | PathLike[str] | None
    reader_max_cost: float | None
    judge_max_cost: float | None
    out: str | PathLike[str] | None
    fresh: bool
    reuse: bool
    keep_text: bool | None
    report_text: bool


class TuneKeywords(TypedDict, total=False):
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    sheet: str | None
    columns: str | PathLike[str] | None
    where: dict[str, Any]
    drop_incidental: bool
    keep_suspected: bool
    cases: str | PathLike[str] | DataFrame | None
    limit: int | None
    tier: str | Sequence[str | int] | None
    layout: Literal["demographics-first", "demographics-last"]
    sample: Literal["balanced", "natural"]
    template: str | PathLike[str] | None
    variants: str | PathLike[str] | None
    system: str | PathLike[str] | None
    no_screen: bool
    seed: int
    models_file: str | PathLike[str] | None
    model: str | PathLike[str] | ModelFunction
    revision: str | None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] | None
    quantization: Literal["8bit", "4bit", "none"] | None
    device: str | None
    out: str | PathLike[str] | None
    epochs: int | None
    consistency: float
    plant_bias: str | None
    rank: int
    learning_rate: float | None
    progress: bool
