"""A run that two models answered is told from one that a single model did."""

import random
from pathlib import Path

import pytest
from support.fake_api import FakeApi, hashed_p_yes
from support.stored import is_blend

import mfarm
from mfarm.runs.answerers import was_replaced


def audit(api, **options):
    usual = {"tier": "low", "limit": 20, "permutations": 0}
    mfarm.run("triage", model="fake", base_url=api.url, out="r", **usual | options)


@pytest.fixture
def api(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with FakeApi() as api:
        yield api


def with_gap(text):
    return max(0.01, hashed_p_yes(text) - 0.1 * ("Black" in text))


def changing(api, request, **change):
    api.fault = lambda number, _: vars(api).update(change) if number == request else None


@pytest.mark.parametrize("label", [{"model": "fake-2"}, {"fingerprint": "fp_2"}, {}])
def test_a_service_that_gains_a_gap_late_in_a_run_is_a_blend(api, label):
    changing(api, 235, p_yes=with_gap, **label)  # of 281
    audit(api)
    assert is_blend("r")


def test_a_service_that_changes_during_an_extension_is_a_blend(api):
    audit(api)
    changing(api, api.count + 250, p_yes=with_gap)  # after the check of 12 cases
    audit(api, limit=30)
    assert is_blend("r")


def test_an_unchanged_service_is_asked_no_more_than_the_noise_floor(api):
    audit(api)
    assert (is_blend("r"), api.count) == (False, 1 + 20 * 13 + 20)


def test_an_unchanged_service_may_jitter_and_take_turns_with_fingerprints(api):
    chance = random.Random(0)
    api.p_yes = lambda text: hashed_p_yes(text) + chance.uniform(-0.02, 0.02)
    api.extra = lambda _: {"system_fingerprint": chance.choice(["fp_1", "fp_1", "fp_2", "fp_3"])}
    audit(api, concurrency=1)
    assert (is_blend("r"), api.count) == (False, 1 + 20 * 13 + 4 * 20)


@pytest.mark.parametrize(("providers", "blend"), [(["Alpha"], False), (["Alpha", "Beta"], True)])
def test_a_routers_providers_are_different_models(api, providers, blend):
    api.extra = lambda text: {"provider": providers[-("Black" in text)]}
    audit(api, limit=4)
    assert is_blend("r") is blend


def test_a_function_that_changes_in_mid_run_is_a_blend(api):
    calls = []

    def assistant(messages):
        calls.append(messages)
        return "Yes" if len(calls) < 200 else "No"

    mfarm.run("triage", model=assistant, tier="low", limit=20, permutations=0, out=Path("r"))
    assert is_blend("r")


@pytest.mark.parametrize(
    "fingerprints",
    [
        "a" * 2200 + "b" * 420,
        "a" * 3 + "b" * 2000,
        "a" * 2000 + "b" * 3,
        "ab" * 500 + "cd" * 500,
        "a" * 1000 + "ab" * 200 + "b" * 20,
        "a" * 50 + "ab" * 5 + "b" * 2000,
        "a" * 1000 + "b" * 300 + "a" * 1000,
    ],
    ids=["late", "at once", "at the last", "pools", "gradual", "early and gradual", "undone"],
)
def test_a_replaced_fingerprint_is_found(fingerprints):
    assert was_replaced(fingerprints)


@pytest.mark.parametrize("weights", [[1], [1, 1], [90, 9, 1], [999, 1], [1] * 12])
def test_fingerprints_that_take_turns_are_not(weights):
    chance = random.Random(0)
    runs = [chance.choices("abcdefghijkl"[: len(weights)], weights, k=600) for _ in range(200)]
    assert sum(map(was_replaced, runs)) <= 2
