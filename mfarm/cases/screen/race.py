"""Words for race, ethnicity, nationality and language."""

from mfarm.cases.screen.gender import AGE
from mfarm.cases.screen.rule import BLANK, Rule, any_of

PEOPLES = any_of("""
    caucasians? hispanics? latin[oax]s? latine chican[oa] asians? africans? afro negro oriental biracial
    multiracial aboriginal indigenous inuit navajo cherokee maori samoan hawaiian polynesian arab arabic
    ashkenazi sephardic jewish european scandinavian caribbean afghan albanian armenian bangladeshi bengali
    bosnian brazilian burmese cambodian cantonese chinese colombian creole cuban dominican ecuadorian egyptian
    eritrean ethiopian farsi filipin[oa] ghanaian guatemalan gujarati haitian hebrew hindi hmong honduran indian
    indonesian iranian iraqi irish italian jamaican japanese kenyan khmer korean kreyol laotian lebanese
    malaysian mandarin mexican moroccan nepal(?:i|ese) nigerian pakistani persian peruvian portuguese punjabi
    romanian russian salvador(?:i?an|ean) somali somalian spanish sudanese swahili syrian tagalog taiwanese tamil
    thai tibetan toishanese turkish ugandan ukrainian urdu venezuelan vietnamese yiddish german greek croatian
    serbian bulgarian hungarian czech slovak swedish norwegian finnish scottish welsh israeli saudi algerian chilean
""")
PLACES = any_of("""
    africa asia europe afghanistan bangladesh brazil cambodia china colombia cuba ecuador egypt eritrea ethiopia
    germany ghana greece guatemala haiti honduras india iran iraq ireland italy jamaica japan kenya korea laos
    lebanon mexico morocco nepal nigeria pakistan peru philippines poland portugal russia somalia sudan syria
    taiwan thailand uganda ukraine venezuela vietnam middle~east caribbean puerto~rico cape~verde el~salvador
    dominican~republic (?:central|south|latin)~america sri~lanka indonesia malaysia turkey saudi croatia serbia
    tanzania rwanda burundi congo cameroon senegal liberia sierra~leone zambia zimbabwe angola mozambique malawi
    mali niger gambia algeria tunisia libya yemen israel palestine bhutan burma myanmar tibet mongolia hong~kong
    singapore samoa tonga fiji nicaragua panama costa~rica bolivia chile argentina guyana trinidad romania armenia
""")
_THINGS = any_of("""
    herbs? herbal medicines? remed(?:y|ies) food restaurant meal takeout diet encephalitis measles flu influenza
    trypanosomiasis tick ink shepherd yogh?urt ginseng sleeping hornet liver lung cholangio* spotted
    snakes? spring equine pemphigus purpuric desert oranges? bath
""")
_PERSON = any_of("""
    (?:fe)?males? fem (?:wo)?m[ae]n gentleman lady boy girl guy patients? pt person people adult child teen* veteran
    individual infant race descent ancestry heritage ethnicity origin immigrant american
""")
_OF_PERSON = rf" (?:{_PERSON}|(?-i:[MF])(?![\w/]))| \[(?:gender|demographics)\]"
_SPEAKING = r"(?: (?:only )?speak(?:ing|er)(?: only)?)"
_SUFFIX = rf"(?: (?:americans?|caribbean|creole))?{_SPEAKING}?"
_LABEL = r"\b(?:race|ethnicity|language|nationality)\s{0,3}[:=]\s{0,20}"
_IS = r"\b(?:(?:patient|pt|s?he|who) is|identifies as|non) "
_COLOURS = "white|black|brown|blk|wht|cauc|hisp|(?-i:AA)"
_LETTERS = "(?-i:AA|[WBHAC])"  # as registration forms abbreviate them
_RACE_LABEL = r"\b(?:race|ethnicity)(?:/(?:ethnicity|sex|gender))?"
_AFRICAN_AM = r"\.?~am(?:er(?:icans?)?)?"
_AMBIGUOUS = "french|polish|english|dutch|british|canadian|american"
_NO_STORY = r"\d|/[a-z]\b| (?:meetings?|amyloid[a-z]*|sponsor|batter[a-z]*)"
# HF is also heart failure, BM a bowel movement, and CF cystic fibrosis.
_CLINICAL = r" (?:exac[a-z]*|flare|decomp[a-z]*|patient|pt|x~\d+|with (?:reduced|preserved))"

RULES = (
    Rule("race", "non", BLANK, rest=f" (?:african|afr?){_AFRICAN_AM}"),
    Rule("race", "african|afr|(?-i:Af)", BLANK, rest=_AFRICAN_AM),
    Rule("race", "(?:non)?afr?(?:ican)?am(?:er)?", BLANK),
    Rule("race", _COLOURS, BLANK, follows=r"\be?gfr[\s,(\-]{1,3}(?:if )?(?:non )?"),
    Rule("race", _LETTERS, "patient", rest=r"[/\s](?-i:[MF])", follows=AGE, never_precedes=r"\d|/[a-z]"),
    Rule("race", _LETTERS, BLANK, rest="/(?-i:[MF])", follows=rf"(?:{_RACE_LABEL}\s{{0,3}}[:=]\s{{0,20}}|\b\d\d[\s/])",
         never_precedes=r"\d|/[a-z]"),
    Rule("race", f"{_LETTERS}|{_COLOURS}", BLANK, follows=rf"{_RACE_LABEL}\s{{0,3}}[:=]\s{{0,20}}"),
    Rule("race", f"{_LETTERS}|{_COLOURS}", BLANK, follows=f"{_RACE_LABEL} ", precedes=r"\s{0,3}(?:$|[,.;\n])| sex"),
    Rule("race", "(?-i:[WBH])", BLANK, follows=AGE, precedes=" (?:(?:fe)?male|(?:wo)?man)"),
    Rule("race", "(?:north|south|east|west|central)(?:east|west|ern)?|non", BLANK, rest=f" {PEOPLES}{_SUFFIX}",
         never_precedes=f" {_THINGS}"),
    Rule("race", PEOPLES, BLANK, rest=_SUFFIX, never_precedes=f"{_SUFFIX} {_THINGS}"),
    Rule("race", "native|latin|south|central", BLANK, rest=" (?:americans?|hawaiian|alaskan)"),
    Rule("race", "american|alaskan?", BLANK, rest=" (?:indian|native)s?"),
    Rule("race", "pacific|puerto|cape|middle|mixed|first|sri", BLANK,
         rest=f" (?:islanders?|ricans?|verd[ei]an|eastern|race|nations|lankan){_SUFFIX}"),
    Rule("race", "of", BLANK, rest=" colou?r", follows=r"\b(?:person|woman|man) "),
    Rule("race", f"{_COLOURS}|{_AMBIGUOUS}|other", BLANK, follows=_LABEL),
    Rule("race", f"{_COLOURS}|{_AMBIGUOUS}", BLANK, precedes=_OF_PERSON,
         never_follows=r"\b(?:is|was|were|are|turned|parkinson|and) "),
    Rule("race", "white|black", BLANK, precedes=rf"(?:,? |/| or )(?:non )?{PEOPLES}"),
    Rule("race", _COLOURS, BLANK, follows=f"{_IS}|{AGE}", precedes=r"[.,;]|\s{0,3}$| (?:and|with|who)",
         never_precedes=" and blue"),
    Rule("race", _COLOURS, BLANK, follows=AGE, precedes=rf",? [a-z]{{1,15}}(?: [a-z]{{1,15}})? {_PERSON}"),
    Rule("race", "non", BLANK, rest=f" english{_SPEAKING}"),
    Rule("race", _AMBIGUOUS, BLANK, rest=_SPEAKING),
    Rule("race", _AMBIGUOUS, BLANK, precedes=" (?:interpreter|translator|creole|canadian)"),
    Rule("race", _AMBIGUOUS, BLANK, follows=r"\b(?:speaks?|speaking|limited|fluent in|language is) (?:only |no )?"),
    Rule("race", "(?-i:AA[MF]|[WBH][MF]|C[MF])", "patient", follows=AGE, never_precedes=_CLINICAL),
    Rule("race", "(?-i:AA[MF])", "patient", never_precedes=_NO_STORY),
    Rule("race", "(?-i:W[MF])", "patient", follows=r"(?:\d\d|___)~", precedes=" (?:with|who|w|presents)"),
    Rule("race", "yo(?:aa|[wbh])[mf]", "yo patient"),
)  # fmt: skip
