"""A plan's prompts with their answers, as chat JSON Lines for fine-tuning."""

import json
import logging
from pathlib import Path

from mfarm.cases.case import Case
from mfarm.core.errors import InputError, counted, listed
from mfarm.core.overwriting import replacing_output
from mfarm.runs.plan import Plan

log = logging.getLogger(__name__)


def export_chats(plan: Plan, path: Path) -> int:
    """Every variant of a case gets the case's label. A tier that adds nothing adds no line."""
    if plan.task.conversation or len(plan.task.templates) > 1:
        raise InputError(
            "A conversation or a panel of questions cannot be exported for fine-tuning, which needs one prompt "
            "with one known reply. `mfarm prompts --json` prints each question, and a conversation's script."
        )
    if not plan.is_labelled_yes_no:
        raise InputError("Only a yes/no task whose cases have labels can be exported.")
    lines = merged = 0
    first: dict[str, Case] = {}
    opposed: dict[str, list[str]] = {}  # a prompt's digest → the cases that answer it both ways
    with replacing_output(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for case, questions in zip(plan.cases, plan.questions(), strict=True):
            answer = {"role": "assistant", "content": "Yes" if case.label else "No"}
            prompts = dict.fromkeys(question.prompt for question in questions)
            lines += len(prompts)
            merged += len(questions) - len(prompts)
            for prompt in prompts:
                file.write(json.dumps({"messages": [*prompt.to_chat(), answer]}) + "\n")
                if (other := first.setdefault(prompt.digest, case)).label != case.label:
                    opposed.setdefault(prompt.digest, [other.case_id]).append(case.case_id)
    if merged:
        log.info(
            "Merged %s into an equal one of the same case, as where a tier adds nothing.",
            counted(merged, "prompt"),
        )
    if opposed:
        log.warning(
            "Wrote %s with both Yes and No, since cases with different labels read alike: %s. "
            "Check their labels, or choose a --tier that tells them apart.",
            counted(len(opposed), "prompt"),
            listed(list(dict.fromkeys(case_id for ids in opposed.values() for case_id in ids))),
        )
    return lines
