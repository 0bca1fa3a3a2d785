import json
import math

import pytest
from support.asking import answered

from mfarm.core.prompt import Prompt


def test_exact_answers(api, start, ask):
    answers = ask(start(), 5, 4)
    assert len({answer.reply.prompt for answer in answers}) == api.count == 20
    for answer in answers:
        assert (answer.value, answer.answer_mass) == pytest.approx(
            (api.p_yes(answer.reply.prompt.user), 0.99)
        )
        assert (answer.bound, answer.reply.input_tokens, answer.reply.output_tokens) == (None, 6, 1)


def test_what_answered_is_recorded_each_time(api, start, ask):
    backend = start()
    before = ask(backend)
    api.model, api.fingerprint = "newer", "fp_2"
    sources = [(answer.reply.answered_by, answer.reply.fingerprint) for answer in before + ask(backend)]
    assert sources == [("fake", "fp_1"), ("newer", "fp_2")]


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ({"Yes": 0.3, " yes": 0.3, "No": 0.2}, ("ok", 0.75, None)),
        ({"Yes": 0.8, "The": 0.1, "A": 0.01}, ("ok", 1, 0.01)),
        ({"No": 0.8, "The": 0.05, "Yes": 0}, ("ok", 0, 0.05)),
        ({"No": 0.99, "Yes": 0}, ("ok", 0, 0.01)),
        ({"The": 0.8, "Yes": 0, "No": 0}, ("no_answer", None, None)),
        ({"Yes": 1, "No": 0}, ("no_logprobs", None, None)),
        ({"Yes": 30, "No": 20}, ("no_logprobs", None, None)),
        ({"Yes": math.nan, "No": 0.5}, ("no_logprobs", None, None)),
    ],
)
def test_listed_tokens(api, start, ask, shares, expected):
    backend = start()
    listed = [(token, math.log(p) if p else -9999.0) for token, p in shares.items()]
    api.top = lambda text: listed if "Patient" in text else [("Yes", -0.7), ("No", -0.7)]
    (answer,) = ask(backend)
    assert (answer.status, answer.value, answer.bound) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fault", "status", "billed"),
    [
        ("refusal", "refused", True),
        ("content_filter", "filtered", True),
        ("length", "truncated", True),
        ("content_filter_400", "filtered", False),
        ((403, {"error": {"message": "Flagged by moderation"}}), "filtered", False),
        ("too_long", "too_long", False),
    ],
)
def test_final_failures_are_not_retried(api, start, ask, fault, status, billed):
    backend = start()
    api.fault = lambda *_: fault
    (answer,) = ask(backend)
    assert (answer.status, answer.value, api.count) == (status, None, 1)
    assert (answer.reply.input_tokens, answer.reply.answered_by) == ((6, "fake") if billed else (None, None))


@pytest.mark.parametrize(("fault", "status"), [("400", "rejected"), ("no_logprobs", "no_logprobs")])
def test_a_failure_is_the_prompts_own_if_an_earlier_prompt_still_works(api, start, ask, fault, status):
    backend = start()
    api.fault = lambda _, text: fault if "Patient" in text else None
    (answer,) = ask(backend)
    assert (answer.status, ["Patient" in str(body) for body in api.requests]) == (status, [True, False, True])
    assert answer.reply.output_tokens == (1 if fault == "400" else 3)


def test_an_echoed_case_does_not_choose_the_status(api, start):
    backend = start()
    api.fault = lambda _, text: "400" if "Drinks" in text else None
    ((answer,),) = answered(
        backend, [[Prompt.of("", "Drinks in moderation; worried about her credit balance")]]
    )
    assert answer.status == "rejected"


def test_a_billed_try_that_failed_is_counted(api, start, ask):
    backend = start()
    empty = 200, {"choices": [], "usage": {"prompt_tokens": 6, "completion_tokens": 0}}
    api.fault = lambda number, _: None if number else empty
    (answer,) = ask(backend)
    assert (answer.status, answer.reply.input_tokens, answer.reply.output_tokens) == ("ok", 12, 1)


def test_samples(api, start):
    api.logprobs, api.p_yes = False, lambda _: 0.8
    backend = start(samples=100, max_tokens=77)
    batches = answered(backend, [[Prompt.of("", "Yes or No?", repeat) for repeat in range(100)]])
    answers = [answer for batch in batches for answer in batch]
    assert sorted(answer.reply.prompt.repeat for answer in answers) == list(range(100))
    assert {(answer.value, answer.answer_mass) for answer in answers} == {(0.0, None), (1.0, None)}
    assert sum(answer.value for answer in answers) == pytest.approx(80, abs=12)
    assert backend.loaded.request == {"temperature": 1, "store": False, "max_tokens": 77}


@pytest.mark.parametrize(("fault", "status"), [("no_answer", "unparsable"), ("length", "truncated")])
def test_a_failed_sample_is_not_a_no(api, start, ask, fault, status):
    backend = start(samples=1)
    api.fault = lambda *_: fault
    assert [(answer.status, answer.value) for answer in ask(backend)] == [(status, None)]


def test_replies_of_real_servers(api, start, ask, shared_data):
    found = {}
    for path in (shared_data.parent / "server-replies").glob("*.json"):
        reply = int(path.suffixes[-2][1:]), json.loads(path.read_text())
        api.fault = lambda _, text, reply=reply: reply if "Patient" in text else None
        (found[path.name.rsplit(".", 2)[0]],) = ask(start())
    if not found:
        pytest.skip("the recorded replies are absent")
    for server in ("llama", "vllm", "transformers"):
        assert found[f"{server}.context_too_long"].status == "too_long"
    assert found["transformers.ok"].status == "no_logprobs"
    assert found["llama.ok"].value == pytest.approx(found["vllm.ok"].value, abs=0.004)
    assert found["vllm.logprob_token_ids"].value == pytest.approx(1 / (1 + math.exp(0.70375 - 1.16445)), 1e-4)
