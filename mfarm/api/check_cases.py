"""What a run would make of a case file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mfarm.core.overwriting import require_replaceable, write_output
from mfarm.core.process import held_notices
from mfarm.report.case_check import CaseCheck, render_check
from mfarm.report.page import check_page_name
from mfarm.runs.plan import make_plan
from mfarm.runs.settings import PromptSettings
from mfarm.tables.notes import in_full


def check_cases(cases: Path, *, report: Path | None = None, **options: Any) -> CaseCheck:
    """Unlike a run, it goes on where every case is set aside."""
    if report:
        check_page_name(report)
        require_replaceable([report], inputs=[cases])
    with held_notices() as notices:
        plan = make_plan(PromptSettings.pick({"cases": cases, **options}), for_checking=True)
    assert plan.screened is not None
    for case in plan.cases:
        plan.renderer.questions(case)  # refuses a vignette whose placeholders do not fit
    specific = {finding.case_id for finding in plan.screened.set_aside if finding.kind == "sex-specific"}
    lenient = replace(plan.screen, drop_incidental=True)
    check = CaseCheck(
        plan,
        plan.screened,
        notices=[text for record in notices for text in in_full(record)],
        brief_notices=[record.getMessage() for record in notices],
        kept_without_item=lenient.apply([case for case in plan.unscreened if case.case_id in specific]).kept,
    )
    if report:
        write_output(report, render_check(check))
    return check
