"""Transactions on PostgreSQL, each with a deadline.

Nothing here outlives a transaction: no prepared statement, session setting or session lock. That is what lets the
service run behind PgBouncer in transaction mode.
"""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import inf
from time import monotonic
from typing import Any, TypeVar, cast

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from sqlalchemy import URL, Connection, Dialect, create_engine, event, func, inspect, select
from sqlalchemy.exc import OperationalError

from faqmatch.errors import InvalidInputError

_log = logging.getLogger(__name__)

_Result = TypeVar("_Result")

# The server may stay silent for this many seconds. A large transfer can take longer, as long as it keeps moving.
_PING_SECONDS = 4
_READ_SECONDS = 15
_WRITE_SECONDS = 90
_POOL_SECONDS = 10
# After a timeout, calls fail at once for this long, so that callers in a queue do not each wait in turn.
_PAUSE_SECONDS = 1
# The first timeout frees a KB's lock if its holder's node is lost. The second is longer, so that a waiter gets it.
_WRITE_SETTINGS = "SET LOCAL idle_in_transaction_session_timeout = '60s'; SET LOCAL lock_timeout = '75s'"
_DEFAULTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
_MIGRATION_LOCK = 0x6661716D


class _TimedConnection(psycopg.Connection[Any]):
    """Gives up on a silent server.

    A frozen server cannot enforce `statement_timeout`, and its kernel still answers TCP keep-alives. So the deadline
    has to be on this side.
    """

    timeout_seconds = _PING_SECONDS

    def wait(self, gen: PQGen[_Result], *args: Any, **kwargs: Any) -> _Result:
        return super().wait(self._until_silent(gen), *args, **kwargs)

    def _until_silent(self, operation: PQGen[_Result]) -> PQGen[_Result]:
        try:
            awaited, heard = next(operation), monotonic()
            # The driver resumes this several times a second, with 0 if the socket is not ready yet.
            while (ready := (yield awaited)) or monotonic() - heard < self.timeout_seconds:
                awaited = operation.send(ready)
                heard = monotonic() if ready else heard
        except StopIteration as finished:
            return cast(_Result, finished.value)
        self.pgconn.finish()
        raise ConnectionTimeout(f"no answer within {self.timeout_seconds} seconds")


class Postgresql:
    def __init__(self, url: URL) -> None:
        self.engine = create_engine(url, pool_pre_ping=True, pool_timeout=_POOL_SECONDS, hide_parameters=True)
        self._timed_out = -inf
        event.listen(self.engine, "do_connect", _connect)
        event.listen(self.engine, "reset", _reset_timeout)

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", _READ_SECONDS)

    def writing(self) -> AbstractContextManager[Connection]:
        return self._transaction(_WRITE_SETTINGS, _WRITE_SECONDS)

    def prepare_migration(self, connection: Connection) -> None:
        """Wait for any other replica's migration, and check that the database can hold every language."""
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        encoding = connection.scalar(select(func.current_setting("server_encoding")))
        if encoding in ("UTF8", "SQL_ASCII"):  # SQL_ASCII stores the UTF-8 that it is sent, unchanged.
            return
        cause = f"The database's encoding is {encoding}, which cannot hold every character that customers write."
        if not inspect(connection).has_table("entry_versions"):
            raise InvalidInputError(cause, "Make one with: createdb --encoding UTF8 --template template0 NAME")
        _log.warning("%s Move to a database in UTF8 with `faqmatch backup` and `faqmatch restore`.", cause)

    @contextmanager
    def _transaction(self, first_statement: str, timeout_seconds: int) -> Iterator[Connection]:
        if monotonic() - self._timed_out < _PAUSE_SECONDS:
            raise OperationalError(None, None, ConnectionTimeout("it did not answer a moment ago"))
        try:
            with self.engine.begin() as connection:
                # This has the short deadline, as PgBouncer accepts connections even while its server is frozen.
                connection.exec_driver_sql(first_statement)
                self._timed_out = -inf
                cast(_TimedConnection, connection.connection.driver_connection).timeout_seconds = timeout_seconds
                yield connection
        except OperationalError as error:
            if isinstance(error.orig, ConnectionTimeout):
                self._timed_out = monotonic()
            raise


def _connect(_dialect: Dialect, _record: object, args: list[Any], given: dict[str, Any]) -> _TimedConnection:
    # Of several hosts, the first that answers could be a standby, which refuses writes.
    primary = {"target_session_attrs": "read-write"} if "," in given.get("host", "") else {}
    options: dict[str, Any] = _DEFAULTS | primary | given | {"client_encoding": "utf8", "prepare_threshold": None}
    return _TimedConnection.connect(*args, **options)


def _reset_timeout(connection: _TimedConnection, _record: object, _state: object) -> None:
    connection.timeout_seconds = _PING_SECONDS
