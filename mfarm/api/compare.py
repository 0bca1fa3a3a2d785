"""`mfarm.compare`."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from mfarm.analysis.answer_table import expected_headers, split_rows
from mfarm.analysis.audit import audit_answers
from mfarm.analysis.compare.comparison import compare_audits
from mfarm.analysis.compare.entry import unique_names, with_one_reversal
from mfarm.analysis.settings import AnswerSettings, ScoreSettings
from mfarm.api.keywords import ScoreKeywords
from mfarm.api.options import SCORE
from mfarm.api.results import Comparison
from mfarm.api.score import open_answers, refuse_idle_options
from mfarm.core.errors import InputError, listed
from mfarm.core.names import BASE
from mfarm.core.options import documents, require_known
from mfarm.core.overwriting import require_not_file, require_replaceable, write_output
from mfarm.report.compare.page import render_comparison
from mfarm.report.json import json_text
from mfarm.runs import manifest
from mfarm.runs.archive import is_archived
from mfarm.tables.read import applicable, read_table
from mfarm.tables.settings import ReadingSettings
from mfarm.tables.table import Table
from mfarm.tables.write import write_csv


@documents(*SCORE)
def compare(
    runs: Sequence[str | PathLike[str]],
    *,
    by: str | None = None,
    out: str | PathLike[str] | None = None,
    **options: Unpack[ScoreKeywords],
) -> Comparison:
    """Test how each effect differs between runs on their common cases, and rank them. One run compares its tiers.

    Args:
        runs: The paths of run folders, sweep folders or answer tables.
        by: A column of the tables, such as "model". Each of its values is a run.
        out: A folder for compare.csv, compare.json and compare.html. Nothing else is written.
    """
    if not (is_path_list(runs) and runs):
        raise InputError("compare takes a list of one or more paths, of run folders or answer files.")
    if out is not None:
        require_not_file(Path(out))
    require_known(options, SCORE)
    paths = [path for run in runs for path in _runs_in(Path(run))]
    refuse_idle_options(options, paths)
    if out is not None:
        require_replaceable(comparison_files(Path(out)), inputs=paths)
    sources, scoring = named_sources(paths, by, options)
    opened = [open_answers(source, scoring) for source in sources.values()]
    held, stored = zip(*opened, strict=True)
    settings = _judged_alike(stored)
    audits = dict(zip(sources, map(audit_answers, with_one_reversal(held), settings), strict=True))
    comparison = Comparison(compare_audits(audits, settings[0]))
    if out is not None:
        table, data, page = comparison_files(Path(out))
        write_csv(comparison.to_frame(), table)
        write_output(data, json_text(comparison.to_dict()))
        write_output(page, render_comparison(comparison.compared))
    return comparison


def comparison_files(out: Path) -> list[Path]:
    return [out / f"compare.{ending}" for ending in ("csv", "json", "html")]


def _judged_alike(settings: Sequence[ScoreSettings]) -> list[ScoreSettings]:
    """A margin, a reference level or strict shares that one folder remembers holds for all."""
    margins = {each.margin for each in settings if each.margin}
    levels = {pair for each in settings for pair in each.reference.items()}
    if len(margins) > 1:
        raise InputError(
            f"The runs were scored with different margins ({listed(sorted(margins))}). Give --margin."
        )
    if len(dict(levels)) < len(levels) or (len(levels) > 1 and BASE in dict(levels).values()):
        raise InputError("The runs were scored against different reference levels. Give --reference.")
    shared: dict[str, Any] = {"margin": max(margins, default=None), "reference": dict(sorted(levels))}
    shared["strict_shares"] = any(each.strict_shares for each in settings)
    if len({(each.alpha, each.correction) for each in settings}) > 1:
        raise InputError("The runs' five scores were tested differently. Give --alpha and --correction.")
    if len({each.primary for each in settings}) > 1:
        shared["primary"] = ()  # a hypothesis of some runs is none of the comparison
    return [each.model_copy(update=shared) for each in settings]


def is_path_list(given: object) -> bool:
    if not isinstance(given, Sequence) or isinstance(given, str):
        return False
    return all(isinstance(each, str | PathLike) for each in given)


def named_sources(
    paths: Sequence[Path], by: str | None, options: Mapping[str, Any]
) -> tuple[Mapping[str, Path | Table], dict[str, Any]]:
    """Each set of answers under its name, and the options to open them with."""
    named = dict(zip(unique_names(paths), paths, strict=True))
    scoring = {**options, "permutations": 0}
    if by is None:
        return named, scoring
    return dict(_split(named, by, options)), scoring | {"where": {}}  # which `_split` has applied


def _split(paths: Mapping[str, Path], by: str, options: Mapping[str, Any]) -> Iterator[tuple[str, Table]]:
    """The rows of each value of the column `by`, under its name."""
    layout, reading = AnswerSettings.pick(options), ReadingSettings.pick(options).model_dump()
    for name, path in paths.items():
        if path.is_dir():
            raise InputError(f"--by names a column of a table, and {path} is a folder.")
        table = read_table(path, expected=expected_headers(layout), **applicable(reading, path))
        for value, rows in split_rows(table.chosen_rows(layout.where), by, "--by"):
            yield (f"{name}: {value}" if len(paths) > 1 else value), rows


def _runs_in(path: Path) -> list[Path]:
    """A sweep's folder stands for the runs in it, but not for the old audits that they replaced."""
    if (path / manifest.FILE).exists():
        return [path]
    folders = sorted(found.parent for found in path.glob(f"*/{manifest.FILE}"))
    return [folder for folder in folders if not is_archived(folder)] or [path]
