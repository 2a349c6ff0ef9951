from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from tests import servers

from faqmatch.service.service import Service, ServiceSettings
from faqmatch_api.http.app import create_app
from faqmatch_api.http.workers import Workers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'faq.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def start(tmp_path):
    """Starts a service in this process, and returns a client that has the admin key."""
    with ExitStack() as stack:

        def start(database_url=f"sqlite:///{tmp_path / 'faq.db'}", **given):
            service = Service(
                ServiceSettings(database_url, servers.ADMIN_KEY, **{"cache_dir": tmp_path / "cache", **given})
            )
            stack.callback(service.close)
            service.warm_up()
            headers = {"Authorization": f"Bearer {servers.ADMIN_KEY}"}
            return stack.enter_context(TestClient(create_app(service, Workers(2, 64)), headers=headers))

        yield start


@pytest.fixture
def bank(start):
    """A client of a service whose KB "default" is the example."""
    client = start()
    client.post("/kbs/default/import", files={"file": ("bank.csv", (servers.EXAMPLES / "bank.csv").read_bytes())})
    return client
