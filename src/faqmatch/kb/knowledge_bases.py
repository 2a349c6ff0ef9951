"""The knowledge bases that this process serves. They load on demand, and all writes go through here."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

from pydantic import BaseModel

from faqmatch.errors import InvalidInputError, NotFoundError, UnavailableError
from faqmatch.kb.building import Builder
from faqmatch.kb.compaction import Compactor
from faqmatch.kb.generated_text import checked_texts, with_texts, without_stale
from faqmatch.kb.loaded import LoadedKbs
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits
from faqmatch.models.choice import check_choice
from faqmatch.progress import Progress, no_progress
from faqmatch.replica import Replica
from faqmatch.store.customer_queries import scrub
from faqmatch.store.jobs import remove_jobs_of
from faqmatch.store.kbs import Head, KbStore, StoredKb, unknown_kb
from faqmatch.store.keys import remove_keys_of
from faqmatch.store.origins import add_overwritten, put_origins
from faqmatch_index.models import StoredVectors

_log = logging.getLogger(__name__)

Plan = Callable[[KbState], Edit]
Stage = Literal["reading", "encoding", "indexing", "comparing", "checking", "generating"]


class Written(NamedTuple):
    before: KbState
    edit: Edit
    after: KbState
    plan: Plan


class Watcher(NamedTuple):
    """How long work reports to whoever waits for it. Each of these may raise, to stop the work.

    `progress` counts the texts that are encoded, and `step` is told each other stage, with its counts if it has any.
    `finish` is given the report within the transaction of the write, so a job's end is stored with its revision.
    """

    progress: Progress = no_progress
    step: Callable[[Stage, int, int], object] = lambda _stage, _done, _total: None
    finish: Callable[[StoredKb, BaseModel], object] = lambda _stored, _report: None


class KnowledgeBases:
    """It is safe to use from many threads. Each revision is swapped in whole, so a match never waits for a write."""

    def __init__(
        self,
        store: KbStore,
        builder: Builder,
        compactor: Compactor,
        memory_budget: int,
        limits: Limits,
        replica: Replica,
    ) -> None:
        self.store = store
        self.loaded = LoadedKbs(memory_budget, replica.workers)
        self._replica = replica
        self._limits = limits
        self._builder = builder
        self._compactor = compactor
        self._polled: dict[str, tuple[str, int]] = {}
        self._polling = threading.Lock()
        self._is_database_up = True
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._making_a_lock = threading.Lock()
        self.behind()
        for kb_id in builder.cache.kb_ids() - {kb_id for kb_id, _ in self._polled.values()}:
            builder.cache.delete(kb_id)

    def names(self) -> list[str]:
        """Every knowledge base, loaded or not, as of the last poll."""
        return sorted({*self._polled, *self.loaded.all(), *self.loaded.evicted.copy()})

    def version(self, name: str) -> tuple[str, int] | None:
        """The id and the revision that `served` would give, or None if there is no such KB. It loads nothing."""
        if state := self.loaded.get(name):
            return state.head.id, state.head.revision
        evicted = self.loaded.evicted.get(name)
        return self._polled.get(name) or (evicted and (evicted.kb_id, evicted.revision))

    def served(self, name: str) -> KbState:
        """What is in memory, which may be a moment behind another replica's write. It waits only to load the KB."""
        if state := self.loaded.use(name):
            return state
        if self.version(name) is None:
            raise unknown_kb(name)
        with self._locked(name):
            state = self.loaded.use(name) or (None if self._is_database_up else self._from_cache(name))
            try:
                return state or self.latest(name)
            except UnavailableError:
                if state := self._from_cache(name):
                    return state
                raise

    def behind(self) -> list[str]:
        """Poll the database. Returns the loaded KBs that have been changed or deleted elsewhere."""
        loaded = {name: (state.head.id, state.head.revision) for name, state in self.loaded.all().items()}
        with self._polling:  # An earlier poll must not end after a later one.
            try:
                latest = self.store.latest()
            except UnavailableError:
                self._is_database_up = False
                raise
            before, self._polled, self._is_database_up = self._polled, latest, True
        for name, (kb_id, _) in before.items() - latest.items():
            if name not in latest or latest[name][0] != kb_id:
                self.loaded.evicted.pop(name, None)
                self._forget(kb_id)
        return [name for name in loaded if latest.get(name) != loaded[name]]

    def latest(self, name: str, progress: Progress = no_progress) -> KbState:
        """Catch up with the database."""
        with self._locked(name):
            try:
                state = self._load(name, progress)
            except NotFoundError:
                self.loaded.remove(name)
                raise
            return state if state is self.loaded.get(name) else self._publish(state)

    def latest_or_blank(self, name: str) -> KbState:
        with suppress(NotFoundError):
            return self.latest(name)
        return KbState(Head(id="", name=name))

    def vectors(self, encoder: str, progress: Progress) -> Callable[[Sequence[str]], StoredVectors]:
        """Encodes with any model, through the stored vectors. It must not be used within a write's transaction."""
        return self._builder.vectors(KbSettings(encoder=encoder, verifier=None), progress)

    def preview(
        self, name: str, plan: Plan, *, create: bool = False, progress: Progress = no_progress, any_model: bool = False
    ) -> Written:
        """What a write would do now. Nothing is stored but vectors.

        Only the full admin's calls pass `any_model`, which lets the settings name a folder or start a download.
        """
        before = self.latest_or_blank(name) if create else self.latest(name)
        edit = without_stale(before, plan(before))
        if edit.settings:
            self._limits.check_synonyms(edit.settings.synonyms, before.head.settings.synonyms)
            check_choice(before.head.settings, edit.settings, any_model=any_model)
        texts = checked_texts(before, edit, lambda bare: self._after(before, bare, progress).snapshot)
        edit = with_texts(edit, texts)
        after = self._after(before, edit, progress)
        return Written(before, edit, after, lambda live: with_texts(without_stale(live, plan(live)), texts))

    def write(
        self,
        name: str,
        plan: Plan,
        key_name: str,
        *,
        create: bool = False,
        progress: Progress = no_progress,
        any_model: bool = False,
    ) -> Written:
        """Commit the plan's edit as one revision, and serve it.

        The slow part, encoding and indexing, comes first and holds no lock. If it fails, nothing is written.
        """
        return self.commit(self.preview(name, plan, create=create, progress=progress, any_model=any_model), key_name)

    def commit(
        self, proposed: Written, key_name: str, within: Callable[[StoredKb, Written], object] = lambda *_: None
    ) -> Written:
        """Store and serve what `preview` gave. If another write came between, the plan is run again on top of it.

        `within` runs last in the transaction, and may write more or raise.
        """
        before, edit, after, plan = proposed
        name, is_new = before.head.name, not before.head.id
        with self._locked(name):
            with self.store.writing(name, create=is_new) as stored:
                check_same_kb(before.head, stored.head)
                if is_overtaken := stored.head.revision != before.head.revision:
                    before = _rebased(before, stored)
                    edit = plan(before)
                    after = KbState(before.head_after(edit), before.entries.changed(edit.changes))
                head = stored.advance(replace(after.head, id=stored.head.id), edit.changes, key_name, edit.action)
                put_origins(stored, head.revision, edit.origins)
                add_overwritten(stored, head.revision, edit.overwritten)
                written = Written(before, edit, replace(after, head=head), plan)
                within(stored, written)
            if before.head.settings.keep_queries and not head.settings.keep_queries:
                scrub(self.store.database)
            if is_overtaken:
                return written._replace(after=replace(self._latest_after_write(head), head=head))
            after = written.after
            if before.head.revision < head.checkpoint:
                after = self._builder.with_saved_base(after)
            self._compactor.start_if_due(self._publish(after))
            return written._replace(after=after)

    def delete(self, name: str) -> None:
        with self._locked(name):
            with self.store.writing(name) as stored:
                stored.delete()
                remove_keys_of(self.store.database, stored.connection, name)
                remove_jobs_of(stored.connection, name)
            scrub(self.store.database)
            self.loaded.remove(name)
            self._polled = {other: version for other, version in self._polled.items() if other != name}
            self._forget(stored.head.id)

    def _after(self, before: KbState, edit: Edit, progress: Progress) -> KbState:
        head = before.head_after(edit)
        if head.revision == before.head.revision:
            return replace(before, head=head)
        if head.checkpoint == head.revision:
            return self._builder.built(head, before.entries.changed(edit.changes).values(), progress)
        if (compacted := self._compactor.finished(before.head)) is None:
            return self._builder.amended(before.snapshot, head, edit.changes, progress)
        head = replace(head, checkpoint=compacted.head.checkpoint)
        with self.store.reading(head.name) as stored:
            changes = stored.entries_after(head.checkpoint, before.head.revision)
        return self._builder.amended(compacted.snapshot, head, changes | dict(edit.changes), progress)

    def _load(self, name: str, progress: Progress) -> KbState:
        with self.store.reading(name) as stored:
            head, known = stored.head, self.loaded.get(name)
            if not (known and _shares_base(known, head)):
                known = None
            elif known.head.revision == head.revision:
                return known if known.head == head else replace(known, head=head)
            changes = stored.entries_after(known.head.revision if known else head.checkpoint, head.revision)
        try:
            snapshot = known.snapshot if known else self._builder.checkpoint(head, progress)
            return self._builder.amended(snapshot, head, changes, progress)
        except InvalidInputError as error:
            _log.error("The knowledge base %r cannot be served: %s", name, error)
            return replace(self._builder.unbuilt(head), failure=error)

    def _latest_after_write(self, head: Head) -> KbState:
        try:
            return self.latest(head.name)
        except UnavailableError as error:
            cause = f"The write is stored as revision {head.revision}, but not served here yet. {error.cause}"
            raise UnavailableError(cause, "Do not send it again.", code="written_not_served") from error

    def _from_cache(self, name: str) -> KbState | None:
        """It never goes back to an earlier revision than this process has served."""
        evicted, version = self.loaded.evicted.get(name), self.version(name)
        state = self._builder.from_cache_alone(version[0]) if version else None
        if state is None or (evicted and state.head.revision < evicted.revision):
            return None
        self.loaded.put(state)
        return state

    def _publish(self, state: KbState) -> KbState:
        self.loaded.put(state)
        self._builder.save_manifest(state)
        return state

    def _forget(self, kb_id: str) -> None:
        self._compactor.forget(kb_id)
        self._builder.cache.delete(kb_id)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        with self._making_a_lock:
            lock = self._locks.setdefault(name, threading.RLock())
        with lock, self._replica.kb_lock(name):
            yield


def check_same_kb(begun: Head, now: Head) -> None:
    """Work that began on one knowledge base must not bring it back, nor change a new one that has its name."""
    if begun.id not in ("", now.id):
        cause = f"The knowledge base {begun.name!r} was deleted meanwhile."
        raise NotFoundError(cause, "Nothing was changed.", code="unknown_kb")


def _leads_to(older: Head, newer: Head) -> bool:
    return older.id == newer.id and older.revision <= newer.revision


def _shares_base(known: KbState, head: Head) -> bool:
    is_same_checkpoint = (known.head.checkpoint, known.head.checkpoint_time) == (head.checkpoint, head.checkpoint_time)
    return _leads_to(known.head, head) and is_same_checkpoint and known.has_base_for(head.settings)


def _rebased(state: KbState, stored: StoredKb) -> KbState:
    """The stored revision's entries. The snapshot stays the older one, which is enough to choose a checkpoint."""
    if not _leads_to(state.head, stored.head):
        state = KbState(Head(stored.head.id, stored.head.name))
    entries = state.entries.changed(stored.entries_after(state.head.revision, stored.head.revision))
    return KbState(stored.head, entries, state.built and state.built.with_settings(stored.head.settings))
