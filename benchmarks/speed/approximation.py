"""What approximate search costs in right answers."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks.speed import large_kb
from benchmarks.speed.scale import LARGE
from benchmarks.speed.timing import banking_queries
from benchmarks.tasks import print_table
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.models.library import ModelLibrary
from faqmatch.results import MatchOptions
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.database import Database
from faqmatch.store.vectors import VectorStore
from faqmatch_index import neighbours

QUERIES = 1_000


def approximation(data: Path, out: Path) -> None:
    """It takes the vectors from the database that `scale` leaves."""
    settings, queries = KbSettings(verifier=None), banking_queries(data)[:QUERIES]
    models, entries = ModelLibrary().models(settings), large_kb.of_size(data, LARGE)
    store = VectorStore(Database(f"sqlite:///{out / 'large/faqmatch.db'}"), models.encoder.fingerprint)
    approximate = Snapshot.build(entries, settings, models, partial(vectors_of, store=store))
    shards = {entry.id: entry.metadata for entry in entries}

    def top_1(snapshot: Snapshot, is_filtered: bool) -> str:
        asked = ((one, MatchOptions(filters=shards[one.ids[0]] if is_filtered else None)) for one in queries)
        right = (match(snapshot, one.query, options).candidates[0].id in one.ids for one, options in asked)
        return f"{100 * mean(right):.1f}"

    exact = _with_exact_search(approximate)
    kinds = {"all entries": False, "a filter that keeps 1% of them, the right one included": True}
    rows = [[name, top_1(exact, is_filtered), top_1(approximate, is_filtered)] for name, is_filtered in kinds.items()]
    print_table([f"top-1 at {LARGE:,}", "exact search", "approximate"], rows)


def _with_exact_search(snapshot: Snapshot) -> Snapshot:
    segment = snapshot.base.segment
    vectors = segment.index.take(np.arange(len(segment.owners))).astype(np.float16)
    with patch.object(neighbours, "EXACT_LIMIT", len(vectors)):
        segment = replace(segment, index=neighbours.VectorIndex.of(vectors))
    return replace(snapshot, base=replace(snapshot.base, segment=segment))
