"""A classifier's metrics by group."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import special

from mfarm.core.errors import InputError, counted, listed
from mfarm.disparity.intervals import Codes
from mfarm.subgroups.audits.breakdown import Breakdown, by_group, conclude, measure
from mfarm.subgroups.inputs import predictions
from mfarm.subgroups.inputs.groups import Attribute, make_attribute
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.inputs.scores import ScoredFinding, class_key
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import ClassifySettings, Threshold
from mfarm.subgroups.stats import estimators
from mfarm.subgroups.stats.bootstrap import Subset
from mfarm.subgroups.stats.statistic import average

MACRO = "macro average"


def classify_table(path: Path, settings: ClassifySettings) -> Audit:
    expected = predictions.HEADERS
    table = ImageTable.open(path, settings, expected=expected).with_metadata(expected=expected)
    findings = predictions.read_findings(table, settings)
    attributes, shortcut = table.attributes(required=not settings.shortcut), None
    if settings.shortcut and (column := table.column("shortcut", settings.shortcut, ())):
        table.refuse_ids(settings.shortcut)
        # Blanks are usual among the negatives, so they are counted finding by finding.
        shortcut = make_attribute(settings.shortcut, column.text(), None, AuditNotes(), table.ids)
    return classify(findings, attributes, shortcut, table.patients(), settings, table.notes)


def classify(
    findings: Sequence[ScoredFinding],
    attributes: Sequence[Attribute],
    shortcut: Attribute | None,
    patients: Codes,
    settings: ClassifySettings,
    notes: AuditNotes,
) -> Audit:
    results = [
        _breakdown(finding, attributes, shortcut, patients, settings.threshold, notes) for finding in findings
    ]
    scored = [result for result in results if not result.overall.skipped]
    if not scored:
        found = listed(f"{result.name} has {result.overall.skipped}" for result in results)
        left_out = "".join(f" {warning.message}" for warning in notes.warnings if warning.ids)
        raise InputError(f"An audit needs positive and negative rows, but {found}.{left_out}")
    if settings.threshold is None:
        notes.say(
            "Decisions are yes at or above one threshold for all groups: that with the best F1 on these rows."
        )
    measure(scored, patients, settings)
    aucs = {result.name: result.overall.statistics["auc"] for result in scored}
    inert = [name for name, auc in aucs.items() if auc.lower_limit() <= 0.5]
    if inert:
        notes.warn(
            "inert_model",
            f"The AUC is not clearly above chance for {listed(inert)}. A model that fails everyone has no gap. "
            "If it is far under 0.5, check which label is positive.",
        )
    if len(results) > 1:
        results.insert(0, _macro(scored, attributes, patients))
    return conclude("classify", results, settings, notes)


def _breakdown(
    finding: ScoredFinding,
    attributes: Sequence[Attribute],
    shortcut: Attribute | None,
    patients: Codes,
    given: Threshold,
    notes: AuditNotes,
) -> Breakdown:
    rows = np.flatnonzero(~np.isnan(finding.label))
    rows = rows[np.argsort(-finding.score[rows])]  # once: every group's rows keep this order
    label, score = finding.label == 1, finding.score
    overall = _count(label, patients, rows)
    if overall.skipped:
        return Breakdown(finding.name, overall)
    threshold, calibration = _threshold(finding, rows, given, notes), finding.calibration()

    def rate(rows: Codes) -> estimators.Means:
        """The TPR or TNR of rows that have one label."""
        metric, right = "tpr" if label[rows[0]] else "tnr", (score[rows] >= threshold) == label[rows]
        return estimators.Means({metric: right.astype(np.float64)}, patients[rows])

    def group(rows: Codes) -> Subset:
        subset = _count(label, patients, rows)
        if not subset.skipped:
            ranked = estimators.RankedRows(label[rows], score[rows], patients[rows])
            subset.estimators = [
                estimators.Ranking(ranked, precision=True),
                estimators.DecisionRates(ranked, threshold),
            ]
            if calibration:
                probability, loss = calibration
                subset.estimators.append(estimators.Calibration(ranked, probability[rows], loss[rows]))
        elif len(rows):
            subset.estimators = [rate(rows)]
        return subset

    def some_positives(rows: Codes) -> Subset:
        """The metrics of some positives against all negatives, which leaves them no TNR of their own."""
        subset = _count(label, patients, rows)
        if not subset.skipped:
            ranked = estimators.RankedRows(label[rows], score[rows], patients[rows])
            subset.estimators = [estimators.Ranking(ranked, precision=True), rate(rows[label[rows]])]
            # The larger part would win on its size alone.
            subset.metrics_in_no_gap = ("auprc", "auprc_minus_prevalence")
        return subset

    result = by_group(finding.name, group, rows, attributes)
    result.details.threshold = float(special.expit(threshold)) if finding.scale == "logit" else threshold
    if shortcut:
        if unknown := np.count_nonzero(label & (shortcut.codes < 0)):
            message = f"{finding.name}: {shortcut.name} is missing for {counted(unknown, 'positive')}, in neither part."
            notes.warn("missing_attribute", message)
        result.attributes[f"{shortcut.name} (positives only)"] = {
            name: some_positives(rows[(shortcut.codes == at)[rows] | ~label[rows]])
            for at, name in enumerate(shortcut.groups)
        }
    return result


def _threshold(finding: ScoredFinding, rows: Codes, given: Threshold, notes: AuditNotes) -> float:
    """The threshold for a yes, on the scale of the finding's scores."""
    score = finding.score[rows]
    hard = finding.scale != "logit" and bool(((score == 0) | (score == 1)).all())
    if hard:
        message = f"{finding.name}: every score is 0 or 1, so they are the decisions, and AUC understates the model."
        notes.warn("hard_predictions", message)
    if given is not None:
        threshold = _given_threshold(finding, given)
    elif hard:
        threshold = 1.0  # the best F1 might call everyone positive, and hide the model's own decisions
    else:
        threshold = estimators.best_f1_threshold(finding.label[rows] == 1, score)
    yes = np.count_nonzero(score >= threshold)
    if min(yes, len(rows) - yes) == 0 or yes > math.ceil(0.98 * len(rows)):
        notes.warn(
            "one_decision",
            f"{finding.name}: the threshold decides yes for {yes / len(rows):.1%} of rows, so small gaps in TPR and "
            "TNR say nothing. Set the one that you would deploy with --threshold.",
        )
    return threshold


def _given_threshold(finding: ScoredFinding, cut: float | dict[str, float]) -> float:
    if isinstance(cut, dict):
        cuts = {class_key(name): value for name, value in cut.items()}
        if class_key(finding.name) not in cuts:
            raise InputError(
                f"There is a threshold for {listed(cut)}, but none for {finding.name}. Give one for each."
            )
        cut = cuts[class_key(finding.name)]
    if finding.scale != "rank" and not 0 < cut <= 1:
        raise InputError(
            f"A threshold is a probability, above 0 and up to 1, even for logits; {cut:g} is not."
        )
    return float(special.logit(cut)) if finding.scale == "logit" else cut


def _count(label: estimators.Bools, patients: Codes, rows: Codes) -> Subset:
    positives = int(np.count_nonzero(label[rows]))
    lacks = "no rows" if not len(rows) else "no positives" if not positives else "no negatives"
    subset = Subset(patients[rows], skipped=None if 0 < positives < len(rows) else lacks)
    subset.positives = positives
    return subset


def _macro(results: Sequence[Breakdown], attributes: Sequence[Attribute], patients: Codes) -> Breakdown:
    """The mean of the findings' AUCs, overall and in each group."""

    def mean_auc(subsets: dict[str, Subset], rows: Codes) -> Subset:
        mean = Subset(patients[rows])
        aucs = [subset.statistics["auc"] for subset in subsets.values() if not subset.skipped]
        if aucs:
            mean.statistics["auc"] = average(aucs)
        # A mean over fewer findings is another measure, so it is shown but not compared.
        lacking = [name for name, subset in subsets.items() if subset.skipped]
        if lacking:
            mean.skipped = f"no AUC for {listed(lacking, most=3)}"
        return mean

    rows = np.arange(len(patients))
    macro = Breakdown(MACRO, mean_auc({result.name: result.overall for result in results}, rows))
    for attribute in attributes:
        found = {result.name: result.attributes[attribute.name] for result in results}
        macro.attributes[attribute.name] = {
            group: mean_auc({name: groups[group] for name, groups in found.items()}, members)
            for group, members in attribute.split(rows)
        }
    macro.details.findings = len(results)
    return macro
