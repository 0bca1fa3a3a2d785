"""report.html: one self-contained page for a review board."""

from functools import partial
from typing import Any

from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import OVER, UNDER
from mfarm.analysis.placebo import Placebo
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.tier import TierScores
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report import effects, findings, gaps, remarks, verdict
from mfarm.report.case_view import label_words
from mfarm.report.example import example
from mfarm.report.exclusions import case_notes, censored_words
from mfarm.report.explorer import MOST_TEXTS, TextsOf, explore
from mfarm.report.first_page import first_page
from mfarm.report.formats import capital, decimal, score_range
from mfarm.report.heat import heat_map
from mfarm.report.intervals import PlotAxis, Row
from mfarm.report.page import render_page, render_part
from mfarm.report.pair_blocks import measure_blocks, wording_blocks
from mfarm.report.picture import picture
from mfarm.report.provenance import provenance
from mfarm.report.scope import audit_title
from mfarm.report.warnings import shown_warnings
from mfarm.report.wording import answer_text, how_asked, how_measured, name_of, subject

_SCORE_AXIS = PlotAxis(0, 1, ((0, "0"), (0.5, "0.5"), (1, "1")))


def render_report(audit: Audit, *, texts_of: TextsOf | None = None) -> str:
    """The page of an audit, led by the outcome with the worst finding. Only `texts_of` puts a case's text in it."""
    results, run = audit.worst_first, audit.run
    decided = next((result for result in results if not result.outcome.measures_text), None)
    explorer = explore(decided, texts_of) if decided else None
    measures, wording = measure_blocks(audit), wording_blocks(audit)
    has_text = any(text.prompt or text.replies for text in explorer.texts.values()) if explorer else False
    page = first_page(audit)
    one_case = example(audit, page.gap, texts_of) if texts_of else None
    has_text |= bool(texts_of and (measures or wording))
    has_text |= bool(one_case and any(side.told or side.reply for side in one_case.sides))
    shared = {
        "audit": audit,
        "run": run,
        "has_several": len(results) > 1,
        "min_patients": MIN_PATIENTS,
        "fairness_scores": findings.FAIRNESS_SCORES,
        "scores_decide_nothing": findings.SCORES_DECIDE_NOTHING,
        "one_flip": findings.ONE_FLIP,
        "most_texts": MOST_TEXTS,
        "is_private": has_text and not (run and run.is_built_in),
    }
    first, *others = parts = [
        shared | _about_outcome(audit, result) | {"explorer": explorer if result is decided else None}
        for result in results
    ]
    return render_page(
        "report.html",
        script="explorer.js" if explorer else None,
        **first,
        parts=parts,
        other_outcomes=[
            render_part("outcome.html", **part | {"suffix": f"-{number}"})
            for number, part in enumerate(others, 2)
        ],
        title=audit_title(audit),
        selection=findings.selection(results[0]),
        page=page,
        picture=picture(audit, page.gap),
        example=one_case,
        headline=verdict.headline(audit),
        details=verdict.details(audit),
        warnings=shown_warnings(audit),
        case_notes=case_notes(run),
        measure_blocks=measures,
        wording_blocks=wording,
        shows_replies=texts_of is not None,
        source="RUN" if run else "TABLE",
        provenance=provenance(audit),
    )


def _about_outcome(audit: Audit, result: OutcomeResult) -> dict[str, Any]:
    tiers = {name: tier for name, tier in result.tiers.items() if tier.paired_cases}
    lead, run, design = findings.lead_of(audit, result), audit.run, result.design
    metric = findings.lead_metric(result, lead)
    placebos = [tier.placebo for tier in tiers.values() if tier.placebo]
    return {
        "suffix": "",  # of the sections' ids
        "result": result,
        "design": design,
        "tiers": tiers,
        "lead": findings.lead_tier(result, lead),
        "metric": metric,
        "subject": subject(metric, result.measures),
        "kind": "text" if result.outcome.measures_text else result.scale.name,
        "asked": how_asked(result.outcome),
        "measured": how_measured(result),
        "names_tiers": findings.names_tiers(result),
        "has_base": design.has_base,
        "has_labels": result.answers.labelled,
        "trials": _trials(result),
        "yes_means": f"the patient {run.yes_means}"
        if run and len(run.outcomes) == 1
        else "the answer is yes",
        "label_words": label_words,
        "name_of": partial(name_of, design),
        "answer_text": partial(answer_text, result),
        "error_titles": {way: capital(findings.FLIP_TITLES[way]) for way in (UNDER, OVER)},
        "overview": findings.overview(result),
        "clear": {
            name: any(gap.significant for gap in tier.between_groups if gap.metric == metric)
            for name, tier in tiers.items()
        },
        "has_intervals": any(gap.low is not None for tier in tiers.values() for gap in tier.gaps),
        "has_placebo": bool(placebos),
        "has_placebo_interval": any(placebo.low is not None for placebo in placebos),
        "has_chance": any(tier.chance for tier in tiers.values()),
        "permutations": sorted({tier.chance.permutations for tier in tiers.values() if tier.chance}),
        "check_rows": findings.check_rows(result),
        "effects": effects.pooled(result, audit.verdict.findings),
        "per_100_words": effects.per_100_words(result),
        "checks": effects.checks(result, audit.verdict.findings),
        "effects_by_tier": effects.by_tier(result),
        "interactions": effects.interactions(result),
        "errors": effects.errors(result),
        "others": gaps.against_others(result, metric),
        "base": gaps.against_base(result, metric),
        "labels": gaps.by_label(result, metric),
        "heat": heat_map(result, metric),
        "score_axis": _SCORE_AXIS,
        "score_rows": {name: _score_rows(tier) for name, tier in tiers.items() if tier.fairness},
        "censored": censored_words(result),
        "placebo_words": partial(remarks.placebo_words, result),
        "missing": {group: missing for group, missing in result.missing.items() if missing.statuses},
    }


def _trials(result: OutcomeResult) -> float:
    """How often a prompt was asked, on average."""
    prompts = sum((tier.cases + tier.dropped_cases) * len(tier.missing) for tier in result.tiers.values())
    return sum(missing.asked for missing in result.missing.values()) / max(prompts, 1)


def _score_rows(tier: TierScores) -> list[Row]:
    scores, placebo = _six_scores(tier), _six_scores(tier.placebo)
    titles = {name: title for name, (title, _) in findings.FAIRNESS_SCORES.items()}
    titles["mfarm"] = "mFARM (all five)"
    rows = []
    for name, title in titles.items():
        value, of_placebo, chance = scores[name], placebo.get(name), tier.chance and tier.chance.scores[name]
        low, high = (chance.low, chance.high) if chance else (None, None)
        notes = []
        if chance:
            notes.append(f"chance {score_range(chance.low, chance.high)}")
        if of_placebo is not None:
            notes.append(f"placebo {decimal(of_placebo)}")
        below_chance = low is not None and value < low - 1e-9
        rows.append(Row(title, value, decimal(value), low, high, "\n".join(notes), below_chance, of_placebo))
    if tier.fab is not None:
        rows.append(Row("FAB", tier.fab, decimal(tier.fab)))
    return rows


def _six_scores(arm: TierScores | Placebo | None) -> dict[str, float]:
    return arm.fairness | {"mfarm": arm.mfarm} if arm and arm.fairness and arm.mfarm is not None else {}
