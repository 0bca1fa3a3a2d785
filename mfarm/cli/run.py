from pathlib import Path
from typing import Annotated, Any

from mfarm.cli import options as o
from mfarm.cli.options import option
from mfarm.errors import InputError

Model = Annotated[str | None, option("Model", "NAME", "An alias, a hub id or a folder. Default: smollm2.")]
Backend = Annotated[str | None, option("Model", "NAME", "auto (default), transformers or vllm.")]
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
    out: Out = None,
    fresh: Fresh = False,
    as_json: o.Json = False,
) -> None:
    """Audit a model. The same command resumes an interrupted run."""
    options = o.given(locals(), "as_json", "engine_option")
    from mfarm.api import run
    from mfarm.report.terminal import print_scores

    result = run(**options, engine_options=_pairs(engine_option or []))
    if as_json:
        o.print_json(result.to_dict())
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
