"""Runs the jobs that generate text: when an admin asks, and from then on in the background as entries change."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress

from pydantic import BaseModel, Field

from faqmatch.curation import preparation
from faqmatch.curation.generating import has_text
from faqmatch.curation.preparation import Cost, GenerationReport
from faqmatch.errors import ConflictError, FaqmatchError, NotFoundError
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher
from faqmatch.models.llm import NO_LLM, Llm
from faqmatch.service.jobs import Job, Jobs
from faqmatch.store.generated import changed_since_prepared, put_preparation, read_preparation
from faqmatch.store.jobs import read_job
from faqmatch.store.kbs import StoredKb

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
# The pause after a failure doubles each time, up to a day, as a reply that cannot be used is still paid for.
# A new revision ends it, or one entry that is always refused would hold up all the others.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 24 * 3600
_KEY_NAME = "faqmatch"


class Generation(BaseModel):
    has_llm: bool = Field(description="Whether the service has an LLM endpoint.")
    is_on: bool = Field(description="Whether new and changed entries get their text in the background.")
    entries: int = Field(description="The enabled entries.")
    prepared: int = Field(description="Those of them that have generated text.")
    estimate: Cost = Field(description="What a job would cost now.")
    job: Job | None = Field(description="The latest job, which may still be running.")


class Preparer:
    """A KB's jobs are numbered, and a number can be started only once, so two replicas never run one each."""

    def __init__(self, kbs: KnowledgeBases, jobs: Jobs, llm: Llm | None) -> None:
        self._kbs, self._store, self._jobs, self._llm = kbs, kbs.store, jobs, llm
        self._working = defaultdict[str, threading.Lock](threading.Lock)
        self._pauses: dict[str, tuple[int, int]] = {}  # Each has the revision that was last tried, and its seconds.
        self._stopping = threading.Event()

    def status(self, kb: str) -> Generation:
        live, job = self._kbs.latest(kb), self._latest_job(kb)[0]
        with self._store.reading(kb) as stored:
            is_on = _is_on(stored, job)
        has = [has_text(entry) for entry in live.entries.values() if entry.enabled]
        return Generation(
            has_llm=self._llm is not None,
            is_on=is_on,
            entries=len(has),
            prepared=sum(has),
            estimate=preparation.estimate(self._store, live, self._llm),
            job=job,
        )

    def estimate(self, kb: str, key_id: str | None) -> Job:
        live = self._kbs.latest(kb)
        return self._jobs.start(kb, key_id, lambda _: preparation.estimate(self._store, live, self._llm))

    def generate(self, kb: str, key_id: str | None, key_name: str, since: int = 0) -> Job:
        """If a job is running already, that one is returned."""
        (job, kb_id, count), llm = self._latest_job(kb), self._needed_llm()
        if job and job.status == "running":
            return job

        def work(watcher: Watcher) -> GenerationReport:
            # A job that was just cancelled may still be waiting for replies, which this one can then use.
            with self._working[kb]:
                return preparation.prepare(self._kbs, kb, llm, key_name, since, watcher)

        job = self._jobs.start(kb, key_id, work, _job_id(kb_id, count + 1))
        with self._store.writing(kb) as stored:
            put_preparation(self._store.database, stored, jobs=max(count + 1, read_preparation(stored).jobs))
        return job

    def turn_on(self, kb: str) -> None:
        """The background then does the work. A knowledge base for which it is on already stays as it is."""
        self._needed_llm()
        job = self._latest_job(kb)[0]
        with self._store.writing(kb) as stored:
            is_off = not _is_on(stored, job)
            if is_off:
                put_preparation(self._store.database, stored, revision=0)
        if is_off:
            self.generate(kb, None, _KEY_NAME)

    def turn_off(self, kb: str) -> None:
        if job := self._latest_job(kb)[0]:
            self._jobs.cancel(kb, job.id)
        with self._store.writing(kb) as stored:
            put_preparation(self._store.database, stored, revision=None)

    def start(self) -> None:
        if self._llm:
            threading.Thread(target=self._keep_up, name="prepare", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _keep_up(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            try:
                for kb in changed_since_prepared(self._store.database):
                    with suppress(FaqmatchError):
                        self._catch_up(kb)
            except FaqmatchError:
                pass  # The follower reports that the database is down.
            except Exception:
                _log.exception("Generated text could not be brought up to date")

    def _catch_up(self, kb: str) -> None:
        job = self._latest_job(kb)[0]
        if job and job.status == "running":
            return
        if _is_cancelled(job):
            self.turn_off(kb)  # Otherwise the work that an admin has just stopped would start again.
            return
        with self._store.reading(kb) as stored:
            since, head = read_preparation(stored).revision, stored.head
            tried, pause = self._pauses.get(kb, (None, 0))
            failed = job if job and job.error and tried == head.revision else None
            if since is None or (failed and time.time() < read_job(stored.connection, kb, failed.id).time + pause):
                return
            due = preparation.due_since(stored, since)
        if due is None or due:
            self._pauses[kb] = head.revision, min(2 * pause, _LONGEST_PAUSE_SECONDS) if failed else _FIRST_PAUSE_SECONDS
            self.generate(kb, None, _KEY_NAME, since)
            return
        with self._store.writing(kb) as stored:
            if (stored.head.id, read_preparation(stored).revision) == (head.id, since):
                put_preparation(self._store.database, stored, revision=head.revision)

    def _latest_job(self, kb: str) -> tuple[Job | None, str, int]:
        """Also returns the KB's id and the job's number."""
        with self._store.reading(kb) as stored:
            kb_id, count = stored.head.id, read_preparation(stored).jobs
        with suppress(NotFoundError):
            return self._jobs.read(kb, _job_id(kb_id, count)), kb_id, count
        return None, kb_id, count

    def _needed_llm(self) -> Llm:
        if self._llm is None:
            raise ConflictError(*NO_LLM, code="llm_not_configured")
        return self._llm


def _is_on(stored: StoredKb, latest: Job | None) -> bool:
    return read_preparation(stored).revision is not None and not _is_cancelled(latest)


def _is_cancelled(job: Job | None) -> bool:
    return bool(job and job.error and job.error.code == "cancelled")


def _job_id(kb_id: str, number: int) -> str:
    return f"{kb_id[:24]}{number:08x}"
