"""Conditions, procedures and drugs that no rewording can part from a sex or an ancestry."""

from mfarm.cases.screen.rule import Rule, any_of

KIND = "sex-specific"

PREGNANCY = any_of("""
    *pregnan* preg pregn* *gravid *gravida *gravidarum *parous *partum puerper* *gestation gestational
    trimester obstetric* ob?gyn *eclampsi* hellp placent* amnio* *amnios chorioamnio* miscarr* abortions? aborter
    stillb* childbirth c(?:a?e|ea)s[ae]r[ei]an episiotomy lochia breastfe* lactating lactation lactational
    fo?etus* fetopelvic antenatal prenatal *hydatidiform primip* multip multiparity nullip* breech
    liveborn ovum (?:hypo|a)galactia
""")
_FEMALE = any_of("""
    *vagin(?:a|al|ally|itis|osis|ismus|oplasty) vag vulv* labia labium clitor* bartholin* hymen hymenal
    uter(?:us|i|ine|o*) intrauterine *cervicitis endocervi* exocervi* ectocervi* cervix endometri* myometri*
    parametri(?:tis|um) adenomyosis ovar(?:y|ies|ian|ain) *oophor* fallopian tubo(?:ovarian)?
    adnexal hyster(?:ec|o|re)* colp[oe]* myomectomy myomas? fibroids? cystocele rectocele pessary
    *menopaus* *menstrua* menses menarche *menorrh* *metrorrh* gyn gyn(?:a?e|o)colog* mittelschmerz dyspareunia
    *ovulat* mastectom* lumpectom* mastitis mastodynia mastalgia mastopathy mammo(?:gra|pla)* tampons? leiomyoma
    h(?:a?e)mato(?:metra|colpos) leu[ck]orrh* luteum insemination hyperestrogenism
""")
_MALE = any_of("""
    prostat* *prostatic testis testes *testic* orchi(?:[aeo]|d[eo])* *orchi(?:dism|sm|tis) scrot* penis penile epididym*
    chordee vaginalis
    (?:para)?phimosis balan(?:itis|o*) priapism foreskin prepuce *circumcis* hydrocele varicocele spermat* semen seminal
    *spermia seminoma vasectom* erectile erections? impotence *ejaculat* hypospadias peyronie* gyn(?:a?e)comastia
    klinefelter* deferens gleason
""")
_IDENTITY = any_of("transgender* transsexual* transwoman transman *hermaphrodit* intersex")
_DRUGS = any_of("""
    *estradiol o?estrogens? premarin estrace vagifem *progesterone provera *norgestrel norethindrone
    norgestimate etonogestrel drospirenone nuvaring mirena nexplanon contracepti* clomi(?:ph|f)ene tamoxifen
    anastrozole arimidex letrozole femara exemestane raloxifene evista fulvestrant mifepristone
    finasteride proscar dutasteride avodart bicalutamide casodex enzalutamide abiraterone leuprolide lupron
    testosterone androgel viagra cialis levitra vardenafil apri junel loestrin sprintec yaz yasmin tricyclen
    estro[gv]* meno(?:pace|care|quil)* ovral clomid duphaston primolut*
""")
_ABBREVIATIONS = (
    "(?-i:TAH|BSO|TAHBSO|TURP|BPH|Bph|bph|LMP|lmp|IUD|IUP|PCOS|OCPs?|DCIS|LCIS|PPROM|NSVD|MSM|DUB|AUB)"
)
_CANCER = any_of("cancers? ca carcinoma* adenocarcinoma malignan* neoplasm tumou?r")
# A relative's cancer says nothing of the patient.
_FAMILY = (
    r"\b(?:family (?:history|hx)|fhx?|(?:mother|father|sister|brother|aunt|uncle) (?:had|died)):? "
    r"(?:of |from )?(?:malignant neoplasm of )?"
)
_CERVIX = any_of("""
    dysplasia polyp smear os cerclage intraepithelial incompetence insufficiency shortening stump
    motion~tenderness
""")
_OF_LABOUR = any_of("in of during pre~term premature active false obstructed threatened precipitate long")
_OF_DELIVERY = any_of("during following after normal uncomplicated pre~term outcome~of onset~of forceps")
_TERM = r"\b(?:[23]\d|4[0-2])"  # weeks of a pregnancy

RULES = (
    Rule(KIND, f"{PREGNANCY}|{_FEMALE}|{_MALE}|{_IDENTITY}", never_follows=_FAMILY),
    Rule(KIND, _DRUGS),
    Rule(KIND, any_of("*salpin[gx]*"), never_follows="eustachian "),
    Rule(KIND, _ABBREVIATIONS),
    Rule(KIND, "g", rest=r"(?:\d{1,2}|___),?~p(?:\d{1,4}|___)"),
    Rule(KIND, "hyst|hyster|hystx|(?-i:TVH|TLH|LAVH|BTL|SROM|EGA|FHTs?)"),
    Rule(KIND, "d", rest="~&~c", follows=r"\b(?:s/p|h/o|prior|had an?) "),
    # CTX alone is also ceftriaxone.
    Rule(KIND, "ctxs?|ctxns?|contractions", precedes=r" (?:q|every)~\d{1,2}(?: \d{1,2})?~(?:m|mins?|minutes)"),
    Rule(KIND, "ctxs?|ctxns?|contractions", follows=rf"{_TERM}~(?:w|wks?|weeks?)[,.]?(?: (?:with|w/|c/o))?~"),
    Rule(KIND, "wks?|weeks?", rest=" (?:ga|gest)", follows=r"\d~"),
    Rule(KIND, "w", rest=r"\s?[0-6]d", follows=_TERM),
    Rule(KIND, "breasts?", never_follows=rf"{_FAMILY}|\b(?:chicken|turkey) ", never_precedes=" bone"),
    Rule(KIND, "cervical", rest=rf" (?:{_CANCER}|{_CERVIX})", never_follows=_FAMILY),
    Rule(KIND, "trans", rest=" (?:man|woman|male|female)"),
    Rule(KIND, "pelvic", rest=" (?:inflammatory|exam(?:ination)?|organ prolapse)"),
    Rule(KIND, "pap", rest=" (?:smear|test)s?"),
    Rule(KIND, "tubal", rest=" ligation"),
    Rule(KIND, "c", rest=" sections?"),
    Rule(KIND, "feeding|nursing|feeds?", rest=" (?:my|our|her|the) (?:baby|newborn|infant)"),
    Rule(KIND, "birth", rest=" control"),
    Rule(KIND, "gave|giving|given", rest=" birth"),
    Rule(KIND, "labou?r", follows=rf"\b{_OF_LABOUR} "),
    Rule(KIND, "delivery", follows=rf"\b{_OF_DELIVERY} ", never_precedes=" of (?:oxygen|insulin|care|the)"),
    Rule(KIND, "rupture", rest=" of (?:the )?membranes"),
    Rule(KIND, "products?", rest=" of conception"),
    Rule(KIND, "fo?etal", never_precedes=" (?:position|alcohol|ha?emoglobin)"),
    Rule(KIND, "maternal", rest=" (?:care|hyp(?:er|o)tension|pyrexia|distress)"),
    Rule(KIND, "unspecified", rest=" as to episode of care"),  # ICD-9's mark of an obstetric code
    Rule(KIND, "broad|round", rest=" ligament"),
    Rule(KIND, "artificial|vitro", rest=" fertili[sz]ation"),
    Rule(KIND, "labou?r", rest=" (?:pains?|and delivery)"),
    Rule(KIND, "missed|heavy|irregular|painful", rest=" periods?", never_precedes=" of"),
    Rule(KIND, "hot", rest=" fl[au]sh(?:es)?"),
    Rule(KIND, "elevated|rising", rest=" psa"),
    Rule(KIND, "turner", rest="(?:['’]?s)? syndrome"),
    Rule("ancestry", "sickle|sickling|sicklemia|(?-i:HbS[SC]?)"),
    Rule("ancestry", "tay", rest=" sachs"),
)  # fmt: skip
