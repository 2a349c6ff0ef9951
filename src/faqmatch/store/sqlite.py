"""Transactions on SQLite."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event

from faqmatch.errors import UnavailableError

_OTHER_PROCESS_SECONDS = 30
_OWN_WRITE_SECONDS = 300
_RETRY_SECONDS = 0.01


class Sqlite:
    def __init__(self, url: URL) -> None:
        self.engine = create_engine(url, connect_args={"timeout": _OTHER_PROCESS_SECONDS}, hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        # SQLite has one writer at a time, and a lock here queues them more fairly than its polling does.
        self._one_writer = threading.Lock()
        # Before 3.51.3, SQLite can lose a write that meets another connection's checkpoint, so workers take turns too.
        self._one_process = FileLock(f"{url.database}-lock", _OWN_WRITE_SECONDS, poll_interval=_RETRY_SECONDS)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if not self._one_writer.acquire(timeout=_OWN_WRITE_SECONDS):
            raise _held_too_long()
        try:
            with self.engine.connect() as connection, self._turn(), connection.begin():
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._one_writer.release()

    def _turn(self) -> AbstractContextManager[object]:
        try:
            return self._one_process.acquire()
        except Timeout:
            raise _held_too_long() from None
        except OSError as error:
            cause = f"The database cannot be locked ({error.strerror})."
            raise UnavailableError(
                cause, "Check that its folder can be written.", code="database_unavailable"
            ) from error

    def prepare_migration(self, connection: Connection) -> None:
        """Nothing is needed, as a write transaction already excludes every other one."""


def _held_too_long() -> UnavailableError:
    cause = f"Another write has held the database for {_OWN_WRITE_SECONDS} seconds."
    return UnavailableError(cause, "Check its disk, then try again.", code="database_unavailable")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # The driver would begin a transaction only at the first write.
    _switch_to_wal(connection)
    for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """SQLite ignores its timeout here and fails at once if another connection is writing, so we do the waiting."""
    deadline = time.monotonic() + _OTHER_PROCESS_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)
