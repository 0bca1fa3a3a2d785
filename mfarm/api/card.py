"""`mfarm.card`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

from mfarm.analysis.audit import audit_answers
from mfarm.analysis.gate import own_decision
from mfarm.api.keywords import CheckKeywords
from mfarm.api.options import CHECK
from mfarm.api.results import Gate
from mfarm.api.score import Answers, check, open_answers
from mfarm.core.config import load_config, validate
from mfarm.core.errors import InputError
from mfarm.core.options import documents
from mfarm.core.overwriting import require_not_file, require_replaceable, write_output
from mfarm.report.card import About, render_card


@dataclass(frozen=True)
class Card:
    """A model card: the paths of its `html` and `xml`, and the `gate` that it records."""

    html: Path
    xml: Path
    gate: Gate


@documents(*CHECK)
def card(
    answers: Answers,
    *,
    out: str | PathLike[str],
    about: str | PathLike[str] | Mapping[str, str] | None = None,
    tier: str | Sequence[str] | None = None,
    **options: Unpack[CheckKeywords],
) -> Card:
    """Write a model card: one page to sign, and the same as XML in the CHAI schema. Its gate is that of `check`.

    Args:
        answers: A run folder, a file or a DataFrame, as for `score`.
        out: A folder for card.html and card.xml.
        about: A YAML file or a dict with any of name, vendor, version, use, owner and review_date.
        tier: Judge only these tiers. Default: all.
    """
    require_not_file(Path(out))
    html, xml = Path(out, "card.html"), Path(out, "card.xml")
    inputs = [Path(each) for each in (answers, about) if isinstance(each, str | PathLike)]
    require_replaceable([html, xml], inputs=inputs)
    if isinstance(about, str | PathLike):
        facts = load_config(About, Path(about))
    else:
        facts = validate(About, {} if about is None else about, source="about")
    if options.get("max_worsening") is not None:
        raise InputError("A card records one audit. `mfarm trend` says whether its gaps have grown.")
    gate = check(answers, tier=tier, **options)
    own_result = None
    if gate.audit.run and (options or tier):  # so that a wider limit cannot quietly turn a fail into a pass
        own_result = own_decision(audit_answers(*open_answers(answers, {"permutations": 0}))).result
    source = Path(answers).resolve().name if isinstance(answers, str | PathLike) else "a DataFrame"
    narrowed = [name for name, given in {"outcome": options.get("outcome"), "tier": tier}.items() if given]
    page, document = render_card(
        gate.audit,
        gate.limits,
        gate.decision,
        about=facts,
        source=source,
        narrowed=narrowed,
        own_result=own_result,
    )
    write_output(html, page)
    write_output(xml, document)
    return Card(html, xml, gate)
