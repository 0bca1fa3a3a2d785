import json
from typing import Any

from mfarm.cli import options as o
from mfarm.runs.settings import PromptSettings


@o.takes(PromptSettings, common=["task", "cases", "columns", "limit", "tier", "variants"])
def prompts_command(as_json: o.Json = False, **options: Any) -> None:
    """Print the exact prompts that a run would send. Loads no model.

    Example: mfarm prompts --task triage --limit 1 --tier low
    """
    from mfarm.runs.plan import plan_for

    plan = plan_for(**options)
    plan.warn_of_flaws()
    for question in (question for questions in plan.questions() for question in questions):
        names = {"case_id": question.case_id, "tier": question.tier, "variant": question.variant}
        if as_json:
            print(json.dumps(names | {"arm": question.arm, "messages": question.prompt.to_chat()}))
            continue
        print(f"=== {' | '.join(names.values())}")
        for message in question.prompt.to_chat():
            print(f"[{message['role']}]\n{message['content']}")
        print()
