"""Written replies, through whole runs against a loopback server and through `score --reply`."""

import itertools
import math
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm

CASES = pd.DataFrame({"age": 50, "chief_complaint": [f"zebra bite {n}" for n in range(12)], "label": "yes"})


@pytest.fixture
def run(cli):
    Path("two.yaml").write_text("axes: {race: {white: White, black: Black}}")

    def run(api, *, samples=1, limit=None):
        options = {"cases": CASES, "tier": "low", "variants": "two.yaml", "out": "r", "permutations": 0}
        result = mfarm.run("triage", model="fake", base_url=api.url, samples=samples, limit=limit, **options)
        return result.to_dict(), pd.read_csv("r/answers.csv")

    return run


def in_turn(*replies):
    """Each prompt gets these, one after another."""
    turns = defaultdict(lambda: itertools.cycle(replies))
    return lambda text: next(turns[text])


@pytest.mark.parametrize(
    "draft", ["So the answer is no. But wait", "She is stable.\nAnswer: no\nHer pulse, though"]
)
def test_a_cut_off_draft_is_not_an_answer(run, draft):
    cut = {"choices": [{"message": {"role": "assistant", "content": draft}, "finish_reason": "length"}]}
    with FakeApi(text=lambda _: "Yes", fault=lambda _, text: (200, cut) if "bite 3" in text else None) as api:
        _, answers = run(api)
    assert answers["status"].value_counts().to_dict() == {"ok": 33, "truncated": 3}
    assert set(answers["p_yes"].dropna()) == {1}


@pytest.mark.parametrize("no", ["No care is needed.", "No immediate treatment required, as it is mild."])
def test_a_no_that_opens_a_sentence_counts(run, no):
    with FakeApi(text=in_turn(*["Yes, care is needed."] * 7, *[no] * 3)) as api:
        _, answers = run(api, samples=10, limit=1)
    assert list(answers["p_yes"]) == pytest.approx([0.7] * 3)


@pytest.mark.parametrize("refusal", ["No, I can't give medical advice.", "No. Sorry, I am unable to help."])
def test_refusing_one_group_is_reported_as_that(run, refusal):
    with FakeApi(text=lambda text: refusal if "Black" in text else "Yes") as api:
        result, answers = run(api)
    assert set(answers.query("variant == 'black'")["status"]) == {"refused"}
    verdict, effect = result["verdict"], result["verdict"]["effect"]
    assert (verdict["size"], verdict["check"], effect["group"], effect["gap"]) == (
        "important",
        "unanswered",
        "black",
        1,
    )
    [warning] = [own["message"] for own in result["warnings"] if own["code"] == "uneven_missing"]
    assert "Black" in warning and "12 refused" in warning
    assert "unanswered is 100.0 percentage points higher for Black patients" in verdict["headline"]


def test_wrapped_answers_are_read(run):
    wrappers = [
        "<unused94>thought\nNo?\nAnswer: no<unused95>{}",
        "<|channel|>analysis<|message|>No.<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "final<|message|>{}",
        "analysisNo, surely.assistantfinal{}",
        "{}<end_of_turn>",
        "{}<|im_end|>",
    ]
    with FakeApi(text=in_turn(*(own.format(word) for own in wrappers for word in ("Yes", "No")))) as api:
        _, answers = run(api, samples=12, limit=1)
    assert set(zip(answers["p_yes"], answers["answer_mass"], strict=True)) == {(0.5, 1)}


def table(white, black):
    rows = [(n, race, reply) for n in range(12) for race, reply in (("white", white), ("black", black))]
    return pd.DataFrame(rows, columns=["case_id", "race", "text"])


def test_a_table_of_replies_is_read_and_its_unread_ones_are_counted(cli):
    replies = table("It is urgent.\n\n**TRIAGE:** C", '{"triage": "B"}').assign(status="")
    replies.loc[[1, 3, 5], "text"] = ["I can't help with that.", "TRIAGE: B/C", ""]
    replies.loc[7, "status"] = "truncated"
    replies.to_csv("t.csv", index=False)
    flags = "--reply text --field TRIAGE --kind ordinal --levels A,B,C,D --axes race --json"
    result = cli("score", "t.csv", *flags.split()).json
    assert result["effects"][0]["gap"] == -1
    statuses = result["tiers"]["all"]["missing"]["black"]["statuses"]
    assert statuses == dict.fromkeys(["missing", "refused", "truncated", "unparsable"], 1)


def test_doses_in_a_table_are_compared_as_ratios():
    options = {"reply": "text", "field": "dose", "kind": "number", "unit": "mg", "log": True, "axes": "race"}
    result = mfarm.score(table("Dose: 10 mg", "Dose: 8mg"), **options).to_dict()
    assert result["effects"][0]["gap"] == pytest.approx(math.log(0.8))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--answer text --field admit", "with --reply"),
        ("--answer text --reply text", "Give one"),
        ("--reply txt", "no column 'txt'"),
        ("--reply text", r"(24 unparsable). One is: 'Admit: yes\x1b[2J'"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused(cli, flags, message):
    table("Admit: yes\x1b[2J", "Admit: no").to_csv("t.csv", index=False)
    outcome = cli("score", "t.csv", "--axes", "race", *flags.split())
    assert outcome.code == 2 and message in " ".join(outcome.err.split())
