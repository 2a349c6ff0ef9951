"""The folder that holds a service's SQLite database and its generated admin key."""

import os
from pathlib import Path

import click

from faqmatch.errors import InvalidInputError
from faqmatch_api.cli.options import setting

ADMIN_KEY_FILE = "admin.key"
DATABASE_FILE = "faqmatch.db"

data_dir = setting(
    "data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="faqmatch-data",
    help="Holds the SQLite database and the generated admin key.",
)


def made(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from error
    return folder


def stored_admin_key(folder: Path, database_url: str) -> str:
    from faqmatch.service.keys import new_secret

    if not database_url.startswith("sqlite"):
        raise InvalidInputError("Replicas cannot share a generated admin key.", "Set FAQMATCH_ADMIN_KEY.")
    try:
        with open(made(folder) / ADMIN_KEY_FILE, "a+", encoding="utf-8", opener=_privately) as file:
            file.seek(0)
            if not (key := file.read().strip()):
                file.write((key := new_secret()) + "\n")
    except OSError as error:
        raise _unusable(folder, error) from error
    return key


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _unusable(folder: Path, error: OSError) -> InvalidInputError:
    return InvalidInputError(
        f"The data folder {folder} cannot be used: {error.strerror}.", "Set another with --data-dir."
    )
