"""Folding a large knowledge base's delta into a new base segment, without making a write wait for it.

The new base is built in the background, and the next write after that names its revision as the checkpoint. A result
therefore changes only with the revision, and every replica changes at the same one.
"""

import logging
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from faqmatch.errors import FaqmatchError
from faqmatch.kb.building import Builder
from faqmatch.kb.snapshot_cache import SnapshotCache
from faqmatch.kb.state import KbState
from faqmatch.models.library import ModelLibrary
from faqmatch.replica import Replica
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.database import Database
from faqmatch.store.kbs import Head, KbStore
from faqmatch.store.models import ModelStore

_log = logging.getLogger(__name__)

# Compaction starts when this many texts have changed, counting their old and their new versions.
COMPACTED_FROM = 1_000


class Compacted(NamedTuple):
    head: Head
    snapshot: Snapshot


class _Order(NamedTuple):
    database_url: str
    cache_folder: Path
    head: Head


_ORDER_JSON = TypeAdapter(_Order)


class Compactor:
    """It compacts one knowledge base at a time, which bounds the memory that this takes."""

    def __init__(self, builder: Builder, store: KbStore, database_url: str, replica: Replica) -> None:
        self._builder = builder
        self._store = store
        self._database_url = database_url
        self._finished: dict[str, Compacted] = {}
        self._busy = replica.compaction
        self._child: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def finished(self, head: Head) -> Compacted | None:
        """A base segment that is newer than the head's."""
        compacted = self._finished.get(head.id)
        return compacted if compacted and head.checkpoint < compacted.head.checkpoint <= head.revision else None

    def start_if_due(self, state: KbState) -> None:
        if self.finished(state.head):
            return
        self.forget(state.head.id)
        if state.entries.changed_text_count >= COMPACTED_FROM and self._busy.acquire(False):
            threading.Thread(target=self._compact, args=(state.head,), name="compact", daemon=True).start()

    def forget(self, kb_id: str) -> None:
        self._finished.pop(kb_id, None)

    def close(self) -> None:
        self._is_closed = True
        if self._child:
            self._child.terminate()

    def _compact(self, head: Head) -> None:
        try:
            with self._store.reading(head.name) as stored:
                head = replace(head, checkpoint=head.revision, checkpoint_time=stored.time_of(head.revision))
            if folder := self._builder.cache.folder:
                # A build holds the interpreter lock for seconds, so another process fills the cache where it can.
                self._child = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE)
                self._child.communicate(_ORDER_JSON.dump_json(_Order(self._database_url, folder, head)))
            if not self._is_closed:
                self._finished[head.id] = Compacted(head, self._builder.checkpoint(head))
        except (FaqmatchError, OSError) as error:
            _log.warning("The knowledge base %r could not be compacted: %s", head.name, error)
        finally:
            self._busy.release()


def _fill_cache(order: _Order) -> None:
    database = Database(order.database_url)
    library = ModelLibrary(ModelStore(database))
    Builder(KbStore(database), library, SnapshotCache(order.cache_folder)).checkpoint(order.head)


if __name__ == "__main__":
    try:
        _fill_cache(_ORDER_JSON.validate_json(sys.stdin.buffer.read()))
    except FaqmatchError:
        sys.exit(1)  # The service then builds the base itself, and reports the cause if it meets it too.
