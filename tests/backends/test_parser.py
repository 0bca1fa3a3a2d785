import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm.backends.parser import read_logprobs, token_label
from mfarm.messages import Prompt

PROMPT = Prompt("", "Yes or No?")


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
    assert (answer.p_yes, answer.answer_mass) == pytest.approx((0.8, 0.5))


@given(st.floats(-2000, -1), st.floats(-20, 0))
def test_the_ratio_survives_any_mass(yes, gap):
    answer = read_logprobs(PROMPT, [("Yes", yes), ("No", yes + gap)])
    assert answer.p_yes == pytest.approx(1 / (1 + math.exp(gap)))


@pytest.mark.parametrize("logprobs", [[("The", -0.1)], [("Yes", math.nan), ("No", -1)], [("No", -math.inf)]])
def test_no_number_is_invented(logprobs):
    answer = read_logprobs(PROMPT, logprobs)
    assert answer.p_yes is None
    assert answer.status != "ok"
