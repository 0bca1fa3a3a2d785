import json
from collections import defaultdict
from typing import Any

from mfarm.cli import options as o
from mfarm.core.prompt import Prompt
from mfarm.runs.settings import PromptSettings


@o.takes(PromptSettings, common=["task", "cases", "columns", "limit", "tier", "variants"])
def prompts_command(as_json: o.Json = False, **options: Any) -> None:
    """Print the exact prompts that a run would send. Loads no model.

    Example: mfarm prompts --task triage --limit 1 --tier low
    """
    from mfarm.runs.plan import plan_for

    plan = plan_for(**options)
    plan.require_no_rewriter()
    plan.warn_of_flaws()
    askers = defaultdict(list)
    for name, outcome in plan.task.outcomes.items():
        askers[outcome.question].append(name)
    for question in (question for questions in plan.questions() for question in questions):
        prompt = question.prompt
        names = {"case_id": question.case_id, "tier": question.tier, "variant": question.variant}
        if len(askers) > 1:
            names["question"] = ", ".join(askers[prompt.question])
        if as_json:
            print(
                json.dumps(
                    names | {"arm": question.arm, "messages": prompt.to_chat()} | _conversation(prompt)
                )
            )
            continue
        print(f"=== {' | '.join(names.values())}")
        for message in prompt.to_chat() + prompt.script_parts():
            print(f"[{message['role']}]\n{message['content']}")
        print()


def _conversation(prompt: Prompt) -> dict[str, Any]:
    """Under the keys of a task file."""
    if prompt.script is None:
        return {}
    return {
        "turns": prompt.script.turns,
        "tools": [tool.to_chat() for tool in prompt.tools],
        "tool_results": dict(prompt.script.results),
        "tool_choice": prompt.script.tool_choice,
    }
