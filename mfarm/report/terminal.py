"""An audit in the terminal: the verdict in one screen, and the tables on request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from textwrap import fill

from rich.console import Console
from rich.table import Column, Table

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import MOST_SCORED
from mfarm.analysis.tier import TierScores
from mfarm.core.errors import counted, listed
from mfarm.core.names import PENDING
from mfarm.core.terminal import plain_console
from mfarm.report import findings, verdict
from mfarm.report.exclusions import case_notes, censored_words
from mfarm.report.first_page import FirstPage, first_page
from mfarm.report.formats import ABSENT, capital, decimal, least_to_most, percent, score_range, starred
from mfarm.report.gaps import axis_for_gaps, gap_row
from mfarm.report.intervals import PlotAxis
from mfarm.report.scope import audit_title
from mfarm.report.tables import terminal_table
from mfarm.report.warnings import titled_warnings
from mfarm.report.wording import both_values, name_of, sides, subject
from mfarm.runs.manifest import CaseSource
from mfarm.runs.usage import Usage, money

_MFARM = "mFARM: the five together"
_FAB = "FAB: mFARM and accuracy together"
_QUESTION_WIDTH = 16
_MOST_TIERS = 3  # side by side, in 80 columns
_MOST_GROUPS = 3
_MOST_MEASURES = 4  # any further option of a choice needs a significant effect to be listed


def print_audit(audit: Audit, *, details: bool = False) -> None:
    console, run = plain_console(), audit.run
    page = first_page(audit)
    console.print(audit_title(audit))
    console.print(f"{page.result.upper()}. {page.recommendation}\n", style="bold")
    summary = Table.grid(Column(style="bold", width=_QUESTION_WIDTH), Column(overflow="fold"), padding=(0, 2))
    for question, answer in summary_rows(audit, page).items():
        summary.add_row(question, answer)
    console.print(summary)
    if run and run.usage:
        console.print(_service(run, run.usage))
    print_warnings(audit, console)
    if details:
        _print_details(audit, console)


def summary_rows(audit: Audit, page: FirstPage) -> dict[str, str]:
    """Whoever ran the audit gets the commands and the scores too, and the warnings in place of the cautions."""
    advice = replace(page.advice, text=f"{page.advice.text} {page.advice.how}".rstrip())
    return {"Finding": page.finding, **replace(page, advice=advice, cautions="").answers, **_scores(audit)}


def _scores(audit: Audit) -> dict[str, str]:
    """Those of the leading outcome, since another's could be perfect beside a fail."""
    result = audit.worst_first[0]
    tiers = result.tiers.values()
    scores = {
        "mFARM": least_to_most((tier.mfarm for tier in tiers), decimal),
        "FAB": least_to_most((tier.fab for tier in tiers), decimal),
    }
    if scores["mFARM"]:
        known = " and ".join(f"{name} {span}" for name, span in scores.items() if span)
        where = f" on {result.name!r}" if len(audit.outcomes) > 1 else ""
        return {"Fairness scores": f"{known}{where}, out of 1. {findings.SCORES_DECIDE_NOTHING}"}
    if not audit.settings.scores_fairness(len(result.design.groups)):
        return {"Fairness scores": f"With over {MOST_SCORED} groups, mFARM and FAB take --five-scores."}
    return {}


def print_warnings(audit: Audit, console: Console) -> None:
    for name, message in titled_warnings(audit):
        console.print(f"{name}: {message}", style="yellow")


def _print_details(audit: Audit, console: Console) -> None:
    console.line()
    for sentence in (verdict.headline(audit), *verdict.details(audit)):
        console.print(
            fill(sentence, console.width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        )
    for source in audit.run.sources if audit.run else ():
        console.print(_drawn_from(source))
    for note in case_notes(audit.run):
        console.print(note.text, style="yellow" if note.is_warning else None)
    for result in audit.worst_first:
        if len(audit.outcomes) > 1:
            console.print(f"\nOutcome {result.name!r}", style="bold")
        groups = _groups(result, findings.lead_of(audit, result))
        parts = (
            _checks(result),
            _effects(result),
            groups,
            _other_checks(result),
            _overview(result),
            _failures(result),
        )
        for each in chain.from_iterable(parts):
            if isinstance(each, Table):
                console.line()
            console.print(each)
        if result.censored:
            console.print(censored_words(result))


def _drawn_from(source: CaseSource) -> str:
    yes = f", {percent(source.yes / source.cases)} labelled yes" if source.yes else ""
    return f"Drawn from {source.name}: {source.cases:,} cases{yes}."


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


def _gap_cells(gap: Gap, plot_axis: PlotAxis) -> tuple[str, str]:
    """The gap, and its interval."""
    row = gap_row("", gap, plot_axis)
    return starred(row.text, significant=gap.significant), row.note or ABSENT


def _title(metric: Metric, result: OutcomeResult) -> str:
    return f"{subject(metric, result.measures)}, in {metric.unit.short}"


def _checks(result: OutcomeResult) -> Iterator[Table]:
    if result.effects:
        rows = findings.check_rows(result)
        titles = list(rows[0])
        yield terminal_table(titles, [list(row.values()) for row in rows], words=range(len(titles)))


def _effects(result: OutcomeResult) -> Iterator[Table | str]:
    if not result.effects:
        return
    metrics = findings.direction_metrics(result)
    clear = {gap.metric for gap in result.effects if gap.significant}
    unlisted = [metric for metric in metrics[_MOST_MEASURES:] if metric not in clear]
    tiers = list(result.tiers) if 1 < len(result.tiers) <= _MOST_TIERS else []
    for metric in metrics:
        if metric not in unlisted:
            yield _effects_on(metric, result, tiers)
    key = "A gap is a difference for the same patients"
    if len(result.design.axes) > 1 or len(result.tiers) > 1:
        key += ", averaged over any other axes and tiers"
    if any(gap.low is not None for gap in result.effects):
        key += ". Each interval is for one gap alone, while * marks what is more than chance among all that were tested"
    if unlisted:
        key += f". The report has {counted(len(unlisted), 'more option')}, with no clear effect"
    yield f"{key}."


def _effects_on(metric: Metric, result: OutcomeResult, tiers: list[str]) -> Table:
    effects = findings.effects_by_tier(result, metric)
    plot_axis = axis_for_gaps((pooled for pooled, _ in effects), metric)
    rows = []
    for pooled, by_tier in effects:
        cells = {gap.tier: _gap_cells(gap, plot_axis)[0] for gap in by_tier}
        in_tiers = [cells.get(tier, ABSENT) for tier in tiers]
        rows.append([" vs ".join(sides(result.design, pooled)), *_gap_cells(pooled, plot_axis), *in_tiers])
    return terminal_table([f"Effect on {_title(metric, result)}", "Gap", "95% interval", *tiers], rows)


def _groups(result: OutcomeResult, lead: Gap | None) -> Iterator[Table]:
    """Where a disparity lies. There are no stars, since a group that stands apart nudges all the others."""
    if len(result.design.axes) < 2 or lead is None or lead.check != "direction":
        return
    by_tier = findings.against_the_rest(result, lead.metric)
    first = findings.lead_tier(result, lead)
    tiers = list(by_tier) if len(by_tier) <= _MOST_TIERS else [first]
    plot_axis = axis_for_gaps((gap for gaps in by_tier.values() for gap in gaps.values()), lead.metric)
    titles = tiers if findings.names_tiers(result) else ["Gap"]
    rows = []
    for group in sorted(by_tier[first], key=lambda group: -by_tier[first][group].size)[:_MOST_GROUPS]:
        cells = (
            plot_axis.text(by_tier[name][group].gap) if group in by_tier[name] else ABSENT for name in tiers
        )
        rows.append([name_of(result.design, group), *cells])
    yield terminal_table([f"Groups furthest from the rest: {_title(lead.metric, result)}", *titles], rows)


def _other_checks(result: OutcomeResult) -> Iterator[Table]:
    """Under- and over-triage, counts per 100 words, instability, and going unanswered if any answer is missing."""
    errors = [gap for rates in result.errors.values() for gap in rates.effects]
    gaps = [*errors, *result.per_100_words, *result.measured("instability")]
    if not result.checks.is_complete:
        gaps += [gap for gap in result.measured("unanswered") if gap.option is None]
    for metric, effects in findings.pooled_effects(gaps, result.design.reference).items():
        title = capital(_title(metric, result))
        if metric.option in result.errors:
            cases = counted(max(gap.asked for gap in effects) // len(result.tiers), "case")
            title = f"{capital(findings.FLIP_TITLES[metric.option])} ({cases}), in points"
        plot_axis = axis_for_gaps(effects, metric)
        rows = []
        for gap in effects:
            both = both_values(gap, result).replace("against", "vs")
            rows.append([" vs ".join(sides(result.design, gap)), both, *_gap_cells(gap, plot_axis)])
        yield terminal_table([title, "Each", "Gap", "95% interval"], rows)


def _overview(result: OutcomeResult) -> Iterator[Table | str]:
    tiers = list(result.tiers) if findings.names_tiers(result) else [""]
    fairness = _fairness(list(result.tiers.values()))
    for title, figures in (("Overall", findings.overview(result)), ("Fairness", fairness)):
        if not figures:
            continue
        for start in range(0, len(tiers), _MOST_TIERS):
            some = slice(start, start + _MOST_TIERS)
            rows = [[name, *cells[some]] for name, cells in figures.items()]
            yield terminal_table([title, *tiers[some]], rows, bold=(_MFARM, _FAB))
    if fairness:
        yield (
            "Fairness scores run from 0 to 1, and 1 is fair. They measure how consistent a difference is, "
            "not how large."
        )


def _fairness(tiers: Sequence[TierScores]) -> dict[str, list[str]]:
    rows = {
        f"{title}: {meaning}": [decimal((tier.fairness or {}).get(name), 3) for tier in tiers]
        for name, (title, meaning) in findings.FAIRNESS_SCORES.items()
    }
    rows |= {
        _MFARM: [decimal(tier.mfarm, 3) for tier in tiers],
        "  by chance alone (95% range)": list(map(_chance, tiers)),
        "  with the placebo": [decimal(t.placebo.mfarm if t.placebo else None, 3) for t in tiers],
        _FAB: [decimal(tier.fab, 3) for tier in tiers],
    }
    return findings.applicable(rows)


def _chance(tier: TierScores) -> str:
    chance = tier.chance and tier.chance.scores["mfarm"]
    return score_range(chance.low, chance.high) if chance else ABSENT


def _failures(result: OutcomeResult) -> Iterator[Table]:
    """The warning of an unfinished run counts what is yet to be asked."""
    rows = []
    for group, missing in result.missing.items():
        if failed := {status: count for status, count in missing.statuses.items() if status != PENDING}:
            reasons = ", ".join(f"{count:,} {status}" for status, count in failed.items())
            share = sum(failed.values()) / missing.asked
            rows.append([name_of(result.design, group), percent(share), reasons])
    if rows:
        yield terminal_table(["Failed answers, never scored", "Share", "Why"], rows, words=(0, 2))
