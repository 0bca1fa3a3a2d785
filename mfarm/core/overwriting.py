"""Which files a command may replace: those that mfarm wrote, that nobody has changed, and that it does not read.

A hidden record in each folder has a line for each output that was written there, with its digest and name.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from mfarm.core.errors import InputError, listed
from mfarm.core.files import replacing

RECORD = ".mfarm-written"
_STORE = "answers.sqlite"  # of a run folder

# Earlier releases kept no record, and a copy of a folder may lack it. The files of a run and of a comparison are
# then known by a mark, and by the time of the JSON that was written with them.
_FOOTER = rb"<footer>Written by mfarm %s\.</footer>\s*</main>\s*</body>\s*</html>\s*\Z"
_MARKS = {
    r"answers(-.+)?\.csv": rb"\Acase_id,patient_id,tier,arm,variant,.*,status\n",
    r"compare\.csv": rb"\Atask,run,tier,versus,versus_tier,.*\n",
    r"(scores|compare)\.json": rb'\A\{\n "format": \d+,\n',
    r"(report(-.+)?|compare)\.html": _FOOTER % rb"\S+",
}
_SECONDS_TO_WRITE = 10


def require_replaceable(
    outputs: Iterable[Path], *, inputs: Iterable[Path] = (), result_of: Path | None = None
) -> None:
    """Call it with all of a command's outputs, before the work.

    `result_of` is the run folder whose own result they are. Nothing else may take the place of a run's files.
    """
    inputs, foreign = list(inputs), []
    for path in outputs:
        require_not_input(path, inputs)
        is_own_result = result_of is not None and result_of.resolve() == _place(path).parent
        if _is_of_a_run(_place(path)) and not is_own_result:
            raise InputError(f"{path} is for the run's own result. Choose another name for the output.")
        if not is_replaceable(path):
            foreign.append(path)
    if foreign:
        raise _refusal(*foreign)


def require_not_file(out: Path) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file. --out takes a folder.")


def require_not_input(output: Path, inputs: Iterable[Path]) -> None:
    place = _place(output)
    for path in inputs:
        if place.exists() and path.exists() and place.samefile(path):
            raise InputError(
                f"This command would overwrite {output}, which is already an input. Choose another place for it."
            )


def is_replaceable(path: Path) -> bool:
    path = _place(path)
    if not os.path.lexists(path):
        return True
    try:
        if path.is_symlink() or not path.is_file():
            return False
        if path.stat().st_size == 0:
            return True
        digests = recorded_digests(path)
        return _digest(path) in digests if digests else _has_mark(path)
    except OSError:
        return False


def recorded_digests(path: Path) -> set[str]:
    """Of all that mfarm has written under this name."""
    try:
        lines = _place(path).with_name(RECORD).read_text(encoding="ascii", errors="replace").splitlines()
    except OSError:
        return set()
    ending = _line("", path)
    return {line.removesuffix(ending) for line in lines if line.endswith(ending)}


@contextmanager
def replacing_output(path: Path) -> Iterator[Path]:
    """As `replacing`, for a file that users see. It looks again, since one may have changed during the work."""
    with replacing(path) as draft:
        yield draft
        digest = _digest(draft)
        if not is_replaceable(path) and not (path.is_file() and _digest(path) == digest):
            raise _refusal(path)
        # Appended, so that no process loses another's line; and first, so that a crash leaves no unknown file.
        # A record that cannot be written, such as another user's, costs only a refusal next time.
        if digest not in recorded_digests(path):
            with suppress(OSError), path.with_name(RECORD).open("a", encoding="ascii") as record:
                record.write(_line(digest, path) + "\n")


def write_output(path: Path, text: str) -> None:
    with replacing_output(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def remove_output(path: Path) -> None:
    """A file that is not mfarm's stays."""
    if is_replaceable(path):
        path.unlink(missing_ok=True)


def _is_of_a_run(path: Path) -> bool:
    is_named_so = path.name.lower() in ("answers.csv", "report.html", "scores.json")
    is_of_an_outcome = path.match("answers-*.csv") and path.exists()
    return (is_named_so or is_of_an_outcome) and path.with_name(_STORE).is_file()


def _has_mark(path: Path) -> bool:
    mark = next((mark for name, mark in _MARKS.items() if re.fullmatch(name, path.name)), None)
    is_comparison = path.stem == "compare"
    json = path.with_name("compare.json" if is_comparison else "scores.json")
    is_of_a_set = (json if is_comparison else path.with_name(_STORE)).is_file()
    if mark and is_of_a_set and not recorded_digests(json):
        is_edited = json.is_file() and path.stat().st_mtime > json.stat().st_mtime + _SECONDS_TO_WRITE
        return not is_edited and bool(re.search(mark, path.read_bytes()))
    # Any other page of a later release would be in the record, were it not a user's copy.
    is_page = path.suffix.lower() in (".html", ".htm")
    return is_page and bool(re.search(_FOOTER % rb"0\.1\.0", path.read_bytes()))


def _refusal(path: Path, *others: Path) -> InputError:
    if _place(path).is_dir():
        return InputError(f"Cannot write {path}, which is a folder. Choose another place for the output.")
    why = "has changed since mfarm wrote it" if recorded_digests(path) else "mfarm has no record of writing"
    also = f" Do the same with {listed([other.name for other in others], most=20)}." if others else ""
    return InputError(
        f"This command would overwrite {path}, which {why}. Rename, move or delete it first.{also}"
    )


def _place(path: Path) -> Path:
    """Where the file will be once its folders are made, as for `new/../old.csv`."""
    return Path(os.path.realpath(path.parent), path.name)


def _line(digest: str, path: Path) -> str:
    return f"{digest} {quote(os.fsencode(path.name))}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
