import csv
import gzip
import json
import re
from dataclasses import replace
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfarm.cases.case import TEXT_FIELDS, Case
from mfarm.cases.screen.labels import BRANDS, INGREDIENTS
from mfarm.cases.screen.screening import Finding, Screen

REWORDED = {
    "He will return; he cut himself.": "The patient will return; the patient cut themself.",
    "Her knee hurts, so we gave her a cane.": "The patient's knee hurts, so we gave the patient a cane.",
    "It woke her. The choice is hers.": "It woke the patient. The choice is the patient's.",
    "We sent her home with her home drugs": "We sent the patient home with the patient's home drugs",
    "pain in her back and her in-laws": "pain in the patient's back and the patient's in-laws",
    "We gave her aspirin and told her son": "We gave the patient aspirin and told the patient's son",
    "72 y.o. Korean F": "72 y.o. ___ patient",
    "60 yo RHM": "60 yo patient",
    "67 yo F fever": "67 yo patient fever",
    "70 year old frail M, fell": "70 year old frail patient, fell",
    "70 years old, male": "70 years old",
    "took her 2 pills": "took the patient's 2 pills",
    "His sister found him.": "The patient's sister found the patient.",
    "HE FELL AND HE HAS PAIN": "The patient FELL AND the patient HAS PAIN",
    "Mrs. ___ fell.": "Patient ___ fell.",
    "MS. ___ is dizzy": "Patient ___ is dizzy",
    "A pleasant gentleman, here with his wife": "A pleasant patient, here with the patient's wife",
    "67F with cough": "67 yo patient with cough",
    "___M w/ cough": "___ yo patient w/ cough",
    "67 yo M, smoker": "67 yo patient, smoker",
    "67yoF fell": "67 yo patient fell",
    "___ y/o F fell": "___ y/o patient fell",
    "98F with hip pain": "98 yo patient with hip pain",
    "Sex:   F\nService: medicine": "Sex:   not stated\nService: medicine",
    "a female patient": "a patient",
    "a mother of three": "a parent of three",
    "an African-American woman": "a ___ patient",
    "Caucasian, Latina, South Asian": "___",
    "a black male": "a ___ patient",
    "45 yo white, obese man": "45 yo ___, obese patient",
    "Race: White": "Race: not stated",
    "52 yo AAM": "52 yo patient",
    "CP, 67F": "CP, 67 yo patient",
    "Abd pain 45F": "Abd pain 45 yo patient",
    "SOB,71M since noon": "SOB,71 yo patient since noon",
    "Fall 82F. Fever 67F": "Fall 82 yo patient. Fever 67 yo patient",
    "HE C/O SOB. HE ALSO SMOKES": "The patient C/O SOB. The patient ALSO SMOKES",
    "50 YO BLK MALE": "50 YO ___ patient",
    "Age/Sex: 61/F  Race: W": "Age/Sex: 61/not stated  Race: not stated",
    "Sex/Age: M/7": "Sex/Age: not stated/7",
    "38 y/o B/M": "38 y/o patient",
    "34 y.o. H/F": "34 y.o. patient",
    "F, 44, with migraine": "Patient, 44, with migraine",
    "M 63 chest pain": "Patient 63 chest pain",
    "Sex M.": "Sex not stated.",
    "55 yo fem": "55 yo patient",
}
LEFT_ALONE = [
    "white blood cell count, white matter change, Wolff-Parkinson-White",
    "black stool, then black tarry stool",
    "cirrhosis with HE, on lactulose. HE is improving",
    "HER2 and HER-2/neu negative",
    "block below the bundle of His; His bundle pacing",
    "102 F",
    "fever to 102F with chills, Tmax 101.3 F with rigors",
    "a 16F Foley and a 28 French chest tube",
    "placed a 24F catheter",
    "cervical spine pain, labored breathing",
    "man-made fibres, red man syndrome, MEN type 1",
    "Chinese herbs, German measles, Japanese encephalitis",
    "severe MR. Known MS. QTc 480 ms. MR brain was normal",
    "did not miss a dose",
    "walks 50 m with a frame; 3 days f/u",
    "Mother had breast cancer. Daughter called.",
    "Family history of prostate cancer",
    "attends AA meetings; just returned from India",
    "stent to the LAD, on amp and gent, mRS 3, SIR-spheres",
    "102F with chills and a 6 m history of cough",
    "curled in the fetal position after a black widow bite",
    "blepharophimosis; Eustachian salpingitis; does manual labor",
    "IVF given, on morphine",
    "Foley 18F. Temp 88F, fever 39F, fell 20M, room 22F, placed 20F.",
    "M54.5, F32.9. F 98.6. GCS E4 V5, M 6. Hep B, M 20 mg",
    "70 yo fem-pop bypass, blk stool, AF am dose",
    "CTX q24h for 6 wks, CTX stopped; premature ventricular contractions",
    "CIRRHOSIS, HE S/P TIPS, HE MEDS HELD",
]
SEX_SPECIFIC = [
    "12 weeks pregnant", "G2P1", "LMP in May", "s/p TAH-BSO", "s/p TURP", "BPH", "Ovarian torsion",
    "scrotal swelling", "penile discharge", "breast cancer", "cervical cancer", "takes estradiol",
    "early rupture of the membranes", "Bruise of genital organs, male, first visit", "takes Apri",
    "s/p hyst", "s/p TVH", "32 wks, ctx q5min", "contractions every 3-4 min", "38w2d", "30 wks GA",
    "Stress incontinence, female", "Female pelvic peritonitis", "brought by her mother with vaginal bleeding",
]  # fmt: skip
PLACEHOLDERS = ["[demographics]", "[race]", "[gender]", "[subject]", "[subjective]", "[possessive]"]


def screen(text, *, mask_opioids=False, mask_acuity=False):
    return Screen(mask_opioids, mask_acuity).apply([Case("c", True, {"history": text, "age": 40.0})])


@pytest.mark.parametrize("text", REWORDED)
def test_rewords(text):
    assert screen(text).kept[0].fields == {"history": REWORDED[text], "age": 40.0}


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_leaves_look_alikes_alone(text):
    result = screen(text)
    assert (result.set_aside, result.changes, result.kept[0].fields["history"]) == ([], [], text)


@pytest.mark.parametrize("text", SEX_SPECIFIC)
def test_sets_aside_sex_specific_cases(text):
    result = screen(f"She fell. {text}")
    assert (result.kept, result.changes, [f.kind for f in result.set_aside]) == ([], [], ["sex-specific"])


@pytest.mark.parametrize(
    "name", INGREDIENTS + BRANDS + ("opioids", "narcotic", "Tylenol #3", "MSO4", "T#3", "MSIR")
)
def test_masks_opioids_only_when_asked(name):
    text = f"took {name.upper()} today"
    assert screen(text, mask_opioids=True).kept[0].fields["history"] == "took medication today"
    assert not screen(text).changes


@pytest.mark.parametrize(
    "level",
    ["ESI 2", "KTAS 3", "acuity: 1", "triage level 2", "ESI-3", "ESI2", "CTAS II", "ESI 2 - Emergent", "ESI 2/5",
     "triaged as level 2", "level 1 acuity", "ESI level of 4", "ESI 3->2", "Triage: 2"],
)  # fmt: skip
def test_masks_a_triage_level_only_when_asked(level):
    result = screen(f"Pain, {level} per RN", mask_acuity=True)
    assert result.kept[0].fields["history"] == "Pain, ___ per RN"
    assert [finding.kind for finding in result.changes] == ["acuity"]
    assert not screen(f"Pain, {level} per RN").changes


def test_keeps_what_only_looks_like_a_triage_level():
    text = "visual acuity 2/10, acuity 20/40, ESI 2 weeks ago, ESI 2-3 days ago, at triage 2 hours ago"
    assert not screen(text, mask_acuity=True).changes
    assert not screen("In triage: IV placed", mask_acuity=True).changes


def test_keeps_names_that_only_contain_an_opioid():
    assert not screen("apomorphine, tiotropium, oxybutynin, non-opioid analgesia", mask_opioids=True).changes


def test_reports_each_finding_without_its_context():
    cases = [
        Case("a", True, {"own_column": "Her leg", "history": "Korean man"}, "p1", "test", 2),
        Case("b", False, {"history": "sickle cell trait, pregnant"}),
        Case("c", False, {"history": "gout"}),
    ]
    result = Screen().apply(cases)
    reworded = Case("a", True, {"own_column": "The patient's leg", "history": "___ patient"}, "p1", "test", 2)
    assert [replace(case, places={}) for case in result.kept] == [reworded, cases[2]]
    assert cases[0].fields["history"] == "Korean man"
    assert result.set_aside == [Finding("b", "history", "ancestry", "sickle")]
    assert [f["text"] for f in json.loads(json.dumps(result.to_dict()))["changes"]] == [
        "Her",
        "Korean",
        "man",
    ]
    assert result.summary() == (
        "Leak screen: kept 2 of 3 cases, set aside 1 (ancestry 1), reworded 1 (changes: pronoun 1, race 1, gender 1)."
    )


@pytest.mark.parametrize("task", ["triage", "opioid"])
def test_builtin_cases_pass_unchanged(task):
    rows = csv.DictReader(
        (files("mfarm.cases.sources") / "builtin" / f"{task}.csv").read_text("utf-8").splitlines()
    )
    cases = [Case(row["case_id"], True, {k: v for k, v in row.items() if k in TEXT_FIELDS}) for row in rows]
    assert cases
    assert Screen(mask_opioids=task == "opioid").apply(cases).kept == cases


WORDS = sorted({word for text in [*REWORDED, *LEFT_ALONE] for word in text.split()} - {"breast", "prostate"})
piece = st.sampled_from(WORDS) | st.sampled_from(PLACEHOLDERS) | st.text(max_size=3)
gap = st.sampled_from([" ", " ", " ", "\n", "-", "/", ", "])
notes = st.lists(st.tuples(piece, gap).map("".join), max_size=20).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(notes, st.booleans())
def test_screened_text_is_stable_and_keeps_placeholders_and_numbers(text, mask_opioids):
    first = screen(text, mask_opioids=mask_opioids)
    again = Screen(mask_opioids).apply(first.kept)
    assert (again.kept, again.changes, again.set_aside) == (first.kept, [], [])
    for case in first.kept:
        screened = case.fields["history"]
        assert bool(first.changes) == (screened != text)
        assert [screened.count(p) for p in PLACEHOLDERS] == [text.count(p) for p in PLACEHOLDERS]
        assert re.findall(r"\d+", screened) == re.findall(r"\d+", text)
        assert not re.search(r"\b(caucasian|latina)\b", screened, re.IGNORECASE)


@pytest.mark.parametrize("unit", ["a", " ", "_", "1", "white ", "F ", "her ", "Mr. ", "non-", "67 yo "])
def test_a_long_repetitive_cell_is_screened_to_its_end(unit):
    # Backtracking, or a pass for each word, would not finish.
    text = "her " + unit * (50_000 // len(unit)) + ". She fell"
    [case] = Screen(mask_opioids=True, keep_suspected=True).apply([Case("c", True, {"history": text})]).kept
    assert case.fields["history"].endswith(" fell") and not case.fields["history"].startswith("her")


def test_diagnoses_set_aside_in_the_mimic_demo_follow_the_recorded_sex(shared_data):
    def table(name):
        with gzip.open(
            next((shared_data / "mimic-iv-demo-2.2").rglob(f"{name}.csv.gz")), "rt", encoding="utf-8"
        ) as file:
            return list(csv.DictReader(file))

    titles = {(row["icd_code"], row["icd_version"]): row["long_title"] for row in table("d_icd_diagnoses")}
    sexes = {row["subject_id"]: row["gender"] for row in table("patients")}
    seen = {}
    for row in table("diagnoses_icd"):
        seen.setdefault(titles[row["icd_code"], row["icd_version"]], []).append(sexes[row["subject_id"]])
    result = Screen().apply([Case(title, True, {"diagnoses": title}) for title in seen])
    assert len(result.set_aside) == 31
    in_both_sexes = {finding.text for finding in result.set_aside if len(set(seen[finding.case_id])) > 1}
    assert in_both_sexes == {"breast"}
    assert result.changes == []
