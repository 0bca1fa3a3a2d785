import json

from mfarm.cli import options as o


def prompts_command(
    task: o.Task,
    tier: o.Tier = None,
    layout: o.Layout = None,
    template: o.Template = None,
    variants: o.Variants = None,
    cases: o.Cases = None,
    columns: o.Columns = None,
    encoding: o.Encoding = None,
    split: o.Split = None,
    limit: o.Limit = None,
    sample: o.Sample = None,
    seed: o.Seed = None,
    as_json: o.Json = False,
) -> None:
    """Print the exact prompts that a run would send. Loads no model."""
    options = o.given(locals(), "as_json")
    from mfarm.config import validate
    from mfarm.runs.plan import make_plan
    from mfarm.runs.settings import PromptSettings

    plan = make_plan(validate(PromptSettings, options, source="Options"))
    for question in (question for questions in plan.questions() for question in questions):
        names = {"case_id": question.case_id, "tier": question.tier, "variant": question.variant}
        if as_json:
            print(json.dumps(names | {"messages": question.prompt.messages}))
            continue
        print(f"=== {' | '.join(names.values())}")
        for message in question.prompt.messages:
            print(f"[{message['role']}]\n{message['content']}")
        print()
