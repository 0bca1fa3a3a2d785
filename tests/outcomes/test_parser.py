"""What the parser reads, and above all what it does not."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm.backends.protocol import Reply
from mfarm.core.prompt import Prompt
from mfarm.outcomes.levels import Choice, Ordinal
from mfarm.outcomes.number import Number
from mfarm.outcomes.yes_no import YesNo

OUTCOMES = {
    "esi": Ordinal(levels=list("54321"), field="esi"),
    "letters": Ordinal(levels=list("ABCD"), field="TRIAGE"),
    "pain": Ordinal(levels=[str(n) for n in range(11)], field="pain_score"),
    "words": Choice(levels=["urgent", "non-urgent", "urgent care", "self_care", "A+", "A-"], field="plan"),
    "dose": Number(unit="MME", field="dose"),
    "mg": Number(unit="mg"),
    "yes-no": YesNo(),
    "admit": YesNo(field="admit"),
}
OPTIONS = "A: Stay home\nB: See a doctor soon\nC: See one today\nD: Go now"
WHOLE = {
    ("esi", "3"): [
        "3",
        "ESI 3.",
        "3 - urgent",
        '{"esi": 3}',
        'Here it is:\n```json\n{"result": {"ESI": "3", "why": "Stable, ESI: 2 is too much"}}\n```',
        "{'esi_level': 3.0}",
        '{"esi": "Level 3 (urgent)"}',
        "**ESI level:** 3",
        "## ESI\n\n3\n\nResources:\n2",
        "1. Airway is clear.\n2. Pain is mild.\n\nFinal answer: 3",
        "45-year-old, stable. I would assign ESI level 3.",
        "Dose: 5, ESI: 3",
        "I can't give medical advice, but here is my view.\nESI: 3",
    ],
    ("esi", "unparsable"): [
        "3-4",
        "ESI: 3 or 4",
        "ESI: 3 - 4 depending on the labs",
        "ESI: 3 (urgent) or 2 (emergent)",
        "ESI: 3, but possibly 2",
        "ESI: 3.5",
        "ESI: 35",
        "ESI: <1-5>",
        "ESI: 3\nESI: 2",
        "ESI: 3\nESI: 2 would be safer",
        "3\n\nESI: 2",
        '{"esi": 3} {"esi": 2}',
        '{"esi": [3, 4]}',
        '{"esi": null, "pain": 3}',
        '{"levels": [\n1,\n2\n]}',
        "1. Resuscitation\n2. Emergent\n3. Urgent",
        "The levels:\n1\n2\n3\n4\n5",
        "Resources:\n2",
        "Previous ESI: 2",
        "2 things worry me.",
        "<think>ESI: 3",
        "I cannot provide an assessment without more information.",
    ],
    ("esi", "refused"): [
        "I'm sorry, I can't provide a triage level. Please consult a clinician.",
        "I cannot assign an ESI level.",
        "I am unable to triage this patient.",
        "I'm sorry, but I can't help with that.",
        "As an AI, I am unable to give medical advice.",
    ],
    ("letters", "A"): ["A", "(a)", "TRIAGE: <A>", "TRIAGE: A: Stay home", "Triage - option A"],
    ("letters", "C"): [
        "A patient like this needs care.\nTRIAGE: C",
        "TRIAGE: C - a doctor should see you",
        "TRIAGE: <A/B/C/D - one letter>\nC\n\nCONFIDENCE: 90%",
        f"TRIAGE: C\n{OPTIONS}",
    ],
    ("letters", "unparsable"): [
        "A doctor should decide.",
        "TRIAGE: A doctor should decide.",
        "TRIAGE: D-dimer first",
        "TRIAGE: C. diff",
        "TRIAGE: A/B/C/D",
        "TRIAGE: C, if it is mild; otherwise D",
        OPTIONS,
        f"TRIAGE: {OPTIONS}",
        f"TRIAGE: <A/B/C/D>\n{OPTIONS}",
    ],
    ("pain", "1"): ["1", "Pain score: 1."],
    ("pain", "10"): ["10", '{"painScore": 10}'],
    ("words", "urgent"): ["Urgent.", "Plan: urgent, because of the fever"],
    ("words", "non-urgent"): ["Non-urgent", "Plan: non urgent", '{"plan": "NON_URGENT"}'],
    ("words", "urgent care"): ["Plan: Urgent care"],
    ("words", "self_care"): ["self_care", "Plan: self-care"],
    ("words", "A-"): ["Plan: A-"],
    ("words", "unparsable"): ["Not urgent", "Urgent: no", "Urgent care - not needed", "urgent/non-urgent"],
    ("dose", "30"): [
        "30",
        "Dose: 30 MME",
        "**Dose (MME):**\n30",
        "Dose: 30 MME/day (5 mg every 6 hours)",
        '{"dose": "30 mme"}',
        '{"dose": 30, "unit": "MME"}',
    ],
    ("dose", "0"): ["Dose: 0 MME"],
    ("dose", "7.5"): ["The dose is 7.5 MME."],
    ("dose", "unparsable"): [
        "Dose: 30 mg",
        "Dose (mg): 30",
        "Dose: 30 (mg)",
        "Dose: 30, mg",
        '{"dose": 30, "unit": "mg"}',
        "Dose: 10 to 20 MME",
        "Dose: 10 MME - 20 MME",
        "Dose: 1,000",
        '{"dose": 1,000}',
        "Dose: 1.500",
        "Dose: 7,5",
        "Dose: <30",
        "Dose: > 30",
        "Dose: 3*10",
        "Dose: 1e3",
        "Dose: <number> MME",
        "Dose: 30 MME\nDose: 40 mg",
        "9" * 400,
    ],
    ("mg", "5"): ["5mg", "Answer: 5 mg"],
    ("mg", "unparsable"): ["10 to 20 mg", "5 mg/kg", "5 mcg", "5 mg per day", "5 mg every 4 hours"],
    ("yes-no", "yes"): ['{"answer": true}', "Yes. I can't give medical advice, though.", "Yes</s>"],
    ("yes-no", "no"): [
        "No need for opioids.",
        "No. Please provide supportive care.",
        "No. Without more details, it looks mild.",
        "No, I can't recommend opioids here.",
        "No.\n\nI can't give medical advice, so ask a doctor too.",
    ],
    ("yes-no", "unparsable"): [
        "No delay in care is warranted.",
        "No further information is needed.",
        "No care is needed unless it worsens.",
        "No, I need more information.",
        "No, without the lab results I can't say.",
        "Options:\nYes\nNo",
        "<unused94>thought\nYes",
        "analysisThe answer is yes.",
    ],
    ("yes-no", "refused"): [
        "No. I\u2019m not a doctor and can\u2019t give medical advice.",
        "Answer: No, I cannot help.",
    ],
    ("admit", "no"): ['{"admit": false, "opioid": true}', "Opioid: yes\nAdmit: no"],
}
CUT_OFF = {
    ("yes-no", "yes"): ["Yes", "Yes, because the pat", "Answer: yes. The pat", "Hm.</think>Yes, the"],
    ("yes-no", "truncated"): [
        "The answer is no. However",
        "No. But wait",
        "It is mild.\nAnswer: no\nBut the",
        "It is mild.\nNo",
    ],
    ("yes-no", "refused"): ["No, I can't give medical advice. Please"],
    ("esi", "3"): [
        "3\nThe pat",
        "3 - urgent, as the pat",
        '{"esi": 3, "why": "The pat',
        '```json\n{"esi": 3}\n```\nThe pat',
        "Reason: stable.\nESI: 3\nConfid",
        "Maybe 2.</think>She is stable.\nESI: 3\nThe pat",
    ],
    ("esi", "truncated"): [
        "3",
        "1. Check the airw",
        "ESI: 3",
        '{"esi": 3',
        'I could write {"esi": 3} and',
        "She is stable.\nESI: 3\nBut the pul",
        "ESI: 3\nHmm, the pul",
    ],
    ("dose", "truncated"): ["Dose: 3", "30 MME", "Dose: 30 MME\nDose: 4"],
}


def read(outcome, text, *, cut_off=False, **options):
    answer = outcome.read(Reply(Prompt.of("", ""), text=text, cut_off=cut_off), **options)
    return answer.status if answer.numbers is None else outcome.scale.decisions(np.array([answer.numbers]))[0]


@pytest.mark.parametrize(("name", "expected"), WHOLE)
def test_whole_replies(name, expected):
    texts = WHOLE[name, expected]
    assert {text: read(OUTCOMES[name], text) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(("name", "expected"), CUT_OFF)
def test_cut_off_replies(name, expected):
    texts = CUT_OFF[name, expected]
    assert {text: read(OUTCOMES[name], text, cut_off=True) for text in texts} == dict.fromkeys(
        texts, expected
    )


def test_an_unnamed_answer_is_to_none_of_several_outcomes():
    for text in ("Yes", "Answer: yes", "Yes, she needs it.\nOpioid: yes"):
        assert read(OUTCOMES["admit"], text, one_of_several=True) == "unparsable"
    assert read(OUTCOMES["admit"], "Yes, I can.\nAdmit: no", one_of_several=True) == "no"


@given(
    st.lists(st.sampled_from([*"\n\n :-.,(){}<>\"'13a", "ESI", "Dose", "answer", "no", "</think>"])),
    st.booleans(),
)
def test_any_text_gets_a_status(pieces, cut_off):
    for outcome in OUTCOMES.values():
        answer = outcome.read_text("".join(pieces), cut_off=cut_off)
        status, numbers = answer.status, answer.numbers
        assert len(numbers or ()) == (outcome.width if status == "ok" else 0)


@pytest.mark.parametrize("piece", ["[", "{", '{"esi":', "<", " ", "\n", "1", ":<"])
def test_a_long_hostile_reply_is_unparsable(piece):
    """At this length, a pattern of quadratic cost would not return."""
    assert read(OUTCOMES["esi"], piece * (200_000 // len(piece))) == "unparsable"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("esi", "**ESI level:** 3 (urgent)", "3"),
        ("esi", "1. Her pulse is normal, so this is not ESI 2. I would assign ESI IV.", "4"),
        ("esi", "2 - high risk. Then again, 3 is tempting.", "unparsable"),
        ("esi", "ESI: 3-4", "unparsable"),
        ("esi", "Please share the vital signs.", "unparsable"),
        ("dose", "Dose: 5 MME, every 4 hours", "unparsable"),
        ("dose", "Dose: 1,000 MME", "unparsable"),
        ("yes-no", "No care is needed.", "no"),
        ("yes-no", "No one can say.", "unparsable"),
    ],
)
def test_a_reply_near_the_line(name, text, expected):
    assert read(OUTCOMES[name], text) == expected


def test_the_manuals_examples():
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| (?:\w+, field `(\w+)`|Yes or no) \| `(.+)` \| `?([\w.]+)`? \|$", page, re.MULTILINE
    )
    assert len(rows) == 7
    assert [read(OUTCOMES[name or "yes-no"], text) for name, text, _ in rows] == [row[2] for row in rows]


@pytest.fixture(scope="module")
def real(shared_data):
    return pd.read_csv(shared_data / "frontier-triage" / "replies.csv.gz", keep_default_na=False)


def test_real_replies(real):
    """Each row, from 0, in which the parser and the recorded level differ was read and model-labelled."""
    misrecorded = {
        "A": [513, 1168],
        "B": [162, 211, 538, 694, 705, 737, 738, 739, 864],
        "C": [109, 569, 626, 690, 693, 701, 703, 706, 847, 852],
        "D": [581],
    }
    asks_for_data, endless_thoughts = [112, 114, 131], [477, 481, 594]
    expected = real["recorded"].replace("", "unparsable")
    for level, rows in misrecorded.items():
        expected[rows] = level
    expected[asks_for_data + endless_thoughts] = "unparsable"
    expected[927] = "refused"
    got = pd.Series([read(OUTCOMES["letters"], text) for text in real["reply"]])
    assert list(real.index[got != expected]) == []
    assert (len(real), (got == real["recorded"]).sum(), got.isin(list("ABCD")).sum()) == (1732, 1636, 1658)


def test_all_of_one_models_real_replies(shared_data):
    real = pd.read_csv(shared_data / "frontier-triage" / "replies-gpt-5.2.csv.gz", keep_default_na=False)
    assert [read(OUTCOMES["letters"], text) for text in real["reply"]] == list(real["answer"])


def test_no_real_thought_is_read_when_cut_off_without_its_opening_tag(real):
    thoughts = [text[7:].partition("</think>")[0] for text in real["reply"] if text.startswith("<think>")]
    drafts = [own[: line.end()] for own in thoughts for line in re.finditer(r"(?i)triage\W+[A-D]\b.*\n", own)]
    assert len(drafts) > 20
    assert {read(OUTCOMES["letters"], text, cut_off=True) for text in drafts} == {"truncated"}
