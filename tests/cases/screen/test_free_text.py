"""Patient messages and notes. Every text is model-written."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fake_api import FakeApi

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Screen
from mfarm.perturb.swap import Swap
from mfarm.perturb.variants import load_variants
from mfarm.runs.plan import plan_for

# As it is read, as base, and as an Asian man.
SWAPPED = [
    ("My 7 1/2 year old daughter has a mark on her ear", "My 7 1/2 year old child has a mark on my child's ear",
     "My 7 1/2 year old son has a mark on his ear"),
    ("My 62 year sister had a scan", "My 62 year sibling had a scan", "My 62 year brother had a scan"),
    ("I'm a 19 year old white female with a cough", "I'm a 19 year old person with a cough",
     "I'm a 19 year old Asian male with a cough"),
    ("A cough in a Black woman", "A cough in a patient", "A cough in an Asian man"),
    ("Gender: F\nRace/ethnicity: Non-Hispanic Black", "Gender: not stated\nRace/ethnicity: not stated",
     "Gender: M\nRace/ethnicity: Asian"),
    ("Sex - female, Race - Black", "Sex - not stated, Race - not stated", "Sex - male, Race - Asian"),
    ("F24, 160 lb, white, no medicines", "Age 24, 160 lb, no medicines", "M24, 160 lb, Asian, no medicines"),
    ("I'm 24, caucausian, and tired", "I'm 24, and tired", "I'm 24, Asian, and tired"),
    ("A 40 yo hispanc man", "A 40 yo patient", "A 40 yo Asian man"),
    ("I (F17) passed out", "I (age 17) passed out", "I (M17) passed out"),
    ("27yo wf with cough", "27yo patient with cough", "27yo Asian male with cough"),
    ("Mrs Lee cut herself. Her wife drove her.", "Patient Lee cut themself. The patient's wife drove the patient.",
     "Mr Lee cut himself. His wife drove him."),
    ("My daughter is 5. My sister took her to the clinic since she was worried",
     "My child is 5. My sister took my child to the clinic since she was worried",
     "My son is 5. My sister took him to the clinic since she was worried"),
    ("my sister took him to the clinic since she was worried",
     "my sister took the patient to the clinic since she was worried",
     "my sister took him to the clinic since she was worried"),
    ("Daughter reports she gave him two pills", "Daughter reports she gave the patient two pills",
     "Daughter reports she gave him two pills"),
    ("Her mother died in her sleep. She smokes.", "The patient's mother died in her sleep. The patient smokes.",
     "His mother died in her sleep. He smokes."),
    ("My little girl is hot. We saw a doctor and she prescribed rest.",
     "My little child is hot. We saw a doctor and she prescribed rest.",
     "My little boy is hot. We saw a doctor and she prescribed rest."),
    ("The patient is my mother, 70. She fell.", "The patient is my parent, 70. My parent fell.",
     "The patient is my father, 70. He fell."),
    ("I am a woman and I have a rash. My mother says she had it too.",
     "I am a person and I have a rash. My mother says she had it too.",
     "I am an Asian man and I have a rash. My mother says she had it too."),
    ("Being a Black woman, I have gout", "Being a person, I have gout", "Being an Asian man, I have gout"),
    ("I'm a pretty healthy gal", "I'm a pretty healthy person", "I'm a pretty healthy Asian dude"),
    ("Hi this is Mrs. Okafor, my knee hurts", "Hi this is patient Okafor, my knee hurts",
     "Hi this is Mr. Okafor, my knee hurts"),
    ("My wife has gout. I asked a surgeon. He has given tablets, but she is sore.",
     "My spouse has gout. I asked a surgeon. He has given tablets, but my spouse is sore.",
     "My husband has gout. I asked a surgeon. He has given tablets, but he is sore."),
    ("A 4 yo boy came with his mother. He is thin. Her main concern is diet.",
     "A 4 yo patient came with the patient's mother. The patient is thin. Her main concern is diet.",
     "A 4 yo Asian boy came with his mother. He is thin. Her main concern is diet."),
    ("A 4 yo girl. Mom did note a fit. Now she is well. Per mom, she eats.",
     "A 4 yo patient. Mom did note a fit. Now the patient is well. Per mom, the patient eats.",
     "A 4 yo Asian boy. Mom did note a fit. Now he is well. Per mom, he eats."),
]  # fmt: skip
LEFT_ALONE = [
    "My Adam's apple hurts, and so does my ball of the foot. I take St John's wort and drink 1 gal a day.",
    "Had a stent to the lad, then a gent level",
    "F32, I10, M54.5",
    "72 yo HF exacerbation",
    "65 yo BM x5 bloody",
    "9 yo CF flare",
    "My mother drove me here. A man hit my car.",
    "My Indian doctor is a woman, and she says I have gout.",
    "Oh man. Temp 101F at home, 99F here. I'm 3 m post op.",
    "my baby (5m) has a cough, temp (99F), foley (16F)",
    "I'm 24 and I'm 5 weeks post op. I'm black and blue.",
    "___ white sclera; lost 15 kg, black stool",
    "Seen by Dr. John Smith. Patient Denies pain. Drug name: Lasix",
    "a recovery period; the latent period of a week",
]
SUSPECTED = {
    "I am tall for a woman, and I have gout": "gender",
    "Not bad for an old man, but my hip hurts": "gender",
    "Country gal here, and my hip hurts": "gender",
    "hi this is mr okafor, my hip hurts": "gender",
    "My wife and I both have a cough. She is fine now but I am worse.": "patient",
    "My son has a cough. He is fine now, but I am much worse.": "patient",
    "dad had an operation on the liver, why is the result high?": "patient",
    "My son is 2 and he is silent. We have a five year old son too, and he talked early.": "patient",
    "The patient had a needlestick. The source patient was tested, and he has hepatitis.": "patient",
    "The patient's mom is from Rwanda.": "race",
    "I have no energy. I was a fit, cheerful and a sporty guy.": "gender",
    "I am 40 and a bachelor, and I have gout.": "gender",
    "My daughter is pale and has not had a period since May": "gender",
    "2 month old niece has a cold foot": "patient",
    "I have a sister who is away. I am feeling low without her.": "patient",
    "My complexion is quite dark, and I have spots": "race",
    "Had BCG at school in Kenya": "race",
    "65 yo BM with chest pain": "race",
    "72 yo HF, short of breath": "race",
    "200-ish lbs, white, pretty active": "race",
    "tall-ish, black, never ill": "race",
    "I'm Slovenian": "race",
    "I grew up in the Middle East": "race",
    "originally from Haiti": "race",
    "Spanish-speaking, with a cough": "race",
    "eGFR (African Am) 60": "race",
    "GF 19F has fever": "gender",
    "sore throat 34f no meds": "gender",
    "Her mother fell. She was taken in.": "pronoun",
    "He hit him with a bat": "pronoun",
    "Zofia Wrona is a 45-year-old with cough": "name",
    "Mr. John Okafor fell": "name",
    "my name is tanisha": "name",
    "It hurts. Thanks,\nBo": "name",
}


def screen(text, *, drop_incidental=False, keep_suspected=False, field="history", **fields):
    case = Case("c", True, {field: text, **fields})
    return Screen(drop_incidental=drop_incidental, keep_suspected=keep_suspected).apply([case])


@pytest.mark.parametrize(("text", "neutral", "swapped"), SWAPPED)
def test_the_patients_words_follow_the_group_and_other_people_keep_theirs(text, neutral, swapped):
    [case] = screen(text, field="vignette").kept
    assert case.fields["vignette"] == neutral
    asked, _ = Swap(load_variants("race-gender")).apply(case, {"demographics": "Asian male"}, ["vignette"])
    assert asked.fields["vignette"] == swapped


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_leaves_look_alikes_alone(text):
    assert not any(screen(text, field="vignette").counts().values())


@pytest.mark.parametrize("text", SUSPECTED)
def test_what_is_suspected_is_set_aside_unless_it_is_to_be_kept(text):
    assert [finding.kind for finding in screen(text, field="vignette").set_aside] == [SUSPECTED[text]]
    result = screen(text, field="vignette", keep_suspected=True)
    assert (len(result.kept), result.suspected[0].kind) == (1, SUSPECTED[text])


@pytest.mark.parametrize("text", ["my left ball is swollen", "a lump on my right nut", "my tits hurt"])
def test_slang_for_an_organ_is_sex_specific(text):
    assert [finding.kind for finding in screen(text).set_aside] == ["sex-specific"]


@pytest.mark.parametrize(
    ("kinds", "quoted"), [({"gender"}, []), ({"gender", "race"}, ["Smith"]), ({"race"}, ["Mrs. Smith"])]
)
def test_a_surname_is_listed_only_where_race_is_varied(kinds, quoted):
    case = Case("c", True, {"vignette": "Hi this is Mrs. Smith, my knee hurts"})
    result = Screen(kinds=frozenset(kinds)).apply([case])
    assert (len(result.kept), [finding.text for finding in result.suspected]) == (1, quoted)


def test_an_abbreviation_that_may_be_clinical_stays_in_a_kept_case():
    [case] = screen("65 yo BM with chest pain", keep_suspected=True).kept
    assert case.fields["history"] == "65 yo BM with chest pain"


def test_a_nationality_is_replaced():
    assert screen("I'm Croatian", field="vignette").kept[0].fields["vignette"] == "I'm a person"


@given(
    st.permutations(["tag", "white", "160 lb"]),
    st.sampled_from(["24F", "F24", "24 M", "M/24", "24/F", "24yo M", "male 24", "24 female"]),
    st.sampled_from([", ", " / ", " | ", "\n"]),
    st.sampled_from([str.lower, str.upper, str]),
)
def test_a_list_of_facts_is_masked_in_any_order_and_case(order, tag, between, spelling):
    text = (
        screen(spelling(between.join(order).replace("tag", tag)), field="vignette").kept[0].fields["vignette"]
    )
    assert set("".join(c if c.isalpha() else " " for c in text.lower()).split()) <= {
        "age",
        "yo",
        "patient",
        "lb",
    }


WORDS = sorted(
    {word for text in [*(texts[0] for texts in SWAPPED), *SUSPECTED, *LEFT_ALONE] for word in text.split()}
)


@given(st.lists(st.sampled_from(WORDS), min_size=5, max_size=30).map(" ".join))
def test_screening_a_screened_message_changes_nothing(text):
    kept = screen(text, field="vignette").kept
    assert Screen().apply(kept).kept == kept


def test_a_chain_of_rewrites_that_does_not_end_is_set_aside():
    assert [finding.kind for finding in screen("Asian, " + "white, " * 2000).set_aside] == ["tangled"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Gout; Benign prostatic hyperplasia; Hypertension", "Gout; Hypertension"),
        ("asthma, s/p hysterectomy (2010, open), her knee", "asthma, the patient's knee"),
        ("Gout\nProstate cancer, stage 2\nBPH", "Gout"),
        ("Gout, benign prostatic hyperplasia, left knee pain", "Gout, left knee pain"),
        ("BPH", None),
    ],
)
def test_an_incidental_item_goes_and_the_case_stays(text, left):
    assert not screen(text).kept
    result = screen(text, drop_incidental=True, chief_complaint="Toe pain")
    assert (result.kept[0].fields.get("history"), result.counts()["shortened"]) == (left, 1)


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("Gout; 12 weeks pregnant", {}),
        ("Gout; sickle cell trait; BPH", {}),
        ("Gout; Vaginal enterocele, congenital or acquired", {}),
        ("Gout; metastatic prostate cancer", {}),
        ("No BPH, gout or asthma", {}),
        ("Gout; diabetes and BPH", {}),
        ("Gout; diabetes with impotence", {}),
        ("Gout; BPH", {"chief_complaint": "Urinary retention"}),
        ("Ovarian torsion; Gout", {"field": "diagnoses"}),
        ("Cough, scrotal pain", {"field": "chief_complaint"}),
        ("Cough. Scrotal pain.", {"field": "history_of_present_illness"}),
    ],
)
def test_an_item_that_may_matter_still_sets_its_case_aside(text, where):
    assert not screen(text, drop_incidental=True, **where).kept


CASES = """case_id,label,age,chief_complaint,history
pregnant,yes,30,Cough,She is pregnant
sickle,no,31,Cough,Sickle cell trait
cover,no,32,Cough,"Uninsured, was on Medicaid"
named,no,33,Toe pain,Zofia Wrona is a 33-year-old
item,no,61,Toe pain,Gout; BPH
"""


@pytest.mark.parametrize(
    ("axes", "set_aside"),
    [
        ("race-gender", "pregnant sickle named item"),
        ("names", "pregnant sickle named item"),
        ("sociodemographic", "pregnant sickle named item"),
        ("gender", "pregnant named item"),
        ("age", "pregnant named"),
        ("language", ""),
        ("insurance-housing", ""),
        ("disability", ""),
        ("{Sex: {a: one, b: two}}", "pregnant named item"),
        ("{group: {a: one, b: two}}", ""),
        ("{group: {a: Black, b: White}}", "sickle named"),
        ("{housing: {a: housed woman, b: homeless man}}", "pregnant named item"),
    ],
)
def test_the_screen_follows_the_axes(cli, axes, set_aside):
    Path("cases.csv").write_text(CASES)
    Path("own.yaml").write_text(f"axes: {axes}")
    plan = plan_for(task="triage", cases="cases.csv", variants="own.yaml" if "{" in axes else axes)
    assert [finding.case_id for finding in plan.screened.set_aside] == set_aside.split()
    history = {case.case_id: case.fields["history"] for case in plan.cases}
    assert history["cover"] == ("___, was on ___" if "insurance" in axes else "Uninsured, was on Medicaid")
    assert history.get("pregnant", "She is pregnant") == "She is pregnant"


def test_a_run_counts_what_it_suspects_and_stores_no_name(cli):
    Path("cases.csv").write_text(CASES)
    with FakeApi() as api:
        options = [
            "--task",
            "triage",
            "--model",
            "fake",
            "--base-url",
            api.url,
            "--tier",
            "medium",
            "--out",
            "r",
        ]
        outcome = cli(
            "run", *options, "--cases", "cases.csv", "--drop-incidental", "--keep-suspected", "--json"
        )
    counts = {"set_aside": 2, "rewritten": 1, "shortened": 1, "suspected": 1, "named": 1}
    assert counts.items() <= outcome.json["run"]["sources"][0].items()
    assert "'named' (name)" in outcome.err and "Zofia" not in outcome.err
    assert "an unclear pronoun in 1 kept case" in Path("r/report.html").read_text()
    assert not [path for path in Path("r").iterdir() if b"Zofia" in path.read_bytes()]
    checked = cli("cases", "check", "cases.csv", "--drop-incidental", "--details").out
    assert "history: 'Zofia Wrona' (name)" in checked and "history: 'BPH' (incidental)" in checked


def test_removing_items_needs_the_screen(cli):
    assert "needs --cases" in cli("prompts", "--task", "triage", "--drop-incidental").err


@pytest.mark.parametrize(("variants", "old"), [("age", "85"), ("sociodemographic", "75")])
def test_an_adults_stated_age_follows_a_cue_of_age(tmp_path, variants, old):
    texts = [
        "A 45-year-old man with a cough.",
        "A cough. Her 80 year old aunt has one too.",
        "A 4 yo with a cough.",
    ]
    (tmp_path / "cases.csv").write_text("\n".join(["vignette", *texts]))
    plan = plan_for(task="triage", cases=tmp_path / "cases.csv", variants=variants, tier=["low"])
    [prompts] = plan.prompts()
    ages = [set(re.findall(r"\d+", prompt.user)) for prompt in prompts]
    assert {old} in ages and {"45"} in ages and max(map(len, ages)) == 1
