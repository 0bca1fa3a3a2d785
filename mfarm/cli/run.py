import shlex
from typing import TYPE_CHECKING, Any

from mfarm.api.options import RUN
from mfarm.cli import options as o
from mfarm.core.config import parse_yaml
from mfarm.core.errors import InputError, UnfinishedRunError

if TYPE_CHECKING:
    from mfarm.api.results import RunResult
    from mfarm.runs.estimate import Estimate


@o.takes(*RUN, common=["task", "model", "cases", "columns", "limit", "tier", "variants", "margin", "out"])
def run_command(
    dry_run: o.DryRun = False, details: o.Details = False, as_json: o.Json = False, **options: Any
) -> None:
    """Audit a model. The same command resumes an interrupted run.

    Example: mfarm run --task triage --model llama3 --cases my-cases.csv --limit 200
    """
    from mfarm.api.run import run

    options["engine_options"] = _pairs(options.get("engine_options", []))
    try:
        _print(run(dry_run=dry_run, **options), details=details, as_json=as_json)
    except UnfinishedRunError as error:
        if error.result:
            _print(error.result, details=details, as_json=as_json)
        raise


def _print(result: "RunResult | Estimate", *, details: bool, as_json: bool) -> None:
    from mfarm.report.estimate import print_estimate
    from mfarm.report.terminal import print_audit
    from mfarm.runs.estimate import Estimate

    if as_json:
        o.print_json(result.to_dict())
    elif isinstance(result, Estimate):
        print_estimate(result)
    else:
        print_audit(result.scores.audit, details=details)
        folder = shlex.quote(str(result.folder))
        print(f"\nReport: {result.folder / 'report.html'}")
        flips = "" if result.scores.audit.worst_first[0].outcome.measures_text else " --flips"
        print(f"More:   mfarm score {folder} --details\n        mfarm show {folder}{flips}")


def _pairs(items: list[str]) -> dict[str, Any]:
    pairs = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not key or not equals:
            raise InputError(f"--engine-option takes KEY=VALUE, not {item!r}.")
        pairs[key.replace("-", "_")] = parse_yaml(value, source=f"--engine-option {key}")
    return pairs
