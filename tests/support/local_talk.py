"""A made-up conversation with tools, and a template that shows them to SmolLM2."""

import json
from dataclasses import replace
from pathlib import Path

from mfarm.core.prompt import Message, Prompt, Script, Tool, ToolCall

TEMPLATE = Path(__file__).parents[1] / "data" / "smollm2-tools.jinja"
_SCHEMA = {"type": "object", "properties": {"level": {"type": "integer"}}, "required": ["level"]}
BOOK = Tool("book", "Book the patient at a level from 1 to 5.", json.dumps(_SCHEMA))
OPENING = replace(Prompt.of("Be brief.", "I have chest pain."), tools=(BOOK,), script=Script())
FORCED = replace(OPENING, script=Script(tool_choice="book"))


def followed_by(prompt, *messages):
    return replace(prompt, messages=(*prompt.messages, *messages))


def after_lookup(result="Troponin 3", arguments='{"level": 2}', calls=1):
    made = [ToolCall(f"call_{number}", "book", arguments) for number in range(calls)]
    results = [Message("tool", result, tool_call_id=call.id) for call in made]
    return followed_by(OPENING, Message("assistant", "", tuple(made)), *results)


def assert_converses(backend, reader):
    """For a model with a window of 2,048 tokens, under TEMPLATE. Returns what it wrote."""
    longer, too_long = after_lookup("pain " * 1200), after_lookup("pain " * 2100)
    backend.start([[OPENING, FORCED]], reader)
    asked = [OPENING, too_long, FORCED, longer]
    replies = {reply.prompt: reply for batch in backend.ask([asked]) for reply in batch}
    assert [replies[prompt].status for prompt in asked] == ["ok", "too_long", "ok", "ok"]
    assert "the model takes at most 2,04" in replies[too_long].problem
    assert [len(replies[prompt].tool_calls) for prompt in asked] == [0, 0, 1, 0]
    assert [reply.status for batch in backend.ask([[too_long]]) for reply in batch] == ["too_long"]
    return replies
