"""A hash of the source files of a user's function."""

import ast
import inspect
import linecache
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mfarm.core.names import short_hash

PREFIX = "source-"  # folders of earlier releases hold another kind of hash, which has none


def source_hash(function: Any, named_in: Path | None = None) -> str | None:
    """Covers the function's file, the file that it was `named_in`, and the user's files that those import.

    None if it has no source, as when it was typed at a prompt.
    """
    defined_in = _file_of(function)
    waiting = [Path(file) for file in (defined_in, named_in) if file]
    texts: dict[Path, bytes] = {}
    while waiting:
        file = waiting.pop()
        if file in texts:
            continue
        if file.is_file():
            texts[file] = file.read_bytes()
            waiting.extend(_imported_files(file, texts[file]))
        else:  # a notebook's cell
            texts[file] = "".join(linecache.getlines(str(file))).encode()
    if not any(texts.values()):
        return None
    return PREFIX + short_hash(sorted(set(texts.values())))


def _file_of(function: Any) -> str | None:
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = inspect.unwrap(type(function).__call__)
    with suppress(TypeError):  # not written in Python
        return inspect.getfile(function)
    return None


def _imported_files(file: Path, text: bytes) -> Iterator[Path]:
    """Those beside the file or its package. An installed library is not followed."""
    if {"site-packages", "dist-packages"} & set(file.parts):
        return
    if file.is_relative_to(sysconfig.get_path("stdlib")):
        return
    folders = file.resolve().parents
    root = next((folder for folder in folders if not (folder / "__init__.py").exists()), folders[0])
    for level, module in _imports(text):
        parts = [part for part in module.split(".") if part]
        if parts[0] == "mfarm" or level > len(folders):
            continue
        bases = [folders[level - 1]] if level else [root, folders[0], Path.cwd()]
        for path in (base.joinpath(*parts[: end + 1]) for base in bases for end in range(len(parts))):
            yield from filter(Path.is_file, [path.with_suffix(".py"), path / "__init__.py"])


def _imports(text: bytes) -> Iterator[tuple[int, str]]:
    """The number of leading dots and the dotted name of each import, even one inside a function."""
    with suppress(SyntaxError, ValueError):  # a broken file still counts by its text
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
