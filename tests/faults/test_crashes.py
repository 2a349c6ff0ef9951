import threading
from contextlib import suppress

import pytest
from tests import servers
from tests.faults.kills import survive_kills
from tests.faults.traffic import entry

from faqmatch.errors import UnavailableError
from faqmatch.store import postgresql


def test_after_kill_9_every_acknowledged_write_is_there_and_no_import_is_half_applied(database_url):
    counts = survive_kills(database_url, kills=2, cut_imports=2)
    assert counts["imports"]["cut, absent"] + counts["imports"]["cut, whole"] >= 2


def test_a_crash_of_postgresql_loses_no_acknowledged_write():
    with servers.postgres() as server:
        counts = survive_kills(server.new_database(), kills=2, database=server, cut_imports=1)
    assert counts["imports"]["cut, absent"] + counts["imports"]["cut, whole"] >= 1


def test_a_replica_that_vanishes_in_a_write_does_not_hold_the_kb_for_good(start, postgres, monkeypatch):
    url = postgres.new_database()
    lost, other = start(url), start(url)
    other.put("/kbs/default")
    writing = threading.Thread(target=lambda: other.put("/kbs/default/entries/a", json=entry("a", "Here.")))
    monkeypatch.setattr(postgresql, "_WRITE_SETTINGS", postgresql._WRITE_SETTINGS.replace("60s", "500ms"))
    with suppress(UnavailableError), lost.app.state.service.kbs.store.writing("default"):
        monkeypatch.undo()
        writing.start()
        writing.join(20)
        if writing.is_alive():
            pytest.fail("the write still waits for the lost replica")
    assert other.get("/kbs/default/entries/a").json()["answer"] == "Here."
