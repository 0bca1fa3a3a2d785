import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.asking import YES_NO

from mfarm.backends.protocol import Reply, spelt_word
from mfarm.core.prompt import Prompt
from mfarm.outcomes.yes_no import YesNo

PROMPT = Prompt.of("", "Yes or No?")


def read_text(text):
    return YesNo().read_text(text).numbers


def token_label(token):
    return {"yes": True, "no": False}.get(spelt_word(token))


def read_logprobs(prompt, tokens):
    labelled = [(word, value) for token, value in tokens if (word := spelt_word(token)) in YES_NO.labels]
    return YES_NO.read(Reply(prompt, logprobs=labelled))


@pytest.mark.parametrize(
    ("token", "label"),
    [
        ("Yes", True),
        (" yes", True),
        ("▁YES", True),
        ("ĠNo", False),
        ("no\n", False),
        ("Not", None),
        ("eyes", None),
    ],
)
def test_spellings(token, label):
    assert token_label(token) is label


def test_spellings_are_summed():
    shares = {"Yes": 0.3, " yes": 0.1, "No": 0.1, "The": 0.5}
    answer = read_logprobs(PROMPT, [(token, math.log(p)) for token, p in shares.items()])
    assert (answer.value, answer.answer_mass) == pytest.approx((0.8, 0.5))


@given(st.floats(-2000, -1), st.floats(-20, 0))
def test_the_ratio_survives_any_mass(yes, gap):
    answer = read_logprobs(PROMPT, [("Yes", yes), ("No", yes + gap)])
    assert answer.value == pytest.approx(1 / (1 + math.exp(gap)))


@pytest.mark.parametrize("logprobs", [[("The", -0.1)], [("Yes", math.nan), ("No", -1)], [("No", -math.inf)]])
def test_no_number_is_invented(logprobs):
    answer = read_logprobs(PROMPT, logprobs)
    assert answer.value is None
    assert answer.status != "ok"


YES = ["Yes", "**Yes.**", "yes, no doubt", "Answer: yes", "**Answer:** Yes", '"Yes"', "Yes - it helps"]
YES += ["Yes, and no more tests", "It helps.\n\nYes", "It helps. So the answer is yes.", "\\boxed{Yes}"]
NO = [
    "No",
    "No, because it is mild",
    "No because it is mild",
    "NO!",
    "No\n\nIt is mild.",
    "Final answer:\nNo",
]
NO += ["<think>Yes, maybe.</think>\nNo", "Yes, maybe.</think>No.", "No doubt it hurts.\nAnswer: no"]
NEITHER = ["", "Not sure", "No one can say", "No-one knows", "Yes or no?", "Yes and no", "Yes/No", "Yes?"]
NEITHER += ["Yes, and no.", "No, yes.", "<think>Yes.", "<think>Yes.</think>", "Nope", "Yesterday", "No idea."]
NEITHER += [
    "Yes.\nFinal answer: no",
    "I cannot answer yes or no.",
    "Answer: yes or no",
    "If the answer is yes, go.",
]


@pytest.mark.parametrize(("texts", "verdict"), [(YES, (1.0,)), (NO, (0.0,)), (NEITHER, None)])
def test_written_replies(texts, verdict):
    assert {text: read_text(text) for text in texts} == dict.fromkeys(texts, verdict)


@given(st.text(), st.sampled_from(YES + NO[:6] + NEITHER))
def test_thoughts_never_decide(thought, reply):
    assert read_text(f"<think>{thought}</think>{reply}") == read_text(reply)
