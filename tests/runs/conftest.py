import pytest
from support.fake_api import FakeApi


@pytest.fixture
def api():
    with FakeApi() as api:
        yield api
