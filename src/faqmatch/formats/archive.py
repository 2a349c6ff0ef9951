"""A zip of FAQ files, such as an Azure or a Rasa project. It is read in memory, and nothing is written out."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from faqmatch.errors import InvalidInputError
from faqmatch.formats import rasa
from faqmatch.formats.grid import Grid
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.recognition import Kind, kind_by_name
from faqmatch.formats.report import Place, check_unpacked, quoted
from faqmatch.formats.table import read_tables, text_grid
from faqmatch.formats.text_formats import parse_document, read_document, read_text
from faqmatch.formats.unpacking import check_upload, decode, opened_zip

_PROJECT_NOTES = ("readme", "license", "licence", "changelog", "contributing")
_NOT_A_FAQ = ("no_entries", "ambiguous_columns", "empty_file")


def read_archive(archive: zipfile.ZipFile, harvest: Harvest) -> None:
    """A file that holds no FAQ is reported and skipped. A damaged one stops the whole."""
    members = dict(_members(archive, harvest))
    tables: dict[str, Kind] = {name: kind for name, kind in members.items() if kind in ("table", "xlsx")}
    rasa_files = []
    for name, kind in members.items():
        if name in tables:
            continue
        with _within(name, harvest):
            text = decode(_unpacked(archive, name, harvest))
            if kind not in ("json", "yaml"):
                read_text(kind, text, name, harvest, expected="faq" in name.lower())
            elif rasa.is_rasa(document := parse_document(kind, text, name, harvest)):
                rasa_files.append((name, document))
            else:
                read_document(document, name, harvest)
    if rasa_files:
        rasa.read_rasa(rasa_files, harvest)
    read_tables(_grids(archive, tables, harvest), harvest, found=bool(harvest.drafts))


def _members(archive: zipfile.ZipFile, harvest: Harvest) -> Iterator[tuple[str, Kind]]:
    for name in sorted(archive.namelist()):
        path = PurePosixPath(name.replace("\\", "/"))
        if name.endswith("/") or any(part.startswith(("__", "~$", ".")) and part != ".." for part in path.parts):
            continue  # folders, and what systems and editors leave behind
        kind = kind_by_name(name)
        if kind is None or kind == "zip" or path.stem.lower() in _PROJECT_NOTES:
            message = "It is not a FAQ file that is read from a zip, and was skipped."
            harvest.warn(Place(name), "file_skipped", message, "If it holds entries, upload it on its own.")
        else:
            yield name, kind


def _grids(archive: zipfile.ZipFile, tables: dict[str, Kind], harvest: Harvest) -> Iterator[Grid]:
    unpacked = 0
    for name, kind in tables.items():
        with _within(name, harvest):
            data = _unpacked(archive, name, harvest)
            if kind == "table":
                yield text_grid(decode(data), name, harvest)
                continue
            from faqmatch.formats.workbook import read_grids

            with opened_zip(data, harvest.limits) as book:
                check_unpacked(unpacked := unpacked + sum(part.file_size for part in book.infolist()), harvest.limits)
                for grid in read_grids(data, book, harvest):
                    grid.sheet = f"{name}/{grid.sheet}"
                    yield grid


def _unpacked(archive: zipfile.ZipFile, name: str, harvest: Harvest) -> bytes:
    with archive.open(name) as member:
        data = member.read(harvest.limits.upload_bytes + 1)
    check_upload(data, harvest.limits)
    return data


@contextmanager
def _within(name: str, harvest: Harvest) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        if error.code not in _NOT_A_FAQ:
            raise type(error)(f"In {quoted(name)}: {error.cause}", error.remedy, code=error.code) from error
        harvest.warn(Place(name), "file_skipped", f"It was skipped. {error.cause}", error.remedy)
