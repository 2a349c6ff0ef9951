"""A whole database as one file, which restores into SQLite or PostgreSQL, under this release or a later one.

The file is gzipped lines of JSON. The first names the schema's version. Each table then has an object with its name
and columns, and a list for each row. The last line says that nothing is missing, because gzip also gives a good
checksum to a backup that failed half way. The tables are read from the database itself, so no code here names them.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from uuid import uuid4

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, delete, insert, select
from sqlalchemy.exc import IntegrityError

from faqmatch.errors import ConflictError, InvalidInputError
from faqmatch.store import tables
from faqmatch.store.database import Database, sqlite_url
from faqmatch.store.migrations import upgrade, version_of

_MARK = "faqmatch_backup"
_END = "end"
_ROWS_AT_ONCE = 50  # A row of a pushed model has several megabytes.
_LONGEST_LINE = 256 * 1024 * 1024
_QUICK_COMPRESSION = 1  # Vectors and models are most of the bytes, and they hardly compress.
# Damaged bytes are parsed before the checksum is reached, so they can fail in any of these ways.
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, StopIteration, IntegrityError)


def back_up(database: Database, file: IO[bytes]) -> list[str]:
    """Write one consistent state, and return the names of its KBs. The database is neither migrated nor locked."""
    with database.reading() as connection, gzip.GzipFile("", "wb", _QUICK_COMPRESSION, file) as packed:

        def write(line: object) -> None:
            packed.write(json.dumps(line, default=lambda data: b64encode(data).decode()).encode() + b"\n")

        if (version := version_of(connection)) is None:
            raise InvalidInputError("The database holds nothing of faqmatch's.", "Give the one that the service uses.")
        write({_MARK: version})
        for table in _tables_in(connection).sorted_tables:
            write({"table": table.name, "columns": table.c.keys()})
            for row in _rows_of(connection, table):
                write(list(row.values()))
        write(_END)
        return _kb_names(connection)


def restore(database: Database, file: IO[bytes], *, overwrite: bool) -> list[str]:
    """Replace all that the database holds, in one transaction, and return the names of the KBs.

    The file is first loaded into a scratch database and migrated there, so a damaged one never touches the real one.
    """
    with TemporaryDirectory() as folder, closing(Database(sqlite_url(Path(folder) / "restore.db"))) as scratch:
        with scratch.writing() as connection:
            _load(connection, _lines(file))
        scratch.migrate()
        with scratch.reading() as source, database.migrating() as target:
            if not overwrite and _holds_rows(target):
                remedy = "Nothing was changed. Restore into a new database, or give --overwrite to replace all of it."
                raise ConflictError("The database is not empty.", remedy)
            _copy(source, target)
            return _kb_names(target)


def is_backup(file: Path) -> bool:
    """Whether it begins as one does. It may still be damaged."""
    start = f'{{"{_MARK}"'.encode()
    with suppress(*_DAMAGE), gzip.open(file) as packed:
        return packed.read(len(start)) == start
    return False


def _tables_in(connection: Connection) -> MetaData:
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name in tables.metadata.tables)
    return found


def _rows_of(connection: Connection, table: Table) -> Iterator[dict[str, Any]]:
    rows = connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
    return map(dict, rows.mappings())


def _insert(connection: Connection, table: Table, rows: Iterator[dict[str, Any]]) -> None:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        connection.execute(insert(table), batch)


def _kb_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(tables.kbs.c.name)))


def _holds_rows(connection: Connection) -> bool:
    return any(connection.scalar(select(1).select_from(one).limit(1)) for one in tables.metadata.sorted_tables)


def _lines(file: IO[bytes]) -> Iterator[Any]:
    """Reading past the last line checks the checksum."""
    with gzip.GzipFile(fileobj=file, mode="rb") as packed:
        yield from iter(lambda: json.loads(packed.readline(_LONGEST_LINE)), _END)
        if packed.read(1):
            raise ValueError


def _load(connection: Connection, lines: Iterator[Any]) -> None:
    try:
        upgrade(connection, str(next(lines)[_MARK]))
        unread = dict(_writable(_tables_in(connection)).tables)
        table, names = tables.kbs, list[str]()
        for is_heading, group in groupby(lines, key=lambda line: isinstance(line, dict)):
            if is_heading:
                # The heading of an empty table is followed by the next heading, so the rows belong to the last.
                table, names = [(unread.pop(heading["table"]), heading["columns"]) for heading in group][-1]
            else:
                _insert(connection, table, (_decoded(table, zip(names, row, strict=True)) for row in group))
        if unread:
            raise EOFError
    except _DAMAGE as error:
        cause = "The file is damaged, is cut short, or is not a backup of faqmatch."
        raise InvalidInputError(cause, "Nothing was changed. Use another that `faqmatch backup` wrote.") from error


def _decoded(table: Table, cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: b64decode(value) if value is not None and isinstance(table.c[name].type, LargeBinary) else value
        for name, value in cells
    }


def _writable(schema: MetaData) -> MetaData:
    """By default SQLAlchemy writes None to a JSON column as the JSON value null, and a NULL must stay one."""
    for column in (column for table in schema.tables.values() for column in table.c):
        if isinstance(column.type, JSON) and column.nullable:
            column.type = JSON(none_as_null=True)
    return schema


def _copy(source: Connection, target: Connection) -> None:
    """Each KB gets a new id, so that no replica or cache takes a revision number that is used again for a known one."""
    new_ids = {old: uuid4().hex for old in source.scalars(select(tables.kbs.c.id))}
    ordered = _writable(_tables_in(target)).sorted_tables
    for table in reversed(ordered):
        target.execute(delete(table))
    for table in ordered:
        name = "id" if table.name == tables.kbs.name else "kb_id"
        rows = _rows_of(source, tables.metadata.tables[table.name])
        _insert(target, table, (row | {name: new_ids[row[name]]} if row.get(name) in new_ids else row for row in rows))
