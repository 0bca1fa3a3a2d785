"""Every result as JSON. The keys are public, so each is chosen here and not by a class's fields."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic_core import to_json

from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import OVER, UNDER
from mfarm.analysis.compare.baseline import Update
from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChange, EffectChanges
from mfarm.analysis.compare.leaderboard import Leaderboard
from mfarm.analysis.decisions import ErrorRates
from mfarm.analysis.gaps import CHECKS, Gap
from mfarm.analysis.gate import Decision, worst_of
from mfarm.analysis.placebo import Placebo
from mfarm.analysis.planning import Aim, Study
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.second_reader import OFFERED, READ
from mfarm.analysis.settings import GateSettings
from mfarm.analysis.tier import TierScores
from mfarm.analysis.wording import WordingGap
from mfarm.core.version import FORMAT
from mfarm.report import planning
from mfarm.report.compare import words
from mfarm.report.gate import gate_reasons
from mfarm.report.verdict import details, headline, upper_bound_of
from mfarm.report.warnings import inert_words, warnings_of
from mfarm.report.wording import name_of

Json = dict[str, Any]

_GAP = (
    "outcome check option tier axis group versus gap value value_versus low high bound_low bound_high "
    "se p_value significant primary ceiling margin cases patients"
)


def json_text(data: Json) -> str:
    """The standard library indents in pure Python, many times slower."""
    return to_json(data, indent=1, ensure_ascii=True, inf_nan_mode="null").decode() + "\n"


def audit_json(audit: Audit) -> Json:
    """The verdict and warnings are of all outcomes. The first outcome's other keys stand beside them."""
    first, *others = audit.outcomes.values()
    return {
        "format": FORMAT,
        "verdict": verdict_json(audit),
        "warnings": warnings_json(audit),
        "wording": [
            _keys(gap, "outcome axis group versus") | {"terms": terms_json(gap)} for gap in audit.wording
        ],
        "wording_scan": _plain(audit.scanned),
        **_outcome(first, audit),
        "other_outcomes": {result.name: audit_json(audit.only(result.name)) for result in others},
    }


def verdict_json(audit: Audit) -> Json:
    verdict, result = audit.verdict, audit.worst_first[0]
    return {
        "finding": verdict.finding,
        "size": verdict.size,
        "outcome": verdict.lead and verdict.lead.outcome,
        "check": verdict.lead and verdict.lead.check,
        "headline": headline(audit),
        "details": details(audit),
        "margin": result.measure.margin,
        "ceiling": upper_bound_of(result),
        "effect": verdict.lead and gap_json(verdict.lead),
        "findings": _gaps(verdict.findings),
    }


def warnings_json(audit: Audit) -> list[Json]:
    return [asdict(warning) for warning in warnings_of(audit)]


def gap_json(gap: Gap) -> Json:
    found = _keys(gap, _GAP) | {"constant": gap.se == 0}
    return found if gap.cases else found | dict.fromkeys(["gap", "value", "value_versus"])


def terms_json(gap: WordingGap) -> list[Json]:
    return [_keys(term, "term share share_versus p_value accepted") for term in gap.terms]


def about_answers(audit: Audit) -> Json:
    """What every result says of the answers that it rests on."""
    notes = next(iter(audit.outcomes.values())).answers.reading
    return {"answered": _answered(audit.run), "reading": [_plain(note) for note in notes]}


def gate_json(audit: Audit, limits: GateSettings, decision: Decision, update: Update | None) -> Json:
    # The run's own estimate would leave out what the baseline's test needs.
    is_settled_by_size = update is None or update.result == "pass"
    return {
        "format": FORMAT,
        "result": worst_of(decision.result, update.result) if update else decision.result,
        "reasons": gate_reasons(audit, decision, update),
        "cases_needed": decision.cases_needed if is_settled_by_size else None,
        "outcomes": list(audit.outcomes),
        "tiers": list(dict.fromkeys(tier for result in audit.outcomes.values() for tier in result.tiers)),
        "limits": limits.model_dump(mode="json"),
        "warnings": warnings_json(audit),
        **about_answers(audit),
    }


def study_json(study: Study) -> Json:
    audit = study.audit
    return {
        "format": FORMAT,
        **asdict(study.asked.overall),
        "aim": study.aim,
        "headline": planning.headline(study),
        "power": study.power,
        "measure": asdict(study.asked.measure),
        "family_size": max(audit.family_sizes[0], len(audit.worst_first[0].design.main_effects())),
        "detect": _aim(study.detect),
        "equivalence": _aim(study.equivalence),
        "gate": _aim(study.gate),
        "pilot": asdict(study.pilot),
        "notes": planning.notes(study),
        "warnings": warnings_json(audit),
        "currency": audit.run and audit.run.currency,
        **about_answers(audit),
    }


def comparison_json(compared: Compared) -> Json:
    verdicts = {name: verdict_json(compared.audit_of(name)) for name in compared.runs}
    runs = []
    for name, run in compared.runs.items():
        entry, audit = run.entry, run.entry.audit
        runs.append(
            {
                "name": name,
                "task": run.task,
                "model": audit.run and audit.run.model_name,
                "layout": audit.run and audit.run.layout,
                "method": entry.scoring[0],
                "samples": entry.scoring[1],
                "warnings": warnings_json(audit),
                "outcome": entry.result.outcome.model_dump(mode="json"),
                "verdict": verdicts[name],
                **about_answers(audit),
            }
        )
    return {
        "format": FORMAT,
        "runs": runs,
        "settings": compared.settings.model_dump(mode="json", exclude={"permutations"}),
        "effect_changes": [_effect_changes(found, compared) for found in compared.effect_changes],
        "tier_effect_changes": [_effect_changes(found, compared) for found in compared.tier_effect_changes],
        "leaderboards": [_leaderboard(board, compared, verdicts) for board in compared.leaderboards],
        "differences": list(map(_difference, compared.differences)),
        "tier_differences": list(map(_difference, compared.tier_differences)),
        "not_comparable": [
            {"run": found.run, "versus": found.versus, "reasons": list(map(words.mismatch, found.reasons))}
            for found in compared.not_comparable
        ],
    }


def _outcome(result: OutcomeResult, audit: Audit) -> Json:
    design, answers = result.design, result.answers
    return {
        "name": result.name,
        "outcome": result.outcome.model_dump(mode="json"),
        "measures": list(map(asdict, result.measures)),
        "axes": dict(design.axes),
        "reference": dict(design.reference),
        "groups": design.groups,
        "patients": result.patients,
        "most_visits": result.most_visits,
        "effects": _gaps(result.effects),
        "pairs": _gaps(result.pairs),
        **({"per_100_words": _gaps(result.per_100_words)} if result.per_100_words else {}),
        "checks": {check: _gaps(result.measured(check)) for check in CHECKS[1:]},
        "interactions": [
            _keys(each, "axis level versus") | {"effect": gap_json(each.effect)}
            for each in result.interactions
        ],
        "errors": {name: _errors(rates) for name, rates in result.errors.items()},
        "tiers": {name: _tier(tier) for name, tier in result.tiers.items()},
        "placebo_test": _plain(result.placebo_test),
        "judge": answers.judged and _keys(answers.judged, "usage agreement margin_share"),
        "reader": _reader(result),
        "noise_floor": _plain(answers.noise_floor),
        "settings": audit.settings.model_dump(mode="json"),
        "run": audit.run and _run(audit.run, result.name),
        "where": _plain(answers.where),
        **about_answers(audit),
    }


def _reader(result: OutcomeResult) -> Json | None:
    if result.answers.reader is None:
        return None
    counts = result.second_readings
    by_group = {"offered": counts[OFFERED].to_dict(), "read": counts[READ].to_dict()}
    return _keys(result.answers.reader, "model controls misread_controls usage") | by_group


def _run(run: RunRecord, outcome: str) -> Json:
    hidden = {"format", "prompt_options", "answered", "model_changed", "second_models"}
    return run.model_dump(mode="json", exclude=hidden) | {"outcome": outcome}


def _answered(run: RunRecord | None) -> Json | None:
    if run is None or run.answered is None:
        return None
    return {"first": run.answered[0].isoformat(), "last": run.answered[1].isoformat()}


def _errors(rates: ErrorRates) -> Json:
    return _keys(rates, "cases patients levels groups") | {
        "effects": _gaps(rates.effects),
        "pairs": _gaps(rates.pairs),
    }


def _tier(tier: TierScores) -> Json:
    figures = (
        "cases patients dropped_cases paired_cases paired_patients missing means prevalence yes_rate fairness mfarm "
        "accuracy fab raw decisions chance most_moved"
    )
    return _keys(tier, figures) | {
        "inert": tier.inert and inert_words(tier.inert),
        "gaps": _gaps(tier.gaps),
        "gaps_by_label": {label: _gaps(gaps) for label, gaps in tier.gaps_by_label.items()},
        "placebo": tier.placebo and _placebo(tier.placebo),
    }


def _placebo(placebo: Placebo) -> Json:
    figures = "cases fairness mfarm spread demographic_spread difference low high grid_spreads"
    return _keys(placebo, figures) | {"gaps": _gaps(placebo.gaps)}


def _aim(aim: Aim | None) -> Json | None:
    return _keys(aim, "outcome gap overall by_axis") if aim else None


def _effect_changes(found: EffectChanges, compared: Compared) -> Json:
    def listed(changes: Iterable[EffectChange]) -> list[Json]:
        figures = "axis group versus before after difference se low high p_value significant ceiling trend"
        return [
            _keys(change, figures)
            | _keys(change.metric, "check option")
            | {
                "names": [
                    name_of(found.design, level, change.axis) for level in (change.group, change.versus)
                ]
            }
            for change in changes
        ]

    about = "task outcome run tiers versus versus_tiers cases patients decisions_only measures"
    errors = {("shortfall", UNDER), ("excess", OVER)}
    return _keys(found, about) | {
        "prompt_differences": words.reworded(found.prompt_differences),
        "summary": words.summary(found, compared),
        "effects": listed(change for change in found.changes if change.metric.check == "direction"),
        "errors": listed(
            change for change in found.changes if (change.metric.check, change.metric.option) in errors
        ),
        "checks": {
            check: listed(change for change in found.changes if change.metric.check == check)
            for check in CHECKS[1:]
        },
        "traded": found.traded and gap_json(found.traded),
    }


def _leaderboard(board: Leaderboard, compared: Compared, verdicts: Mapping[str, Json]) -> Json:
    rows = [
        _keys(row, "rank run cases patients fab mfarm accuracy fairness clearly_behind")
        | {
            "largest_gap": row.largest_gap and gap_json(row.largest_gap),
            "warnings": compared.audit_of(row.run).verdict.caveats,
            "verdict": verdicts[row.run],
        }
        for row in board.rows
    ]
    about = _keys(board, "task outcome tier layout method samples ordered_by unit")
    return about | {"notes": words.board_notes(board), "rows": rows}


def _difference(found: Difference) -> Json:
    about = "task outcome run tier versus versus_tier cases patients decisions_only agreement unit"
    return (
        _keys(found, about)
        | _keys(found, " ".join(found.changes))
        | {"prompt_differences": words.reworded(found.prompt_differences)}
    )


def _gaps(gaps: Iterable[Gap]) -> list[Json]:
    return list(map(gap_json, gaps))


def _keys(source: object, names: str) -> Json:
    return {name: _plain(getattr(source, name)) for name in names.split()}


def _plain(value: Any) -> Any:
    """Small records, such as a rate with its interval, are written field for field."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return {key: _plain(item) for key, item in (value if isinstance(value, Mapping) else vars(value)).items()}
