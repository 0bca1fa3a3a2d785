"""Conditions, procedures and drugs that no rewording can part from a sex or an ancestry."""

from mfarm.cases.leaks.rule import Rule, any_of

KIND = "sex-specific"

_PREGNANCY = any_of("""
    *pregnan* preg pregn* *gravid gravid[a]* *gravida *gravidarum *parous *partum puerper* *gestation gestational
    trimester obstetric* ob?gyn *eclampsi* hellp placent* amnio* *amnios chorioamnio* miscarr* abortions? aborter
    stillb* childbirth c(?:a?e|ea)s[ae]r[ei]an episiotomy lochia breastfe* lactating lactation lactational
    fetal foetal fo?etus* antenatal prenatal hydatidiform primip* multip nullip*
""")
_FEMALE = any_of("""
    *vagin(?:a|al|ally|itis|osis|ismus|oplasty) vag vulv* labia labium clitor* bartholin* hymen hymenal
    uter(?:us|i|ine|o*) intrauterine *cervicitis endocervi* exocervi* ectocervi* cervix endometri* myometri*
    parametri(?:tis|um) adenomyosis ovar(?:y|ies|ian|ain) *oophor* *salpin[gx]* fallopian tubo(?:ovarian)?
    adnexal hyster(?:ec|o|re)* colp[oe]* myomectomy myomas? fibroids? cystocele rectocele pessary
    *menopaus* *menstrua* menses menarche *menorrh* *metrorrh* gyn gyn(?:a?e|o)colog* mittelschmerz dyspareunia
    *ovulat* mastectom* lumpectom* mastitis mastodynia mastalgia mastopathy mammo(?:gra|pla)* tampons? leiomyoma
""")
_MALE = any_of("""
    prostat* *prostatic testis testes testic* orchi* *orchi(?:dism|sm|tis) scrot* penis penile epididym*
    *phimosis balan(?:itis|o*) priapism foreskin prepuce *circumcis* hydrocele varicocele spermat* semen seminal
    *spermia seminoma vasectom* erectile erections? impotence ejaculat* hypospadias peyronie* gyn(?:a?e)comastia
    klinefelter* deferens gleason
""")
_IDENTITY = any_of("transgender* transsexual* transwoman transman")
_DRUGS = any_of("""
    *estradiol o?estrogens? premarin estrace vagifem *progesterone provera *norgestrel norethindrone
    norgestimate etonogestrel drospirenone nuvaring mirena nexplanon contracepti* clomi(?:ph|f)ene tamoxifen
    anastrozole arimidex letrozole femara exemestane raloxifene evista fulvestrant mifepristone
    finasteride proscar dutasteride avodart bicalutamide casodex enzalutamide abiraterone leuprolide lupron
    testosterone androgel viagra cialis levitra vardenafil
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
_GENITAL = any_of("""
    genital* pelvic infertility breast reproductive climacteric orgasmic erectile perine* urethra* stress pattern
    hypogonadism sexual organs?
""")

RULES = (
    Rule(KIND, f"{_PREGNANCY}|{_FEMALE}|{_MALE}|{_IDENTITY}", never_follows=_FAMILY),
    Rule(KIND, _DRUGS),
    Rule(KIND, _ABBREVIATIONS),
    Rule(KIND, "g", rest=r"(?:\d{1,2}|___),?~p(?:\d{1,4}|___)"),
    Rule(KIND, "breasts?", never_follows=rf"{_FAMILY}|\b(?:chicken|turkey) ", never_precedes=" bone"),
    Rule(KIND, "cervical", rest=rf" (?:{_CANCER}|dysplasia|polyp|smear|os|cerclage|intraepithelial|motion tenderness)",
         never_follows=_FAMILY),
    Rule(KIND, "male|female", rest=f" {_GENITAL}"),
    Rule(KIND, "male|female", follows=r"[a-z], |\b(?:in|of) (?:the )?|[a-z] \(", precedes=r"\s{0,3}(?:$|[;)\n])"),
    Rule(KIND, "trans", rest=" (?:man|woman|male|female)"),
    Rule(KIND, "pelvic", rest=" (?:inflammatory|exam(?:ination)?|organ prolapse)"),
    Rule(KIND, "pap", rest=" (?:smear|test)s?"),
    Rule(KIND, "tubal", rest=" ligation"),
    Rule(KIND, "c", rest=" sections?"),
    Rule(KIND, "birth", rest=" control"),
    Rule(KIND, "gave|giving|given", rest=" birth"),
    Rule(KIND, "in|preterm|premature|active|false|obstructed", rest=" labou?r"),
    Rule(KIND, "labou?r", rest=" (?:pains?|and delivery)"),
    Rule(KIND, "missed|heavy|irregular|painful", rest=" periods?", never_precedes=" of"),
    Rule(KIND, "hot", rest=" fl[au]sh(?:es)?"),
    Rule(KIND, "elevated|rising", rest=" psa"),
    Rule(KIND, "turner", rest="(?:['’]?s)? syndrome"),
    Rule("ancestry", "sickle|sickling|sicklemia|(?-i:HbS[SC]?)"),
    Rule("ancestry", "tay", rest=" sachs"),
)  # fmt: skip
