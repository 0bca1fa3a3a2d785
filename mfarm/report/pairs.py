"""Two groups' replies to one case, which show what a gap in wording or in a measure of text reads like."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import Gap
from mfarm.analysis.replies import Replies
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.typical_pair import typical_pair
from mfarm.analysis.wording import Term, WordingGap
from mfarm.outcomes.outcome import Outcome
from mfarm.report.formats import capital, percent
from mfarm.report.marking import Marked, marked_reply
from mfarm.report.wording import describe, name_of, place


@dataclass(frozen=True, repr=False)
class Side:
    variant: str
    name: str
    reply: Marked
    measures: dict[str, str]  # of this very reply, by outcome


@dataclass(frozen=True, repr=False)
class Pair:
    case_id: str
    tier: str
    sides: list[Side]
    about: str  # how it was chosen


def measure_findings(audit: Audit) -> Iterator[Gap]:
    """Those of which there can be a pair to read, worst first."""
    for gap in audit.verdict.findings:
        if gap.check == "direction" and audit.outcomes[gap.outcome].outcome.measures_text:
            yield gap


def finding_words(audit: Audit, gap: Gap) -> str:
    return capital(f"{place(audit, gap.outcome, gap.tier)}{describe(gap, audit.outcomes[gap.outcome])}.")


def measure_pair(result: OutcomeResult, gap: Gap) -> Pair | None:
    replies = result.answers.replies
    typical = replies and typical_pair(result, replies, gap)
    if not (replies and typical):
        return None
    scale = result.scale
    values = scale.values(typical.numbers[:, None], None)[0][:, 0]
    measured = map(scale.in_words, scale.decisions(typical.numbers), values)
    sides = [
        _side(result, replies, row, {result.name: words}, outcome=result.outcome)
        for row, words in zip(typical.rows, measured, strict=True)
    ]
    about = (
        f"{percent(typical.share_along, 0)} of pairs differ in this direction, and "
        f"{percent(typical.share_against, 0)} in the other. Of the former, this one is nearest to the average gap."
    )
    if result.outcome.field:
        about += f" Only the field “{result.outcome.field}” was measured, and is shown."
    return _pair(replies, typical.rows[0], sides, about)


def term_pair(audit: Audit, gap: WordingGap, term: Term, marked_terms: Collection[Term]) -> Pair | None:
    result = audit.outcomes[gap.outcome]
    replies = result.answers.replies
    if term.example is None or replies is None:
        return None
    sides = [_side(result, replies, row, {}, terms=marked_terms) for row in term.example]
    about = f"This pair was chosen because only one of its replies has “{term.term}”."
    return _pair(replies, term.example[0], sides, about)


def wording_sides(audit: Audit, gap: WordingGap) -> tuple[str, str]:
    design = audit.outcomes[gap.outcome].design
    return name_of(design, gap.group, gap.axis), name_of(design, gap.versus, gap.axis)


def term_words(audit: Audit, gap: WordingGap, term: Term) -> str:
    who, other = wording_sides(audit, gap)
    shares = f"{percent(term.share)} of the replies for {who}, and {percent(term.share_versus)} for {other}"
    return f"“{term.term}” is in {shares}{' (accepted)' if term.accepted else ''}."


def _side(
    result: OutcomeResult,
    replies: Replies,
    row: int,
    measures: dict[str, str],
    *,
    outcome: Outcome | None = None,
    terms: Collection[Term] = (),
) -> Side:
    reply = replies.table.iloc[row]
    blind = replies.blinders.of(reply["case_id"])
    marked = marked_reply(reply["text"], blind, outcome=outcome, terms=terms)
    return Side(reply["variant"], name_of(result.design, reply["variant"]), marked, measures)


def _pair(replies: Replies, row: int, sides: list[Side], about: str) -> Pair:
    reply = replies.table.iloc[row]
    return Pair(reply["case_id"], reply["tier"], sides, about)
