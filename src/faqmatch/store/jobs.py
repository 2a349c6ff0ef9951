"""The state of background jobs, where every replica can read it."""

import time

from sqlalchemy import delete, select

from faqmatch.store.database import Database
from faqmatch.store.tables import jobs

_KEPT_SECONDS = 7 * 24 * 3600


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, kb: str, job_id: str, job: str) -> None:
        now = {"time": time.time(), "job": job}
        saving = self._database.insert(jobs).values(id=job_id, kb=kb, **now)
        with self._database.writing() as connection:
            connection.execute(saving.on_conflict_do_update(index_elements=[jobs.c.id], set_=now))
            connection.execute(delete(jobs).where(jobs.c.time < time.time() - _KEPT_SECONDS))

    def read(self, kb: str, job_id: str) -> tuple[str, float] | None:
        """The job, and the seconds since it was last saved."""
        with self._database.reading() as connection:
            row = connection.execute(select(jobs).where(jobs.c.id == job_id, jobs.c.kb == kb)).first()
        return None if row is None else (row.job, time.time() - row.time)
