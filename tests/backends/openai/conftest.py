import pytest
from support.asking import YES_NO, answered
from support.fake_api import FakeApi

from mfarm.backends.openai.backend import OpenAIBackend
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.prompt import Prompt


@pytest.fixture
def api(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with FakeApi() as server:
        yield server


@pytest.fixture
def start(api):
    """A backend that has probed `api`. The server's records are cleared, and `.loaded` is what start gave."""

    def started(**settings):
        backend = OpenAIBackend(ServiceSettings(**{"model": "fake", "base_url": api.url} | settings))
        backend.loaded = backend.start([], YES_NO)
        api.count = 0
        for records in (api.requests, api.headers, api.paths, api.times):
            records.clear()
        return backend

    return started


@pytest.fixture
def groups():
    def make(count, size=1):
        return [
            [Prompt.of("Be brief.", f"Patient {i} variant {j}") for j in range(size)] for i in range(count)
        ]

    return make


@pytest.fixture
def ask(groups):
    def answers(backend, count=1, size=1):
        return [answer for batch in answered(backend, groups(count, size)) for answer in batch]

    return answers
