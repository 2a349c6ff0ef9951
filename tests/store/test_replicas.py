"""One suite for both databases: several services in this process share one."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from tests import servers
from tests.servers import FIXTURES, wait_until

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch.kb import state
from faqmatch.store import tables
from faqmatch.store.database import Database
from faqmatch.store.migrations import VERSION_TABLE
from faqmatch.store.vectors import VectorStore
from faqmatch_index.models import Encoder

BANK = {"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())}
QUERIES = ["i lost my card", "where do I park", "how much interest do I get", "do you sell gold"]


@pytest.fixture(autouse=True)
def patient_replicas(monkeypatch):
    monkeypatch.setattr("faqmatch_api.http.revisions.REVISION_WAIT_SECONDS", 60)  # The machine may be busy.


def entry(question, answer="An answer."):
    return {"questions": [question], "answer": answer}


def results(client, revision):
    found = client.post("/match/batch", json={"queries": QUERIES, "min_revision": revision}).json()["results"]
    return [{**result, "request_id": None} for result in found]


def test_replicas_that_start_together_migrate_once_to_the_declared_schema(database_url):
    databases = [Database(database_url) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Database.migrate, databases))
    with databases[0].reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def test_a_new_replica_encodes_no_stored_text_and_gives_the_same_results(start, database_url, monkeypatch):
    first = start(database_url)
    first.post("/kbs/default/import", files=BANK)
    expected = results(first, 1)
    monkeypatch.setattr(VectorStore, "add", lambda *_: pytest.fail("A stored text was encoded again."))
    assert results(start(database_url, cache_dir=None), 1) == expected


@pytest.mark.parametrize("is_large", [False, True])
def test_every_replica_serves_the_same_after_edits(start, database_url, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(state, "REBUILT_UP_TO", 10)
    writer, follower = start(database_url), start(database_url)
    writer.post("/kbs/default/import", files=BANK)
    writer.put("/kbs/default/entries/park", json=entry("Where can I park?"))
    assert results(follower, 2)[1]["match"]["id"] == "park"
    writer.delete("/kbs/default/entries/card-lost")
    writer.patch("/kbs/default", json={"threshold": 0.6})
    writer.put("/kbs/default/entries/savings-rate", json=entry("How much interest do I get?", "None."))
    writer.put("/kbs/default/entries/gold", json=entry("Do you sell gold?"))
    writer.put("/kbs/default/entries/park", json={**entry("Where can I park?"), "enabled": False})
    served = results(writer, 7)
    assert [result["match"] and result["match"]["id"] for result in served][1:] == [None, "savings-rate", "gold"]
    assert "card-lost" not in [candidate["id"] for candidate in served[0]["candidates"]]
    assert results(follower, 7) == served == results(start(database_url), 7)
    assert writer.app.state.service.kbs.served("default").head.checkpoint == (1 if is_large else 7)


def test_writers_on_different_replicas_lose_no_update(start, database_url):
    replicas = [start(database_url) for _ in range(3)]

    def write(number):
        replicas[number % 3].put("/kbs/default")
        return replicas[number % 3].put(f"/kbs/default/entries/{number}", json=entry(f"Question {number}?")).json()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(receipt["revision"] for receipt in pool.map(write, range(18))) == list(range(2, 20))
    assert [replica.get("/kbs/default").json()["entries"] for replica in replicas] == [18] * 3


def test_of_racing_writers_with_one_etag_only_one_wins(start, database_url):
    replicas = [start(database_url) for _ in range(2)]
    replicas[0].put("/kbs/default")
    read = {"If-Match": replicas[0].put("/kbs/default/entries/a", json=entry("A?")).headers["ETag"]}

    def write(number):
        return replicas[number % 2].put("/kbs/default/entries/a", json=entry("A?", str(number)), headers=read)

    with ThreadPoolExecutor(6) as pool:
        assert sorted(response.status_code for response in pool.map(write, range(6))) == [200] + [412] * 5


def test_a_kb_made_again_under_its_name_is_not_taken_for_the_old_one(start, database_url):
    writer, follower = start(database_url), start(database_url)
    writer.post("/kbs/default/import", files=BANK)
    assert results(follower, 1)[0]["match"]
    writer.delete("/kbs/default")
    writer.put("/kbs/default")
    wait_until(lambda: follower.post("/match", json={"query": "i lost my card"}).json().get("reason") == "no_entries")


def test_history_grows_with_the_edits_and_not_with_the_kb(start, database_url):
    client = start(database_url)
    client.post("/kbs/default/import", files=BANK)
    for number in range(5):
        client.put("/kbs/default/entries/card-lost", json=entry("Lost?", str(number)))
    with client.app.state.service.database.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.entry_versions)) == 41 + 5


def test_with_the_database_down_matching_goes_on_and_writes_get_503(start):
    with servers.postgres() as server:
        client = start(server.new_database())
        client.post("/kbs/default/import", files=BANK)
        before = results(client, 1)
        server.stop()
        refused = client.delete("/kbs/default/entries/card-lost")
        assert (refused.status_code, refused.json()["code"]) == (503, "database_unavailable")
        wait_until(lambda: "faqmatch_database_up 0" in client.get("/metrics").text)
        assert results(client, 1) == before and client.get("/readyz").status_code == 200
        server.start()
        assert client.delete("/kbs/default/entries/card-lost").json() == {"revision": 2}


def test_matching_and_the_probes_do_not_wait_for_a_stalled_database(start, database_url):
    client, stalling = start(database_url), start(database_url).app.state.service.kbs.store
    client.post("/kbs/default/import", files=BANK)
    with ThreadPoolExecutor(5) as pool, stalling.writing("default"):
        writes = [pool.submit(client.put, f"/kbs/default/entries/{name}", json=entry("Why?")) for name in "abcd"]
        assert not wait(writes, 0.5).done
        assert pool.submit(results, client, 1).result(20)[0]["match"]["id"] == "card-lost"
        assert [pool.submit(client.get, path).result(20).status_code for path in ("/readyz", "/metrics")] == [200, 200]
    assert sorted(write.result().json()["revision"] for write in writes) == [2, 3, 4, 5]


def test_a_database_from_a_later_version_is_left_alone(tmp_path):
    Database(f"sqlite:///{tmp_path}/faq.db").migrate()
    with sqlite3.connect(tmp_path / "faq.db") as connection:
        connection.execute("UPDATE faqmatch_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="later version"):
        Database(f"sqlite:///{tmp_path}/faq.db").migrate()


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_a_url_may_come_from_another_tool_and_end_in_a_line_break(start, postgres, scheme):
    client = start(postgres.new_database().replace("postgresql", scheme) + "\n")
    assert client.put("/kbs/default").is_success


@pytest.mark.parametrize(
    "url",
    [
        "nonsense",
        "sqlite://",
        "sqlite:///:memory:",
        "mysql://user:secret@127.0.0.1/faq",
        "postgresql://user:my@secret@127.0.0.1/faq",
    ],
)
def test_an_unusable_url_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInputError, match="not that of a SQLite file or of PostgreSQL") as refused:
        Database(url)
    assert "secret" not in str(refused.value)


def test_a_phrasing_that_two_replicas_add_to_two_entries_at_once_is_accepted_once(start, database_url, monkeypatch):
    one, other = start(database_url), start(database_url)
    one.post("/kbs/default/import", files=BANK)
    kbs, action = one.app.state.service.kbs, {"action": "phrasings", "queries": ["my plastic went walkabout"]}
    commit = kbs.commit

    def overtaken(*arguments):
        other.post("/kbs/default/inbox", json=action | {"id": "card-lost"}).raise_for_status()
        return commit(*arguments)

    monkeypatch.setattr(kbs, "commit", overtaken)
    assert one.post("/kbs/default/inbox", json=action | {"id": "savings-rate"}).json()["code"] == "stored_question"
    assert one.get("/kbs/default").json()["revision"] == 2


def test_vectors_that_are_not_numbers_never_reach_the_database(start, monkeypatch):
    client = start()
    client.put("/kbs/default")
    monkeypatch.setattr(Encoder, "encode_many", lambda self, texts, *_: np.full((len(texts), self.dimensions), np.nan))
    assert client.put("/kbs/default/entries/a", json=entry("Why?")).json()["code"] == "invalid_model"
    with client.app.state.service.database.reading() as connection:
        assert connection.execute(select(tables.vectors)).all() == []
