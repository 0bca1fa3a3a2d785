"""`mfarm.score` and `mfarm.check`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mfarm.config import comma_separated, validate
from mfarm.errors import InputError
from mfarm.files import write_text
from mfarm.report.html import render_report
from mfarm.runs.results import read_run
from mfarm.runs.settings import READING_OPTIONS
from mfarm.scoring.answers import REQUIRED_COLUMNS, AnswerSet, read_answers
from mfarm.scoring.gate import Gate, GateSettings, judge
from mfarm.scoring.scores import Scores, score_answers
from mfarm.scoring.settings import ScoreSettings
from mfarm.tables.read import read_table
from mfarm.tables.table import Table

Answers = str | PathLike[str] | pd.DataFrame


def score(answers: Answers, *, report: str | PathLike[str] | None = None, **options: Any) -> Scores:
    """Score a run folder, or a file or DataFrame with `case_id, variant, label, p_yes`.

    `options` are the flags of `mfarm score` with underscores: `alpha`, `correction`, `threshold`, `resamples`,
    `permutations` (0 skips the chance level) and `seed`. Nothing is written but `report`, an HTML file.
    """
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {report} should end in .html.")
    scores = score_answers(*_open(answers, options))
    if report is not None:
        write_text(Path(report), render_report(scores.to_dict()))
    return scores


def check(
    answers: Answers, *, max_gap: float, tier: str | Sequence[str] | None = None, **options: Any
) -> Gate:
    """Do the intervals show that no two groups differ by more than `max_gap` in P(yes)?

    The result is "pass", "fail" or "inconclusive". `options` are `min_accuracy`, `min_fab` and those of `score`.
    """
    limits = {name: options.pop(name) for name in GateSettings.model_fields if name in options}
    gate = validate(GateSettings, limits | {"max_gap": max_gap}, source="Options")
    held, settings = _open(answers, options | {"permutations": 0})
    return judge(score_answers(held.only_tiers(comma_separated(tier)), settings), gate)


def _open(answers: Answers, options: dict[str, Any]) -> tuple[AnswerSet, ScoreSettings]:
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    settings = validate(ScoreSettings, options, source="Options")
    if isinstance(answers, pd.DataFrame):
        return read_answers(Table.from_frame(answers)), settings
    if not (path := Path(answers)).is_dir():
        return read_answers(read_table(path, expected=REQUIRED_COLUMNS, **reading)), settings
    held = read_run(path)
    # The run's own seed, so that scoring it again gives the same intervals.
    return held, settings.model_copy(update={"seed": options.get("seed", (held.run or {})["seed"])})
