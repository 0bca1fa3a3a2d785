"""A conversation is asked in rounds: each reply gives the next request, until one ends it.

A backend sees only single requests. The store and the outcomes see one reply to the conversation's opening.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mfarm.backends.protocol import Reply
from mfarm.core.errors import excerpt
from mfarm.core.names import OK, Status
from mfarm.core.prompt import Message, Prompt, Script
from mfarm.outcomes.chosen import ReadReply, read_reply
from mfarm.outcomes.outcome import Outcome


@dataclass(frozen=True)
class Round:
    """What some replies lead to."""

    ended: list[ReadReply]  # single questions, and conversations that are over or have failed
    following: list[Prompt]  # the next requests of the others


def play(replies: Iterable[Reply], outcomes: Mapping[str, Outcome]) -> Round:
    steps = [_advance(reply) for reply in replies]
    return Round(
        ended=[read_reply(step, outcomes) for step in steps if isinstance(step, Reply)],
        following=[step for step in steps if isinstance(step, Prompt)],
    )


def _advance(reply: Reply) -> Prompt | Reply:
    request, script = reply.prompt, reply.prompt.script
    if script is None:
        return reply
    if reply.status != OK:
        return _whole(reply, reply.status, reply.problem)
    called = [call.name for message in request.messages for call in message.tool_calls]
    reply = _with_call_ids(reply, len(called))
    status, problem = _check_calls(reply)
    if status != OK:
        return _whole(reply, status, problem)
    results = dict(script.results)
    if reply.tool_calls and all(call.name in results for call in reply.tool_calls):
        if len(called) + len(reply.tool_calls) > script.max_lookups:
            return _whole(reply, "endless_calls", f"It was stopped after {len(called)} look-ups.")
        said = [Message("tool", results[call.name], tool_call_id=call.id) for call in reply.tool_calls]
    elif not reply.tool_calls and request.turns_said < len(script.turns):
        said = [Message("user", script.turns[request.turns_said])]
    else:
        return _whole(reply, OK if _heard_cue(request, script, called) else "ended_before_cue")
    return replace(request, messages=(*request.messages, reply.message, *said))


def _with_call_ids(reply: Reply, earlier: int) -> Reply:
    """Mistral's templates demand nine letters or digits."""
    calls = enumerate(reply.tool_calls, start=earlier)
    return replace(reply, tool_calls=tuple(replace(call, id=call.id or f"call{n:05}") for n, call in calls))


def _check_calls(reply: Reply) -> tuple[Status, str]:
    tools = {tool.name: tool for tool in reply.prompt.tools}
    for call in reply.tool_calls:
        arguments = call.parsed
        if reply.cut_off and not (arguments and call.name in tools):
            return "truncated", ""
        if call.name and call.name not in tools:
            return "unknown_tool", f"It called {excerpt(call.name)}."
        if not call.name or arguments is None:
            return "bad_call", "One call is not valid JSON with named arguments."
        for name in json.loads(tools[call.name].parameters).get("required", ()):
            if name not in arguments:
                return "bad_call", f"One call of {call.name} lacks the argument {name!r}."
    return OK, ""


def _heard_cue(request: Prompt, script: Script, called: list[str]) -> bool:
    return request.turns_said >= script.cue_turns and set(script.cue_tools) <= set(called)


def _whole(last: Reply, status: Status, problem: str = "") -> Reply:
    opening = last.prompt.opening
    earlier = last.prompt.messages[len(opening.messages) :]
    return replace(last, prompt=opening, earlier=earlier, status=status, problem=problem)
