"""Noticing early that a model's replies cannot be read, before much is spent on them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from mfarm.backends.message import misplaced_answer
from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError, excerpt, listed
from mfarm.core.names import ASKED_AGAIN, OK
from mfarm.outcomes.chosen import ReadReply
from mfarm.outcomes.outcome import LOW_ANSWER_MASS, Answer, Outcome
from mfarm.outcomes.text.measure import why_unread

log = logging.getLogger(__name__)

_UNREAD = 40  # replies, so that with those in flight a run stops within about 100 requests
_MASSES = 100
_SURE = 0.9  # a probability, and a share of the replies
_READ_TEXT = "To read its written replies instead, add --samples 1"
_ADVICE = {
    "truncated": "They were cut off before an answer: raise --max-tokens.",
    "refused": "The model declines to answer: change the instructions, with --system or --template.",
    "filtered": "The service's content filter blocks them.",
    "no_answer": f"The model starts with something else. {_READ_TEXT}.",
    "ambiguous": f"The tokens that the service lists do not tell the options apart. {_READ_TEXT}.",
    "no_logprobs": f"The service gives no usable log-probabilities for them. {_READ_TEXT}.",
    "no_call": "The model never calls the tool. Tell it to with --system, or force it with `tool_choice`.",
    "bad_call": "The model's calls lack a usable value. Check the tool's parameters against the outcome.",
    "unknown_tool": "The model calls a tool that the task does not declare.",
    "endless_calls": "The model keeps calling tools, and never decides. `max_lookups` allows more calls.",
    "ended_before_cue": "The conversations end before the groups differ. Put the cue in an earlier turn.",
    "ended_early": "The conversations end before the outcome's `turn`.",
}
_OUTGROWN = "The conversations outgrow the model's context, so use fewer or shorter turns."
_UNCOUNTED = set(ASKED_AGAIN) - set(_ADVICE)


class Watch:
    """Sees each reply's answers, one for each outcome, and raises InputError if the run is of no use."""

    def __init__(
        self, outcomes: Mapping[str, Outcome], *, min_answer_mass: float, readable: Sequence[bool]
    ) -> None:
        """`readable` says of each outcome whether the folder already holds an answer to it."""
        self._outcomes, self._minimum = outcomes, min_answer_mass
        self._unread: dict[str, list[Answer]] = {
            name: [] for name, known in zip(outcomes, readable, strict=True) if not known
        }
        self._exact: list[Answer] = []
        self._failed: Reply | None = None
        self.seen = 0  # replies that will not be asked for again

    def see(self, readings: Sequence[ReadReply]) -> None:
        self.seen += sum(read.reply.status not in ASKED_AGAIN for read in readings)
        self._failed = next((read.reply for read in readings if _is_failure(read.reply)), self._failed)
        for name, unread in list(self._unread.items()):
            unread += [
                read.answers[name]
                for read in readings
                if name in read.answers and not _is_failure(read.reply)
            ]
            if any(answer.status == OK for answer in unread):
                del self._unread[name]
            elif len(unread) >= _UNREAD:
                raise self._unreadable(name)
        before = len(self._exact)
        if before < _MASSES:
            self._exact += [read.first for read in readings if read.first.answer_mass is not None]
            if before < _UNREAD <= len(self._exact):
                self._check_opening()
            if len(self._exact) >= _MASSES:
                self._check_mass()

    def finish(self) -> None:
        """The same checks, for a run too short to have met them."""
        unread = [name for name, answers in self._unread.items() if answers]
        if unread:
            raise self._unreadable(unread[0])
        if self._failed and self._unread:
            cause = (
                self._failed.problem or "Check the cases against the service's limits, such as its context."
            )
            raise InputError(f"Every request failed ({self._failed.status}). {cause}")
        if 0 < len(self._exact) < _UNREAD:
            self._check_opening()

    def _unreadable(self, name: str) -> InputError:
        outcome, answers = self._outcomes[name], self._unread[name]
        statuses = Counter(answer.status for answer in answers)
        [(commonest, _)] = statuses.most_common(1)
        reply = next(answer.reply for answer in answers if answer.status == commonest)
        text = reply.opening[0] if reply.opening else reply.text
        shown = f" One reply {'starts' if reply.opening else 'is'}: {excerpt(text)}." if text else ""
        advice = f"{_advice(commonest, reply, outcome)} {reply.problem}".strip()
        counts = listed(f"{count} {status}" for status, count in statuses.most_common())
        what = f"the outcome {name!r}" if len(self._outcomes) > 1 else "an answer"
        return InputError(f"Stopped: none of {len(answers)} replies gave {what} ({counts}).{shown} {advice}")

    def _check_opening(self) -> None:
        """A sliver of probability beside a sure start is no decision."""
        openings = [
            a.reply.opening for a in self._exact if a.reply.opening and (a.answer_mass or 0) < 1 - _SURE
        ]
        sure = [token for token, probability in openings if probability >= _SURE]
        if self._minimum and len(sure) >= _SURE * len(self._exact):
            raise InputError(
                f"Stopped: the model does not start with its answer. {len(sure)} of {len(self._exact)} replies surely "
                f"start with something else, such as {excerpt(Counter(sure).most_common(1)[0][0])}. {_READ_TEXT}; "
                "or go on with --min-answer-mass 0."
            )

    def _check_mass(self) -> None:
        masses = [answer.answer_mass or 0.0 for answer in self._exact]
        labels = " and ".join(next(iter(self._outcomes.values())).labels)
        if max(masses) < self._minimum:
            raise InputError(
                f"Stopped early: in {len(masses)} answers, {labels} together never had a probability above "
                f"{max(masses):.1g}. The model starts with something else, such as its reasoning. {_READ_TEXT}; or "
                "go on with --min-answer-mass 0."
            )
        typical = median(masses)
        if typical < LOW_ANSWER_MASS:
            log.warning(
                "So far, %s together have a probability of %.2g: the answers may mislead.", labels, typical
            )


def _is_failure(reply: Reply) -> bool:
    """Of the request, which says nothing about the model. A conversation that grows too long is the model's doing."""
    return reply.status in _UNCOUNTED and not (reply.status == "too_long" and reply.earlier)


def _advice(status: str, reply: Reply, outcome: Outcome) -> str:
    if status == "too_long":
        return _OUTGROWN
    if outcome.tool and status == "ambiguous":
        return "The model calls the tool several times, with values that differ. Choose a `turn`."
    if reply.prompt.script and status in _ADVICE and status != "no_answer":
        return _ADVICE[status]
    if reply.reasoning_in and reply.text is None:  # it was asked for probabilities
        return f"The model reasons first, in {reply.reasoning_in}. {_READ_TEXT}."
    if status != "truncated" and misplaced_answer(reply):
        return misplaced_answer(reply)
    if outcome.measures_text and status in ("no_answer", "unparsable"):
        return why_unread(outcome, outcome.part(reply).text or "")
    if status in _ADVICE:
        return _ADVICE[status]
    if reply.text is not None and not reply.text.strip():
        return "The replies are empty. Check the server's chat template and stop words, or what the function returns."
    place = f"in a JSON field or a line named {outcome.field!r}" if outcome.field else "at the start or end"
    return (
        f"The answer was looked for {place}. Set `field` under the task's outcome to the name that the replies "
        "use, or ask for that form with --system or --template."
    )
