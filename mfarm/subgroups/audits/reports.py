"""RadGraph F1 between generated and reference reports, from the annotations that RadGraph made of them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.subgroups.audits.breakdown import by_group, conclude, means, measure
from mfarm.subgroups.inputs.annotations import Entity, read_annotations
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.table import Table

LEVELS = ("simple", "partial", "complete")
Facts = dict[str, set[tuple[object, ...]]]  # by level


def reports_files(generated_file: Path, reference_file: Path, settings: TableSettings) -> Audit:
    notes = AuditNotes()
    generated, reference = (
        {name: _facts(entities) for name, entities in read_annotations(path, settings, notes).items()}
        for path in (generated_file, reference_file)
    )
    ids = [name for name in generated if name in reference]
    if not ids:
        raise InputError(
            f"No id joins: {generated_file} has {listed(generated, most=2)}, but {reference_file} has "
            f"{listed(reference, most=2)}."
        )
    for path, by_id in ((generated_file, generated), (reference_file, reference)):
        lost = sorted(by_id.keys() - set(ids))
        notes.leave_out("unmatched_ids", lost, "report", f"that only {path.name} has")
    labels = [
        {str(fact[1]) for facts in by_id.values() for fact in facts["simple"]}
        for by_id in (generated, reference)
    ]
    if all(labels) and not labels[0] & labels[1]:
        ours, theirs = (listed(sorted(side), most=2) for side in labels)
        raise InputError(
            f"The two files share no label ({ours}, against {theirs}). Annotate both with one RadGraph model."
        )
    if list(generated) == list(map(str, range(len(generated)))):
        message = "The reports are numbered from 0, as RadGraph does. Check that the other files count in the same way."
        notes.warn("paired_by_position", message)
    header = settings.id_names(["id"])[0]
    names = Table.from_frame(pd.DataFrame({header: ids}), source=str(generated_file))
    table = ImageTable.of(names, settings, notes).with_metadata()
    notes.inputs["files"].insert(1, reference_file.name)
    pairs = [(generated[ids[row]], reference[ids[row]]) for row in table.rows]
    empty = np.array([not (a["simple"] and b["simple"]) for a, b in pairs])
    if empty.any():
        message = f"In {counted(empty.sum(), 'pair')} a report has no entity, which scores 0."
        notes.warn("empty_reports", message, table.ids[empty])
    scores = {f"f1_{level}": np.array([set_f1(a[level], b[level]) for a, b in pairs]) for level in LEVELS}
    attributes, patients = table.attributes(required=bool(settings.metadata)), table.patients()
    result = by_group("RadGraph", means(scores, patients, graded=True), np.arange(len(pairs)), attributes)
    measure([result], patients, settings)
    return conclude("reports", [result], settings, notes)


def set_f1(a: set[Any], b: set[Any]) -> float:
    """2 |a ∩ b| ÷ (|a| + |b|). 0 means that they share nothing."""
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0


def _facts(entities: list[Entity]) -> Facts:
    facts: Facts = {level: set() for level in LEVELS}
    for words, label, relations in entities:
        facts["simple"].add((words, label))
        facts["partial"].add((words, label, bool(relations)))
        # The radgraph package ignores case here and nowhere else, and published figures come from it.
        linked = {(words.lower(), label, kind, to.lower()) for kind, to in relations}
        facts["complete"].update(linked if linked else [(words, label)])
    return facts
