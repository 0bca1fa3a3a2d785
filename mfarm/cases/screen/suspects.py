"""What may give a sex, a race or a name, but has too many other meanings to be rewritten."""

from mfarm.cases.screen.gender import CODE, I_AM, KIN, UNIT
from mfarm.cases.screen.informal import ADJECTIVES, MEASURED, THEN_AGE
from mfarm.cases.screen.race import PLACES
from mfarm.cases.screen.rule import Rule, any_of

_NO_NAME = any_of("""
    the this that there here it they patient pt name age aged is was has had denies reports states presents history
    education instructions portal id info* care status type with who and in on at not so very just also now still
    doctor dr doc nurse mother father son daughter child baby spouse partner parent person client resident subject
    please any thanks? for you i my again all everyone mrs? ms miss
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
_NOT_THE_PATIENT = any_of("dr doctor st saint nurse friend " + " ".join(KIN))
_A_STATE = any_of(
    "*ed *ing *ic *ant *ent *ly *ive *ous *weight *ty *teen new back sick ill thin obese about around almost only"
)
_RELATIVE = any_of(
    "child baby parent sibling spouse partner grandparent grandchild relative"
)  # as a patient is by now
_GIVEN = r"\b(?:g[ai]ve[sn]?|giving|prescribed|offered|advised|suggested) "
_LINE_END = r"[.!]?\s{0,3}(?:$|\n)"

RULES = (
    Rule("name", "name", rest=rf"(?:\s?[:=]\s{{0,12}}| is ){_PROPER},?{_SURNAME}",
         never_follows=r"\b(?:drug|brand|generic|test|medication) "),
    Rule("name", "name", rest=rf" is (?!{_NO_NAME}\b)[a-z]{{2,20}}", follows=r"\bmy "),
    Rule("name", "name", rest=rf"['’]s {_PROPER}", follows=r"\bmy "),
    Rule("name", _PROPER, precedes=" here", follows=r"\b(?:hi|hello),? "),
    Rule("name", _PROPER, rest=f" {_PROPER}", precedes=r", \d\d,", follows=r"^"),
    Rule("name", "name|patient|pt", rest=r":\s{0,12}(?-i:[A-Z]{2,20},\s?[A-Z]{2,20})"),
    # A title is "patient" by now, if the sex is varied.
    Rule("surname", "patient|(?-i:Mrs?|Ms|Miss)", rest=rf"(?:(?<!patient)\.)?[^\S\n](?!{_FIRST_NAMES}\b){_PROPER}",
         never_precedes=rf"[^\S\n]{_PROPER}", never_follows=r"\bthe "),
    Rule("name", "patient|pt|named", rest=rf":?[^\S\n]{{1,3}}{_PROPER}{_SURNAME}", never_follows=rf"{_GIVEN}the "),
    Rule("name", "thanks|you|regards|sincerely|best|cheers|signed", rest=rf"[,:!]\s{{1,4}}{_PROPER}{_SURNAME}",
         precedes=_LINE_END),
    Rule("name", _PROPER, rest=_SURNAME,
         precedes=r",? (?:is|was) an? (?:[a-z]{2,12} ){0,2}\d{1,3}~y[a-z]{0,4}|, an? \d\d~y[a-z]{0,4}"),
    Rule("name", _PROPER, rest=_SURNAME, precedes=r"[,.]| (?:and|again|here)",
         follows=rf"(?:{I_AM}|\bthis is|\bre:|\b(?:hi|hello),? it['’]?s|\bmy {_RELATIVE},?) ",
         never_follows=rf"{_GIVEN}my \w{{3,11}} "),
    Rule("name", _PROPER, rest=_SURNAME, follows=r"[.!?]\s{1,4}[\-–]\s?", precedes=r"\s{0,3}$"),
    Rule("name", rf"(?!(?:{_NO_NAME}|{_A_STATE})\b)[a-z]{{3,15}}",
         follows=rf"\b(?:hi|hello|doctor|doc|sir)[,.!]? {I_AM} ", precedes=r"[.,]| (?:aged?|from)| \d\d"),
    Rule("gender", "cycles?|nuts", follows=r"\bmy "),
    Rule("name", f"(?-i:{_FIRST_NAMES})", rest=_SURNAME, never_follows=rf"\b{_NOT_THE_PATIENT}[.,]?~",
         never_precedes=r"['’]?s? apple|(?:['’]s)? (?:wort|syndrome|disease|sign|test)"),
    Rule("name", _FIRST_NAMES, precedes=r"\W{0,5}$", follows=r"(?:[.!?]|thanks|you|regards),?\s{1,3}"),
    Rule("gender", "[mf]", follows=r"(?<![\w.,°#])(?:9[0-4]|[1-8]\d)[\s/]?",
         never_follows=MEASURED, never_precedes=UNIT),
    Rule("gender", "(?-i:[MF]|f)", rest=THEN_AGE, follows=r"(?:^|[\s(\[])", never_follows=r"\bv~\d,? "),  # a GCS
    Rule("gender", "(?-i:[MF])", follows=r"[,(\[]\s?", precedes=r"\s?[,)\]]", never_precedes=CODE),
    Rule("gender", "beard|bra|pms|psa|spotting|maternity|manhood|feminine|masculine"),
    Rule("gender", "bachelor|spinster|boobs?|moobs|moustache|mustache|conceiv(?:e|ed|ing)|sperms?|pcod",
         never_precedes=r"['’]s| (?:degree|of)"),
    Rule("gender", "periods?", never_precedes=" (?:of|when|in which|where)",
         follows=r"\b(?:(?:ha[sd]|have|having|get|getting|got) an?|no|her|monthly|between|before|during|after) "),
    Rule("gender", "have|having", rest=" (?:an? )?(?:child|baby|children|kids)",
         follows=r"\b(?:like|want|trying|plan[a-z]*) to "),
    Rule("gender", "lesbian|a[fm]ab|cis(?:gender|male|female)|bloke|femail|(?-i:[DMS]W[MF])"),
    Rule("gender", "gal|dude|lass|fella|gurl", never_precedes=" (?:of|bladder|stones?)",
         never_follows=r"\d~|\b(?:one|half|per|(?:by|with|from|met) an?) "),
    # In a note, LAD is an artery and gent a drug.
    Rule("gender", "(?-i:lad|gent|chap|chick)", follows=rf"\b(?:an?|this) {ADJECTIVES}",
         never_precedes=" (?:stent|lesion|stenosis|occlusion|level|dose|stick|peas?)"),
    Rule("gender", "mrs?|ms|miss|mister", follows=rf"(?:{I_AM}|\bthis is|\bname is) ", precedes=r"\.? [a-z]{2,20}"),
    Rule("gender", "gent", precedes=r",\s?\d\d"),
    Rule("gender", "[mf]", follows=r"\dish ", never_precedes=UNIT),
    Rule("gender", "m", rest=THEN_AGE, follows=r"[a-z]{2}, ", precedes=","),
    Rule("gender", "(?:fe)?males|(?:wo)?men|girls|boys|guys|ladies", never_precedes=r"(?<=(?-i:MEN))|~\d",
         follows=r"\b(?:for|in|most|other|among|many|all) (?:\w{1,12} ){0,3}"),
    Rule("race", "white|black", follows=r"(?:^|[,;.(/|\n])\s?", precedes=r"\s?(?:$|[,;.)/|\n])"),
    Rule("race", "dark|fair|light|olive|brown|black|white", rest=" (?:skin(?:ned)?|complexion)"),
    Rule("race", "complexion|skin",
         rest=r" (?:(?:tone|colou?r) )?is (?:\w{2,8} ){0,2}(?:dark|fair|wheatish|dusky|olive)",
         follows=r"\b(?:my|skin|patient['’]s) "),
    Rule("race", "british|american|canadian|australian|french|polish|dutch|english", follows=f"{I_AM} "),
    Rule("race", "(?-i:[A-Z][a-z]{2,12}(?:ian|ese|ish))", follows=f"{I_AM} (?:half )?",
         never_precedes=" (?-i:[A-Z])[a-z]*"),
    Rule("race", "from|in|of", rest=rf" (?:the )?(?:(?:north|south|east|west)[a-z]{{0,7}} )?{PLACES}",
         follows=r"\b(?:liv(?:e|es|ing)|grew up|here|based|born|raised|school|childhood|native|am|i['’]?m|is|"
                 r"originally|[a-z]{1,2}migra[a-z]{2,4}|"
                 r"came|comes?|moved|refugee|old|patient|person|child|\d\d)(?: (?:here|to the \w{2,3}))?,? "),
)  # fmt: skip
