"""The model card: one page to sign, and the same as XML in the schema of CHAI's applied model card, v0.2."""

import json
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from pydantic import field_validator

from mfarm.analysis.answers import KEY
from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.baseline import Update
from mfarm.analysis.gaps import Gap
from mfarm.analysis.gate import Decision, Reason, UnderMinimum, worst_of
from mfarm.analysis.settings import GateSettings
from mfarm.analysis.verdict import worst_first
from mfarm.core.config import Config
from mfarm.core.errors import counted
from mfarm.core.names import short_hash
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report.findings import pooled_effects
from mfarm.report.formats import capital, interval
from mfarm.report.gate import gate_reasons
from mfarm.report.page import render_page
from mfarm.report.scan import accepted_words
from mfarm.report.summary import summarise
from mfarm.report.verdict import headline
from mfarm.report.warnings import limitation
from mfarm.report.wording import both_values, place, sides, subject

NOT_STATED = "Not stated"
_NO_COMPLIANCE = (
    "This card records one audit. It claims no compliance with any law, regulation or standard, and it is no "
    "certification."
)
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
    groups: str
    values: str
    gap: str
    interval: str
    is_clear: bool
    value_json: str


def render_card(
    audit: Audit, limits: GateSettings, decision: Decision, update: Update | None, about: About, source: str
) -> tuple[str, str]:
    """The page and the XML. `source` names the run folder or table."""
    summary = summarise(audit)
    rows = [_row(gap, audit) for gap in _main_gaps(audit)]
    content: dict[str, Any] = {
        "about": {key: text or NOT_STATED for key, text in about.model_dump().items()},
        "name": about.name,
        "result": worst_of(decision.result, update.result) if update else decision.result,
        "recommendation": "",
        "other_limits": _other_limits(audit, limits, decision, update),
        "finding": headline(audit),
        "matters": summary.get("Size of the gaps", ""),
        "tested": f"{summary['What was tested']} {summary['On whom']}",
        "not_examined": summary["What could have been missed"],
        "next": summary["What to do next"],
        # A warning's full message can name cases, and a case's id may be a patient's.
        "cautions": [f"{capital(limitation(code))}." for code in audit.verdict.caveats],
        "accepted": accepted_words(audit),
        "rows": rows,
        "shown_rows": [row for row in rows if row.measure == rows[0].measure][:_ROWS_ON_THE_PAGE],
        "identity": _identity(audit, limits, update, source),
        "not_stated": NOT_STATED,
        "no_compliance": _NO_COMPLIANCE,
    }
    return render_page("card.html", **content), render_page("card.xml", **content)


def _other_limits(audit: Audit, limits: GateSettings, decision: Decision, update: Update | None) -> list[str]:
    """What the gate says of a minimum or a baseline, which the finding does not cover."""
    minimums: list[Reason] = [reason for reason in decision.reasons if isinstance(reason, UnderMinimum)]
    sentences = []
    if update and limits.max_gap is None:
        sentences.append(
            "This gate asks only whether a gap has grown since an earlier audit, not how large it is."
        )
    if update and update.baseline_reasons:
        sentences.append("The earlier audit has faults of its own, so it cannot serve as the baseline.")
    if minimums:
        sentences += gate_reasons(audit, replace(decision, reasons=minimums), None)
    if update:
        growth = replace(update, baseline_reasons=[])
        sentences += gate_reasons(audit, Decision("pass", [], None), growth)
    return sentences


def _main_gaps(audit: Audit) -> list[Gap]:
    """The findings, and then each outcome's effects against the reference, worst first."""
    effects = [
        gap
        for result in audit.worst_first
        for gaps in pooled_effects(result.effects, result.design.reference).values()
        for gap in gaps
    ]
    return list(dict.fromkeys([*audit.verdict.findings, *worst_first(effects)]))


def _row(gap: Gap, audit: Audit) -> GapRow:
    result, unit = audit.outcomes[gap.outcome], gap.metric.unit
    value: dict[str, object] = {"kind": "single", "value": round(unit.shown(gap.gap), 6)}
    if gap.low is not None and gap.high is not None:
        estimate, lower, upper = (round(unit.shown(number), 6) for number in (gap.gap, gap.low, gap.high))
        value = {"kind": "estimate_ci", "estimate": estimate, "lower": lower, "upper": upper, "level": 95}
    # In words, since a minus would contradict the means on a scale whose level 1 is the most care.
    sign, direction = (-1, "lower") if gap.gap < 0 else (1, "higher")
    low, high = (gap.low, gap.high)[::sign]
    return GapRow(
        measure=capital(place(audit, gap.outcome, gap.tier) + subject(gap.metric, result.measures)),
        groups=capital(" against ".join(sides(result.design, gap))),
        values=both_values(gap, result),
        gap=f"{unit.number(gap.gap, sign=sign)} {unit.short} {direction}" if gap.size else "none",
        interval=interval(low, high, lambda end: unit.number(end, sign=sign)),
        is_clear=gap.significant,
        value_json=json.dumps(value | {"unit": unit.name}, allow_nan=False, separators=(",", ":")),
    )


def _identity(audit: Audit, limits: GateSettings, update: Update | None, source: str) -> dict[str, str]:
    """Enough to find the audit again, and to tell it from another."""
    run, lead = audit.run, audit.worst_first[0]
    facts = {"Answers": source, "Date of the answers": NOT_STATED, "Model": NOT_STATED}
    if run:
        facts["Model"] = " ".join(filter(None, [run.model_name, run.model.get("revision")]))
        facts["Task"] = f"{run.task} (prompt {run.template_hash})"
        facts["Cases"] = ", ".join(f"{each.name} ({each.hash})" for each in run.sources)
    if run and run.answered:
        facts["Date of the answers"] = " to ".join(dict.fromkeys(map(str, run.answered)))
    for column, values in lead.answers.where.items():
        # A value that few patients share may be an id.
        is_common = lead.patients >= MIN_PATIENTS * len(values)
        facts[f"Only {column}"] = ", ".join(values) if is_common else counted(len(values), "chosen value")
    facts["Outcomes"] = ", ".join(audit.outcomes)
    facts["Tiers"] = ", ".join(dict.fromkeys(tier for each in audit.outcomes.values() for tier in each.tiers))
    for name, limit in limits.model_dump(exclude_none=True).items():
        facts[capital(name.replace("_", " "))] = f"{limit:g}"
    facts["Fingerprint of the answers"] = _fingerprint(audit)
    if update:
        facts["Fingerprint of the baseline"] = _fingerprint(update.baseline)
    return facts


def _fingerprint(audit: Audit) -> str:
    """The same for the same answers, in any order."""
    sums = {}
    for name, result in audit.outcomes.items():
        table, numbers = result.answers.table, result.answers.numbers
        rows = table[KEY].join(pd.DataFrame(numbers.round(9)))
        sums[name] = int(pd.util.hash_pandas_object(rows, index=False).sum())
    return short_hash(sums)
