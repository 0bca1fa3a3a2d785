"""Files of embeddings: npz with ids, a bare npy, or a table."""

import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.core.files import replacing
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs.columns import IDS, JoinedColumn, TableRows, find_header, is_among
from mfarm.subgroups.inputs.image_table import ImageTable, read
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.cells import plain
from mfarm.tables.table import Table
from mfarm.tables.values import read_numbers


@dataclass(frozen=True)
class Embeddings:
    path: Path
    vectors: Floats
    table: Table | None  # a row for each vector, with its id

    def id_column(self, settings: TableSettings) -> JoinedColumn | None:
        if self.table is None:
            return None
        return TableRows(self.table, np.arange(len(self.vectors))).find(settings.id_names(IDS))

    def image_table(self, settings: TableSettings) -> ImageTable:
        """Its rows beside their metadata, less the vectors that cannot be used."""
        table, notes = self.table, AuditNotes()
        if table is None:
            if not settings.metadata:
                raise InputError(f"{self.path} holds only vectors. Add --metadata, with a row for each.")
            table = read(settings.metadata[0], settings)
            if len(table.cells) != len(self.vectors):
                raise InputError(
                    f"{self.path} has {counted(len(self.vectors), 'vector')} and no ids, but {table.source} has "
                    f"{counted(len(table.cells), 'row')}. Save an npz file with the arrays embeddings and ids."
                )
            message = f"{self.path.name} has no ids, so it is taken to be in the metadata's order."
            notes.warn("paired_by_position", message)
            settings = settings.model_copy(update={"metadata": settings.metadata[1:]})
        joined = ImageTable.of(table, settings, notes).with_metadata()
        return joined.take(self.usable(joined.rows, joined.ids, notes))

    def usable(self, rows: Any, ids: "pd.Index[str]", notes: AuditNotes) -> Any:
        good = np.asarray(np.isfinite(self.vectors).all(axis=1) & self.vectors.any(axis=1))[rows]
        if not good.any():
            raise InputError(f"Every vector in {self.path} is zero, or has a missing value.")
        notes.leave_out(
            "bad_embeddings", ids[~good], "vector", f"of {self.path.name}: all zero, or not finite"
        )
        return good


def read_embeddings(path: Path, settings: TableSettings) -> Embeddings:
    if path.suffix.lower() in (".pt", ".pth", ".pkl", ".h5", ".hdf5", ".safetensors"):
        raise InputError(
            f"{path} is of a kind that is not read. Save it with np.savez(file, embeddings=…, ids=…)."
        )
    if path.suffix.lower() not in (".npy", ".npz"):
        return _from_table(path, read(path, settings))
    arrays = {
        name: array[:, 0] if array.ndim == 3 and array.shape[1] == 1 else array
        for name, array in _arrays(path).items()
    }
    found = listed(f"{name} {array.shape}" for name, array in arrays.items())
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "fiu"]
    if "embeddings" not in matrices and len(matrices) != 1:
        raise InputError(
            f"{path} needs one array of images × numbers, or one named embeddings. It has: {found}."
        )
    vectors = arrays["embeddings" if "embeddings" in matrices else matrices[0]].astype(np.float64)
    lists = {plain(name).removesuffix("s"): array for name, array in arrays.items() if array.ndim == 1}
    if not lists:
        return Embeddings(path, vectors, None)
    name = next((name for name in ("id", *settings.id_names(IDS)) if plain(name) in lists), None)
    if name is None or len(lists[plain(name)]) != len(vectors):
        raise InputError(f"{path} needs an array named ids, with one for each vector. It has: {found}.")
    stored = str(arrays.get("id_column", name))
    header = settings.id_names([stored if is_among(stored, IDS) else name])[0]
    ids = pd.DataFrame({header: lists[plain(name)]})
    return Embeddings(path, vectors, Table.from_frame(ids, source=str(path)))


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
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        why = getattr(error, "strerror", None) or (
            "it is damaged, or holds Python objects, which are never loaded. Save ids with .astype(str)"
        )
        raise InputError(f"Cannot read {path}: {why}.") from None


def _from_table(path: Path, table: Table) -> Embeddings:
    header = find_header(table, "embedding") or find_header(table, "embeddings")
    if header:
        cells = table.cells[header].str.strip("[]").str.split(",", expand=True).fillna("")
        cells = cells.add_prefix(f"{header} ")
        return Embeddings(path, _numbers(Table(table.source, cells, "."), list(cells.columns)), table)
    # Only numbered columns: an age beside them must not become a feature for the probe.
    numbered = defaultdict(list)
    for header in table.cells.columns:
        if found := re.fullmatch(r"(\D*)(\d+)", header):
            numbered[plain(found[1])].append((int(found[2]), header))
    longest: list[tuple[int, str]] = max(numbered.values(), key=len, default=[])
    headers = [header for _, header in sorted(longest)]
    if len(set(headers)) < max(len(headers), 2):
        raise InputError(
            f"{path} needs a numbered column for each dimension, such as e0, e1, e2. Or use an npz file."
        )
    return Embeddings(path, _numbers(table, headers), table)


def _numbers(table: Table, headers: list[str]) -> Floats:
    return np.column_stack([read_numbers(table, header) for header in headers])
