import logging
import subprocess
import sys
import traceback
import tracemalloc

import pytest
from support.fake_api import FakeApi

from mfarm.backends.openai.key import Key, find_key
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.registry import model_settings
from mfarm.core.errors import InputError, UnfinishedRunError

KEY = "made-up-key-0123456789"


@pytest.fixture
def elsewhere():
    with FakeApi() as server:
        yield server


def test_a_local_server_needs_no_key(api, start, ask):
    ask(start())
    assert "authorization" not in api.headers[0]


def test_only_the_key_comes_from_the_environment(api, start, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: private")
    ask(start())
    assert api.headers[0].getall("authorization") == [f"Bearer {KEY}"]
    assert "private" not in str(api.headers[0])


def test_azure(api, start, ask, monkeypatch):
    monkeypatch.setenv("AZURE_KEY", KEY)
    ask(start(api_key_env="AZURE_KEY", api_version="2024-10-21"))
    assert api.paths == ["/v1/chat/completions?api-version=2024-10-21"]
    assert (api.headers[0]["api-key"], api.headers[0].get("authorization")) == (KEY, None)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, KEY),
        ("https://eu.api.openai.com/v1", KEY),
        ("https://api.openai.com.example/v1", None),
        ("http://api.openai.com/v1", None),
        ("https://ward.openai.azure.com/openai/v1", "azure-key"),
        ("https://ward.openai.azure.com.example/openai/v1", None),
    ],
)
def test_who_gets_which_key(monkeypatch, url, key):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert find_key(ServiceSettings(model="m", backend="openai", base_url=url)) == key


def test_a_missing_or_broken_key(api, start, monkeypatch):
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        find_key(ServiceSettings(model="m", backend="openai"))
    with pytest.raises(InputError, match="MY_KEY is not set"):
        start(api_key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", "two\nlines")
    with pytest.raises(InputError, match="unusual character"):
        start(api_key_env="MY_KEY")
    assert api.count == 0


def test_the_environment_cannot_reroute(api, start, ask, elsewhere, monkeypatch, tmp_path):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password private\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    ask(start())
    assert (api.count, elsewhere.count) == (1, 0)
    assert "authorization" not in api.headers[0]


def test_the_given_proxy_is_used(api, start, ask, elsewhere, monkeypatch):
    monkeypatch.setattr(ServiceSettings, "proxy", f"http://me:word@127.0.0.1:{elsewhere.port}")
    ask(start())
    assert (api.count, elsewhere.count) == (0, 2)
    assert {headers["host"] for headers in elsewhere.headers} == {f"127.0.0.1:{api.port}"}


def test_a_redirect_is_not_followed(api, start, ask, elsewhere):
    backend = start()
    api.fault, api.redirect_to = lambda *_: "redirect", elsewhere.url
    with pytest.raises(UnfinishedRunError, match="redirects"):
        ask(backend)
    assert elsewhere.count == 0


def test_echoes_go_nowhere(api, start, ask, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    backend = start()
    faults = ["500", "429", "400", None, "400", None, "401"]
    api.fault = lambda number, _: faults[number] if number < len(faults) else "400"
    api.model, api.fingerprint = "Patient 0 variant 0", KEY
    seen = [str({**vars(answer.reply), "prompt": None}) for answer in ask(backend) + ask(backend)]
    for kind, call in ((UnfinishedRunError, lambda: ask(backend)), (InputError, start)):
        with pytest.raises(kind) as caught:
            call()
        assert caught.value.__context__ is None
        seen += traceback.format_exception(caught.value)
    everything = " ".join([*seen, caplog.text])
    assert "Bearer [key]" in everything
    assert KEY not in everything
    assert "Patient" not in everything


@pytest.mark.parametrize(("url", "sent"), [(None, True), ("https://api.openai.com.example/v1", False)])
def test_the_account_is_named_to_openai_alone(monkeypatch, url, sent):
    for name, value in {"OPENAI_API_KEY": KEY, "OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "own"}.items():
        monkeypatch.setenv(name, value)
    key = Key(ServiceSettings(model="m", backend="openai", base_url=url, api_key_env="OPENAI_API_KEY"))
    account = {"openai-organization": "org", "openai-project": "own"} if sent else {}
    assert key.headers() == {"authorization": f"Bearer {KEY}", **account}


def test_a_key_file_lies_beside_its_alias(tmp_path):
    assert ServiceSettings(model="m", api_key_file="token").beside(tmp_path).api_key_file == str(
        tmp_path / "token"
    )


def test_no_key_of_the_environment_stands_in_for_a_missing_one(api, start, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    ask(start())
    sent = {name.lower() for name in api.headers[0]}
    assert sent == {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


def test_no_cookie_is_sent_back(api, start, ask):
    api.reply_headers = {"set-cookie": "visit=1; Path=/"}
    ask(
        start(base_url=api.url.replace("127.0.0.1", "localhost"), concurrency=1), 3
    )  # an IP address gets none
    assert [headers.get("cookie") for headers in api.headers] == [None] * 3


@pytest.mark.parametrize("fault", ["zipped_200", "zipped_500"])
def test_a_compressed_flood_is_not_unpacked_to_its_end(api, start, ask, fault):
    backend = start()
    api.fault = lambda *_: fault  # 100 MB
    tracemalloc.start()
    try:
        (answer,) = ask(backend)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (answer.status, api.count) == ("bad_reply", 1)
    assert peak < 20e6


def test_a_dripping_reply_times_out(api, start, ask):
    backend = start(timeout=0.5)
    api.fault = lambda number, _: None if number else "drip"
    (answer,) = ask(backend)
    assert (answer.status, answer.reply.timeouts) == ("ok", 1)


def test_a_gateways_header_is_sent_and_never_shown(api, start, ask, monkeypatch):
    headers = {"Ocp-Apim-Subscription-Key": "GATEWAY_KEY"}
    with pytest.raises(InputError, match="GATEWAY_KEY is not set"):
        start(headers_env=headers)
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    api.fingerprint = KEY
    (answer,) = ask(start(headers_env=headers))
    assert (api.headers[0]["Ocp-Apim-Subscription-Key"], answer.reply.fingerprint) == (KEY, "[key]")


@pytest.mark.parametrize(
    ("headers", "cause"), [({"Host": "NAME"}, "neither Host"), ({"X-Key": KEY}, "not the value")]
)
def test_a_wrong_header(headers, cause):
    with pytest.raises(InputError, match=cause) as caught:
        model_settings({"model": "m", "backend": "openai", "headers_env": headers})
    assert KEY not in str(caught.value)


def test_a_key_for_another_base_url_does_not_go_to_openai(monkeypatch):
    spec = ServiceSettings(model="m", backend="openai")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example.org/v1")
    with pytest.raises(InputError, match=r"OPENAI_BASE_URL names gateway\.example\.org.*--base-url"):
        Key(spec)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.openai.com/v1/")
    assert Key(spec).headers()["authorization"] == f"Bearer {KEY}"


def test_the_sdk_is_imported_only_for_a_request():
    code = "import sys, mfarm.backends.registry; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
