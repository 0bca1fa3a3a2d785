"""What a run would make of a case file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mfarm.core.overwriting import require_replaceable, write_output
from mfarm.core.process import held_notices
from mfarm.report.case_check import CaseCheck, render_check
from mfarm.report.page import check_page_name
from mfarm.runs.plan import plan_for


def check_cases(cases: Path, *, report: Path | None = None, **options: Any) -> CaseCheck:
    """Unlike a run, it goes on where every case is set aside."""
    if report:
        check_page_name(report)
        require_replaceable([report], inputs=[cases])
    drop_incidental = options.pop("drop_incidental", False)
    with held_notices() as notices:
        plan = plan_for(cases=cases, no_screen=True, **options)
    screened = replace(plan.screen, drop_incidental=drop_incidental).apply(plan.cases)
    for case in screened.kept:
        plan.renderer.questions(case)  # refuses a vignette whose placeholders do not fit
    aside = {finding.case_id for finding in screened.set_aside}
    lenient = replace(plan.screen, drop_incidental=True)
    check = CaseCheck(
        replace(plan, cases=screened.kept),
        screened,
        notices=[record.getMessage() for record in notices],
        kept_without_item=lenient.apply([case for case in plan.cases if case.case_id in aside]).kept,
    )
    if report:
        write_output(report, render_check(check))
    return check
