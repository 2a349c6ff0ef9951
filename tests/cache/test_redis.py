import re
import signal
import socket
import time
from contextlib import closing, contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import numpy as np
import pytest
import redis
from tests.servers import FIXTURES, Redis, wait_until

from faqmatch.cache.kinds import LLM_VERDICTS, ROWS, VERDICTS
from faqmatch.cache.rows import RowCache
from faqmatch.cache.shared import SharedCache
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.kb_settings import ENGLISH_VERIFIER, KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.matching.ranking import Runtime
from faqmatch.models.cached import CachedCrossEncoder, CachedEncoder
from faqmatch.results import MatchOptions
from faqmatch.service.files import read_faq
from faqmatch.service.matcher import snapshot_of
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder

BANK = read_faq(FIXTURES / "bank.csv").entries
SETTINGS = KbSettings(verifier=None)  # Word similarities do not depend on it.
QUERIES = ["my card was stolen abroad", "send money to savings", "monthly fee for a loan"]


@pytest.fixture(scope="module")
def snapshot():
    return snapshot_of(BANK, SETTINGS)


@pytest.fixture
def server():
    with Redis() as running:
        yield running


@pytest.fixture
def shared(server, monkeypatch):
    monkeypatch.setattr("faqmatch.cache.shared._TIMEOUT_SECONDS", 1)  # A busy test machine must not trip it.
    rows = SharedCache(server.url, "secret")
    yield rows
    rows.close()


def results(snapshot, cache=None):
    return [
        match(snapshot, query, MatchOptions(explain=True), Runtime(cache) if cache else Runtime()) for query in QUERIES
    ]


def sources(snapshot, shared):
    """Where a new replica gets its rows, whose results are those with no cache at all."""
    cache = RowCache(shared)
    assert results(snapshot, cache) == results(snapshot)
    shared.flush()
    return {source for source, count in cache.served.items() if count} - {"memory"}


def test_one_replica_warms_redis_for_the_next_and_the_keys_expire(snapshot, server, shared):
    assert [sources(snapshot, shared) for _ in range(2)] == [{"computed"}, {"redis"}]
    client = redis.from_url(server.url)
    assert {client.ttl(key) > 0 for key in client.scan_iter()} == {True}


def test_rows_from_before_an_edit_are_not_used_after_it(snapshot, shared):
    sources(snapshot, shared)
    edited = snapshot_of([*BANK, Entry("zz", ("Is a stolen card safe abroad?",), "No.")], SETTINGS)
    assert sources(edited, shared) == {"computed"}


@pytest.mark.parametrize("rubbish", ["bytes", "empty", "another row", "a list"])
def test_rubbish_in_redis_is_a_miss(snapshot, server, shared, rubbish):
    sources(snapshot, shared)
    client = redis.from_url(server.url)
    keys = client.keys()
    values = client.mget(keys)
    for key, other in zip(keys, values[1:] + values[:1], strict=True):
        client.delete(key)
        if rubbish == "a list":
            client.lpush(key, other)
        else:
            client.set(key, {"bytes": b"x" * 32, "empty": b"", "another row": other}[rubbish])
    assert [sources(snapshot, shared) for _ in range(2)] == [{"computed"}, {"redis"}]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_redis_changes_nothing_and_is_used_again_when_it_returns(snapshot, server, shared, fault):
    sources(snapshot, shared)
    server.process.send_signal(fault)
    assert sources(snapshot, shared) == {"computed"} and not shared.is_up
    if fault == signal.SIGSTOP:
        server.process.send_signal(signal.SIGCONT)
    else:
        server.process.wait()
        server.start()
    wait_until(lambda: shared.is_up)
    sources(snapshot, shared)
    assert sources(snapshot, shared) == {"redis"}


@pytest.mark.parametrize("url", ["127.0.0.1:{port}", "redis://127.0.0.1:{port}/0?colour=red"])
def test_an_unusable_url_is_refused(server, url):
    with pytest.raises(InvalidInputError, match="Redis URL is not valid"):
        SharedCache(url.format(port=server.port), "secret")


def test_the_cache_in_the_process_is_bounded(snapshot):
    roomy, tight = RowCache(), RowCache(max_bytes=2_000)
    for cache in (roomy, tight, roomy, tight):
        assert results(snapshot, cache) == results(snapshot)
    assert tight.served["computed"] == 2 * roomy.served["computed"]


def test_a_url_that_asks_for_decoded_responses_works(snapshot, server, shared):
    sources(snapshot, shared)
    with closing(SharedCache(f"{server.url}?decode_responses=True", "secret")) as decoding:
        assert sources(snapshot, decoding) == {"redis"}


def test_a_second_replica_runs_no_model_and_redis_holds_nothing_readable(server, shared, monkeypatch):
    encoder = CachedEncoder(locate("sentence-transformers/all-MiniLM-L6-v2", "encoder"), shared)
    verifier = CachedCrossEncoder(locate(ENGLISH_VERIFIER, "cross-encoder"), shared)
    pair = (QUERIES[0], "My card was stolen")

    def outputs():
        return [encoder.encode(pair[0]), verifier.logits(*pair)]

    computed = outputs()
    shared.flush()
    monkeypatch.setattr(Encoder, "encode", None)
    monkeypatch.setattr(CrossEncoder, "logits", None)
    assert [values.tolist() for values in outputs()] == [values.tolist() for values in computed]

    client = redis.from_url(server.url)
    stored = b"".join([*client.keys(), *client.mget(client.keys())])
    assert len(client.keys()) == 2 and b"stolen" not in stored
    assert not any(values.tobytes()[:8] in stored for values in computed)


def test_what_is_not_a_number_never_reaches_redis(server, shared, monkeypatch):
    encoder = CachedEncoder(locate("sentence-transformers/all-MiniLM-L6-v2", "encoder"), shared)
    monkeypatch.setattr(Encoder, "encode", lambda self, _: np.full(self.dimensions, np.nan))
    encoder.encode(QUERIES[0])
    shared.flush()
    assert redis.from_url(server.url).keys() == []


def test_a_service_with_another_secret_shares_nothing(server, shared):
    shared.store(VERDICTS, {"key": b"value"})
    shared.flush()
    with closing(SharedCache(server.url, "another")) as stranger:
        assert (shared.fetch(VERDICTS, ["key"]), stranger.fetch(VERDICTS, ["key"])) == ({"key": b"value"}, {})


@contextmanager
def delayed(port, seconds):
    """A proxy on loopback that holds back each request to `port`. Yields its own port."""

    def copy(source, destination, delay):
        with suppress(OSError):
            while data := source.recv(65536):
                time.sleep(delay)
                destination.sendall(data)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                Thread(target=copy, args=(upstream, self.request, 0), daemon=True).start()
                copy(self.request, upstream, seconds)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()


def test_a_distant_redis_is_used_for_what_is_costly_and_says_what_it_skips(server, shared, caplog):
    with delayed(server.port, 0.025) as port, closing(SharedCache(f"redis://127.0.0.1:{port}", "secret")) as distant:
        for kind in ROWS, LLM_VERDICTS:
            distant.store(kind, {"key": b"value"})
        distant.flush()
        assert (distant.fetch(ROWS, ["key"]), distant.fetch(LLM_VERDICTS, ["key"])) == ({}, {"key": b"value"})
        assert distant.is_up and distant.latency >= 0.025
    assert "quicker to compute: word similarities, query vectors, the local verifier" in caplog.text


def test_a_second_replica_takes_its_verdicts_from_redis_and_answers_the_same(start, server, monkeypatch):
    monkeypatch.setattr("faqmatch.cache.shared._TIMEOUT_SECONDS", 5)
    monkeypatch.setattr(SharedCache, "_is_used_for", lambda cache, kind: True)  # A busy machine must not seem distant.

    def matched(replica):
        return replica.post("/match", json={"query": "my card has gone missing"}).json() | {"request_id": None}

    first = start(redis_url=server.url)
    first.put("/kbs/default")
    first.put("/kbs/default/entries/lost", json={"questions": ["I have lost my card"], "answer": "Freeze it."})
    expected = matched(first)
    first.app.state.service.redis.flush()
    second = start(redis_url=server.url)
    monkeypatch.setattr(CrossEncoder, "logits", None)
    assert matched(second) == expected
    assert re.search(r'lookups_total{kind="verdict",result="hit"} [1-9]', second.get("/metrics").text)
