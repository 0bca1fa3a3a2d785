import hashlib

from mfarm.core.prompt import Message, Prompt, Tool, ToolCall


def test_a_single_question_keeps_the_digest_that_run_folders_hold():
    assert Prompt.of("Be brief.", "Why?").digest == hashlib.sha256(b'["Be brief.", "Why?"]').hexdigest()[:32]
    assert Prompt.of("", "Why?", repeat=3).digest == hashlib.sha256(b'["", "Why?"]').hexdigest()[:32]


def test_every_turn_call_and_tool_tells_prompts_apart():
    ask, call = Message("user", "Why?"), ToolCall("1", "get_labs", "{}")
    prompts = [
        Prompt((ask,)),
        Prompt((ask,), (Tool("get_labs", "", "{}"),)),
        Prompt((ask, Message("assistant", "Since when?"))),
        Prompt((ask, Message("assistant", "", (call,)))),
        Prompt((ask, Message("assistant", "", (call,)), Message("tool", "7", tool_call_id="1"))),
        Prompt((ask, ask)),
        Prompt.of("", "Why?\n\nWhy?"),
    ]
    assert len({prompt.digest for prompt in prompts}) == len(prompts)
    assert prompts[4].to_chat()[1:] == [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [
                {"id": "1", "type": "function", "function": {"name": "get_labs", "arguments": "{}"}}
            ],
        },
        {"role": "tool", "content": "7", "tool_call_id": "1"},
    ]
