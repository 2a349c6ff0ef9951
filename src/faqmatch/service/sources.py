"""The sources of the knowledge bases: adding and removing them, and syncing them on demand and on their schedule."""

import logging
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from faqmatch.errors import InvalidInputError, NotFoundError, OverloadedError, UnavailableError
from faqmatch.formats.columns import check_mapping
from faqmatch.kb.history import LISTED
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher
from faqmatch.kb.state import Edit, KbState
from faqmatch.limits import Limits
from faqmatch.service.jobs import Job, Jobs
from faqmatch.sources import Access, check_location
from faqmatch.store.kbs import Action, StoredKb
from faqmatch.store.origins import DEFAULT_SOURCE, count_by_source, read_origins
from faqmatch.store.sources import (
    SourceSettings,
    StoredSource,
    SyncError,
    SyncState,
    delete_source,
    put_source,
    read_sources,
    sources_of,
)
from faqmatch.sync.importing import ImportReport
from faqmatch.sync.planning import Options
from faqmatch.sync.syncing import Sync, is_syncing, next_due, unknown_source

_log = logging.getLogger(__name__)

_POLL_SECONDS = 5
# If a replica dies in a scheduled sync, another one tries after this long.
_RETRY_SECONDS = 300
_SCHEDULE = "schedule"


class Source(BaseModel):
    """A source that takes uploads has only a name and entries."""

    name: str
    entries: int
    location: str | None = None
    every_minutes: int | None = None
    language: str | None = None
    columns: dict[str, str] = {}
    last_sync: datetime | None = Field(default=None, description="When the last sync ended, well or not.")
    last_success: datetime | None = None
    next_sync: datetime | None = None
    error: SyncError | None = Field(default=None, description="Why the last sync failed, fell short or waits.")
    stale: bool = Field(default=False, description="No sync has succeeded for three of its intervals.")
    job: str | None = Field(default=None, description="The job that is syncing it now.")


class Sources:
    def __init__(self, kbs: KnowledgeBases, jobs: Jobs, access: Access, limits: Limits) -> None:
        self.polled: list[StoredSource] = []  # These are the sources of all knowledge bases, as of the last poll.
        self._kbs, self._jobs, self._access, self._limits = kbs, jobs, access, limits
        self._scheduled: Job | None = None
        self._stopping = threading.Event()

    def all(self, kb: str) -> list[Source]:
        with self._kbs.store.reading(kb) as stored:
            counts, followed = count_by_source(stored), sources_of(stored)
        return [_described(name, counts.get(name, 0), followed.get(name)) for name in sorted({*counts, *followed})]

    def read(self, kb: str, name: str) -> Source:
        if found := next((one for one in self.all(kb) if one.name == name), None):
            return found
        raise unknown_source(name)

    def put(self, kb: str, name: str, settings: SourceSettings, key_name: str) -> bool:
        """Return whether it is new. Its first scheduled sync is one interval away, which leaves time for a preview."""
        self._check(name, settings)
        if self._kbs.store.latest().get(kb) is None:
            self._kbs.write(kb, lambda _live: Edit(Action("create", "Created")), key_name, create=True)
        with self._kbs.store.writing(kb) as stored:
            old = sources_of(stored).get(name)
            if old is None or old.settings.location != settings.location:
                delete_source(stored, name)
                put_source(stored, StoredSource(kb, name, settings, SyncState(), next_due(settings)))
            elif old.settings != settings:
                put_source(stored, old._replace(settings=settings, due=next_due(settings)))
        return old is None

    def delete(self, kb: str, name: str, key_name: str, *, keep_entries: bool) -> int:
        """Return the revision that lacks its entries."""
        self._check(name)
        self.read(kb, name)

        def plan(live: KbState) -> Edit:
            with self._kbs.store.reading(kb) as stored:
                origins = {} if keep_entries else read_origins(stored, live.head.revision)
            own = dict.fromkeys(entry_id for entry_id, origin in origins.items() if origin.source == name)
            removed = {entry_id: None for entry_id in own if (one := live.entries.get(entry_id)) and one.source == name}
            summary = f"Deleted the source {name!r}: {len(removed):,} removed"
            return Edit(Action("delete_source", summary, name), removed, origins=own)

        def forget(stored: StoredKb, _written: object) -> None:
            delete_source(stored, name)

        return self._kbs.commit(self._kbs.preview(kb, plan), key_name, forget).after.head.revision

    def sync(
        self,
        options: Options,
        key_id: str | None,
        settings: SourceSettings | None = None,
        *,
        allowed_removals: int = 0,
        listed: int = LISTED,
    ) -> Job:
        """With `settings`, it adds or changes the source as well, but only if the sync goes through."""
        if settings:
            self._check(options.source, settings)
        elif self.read(options.kb, options.source).location is None:
            raise unknown_source(options.source)
        sync = Sync(
            self._kbs, self._access, self._limits, options, settings, allowed_removals=allowed_removals, listed=listed
        )

        def work(watcher: Watcher) -> ImportReport:
            try:
                return sync(watcher)
            except Exception as error:
                if options.key_name == _SCHEDULE:
                    _log.warning("The source %r of %r was not synced. %s", options.source, options.kb, error)
                raise

        return self._jobs.start(options.kb, key_id, work, sync.job_id)

    def start(self) -> None:
        threading.Thread(target=self._follow, name="schedule", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def poll(self) -> Job | None:
        """Start the sync that has been due longest. A replica runs one at a time, which leaves room for uploads."""
        with self._kbs.store.database.reading() as connection:
            self.polled = read_sources(connection)
        if (job := self._scheduled) and any(one.job_id == job.id and is_syncing(one) for one in self.polled):
            return None
        for source in sorted(filter(_is_due, self.polled), key=lambda one: one.due or 0):
            with suppress(NotFoundError):
                if self._claim(source):
                    self._scheduled = self.sync(Options(source.kb, "", _SCHEDULE, source=source.name), None)
                    return self._scheduled
        return None

    def _claim(self, source: StoredSource) -> bool:
        """Of replicas that find a source due, only the first gets it."""
        with self._kbs.store.writing(source.kb) as stored:
            if (latest := sources_of(stored).get(source.name)) is None or not _is_due(latest):
                return False
            put_source(stored, latest._replace(due=time.time() + _RETRY_SECONDS))
            return True

    def _follow(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            try:
                with suppress(UnavailableError, OverloadedError):
                    self.poll()
            except Exception:  # If this thread ended, the replica would never sync again.
                _log.exception("The sources could not be polled")

    def _check(self, name: str, settings: SourceSettings | None = None) -> None:
        if name == DEFAULT_SOURCE:
            cause = f"The source {name!r} holds uploads and the entries that were made by hand."
            raise InvalidInputError(cause, "Choose another name.")
        if settings:
            check_location(settings.location, self._access)
            check_mapping(settings.columns)


def _is_due(source: StoredSource) -> bool:
    return source.due is not None and source.due <= time.time() and not is_syncing(source)


def _described(name: str, entries: int, source: StoredSource | None) -> Source:
    if source is None:
        return Source(name=name, entries=entries)
    return Source(
        name=name,
        entries=entries,
        **source.settings.model_dump(),
        last_sync=_moment(source.state.tried),
        last_success=_moment(source.state.succeeded),
        next_sync=_moment(source.due),
        error=source.state.error,
        stale=source.is_stale,
        job=source.job_id if is_syncing(source) else None,
    )


def _moment(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
