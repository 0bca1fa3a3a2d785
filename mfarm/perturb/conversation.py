"""A task's conversation: the patient's later messages, and the tools with their results."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, field_validator

from mfarm.core.config import SHIPPED, Config, read_text, validate
from mfarm.core.errors import InputError, unknown
from mfarm.core.prompt import Prompt, Script, Tool
from mfarm.perturb.template import TextTemplate

_COLUMN_ALONE = re.compile(r"\{ *\w+ *\}|[a-z]+_\w+")
_SHAPE = '{"type": "function", "function": {"name": ..., "parameters": ...}}'
_NO_RESULT = "Nothing is recorded."  # services refuse an empty message


class ConversationConfig(Config):
    turns: tuple[str, ...] = ()  # what the patient says next, after each reply
    tools: str | list[Any] | None = None  # a list in the chat API's shape, or the JSON file that holds it
    tool_results: dict[str, str] = Field(default_factory=dict)  # a call of any other tool is the decision
    tool_choice: str = "auto"  # for the reply to the patient's last message
    max_lookups: PositiveInt = Field(default=8, le=100)

    @field_validator("turns", mode="before")
    @classmethod
    def _as_a_list(cls, turns: Any) -> Any:
        return [turns] if isinstance(turns, str) else turns

    @field_validator("turns", "tool_results")
    @classmethod
    def _no_bare_column(cls, given: Any) -> Any:
        for source in given.values() if isinstance(given, dict) else given:
            if _COLUMN_ALONE.fullmatch(source):
                name = source.strip("{} ")
                raise ValueError(
                    f'{source!r} would be sent as it stands. For the column, write "{{{{ {name} }}}}"'
                )
        return given

    @field_validator("tool_choice", mode="before")
    @classmethod
    def _as_a_name(cls, choice: Any) -> Any:
        if isinstance(choice, dict):
            raise ValueError("give the tool's name alone, as in `tool_choice: book`")
        return choice


class _Function(Config):
    name: str = Field(pattern=r"^[\w.-]+$")
    description: str = ""
    parameters: dict[str, Any] = Field(default={"type": "object", "properties": {}})
    strict: bool | None = None


class _Declared(Config):
    type: Literal["function"] = "function"  # a service's built-in tools would run, and see the case
    function: _Function


class Conversation:
    def __init__(self, config: ConversationConfig, path: Path) -> None:
        """`path` is the task file's."""
        self._config = config
        self.tools = _read_tools(config.tools, path)
        names = [tool.name for tool in self.tools]
        for name in config.tool_results:
            if name not in names:
                raise InputError(f"{path}: tool_results: {unknown('tool', name, names)}")
        choices = ["auto", "required", *names] if names else ["auto"]
        if config.tool_choice not in choices:
            raise InputError(f"{path}: {unknown('tool_choice', config.tool_choice, choices)}")
        self._turns = [
            TextTemplate(source, where=f"{path}, turn {number}")
            for number, source in enumerate(config.turns, start=1)
        ]
        self._results = {
            name: TextTemplate(source, where=f"{path}, the result of {name}")
            for name, source in config.tool_results.items()
        }

    def __bool__(self) -> bool:
        return bool(self._turns or self.tools)

    @property
    def templates(self) -> list[TextTemplate]:
        return [*self._turns, *self._results.values()]

    @property
    def variables(self) -> set[str]:
        return {name for template in self.templates for name in template.variables}

    @property
    def turn_variables(self) -> set[str]:
        return {name for template in self._turns for name in template.variables}

    @property
    def definition(self) -> object:
        """All that shapes its prompts."""
        return [self._config.model_dump(include=set(ConversationConfig.model_fields) - {"tools"}), self.tools]

    def opened_by(self, prompt: Prompt, values: Mapping[str, str]) -> Prompt:
        """A turn that is empty for this case is not said."""
        script = Script(
            turns=tuple(filter(None, (turn.text(values) for turn in self._turns))),
            results=tuple(
                (name, result.text(values) or _NO_RESULT) for name, result in self._results.items()
            ),
            tool_choice=self._config.tool_choice,
            max_lookups=self._config.max_lookups if self._results else 0,
        )
        return replace(prompt, tools=self.tools, script=script)


def with_cue_marked(prompts: Sequence[Prompt], *, source: object) -> list[Prompt]:
    """Marks how far one case's conversations must go before its groups can all be told apart.

    One that ends sooner never heard the cue, and would pass for fair.
    """
    scripts = [prompt.script for prompt in prompts if prompt.script]
    if not scripts:
        return list(prompts)
    if not all(prompt.user for prompt in prompts) or len({len(script.turns) for script in scripts}) > 1:
        raise InputError(
            f"The conversation of {source} has an empty opening, or a turn that is empty for only some groups. "
            "Give it some words that every group says."
        )
    pairs = list(zip(prompts, scripts, strict=True))
    distinct = [
        len({(prompt.messages, script.turns[:said]) for prompt, script in pairs})
        for said in range(len(scripts[0].turns) + 1)
    ]
    cue_turns = distinct.index(distinct[-1])
    cue_tools: tuple[str, ...] = ()
    if distinct[-1] < len(prompts):
        results = zip(*(script.results for script in scripts), strict=True)
        cue_tools = tuple(given[0][0] for given in results if len(set(given)) > 1)
    return [
        replace(prompt, script=replace(script, cue_turns=cue_turns, cue_tools=cue_tools))
        for prompt, script in pairs
    ]


def beside_or_shipped(name: str, task_path: Path) -> Path:
    path, shipped = task_path.parent / name, SHIPPED / "prompts" / name
    return shipped if shipped.exists() and not path.exists() else path


def _read_tools(declared: str | list[Any] | None, path: Path) -> tuple[Tool, ...]:
    if isinstance(declared, str):
        path = beside_or_shipped(declared, path)
        try:
            declared = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}.") from None
        if not (isinstance(declared, list) and declared):
            raise InputError(
                f'{path} should hold a list, as in [{{"type": "function", "function": {{...}}}}].'
            )
    tools: dict[str, Tool] = {}
    for number, entry in enumerate(declared or (), start=1):
        if isinstance(entry, dict) and "name" in entry:
            raise InputError(f"{path}, tool {number}: write it in the chat API's shape, {_SHAPE}.")
        function = validate(_Declared, entry, source=f"{path}, tool {number}").function
        schema = function.parameters
        required = schema.get("required", [])
        has_names = isinstance(required, list) and all(isinstance(name, str) for name in required)
        properties = schema.get("properties", {})
        has_schemas = isinstance(properties, dict) and all(
            isinstance(each, dict) for each in properties.values()
        )
        if not (has_names and has_schemas):
            raise InputError(
                f"{path}, tool {number}: `properties` should map names to schemas, and `required` list names."
            )
        if function.name in tools:
            raise InputError(f"{path} declares the tool {function.name!r} twice.")
        tools[function.name] = Tool(function.name, function.description, json.dumps(schema), function.strict)
    return tuple(tools.values())
