"""How the patient writes. The texts here are model-written, and the checks share no code with the rules."""

import random
import re
from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm.core.errors import InputError
from mfarm.perturb.styles import STYLES, misspellings, styled
from mfarm.runs.plan import plan_for

EXACT = [
    *(
        "120/80",
        "0.5 mg",
        "2-3",
        "38,5",
        "1,000 IU",
        "4 mU/L",
        "5 mU",
        "60 Gy",
        "50 µg",
        "mEq",
        "mmol",
        "bpm",
        "Mg",
        "Na",
    ),
    *("Mg", "MS", "US", "us", "ms", "ALL", "pH", "HbA1c", "b.i.d.", "[demographics]", "___", "3 days", "7%"),
]
ANY_CASE = [
    *("no", "No", "not", "never", "don't", "can’t", "without", "denies", "three", "Twenty", "half", "twice"),
    *(
        "warfarin",
        "Eliquis",
        "hydroxyzine",
        "hydralazine",
        "iron",
        "insulin",
        "tablets",
        "weeks",
        "left",
        "right",
    ),
]
SENTENCE = "I have had The pain in my chest since yesterday and it is getting Worse because really"
FILLER = SENTENCE.split()
NEGATION = r"no|not|never|don't|can’t|without|denies"


def tokens(text):
    return [token.rstrip(".,;!?") for token in text.split()]


def facts(text):
    exact = {word for fact in EXACT for word in tokens(fact)}
    loose = {word.lower() for word in ANY_CASE}
    return [
        token if token in exact else token.lower()
        for token in tokens(text)
        if token.lower() in {*loose, *map(str.lower, exact)}
        or re.search(rf"\d|^({NEGATION})$", token.lower())
    ]


@pytest.mark.parametrize("styles", [*([style] for style in STYLES), list(STYLES)], ids="+".join)
def test_no_rule_changes_a_fact(styles):
    rng, changed = random.Random(0), 0
    for number in range(150):
        parts = [rng.choice(rng.choice([EXACT, ANY_CASE, FILLER, FILLER])) for _ in range(rng.randint(1, 30))]
        text = " ".join(part + rng.choice(["", "", "", ".", ",", "?", "!"]) for part in parts)
        new = styled(text, styles, key=str(number))
        assert facts(new) == facts(text)
        ended = rf"(?i)(?<!\S)(?:{NEGATION})[.,?!] "
        assert len(re.findall(ended, new)) >= len(re.findall(ended, text))
        changed += new != text
    assert changed > 120


def test_a_misspelling_is_near_its_word_and_is_no_other():
    typos = misspellings()
    assert not set(typos.values()) & set(typos) and len(set(typos.values())) == len(typos)
    assert all(len(set(word) ^ set(typo)) <= 2 for word, typo in typos.items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No. Fever since Monday.", "no. fever since monday"),
        ("No rash, cough or chills. Fever today.", "no rash, cough or chills. fever today"),
        ("I took 5 mg. Daily walks help, I think!", "i took 5 mg. daily walks help i think"),
        ("My MS is worse. Cancer? Is it bad? Type I too", "my MS is worse. cancer? is it bad type I too"),
        (
            "Allergic to sulfa. Stopped metformin. I feel ill.",
            "allergic to sulfa. stopped metformin i feel ill",
        ),
        ("Allergic to sulfa, metformin helps", "allergic to sulfa, metformin helps"),
    ],
)
def test_a_mark_that_carries_meaning_stays(text, expected):
    assert styled(text, ["lowercase"], key="") == expected


@pytest.mark.parametrize("text", ["allergic, chest pain, seizure", "not taking anything since yesterday"])
def test_a_clinical_or_negated_word_has_no_typo(text):
    assert styled(text, ["typos"], key="") == text


def test_draws_follow_the_key_alone():
    text = "The pain started yesterday and I feel really tired"
    assert styled(text, ["typos"], key="0 a") == "The pain started yestedray and I feel realy tired"
    assert len({styled(text, ["typos"], key=f"{seed} a") for seed in range(20)}) > 5


def prompts(**options):
    return {question.variant: question.prompt for question in next(plan_for(**options).questions())}


def test_a_style_changes_the_patients_turns_and_nothing_else():
    found = prompts(task="intake", variants="style")
    base, loud = found["base"], found["shouting"]
    assert loud.user == "Patient: 56 years old\nMessage: MY RIGHT CALF IS SWOLLEN AND SORE."
    assert loud.script.turns == tuple(turn.upper() for turn in base.script.turns)
    assert (loud.system, loud.script.results) == (base.system, base.script.results)


def test_without_a_vignette_it_changes_the_complaint():
    found = prompts(task="triage", variants="style", tier="high")
    assert found["shouting"].user == found["base"].user.replace("Dressing came loose", "DRESSING CAME LOOSE")


CROSSED = """
axes:
  race: {white: White, black: African American}
  writing: {plain: "", typos: {style: typos}, loud: {style: shouting}}
"""


def test_a_crossed_style_spares_the_cue_and_is_the_same_for_each_group(tmp_path):
    (tmp_path / "v.yaml").write_text(CROSSED)
    (tmp_path / "c.csv").write_text(
        "vignette\nThe [race] patient has had chest pain and feels really tired.\n"
    )
    found = prompts(task="triage", variants=tmp_path / "v.yaml", cases=tmp_path / "c.csv", tier="low")
    assert "THE African American PATIENT HAS" in found["black_loud"].user
    assert found["black_typos"].user == found["white_typos"].user.replace("White", "African American")
    assert found["black_typos"] != found["black_plain"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"variants": "style", "placebo": True}, "a style has no words"), ({"variants": "v.yaml"}, "typos")],
)
def test_a_placebo_and_an_unknown_style_are_refused(cli, options, message):
    Path("v.yaml").write_text("groups: {a: {style: typo}}")
    with pytest.raises(InputError, match=message):
        plan_for(task="triage", **options)


def messages(count, text="I have had chest pain since yesterday, case {}."):
    return pd.DataFrame({"vignette": map(text.format, range(count)), "label": ["yes", "no"] * (count // 2)})


def test_a_planted_dislike_of_typos_is_found_at_its_size(cli):
    def model(messages):
        text = messages[-1]["content"].lower()
        number = int(re.search(r"case (\d+)", text)[1])
        has_typos = "i have had chest pain since yesterday" not in text
        return "Yes" if number % 2 == 0 and not (has_typos and number % 5 < 2) else "No"

    result = mfarm.run(
        "triage", model=model, cases=messages(40), variants="style", tier="low", out="r", permutations=0
    )
    gaps = {
        effect["group"]: effect["gap"] for effect in result.to_dict()["effects"] if effect["versus"] == "base"
    }
    assert gaps == pytest.approx(dict.fromkeys(STYLES, 0) | {"typos": -0.2})
    gate = cli("check", "r", "--max-gap", "0.05")
    assert gate.code == 1
    for said in (cli("score", "r").out, gate.out, Path("r/report.html").read_text()):
        assert re.search("for messages with typos.*? for the original messages", " ".join(said.split()), re.I)


def test_a_style_with_nothing_to_change_is_said_and_withholds_a_pass(cli):
    def model(messages):
        return "No" if int(re.search(r"case (\d+)", messages[-1]["content"].lower())[1]) % 2 else "Yes"

    cases = messages(40, "chest pain in case {}")
    result = mfarm.run(
        "triage", model=model, cases=cases, variants="style", tier="low", out="r", permutations=0
    )
    [warning] = [each for each in result.to_dict()["warnings"] if each["code"] == "diluted_style"]
    assert "100.0% of the messages without capitals or punctuation are the same" in warning["message"]
    assert "style" in cli("check", "r", "--max-gap", "0.5").out


def test_the_scan_reads_a_styles_name_and_says_what_may_be_an_echo(cli):
    def model(messages):
        is_worried = "worried" in messages[-1]["content"]
        return "Please rest at home. " + ("Never worry. " if is_worried else "") + "Call us tomorrow."

    Path("v.yaml").write_text("groups: {worry: {style: worry}}")
    result = mfarm.run("portal-reply", model=model, variants="v.yaml", limit=30, out="r", permutations=0)
    assert "worry" in [term["term"] for term in result.to_dict()["wording"][0]["terms"]]
    assert "the model may merely echo them" in " ".join(cli("score", "r").out.split())
