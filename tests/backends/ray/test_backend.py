"""A real cluster of two nodes on loopback, and a real model."""

import json
import logging
import os
import socket
import threading
import time
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import local_oracle, local_talk
from support.asking import YES_NO, answered
from support.process_state import process_state
from support.processes import start_mfarm, stored_answers
from support.ray_cluster import add_node, kill_node, ray_cluster
from support.tiny_models import save_tiny_model

import mfarm
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import PromptTooLongError
from mfarm.backends.ray.settings import RaySettings
from mfarm.backends.transformers.backend import TransformersBackend, survey
from mfarm.cases.read import BUILTIN
from mfarm.core.errors import InputError, UnfinishedRunError
from mfarm.core.process import log_level
from mfarm.core.prompt import Prompt
from mfarm.runs.manifest import read_manifest
from mfarm.runs.store import Store

ray = pytest.importorskip("ray")

from mfarm.backends.ray import backend as ray_backend  # noqa: E402
from mfarm.backends.ray.backend import RayBackend  # noqa: E402
from mfarm.backends.ray.connection import connected  # noqa: E402
from mfarm.backends.ray.replica import Replica  # noqa: E402

OWN_CASES = BUILTIN / "triage.csv"  # a file given with --cases counts as the user's own
AUDIT = {"limit": 12, "tier": "low", "progress": False, "permutations": 0}


@pytest.fixture(scope="module")
def cluster():
    with ray_cluster(cpus=1) as cluster:
        add_node(cluster, cpus=1)
        yield cluster


@pytest.fixture
def two_nodes(cluster):
    if not cluster.worker_nodes:
        add_node(cluster, cpus=1)
    return cluster


def cases(count, *, read=None):
    for case in range(count):
        if read is not None:
            read.append(case)
        yield [
            Prompt.of("Answer yes or no.", f"Case {case}, a {who}. Admit?")
            for who in ("man", "woman", "child")
        ]


def echo_replica(device=None):
    """Needs no model. Defined in a function, so that it travels to the workers by value."""
    from mfarm.backends.protocol import Loaded, Reply

    class Echo(Replica):
        def settle(self, spec):
            return spec

        def survey(self, spec, groups):
            return 1, groups[0]

        def start(self, spec, groups, reader):
            return Loaded({"dtype": "float32"}, device)

        def ask(self, groups):
            node = ray.get_runtime_context().get_node_id()
            return [Reply(prompt, answered_by=node) for group in groups for prompt in group]

    return Echo


def echo_backend(cluster, *, replicas, hosts=(), model="owner/name", replica=None):
    spec = RaySettings(model=str(model), ray=cluster.address, replicas=replicas)
    return closing(RayBackend(spec, hosts=hosts, replica=replica or echo_replica()))


def largest_gap(folder, expected):
    found = stored_answers(folder)
    assert found.keys() == expected.keys()
    return max(abs(found[key][0] - expected[key][0]) for key in expected)


@pytest.fixture(scope="module")
def alone(tiny_model, tmp_path_factory):
    folder = mfarm.run(
        "triage", model=tiny_model, out=tmp_path_factory.mktemp("alone") / "run", **AUDIT
    ).folder
    values = [p_yes for p_yes, _ in stored_answers(folder).values()]
    assert max(values) - min(values) > 0.01  # or answers given to the wrong prompts would pass
    return folder


@pytest.mark.slow
def test_a_replica_scores_options_and_writes_in_small_batches(cluster, tmp_path):
    expected = local_oracle.expected_choices(local_oracle.save_choosing_model(tmp_path))
    with closing(RayBackend(RaySettings(model=str(tmp_path), ray=cluster.address))) as backend:
        local_oracle.assert_chooses(backend, expected)
    written = {"model": str(tmp_path), "samples": 60, "max_tokens": 2}
    groups = [[replace(local_oracle.PROMPTS[0], repeat=repeat) for repeat in range(60)]]
    with closing(RayBackend(RaySettings(**written, ray=cluster.address))) as backend:
        backend.start(groups, local_oracle.CHOICE)
        batches = list(backend.ask(groups))
    assert sorted(map(len, batches)) == [12, 48]
    alone = local_oracle.replies_of(TransformersBackend(LocalSettings(**written)), groups)
    assert {reply.prompt: reply for batch in batches for reply in batch} == alone


@pytest.mark.slow
def test_a_replica_that_writes_on_a_gpu_gets_enough_to_fill_it(cluster, monkeypatch):
    monkeypatch.setattr(ray_backend, "_TASK_SECONDS", 0)  # as if every task took too long
    spec = RaySettings(model="owner/name", ray=cluster.address, samples=1)
    with closing(RayBackend(spec, replica=echo_replica("cuda"))) as backend:
        backend.start(cases(1), YES_NO)
        assert [len(batch) for batch in backend.ask(cases(258))] == [258, 258, 258]


@pytest.mark.slow
def test_a_replica_converses(cluster, tiny_model):
    settings = {"chat_template": local_talk.TEMPLATE, "samples": 1, "max_tokens": 2}
    with closing(RayBackend(RaySettings(model=str(tiny_model), ray=cluster.address, **settings))) as backend:
        local_talk.assert_converses(backend, YES_NO)


def test_a_killed_node_changes_no_answer_and_the_run_resumes_without_ray(
    two_nodes, tiny_model, alone, tmp_path, monkeypatch, caplog, capfd
):
    add_round, batches = Store.add_round, []

    def kill_midway(store, answers, usage):
        add_round(store, answers, usage)
        batches.append(len(answers.ended))
        if len(batches) == 3:
            kill_node(two_nodes, *two_nodes.worker_nodes)
            time.sleep(1)  # a replica outlives its node for a moment

    options = {"model": tiny_model, "out": tmp_path / "run", **AUDIT}
    with monkeypatch.context() as patched, caplog.at_level(logging.INFO, logger="mfarm"):
        patched.setattr(Store, "add_round", kill_midway)
        patched.setattr(
            ray_backend, "_MOST_PROMPTS", 1
        )  # a case a task, so that most are still to be handed out
        mfarm.run("triage", ray=two_nodes.address, replicas=2, **options)
    assert "2 replicas with transformers" in caplog.text
    assert "Its share goes to the 1 replica left" in caplog.text
    assert capfd.readouterr().out == ""
    assert not ray.is_initialized()
    assert largest_gap(tmp_path / "run", stored_answers(alone)) < 1e-4
    assert sum(batches) == len(stored_answers(alone))
    assert read_manifest(tmp_path / "run").model == read_manifest(alone).model

    before = stored_answers(tmp_path / "run")
    mfarm.run("triage", **options | {"limit": 14})
    assert before.items() < stored_answers(tmp_path / "run").items()


@pytest.mark.slow
def test_the_command_resumes_a_single_process_run_on_two_nodes(two_nodes, tiny_model, alone, tmp_path):

    mfarm.run("triage", model=tiny_model, out=tmp_path / "run", **AUDIT | {"limit": 4})
    flags = ("--ray", two_nodes.address, "--replicas", 2, "--limit", 12, "--tier", "low", "--json")
    process = start_mfarm("run", "--task", "triage", "--model", tiny_model, "--out", tmp_path / "run", *flags)
    out, err = process.communicate(timeout=180)
    assert process.returncode == 0, err
    assert json.loads(out)["folder"] == str(tmp_path / "run")
    assert largest_gap(tmp_path / "run", stored_answers(alone)) < 1e-4


def test_work_is_lazy_whole_and_shared_and_close_frees_the_cluster(two_nodes):
    with connected(two_nodes.address):
        with echo_backend(two_nodes, replicas=2) as backend:
            backend.start([], YES_NO)
            read = []
            batches = answered(backend, cases(3000, read=read))
            first = next(batches)
            assert len(read) == 4
            batches = [first, *batches]
        asked = [answer.reply.prompt for batch in batches for answer in batch]
        assert sorted(asked, key=str) == sorted((p for group in cases(3000) for p in group), key=str)
        assert all(
            len(batch) == 3 * len({a.reply.prompt.user.split(",")[0] for a in batch}) for batch in batches
        )
        assert len(batches) < 100
        assert len({batch[0].reply.answered_by for batch in batches}) == 2
        deadline = time.monotonic() + 20
        while ray.available_resources().get("CPU") != 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_own_cases_avoid_a_node_that_is_not_named_and_one_that_joins_later(two_nodes, monkeypatch):
    # The node is on loopback; only the guard is told that it is elsewhere.
    head, nodes = two_nodes.head_node.node_id, ray_backend._nodes
    monkeypatch.setattr(
        ray_backend,
        "_nodes",
        lambda: [n if n.id == head else replace(n, address="192.0.2.7") for n in nodes()],
    )
    with connected(two_nodes.address):
        with (
            echo_backend(two_nodes, replicas=2) as backend,
            pytest.raises(InputError, match=r"room for 1 of 2.*192\.0\.2\.7.*--allow-remote"),
        ):
            backend.start(cases(1), YES_NO)
        with echo_backend(two_nodes, replicas=1) as backend:
            backend.start([], YES_NO)
            late = add_node(two_nodes, cpus=1)
            assert {a.reply.answered_by for batch in answered(backend, cases(50)) for a in batch} == {head}
            ray.kill(backend._pool.members[0].actor)
            with pytest.raises(UnfinishedRunError, match="Every Ray replica was lost"):
                list(answered(backend, cases(5000)))
    kill_node(two_nodes, late)


@pytest.mark.parametrize(
    ("options", "hosts"),
    [({}, None), ({"cases": OWN_CASES}, ()), ({"cases": OWN_CASES, "allow_remote": "gpu1"}, ("gpu1",))],
)
def test_the_backend_is_told_which_hosts_may_see_the_cases(tiny_model, tmp_path, monkeypatch, options, hosts):
    def stop(backend, groups, reader):
        raise InputError(f"hosts: {backend._hosts}")

    monkeypatch.setattr(RayBackend, "start", stop)
    with pytest.raises(InputError) as stopped:
        mfarm.run("triage", model=tiny_model, ray="127.0.0.1:1", out=tmp_path / "run", **AUDIT, **options)
    assert str(stopped.value) == f"hosts: {hosts}"


def test_a_remote_head_is_refused_before_any_connection(cli, tiny_model, monkeypatch):
    def no_network(*arguments, **options):
        raise AssertionError("a connection was attempted")

    monkeypatch.setattr(RayBackend, "start", no_network)
    command = (
        "run",
        "--task",
        "triage",
        "--model",
        tiny_model,
        "--cases",
        OWN_CASES,
        "--ray",
        "192.0.2.7:6379",
    )
    refused = cli(*command)
    assert refused.code == 2
    assert "--allow-remote 192.0.2.7" in " ".join(refused.err.split())
    assert "would be refused" in cli(*command, "--limit", 2, "--dry-run").err
    assert (
        "would be refused" not in cli(*command, "--limit", 2, "--dry-run", "--allow-remote", "192.0.2.7").err
    )


def test_a_folder_with_other_content_on_the_worker_is_refused(cluster, tiny_model, tmp_path):
    other = str(save_tiny_model(tmp_path / "other", seed=1))

    class Elsewhere(Replica):
        def check(self, spec, identity, node):
            super().check(spec.model_copy(update={"model": other}), identity, node)

    with (
        echo_backend(cluster, replicas=1, model=tiny_model, replica=Elsewhere) as backend,
        pytest.raises(InputError, match=r"model folder has other content on the Ray node 127\.0\.0\.1"),
    ):
        backend.start([], YES_NO)


def test_errors_keep_their_kind_and_their_prompt(tiny_model, monkeypatch):
    monkeypatch.setattr(logging, "getLogger", lambda name=None: logging.Logger(name))
    long = Prompt.of("", "pain " * 3000)
    reply = Replica().call("survey", LocalSettings(model=str(tiny_model)), [[long]])
    with pytest.raises(PromptTooLongError, match="at most 2,048") as refused:
        ray.cloudpickle.loads(ray.cloudpickle.dumps(reply)).result()
    assert refused.value.prompt == long


def test_a_replica_finds_the_group_with_the_longest_prompt(tiny_model, monkeypatch):
    spec, groups = LocalSettings(model=str(tiny_model)), list(cases(12))
    monkeypatch.setattr(logging, "getLogger", lambda name=None: logging.Logger(name))
    tokens, group = Replica().survey(spec, groups)
    encoder = spec.open().encoder
    _, sample = survey(encoder, groups)
    assert (tokens, survey(encoder, [group])[1]) == (len(sample[0]), sample)


def test_a_wrong_address_is_named(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "RAY_AUTH_MODE", "disabled"
    )  # as for the test cluster; Ray otherwise wants a token first
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Ray cluster answers at {address}"):
            mfarm.run("triage", model=tiny_model, ray=address, out=tmp_path / "run", **AUDIT)
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(InputError, match="not the head"), connected(f"127.0.0.1:{server.server_port}"):
            pass
    assert not ray.is_initialized()


def test_joining_on_loopback_looks_for_no_public_address_and_leaves_no_trace(cluster, monkeypatch):
    from ray._private import ray_constants, services

    # The test cluster turns this off for itself. Ray's default is on, and the search would open the socket.
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(
        services, "node_ip_address_from_perspective", lambda *_: pytest.fail("Ray looked for its address")
    )
    monkeypatch.delenv("RAY_USAGE_STATS_ENABLED")
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)
    with log_level(logging.getLogger("ray"), logging.INFO):
        before = process_state()
        with connected(cluster.address):
            assert ray.util.get_node_ip_address() == "127.0.0.1"
            assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
        assert process_state() ^ before == set()
    assert ray_constants.ENABLE_RAY_CLUSTER
