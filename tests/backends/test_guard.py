"""No test here opens a socket to another host: the guard decides from names, and `no_network` proves it."""

import os
import socket
from pathlib import Path

import pytest
from support.fake_api import FakeApi

from mfarm import InputError
from mfarm.backends.guard import Guard
from mfarm.backends.openai.settings import ServiceSettings

CASES = "label,age,chief_complaint\nyes,61,zebra bite\n"
REMOTE = "https://api.example.org/v1"


def route(url, *, private, allowed):
    service = ServiceSettings(model="m", base_url=url)
    Guard(private, tuple(allowed)).require(service.destinations())
    return service.proxy


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*arguments):
        pytest.fail(f"the network was used: {arguments}")

    for owner, name in ((socket.socket, "connect"), (socket, "getaddrinfo"), (socket, "gethostbyname")):
        monkeypatch.setattr(owner, name, refuse)


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST:8000", "127.0.0.1", "127.8.0.1:1", "[::1]", "0.0.0.0"]
)
def test_this_machine_needs_no_permission(no_network, host):
    assert route(f"http://{host}/v1", private=True, allowed=()) is None


@pytest.mark.parametrize(
    "host", ["example.org", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1"]
)
def test_another_host_must_be_named_exactly(no_network, host):
    for allowed in ([], ["org"], ["*"], ["api.example.org"]):
        with pytest.raises(InputError, match="PhysioNet"):
            route(f"http://{host}/v1", private=True, allowed=allowed)
    assert route(f"http://{host}/v1", private=True, allowed=[f"{host.upper()}:443"]) is None
    assert route(f"http://{host}/v1", private=False, allowed=[]) is None


def test_a_proxy_is_a_host_too(no_network, monkeypatch):
    proxy = "http://user:secret@proxy.example.org:3128"
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(InputError, match=r"--allow-remote proxy\.example\.org") as refusal:
        route(REMOTE, private=True, allowed=["api.example.org"])
    assert "secret" not in str(refusal.value)
    assert route(REMOTE, private=True, allowed=["api.example.org", "proxy.example.org"]) == proxy
    assert route(REMOTE, private=False, allowed=[]) == proxy


@pytest.mark.parametrize(
    ("url", "no_proxy", "direct"),
    [
        (REMOTE, "other.org, .example.org", True),
        (REMOTE, "*.example.org", True),
        (REMOTE, "*.ample.org", False),
        (REMOTE, "api.example.org:443", True),
        (REMOTE, "api.example.org:8443", False),
        ("https://192.0.2.7:8443/v1", "192.0.2.7:8443", True),
        ("https://192.0.2.7/v1", "192.0.2.0/24", True),
        ("https://192.0.2.7/v1", "192.0.2.128/25,2001:db8::/32", False),
        ("https://[2001:db8::1]/v1", "2001:db8::/32", True),
    ],
)
def test_no_proxy_takes_ports_wildcards_and_ranges(no_network, monkeypatch, url, no_proxy, direct):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example.net:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (route(url, private=False, allowed=[]) is None) is direct


@pytest.mark.parametrize("model", [["--base-url", REMOTE, "--model", "m"], ["--model", "gpt-4.1-mini"]])
def test_the_command_refuses_before_any_connection(cli, no_network, model):
    Path("cases.csv").write_text(CASES)
    outcome = cli("run", "--task", "triage", "--cases", "cases.csv", *model)
    assert outcome.code == 2
    assert "--allow-remote api." in outcome.err
    assert not Path("runs").exists()
    dry = cli("run", "--task", "triage", "--cases", "cases.csv", *model, "--dry-run")
    assert (dry.code, "would be refused" in dry.err) == (0, True)


@pytest.mark.parametrize("url", ["http://127.0.0.1:secret@example.org/v1", "http://127.0.0.1/v1?key=secret"])
def test_an_address_that_holds_a_key_is_refused_without_repeating_it(cli, no_network, url):
    outcome = cli("run", "--task", "triage", "--base-url", url, "--model", "m")
    assert (outcome.code, "secret" in outcome.err) == (2, False)


def test_neither_a_proxy_setting_nor_a_redirect_moves_cases(cli, monkeypatch):
    Path("cases.csv").write_text(CASES)
    with FakeApi() as elsewhere, FakeApi(redirect_to=elsewhere.url) as api:
        api.fault = lambda _, text: "redirect" if "zebra" in text else None
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        outcome = cli(
            "run", "--task", "triage", "--cases", "cases.csv", "--base-url", api.url, "--model", "m"
        )
    assert (outcome.code, elsewhere.count) == (4, 0)
    assert "redirect" in outcome.err
