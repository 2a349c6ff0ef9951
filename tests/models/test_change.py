"""A change of language, which brings another encoder, on two replicas."""

from threading import Event

from tests.servers import FIXTURES, wait_until

from faqmatch_index.models import Encoder


def test_both_replicas_serve_the_old_snapshot_and_show_progress_until_the_new_one_is_whole(start, monkeypatch):
    replicas = first, second = start(), start()
    first.post("/kbs/default/import", files={"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())})

    def matched(replica, query):
        result = replica.post("/match", json={"query": query}).json()
        return result["revision"], result["candidates"][0]["id"]

    may_finish, encode_many = Event(), Encoder.encode_many

    def held_back(encoder, texts, threads, advance):
        return encode_many(encoder, texts, threads, lambda done: (advance(done), may_finish.wait(60)))

    wait_until(lambda: second.post("/match", json={"query": "card"}).is_success)
    assert matched(second, "i lost my card") == (1, "card-lost")
    monkeypatch.setattr(Encoder, "encode_many", held_back)
    job = first.post("/kbs/default/settings-jobs", json={"settings": {"languages": ["de"]}}).json()
    route = f"/kbs/default/jobs/{job['id']}"
    wait_until(lambda: 0 < (shown := second.get(route).json())["done"] < shown["total"])
    assert [matched(replica, "i lost my card") for replica in replicas] == [(1, "card-lost")] * 2
    may_finish.set()
    wait_until(lambda: {matched(replica, "i lost my card")[0] for replica in replicas} == {2})
    assert [matched(replica, "Ich habe meine Karte verloren") for replica in replicas] == [(2, "card-lost")] * 2
