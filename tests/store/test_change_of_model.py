"""A change of language or encoder, seen from two replicas. Gates hold the real work halfway, so nothing is timed."""

import threading

import pytest
from tests.servers import FIXTURES, wait_until

from faqmatch.kb.building import Builder
from faqmatch.kb_settings import SMALL_ENCODER
from faqmatch_index.models import Encoder

BANK = {"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())}


def matched(client, **options):
    result = client.post("/match", json={"query": "i lost my card", **options}).raise_for_status().json()
    return result | {"request_id": None}


@pytest.mark.parametrize("change", [{"language": "de"}, {"encoder": SMALL_ENCODER}], ids=["language", "encoder"])
def test_it_shows_progress_while_the_old_snapshot_serves_on(start, postgres, tmp_path, monkeypatch, change):
    url = postgres.new_database()
    writer, follower = start(url), start(url, cache_dir=tmp_path / "other")
    writer.post("/kbs/default/import", files=BANK)
    before = matched(follower, min_revision=1)
    may_encode, is_following, may_follow, encoded = threading.Event(), threading.Event(), threading.Event(), []
    encode_many, checkpoint = Encoder.encode_many, Builder.checkpoint

    def encode_slowly(encoder, texts, threads=1, advance=None, *, queries=False):
        if queries:
            return encode_many(encoder, texts, queries=True)
        encoded.extend(texts)
        return encode_many(encoder, texts, threads, lambda count: (advance(count), may_encode.wait(60)))

    def follow_slowly(*arguments):
        is_following.set()
        may_follow.wait(60)
        return checkpoint(*arguments)

    monkeypatch.setattr(Encoder, "encode_many", encode_slowly)
    monkeypatch.setattr(Builder, "checkpoint", follow_slowly)
    job_id = writer.post("/kbs/default/settings-jobs", json={"settings": change}).raise_for_status().json()["id"]

    def job():
        return follower.get(f"/kbs/default/jobs/{job_id}").json()

    wait_until(lambda: job()["done"], 300)
    assert job()["status"] == "running" and job()["done"] < job()["total"]
    assert matched(writer) == matched(follower) == before

    may_encode.set()
    wait_until(lambda: job()["status"] == "done" and is_following.is_set())
    after = matched(writer)
    assert after["revision"] == 2 and after["candidates"][0]["scores"] != before["candidates"][0]["scores"]
    assert matched(follower) == before and follower.get("/readyz").status_code == 200

    may_follow.set()
    wait_until(lambda: matched(follower) == after)
    assert len(encoded) == len(set(encoded)), "The follower must take the vectors from the database."
