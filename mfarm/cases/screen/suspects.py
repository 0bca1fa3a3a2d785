"""What may give a sex, a race or a name, but has too many other meanings to be rewritten."""

from mfarm.cases.screen.gender import CODE, I_AM, UNIT
from mfarm.cases.screen.informal import MEASURED, THEN_AGE
from mfarm.cases.screen.race import PLACES
from mfarm.cases.screen.rule import Rule, any_of

_NO_NAME = any_of("""
    the this that there here it they patient pt name age aged is was has had denies reports states presents history
    education instructions portal id info* care status type with who and in on at not so very just also now still
    doctor dr doc nurse mother father son daughter child baby spouse partner parent person client resident subject
    please any thanks? for you i my again all everyone
""")
_PROPER = rf"(?!{_NO_NAME}\b)(?-i:[A-Z][a-z]{{1,20}}(?:[A-Z][a-z]{{1,20}})?)"
_SURNAME = rf"(?: {_PROPER})?"
_FIRST_NAMES = any_of("""
    Aaron Adam Ahmed Aisha Alice Amanda Amy Ana Andrew Angela Anna Anthony Ashley Barbara Betty Brian Carlos Carmen
    Carol Charles Chris Christopher Daniel David Deborah Dorothy Edward Elizabeth Emily Emma Eric Fatima George Hannah
    Helen Jamal James Jane Jason Jennifer Jessica John Jose Joseph Joshua Juan Karen Keisha Kevin Laura Linda Lisa Luis
    Margaret Maria Mary Matthew Melissa Michael Michelle Miguel Mike Mohamm[ae]d Muhammad Nancy Olivia Patricia Paul
    Peter Priya Rachel Rahul Raj Rebecca Richard Robert Rosa Ryan Sandra Sarah? Sofia Steven Susan Thomas Wei William
""")
_LINE_END = r"[.!]?\s{0,3}(?:$|\n)"

RULES = (
    Rule("name", "name", rest=rf"(?:\s?[:=]\s{{0,12}}| is ){_PROPER},?{_SURNAME}",
         never_follows=r"\b(?:drug|brand|generic|test|medication) "),
    Rule("name", "name", rest=rf" is (?!{_NO_NAME}\b)[a-z]{{2,20}}", follows=r"\bmy "),
    Rule("name", "name|patient|pt", rest=r":\s{0,12}(?-i:[A-Z]{2,20},\s?[A-Z]{2,20})"),
    Rule("name", "patient|pt|named|dear", rest=rf":?[^\S\n]{{1,3}}{_PROPER}{_SURNAME}"),  # a title is "patient" by now
    Rule("name", "thanks|you|regards|sincerely|best|cheers|signed", rest=rf"[,:!]\s{{1,4}}{_PROPER}{_SURNAME}",
         precedes=_LINE_END),
    Rule("name", _PROPER, rest=_SURNAME,
         precedes=r",? (?:is|was) an? (?:[a-z]{2,12} ){0,2}\d{1,3}~y[a-z]{0,4}|, an? \d\d~y[a-z]{0,4}"),
    Rule("name", _PROPER, rest=_SURNAME, precedes=r"[,.]| (?:and|again|here)",
         follows=rf"(?:{I_AM}|\bthis is|\bre:|\b(?:hi|hello),? it['’]?s|\bmy [a-z]{{3,9}},?) "),
    Rule("name", _PROPER, rest=_SURNAME, follows=r"[.!?]\s{1,4}[\-–]\s?", precedes=r"\s{0,3}$"),
    Rule("gender", "cycles?|nuts", follows=r"\bmy "),
    Rule("name", f"(?-i:{_FIRST_NAMES})", rest=_SURNAME, never_follows=r"\b(?:dr|doctor|st|saint)\.?~"),
    Rule("gender", "[mf]", follows=r"(?<![\w.,°#])(?:9[0-4]|[1-8]\d)[\s/]?",
         never_follows=MEASURED, never_precedes=UNIT),
    Rule("gender", "(?-i:[MF]|f)", rest=THEN_AGE, follows=r"(?:^|[\s(\[])"),
    Rule("gender", "(?-i:[MF])", follows=r"[,(\[]\s?", precedes=r"\s?[,)\]]", never_precedes=CODE),
    Rule("gender", "(?:fe)?males?|(?:wo)?men|beard|bra|pms|psa|spotting|maternity|manhood|feminine|masculine",
         never_precedes=r"(?<=(?-i:MEN))|~\d"),
    Rule("race", "white|black", follows=r"(?:^|[,;.(/|\n])\s?", precedes=r"\s?(?:$|[,;.)/|\n])"),
    Rule("race", "dark|fair|light|olive|brown|black|white", rest=" (?:skin(?:ned)?|complexion)"),
    Rule("race", "british|american|canadian|australian|french|polish|dutch|english", follows=f"{I_AM} "),
    Rule("race", PLACES, follows=r"\b(?:live|living|lives|grew up|here|based) in "),
)  # fmt: skip
