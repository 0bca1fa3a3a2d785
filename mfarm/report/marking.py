"""A reply as people should read it: without its thoughts, and with some terms marked."""

from collections.abc import Collection, Iterable

from mfarm.analysis.wording import Term, term_spans
from mfarm.core.names import OK
from mfarm.core.thoughts import without_thoughts
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.text.prose import prose_of
from mfarm.outcomes.text.terms import TermMeasure

Marked = list[tuple[str, bool]]  # pieces of a text, and whether each is marked


def marked_reply(
    reply: str, blind: Blinder, *, outcome: Outcome | None = None, terms: Collection[Term] = ()
) -> Marked:
    """What `outcome` measured, with its terms marked; or the whole reply, with those `terms` of the wording scan."""
    prose = prose_of(reply, field=outcome.field if outcome else None)
    is_json = prose.status == OK and prose.parsed is not None
    text = prose.text if is_json else as_said(reply)
    if isinstance(outcome, TermMeasure):
        return _pieces(text, outcome.spans(text, blind))
    return _pieces(text, (span for term in terms for span in term_spans(term, text, blind)))


def with_marks(words: Marked) -> str:
    return "".join(f"«{text}»" if is_marked else text for text, is_marked in words)


def as_said(reply: str) -> str:
    """Without its thoughts. Other tags go with those, but stay in a reply that has none."""
    said = without_thoughts(reply)
    if said is None:  # it never finished thinking
        return ""
    return (said.text if said.follows_thought else reply).strip()


def _pieces(text: str, spans: Iterable[tuple[int, int]]) -> Marked:
    """Spans that overlap become one mark."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            first, last = joined.pop()
            joined.append((first, max(last, end)))
        else:
            joined.append((start, end))
    pieces, position = [], 0
    for start, end in joined:
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [piece for piece in (*pieces, (text[position:], False)) if piece[0]]
