"""The probability that a reply starts with each label, from the probabilities of single tokens."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import capwords, digits

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.protocol import Reader, Reply, spelt_word
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

Tokens = tuple[int, ...]
NextTokens = dict[int, float]  # log-probabilities by id: of the tokens that were asked for, and the likeliest


class LabelTree:
    """The token sequences that spell the labels, and what an engine must score to weigh them.

    P(label) is the sum over its spellings s of P(s) × (1 − P(a longer label or number is completed | s)).
    """

    def __init__(self, encoder: ChatEncoder, reader: Reader) -> None:
        self._encoder = encoder
        self.labels = dict(sorted(_spellings(encoder, reader).items()))  # by spelling
        self.spellings = [*self.labels, *_other_numbers(encoder, self.labels)]
        following: dict[Tokens, set[int]] = defaultdict(set)
        self.longer: dict[Tokens, list[Tokens]] = {spelling: [] for spelling in self.labels}
        for spelling in self.spellings:
            stems = [spelling[:length] for length in range(len(spelling))]
            for stem, token in zip(stems, spelling, strict=True):
                following[stem].add(token)
            shorter = [stem for stem in stems if stem in self.labels]
            if shorter:
                self.longer[shorter[-1]].append(spelling)
        # Each unfinished spelling, the empty one first, and the tokens that can come next.
        self.stems = {stem: sorted(tokens) for stem, tokens in following.items()}
        self.tokens = sorted(set().union(*following.values()))
        self.depth = max(map(len, self.stems))

    def reply(self, prompt: Prompt, after: Mapping[Tokens, NextTokens]) -> Reply:
        """`after` holds what follows the prompt and each of `stems`."""

        def logprob(spelling: Tokens, start: int = 0) -> float:
            return sum(after[spelling[:at]][spelling[at]] for at in range(start, len(spelling)))

        logprobs = []
        for spelling, label in self.labels.items():
            goes_on = math.fsum(math.exp(logprob(longer, len(spelling))) for longer in self.longer[spelling])
            logprobs.append((label, -math.inf if goes_on >= 1 else logprob(spelling) + math.log1p(-goes_on)))
        token, likeliest = max(after[()].items(), key=lambda pair: pair[1])
        return Reply(prompt, logprobs=logprobs, opening=(self._encoder.decode([token]), math.exp(likeliest)))


def label_trees(encoder: ChatEncoder, reader: Reader) -> dict[str, LabelTree]:
    """One for each question, so that another's 10 takes nothing from this one's 1. Makes room for the deepest."""
    trees = {question: LabelTree(encoder, labels) for question, labels in reader.by_question.items()}
    encoder.room = max(tree.depth for tree in trees.values())
    return trees


def usual_spellings(label: str) -> set[str]:
    """A label as given, and in the letter cases of a reply. A first or last word may be an abbreviation."""
    first, *_, last = label.split() * 2
    forms = {label, label.lower(), label.upper(), capwords(label)}
    forms |= {first.upper() + label.removeprefix(first), label.removesuffix(last) + last.upper()}
    return forms | {form[:1].upper() + form[1:] for form in forms}


def _spellings(encoder: ChatEncoder, reader: Reader) -> dict[Tokens, str]:
    found: dict[Tokens, str] = {
        (index,): spelt_word(token) for index, token in encoder.spellings(reader.labels).items()
    }
    # P(yes) is defined on the first token alone, so that it means the same on every backend.
    first_token_only = set(reader.labels) == {"yes", "no"}
    for spelt in () if first_token_only else sorted(reader.spelt_labels, key=len):
        label, forms = spelt.lower(), usual_spellings(spelt)
        starts: list[tuple[Tokens, str]] = [((), space + form) for form in forms for space in ("", " ")]
        # A reply can also reach this label by way of a shorter one, as in " urgent" and "ly".
        starts += [
            (shorter, form[len(word) :])
            for shorter, word in found.items()
            if word != label and label.startswith(word)
            for form in forms
        ]
        for start, rest in starts:
            found |= dict.fromkeys(_completed(encoder, start, rest, label), label)
    for label in reader.labels:
        if label not in found.values():
            raise InputError(
                f"The model has no {'single token' if first_token_only else 'tokens'} for {label!r}, so its "
                "probability cannot be read. Add --samples 1 to read written replies, or choose another model."
            )
    return found


def _other_numbers(encoder: ChatEncoder, labels: Mapping[Tokens, str]) -> list[Tokens]:
    """Where what follows a 1 is read anyway, to tell it from 10, the reply 12 must not count as 1."""
    stems = {spelling[:length] for spelling in labels for length in range(len(spelling))}
    return [
        longer
        for spelling, label in labels.items()
        if spelling in stems and label[-1].isdigit()
        for digit in digits
        for longer in dict.fromkeys(_completed(encoder, spelling, digit, label + digit))
        if longer not in labels and longer not in stems
    ]


def _completed(encoder: ChatEncoder, start: Tokens, rest: str, label: str) -> Sequence[Tokens]:
    """`start` with the tokens of `rest`, where together they read as the label."""
    # Some tokenizers put a space before any text. After a line break they do not.
    line_break = len(encoder.tokenize("\n"))
    splits = encoder.tokenize(rest), encoder.tokenize(f"\n{rest}")[line_break:]
    spellings = [(*start, *split) for split in splits]
    return [spelling for spelling in spellings if encoder.decode(spelling).strip().lower() == label]
