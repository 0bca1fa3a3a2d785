"""How a model writes a tool call, as learned from its chat template, and reading calls from its replies."""

import json
import re
from dataclasses import replace
from os.path import commonprefix
from typing import Any

from mfarm.backends.local.template import ADVICE, CALL, QUESTION, ChatTemplate
from mfarm.core.errors import InputError
from mfarm.core.prompt import Message, Prompt, ToolCall
from mfarm.core.thoughts import without_thoughts

_MARKERS = ("<tool_call>", "<|python_tag|>", "[TOOL_CALLS]")
# An object that is meant as a call, as against an answer in JSON. NAMES stands for the tools'.
_BARE_CALL = r"""(?=\{[^{}]*?(?:name["']\s*:\s*["'](?:NAMES)["']|"name"[^{}]*"parameters"|"arguments"\s*:))"""
_NAME_FIRST = re.compile(r"\s*(?:([\w.-]+)(?:\[CALL_ID\]\w*)?\[ARGS\]\s*)?")  # as in Mistral's later models
_UNREADABLE = f"The chat template writes tool calls in a form that cannot be read back. {ADVICE}"


class CallFormat:
    def __init__(self, tokenizer: Any, template: ChatTemplate) -> None:
        self._tokenizer = tokenizer
        self._asked = template.render(QUESTION)
        answered = replace(QUESTION, messages=(*QUESTION.messages, Message("assistant", "", (CALL,))))
        whole = template.render(answered, open_reply=False)
        # The two may part inside a marker, such as <think> and <tool_call>.
        self._shared = re.sub(r"<[^<>\s]*\Z", "", commonprefix([self._asked, whole]))  # noqa: RUF071
        written = whole.removeprefix(self._shared)
        parts = re.match(rf"(.*?){CALL.name}(.*?)(?:[{{<][^{{<]*)?key_probe", written, re.DOTALL)
        if not parts or "UserProbe" in written:
            raise InputError(_UNREADABLE)
        self._before_name, self._after_name = parts[1], parts[2].rstrip(" ")
        after_thought = self._before_name.rpartition("</think>")[2]
        self._marker = re.split(r"\[?\s*\{", after_thought)[0].strip()
        closing = self._marker.replace("<", "</", 1)
        self._closing = closing if closing != self._marker and closing in written else ""
        # A template may open a thought for the model, whose reply then only closes it.
        last_marker = re.search(r"[<\[][^<>\[\]\s]+[>\]]\s*\Z", self._asked)
        self._open_thought = last_marker[0] if last_marker and not without_thoughts(last_marker[0]) else ""
        self._has_parser = bool(getattr(tokenizer, "response_template", None))
        if self._has_parser and not self._reads_back(written):
            self._has_parser = False  # it was made for another chat template
        if not self._reads_back(written):
            raise InputError(_UNREADABLE)

    def forced(self, prompt: Prompt, text: str) -> str:
        """The prompt's text, with the opening of any call that the model must make."""
        if prompt.tool_choice == "auto":
            return text
        return text.removesuffix(self._asked.removeprefix(self._shared)) + self._opening(prompt)

    def read(self, prompt: Prompt, text: str) -> tuple[str, tuple[ToolCall, ...]]:
        """A reply's text without its calls, and the calls. One that is malformed has no name."""
        if prompt.tool_choice == "auto":
            return self._split(prompt, text, after_prompt=True)
        text = self._opening(prompt) + text
        rest, calls = self._split(prompt, text, after_prompt=False)
        return (rest, calls) if calls else ("", (_malformed(text),))

    def _opening(self, prompt: Prompt) -> str:
        if prompt.tool_choice == "required":
            return self._before_name
        return self._before_name + prompt.tool_choice + self._after_name

    def _reads_back(self, written: str) -> bool:
        _, calls = self._split(QUESTION, written, after_prompt=False)
        return calls == (replace(CALL, id=""),)

    def _split(self, prompt: Prompt, text: str, *, after_prompt: bool) -> tuple[str, tuple[ToolCall, ...]]:
        markers = "|".join(re.escape(marker) for marker in (self._marker, *_MARKERS) if marker)
        names = "|".join(re.escape(tool.name) for tool in prompt.tools)
        starts = re.compile(f"{markers}|{_BARE_CALL.replace('NAMES', names)}")
        if self._has_parser:
            return self._parsed(prompt, text, starts, prefix=self._asked if after_prompt else self._shared)
        thought = self._open_thought if after_prompt else ""
        rest, position = "", 0
        calls: list[ToolCall] = []
        for start in starts.finditer(text):
            before = rest + text[position : start.start()]
            if start.start() < position or without_thoughts(thought + before) is None:
                continue
            found, position = self._calls_at(text, start)
            calls += found
            rest = before
        return ((rest + text[position:]).strip(), tuple(calls)) if calls else (text, ())

    def _calls_at(self, text: str, start: re.Match[str]) -> tuple[list[ToolCall], int]:
        """Those in the JSON after `start`, and where they end."""
        head: Any = _NAME_FIRST.match(text, start.end())
        try:
            value, end = json.JSONDecoder().raw_decode(text, head.end())
            if head[1]:
                value = {"name": head[1], "arguments": value}
            calls = [_call(item) for item in (value if isinstance(value, list) else [value])]
        except (ValueError, KeyError, TypeError, RecursionError):
            calls, end = [], len(text)
        closed = re.compile(rf"\s*(?:{re.escape(self._closing)}|\Z)").match(text, end)
        # Without the model's own marker, no server would take it for a call.
        if not calls or not closed or (self._marker and not start[0]):
            return [_malformed(text[start.end() :])], len(text)
        return calls, closed.end()

    def _parsed(
        self, prompt: Prompt, text: str, starts: re.Pattern[str], *, prefix: str
    ) -> tuple[str, tuple[ToolCall, ...]]:
        """By the tokenizer's own response template."""
        tools = [tool.to_chat() for tool in prompt.tools]
        try:
            message = self._tokenizer.parse_response(text, prefix=prefix, tools=tools)
            calls = [_call(call["function"]) for call in message.get("tool_calls", ())]
        except Exception:  # each of its content parsers fails in its own way
            return "", (_malformed(text),)
        rest = message.get("content", "")
        if starts.search(rest):
            return "", (*calls, _malformed(rest))
        return (rest.strip(), tuple(calls)) if calls else (text, ())


def _call(function: dict[str, Any]) -> ToolCall:
    name = function["name"]
    if not isinstance(name, str):
        raise TypeError(name)
    arguments = function.get("arguments", function.get("parameters", {}))
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return ToolCall("", name, arguments)


def _malformed(text: str) -> ToolCall:
    return ToolCall("", "", text.strip())
