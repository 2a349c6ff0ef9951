"""Connections, transactions and migrations. All that differs between SQLite and PostgreSQL is here."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from faqmatch.errors import InvalidInputError, UnavailableError

_MIGRATION_LOCK = 0x6661716D
_DISK_FULL_STATE = "53100"
_POSTGRESQL_TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
# Else a replica whose node is lost during a write holds that KB's lock until TCP gives up, hours later.
_ABANDONED_AFTER = "60s"


class Database:
    """Safe to use from many threads. Any failure of the database itself is raised as UnavailableError."""

    def __init__(self, url: str) -> None:
        parsed = _usable(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        # SQLite has one writer at a time, and a lock here queues them more fairly than its polling does.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            self._engine = create_engine(parsed, connect_args={"timeout": 30}, hide_parameters=True)
            event.listen(self._engine, "connect", _configure_sqlite)
        else:
            given = {name: value for name, value in _POSTGRESQL_TIMEOUTS.items() if name not in parsed.query}
            self._engine = create_engine(parsed, connect_args=given, pool_pre_ping=True, hide_parameters=True)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Every statement in the block sees the same state."""
        with _failures_explained(), self._engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The block's writes are on disk when it ends, or else none of them is."""
        with self._one_writer, _failures_explained(), self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{_ABANDONED_AFTER}'")
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has the `on_conflict_...` methods."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def migrate(self) -> None:
        """Bring the schema up to date. Of replicas that start together, one does it and the others wait."""
        with self.writing() as connection:
            if not self.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "faqmatch.store:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise UnavailableError(
                    "The database was written by a later version of faqmatch.",
                    "Upgrade faqmatch, or restore a backup made by this version.",
                    code="database_too_new",
                ) from error

    def close(self) -> None:
        self._engine.dispose()


def _usable(url: str) -> URL:
    """With our own driver, whichever it names. No error repeats the URL, as it may hold a password."""
    with suppress(ArgumentError, ValueError):
        parsed = make_url(url.strip())  # a URL from a file often ends in a line break
        if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
            return parsed.set(drivername="sqlite")
        # After a bare @ in a password, the rest would be taken for the host, and so be shown in errors.
        if parsed.get_backend_name() in ("postgresql", "postgres") and "@" not in (parsed.host or ""):
            return parsed.set(drivername="postgresql+psycopg")
    raise InvalidInputError(
        "The database URL is not that of a SQLite file or of PostgreSQL.",
        "Write sqlite:///path/to/file.db or postgresql://user:password@host/name, with %40 for an @ in the password.",
    )


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin only at the first write
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, PoolTimeoutError) as error:
        cause = getattr(error, "orig", error)
        said = str(cause).splitlines()[0].rstrip(".")
        is_full = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        if is_full or getattr(cause, "sqlstate", None) == _DISK_FULL_STATE:
            remedy = "Nothing was written. Free some space and try again."
            raise UnavailableError(f"The database's disk is full ({said}).", remedy, code="disk_full") from error
        remedy = "Check that it runs and that its disk has room, then try again."
        raise UnavailableError(f"The database failed ({said}).", remedy, code="database_unavailable") from error
