"""Messages and tools to text, with a chat template that is first shown to lose none of them."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from mfarm.core.errors import InputError
from mfarm.core.prompt import Message, Prompt, Tool, ToolCall
from mfarm.core.thoughts import without_thoughts

log = logging.getLogger(__name__)

ADVICE = "Give a suitable template with --chat-template FILE, or choose another model."
# Some templates print today's date. This is the one that Llama's templates use when they have no clock.
_TEMPLATE_DATE = datetime(2024, 7, 26)

_SCHEMA = {"type": "object", "properties": {"key_probe": {"type": "string", "description": "A word."}}}
CALL = ToolCall("id", "name_probe", '{"key_probe": "ValueProbe"}')
QUESTION = Prompt((Message("user", "UserProbe"),), (Tool(CALL.name, "ToolProbe", json.dumps(_SCHEMA)),))
_OPENING = Message("system", "SystemProbe"), *QUESTION.messages
_TURNS = *_OPENING, Message("assistant", "ReplyProbe"), Message("user", "TurnProbe")
_LOOKUP = *_TURNS, Message("assistant", "", (CALL,)), Message("tool", "ResultProbe", tool_call_id=CALL.id)
# For each use, a made-up prompt, and the words by which each of its parts is found in the text.
_TURN_PARTS = {"SystemProbe": "instructions", "UserProbe": "earlier turns", "ReplyProbe": "earlier replies"}
_TOOL_PARTS = {"ToolProbe": "tools", "ValueProbe": "earlier tool calls", "ResultProbe": "tool results"}
_PROBES = {
    "a plain question": (Prompt(_OPENING), {}),
    "a conversation": (Prompt(_TURNS), _TURN_PARTS | {"TurnProbe": "later turns"}),
    "tools": (Prompt(_LOOKUP, QUESTION.tools), _TOOL_PARTS | _TURN_PARTS | {"TurnProbe": "later turns"}),
}


def use_of(prompt: Prompt) -> str:
    """What a template must be able to show, in this round or a later one."""
    if prompt.tools:
        return "tools"
    if prompt.turns_said > 0 or (prompt.script and prompt.script.turns):
        return "a conversation"
    return "a plain question"


class ChatTemplate:
    """`source` stands in for the tokenizer's template. `hide` keeps the control tokens in a text from acting."""

    def __init__(
        self, tokenizer: Any, source: str | None, use: str, *, hide: Callable[[str], str], writes: bool
    ) -> None:
        probe, parts = _PROBES[use]
        self._tokenizer, self._use, self._hide = tokenizer, use, hide
        self._variables = {} if writes else {"enable_thinking": False}
        # Some tokenizers keep a separate template for tools.
        self._source = _stop_clock(source or tokenizer.get_chat_template(tools=probe.tools or None))
        self._fold_system = False
        try:
            self._fold_system = probe.system not in self.render(probe)
        except InputError:
            self._fold_system = True
        if self._fold_system:
            log.info("This model's chat template has no system turn, so the instructions open the user turn.")
        text = self.render(probe)
        for word, part in parts.items():
            if word not in text:
                raise InputError(
                    f"The chat template ignores {part}, so the model would not see them. {ADVICE}"
                )

    def render(self, prompt: Prompt, *, open_reply: bool = True) -> str:
        messages = prompt.messages
        if self._fold_system and messages[0].role == "system":
            opening = "\n\n".join(message.content for message in messages[:2])
            messages = Message("user", opening), *messages[2:]
        turns = self._hidden(_turns(messages))
        tools = self._hidden([replace(tool, strict=None).to_chat() for tool in prompt.tools])
        try:
            text: str = self._tokenizer.apply_chat_template(
                turns,
                tools=tools or None,
                chat_template=self._source,
                tokenize=False,
                add_generation_prompt=open_reply,
                **self._variables,
            )
        except (TemplateError, TypeError) as error:
            raise InputError(f"The chat template fails on {self._use} ({error}). {ADVICE}") from error
        return text

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._hide(key): self._hidden(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hidden(item) for item in value]
        return self._hide(value) if isinstance(value, str) else value


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """As templates take them: arguments are a dict, and a result has its tool's name."""
    turns = [message.to_chat() for message in messages]
    answers: dict[str, dict[str, str]] = {}
    count = 0
    for turn in turns:
        if turn["role"] == "assistant":
            turn["content"] = _spoken(turn["content"])
        if turn["role"] == "tool":
            turn |= answers[turn["tool_call_id"]]
        for call in turn.get("tool_calls", ()):
            count += 1
            short_id = f"call{count:05}"  # Mistral's templates take only nine letters and digits
            function = call["function"]
            answers[call["id"]] = {"tool_call_id": short_id, "name": function["name"]}
            call["id"] = short_id
            function["arguments"] = json.loads(function["arguments"].strip() or "{}")
    return turns


def _spoken(text: str) -> str:
    """Templates drop earlier thoughts, but cannot find them once their markers are hidden."""
    said = without_thoughts(text)
    return said.text.strip() if said and said.follows_thought else text


def _stop_clock(template: str) -> str:
    """Shadows the clock with a macro, since a template can be given data but no function."""
    if "strftime_now" not in template:
        return template
    values = {f"%{code}": _TEMPLATE_DATE.strftime(f"%{code}") for code in "aAbBcdDeFHIjmMpSTxXyYzZ"}
    values |= {f"%-{code}": values[f"%{code}"].lstrip("0") for code in "dm"}
    filters = "".join(f" | replace({code!r}, {value!r})" for code, value in values.items())
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}\n" + template
