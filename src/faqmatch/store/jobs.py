"""The state of background jobs, where every replica can read it."""

import time
from typing import NamedTuple

from sqlalchemy import delete, select, update

from faqmatch.store.database import Database
from faqmatch.store.tables import jobs

_KEPT_SECONDS = 7 * 24 * 3600


class StoredJob(NamedTuple):
    job: str
    age: float  # It was last saved this many seconds ago.
    is_cancelled: bool


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, kb: str, job_id: str, job: str, for_first_release: str) -> None:
        """Replicas of 0.1.0 read the column `job`, so the whole job goes into `extension` where the two differ."""
        now = {"time": time.time(), "job": for_first_release, "extension": None if job == for_first_release else job}
        saving = self._database.insert(jobs).values(id=job_id, kb=kb, **now)
        with self._database.writing() as connection:
            connection.execute(saving.on_conflict_do_update(index_elements=[jobs.c.id], set_=now))
            connection.execute(delete(jobs).where(jobs.c.time < time.time() - _KEPT_SECONDS))

    def cancel(self, kb: str, job_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(update(jobs).where(jobs.c.id == job_id, jobs.c.kb == kb).values(cancelled=time.time()))

    def read(self, kb: str, job_id: str) -> StoredJob | None:
        with self._database.reading() as connection:
            row = connection.execute(select(jobs).where(jobs.c.id == job_id, jobs.c.kb == kb)).first()
        return None if row is None else StoredJob(row.extension or row.job, time.time() - row.time, bool(row.cancelled))
