import signal

import pytest
import redis
from tests.servers import EXAMPLES, Redis, wait_until

from faqmatch.cache.rows import RowCache
from faqmatch.cache.shared import SharedRows
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.matching.stages import Runtime
from faqmatch.results import MatchOptions
from faqmatch.service.files import read_faq
from faqmatch.service.matcher import snapshot_of

BANK = read_faq(EXAMPLES / "bank.csv").entries
QUERIES = ["my card was stolen abroad", "send money to savings", "monthly fee for a loan"]


@pytest.fixture(scope="module")
def snapshot():
    return snapshot_of(BANK, KbSettings())


@pytest.fixture
def server():
    with Redis() as running:
        yield running


@pytest.fixture
def shared(server, monkeypatch):
    monkeypatch.setattr("faqmatch.cache.shared._TIMEOUT_SECONDS", 0.25)  # a busy test machine must not trip it
    rows = SharedRows(server.url)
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
    return {source for source, count in cache.served.items() if count} - {"memory"}


def test_one_replica_warms_redis_for_the_next_and_the_keys_expire(snapshot, server, shared):
    assert [sources(snapshot, shared) for _ in range(2)] == [{"computed"}, {"redis"}]
    client = redis.from_url(server.url)
    assert {client.ttl(key) > 0 for key in client.scan_iter()} == {True}


def test_rows_from_before_an_edit_are_not_used_after_it(snapshot, shared):
    sources(snapshot, shared)
    edited = snapshot_of([*BANK, Entry("zz", ("Is a stolen card safe abroad?",), "No.")], KbSettings())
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
        SharedRows(url.format(port=server.port))


def test_the_cache_in_the_process_is_bounded(snapshot):
    roomy, tight = RowCache(), RowCache(max_bytes=2_000)
    for cache in (roomy, tight, roomy, tight):
        assert results(snapshot, cache) == results(snapshot)
    assert tight.served["computed"] == 2 * roomy.served["computed"]
