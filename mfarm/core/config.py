"""Finding and validating YAML configs, shipped or the user's own."""

import logging
import re
from collections.abc import Hashable
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from mfarm.core.decoding import decode
from mfarm.core.errors import InputError, suggest, unknown

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
# A wheel carries configs/ and prompts/ inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_VALUES = 100_000  # with every alias written out
MAX_CONFIG_DEPTH = 100
# No-break spaces, as copied from a web page, in the indent or after a key or dash.
_PASTED_SPACE = re.compile(r"^[ \xa0]*(?:-[ \xa0]+)?(?:[\w.-]+:[ \xa0]+)?", re.MULTILINE)


class Config(BaseModel):
    """Frozen, and refuses a key that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        # `missing:` with nothing after it means none, where none is the default.
        return {
            key: value
            for key, value in data.items()
            if value is not None
            or cls.model_fields[key].get_default(call_default_factory=True) not in ("", (), {})
        }


C = TypeVar("C", bound=Config)


class _StrictYamlLoader(yaml.SafeLoader):
    """Refuses repeated keys, of which YAML would silently keep the last, and aliases that multiply."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_CONFIG_DEPTH:
            raise InputError(f"is nested over {MAX_CONFIG_DEPTH} levels deep, the limit for a config.")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        pending, count = [node], 1
        while pending:
            inner = pending.pop()
            if isinstance(inner, yaml.CollectionNode):
                is_mapping = isinstance(inner, yaml.MappingNode)
                children = [part for pair in inner.value for part in pair] if is_mapping else inner.value
                pending += children
                count += len(children)
            if count > MAX_CONFIG_VALUES:
                raise InputError(
                    f"holds over {MAX_CONFIG_VALUES:,} values, counting what aliases repeat: the limit for a config."
                )
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} appears twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# Words stay as typed (`no`, `007`, `1:30`); pydantic converts them where a field wants another type.
_StrictYamlLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _tag, _pattern in {
    "bool": r"true|false|True|False",
    "int": r"0|-?[1-9][0-9]*",
    "float": r"-?(0|[1-9][0-9]*)\.([0-9]*[1-9]|0)",
}.items():
    _StrictYamlLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None
    )


def shipped_names(kind: str) -> list[str]:
    return sorted(path.stem for path in (SHIPPED / "configs" / kind).glob("*.yaml"))


def find_config(kind: str, name: str | Path, *, noun: str, beside: Path = Path()) -> Path:
    """The shipped config of that name, or else the file at that path."""
    if str(name) in shipped_names(kind):
        return SHIPPED / "configs" / kind / f"{name}.yaml"
    path = beside / Path(name).expanduser()
    if path.is_file() or path.suffix or len(Path(name).parts) > 1:
        return path
    raise InputError(f"{unknown(noun, str(name), shipped_names(kind))} Or give the path of a YAML file.")


def read_text(path: Path) -> str:
    """The text of a config or template, whatever encoding and line ends its editor gave it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, the limit for a config or template.")
    decoded = decode(data, source=path, fix="Save it as UTF-8.")
    if decoded.assumed_western:
        log.warning("%s is not UTF-8, so it was read as Windows-1252.", path)
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n")


def parse_yaml(text: str, *, source: object) -> Any:
    text = _PASTED_SPACE.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        return yaml.load(text, _StrictYamlLoader)
    except InputError as error:
        raise InputError(f"{source} {error}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        if "unhashable" in str(error.problem):
            hint = ' Put quotes around text that starts with a brace, as in "{{ name }}".'
        raise InputError(f"{source}{line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{source}: not valid YAML: {error}") from None


@cache
def _shipped_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), source=path)


def read_yaml(path: Path) -> dict[Any, Any]:
    is_shipped = path.is_relative_to(SHIPPED / "configs")
    data = deepcopy(_shipped_yaml(path)) if is_shipped else parse_yaml(read_text(path), source=path)
    if not isinstance(data, dict):
        raise InputError(f"{path} should hold `key: value` lines.")
    return data


def validate(kind: type[C], data: object, *, source: object) -> C:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_input=False)[:5]:
            where = ".".join(str(part) for part in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "path_type":
                message = "must be the path of a file or folder"
            problems.append(f"{where}: {message}" if where else message)
        raise InputError(f"{source}: {'; '.join(problems)}") from None


def load_config(kind: type[C], path: Path) -> C:
    return validate(kind, read_yaml(path), source=path)


def comma_separated(value: Any) -> Any:
    """Names from `a,b` or from a list of such; anything else is left for validation."""
    parts = [value] if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        return value
    return [name.strip() for part in parts for name in str(part).split(",") if name.strip()]
