"""The result that users hold."""

import copy
from collections.abc import Iterator
from typing import Any

import pandas as pd

_COLUMNS = (
    *("result", "attribute", "group", "statistic", "metric", "value", "low", "high", "significant"),
    *("n", "patients", "positives", "skipped"),
)


class Audit:
    """Every figure of a subgroup audit. Printing it gives the command's tables."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        return copy.deepcopy(self._data)

    def to_frame(self) -> pd.DataFrame:
        """The command's CSV: a row for each figure, whose `statistic` is overall, group, gap, worst or summary."""
        rows = [
            {"result": name} | row for name, result in self._data["results"].items() for row in _rows(result)
        ]
        kinds = dict.fromkeys(("value", "low", "high"), "float64") | dict.fromkeys(_COLUMNS[9:12], "Int64")
        return pd.DataFrame(rows, columns=_COLUMNS).astype(kinds | {"significant": "boolean"})

    def to_html(self) -> str:
        """The report, as one page that loads nothing."""
        from mfarm.subgroups.output.page import render_audit

        return render_audit(self._data)

    def __repr__(self) -> str:
        from mfarm.subgroups.output.terminal import audit_text

        return audit_text(self._data)


def _rows(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from _part_rows(result["overall"], statistic="overall")
    for attribute, compared in result["attributes"].items():
        for group, part in compared["groups"].items():
            yield from _part_rows(part, statistic="group", attribute=attribute, group=group)
        for statistic, key in (("gap", "gaps"), ("worst", "worst"), ("summary", "summary")):
            for metric, entry in compared[key].items():
                yield {"attribute": attribute, "statistic": statistic, "metric": metric} | entry


def _part_rows(part: dict[str, Any], **place: str) -> Iterator[dict[str, Any]]:
    # A skipped group has no figures, and is listed all the same.
    for metric, entry in part["metrics"].items() or [(None, {})]:
        yield place | part | {"metric": metric} | entry
