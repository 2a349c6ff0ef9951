"""Making the snapshot of a revision, from the cache where it can and from the database where it must."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from faqmatch.entries import Entry
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb.memory import release_freed_memory
from faqmatch.kb.snapshot_cache import Manifest, SnapshotCache, base_name
from faqmatch.kb.state import REBUILT_UP_TO, KbState, base_settings
from faqmatch.kb_settings import KbSettings
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress, no_progress
from faqmatch.snapshot.entry_table import Changes, Entries, EntryTable
from faqmatch.snapshot.models import Models
from faqmatch.snapshot.segment import Base, VectorSource
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.kbs import Head, KbStore, unknown_kb
from faqmatch.store.vectors import VectorStore
from faqmatch_index.models import Encoder, StoredVectors


class Builder:
    """It encodes only the texts that the database has no vector for."""

    def __init__(self, store: KbStore, library: ModelLibrary, cache: SnapshotCache) -> None:
        self.cache = cache
        self._store = store
        self._library = library

    def built(self, head: Head, entries: Iterable[Entry], progress: Progress) -> KbState:
        """A revision that is its own checkpoint. It may not be stored yet, so the cache is left alone."""
        models = self._library.models(head.settings)
        return _state(head, Snapshot.build(entries, head.settings, models, self._vectors(progress)))

    def amended(self, snapshot: Snapshot, head: Head, changes: Changes, progress: Progress) -> KbState:
        """A later revision of the same checkpoint."""
        models = self._library.models(head.settings)
        return _state(head, replace(snapshot, models=models).amended(changes, self._vectors(progress)))

    def checkpoint(self, head: Head, progress: Progress = no_progress) -> Snapshot:
        """The stored revision `head.checkpoint`, under the head's settings."""
        models = self._library.models(head.settings)
        name = _base_name(head, models)
        if (base := self.cache.load_base(head.id, name)) is None:
            base = Base.of(self._entries_at(head, head.checkpoint), head.settings, models, self._vectors(progress))
            base = self._saved(head, name, base)
        return Snapshot.of(base, head.settings, models)

    def unbuilt(self, head: Head) -> KbState:
        return KbState(head, Entries(EntryTable.of(self._entries_at(head, head.revision))))

    def with_saved_base(self, state: KbState) -> KbState:
        """A newly stored checkpoint goes to the cache, and is served from there."""
        head, snapshot = state.head, state.snapshot
        base = self._saved(head, _base_name(head, snapshot.models), snapshot.base)
        return _state(head, replace(snapshot, base=base, entries=Entries(base.segment.stored)))

    def save_manifest(self, state: KbState) -> None:
        if state.built:
            name = _base_name(state.head, state.built.models)
            self.cache.save_manifest(Manifest(state.head, name, dict(state.entries.changes)))

    def from_cache_alone(self, kb_id: str) -> KbState | None:
        """The revision that was last served. The delta is encoded again, as its vectors are in the database."""
        if (manifest := self.cache.load_manifest(kb_id)) is None:
            return None
        head, models = manifest.head, self._library.models(manifest.head.settings)
        if (base := self.cache.load_base(kb_id, _base_name(head, models))) is None:
            return None
        return _state(head, Snapshot.of(base, head.settings, models).amended(manifest.changes, vectors_of))

    def vectors(self, settings: KbSettings, progress: Progress) -> Callable[[Sequence[str]], StoredVectors]:
        return partial(self._vectors(progress), self._library.models(settings).encoder)

    def _saved(self, head: Head, name: str, base: Base) -> Base:
        base = self.cache.save_base(head.id, name, base)
        if base.segment.stored.text_counts.sum() > REBUILT_UP_TO:
            release_freed_memory()
        return base

    def _entries_at(self, head: Head, revision: int) -> list[Entry]:
        with self._store.reading(head.name) as stored:
            if stored.head.id != head.id:
                raise unknown_kb(head.name)
            return [entry for entry in stored.entries_after(0, revision).values() if entry]

    def _vectors(self, progress: Progress) -> VectorSource:
        def vectors(encoder: Encoder, texts: Sequence[str]) -> StoredVectors:
            return vectors_of(encoder, texts, VectorStore(self._store.database, encoder.fingerprint), progress)

        return vectors


def _state(head: Head, snapshot: Snapshot) -> KbState:
    snapshot = replace(snapshot.with_settings(head.settings), kb=head.name, revision=head.revision)
    return KbState(head, snapshot.entries, snapshot)


def _base_name(head: Head, models: Models) -> str:
    encoders = [one.encoder.fingerprint for one in (models, models.english) if one]
    # The time tells two revisions with one number apart, which a restored backup can lead to.
    return base_name(head.checkpoint, head.checkpoint_time, base_settings(head.settings), *encoders)
