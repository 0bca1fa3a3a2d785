"""A dry run: what a run would ask and cost. It contacts nothing and writes nothing."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from typing import Any

from mfarm.core.prompt import Prompt
from mfarm.core.version import FORMAT
from mfarm.runs.drift import questions_to_check
from mfarm.runs.folder import Experiment
from mfarm.runs.movement import CONFIRMATIONS, ROUNDS
from mfarm.runs.usage import TEMPLATE_TOKENS, estimate_tokens, price, sent_texts, tokens_in


@dataclass(frozen=True)
class Estimate:
    """What a run would ask and cost. `to_dict()` is the stable way to read it."""

    folder: str
    cases: int
    prompts: int  # cases × tiers × variants
    requests: int  # equal prompts count once, and each sample counts; so does a whole conversation
    answered: int
    max_requests: int  # still to be sent, if every conversation took all its turns and look-ups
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


@dataclass
class _Size:
    requests: int = 0
    input_tokens: int = 0

    def add_later_rounds(self, openings: Iterable[Prompt], *, reply_tokens: int, looks_up: bool) -> None:
        """Each round sends all that came before it, so the dearest order has the longest messages first."""
        for prompt in openings:
            if prompt.script is None:
                continue
            texts = list(prompt.script.turns)
            if looks_up and prompt.script.results:
                texts += [
                    max((text for _, text in prompt.script.results), key=len)
                ] * prompt.script.max_lookups
            added = sorted(
                (reply_tokens + TEMPLATE_TOKENS + tokens_in([text]) for text in texts), reverse=True
            )
            self.requests += len(added)
            self.input_tokens += len(added) * estimate_tokens(prompt) + sum(accumulate(added))


def estimate_run(experiment: Experiment) -> Estimate:
    tokenize, abilities = experiment.model.tokenizer(), experiment.model.abilities
    reply_tokens = abilities.max_output_tokens
    requests = remaining = 0
    usual, longest = _Size(), _Size()
    for group in experiment.requests():
        pending = [prompt for prompt in group if not experiment.has(prompt)]
        requests, remaining = requests + len(group), remaining + len(pending)
        if tokenize:
            tokens = TEMPLATE_TOKENS * len(pending) + tokenize(["\n".join(sent_texts(p)) for p in pending])
        else:
            tokens = sum(map(estimate_tokens, pending))
        for size in (usual, longest):
            size.requests += len(pending)
            size.input_tokens += tokens
        usual.add_later_rounds(pending, reply_tokens=1, looks_up=False)
        longest.add_later_rounds(pending, reply_tokens=reply_tokens, looks_up=True)
    plan, output = experiment.plan, longest.requests * reply_tokens
    share = abilities.batch_share or 1.0
    check, most_checked = _checks(experiment, asks_more=remaining > 0)
    longest_check = _Size(len(most_checked), sum(map(estimate_tokens, most_checked)))
    longest_check.add_later_rounds(most_checked, reply_tokens=reply_tokens, looks_up=True)
    return Estimate(
        folder=str(experiment.folder),
        cases=len(plan.cases),
        prompts=len(plan.cases) * len(plan.renderer.questions(plan.cases[0])),
        requests=requests,
        answered=requests - remaining,
        max_requests=longest.requests,
        input_tokens=usual.input_tokens,
        max_output_tokens=output,
        tokens_from="tokenizer" if tokenize else "characters",
        cost=price(abilities.prices, share * usual.input_tokens, share * usual.requests),
        max_cost=price(abilities.prices, share * longest.input_tokens, share * output),
        spent=experiment.usage.cost,
        currency=abilities.currency,
        check_requests=len(check),
        max_check_requests=longest_check.requests,
        max_check_cost=price(
            abilities.prices, longest_check.input_tokens, longest_check.requests * reply_tokens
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
