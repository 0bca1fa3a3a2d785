"""A trend in plain words. Nothing here names a flag, since a review board reads it."""

import math
from collections.abc import Iterable, Iterator

from mfarm.analysis.gaps import Check, Gap, Metric
from mfarm.analysis.gate import Result
from mfarm.analysis.trend.gaps import Followed, GapTrend
from mfarm.analysis.trend.history import Checkup
from mfarm.core.errors import counted, listed
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report.formats import ABSENT, capital, interval, signed_in_column
from mfarm.report.rates import topic, two_rates
from mfarm.report.wording import sides

GATES: dict[Result, str] = {"pass": "passed", "fail": "failed", "inconclusive": "inconclusive"}
_LATEST: dict[Result, str] = {
    "pass": "The latest audit passed the gate.",
    "fail": "The latest audit failed the gate.",
    "inconclusive": "The latest audit is inconclusive, so it did not pass the gate.",
}
_FOUND: dict[Check, str] = {
    "direction": "the answers",
    "shortfall": "under-triage",
    "instability": "instability",
    "unanswered": "going unanswered",
}


def headline(followed: Followed) -> str:
    gaps = followed.gaps
    if gaps[0].status == "growing":
        others = sum(gap.status == "growing" for gap in gaps[1:])
        more = {0: "", 1: " So is another gap."}.get(others, " So are other gaps.")
        return f"A gap is growing between {' and '.join(_sides(gaps[0], followed))}.{more}"
    if gaps[0].is_beyond:
        verb = "is" if gaps[0].standing == "beyond" else "appears to be"
        return f"A gap {verb} beyond the margin. {_no_growth(followed)}"
    return _no_growth(followed)


def _no_growth(followed: Followed) -> str:
    if any(gap.status == "changed_sides" for gap in followed.gaps):
        return "A gap has changed sides."
    if any(gap.is_main and not gap.course for gap in followed.gaps):
        return "There are too few patients to tell whether a gap is growing."
    bounds = [(gap.course.most_growth, gap.latest.metric) for gap in followed.gaps if gap.course]
    most, metric = max(bounds, key=lambda bound: bound[0] / bound[1].scale)
    where = f" in “{metric.outcome}”" if len(followed.latest.outcomes) > 1 else ""
    missed = f", but growth of up to {metric.unit.amount(most)}{where} could have been missed" if most else ""
    return f"No gap is shown to be growing{missed}."


def latest_gate(followed: Followed) -> str:
    *earlier, latest = (checkup.gate.result for checkup in followed.checkups)
    failed = [at for at, result in enumerate(earlier) if result == "fail"]
    return _LATEST[latest] + (f" Before it, {_audits(failed)} failed." if failed else "")


def title(trend: GapTrend, followed: Followed) -> str:
    gap, result = trend.latest, followed.latest.outcomes[trend.latest.outcome]
    return f"{who(trend, followed)}: {topic(gap.metric, result)}{_where(gap, followed)}"


def who(trend: GapTrend, followed: Followed) -> str:
    return capital(" against ".join(_sides(trend, followed)))


def _sides(trend: GapTrend, followed: Followed) -> tuple[str, str]:
    return sides(followed.latest.outcomes[trend.latest.outcome].design, trend.latest)


def what(trend: GapTrend, followed: Followed) -> str:
    """What tells a gap from others between the same groups, for the head of a column."""
    gap = trend.latest
    parts = [gap.outcome] * (len(followed.latest.outcomes) > 1) + [gap.tier or ""]
    parts += [_FOUND[gap.check]] * (gap.check != "direction")
    return "".join(f"{part}; " for part in parts if part)


def _where(gap: Gap, followed: Followed) -> str:
    outcome = f", for “{gap.outcome}”" if len(followed.latest.outcomes) > 1 else ""
    return outcome + (f", at the level of detail “{gap.tier}”" if gap.tier else "")


def now(trend: GapTrend, followed: Followed) -> str:
    gap = trend.gaps[-1]
    if gap is None or not gap.cases:
        return "The latest audit did not measure it."
    size = gap.metric.unit.spelt(gap.gap, sign=gap.sign)
    return f"In the latest audit, {two_rates(gap, followed.latest)}. That is a gap of {size}."


def standing(trend: GapTrend) -> str:
    metric = trend.latest.metric
    margin = f"the margin of {metric.unit.extent(metric.limit or 0)}"
    over = trend.times_beyond
    often = f" It measured over the margin in {over} of {len(trend.gaps)} audits." if over else ""
    return {
        "beyond": f"It is beyond {margin}.",
        "estimated_beyond": f"It appears to be beyond {margin}.",
        "unsettled": f"It is not shown to be within {margin}.",
        "in_doubt": f"It measures within {margin}, but a warning on the latest audit puts that in doubt.",
        "no_margin": "No margin was set for it.",
        "within": f"It is within {margin}.",
    }[trend.standing] + often


def growth(trend: GapTrend) -> str:
    course, step, metric = trend.course, trend.step, trend.latest.metric
    unit = metric.unit
    if course is None:
        return (
            f"Growth cannot be judged: that takes {MIN_PATIENTS} patients in the latest audit and in another."
        )
    first = f"audit {course.audits[0] + 1}"
    missed = f"it may have grown by up to {unit.amount(course.most_growth)} since {first}"
    if step is None:
        return (
            f"Not shown to be growing, though {missed}."
            if course.most_growth
            else f"No larger than in {first}."
        )
    then = {"previous": f"in audit {course.audits[-2] + 1}", "earlier": "on average in the earlier audits"}
    verb = {"growing": "Growing", "changed_sides": "Changed sides", "shrinking": "Shrinking"}[trend.status]
    ends = f"from {_signed(step.before, metric)} {then.get(step.basis, f'in {first}')}"
    text = f"{verb}: {ends} to {_signed(trend.latest.gap, metric)} {unit.short} now."
    if step.basis in then:
        text += f" In {first} it was {_signed(course.steps[0].before, metric)}."
    return f"{text} Still, {missed}." if trend.status == "shrinking" and course.most_growth else text


def figures(gap: Gap | None) -> tuple[str, str]:
    """A gap and its interval, for a cell of a table."""
    if gap is None or not gap.cases:
        return ABSENT, "not measured"
    ends = interval(gap.low, gap.high, lambda end: _signed(end, gap.metric))
    return _signed(gap.gap, gap.metric), ends or "too few patients"


def _signed(value: float, metric: Metric) -> str:
    """To a decimal place more than the margin needs."""
    digits = max(1, 1 - math.floor(math.log10(metric.unit.shown(metric.scale))))
    return signed_in_column(value, digits, metric.unit)


def label(checkup: Checkup) -> str:
    """The day of a run's first answer, or a table's name."""
    run = checkup.audit.run
    return run.answered[0].isoformat() if run and run.answered else checkup.name


def changed(checkup: Checkup) -> str:
    if checkup.audit.run is None:
        return "not known"
    if checkup.model_changed is None:
        return ABSENT
    parts = ["model"] * checkup.model_changed + ["prompt"] * bool(checkup.prompt_changed)
    return " and ".join(parts) or "none seen"


def found(checkup: Checkup) -> str:
    """The checks in which the audit itself found a gap."""
    verdict = checkup.audit.verdict
    names = [_FOUND[gap.check] for gap in verdict.findings]
    names += ["the wording of replies"] * ("wording_differs" in verdict.caveats)
    return ", ".join(dict.fromkeys(names))


def notes(followed: Followed) -> Iterator[str]:
    """What limits the comparison of these audits."""
    audits = [checkup.audit for checkup in followed.checkups]
    for part in ("model", "prompt"):
        if at := [at for at, checkup in enumerate(followed.checkups) if part in changed(checkup)]:
            yield f"The {part} changed at {_audits(at)}."
    if not followed.latest.run:
        yield "Tables are in the order given. Whether the model or prompt changed is not known."
    if "wording_differs" in followed.latest.verdict.caveats:
        yield "In the latest audit, the wording of replies differs between groups. That is not followed here."
    if few := [at for at, checkup in enumerate(followed.checkups) if checkup.patients < MIN_PATIENTS]:
        yield f"With under {MIN_PATIENTS} patients, {_audits(few)} cannot count in the test of growth."
    if unlabelled := [at for at, audit in enumerate(audits) if "no_labels" in audit.verdict.caveats]:
        which = "any audit" if len(unlabelled) == len(audits) else _audits(unlabelled)
        yield f"Without right answers, under-triage was not checked in {which}."
    if any(len({gap.metric.limit for gap in trend.gaps if gap}) > 1 for trend in followed.gaps):
        yield "A margin that comes from the answers differs between audits. Each is held to its own."


def _audits(places: Iterable[int]) -> str:
    numbers = [at + 1 for at in places]
    return f"audit {numbers[0]}" if len(numbers) == 1 else f"audits {listed(numbers, most=8)}"


def span(followed: Followed) -> str:
    first, last = followed.checkups[0], followed.checkups[-1]
    dates = ", " + " to ".join(dict.fromkeys([label(first), label(last)])) if first.audit.run else ""
    return counted(len(followed.checkups), "audit") + dates
