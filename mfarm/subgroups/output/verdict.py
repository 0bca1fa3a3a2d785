"""What an audit found, in words."""

from collections.abc import Iterator
from typing import Any

from mfarm.errors import counted
from mfarm.subgroups.output.metrics import BEYOND_VERDICT, title

_MOST_NAMED = 8


def verdict(finding: str, headline: str, *details: str) -> dict[str, Any]:
    return {"finding": finding, "headline": headline, "details": list(details)}


def judge_gaps(results: dict[str, Any], *, resamples: int) -> dict[str, Any]:
    gaps = list(_gaps(results))
    if not gaps or not resamples:
        why = "there are no intervals without resamples" if gaps else "there are no two groups to compare"
        return verdict("not_tested", f"No verdict: {why}.")
    clear = sorted((found for found in gaps if found[2]["significant"]), key=lambda found: -found[2]["low"])
    if not clear:
        where, metric, gap = max(gaps, key=lambda found: found[2]["high"])
        return verdict(
            "no_disparity",
            f"No gap between groups is more than chance, of {len(gaps):,} tested.",
            f"That does not show that the groups are served alike: the gap in {title(metric)} ({where}) could be "
            f"as large as {gap['high']:.3f}.",
        )
    named = [
        f"{title(metric)} ({where}) is higher for {gap['clearest']['higher']} than for {gap['clearest']['lower']}, "
        f"by at least {gap['low']:.2g}."
        for where, metric, gap in clear[:_MOST_NAMED]
    ]
    more = [f"The table, JSON and report mark {len(clear) - _MOST_NAMED:,} more."] * (
        len(clear) > _MOST_NAMED
    )
    return verdict(
        "disparity",
        f"Disparity found: {len(clear):,} of {counted(len(gaps), 'gap')} {'is' if len(clear) == 1 else 'are'} more "
        "than chance.",
        *named,
        *more,
        "The groups are different patients, so a gap can also come from their case mix, scanners or labels.",
    )


def _gaps(results: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for name, result in results.items():
        for attribute, compared in result["attributes"].items():
            for metric, gap in compared["gaps"].items():
                if metric not in BEYOND_VERDICT:
                    yield f"{name}, by {attribute}" if len(results) > 1 else f"by {attribute}", metric, gap
