"""Imports that run in the background. Their state is in the database, so any replica can report it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from faqmatch.errors import FaqmatchError, NotFoundError, OverloadedError, UnavailableError
from faqmatch.formats import AmbiguousColumnsError
from faqmatch.kb.importing import ImportReport
from faqmatch.progress import Progress
from faqmatch.store.jobs import JobStore

_log = logging.getLogger(__name__)

_MOST_JOBS = 4
_HEARTBEAT_SECONDS = 0.5
_PRESUMED_DEAD_SECONDS = 30


class JobError(BaseModel):
    code: str
    cause: str
    remedy: str
    headers: list[str] | None = Field(None, description="With `ambiguous_columns`, the headers to choose from.")


class Job(BaseModel):
    id: str
    kb: str
    status: Literal["running", "done", "failed"] = "running"
    done: int = Field(0, description="Texts encoded so far.")
    total: int = Field(0, description="Texts to encode, or 0 while the file is being read.")
    report: ImportReport | None = None
    error: JobError | None = None


_INTERRUPTED = JobError(
    code="interrupted",
    cause="The instance that ran this import stopped. An import applies whole or not at all.",
    remedy="Look at the revisions, and import the file again if it is not there.",
)


class Jobs:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._room = threading.BoundedSemaphore(_MOST_JOBS)
        self._closing = threading.Event()

    def start(self, kb: str, work: Callable[[Progress], ImportReport]) -> Job:
        if not self._room.acquire(blocking=False):
            raise OverloadedError(f"{_MOST_JOBS} imports are running already.", "Try again when one has ended.")
        job = Job(id=uuid4().hex, kb=kb)
        try:
            self._save(job)
        except UnavailableError:
            self._room.release()
            raise
        threading.Thread(target=self._run, args=(job.model_copy(), work), name="import").start()
        return job

    def read(self, kb: str, job_id: str) -> Job:
        if (found := self._store.read(kb, job_id)) is None:
            raise NotFoundError(f"There is no job {job_id[:64]!r}.", "Jobs are kept for a week.", code="unknown_job")
        job, age = Job.model_validate_json(found[0]), found[1]
        if job.status == "running" and age > _PRESUMED_DEAD_SECONDS:
            job.status, job.error = "failed", _INTERRUPTED
        return job

    def close(self) -> None:
        """Jobs that are still encoding stop. Their vectors are kept for the next try."""
        self._closing.set()

    def _run(self, job: Job, work: Callable[[Progress], ImportReport]) -> None:
        def progress(done: int, total: int) -> None:
            job.done, job.total = done, total
            if self._closing.is_set():
                raise UnavailableError(_INTERRUPTED.cause, _INTERRUPTED.remedy, code=_INTERRUPTED.code)

        try:
            with ThreadPoolExecutor(1) as pool:
                working = pool.submit(work, progress)
                while wait([working], _HEARTBEAT_SECONDS).not_done:
                    with suppress(UnavailableError):
                        self._save(job)
            _conclude(job, working)
            self._save(job)
        except UnavailableError as error:
            _log.error("The end of job %s could not be stored: %s", job.id, error)
        finally:
            self._room.release()

    def _save(self, job: Job) -> None:
        self._store.save(job.kb, job.id, job.model_dump_json())


def _conclude(job: Job, working: Future[ImportReport]) -> None:
    match working.exception():
        case None:
            job.status, job.report = "done", working.result()
        case FaqmatchError() as error:
            headers = error.headers if isinstance(error, AmbiguousColumnsError) else None
            job.status = "failed"
            job.error = JobError(code=error.code, cause=error.cause, remedy=error.remedy, headers=headers)
        case error:
            _log.error("Job %s failed", job.id, exc_info=error)
            job.status = "failed"
            job.error = JobError(code="internal", cause="The import failed.", remedy="See the service's log.")
