"""Release 0.1.0, from the repository's history, beside this version on one PostgreSQL database."""

import io
import os
import subprocess
import tarfile
from collections import Counter
from itertools import count

import httpx
import pytest
from tests.faults.traffic import BANK, QUERY, entry, repeating, stored
from tests.servers import ADMIN_KEY, EXAMPLES, FAQMATCH, Faqmatch, Haproxy, wait_until

RELEASE = "a0be986"
PACKAGES = ["src", "api", "index"]
MESSAGE = "my neighbour bob ran off with my plastic"


@pytest.fixture(scope="module")
def old_command(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE, *PACKAGES], cwd=EXAMPLES.parent, capture_output=True)
    if archive.returncode:
        pytest.skip("This checkout lacks the history that holds release 0.1.0.")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return ["env", "PYTHONPATH=" + os.pathsep.join(str(folder / name) for name in PACKAGES), *FAQMATCH]


def await_traffic(replica):
    wait_until(lambda: 'route="/match"' in replica.client.get("/metrics").text)


def test_a_rolling_upgrade_under_traffic_fails_no_request_and_loses_no_write(old_command, postgres):
    settings = {"database_url": postgres.new_database(), "drain_seconds": 2}
    outcomes, numbers, acknowledged = [], count(), {}
    new = Faqmatch(**settings)
    with (
        Faqmatch(BANK, command=old_command, **settings) as old,
        Haproxy(old, new) as proxy,
        httpx.Client(
            base_url=proxy.url, headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=60, trust_env=False
        ) as client,
    ):

        def match():
            response = client.post("/match", json=QUERY)
            outcomes.append(("match", response.is_success and response.json()["match"]["id"]))

        def write():
            written = entry(f"new-{next(numbers)}", "An answer.")
            response = client.put(f"/kbs/default/entries/{written['id']}", json=written)
            outcomes.append(("write", response.is_success))
            acknowledged[written["id"]] = written["answer"]

        def await_writes(number):
            goal = len(acknowledged) + number
            wait_until(lambda: len(acknowledged) >= goal)

        before = stored(old.client, "default")[1]
        wait_until(lambda: "is DOWN" in proxy.log.read_text())  # It starts by taking both replicas to be up.
        try:
            with repeating(match, write):
                await_traffic(new.start())
                await_writes(8)
                assert old.stop() == 0
                await_writes(2)
                await_traffic(old.start())  # An old replica can even restart on the migrated database.
                await_writes(4)
            assert Counter(outcomes).keys() == {("match", "card-lost"), ("write", True)}
            assert stored(new.client, "default") == stored(old.client, "default")
            assert stored(new.client, "default")[1] == before | acknowledged
            assert new.client.get("/kbs/default").json()["settings"]["verifier"] is None
        finally:
            new.stop()


@pytest.fixture(scope="module")
def old(old_command, postgres):
    url = postgres.new_database()
    with Faqmatch(BANK, "--keep-queries", command=old_command, database_url=url) as server:
        server.client.database_url = url
        yield server.client


def test_an_old_replicas_edit_keeps_the_fields_that_it_does_not_know(old, start):
    new, path = start(old.database_url), "/kbs/default/entries/theft"
    fields = {
        "learned": [MESSAGE],
        "prompts": [{"text": "New card", "id": "card-lost"}],
        "context_only": True,
        "translations": {"de": {"questions": ["Was tun bei Diebstahl?"], "answer": "Rufen Sie an."}},
    }
    new.put(path, json={"questions": ["What about theft?", MESSAGE], "answer": "Call us.", **fields}).raise_for_status()

    def edit_on_old(**changes):
        old.put(path, json=old.get(path).json() | changes).raise_for_status()
        return new.get(path).json()

    assert edit_on_old(answer="Call now.").items() >= (fields | {"answer": "Call now."}).items()
    alone = edit_on_old(questions=[MESSAGE])
    assert (alone["questions"], alone["learned"]) == (["What about theft?", MESSAGE], [MESSAGE])
    assert edit_on_old(questions=["Was I robbed?"])["learned"] == []

    moved = {"questions": [MESSAGE, "Is fraud covered?"], "answer": "Yes."}
    old.put("/kbs/default/entries/fraud", json=moved).raise_for_status()
    assert new.get("/kbs/default/entries/fraud").json()["learned"] == [MESSAGE]


def test_a_message_that_an_old_replica_accepts_from_the_inbox_is_learned(old, start):
    new, message = start(old.database_url), "zebra quartz owes aunt edna"
    old.post("/match", json={"query": message})
    action = {"action": "phrasings", "queries": [message], "id": "card-lost"}
    old.post("/kbs/default/inbox", json=action).raise_for_status()
    assert new.get("/kbs/default/entries/card-lost").json()["learned"] == [message]


def test_an_old_replicas_change_of_settings_keeps_the_new_ones_even_after_a_rollback(old, start):
    new = start(old.database_url)
    new.put(
        "/kbs/other", json={"encoder": "sentence-transformers/all-MiniLM-L6-v2", "languages": ["de"], "verifier": None}
    )
    revision = old.patch("/kbs/other", json={"threshold": 0.6}).json()["revision"]
    new.patch("/kbs/other", json={"threshold": 0.9})
    new.post("/kbs/other/rollback", json={"revision": revision}).raise_for_status()
    assert new.get("/kbs/other").json()["settings"].items() >= {"threshold": 0.6, "languages": ["de"]}.items()


def test_uploading_a_file_again_keeps_what_was_taught_on_an_old_replica(old, start):
    sheet, path = {"file": ("faq.csv", "id,question,answer\n1,Where can I park?,Behind.\n")}, "/kbs/taught/entries/1"
    old.post("/kbs/taught/import", files=sheet).raise_for_status()
    taught = {
        "questions": ["Where can I park?", "my van"],
        "counter_examples": ["Where is the park?"],
        "enabled": False,
    }
    old.put(path, json=old.get(path).json() | taught).raise_for_status()
    new = start(old.database_url)
    assert new.post("/kbs/taught/import", params={"mode": "replace"}, files=sheet).json()["unchanged"] == 1
    assert new.get(path).json().items() >= taught.items()
