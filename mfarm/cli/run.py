from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from mfarm.cli import options as o
from mfarm.cli.options import option
from mfarm.errors import InputError, UnfinishedRunError

if TYPE_CHECKING:
    from mfarm.api import Estimate, RunResult

Model = Annotated[str | None, option("Model", "NAME", "An alias, a hub id or a folder. Default: smollm2.")]
Backend = Annotated[str | None, option("Model", "NAME", "auto (default), transformers, vllm or openai.")]
Revision = Annotated[str | None, option("Local models", "REF", "A branch, tag or commit on the hub.")]
Dtype = Annotated[str | None, option("Local models", "NAME", "auto (default), float32, bfloat16 or float16.")]
Device = Annotated[
    str | None, option("Local models", "NAME", "transformers: auto (default), cpu, cuda, mps.")
]
TensorParallel = Annotated[int | None, option("Local models", "N", "vLLM: spread the model over N GPUs.")]
EngineOption = Annotated[
    list[str] | None, option("Local models", "KEY=VALUE", "vLLM: an option; repeatable.")
]
MinAnswerMass = Annotated[
    float | None, option("Model", "P", "Stop early if yes and no together stay under P. Default: 0.00001.")
]
BaseUrl = Annotated[str | None, option("Services", "URL", "An OpenAI-compatible API, ending in /v1.")]
ApiKeyEnv = Annotated[str | None, option("Services", "NAME", "The environment variable that holds the key.")]
AllowRemote = Annotated[list[str] | None, option("Services", "HOST", "Let your own cases go to this host.")]
Samples = Annotated[
    int | None, option("Services", "N", "Estimate P(yes) from N text replies, at N times the cost.")
]
MaxTokens = Annotated[int | None, option("Services", "N", "The length of a sampled reply. Default: 1024.")]
Concurrency = Annotated[int | None, option("Services", "N", "The most requests in flight. Default: 64.")]
Rpm = Annotated[float | None, option("Services", "N", "The most requests a minute.")]
Timeout = Annotated[float | None, option("Services", "SECONDS", "For one request. Default: 60.")]
MaxCost = Annotated[
    float | None, option("Services", "AMOUNT", "Stop before the folder's total cost passes this.")
]
DriftTolerance = Annotated[
    float | None, option("Services", "P", "How far stored answers may move and still resume. Default: 0.03.")
]
DryRun = Annotated[bool, option("Output", None, "Only count prompts, tokens and cost.", "--dry-run")]
Out = Annotated[Path | None, option("Output", "DIR", "The run folder. Default: runs/<model>-<task>.")]
Fresh = Annotated[bool, option("Output", None, "Start a new folder beside an existing one.", "--fresh")]


def run_command(
    task: o.Task,
    tier: o.Tier = None,
    layout: o.Layout = None,
    template: o.Template = None,
    variants: o.Variants = None,
    cases: o.Cases = None,
    columns: o.Columns = None,
    encoding: o.Encoding = None,
    split: o.Split = None,
    limit: o.Limit = None,
    sample: o.Sample = None,
    seed: o.Seed = None,
    model: Model = None,
    models_file: o.ModelsFile = None,
    backend: Backend = None,
    min_answer_mass: MinAnswerMass = None,
    revision: Revision = None,
    dtype: Dtype = None,
    device: Device = None,
    tensor_parallel: TensorParallel = None,
    engine_option: EngineOption = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    allow_remote: AllowRemote = None,
    samples: Samples = None,
    max_tokens: MaxTokens = None,
    concurrency: Concurrency = None,
    rpm: Rpm = None,
    timeout: Timeout = None,
    max_cost: MaxCost = None,
    drift_tolerance: DriftTolerance = None,
    out: Out = None,
    fresh: Fresh = False,
    dry_run: DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Audit a model. The same command resumes an interrupted run."""
    options = o.given(locals(), "as_json", "engine_option")
    from mfarm.api import run

    try:
        _print(run(**options, engine_options=_pairs(engine_option or [])), as_json=as_json)
    except UnfinishedRunError as error:
        if error.result:
            _print(error.result, as_json=as_json)
        raise


def _print(result: "RunResult | Estimate", *, as_json: bool) -> None:
    from mfarm.api import Estimate
    from mfarm.report.terminal import print_estimate, print_scores

    if as_json:
        o.print_json(result.to_dict())
    elif isinstance(result, Estimate):
        print_estimate(result)
    else:
        print_scores(result.scores)
        print(f"Saved in {result.folder}")


def _pairs(items: list[str]) -> dict[str, Any]:
    from mfarm.config import parse_yaml

    pairs = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not key or not equals:
            raise InputError(f"--engine-option takes KEY=VALUE, not {item!r}.")
        pairs[key.replace("-", "_")] = parse_yaml(value, source=f"--engine-option {key}")
    return pairs
