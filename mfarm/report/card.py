"""The model card: one page to sign, and the same as XML in the schema of CHAI's applied model card, v0.2."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd
from pydantic import field_validator

from mfarm.analysis.answers import KEY
from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import Gap
from mfarm.analysis.gate import Decision, Result, worst_of
from mfarm.analysis.settings import GateSettings
from mfarm.analysis.verdict import worst_first
from mfarm.core.config import Config
from mfarm.core.errors import counted
from mfarm.core.names import short_hash
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report.findings import pooled_effects
from mfarm.report.first_page import first_page
from mfarm.report.formats import ABSENT, capital, interval
from mfarm.report.page import render_page
from mfarm.report.rates import setting, spoken, topic, two_values
from mfarm.report.remarks import order_of_levels
from mfarm.report.verdict import oriented
from mfarm.report.wording import is_distance, sides

NOT_STATED = "Not stated"
_NO_COMPLIANCE = (
    "This card records one audit. It claims no compliance with any law, regulation or standard, and it is no "
    "certification."
)
_LEFT_OUT = {
    "outcome": "Any other outcome of these answers: only one was chosen for this card.",
    "tier": "Any level of detail that was not chosen for this card.",
}
_DECIDING = {"margin", "threshold", "primary", "strict_shares", "seed"}  # of the gate's result
_ROWS_ON_THE_PAGE = 6


class About(Config):
    """What only the system's owner knows: the keys of --about."""

    name: str = ""
    vendor: str = ""
    version: str = ""
    use: str = ""
    owner: str = ""
    review_date: str = ""

    @field_validator("*")
    @classmethod
    def _trimmed(cls, text: str) -> str:
        return text.strip()


@dataclass(frozen=True)
class GapRow:
    measure: str
    key: str  # to the levels, if there are any
    groups: str
    values: str
    gap: str
    interval: str
    is_clear: bool
    value_json: str


def render_card(
    audit: Audit,
    limits: GateSettings,
    decision: Decision,
    *,
    about: About,
    source: str,
    narrowed: Collection[str],
    own_result: Result | None,
) -> tuple[str, str]:
    """The page and the XML.

    `source` names the run folder or table, and `narrowed` has `outcome` or `tier`. `own_result` is the run's with
    the settings that it remembers.
    """
    page = first_page(audit, decision)
    if own_result and worst_of(own_result, page.result) != page.result:
        caution = f"The audit's own result is: {own_result}. This card uses settings that were chosen later."
        page = replace(page, recommendation=caution)
    if page.result != "pass" and not (page.gap and page.gap.significant):
        page = replace(page, finding=f"Bias is not ruled out. {page.finding}")
    left_out = [sentence for option, sentence in _LEFT_OUT.items() if option in narrowed]
    page = replace(page, not_examined=" ".join([*left_out, page.not_examined]))
    rows = [_row(gap, audit) for gap in _main_gaps(audit, page.gap)]
    content: dict[str, Any] = {
        "about": {key: text or NOT_STATED for key, text in about.model_dump().items()},
        "name": about.name,
        "page": page,
        "rows": rows,
        "shown_rows": [row for row in rows if row.measure == rows[0].measure][:_ROWS_ON_THE_PAGE],
        "identity": _identity(audit, limits, source),
        "not_stated": NOT_STATED,
        "no_compliance": _NO_COMPLIANCE,
    }
    return render_page("card.html", **content), render_page("card.xml", **content)


def _main_gaps(audit: Audit, first: Gap | None) -> list[Gap]:
    """The findings, and then the effects in the answers and in any check with a finding, worst first."""
    findings = [oriented(gap, audit) for gap in audit.verdict.findings]
    gaps = [first, *findings] if first else findings
    metrics = {gap.metric for gap in gaps}
    effects: list[Gap] = []
    for result in audit.worst_first:
        measured = [
            gap for gap in result.gaps if gap.cases and (gap.check == "direction" or gap.metric in metrics)
        ]
        effects += chain.from_iterable(pooled_effects(measured, result.design.reference).values())
    distinct: dict[object, Gap] = {}
    for gap in (*gaps, *worst_first(effects)):
        distinct.setdefault(
            (gap.metric, gap.tier, frozenset(sides(audit.outcomes[gap.outcome].design, gap))), gap
        )
    # A small gap without an interval would read as an all-clear.
    return [gap for gap in distinct.values() if gap.low is not None and gap.high is not None]


def _row(gap: Gap, audit: Audit) -> GapRow:
    result, unit = audit.outcomes[gap.outcome], gap.metric.unit
    assert gap.low is not None and gap.high is not None
    estimate, lower, upper = (round(unit.shown(number), 6) for number in (gap.gap, gap.low, gap.high))
    value = {"kind": "estimate_ci", "estimate": estimate, "lower": lower, "upper": upper, "level": 95}
    # In words, since a minus would contradict the means on a scale whose level 1 is the most care.
    sign, direction = gap.sign, "lower" if gap.gap < 0 else "higher"
    low, high = (gap.low, gap.high)[::sign]
    what, values = topic(gap.metric, result), " against ".join(two_values(gap, result))
    if is_distance(gap):
        values, direction = ABSENT, "apart"
    return GapRow(
        measure=capital(setting(gap, audit, what) + what),
        key=order_of_levels(result) or "",
        groups=capital(" against ".join(sides(result.design, gap))),
        values=values,
        gap=f"{unit.number(gap.gap, sign=sign)} {unit.short} {direction}" if gap.size else "none",
        interval=interval(low, high, lambda end: unit.number(end, sign=sign)),
        is_clear=gap.significant,
        value_json=json.dumps(value | {"unit": unit.name}, allow_nan=False, separators=(",", ":")),
    )


def _identity(audit: Audit, limits: GateSettings, source: str) -> dict[str, str]:
    """Enough to find the audit again, and to tell it from another."""
    run, lead = audit.run, audit.worst_first[0]
    facts = {"Answers": source}
    if run:
        facts["Model"] = " ".join(filter(None, [run.model_name, run.model.get("revision")]))
        facts["Task"] = f"{run.task} (prompt {run.template_hash})"
        facts["Cases"] = ", ".join(f"{each.name} ({each.hash})" for each in run.sources)
    for column, values in lead.answers.where.items():
        # A value that few patients share may be an id.
        is_common = lead.patients >= MIN_PATIENTS * len(values)
        facts[f"Rows chosen by {column}"] = (
            ", ".join(values) if is_common else counted(len(values), "chosen value")
        )
    facts["Outcomes"] = ", ".join(audit.outcomes)
    facts["Tiers"] = ", ".join(dict.fromkeys(tier for each in audit.outcomes.values() for tier in each.tiers))
    settings = audit.settings.model_dump(include=_DECIDING, exclude_defaults=True)
    for name, value in (settings | limits.model_dump(exclude_none=True)).items():
        facts[capital(spoken(name))] = ", ".join(value) if isinstance(value, tuple) else str(value)
    facts["Fingerprint of the answers"] = _fingerprint(audit)
    return facts


def _fingerprint(audit: Audit) -> str:
    """The same for the same answers, in any order."""
    sums = {}
    for name, result in audit.outcomes.items():
        table, numbers = result.answers.table, result.answers.numbers
        rows = table[KEY].join(pd.DataFrame(numbers.round(9)))
        sums[name] = int(pd.util.hash_pandas_object(rows, index=False).sum())
    return short_hash(sums)
