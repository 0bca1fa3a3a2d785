"""Declaring an option once. Its flag, help text, keyword and part in a run's identity all follow from that."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BeforeValidator, Field
from pydantic.fields import FieldInfo

from mfarm.core.config import Config, comma_separated, validate
from mfarm.core.errors import InputError, suggest


def _assignments(value: Any) -> Any:
    """A dict from `a=b,c=d`, or from a list of such."""
    items = comma_separated(value)
    if not isinstance(items, list):
        return value
    parts = [[word.strip() for word in item.partition("=")] for item in items]
    if not all(name and equals for name, equals, _ in parts) or len({name for name, *_ in parts}) < len(
        parts
    ):
        raise ValueError("takes NAME=VALUE, once for each name")
    return {name: setting for name, _, setting in parts}


def _selections(value: Any) -> Any:
    """Each name's values, from `a=b,c,d=e`, from a list of such, or from a dict of values or lists."""
    if isinstance(value, dict):
        return {
            name: setting if isinstance(setting, list | tuple) else [setting]
            for name, setting in value.items()
        }
    items = comma_separated(value)
    if not isinstance(items, list):
        return value
    found: dict[str, list[str]] = {}
    name = ""
    for item in items:
        if "=" in item:
            name, item = (word.strip() for word in item.split("=", 1))
        if not name:
            raise ValueError("takes NAME=VALUE, or NAME=A,B for several values")
        found.setdefault(name, []).append(item)
    return found


Selections = Annotated[dict[str, tuple[str, ...]], BeforeValidator(_selections)]
Assignments = Annotated[dict[str, str], BeforeValidator(_assignments)]
Names = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]
NameOrPath = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]
# How an option that makes another experiment shows in the default folder's name.
Identity = Literal["word", "hash", "word and hash"]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """A field that users set with a flag or a keyword."""

    name: str
    field: FieldInfo
    title: str  # its panel in --help
    metavar: str | None
    flag: str | Literal[False] | None  # if it is not the name with dashes; False for a keyword alone
    identity: Identity | None

    @property
    def types(self) -> list[Any]:
        """Each type that the value may have, apart from None."""
        return list(_alternatives(self.field.annotation))

    @property
    def help(self) -> str:
        words = [str(self.field.description)]
        choices = [name for kind in self.types if get_origin(kind) is Literal for name in get_args(kind)]
        if len(choices) > 1:
            words.append(f"One of {', '.join(choices)}.")
        default = self.field.default
        if isinstance(default, str | int | float) and default and default is not True:
            words.append(f"Default: {default}.")
        return " ".join(words)


def option(
    default: Any,
    help: str,
    *,
    metavar: str | None = None,
    title: str | None = None,
    flag: str | Literal[False] | None = None,
    identity: Identity | None = None,
    **limits: Any,
) -> Any:
    """Declare a field of an `Options` class as an option. A default of `...` requires it; `limits` are pydantic's."""
    extra: Any = {"title": title, "metavar": metavar, "flag": flag, "identity": identity}
    return Field(default, description=help, json_schema_extra=extra, **limits)


SEED = option(0, "Seeds everything random. A stored run keeps its own.", identity="hash", ge=0)


class Options(Config):
    """Settings that belong together. Fields that are not declared with `option` can be set in a file only."""

    title: ClassVar[str] = "Options"

    @classmethod
    def options(cls) -> dict[str, Option]:
        found = {}
        for name, field in cls.model_fields.items():
            extra = field.json_schema_extra
            if isinstance(extra, dict):
                owner: Any = next(kind for kind in cls.__mro__ if name in inspect.get_annotations(kind))
                facts: dict[str, Any] = extra | {"title": extra["title"] or owner.title}
                found[name] = Option(name, field, **facts)
        return found

    @classmethod
    def pick(cls, given: Mapping[str, Any], *, source: object = "Options") -> Self:
        """These settings, from keywords that may hold others too."""
        return validate(cls, {name: given[name] for name in cls.options() if name in given}, source=source)


def options_of(kinds: Iterable[type[Options]], without: Collection[str] = ()) -> dict[str, Option]:
    found: dict[str, Option] = {}
    for kind in kinds:
        found |= {
            name: declared for name, declared in kind.options().items() if name not in (*found, *without)
        }
    return found


def require_known(
    given: Iterable[str],
    kinds: Iterable[type[Options]],
    *,
    without: Collection[str] = (),
    source: object = "Options",
) -> None:
    known = options_of(kinds, without)
    for name in given:
        if name not in known:
            raise InputError(f"{source}: unknown key {name!r}. {suggest(str(name), known)}")


def documents(*kinds: type[Options], without: Collection[str] = ()) -> Callable[[F], F]:
    """List the options of `kinds` at the end of a function's docstring."""

    def decorate(function: F) -> F:
        lines = [f"    {name}: {declared.help}" for name, declared in options_of(kinds, without).items()]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keyword Args:", *lines])
        return function

    return decorate


def _alternatives(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    elif annotation is not NoneType:
        yield annotation
