"""A rule is one word and what may stand around it; a scanner finds every rule's matches in one pass."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import regex

BLANK = "___"  # MIMIC's own mark for removed text
_LETTER = r"[^\W\d_]"
WORD = re.compile(f"{_LETTER}+|[♀♂]")
_LONGEST_WORD = 45
Match = regex.Match[str]


def any_of(words: str) -> str:
    """A pattern for any of the space-separated words, in which `*` is any run of letters."""
    return "(?:" + "|".join(words.split()).replace("*", "[a-z]*") + ")"


def pattern(text: str) -> re.Pattern[str]:
    """Ignores case. A space is a gap (blanks or hyphens), and `~` an optional gap."""
    return re.compile(_spaced(text), re.IGNORECASE)


def _spaced(text: str) -> str:
    text = text.replace(BLANK, "_{1,40}")  # a word that has been found is masked letter for letter
    return text.replace(" ", r"(?:[\s\-–]{1,12})").replace("~", r"(?:[\s\-–]{0,12})")


class Rule:
    """Replace `word` and `rest` with `new`; a rule with no `new` only finds.

    Each is a `pattern`. `word` is one run of letters. The other four say what must or must not stand next to
    the match, and reach a few words at most, so that the work stays linear.
    """

    def __init__(
        self,
        kind: str,
        word: str,
        new: str | None = None,
        *,
        rest: str = "",
        follows: str = "",
        never_follows: str = "",
        precedes: str = "",
        never_precedes: str = "",
    ) -> None:
        self.kind, self.new, self.word = kind, new, pattern(word)
        end = f"(?!(?<={_LETTER}){_LETTER})"
        behind = ahead = ""
        if follows:
            behind += f"(?<={follows})"
        if never_follows:
            behind += f"(?<!{never_follows})"
        if precedes:
            ahead += f"(?=(?:{precedes}){end})"
        if never_precedes:
            ahead += f"(?!(?:{never_precedes}){end})"
        self._whole = f"{behind}(?:{word})(?!{_LETTER})(?:{rest}){end}{ahead}"

    @cached_property
    def whole(self) -> "regex.Pattern[str]":
        """`re` cannot look behind by a varying length. Compiled only once the word is met, since that is slow."""
        return regex.compile(_spaced(self._whole), regex.IGNORECASE)


class Scanner:
    """Finds matches from left to right. Of the rules for one word, the first that matches wins."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._rules_for = lru_cache(maxsize=1 << 17)(self._select)

    def _select(self, word: str) -> tuple[Rule, ...]:
        return tuple(rule for rule in self._rules if len(word) <= _LONGEST_WORD and rule.word.fullmatch(word))

    def scan(self, text: str) -> Iterator[tuple[Rule, Match]]:
        done, rules_for = 0, self._rules_for
        for token in WORD.finditer(text):
            rules = rules_for(token[0])
            if not rules or token.start() < done:
                continue
            for rule in rules:
                found = rule.whole.match(text, token.start())
                if found:
                    done = found.end()
                    yield rule, found
                    break
