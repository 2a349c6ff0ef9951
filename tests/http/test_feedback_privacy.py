"""What is kept of a customer's text, for how long, and that keeping it never gets in a match's way."""

import re
import threading
from contextlib import contextmanager
from itertools import combinations

import pytest
from sqlalchemy import func, select, update
from tests.servers import wait_until

from faqmatch.curation import recorder
from faqmatch.errors import UnavailableError
from faqmatch.language.masking import masked, masked_excerpt
from faqmatch.store import customer_queries as kept
from faqmatch.store import tables
from faqmatch_index.models import Encoder


def keeping(client):
    client.put("/kbs/default", json={"keep_queries": True})
    return client


def ask(client, *queries):
    assert client.post("/match/batch", json={"queries": queries}).status_code == 200


def waiting(client):
    groups = client.get("/kbs/default/inbox").json()["groups"]
    return sorted(one["query"] for group in groups for one in group["queries"])


def rows(client, table):
    with client.app.state.service.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail jo.o'neil+bank@mail.example.co.uk.", "mail [email]."),
        ("(zoë123456@bücher.de)", "([email])"),
        ("card 4111 1111 1111 1111 or 4111-1111-1111-1111", "card [number] or [number]"),
        ("4111\u00a01111\u00a01111\u00a01111", "[number]"),
        ("ring +44 (0) 20 7946 0958 now", "ring +[number] now"),
        ("sort code 20-00-00, born 01/02/1990", "sort code [number], born [number]"),
        ("DE89370400440532013000", "DE[number]"),
        ("رقم ٠١٢٣٤٥٦٧٨٩", "رقم [number]"),
        ("£25,000 at 3.2% in 2024, error 5021, @bank", "£25,000 at 3.2% in 2024, error 5021, @bank"),
        ("a" * 495 + " 4111111111111111", "a" * 495 + " [num"),
    ],
)
def test_masking(text, expected):
    assert masked(text) == expected


def test_no_file_holds_what_was_masked_or_erased_or_has_expired(start, tmp_path, monkeypatch):
    def on_disk(text):
        return any(text.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    client = keeping(start())
    ask(client, "zebra card 4111111111111111", "walrus")
    client.post("/feedback", json={"query": "yak jo@example.com", "id": None})
    assert waiting(client) == ["walrus", "yak [email]", "zebra card [number]"]
    assert [on_disk(text) for text in ("41111111", "jo@example", "zebra")] == [False, False, True]
    client.post("/kbs/default/inbox", json={"action": "erase", "queries": ["Zebra card [number]"]})
    assert [on_disk(text) for text in ("zebra", "walrus")] == [False, True]
    ask(client, "narwhal")
    client.delete("/kbs/default/inbox")
    assert not any(map(on_disk, ("walrus", "yak [", "narwhal")))

    ask(client, "okapi")
    assert waiting(client) == ["okapi"]
    monkeypatch.setattr(kept, "KEPT_DAYS", 0)
    kept.expire_customer_queries(client.app.state.service.database)
    assert not on_disk("okapi")


def test_no_feedback_is_kept_as_text_while_queries_are_not(start, tmp_path):
    client = start()
    client.put("/kbs/default", json={"verifier": None})
    client.post("/match", json={"query": "zebra", "filters": {"user": "zebra"}})
    for opinion in ({"id": None}, {"helpful": False}):
        sent = client.post("/feedback", json={"query": "zebra", "filters": {"user": "zebra"}, **opinion})
        assert sent.json() == {"status": "counted"}
    assert waiting(client) == []
    assert not any(b"zebra" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_each_kind_has_its_own_cap(start, database_url, monkeypatch):
    monkeypatch.setitem(kept.CAPS, "unanswered", 2)
    monkeypatch.setitem(kept.CAPS, "corrected", 1)
    client = keeping(start(database_url))
    for query in ("old feedback", "new feedback"):
        client.post("/feedback", json={"query": query, "id": None})
    ask(client, "first", "second", "third", "fourth")
    assert waiting(client) == ["fourth", "new feedback", "third"]


def test_a_vector_is_made_once_and_expires_with_its_text(start, database_url, monkeypatch):
    client = keeping(start(database_url))
    ask(client, "walrus")
    assert waiting(client) == ["walrus"]
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "encode_many")
        assert (waiting(client), rows(client, tables.vectors)) == (["walrus"], 0)

    with client.app.state.service.database.writing() as connection:
        connection.execute(update(tables.kept_queries).values(time=tables.kept_queries.c.time - 30 * 24 * 3600))
        connection.execute(update(tables.outcome_counts).values(hour=tables.outcome_counts.c.hour - 181 * 24))
    assert waiting(client) == []
    start(database_url)  # an instance sweeps as it starts
    wait_until(lambda: rows(client, tables.kept_queries) == rows(client, tables.outcome_counts) == 0, 10)


def test_matches_go_on_while_the_database_hangs_and_fails_and_the_newest_are_written_after(start, monkeypatch):
    monkeypatch.setattr(recorder, "_MOST_WAITING", 3)
    client = keeping(start())
    is_hanging, may_fail = threading.Event(), threading.Event()

    @contextmanager
    def broken():
        is_hanging.set()
        may_fail.wait(30)
        raise UnavailableError("The database failed.", "Wait.")
        yield

    with monkeypatch.context() as patch:
        patch.setattr(client.app.state.service.database, "writing", broken)
        ask(client, "first", "second")
        assert is_hanging.wait(10)
        ask(client, "third", "fourth")
        may_fail.set()
        assert waiting(client) == []
    wait_until(lambda: rows(client, tables.kept_queries), 10)
    assert waiting(client) == ["fourth", "second", "third"]


def test_a_deleted_kb_takes_its_queries_with_it(start, database_url):
    client = keeping(start(database_url))
    ask(client, "written")
    assert waiting(client) == ["written"]
    ask(client, "still in memory")
    client.delete("/kbs/default")
    assert waiting(keeping(client)) == []
    assert rows(client, tables.kept_queries) == rows(client, tables.outcome_counts) == 0


def expire(client):
    database = client.app.state.service.database
    with database.writing() as connection:
        connection.execute(update(tables.kept_queries).values(time=0))
    kept.expire_customer_queries(database)


WAYS_TO_ERASE = {
    "one query": lambda client: client.post("/kbs/default/inbox", json={"action": "erase", "queries": [ASKED]}),
    "all queries": lambda client: client.delete("/kbs/default/inbox"),
    "expiry": expire,
    "keep_queries": lambda client: client.patch("/kbs/default", json={"keep_queries": False}),
    "the KB": lambda client: client.delete("/kbs/default"),
}
ASKED = "zebedee asks where to park"


def test_every_way_of_erasing_reaches_every_copy(start, database_url, tmp_path):
    client = start(database_url)

    def is_anywhere():
        with client.app.state.service.database.reading() as connection:
            stored = repr([connection.execute(select(table)).all() for table in tables.metadata.sorted_tables])
        files = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        return "zebedee" in stored + client.get(job).text or b"zebedee" in files

    for way, erase in WAYS_TO_ERASE.items():
        client.put("/kbs/default", json={"keep_queries": True, "verifier": None, "threshold": 1})
        client.put("/kbs/default/entries/park", json={"questions": ["Where can I park?"], "answer": "Behind."})
        ask(client, ASKED)
        for known in {}, {"previous_id": "park"}:
            client.post("/match", json={"query": "is it free?", "context": {"previous_query": ASKED, **known}})
        assert waiting(client) == [ASKED]
        started = client.post("/kbs/default/settings-jobs", json={"settings": {"threshold": 0}, "dry_run": True})
        job = f"/kbs/default/jobs/{started.json()['id']}"
        report = wait_until(lambda job=job: client.get(job).json()["settings_report"])
        assert ASKED in [change["query"] for change in report["answers"]["changes"]] and is_anywhere()
        erase(client)
        assert not is_anywhere(), way


def test_erasing_keeps_the_follow_ups_that_still_have_a_context(start):
    client = keeping(start())
    erased = "where do I park? jo@example.com"
    for context in {"previous_query": erased}, {"previous_query": erased, "previous_id": "a"}, {"previous_query": "b"}:
        client.post("/match", json={"query": "is it free?", "context": context})
    client.post("/kbs/default/inbox", json={"action": "erase", "queries": [erased]})
    with client.app.state.service.database.reading() as connection:
        left = connection.execute(select(*tables.kept_queries.c["query", "options"]).order_by("time")).all()
    assert left == [
        ("", {}),
        ("is it free?", {"context": {"previous_id": "a"}}),
        ("is it free?", {"context": {"previous_query": "b"}}),
    ]


@pytest.mark.parametrize("secret", ["zoe.quill@xmpl.org", "4111 2222 3333 4444", "987654321"])
def test_no_excerpt_shows_a_piece_of_what_is_masked(secret):
    whole = f"ask {secret} ask"
    for start, end in combinations(range(len(whole) + 1), 2):
        shown = masked_excerpt(whole[start:end], whole, 500)
        assert set(re.sub(r"\[email]|\[number]", "", shown)) <= set("ask .@"), shown
    assert masked_excerpt("error 5021, 41", f"error 5021, {whole}", 500).startswith("error 5021, ")
