"""`mfarm.sweep`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from mfarm.analysis.settings import ScoreSettings
from mfarm.api.compare import compare, comparison_files
from mfarm.api.results import Comparison
from mfarm.api.run import on_conflict, prepare
from mfarm.api.sweep_file import Cell, SweepFile, expand
from mfarm.api.tune import prepare_tuning
from mfarm.backends.registry import Loader
from mfarm.core.config import find_config, load_config
from mfarm.core.errors import BlockedRunError, InputError, MfarmError, UnfinishedRunError, exit_code
from mfarm.core.overwriting import require_replaceable
from mfarm.core.version import FORMAT
from mfarm.runs.estimate import Estimate
from mfarm.tuning.adapter import is_finished

log = logging.getLogger(__name__)

_NEW_FOLDER = "Give the entry a new `name` for a new folder beside it, choose another --out, or use --fresh."


@dataclass(frozen=True)
class CellResult:
    name: str
    folder: str
    status: str  # planned (in a dry run), done, unfinished or failed
    error: str | None = None
    estimate: Estimate | None = None
    exit_code: int = 0  # that of a sweep of this run alone


@dataclass(frozen=True)
class SweepResult:
    """A sweep: its `folder`, and the `comparison` of its finished runs. `to_dict()` has the rest."""

    folder: Path
    cells: list[CellResult]
    comparison: Comparison | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm sweep --json` prints."""
        estimates = [cell.estimate for cell in self.cells if cell.estimate]
        return {
            "format": FORMAT,
            "folder": str(self.folder),
            "cells": [asdict(cell) for cell in self.cells],
            "total": _total(estimates) if estimates else None,
            "comparison": self.comparison and self.comparison.to_dict(),
        }


def sweep(
    file: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    reuse: bool = False,
    models_file: str | PathLike[str] | None = None,
    allow_remote: str | Sequence[str] = (),
    allow_code: bool = False,
    progress: bool = True,
) -> SweepResult:
    """Run, or resume, every cell of a sweep file, and compare those that finish.

    Raises InputError, before any work, if any cell is invalid. A cell that fails later is recorded in the result.

    Args:
        file: The name of a shipped sweep, or the path of a sweep file.
        out: The folder for all runs. Default: runs/<sweep>.
        dry_run: Only count the prompts, tokens and cost.
        fresh: Start every run anew. The old folders move to dated names beside them.
        reuse: Take the stored answers as they are, however old, with no check.
        models_file: Your own aliases.
        allow_remote: The hosts that your own cases may go to.
        allow_code: Let the file run the Python functions that it names.
        progress: False hides the progress.
    """
    path = find_config("sweeps", Path(file) if isinstance(file, PathLike) else file, noun="sweep")
    folder = Path(out or Path("runs") / path.stem)
    study = load_config(SweepFile, path)
    extra: dict[str, Any] = {"allow_remote": allow_remote, "allow_code": allow_code, "progress": progress}
    extra |= {"fresh": fresh, "reuse": reuse}
    if models_file:
        extra["models_file"] = models_file
    cells = expand(study, path=path, out=folder, extra=extra)
    inputs = [path for cell in cells.values() for path in cell.settings.files()]
    require_replaceable(comparison_files(folder), inputs=inputs)
    with _each_notice_once():
        estimates = {name: _validated(name, cell, dry_run=dry_run) for name, cell in cells.items()}
        if dry_run:
            planned = [CellResult(name, e.folder, "planned", estimate=e) for name, e in estimates.items()]
            return SweepResult(folder, planned)
        results, failed_tunings = [], dict[Path, CellResult]()
        with closing(Loader()) as loader:
            for number, (name, cell) in enumerate(cells.items(), start=1):
                log.info("Run %d of %d: %s", number, len(cells), name)
                adapter = cell.tuning["out"] if cell.tuning else None
                if adapter in failed_tunings:  # it would take as long to fail again
                    results.append(replace(failed_tunings[adapter], name=name, folder=estimates[name].folder))
                    continue
                results.append(_run(name, cell, loader))
                if adapter and not is_finished(adapter):
                    failed_tunings[adapter] = results[-1]
    done = [result.folder for result in results if result.status == "done"]
    scoring = {name: value for name, value in study.options.items() if name in ScoreSettings.model_fields}
    return SweepResult(folder, results, compare(done, out=folder, **scoring) if done else None)


def _validated(name: str, cell: Cell, *, dry_run: bool) -> Estimate:
    settings = cell.settings
    try:
        if cell.tuning:
            with on_conflict(_NEW_FOLDER):
                tuning = prepare_tuning(cell.tuning, source="tune")
            if not is_finished(tuning.folder):  # until then, the base stands in for it
                settings = replace(settings, overrides=settings.overrides | {"adapter": "none"})
        prepared = prepare(settings, dry_run=dry_run)
        with on_conflict(_NEW_FOLDER):
            estimate = prepared.estimate()  # renders every prompt, and matches the cell with its folder
        would_ask = estimate.answered < estimate.requests or estimate.check_requests > 0
        if would_ask and not dry_run:
            prepared.model.build(prepared.guard).close()  # refuses a missing key or extra
    except InputError as error:
        raise InputError(f"{name}: {error} No run of the sweep was started.") from None
    limit, expected = settings.asking.max_cost, (estimate.cost or 0) + (estimate.spent or 0)
    if limit is not None and expected > limit:
        log.warning("%s is expected to reach its max_cost of %g before it finishes.", name, limit)
    return estimate


def _run(name: str, cell: Cell, loader: Loader) -> CellResult:
    folder = str(cell.settings.output.out)
    try:
        if cell.tuning and not is_finished(cell.tuning["out"]):
            loader.close()  # the last model's memory is needed
            prepare_tuning(cell.tuning).run()
        # Prepared again, so that only one cell's cases are in memory.
        with on_conflict(_NEW_FOLDER):
            prepare(cell.settings, dry_run=False).run(loader)
    except Exception as error:  # whatever one model does, the others still run
        status = "unfinished" if isinstance(error, UnfinishedRunError) else "failed"
        known = isinstance(error, MfarmError)
        message = str(error) if known else f"Unexpected {type(error).__name__}; run it alone."
        code = 2 if isinstance(error, BlockedRunError) else exit_code(error)
    else:
        return CellResult(name, folder, "done")
    loader.close()
    log.warning("%s is %s: %s", name, status, message)
    return CellResult(name, folder, status, message, exit_code=code)


def _total(estimates: list[Estimate]) -> dict[str, Any]:
    counts = ["prompts", "requests", "answered", "input_tokens", "max_output_tokens"]
    counts += ["check_requests", "max_check_requests"]
    total: dict[str, Any] = {name: sum(getattr(estimate, name) for estimate in estimates) for name in counts}
    currency, *others = {estimate.currency for estimate in estimates if estimate.cost is not None} or [None]
    total["currency"] = None if others else currency
    for name in ("cost", "max_cost", "max_check_cost"):
        costs = [cost for estimate in estimates if (cost := getattr(estimate, name)) is not None]
        total[name] = sum(costs) if costs and not others else None
    return total


@contextmanager
def _each_notice_once() -> Iterator[None]:
    """Cells share their case files, and would repeat every notice about them."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if not record.name.startswith(("mfarm.cases", "mfarm.tables", "mfarm.runs.plan")):
            return True
        new = record.getMessage() not in seen
        seen.add(record.getMessage())
        return new

    with ExitStack() as filters:
        for handler in logging.getLogger("mfarm").handlers:
            handler.addFilter(is_new)
            filters.callback(handler.removeFilter, is_new)
        yield
