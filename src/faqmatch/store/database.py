"""Transactions, on whichever database a URL names."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection, Table, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from faqmatch.errors import FaqmatchError, InvalidInputError, UnavailableError
from faqmatch.store.migrations import upgrade
from faqmatch.store.sqlite import Sqlite

if TYPE_CHECKING:
    from faqmatch.store.postgresql import Postgresql

_POSTGRESQL_DISK_FULL = "53100"
_POSTGRESQL_UNTRANSLATABLE = "22P05"
_SEVERAL_HOSTS = re.compile(r"^(?P<start>postgres[\w+]*://(?:[^@]*@)?)(?P<hosts>[^/?@]*,[^/?@]*)(?P<end>[/?][^@]*)?$")


class Database:
    """It is safe to use from many threads. Any failure of the database itself is raised as UnavailableError."""

    def __init__(self, url: str) -> None:
        parsed = _parsed(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self._backend = Sqlite(parsed) if self.is_sqlite else _postgresql(parsed)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Every statement in the block sees the same state."""
        with _failures_explained(), self._backend.reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The block's writes are on disk when it ends, or else none of them is."""
        with _failures_explained(), self._backend.writing() as connection:
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has the `on_conflict_...` methods."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def migrate(self) -> None:
        """Bring the schema up to date. Of replicas that start together, one does it and the others wait."""
        with self.migrating():
            pass

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """A write on the latest schema. If the block fails, the migration is undone too."""
        with self.writing() as connection:
            self._backend.prepare_migration(connection)
            upgrade(connection)
            yield connection

    def close(self) -> None:
        self._backend.engine.dispose()


def sqlite_url(file: Path) -> str:
    """The URL of a SQLite file, with characters such as % and ? escaped."""
    return URL.create("sqlite", database=str(file)).render_as_string()


def _postgresql(url: URL) -> "Postgresql":
    # It is imported here, because the driver takes memory that a service on SQLite can spare.
    from faqmatch.store.postgresql import Postgresql

    return Postgresql(url)


def _parsed(url: str) -> URL:
    """Parse the URL, and replace any driver that it names with ours. No error repeats it, as it may hold a password."""
    with suppress(ArgumentError, ValueError):
        parsed = _with_hosts(url.strip())  # A URL from a file often ends in a line break.
        if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
            return parsed.set(drivername="sqlite")
        # After a bare @ in a password, the rest would be taken for the host, and so be shown in errors.
        if parsed.get_backend_name() in ("postgresql", "postgres") and "@" not in (parsed.host or ""):
            return parsed.set(drivername="postgresql+psycopg")
    raise InvalidInputError(
        "The database URL is not that of a SQLite file or of PostgreSQL.",
        "Write sqlite:///path/to/file.db or postgresql://user:password@host/name, with %40 for an @ in the password.",
    )


def _with_hosts(url: str) -> URL:
    """PostgreSQL's own tools list hosts as `a:5432,b:5433`. SQLAlchemy takes such a list only in the query."""
    if not (found := _SEVERAL_HOSTS.match(url)):
        return make_url(url)
    servers = [make_url(f"postgresql://{server}") for server in found["hosts"].split(",")]
    listed = {
        "host": ",".join(server.host or "" for server in servers),
        "port": ",".join(str(server.port or 5432) for server in servers),
    }
    return make_url(found.expand(r"\g<start>\g<end>")).update_query_dict(listed)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, PoolTimeoutError) as error:
        raise _explained(getattr(error, "orig", error)) from error


def _explained(cause: Exception) -> FaqmatchError:
    said = str(cause).splitlines()[0].rstrip(".")
    code = getattr(cause, "sqlite_errorcode", None) or getattr(cause, "sqlstate", None)
    if code in (sqlite3.SQLITE_FULL, _POSTGRESQL_DISK_FULL):
        remedy = "Nothing was written. Free some space and try again."
        return UnavailableError(f"The database's disk is full ({said}).", remedy, code="disk_full")
    if code == _POSTGRESQL_UNTRANSLATABLE:
        remedy = "Nothing was written. Move to a database in UTF8 with `faqmatch backup` and `faqmatch restore`."
        return InvalidInputError(f"The database's encoding cannot hold this text ({said}).", remedy)
    remedy = "Check that it runs and that its disk has room, then try again."
    return UnavailableError(f"The database failed ({said}).", remedy, code="database_unavailable")
