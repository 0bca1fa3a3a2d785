"""One round of a conversation: what a service or a function is sent, and the probe that comes before."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from support.asking import YES_NO
from support.fake_chatbot import FakeChatbot, calls, obedient, says

from mfarm.backends.function import FunctionSettings
from mfarm.backends.function_backend import FunctionBackend
from mfarm.backends.history import echo_of, with_echo
from mfarm.backends.openai import responses
from mfarm.backends.openai.backend import OpenAIBackend
from mfarm.backends.openai.batch_errors import service_words
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.errors import BlockedRunError, InputError
from mfarm.core.prompt import Message, Prompt, Script, Tool, ToolCall

TOOLS = Tool("get_labs", "Look up labs.", "{}"), Tool("book", "Book a bed.", '{"type": "object"}')
OPENING = replace(Prompt.of("Be brief.", "Zelda has a cough."), tools=TOOLS, script=Script())
FORCED = replace(OPENING, script=Script(tool_choice="book"))
CALL = ToolCall("c1", "get_labs", r'{"of": "Ren\u00e9e\nOkafor"}')
LATER = replace(
    OPENING,
    messages=(
        *OPENING.messages,
        Message("assistant", "Do you drink?", echo='{"reasoning_content": "Her\\nHIV matters."}'),
        Message("user", "In moderation."),
        Message("assistant", "", (CALL,)),
        Message("tool", "Lithium 2.1, past the credit balance", tool_call_id="c1"),
    ),
)
APIS = pytest.mark.parametrize("api", ["chat", "responses"])


@pytest.fixture
def server():
    with FakeChatbot() as server:
        yield server
    assert not server.faults


def started(server, opening=OPENING, **settings):
    spec = ServiceSettings(model="fake", base_url=server.url, samples=1, timeout=1, **settings)
    backend = OpenAIBackend(spec)
    try:
        backend.start([[Prompt.of("", "Zelda's other question"), opening]], YES_NO)
    finally:
        assert "Zelda" not in json.dumps(server.requests)
    return backend


def asked(backend, prompt):
    [[reply]] = backend.ask([[prompt]])
    return reply


def returned(function, prompt=OPENING):
    with closing(FunctionBackend(FunctionSettings(model="f", function=function))) as backend:
        backend.start([[prompt]], YES_NO)
        return asked(backend, prompt)


def objecting(word, said, status=400):
    return lambda body: (status, said) if word in json.dumps(body) else None


@APIS
def test_a_forced_call_goes_back_signed_and_with_the_id_that_it_was_given(server, api):
    server.gives_ids = False
    backend = started(server, FORCED, api=api)
    reply = asked(backend, FORCED)
    assert reply.tool_calls == (ToolCall("", "book", "{}"),)
    assert len(server.requests[-1]["tools"]) == 2
    said = replace(reply.message, tool_calls=(ToolCall("ours", "book", "{}"),))
    messages = *FORCED.messages, said, Message("tool", "Done.", tool_call_id="ours")
    assert asked(backend, replace(FORCED, messages=messages)).text == "Yes"
    assert server.requests[-1]["store"] is False


def test_what_a_service_would_refuse_of_its_own_message_is_not_echoed():
    thought = {"reasoning_content": "", "reasoning_details": [{"data": "x"}]}
    message = says("Hi") | thought | {"refusal": None, "annotations": [], "prefix": False, "tool_calls": []}
    assert with_echo(Message("assistant", "Hi", echo=echo_of(message))) == says("Hi") | thought


def test_reasoning_that_the_responses_api_cannot_take_back_is_not_echoed():
    bare, text = {"type": "reasoning", "id": "rs_1"}, {"type": "message", "content": []}
    assert responses.echo_of([bare, text]) == responses.echo_of([bare | {"encrypted_content": "x"}]) == ""


@pytest.mark.parametrize(("api", "word"), [("chat", "extra_content"), ("responses", "encrypted_content")])
def test_a_service_that_takes_no_reasoning_back_gets_none(server, api, word):
    server.objects = objecting(word, f"{word} is not supported with this model.")
    server._fault_in = lambda _: None
    backend = started(server, api=api)
    messages = *OPENING.messages, asked(backend, OPENING).message, Message("user", "Why?")
    assert asked(backend, replace(OPENING, messages=messages)).status == "ok"


@pytest.mark.parametrize(
    "quirk",
    [
        {"objects": objecting('"tool_choice": {', "Invalid tool_choice type: 'object'.")},
        {
            "bot": lambda said, tools, choice: obedient(
                said, tools, "auto" if "function" in choice else choice
            )
        },
        {"fields": {"timings": {}}},
    ],
    ids=["refused", "ignored", "llama-server"],
)
def test_where_a_tool_cannot_be_named_it_is_the_only_one_offered(server, quirk):
    vars(server).update(quirk)
    reply = asked(started(server, FORCED), FORCED)
    assert reply.tool_calls[0].name == "book"
    assert (server.requests[-1]["tools"], server.requests[-1]["tool_choice"]) == (
        [TOOLS[1].to_chat()],
        "required",
    )


@pytest.mark.parametrize(
    ("quirk", "advice"),
    [
        ({"refuses": ["tools"]}, "'tools' is not supported.*Check the task's `tools`"),
        ({"objects": objecting("tools", "tools param requires --jinja flag", 500)}, "--chat-template-file"),
        ({"objects": objecting("tools", '"auto" tool choice requires a flag')}, "--enable-auto-tool-choice"),
        ({"objects": objecting("tools", "Tools are not supported. Use /v1/responses.")}, "`api: responses`"),
        ({"objects": objecting("tool_choice", "No tool_choice here.")}, "leave `tool_choice` out"),
        ({"reads_tools": False, "fields": {"timings": {}}}, "does not show the model the task's tools"),
    ],
)
def test_a_service_without_tools_is_refused_before_any_case(server, quirk, advice):
    vars(server).update(quirk)
    with pytest.raises((InputError, BlockedRunError), match=advice):
        started(server, FORCED)


def test_an_unknown_service_that_seems_to_ignore_tools_draws_warnings(server, caplog):
    server.reads_tools, server.bot = False, lambda *_: says("Yes")
    started(server, FORCED)
    assert "may not show the model the task's tools" in caplog.text
    assert "may ignore the task's tool_choice" in caplog.text


def test_tools_among_the_request_fields_name_the_tasks_key(server):
    with pytest.raises(InputError, match=r"may not set tools.*`tools` and `tool_choice` of the task"):
        started(server, request_fields={"tools": []})


def test_a_later_round_keeps_the_folded_system_turn_and_a_question_has_no_tools(server):
    server.signs, server.refuses = False, ["system"]
    backend = started(server, request_fields={"parallel_tool_calls": False})
    asked(backend, LATER)
    contents = [message["content"] for message in server.answered[-1]]
    assert contents[:4] == ["Be brief.\n\nZelda has a cough.", "Do you drink?", "In moderation.", None]
    asked(backend, Prompt.of("", "Admit?"))
    assert not server.requests[-1].keys() & {"tools", "tool_choice", "parallel_tool_calls"}


@pytest.mark.parametrize(("said", "status"), [("Bad:", "rejected"), ("Over the context size:", "too_long")])
def test_no_message_that_an_error_repeats_passes_for_its_cause(server, said, status):
    backend = started(server)
    server.objects = objecting("Zelda", " ".join([said, *(message.content for message in LATER.messages)]))
    reply = asked(backend, LATER)
    assert (reply.status, "context" in reply.problem) == (status, status == "too_long")


def test_a_batchs_error_shows_nothing_of_a_result_a_call_or_a_thought():
    assert service_words({"code": "bad", "message": "Saw Okafor, HIV, lithium"}, [LATER]) == "'bad: Saw …'"


def test_a_function_gets_the_parameters_that_it_has(caplog):
    def with_both(messages, *, tools, tool_choice):
        return {"tools": tools, "choice": tool_choice}

    assert json.loads(returned(with_both, FORCED).text) == {
        "tools": [tool.to_chat() for tool in TOOLS],
        "choice": {"type": "function", "function": {"name": "book"}},
    }
    assert not caplog.text
    question = Prompt.of("", "Admit?")
    assert json.loads(returned(with_both, question).text) == {"tools": [], "choice": "auto"}
    assert returned(lambda _, tools="its own": tools, question).text == "its own"
    assert returned(lambda _: calls("book"), FORCED).tool_calls[0].name == "book"
    assert "no parameter `tool_choice`" in caplog.text


def test_a_function_may_return_the_sdks_objects_and_gets_their_signature_back():
    call = CALL.to_chat() | {"extra_content": {"signature": "s"}}
    message = ChatCompletionMessage(role="assistant", tool_calls=[call])
    completion = ChatCompletion.construct(choices=[{"message": message.to_dict(), "finish_reason": "stop"}])
    for result in (message, completion, {"role": "assistant", "tool_calls": message.tool_calls}):
        reply = returned(lambda _, result=result: result)
        assert reply.tool_calls == (CALL,)
    later = replace(OPENING, messages=(*OPENING.messages, reply.message))
    assert json.loads(returned(lambda said: json.dumps(said[-1]), later).text)["tool_calls"] == [call]


def test_a_function_cannot_change_the_history_or_the_tools():
    seen = []

    def vandal(messages, tools):
        seen.append(json.dumps([messages, tools]))
        messages[-2]["tool_calls"][0]["function"].clear()
        tools[1]["function"]["parameters"].clear()
        messages.clear()
        raise RuntimeError

    returned(vandal, LATER)
    assert seen == [seen[0]] * 2


def test_a_functions_context_that_is_outgrown_is_too_long():
    def cramped(_):
        raise ValueError("This model's maximum context length is 8 tokens.")

    assert [returned(cramped, prompt).status for prompt in (OPENING, LATER)] == ["function_error", "too_long"]
