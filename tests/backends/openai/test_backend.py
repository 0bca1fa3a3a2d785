import asyncio
import random
import signal
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest
from support.asking import answered
from support.fake_api import FakeApi

from mfarm.core.errors import UnfinishedRunError


def request_threads():
    return [thread for thread in threading.enumerate() if thread.name == "mfarm-requests"]


@pytest.mark.parametrize("count", [50, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_fifth_of_requests_failing_changes_no_answer(api, start, ask, count):
    dice = random.Random(0)
    faults = ["429", "500", "drop", "stall", "broken_json"]
    api.fault = lambda *_: dice.choice(faults) if dice.random() < 0.2 else None
    served = Counter()
    api.extra = lambda text: served.update([text]) or {}
    answers = ask(start(timeout=1), count, 10)
    assert {served[answer.reply.prompt.user] for answer in answers} == {1}
    assert len({answer.reply.prompt for answer in answers}) == len(answers) == 10 * count
    assert [a.value for a in answers] == pytest.approx([api.p_yes(a.reply.prompt.user) for a in answers])


@pytest.mark.parametrize(
    ("fault", "status"),
    [("429", "rate_limited"), ("503", "server_error"), ("broken_json", "bad_reply")],
)
def test_retries_are_bounded_and_in_one_layer(api, start, ask, fault, status):
    backend = start(timeout=2)
    api.fault = lambda _, text: fault if "Patient 0" in text else None
    assert Counter(answer.status for answer in ask(backend, 3)) == {"ok": 2, status: 1}
    assert sum("Patient 0" in str(body) for body in api.requests) == 12


@pytest.mark.parametrize(
    ("fault", "asked", "least"), [("429", 0.4, 0.4), ("429_ms", 0.4, 0.4), ("429_date", 1.5, 0.4)]
)
def test_everyone_honours_retry_after(api, start, ask, fault, asked, least):
    backend = start(concurrency=2)
    api.retry_after = asked

    def throttle_the_first(number, _):
        api.latency = 0.1 if number == 1 else 0  # so that the refusal is back first
        return None if number else fault

    api.fault = throttle_the_first
    assert {answer.status for answer in ask(backend, 4)} == {"ok"}
    assert api.times[2] - api.times[0] >= least


def test_a_scattered_refusal_is_still_waited_out_by_its_own_request(api, start, ask):
    backend = start(concurrency=16)
    api.retry_after, api.latency = 0.15, 0.02
    api.fault = lambda number, _: "429_ms" if number % 8 == 1 else None
    ask(backend, 120)
    for refused in range(1, api.count, 8):
        retry = api.requests.index(api.requests[refused], refused + 1)
        assert api.times[retry] - api.times[refused] >= 0.15


def test_retries_back_off(api, start, ask):
    backend = start(timeout=2)
    api.fault = lambda number, _: "broken_json" if number < 7 else None
    assert [answer.status for answer in ask(backend)] == ["ok"]
    assert all(later - sent >= 0.001 * 2**turn for turn, (sent, later) in enumerate(pairwise(api.times)))


def test_a_very_long_retry_after_stops_the_run(api, start, ask):
    backend = start()
    api.fault, api.retry_after = lambda *_: "429", 7200
    with pytest.raises(UnfinishedRunError, match="120 minutes"):
        ask(backend)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("quota", "quota"),
        ("401", "key"),
        ("403", "forbids"),
        ("404", "does not know"),
        ("drop", "cannot be reached"),
        ("stall", "times out"),
        ("500", "fails on every"),
    ],
)
def test_a_dead_service_stops_the_run_after_what_arrived(api, start, groups, fault, cause):
    at_once = fault not in ("drop", "stall", "500")
    backend = start(timeout=60 if at_once else 0.5, concurrency=8)
    api.fault = lambda number, _: fault if number >= 10 else None
    statuses = []
    with pytest.raises(UnfinishedRunError, match=cause):
        for batch in answered(backend, groups(500)):
            statuses += [answer.status for answer in batch]
    assert "ok" in statuses
    if at_once:
        assert statuses == ["ok"] * 10
        assert api.count <= 10 + 8


def test_a_server_that_went_away_and_came_back(api, start, ask):
    backend = start(timeout=2)
    api.stop()
    with pytest.raises(UnfinishedRunError, match="cannot be reached"):
        ask(backend, 20)
    api.start()
    assert [answer.status for answer in ask(backend, 20)] == ["ok"] * 20


def test_a_slow_server_is_not_swamped(start, ask):
    with FakeApi(slots=1) as slow:
        backend = start(base_url=slow.url, timeout=1.5)
        slow.latency = 0.1
        assert [answer.status for answer in ask(backend, 30)] == ["ok"] * 30
        assert slow.most_in_flight <= 10


def test_a_stall_is_sent_again_after_the_others_and_counted(api, start, ask):
    backend = start(timeout=1.5)
    api.fault = lambda number, _: "stall" if number == 5 else None
    answers = ask(backend, 30)
    assert [answer.status for answer in answers] == ["ok"] * 30
    assert [answer.reply.timeouts for answer in answers] == [0] * 29 + [1]
    assert api.requests.count(api.requests[5]) == 2


def test_a_slow_reply_among_fast_ones_is_waited_for_and_paid_for_once(api, start, ask):
    backend = start(timeout=18)
    api.fault = lambda _, text: setattr(api, "latency", 0.6 if "Patient 9" in text else 0)
    assert [answer.status for answer in ask(backend, 10)] == ["ok"] * 10
    assert api.count == 10


def test_concurrency_grows_to_its_ceiling(api, start, ask):
    backend = start(concurrency=16)
    api.latency = 0.2
    ask(backend, 60)
    assert api.most_in_flight == 16
    assert api.times[4] - api.times[0] >= 0.2


def test_a_rate_limit_is_found_without_being_told(api, start, ask):
    backend = start(concurrency=256)
    api.rps_limit, api.latency = 60, 0.05
    assert {answer.status for answer in ask(backend, 180)} == {"ok"}
    assert api.throttled < 180


def test_fewer_requests_go_at_once_after_a_run_of_refusals(api, start, ask):
    backend = start(concurrency=16)
    api.latency = 0.1

    def refuse_for_a_while(number, _):
        if number == 90:
            api.most_in_flight = 0
        return "429_ms" if 30 <= number < 90 else None

    api.fault = refuse_for_a_while
    assert [answer.status for answer in ask(backend, 60)] == ["ok"] * 60
    assert api.most_in_flight <= 12


def test_rpm_is_a_ceiling(api, start, ask):
    start()  # the first imports alone take long enough to pass for pacing
    began = time.monotonic()
    ask(start(rpm=1200), 20)
    assert all(sent - began >= 0.05 * number for number, sent in enumerate(api.times, start=1))


def test_no_more_is_taken_or_sent_than_a_kill_may_lose(api, start, groups):
    source = iter(groups(40))
    handed_over = 0
    for batch in answered(start(concurrency=5), source):
        time.sleep(0.02)
        assert api.count <= 40 - source.__length_hint__() <= handed_over + 5
        handed_over += len(batch)
    assert handed_over == 40


def test_no_variant_always_goes_first(api, start, ask):
    ask(start(concurrency=1), 30, 3)
    firsts = Counter(body["messages"][-1]["content"][-1] for body in api.requests[::3])
    assert min(firsts[variant] for variant in "012") >= 4


def test_closing_leaves_nothing_running(api, start, groups):
    backend = start()
    api.fault = lambda number, _: "stall" if number else None
    batches = answered(backend, groups(100))
    next(batches)
    assert request_threads()
    batches.close()
    assert not request_threads()


def test_ctrl_c(api, start, ask):
    backend = start()

    def interrupt(*_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "stall"

    api.fault = interrupt
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ask(backend)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not request_threads()


def test_inside_a_running_event_loop(start, ask):
    async def notebook():
        return ask(start(), 3)

    assert [answer.status for answer in asyncio.run(notebook())] == ["ok"] * 3
