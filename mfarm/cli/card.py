from pathlib import Path
from typing import Annotated, Any

from mfarm.api.options import CHECK
from mfarm.cli import options as o
from mfarm.cli.check import Tiers

Out = Annotated[Path, o.option(o.COMMON, "DIR", "Write card.html and card.xml here.")]
About = Annotated[
    Path | None,
    o.option(o.COMMON, "FILE.yaml", "The system's name, vendor, version, use, owner and review_date."),
]


@o.takes(*CHECK, without=["permutations", "max_worsening"], common=["margin"])
def card_command(
    answers: o.Answers,
    out: Out,
    about: About = None,
    tier: Tiers = None,
    **options: Any,
) -> None:
    """Write a model card: one page to sign, and the same as CHAI XML. Exits with 0 whatever the audit found.

    Example: mfarm card runs/demo --out card
    """
    from mfarm.api.card import card

    written = card(answers, out=out, about=about, tier=tier, **options)
    print(f"The gate's result: {written.gate.result}. Wrote {written.html} and {written.xml}.")
