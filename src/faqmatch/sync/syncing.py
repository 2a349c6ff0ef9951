"""One sync of a source: fetch it, and import it as one revision if it has changed."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from uuid import uuid4

from pydantic import BaseModel

from faqmatch.documents import Document
from faqmatch.errors import ConflictError, FaqmatchError, NotFoundError, UnavailableError
from faqmatch.formats import read_documents
from faqmatch.kb.editing import check_revision
from faqmatch.kb.history import LISTED
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher
from faqmatch.kb.state import KbState
from faqmatch.limits import Limits
from faqmatch.sources import Access, Listing, fetch_source
from faqmatch.store.jobs import PRESUMED_DEAD_SECONDS
from faqmatch.store.kbs import Head, StoredKb
from faqmatch.store.origins import count_by_source
from faqmatch.store.sources import (
    SourceSettings,
    StoredSource,
    SyncError,
    SyncState,
    delete_source,
    document_rows,
    is_disturbed,
    put_documents,
    put_source,
    sources_of,
    stored_documents,
)
from faqmatch.sync.importing import Import, ImportReport
from faqmatch.sync.listings import failure_warnings, read_listing
from faqmatch.sync.planning import Options
from faqmatch.sync.warnings import group_warnings

_WAIT_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 7 * 24 * 3600
# These say nothing about the source.
_NOT_RECORDED = ("cancelled", "interrupted", "stale_revision", "source_changed", "unauthorized")


def is_syncing(source: StoredSource) -> bool:
    return time.time() - (source.heard or 0) < PRESUMED_DEAD_SECONDS


def next_due(settings: SourceSettings, retry_after: float = 0) -> float | None:
    if not settings.every_minutes:
        return None
    return time.time() + max(60 * settings.every_minutes, min(retry_after, _LONGEST_RETRY_SECONDS))


def unknown_source(name: str) -> NotFoundError:
    cause = f"There is no source {name!r} with an address or a folder."
    return NotFoundError(cause, "GET /kbs/{kb}/sources lists them, and a PUT adds one.", code="unknown_source")


class Sync:
    """It runs once, as the job `job_id`, whose heartbeat keeps every other sync of the source waiting.

    `settings` take the place of the stored ones, and are stored only with the result.
    """

    def __init__(
        self,
        kbs: KnowledgeBases,
        access: Access,
        limits: Limits,
        options: Options,
        settings: SourceSettings | None = None,
        *,
        allowed_removals: int = 0,
        listed: int = LISTED,
    ) -> None:
        self.job_id = uuid4().hex
        self._kbs, self._access, self._limits, self._options = kbs, access, limits, options
        self._settings, self._allowed_removals, self._listed = settings, allowed_removals, listed

    def __call__(self, watcher: Watcher) -> ImportReport:
        old = self._take_turn(watcher)
        if (settings := self._settings or (old and old.settings)) is None:
            raise unknown_source(self._options.source)
        try:
            return self._run(old, settings, watcher)
        except Exception as error:
            if old and old.settings.location == settings.location and not self._options.dry_run:
                self._record(old, error)
            raise

    def _take_turn(self, watcher: Watcher) -> StoredSource | None:
        """Wait for the sync that is running, on any replica. A preview writes nothing, so it need not."""
        store, options = self._kbs.store, self._options
        with suppress(NotFoundError):
            while True:
                with (store.reading if options.dry_run else store.writing)(options.kb) as stored:
                    if (source := sources_of(stored).get(options.source)) is None or options.dry_run:
                        return source
                    if not is_syncing(source):
                        put_source(stored, source := source._replace(job_id=self.job_id))
                        return source
                watcher.step("reading", 0, 0)
                time.sleep(_WAIT_SECONDS)
        return None

    def _run(self, old: StoredSource | None, settings: SourceSettings, watcher: Watcher) -> ImportReport:
        options, name = self._options, self._options.source
        kept = old.state if old and old.settings.location == settings.location else None
        state, head, owned, is_intact = kept or SyncState(), Head("", options.kb), 0, False
        earlier: Sequence[Document] = ()
        with suppress(NotFoundError), self._kbs.store.reading(options.kb) as stored:
            head, owned = stored.head, count_by_source(stored).get(name, 0)
            if kept:
                earlier = stored_documents(stored, name)
                is_intact = not is_disturbed(stored, name, kept.revision)
        check_revision(KbState(head), options.base_revision)
        language = str(options.settings.get("language") or settings.language or head.settings.language)
        is_current = is_intact and state.read_as == _read_as(settings, language)
        # The flags of `faqmatch serve` apply when they change, so they do not undo a later choice at every start.
        flags = repr(sorted(options.settings.items())) if options.settings else state.flags

        check_cancelled = partial(watcher.step, "reading", 0, 0)
        listing = fetch_source(settings.location, self._access, self._limits, earlier, check_cancelled)
        reading = None
        if not is_current or flags != state.flags or listing.differs_from(earlier):
            read = partial(
                read_documents,
                columns=settings.columns,
                limits=self._limits,
                language=language,
                check_cancelled=check_cancelled,
            )
            listing, reading = read_listing(listing, earlier, read)
            if options.strict:
                reading.refuse_guess()
        # The listing holds earlier copies of what it lacks. They stand for the entries only while they are current.
        is_whole = listing.complete or is_current or not owned
        lost = [one for one in earlier if reading and one.name in reading.unread]
        error, changes = _shortfall(listing, len(lost)), document_rows(listing.documents, earlier)

        def finish(stored: StoredKb, report: BaseModel) -> None:
            assert isinstance(report, ImportReport)
            self._check_unchanged(stored, old)
            self._check_removals(report.removed, owned)
            now = time.time()
            # The first sync may set the knowledge base's language, which is no reason to read the source again.
            read_as = _read_as(
                settings, next((one.after for one in report.settings if one.name == "language"), language)
            )
            done = SyncState(
                since=state.since,
                tried=now,
                succeeded=state.succeeded if error else now,
                error=error,
                revision=report.revision if reading else head.revision,
                read_as=read_as if is_whole else "",
                flags=flags,
            )
            if not kept:
                delete_source(stored, name)
            latest = self._settings or sources_of(stored)[name].settings  # Its interval may have changed meanwhile.
            put_source(stored, StoredSource(options.kb, name, latest, done, next_due(latest, listing.retry_after)))
            put_documents(stored, name, changes)
            watcher.finish(stored, report)

        if reading is None:
            report = _unchanged(options, listing, head.revision, owned)
            if not options.dry_run:
                with self._kbs.store.writing(options.kb) as stored:
                    finish(stored, report)
            return report
        how = replace(
            options,
            name=settings.location,
            kind="sync",
            mode="replace" if is_whole else "merge",
            language=settings.language,
            match_by="id" if listing.kind == "zendesk" else None,
        )
        importing = Import(self._kbs, how, watcher._replace(finish=finish))
        return importing.run(replace(reading, unread=[]) if earlier else reading, limit=self._listed)

    def _check_unchanged(self, stored: StoredKb, old: StoredSource | None) -> None:
        """This also stops a job that was taken for dead, once another has begun."""
        now = sources_of(stored).get(self._options.source)
        if (now and (now.job_id or "")) != (old and self.job_id):
            cause = "The source was changed or deleted during the sync."
            raise ConflictError(cause, "Nothing was changed. Sync it again.", code="source_changed")

    def _check_removals(self, removed: int, owned: int) -> None:
        if removed > max(owned / 3, self._allowed_removals):
            cause = f"The sync would remove {removed:,} of the source's {owned:,} entries, so it waits for an admin."
            remedy = f"Preview it. If that is right, sync with `allow_removals={removed}`."
            raise ConflictError(cause, remedy, code="too_many_removals")

    def _record(self, old: StoredSource, error: Exception) -> None:
        if not isinstance(error, FaqmatchError):
            error = FaqmatchError("The sync failed.", "See the service's log.", code="internal")
        if error.code in _NOT_RECORDED:
            return
        with suppress(NotFoundError, ConflictError, UnavailableError), self._kbs.store.writing(old.kb) as stored:
            self._check_unchanged(stored, old)
            source, failure = sources_of(stored)[old.name], _error(error.code, error.cause, error.remedy)
            state = source.state.model_copy(update={"tried": time.time(), "error": failure})
            due = next_due(source.settings, getattr(error, "retry_after", 0))
            put_source(stored, source._replace(state=state, due=due, job_id=None))


def _read_as(settings: SourceSettings, language: str) -> str:
    """All that decides, besides the documents, what an import of them does."""
    return repr((version("faqmatch"), language, settings.language, sorted(settings.columns.items())))


def _shortfall(listing: Listing, unreadable: int) -> SyncError | None:
    """A few broken pages are common, and only get warnings. `unreadable` counts those that could be read before."""
    if listing.complete and 2 * (len(listing.failures) + unreadable) <= len(listing.documents):
        return None
    first = "".join(f" {one.location[:200]}: {one.cause}" for one in listing.failures[:1])
    remedy = "The entries of the missing pages stay as they were. A preview lists those pages."
    return _error("source_incomplete", f"A part of the source could not be read.{first}", remedy)


def _error(code: str, cause: str, remedy: str) -> SyncError:
    return SyncError(code=code, cause=cause.encode(errors="replace").decode(), remedy=remedy)


def _unchanged(options: Options, listing: Listing, revision: int, entries: int) -> ImportReport:
    warnings = failure_warnings(listing)
    return ImportReport(
        kb=options.kb,
        source=options.source,
        revision=revision,
        dry_run=options.dry_run,
        format=listing.kind,
        added=0,
        changed=0,
        removed=0,
        unchanged=entries,
        differences=[],
        settings=[],
        warnings=warnings,
        warning_groups=group_warnings(warnings),
        answers=None,
        tables=[],
        columns_remembered=False,
        kept_questions=0,
        kept_edits=0,
        paired=0,
        pairs=[],
        file_language=None,
        translated_into=None,
    )
