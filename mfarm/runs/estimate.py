"""A dry run: what a run would ask and cost. It contacts nothing and writes nothing."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from mfarm.core.prompt import Prompt
from mfarm.core.version import FORMAT
from mfarm.runs.drift import questions_to_check
from mfarm.runs.folder import Experiment
from mfarm.runs.movement import CONFIRMATIONS, ROUNDS
from mfarm.runs.usage import TEMPLATE_TOKENS, estimate_tokens, price


@dataclass(frozen=True)
class Estimate:
    """What a run would ask and cost. `to_dict()` is the stable way to read it."""

    folder: str
    cases: int
    prompts: int  # cases × tiers × variants
    requests: int  # equal prompts count once, and each sample counts
    answered: int
    input_tokens: int  # this and the following cover only what is still to be asked
    max_output_tokens: int
    tokens_from: str  # "tokenizer" or "characters"
    cost: float | None  # with one-token answers
    max_cost: float | None  # if every sampled reply ran to its limit
    spent: float | None
    currency: str | None
    check_requests: int  # further ones, which check that the model is unchanged, if it repeats its answers
    max_check_requests: int  # if it does not
    max_check_cost: float | None
    replaces_run: bool  # the folder's last audit would move aside

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm run --dry-run --json` prints."""
        return {"format": FORMAT, "dry_run": True, **asdict(self)}


def estimate_run(experiment: Experiment) -> Estimate:
    tokenize, abilities = experiment.model.tokenizer(), experiment.model.abilities
    requests = remaining = tokens = 0
    for group in experiment.requests():
        pending = [prompt for prompt in group if not experiment.has(prompt)]
        requests, remaining = requests + len(group), remaining + len(pending)
        if tokenize:
            tokens += TEMPLATE_TOKENS * len(pending) + tokenize([f"{p.system}\n{p.user}" for p in pending])
        else:
            tokens += sum(map(estimate_tokens, pending))
    plan, output = experiment.plan, remaining * abilities.max_output_tokens
    share = abilities.batch_share or 1.0
    check, longest_check = _checks(experiment, asks_more=remaining > 0)
    check_tokens = sum(map(estimate_tokens, longest_check))
    return Estimate(
        folder=str(experiment.folder),
        cases=len(plan.cases),
        prompts=len(plan.cases) * len(plan.renderer.questions(plan.cases[0])),
        requests=requests,
        answered=requests - remaining,
        input_tokens=tokens,
        max_output_tokens=output,
        tokens_from="tokenizer" if tokenize else "characters",
        cost=price(abilities.prices, share * tokens, share * remaining),
        max_cost=price(abilities.prices, share * tokens, share * output),
        spent=experiment.usage.cost,
        currency=abilities.currency,
        check_requests=len(check),
        max_check_requests=len(longest_check),
        max_check_cost=price(
            abilities.prices, check_tokens, len(longest_check) * abilities.max_output_tokens
        ),
        replaces_run=experiment.replaces_run,
    )


def _checks(experiment: Experiment, *, asks_more: bool) -> tuple[list[Prompt], list[Prompt]]:
    """The fewest and the most requests that check for a change, before the run and at its end."""
    fewest: list[Prompt] = []
    most: list[Prompt] = []
    if experiment.checks_stored:
        stored = list(questions_to_check(experiment))
        fewest += stored
        most += stored * ROUNDS + stored[:1] * CONFIRMATIONS
    if asks_more and not experiment.model.abilities.fixed_weights:
        samples, first = experiment.manifest.samples or 1, experiment.plan.noise_prompts()
        for prompt in first:
            # Repeats that are still to be asked for the noise floor serve the check too.
            repeats = sum(not experiment.has(replace(prompt, repeat=samples + n)) for n in range(samples))
            fewest += [prompt] * max(0, 1 - repeats)
            most += [prompt] * max(0, ROUNDS - repeats)
        if not experiment.manifest.samples:
            most += first[:1] * CONFIRMATIONS
    return fewest, most
