"""A service or a function can change and keep its name. This asks stored prompts again to find out."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from math import ceil

import numpy as np

from mfarm.backends.protocol import Reply
from mfarm.cases.case import Case
from mfarm.core import source
from mfarm.core.errors import FolderConflictError, InputError, UnfinishedRunError, counted, listed
from mfarm.core.names import ASKED_AGAIN, TRANSIENT, short_hash
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.chosen import ReadReply
from mfarm.outcomes.outcome import Outcome
from mfarm.perturb.render import Question
from mfarm.runs.folder import Experiment
from mfarm.runs.movement import Answers, Move, find_move
from mfarm.runs.reuse import FRESH_OR_REUSE
from mfarm.runs.store import Key, Store

log = logging.getLogger(__name__)

AskUnstored = Callable[[list[Prompt]], list[ReadReply]]

_FEWEST_CASES = 6
_PROMPTS_OF_A_GROUP = 12
_NOISE_FLOOR = "noise floor"  # its prompts are too few to be told apart by group


def check_source(fingerprint: str | None, experiment: Experiment, store: Store) -> None:
    """Raise if a function's source files have changed. Edited code may only finish a run."""
    known = {stored for _, stored, _ in store.answerers() if stored and stored.startswith(source.PREFIX)}
    if not known or fingerprint in known:
        return
    if store.is_finished(experiment.manifest.samples or 1):
        raise _changed("its source files are not those that gave the answers in this folder")
    log.warning(
        "The function's source files have changed. If it still answers as it did, the run goes on, but cannot "
        "pass a gate. --fresh starts a new audit."
    )


def questions_to_check(experiment: Experiment) -> dict[Prompt, str]:
    """The answered prompts of a few whole cases, each with its group.

    The choice never looks at the answers, or those that were odd by chance would seem to move.
    """
    plan = experiment.plan
    wanted = max(_FEWEST_CASES, ceil(_PROMPTS_OF_A_GROUP / len(plan.tiers)))
    renderer = plan.renderer_of_all_tiers
    whole: list[list[Question]] = []
    partial: list[list[Question]] = []
    for case in _label_by_label(experiment.stored_cases):
        questions = renderer.questions(case)
        answered = [question for question in questions if experiment.has(question.prompt)]
        if {question.variant for question in answered} == {question.variant for question in questions}:
            whole.append(answered)
        elif answered:
            partial.append(answered)
        if len(whole) == wanted:
            break
    chosen = (whole + sorted(partial, key=len, reverse=True))[:wanted]
    # A change in one question of a panel must not be averaged away by the others.
    topics = {each.question: f" on {name!r}" for name, each in plan.task.outcomes.items() if each.question}
    return {
        q.prompt: q.variant + topics.get(q.prompt.question, "") for questions in chosen for q in questions
    }


def _label_by_label(cases: Sequence[Case]) -> Iterator[Case]:
    """In a fixed random order, with each label in turn, since a change may touch only the few sick patients."""
    by_label = defaultdict(list)
    for case in sorted(cases, key=lambda case: short_hash(case.case_id)):
        by_label[str(case.label)].append(case)
    return (case for turn in zip_longest(*by_label.values()) for case in turn if case)


def check_stored(ask: AskUnstored, experiment: Experiment, store: Store, *, tolerance: float) -> None:
    """Raise if the system no longer answers as it did. What is asked here never replaces a stored answer."""
    groups = questions_to_check(experiment)
    if not groups:
        # The folder's prompts cannot be rebuilt from their hashes.
        raise FolderConflictError(
            "This command shares no case with the answers in the folder, so it cannot check that the model is "
            "unchanged. To extend the folder, include some cases that it already has."
        )
    names = {name for name, _, _ in store.answerers()}
    asker = _RowAsker(ask, experiment, list(groups), names)
    by_digest = {prompt.digest: group for prompt, group in groups.items()}
    before: Answers = defaultdict(list)
    for digest, _, row in _stored_rows(experiment, store, by_digest):
        before[digest].append(row)
    now: Answers = {}
    move = find_move(before, now, by_digest, asker.ask, tolerance=tolerance)
    if move:
        raise _changed(_described(move))
    unanswered = by_digest.keys() - now.keys()
    if unanswered:
        raise _failed([asker.failures[digest] for digest in sorted(unanswered)])
    log.info("%s asked again: none has moved beyond the noise.", counted(len(now), "stored prompt"))


def check_end_of_run(ask: AskUnstored, experiment: Experiment, store: Store, *, tolerance: float) -> None:
    """Note in the store if the run's first prompts are no longer answered as they were.

    The repeats for the noise floor, where this command has just asked them, are the first of the new answers.
    """
    prompts, samples = experiment.plan.noise_prompts(), experiment.manifest.samples
    before: Answers = {}
    now: Answers = {}
    for digest, repeat, row in _stored_rows(experiment, store, {prompt.digest for prompt in prompts}):
        is_new = repeat >= (samples or 1) and (digest, repeat) not in experiment.answered
        side = now if is_new else before
        side.setdefault(digest, []).append(row)
    now = {digest: rows for digest, rows in now.items() if digest in before}
    groups = dict.fromkeys(before, _NOISE_FLOOR)
    asker = _RowAsker(ask, experiment, prompts, names=set())
    try:
        # One odd reply among so few may well be chance, where one odd probability is not.
        move = find_move(before, now, groups, asker.ask, tolerance=tolerance, single_prompts=not samples)
    except UnfinishedRunError as error:
        log.warning("Every answer is stored, but the check for a change during the run stopped: %s", error)
        return
    if move:
        store.note_change()
        log.warning(
            "The model has changed during the run: it no longer answers the first prompts as it did. "
            "This run cannot pass a gate. --fresh starts a new audit."
        )


def _stored_rows(
    experiment: Experiment, store: Store, digests: Container[str]
) -> Iterator[tuple[str, int, Floats]]:
    """The prompt, the repeat and the numbers of each stored reply to these prompts."""
    outcomes = experiment.manifest.outcomes
    replies: dict[Key, dict[str, Floats]] = defaultdict(dict)
    for name, outcome in outcomes.items():
        trials, numbers = store.trials(name, outcome)
        for digest, repeat, status, row in zip(
            trials["prompt"], trials["repeat"], trials["status"], numbers, strict=True
        ):
            if digest in digests and status not in ASKED_AGAIN:
                replies[digest, repeat][name] = row
    for (digest, repeat), by_name in replies.items():
        yield digest, repeat, _row(by_name, outcomes)


def _row(by_name: Mapping[str, Floats], outcomes: Mapping[str, Outcome]) -> Floats:
    """Every outcome's numbers, and whether it went unanswered, since a new refusal is a change too.

    Those of other questions are zero, so that all rows are alike in length.
    """
    every = [by_name.get(name, np.zeros(outcome.width)) for name, outcome in outcomes.items()]
    unanswered = [float(np.isnan(numbers).any()) for numbers in every]
    return np.concatenate([*map(np.nan_to_num, every), unanswered])


class _RowAsker:
    """Asks prompts by their digests. It refuses a service whose name for the model is not among `names`."""

    def __init__(
        self, ask: AskUnstored, experiment: Experiment, prompts: Sequence[Prompt], names: set[str]
    ) -> None:
        self._ask, self._names = ask, names
        self._prompts = {prompt.digest: prompt for prompt in prompts}
        self._outcomes = experiment.manifest.outcomes
        self.failures: dict[str, Reply] = {}

    def ask(self, digests: list[str]) -> Iterator[tuple[str, Floats]]:
        counts = Counter(digests)
        prompts = [replace(self._prompts[each], repeat=n) for each in counts for n in range(counts[each])]
        for read in self._ask(prompts) if prompts else []:
            reply = read.reply
            if self._names and reply.answered_by and reply.answered_by not in self._names:
                raise _changed(
                    f"it now calls itself {reply.answered_by}, and was {listed(sorted(self._names))}"
                )
            if reply.status in ASKED_AGAIN:
                self.failures[reply.prompt.digest] = reply
                continue
            by_name = {
                name: np.array(answer.numbers or [np.nan] * self._outcomes[name].width)
                for name, answer in read.answers.items()
            }
            yield reply.prompt.digest, _row(by_name, self._outcomes)


def _described(move: Move) -> str:
    if move.is_one_prompt:
        return f"its answer to a stored prompt for {move.group} has moved by {move.size:.3f}"
    return f"its answers for {move.group} have moved by {move.size:.3f} on average"


def _failed(failures: Sequence[Reply]) -> Exception:
    statuses = listed(sorted({reply.status for reply in failures}))
    if any(reply.status in TRANSIENT for reply in failures):
        problem = max(reply.problem for reply in failures)
        summary = (
            f"{counted(len(failures), 'stored prompt')} kept failing in the check for a change ({statuses})."
        )
        return UnfinishedRunError(f"{summary} {problem}".strip())
    return _changed(f"prompts that it once answered are now {statuses}")


def _changed(evidence: str) -> InputError:
    return InputError(f"The model behind this name has changed: {evidence}. {FRESH_OR_REUSE}")
