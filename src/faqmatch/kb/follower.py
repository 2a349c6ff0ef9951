"""Keeps this replica up with the writes of the others, by polling: it needs nothing but the database."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from faqmatch.errors import NotFoundError, UnavailableError
from faqmatch.kb.knowledge_bases import KnowledgeBases

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 30
_BUILDERS = 4  # With several, one large KB does not hold the others up.


class Follower:
    def __init__(self, kbs: KnowledgeBases, refresh_keys: Callable[[], None]) -> None:
        self.is_database_up = True
        self._kbs = kbs
        self._refresh_keys = refresh_keys
        self._pool = ThreadPoolExecutor(_BUILDERS, "follow")
        self._loading: dict[str, Future[None]] = {}
        self._retried = time.monotonic()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="poll", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _follow(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            try:
                self._refresh_keys()
                names = self._kbs.behind() + self._due_another_try()
            except UnavailableError as error:
                if self.is_database_up:
                    _log.error("Matching goes on from memory, and writes are refused. %s", error.cause)
                self.is_database_up = False
                continue
            except Exception:  # If this thread ended, the replica would keep old entries and revoked keys for good.
                _log.exception("The database could not be polled")
                continue
            if not self.is_database_up:
                _log.info("The database answers again.")
            self.is_database_up = True
            self._loading = {name: loading for name, loading in self._loading.items() if not loading.done()}
            for name in set(names) - set(self._loading):
                with suppress(RuntimeError):  # The pool has just been shut down.
                    self._loading[name] = self._pool.submit(self._load, name)

    def _due_another_try(self) -> list[str]:
        """The KBs whose model could not be loaded."""
        if time.monotonic() - self._retried < _RETRY_SECONDS:
            return []
        self._retried = time.monotonic()
        return [name for name, state in self._kbs.loaded.all().items() if state.failure]

    def _load(self, name: str) -> None:
        try:
            self._kbs.latest(name)
        except Exception as error:
            if isinstance(error, NotFoundError) or getattr(error, "code", None) == "database_unavailable":
                return  # The KB was deleted, or else the next poll reports that the database is down.
            _log.exception("The knowledge base %r could not be loaded", name)
            self._stopping.wait(_RETRY_SECONDS)
