"""What approximate search, Redis and the cross-encoder each cost. The first two read the database that `scale` left."""

import signal
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from tests.servers import Faqmatch, Redis

from benchmarks.speed import large_kb
from benchmarks.speed.scale import LARGE, SMALL
from benchmarks.speed.timing import System, Timed, banking_queries, in_process, in_turns, median_and_tail, over_http
from benchmarks.tasks import print_table
from faqmatch.cache.rows import RowCache
from faqmatch.cache.shared import SharedCache
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.matching.stages import Runtime
from faqmatch.models.library import ModelLibrary
from faqmatch.results import MatchOptions
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.database import Database
from faqmatch.store.vectors import VectorStore
from faqmatch_index import neighbours


def approximation(data: Path, out: Path) -> None:
    approximate, queries = _snapshot(data, out, LARGE), banking_queries(data)
    with patch.object(neighbours, "EXACT_LIMIT", 2 * LARGE):
        exact = replace(approximate, index=neighbours.VectorIndex.of(approximate.index.table.bulk))
    shards = {entry.id: entry.metadata for entry in approximate.entries.values()}

    def top_1(snapshot: Snapshot, is_filtered: bool) -> str:
        asked = ((one, MatchOptions(filters=shards[one.ids[0]] if is_filtered else None)) for one in queries)
        right = (match(snapshot, one.query, options).candidates[0].id in one.ids for one, options in asked)
        return f"{100 * mean(right):.2f}"

    kinds = {"all entries": False, "a filter that keeps 1% of them, the right one included": True}
    rows = [[name, top_1(exact, is_filtered), top_1(approximate, is_filtered)] for name, is_filtered in kinds.items()]
    print_table(["top-1 at 100,000", "exact search", "approximate"], rows)


def redis(data: Path, out: Path) -> None:
    """A new replica's first 500 queries. After those, nearly every row comes from its own memory."""
    queries, rows = [query.query for query in banking_queries(data)[:500]], []
    for size in (SMALL, LARGE):
        replica = partial(_replica, _snapshot(data, out, size))
        with Redis() as warm, Redis() as frozen, closing(SharedCache(warm.url, "secret")) as shared:
            replica(earlier := RowCache(shared))(queries)
            with closing(SharedCache(frozen.url, "secret")) as silent:
                frozen.process.send_signal(signal.SIGSTOP)
                caches = {"none": RowCache(), "warm": RowCache(shared), "frozen": RowCache(silent), "own": earlier}
                timed = in_turns({name: replica(cache) for name, cache in caches.items()}, queries, 10)
        rows.append([f"{size:,}", *map(_mean_ms, timed.values())])
    print_table(["phrasings", "mean ms, no Redis", "Redis warm", "Redis frozen", "every row in memory"], rows)


def cross_encoder(data: Path, out: Path) -> None:
    """It takes the model in OUT/cross-encoder, and trains it if it is not there."""
    from faqmatch_api.cli import main

    kb, model = data / "faq/banking77/kb_10.csv", out / "cross-encoder"
    if not model.exists():
        main(["train", "--kb", str(kb), "--out", str(model)], standalone_mode=False)
    with Faqmatch(kb) as plain, Faqmatch(kb, "--cross-encoder", model) as rescoring:
        systems = {"off": over_http(plain.port), "on": over_http(rescoring.port)}
        timed = in_turns(systems, [query.query for query in banking_queries(data)])
    rows = [[name, _mean_ms(own), *median_and_tail(own)] for name, own in timed.items()]
    print_table(["cross-encoder", "`/match` mean ms", "median", "p99"], rows)


@cache
def _snapshot(data: Path, out: Path, size: int) -> Snapshot:
    models = ModelLibrary().models(KbSettings())
    store = VectorStore(Database(f"sqlite:///{out / 'large/faqmatch.db'}"), models.encoder.fingerprint)
    vectors = partial(vectors_of, encoder=models.encoder, store=store)
    return Snapshot.build(large_kb.of_size(data, size), KbSettings(), models, vectors)


def _replica(snapshot: Snapshot, cache: RowCache) -> System:
    return in_process(partial(match, snapshot, options=MatchOptions(), runtime=Runtime(cache)))


def _mean_ms(timed: Sequence[Timed]) -> str:
    return f"{1000 * mean(one.seconds for one in timed):.2f}"
