"""A dry run in the terminal."""

from mfarm.core.errors import counted
from mfarm.runs.estimate import Estimate
from mfarm.runs.usage import money


def print_estimate(estimate: Estimate) -> None:
    e = estimate
    print(f"Dry run for {e.folder}: nothing was sent or saved.")
    if e.replaces_run:
        print("This would be a new audit, and the folder's last one would move to a dated name beside it.")
    remaining = e.requests - e.answered
    has_rounds = e.max_requests > remaining
    noun = "conversations" if has_rounds else "requests"
    print(f"{e.cases:,} cases give {e.prompts:,} prompts, asked in {e.requests:,} {noun}.")
    print(f"{e.answered:,} are already answered, and {remaining:,} are to go.")
    if has_rounds:
        print(f"With every turn and look-up, they would take {e.max_requests:,} requests.")
    basis = "the model's tokenizer" if e.tokens_from == "tokenizer" else "their length in characters"
    # A function has no limit.
    out = f", and at most {e.max_output_tokens:,} out" if e.max_output_tokens else ""
    print(f"These need about {e.input_tokens:,} input tokens, by {basis}{out}.")
    print(_cost(e))
    if e.max_check_requests:
        print(_check(e))


def _cost(e: Estimate) -> str:
    if e.cost is None:
        return "Cost: no prices are known for this model."
    cost = f"about {money(e.cost, e.currency)}"
    if e.max_cost != e.cost:
        cost += f" with one-word replies, and at most {money(e.max_cost or 0, e.currency)}"
    return f"Cost: {cost}. Spent so far: {money(e.spent or 0, e.currency)}."


def _check(e: Estimate) -> str:
    sentence = (
        f"Checking that the model is unchanged takes {counted(e.check_requests, 'more request')}, "
        f"or up to {e.max_check_requests:,} if its answers vary"
    )
    if e.max_check_cost is None:
        return f"{sentence}."
    return f"{sentence}, for at most {money(e.max_check_cost, e.currency)}."
