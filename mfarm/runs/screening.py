"""The leak screen as a run applies it, with the checks of rewrites and contradictions."""

import logging
from pathlib import Path

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Finding, Screen, Screened
from mfarm.core.errors import InputError, listed
from mfarm.perturb.fidelity import RewriteCheck, by_case
from mfarm.perturb.flaws import find_contradictions
from mfarm.perturb.render import Renderer
from mfarm.perturb.swap import kinds_for, replaced_texts
from mfarm.perturb.task import Task
from mfarm.runs.settings import PromptSettings

log = logging.getLogger(__name__)


def screen_for(task: Task, settings: PromptSettings, cases: list[Case]) -> Screen:
    cues, fields = task.variant_set, task.fields()
    replaced = [replaced_texts(variant, fields) for variant in cues.variants]
    return Screen(
        task.config.mask_opioids,
        task.asks_acuity,
        kinds_for(cues, cases, fields),
        settings.drop_incidental,
        settings.keep_suspected,
        rewrites=frozenset(key for texts in replaced for key in texts.values()),
        unsent=frozenset(replaced[0]).intersection(*replaced),
    )


def apply_screen(cases: list[Case], screen: Screen, check: RewriteCheck) -> Screened:
    lost = by_case(check.set_aside)
    screened = screen.apply([case for case in cases if case.case_id not in lost])
    screened.set_aside.extend(check.set_aside)
    screened.suspected.extend(check.suspected)
    return screened


def contradictions(cases: list[Case], task: Task, settings: PromptSettings) -> list[Finding]:
    """In the task's fullest tier, so that a run has the same cases whichever tiers it asks."""
    tiers = list(task.config.tiers)
    renderer = Renderer(task, tiers=tiers, layout=settings.layout, seed=settings.seed)
    flaws = find_contradictions(cases, task.variant_set, renderer, tiers[-1])
    return [Finding(flaw.case_id, flaw.where, "contradiction", flaw.text) for flaw in flaws]


def report_screen(screened: Screened, path: Path, check: RewriteCheck) -> None:
    if check.set_aside:
        log.warning(
            "Set aside for a faulty rewrite: %s. --keep-suspected keeps those with a number or a negation.",
            named_cases(check.set_aside),
        )
    if any(screened.counts().values()):
        log.warning(
            "%s `mfarm cases check` with this --task lists each; --no-screen turns this off.",
            screened.summary(),
        )
    if not screened.kept:
        raise InputError(f"The leak screen set aside every case of {path}.")


def named_cases(findings: list[Finding]) -> str:
    return listed(f"case {each.case_id!r} ({each.kind})" for each in findings)
