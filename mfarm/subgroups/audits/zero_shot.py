"""A CLIP-style model's predictions and embeddings, in the files that the other commands read."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy import special

from mfarm.core.config import Config, read_yaml, validate
from mfarm.core.errors import InputError, counted, listed, missing_extra
from mfarm.core.files import write_text
from mfarm.core.progress import progress
from mfarm.core.version import FORMAT, __version__
from mfarm.subgroups.checkpoint import Embedded, EmbeddingCheckpoint, open_checkpoint
from mfarm.subgroups.inputs.columns import IDS, PATHS, JoinedColumn
from mfarm.subgroups.inputs.embeddings import write_embeddings
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.inputs.images import SUFFIXES, image_bytes, is_image, read_image
from mfarm.subgroups.inputs.shades import REMARKS, UnreadableImageError
from mfarm.subgroups.results import AuditNotes, AuditWarning, named_rows
from mfarm.subgroups.settings import TableSettings, ZeroShotSettings
from mfarm.tables.cells import plain
from mfarm.tables.notes import TableNote
from mfarm.tables.table import Table
from mfarm.tables.write import write_csv

if TYPE_CHECKING:
    from mfarm.subgroups.clip import Clip

log = logging.getLogger(__name__)

PREDICTIONS, EMBEDDINGS, RECORD = "predictions.csv", "images.npz", "zero-shot.json"


class Prompts(Config):
    positive: str
    negative: str


class ZeroShotRecord(BaseModel):
    """What was run and written. It is saved beside the outputs, and is the command's JSON."""

    format: int = FORMAT
    model: str
    revision: str | None
    mfarm: str = __version__
    prompts: dict[str, Prompts]
    images: int
    files: list[str]
    notes: list[str]
    warnings: list[AuditWarning]
    reading: list[TableNote] = []


def zero_shot(source: Path, settings: ZeroShotSettings) -> ZeroShotRecord:
    """Scores each image as sigmoid(the model's scale × (cosine to the positive − cosine to the negative prompt))."""
    prompts = _prompts(settings)
    table, header, paths = _images(source, settings)
    sections = {
        _file_name(name): column
        for name in settings.text
        if (column := table.column(f"text_{name}", name, ()))
    }
    for column in sections.values():
        if (column.text() == "").all():
            raise InputError(f"{column.header!r} is empty in every row. Leave it out of --text.")
    files = [PREDICTIONS, EMBEDDINGS, *map(_file_name, settings.text), RECORD]
    if len(set(files)) < len(files):
        raise InputError(
            f"Two outputs would have one name: {listed(files, most=20)}. Rename a --text column."
        )
    if not all(map(find_spec, ("torch", "transformers", "PIL"))):
        raise missing_extra("local,imaging", "Running a model over images")
    out = settings.out
    with open_checkpoint(out) as checkpoint:
        taken = [name for name in files if (out / name).exists()]
        if taken:
            raise InputError(f"{out} already has {listed(taken)}. Choose another --out, or remove them.")
        from mfarm.subgroups.clip import Clip

        model = Clip(settings.model, revision=settings.revision, device=settings.device)
        sides = _prompt_vectors(model, prompts)
        kept, vectors = _embed_images(model, paths, table, checkpoint, settings.batch_size)
        ids = table.ids[kept]
        embedded = {name: _embed_texts(model, column, table, kept) for name, column in sections.items()}
        # A softmax over two logits is the sigmoid of their difference, in which SigLIP's bias cancels.
        found = special.expit(model.scale * vectors.astype(np.float64) @ (sides[0::2] - sides[1::2]).T)
        scores = {f"prob_{name}": found[:, at] for at, name in enumerate(prompts)}
        record = ZeroShotRecord(
            model=settings.model,
            revision=model.revision,
            prompts=prompts,
            images=len(ids),
            files=files,
            notes=table.notes.sentences,
            warnings=table.notes.warnings,
            reading=table.notes.reading,
        )
        for name, (file_vectors, file_ids) in ({EMBEDDINGS: (vectors, ids)} | embedded).items():
            write_embeddings(out / name, file_vectors, file_ids, header)
        write_csv(pd.DataFrame({header: ids} | scores), out / PREDICTIONS, exact=True)
        write_text(out / RECORD, json.dumps(record.model_dump(), indent=1) + "\n")
    return record


def _prompts(settings: ZeroShotSettings) -> dict[str, Prompts]:
    prompts = {}
    for name in settings.finding:
        words = name.replace("_", " ").lower()
        prompts[name] = Prompts(
            positive=words, negative=words[3:] if words.startswith("no ") else f"no {words}"
        )
    for name, pair in (read_yaml(settings.prompts) if settings.prompts else {}).items():
        prompts[str(name)] = validate(Prompts, pair, source=f"{settings.prompts}, {name}")
    if not prompts:
        raise InputError("Name the findings with --finding A,B, or give their prompts with --prompts FILE.")
    if len(set(map(plain, prompts))) < len(prompts):
        raise InputError(
            f"Two findings have one name, but for case or punctuation: {listed(prompts, most=30)}."
        )
    return prompts


def _images(source: Path, settings: ZeroShotSettings) -> tuple[ImageTable, str, list[Path]]:
    """The rows, the name of their id, and their files."""
    reading = TableSettings.pick(dict(settings))
    if source.is_dir():
        notes = AuditNotes()
        files = sorted(path for path in source.rglob("*") if path.is_file() and not path.name.startswith("."))
        paths = list(filter(is_image, files))
        if not paths:
            raise InputError(f"{source} has no DICOM, and no image that ends in {', '.join(SUFFIXES)}.")
        others = [path.name for path in sorted(set(files) - set(paths))]
        if others:
            message = f"Passed over {counted(len(others), 'file')} with no image's ending, and not DICOM."
            notes.warn("other_files", message, others)
        names = pd.DataFrame({"image": [path.relative_to(source).as_posix() for path in paths]})
        return ImageTable.of(Table.from_frame(names, source=str(source)), reading, notes), "image", paths
    table = ImageTable.open(source, reading)
    column = table.column("image", settings.image, PATHS)
    if column is None:
        raise table.missing_column("of image files", "path", fix="Name it with --image. ")
    key = table.column("id", settings.id, (*IDS, column.header)) or column
    ids = key.text()
    key.refuse(ids.duplicated() | (ids == ""), "is no unique id. Correct it, or name a column with --id")
    return replace(table, ids=pd.Index(ids)), key.header, column.paths()


def _file_name(section: str) -> str:
    return re.sub(r"\W+", "_", section.lower()) + ".npz"


def _prompt_vectors(model: "Clip", prompts: dict[str, Prompts]) -> Any:
    texts = [text for pair in prompts.values() for text in (pair.positive, pair.negative)]
    vectors, cut = model.embed_texts(texts)
    if cut.any():
        raise InputError(f"The prompt {texts[cut.argmax()]!r} is over the model's {model.max_tokens} tokens.")
    pairs = zip(prompts, vectors[0::2], vectors[1::2], strict=True)
    same = [name for name, positive, negative in pairs if np.allclose(positive, negative)]
    if same:
        raise InputError(f"The model reads the two prompts of {listed(same)} as one text. Reword them.")
    return vectors.astype(np.float64)


def _embed_images(
    model: "Clip", paths: Sequence[Path], table: ImageTable, checkpoint: EmbeddingCheckpoint, batch_size: int
) -> tuple[list[int], Any]:
    """The rows that can be read, and their vectors. Each is saved under a hash of the model and the file's bytes."""
    of_model, keys, unreadable, causes = f"{__version__} {model.digest()}", {}, {}, set()
    found: dict[str, Embedded] = {}
    if earlier := len(checkpoint):
        log.info("Resuming from %s, where the image and model are unchanged.", counted(earlier, "embedding"))
    with progress(done=0, total=len(paths), shown=True, noun="images") as advance:
        for start in range(0, len(paths), batch_size):
            batch, rows = {}, range(start, min(start + batch_size, len(paths)))
            for row in rows:
                try:
                    data = image_bytes(paths[row])
                    key = hashlib.sha256(of_model.encode() + data).hexdigest()
                    if saved := checkpoint.get(key):
                        found[key] = saved
                    else:
                        batch[key] = read_image(data)
                    keys[row] = key
                except UnreadableImageError as error:
                    unreadable[table.ids[row]] = f"{paths[row]}: {error}"
                    cause = re.sub(r"[\d,]+", "", str(error))
                    if cause not in causes:  # now, not hours later
                        causes.add(cause)
                        log.warning("Leaving out %s, and any like it: %s.", paths[row], error)
            if batch:
                images, remarks = zip(*batch.values(), strict=True)
                new = dict(
                    zip(batch, zip(model.embed_images(list(images)), remarks, strict=True), strict=True)
                )
                checkpoint.add(new)
                found |= new
            advance(len(rows))
    if not keys:
        reasons = named_rows(list(unreadable), list(unreadable.values()))
        raise InputError(f"None of {counted(len(paths), 'image')} can be read: {reasons}.")
    if unreadable:
        message = f"Left out {len(unreadable):,} of {len(paths):,} images."
        table.notes.warn("unreadable_images", message, unreadable, unreadable.values())
    for code, remark in REMARKS.items():
        ids = [table.ids[row] for row, key in keys.items() if code in found[key][1]]
        if ids:
            table.notes.warn(code, f"{counted(len(ids), 'image')} {remark}.", ids)
    return list(keys), np.stack([found[key][0] for key in keys.values()])


def _embed_texts(model: "Clip", column: JoinedColumn, table: ImageTable, kept: list[int]) -> tuple[Any, Any]:
    """The vectors and ids of the rows that have a text."""
    texts = column.text().iloc[kept]
    ids, blank = table.ids[kept], (texts == "").to_numpy()
    if blank.any():
        table.notes.warn(
            "missing_text", f"{column.header} is empty in {counted(blank.sum(), 'row')}.", ids[blank]
        )
    # Each text once, so that equal reports get equal vectors and can be merged.
    places, distinct = pd.factorize(texts[~blank])
    vectors, cut = model.embed_texts(list(distinct))
    if cut.any():
        rows = counted(cut[places].sum(), "row")
        message = f"{column.header}: the model read only the first {model.max_tokens} tokens in {rows}."
        table.notes.warn("truncated_text", message, ids[~blank][cut[places]])
    return vectors[places], ids[~blank]
