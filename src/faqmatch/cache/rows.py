"""An LRU cache of the rows of word similarities, with Redis behind it."""

import threading
from collections import Counter, OrderedDict
from typing import TYPE_CHECKING

import numpy as np

from faqmatch.cache.kinds import ROWS
from faqmatch.limits import MEGABYTE
from faqmatch.soft_cardinality.corpus import Corpus, Row

if TYPE_CHECKING:
    from faqmatch.cache.shared import SharedCache

_ROW_OVERHEAD_BYTES = 500


class RowCache:
    """A RowSource for many threads. A key holds the corpus's fingerprint, so an edit leaves nothing stale."""

    def __init__(self, shared: "SharedCache | None" = None, max_bytes: int = 32 * MEGABYTE) -> None:
        self.shared = shared
        self.served: Counter[str] = Counter(memory=0, redis=0, computed=0)
        self._rows: OrderedDict[str, Row] = OrderedDict()
        self._room = max_bytes
        self._lock = threading.Lock()

    def __call__(self, corpus: Corpus, stems: list[int], /) -> list[Row]:
        keys = {f"{corpus.fingerprint}:{stem}": stem for stem in stems}
        with self._lock:
            rows = {key: self._rows[key] for key in keys if key in self._rows}
            for key in rows:
                self._rows.move_to_end(key)
            self.served["memory"] += len(rows)
        if missing := [key for key in keys if key not in rows]:
            packed = self.shared.fetch(ROWS, missing) if self.shared else {}
            fetched = {key: _unpack(value) for key, value in packed.items()}
            computed = {key: corpus.row(keys[key]) for key in missing if key not in fetched}
            if self.shared and computed:
                self.shared.store(ROWS, {key: _pack(row) for key, row in computed.items()})
            self._remember(fetched, "redis")
            self._remember(computed, "computed")
            rows |= fetched | computed
        return [rows[key] for key in keys]

    def _remember(self, rows: dict[str, Row], source: str) -> None:
        with self._lock:
            self.served[source] += len(rows)
            for key, row in rows.items():
                if self._rows.setdefault(key, row) is row:
                    self._room -= _size(row)
            while self._room < 0:
                self._room += _size(self._rows.popitem(last=False)[1])


def _size(row: Row) -> int:
    return row.stems.nbytes + row.similarities.nbytes + _ROW_OVERHEAD_BYTES


def _pack(row: Row) -> bytes:
    return row.stems.astype("<i4").tobytes() + row.similarities.astype("<f4").tobytes()


def _unpack(value: bytes) -> Row:
    table = np.frombuffer(value, "<i4").reshape(3, -1)
    return Row(table[0], table[1:].view("<f4"))
