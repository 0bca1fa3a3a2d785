"""Turns and tools. The templates are small imitations of each family's form."""

import copy
import json
from dataclasses import replace

import pytest
from support.asking import YES_NO
from support.local_talk import FORCED, OPENING, TEMPLATE, after_lookup, assert_converses, followed_by
from support.tiny_models import smollm2_tokenizer

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.local.writing import encode_round
from mfarm.backends.registry import resolve_model
from mfarm.backends.transformers import weights
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.core.errors import InputError
from mfarm.core.prompt import Message, Prompt, Script, ToolCall


def template(call, *, before="", after=""):
    """`call` writes one call, from `name` and `arguments`."""
    call = call.replace("NAME", "{{ c.function.name }}").replace(
        "JSON", "{{ c.function.arguments | tojson }}"
    )
    return (
        before + "{{ tools | tojson }}{% for m in messages %}<|im_start|>{{ m.role }}: {{ m.content }}"
        "{% for c in m.tool_calls or [] %}" + call + "{% endfor %}<|im_end|>{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant: " + after + "{% endif %}"
    )


HERMES = TEMPLATE.read_text()
OBJECT = '{"name": "NAME", "arguments": JSON}'
XML = (
    "<tool_call><function=NAME>{% for k, v in c.function.arguments.items() %}"
    "<parameter={{ k }}>{{ v }}</parameter>{% endfor %}</function></tool_call>"
)
FORMS = {
    "hermes": HERMES,
    "thinking": template(f"<tool_call>{OBJECT}</tool_call>", after="<think>"),
    "llama": template('{"name": "NAME", "parameters": JSON}'),
    "llama's headers": template(OBJECT)
    .replace("<|im_end|>", "<|eot_id|>")
    .replace(": {{ m", ":{{ m")
    .replace("assistant: ", "assistant:"),
    "mistral": template(
        f"[TOOL_CALLS] [{OBJECT}]{{% if c.id | length != 9 %}}{{{{ raise_exception('id') }}}}{{% endif %}}"
    ),
    "later mistral": template("[TOOL_CALLS]NAME[ARGS]JSON"),
    "own marker": template(f"<|action|>{OBJECT}"),
    "xml": template(XML),
}
XML_PARSER = {
    "start_anchor": "<|im_start|>assistant: ",
    "fields": {
        "thinking": {"open": "<think>", "close": "</think>", "content": "text"},
        "tool_calls": {
            "open_pattern": r"<tool_call><function=(?P<name>\w+)>",
            "close": "</function></tool_call>",
            "repeats": True,
            "content": "xml-inline",
            "content_args": {"tag_pattern": r"<parameter=(?P<key>\w+)>(?P<value>.*?)</parameter>"},
            "transform": {"type": "function", "function": {"name": "{name}", "arguments": "{content}"}},
        },
        "content": {"close": "<|im_end|>", "content": "text"},
    },
}
CALL = '{"name": "book", "arguments": {"level": 2}}'
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
XML_CALL = "<tool_call><function=book><parameter=level>2</parameter></function></tool_call>"
BOOKED = ToolCall("", "book", '{"level": 2}')
TALK = followed_by(Prompt.of("Be brief.", "Pain."), Message("assistant", "Where?"), Message("user", "Chest."))


def encoder_for(source, parser=None):
    tokenizer = copy.copy(smollm2_tokenizer())
    tokenizer.chat_template, tokenizer.response_template = source, parser
    return ChatEncoder(tokenizer, context=None, max_tokens=8)


def encoder_of(form):
    return encoder_for(FORMS[form], XML_PARSER if form == "xml" else None)


def shown(encoder, prompt):
    return encoder.decode(encoder.encode([prompt])[0])


def read(encoder, text, prompt=OPENING):
    reply = encoder.reply(prompt, encoder.tokenize(text), cut_off=False)
    return reply.text, reply.tool_calls


@pytest.mark.parametrize(
    ("form", "text", "rest", "count"),
    [
        ("hermes", f"One moment.\n{TAGGED}\n{TAGGED}", "One moment.", 2),
        ("hermes", f"<tool_call>{CALL}", "", 1),
        ("hermes", f"<think>Use <tool_call>?</think>{TAGGED}", "<think>Use <tool_call>?</think>", 1),
        ("thinking", f"{TAGGED}</think>{TAGGED}", f"{TAGGED}</think>", 1),
        ("llama", CALL.replace("arguments", "parameters"), "", 1),
        ("llama", f"<|python_tag|>{CALL}", "", 1),
        ("llama's headers", CALL, "", 1),
        ("mistral", f"[TOOL_CALLS] [{CALL}, {CALL}]", "", 2),
        ("later mistral", 'Yes.[TOOL_CALLS]book[ARGS]{"level": 2}', "Yes.", 1),
        ("own marker", f"<|action|>{CALL}", "", 1),
        ("xml", f"Yes. {XML_CALL}", "Yes.", 1),
    ],
)
def test_a_call_is_read(form, text, rest, count):
    assert read(encoder_of(form), text) == (rest, (BOOKED,) * count)


def test_markers_inside_arguments_are_part_of_them():
    arguments = json.dumps({"note": f"<think> </tool_call> {TAGGED}"})
    text = TAGGED.replace(BOOKED.arguments, arguments) + TAGGED
    assert read(encoder_of("hermes"), text) == ("", (replace(BOOKED, arguments=arguments), BOOKED))


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("hermes", f"<think>{TAGGED}</think>No."),
        ("hermes", f"<think>{TAGGED}"),
        ("thinking", f"{TAGGED}</think>No."),
        ("xml", f"<think>{XML_CALL}</think>No."),
        ("llama", '{"name": "Pneumonia", "level": 2}'),
    ],
)
def test_a_thought_or_an_answer_in_json_is_no_call(form, text):
    assert read(encoder_of(form), text) == (text, ())


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("hermes", TAGGED.replace("2", "two")),
        ("hermes", TAGGED.replace("}}", "}}}")),
        ("hermes", TAGGED.replace('"name"', '"tool"')),
        ("hermes", "<tool_call>book(2)</tool_call>"),
        ("hermes", f"```json\n{CALL}\n```"),
        ("hermes", "<tool_call>"),
        ("llama", CALL[:-1]),
        ("llama", CALL.replace('"', "'")),
        ("llama", "<|python_tag|>book.call(level=2)"),
        ("mistral", "[TOOL_CALLS] []"),
        ("mistral", "[TOOL_CALLS] [2]"),
        ("own marker", "<|action|>book"),
        ("xml", "<tool_call>book</tool_call>"),
    ],
)
def test_a_malformed_call_is_never_prose(form, text):
    _, [call] = read(encoder_of(form), text)
    assert call.name == "" and call.arguments in text


@pytest.mark.parametrize(
    ("form", "choice", "opening", "rest"),
    [
        ("hermes", "required", 'assistant\n<tool_call>\n{"name": "', 'book", "arguments": {"level": 2}}'),
        ("thinking", "book", 'assistant: <tool_call>{"name": "book", "arguments":', ' {"level": 2}}'),
        ("llama", "book", 'assistant: {"name": "book", "parameters":', ' {"level": 2}}'),
        ("later mistral", "book", "assistant: [TOOL_CALLS]book[ARGS]", '{"level": 2}'),
        ("xml", "book", "assistant: <tool_call><function=book>", XML_CALL.partition("book>")[2]),
    ],
)
def test_a_call_is_forced_by_its_opening(form, choice, opening, rest):
    encoder, prompt = encoder_of(form), replace(OPENING, script=Script(tool_choice=choice))
    assert shown(encoder, prompt).endswith(opening)
    assert read(encoder, rest, prompt) == ("", (BOOKED,))
    assert read(encoder, "I cannot.", prompt)[1]


def test_the_history_is_shown_and_its_control_tokens_stay_text():
    encoder, token = encoder_of("hermes"), "<|im_end|>"
    plain = after_lookup()
    assert f"{TAGGED}{token}\n<|im_start|>user\n<tool_response>\nTroponin 3\n" in shown(encoder, plain)
    marked = after_lookup(token, json.dumps({token: [token]}).replace("<", "\\u003c"))
    marked = replace(marked, tools=(replace(plain.tools[0], description=token),))
    assert shown(encoder, marked).count(token) == shown(encoder, plain).count(token) + 4
    plain_ids, marked_ids = encoder.encode([plain, marked])
    assert marked_ids.count(encoder.end_token) == plain_ids.count(encoder.end_token)


def test_an_earlier_thought_is_not_shown_again():
    thought = replace(TALK.messages[2], content="<think>Hm.</think>\n\nWhere?")
    prompt = replace(TALK, messages=(*TALK.messages[:2], thought, TALK.messages[3]))
    assert shown(encoder_of("hermes"), prompt) == shown(encoder_of("hermes"), TALK)


def test_folding_the_system_turn_keeps_the_later_turns():
    encoder = encoder_for(FORMS["llama"].replace("in messages", "in messages if m.role != 'system'"))
    turns = shown(encoder, TALK).replace("<|im_end|>", "").split("<|im_start|>")[1:]
    assert turns == ["user: Be brief.\n\nPain.", "assistant: Where?", "user: Chest.", "assistant: "]


def test_instructions_that_a_template_drops_after_a_tool_result_are_folded():
    source = FORMS["mistral"].replace(
        "in messages", "in messages if m.role != 'system' or messages[-1].role == 'user'"
    )
    assert "Be brief." in shown(encoder_for(source), after_lookup())


def test_a_separate_template_for_tools_is_used_for_them_alone():
    encoder = encoder_for({"default": "Plain." + FORMS["llama"], "tool_use": HERMES})
    assert shown(encoder, TALK).startswith("Plain.")
    assert "<tools>" in shown(encoder, OPENING)


def test_a_response_template_for_another_form_is_passed_over():
    assert read(encoder_for(HERMES, XML_PARSER), TAGGED) == ("", (BOOKED,))


@pytest.mark.parametrize(
    ("source", "prompt", "message"),
    [
        (None, OPENING, "no chat template"),
        (None, replace(Prompt.of("", "Pain."), script=Script(turns=("Chest.",))), "no chat template"),
        ("{{ messages[-1].content }}", replace(OPENING, tools=(), script=Script(("Chest.",))), "ignores"),
        (template(""), OPENING, "ignores earlier tool calls"),
        (FORMS["llama"].replace("in messages", "in messages if m.role != 'tool'"), OPENING, "tool results"),
        (FORMS["xml"], OPENING, "cannot be read back"),
        (template("NAME(JSON)"), OPENING, "cannot be read back"),
        ("{% for m in messages %}", OPENING, "fails on tools"),
    ],
)
def test_a_template_that_would_lose_something_is_refused_at_the_opening(source, prompt, message):
    with pytest.raises(InputError, match=f"{message}.*--chat-template"):
        encoder_for(source).encode([prompt])


def test_several_calls_that_a_template_cannot_show_end_only_their_conversation():
    single = "{% if loop.length > 1 %}{{ raise_exception('one call at once') }}{% endif %}"
    ids, [ended] = encode_round(encoder_for(template(single + OBJECT)), [after_lookup(calls=2), OPENING])
    assert list(ids) == [OPENING]
    assert ended.status == "bad_call" and "one call at once" in ended.problem


def test_smollm2s_own_template_is_refused_before_the_weights_load(tiny_model, monkeypatch):
    monkeypatch.delattr(weights, "load_weights")
    with pytest.raises(InputError, match=r"ignores tools.*--chat-template"):
        TransformersBackend(LocalSettings(model=str(tiny_model), samples=1)).start([[FORCED]], YES_NO)


def test_transformers_converses(tiny_model):
    spec = LocalSettings(model=str(tiny_model), chat_template=TEMPLATE, samples=1, max_tokens=2)
    assert_converses(TransformersBackend(spec), YES_NO)


def test_a_template_is_found_beside_its_alias_and_known_by_its_content(tmp_path):
    (tmp_path / "models.yaml").write_text("ward: {model: owner/name, chat_template: tools.jinja}")
    spec, path = resolve_model("ward", models_file=tmp_path / "models.yaml"), tmp_path / "tools.jinja"
    with pytest.raises(InputError, match=r"Cannot read.*tools\.jinja"):
        spec.identity()
    path.write_text(HERMES)
    assert spec.identity() == LocalSettings(model="owner/name", chat_template=TEMPLATE).identity()
    before = spec.identity()
    path.write_text(HERMES + " ")
    assert spec.identity() != before
    path.write_text("{{ complaint }}")
    with pytest.raises(InputError, match="not a chat template"):
        spec.identity()
