"""trend.json and trend.csv. The keys are public, so each is chosen here and not by a class's fields."""

import pandas as pd

from mfarm.analysis.trend.gaps import Followed, GapTrend
from mfarm.analysis.trend.history import Checkup
from mfarm.core.version import FORMAT
from mfarm.report.gate import gate_reasons
from mfarm.report.json import Json, about_answers, gap_json, verdict_json, warnings_json
from mfarm.report.trend import words

_WHICH = ("outcome", "check", "option", "tier", "axis", "group", "versus")
_FIGURES = ("gap", "low", "high", "value", "value_versus", "cases", "patients")


def trend_json(followed: Followed) -> Json:
    return {
        "format": FORMAT,
        "headline": words.headline(followed),
        "growing": any(trend.status == "growing" for trend in followed.gaps),
        "notes": list(words.notes(followed)),
        "gaps_tested": followed.tested,
        "audits": list(map(_audit, followed.checkups)),
        "gaps": [_gap(trend, followed) for trend in followed.gaps],
    }


def _audit(checkup: Checkup) -> Json:
    audit = checkup.audit
    return {
        "name": checkup.name,
        "model": audit.run and audit.run.model_name,
        "patients": checkup.patients,
        "model_changed": checkup.model_changed,
        "prompt_changed": checkup.prompt_changed,
        "gate": checkup.gate.result,
        "reasons": gate_reasons(audit, checkup.gate, None),
        "verdict": verdict_json(audit),
        "warnings": warnings_json(audit),
        **about_answers(audit),
    }


def _gap(trend: GapTrend, followed: Followed) -> Json:
    course = trend.course
    return {
        **{name: getattr(trend.latest, name) for name in _WHICH},
        "title": words.title(trend, followed),
        "main": trend.is_main,
        "status": trend.status,
        "basis": trend.step and trend.step.basis,
        "standing": trend.standing,
        "most_growth": course and course.most_growth,
        "summary": f"{words.growth(trend)} {words.standing(trend)}",
        "changes": {s.basis: {"change": s.change, "se": s.se} for s in course.steps} if course else {},
        "audits": [gap and _figures(gap_json(gap)) | {"margin": gap.metric.limit} for gap in trend.gaps],
    }


def _figures(gap: Json) -> Json:
    return {name: gap[name] for name in _FIGURES}


def tidy_table(followed: Followed) -> pd.DataFrame:
    """A row for each gap in each audit. The last four columns are the gap's, and the same in all its rows."""
    rows = []
    for trend in followed.gaps:
        gap = _gap(trend, followed)
        for at, (checkup, figures) in enumerate(zip(followed.checkups, gap["audits"], strict=True)):
            row = {"audit": at + 1, "name": checkup.name, "date": checkup.audit.run and words.label(checkup)}
            row |= {"gate": checkup.gate.result}
            row |= {"model_changed": checkup.model_changed, "prompt_changed": checkup.prompt_changed}
            row |= {name: gap[name] for name in _WHICH} | (figures or dict.fromkeys([*_FIGURES, "margin"]))
            rows.append(row | {name: gap[name] for name in ("main", "status", "standing", "most_growth")})
    return pd.DataFrame(rows)
