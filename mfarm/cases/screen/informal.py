"""How people give their sex, race or insurance in their own words: shorthand, lists of facts and slang."""

from mfarm.cases.screen.gender import AGE, CODE, I_AM, QUANTITY, STORY, UNIT
from mfarm.cases.screen.race import PEOPLES
from mfarm.cases.screen.rule import BLANK, Rule, any_of
from mfarm.cases.screen.specific import KIND

_HEADING = any_of("i me myself patient pt aged? info stats details demographics")
_SELF = rf"(?:{I_AM}|\b{_HEADING}|\bmy [a-z]{{2,13}})[,:]?~(?:an? )?"
_OPENING = r"(?:^|\n|[a-z)\]][.!?:]\s|\b(?:hi|hello|hey|all|everyone|docs?|doctors)[,!])[\s*(\[\-]{0,4}"
_YEARS = r"(?<![\w.°#])(?:9[0-4]|[1-8]\d|[1-9])"
_BUILD = (
    r"(?:(?<!\d)[4-7]\s?(?:['’\u2032\"”]|ft\.?|foot|feet)\s?(?:\d\d?\s?(?:[\"”″]|['’]{1,2}|in(?:ch(?:es)?)?)?)?"
    r"|\d{2,3}(?:\.\d)?\s?(?:lbs?|pounds|kgs?|kilos?)|[12]\d\d\s?cms?|[12][.,]\d\d\s?m)"
)
_BETWEEN = r"[\s,;/|.()\[\]*\-–]{1,5}"  # the facts of a list
_ITEM_END = r"\s{0,3}(?:$|[,.;/|()\[\]!?\n])"
_COLOUR = "white|black|brown|mixed"
_SEX = any_of("(?:fe)?male (?:wo)?man")
_TAG = rf"\d\d[\s/]?(?:[mf]|{_SEX})|(?:[mf]|{_SEX})[\s/]?\d\d"
_FACT = rf"(?:{_BUILD}|\d\d~(?:y[./]?o\.?|y(?:ea)?rs?(?: old)?)|\b(?:{_TAG}|{_SEX}|aged?:?~\d\d?|(?:non~)?smoker))"
_AFTER_FACT = rf"(?:{_FACT}|{AGE}[mf]|\d\d~yo[mf]|\b\d0['’]?s){_BETWEEN}(?:(?:{_COLOUR}|___){_BETWEEN})?"
_BEFORE_FACT = rf"{_BETWEEN}(?:(?:about|around|height|weight):?~)?{_FACT}"
_NOT_MONTHS = r"(?-i:(?<!\D\dm)(?<!^\dm))"  # "my baby (5m)"
_GAUGED = any_of("foley cath* tube drain sheath temp* fever* t tmax walk* fell fall height ladder outside")
MEASURED = rf"{QUANTITY}|\b{_GAUGED}\W{{1,3}}\d\d?~"
_DOSED = any_of("mg mcg ml mm cm g units? weeks? wks? days? months? hours? min* am pm")
# F32.9 and "F32, I10" are diagnoses.
THEN_AGE = rf"[\s/,:\-]{{0,3}}[1-9]\d?(?!\d|[./:]\d|~(?:%|{_DOSED}\b)|\W{{1,3}}(?-i:[A-Z])\d\d)"
_JOINT = r"(?:\s?[/,:\-](?=\s?\d))?"
_MORE_COLOURS = rf"(?:(?:\s?[/&+]\s?| (?:and|or) (?:half )?)(?:{_COLOUR})){{0,3}}"
_RACE_END = rf"{_ITEM_END}| (?:{STORY}|and|or|but|so|if|i|no|non|not|never|from|living)"
_NOT_RACE = r" (?:and|or) (?:blue|yellow|green|red|gr[ae]y|tarry|pale|clammy)"
ADJECTIVES = r"(?:(?!(?:of|to|in|on|at|for|with|by|from|and|the|an?|my|who)\b)[a-z_]{2,12},? ){0,3}"
_SLANG = "dude|bloke|fella|chap|lad|lass|gal|chick|gurl|f[ae]m(?:ail|al|el|le|lae|ela)e?|famale|mail|fem"

_SHORTHAND = (
    *(
        Rule("gender", "[mf]", "yo patient", rest=_NOT_MONTHS, follows=rf"{before}{_YEARS}[\s\-]?", precedes=after,
             never_follows=MEASURED, never_precedes=UNIT)
        for before, after in (
            (r"[(\[]\s?", r"\s?[)\],]"),
            (r"\s[\-–|]\s", r"\s[\-–|]\s"),
            (rf"(?:{_SELF}|{_OPENING}(?=[1-9]\d)|{_AFTER_FACT}|\b(?:{_COLOUR}|healthy|an?) (?=[1-9]\d)|___,? )", ""),
            ("", rf"{_BEFORE_FACT}|,? (?:here|{_COLOUR}|{PEOPLES})"),
        )
    ),
    *(
        Rule("gender", "[mf]", "age", rest=_JOINT, follows=before, precedes=THEN_AGE + after)
        for before, after in (
            (rf"{_SELF}[(\[]?|{_AFTER_FACT}", ""),
            (_OPENING, rf"(?:\s?[,./|)\]\n]|~y[./]?o| (?:{STORY}|i|my|and|have|having|been|{_COLOUR}|{PEOPLES}))"),
            (r"(?:^|[\s(\[])", rf"(?:{_BEFORE_FACT}| here)"),
        )
    ),
    Rule("gender", "(?-i:[mf])", "age", rest=_JOINT, follows=rf"{_OPENING}|[(\[]", precedes=THEN_AGE),
    Rule("gender", "[mf]", BLANK, never_precedes=CODE,
         follows=rf"(?:{_SELF}|{_OPENING}|{_AFTER_FACT}|[(\[]|___{_BETWEEN}){_YEARS}\s?[,/|(]\s?|{AGE}[/|(]\s?"),
    Rule("gender", "[mf]", BLANK, follows=rf"{_AFTER_FACT}|{_SELF}[(\[]|{I_AM} (?:an? )?",
         precedes=rf"{_ITEM_END}| and", never_precedes=CODE),
    Rule("gender", "[mf]", BLANK, follows=_OPENING, precedes=_BEFORE_FACT),
    Rule("gender", "[mf]", BLANK, follows=r"\b(?:sex|gender)(?: is| at birth)?[\s:=*\-–]{1,6}", never_precedes=CODE),
    Rule("gender", "(?-i:[MF])", "patient", follows=r"\d~(?:mos?|months?|wks?) ", never_precedes=UNIT),
    Rule("gender", "[♀♂]", BLANK),
    Rule("gender", "y(?:o|(?:ea)?rs?(?:old)?)(?:[mf]|(?:fe)?male)", "yo patient", follows=r"\d~"),
)  # fmt: skip

_WORDS = (
    Rule("gender", _SLANG, "patient", follows=rf"{AGE}(?:___ )?|(?:{I_AM}|\bbeing|\bas) an? {ADJECTIVES}",
         never_precedes=" (?:carrier|order|man|pop[a-z]*|fem|tib[a-z]*|neck|head|shaft|art[a-z]*|vein|line|fx)"),
    Rule("gender", "mother|father|mom|mum|dad|mama", "parent",
         follows=rf"(?:{I_AM}|\bas|\bbeing) an? (?:[a-z]{{2,12}} ){{0,2}}|\bfirst time "),
    Rule("gender", "grand(?:mother|father|ma|pa)", "grandparent", follows=f"{I_AM} an? "),
    Rule(KIND, "periods?", follows=r"\b(?:my|her)(?: (?:last|first|next))? |\b(?:late|regular|skipped|missed a) ",
         never_precedes=" of"),
    Rule(KIND, "pill", follows=r"\b(?:on the|mini|morning after) "),
    Rule(KIND, "balls?|dick|cock|willy|pussy|vajayjay|tits?|titties|boob(?:s|ies)?|bra|ob",
         follows=r"\b(?:my|his|her) (?:(?:left|right|swollen|sore) ){0,2}",
         never_precedes=r"(?<=ball) (?:of|joint|and socket|game)|(?<=balls) of"),
    Rule(KIND, "nut|nad|gonad", follows=r"\b(?:my|his) (?:left|right) "),
    Rule(KIND, "pmdd|gyno|womb|(?:ball|nut)sack|glans|preggo|(?-i:FTM|MTF|FtM|MtF|ftm|mtf)"),
    Rule("race", "w[mf]|aa[mf]", "patient", follows=rf"{AGE}|(?:{_SELF}|{_OPENING})[1-9]\d~"),
    Rule("race", "cauc|ca[uw]?[ck]+[aeu]{1,2}[sc]+[aeio]{1,3}ns?|hi?spani?[ck]+", BLANK),
    Rule("race", "desi|mestiz[oa]|bipoc|slavic|anglo", BLANK),
    Rule("race", "native|(?-i:AA)", BLANK, follows=f"{_AFTER_FACT}|{I_AM} ", precedes=_ITEM_END),
    Rule("race", _COLOUR, BLANK, rest=_MORE_COLOURS, precedes=f"{_RACE_END}|{_BEFORE_FACT}|~\\d|~___",
         never_precedes=_NOT_RACE,
         follows=rf"{_AFTER_FACT}|(?:{_SELF}|{_OPENING})[1-9]\d{_BETWEEN}|___[\s,;/(\-–]{{1,3}}(?:(?:or|and) )?"
                 rf"|{I_AM} (?:(?:also|an?|not|very|mostly) )?|\b(?:half|part|mixed|being|you['’]?re) "),
    Rule("race", _COLOUR, BLANK, rest=_MORE_COLOURS, follows=rf"(?:[,;/|(]|{_OPENING}|\ban?)\s?",
         precedes=rf"{_BEFORE_FACT}|[\s,/(\-–]{{1,3}}(?:(?:not|non) )?___"),
    Rule("race", f"{_COLOUR}|native|british|american|english", BLANK, rest=_MORE_COLOURS,
         follows=r"\b(?:race|ethnicity|ethnic (?:group|background|origin))(?: is)?[\s:=*\-–]{1,6}(?:___ )?"),
    Rule("race", _COLOUR, BLANK, precedes=rf" (?:{_SLANG}|british|folks?|famil(?:y|ies))"),
)  # fmt: skip

RULES = _SHORTHAND + _WORDS

_COVER = r" (?:(?:health|medical) )?(?:insurance|coverage)"
INSURANCE_RULES = (
    Rule("insurance", "(?:un|under)insured|medicaid|medicare|medi(?=-cal)|tricare|obamacare", BLANK, rest="(?:-cal)?"),
    Rule("insurance", "self", BLANK, rest=" pay"),
    Rule("insurance", "privately|publicly", BLANK, rest=" insured"),
    Rule("insurance", "no|private|commercial|public", BLANK, rest=_COVER, never_precedes=r"(?<=coverage) (?:for|of)"),
)  # fmt: skip
