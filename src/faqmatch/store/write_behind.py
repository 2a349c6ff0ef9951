"""A thread that writes to the database what was noted in memory, so that no request waits for that."""

import logging
import threading
from abc import ABC, abstractmethod

from faqmatch.errors import UnavailableError

_log = logging.getLogger(__name__)

_WRITE_SECONDS = 0.5
_LAST_WRITE_SECONDS = 3


class WriteBehind(ABC):
    """It writes at short intervals, and once more when it is stopped. `subject` names what is written, for the log."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._writing = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name=subject, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(_LAST_WRITE_SECONDS)

    @abstractmethod
    def _write_due(self) -> None: ...

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.wait(_WRITE_SECONDS)
            try:
                self._write_due()
            except UnavailableError:
                pass  # The follower reports that the database is down.
            except Exception:
                _log.exception("The %s could not be written", self._subject)
