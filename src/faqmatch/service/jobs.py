"""Work that runs in the background. Its state is in the database, so any replica can report or cancel it."""

import json
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from faqmatch.curation.preparation import GenerationReport
from faqmatch.curation.settings_change import SettingsReport, with_kept_queries
from faqmatch.errors import ConflictError, FaqmatchError, OverloadedError, UnavailableError
from faqmatch.formats.columns import AmbiguousColumnsError, ColumnsError, Table
from faqmatch.kb.knowledge_bases import Stage, Watcher
from faqmatch.replica import MOST_JOBS, Replica
from faqmatch.store.jobs import PRESUMED_DEAD_SECONDS, StoredJob, add_job, fail_job, read_job, update_job
from faqmatch.store.kbs import KbStore, StoredKb
from faqmatch.sync.importing import ImportReport

_log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 0.5
_REPORT_FIELDS: dict[type, str] = {
    ImportReport: "report",
    SettingsReport: "settings_report",
    GenerationReport: "generation_report",
}

Work = Callable[[Watcher], BaseModel]


class JobError(BaseModel):
    code: str
    cause: str
    remedy: str
    field: str | None = Field(None, description="The field at fault, if one is.")
    headers: list[str] | None = Field(None, description="With `ambiguous_columns`, the headers to choose from.")
    tables: list[Table] | None = Field(None, description="If other columns may help, those with sample rows.")


class Job(BaseModel):
    id: str
    kb: str
    status: Literal["running", "done", "failed"] = Field(
        "running", description="`done` and `failed` are final. A failed or cancelled job has changed nothing."
    )
    stage: Stage = "reading"
    done: int = Field(0, description="The texts or queries of this stage that are done. At the end, the texts encoded.")
    total: int = Field(0, description="How many there are, or 0 if the stage cannot count.")
    report: ImportReport | None = None
    settings_report: SettingsReport | None = None
    generation_report: GenerationReport | None = None
    error: JobError | None = None


class Jobs:
    def __init__(self, store: KbStore, replica: Replica) -> None:
        self._store = store
        self._room = replica.jobs
        self._threads: dict[str, threading.Thread] = {}
        self._closing = threading.Event()

    def start(self, kb: str, key_id: str | None, work: Work, job_id: str | None = None) -> Job:
        """If a job has this id already, it is returned and nothing starts, so a caller can safely ask again."""
        if not self._room.acquire(False):
            raise OverloadedError(f"{MOST_JOBS} jobs are running.", "Try again when one has ended.")
        job, is_new = StoredJob(job_id or uuid4().hex, kb, key_id, time.time()), False
        try:
            is_new = add_job(self._store.database, job)
        finally:
            if not is_new:
                self._room.release()
        if not is_new:
            return self.read(kb, job.id)
        self._threads[job.id] = thread = threading.Thread(target=self._run, args=(job, work), name="job")
        thread.start()
        return Job(id=job.id, kb=kb)

    def read(self, kb: str, job_id: str) -> Job:
        stored = self._stored(kb, job_id)
        if stored.status == "running" and time.time() - stored.time > PRESUMED_DEAD_SECONDS:
            self._fail(stored, _interrupted())
            stored = self._stored(kb, job_id)
        if stored.status == "done" and (thread := self._threads.get(job_id)):
            thread.join()  # The revision is stored, and this instance is about to serve it.
        job = Job.model_validate(stored._asdict() | json.loads(stored.result))
        if job.settings_report:
            job.settings_report = with_kept_queries(job.settings_report, self._store, kb)
        return job

    def cancel(self, kb: str, job_id: str) -> Job:
        cancelled = ConflictError("The job was cancelled.", "Nothing was changed.", code="cancelled")
        self._fail(self._stored(kb, job_id), cancelled)
        return self.read(kb, job_id)

    def close(self) -> None:
        """Jobs that are still encoding stop. Their vectors are kept for the next try."""
        self._closing.set()

    def _run(self, job: StoredJob, work: Work) -> None:
        encoded: dict[str, int] = {}
        now: dict[str, Any] = {}
        reasons_to_stop: list[FaqmatchError] = []

        def step(stage: Stage, done: int, total: int) -> None:
            now.update(stage=stage, done=done, total=total)
            if reasons_to_stop or self._closing.is_set():
                raise next(iter(reasons_to_stop), _interrupted())

        def progress(done: int, total: int) -> None:
            encoded.update(done=done, total=total)
            step("encoding" if done < total else "indexing", done, total)

        def ended(report: BaseModel) -> dict[str, Any]:
            result = json.dumps({_REPORT_FIELDS[type(report)]: report.model_dump(mode="json")})
            return {"status": "done", "result": result, "done": 0, "total": 0, **encoded}

        def finish(stored: StoredKb, report: BaseModel) -> None:
            update_job(stored.connection, job, **ended(report))

        try:
            with ThreadPoolExecutor(1) as pool:
                working = pool.submit(work, Watcher(progress, step, finish))
                while wait([working], _HEARTBEAT_SECONDS).not_done:
                    try:
                        with suppress(UnavailableError):
                            self._update(job, **now)
                    except FaqmatchError as error:
                        reasons_to_stop.append(error)
            # Work that wrote a revision has stored its end already, and then neither this nor a failure changes it.
            self._update(job, **ended(working.result()))
        except Exception as error:
            if not isinstance(error, FaqmatchError):
                _log.exception("Job %s failed", job.id)
                error = FaqmatchError("The job failed.", "See the service's log.", code="internal")
            with suppress(UnavailableError):  # The job falls silent, and whoever reads it next ends it.
                self._fail(job, error)
        finally:
            self._room.release()
            del self._threads[job.id]

    def _stored(self, kb: str, job_id: str) -> StoredJob:
        with self._store.database.reading() as connection:
            return read_job(connection, kb, job_id)

    def _update(self, job: StoredJob, **values: Any) -> None:
        with self._store.database.writing() as connection:
            update_job(connection, job, **values)

    def _fail(self, job: StoredJob, error: FaqmatchError) -> None:
        headers = error.headers if isinstance(error, AmbiguousColumnsError) else None
        tables = [table.model_dump() for table in error.tables] if isinstance(error, ColumnsError) else None
        with self._store.database.writing() as connection:
            fail_job(connection, job, error, field=error.field, headers=headers, tables=tables)


def _interrupted() -> FaqmatchError:
    return UnavailableError(
        "The instance that ran this job stopped, and nothing was changed.", "Try again.", code="interrupted"
    )
