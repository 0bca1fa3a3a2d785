"""A plan's prompts with their answers, as chat JSON Lines for fine-tuning."""

import json
from pathlib import Path

from mfarm.files import replacing
from mfarm.runs.plan import Plan


def export_chats(plan: Plan, path: Path) -> int:
    """Every variant of a case gets the case's label. A tier that adds nothing adds no line."""
    lines = 0
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for case, questions in zip(plan.cases, plan.questions(), strict=True):
            answer = {"role": "assistant", "content": "Yes" if case.label else "No"}
            for prompt in dict.fromkeys(question.prompt for question in questions):
                file.write(json.dumps({"messages": [*prompt.messages, answer]}) + "\n")
                lines += 1
    return lines
