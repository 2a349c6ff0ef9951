"""Imports and changes of settings that run in the background.

Their state is in the database, so any replica can report or cancel one.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from faqmatch.errors import ConflictError, FaqmatchError, NotFoundError, OverloadedError, UnavailableError
from faqmatch.formats.columns import AmbiguousColumnsError, ColumnsError, Table
from faqmatch.kb.importing import ImportReport
from faqmatch.kb.preview import Replay
from faqmatch.progress import Progress
from faqmatch.store.extensions import LATER_ENTRY_FIELDS
from faqmatch.store.jobs import JobStore

_log = logging.getLogger(__name__)

_MOST_JOBS = 4
_HEARTBEAT_SECONDS = 0.5
_PRESUMED_DEAD_SECONDS = 30
# A replica of 0.1.0 may be asked for the job, and it rejects an entry with fields that it does not know.
_UNKNOWN_TO_FIRST_RELEASE: Any = {
    "report": {"differences": {"__all__": {"before": LATER_ENTRY_FIELDS, "after": LATER_ENTRY_FIELDS}}}
}


class SettingsReport(BaseModel):
    revision: int
    changed: bool = Field(description="Whether any setting is, or would be, different.")
    answers: Replay | None = Field(None, description="With `dry_run`, the answers that would change.")


# The work reports its progress to the first argument, and calls the second wherever it can still be cancelled.
Work = Callable[[Progress, Callable[[], None]], ImportReport | SettingsReport]


class JobError(BaseModel):
    code: str
    cause: str
    remedy: str
    headers: list[str] | None = Field(None, description="With `ambiguous_columns`, the headers to choose from.")
    tables: list[Table] | None = Field(None, description="If other columns may help, those with sample rows.")


class Job(BaseModel):
    id: str
    kb: str
    status: Literal["running", "done", "failed"] = Field("running", description="A cancelled job has failed.")
    done: int = Field(0, description="Texts encoded so far.")
    total: int = Field(0, description="Texts to encode, or 0 while the file is being read.")
    report: ImportReport | None = None
    settings_report: SettingsReport | None = None
    error: JobError | None = None


_INTERRUPTED = JobError(
    code="interrupted",
    cause="The instance that ran this job stopped. A job applies whole or not at all.",
    remedy="Look at the history, and try again if the change is not there.",
)


class Jobs:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._room = threading.BoundedSemaphore(_MOST_JOBS)
        self._closing = threading.Event()

    def start(self, kb: str, work: Work) -> Job:
        if not self._room.acquire(blocking=False):
            raise OverloadedError(
                f"{_MOST_JOBS} imports or changes of settings are running.", "Try again when one has ended."
            )
        job = Job(id=uuid4().hex, kb=kb)
        try:
            self._save(job)
        except UnavailableError:
            self._room.release()
            raise
        threading.Thread(target=self._run, args=(job.model_copy(), work), name="job").start()
        return job

    def read(self, kb: str, job_id: str) -> Job:
        if (stored := self._store.read(kb, job_id)) is None:
            raise NotFoundError(f"There is no job {job_id[:64]!r}.", "Jobs are kept for a week.", code="unknown_job")
        job = Job.model_validate_json(stored.job)
        if job.status == "running" and stored.age > _PRESUMED_DEAD_SECONDS:
            job.status, job.error = "failed", _INTERRUPTED
        return job

    def cancel(self, kb: str, job_id: str) -> Job:
        """Ask the job to stop. One that has begun to store its revision goes on, and ends as `done`."""
        self._store.cancel(kb, job_id)
        return self.read(kb, job_id)

    def close(self) -> None:
        """Jobs that are still encoding stop. Their vectors are kept for the next try."""
        self._closing.set()

    def _run(self, job: Job, work: Work) -> None:
        cancelled = threading.Event()

        def stop_if_asked() -> None:
            if cancelled.is_set():
                raise ConflictError("The job was cancelled.", "Nothing was changed.", code="cancelled")
            if self._closing.is_set():
                raise UnavailableError(_INTERRUPTED.cause, _INTERRUPTED.remedy, code=_INTERRUPTED.code)

        def look_for_cancellation() -> None:
            if (stored := self._store.read(job.kb, job.id)) and stored.is_cancelled:
                cancelled.set()

        def progress(done: int, total: int) -> None:
            job.done, job.total = done, total
            stop_if_asked()

        def check_cancelled() -> None:
            look_for_cancellation()
            stop_if_asked()

        try:
            with ThreadPoolExecutor(1) as pool:
                working = pool.submit(work, progress, check_cancelled)
                while wait([working], _HEARTBEAT_SECONDS).not_done:
                    with suppress(UnavailableError):
                        self._save(job)
                        look_for_cancellation()
            _conclude(job, working)
            self._save(job)
        except UnavailableError as error:
            _log.error("The end of job %s could not be stored: %s", job.id, error)
        finally:
            self._room.release()

    def _save(self, job: Job) -> None:
        self._store.save(job.kb, job.id, job.model_dump_json(), job.model_dump_json(exclude=_UNKNOWN_TO_FIRST_RELEASE))


def _conclude(job: Job, working: Future[ImportReport | SettingsReport]) -> None:
    match working.exception():
        case None:
            job.status, report = "done", working.result()
            job.report, job.settings_report = (report, None) if isinstance(report, ImportReport) else (None, report)
        case FaqmatchError() as error:
            job.status, job.error = "failed", JobError(code=error.code, cause=error.cause, remedy=error.remedy)
            job.error.headers = error.headers if isinstance(error, AmbiguousColumnsError) else None
            job.error.tables = error.tables if isinstance(error, ColumnsError) else None
        case error:
            _log.error("Job %s failed", job.id, exc_info=error)
            job.status = "failed"
            job.error = JobError(code="internal", cause="The job failed.", remedy="See the service's log.")
