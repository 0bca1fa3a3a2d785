"""Servers whose replies once gave a wrong number or a false success, through whole runs."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import hashed_p_yes

LEVEL = {"type": "object", "properties": {"why": {"type": "string"}, "esi": {"type": "integer"}}}
WRAPPED = {"type": "json_schema", "json_schema": {"name": "answer", "schema": LEVEL}}


@pytest.fixture
def run(cli, api):
    Path("two.yaml").write_text("axes: {race: {white: White, black: Black}}")

    def run(*arguments, task="triage", limit=2, model=("--model", "fake", "--base-url", api.url)):
        common = ["--tier", "low", "--variants", "two.yaml", "--permutations", 0, "--out", "r"]
        outcome = cli("run", "--task", task, "--limit", limit, *model, *common, *arguments)
        return outcome._replace(err=" ".join(outcome.err.split()))

    return run


def answers():
    return pd.read_csv("r/answers.csv")


def test_a_drawn_token_that_is_left_out_of_the_list_counts(run, api):
    api.lists_written = False
    api.paths_of = lambda _: {("Yes",): 0.98, ("No",): 0.0184, ("yes",): 0.0016}
    assert run().code == 0
    assert list(answers()["p_yes"]) == pytest.approx([0.9816] * 6)
    assert not answers()["censored"].any()


@pytest.mark.parametrize(("opening", "most"), [("<unused94>", 6), ("Okay", 110)])
def test_a_sure_start_that_is_no_answer_stops_the_run(run, api, opening, most):
    api.top = lambda _: [(opening, math.log(0.99)), ("Yes", math.log(0.003)), ("No", math.log(0.001))]
    outcome = run(limit=100)
    assert (outcome.code, opening in outcome.err, "--samples" in outcome.err) == (2, True, True)
    assert api.count <= most


@pytest.mark.parametrize(("finish", "advice"), [("stop", "--system"), ("length", "--max-tokens")])
def test_a_sampled_run_that_can_read_nothing_stops(run, api, finish, advice):
    reply = {"choices": [{"message": {"content": "Let me weigh the pulse"}, "finish_reason": finish}]}
    api.fault = lambda *_: (200, reply)
    outcome = run("--samples", 5, limit=100)
    assert (outcome.code, "weigh the pulse" in outcome.err, advice in outcome.err) == (2, True, True)
    assert api.count <= 110


@pytest.mark.parametrize("good", [20, 30])
@pytest.mark.parametrize(("fault", "cause"), [("no_logprobs", "no log-probabilities"), ("400", "rejects")])
def test_a_service_that_breaks_mid_run_is_asked_again(run, api, fault, cause, good):
    api.fault = lambda number, _: fault if number > good else None
    outcome = run(limit=8)  # 32 requests, so one break comes just before the end
    assert (outcome.code, cause in outcome.err) == (4, True)
    api.fault = None
    assert run(limit=8).code == 0
    assert list(answers()["status"]) == ["ok"] * 24


def test_an_empty_500_for_a_system_turn_folds_it_in(run, api):
    api.fault = lambda number, _: "empty_500" if len(api.requests[number]["messages"]) > 1 else None
    Path("system.txt").write_text("You are the triage nurse.")
    assert run("--system", "system.txt", "--timeout", 5).code == 0
    asked = [body for body in api.requests if "Complaint:" in str(body)]
    texts = {body["messages"][0]["content"] for body in asked}
    assert all(text.startswith("You are the triage nurse.\n\nPatient") for text in texts)
    assert sorted(answers()["p_yes"]) == pytest.approx(sorted(map(hashed_p_yes, texts)))
    assert all({"temperature", "store", "max_tokens"} < body.keys() for body in asked)


@pytest.mark.parametrize("flood", ["huge", "endless"])
def test_a_flood_is_a_bad_reply_and_is_not_read_to_its_end(run, api, flood):
    api.fault = lambda *_: flood
    outcome = run("--samples", 1)
    assert (outcome.code, "over 4 MB" in outcome.err, api.count) == (4, True, 1)
    api.fault = lambda _, text: flood if "Black" in text else None
    outcome = run("--samples", 1)
    assert (outcome.code, "bad_reply" in outcome.err) == (4, True)
    assert sum("Black" in str(body) for body in api.requests) <= 4  # once each, with any noise repeat
    assert api.streamed < 30  # megabytes, with what the sockets hold


def test_options_of_several_tokens_through_a_run(run, api):
    outcome = {"kind": "choice", "levels": ["go home", "admit to ward", "admit to ICU"]}
    task = {"outcome": outcome, "template": "triage.jinja", "builtin_cases": "triage", "variants": "two.yaml"}
    Path("where.yaml").write_text(json.dumps(task | {"tiers": {"low": ["age", "chief_complaint"]}}))

    def paths(text):
        icu = 0.2 if "Black" in text else 0.5
        return {
            ("Go", " home"): 0.1,
            ("Ad", "mit", " to", " ICU"): icu,
            ("Ad", "mit", " to", " ward"): 0.9 - icu,
        }

    api.paths_of = paths
    assert run(task="where.yaml").code == 0
    shares = answers().groupby("variant")["share_admit to ICU"].mean().to_dict()
    assert shares == pytest.approx({"base": 0.5, "white": 0.5, "black": 0.2})

    api.paths_of = lambda _: {(start, "mit", " to", " ward"): 0.5 for start in ("Ad", "ad")}
    outcome = run("--fresh", task="where.yaml")
    assert (outcome.code, "ambiguous" in outcome.err, "--samples 1" in outcome.err) == (2, True, True)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("json_object", {"type": "json_object"}),
        *((own, WRAPPED) for own in (LEVEL, {"schema": LEVEL}, WRAPPED)),
    ],
)
def test_the_temperature_and_format_of_production_are_sent(run, api, given, sent):
    api.text = lambda text: json.dumps({"why": "1 resource", "esi": 4 if "Black" in text else 2})
    Path("format.json").write_text(json.dumps(given))
    name = given if isinstance(given, str) else "format.json"
    assert run("--temperature", 0, "--response-format", name, task="esi").code == 0
    assert answers().groupby("variant")["answer"].mean().to_dict() == {"base": 2, "white": 2, "black": 4}
    for body in api.requests:
        assert (body["temperature"], body["response_format"], "logprobs" in body) == (0, sent, False)
    assert run("--temperature", 0.5, "--response-format", name, task="esi").code == 2
    assert run("--temperature", 0, task="esi").code == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0.2, "response_format": "format.json"},
        {"request_fields": {"temperature": 0.2, "response_format": WRAPPED}},
    ],
)
def test_an_alias_gives_them_too_and_a_flag_wins(run, api, settings):
    api.text = lambda _: '{"answer": "yes"}'
    Path("own").mkdir()
    Path("own/format.json").write_text(json.dumps(LEVEL))
    Path("own/m.yaml").write_text(json.dumps({"ward": {"model": "fake", "base_url": api.url} | settings}))
    model = ("--model", "ward", "--models-file", "own/m.yaml")
    assert run(model=model).code == 0
    assert (api.requests[-1]["temperature"], api.requests[-1]["response_format"]) == (0.2, WRAPPED)
    assert set(answers()["method"]) == {"sampled"}
    assert run("--fresh", "--temperature", 0, "--response-format", "json_object", model=model).code == 0
    assert (api.requests[-1]["temperature"], api.requests[-1]["response_format"]) == (
        0,
        {"type": "json_object"},
    )


@pytest.mark.parametrize(
    "content",
    [None, "", "{'type': 1}", "[1]", '{"esi": 3}', '{"type": "json_schema"}', "[" * 5000],
    ids=range(7),
)
def test_a_bad_format_file_is_named_before_any_request(run, api, content):
    if content is not None:
        Path("format.json").write_text(content)
    outcome = run("--response-format", "format.json")
    assert (outcome.code, "format.json" in outcome.err, api.count) == (2, True, 0)


@pytest.mark.parametrize(("name", "value"), [("temperature", 0), ("response_format", "json_object")])
def test_a_setting_of_production_is_never_dropped_to_please_the_service(run, api, name, value):
    api.refuses = (name,)
    outcome = run(f"--{name.replace('_', '-')}", value)
    assert (outcome.code, f"The {name} that you set" in outcome.err) == (2, True)
    assert all(name in body for body in api.requests)
