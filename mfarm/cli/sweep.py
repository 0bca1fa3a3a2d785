from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.backends.registry import AliasSettings
from mfarm.cli import options as o
from mfarm.cli.streams import tell
from mfarm.core.errors import counted, listed
from mfarm.runs.settings import GuardSettings

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A sweep file, or a shipped one from `mfarm list`.")
]
Out = Annotated[Path | None, o.option("Output", "DIR", "The folder for all runs. Default: runs/<sweep>.")]
Fresh = Annotated[
    bool, o.option("Output", None, "Start every run anew. The old folders move to dated names.", "--fresh")
]
Reuse = Annotated[
    bool,
    o.option("Output", None, "Take the stored answers as they are, however old, with no check.", "--reuse"),
]
AllowCode = Annotated[
    bool, o.option("Model", None, "Let the file run the Python functions that it names.", "--allow-code")
]


@o.takes(AliasSettings, GuardSettings)
def sweep_command(
    file: File,
    out: Out = None,
    fresh: Fresh = False,
    reuse: Reuse = False,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
    allow_code: AllowCode = False,
    **options: Any,
) -> None:
    """Run many audits from one YAML file, and compare them. The same command resumes.

    Example: mfarm sweep context-tiers --dry-run
    """
    from mfarm.api.sweep import sweep
    from mfarm.report.compare.terminal import print_comparison

    result = sweep(file, out=out, dry_run=dry_run, fresh=fresh, reuse=reuse, allow_code=allow_code, **options)
    data = result.to_dict()
    if as_json:
        o.print_json(data)
    elif data["total"]:
        _print_plan(data)
    else:
        if result.comparison:
            print_comparison(result.comparison.compared)
            print(f"\nComparison: {result.folder / 'compare.html'}")
        for cell in result.cells:
            if cell.error:
                print(f"{cell.status.capitalize()}: {cell.name}: {cell.error}")
    if stopped := {cell.name: cell.exit_code for cell in result.cells if cell.exit_code}:
        print(end="", flush=True)  # so that the advice comes last in a log of both streams
        tell(_advice(stopped, fresh=fresh))
        # While any run can go on, the sweep is worth repeating.
        raise typer.Exit(4 if 4 in stopped.values() else max(stopped.values()))


def _advice(codes: dict[str, int], *, fresh: bool) -> str:
    waiting, stuck = (
        [name for name, code in codes.items() if (code == 4) == goes_on] for goes_on in (True, False)
    )
    command = "the command without --fresh" if fresh else "the command"
    sentences = [f"Repeat {command} to resume {listed(waiting)}."] if waiting else []
    if stuck:
        sentences.append(
            f"Repeating the command will not help {listed(stuck)} until the cause above is fixed."
        )
    return " ".join(sentences)


def _print_plan(data: dict[str, Any]) -> None:
    rows = [(cell["name"], cell["estimate"]) for cell in data["cells"]] + [("Total", data["total"])]
    width = max(len(name) for name, _ in rows)
    print(f"Dry run of {counted(len(data['cells']), 'run')} for {data['folder']}: nothing was sent or saved.")
    print(
        f"{'':{width}} {'Prompts':>10} {'To ask':>10} {'Tokens in':>12} {'Cost':>9} {'At most':>9} Currency"
    )
    for name, e in rows:
        costs = ("-" if e[key] is None else f"{e[key]:,.4f}" for key in ("cost", "max_cost"))
        counts = f"{e['prompts']:>10,} {e['requests'] - e['answered']:>10,} {e['input_tokens']:>12,}"
        print(f"{name:{width}} {counts}", *(f"{cost:>9}" for cost in costs), e["currency"] or "-")
    if data["total"]["max_check_requests"]:
        fewest, most = data["total"]["check_requests"], data["total"]["max_check_requests"]
        print(f"Checking that the models are unchanged takes {fewest:,} to {most:,} more requests.")
    if replaced := [name for name, e in rows if e.get("replaces_run")]:
        print(f"A new audit would take the place of the last one for {listed(replaced)}.")
    if any(e["cost"] is None for _, e in rows):
        print("Costs cover only the models whose prices are known. Different currencies have no total.")
