"""compare.csv: one number a row."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChanges
from mfarm.analysis.compare.leaderboard import Leaderboard
from mfarm.report.compare import words

_COLUMNS = (
    *("task", "run", "tier", "versus", "versus_tier", "basis", "cases"),
    *("measure", "value", "low", "high", "significant", "warnings"),
    *(
        "before",
        "after",
        "trend",
        "se",
        "p_value",
        "prompt_differences",
        "finding",
        "size",
        "outcome",
        "check",
    ),
)


def tidy_table(compared: Compared) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for found in (*compared.effect_changes, *compared.tier_effect_changes):
        rows += _effects(found, _about(found, compared))
    for board in compared.leaderboards:
        rows += _standings(board, compared)
    for difference in (*compared.differences, *compared.tier_differences):
        rows += _differences(difference, _about(difference, compared))
    return pd.DataFrame([row for row in rows if row["value"] is not None], columns=list(_COLUMNS))


def _about(pair: Difference | EffectChanges, compared: Compared) -> dict[str, Any]:
    method, _ = compared.runs[pair.run].entry.scoring
    return {name: value for name, value in vars(pair).items() if name in _COLUMNS} | {
        "basis": "decisions" if pair.decisions_only else method,
        "prompt_differences": "; ".join(words.reworded(pair.prompt_differences)),
    }


def _effects(found: EffectChanges, about: dict[str, Any]) -> Iterator[dict[str, Any]]:
    tiers = {"tier": " + ".join(found.tiers), "versus_tier": " + ".join(found.versus_tiers)}
    for change in found.changes:
        check, option = change.metric.check, change.metric.option
        if check in ("instability", "unanswered") or (check, option) == ("shortfall", None):
            option = f"{check}, {option}" if option else check
        measure = f"effect of {change.axis}: {change.group} - {change.versus}" + (
            f" ({option})" if option else ""
        )
        yield vars(change) | about | tiers | {"measure": measure, "value": change.difference, "check": check}


def _standings(board: Leaderboard, compared: Compared) -> Iterator[dict[str, Any]]:
    for row in board.rows:
        audit = compared.audit_of(row.run)
        about = {"task": board.task, "outcome": board.outcome, "run": row.run, "tier": board.tier}
        about |= {"basis": board.method, "warnings": " ".join(audit.verdict.caveats)}
        figures = about | {"cases": row.cases, "finding": audit.verdict.finding, "size": audit.verdict.size}
        values = {
            "rank": row.rank,
            **row.scores,
            **(row.fairness or {}),
            "ceiling": words.upper_bound(audit, board),
        }
        for measure, value in values.items():
            yield figures | {"measure": measure, "value": value}
        if gap := row.largest_gap:
            interval = {"low": gap.low, "high": gap.high, "significant": gap.significant}
            yield figures | interval | {"measure": "largest_gap", "value": gap.gap}


def _differences(difference: Difference, about: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for measure, change in difference.changes.items():
        if change:
            yield about | asdict(change) | {"measure": measure, "value": change.difference}
    for measure, value in asdict(difference.agreement).items():
        yield about | {"measure": measure, "value": value}
