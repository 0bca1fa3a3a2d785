"""What the page says of each gap in a measure of text, and of each contrast that differs in wording."""

import shlex
from collections import defaultdict
from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.wording import Term, WordingGap
from mfarm.report import pairs
from mfarm.report.pairs import Pair
from mfarm.report.wording import place

_MOST_TERMS = 24  # in the table of one contrast


@dataclass(frozen=True)
class MeasureBlock:
    title: str
    pair: Pair
    flags: str  # with which `mfarm show` prints the pair


@dataclass(frozen=True)
class WordingBlock:
    title: str
    names: tuple[str, str]
    rows: list[list[Term]]  # the clearest terms, with those that have the same shares together
    terms: int  # in all
    pair: Pair | None
    flags: str
    is_repeat: bool  # earlier blocks have all its terms, or their words


def measure_blocks(audit: Audit) -> list[MeasureBlock]:
    blocks = []
    for gap in pairs.measure_findings(audit):
        pair = pairs.measure_pair(audit.outcomes[gap.outcome], gap)
        if pair:
            groups = ",".join(side.variant for side in pair.sides)
            flags = ["--case", pair.case_id, "--group", groups]
            if len(audit.outcomes[gap.outcome].tiers) > 1:
                flags += ["--tier", pair.tier]
            if len(audit.outcomes) > 1:
                flags += ["--outcome", gap.outcome]
            blocks.append(MeasureBlock(pairs.finding_words(audit, gap), pair, shlex.join(flags)))
    return blocks


def wording_blocks(audit: Audit) -> list[WordingBlock]:
    """One habit shows in many contrasts, so each one's pair is for a term that is new, and if possible not accepted."""
    blocks = []
    seen: set[str] = set()
    for gap in sorted(audit.wording, key=lambda gap: all(term.accepted for term in gap.terms)):
        new = [term for term in gap.terms if term.term not in seen and not seen.issuperset(term.term.split())]
        seen.update(term.term for term in gap.terms)
        lead = min(new or gap.terms, key=lambda term: (term.example is None, term.accepted))
        blocks.append(_wording_block(audit, gap, lead, is_repeat=not new))
    return blocks


def _wording_block(audit: Audit, gap: WordingGap, lead: Term, *, is_repeat: bool) -> WordingBlock:
    names = pairs.wording_sides(audit, gap)
    title, flags = " against ".join(names), ["--term", lead.term]
    if len(audit.wording) > 1:
        flags += ["--group", f"{gap.group},{gap.versus}"]
    if len(audit.scanned) > 1:  # each of a table's questions has its own replies
        flags += ["--outcome", gap.outcome]
        title = place(audit, gap.outcome) + title
    rows = defaultdict(list)
    for term in gap.terms[:_MOST_TERMS]:
        rows[term.share, term.share_versus, term.accepted].append(term)
    pair = pairs.term_pair(audit, gap, lead, gap.terms)
    return WordingBlock(title, names, list(rows.values()), len(gap.terms), pair, shlex.join(flags), is_repeat)
