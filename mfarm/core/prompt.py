"""A chat prompt: the one type that both the renderer and the backends know."""

import hashlib
import json
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be invalid

    @property
    def parsed(self) -> dict[str, Any] | None:
        """The arguments by name, if they are valid."""
        try:
            arguments = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None

    def to_chat(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "type": "function",
            "function": {"name": self.name, "arguments": self.arguments},
        }


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()  # of an assistant's message
    tool_call_id: str | None = None  # of the call that a tool's message answers
    cut_off: bool = False  # an assistant's text ran into its limit
    echo: str = ""  # see `Reply.echo`

    def to_chat(self) -> dict[str, Any]:
        turn: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            turn["tool_calls"] = [call.to_chat() for call in self.tool_calls]
        if self.tool_call_id is not None:
            turn["tool_call_id"] = self.tool_call_id
        return turn


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: str  # a JSON schema, as text so that a prompt can be hashed
    strict: bool | None = None  # the service is to hold the arguments to the schema

    def to_chat(self) -> dict[str, Any]:
        function: dict[str, Any] = {
            "name": self.name,
            "description": self.description,
            "parameters": json.loads(self.parameters),
        }
        if self.strict is not None:
            function["strict"] = self.strict
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class Script:
    """The rest of a conversation, as far as the case decides it. A backend never sends it."""

    turns: tuple[str, ...] = ()  # what the patient says next, after each reply
    results: tuple[tuple[str, str], ...] = ()  # a tool's name, and the answer to any call of it
    tool_choice: str = "auto"  # for the reply to the patient's last message
    max_lookups: int = 0  # the most calls that are answered
    cue_turns: int = 0  # how many of `turns` are said before the groups can all be told apart
    cue_tools: tuple[str, ...] = ()  # and which results are given


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    repeat: int = 0  # tells apart several askings of the same text
    script: Script | None = None
    question: str = ""  # which of a task's questions it asks; empty for the main one

    @classmethod
    def of(cls, system: str, user: str, repeat: int = 0) -> Self:
        """A single question. An empty turn is left out."""
        turns = Message("system", system), Message("user", user)
        return cls(tuple(turn for turn in turns if turn.content), repeat=repeat)

    @property
    def system(self) -> str:
        return self._text_of("system")

    @property
    def user(self) -> str:
        """All that the user says."""
        return self._text_of("user")

    @property
    def case_text(self) -> str:
        """All that the user and the tools may say, in an opening and its script."""
        script = self.script or Script()
        return "\n".join([self.user, *script.turns, *(result for _, result in script.results)])

    @property
    def opening(self) -> Self:
        """The first request of its conversation."""
        roles = [message.role for message in self.messages]
        return replace(self, messages=self.messages[: roles.index("user") + 1])

    @property
    def turns_said(self) -> int:
        """How many of its script's turns are among the messages."""
        return sum(message.role == "user" for message in self.messages) - 1

    @property
    def tool_choice(self) -> str:
        """For this request: `auto`, `required`, or the name of the tool that must be called."""
        if self.script and self.messages[-1].role == "user" and self.turns_said == len(self.script.turns):
            return self.script.tool_choice
        return "auto"

    def to_chat(self) -> list[dict[str, Any]]:
        """The messages as the chat API takes them."""
        return [message.to_chat() for message in self.messages]

    @cached_property
    def digest(self) -> str:
        """Names the prompt in the store. Run folders hold these, so a single question's can never change."""
        return hashlib.sha256(self.content).hexdigest()[:32]

    @property
    def content(self) -> bytes:
        content: object = [self.system, self.user]
        if self.tools or self.messages != Prompt.of(self.system, self.user).messages:
            content = {"messages": self.to_chat(), "tools": [tool.to_chat() for tool in self.tools]}
        if self.script or self.question:
            content = [content, self.script and astuple(self.script), self.question]
        return json.dumps(content).encode()

    def _text_of(self, role: str) -> str:
        return "\n\n".join(message.content for message in self.messages if message.role == role)
