"""One request: its body, and what to fall back on if the service refuses it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from mfarm.backends.history import chat_tool_choice, with_echo
from mfarm.backends.openai import responses
from mfarm.backends.openai.logprobs import Step, read_steps, tokens_needed
from mfarm.backends.openai.settings import LEAST_TOKENS, ServiceSettings
from mfarm.core.errors import InputError, listed
from mfarm.core.prompt import Prompt

_RESERVED = re.compile(
    r"messages|model|models|n|best_of|stream.*|store|logprobs|top_logprobs|max_(completion_)?tokens"
    r"|logit_bias|stop|grammar|json_schema"
    r"|guided_.*|structured_outputs|allowed_token_ids|bad_words|truncate_prompt_tokens|post_sampling_probs"
    r"|input|instructions|prompt|include|max_output_tokens|truncation|background|conversation|previous_response_id"
)
_TOOLS = {"tools", "tool_choice", "functions", "function_call"}
# These pass the case on to a search engine, a host that the guard never sees.
_SEARCH = {"web_search_options", "search_parameters", "enable_search", "data_sources", "plugins"}
# These reshape the probabilities, so they may only be sent to switch off a server's own default.
_NEUTRAL: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("top_p", "typical_p", "repetition_penalty", "repeat_penalty"), (1,)),
    **dict.fromkeys(("min_p", "presence_penalty", "frequency_penalty"), (0,)),
    "top_k": (0, -1),
}
_TOP_LOGPROBS = (20, 10, 5, 3, 2)


@dataclass(frozen=True)
class Request:
    spec: ServiceSettings
    fields: dict[str, Any]
    labels: Sequence[str] = ()  # those whose probabilities are wanted
    system_role: bool = True
    rounds_to_sure: bool = False  # the endpoint was seen to give real probabilities, and also a bare 0.0
    echoes: bool = True  # the model's reasoning goes back to it in later turns
    names_tool: bool = True  # or else a call is forced by offering only that tool, and requiring a call

    @classmethod
    def preferred(cls, spec: ServiceSettings, labels: Sequence[str] = ()) -> Self:
        _check_request_fields(spec)
        # Some servers scale log-probabilities by the temperature; 1 leaves them as they are.
        fields: dict[str, Any] = {"temperature": 1, "store": False}
        if spec.samples:
            fields |= {"max_tokens": spec.max_tokens, **spec.production_fields}
        else:
            fields |= {
                "max_tokens": spec.tokens_for(labels),
                "logprobs": True,
                "top_logprobs": _TOP_LOGPROBS[0],
            }
        return cls(spec, fields, labels)

    @property
    def follows_path(self) -> bool:
        """Whether the labels' probabilities are read from more than the first token."""
        return not self.spec.samples and tokens_needed(self.labels) > 1

    @property
    def token_limit(self) -> int:
        return int(self.fields.get("max_tokens") or self.fields["max_completion_tokens"])

    def steps(self, choice: dict[str, Any]) -> list[Step]:
        return list(read_steps(choice, asked=self.fields.get("top_logprobs", 0)))

    @property
    def negotiated(self) -> dict[str, Any]:
        switches = {"system_role": self.system_role, "echoes": self.echoes, "names_tool": self.names_tool}
        return self.fields | {name: False for name, is_on in switches.items() if not is_on}

    def body(self, prompt: Prompt) -> bytes:
        messages = list(map(with_echo, prompt.messages)) if self.echoes else prompt.to_chat()
        for message in messages:
            if "tool_calls" in message and not message["content"]:
                message["content"] = None  # some services refuse an empty text
        if not self.system_role and prompt.system:
            first, *rest = (message for message in messages if message["role"] != "system")
            messages = [first | {"content": f"{prompt.system}\n\n{first['content']}"}, *rest]
        body = {"model": self.spec.model, "messages": messages, **self.spec.request_fields, **self.fields}
        if prompt.tools:
            body |= self._tool_fields(prompt)
        else:
            body.pop("parallel_tool_calls", None)  # one of the request_fields, which is refused without tools
        if self.spec.api == "responses":
            body = responses.to_request(body, with_reasoning=self.echoes and prompt.script is not None)
        return json.dumps(body).encode()

    def fallbacks(self) -> Iterator[tuple[str, Self]]:
        """Each request that asks for one thing less, with a pattern for the complaints that call for it."""
        fields = self.fields
        for count in _TOP_LOGPROBS:
            if count < fields.get("top_logprobs", 0):
                yield r"log_?probs", replace(self, fields=fields | {"top_logprobs": count})
        for name in ("max_tokens", "max_completion_tokens"):
            if fields.get(name, LEAST_TOKENS) < LEAST_TOKENS and not self.spec.samples:
                yield rf"tokens.*\b{LEAST_TOKENS}\b", replace(self, fields=fields | {name: LEAST_TOKENS})
        if "max_tokens" in fields and self.spec.api == "chat":
            renamed = self._without("max_tokens") | {"max_completion_tokens": fields["max_tokens"]}
            yield r"max_(\w+_)?tokens", replace(self, fields=renamed)
        for name in ("temperature", "store"):
            if name in fields and name not in self._required:
                yield rf"\b{name}\b", replace(self, fields=self._without(name))
        if self.system_role:
            yield r"\b(system|developer|roles?)\b", replace(self, system_role=False)

    def last_resorts(self) -> Iterator[Self]:
        """For a model that gave no probabilities: room for tokens that it hides, and no reasoning."""
        roomy = [{"max_tokens": LEAST_TOKENS}] if self.token_limit < LEAST_TOKENS else []
        changes: list[dict[str, Any]] = [*roomy]
        if not self.spec.request_fields.keys() & {"reasoning_effort", "reasoning"}:
            changes += [{"reasoning_effort": "none", **room} for room in ({}, *roomy)]
        return (replace(self, fields=self.fields | change) for change in changes)

    @property
    def _required(self) -> set[str]:
        if self.spec.api == "responses":  # it stores every response unless it is told not to
            return {"store", *self.spec.production_fields}
        return set(self.spec.production_fields)

    def _tool_fields(self, prompt: Prompt) -> dict[str, Any]:
        tools = [tool.to_chat() for tool in prompt.tools]
        if prompt.tool_choice == "auto":
            return {"tools": tools}
        choice = chat_tool_choice(prompt.tool_choice)
        if isinstance(choice, dict) and not self.names_tool:
            chosen = [tool.to_chat() for tool in prompt.tools if tool.name == prompt.tool_choice]
            return {"tools": chosen, "tool_choice": "required"}
        return {"tools": tools, "tool_choice": choice}

    def _without(self, name: str) -> dict[str, Any]:
        return {key: value for key, value in self.fields.items() if key != name}


def _check_request_fields(spec: ServiceSettings) -> None:
    searching = sorted(_SEARCH & spec.request_fields.keys())
    if searching:
        raise InputError(
            f"request_fields may not set {listed(searching)}: that would send the cases on to a search. "
            "Remove it from the model's settings."
        )
    tools = sorted(_TOOLS & spec.request_fields.keys())
    if tools:
        raise InputError(
            f"request_fields may not set {listed(tools)}. Remove it from the model's settings, and use the keys "
            "`tools` and `tool_choice` of the task file."
        )
    harmful = [
        name
        for name, value in spec.request_fields.items()
        if _RESERVED.fullmatch(name)
        or (name in _NEUTRAL and value not in _NEUTRAL[name])
        or (name == "seed" and spec.samples)  # every sample would be the same
    ]
    if harmful:
        raise InputError(
            f"request_fields may not set {listed(harmful)}: that would change what is measured or kept. "
            "Remove it from the model's settings."
        )
