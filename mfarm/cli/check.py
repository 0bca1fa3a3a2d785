from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.api.options import CHECK
from mfarm.cli import options as o

_EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

Baseline = Annotated[
    Path | None, o.option("Limits", "RUN_OR_TABLE", "An earlier run on the same cases, for --max-worsening.")
]
Tiers = Annotated[list[str] | None, o.option("Limits", "A,B", "Judge only these tiers. Default: all.")]


@o.takes(*CHECK, without=["permutations"], common=["max_gap"])
def check_command(
    answers: o.Answers, baseline: Baseline = None, tier: Tiers = None, as_json: o.Json = False, **options: Any
) -> None:
    """A gate for CI. Exits with 0 if it passes, 1 if it fails, and 3 if the evidence cannot tell.

    Example: mfarm check runs/demo
    """
    from mfarm.api.score import check
    from mfarm.report.formats import about
    from mfarm.report.scope import answer_dates

    gate = check(answers, baseline=baseline, tier=tier, **options)
    found = gate.to_dict()
    if as_json:
        o.print_json(found)
    else:
        print(gate.result.upper(), *found["reasons"], sep="\n")
        if needed := found["cases_needed"]:
            print(f"If the gaps stay as they are, {about(needed)} cases in all would settle their size.")
        if dates := answer_dates(gate.audit.run):
            print(dates)
        for warning in found["warnings"]:
            if warning["message"] not in found["reasons"]:
                print(f"Warning ({warning['code']}): {warning['message']}")
    raise typer.Exit(_EXIT_CODES[gate.result])
