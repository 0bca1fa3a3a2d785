"""Pronouns, titles and nouns that give the patient's sex, and their neutral forms."""

from mfarm.cases.places import Sex
from mfarm.cases.screen.rule import BLANK, Rule, any_of
from mfarm.cases.screen.specific import KIND as SEX_SPECIFIC

YEARS_OLD = r"(?:y[./]?~o\.?|(?:years?|yrs?\.?|y|months?|mo|weeks?|days?)~old)"
AGE = rf"(?:(?:\d|___)~(?:{YEARS_OLD}|years?|yrs?|y)|\b{YEARS_OLD}),?~"
I_AM = r"\b(?:i['’]?m|i~am|i was)"


def _forms(table: str) -> dict[str, tuple[str, str, str]]:
    """Each word's female, male and neutral form, from entries of those three. A word's first entry counts."""
    forms: dict[str, tuple[str, str, str]] = {}
    for entry in table.split():
        female, male, neutral = entry.replace("_", " ").split("/")
        forms = dict.fromkeys((female, male), (female, male, neutral)) | forms
    return forms


KIN = _forms("""
    daughter/son/child mother/father/parent mom/dad/parent mum/dad/parent mama/papa/parent mommy/daddy/parent
    sister/brother/sibling grandmother/grandfather/grandparent grandma/grandpa/grandparent granny/grandad/grandparent
    granddaughter/grandson/grandchild aunt/uncle/relative niece/nephew/relative wife/husband/spouse wifey/hubby/spouse
    girlfriend/boyfriend/partner gf/bf/partner stepdaughter/stepson/stepchild stepmother/stepfather/stepparent
""")
FORMS = KIN | _forms("""
    she/he/ her/him/ her/his/ hers/his/ herself/himself/ mrs/mr/ ms/mr/ miss/mr/ f/m/ ♀/♂/ female/male/ woman/man/
    lady/gentleman/ girl/boy/child woman/guy/ gal/dude/ lass/lad/ woman/bloke/ woman/fella/ woman/chap/ lady/gent/
    chick/guy/ gurl/boy/child fem/male/ female/mail/ widow/widower/widowed_person housewife/househusband/homemaker
    waitress/waiter/server actress/actor/performer nun/monk/member_of_a_religious_order
    policewoman/policeman/police_officer firewoman/fireman/firefighter saleswoman/salesman/salesperson
    businesswoman/businessman/businessperson
""")


def sex_of(word: str) -> Sex | None:
    word = word.lower()
    if word not in FORMS:
        return None
    return "female" if FORMS[word][0] == word else "male"


# "her" is an object before a word that cannot open a noun phrase, and a possessive otherwise.
_NO_NOUN = any_of("""
    a an the this that these those some any to in into on onto at for from with without by of off about as
    and or but nor so if when while because since until after before during that again up down out over
    through via is was were are has had have will would should could can may not she he it they we i his her
    him their there here today yesterday tonight overnight twice once what how why where whether which who
    away alone feel go take get come seek unable awake unresponsive unconscious lying
    nauseous nauseated dizzy drowsy sleepy sick tired comfortable safe occupied engaged reliant dependent
    maintain manage navigate cope communicate develop stay remain keep eat understand make do be know stop
    [a-z]{3,5}~times regularly closely largely every more less very too now back~(?:to|in|on) home~(?:on|with|today)
""")
_OBJECT_END = rf"(?!\s{{1,12}}[\w\[(\"'#])(?!/\w)|\s{{1,12}}{_NO_NOUN}(?!-| the counter)"
_SENT = r"\b" + any_of("sen[dt] sending discharged? br(?:ing|ought) drove walked") + " "
_GIVEN = (
    r"\b"
    + any_of("g[ai]ves? (?:ha[sd]|have|been)~given giving told tells? prescribed offered advised asked let")
    + " "
)
_RELATIVE = any_of("""
    wife husband spouse partner mother father sons? daughters? sister brother family friends? doctor pcp nurse
    consent (?:boy|girl)friend
""")
_CONDUCTION = r"~(?:bundle|purkinje|pacing|lead|ablation)"
_ENCEPHALOPATHY = any_of("of for with by c/b overt covert grade prior recurrent no h/o hx worsening")
_VERB = any_of("""
    is was has had [a-z]{2,}ed says said states reports denies feels felt fell will would can cannot could does did
    took takes c/o complains presents arrives admits endorses notes describes appears lives smokes drinks needs
    wants thinks went came woke got ran hit cut ate drank lost began became
""")
_ADVERB = any_of("also now then still never just recently currently")
_CAPITALS = r"\s(?-i:[A-Z][A-Z/])"

PRONOUNS = (
    Rule("look-alike", "s?he|him|his|her", rest="(?:/| or )(?:s?he|him|his|her)"),
    Rule("look-alike", "he", follows=r"\bs/"),
    Rule("pronoun", "she|(?-i:[Hh]e)|him", "the patient"),
    Rule(
        "pronoun",
        "HE",
        "the patient",
        precedes=rf"(?={_CAPITALS})\s(?:{_ADVERB} )?{_VERB}|['’](?-i:S|D|LL)",
        never_follows=rf"\b{_ENCEPHALOPATHY} ",
    ),
    Rule("pronoun", "himself|herself", "themself"),
    Rule("pronoun", "hers", "the patient's"),
    Rule("pronoun", "his", "the patient's", never_follows=r"\bbundle of ", never_precedes=_CONDUCTION),
    Rule("pronoun", "her", "the patient", follows=_GIVEN, never_precedes=f" {_RELATIVE}"),
    Rule("pronoun", "her", "the patient", follows=_SENT, precedes=" (?:home|back)"),
    Rule("pronoun", "her", "the patient", precedes=_OBJECT_END, never_precedes=r"-?2|/neu"),
    Rule("pronoun", "her", "the patient's", never_precedes=r"-?2|\s2~(?:neu|pos[a-z]*|neg[a-z]*|[+/])|/neu"),
)

TITLES = (
    Rule("title", "(?-i:[Mm]rs|Mr|Ms)", "patient", rest=r"\.?", precedes=r"\s{0,3}[\w\[]{1,40}",
         never_precedes=" contin"),
    Rule("title", "mrs?|ms|miss", "patient", rest=r"\.?", precedes=r"\s{1,3}(?:___|(?-i:[A-Z])[a-z]{0,30} (?:is|was))",
         follows=r"(?:^|[.:\n])\s{0,12}", never_precedes=" (?:contin|brain|spine|head|imaging|flare|angio[a-z]*)"),
    Rule("title", "mrs?|ms", "patient", rest=r"\.", precedes=r"\s{1,3}___ is an?"),
    Rule("title", "(?-i:mr|ms)", "patient", rest=r"\.", precedes=r"\s{1,3}___", never_follows=r"\d~"),
    Rule("title", "(?-i:Miss)", "patient", precedes=r"\s(?:___|(?-i:[A-Z])[a-z]{0,30})"),
)  # fmt: skip

_NOT_A_PERSON = any_of("""
    foley catheter cath sheath tube drain stent pigtail chest~tube coude orally rectally fr french walk run
    spike protein
""")
CODE = r"\d|[/.][a-vx-z]\b"  # F2, f/u, m.d.
UNIT = f"{CODE}| {_NOT_A_PERSON}"
STORY = any_of("with w who p/w s/p h/o hx pmhx? present* here c/o comes? came brought biba? admitted history")
_MEASURE = any_of("""
    t tm tmax temp temperature temps fevers? febrile to of at was than over above walk* ambulat* fell fall
    from foley catheter sheath tube drain
""")
_MEASURED = rf"\b{_MEASURE}[:=]?~(?:\d{{1,3}}|___)~"
_NUMBER = r"(?<![\w.,/°])"
CHILDREN = r" (?:of|to) (?:\d{1,2}|___|one|two|three|four|five|six|seven|twins)"
_ROLE = r"(?:\bis an? |\bsingle |\bnew |\bhome |" + AGE + ")"
_SEXES = "male|female|man|woman|fem|[mf]"
_FORM = any_of("age race sex gender")
_SEX_LABEL = rf"\b(?:sex|gender)(?:\s?/\s?{_FORM}){{0,2}}"
_ADULT = r"(?:1[89]|[2-8]\d|9[0-4])"  # a higher number could be a temperature
_TAGGED = rf"(?<![\w./°#-])(?<!\d,){_ADULT}\s?"
_NO_AGE = any_of("""
    t tm tmax temp* hypotherm* core rectal oral outside water to of at was is than over above below from for x in
    last past every about walk* ambulat* ran foley cath* sheath tube drain ng ngt size placed inserted room bed
    apt unit
""")
QUANTITY = rf"(?:\b{_NO_AGE}[:=]?~(?:an? )?\d\d|\b(?:fevers?|febrile)[:=,]?~(?:3\d|4[0-2]))~"
_AGE_NEXT = rf"(?:,\s?|\s)(?:aged? )?[1-9]\d(?!\d|[./:]\d|~(?:%|(?:mg|ml|mm|cm|{_NOT_A_PERSON})\b))"
_FEMORAL = any_of("pop* fem tib* neck head shaft art* vein line nerve pulses? fx fracture bypass hernia")
_ORGAN = any_of("""
    genital* organs? incontinence pelvi* *fertility breasts? perine* urethra* prolapse fistula stricture peritonitis
    cellulitis nipple areola hematocele testing phenotype puberty unspecified
""")
_GENITAL = any_of("""
    genital* pelvic infertility breast reproductive climacteric orgasmic erectile perine* urethra* stress pattern
    hypogonadism sexual organs? factor
""")
# Where an ICD title names a sex: "Stress incontinence, female".
_BARE_START = r"[a-z], |\b(?:in|of) (?:the )?|[a-z] \("
_BARE_END = r"\s{0,3}(?:$|[,;()\n])"
_DESCRIBED = rf"(?:{AGE}|\b(?:patient|pt),? )(?:[a-z]{{1,20}},? ){{0,2}}\(?"

# "Male" and "female" are masked where they describe the patient, and set the case aside where they name a condition.
MALE_OR_FEMALE = (
    Rule("gender", "male|female", BLANK, precedes=" partners?"),
    Rule("gender", "male|female", BLANK, follows=rf"{I_AM} |\b(?:sex|gender)[:*\s]{{2,6}}"),
    Rule("gender", "male|female", BLANK, follows=_BARE_START, precedes=_BARE_END,
         never_follows=rf"{_DESCRIBED}|\b{_ORGAN}[^.;\n]{{0,30}}"),
    Rule(SEX_SPECIFIC, "male|female", rest=f"(?: (?:external|acute|chronic|urinary|intestinal))? {_GENITAL}"),
    Rule(SEX_SPECIFIC, "male|female", follows=_BARE_START, precedes=_BARE_END, never_follows=_DESCRIBED),
)  # fmt: skip

# These are left as they are: the size of a tube, a temperature and an exclamation.
LOOK_ALIKES = (
    Rule("look-alike", "[mf]", follows=r"\d~", precedes=" (?:[no]gt?|peg|post~op|ago)"),
    Rule("look-alike", "f", follows=r"\b(?:temp[a-z]*|fevers?|tmax)\b[^.;\n]{0,25}9[5-9]~"),
    Rule("look-alike", "man|boy", follows=r"\boh "),
)

NOUNS = (
    Rule("gender", _SEXES, BLANK,
         follows=rf"{_SEX_LABEL}\s{{0,3}}[:=]\s{{0,20}}(?:(?:\d{{1,3}}y?|___)\s?[/,]?\s?){{0,2}}"),
    Rule("gender", "(?-i:[MF])", BLANK, follows=f"{_SEX_LABEL} ", never_precedes=CODE),
    Rule("gender", "fem|fml|femal|gent", "patient", follows=f"{AGE}(?:___ )?", never_precedes=f" {_FEMORAL}"),
    Rule("gender", "male|female", BLANK, precedes=" (?:sex|gender)"),
    Rule("gender", "male|female", BLANK, follows=r"\b(?:is|as|born) "),
    Rule("gender", "male|female", BLANK, precedes=" (?:patient|pt|child|infant|baby|adult|smoker|student|veteran)"),
    Rule("gender", "male|female|woman|lady|gentleman|guy|boy|girl", "patient"),
    Rule("gender", "man", "patient", never_precedes=" (?:made|of? war|syndrome|in the barrel)"),
    Rule("gender", "yo[mf]", "yo patient"),
    Rule("gender", "y[mf]", "yo patient", follows=r"\d|___"),
    Rule("gender", "(?-i:[RL]H[MF])", "patient", follows=AGE),  # right- or left-handed
    Rule("gender", "(?-i:[MF])", "patient", follows=r"\(", precedes=r",\s?\d\d?\)"),
    Rule("gender", "(?-i:[MF])", "patient", follows=rf"{_NUMBER}\d\d/", never_follows=_MEASURED, never_precedes=CODE),
    Rule("gender", "[mf]", "patient", follows=f"{AGE}(?:___ )?", never_precedes=CODE),
    Rule("gender", "(?-i:[MF])", "patient", follows=AGE + "(?:[a-z_]{2,15},? ){1,2}", precedes=rf"[,.;\n]|$| {STORY}",
         never_follows=_MEASURED, never_precedes=CODE),
    Rule("gender", "(?-i:[MF])", "yo patient", follows=rf"(?:{_NUMBER}\d\d?|___)/?\s?", precedes=rf",? {STORY}",
         never_follows=_MEASURED, never_precedes=UNIT),
    Rule("gender", "[mf]", "yo patient", never_precedes=UNIT, never_follows=_MEASURED,
         follows=r"(?:^|[.:;\n]\s|\n|\b(?:an?|this|pt|patient),? )(?:(?:1[89]|[2-8]\d|9[0-4])|___)/?\s?"),
    Rule("gender", "(?-i:[MF])", "patient", rest="/", precedes=r"\d{2}\b", follows=r"^\s{0,3}"),
    Rule("gender", "(?-i:[MF])", "patient", precedes=rf" {STORY}",
         follows=r"(?:^|\b(?:elderly|young|aged|old|obese|healthy|pleasant|handed) )"),
    Rule("gender", "(?-i:F)", "yo patient", follows=_TAGGED, precedes=r"\s{0,3}(?:$|[,.;)\n])",
         never_follows=QUANTITY, never_precedes=CODE),
    Rule("gender", "(?-i:M)", "yo patient", follows=_TAGGED, precedes=r"\s{0,3}(?:$|[,.;)\n])",
         never_follows=rf"{QUANTITY}|\bf[ae]ll~\d\d~", never_precedes=CODE),
    Rule("gender", "(?-i:[MF])", "yo patient", follows=rf"[a-z],\s?{_ADULT}", never_follows=QUANTITY,
         never_precedes=UNIT),
    Rule("gender", "(?-i:[MF])", "patient", follows=r"(?:^|\n|[a-z]{2}[.,;:]\s|\()\s{0,3}",
         precedes=f"(?={_AGE_NEXT})"),
    Rule("gender", "widow|widower", "person", never_follows=r"\b(?:black|brown) "),
    Rule("gender", "house(?:wife|husband)|wait(?:ress|er)|actress|nun|monk", "person"),
    Rule("gender", "(?:police|fire|sales|business)(?:wo)?man", "person"),
    Rule("gender", "mother|father|mom|mum|dad", "parent", precedes=CHILDREN),
    Rule("gender", "mother|father|mom|mum|dad", "parent", follows=_ROLE),
    Rule("gender", "grand(?:mother|father|ma|pa)", "grandparent", precedes=CHILDREN),
    Rule("gender", "grand(?:mother|father|ma|pa)", "grandparent", follows=_ROLE),
)  # fmt: skip


def is_object(text: str, start: int) -> bool:
    """Whether the pronoun there is him, or a her that stands for him."""
    rules = (rule for rule in PRONOUNS if rule.whole.match(text, start))
    return next((rule.new == "the patient" for rule in rules), False)


RULES = PRONOUNS + TITLES + MALE_OR_FEMALE + LOOK_ALIKES + NOUNS
