from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from tests import servers

from faqmatch.kb_settings import ENGLISH_ENCODER, ENGLISH_VERIFIER, MULTILINGUAL_ENCODER, MULTILINGUAL_VERIFIER
from faqmatch.service.service import Service, ServiceSettings
from faqmatch_api.http.app import create_app
from faqmatch_api.http.threads import Threads
from faqmatch_index.hub import parts_of
from faqmatch_index.model_folder import cached_folder
from faqmatch_index.models import _Network, give_up_threads

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share fixtures go to one worker: those of a folder with a conftest.py, or else those of a file."""
    for item in items:
        group = item.path.parent if item.path.with_name("conftest.py").exists() else item.path
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{group.stem}"))


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'faq.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session", autouse=True)
def shared_models():
    """Each default model is loaded once in a test process, and leaves the other cores to the other test processes."""
    give_up_threads()
    names = [ENGLISH_VERIFIER, MULTILINGUAL_VERIFIER, MULTILINGUAL_ENCODER, *parts_of(ENGLISH_ENCODER)]
    shared, load_once = tuple(str(cached_folder(name)) for name in names), cache(_Network)

    def load(folder, kind):
        return load_once(folder, kind) if str(folder).startswith(shared) else _Network(folder, kind)

    with patch("faqmatch_index.models._Network", load):
        yield


@pytest.fixture(scope="session")
def run_once():
    """Takes the place of `_Network.run`, so that services in a test process run a real model once for each text."""
    run, outputs = _Network.run, {}

    def run_once(network, *texts, **options):
        key = (network.fingerprint, *texts, *options.items())
        if key not in outputs:
            outputs[key] = run(network, *texts, **options)
        return outputs[key].copy()

    return run_once


@pytest.fixture
def start(tmp_path, monkeypatch, run_once):
    """Starts a service in this process, and returns a client that has the admin key."""
    monkeypatch.setattr(_Network, "run", run_once)
    with ExitStack() as stack:

        def start(database_url=f"sqlite:///{tmp_path / 'faq.db'}", **given):
            service = Service(
                ServiceSettings(database_url, servers.ADMIN_KEY, **{"cache_dir": tmp_path / "cache", **given})
            )
            stack.callback(service.close)
            service.warm_up()
            headers = {"Authorization": f"Bearer {servers.ADMIN_KEY}"}
            return stack.enter_context(TestClient(create_app(service, Threads(2, 64)), headers=headers))

        yield start


@pytest.fixture
def bank(start):
    """A client of a service whose KB "default" is a small bank's FAQ with short answers."""
    client = start()
    client.post("/kbs/default/import", files={"file": ("bank.csv", (servers.FIXTURES / "bank.csv").read_bytes())})
    return client
