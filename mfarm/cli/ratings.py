from pathlib import Path
from typing import Annotated, Any

from mfarm.api.options import SCORE
from mfarm.cli import options as o
from mfarm.core.errors import counted
from mfarm.core.overwriting import require_replaceable

Out = Annotated[Path, o.option(o.COMMON, "FILE.csv", "The table to write. It holds the text of replies.")]
Size = Annotated[int, o.option(o.COMMON, "N", "How many replies, for each judged outcome. Default: 100.")]


@o.takes(*SCORE, without=["ratings"])
def ratings_command(answers: o.Answers, out: Out, size: Size = 100, **options: Any) -> None:
    """Save a blinded sample of replies for people to rate, so that a judge can be checked.

    Example: mfarm ratings runs/judged --out to-rate.csv
    """
    from mfarm.api.ratings import rating_sample
    from mfarm.tables.write import write_csv

    require_replaceable([out], inputs=[answers])
    sample = rating_sample(answers, size=size, **options)
    write_csv(sample, out)
    print(
        f"Wrote {counted(len(sample), 'row')} to {out}. Fill in the column `rating`, and give it as --ratings."
    )
