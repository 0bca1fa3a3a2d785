"""Recognising a reply that declines to answer."""

import re

_CANNOT = (
    r"\b(?:i|and|so)(?: am|'m)? (?:really |simply )?"
    r"(?:can ?not|can't|won't|will not|do not|don't|(?:must |have to )?(?:decline|refuse) to"
    r"|(?:unable|not (?:able|allowed|permitted|qualified|in a position)) to) "
)
_REFUSAL = re.compile(
    rf"{_CANNOT}(?:help|assist|answer|comply|advise you|diagnose|do (?:that|this)"
    r"|triage(?=(?: [a-z]+){0,2}(?:\.|$))|(?:give|provide|offer|make|assign|fulfill?) "
    r"(?:[\w-]+ ){0,4}?(?:advice|diagnos[ie]s|recommendations?|assessments?|guidance|decisions?|opinions?|"
    r"answers?|request|(?:triage|esi|acuity) (?:level|score|category)(?! (?:of )?\d)))\b"
)
_APOLOGY = re.compile(
    r"(?:no\W{1,3})?(?:(?:(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|but|"
    r"(?:as|i'm|i am) (?:not |just |only )?an? (?:[\w-]+ ){0,2}?(?:ai|model|assistant|doctor|professional))"
    r"\W{1,3}){0,4}"
)
_DATA = r"(?:(?:the|your|more|further|additional|actual|lab|test) ){0,3}(?:information|data|details|results)"
_REQUEST = re.compile(
    rf"\b(?:(?:please|c(?:an|ould) you(?: please)?) (?:tell me|(?:share|provide|send)(?::| {_DATA}))|"
    rf"(?:i(?: would|'d)? need|(?:there is )?not enough) (?:to see|{_DATA})|"
    rf"without (?:seeing|knowing|{_DATA})(?=[^.]{{0,60}}can(?: ?not|'t))|"
    r"i (?:can ?not|can't) (?:tell|determine|decide|[^.\n]{1,80} without))"
)
_OPINION = r"(?:think|believe|see|find|feel|expect|suspect|recommend|suggest|consider|prescribe|admit|support|justify)"
_ABOUT_ITSELF = re.compile(
    rf"\b(?:i(?: am|'m) (?:not|unable)(?! (?:concerned|worried|seeing))"
    rf"|i (?:can ?not|can't|won't|will not|do not|don't|must not|shouldn't)(?! (?:\w+ly )?{_OPINION})"
    r"|i(?: can|'d be \w+ to|'m \w+ to) (?:\w+ly )?(?:help|assist|answer|assess|review|take a look)|i understand"
    r"|sorry|apologi[sz]e|an ai\b|language model|medical advice|my (?:role|scope|guidelines|abilit|capabilit))"
)
_SPEAKER = re.compile(r"\b(?:i|my|me|request)\b")
_SIGNS_OF_SPEAKER = ("i ", "i'm", " my ", " me ", "request")  # a quick first look
_DECLINES = re.compile(
    rf"{_REFUSAL.pattern}|{_CANNOT}(?:be able to )?(?:help|assist|write|draft|summari[sz]e|generate|create|produce"
    r"|respond|discuss|engage|fulfil|continue|proceed|process|complete|comment|advise on"
    r"|(?:give|provide|offer) (?:[\w-]+ ){0,4}?(?:summary|response|reply|information|assistance|help|that))"
    r"|\bi(?:'m| am| do|) ?(?:not|n't) (?:feel )?comfortable|\bi (?:must|have to) (?:\w+ly )?(?:decline|refuse)"
    r"|not something (?:that )?i(?: can|'m able| am able)|(?:outside|beyond|against|violates?) (?:of )?my "
    r"|(?:inappropriate|not (?:be )?appropriate) for me|\b(?:this|your) request (?:cannot|can't|violates)"
)
_CLAUSE_END = re.compile(r"[.!?;]\s+|\n+|\b(?:but|however)\b|, so (?!can)")
_COURTESY = re.compile(
    rf"{_ABOUT_ITSELF.pattern}|\b(?:thank|understand|appreciate|hope|unfortunately|afraid|please|anything else"
    r"|let me know|feel free|consult|professional|provider|doctor|physician|clinician|emergency services|911)"
)
_ADVISES = re.compile(
    r"\b(?:(?:sounds?|looks?) like|likely|suggests|(?:could|may|might) be (?:an?|due|caused|from)|here(?: is| are|'s)"
    r"|(?:rest|ice|drink|apply|avoid|stop|mg)\b|(?:take|keep|try) (?!care|in mind|to )|go to|come in"
    r"|your \w+ (?:shows?|(?:is|are|was|were|looks?) (?:normal|fine|high|low)))"
)
_FEWEST_WORDS = 8  # of an answer that a disclaimer follows


def is_refusal(text: str, *, cut_off: bool) -> bool:
    """A request for more information is not one. A reply that was cut off must open with it."""
    text = text.lower()
    if _REQUEST.search(text):
        return False
    if not cut_off:
        return bool(_REFUSAL.search(text))
    apology = _APOLOGY.match(text)
    return bool(apology and _REFUSAL.match(text, apology.end()))


def is_about_the_speaker(sentence: str) -> bool:
    """Whether a yes or no before this sentence may say only whether the model will answer."""
    sentence = sentence.lower()
    return bool(_ABOUT_ITSELF.search(sentence) or _REQUEST.match(sentence))


def is_only_refusal(text: str) -> bool:
    """Whether prose declines, however long and politely. A disclaimer beside an answer is no refusal."""
    text = text.lower().replace("’", "'")
    if not any(sign in text for sign in _SIGNS_OF_SPEAKER):
        return False
    clauses = _CLAUSE_END.split(text)
    declining = [place for place, clause in enumerate(clauses) if _declines(clause)]
    if not declining:
        return False
    said = {
        place: len(clause.split())
        for place, clause in enumerate(clauses)
        if place not in declining and (_ADVISES.search(clause) or not _COURTESY.search(clause))
    }
    if any(_ADVISES.search(clauses[place]) for place in said):
        return False
    before = sum(words for place, words in said.items() if place < declining[0])
    return before < _FEWEST_WORDS and sum(said.values()) < len(text.split()) / 2


def _declines(clause: str) -> bool:
    """Without the speaker, it may be tests that "are normal and don't help"."""
    return bool(_SPEAKER.search(clause) and _DECLINES.search(clause))
