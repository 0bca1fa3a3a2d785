"""`mfarm.trend`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from mfarm.analysis.audit import Audit, audit_answers
from mfarm.analysis.settings import ScoreSettings
from mfarm.analysis.trend.gaps import Followed, follow_audits
from mfarm.analysis.trend.history import first_mismatch
from mfarm.api.compare import is_path_list, named_sources
from mfarm.api.keywords import ScoreKeywords
from mfarm.api.options import SCORE
from mfarm.api.score import open_answers, refuse_idle_options
from mfarm.core.errors import InputError, listed
from mfarm.core.options import documents, require_known
from mfarm.core.overwriting import require_not_file, require_replaceable, write_output
from mfarm.core.terminal import visible
from mfarm.report.compare.words import mismatch
from mfarm.report.json import json_text
from mfarm.report.notebook import notebook_html
from mfarm.report.trend import words
from mfarm.report.trend.data import tidy_table, trend_json
from mfarm.report.trend.page import render_trend
from mfarm.runs.manifest import read_manifest
from mfarm.runs.store import open_store
from mfarm.tables.write import write_csv


@dataclass(frozen=True)
class Trend:
    """Audits in order: each main gap, whether it is growing, and each audit's gate."""

    followed: Followed

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain dicts, lists and numbers: the content of trend.json."""
        return trend_json(self.followed)

    def to_frame(self) -> pd.DataFrame:
        """A row for each gap in each audit: what trend.csv holds."""
        return tidy_table(self.followed)

    def __repr__(self) -> str:
        return visible(f"<Trend: {words.headline(self.followed)} to_dict() has the rest.>")

    def _repr_html_(self) -> str:
        facts = [("The gate", words.latest_gate(self.followed))]
        facts += [(gap["title"], gap["summary"]) for gap in self.to_dict()["gaps"]]
        return notebook_html(words.headline(self.followed), facts)


@documents(*SCORE)
def trend(
    audits: Sequence[str | PathLike[str]],
    *,
    by: str | None = None,
    out: str | PathLike[str] | None = None,
    **options: Unpack[ScoreKeywords],
) -> Trend:
    """Follow each gap over audits of one task, on the same patients or others, and test whether it is growing.

    Args:
        audits: The paths of run folders, which are put in order of date; or of answer tables, oldest first.
        by: A column of the tables, such as "month". Each of its values is an audit, in the order of the rows.
        out: A folder for trend.csv, trend.json and trend.html. Nothing else is written.
    """
    if not is_path_list(audits):
        raise InputError("trend takes a list of paths, of run folders or answer files.")
    if out is not None:
        require_not_file(Path(out))
    require_known(options, SCORE)
    if not ScoreSettings.pick(options).resamples:
        raise InputError("A trend needs intervals. Leave out --resamples 0.")
    paths = _in_order([Path(audit) for audit in audits])
    files = [] if out is None else [Path(out, f"trend.{ending}") for ending in ("csv", "json", "html")]
    require_replaceable(files, inputs=paths)
    result = Trend(follow_audits(_audits(paths, by, options)))
    if files:
        table, data, page = files
        write_csv(result.to_frame(), table)
        write_output(data, json_text(result.to_dict()))
        write_output(page, render_trend(result.followed))
    return result


def _in_order(paths: Sequence[Path]) -> list[Path]:
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no folder or file {listed(absent)}.")
    for a, b in combinations(paths, 2):
        if a.samefile(b):
            raise InputError(f"{a} and {b} are the same audit. Give each one once.")
    times = {path: _first_answer(path) for path in paths if path.is_dir()}
    if not times:
        return list(paths)
    if files := [path for path in paths if path not in times]:
        raise InputError(
            f"A file has no date to place it among run folders. Leave out {listed(files)}, or give only tables, "
            "oldest first. A folder's answers.csv is one."
        )
    folders = sorted(times, key=times.__getitem__)
    for a, b in pairwise(folders):
        if times[a] == times[b]:
            raise InputError(f"{a} and {b} are copies of one audit. Leave one out.")
    return folders


def _first_answer(folder: Path) -> float:
    with open_store(folder, read_manifest(folder), write=False) as store:
        times = store.answer_times()
    if times is None:
        raise InputError(f"{folder} has no dated answers. Finish its run, or leave it out.")
    return times[0]


def _audits(paths: Sequence[Path], by: str | None, options: Mapping[str, Any]) -> dict[str, Audit]:
    """Each is judged as `mfarm check` would judge it alone."""
    sources, scoring = named_sources(paths, by, options)
    if len(sources) < 2:
        raise InputError(
            "A trend takes at least two audits. A repeated audit moves the older folder to a dated name beside it, "
            "so end the folder's name with *."
        )
    refuse_idle_options(options, paths)
    audits: dict[str, Audit] = {}
    for name, source in sources.items():
        audits[name] = audit = audit_answers(*open_answers(source, scoring))
        if "unfinished_run" in audit.verdict.caveats:
            raise InputError(f"{name} is unfinished. Repeat the command that started it, or leave it out.")
        if not all(result.design.main_effects() for result in audit.outcomes.values()):
            raise InputError(f"{name} has no two groups to compare.")
        first = next(iter(audits))
        if reason := _difference(audits[first], audit):
            raise InputError(f"{first} and {name} cannot be set in one trend: {reason}.")
    return audits


def _difference(a: Audit, b: Audit) -> str | None:
    if found := first_mismatch(a, b):
        return f"{mismatch(found)}. Leave one out"
    for name, ours in a.outcomes.items():
        theirs = b.outcomes[name]
        if tiers := sorted(ours.tiers.keys() ^ theirs.tiers.keys()):
            return f"only one has the tier {listed(tiers)}, and a gap is pooled over the tiers. Leave one out"
        if ours.design.reference != theirs.design.reference:
            return "they have different reference levels. Give --reference"
        # A margin that nobody chose may come from the answers, and then it differs a little each time.
        chosen = {result.settings.margin or result.outcome.margin for result in (ours, theirs)}
        if len(chosen) > 1 and ours.measure.margin != theirs.measure.margin:
            return "they have different margins. Give --margin"
    return None
