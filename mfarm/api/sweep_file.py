"""A sweep file, expanded into the settings of its runs."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from mfarm.api.options import NOT_FOR_TUNING, TUNE, RunSettings
from mfarm.backends.registry import require_consent
from mfarm.core.config import Config
from mfarm.core.errors import InputError, listed
from mfarm.core.names import DEFAULT_LAYOUT
from mfarm.core.options import options_of

# Plural key → the option that it varies. These apply to local models only.
_LOCAL_AXES = {"dtypes": "dtype", "quantizations": "quantization", "adapters": "adapter"}
_UNSET = (None, "none", "auto")
_PATHS = ("cases", "template", "chat_template", "models_file")
_NAMES_OR_PATHS = ("task", "model", "variants", "columns", "adapter", "reader")
# The sweep sets these, or its command line does: a shared file must not be able to send cases away or run code.
_NOT_IN_FILE = ("out", "fresh", "reuse", "progress", "allow_remote", "allow_code")

Entry = dict[str, Any]
_TUNED = Path("tuned")  # stands for the adapter that the sweep trains; no value in a file equals it


class Cell(NamedTuple):
    settings: RunSettings
    tuning: Entry | None = None  # the keywords of `mfarm.tune` that make its adapter


class SweepFile(Config):
    description: str = ""
    models: list[Entry] = Field(min_length=1)
    tasks: list[Entry] = Field(min_length=1)
    tiers: list[str] | None = None  # all in one run, where they share their tokens
    layouts: list[str] = Field(default=[DEFAULT_LAYOUT], min_length=1)
    dtypes: list[str | None] = Field(default=[None], min_length=1)
    quantizations: list[str | None] = Field(default=[None], min_length=1)
    adapters: list[str | None] = Field(default=[None], min_length=1)
    tune: bool | Entry = False  # each local model also runs tuned, with these options of `mfarm tune`
    options: Entry = Field(default_factory=dict)

    @field_validator("models", "tasks", mode="before")
    @classmethod
    def _names_to_entries(cls, entries: Any, field: Any) -> Any:
        key = field.field_name.removesuffix("s")
        if not isinstance(entries, list):
            return entries
        entries = [entry if isinstance(entry, dict) else {key: entry} for entry in entries]
        if not all(isinstance(entry.get(key), str) for entry in entries):
            raise ValueError(f"each entry must be a name, or have the key {key!r}")
        return entries


def expand(study: SweepFile, *, path: Path, out: Path, extra: Entry) -> dict[str, Cell]:
    """The cells by name, those of one loaded model together. `extra` is laid over every one."""
    planned = []
    # So that base, tuned and hosted models all meet the same patients, and none that was tuned on.
    held_out = (
        {"split": "test"} if any(_tuning(study, entry, path) is not None for entry in study.models) else {}
    )
    for entry in study.models:
        for model_name, model in _models(study, entry, path, extra):
            for task, layout in product(_tasks(study, entry, path), study.layouts):
                task_name = task.get("name") or Path(task["task"]).stem
                words = [model_name, task_name, *([] if layout == DEFAULT_LAYOUT else [layout])]
                options = held_out | study.options | task | model
                if single := [key for key in ("tier", "layout") if key in options]:
                    raise InputError(
                        f"{path}: set `{single[0]}s` at the top of the file, in place of `{single[0]}`."
                    )
                options |= {"tier": study.tiers, "layout": layout}
                options.pop("name", None)
                if forbidden := [key for key in _NOT_IN_FILE if key in options]:
                    raise InputError(
                        f"{path}: {listed(forbidden)} cannot be set in a sweep file. See mfarm sweep --help."
                    )
                planned.append((_name(*words), (task | model).get("template"), options, entry, model_name))
    cells, taken = [], Counter(name.lower() for name, *_ in planned)
    for usual, template, options, entry, model_name in planned:
        # Only where it must, since a sweep resumes by its runs' names.
        name = _name(usual, Path(str(template)).stem) if template and taken[usual.lower()] > 1 else usual
        given = _beside(options, path.parent) | extra | {"out": out / name}
        tuning = None
        if given.get("adapter") is _TUNED:
            # One adapter serves every precision, so it is trained in none that only the grid names.
            folder = (
                out / "adapters" / _name(_entry_name(entry), name.removeprefix(_name(model_name)).lstrip("-"))
            )
            unshared = {
                *NOT_FOR_TUNING,
                "limit",
                "sample",
                *(set(_LOCAL_AXES.values()) - {*entry, *study.options}),
            }
            tuning = {key: given[key] for key in options_of(TUNE, unshared) if key in given}
            tuning |= _beside(_tuning(study, entry, path) or {}, path.parent) | {"out": folder}
            given["adapter"] = str(folder.resolve())
        cells.append((name, Cell(RunSettings.of(given, source=f"{path}, {name}"), tuning)))
    if twice := [name for name, count in Counter(name.lower() for name, _ in cells).items() if count > 1]:
        raise InputError(
            f"{path}: two runs would both be called {listed(twice)}. Give an entry its own `name`."
        )
    return dict(cells)


def _tuning(study: SweepFile, entry: Entry, path: Path) -> Entry | None:
    given = entry.get("tune", study.tune)
    if not isinstance(given, bool | dict) or (
        isinstance(given, dict) and given.keys() & {*_NOT_IN_FILE, "model"}
    ):
        raise InputError(
            f"{path}: `tune` takes true, false, or options of mfarm tune other than model and out."
        )
    return given if isinstance(given, dict) else {} if given else None


def _entry_name(entry: Entry) -> str:
    return str(entry.get("name") or Path(entry["model"]).name)


def _name(*words: object) -> str:
    return re.sub(r"[^\w.]+", "-", "-".join(map(str, words))).strip("-.")


def _tasks(study: SweepFile, entry: Entry, path: Path) -> list[Entry]:
    """An entry's `tasks` picks some by name, as for an adapter that was trained on one."""
    named = {task.get("name") or task["task"]: task for task in study.tasks}
    wanted = _as_list(entry.get("tasks", list(named)))
    if absent := [name for name in wanted if not isinstance(name, str) or name not in named]:
        raise InputError(f"{path}: {entry['model']} asks for {listed(absent)}, which `tasks` does not list.")
    return [task for task in study.tasks if (task.get("name") or task["task"]) in wanted]


def _models(study: SweepFile, entry: Entry, path: Path, extra: Entry) -> Iterator[tuple[str, Entry]]:
    """Each way of loading one entry's model, with its name."""
    model = {key: value for key, value in entry.items() if key not in (*_LOCAL_AXES, "tasks", "name", "tune")}
    name = _entry_name(entry)
    probe = _beside({"task": "", **study.options, **model}, path.parent) | extra
    found = RunSettings.of(probe, source=f"{path}, {name}").model()
    require_consent(found, extra.get("allow_code", False), source=path)
    if not found.options().keys() >= set(_LOCAL_AXES.values()):
        if local_only := [key for key in (*_LOCAL_AXES, "tune") if entry.get(key, False) is not False]:
            kind = "function" if found.abilities.runs_code else "service"
            raise InputError(f"{path}: {name} is a {kind}, so it takes no {listed(local_only)}.")
        yield name, model
        return
    axes = {
        option: [None] if option in model else _as_list(entry.get(key, getattr(study, key)))
        for key, option in _LOCAL_AXES.items()
    }
    if _tuning(study, entry, path) is not None and "adapter" not in model:
        axes["adapter"] = [*axes["adapter"], _TUNED]
    for values in product(*axes.values()):
        chosen = {option: value for option, value in zip(axes, values, strict=True) if value not in _UNSET}
        used = {option: value for option in axes if (value := (model | chosen).get(option)) not in _UNSET}
        varied = chosen if "name" in entry else used
        yield "-".join([str(name), *(Path(str(value)).name for value in varied.values())]), model | chosen


def _as_list(value: Any) -> list[Any]:
    return (value or [None]) if isinstance(value, list) else [value]


def _beside(options: Entry, folder: Path) -> Entry:
    """A path in the file is relative to the file."""
    moved = dict(options)
    for key, value in options.items():
        if isinstance(value, str) and value and key in (*_PATHS, *_NAMES_OR_PATHS):
            is_path = key in _PATHS or value.startswith((".", "~")) or value.endswith((".yaml", ".yml"))
            if (is_path or ".py:" in value) and not (key == "model" and "base_url" in options):
                moved[key] = str((folder / Path(value).expanduser()).resolve())
    return moved
