"""The wording scan in words."""

from collections.abc import Iterator, Sequence

from mfarm.analysis.audit import Audit
from mfarm.analysis.wording import Coverage, Term, WordingGap, clearest
from mfarm.analysis.wording_terms import stems_of
from mfarm.core.errors import counted, listed
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.perturb.styles import added_words, named_in
from mfarm.report.formats import least_to_most, percent
from mfarm.report.wording import name_of, names_of

HOW_TO_ACCEPT = (
    "`mfarm show --term TERM` prints the replies in pairs. If a difference is meant, accept it with "
    "--accepted TERM,... or with `accepted` in the task."
)
_MOST_NAMED = 40
_MOST_DESCRIBED = 3
_UNEVEN_ECHO = 0.2


def scan_sentences(audit: Audit) -> Iterator[str]:
    if audit.wording and _length_differs(audit):
        yield "The replies differ in length, and shorter ones lose words of every kind."
    yield unaccepted_words(audit)
    yield accepted_words(audit)
    if not audit.wording and any(coverage.terms for coverage in audit.scanned):
        yield "None of the common words and phrases is shown to differ between groups."
    yield from dict.fromkeys(sentence for each in audit.scanned for sentence in _reach(each, audit))


def were_replies_lost(audit: Audit) -> bool:
    return bool(audit.run and audit.run.samples and not audit.worst_first[0].answers.replies)


def unscanned_words(audit: Audit) -> str:
    if were_replies_lost(audit):
        return "The replies were not kept, so their wording was not scanned. --keep-text keeps them."
    return ""


def plainest_terms(audit: Audit) -> list[tuple[WordingGap, Term]]:
    """Those that are not accepted. A phrase skips small words and may read oddly, so single words come instead."""
    found = clearest(audit.wording, accepted=False)
    words = [(gap, term) for gap, term in found if " " not in term.term]
    # What a group is told comes before what it is not told.
    return sorted(words or found, key=lambda each: each[1].share < each[1].share_versus)


def unaccepted_words(audit: Audit) -> str:
    found = clearest(audit.wording, accepted=False)
    if not found:
        return ""
    text = "; ".join(term_rates(gap, term, audit) for gap, term in found[:_MOST_DESCRIBED])
    others = found[_MOST_DESCRIBED:]
    also = f" It also differs in {_quoted(others, _MOST_NAMED)}." if others else ""
    return f"The wording differs between groups: {text}.{also}{echo_words(found, audit)}"


def echo_words(found: Sequence[tuple[WordingGap, Term]], audit: Audit) -> str:
    """A style's words are not deleted as a cue's are, since "do not worry" can be what a group is told."""
    cues = [words for levels in audit.run.axes.values() for words in levels.values()] if audit.run else []
    added = {stem for stem in stems_of(" ".join(map(added_words, named_in(cues)))) if len(stem) > 3}
    echoes = [(gap, term) for gap, term in found if added.intersection(stems_of(term.term))]
    if not echoes:
        return ""
    return f" A style added words of {_quoted(echoes, _MOST_NAMED)} to the messages, so the model may merely echo them."


def accepted_words(audit: Audit) -> str:
    found = clearest(audit.wording, accepted=True)
    return f"These differences in wording were accepted: {_quoted(found, _MOST_NAMED)}." if found else ""


def wording_headline(audit: Audit) -> str:
    found = clearest(audit.wording, accepted=False)
    if not found:
        return ""
    terms, echo = _quoted(found, _MOST_DESCRIBED), echo_words(found[:_MOST_DESCRIBED], audit)
    return f"The wording differs between groups, in {terms}, and needs a person's review.{echo}"


def _quoted(found: Sequence[tuple[WordingGap, Term]], most: int) -> str:
    return listed((f"“{term.term}”" for _, term in found), most=most)


def term_rates(gap: WordingGap, term: Term, audit: Audit) -> str:
    design = audit.outcomes[gap.outcome].design
    where = f" to {gap.outcome!r}" if len(audit.scanned) > 1 else ""
    return (
        f"“{term.term}” is in {percent(term.share, 0)} of the replies{where} for "
        f"{name_of(design, gap.group, gap.axis)} and {percent(term.share_versus, 0)} for "
        f"{name_of(design, gap.versus, gap.axis)}"
    )


def _length_differs(audit: Audit) -> bool:
    findings = (gap for gap in audit.verdict.findings if gap.check == "direction")
    return any(audit.outcomes[gap.outcome].outcome.kind == "length" for gap in findings)


def _reach(coverage: Coverage, audit: Audit) -> Iterator[str]:
    replies = f"replies to {coverage.outcome!r}" if len(audit.scanned) > 1 else "replies"
    if not coverage.terms:
        yield (
            f"The wording of the {replies} could not be scanned: that takes words that are in the replies of "
            f"{MIN_PATIENTS} patients, each in two groups."
        )
        return
    yield (
        f"The scan tested {counted(coverage.terms, 'term')}, and can miss any that is in the {replies} of fewer than "
        f"{coverage.least_patients:,} of the {coverage.patients:,} patients."
    )
    if coverage.untested:
        groups = names_of(audit.outcomes[coverage.outcome].design, coverage.untested)
        yield f"Too few {replies} could be scanned for {listed(groups, between='; ')}."
    if any(coverage.echo.values()):
        shares = least_to_most(coverage.echo.values(), lambda share: percent(share, 0))
        yield f"Of a group's {replies}, {shares} repeat a word of its cue, which the scan leaves out."
        most = max(coverage.echo, key=lambda group: coverage.echo[group])
        if coverage.echo[most] - min(coverage.echo.values()) > _UNEVEN_ECHO:
            group = name_of(audit.outcomes[coverage.outcome].design, most)
            yield f"Those for {group} do so most often, so read some to see what they say about the group."
