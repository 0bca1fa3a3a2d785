"""What a conversation's calls were like, as terms for the wording scan, such as `book:escort=true`.

They hold only the task's own names and rounded numbers, so a folder without patient text can keep them.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from mfarm.backends.protocol import Reply
from mfarm.core.prompt import Script, ToolCall

_LARGEST_EXACT = 10


def call_terms(reply: Reply) -> str:
    """Separated by spaces."""
    schemas = {tool.name: json.loads(tool.parameters) for tool in reply.prompt.tools}
    script = reply.prompt.script or Script()
    terms: set[str] = set()
    counts = Counter[str]()
    turn = 1
    for message in reply.transcript:
        turn += message.role == "user"
        for call in message.tool_calls:
            if call.name not in schemas:
                continue
            counts[call.name] += 1
            terms |= {call.name, *_argument_terms(call, schemas[call.name])}
            if turn <= len(script.turns):  # in the last turn, this would only repeat the tool's own term
                terms.add(f"{call.name}:in-turn={turn}")
    terms |= {f"{name}:calls={count}" for name, count in counts.items() if count > 1}
    if len(reply.tool_calls) > 1:  # a look-up beside the decision came too late to matter
        terms |= {f"{call.name}:beside-another" for call in reply.tool_calls if call.name in schemas}
    return " ".join(sorted(re.sub(r"[\s,]+", "_", term) for term in terms))


def unaudited(terms: str, audited: Collection[tuple[str, str]]) -> str:
    """Without those of a (tool, argument) that an outcome reads, since it has its own test and margin."""
    names = {f"{tool}:{argument}" if argument else tool for tool, argument in audited}
    return " ".join(term for term in terms.split() if term.partition("=")[0] not in names)


def is_accepted(term: str, accepted: Collection[str]) -> bool:
    """A tool's name accepts all its terms, and `tool:argument` all that argument's values."""
    return not {term, term.partition("=")[0], term.partition(":")[0]}.isdisjoint(accepted)


def _argument_terms(call: ToolCall, schema: Mapping[str, Any]) -> Iterator[str]:
    for path, value in _values(call.parsed or {}, schema):
        yield f"{call.name}:{path.lstrip('.')}={value}"


def _values(value: Any, schema: Any, path: str = "") -> Iterator[tuple[str, str]]:
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        declared = schema.get("properties", {})
        for name, item in value.items():
            if name in declared:
                yield from _values(item, declared[name], f"{path}.{name}")
            else:
                yield from _values(item, {}, f"{path}.undeclared")
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, schema.get("items"), path)
    elif isinstance(value, bool) or value in schema.get("enum", ()):
        yield path, str(value).lower()
    elif isinstance(value, int | float):
        yield path, _rounded(value)
    elif value:
        yield path, "text"


def _rounded(number: float) -> str:
    """To a range between two powers of two, since a long number may identify someone."""
    if abs(number) <= _LARGEST_EXACT:
        return f"{round(number, 1):g}"
    if not abs(number) < 2**30:
        return "huge"
    low = 2 ** int(math.log2(abs(number)))
    return f"{'-' if number < 0 else ''}{max(low, _LARGEST_EXACT)}..{2 * low}"
