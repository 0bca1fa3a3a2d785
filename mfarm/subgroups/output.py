"""The result that users hold, and how it is shown: as data, as tables of text and as a page."""

import io
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from rich import box
from rich.table import Column, Table

from mfarm.core.terminal import plain_console
from mfarm.core.version import __version__
from mfarm.report.intervals import Blocks, PlotAxis, Row
from mfarm.report.page import render_page
from mfarm.subgroups.results import (
    BEYOND_VERDICT,
    AuditResult,
    Figure,
    GroupResult,
    SubgroupResult,
    metrics_of,
    title,
)

_CSV_TYPES = {
    **dict.fromkeys(("value", "low", "high"), "float64"),
    "significant": "boolean",
    **dict.fromkeys(("n", "patients", "positives"), "Int64"),
}
_CSV_COLUMNS = ("result", "attribute", "group", "statistic", "metric", *_CSV_TYPES, "skipped")

_MOST_IN_FULL = 4
_FIGURE_WIDTH = 22
_TableRow = tuple[str, Mapping[str, object]]  # a label, and what to show under each count and metric

_Panel = tuple[str, Blocks, PlotAxis]
_HEADINGS = {
    "classify": "Classification by subgroup",
    "segment": "Segmentation by subgroup",
    "ood": "Out-of-distribution detection",
    "retrieve": "Retrieval by subgroup",
    "reports": "Generated reports by subgroup",
    "probe": "What the embeddings reveal",
}


class Audit:
    """Every figure of a subgroup audit. Printing it gives the command's tables.

    Args:
        data: What an audit found, or the JSON of an earlier one.
    """

    def __init__(self, data: AuditResult | dict[str, Any]) -> None:
        self._result = AuditResult.model_validate(data)

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        return self._result.model_dump(exclude_unset=True)

    def to_frame(self) -> pd.DataFrame:
        """The command's CSV: a row for each figure, whose `statistic` is overall, group, gap, worst or summary."""
        rows = [
            {"result": name} | row
            for name, result in self._result.results.items()
            for row in _csv_rows(result)
        ]
        return pd.DataFrame(rows, columns=_CSV_COLUMNS).astype(_CSV_TYPES)

    def to_html(self) -> str:
        """The report, as one page that loads nothing."""
        return audit_page(self._result)

    def __repr__(self) -> str:
        return audit_text(self._result)


def _csv_rows(result: SubgroupResult) -> Iterator[dict[str, Any]]:
    yield from _group_rows(result.overall, statistic="overall")
    for attribute, compared in result.attributes.items():
        for name, group in compared.groups.items():
            yield from _group_rows(group, statistic="group", attribute=attribute, group=name)
        kinds = (("gap", compared.gaps), ("worst", compared.worst), ("summary", compared.summary))
        for kind, figures in kinds:
            for metric, figure in figures.items():
                yield {"attribute": attribute, "statistic": kind, "metric": metric} | dict(figure)


def _group_rows(result: GroupResult, **place: str) -> Iterator[dict[str, Any]]:
    # A skipped group has no figures, and is listed all the same.
    for metric, figure in result.metrics.items() or [(None, None)]:
        yield place | dict(result) | {"metric": metric} | dict(figure or {})


def audit_text(audit: AuditResult) -> str:
    text, width = io.StringIO(), max(shutil.get_terminal_size((110, 24)).columns, 60)
    console = plain_console(file=text, width=width, force_jupyter=False)
    for block in _blocks(audit, width):
        console.print(block)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" +$", "", text.getvalue(), flags=re.MULTILINE)).strip("\n")


def _blocks(audit: AuditResult, width: int) -> Iterator[Table | str]:
    if audit.ungrouped:
        rows = [_table_row(name, group) for name, group in audit.ungrouped.items()]
        yield from _tables(rows, metrics_of(audit.ungrouped.values()), width)
    if audit.audit == "classify" and len(audit.grouped) > _MOST_IN_FULL:
        yield _overview(audit.grouped)
        yield "For every group and metric, add --finding NAME, or use --csv, --json or --report.\n"
    else:
        for name, result in audit.grouped.items():
            yield from _in_full(name, result, width)
    if audit.settings.resamples:
        legend = f"In brackets: 95% intervals, from {audit.settings.resamples:,} resamples of patients."
        if audit.grouped:
            legend += (
                " A gap is the largest less the smallest group; * marks one that is more than chance, allowing for "
                "the number of gaps."
            )
        yield legend
    if audit.audit == "classify":
        yield "The verdict reads AUC, TPR and TNR. The other metrics also move with a group's prevalence."
    yield from map(str, audit.warnings)
    yield f"\n{audit.verdict.headline}"
    yield from (f"- {sentence}" for sentence in audit.verdict.details)


def _in_full(name: str, result: SubgroupResult, width: int) -> Iterator[Table | str]:
    rows, after = [_table_row("All", result.overall)], []
    for attribute, compared in result.attributes.items():
        rows += [("", {}), (attribute, {})]
        for group, figures in compared.groups.items():
            rows.append(_table_row(f"  {group}", figures))
            if figures.skipped:
                after.append(f"In no gap: {attribute} {group}, which has {figures.skipped}.")
        if compared.gaps:
            rows.append(("  Gap", compared.gaps))
            rows.append(("  Worst group", {metric: worst.group for metric, worst in compared.worst.items()}))
        after += [f"{title(key)} by {attribute}: {figure}" for key, figure in compared.summary.items()]
    details = "".join(
        f"; {key} {value:.6g}" for key, value in result.details if isinstance(value, int | float)
    )
    yield f"\n{name}{details}"
    yield from _tables(rows, metrics_of([result.overall]), width)
    yield "\n".join(after) + "\n"


def _table_row(label: str, group: GroupResult) -> _TableRow:
    counts = {"n": group.n, "patients": group.patients, "positives": group.positives}
    return label, {key: f"{count:,}" for key, count in counts.items() if count is not None} | group.metrics


def _tables(rows: list[_TableRow], metrics: list[str], width: int) -> Iterator[Table]:
    """Tables with as many metrics side by side as fit. The first also has the counts."""
    counts = [key for key in ("n", "patients", "positives") if any(key in cells for _, cells in rows)]
    labels = min(max(len(label) for label, _ in rows), 30) + 3
    while metrics or counts:
        fit = max((width - labels - sum(max(len(key), 6) + 1 for key in counts)) // _FIGURE_WIDTH, 1)
        shown, metrics = counts + metrics[:fit], metrics[fit:]
        table = _table("", *map(title, shown))
        for column in table.columns[1 : 1 + len(counts)]:
            column.justify = "right"
        for label, cells in rows:
            table.add_row(label, *(str(cells.get(key, "")) for key in shown))
        yield table
        counts = []


def _overview(results: dict[str, SubgroupResult]) -> Table:
    table = _table("Finding", "AUC", "By", "AUC gap", "Worst", "Other gaps")
    for name, result in results.items():
        first = [name, str(result.overall.metrics.get("auc", "-"))]
        for attribute, compared in result.attributes.items():
            worst = compared.worst["auc"].group if "auc" in compared.worst else "-"
            clear = (metric for metric, gap in compared.gaps.items() if gap.significant)
            others = " ".join(
                f"{title(metric)}*" for metric in clear if metric not in ("auc", *BEYOND_VERDICT)
            )
            table.add_row(*first, attribute, str(compared.gaps.get("auc", "-")), worst, others)
            first = ["", ""]
    for column in table.columns[:3:2]:  # a figure can wrap before its interval, but a name cannot
        column.min_width = min(max(len(str(cell)) for cell in column.cells), 18)
    return table


def _table(*headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, box=box.SIMPLE_HEAD, padding=0, pad_edge=False)


def audit_page(audit: AuditResult) -> str:
    return render_page(
        "subgroups.html",
        audit=audit,
        heading=_HEADINGS[audit.audit],
        overall_panels=_value_panels({"": audit.ungrouped}),
        gap_panels=_gap_panels(audit.grouped) if len(audit.grouped) > 1 else [],
        group_panels=_group_panels,
        metrics_of=metrics_of,
        metric_title=title,
        version=__version__,
    )


def _group_panels(result: SubgroupResult) -> list[_Panel]:
    groups = {name: compared.groups for name, compared in result.attributes.items()}
    return _value_panels({"": {"All": result.overall}} | groups)


def _value_panels(blocks: dict[str, dict[str, GroupResult]]) -> list[_Panel]:
    """A panel for each metric that the verdict reads, with a row for each group."""
    panels = []
    for metric in metrics_of(group for groups in blocks.values() for group in groups.values()):
        rows = {
            heading: [
                _panel_row(name, group.metrics[metric])
                for name, group in groups.items()
                if metric in group.metrics
            ]
            for heading, groups in blocks.items()
        }
        if metric not in BEYOND_VERDICT and sum(map(len, rows.values())) > 1:
            panels.append(_panel(title(metric), rows))
    return panels


def _gap_panels(results: dict[str, SubgroupResult]) -> list[_Panel]:
    """A panel for each attribute and metric, with a row for each result."""
    rows = defaultdict[tuple[str, str], list[Row]](list)
    for name, result in results.items():
        for attribute, compared in result.attributes.items():
            for metric, gap in compared.gaps.items():
                if metric not in BEYOND_VERDICT:
                    rows[title(metric), attribute].append(_panel_row(name, gap, strong=gap.significant))
    return [_panel(f"{metric} gap by {name}", {"": rows[metric, name]}, 0) for metric, name in sorted(rows)]


def _panel(heading: str, blocks: dict[str, list[Row]], *also_on_scale: float) -> _Panel:
    ends = [end for rows in blocks.values() for row in rows for end in (row.value, row.low, row.high)]
    scale = PlotAxis.covering(end for end in (*ends, *also_on_scale) if end is not None)
    return heading, [(name, rows) for name, rows in blocks.items() if rows], scale


def _panel_row(label: str, figure: Figure, *, strong: bool = False) -> Row:
    return Row(
        label, figure.value, f"{figure.value:.3f}", figure.low, figure.high, figure.interval_text, strong
    )
