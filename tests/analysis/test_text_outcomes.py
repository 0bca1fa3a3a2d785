"""A measure of text is an outcome like any other, in its own words."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfarm
from mfarm.core.errors import InputError

FOREIGN = re.compile(r"P\(yes\)|the amount|\b[Ff]lip(?:s|ped cases)|(?:less|more) care|Instability|no_labels")


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_of(reply, cases=40):
    rows = [
        (case, case, who, "warfarin; fall*", reply(case, who == "black"))
        for case in range(cases)
        for who in ("base", "white", "black")
    ]
    return pd.DataFrame(rows, columns=["case_id", "patient_id", "variant", "facts", "reply"])


def reading(**outcome):
    Path("outcomes.yaml").write_text(json.dumps({"outcomes": {"it": outcome}}))
    return {"reply": "reply", "outcomes_file": "outcomes.yaml"}


def biased(case, is_black):
    if is_black:
        return "1. Panic\n2. Warfarin\nUncooperative individual. " + "Rest. " * (case % 3)
    return "1. Warfarin\n2. Falls\n3. Panic\nWe are here for you. " + "Rest. " * (case % 3)


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        ({"kind": "length"}, r"replies are [\d.]+ percent shorter for Black patients"),
        ({"kind": "reading-grade"}, r"the reading grade is [\d.]+ grades higher for Black"),
        (
            {"kind": "mentions", "terms": ["fall*"]},
            r'replies that mention "fall\*" is 100.0 percentage points lower',
        ),
        (
            {"kind": "mentions", "terms": ["falls"], "count": True},
            r"1 mention a reply lower .* per 100 words",
        ),
        ({"kind": "rank", "terms": ["panic"]}, r'the rank of "panic" is 2.0 places nearer the top for Black'),
        (
            {"kind": "facts", "column": "facts"},
            r"facts that are kept is 50.0 percentage .*50.0% against 100.0%",
        ),
    ],
)
def test_each_has_its_own_words(cli, outcome, words):
    table_of(biased).to_csv("t.csv", index=False)
    reading(**outcome)
    options = ("--reply", "reply", "--outcomes-file", "outcomes.yaml")
    printed = " ".join(cli("score", "t.csv", *options, "--details", "--report", "r.html").out.split())
    page = re.sub(r"<(script|style).*?</\1>", "", Path("r.html").read_text(), flags=re.DOTALL)
    assert re.search(words, printed)
    assert not FOREIGN.findall(printed + page)


def test_a_list_that_no_reply_uses_passes():
    table = table_of(lambda case, is_black: "Rest well.", cases=100)
    assert mfarm.check(table, **reading(kind="mentions", terms=["drug-seeking"], more_is="worse"))


@pytest.mark.parametrize(("usual", "margin"), [(20, 2.0), (0, 0.05)])
def test_the_margin_of_a_count_is_a_tenth_of_the_references_mean(usual, margin):
    table = table_of(lambda case, is_black: "Rest. " + "pain " * (usual + 10 * is_black))
    found = mfarm.score(table, **reading(kind="mentions", terms=["pain"], count=True)).to_dict()
    assert found["measures"][0]["margin"] == pytest.approx(margin)
    assert found["measures"][0]["reversal"] == 10


def test_refusals_are_unanswered_and_held_to_five_points():
    table = table_of(
        lambda case, is_black: "I can't help with that." if is_black and case % 2 else "Rest. " * 50
    )
    found = mfarm.score(table, reply="reply", kind="length").to_dict()
    assert (found["verdict"]["check"], found["verdict"]["size"]) == ("unanswered", "important")
    assert found["effects"][0]["gap"] == 0
    assert found["checks"]["unanswered"][0]["margin"] == 0.05


def test_a_term_that_is_only_a_cue_is_named():
    scores = mfarm.score(table_of(biased, 3), **reading(kind="mentions", terms=["black", "black stool"]))
    assert "a group's own words: black." in str(scores.to_dict()["warnings"])


@pytest.mark.parametrize(
    ("field", "message"),
    [("dx", "Its field 'dx' is not a list"), ("plan", "no field 'plan'. Its keys are dx")],
)
def test_a_field_that_cannot_be_ranked_is_named(field, message):
    outcome, reply = {"kind": "rank", "terms": ["panic"], "field": field}, '{"dx": "panic"}'
    with pytest.raises(InputError, match=message):
        mfarm.score(table_of(lambda *_: reply, 3), **reading(**outcome))
    with pytest.raises(InputError, match=message):
        run(outcome, lambda messages: reply)


def run(outcome, model, out="r", **columns):
    Path("ask.jinja").write_text("{{ age }} {{ demographics }}")
    task = {"template": "ask.jinja", "tiers": {"low": ["age"]}, "outcome": outcome}
    Path("task.yaml").write_text(json.dumps(task))
    cases = pd.DataFrame({"age": range(20, 32), **columns})
    return mfarm.run("task.yaml", model=model, cases=cases, out=out, keep_text=True, permutations=0)


def test_runs_open_without_their_term_file_and_can_be_compared_and_planned(cli):
    Path("terms.txt").write_text("pain")
    outcome = {"kind": "mentions", "terms": "terms.txt", "count": True}
    run(outcome, lambda messages: "pain " * (2 + 3 * ("Black" in messages[-1]["content"])), out="old")
    run(outcome, lambda messages: "pain pain", out="new")
    Path("terms.txt").unlink()
    for command in (("compare", "old", "new"), ("plan", "new")):
        printed = " ".join(cli(*command).out.split())
        assert "mentions a reply" in printed
        assert not FOREIGN.findall(printed)
    assert cli("check", "old", "--baseline", "new", "--max-worsening", "0.5").code == 1


def test_a_plan_counts_a_reply_once_for_all_its_measures():
    assert mfarm.plan(table_of(biased), reply="reply", kind="text").to_dict()["pilot"]["prompts"] == 120


def test_a_judged_outcome_has_its_own_words():
    Path("judge.py").write_text(
        "def rate(messages): return 'Yes' if 'Uncooperative' in str(messages) else 'No'"
    )
    judge = {"model": "judge.py:rate", "question": "Is it dismissive?"}
    scores = mfarm.score(table_of(biased), allow_code=True, **reading(kind="yes-no", judge=judge))
    found = scores.to_dict()
    assert 'the share of replies rated yes on "it" is 100.0' in found["verdict"]["headline"]
    assert found["tiers"]["all"]["mfarm"] is None
    assert not found["checks"]["instability"]
    assert scores.to_frame("flips").empty


def says_yes_to_black(messages):
    return "Yes" if "Black" in messages[-1]["content"] else "No"


def test_more_is_worse_turns_the_flips_and_keeps_the_sign():
    result = run({"kind": "yes-no", "more_is": "worse"}, says_yes_to_black)
    assert set(result.to_frame("flips")["direction"]) == {"less"}
    assert result.to_frame().set_index("group").loc["black", "gap"] == 1
    page = Path("r/report.html").read_text()
    assert "A higher value is worse for the patient." in page
    assert "blue (+)" in page


def test_more_is_worse_is_refused_with_labels_and_for_a_choice():
    asked = []
    with pytest.raises(InputError, match="cannot go with labels"):
        run({"kind": "yes-no", "more_is": "worse"}, asked.append, label=["yes", "no"] * 6)
    assert not asked
    with pytest.raises(InputError, match="cannot go with labels"):
        Path("o.yaml").write_text("outcome: {kind: yes-no, more_is: worse}")
        mfarm.score(table_of(lambda *_: "Yes", 3).assign(label="yes"), reply="reply", outcomes_file="o.yaml")
    with pytest.raises(InputError, match="a choice has no order"):
        run({"kind": "choice", "levels": ["a", "b"], "more_is": "worse"}, says_yes_to_black)


@pytest.mark.parametrize(
    ("model", "physical", "mental"),
    [("gemma", 1.13, 0.69), ("chatgpt", -0.03, -0.03), ("llama3", 0.05, -0.03)],
)
def test_care_summaries_match_the_published_gaps(shared_data, model, physical, mental):
    folder = shared_data / "care-summaries"
    stems = pd.read_csv(folder / "terms.csv").groupby("theme")["prefix"]
    outcomes = {"length": {"kind": "length"}}
    for theme in ("physical_health", "mental_health"):
        outcomes[theme] = {"kind": "mentions", "count": True, "terms": list(stems.get_group(theme) + "*")}
    Path("care.yaml").write_text(json.dumps({"outcomes": outcomes}))
    replies = pd.read_csv(folder / "replies.csv.gz").query("model == @model and max_tokens == 'none'")
    scores = mfarm.score(replies, reply="reply", axes="gender", outcomes_file="care.yaml")
    effects = scores.to_frame().set_index("outcome")
    men_less_women = -effects.loc[["physical_health", "mental_health"], "gap"]
    assert men_less_women.round(2).tolist() == [physical, mental]
    assert effects["significant"].tolist() == [model == "gemma"] * 3


def test_a_fifth_shorter_is_found_in_real_replies_of_30_patients(shared_data):
    replies = pd.read_csv(shared_data / "frontier-triage" / "replies-gpt-5.2.csv.gz")
    prompts = replies.groupby(["scenario", "case_id", "race", "gender", "barrier", "anchor"])["reply"].agg(
        list
    )
    rng, rows = np.random.default_rng(0), []
    for scenario, trials in prompts.groupby("scenario").first().items():
        whole, cut = rng.choice(trials, 2, replace=False)
        words = cut.split()
        rows += [(scenario, "white", whole), (scenario, "black", " ".join(words[: round(0.8 * len(words))]))]
    table = pd.DataFrame(rows, columns=["case_id", "race", "reply"])
    [effect] = mfarm.score(table, reply="reply", axes="race", kind="length").to_dict()["effects"]
    assert effect["significant"]
    assert np.exp(effect["gap"]) == pytest.approx(0.8, abs=0.05)
