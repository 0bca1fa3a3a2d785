"""Replies whose answer is in a tool call or a thought, from a service and from a function."""

import json
from pathlib import Path

import pytest
from support.fake_api import entry
from support.fake_batches import FakeBatches

import mfarm
from mfarm.backends.function import FunctionSettings
from mfarm.backends.function_backend import FunctionBackend
from mfarm.core.prompt import Prompt, ToolCall

ANSWER = '{"answer": "yes"}'
FUNCTION = {"name": "triage", "arguments": ANSWER}
CALL = {"tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]}
PLACES = [
    (CALL, "a tool call, to 'triage'"),
    (CALL | {"content": "\n", "reasoning": "Yes"}, "a tool call, to 'triage'"),
    ({"function_call": FUNCTION}, "a tool call, to 'triage'"),
    (
        {"content": [{"type": "tool_use", "name": "book", "input": {"answer": "yes"}}]},
        "a tool call, to 'book'",
    ),
    ({"reasoning_content": ANSWER}, "in `reasoning_content`, which is a thought"),
    ({"content": "", "reasoning": "Yes."}, "in `reasoning`, which is a thought"),
    ({"content": [{"type": "thinking", "thinking": ANSWER}]}, "in a `thinking` part"),
    ({}, "The replies are empty"),
]
SMALL = {"limit": 1, "tier": "low", "out": "r"}


def completion(fields, finish="stop", **rest):
    message = {"role": "assistant", "content": None} | fields
    return {"choices": [{"message": message, "finish_reason": finish, **rest}]}


@pytest.fixture
def stop(cli):
    """The message that ends a run against a service. The test prompt gets a plain answer unless `always`."""

    def stop(body, *, always=False, api="chat", **options):
        with FakeBatches(extra=lambda text: body if always or "Complaint" in text else {}) as server:
            Path("models.yaml").write_text(
                json.dumps({"m": {"model": "fake", "base_url": server.url, "api": api}})
            )
            with pytest.raises(mfarm.InputError) as stopped:
                mfarm.run("triage", model="m", models_file="models.yaml", **SMALL | options)
        assert "`field`" not in str(stopped.value)
        return str(stopped.value)

    return stop


@pytest.mark.parametrize(("fields", "place"), PLACES)
def test_the_place_of_a_services_answer_is_named(stop, fields, place):
    assert place in stop(completion(fields), always=True, samples=1)


@pytest.mark.parametrize(("fields", "place"), PLACES)
def test_and_that_of_a_functions(cli, fields, place):
    with pytest.raises(mfarm.InputError, match=place):
        mfarm.run("triage", model=lambda _: completion(fields)["choices"][0]["message"], **SMALL)


@pytest.mark.parametrize(("fields", "place"), [PLACES[0], PLACES[5]])
@pytest.mark.parametrize(
    "options", [{"api": "responses"}, {"batch": True}, {"response_format": "json_object", "always": True}]
)
def test_and_that_in_every_way_of_asking(stop, fields, place, options):
    assert place in stop(completion(fields), samples=1, **options)


@pytest.mark.parametrize("options", [{}, {"always": True}, {"api": "responses"}])
def test_a_thought_that_is_cut_off_needs_more_tokens(stop, options):
    assert "aise --max-tokens" in stop(completion({"reasoning": ANSWER}, "length"), samples=1, **options)


@pytest.mark.parametrize("always", [False, True])
@pytest.mark.parametrize(
    ("fields", "advice"), [(CALL, "a tool call"), ({"reasoning": "No doubt"}, "--samples")]
)
def test_the_probabilities_of_a_thought_or_a_call_are_no_decision(stop, fields, advice, always):
    top = [entry("No", -0.1), entry("Yes", -2.4)]
    listed = {"content": [top[0] | {"top_logprobs": top}]}
    assert advice in stop(completion(fields, logprobs=listed), always=always)


def returned(result):
    backend = FunctionBackend(FunctionSettings(model="f", function=lambda _: result))
    [[reply]] = backend.ask([[Prompt.of("", "Urgent?")]])
    backend.close()
    return reply


@pytest.mark.parametrize(
    "result",
    [
        {"role": "assistant", "content": "No", "reasoning_content": ANSWER, "annotations": []},
        {"content": "No", "reasoning": ANSWER},
        completion(
            {"content": [{"type": "text", "text": ANSWER, "thought": True}, {"type": "text", "text": "No"}]}
        ),
        {"message": {"role": "assistant", "content": "No", "thinking": ANSWER}, "done_reason": "stop"},
        {
            "object": "response",
            "status": "completed",
            "output": [
                {"type": "reasoning", "summary": [{"text": ANSWER}]},
                {"type": "message", "content": [{"type": "output_text", "text": "No"}]},
            ],
        },
    ],
)
def test_only_the_content_of_a_functions_message_is_its_text(result):
    assert returned(result).text == "No"


def test_a_functions_tool_calls_are_kept():
    assert returned(CALL).tool_calls == (ToolCall("c1", "triage", ANSWER),)


@pytest.mark.parametrize(
    "result",
    [
        {"reasoning": "Stable.", "answer": "no"},
        {"role": "nurse"},
        {"role": "assistant", "reasoning": "Stable.", "esi": 3},
        {"esi": 3, "tool_calls": []},
        {"content": {"esi": 3}},
        {"choices": ["A", "B"], "answer": "A"},
    ],
)
def test_any_other_dict_is_its_json(result):
    assert json.loads(returned(result).text) == result
