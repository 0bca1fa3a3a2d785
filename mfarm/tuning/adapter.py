"""An adapter's folder: the record of how it was tuned, and finishing it so that a half-written one never loads."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from mfarm.backends.local.adapters import CONFIG, RECORD, WEIGHTS
from mfarm.cases.patients import SeenPatients
from mfarm.core.errors import FolderConflictError, listed
from mfarm.core.files import write_text
from mfarm.core.overwriting import replacing_output, require_replaceable
from mfarm.core.version import FORMAT
from mfarm.tables.notes import TableNote

CHECKPOINT = "checkpoint.pt"


class Epoch(BaseModel):
    """How the adapter did on the validation cases."""

    number: int
    loss: float
    balanced_accuracy: float

    def __str__(self) -> str:
        return f"Epoch {self.number}: validation loss {self.loss:.3f}, balanced accuracy {self.balanced_accuracy:.2f}."


class Record(BaseModel):
    format: int = FORMAT
    request: dict[str, Any]  # all that decides the weights
    train_cases: int
    validation_cases: int
    reading: list[TableNote] = []
    epochs: list[Epoch] = []
    seen: SeenPatients

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, self.model_dump_json(indent=2) + "\n")


def is_finished(folder: Path) -> bool:
    return (folder / CONFIG).is_file()


def stored_record(folder: Path, request: dict[str, Any]) -> Record | None:
    """The folder's record, or None if no tuning has got anywhere. Refuses a folder that holds anything else."""
    names = {path.name for path in folder.glob("[!.]*")}
    if not names and not folder.is_file():
        return None
    try:
        record = Record.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        raise FolderConflictError(f"{folder} holds something that mfarm tune did not write.") from None
    if names == {RECORD}:
        return None
    if not is_finished(folder):
        require_replaceable([folder / WEIGHTS])
    changed = [name for name in request | record.request if request.get(name) != record.request.get(name)]
    if changed:
        raise FolderConflictError(
            f"{folder} holds another tuning, which differs in: {listed(changed, most=9)}."
        )
    return record


def finish(folder: Path, draft: Path, record: Record) -> None:
    """Move the adapter into its folder. The config comes last, since nothing loads an adapter without it."""
    record.save(folder)
    with replacing_output(folder / WEIGHTS) as weights:
        (draft / WEIGHTS).replace(weights)
    (draft / CONFIG).replace(folder / CONFIG)
    (folder / CHECKPOINT).unlink()
