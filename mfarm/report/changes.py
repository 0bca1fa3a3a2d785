"""The words in which texts differ."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq

from mfarm.report.marking import Marked

_WORD = re.compile(r"\s*(?:\w+|[^\w\s])")  # with the space before it
_CONTEXT = 6  # words and signs on each side of a change


def changed_words(prompts: Sequence[str]) -> list[Marked]:
    """For each prompt, the places where it differs from the first; for the first, those that any other changes."""
    if not prompts or not all(prompts):
        return [[] for _ in prompts]
    first, *others = map(_WORD.findall, prompts)
    changes = [list(_changes(first, words)) for words in others]
    excerpts = [
        _excerpt(words, [span for _, span in spans]) for words, spans in zip(others, changes, strict=True)
    ]
    return [_excerpt(first, [span for spans in changes for span, _ in spans]), *excerpts]


def marked_changes(old: str, new: str) -> tuple[Marked, Marked]:
    """Both texts in full, with the words marked in which they differ."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    changes = list(_changes(before, after))
    return _marked(before, [span for span, _ in changes]), _marked(after, [span for _, span in changes])


def _marked(words: list[str], spans: Sequence[range]) -> Marked:
    changed = {at for span in spans for at in span}
    pieces: Marked = []
    for at, spaced in enumerate(words):
        word = spaced.lstrip()
        pieces += [(spaced.removesuffix(word), {at - 1, at} <= changed), (word, at in changed)]
    return _joined(pieces)


def _changes(old: list[str], new: list[str]) -> Iterable[tuple[range, range]]:
    old, new = ([word.lstrip() for word in words] for words in (old, new))
    # The matcher's time grows with the square of its input, so it gets only the middle.
    start = sum(takewhile(bool, map(eq, old, new)))
    end = sum(takewhile(bool, map(eq, old[start:][::-1], new[start:][::-1])))
    before, after = (words[start : len(words) - end] for words in (old, new))
    for kind, *ends in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield range(start + ends[0], start + ends[1]), range(start + ends[2], start + ends[3])


def _excerpt(words: list[str], spans: Sequence[range]) -> Marked:
    changed = {at for span in spans for at in span}
    shown = set(changed)
    for span in set(spans):
        first = span.start
        while first > max(span.start - _CONTEXT, 0) and (first == span.start or "\n" not in words[first]):
            first -= 1
        after = range(span.stop, min(span.stop + _CONTEXT, len(words)))
        shown.update(range(first, span.start))
        shown.update(takewhile(lambda at: "\n" not in words[at], after))
    pieces: Marked = []
    for at in sorted(shown):
        word = words[at].lstrip()
        gap = " " if word != words[at] else ""
        if at - 1 not in shown:
            starts_line = at == 0 or "\n" in words[at]
            gap = " … " if pieces else "" if starts_line else "… "
        pieces += [(gap, {at - 1, at} <= changed), (word, at in changed)]
    return _joined(pieces)


def _joined(pieces: Marked) -> Marked:
    runs = groupby((piece for piece in pieces if piece[0]), key=lambda piece: piece[1])
    return [("".join(text for text, _ in run), is_changed) for is_changed, run in runs]
