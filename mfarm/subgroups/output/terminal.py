"""An audit as tables of text."""

import io
import re
import shutil
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from mfarm.subgroups.notes import named_rows
from mfarm.subgroups.output.metrics import BEYOND_VERDICT, figure_text, metrics_of, title

_MOST_IN_FULL = 4
_FIGURE_WIDTH = 22
_Row = tuple[str, dict[str, Any] | None, dict[str, str]]  # a label, the part to count, and each metric's text


def audit_text(data: dict[str, Any]) -> str:
    # Names of groups and findings are users' text, never markup.
    text, width = io.StringIO(), max(shutil.get_terminal_size((110, 24)).columns, 60)
    console = Console(file=text, width=width, markup=False, highlight=False, emoji=False, force_jupyter=False)
    for block in _blocks(data, width):
        console.print(block)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" +$", "", text.getvalue(), flags=re.MULTILINE)).strip("\n")


def warning_text(warning: dict[str, Any]) -> str:
    ids = f" Ids: {named_rows(warning['ids'], warning['reasons'])}." if warning["ids"] else ""
    return f"Warning ({warning['code']}): {warning['message']}{ids}"


def _blocks(data: dict[str, Any], width: int) -> Iterator[Table | str]:
    grouped = {name: result for name, result in data["results"].items() if result["attributes"]}
    flat = {name: result["overall"] for name, result in data["results"].items() if name not in grouped}
    if flat:
        yield from _tables(
            [_row(name, part) for name, part in flat.items()], metrics_of(flat.values()), width
        )
    if data["audit"] == "classify" and len(grouped) > _MOST_IN_FULL:
        yield _overview(grouped)
        yield "For every group and metric, add --finding NAME, or use --csv, --json or --report.\n"
    else:
        for name, result in grouped.items():
            yield from _in_full(name, result, width)
    if data["settings"]["resamples"]:
        yield (
            f"In brackets: 95% intervals, from {data['settings']['resamples']:,} resamples of patients."
            + " A gap is the largest less the smallest group; * marks one that is more than chance, allowing for the "
            "number of gaps." * bool(grouped)
        )
    if data["audit"] == "classify":
        yield "The verdict reads AUC, TPR and TNR. The other metrics also move with a group's prevalence."
    yield from map(warning_text, data["warnings"])
    yield f"\n{data['verdict']['headline']}"
    yield from (f"- {sentence}" for sentence in data["verdict"]["details"])


def _in_full(name: str, result: dict[str, Any], width: int) -> Iterator[Table | str]:
    rows, after = [_row("All", result["overall"])], []
    for attribute, compared in result["attributes"].items():
        rows += [("", None, {}), (attribute, None, {})]
        rows += [_row(f"  {group}", part) for group, part in compared["groups"].items()]
        if compared["gaps"]:
            rows.append(
                ("  Gap", None, {metric: figure_text(gap) for metric, gap in compared["gaps"].items()})
            )
            rows.append(
                ("  Worst group", None, {m: worst["group"] for m, worst in compared["worst"].items()})
            )
        after += [
            f"In no gap: {attribute} {group}, which has {part['skipped']}."
            for group, part in compared["groups"].items()
            if part["skipped"]
        ]
        after += [
            f"{title(key)} by {attribute}: {figure_text(entry)}" for key, entry in compared["summary"].items()
        ]
    details = "".join(
        f"; {key} {value:.6g}" for key, value in result["details"].items() if isinstance(value, int | float)
    )
    yield f"\n{name}{details}"
    yield from _tables(rows, metrics_of([result["overall"]]), width)
    yield "\n".join(after) + "\n"


def _row(label: str, part: dict[str, Any]) -> _Row:
    return label, part, {metric: figure_text(entry) for metric, entry in part["metrics"].items()}


def _tables(rows: list[_Row], metrics: list[str], width: int) -> Iterator[Table]:
    """As many metrics side by side as fit. The first table also has the counts."""
    counts = [
        key for key in ("n", "patients", "positives") if any(p and p[key] is not None for _, p, _ in rows)
    ]
    labels = min(max(len(label) for label, _, _ in rows), 30) + 3
    while metrics or counts:
        fit = max((width - labels - sum(max(len(key), 6) + 1 for key in counts)) // _FIGURE_WIDTH, 1)
        shown, metrics = metrics[:fit], metrics[fit:]
        table = _table("", *map(str.capitalize, counts), *map(title, shown))
        for column in table.columns[1 : 1 + len(counts)]:
            column.justify = "right"
        for label, part, texts in rows:
            sizes = (f"{part[key]:,}" if part and part[key] is not None else "" for key in counts)
            table.add_row(label, *sizes, *(texts.get(metric, "") for metric in shown))
        yield table
        counts = []


def _overview(results: dict[str, Any]) -> Table:
    table = _table("Finding", "AUC", "By", "AUC gap", "Worst", "Other gaps")
    for name, result in results.items():
        first = [name, figure_text(result["overall"]["metrics"].get("auc"))]
        for attribute, compared in result["attributes"].items():
            gaps, worst = compared["gaps"], compared["worst"].get("auc", {})
            also = [
                f"{title(m)}*"
                for m, gap in gaps.items()
                if gap["significant"] and m not in ("auc", *BEYOND_VERDICT)
            ]
            table.add_row(
                *first, attribute, figure_text(gaps.get("auc")), worst.get("group", "-"), " ".join(also)
            )
            first = ["", ""]
    for column in table.columns[:3:2]:  # a figure can wrap before its interval, but a name cannot
        column.min_width = min(max(len(str(cell)) for cell in column.cells), 18)
    return table


def _table(*headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 0), pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    return table
