import logging
import math

import pytest
from support.asking import YES_NO

from mfarm.backends.openai.backend import OpenAIBackend
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.errors import InputError, UnfinishedRunError

PREFERRED = {"temperature": 1, "store": False, "max_tokens": 1, "logprobs": True, "top_logprobs": 20}


def test_probes_once_and_never_with_a_case(api, groups):
    backend = OpenAIBackend(ServiceSettings(model="fake", base_url=api.url))
    first, second = backend.start(groups(2), YES_NO), backend.start(groups(2), YES_NO)
    assert first.request == second.request == PREFERRED
    assert [probe.output_tokens for probe in first.probes] == [1]
    assert second.probes == ()
    (body,) = api.requests
    assert "Patient" not in str(body)
    assert body.keys() == {"model", "messages", *PREFERRED}


def test_every_refusal_is_negotiated_once(api, start, ask):
    api.max_top_logprobs, api.refuses = 5, ("max_tokens", "temperature", "store", "system")
    backend = start()
    fields = {"max_completion_tokens": 1, "logprobs": True, "top_logprobs": 5}
    assert backend.loaded.request == fields | {"system_role": False}
    assert ask(backend)[0].status == "ok"
    turn = {"role": "user", "content": "Be brief.\n\nPatient 0 variant 0"}
    assert api.requests == [{"model": "fake", "messages": [turn], **fields}]


def test_a_vague_refusal_costs_only_the_field_at_fault(api, start):
    api.fault = lambda number, _: (400, {"detail": "Bad"}) if "store" in api.requests[number] else None
    assert start().loaded.request == {name: value for name, value in PREFERRED.items() if name != "store"}


def test_a_least_number_of_tokens(api, start):
    refusal = 400, {"error": {"message": "max_tokens must be at least 16"}}
    api.fault = lambda number, _: refusal if api.requests[number].get("max_tokens", 0) < 16 else None
    assert start().loaded.request == PREFERRED | {"max_tokens": 16}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"logprobs": False}, "no log-probabilities"),
        ({"logprobs": "null"}, "no log-probabilities"),
        ({"logprobs": "400"}, "refuses to give"),
        ({"fault": lambda *_: (403, {"error": {"message": "No logprobs for you"}})}, "refuses to give"),
        ({"logprobs": "degenerate"}, "0.0 and -9999"),
        ({"fault": lambda *_: "length"}, "reasons before"),
        ({"top": lambda _: [("<think>", -0.001), ("Yes", -9), ("No", -10)]}, "reasons before"),
        ({"top": lambda _: [("Yes", -0.4)]}, "only one token"),
    ],
)
def test_unusable_logprobs_offer_samples(api, start, ask, options, cause):
    vars(api).update(options)
    with pytest.raises(InputError, match=f"{cause}.*--samples N.*multiplies the cost"):
        start()
    api.fault = None
    assert ask(start(samples=3))[0].value in (0.0, 1.0)


def test_a_very_sure_model_is_not_taken_for_a_broken_one(api, start, ask):
    sure, unsure = [("Yes", 0.0), ("No", -9999.0)], [("Yes", math.log(0.6)), ("No", math.log(0.4))]
    api.top = lambda text: unsure if "coin" in text else sure
    (answer,) = ask(start())
    assert answer.value == 1
    assert 0 < answer.bound < 1e-5


def test_samples_need_room_for_the_reasoning(api, start):
    api.fault = lambda *_: "length"
    with pytest.raises(InputError, match="used up 50 tokens"):
        start(samples=2, max_tokens=50)


def test_passing_faults_change_nothing(api, start):
    faults = ["stall", "429", "500", "drop", "broken_json", "error_200"]
    api.fault = lambda number, _: faults[number] if number < len(faults) else None
    assert start(timeout=1).loaded.request == PREFERRED


@pytest.mark.parametrize("fault", ["quota", "401", "403", "404", "redirect"])
def test_a_dead_end_stops_the_probe(api, start, fault):
    api.fault = lambda *_: fault
    with pytest.raises(UnfinishedRunError):
        start()
    assert api.count == 1


def test_no_server(api, start):
    api.stop()
    with pytest.raises(UnfinishedRunError, match="cannot be reached"):
        start(timeout=5)


def test_an_unknown_refusal_is_quoted(api, start):
    api.refuses = ("flavour",)
    with pytest.raises(InputError, match="'flavour' is not supported"):
        start(request_fields={"flavour": "mint"})


@pytest.mark.parametrize(("served", "warned"), [("fake-2026-01-01", False), ("other.gguf", True)])
def test_another_model_answers(api, start, caplog, served, warned):
    api.model = served
    start()
    assert any(record.levelno == logging.WARNING for record in caplog.records) is warned


@pytest.mark.parametrize("name", ["messages", "model", "n", "stream", "logit_bias", "top_p", "seed"])
def test_request_fields_that_break_the_measurement(api, start, name):
    with pytest.raises(InputError, match=f"may not set {name}"):
        start(request_fields={name: 0.5}, samples=2)
    assert api.count == 0


def test_other_request_fields_are_sent(api, start, ask):
    extra = {"reasoning_effort": "none", "top_k": 0}
    ask(start(request_fields=extra))
    assert extra.items() <= api.requests[0].items()


def reasoning_model(api, *, refusal, cut):
    """Like OpenAI's newer models. With a `refusal`, it reasons unless it is told not to."""

    def fault(number, _):
        body = api.requests[number]
        if refusal and body.get("logprobs") and body.get("reasoning_effort") != "none":
            return refusal, {"error": {"message": "logprobs are not supported with this model."}}
        return cut if body["max_completion_tokens"] < 16 else None

    api.refuses, api.fault = ("max_tokens",), fault


@pytest.mark.parametrize("refusal", [None, 400, 403])
@pytest.mark.parametrize("cut", ["length", (400, {"error": {"message": "The output limit was reached."}})])
def test_a_model_that_needs_room_or_no_reasoning(api, start, ask, caplog, refusal, cut):
    reasoning_model(api, refusal=refusal, cut=cut)
    backend = start()
    fields = {name: value for name, value in PREFERRED.items() if name != "max_tokens"}
    effort = {"reasoning_effort": "none"} if refusal else {}
    assert backend.loaded.request == fields | {"max_completion_tokens": 16} | effort
    assert ("without its reasoning" in caplog.text) is bool(refusal)
    assert ask(backend)[0].value == pytest.approx(api.p_yes("Patient 0 variant 0"))


def test_reasoning_that_was_asked_for_is_never_switched_off(api, start):
    reasoning_model(api, refusal=400, cut="length")
    with pytest.raises(InputError, match="refuses to give"):
        start(request_fields={"reasoning_effort": "low"})
    assert {body["reasoning_effort"] for body in api.requests} == {"low"}


def test_an_unknown_reasoning_effort_does_not_hide_the_cause(api, start):
    api.logprobs, api.refuses = False, ("reasoning_effort",)
    with pytest.raises(InputError, match="no log-probabilities"):
        start()


def test_a_short_thought_is_not_read_as_the_answer(api, start):
    top = [{"token": "Okay", "logprob": -0.1}, {"token": "Yes", "logprob": -3}]
    choice = {
        "message": {"content": "No", "reasoning": "Okay."},
        "logprobs": {"content": [{"top_logprobs": top}]},
    }
    api.fault = lambda n, _: "length" if api.requests[n]["max_tokens"] < 16 else (200, {"choices": [choice]})
    with pytest.raises(InputError, match="reasons before"):
        start()
