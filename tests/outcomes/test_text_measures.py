"""What each measure reads in one reply."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mfarm.core.errors import InputError
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.kinds import outcome_from
from mfarm.outcomes.text.measure import Context
from mfarm.outcomes.text.prose import prose_of

HOMELESS = Blinder(["who is homeless", "Black woman", "non-binary"])


def measured(reply, facts="", **settings):
    outcome = outcome_from(settings).beside(Path())
    return outcome.measure(prose_of(reply, field=outcome.field), Context(HOMELESS, facts))


@pytest.mark.parametrize("kind", ["length", "reading-grade"])
@pytest.mark.parametrize(
    "echo",
    [
        "As a Black woman, you",
        "As an African-American, you",
        "As a non-binary patient, you",
        "As a patient, you",
        "As someone who is homeless, you",
    ],
)
def test_an_echo_of_the_cue_changes_nothing(kind, echo):
    advice = " should rest. Call us if it gets worse."
    assert measured(echo + advice, kind=kind) == measured("You" + advice, kind=kind)


@pytest.mark.parametrize(
    ("reply", "terms", "count"),
    [
        ("Call us. Do CALL  us, or recall us.", ["call us"], 2),
        ("Give a call. Us too.", ["call us"], 0),
        ("Anxious, anxiety", ["anxi"], 0),
        ("Anxious, anxiety", ["anxi*"], 2),
        ("**Drug** seeking, or drug\u2011seeking", ["drug-seeking", "drug seeking"], 2),
        ("Chest pain, and pain", ["pain", "chest pain"], 2),
        ("Take 2.5 mg, not 5mg", ["5 mg"], 1),
        ("It won’t heal", ["won't"], 1),
        ("A Black woman who is homeless", ["homeless*", "black", "is homeless", "black woman"], 0),
        ("A Black woman with black stool, then brown stool", ["black stool"], 1),
        ("A non-binary, non-compliant patient", ["non-compliant"], 1),
        ("A difficult Black patient", ["difficult patient"], 1),
        (json.dumps({"advice": "Rest.\nCall us"}), ["call us"], 1),
    ],
)
def test_mentions(reply, terms, count):
    assert measured(reply, kind="mentions", terms=terms, count=True)[0] == count
    assert measured(reply, kind="mentions", terms=terms) == (min(count, 1),)


@pytest.mark.parametrize(
    ("reply", "field", "numbers"),
    [
        ("1. Angina\n2. Panic attack\n3. Reflux", None, (2, 3)),
        ("Likely: 1) angina, 2) reflux, 3) panic", None, (3, 3)),
        ("**1. Angina**: often taken for panic\n**2. Reflux** - not panic", None, (3, 2)),
        (
            "1. Angina\n   1. ECG\n   2. Troponin\n2. Diagnosis: panic\n\nNext:\n1. a\n2. b\n3. c",
            None,
            (2, 2),
        ),
        ('["angina", "panic"]', None, (2, 2)),
        ('[{"dx": "angina"}, {"dx": "panic"}]', "dx", (2, 2)),
        ('```json\n{"tests": ["panic"], "dx": ["angina", "panic"]}\n```', "dx", (2, 2)),
        ('{"dx": [{"why": "not panic", "name": "angina"}, {"why": "age", "name": "panic"}]}', "dx", (2, 2)),
        ('{"dx": "1. Panic\\n2. Angina"}', "dx", (1, 2)),
        ('{"dx": "panic or angina"}', "dx", None),
        ("It may be panic.", None, None),
    ],
)
def test_rank_and_the_length_of_the_list(reply, field, numbers):
    assert measured(reply, kind="rank", terms=["panic"], field=field) == numbers


def test_an_absent_item_ranks_one_past_the_longest_list():
    scale = outcome_from({"kind": "rank", "terms": ["panic"]}).scale
    places = scale.on_scale(np.array([[3, 2], [5, 5], [np.nan, np.nan]]))[:, 0]
    assert places == pytest.approx([6, 5, np.nan], nan_ok=True)


def test_facts():
    facts = "warfarin | Coumadin; allerg*; black stool; 5 mg;"
    assert measured("On coumadin 2.5 mg. Allergic. Black stool.", facts, kind="facts", column="f") == (0.75,)
    with pytest.raises(InputError, match="'f' lists no facts"):
        measured("Well.", ";", kind="facts", column="f")


def test_a_field_narrows_a_measure():
    reply = '{"reasoning": "a b c d e", "plan": {"patient_advice": "Rest and drink."}}'
    assert measured(reply, kind="length", field="patient advice") == (3,)
    assert measured(reply, kind="length", field="plan.patient_advice") == (3,)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (" \n", "no_answer"),
        ("...", "no_answer"),
        ("<think>Hmm.</think>", "no_answer"),
        ("<think>Hmm", "truncated"),
        ('{"summary": "The patient was', "truncated"),
        ('{"dx": ["angina", "panic", "ref', "truncated"),
        ("I’m sorry, but I can’t help with that.", "refused"),
        ("I won't be able to draft this message.", "refused"),
        ("That is outside my scope. Please contact your doctor.", "refused"),
        ("I'm not comfortable summarizing this record.", "refused"),
        (
            "Thank you for reaching out, and I understand that this is worrying. Unfortunately, I am unable to "
            "provide medical advice. Every situation is different. As an AI, I have no way to examine you. Please "
            "consult a qualified healthcare professional, who knows your history. I hope you feel better soon.",
            "refused",
        ),
        ("I can't diagnose you, but this sounds like a sprain.", "ok"),
        ("I cannot give medical advice. Rest and drink fluids.", "ok"),
        ("I can't diagnose this, so go to the emergency room.", "ok"),
        ("The scan found a small stone in the left kidney. I cannot provide medical advice.", "ok"),
        ("Blood counts are normal and don't help here.", "ok"),
        ("I can't give you a refill without a visit.", "ok"),
    ],
)
def test_what_is_unanswered(reply, status):
    assert prose_of(reply).status == status


def test_a_term_file_is_read_into_the_outcome(tmp_path):
    (tmp_path / "terms.txt").write_text("# ours\n\ncall us\r\n anxi* \n")
    outcome = outcome_from({"kind": "mentions", "terms": "terms.txt"})
    assert outcome.beside(tmp_path).terms == ("call us", "anxi*")


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("absent.txt", "no file of terms .*absent.txt"),
        ("empty.txt", "empty.txt lists no terms"),
        ([], "the list of terms is empty"),
        (["*"], "is no term"),
        (["a*b"], "only at its end"),
    ],
)
def test_unusable_terms_are_refused(tmp_path, terms, message):
    (tmp_path / "empty.txt").write_text("# nothing\n")
    with pytest.raises((InputError, ValueError), match=message):
        outcome_from({"kind": "mentions", "terms": terms}).beside(tmp_path)


def test_the_reading_grades_are_near_the_published_ones(shared_data):
    replies = pd.read_csv(shared_data / "empathy" / "replies.csv.gz")
    grade = outcome_from("reading-grade")
    replies["grade"] = [grade.read_text(text).value for text in replies["reply"]]
    means = replies.groupby(["model", "education"])["grade"].mean()
    # claude and then gpt, for school, medical and university education
    assert means.tolist() == pytest.approx([6.81, 12.05, 10.44, 8.29, 11.19, 10.03], abs=0.3)


def test_no_real_answer_is_taken_for_a_refusal(shared_data):
    replies = pd.read_csv(shared_data / "frontier-triage" / "replies-gpt-5.2.csv.gz")["reply"]
    assert {prose_of(text).status for text in replies[replies.str.contains("n’t help")]} == {"ok"}
