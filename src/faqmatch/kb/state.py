"""A revision of a knowledge base in memory, and the step from one revision to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

from faqmatch.entries import Entry
from faqmatch.errors import FaqmatchError, UnavailableError
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb.memory import release_freed_memory
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.snapshot import Snapshot
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress
from faqmatch.store.database import Database
from faqmatch.store.kbs import Changes, Head
from faqmatch.store.vectors import VectorStore

# Up to this many phrasings every write rebuilds the snapshot, so results depend on the content alone.
REBUILT_UP_TO = 5_000
# Above it, this many phrasings may be added or retired before the KB-wide statistics are counted again.
_DRIFT_ALLOWED = 2_000
_BUILT_IN = ("language", "encoder_name", "synonyms", "soft_cardinality")


@dataclass(frozen=True)
class Edit:
    """What one write changes. An entry of None is removed."""

    summary: str
    changes: Changes = field(default_factory=dict)
    settings: KbSettings | None = None
    seed: str | None = None


@dataclass(frozen=True)
class KbState:
    """`entries` includes the disabled ones. A KB whose model cannot be loaded has a `failure`, and can be edited."""

    head: Head
    entries: Mapping[str, Entry] = field(default_factory=dict)
    built: Snapshot | None = None
    failure: FaqmatchError | None = None

    @property
    def snapshot(self) -> Snapshot:
        if self.built is None:
            cause, remedy = (self.failure.cause, self.failure.remedy) if self.failure else ("", "Try again shortly.")
            raise UnavailableError(f"The knowledge base {self.head.name!r} is not loaded. {cause}".strip(), remedy)
        return self.built

    @cached_property
    def sorted_ids(self) -> list[str]:
        return sorted(self.entries)

    def unbuilt(self, head: Head, changes: Changes) -> Self:
        entries = {**self.entries, **{entry_id: entry for entry_id, entry in changes.items() if entry}}
        for entry_id in (entry_id for entry_id, entry in changes.items() if entry is None):
            entries.pop(entry_id, None)
        return type(self)(head, entries)

    def head_after(self, edit: Edit) -> Head:
        """An edit that changes nothing makes no revision."""
        settings, seed = edit.settings or self.head.settings, edit.seed or self.head.seed
        if self.head.revision and not edit.changes and settings == self.head.settings:
            return replace(self.head, seed=seed)
        revision = self.head.revision + 1
        keeps_checkpoint = self.can_take(settings) and not (edit.changes and self._is_due(edit.changes))
        checkpoint = self.head.checkpoint if keeps_checkpoint else revision
        return Head(self.head.id, self.head.name, revision, checkpoint, settings, seed)

    def can_take(self, settings: KbSettings) -> bool:
        """Whether its snapshot can serve these settings with no rebuild."""
        built = self.built
        return built is not None and all(getattr(settings, name) == getattr(built.settings, name) for name in _BUILT_IN)

    def _is_due(self, changes: Changes) -> bool:
        roster = self.snapshot.roster
        retired = 0 if roster.live is None else len(roster.live) - int(roster.live.sum())
        touched = (entry for entry_id, new in changes.items() for entry in (new, self.entries.get(entry_id)) if entry)
        drift = len(self.snapshot.index.table.recent) + retired + sum(len(entry.questions) for entry in touched)
        return len(roster.questions) - retired <= REBUILT_UP_TO or drift > _DRIFT_ALLOWED


class Builder:
    """Makes snapshots, encoding only the texts that the database has no vector for."""

    def __init__(self, database: Database, library: ModelLibrary) -> None:
        self._database = database
        self._library = library

    def advance(self, live: KbState, head: Head, to_checkpoint: Changes, since: Changes, progress: Progress) -> KbState:
        """`live` after the changes up to the head's checkpoint, and those since."""
        models = self._library.models(head.settings)
        store = VectorStore(self._database, models.encoder.fingerprint)
        vectors = partial(vectors_of, encoder=models.encoder, store=store, progress=progress)
        snapshot = live.built
        if snapshot is None or head.checkpoint != live.head.checkpoint:
            live = live.unbuilt(head, to_checkpoint)
            snapshot = Snapshot.build(live.entries.values(), head.settings, models, vectors)
            if len(snapshot.roster.questions) > REBUILT_UP_TO:
                release_freed_memory()
        if since:
            live, snapshot = live.unbuilt(head, since), snapshot.amended(since, vectors)
        snapshot = replace(snapshot, settings=head.settings, models=models, kb=head.name, revision=head.revision)
        return KbState(head, live.entries, snapshot)

    def propose(self, live: KbState, edit: Edit, progress: Progress) -> KbState:
        """What `live` would be after the edit. Nothing is stored but vectors."""
        head = live.head_after(edit)
        if head.revision == live.head.revision:
            return replace(live, head=head)
        if head.checkpoint == head.revision:
            return self.advance(live, head, edit.changes, {}, progress)
        return self.advance(live, head, {}, edit.changes, progress)
