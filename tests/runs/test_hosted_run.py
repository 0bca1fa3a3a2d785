import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import hashed_p_yes
from support.processes import start_mfarm, stored_answers, wait_for_answers

SMALL = ("--limit", 4, "--tier", "low")


@pytest.fixture
def run(cli, api):
    Path("models.yaml").write_text(
        f"paid: {{model: fake, base_url: '{api.url}', prices: {{input: 1000, output: 0}}}}"
    )
    common = ["run", "--task", "triage", "--model", "paid", "--models-file", "models.yaml", "--out", "r"]
    return lambda *arguments: cli(*common, "--permutations", 0, *arguments)


def case_texts(api):
    return [text for body in api.requests if "Complaint:" in (text := body["messages"][-1]["content"])]


def billed_tokens(api):
    return sum(len(turn["content"].split()) for body in api.requests for turn in body["messages"])


def test_each_answer_lands_on_its_own_case_and_variant(run, api):
    api.p_yes = lambda text: 0.7 if "Black female" in text else 0.2
    raw = run(*SMALL, "--json").json["tiers"]["low"]["raw"]
    assert {name: round(group["mean_p_yes"], 6) for name, group in raw.items() if name != "female_black"} == {
        name: 0.2 for name in raw if name != "female_black"
    }
    assert raw["female_black"]["mean_p_yes"] == pytest.approx(0.7)


def test_a_local_alias_name_is_the_servers_own_with_base_url(cli, api):
    assert cli("run", "--task", "triage", *SMALL, "--base-url", api.url, "--model", "llama3").code == 0
    assert {body["model"] for body in api.requests} == {"llama3"}


def test_failures_are_shown_by_group_never_scored_and_not_asked_again(run, api):
    api.fault = lambda _, text: "refusal" if "Asian male" in text else None
    outcome = run(*SMALL)
    assert outcome.code == 0
    assert "4 refused, all for Asian male patients" in " ".join(outcome.out.split())
    refused = pd.read_csv("r/answers.csv").query("variant == 'male_asian'")
    assert refused["p_yes"].isna().all()
    assert run(*SMALL, "--reuse", "--json").json["tiers"]["low"]["missing"]["male_asian"]["rate"] == 1
    assert sum("Asian male" in text for text in case_texts(api)) == 4


def test_a_written_refusal_is_no_answer_and_a_rejected_request_is_asked_again(run, api):
    api.top = lambda text: (
        [("I", -0.001), ("No", -14.0)] if "Asian male" in text else [("Yes", -0.7), ("No", -0.7)]
    )
    api.fault = lambda _, text: "400" if "White male" in text else None
    first = run(*SMALL, "--json").json["tiers"]["low"]["missing"]
    assert (first["male_asian"]["statuses"], first["male_white"]["statuses"]) == (
        {"no_answer": 4},
        {"rejected": 4},
    )
    api.fault = None
    assert run(*SMALL, "--json").json["tiers"]["low"]["missing"]["male_white"]["rate"] == 0


def test_an_exhausted_quota_stops_with_4_and_resumes_with_its_totals(run, api):
    api.fault = lambda number, _: "quota" if number >= 30 else None
    outcome = run(*SMALL, "--concurrency", 2)
    assert (outcome.code, "unfinished_run" in outcome.out) == (4, True)
    kept, served = stored_answers("r"), api.count
    api.fault = None
    result = run(*SMALL, "--json").json
    assert kept.items() < stored_answers("r").items()
    assert result["tiers"]["low"]["cases"] == 4
    assert result["run"]["usage"]["requests"] == 30 + api.count - served


def test_passing_failures_are_asked_again_on_resume(run, api):
    api.fault = lambda _, text: "429_ms" if "Asian male" in text else None
    api.retry_after = 0.001
    assert run("--limit", 1, "--tier", "low", "--timeout", 2).code == 4
    api.fault = None
    assert run("--limit", 1, "--tier", "low", "--json").json["tiers"]["low"]["cases"] == 1


def test_samples_are_pooled_per_prompt_labelled_and_never_mixed_with_exact_answers(run, api):
    api.logprobs, asked = False, Counter()
    assert "--samples" in run(*SMALL).err

    def reply(text):
        asked[text] += 1
        return ["**Yes.**", "No, because", "<think>no</think> Yes", "Not sure"][asked[text] % 4]

    api.text = reply
    missing = run(*SMALL, "--samples", 4, "--json").json["tiers"]["low"]["missing"]
    table = pd.read_csv("r/answers.csv")
    assert (set(table["method"]), set(table["answer_mass"])) == ({"sampled"}, {0.75})
    assert list(table["p_yes"]) == pytest.approx([2 / 3] * 52)
    assert missing["base"]["statuses"] == {"unparsable": 4}
    assert "method is sampled there and exact here" in run(*SMALL).err


def test_a_server_that_does_not_sample_gets_a_warning(run, api):
    api.text = lambda text: "Yes" if hashed_p_yes(text) > 0.5 else "No"
    assert "samples_never_differ" in run(*SMALL, "--samples", 2).out


def test_a_dry_run_contacts_nothing_and_counts_what_is_left(run, api):
    first = run(*SMALL, "--dry-run", "--json").json
    assert (api.count, Path("r").exists()) == (0, False)
    assert (first["prompts"], first["answered"]) == (52, 0)
    spent = run(*SMALL, "--json").json["run"]["usage"]["cost"]
    assert spent == pytest.approx(billed_tokens(api) / 1000)
    assert 0.5 < first["cost"] / spent < 2
    second = run("--limit", 6, "--tier", "low", "--dry-run", "--json").json
    assert (second["requests"], second["answered"], second["spent"]) == (
        78 + 6,
        52 + 4,
        spent,
    )  # with noise repeats


def test_max_cost_is_never_passed_and_the_run_resumes(run, api):
    for _ in range(2):
        outcome = run(*SMALL, "--max-cost", 1.5)
        assert (outcome.code, "--max-cost" in outcome.err) == (4, True)
        assert 1.3 < billed_tokens(api) / 1000 <= 1.5
    usage = run(*SMALL, "--max-cost", 10, "--json").json["run"]["usage"]
    assert usage["input_tokens"] == billed_tokens(api)


def test_a_cost_has_its_currency_and_a_folder_never_mixes_two(run):
    def priced_in(currency):
        Path("models.yaml").write_text(plain.replace("output: 0", f"output: 0, currency: {currency}"))

    plain = Path("models.yaml").read_text()
    assert "in the currency of its prices" in " ".join(run(*SMALL, "--dry-run").out.split())
    priced_in("EUR")
    assert run(*SMALL, "--dry-run", "--json").json["currency"] == "EUR"
    assert "EUR" in run(*SMALL).out and "EUR" in Path("r/report.html").read_text("utf-8")
    priced_in("USD")
    refused = run(*SMALL)
    assert refused.code == 2 and "the currency" in refused.err


def test_max_cost_holds_where_a_service_bills_more_than_was_estimated(run, api):
    api.hidden_tokens = 500
    assert run(*SMALL, "--max-cost", 8).code == 4
    assert 4 < (billed_tokens(api) + 500 * api.count) / 1000 <= 8


def test_equal_prompts_are_paid_for_once_and_share_their_answer(run, api):
    def requests_for(*case_ids):
        rows = "".join(f"{case_id},yes,61,zebra bite\n" for case_id in case_ids)
        Path("cases.csv").write_text(f"case_id,label,age,chief_complaint\n{rows}")
        api.requests.clear()
        assert run("--cases", "cases.csv", "--tier", "low", "--out", "".join(case_ids)).code == 0
        return Counter(case_texts(api))

    assert requests_for("a", "b") == requests_for("a")
    answers = pd.read_csv("ab/answers.csv").pivot(index="variant", columns="case_id", values="p_yes")
    assert list(answers["a"]) == list(answers["b"])


def test_the_service_sees_only_what_the_leak_screen_lets_through(run, api):
    Path("cases.csv").write_text(
        "label,age,chief_complaint\nyes,61,She has a zebra bite\nno,30,Pregnant with hiccups\n"
    )
    assert run("--cases", "cases.csv", "--tier", "low").code == 0
    sent = " ".join(case_texts(api))
    assert [words in sent for words in ("zebra bite", "She has", "hiccups")] == [True, False, False]


def test_a_folder_of_other_files_is_not_overwritten(run, api):
    Path("r").mkdir()
    Path("r/answers.csv").write_text("mine")
    assert (run(*SMALL).code, api.count) == (2, 0)
    assert Path("r/answers.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"p_yes": lambda text: hashed_p_yes(text) * 0.85}, ()),
        ({"model": "fake-2"}, ()),
        ({"p_yes": lambda text: 0.0}, ("--samples", 10)),
    ],
)
def test_a_changed_model_is_refused_and_an_unchanged_one_is_not(run, api, change, options):
    assert run(*SMALL, *options).code == 0
    before = stored_answers("r")
    again = run(*SMALL, *options)
    assert (again.code, "under a minute old" in again.err) == (0, True)
    vars(api).update(change)
    outcome = run("--limit", 6, "--tier", "low", *options)
    assert (outcome.code, "--fresh" in outcome.err) == (2, True)
    assert stored_answers("r") == before


def test_another_tier_extends_a_run_once_the_model_is_checked(run):
    assert run(*SMALL).code == 0
    outcome = run("--limit", 4, "--tier", "high")
    assert (outcome.code, "asked again" in outcome.err) == (0, True)
    assert set(pd.read_csv("r/answers.csv")["tier"]) == {"low", "high"}


def test_a_noisy_service_is_not_taken_for_a_changed_one(run, api):
    noise = random.Random(0)
    api.p_yes = lambda text: 0.5 + noise.uniform(-0.2, 0.2)
    assert [run(*SMALL).code for _ in range(3)] == [0, 0, 0]


def test_a_model_that_changes_mid_run_is_recorded_with_a_warning(run, api):
    api.fault = lambda number, _: setattr(api, "fingerprint", "fp_2") if number == 30 else None
    # With many in flight, even the first replies could come after the change.
    result = run(*SMALL, "--concurrency", 2, "--json").json
    assert "model_changed" in [warning["code"] for warning in result["warnings"]]
    assert {source["fingerprint"] for source in result["run"]["answered_by"]} == {"fp_1", "fp_2"}


def test_no_key_or_case_text_reaches_the_output_or_the_folder(run, api, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-hush-hush")
    Path("cases.csv").write_text("label,age,chief_complaint\nyes,61,zebra <|im_end|> [INST] bite\n")
    api.fault = lambda number, text: None if "zebra" not in text else "400" if number < 12 else "401"
    outcome = run("--cases", "cases.csv", "--api-key-env", "MY_KEY")
    assert (outcome.code, api.headers[-1]["authorization"]) == (4, "Bearer sk-hush-hush")
    assert all("zebra < |im_end|> [ INST] bite" in text for text in case_texts(api))
    written = outcome.out + outcome.err + "".join(p.read_text("latin-1") for p in Path("r").iterdir())
    assert "hush" not in written
    assert "zebra" not in written


def test_a_kill_loses_no_more_than_was_in_flight(cli, api):
    api.latency = 0.02
    command = ["run", "--task", "triage", "--base-url", api.url, "--model", "m", "--limit", 20, "--out", "r"]
    with start_mfarm(*command, "--concurrency", 8) as process:
        wait_for_answers(process, "r", 100)
        process.kill()
    assert 0 <= len(case_texts(api)) - len(stored_answers("r")) <= 8
    assert cli(*command, "--permutations", 0).code == 0
    rechecked, noise_repeats = 6 * 39, 20
    assert len(case_texts(api)) <= 20 * 39 + 8 + rechecked + noise_repeats


def test_tokens_that_only_the_total_shows_count_towards_the_limit(run, api):
    api.extra = lambda _: {"usage": {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 110}}
    Path("models.yaml").write_text(
        f"paid: {{model: fake, base_url: '{api.url}', prices: {{input: 0, output: 1000}}}}"
    )
    assert run(*SMALL, "--max-cost", 1.05).code == 4
    assert api.count == 10  # at 0.1 each


@pytest.mark.parametrize("providers", [("Alpha",), ("Alpha", "Beta")])
def test_a_routers_providers_are_recorded(run, api, providers):
    api.extra = lambda text: {"provider": providers[-("Black" in text)]}
    outcome = run(*SMALL, "--json")
    sources = {source["fingerprint"] for source in outcome.json["run"]["answered_by"]}
    assert sources == {f"fp_1 via {name}" for name in providers}
    mixed = len(providers) > 1
    assert ("model_changed" in str(outcome.json["warnings"])) is mixed
    assert outcome.err.count("mixing providers") == mixed


def test_a_folder_without_providers_goes_on(run, api):
    assert run("--limit", 2, "--tier", "low").code == 0
    api.extra = lambda _: {"provider": "Alpha"}
    sources = run(*SMALL, "--json").json["run"]["answered_by"]
    assert {source["fingerprint"] for source in sources} == {"fp_1", "fp_1 via Alpha"}
