"""A job's end is stored with its write, and is final. A gate holds each job just before it commits."""

import threading

import pytest
from sqlalchemy import update
from tests.http.uploads import upload
from tests.servers import wait_until

from faqmatch.errors import UnavailableError
from faqmatch.kb.building import Builder
from faqmatch.service import jobs
from faqmatch.store import tables

SHEET = "question,answer\nWhere can I park?,Behind.\n"


class HeldImport:
    def __init__(self, start, database_url, monkeypatch):
        monkeypatch.setattr(jobs, "_HEARTBEAT_SECONDS", 600)
        self.runner, self.other = start(database_url), start(database_url)
        self.other.put("/kbs/default", json={"verifier": None})
        self.key = self.other.post("/keys", json={"name": "editor", "role": "admin"}).json()
        self.service = self.runner.app.state.service
        self.service.keys.refresh()
        is_held, self._may_go_on, commit = threading.Event(), threading.Event(), self.service.kbs.commit

        def held(*arguments):
            is_held.set()
            self._may_go_on.wait(60)
            return commit(*arguments)

        monkeypatch.setattr(self.service.kbs, "commit", held)
        self.runner.headers["Authorization"] = f"Bearer {self.key['key']}"
        self.path = upload(self.runner, SHEET, background=True).headers["Location"]
        assert is_held.wait(60)

    def let_end(self):
        """Returns its status or its error's code, and the number of entries."""
        (thread,) = self.service.jobs._threads.values()
        self._may_go_on.set()
        thread.join(60)
        job = self.other.get(self.path).json()
        return job["error"]["code"] if job["error"] else job["status"], self.other.get("/kbs/default").json().get(
            "entries"
        )


@pytest.fixture
def held(start, database_url, monkeypatch):
    return HeldImport(start, database_url, monkeypatch)


@pytest.mark.parametrize("is_made_again", [False, True])
def test_it_does_not_outlive_its_kb(held, is_made_again):
    held.other.delete("/kbs/default")
    if is_made_again:
        held.other.put("/kbs/default", json={"verifier": None})
    assert held.let_end() == ("unknown_kb", 0 if is_made_again else None)


def test_it_does_not_outlive_its_key(held):
    held.other.delete(f"/keys/{held.key['id']}").raise_for_status()
    assert held.let_end() == ("unauthorized", 0)


def test_another_replica_cancels_it_up_to_the_last_moment(held):
    assert held.other.delete(held.path.replace("default", "second")).json()["code"] == "unknown_job"
    assert held.other.delete(held.path).json()["status"] == "failed"
    assert held.let_end() == ("cancelled", 0)


def test_one_that_was_given_up_for_dead_never_applies(held):
    with held.service.database.writing() as connection:
        connection.execute(update(tables.jobs).values(time=tables.jobs.c.time - 31))
    assert held.other.get(held.path).json()["status"] == "failed"
    assert held.let_end() == ("interrupted", 0)


def test_one_that_has_committed_is_done_whatever_happens_next(held, monkeypatch):
    def fail(*_):
        raise UnavailableError("The database failed.", "Wait.")

    def stop_the_database(*_):
        monkeypatch.setattr(held.service.database, "writing", fail)
        fail()

    monkeypatch.setattr(Builder, "with_saved_base", stop_the_database)
    assert held.let_end() == ("done", 1)


def test_one_that_another_write_overtakes_applies_on_top_of_it(held):
    held.other.put("/kbs/default/entries/gold", json={"questions": ["Do you sell gold?"], "answer": "No."})
    assert held.let_end() == ("done", 2)
    assert held.other.get(held.path).json()["report"]["revision"] == 3


def test_a_request_that_is_sent_again_with_its_id_starts_no_second_job(start):
    client, job = start(), "ab" * 16
    assert upload(client, SHEET, background=True, job=job).json()["id"] == job
    wait_until(lambda: client.get(f"/kbs/default/jobs/{job}").json()["report"])
    assert upload(client, SHEET.replace("Behind", "Ahead"), background=True, job=job).json()["status"] == "done"
    assert client.get("/kbs/default").json()["revision"] == 1
