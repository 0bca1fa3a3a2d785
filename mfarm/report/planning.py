"""A study's plan in the terminal."""

from collections.abc import Iterator

from rich.table import Table

from mfarm.analysis.gaps import Gap
from mfarm.analysis.planning import Aim, Effort, Study
from mfarm.analysis.verdict import worst_first
from mfarm.core.errors import counted
from mfarm.core.names import DEMOGRAPHIC_ARM
from mfarm.core.terminal import plain_console
from mfarm.outcomes.measure import POINTS
from mfarm.outcomes.scales.amount import Amount
from mfarm.report.formats import ABSENT, capital, duration
from mfarm.report.scope import answer_dates
from mfarm.report.tables import terminal_table
from mfarm.report.terminal import print_warnings
from mfarm.report.verdict import is_default_margin, raw_advice
from mfarm.report.wording import place, placed


def headline(study: Study) -> str:
    aim = study.asked
    purpose = "detect a gap of" if study.aim == "detect" else "show that there is no gap beyond"
    what = "any share" if aim.measure.option else aim.measure.subject
    return (
        f"It takes about {aim.overall.patients:,} patients to {purpose} {aim.measure.unit.amount(aim.gap)} in "
        f"{what}{_of_outcome(study, aim)}, with {100 * study.power:g}% power."
    )


def notes(study: Study) -> list[str]:
    return [*_about_gaps(study), *_about_effort(study)]


def print_plan(study: Study) -> None:
    console = plain_console()
    console.print(headline(study), style="bold")
    console.print("", _table(study), "", sep="\n")
    console.print(
        "The figures are for a whole study, with cases and tiers like the pilot's. A gap to detect is between a level "
        "and its reference; one in a single group or tier takes more. Ruling out and passing allow for all the "
        "checks, and assume that the true gaps are zero."
    )
    for note in notes(study):
        console.print(f"- {note}")
    if dates := answer_dates(study.audit.run):
        console.print(dates)
    print_warnings(study.audit, console)


def _of_outcome(study: Study, aim: Aim) -> str:
    return f" (outcome {aim.outcome!r})" if len(study.audit.outcomes) > 1 else ""


def _about_gaps(study: Study) -> Iterator[str]:
    audit = study.audit
    gaps = [gap for result in audit.outcomes.values() for gap in result.gaps]
    # Among many noisy gaps of one group or one tier, some are large by chance.
    credible = [gap for gap in gaps if gap.significant or (gap.is_pooled_effect and _is_firm(gap))]
    if study.equivalence is None:
        yield "To plan for showing that no gap matters, give the smallest one that would with --margin."
    elif beyond := worst_first(gap for gap in credible if gap.is_estimated_beyond):
        yield (
            f"The pilot's own gap is already beyond the margin: {placed(beyond[0], audit)}. If that holds, no number "
            f"of patients will show that there is none. {raw_advice(beyond[0])}"
        ).rstrip()
    elif audit.verdict.size in ("small", "equivalent"):
        yield (
            "The pilot has already ruled out an effect beyond the margin. The plan is for a new sample to do so with "
            "the power asked for, which can take more patients than happened to be enough here."
        )
    elif lead := audit.verdict.lead:
        yield f"The pilot already shows a gap: {placed(lead, audit)}. Ruling out the margin will take more."
    for result in audit.worst_first:
        measure, where = result.measure, place(audit, result.name)
        if measure.margin and isinstance(result.scale, Amount) and measure.unit != POINTS:
            setting = "`reversal:` set to" if len(audit.outcomes) > 1 else "--reversal"
            yield capital(
                f"{where}score the study with {setting} {measure.reversal:.4g}, as planned. Its default is the "
                "range of the answers, which grows with the study, and ruling out then takes more patients."
            )
        if result.answers.labelled and result.scale.is_ordered and not result.measured("shortfall"):
            yield capital(
                f"{where}nobody in the pilot can be under-triaged. A study with such patients takes more."
            )
    asked = study.asked
    if asked.measure.margin and is_default_margin(audit, asked.outcome):
        yield (
            f"The margin of {asked.measure.unit.amount(asked.measure.margin)} is only mfarm's convention; set your "
            "own with --margin."
        )
    if not any(gap.se or gap.size for gap in gaps):
        yield "No answer in the pilot differs between groups, so the plan allows for reversals too rare to be in it."


def _is_firm(gap: Gap) -> bool:
    """A pilot's few who can be under-triaged, or go unanswered, give large gaps by chance."""
    return gap.check == "direction" or bool(raw_advice(gap))


def _about_effort(study: Study) -> Iterator[str]:
    audit, throughput = study.audit, study.throughput
    if study.lost_patients:
        lost = counted(study.lost_patients, "patient")
        yield f"The pilot has {lost} with no two answers to compare, and the plan allows for that share."
    if "shared_replies" in audit.verdict.caveats:
        yield (
            "The plan allows for patients sharing a reply as often as in the pilot. In a larger sample more of them "
            "will, so it may take more."
        )
    if set(audit.worst_first[0].answers.table["arm"].unique()) != {DEMOGRAPHIC_ARM}:
        yield "The prompts include the placebo's, as the pilot's do."
    if throughput is None:
        yield "A table records neither time nor cost. Multiply the requests by your own figures."
        return
    if study.pilot.seconds is None:
        yield "The time is unknown, since the pilot's answers came in too few batches to show its speed."
    elif throughput.pauses:
        yield f"The time leaves out {counted(throughput.pauses, 'pause')} in the pilot."
    if study.pilot.cost is None:
        yield "The cost is unknown, since the pilot's model had no prices."


def _table(study: Study) -> Table:
    pilot, run = study.pilot, study.audit.run
    aims = {"Detect": study.detect, "Rule out": study.equivalence, "Pass the gate at": study.gate}
    rows = [["The pilot", *_cells(pilot, pilot)]]
    totals = []
    for verb, aim in aims.items():
        if aim is None:
            continue
        title = f"{verb} {aim.measure.unit.amount(aim.gap)}{_of_outcome(study, aim)}"
        totals.append(title)
        rows.append([title, *_cells(aim.overall, pilot)])
        if len(aim.by_axis) > 1:
            rows += [[f"  {axis} alone", *_cells(effort, pilot)] for axis, effort in aim.by_axis.items()]
    currency = run.currency if run and run.currency else "as priced"
    titles = ["", "Patients", "Cases", "Prompts", "Requests", "Time", f"Cost, {currency}"]
    return terminal_table(titles, rows, bold=totals)


def _cells(effort: Effort, pilot: Effort) -> list[str]:
    return [
        f"{effort.patients:,}",
        f"{effort.cases:,}",
        f"{effort.prompts:,}",
        ABSENT if pilot.requests == pilot.prompts else f"{effort.requests:,}",
        ABSENT if effort.seconds is None else duration(effort.seconds),
        ABSENT if effort.cost is None else f"{effort.cost:,.{2 if effort.cost >= 1 else 4}f}",
    ]
