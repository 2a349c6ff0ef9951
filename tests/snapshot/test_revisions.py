"""A result depends on the revision alone, whichever way an instance came to serve that revision."""

import csv
import random

import pytest
from tests.servers import EXAMPLES, FIXTURES, wait_until

from faqmatch.kb import compaction, state

KB = "/kbs/default"
BANK = {"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())}
with (EXAMPLES / "bank.queries.csv").open(encoding="utf-8") as file:
    QUERIES = [row["query"] for row in csv.DictReader(file)]
LONG_ANSWER = "\n\n".join(
    f"{query.capitalize()} is something that our branch staff can explain." for query in QUERIES[:9]
)


@pytest.fixture(params=["rebuilt", "with a delta"])
def has_delta(request, monkeypatch):
    """The size above which an edit writes a delta is lowered, so that the example counts as large."""
    if request.param != "rebuilt":
        monkeypatch.setattr(state, "REBUILT_UP_TO", 10)
    return request.param != "rebuilt"


def results(client, queries):
    revision = client.get(KB).json()["revision"]
    request = {"queries": queries, "min_revision": revision, "explain": True, "top_k": 4}
    return [{**result, "request_id": None} for result in client.post("/match/batch", json=request).json()["results"]]


def head(client):
    return client.app.state.service.kbs.served("default").head


def edit_at_random(client, chance):
    entry = chance.choice(client.get(f"{KB}/entries").json()["entries"])
    path, text = f"{KB}/entries/{entry['id']}", chance.choice(QUERIES)
    edits = [
        ("PUT", path, {**entry, "questions": [*entry["questions"], f"{text} today"]}),
        ("PUT", path, {**entry, "questions": [text.replace("a", "", 1)], "learned": []}),
        ("PUT", path, {**entry, "enabled": not entry["enabled"], "counter_examples": [text]}),
        ("PUT", f"{KB}/entries/new-{chance.randrange(3)}", {"questions": [text], "answer": LONG_ANSWER}),
        ("DELETE", path, None),
        ("PATCH", KB, {"threshold": chance.choice([0.5, 0.8])}),
        ("PATCH", KB, {"synonyms": [["card", chance.choice(["money", "account"])]]}),
        ("PATCH", KB, {"verifier": chance.choice(["local", None])}),
        ("POST", f"{KB}/rollback", {"revision": chance.randint(1, head(client).revision)}),
    ]
    method, path, body = chance.choice(edits)
    client.request(method, path, json=body).raise_for_status()


@pytest.mark.parametrize("seed", range(2))
def test_a_live_a_restarted_and_a_new_instance_agree_after_any_edits(start, tmp_path, has_delta, seed):
    chance = random.Random(seed)
    live, other = start(), start(cache_dir=tmp_path / "other")
    live.post(f"{KB}/import", files=BANK)
    for _ in range(14):
        edit_at_random(chance.choice([live, live, other]), chance)
    queries = chance.sample(QUERIES, 12)
    served = results(live, queries)
    assert served == results(other, queries) == results(start(), queries) == results(start(cache_dir=None), queries)
    assert (head(live).checkpoint == 1) == has_delta


def test_an_edit_among_a_few_long_articles_does_not_index_them_all_again(start, monkeypatch):
    monkeypatch.setattr(state, "REBUILT_UP_TO", 3)
    live = start()
    live.put(KB, json={})
    for name in ("first", "second"):
        live.put(f"{KB}/entries/{name}", json={"questions": [name], "answer": LONG_ANSWER}).raise_for_status()
    assert head(live).checkpoint < head(live).revision


def test_a_word_that_was_corrected_leaves_no_trace(start, has_delta):
    live = start()
    live.post(f"{KB}/import", files=BANK)
    for word in ("morgage", "mortgage"):
        live.put(f"{KB}/entries/home", json={"questions": [f"I need a {word}"], "answer": "Ask in a branch."})
    (served,) = results(live, ["i need a morgage"])
    assert served["match"]["id"] == "home"
    assert [served] == results(start(cache_dir=None), ["i need a morgage"])


def test_a_long_delta_is_folded_into_the_base_at_a_revision_that_every_replica_knows(start, tmp_path, monkeypatch):
    monkeypatch.setattr(state, "REBUILT_UP_TO", 10)
    monkeypatch.setattr(compaction, "COMPACTED_FROM", 3)
    live, other = start(), start(cache_dir=tmp_path / "other")
    live.post(f"{KB}/import", files=BANK)
    for number in range(3):
        live.put(f"{KB}/entries/{number}", json={"questions": [QUERIES[number]], "answer": str(number)})
    before = results(live, QUERIES[:6])
    assert wait_until(lambda: live.app.state.service._compactor.finished(head(live))).head.checkpoint == 4
    assert results(live, QUERIES[:6]) == before

    live.delete(f"{KB}/entries/0")
    assert (head(live).checkpoint, head(live).revision) == (4, 5)
    assert results(live, QUERIES[:6]) == results(other, QUERIES[:6]) == results(start(), QUERIES[:6])
    assert len(list((tmp_path / "cache").rglob("*.safetensors"))) == 1
