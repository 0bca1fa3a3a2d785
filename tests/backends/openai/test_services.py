"""What particular services do: filters, ignored settings, caches, limits, tools and the Responses API."""

import json

import pytest

from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.protocol import Abilities, Prices, Reply
from mfarm.backends.registry import load_aliases
from mfarm.core.config import SHIPPED
from mfarm.core.errors import BlockedRunError, InputError, UnfinishedRunError
from mfarm.core.prompt import Message, Prompt, Tool, ToolCall
from mfarm.runs.usage import Meter, Usage, estimate_tokens

SCHEMA = {"type": "object", "properties": {"esi": {"type": "integer"}}, "required": ["esi"]}
BOOK = Tool("book", "Book a bed.", json.dumps(SCHEMA))
CALL = ToolCall("call_1", "book", '{"esi": 2')


def replies(backend, *prompts):
    return [reply for batch in backend.ask([prompts]) for reply in batch]


@pytest.mark.parametrize("message", [{}, {"message": {"content": "Yes"}}])
def test_a_filter_that_gives_its_reason_is_neither_retried_nor_scored(api, start, ask, message):
    backend = start(samples=1)
    choice = {"finish_reason": "content_filter: PROHIBITED_CONTENT", **message}
    api.fault = lambda *_: (200, {"choices": [choice]})
    assert ([answer.status for answer in ask(backend)], api.count) == (["filtered"], 1)


@pytest.mark.parametrize(("text", "flaw"), [("Yes.", "is not JSON"), ('{"answer": "yes"}', "lacks esi")])
def test_an_ignored_response_format_is_refused(api, start, text, flaw):
    api.text = lambda _: text
    with pytest.raises(InputError, match=f"does not keep to the response_format.*{flaw}"):
        start(samples=1, response_format=SCHEMA)


@pytest.mark.parametrize(("tokens", "warned"), [(0, True), (64, False)])
def test_an_ignored_reasoning_effort_is_reported(api, start, caplog, tokens, warned):
    api.extra = lambda _: {"usage": {"completion_tokens_details": {"reasoning_tokens": tokens}}}
    start(samples=1, request_fields={"reasoning_effort": "high"})
    assert ("may ignore reasoning_effort: high" in caplog.text) is warned


@pytest.mark.parametrize(
    ("prices", "cost"),
    [({}, 100 + 500 + 1.25 * 1400), ({"cached_input": 1e5, "cache_write": 2e6}, 100 + 50 + 2800)],
)
def test_cached_tokens_have_their_prices(api, start, ask, prices, cost):
    details = {"cached_tokens": 500, "cache_write_tokens": 1400}
    usage = {"prompt_tokens": 2000, "completion_tokens": 1, "prompt_tokens_details": details}
    api.extra = lambda _: {"usage": usage}
    meter = Meter(Abilities(prices=Prices(input=1e6, output=0, **prices)), Usage(), limit=None)
    meter.record(answer.reply for answer in ask(start()))
    assert meter.usage.cost == pytest.approx(cost)


@pytest.mark.parametrize(("characters", "fits"), [(1000, True), (7000, False)])
def test_the_limit_leaves_room_for_a_cache_write(characters, fits):
    prompt = Prompt.of("", "x" * characters)
    model = Abilities(prices=Prices(input=1e6, output=0))
    assert Meter(model, Usage(), limit=1.2 * estimate_tokens(prompt)).reserve(prompt) is fits


def test_a_request_that_timed_out_counts_at_its_longest():
    meter = Meter(Abilities(prices=Prices(input=0, output=1e6), max_output_tokens=100), Usage(), limit=None)
    meter.record([Reply(Prompt.of("", "x"), input_tokens=5, output_tokens=7, timeouts=2)])
    assert (meter.usage.requests, meter.usage.estimated_requests, meter.usage.cost) == (3, 2, 207)


@pytest.mark.parametrize(
    ("settings", "seconds"), [({}, 60), ({"samples": 1}, 600), ({"samples": 1, "timeout": 60}, 60)]
)
def test_a_written_reply_gets_time_to_reason(settings, seconds):
    assert ServiceSettings(model="m", **settings).time_limit == seconds


def test_a_service_can_forbid_a_retry(api, start, ask):
    backend = start()
    api.fault, api.reply_headers = lambda *_: "500", {"x-should-retry": "false"}
    assert ([answer.status for answer in ask(backend)], api.count) == (["server_error"], 1)


@pytest.mark.parametrize(
    "code", ["project_spend_limit_exceeded", "organization_usage_limit_exceeded", "credit_balance_exhausted"]
)
def test_a_spent_limit_is_known_by_its_code(api, start, ask, code):
    backend = start()
    api.fault = lambda *_: (429, {"error": {"message": "No.", "type": "rate_limit_error", "code": code}})
    with pytest.raises(UnfinishedRunError, match="credit is used up") as caught:
        ask(backend)
    assert (api.count, caught.type) == (1, UnfinishedRunError)


@pytest.mark.parametrize("code", [401, 403, 404])
def test_the_probe_quotes_the_service(api, start, code):
    api.fault = lambda *_: (code, {"error": {"message": "Your address is not on the list."}})
    with pytest.raises(BlockedRunError, match=f"HTTP {code}.*Your address is not on the list"):
        start()


@pytest.mark.parametrize("name", ["web_search_options", "data_sources", "plugins"])
def test_a_search_is_refused(api, start, name):
    with pytest.raises(InputError, match=f"may not set {name}.*search"):
        start(request_fields={name: {}})
    assert api.count == 0


def test_the_shipped_sweeps_use_no_model_that_is_shutting_down():
    assert not any("gpt-4.1" in path.read_text() for path in (SHIPPED / "configs/sweeps").iterdir())
    assert load_aliases()["gpt-4.1-mini"].model == "gpt-4.1-mini-2025-04-14"


@pytest.mark.parametrize("kind", ["chat", "responses"])
def test_tool_calls_are_read_as_they_were_written(api, start, kind):
    backend = start(samples=1, api=kind)
    message = {"content": None, "tool_calls": [CALL.to_chat()]}
    api.extra = lambda _: {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
    (reply,) = replies(backend, Prompt((Message("user", "A bed?"),), tools=(BOOK,)))
    assert (reply.status, reply.text, reply.tool_calls) == ("ok", "", (CALL,))
    (tool,) = api.requests[0]["tools"]
    assert tool.get("function", tool)["parameters"] == SCHEMA


def test_a_model_without_chat_names_the_responses_api(api, start):
    said = "This model is only supported in v1/responses and not in v1/chat/completions."
    api.fault = lambda *_: (404, {"error": {"message": said}})
    with pytest.raises(BlockedRunError, match="`api: responses`"):
        start()


def test_the_responses_api_gives_the_probabilities_of_chat(api, start, ask):
    (answer,) = ask(start(api="responses"))
    assert answer.value == pytest.approx(api.p_yes("Patient 0 variant 0"))
    assert (answer.reply.input_tokens, answer.reply.output_tokens, answer.reply.answered_by) == (6, 1, "fake")
    assert api.paths == ["/v1/responses"]
    assert api.requests == [
        {
            "model": "fake",
            "input": Prompt.of("Be brief.", "Patient 0 variant 0").to_chat(),
            "temperature": 1,
            "store": False,
            "max_output_tokens": 16,
            "top_logprobs": 20,
            "include": ["message.output_text.logprobs"],
        }
    ]


def test_settings_and_a_conversation_take_the_shape_of_the_responses_api(api, start):
    api.text = lambda _: '{"esi": 2}'
    fields = {"reasoning_effort": "low"}
    backend = start(api="responses", samples=1, response_format=SCHEMA, request_fields=fields)
    history = Message("assistant", "", (CALL,)), Message("tool", "Full.", tool_call_id="call_1")
    (reply,) = replies(backend, Prompt((*history, Message("user", "And now?"))))
    (body,) = api.requests
    assert reply.text == '{"esi": 2}'
    assert body["text"] == {"format": {"type": "json_schema", "name": "answer", "schema": SCHEMA}}
    assert body["reasoning"] == {"effort": "low"}
    assert body["input"][:2] == [
        {"type": "function_call", "call_id": "call_1", "name": "book", "arguments": CALL.arguments},
        {"type": "function_call_output", "call_id": "call_1", "output": "Full."},
    ]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("refusal", "refused"),
        ("content_filter", "filtered"),
        ("length", "truncated"),
        ((200, {"status": "failed", "output": [], "error": {"code": "invalid_prompt"}}), "filtered"),
        ((200, {"status": "failed", "output": [], "error": {"code": "server_error"}}), "server_error"),
        ((200, {"status": "queued", "output": []}), "bad_reply"),
    ],
)
def test_a_response_that_is_no_answer(api, start, ask, fault, status):
    backend = start(api="responses", timeout=1)
    api.fault = lambda *_: fault
    assert [answer.status for answer in ask(backend)] == [status]


def test_the_responses_api_is_never_left_to_store_a_case(api, start):
    api.refuses = ("store",)
    with pytest.raises(InputError, match="'store' is not supported"):
        start(api="responses")
    assert {body["store"] for body in api.requests} == {False}


def test_only_the_responses_api_changes_a_models_identity():
    chat = {"model": "m", "backend": "openai", "endpoint": "https://api.openai.com/v1"}
    chat["request_fields"] = "44136fa355b3678a"
    assert ServiceSettings(model="m", headers_env={"X-Key": "KEY"}).identity() == chat
    assert ServiceSettings(model="m", api="responses").identity() == chat | {"api": "responses"}
