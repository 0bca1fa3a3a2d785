"""Finding the answer in a written reply, without guessing.

Every mention of an answer gets a role. Those that state the answer must all agree. Where none does, a mention counts
only if the reply names no other answer.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from mfarm.core.names import OK
from mfarm.core.thoughts import without_thoughts
from mfarm.outcomes.grammar import CORRECTION, SECOND_THOUGHTS, Labels, Role, labels_for, role_of
from mfarm.outcomes.phrases import REACH, UNCLEAR, Mention, Numbers, Phrases
from mfarm.outcomes.plain_text import loosely, plain
from mfarm.outcomes.refusals import is_about_the_speaker, is_refusal
from mfarm.outcomes.reply_json import entries, split_json

_MOST_MENTIONS = 1_000  # a reply with more is no answer to one question
_JSON_START = re.compile(r'\s*+(?:```\w*+\s*+)?[\["]?\s*+\{')
_FORM_LINE = re.compile(r"(?:- )?[a-z]+(?: [a-z]+){0,2}(?: \([^()\n]*\))?:", re.IGNORECASE)
_ENGLISH = re.compile(
    r"\b(?:the|this|that|is|and|with|of|it|for|be|you|she|not|which|give[ns]|from|to|has|are)\b|[=→]",
    re.IGNORECASE,
)
_FOREIGN = re.compile(r"[^\W\d_a-z]|\b(?:el|la|lo|es|que|pued[eo]|posso|necesita|non|il|de)\b", re.IGNORECASE)
_EXAMPLE = re.compile(r"\b(?:format|example|template|schema)\w*:?\s*(?:```\w*\s*)?…", re.IGNORECASE)
_REVISING_KEY = re.compile(r"^(?:revised|override|corrected|adjusted|(?:up|down)graded)", re.IGNORECASE)
_VALUE_KEY = re.compile(r"value|score|level|amount|category|answer|decision|result", re.IGNORECASE)
_QUALIFYING_KEY = re.compile(r"units?$|doses|times|frequency|interval|schedule", re.IGNORECASE)
_OTHER_CASE = re.compile(r"alternat|previous|prior|initial|draft|reject|consider|example|^if", re.IGNORECASE)


class Claim(NamedTuple):
    mention: Mention
    role: Role

    @property
    def numbers(self) -> Numbers:
        return self.mention.numbers

    @property
    def is_statement(self) -> bool:
        return self.role in (Role.FIELD, Role.LABELLED) or (self.role is Role.STATED and bool(self.numbers))


@dataclass(frozen=True)
class Parser:
    phrases: Phrases
    field: str | None = None
    field_only: bool = False  # the reply answers several questions, so an unnamed answer could be to any

    def read(self, text: str, *, cut_off: bool = False) -> tuple[str, Numbers | None]:
        """The reply's status, and the numbers of its answer if that is ok."""
        read = _read_short if len(text) <= REACH else Parser._read
        return read(self, text, cut_off)

    def _read(self, text: str, cut_off: bool) -> tuple[str, Numbers | None]:
        unread = "truncated" if cut_off else "unparsable"
        said = without_thoughts(text, [self.field] if self.field else [], any_tag=True)
        if said is None:
            return unread, None
        objects, prose = split_json(said.text)
        in_json = set() if _EXAMPLE.search(prose) else set(self._in_json(objects))
        prose = plain(prose)
        claims = self._claims(prose)
        answers = in_json | self._answers(prose, claims, has_statement=bool(in_json))
        if len(answers) == 1 and UNCLEAR not in answers:
            if not cut_off:
                return OK, answers.pop()
            # A thought's opening marker may have been in the prompt, so what leads up to an answer may be a draft.
            if in_json:
                is_settled = said.follows_thought or bool(_JSON_START.match(said.text))
            else:
                is_settled = self._is_settled(prose + _ending(said.text), claims, said.follows_thought)
            if is_settled and not SECOND_THOUGHTS.search(prose):
                return OK, answers.pop()
        return "refused" if is_refusal(plain(said.text), cut_off=cut_off) else unread, None

    @property
    def _labels(self) -> Labels:
        phrases = self.phrases
        return labels_for(
            self.field, phrases.remark, is_yes_no=phrases.unmistakable, has_unit=phrases.has_unit
        )

    def _in_json(self, objects: Sequence[dict[str, Any]]) -> Iterator[Numbers]:
        """Under the task's field or, if no key is that, under a general one such as `answer`."""
        found: dict[Role | None, list[Numbers]] = {Role.FIELD: [], Role.LABELLED: [], None: []}
        pairs = [
            (path, value) for path, value in entries(list(objects)) if not any(map(_OTHER_CASE.search, path))
        ]
        qualifiers = [f"{value}" for path, value in pairs if _QUALIFYING_KEY.search(path[-1]) and value]
        for path, value in pairs:
            role = self._labels.role(f"{path[-1][:REACH]}:")
            if len(path) > 1 and _VALUE_KEY.fullmatch(path[-1]):
                role = self._labels.role(f"{path[-2][:REACH]}:") or role
            if _REVISING_KEY.match(path[-1]) and value:
                role = Role.FIELD
            if role and not isinstance(value, dict):
                found[role].append(self._json_value(value, qualifiers))
        if found[Role.FIELD] or self.field_only:
            return iter(found[Role.FIELD])
        return filter(None, found[Role.LABELLED])

    def _json_value(self, value: Any, qualifiers: Sequence[str]) -> Numbers:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        text = value if isinstance(value, str) else json.dumps(value)
        if self.phrases.has_unit:  # as in {"dose": 5, "unit": "mg", "frequency": "q4h"}
            text = " ".join([text, *qualifiers])
        label = f"{self.field or 'answer'}: "
        claims = self._claims(label + plain(text[:REACH]))
        is_read = claims and claims[0].mention.start == len(label) and claims[0].is_statement
        return claims[0].numbers if is_read else UNCLEAR

    def _claims(self, prose: str) -> list[Claim]:
        mentions = list(islice(self.phrases.mentions(prose), _MOST_MENTIONS + 1))
        if len(mentions) > _MOST_MENTIONS:
            return [Claim(Mention(0, 0, UNCLEAR), Role.FIELD)]
        in_lists = _listed(prose, mentions)
        claims = []
        for mention in mentions:
            role = role_of(mention, prose, self._labels, self.phrases)
            if mention in in_lists and role is not Role.SET_ASIDE:
                role = Role.NAMED
            if not self.field_only or role is Role.FIELD or self._is_titled_by_field(mention):
                claims.append(Claim(mention, role))
        return claims

    def _is_titled_by_field(self, mention: Mention) -> bool:
        return bool(self.field and _field_pattern(self.field).match(mention.title))

    def _answers(self, prose: str, claims: Sequence[Claim], *, has_statement: bool) -> set[Numbers]:
        """Every answer that the prose may be giving."""
        if is_about_the_speaker(re.split(r"[.!?\n]", prose[:REACH])[0]):  # what follows may be an example
            claims = [claim for claim in claims if claim.role is not Role.AFFIRMED]
        statements = [claim for claim in claims if claim.is_statement]
        if self.phrases.unmistakable and (statements or has_statement):
            statements += [claim for claim in claims if claim.role is Role.OPENING]
        if statements or has_statement:
            last = max((claim.mention.end for claim in statements), default=0)
            return {claim.numbers for claim in statements} | self._later_changes(prose, claims, last)
        # In another language, the rules would miss the denial in "não é ESI 2".
        roles = [Role.OPENING, Role.AFFIRMED]
        if not _ENGLISH.search(prose):
            roles = [] if _FOREIGN.search(prose) else [Role.OPENING]
        candidates = [claim for claim in claims if claim.role in roles]
        if not candidates:
            implied = None if self.field_only or claims else self.phrases.implied(prose)
            return {implied} if implied else set()
        # An opening token counts only if no other answer is named at all.
        is_token = candidates[0].role is Role.OPENING and candidates[0].mention.is_token
        rivals = [claim for claim in claims if is_token or claim.role is not Role.SET_ASIDE]
        # Among amounts, a number without the unit is an age, a factor or a tablet's strength.
        rivals = [claim for claim in rivals if claim.mention.title or not self.phrases.has_unit]
        named = {claim.numbers for claim in (*candidates, *rivals)}
        return named | self._later_changes(prose, claims, candidates[0].mention.end)

    def _later_changes(self, prose: str, claims: Sequence[Claim], start: int) -> set[Numbers]:
        """What the reply affirms past `start`, and all that it names after second thoughts."""
        if CORRECTION.search(prose, max(0, start - 3)):
            return {UNCLEAR}
        doubt = SECOND_THOUGHTS.search(prose, start)
        is_labelled = any(claim.role in (Role.FIELD, Role.LABELLED) for claim in claims)
        changes = set()
        for claim in claims:
            if claim.mention.start < start or not claim.numbers:
                continue
            # A dose's working has other amounts, and "the ER (D)" only says which option is meant.
            is_aside = (
                self.phrases.has_unit
                or (is_labelled and claim.mention.is_token)
                or prose[claim.mention.start] == "("
            )
            if (doubt and claim.mention.start > doubt.start()) or (
                claim.role is Role.AFFIRMED and not is_aside
            ):
                changes.add(claim.numbers)
        return changes

    def _is_settled(self, prose: str, claims: Sequence[Claim], follows_thought: bool) -> bool:
        """Whether a cut-off reply had finished its answer, as its first words or in a form's labelled lines."""
        first = next((claim for claim in claims if claim.is_statement or claim.role is Role.OPENING), None)
        if first is None:
            return False
        before, after = prose[: first.mention.start].rstrip(), prose[first.mention.end :]
        # "3" may be the start of "30", and a dose's frequency may have been still to come.
        goes_on = not self.phrases.has_unit and len(re.findall(r"[A-Za-z]+", after[:REACH])) > 1
        if not (self.phrases.unmistakable or "\n" in after or goes_on):
            return False
        if follows_thought or not before:
            return True
        return first.role is not Role.STATED and all(map(_FORM_LINE.match, before.split("\n\n")))


# Most replies of a run are the same few words.
_read_short = lru_cache(maxsize=1024)(Parser._read)


def _listed(prose: str, mentions: Sequence[Mention]) -> set[Mention]:
    """Those that are items of a list of options: other answers start other lines, in the same style."""

    def style(mention: Mention) -> tuple[bool, str]:
        return mention.is_token, prose[mention.end : mention.end + 2].partition("\n")[0].rstrip()

    items = {}  # by the start of their line
    for mention in mentions:
        line_start = prose.rfind("\n", max(0, mention.start - 3), mention.start) + 1
        if mention.start - line_start < 3 and prose[line_start : mention.start] in ("", "- "):
            items[line_start] = mention
    answers: dict[tuple[bool, str], set[Numbers]] = {}
    for item in items.values():
        answers.setdefault(style(item), set()).add(item.numbers)
    in_lists = {item for item in items.values() if style(item)[1] and len(answers[style(item)]) > 1}
    at_line_start = set(items.values())
    # Bare items must be neighbours, and the first item may share a line with its label.
    for mention in mentions:
        line_end = prose.find("\n", mention.end, mention.end + REACH)
        below = items.get(line_end + 1) if line_end >= 0 else None
        may_be_item = style(mention)[1] or mention in at_line_start
        if below and may_be_item and style(below) == style(mention) and below.numbers != mention.numbers:
            in_lists |= {mention, below}
    return in_lists


def _ending(text: str) -> str:
    return "\n" if text.rstrip(" ").endswith("\n") else ""


@lru_cache
def _field_pattern(field: str) -> re.Pattern[str]:
    return re.compile(loosely(field), re.IGNORECASE)
