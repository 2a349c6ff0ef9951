"""`faqmatch backup` and `faqmatch restore`. They work on the database itself, so the service may run or not."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import click

from faqmatch.errors import InvalidInputError
from faqmatch_api.cli.data_folder import DATABASE_FILE, data_dir, made
from faqmatch_api.cli.options import say, setting

database_url = setting("database-url", metavar="URL", help="[default: SQLite in the data folder]")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@data_dir
@database_url
def backup(file: Path, data_dir: Path, database_url: str | None) -> None:
    """Write all that a service has stored to FILE, or with - to stdout. The service may be running.

    \b
    faqmatch backup faq.backup
    faqmatch backup faq.backup --database-url postgresql://faq@db/faq
    """
    from faqmatch.store.backup import back_up
    from faqmatch.store.database import Database, sqlite_url

    if not (database_url or (data_dir / DATABASE_FILE).is_file()):
        raise InvalidInputError(f"There is no database in {data_dir}.", "Give --data-dir or --database-url.")
    with closing(Database(database_url or sqlite_url(data_dir / DATABASE_FILE))) as database, _written(file) as out:
        names = back_up(database, out)
    say(f"The backup is written. Knowledge bases: {len(names):,}.", err=True)


@click.command()
@click.argument("file", type=click.File("rb"))
@data_dir
@database_url
@click.option("--overwrite", is_flag=True, help="Replace all that the database holds, including its keys.")
def restore(file: IO[bytes], data_dir: Path, database_url: str | None, overwrite: bool) -> None:
    """Load a backup from FILE, or with - from stdin, whole or not at all. A running service takes it up by itself.

    \b
    faqmatch restore faq.backup --data-dir new-data
    faqmatch restore faq.backup --database-url postgresql://faq@db/faq
    """
    from faqmatch.store import backup
    from faqmatch.store.database import Database, sqlite_url

    with closing(Database(database_url or sqlite_url(made(data_dir) / DATABASE_FILE))) as database:
        names = backup.restore(database, file, overwrite=overwrite)
    say(f"The backup is restored. Knowledge bases: {len(names):,}.")


@contextmanager
def _written(file: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read the file, and an earlier backup stays until the new one is whole."""
    if str(file) == "-":
        if sys.stdout.isatty():
            raise InvalidInputError("A backup is not text for a terminal.", "Give a file, or redirect the output.")
        yield sys.stdout.buffer
        return
    try:
        if file.exists() and not _is_replaceable(file):
            raise InvalidInputError(f"{file} exists, and is not a backup.", "Choose another name.")
        with NamedTemporaryFile(dir=file.parent, prefix=f"{file.name}.", delete=False) as partial:
            try:
                yield partial
                partial.flush()
                os.fsync(partial.fileno())
                Path(partial.name).replace(file)
            finally:
                Path(partial.name).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(f"{file} cannot be written: {error.strerror}.", "Choose another place.") from error


def _is_replaceable(file: Path) -> bool:
    from faqmatch.store.backup import is_backup

    return file.is_file() and (not file.stat().st_size or is_backup(file))
