"""Recall@k between images and their reports, by group."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import EPSILON, Floats
from mfarm.subgroups.audits.breakdown import by_group, conclude, means, measure
from mfarm.subgroups.inputs.embeddings import Embeddings, read_embeddings
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.output import Audit
from mfarm.subgroups.settings import RetrieveSettings

_NUMBERS_AT_ONCE = 2**23


def retrieve_files(image_file: Path, *report_files: Path, settings: RetrieveSettings) -> Audit:
    if len({path.stem for path in report_files}) < len(report_files):
        raise InputError("Each file of reports names a section, so give them different names.")
    if image_file.resolve() in map(Path.resolve, report_files):
        raise InputError("The images and the reports are the same file.")
    images = read_embeddings(image_file, settings)
    table = images.image_table(settings)
    attributes, patients = table.attributes(required=bool(settings.metadata)), table.patients()
    results, chances, k = [], {}, max(settings.k)
    for path in report_files:
        reports = read_embeddings(path, settings)
        rows, texts = _pair(table, images, reports)
        pictures = images.vectors[table.rows[rows]]
        same = _same_reports(table, path.stem, rows, texts)
        merged = texts[np.unique(same, return_index=True)[1]]
        for direction, queries, gallery, answers in (
            ("image to text", pictures, merged, same),
            ("text to image", texts, pictures, np.arange(len(rows))),
        ):
            name, recalls = f"{path.stem}: {direction}", {}
            for cutoff, hits in recall_at(queries, gallery, answers, settings.k).items():
                recalls[f"recall_at_{cutoff}"] = np.zeros(len(patients))
                recalls[f"recall_at_{cutoff}"][rows] = hits
            results.append(by_group(name, means(recalls, patients), rows, attributes))
            results[-1].details.candidates, chances[name] = len(gallery), k / len(gallery)
            if len(gallery) <= k:
                message = f"{name} has {counted(len(gallery), 'candidate')}, so Recall@{k} is always 1."
                table.notes.warn("few_candidates", message)
    measure(results, patients, settings)
    least = {result.name: result.overall.statistics[f"recall_at_{k}"].lower_limit() for result in results}
    inert = [name for name, chance in chances.items() if least[name] <= chance < 1]
    if inert:
        message = f"Recall@{k} is not clearly above chance for {listed(inert)}. A model that fails everyone has no gap."
        table.notes.warn("inert_model", message)
    return conclude("retrieve", results, settings, table.notes)


def recall_at(queries: Floats, gallery: Floats, answers: Codes, ks: Sequence[int]) -> dict[int, Floats]:
    """For each query, whether its answer is among the k nearest by cosine. In a tie, the chance that it is.

    That is (k − the candidates ahead of it) ÷ the candidates tied with it, itself included, kept within [0, 1].
    """
    queries, gallery = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (queries, gallery)
    )
    ahead, tied = np.empty((2, len(queries)))
    step = max(_NUMBERS_AT_ONCE // len(gallery), 1)
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        cosines = queries[rows] @ gallery.T
        answer_cosine = np.take_along_axis(cosines, answers[rows, None], axis=1)
        ahead[rows] = np.count_nonzero(cosines > answer_cosine + EPSILON, axis=1)
        tied[rows] = np.count_nonzero(cosines >= answer_cosine - EPSILON, axis=1) - ahead[rows]
    return {k: np.clip((k - ahead) / tied, 0, 1) for k in sorted(ks)}


def _pair(table: ImageTable, images: Embeddings, reports: Embeddings) -> tuple[Codes, Floats]:
    """The table's rows that have a report, and those reports."""
    notes, name, key = table.notes, reports.path.name, reports.id_column(table.settings)
    notes.inputs["files"].append(name)
    notes.reading += reports.table.notes.found if reports.table else []
    if reports.vectors.shape[1] != images.vectors.shape[1]:
        sizes = f"{images.vectors.shape[1]} dimensions, but {reports.path} has {reports.vectors.shape[1]}"
        raise InputError(f"{images.path} has {sizes}. Both must come from one model.")
    if key is None:
        if len(reports.vectors) != len(images.vectors):
            raise InputError(f"{reports.path} has no ids, and not one vector for each of {images.path}.")
        notes.warn("paired_by_position", f"{name} has no ids, so it is taken to be in the images' order.")
        places = table.rows
    else:
        # Reports keyed by study go with each of the study's images.
        ours = None if key.header == "id" else table.find([key.header])
        ids, wanted = pd.Index(key.text()), pd.Index(ours.text()) if ours else table.ids
        notes.say(f"{name} is paired with the images by {repr(ours.header) if ours else 'their ids'}.")
        if not ids.is_unique:
            raise InputError(
                f"{reports.path} repeats the ids {listed(ids[ids.duplicated()])}. Keep one report an id."
            )
        places = ids.get_indexer(wanted)
        if (places < 0).all():
            raise InputError(
                f"No id joins: the images have {listed(wanted, most=2)}, but {name} has {listed(ids, most=2)}. "
                "If the reports go by study, name their ids study_id, and give the metadata that column too."
            )
        for lost, what in ((table.ids[places < 0], "image"), (ids[~ids.isin(wanted)], "report")):
            if len(lost):
                notes.warn(
                    "unmatched_ids", f"{name}: left out {counted(len(lost), what)} with no partner.", lost
                )
    rows = np.flatnonzero(places >= 0)
    rows = rows[reports.usable(places[rows], table.ids[rows], notes)]
    return rows, reports.vectors[places[rows]]


def _same_reports(table: ImageTable, section: str, rows: Codes, vectors: Floats) -> Codes:
    """A number for each distinct report. Text is the surer test: one text's vector can vary between batches."""
    column = table.find([section])
    if column and (text := column.text().iloc[rows]).ne("").all():
        same, basis = pd.factorize(text)[0], f"text in {column.header!r}"
    else:
        same, basis = np.unique(vectors, axis=0, return_inverse=True)[1].ravel(), "vector"
    table.notes.say(
        f"{section}: {counted(len(rows), 'report')}, {same.max() + 1:,} once those of equal {basis} are merged."
    )
    return same
