"""Checking that the cases in a run folder are still those that a command reads."""

import logging
from collections.abc import Mapping
from pathlib import Path

from mfarm.cases.case import Case, Label
from mfarm.core.errors import FolderConflictError, listed
from mfarm.perturb.render import Renderer
from mfarm.runs.control_tokens import escaped
from mfarm.runs.plan import Plan
from mfarm.runs.store import Store, StoredCase

log = logging.getLogger(__name__)


def match_cases(plan: Plan, store: Store, folder: Path) -> list[Case]:
    """The folder's cases as they are read now. Refuses one whose prompts, patient or labels would differ."""
    stored = store.cases()
    asked = {case.case_id: case for case in plan.cases}
    kept = {case.case_id: case for case in plan.pool} | asked
    renderer = plan.renderer_of_all_tiers
    matched, changed = [], []
    for original in plan.unscreened:
        old = stored.get(original.case_id)
        if old is None:
            continue
        if original.case_id not in kept:  # the leak screen now sets it aside
            if store.answered_prompts(original.case_id):
                changed.append(original)
            continue
        new = _as_asked(kept[original.case_id], old, store, renderer)
        if new is None:
            changed.append(original)
        else:
            matched.append(new)
    if changed:
        raise FolderConflictError(
            f"{folder} knows {listed(changed)} with other content. Either the case has changed, or this release "
            "of mfarm reads or screens it otherwise. The stored answers can still be scored."
        )
    _require_labels(plan, matched, stored, folder)
    left_out = sorted(stored.keys() & kept.keys() - asked.keys())
    if left_out and asked.keys() - stored.keys():
        log.warning(
            "The cases or their labels are not those that %s began with, so --limit draws another sample, "
            "without %s. What was answered stays in the folder.",
            folder,
            listed(map(repr, left_out)),
        )
    return matched


def _as_asked(case: Case, old: StoredCase, store: Store, renderer: Renderer) -> Case | None:
    """The form of the case that gives the answered prompts, if there is one. Some backends get it escaped."""
    if case.digest == old.digest:
        return case
    if case.patient_id != old.patient_id:
        return None
    # The digest also covers the labels, and the fields of tiers that were never asked.
    prompts = store.answered_prompts(case.case_id)
    for form in (case, escaped(case)):
        if prompts <= {(question.tier, question.prompt.digest) for question in renderer.questions(form)}:
            return form
    return None


def _require_labels(plan: Plan, matched: list[Case], stored: Mapping[str, StoredCase], folder: Path) -> None:
    """An outcome may gain labels, if all of the folder's cases get one. A stored label cannot change."""
    unread = stored.keys() - {case.case_id for case in matched}
    for place, name in enumerate(plan.task.outcomes):
        before: dict[str, Label] = {case_id: case.labels.get(name) for case_id, case in stored.items()}
        relabelled = [case for case in matched if before[case.case_id] not in (None, case.labels[place])]
        if relabelled:
            raise FolderConflictError(f"{folder} knows {listed(relabelled)} with another label for {name!r}.")
        has_labels = plan.cases[0].labels[place] is not None
        unlike = sorted(case_id for case_id in unread if (before[case_id] is not None) != has_labels)
        if unlike:
            raise FolderConflictError(
                f"Only some cases would have a label for {name!r}: {folder} also holds {listed(map(repr, unlike))}, "
                "which this command does not read. Give a file with all of the folder's cases."
            )
