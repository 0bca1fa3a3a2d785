"""Writing a table for users."""

from pathlib import Path

import pandas as pd

from mfarm.files import replacing


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        frame.to_csv(draft, index=False, lineterminator="\n")
