"""Files of embeddings: npz with ids, a bare npy, or a table with numbered columns."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.disparity.series import Floats
from mfarm.errors import InputError, counted, listed
from mfarm.files import replacing
from mfarm.subgroups.inputs.sheet import IDS, Sheet, read
from mfarm.subgroups.notes import Notes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.table import Table
from mfarm.tables.values import read_numbers


@dataclass(frozen=True)
class Embeddings:
    path: Path
    vectors: Floats
    table: Table | None  # a row for each vector, with its id

    def ids(self, settings: TableSettings) -> "pd.Index[str] | None":
        return None if self.table is None else Sheet.of(self.table, settings, Notes()).ids

    def sheet(self, settings: TableSettings, notes: Notes) -> Sheet:
        """Its rows beside their metadata, less the vectors that cannot be used."""
        if self.table is not None:
            sheet = Sheet.of(self.table, settings, notes).joined()
        elif settings.metadata is None:
            raise InputError(f"{self.path} holds only vectors. Add --metadata, with a row for each.")
        else:
            table = read(settings.metadata, settings)
            if len(table.cells) != len(self.vectors):
                raise InputError(
                    f"{self.path} has {counted(len(self.vectors), 'vector')} and no ids, but {table.source} has "
                    f"{counted(len(table.cells), 'row')}. Save an npz file with the arrays embeddings and ids."
                )
            notes.warn(
                "paired_by_position",
                f"{self.path.name} has no ids, so it is taken to be in the metadata's order.",
            )
            sheet = Sheet.of(table, settings, notes)
        return sheet.take(self.usable(sheet.rows, sheet.ids, notes))

    def usable(self, rows: Any, ids: "pd.Index[str]", notes: Notes) -> Any:
        good = np.asarray(np.isfinite(self.vectors).all(axis=1) & self.vectors.any(axis=1))[rows]
        if not good.any():
            raise InputError(f"Every vector in {self.path} is zero, or has a missing value.")
        if not good.all():
            message = (
                f"Left out {counted((~good).sum(), 'vector')} of {self.path.name}: all zero, or not finite."
            )
            notes.warn("bad_embeddings", message, ids[~good])
        return good


def read_embeddings(path: Path, settings: TableSettings) -> Embeddings:
    if path.suffix.lower() not in (".npy", ".npz"):
        return _from_table(path, read(path, settings, beside=settings.metadata), settings)
    arrays = _arrays(path)
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "fiu"]
    if "embeddings" not in matrices and len(matrices) != 1:
        found = listed(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(
            f"{path} needs one array of images × numbers, or one named embeddings. It has: {found}."
        )
    vectors = arrays["embeddings" if "embeddings" in matrices else matrices[0]].astype(np.float64)
    if "ids" not in arrays:
        return Embeddings(path, vectors, None)
    if arrays["ids"].shape != vectors.shape[:1]:
        raise InputError(
            f"{path} has {counted(len(vectors), 'vector')}, but ids of shape {arrays['ids'].shape}."
        )
    header = settings.id.partition("=")[0] if settings.id else str(arrays.get("id_column", "id"))
    if not settings.id and not Table.from_frame(pd.DataFrame(columns=[header])).find_columns(IDS):
        header = "id"
    return Embeddings(
        path, vectors, Table.from_frame(pd.DataFrame({header: arrays["ids"]}), source=str(path))
    )


def write_embeddings(path: Path, vectors: Any, ids: "pd.Index[str]", id_column: str) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, embeddings=vectors, ids=ids.to_numpy(dtype=str), id_column=id_column)


def _arrays(path: Path) -> dict[str, Any]:
    try:
        stored = np.load(path, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"embeddings": stored}
        with stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        why = getattr(error, "strerror", None) or (
            "it is damaged, or holds Python objects, which are never loaded. Save ids with .astype(str)"
        )
        raise InputError(f"Cannot read {path}: {why}.") from None


def _from_table(path: Path, table: Table, settings: TableSettings) -> Embeddings:
    # Only numbered columns: an age beside them must not become a feature for the probe.
    numbered = defaultdict(list)
    for header in table.cells.columns:
        if found := re.fullmatch(r"(\D*)(\d+)", header):
            numbered[found[1]].append((int(found[2]), header))
    longest: list[tuple[int, str]] = max(numbered.values(), key=len, default=[])
    headers = [header for _, header in sorted(longest)]
    if len(set(headers)) < max(len(headers), 2):
        raise InputError(
            f"{path} needs a numbered column for each dimension, such as e0, e1, e2. Or use an npz file."
        )
    return Embeddings(path, np.column_stack([read_numbers(table, header) for header in headers]), table)
