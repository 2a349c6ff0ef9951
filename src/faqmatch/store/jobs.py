"""The state of background jobs, where every replica can read it. A job ends once, and the first end is final."""

import json
import time
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from faqmatch.errors import ConflictError, FaqmatchError, NotFoundError, UnauthorizedError
from faqmatch.store.database import Database
from faqmatch.store.tables import api_keys, jobs

PRESUMED_DEAD_SECONDS = 30
_KEPT_SECONDS = 7 * 24 * 3600
_IS_RUNNING = jobs.c.status == "running"


class StoredJob(NamedTuple):
    id: str
    kb: str
    key_id: str | None  # It is None for a key from the configuration, which cannot be revoked.
    time: float  # This is when it was last heard of.
    status: str = "running"
    stage: str = "reading"
    done: int = 0
    total: int = 0
    result: str = "{}"


def add_job(database: Database, job: StoredJob) -> bool:
    """Return False if its id is taken."""
    adding = database.insert(jobs).values(job._asdict()).on_conflict_do_nothing().returning(jobs.c.id)
    with database.writing() as connection:
        connection.execute(delete(jobs).where(jobs.c.time < time.time() - _KEPT_SECONDS))
        return connection.scalar(adding) is not None


def read_job(connection: Connection, kb: str, job_id: str) -> StoredJob:
    row = connection.execute(select(*jobs.c[StoredJob._fields]).where(jobs.c.id == job_id, jobs.c.kb == kb)).first()
    if row is None:
        raise NotFoundError(f"There is no job {job_id[:64]!r}.", "Jobs are kept for a week.", code="unknown_job")
    return StoredJob(*row)


def update_job(connection: Connection, job: StoredJob, **values: Any) -> None:
    """Raise if the job has ended or its key is revoked, so that the rest of the transaction is not stored either."""
    if job.key_id and connection.scalar(select(api_keys.c.id).where(api_keys.c.id == job.key_id)) is None:
        raise UnauthorizedError("The key that started the job was revoked.", "Nothing was changed.")
    updating = update(jobs).where(jobs.c.id == job.id, _IS_RUNNING).values(time=time.time(), **values)
    if not connection.execute(updating).rowcount:
        raise ConflictError("The job has ended.", "Nothing was changed.", code="cancelled")


def fail_job(connection: Connection, job: StoredJob, error: FaqmatchError, **details: Any) -> None:
    """A job that has ended stays as it is."""
    _fail(connection, jobs.c.id == job.id, error, **details)


def remove_jobs_of(connection: Connection, kb: str) -> None:
    """Run this in the transaction that deletes the knowledge base. A running job fails, so its caller learns why."""
    connection.execute(delete(jobs).where(jobs.c.kb == kb, ~_IS_RUNNING))
    error = NotFoundError("The knowledge base was deleted.", "Nothing was changed.", code="unknown_kb")
    _fail(connection, jobs.c.kb == kb, error)


def _fail(connection: Connection, condition: ColumnElement[bool], error: FaqmatchError, **details: Any) -> None:
    result = json.dumps({"error": {"code": error.code, "cause": error.cause, "remedy": error.remedy, **details}})
    connection.execute(update(jobs).where(condition, _IS_RUNNING).values(status="failed", result=result))
