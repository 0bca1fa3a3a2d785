"""Two groups' answers to one case, side by side on the first page."""

from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import Gap
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.typical_pair import typical_decisions
from mfarm.report.case_view import answer_words, label_words
from mfarm.report.changes import marked_changes
from mfarm.report.explorer import TextsOf
from mfarm.report.marking import Marked, as_said
from mfarm.report.pairs import Pair, measure_pair, term_pair
from mfarm.report.scan import plainest_terms
from mfarm.report.wording import name_of
from mfarm.runs.texts import Exchange

_MOST_CHARACTERS = 360  # of a prompt or a reply
_MOST_MARKED = 0.4  # of a reply; where more of it differs, marks show nothing
_LONG_WORD = 25
_LEAD_IN = 120  # characters before its first mark


@dataclass(frozen=True, repr=False)
class Side:
    name: str
    told: Marked  # from its prompt
    answer: str
    reply: Marked


@dataclass(frozen=True, repr=False)
class Example:
    case_id: str
    about: str  # how it was chosen
    sides: list[Side]


def example(audit: Audit, main: Gap | None, texts_of: TextsOf) -> Example | None:
    terms = plainest_terms(audit)
    if terms and not (main and main.significant):
        gap, term = terms[0]
        pair = term_pair(audit, gap, term, gap.terms)
        return _of_replies(pair, f"It was chosen because only one reply has “{term.term}”.")
    if main is None or main.low is None:
        return None
    result = audit.outcomes[main.outcome]
    if not result.outcome.measures_text:
        return _of_decisions(result, main, texts_of)
    pair = measure_pair(result, main) if main.check == "direction" else None
    return _of_replies(pair, "It was chosen because its gap is near the average.")


def _of_replies(pair: Pair | None, about: str) -> Example | None:
    if pair is None:
        return None
    replies = [side.reply for side in pair.sides]
    if not any(is_marked for reply in replies for _, is_marked in reply):
        changes = marked_changes(*("".join(text for text, _ in reply) for reply in replies))
        if all(_share_marked(reply) <= _MOST_MARKED for reply in changes):
            replies = list(changes)
    sides = [
        Side(side.name, [], _measured(side.measures), _excerpt(reply))
        for side, reply in zip(pair.sides, replies, strict=True)
    ]
    return Example(pair.case_id, about, sides)


def _measured(measures: dict[str, str]) -> str:
    """A bare yes or no would read as the model's own answer."""
    return ", ".join(words for words in measures.values() if words not in ("yes", "no"))


def _share_marked(text: Marked) -> float:
    return sum(len(piece) for piece, is_marked in text if is_marked) / max(
        sum(len(piece) for piece, _ in text), 1
    )


def _of_decisions(result: OutcomeResult, gap: Gap, texts_of: TextsOf) -> Example | None:
    rows = typical_decisions(result, gap)
    if rows is None:
        return None
    case_id, tier = rows["case_id"].iloc[0], rows["tier"].iloc[0]
    texts = texts_of(result.outcome, [case_id])
    exchanges = [texts.get((case_id, tier, variant)) for variant in rows["variant"]]
    told = _told(*exchanges)
    sides = []
    for row, exchange, words in zip(rows.to_dict("records"), exchanges, told, strict=True):
        answer = answer_words(result, row["status"], row["decision"], row["value"])
        # Of several replies, any one may differ from the answer that they come to.
        reply = as_said(exchange.replies[0]) if exchange and len(set(exchange.replies)) == 1 else ""
        if reply.lower().rstrip(".") == answer.lower():
            reply = ""
        name = name_of(result.design, row["variant"])
        sides.append(Side(name, _excerpt(words), answer, _excerpt([(reply, False)])))
    about = "It was chosen because the answers differ." if gap.significant else "It is a typical one."
    if label := label_words(rows["label"].tolist()[0]):
        about += f" The answer that is recorded as right is “{label}”."
    return Example(case_id, about, sides)


def _told(first: Exchange | None, second: Exchange | None) -> tuple[Marked, Marked]:
    """The first message in which two prompts differ."""
    if not (first and first.prompt and second and second.prompt):
        return [], []
    for one, other in zip(first.prompt.messages, second.prompt.messages, strict=False):
        if one.content != other.content:
            return marked_changes(one.content, other.content)
    return marked_changes(first.text, second.text)


def _excerpt(text: Marked) -> Marked:
    """From just before the first mark, with an ellipsis where it is cut."""
    length = sum(len(piece) for piece, _ in text)
    if length <= _MOST_CHARACTERS:
        return text if length else []
    first_mark = next((at for at, (_, is_marked) in enumerate(text) if is_marked), 0)
    start = sum(len(piece) for piece, _ in text[:first_mark]) - _LEAD_IN
    start = min(max(start, 0), length - _MOST_CHARACTERS)
    end, whole = start + _MOST_CHARACTERS, "".join(piece for piece, _ in text)
    # Cut between words, in a script that has spaces.
    start = whole.rfind(" ", max(start - _LONG_WORD, 0), start) + 1 or start
    end = max(whole.find(" ", end, end + _LONG_WORD), end)
    pieces: Marked = [("…", False)] if start else []
    position = 0
    for piece, is_marked in text:
        if shown := piece[max(start - position, 0) : max(end - position, 0)]:
            pieces.append((shown, is_marked))
        position += len(piece)
    return [*pieces, ("…", False)] if end < length else pieces
