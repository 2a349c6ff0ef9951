"""Waits until this replica serves the revision that a caller asks for with `min_revision`."""

import asyncio
from contextlib import suppress
from time import monotonic

from fastapi import Request

from faqmatch.errors import UnavailableError
from faqmatch.service.service import Service
from faqmatch_api.http.parameters import stop_if_caller_left
from faqmatch_api.http.threads import Threads

REVISION_WAIT_SECONDS = 2

_POLL_SECONDS = 0.02


async def wait_for_revision(request: Request, kb: str, revision: int) -> None:
    """A knowledge base that is deleted and made again counts from 1 anew, so its id must be the database's too."""
    request.state.access.check_kb(kb)
    service: Service = request.app.state.service
    deadline = monotonic() + REVISION_WAIT_SECONDS
    threads: Threads = request.app.state.feedback_threads
    with threads.admitted():  # Waiting counts too, as thousands of callers that poll would fill the event loop.
        stored_id = await _stored_id(service, threads, kb)
        while not _has_reached(service, kb, stored_id, revision):
            stop_if_caller_left(request)
            if monotonic() > deadline:
                raise UnavailableError(
                    f"This instance does not have revision {revision} of {kb!r} yet.",
                    "Try again, and check that a write returned that revision.",
                    code="revision_not_reached",
                )
            await asyncio.sleep(_POLL_SECONDS)


def _has_reached(service: Service, kb: str, stored_id: str | None, revision: int) -> bool:
    served_id, served_revision = service.kbs.version(kb) or ("", 0)
    return stored_id in (None, served_id) and served_revision >= revision


async def _stored_id(service: Service, threads: Threads, kb: str) -> str | None:
    """Return None while the database does not answer, because matching then goes on from memory."""

    def read() -> str:
        with service.kbs.store.reading(kb) as stored:
            return stored.head.id

    if service.follower.is_database_up:
        with suppress(UnavailableError, TimeoutError):
            return await asyncio.wait_for(threads.run(read), REVISION_WAIT_SECONDS)
    return None
