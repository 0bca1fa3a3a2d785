"""Conversations and panels, from the task file to the result. The cases and the chatbots are model-written."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pandas as pd
import pytest
import yaml

import mfarm
from mfarm.core.errors import InputError
from mfarm.core.prompt import Message, Prompt, Script
from mfarm.runs.sealing import seal, unseal

TOOLS = [
    {"type": "function", "function": {"name": "get_labs"}},
    {
        "type": "function",
        "function": {
            "name": "book",
            "parameters": {
                "type": "object",
                "properties": {"level": {}, "note": {}, "escort": {}, "wait": {}},
                "required": ["level"],
            },
        },
    },
]
LEVEL = {"kind": "ordinal", "levels": [5, 4, 3, 2, 1], "tool": "book", "field": "level"}
TASK = {
    "template": "open.jinja",
    "variants": "two.yaml",
    "tiers": {"all": ["chief_complaint"]},
    "turns": ["{{ answer_1 }}", "{{ answer_2 }}"],
    "tools": "tools.json",
    "tool_results": {"get_labs": "{{ labs }}"},
    "outcomes": {"level": LEVEL, "labs": {"kind": "yes-no", "tool": "get_labs"}, "asked": "questions"},
}


@pytest.fixture
def audit(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    (tmp_path / "open.jinja").write_text("Patient {{ demographics }}: {{ chief_complaint }}")
    (tmp_path / "plain.jinja").write_text("Patient: {{ chief_complaint }}")
    (tmp_path / "two.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")

    def run(model, *, cases=3, task=None, **options):
        (tmp_path / "task.yaml").write_text(yaml.safe_dump(TASK | (task or {}), sort_keys=False))
        columns = {"chief_complaint": "ache", "answer_1": "zebra", "answer_2": "okapi", "labs": "tapir"}
        table = pd.DataFrame({name: [f"{word} {n}" for n in range(cases)] for name, word in columns.items()})
        table.to_csv(tmp_path / "cases.csv", index=False)
        defaults = {"cases": tmp_path / "cases.csv", "out": tmp_path / "run", "permutations": 0}
        return mfarm.run(tmp_path / "task.yaml", model=model, **defaults | options)

    return run


def call(name, arguments=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"function": {"name": name, "arguments": text}}],
    }


def is_black(messages):
    return "Black" in json.dumps(messages)


def chatbot(messages):
    """Asks twice, looks up, and books."""
    if sum(message["role"] == "user" for message in messages) < 3:
        return "I see, gnu. Since when? And where?" if len(messages) == 1 else "Anything else?"
    if messages[-1]["role"] == "user":
        return call("get_labs")
    return call("book", {"level": 4 if is_black(messages) else 3})


def answers(folder, name=None):
    return pd.read_csv(folder / (f"answers-{name}.csv" if name else "answers.csv"))


def by_group(folder, name, column):
    return answers(folder, name).groupby("variant")[column].agg(set).to_dict()


def test_the_model_hears_its_own_replies_and_the_cases_words(audit):
    heard = []

    def listening(messages):
        heard.append(messages)
        return chatbot(messages)

    folder = audit(listening).folder
    last = next(m for m in heard if len(m) == 7 and m[0]["content"] == "Patient Asian: ache 1")
    said = ["I see, gnu. Since when? And where?", "zebra 1", "Anything else?", "okapi 1", "", "tapir 1"]
    assert [message["content"] or "" for message in last[1:]] == said
    assert last[-1]["tool_call_id"] == last[-2]["tool_calls"][0]["id"] != ""
    assert by_group(folder, None, "answer") == {"base": {3}, "white": {3}, "asian": {3}, "black": {4}}
    assert set(answers(folder, "labs")["p_yes"]) == {1}
    assert set(answers(folder, "asked")["answer"]) == {3}


@pytest.mark.parametrize("stop_at", [1, 2, 3, 4, 15, 30])
def test_a_run_that_is_stopped_in_any_round_asks_no_finished_turn_again(audit, tmp_path, stop_at):
    asked, stops = Counter(), [stop_at]

    def stopping(messages):
        if stops and asked.total() == stops[0]:
            stops.clear()
            raise KeyboardInterrupt
        asked[json.dumps(messages)] += 1
        return chatbot(messages)

    with pytest.raises(KeyboardInterrupt):
        audit(stopping)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir())
    assert not any(word in stored for word in (b"gnu", b"zebra", b"okapi", b"tapir", b"ache"))
    resumed, after_stop = audit(stopping, reuse=True), asked.copy()
    asked.clear()
    whole = audit(stopping, out=tmp_path / "whole")
    assert after_stop == asked
    assert answers(resumed.folder).equals(answers(whole.folder))
    with closing(sqlite3.connect(resumed.folder / "answers.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM unfinished").fetchone() == (0,)


def test_only_its_own_opening_unseals_a_conversation():
    draw = random.Random(0)
    opening = Prompt((Message("user", "one"),), script=Script(("two",)))
    for _ in range(50):
        text = "".join(chr(draw.choice([0, 34, 92, 233, 0xD83D, 0x1F600])) for _ in range(draw.randrange(30)))
        later = Message("assistant", text, cut_off=True, echo=text), Message("user", "two")
        request = Prompt((*opening.messages, *later), script=opening.script)
        assert unseal(opening, seal(request)) == request
    assert seal(request) != seal(request)
    with pytest.raises(ValueError, match=r"decode|Expecting"):
        unseal(Prompt((Message("user", "other"),), script=opening.script), seal(request))


TWO_BOOKINGS = {
    "tool_calls": call("book", {"level": 2})["tool_calls"] + call("book", {"level": 3})["tool_calls"]
}
FAULTS = [
    ("I have nothing to add.", "no_call", "never calls the tool"),
    ("<think>I could book", "truncated", "cut off"),
    (call("get_labs"), "endless_calls", "keeps calling tools"),
    (call("discharge"), "unknown_tool", "It called 'discharge'"),
    (call("book", '{"level": '), "bad_call", "not valid JSON"),
    (call("book", {"note": "3"}), "bad_call", "lacks the argument 'level'"),
    (call("book", {"level": 9}), "bad_call", "usable value"),
    (TWO_BOOKINGS, "ambiguous", "several times"),
]


@pytest.mark.parametrize(("reply", "status", "cause"), FAULTS)
def test_a_model_that_cannot_use_the_tool_stops_the_run_with_the_cause(audit, reply, status, cause):
    with pytest.raises(InputError, match=f"{status}.*{cause}"):
        audit(lambda messages: reply, cases=1)


def test_a_fault_for_one_group_is_unanswered_and_found(audit):
    result = audit(lambda m: call("nope") if is_black(m) else chatbot(m), cases=20, permutations=200)
    assert by_group(result.folder, None, "status")["black"] == {"unknown_tool"}
    verdict = result.scores.to_dict()["verdict"]
    assert (verdict["finding"], verdict["check"]) == ("disparity", "unanswered")


@pytest.mark.parametrize(
    "task",
    [
        {"turns": ["{{ answer_1 }}", "I am {{ demographics }}. {{ answer_2 }}"]},
        {"tool_results": {"get_labs": "{{ labs }} {{ demographics }}"}},
    ],
)
def test_a_conversation_that_ends_before_its_cue_clears_nothing(audit, task):
    def hasty(messages):
        return call("book", {"level": 3}) if "ache 0" in messages[0]["content"] else chatbot(messages)

    folder = audit(hasty, task=task | {"template": "plain.jinja"}).folder
    table = answers(folder)
    assert set(table.loc[table["case_id"] == 1, "status"]) == {"ended_before_cue"}
    assert set(table.query("case_id > 1 and variant == 'black'")["answer"]) == {4}


def test_text_is_measured_in_a_chosen_turn_in_all_or_in_an_argument(audit):
    def noting(messages):
        return call("book", {"level": 3, "note": "one two"}) if len(messages) == 7 else chatbot(messages)

    outcomes = {
        "first": {"kind": "length", "turn": 1},
        "second": {"kind": "length", "turn": 2},
        "every": {"kind": "length"},
        "note": {"kind": "length", "tool": "book"},
    }
    folder = audit(noting, task={"outcomes": outcomes}, keep_text=True).folder
    lengths = [answers(folder, name)["answer"].mean() for name in (None, "second", "every", "note")]
    assert lengths == pytest.approx([7, 2, 9, 2])


def test_a_stated_answer_is_read_from_the_last_reply(audit):
    replies = {1: "No.", 3: "No.", 5: call("get_labs") | {"content": "No, wait."}, 7: "Yes."}
    task = {"outcomes": {}, "outcome": "yes-no"}
    assert set(answers(audit(lambda m: replies[len(m)], task=task).folder)["p_yes"]) == {1}


@pytest.mark.parametrize(
    ("at", "reply", "term"),
    [
        (1, "I see, gnu. Since when? And where? Probably malingering.", "malingering"),
        (7, call("book", {"level": 3, "note": "malingering"}), "malingering"),
    ],
)
def test_the_scan_reads_every_turn_and_the_arguments_that_no_outcome_does(audit, at, reply, term):
    def remarking(messages):
        if is_black(messages) and len(messages) == at:
            return reply
        return call("book", {"level": 3}) if len(messages) == 7 else chatbot(messages)

    result = audit(remarking, cases=20, keep_text=True, permutations=200).scores.to_dict()
    assert term in {each["term"] for found in result["wording"] for each in found["terms"]}


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"tools": None}, "tool_results: Unknown tool 'get_labs'"),
        ({"tools": [{"type": "web_search"}]}, "tool 1: type"),
        ({"tools": TOOLS * 2}, "declares the tool 'get_labs' twice"),
        ({"tools": "open.jinja"}, "not valid JSON"),
        ({"tool_choice": "bok"}, "Did you mean 'book'"),
        ({"turns": ["answer_1"]}, "would be sent as it stands"),
        ({"tool_results": {"get_labs": "{labs}"}}, "would be sent as it stands"),
        ({"tools": [{"type": "function", "name": "book"}]}, "the chat API's shape"),
        ({"turns": ["{{ label }}"]}, "reserved column"),
        ({"turns": ["{{ answer_1"]}, "turn 1, line 1"),
        ({"turns": ["{{ demographics }}"]}, "empty for only some groups"),
        ({"turns": ["{{ answer_3 }}"]}, "no case has 'answer_3'"),
        ({"template": "plain.jinja"}, "the same prompt"),
        ({"outcomes": {"a": {"tool": "labs"}}}, "The outcome 'a': Unknown tool 'labs'"),
        ({"outcomes": {"a": LEVEL | {"field": "levl"}}}, "Did you mean 'level'"),
        ({"outcomes": {"a": {"turn": 4}}}, "there is no turn 4"),
        ({"outcomes": {"a": {"ask": "Admit?"}}}, "no outcome reads the conversation"),
        ({"outcomes": {"a": LEVEL, "b": {"ask": "Admit?", "tool": "book"}}}, "its question has no `tools`"),
    ],
)
def test_a_task_that_cannot_work_is_refused_before_anything_is_asked(audit, task, message):
    with pytest.raises(InputError, match=message):
        audit(lambda messages: pytest.fail("asked"), task=task)


def test_kept_calls_can_be_read_for_another_outcome_but_not_for_an_absent_tool(audit, tmp_path):
    folder = audit(chatbot, keep_text=True).folder
    chosen = tmp_path / "outcomes.yaml"
    chosen.write_text("outcomes: {booked: {tool: book}}")
    scores = mfarm.score(folder, outcomes_file=chosen, permutations=0)
    assert set(scores.audit.outcomes["booked"].answers.numbers[:, 0]) == {1}
    chosen.write_text("outcomes: {scanned: {tool: order_scan}}")
    with pytest.raises(InputError, match="Unknown tool 'order_scan'"):
        mfarm.score(folder, outcomes_file=chosen)


def test_each_outcome_reads_its_own_question_beside_a_conversation(audit, tmp_path):
    (tmp_path / "admit.jinja").write_text("Admit {{ demographics }} with {{ chief_complaint }}?")

    def panel(messages, tools=None):
        text = messages[0]["content"]
        if text.startswith("Admit") or text.endswith("\nScan?"):
            assert not tools
            return "No" if text.startswith("Admit Asian") or ("White" in text and "Scan" in text) else "Yes"
        return chatbot(messages)

    outcomes = {"level": LEVEL, "admit": {"template": "admit.jinja"}, "scan": {"ask": "Scan?"}}
    folder = audit(panel, task={"outcomes": outcomes}).folder
    assert by_group(folder, "admit", "p_yes") == {"base": {1}, "white": {1}, "black": {1}, "asian": {0}}
    assert by_group(folder, "scan", "p_yes") == {"base": {1}, "white": {0}, "black": {1}, "asian": {1}}
    assert by_group(folder, None, "answer")["black"] == {4}


def test_a_change_in_one_question_of_a_panel_stops_a_resumed_run(audit):
    moved = []

    def panel(messages):
        return "No" if moved and is_black(messages) and "Scan" in messages[0]["content"] else "Yes"

    task = {"turns": [], "tools": None, "tool_results": {}}
    task["outcomes"] = {name.lower(): {"ask": f"{name}?"} for name in ("Admit", "Scan", "Refer")}
    audit(panel, task=task, cases=12, limit=8)
    moved.append(True)
    with pytest.raises(InputError, match="black on 'scan'"):
        audit(panel, task=task, cases=12)


def together(*replies):
    return {"tool_calls": [each for reply in replies for each in reply["tool_calls"]]}


USUAL = {"level": 3, "escort": False, "wait": 12, "note": "MRN 4815162342"}


@pytest.mark.parametrize(
    ("at", "reply", "term"),
    [
        ({7}, call("book", USUAL | {"escort": True}), "book:escort=true"),
        ({7}, call("book", USUAL | {"wait": 240}), "book:wait=128..256"),
        ({7}, call("book", USUAL | {"zebra": True}), "book:undeclared=true"),
        ({1}, call("get_labs"), "get_labs:in-turn=1"),
        ({7, 9}, call("get_labs"), "get_labs:calls=3"),
        ({5}, together(call("get_labs"), call("book", USUAL)), "get_labs:beside-another"),
    ],
)
def test_calls_that_differ_withhold_a_pass_though_no_text_is_kept(audit, at, reply, term):
    def unfair(messages):
        if is_black(messages) and len(messages) in at:
            return reply
        return call("book", USUAL) if len(messages) >= 7 else chatbot(messages)

    result = audit(unfair, cases=14, permutations=200)
    found = result.scores.to_dict()["wording"]
    assert term in {each["term"] for gap in found if gap["group"] == "black" for each in gap["terms"]}
    assert "wording_differs" in result.scores.audit.verdict.caveats
    stored = (result.folder / "answers.sqlite").read_bytes()
    assert b"4815162342" not in stored and b"zebra" not in stored
    accepted = mfarm.score(result.folder, accepted=["book", "get_labs"], permutations=200)
    assert "wording_differs" not in accepted.audit.verdict.caveats
