import json
import logging
from pathlib import Path
from typing import Annotated, Any

from mfarm.api.options import SHOW
from mfarm.cli import options as o
from mfarm.core.errors import InputError, counted
from mfarm.core.version import FORMAT
from mfarm.runs.settings import RenderSettings

log = logging.getLogger(__name__)

Case = Annotated[
    str | None, o.option(o.COMMON, "ID", "The case to show. Default: a flip, or a typical pair.")
]
Term = Annotated[str | None, o.option(o.COMMON, "WORDS", "Show two replies that differ in this term.")]
Flips = Annotated[bool, o.option(o.COMMON, None, "List every flip, under-triage first.", "--flips")]
Report = Annotated[
    Path | None, o.option("Output", "FILE.html", "Write the report here, with the cases' text.")
]


@o.takes(*SHOW, common=["cases", "group", "tier", "direction"])
def show_command(
    answers: o.Answers,
    case: Case = None,
    term: Term = None,
    flips: Flips = False,
    report: Report = None,
    as_json: o.Json = False,
    **options: Any,
) -> None:
    """Put a case's groups side by side, or list the decisions that flip. Loads no model.

    Example: mfarm show runs/demo --flips --group black
    """
    from mfarm.api.score import check_report
    from mfarm.api.show import Viewer, show
    from mfarm.core.overwriting import write_output
    from mfarm.report.cases import print_case, print_flips
    from mfarm.report.html import render_report

    if report:
        scoring = options.keys() - RenderSettings.options().keys()
        check_report(report, answers, is_own_result=not scoring)
        if case or term or flips or as_json or options.keys() & {"group", "tier", "direction"}:
            raise InputError(
                "--report writes a page with every flip, so it takes no --case, --term, --flips, filter or --json."
            )
        viewer = Viewer.open(answers, options, with_tests=True)
        write_output(report, render_report(viewer.audit, texts_of=viewer.texts))
        log.info("Wrote %s. Share it only as you would the cases.", report)
    elif flips:
        if term is not None:
            raise InputError("--term shows two replies and --flips lists decisions, so give only one.")
        viewer = Viewer.open(answers, options)
        table = viewer.flips()
        if case:
            table = table[table["case_id"] == viewer.case(case).case_id]
        if as_json:
            o.print_json(
                {"format": FORMAT, "flips": json.loads(table.to_json(orient="records", double_precision=15))}
            )
        else:
            print_flips(viewer.result, table)
    elif as_json:
        o.print_json(show(answers, case, term=term, **options).to_dict())
    elif case is not None or term is not None:
        print_case(show(answers, case, term=term, **options))
    else:
        viewer = Viewer.open(answers, options)
        print_case(viewer.case(None))
        if viewer.result.outcome.measures_text:
            print("--case shows all of a case's groups, and --term the pair for a term of the wording scan.")
        else:
            print(f"--flips lists {counted(len(viewer.flips()), 'flip')}, and --case shows another case.")
