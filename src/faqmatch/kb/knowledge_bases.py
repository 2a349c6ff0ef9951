"""The knowledge bases that this process serves. It follows the database, and all writes go through it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from faqmatch.errors import InvalidInputError, NotFoundError, UnavailableError
from faqmatch.kb.state import Builder, Edit, KbState
from faqmatch.progress import Progress, no_progress
from faqmatch.store.kbs import Changes, Head, KbStore, StoredKb, unknown_kb
from faqmatch.store.keys import remove_keys_of

_log = logging.getLogger(__name__)

Plan = Callable[[KbState], Edit]


class Written(NamedTuple):
    before: KbState
    edit: Edit
    after: KbState


class KnowledgeBases:
    """Safe to use from many threads. `served` never waits: each revision is swapped in whole."""

    def __init__(self, store: KbStore, builder: Builder) -> None:
        self.store = store
        self._builder = builder
        self._served: dict[str, KbState] = {}
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._making_a_lock = threading.Lock()

    def served(self, name: str) -> KbState:
        """What is in memory, which may be a moment behind another replica's write."""
        if (live := self._served.get(name)) is None:
            raise unknown_kb(name)
        return live

    def revision_served(self, name: str) -> int:
        return live.head.revision if (live := self._served.get(name)) else 0

    def all_served(self) -> dict[str, KbState]:
        return self._served.copy()

    def behind(self) -> list[str]:
        """The KBs that have been made, changed or deleted elsewhere."""
        served = {name: (live.head.id, live.head.revision) for name, live in self.all_served().items()}
        latest = self.store.latest()
        return [name for name in latest | served if latest.get(name) != served.get(name)]

    def latest(self, name: str, progress: Progress = no_progress) -> KbState:
        """Catch up with the database."""
        with self._locked(name):
            try:
                live = self._served[name] = self._load(name, progress)
            except NotFoundError:
                self._served.pop(name, None)
                raise
            return live

    def preview(self, name: str, plan: Plan, *, create: bool = False, progress: Progress = no_progress) -> Written:
        """What a write would do now."""
        before = self._latest_or_blank(name) if create else self.latest(name)
        edit = plan(before)
        return Written(before, edit, self._builder.propose(before, edit, progress))

    def write(
        self, name: str, plan: Plan, key_name: str, *, create: bool = False, progress: Progress = no_progress
    ) -> Written:
        """Commit the plan's edit as one revision, and serve it. The plan may be run again, on a newer revision.

        The slow part, encoding and indexing, comes first and holds no lock. If it fails, nothing is written.
        """
        before, edit, proposed = self.preview(name, plan, create=create, progress=progress)
        with self._locked(name):
            with self.store.writing(name, create=create) as stored:
                is_same_kb = before.head.id in ("", stored.head.id)  # a KB that this write creates had no id
                is_overtaken = not is_same_kb or stored.head.revision != before.head.revision
                if is_overtaken:
                    before = self._rebased(before, stored)
                    edit = plan(before)
                head = replace(before.head_after(edit), id=stored.head.id)
                stored.advance(head, edit.changes, key_name, edit.summary)
            if not is_overtaken:
                self._served[name] = replace(proposed, head=head)
                return Written(before, edit, self._served[name])
            try:
                return Written(before, edit, replace(self.latest(name), head=head))
            except UnavailableError as error:
                cause = f"The write is stored as revision {head.revision}, but not served here yet. {error.cause}"
                raise UnavailableError(cause, "Do not send it again.", code="written_not_served") from error

    def delete(self, name: str) -> None:
        with self._locked(name):
            with self.store.writing(name) as stored:
                stored.delete()
                remove_keys_of(self.store.database, stored.connection, name)
            self._served.pop(name, None)

    def _latest_or_blank(self, name: str) -> KbState:
        with suppress(NotFoundError):
            return self.latest(name)
        return KbState(Head(id="", name=name))

    def _load(self, name: str, progress: Progress) -> KbState:
        with self.store.reading(name) as stored:
            head, known = stored.head, self._served.get(name)
            if known is None or known.built is None or not _leads_to(known.head, head):
                known = KbState(Head(head.id, name))
            if known.head.revision == head.revision:
                return replace(known, head=head) if known.head != head else known
            start = max(known.head.revision, head.checkpoint)
            steps = _after(stored, known.head.revision, start), _after(stored, start, head.revision)
        try:
            return self._builder.advance(known, head, *steps, progress)
        except InvalidInputError as error:
            _log.error("The knowledge base %r cannot be served: %s", name, error)
            return replace(known.unbuilt(head, {**steps[0], **steps[1]}), failure=error)

    def _rebased(self, live: KbState, stored: StoredKb) -> KbState:
        """The stored revision's entries. The snapshot stays the older one, which is enough to time a checkpoint."""
        if not _leads_to(live.head, stored.head):
            live = KbState(Head(stored.head.id, stored.head.name))
        rebased = live.unbuilt(stored.head, _after(stored, live.head.revision, stored.head.revision))
        return replace(rebased, built=live.built and replace(live.built, settings=stored.head.settings))

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        with self._making_a_lock:
            lock = self._locks.setdefault(name, threading.RLock())
        with lock:
            yield


def _leads_to(older: Head, newer: Head) -> bool:
    return older.id == newer.id and older.revision <= newer.revision


def _after(stored: StoredKb, older: int, newer: int) -> Changes:
    changes = stored.changes(older, newer) if older < newer else {}
    return {entry_id: change.after for entry_id, change in changes.items()}
