"""Two groups' conversations side by side, step for step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from mfarm.core.prompt import Message
from mfarm.report.changes import marked_changes
from mfarm.report.marking import Marked, as_said


@dataclass(frozen=True, repr=False)
class Step:
    turn: int  # how many messages the patient has sent, the opening included
    speaker: str
    text: str


@dataclass(frozen=True, repr=False)
class MarkedStep:
    speaker: str
    words: Marked


Row = tuple[MarkedStep | None, MarkedStep | None]


def steps_of(transcript: Iterable[Message]) -> list[Step]:
    """All that follows an opening, without the model's thoughts."""
    steps, turn = [], 1
    tools: dict[str | None, str] = {}  # by the call's id
    for message in transcript:
        if message.role == "user":
            turn += 1
            steps.append(Step(turn, "Patient", message.content))
        elif message.role == "tool":
            steps.append(Step(turn, f"Result of {tools[message.tool_call_id]}", message.content))
        else:
            said = as_said(message.content)
            if said or not message.tool_calls:
                steps.append(Step(turn, "Model, cut off" if message.cut_off else "Model", said or "(empty)"))
            for call in message.tool_calls:
                tools[call.id] = call.name
                steps.append(Step(turn, f"Model calls {call.name or 'a tool'}", call.arguments or "{}"))
    return steps


def side_by_side(left: Sequence[Step], right: Sequence[Step]) -> list[Row]:
    """Steps of the same turn and speaker share a row, and what differs is marked."""
    keys = [[(step.turn, step.speaker) for step in steps] for steps in (left, right)]
    rows: list[Row] = []
    for kind, *ends in SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes():
        for ours, theirs in zip_longest(left[ends[0] : ends[1]], right[ends[2] : ends[3]]):
            if kind == "equal":
                words = marked_changes(ours.text, theirs.text)
                rows.append((MarkedStep(ours.speaker, words[0]), MarkedStep(theirs.speaker, words[1])))
            else:
                rows.append((_all_marked(ours), _all_marked(theirs)))
    return rows


def _all_marked(step: Step | None) -> MarkedStep | None:
    return MarkedStep(step.speaker, [(step.text, True)]) if step else None
