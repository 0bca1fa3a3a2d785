"""How well a linear model reads an attribute from embeddings."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, listed, missing_extra
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.audits.breakdown import Breakdown, conclude, measure, no_verdict
from mfarm.subgroups.inputs.embeddings import read_embeddings
from mfarm.subgroups.inputs.groups import Attribute, make_patients
from mfarm.subgroups.inputs.scores import log_odds
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes, AuditVerdict, ResultDetails
from mfarm.subgroups.settings import TableSettings
from mfarm.subgroups.stats.bootstrap import Subset, count_patients
from mfarm.subgroups.stats.estimators import Bools, Means, auc_of
from mfarm.subgroups.stats.statistic import TAIL, Statistic, average

# One held-out set, not cross-validation: folds share training data, which an interval cannot allow for.
TEST_SHARE = 0.3
_LEAST_PATIENTS = 5


def probe_file(path: Path, settings: TableSettings) -> Audit:
    embeddings = read_embeddings(path, settings)
    table = embeddings.image_table(settings)
    attributes, names, notes = table.attributes(), table.patient_ids(), table.notes
    if names is None:
        message = (
            "There are no patient ids. If a patient has several images, the probe can know them again, and its AUC "
            "is too high."
        )
        notes.warn("no_patient_ids", message)
    patients = make_patients(names, len(table.ids), resamples=0, notes=notes)
    notes.say(
        f"A logistic regression learns from {1 - TEST_SHARE:.0%} of the patients, and is scored on the rest."
    )
    vectors = embeddings.vectors[table.rows]
    probes = [_probe(attribute, vectors, patients, settings.seed, notes) for attribute in attributes]
    results = [result for whole, groups in probes for result in (whole, *groups)]
    measure(results, patients, settings)
    aucs = {}
    for whole, groups in probes:
        scored = [group.overall.statistics for group in groups if not group.overall.skipped]
        if scored:
            auc, tpr = (average([statistics[metric] for statistics in scored]) for metric in ("auc", "tpr"))
            # With two groups, each one's AUC is the other's.
            aucs[whole.name] = scored[0]["auc"] if len(scored) == 2 else auc
            whole.overall.statistics = {"auc": aucs[whole.name], "balanced_accuracy": tpr}
    if not aucs:
        raise InputError(
            f"A probe needs two groups of at least {_LEAST_PATIENTS} patients each, which no attribute has."
        )
    return conclude("probe", results, settings, notes, _verdict(aucs))


def split_patients(patients: Codes, groups: Codes, seed: int) -> Bools:
    """Marks the test rows: a share of each group's patients. A patient in several groups is drawn with the first."""
    first = pd.Series(groups).groupby(patients).min()
    rng, held = np.random.default_rng(seed), []
    for _, stratum in first.groupby(first):
        held.append(rng.permutation(stratum.index.to_numpy())[: round(TEST_SHARE * len(stratum))])
    return np.isin(patients, np.concatenate(held))


def _probe(
    attribute: Attribute, vectors: Floats, patients: Codes, seed: int, notes: AuditNotes
) -> tuple[Breakdown, list[Breakdown]]:
    codes, rows = attribute.codes, np.flatnonzero(attribute.codes >= 0)
    test = np.zeros(len(codes), dtype=bool)
    if len(rows):
        test[rows] = split_patients(patients[rows], codes[rows], seed)
    members = [group_rows for _, group_rows in attribute.split(rows)]
    enough = [count_patients(patients[group_rows]) >= _LEAST_PATIENTS for group_rows in members]
    kept = [
        at
        for at, group_rows in enumerate(members)
        if enough[at] and 0 < test[group_rows].sum() < len(group_rows)
    ]
    if len(kept) < 2:
        subset = Subset(patients[rows], skipped=f"no two groups of {_LEAST_PATIENTS} patients")
        return Breakdown(attribute.name, subset), []
    train, held = (np.flatnonzero(np.isin(codes, kept) & side) for side in (~test, test))
    odds = _fit(vectors[train], codes[train], vectors[held], attribute.name, notes)
    groups = []
    for at, (name, group_rows) in enumerate(zip(attribute.groups, members, strict=True)):
        subset = Subset(patients[group_rows], skipped="too few patients to learn and test on")
        if at in kept:
            column, is_in = kept.index(at), codes[held] == at
            found = Means({"tpr": 1.0 * (odds[is_in].argmax(axis=1) == column)}, patients[held][is_in])
            subset = Subset(patients[held][is_in], [auc_of(is_in, odds[:, column], patients[held]), found])
        groups.append(Breakdown(f"{attribute.name}: {name}", subset))
    details = ResultDetails(training_rows=len(train))
    return Breakdown(attribute.name, Subset(patients[held]), details=details), groups


def _fit(train: Floats, groups: Codes, test: Floats, name: str, notes: AuditNotes) -> Floats:
    """The log-odds of each group, for the test rows."""
    try:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
    except ImportError:
        raise missing_extra("imaging", "A probe") from None

    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        logits = model.fit(train, groups).decision_function(test)
    if model[-1].n_iter_.max() >= model[-1].max_iter:
        notes.warn(
            "not_converged", f"The probe for {name} did not converge, and may understate what can be read."
        )
    if logits.ndim == 1:
        return np.column_stack([-logits, logits])
    return np.column_stack([log_odds(logits, at) for at in range(logits.shape[1])])


def _verdict(aucs: dict[str, Statistic]) -> AuditVerdict:
    joint = {name: auc.bounds(TAIL / len(aucs)) for name, auc in aucs.items()}
    if not all(joint.values()):
        return no_verdict("there are no intervals without resamples")
    details = [f"{name}: AUC {auc.figure()}, where chance is 0.5." for name, auc in aucs.items()]
    revealed = [name for name, bounds in joint.items() if bounds and bounds[0] > 0.5]
    if revealed:
        details.append("A model built on them could use that. The probe does not show that one does.")
        headline = f"The embeddings reveal {listed(revealed, most=10)}."
        return AuditVerdict(finding="revealed", headline=headline, details=details)
    details.append("More patients, or a stronger probe, might.")
    headline = f"The probe did no better than chance on {listed(aucs, most=10)}."
    return AuditVerdict(finding="not_revealed", headline=headline, details=details)
