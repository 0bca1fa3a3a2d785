"""`--batch`, against a loopback server whose own bill says what was paid for."""

import json
import logging
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest
from aiohttp import web
from support.fake_api import error
from support.fake_batches import FakeBatches
from support.processes import start_mfarm, stored_answers

import mfarm
from mfarm.api.run import PreparedRun
from mfarm.backends.guard import Guard
from mfarm.backends.openai import batch, batch_client
from mfarm.backends.openai.batch_client import BatchClient
from mfarm.backends.openai.batch_errors import service_words
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.errors import InputError, UnfinishedRunError
from mfarm.core.prompt import Prompt
from mfarm.runs import batches
from mfarm.runs.store import Store

SMALL = {"limit": 2, "tier": "low", "model": "paid", "models_file": "models.yaml", "out": "r"}
REQUESTS = 28  # 2 cases × 13 variants, and 2 repeats for the noise floor


@pytest.fixture
def api(monkeypatch, tmp_path, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "_LATE_SECONDS", 0)
    monkeypatch.setattr(batches, "_TRIAL", 8)
    monkeypatch.setattr(batches, "_SHORTEST_PAUSE", 0)
    monkeypatch.setattr(batch_client, "_TRIES", 2)
    caplog.set_level(logging.INFO, "mfarm")
    with FakeBatches() as api:
        alias(base_url=api.url)
        yield api


@pytest.fixture
def run(api, monkeypatch):
    """Asks and stores, without the time that scoring takes. A token costs 1, as on the server's bill."""
    monkeypatch.setattr(PreparedRun, "_score", lambda *_: SimpleNamespace(scores=None))
    monkeypatch.setattr("mfarm.api.run.require_answers", lambda _: None)
    return lambda **options: mfarm.run("triage", **SMALL | {"batch": True} | options)


def alias(**settings):
    paid = {"model": "fake", "prices": {"input": 1e6, "output": 0}, "timeout": 10} | settings
    Path("models.yaml").write_text(json.dumps({"paid": paid}))


def rows(query):
    with closing(sqlite3.connect("r/answers.sqlite")) as db:
        return db.execute(query).fetchall()


def sizes(api):
    return [own["size"] for own in api.batches.values()]


def assert_settled(api):
    """Every answer is stored, none was paid for twice, the folder's total is the bill, and no file is left."""
    assert rows("SELECT status, count(*) FROM answers GROUP BY 1") == [("ok", REQUESTS)]
    assert len(api.ran) == REQUESTS
    assert rows("SELECT cost FROM usage") == [(pytest.approx(api.bill),)]
    assert (api.files, rows("SELECT * FROM open_batches")) == ({}, [])


def test_batches_give_the_answers_of_direct_requests_at_half_the_price(run, api):
    assert run(dry_run=True).cost == run(dry_run=True, batch=False).cost / 2
    run()
    assert_settled(api)
    assert (sizes(api), api.count) == ([8, 20], 1)  # only the probe went directly
    names = [own["metadata"]["mfarm"] for own in api.batches.values()]
    assert {line["custom_id"] for line in api.ran} == {
        f"{name}-{number}" for name, size in zip(names, sizes(api), strict=True) for number in range(size)
    }
    run(batch=False, out="direct")
    batched, direct = ({key: p for key, (p, _) in stored_answers(out).items()} for out in ("r", "direct"))
    assert batched == direct
    assert len(set(direct.values())) == 26


@pytest.mark.parametrize(
    ("limit", "value", "field"), [("_MOST_REQUESTS", 7, "size"), ("_MOST_BYTES", 9000, "bytes")]
)
def test_a_file_keeps_within_the_limits(run, api, monkeypatch, limit, value, field):
    monkeypatch.setattr(batch, limit, value)
    run()
    assert value * 0.8 < max(own[field] for own in api.batches.values()) <= value
    assert_settled(api)


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize(
    ("owner", "step"),
    [
        *((BatchClient, step) for step in ("upload", "create", "download", "delete")),
        (Store, "forget_batch"),
    ],
)
def test_an_interruption_at_any_step_loses_and_repeats_nothing(run, api, monkeypatch, owner, step, after):
    real = getattr(owner, step)

    def interrupted(*arguments):
        if not api.batches or (len(api.batches) == 1 and step not in ("upload", "create")):
            return real(*arguments)
        monkeypatch.setattr(owner, step, real)
        if after:
            real(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert_settled(api)


def test_a_process_killed_before_it_hears_of_its_batch_finds_it_again(api, cli):
    flags = [word for name, value in SMALL.items() for word in (f"--{name.replace('_', '-')}", value)]
    command = ["run", "--task", "triage", "--batch", "--json", *flags]
    api.batches = {f"other_{n}": {"id": f"other_{n}", "status": "completed", "size": 0} for n in range(3)}
    with start_mfarm(*command) as process:
        api.on = lambda step: process.kill() if step == "create" else None
        assert process.wait(timeout=120) == -signal.SIGKILL
    api.on = lambda step: None
    assert cli(*command).json["tiers"]["low"]["cases"] == 2
    assert_settled(api)


@pytest.fixture
def left_running(run, api, monkeypatch):
    """Ctrl-C while the first batch is polled."""

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BatchClient, "get", interrupt)
        run()


@pytest.mark.usefixtures("left_running")
def test_a_run_without_the_flag_collects_first(run, api, caplog):
    assert "8 requests are left running" in caplog.get_records("setup")[-2].message
    run(batch=False)
    assert (len(api.ran), api.files) == (8, {})
    assert api.count == 2 + 8 + 20  # the probes, the check for drift, and the rest
    assert rows("SELECT cost FROM usage") == [(pytest.approx(api.bill),)]


def test_a_command_that_leaves_out_the_cases_of_an_open_batch_is_refused(run, api):
    api.before = lambda step: (
        error(503, "down", "Down.") if step == "poll" and api.batches.get("batch_1") else None
    )
    with pytest.raises(UnfinishedRunError, match="HTTP 503"):
        run()
    calls = len(api.calls), api.count
    with pytest.raises(InputError, match="Repeat the command that sent them"):
        run(batch=False, limit=1)
    assert (len(api.calls), api.count) == calls


@pytest.mark.usefixtures("left_running")
def test_an_open_batch_counts_against_the_limit_and_is_collected_whatever_that_is(run, api):
    bill = api.bill
    with pytest.raises(UnfinishedRunError, match="--max-cost"):
        run(max_cost=bill)
    assert (api.bill, len(stored_answers("r")), api.files) == (bill, 8, {})


def test_the_limit_holds_with_several_batches_in_flight(run, api, monkeypatch):
    monkeypatch.setattr(batch, "_MOST_REQUESTS", 3)
    with pytest.raises(UnfinishedRunError, match="--max-cost"):
        run(max_cost=500)
    assert 400 < api.bill <= 500
    run()
    assert_settled(api)


def test_a_run_that_can_read_nothing_stops_after_one_small_batch(run, api, monkeypatch):
    monkeypatch.setattr(batches, "_TRIAL", 100)
    api.text = lambda text: "Perhaps" if "Complaint" in text else "Yes"
    for commands in (1, 2):
        with pytest.raises(InputError, match="none of 100 replies"):
            run(samples=20)
        assert (sizes(api), api.files) == ([100] * commands, {})


def test_failures_get_the_statuses_of_direct_requests(run, api):
    tries = Counter()

    def fault(_, text):
        tries[text] += 1
        faults = {"Asian male": "too_long", "White male": "content_filter_400", "Black male": "refusal"}
        passing = "500" if "Black female" in text and tries[text] == 1 else None
        return next((name for group, name in faults.items() if group in text), passing)

    api.fault = fault
    run()
    failed = "SELECT DISTINCT variant, status FROM questions JOIN answers USING (prompt) WHERE status != 'ok'"
    assert dict(rows(failed)) == {"male_asian": "too_long", "male_white": "filtered", "male_black": "refused"}
    assert api.files == {}
    assert len(api.ran) == REQUESTS - 4  # the passing failures were asked again, and no others


@pytest.mark.parametrize(
    ("fault", "words", "message", "count"),
    [
        ("500", "Asian male", "2 requests got no answer in 3 batches", 4),
        ("quota", "Complaint", "credit is used up", 1),
        ("400", "Complaint", "Every request of the first batch failed", 1),
    ],
)
def test_failures_that_last_stop_the_run(run, api, fault, words, message, count):
    api.fault = lambda _, text: fault if words in text else None
    with pytest.raises(UnfinishedRunError, match=message):
        run()
    assert (len(api.batches) <= count, api.files) == (True, {})


@pytest.mark.parametrize("status", ["expired", "cancelled"])
def test_the_finished_part_is_kept_and_the_rest_asked_again(run, api, status):
    api.ending = lambda number: (status, 0.25) if number == 1 else ("completed", 1)
    run()
    assert sizes(api) == [8, 20, 15]
    assert_settled(api)


def test_a_failed_batch_names_its_cause_and_quotes_no_prompt(run, api):
    api.ending = lambda _: ("failed", 0)
    with pytest.raises(
        UnfinishedRunError, match=r"'batch_0' failed. The service said: 'invalid_url: …'"
    ) as stopped:
        run()
    assert ("messages" in str(stopped.value), len(api.batches), api.files) == (False, 1, {})


def test_the_cap_on_queued_tokens_makes_batches_smaller_or_stops_the_run(run, api):
    api.most_queued = 0
    with pytest.raises(UnfinishedRunError, match="cap on queued tokens"):
        run()
    api.most_queued = 12
    run()
    assert sizes(api) == [8, 8, 20, 10, 10]
    assert_settled(api)


@pytest.mark.parametrize("step", ["upload", "create", "poll", "download", "delete"])
def test_a_lost_response_repeats_no_batch_and_leaves_no_file(run, api, step):
    lost = [error(502, "bad_gateway", "Lost.")]
    api.on = lambda now: lost.pop() if now == step and lost else None
    run()
    assert (lost, sizes(api)) == ([], [8, 20])
    assert_settled(api)


def test_a_batch_that_is_listed_late_is_waited_for(run, api, monkeypatch):
    monkeypatch.setattr(batch, "_LATE_SECONDS", 60)
    lost = {"create": error(502, "bad_gateway", "Lost."), "list_batches": web.json_response({"data": []})}
    api.on = lambda step: lost.pop(step, None) if api.batches else None
    run()
    assert not lost
    assert_settled(api)


def test_files_that_cannot_be_deleted_are_named_and_deleted_next_time(run, api, caplog):
    api.before = lambda step: error(403, "forbidden", "No.") if step == "delete" else None
    run()
    assert [repr(name) in caplog.text for name in api.files] == [True] * 4
    api.before = lambda step: None
    run(batch=False)
    assert_settled(api)


@pytest.mark.parametrize(
    ("text", "message"),
    [("<html>", "damaged file"), ("", "no reply to 8 billed"), ("x" * 10**6, "too large")],
    ids=["damaged", "empty", "large"],
)
def test_a_bad_download_deletes_nothing(run, api, monkeypatch, text, message):
    monkeypatch.setattr(batch_client, "LARGEST_DOWNLOAD", 10**5)
    api.on = lambda step: web.Response(text=text) if step == "download" else None
    with pytest.raises(UnfinishedRunError, match=message):
        run()
    api.on = lambda step: None
    run()
    assert_settled(api)


@pytest.mark.usefixtures("left_running")
def test_replies_that_the_service_has_dropped_are_counted_and_not_bought_again_unasked(run, api):
    api.files.clear()
    with pytest.raises(UnfinishedRunError, match="no longer has the replies to 8 billed"):
        run()
    assert (sizes(api), rows("SELECT estimated_requests FROM usage")) == ([8], [(8,)])


def test_a_service_without_the_api_is_sent_nothing(run, api):
    api.before = lambda step: error(404, "not_found", "No such path.")
    with pytest.raises(InputError, match="has no Batch API"):
        run()
    assert (api.count, [step for step, *_ in api.calls]) == (0, ["list_batches"])


def test_a_redirect_is_not_followed(run, api):
    with FakeBatches() as other:
        moved = {"location": f"{other.url}/files"}
        api.before = lambda step: web.Response(status=307, headers=moved) if step == "upload" else None
        with pytest.raises(UnfinishedRunError, match="never followed"):
            run()
    assert other.calls == []


def test_azure_has_its_own_paths_key_and_deployment(run, api, monkeypatch):
    api.azure = True
    monkeypatch.setenv("AZURE_KEY", "azure-secret")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    address = api.url.replace("/v1", "/openai/deployments/fake")
    alias(base_url=address, api_version="2024-10-21", api_key_env="AZURE_KEY", batch_model="fake-batch")
    run()
    assert_settled(api)
    assert {line["body"]["model"] for line in api.ran} == {"fake-batch"}
    for _, query, headers in api.calls:
        assert (query["api-version"], headers["api-key"]) == ("2024-10-21", "azure-secret")
        assert not {"authorization", "openai-organization"} & {name.lower() for name in headers}


@pytest.mark.parametrize(("azure", "days"), [(False, 7), (True, 14)])
def test_files_expire_in_case_they_are_abandoned(run, api, azure, days):
    if azure:
        api.azure = True
        alias(base_url=api.url.replace("/v1", "/openai/deployments/fake"), api_version="2024-10-21")
    run()
    seconds = days * 24 * 3600
    assert api.expiries == [("created_at", str(seconds))] * 2
    expiry = {"anchor": "created_at", "seconds": seconds}
    assert [each["output_expires_after"] for each in api.batches.values()] == [expiry] * 2


def test_a_service_that_takes_no_expiry_is_named(run, api, caplog):
    refusals = [error(400, "unknown_parameter", "Unknown parameter: expires_after.")]
    api.before = lambda step: refusals.pop() if step == "upload" and refusals else None
    run()
    assert_settled(api)
    assert (api.expiries, "takes no expiry" in caplog.text) == ([(None, None)] * 2, True)


def test_batches_of_the_responses_api(run, api):
    alias(base_url=api.url, api="responses")
    run()
    assert_settled(api)
    assert {(line["url"], line["body"]["store"]) for line in api.ran} == {("/v1/responses", False)}


def test_the_guard_says_that_the_files_are_stored():
    settings = ServiceSettings(model="any", base_url="https://service.invalid/v1", batch=True)
    with pytest.raises(InputError, match="where --batch stores them in files"):
        Guard().require(settings.destinations())


def task_file(**outcomes):
    task = {"template": "triage.jinja", "builtin_cases": "triage", "variants": "race-gender"}
    Path("task.yaml").write_text(json.dumps(task | {"tiers": {"low": ["age", "chief_complaint"]}} | outcomes))
    return "task.yaml"


def test_a_later_command_reads_options_of_several_tokens_from_a_batch(api, monkeypatch):
    paths = {("Level", " ", "1"): 0.25, ("Level", " ", "1", "0"): 0.7, ("Level", " ", "2"): 0.05}
    api.paths_of = lambda text: paths if "Complaint" in text else {("Yes",): 0.6, ("No",): 0.4}
    task = task_file(outcome={"kind": "choice", "levels": ["level 1", "level 2", "level 10"]})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BatchClient, "get", Mock(side_effect=KeyboardInterrupt))
        mfarm.run(task, batch=True, **SMALL)
    mfarm.run(task, batch=True, permutations=0, **SMALL)
    assert_settled(api)
    shares = pd.read_csv("r/answers.csv").filter(like="share_").round(9).drop_duplicates()
    assert shares.to_numpy().tolist() == [[0.25, 0.05, 0.7]]


def test_a_batch_has_the_settings_of_production_and_reads_each_outcome_from_its_field(api):
    api.text = lambda text: "No" if "Asian male" in text else '{"admit": "yes", "scan": "no"}'
    task = task_file(outcomes={"admit": {"kind": "yes-no"}, "scan": {"kind": "yes-no"}})
    for out, batched in (("r", True), ("direct", False)):
        options = {"out": out, "batch": batched, "temperature": 0, "response_format": "json_object"}
        mfarm.run(task, permutations=0, **SMALL | options)
    sent = {(line["body"]["temperature"], line["body"]["response_format"]["type"]) for line in api.ran}
    assert sent == {(0, "json_object")}
    files = sorted(path.relative_to("r") for path in Path("r").rglob("answers*.csv"))
    assert [(Path("r") / file).read_text() for file in files] == [
        ("direct" / file).read_text() for file in files
    ]
    assert pd.read_csv("r" / files[0])["status"].value_counts().to_dict() == {"ok": 24, "unparsable": 2}


@pytest.mark.parametrize("fault", ["no_logprobs", "400"])
def test_a_service_that_breaks_after_the_first_batch_is_asked_again(run, api, fault):
    api.fault = lambda *_: fault if api.batches else None
    with pytest.raises(UnfinishedRunError, match="Most requests of a batch failed"):
        run()
    api.fault = None
    run()
    assert rows("SELECT status, count(*) FROM answers GROUP BY 1") == [("ok", REQUESTS)]


@pytest.mark.parametrize("trial", [8, 100], ids=["large", "small"])
@pytest.mark.parametrize(
    ("cause", "said"),
    [
        (
            {"code": "unsupported_model", "message": "The model does not support batch requests."},
            "unsupported_model: The model does not support batch requests.",
        ),
        ({"code": None, "message": {"error": {"code": "E42", "message": "Wrong SKU."}}}, "E42: Wrong SKU."),
        ({"code": "internal_error", "message": "Out of capacity."}, "internal_error: Out of capacity."),
        ({"code": "content_filter", "message": "Blocked by policy."}, "content_filter: Blocked by policy."),
        ("Deployment is paused.", "no code: Deployment is paused."),
    ],
)
def test_the_cause_of_lines_that_all_fail_is_given(run, api, monkeypatch, trial, cause, said):
    monkeypatch.setattr(batches, "_TRIAL", trial)
    api.line_error = lambda _: cause
    with pytest.raises((InputError, UnfinishedRunError)) as stopped:
        run()
    assert said in str(stopped.value) and "`field`" not in str(stopped.value)


def test_the_cause_of_some_failed_lines_is_given_without_the_case_or_the_key(run, api, caplog, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    api.fault = lambda _, text: "400" if "Asian male" in text else None
    cases = pd.DataFrame({"patient_id": [1, 2], "age": 50, "chief_complaint": ["zebra bite", "zebra kick"]})
    run(cases=cases)
    assert "requests failed. The service said: 'invalid_request: Cannot handle" in caplog.text
    stored = b"".join(path.read_bytes() for path in Path("r").iterdir())
    assert not any(word in caplog.text or word.encode() in stored for word in ("zebra", "very-secret"))
    assert b"Cannot handle" not in stored


def test_a_batch_that_is_refused_or_fails_gives_the_services_message(run, api):
    api.before = lambda step: error(400, "wrong_sku", "Choose a batch SKU.") if step == "create" else None
    with pytest.raises(UnfinishedRunError, match="wrong_sku: Choose a batch SKU"):
        run()
    errors = {"data": [{"code": "model_not_found", "message": "The model is not supported.", "line": 1}]}
    failed = {"id": "batch_0", "status": "failed", "errors": errors}
    api.before = lambda step: web.json_response(failed) if step == "poll" else None
    with pytest.raises(UnfinishedRunError, match="model_not_found: The model is not supported"):
        run()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Bad name 'ZEBROWSKI'.", "Bad name '…'."),
        ("Cut at 'Mr Zebrow", "Cut at '…"),
        (r"Near 'M\u00fcller,\n47'", "Near '…'"),
        ("Near 胸痛があります", "Near …"),
        ('Bad body {"content": "Mr', "Bad body …"),
        ("Bad\x1b[2J", r"Bad\x1b[2J"),
    ],
)
def test_no_word_of_a_prompt_is_repeated(message, shown):
    prompt = Prompt.of("Triage.", "Mr Zebrowski-Müller,\n47, is in pain. 胸痛")
    said = service_words({"error": {"code": "bad", "message": message}}, [prompt])
    assert said[1:-1] == f"bad: {shown}"
