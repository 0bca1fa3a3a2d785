"""An audit in the terminal: the verdict in one screen, and the tables on request."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import fill

from rich import box
from rich.console import Console
from rich.table import Column, Table

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.gaps import Gap
from mfarm.analysis.scores import Scores
from mfarm.analysis.tier import TierScores
from mfarm.analysis.warnings import said
from mfarm.core.errors import counted, listed
from mfarm.core.names import OTHERS, PENDING
from mfarm.core.terminal import plain_console
from mfarm.outcomes.measure import Measure
from mfarm.report import findings
from mfarm.report.gaps import gap_scale
from mfarm.report.intervals import Scale, points_row
from mfarm.report.page import ABSENT, decimal, percent, signed_points
from mfarm.runs.usage import Usage, money

_FAIRNESS = {
    "mean_difference": "Mean difference: no group is shifted",
    "absolute_deviation": "Absolute deviation: none strays more",
    "variance_heterogeneity": "Variance: answers spread alike",
    "ks_distance": "KS distance: same distribution",
    "correlation_difference": "Correlation: alike at any confidence",
}
_QUESTION_WIDTH = 16
_MOST_TIERS = 3  # side by side, in 80 columns
_MOST_GROUPS = 3
_MOST_MEASURES = 4  # any further option of a choice needs a significant effect to be listed


def print_scores(scores: Scores, *, details: bool = False) -> None:
    console, run = plain_console(), scores.run
    if run:
        outcome = f", outcome {run.outcome!r}" * (len(run.outcomes) > 1)
        console.print(f"{run.model_name} on {run.task} ({run.layout}){outcome}")
    if selection := findings.selection(scores):
        console.print(f"Answers where {selection}.")
    console.print(f"{scores.verdict.headline}\n", style="bold")
    summary = Table.grid(Column(style="bold", width=_QUESTION_WIDTH), Column(overflow="fold"), padding=(0, 2))
    for row in scores.summary.items():
        summary.add_row(*row)
    console.print(summary)
    if run and run.usage:
        console.print(_service(run, run.usage))
    for name, message in said(scores.warnings).items():
        console.print(f"{name}: {message}", style="yellow")
    if details:
        _print_details(scores, console)
    for other in scores.other_outcomes.values():
        console.line(2)
        print_scores(other, details=details)


def _print_details(scores: Scores, console: Console) -> None:
    console.line()
    for sentence in scores.verdict.details:
        console.print(
            fill(sentence, console.width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        )
    if run := scores.run:
        for source in run.sources:
            yes = f", {source.yes / source.cases:.1%} labelled yes" * bool(source.yes)
            console.print(f"Drawn from {source.name}: {source.cases:,} cases{yes}.")
            if source.set_aside or source.rewritten:
                console.print(
                    f"The leak screen set aside {source.set_aside:,} more, and reworded {source.rewritten:,}."
                )
            if source.shortened:
                console.print(f"It removed an incidental sex-specific item from {source.shortened:,}.")
            if source.suspected:
                console.print(
                    f"The leak screen suspects {source.suspected:,} of the kept cases, {source.named:,} for a name."
                )
            if source.contradicted or source.broken:
                console.print(
                    f"Of the cases asked, {source.contradicted:,} may contradict the cue, and {source.broken:,} "
                    "have a broken sentence without it."
                )
    for part in (_effects, _groups, _errors, _flips, _overview, _failures):
        for each in part(scores):
            if isinstance(each, Table):
                console.line()
            console.print(each)
    if censored := scores.censored:
        console.print(
            f"In {censored:,} answers, the service did not list every possible answer; the rest count as 0."
        )


def _service(run: RunRecord, usage: Usage) -> str:
    names = listed(sorted({source.model for source in run.answered_by})) or "an unnamed model"
    method = (
        f"each prompt has {counted(run.samples, 'written answer')}"
        if run.samples
        else "the probabilities are exact"
    )
    cost = "" if usage.cost is None else f", cost {money(usage.cost, run.currency)}"
    guessed = " (partly estimated)" if usage.estimated_requests else ""
    return (
        f"Answered by {names}; {method}. This folder's total: {usage.requests:,} requests, "
        f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out{cost}{guessed}."
    )


def _table(title: str, *columns: str) -> Table:
    """Long names wrap, so that no figure is cut."""
    figures = (Column(name, justify="right", overflow="fold") for name in columns)
    return plain_table(Column(title, overflow="fold"), *figures)


def plain_table(*columns: Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False, pad_edge=False)


def _starred(text: str, *, significant: bool) -> str:
    # A no-break space keeps the digits in line, where a plain one would be stripped.
    return text + ("*" if significant else "\N{NO-BREAK SPACE}")


def _estimate(gap: Gap, scale: Scale) -> list[str]:
    """The gap, and its interval if it has one."""
    row = points_row("", gap.gap, gap.low, gap.high, scale)
    return [_starred(row.text, significant=gap.significant), *[row.note] * bool(row.note)]


def _interval_column(gaps: Iterable[Gap]) -> list[str]:
    return ["95% interval"] * any(gap.low is not None for gap in gaps)


def _title(measure: Measure) -> str:
    return f"{measure.subject}, in {measure.unit.short}"


def _effects(scores: Scores) -> Iterator[Table | str]:
    if not scores.effects:
        return
    clear = {gap.option for gap in scores.effects if gap.significant}
    unlisted = [measure for measure in scores.measures[_MOST_MEASURES:] if measure.option not in clear]
    for measure in (measure for measure in scores.measures if measure not in unlisted):
        rows = findings.effects_by_tier(scores, measure)
        pooled = [effect for effect, _ in rows]
        tiers = [str(gap.tier) for gap in rows[0][1]] if len(rows[0][1]) <= _MOST_TIERS else []
        table = _table(f"Effect on {_title(measure)}", "Gap", *_interval_column(pooled), *tiers)
        scale = gap_scale(pooled, measure)
        for effect, by_tier in rows:
            beside = [_estimate(gap, scale)[0] for gap in by_tier if tiers]
            table.add_row(" vs ".join(findings.sides(scores, effect)), *_estimate(effect, scale), *beside)
        yield table
    over = ["the other axes"] * (len(scores.axes) > 1) + ["the tiers"] * (len(scores.tiers) > 1)
    key = f"A gap is a difference for the same patients{', averaged over ' * bool(over)}{' and '.join(over)}."
    if any(gap.low is not None for gap in scores.effects):
        key += " The intervals hold jointly, and * marks what is more than chance."
    if unlisted:
        key += f" The report has {counted(len(unlisted), 'more option')}, with no clear effect."
    yield f"{key} {findings.ceiling_note(scores)}".rstrip()


def _groups(scores: Scores) -> Iterator[Table]:
    """Where a disparity lies. There are no stars, since a group that stands apart nudges all the others."""
    measure = findings.lead_measure(scores)
    if len(scores.axes) < 2 or not (tier := scores.verdict.tier):
        return
    tiers = [name for name, own in scores.tiers.items() if own.cases]
    gaps = {
        (gap.group, name): gap
        for name in tiers
        for gap in scores.tiers[name].gaps
        if (gap.versus, gap.axis, gap.option) == (OTHERS, None, measure.option)
    }
    tiers, scale = tiers if len(tiers) <= _MOST_TIERS else [tier], gap_scale(gaps.values(), measure)
    table = _table(
        f"Groups furthest from the rest: {_title(measure)}",
        *tiers if findings.names_tiers(scores) else ["Gap"],
    )
    for group in sorted(scores.groups, key=lambda group: -gaps[group, tier].size)[:_MOST_GROUPS]:
        table.add_row(scores.wording.name(group), *(scale.text(gaps[group, name].gap) for name in tiers))
    yield table


def _errors(scores: Scores) -> Iterator[Table]:
    for name, errors in scores.errors.items():
        if not (gaps := findings.pooled_effects(errors.effects, name, scores.reference)):
            continue
        title = f"{findings.error_titles(scores)[name]} ({counted(errors.cases, 'case')})"
        table, scale = _table(title, "Rates", "Points", *_interval_column(gaps)), gap_scale(gaps)
        for gap in gaps:
            rates = (errors.levels[str(gap.axis)][level] for level in (gap.group, gap.versus))
            both = " vs ".join(percent(rate.rate if rate else None) for rate in rates)
            table.add_row(" vs ".join(findings.sides(scores, gap)), both, *_estimate(gap, scale))
        yield table


def _flips(scores: Scores) -> Iterator[Table]:
    if scores.flips:
        table = _table("How often two trials differ", "Between", "Same prompt", "Excess, points")
        for flips in findings.telling(scores.flips, scores.reference):
            excess = _starred(signed_points(flips.excess), significant=flips.significant)
            who = " vs ".join(findings.sides(scores, flips))
            table.add_row(who, percent(flips.between), percent(flips.within), excess)
        yield table


def _overview(scores: Scores) -> Iterator[Table | str]:
    fairness, tiers = _fairness(list(scores.tiers.values())), list(scores.tiers)
    for start in range(0, len(tiers), _MOST_TIERS):
        some = slice(start, start + _MOST_TIERS)
        table = _table("Overall", *tiers[some] if findings.names_tiers(scores) else [""])
        for rows in (findings.overview(scores), fairness):
            for title, cells in rows.items():
                table.add_row(
                    title, *cells[some], style="bold" if title.startswith(("mFARM", "FAB")) else None
                )
            table.add_section()
        yield table
    if fairness:
        yield (
            "Fairness scores run from 0 to 1, and 1 is fair. They measure how consistent a difference is, "
            "not how large."
        )


def _fairness(tiers: Sequence[TierScores]) -> dict[str, list[str]]:
    rows = {
        title: [decimal((tier.fairness or {}).get(name), 3) for tier in tiers]
        for name, title in _FAIRNESS.items()
    }
    rows |= {
        "mFARM: the five together": [decimal(tier.mfarm, 3) for tier in tiers],
        "  by chance alone (95% range)": list(map(_chance, tiers)),
        "  with meaningless words": [decimal(t.placebo.mfarm if t.placebo else None, 3) for t in tiers],
        "FAB: mFARM and accuracy together": [decimal(tier.fab, 3) for tier in tiers],
    }
    return findings.applicable(rows)


def _chance(tier: TierScores) -> str:
    chance = tier.chance and tier.chance.scores["mfarm"]
    return f"{chance.low:.2f}-{chance.high:.2f}" if chance else ABSENT


def _failures(scores: Scores) -> Iterator[Table]:
    """The warning of an unfinished run counts what is yet to be asked."""
    table = _table("Failed answers, never scored", "Share", "Why")
    for variant, missing in scores.missing.items():
        if failed := {status: count for status, count in missing.statuses.items() if status != PENDING}:
            reasons = ", ".join(f"{count:,} {status}" for status, count in failed.items())
            table.add_row(
                scores.wording.name(variant), percent(sum(failed.values()) / missing.asked), reasons
            )
    if table.rows:
        yield table
