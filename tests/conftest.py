from contextlib import ExitStack
from functools import cache

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from tests import servers

from faqmatch.kb_settings import KbSettings
from faqmatch.models.library import ModelLibrary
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


@pytest.fixture(scope="session")
def load_model():
    """Takes the place of `ModelLibrary._load`, so that all services without Redis share the English default models."""
    load, shared = ModelLibrary._load, (KbSettings().encoder_name, KbSettings().verifier_name)
    load_once = cache(lambda kind, name: load(ModelLibrary(), kind, name))

    def load_model(library, kind, name):
        return load_once(kind, name) if name in shared and not library._cache else load(library, kind, name)

    return load_model


@pytest.fixture
def start(tmp_path, monkeypatch, load_model):
    """Starts a service in this process, and returns a client that has the admin key."""
    monkeypatch.setattr(ModelLibrary, "_load", load_model)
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
