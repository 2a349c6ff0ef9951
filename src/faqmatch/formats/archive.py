"""A zip of FAQ files, such as an Azure or a Rasa project. It is read in memory, and nothing is written out."""

import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from faqmatch.errors import InvalidInputError
from faqmatch.formats.detection import kind_by_name
from faqmatch.formats.parsers import parse_document, parse_text, read_document
from faqmatch.formats.problems import Place, Problem, check_rows, check_unpacked, quoted
from faqmatch.formats.records import Parsed, ReadOptions, Record
from faqmatch.formats.tables.delimited import read_delimited
from faqmatch.formats.tables.grid import Grid
from faqmatch.formats.tables.sheets import read_sheets
from faqmatch.formats.unpacking import check_upload, decode, opened_zip
from faqmatch.formats.vendors import rasa

_PROJECT_NOTES = ("readme", "license", "licence", "changelog", "contributing")


def read_archive(archive: zipfile.ZipFile, options: ReadOptions) -> Iterator[Parsed]:
    """A file that holds no FAQ is reported and skipped. A damaged one refuses the whole zip."""
    grids: list[Grid] = []
    rasa_files: list[tuple[str | None, object]] = []
    unpacked, rows, has_records = 0, 0, False
    for name in filter(_is_content, sorted(archive.namelist())):
        kind, within, is_faq = kind_by_name(name), options._replace(file=name), "faq" in name.lower()
        if kind is None or kind == "zip" or PurePosixPath(name.replace("\\", "/")).stem.lower() in _PROJECT_NOTES:
            message = "It is not a FAQ file that is read from a zip, and was skipped."
            yield Place(name).problem("file_skipped", message, "If it holds entries, upload it on its own.")
            continue
        parsed: list[Parsed] = []
        counted = len(grids)
        try:
            with archive.open(name) as member:
                check_upload(data := member.read(options.limits.upload_bytes + 1), options.limits)
            if kind == "xlsx":
                from faqmatch.formats.tables.workbook import read_workbook

                with opened_zip(data, options.limits) as book:
                    unpacked += sum(part.file_size for part in book.infolist())
                    check_unpacked(unpacked, options.limits)
                    grids += read_workbook(data, book, within)
            elif kind == "table":
                grids.append(read_delimited(decode(data), within))
            elif kind not in ("json", "yaml"):
                parsed += parse_text(kind, decode(data), within, is_faq=is_faq)[1]
            elif rasa.is_rasa((found := parse_document(kind, decode(data), within))[0]):
                rasa_files.append((name, found[0]))
                parsed += found[1]
            else:
                parsed += [*found[1], *read_document(found[0], within, is_faq=is_faq)[1]]
        except InvalidInputError as error:
            parsed = [_skipped(name, error)]
        rows += sum(max(len(grid.rows) - 1, 0) for grid in grids[counted:])
        check_rows(rows, options.limits)
        has_records = has_records or any(isinstance(item, Record) for item in parsed)
        yield from parsed
    yield from rasa.read_rasa(rasa_files) if rasa_files else ()
    yield from read_sheets(grids, options, has_records=has_records or bool(rasa_files))


def _is_content(name: str) -> bool:
    """Folders are not, and nor is what operating systems and editors leave behind."""
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return not name.endswith("/") and not any(part.startswith(("__", "~$", ".")) and part != ".." for part in parts)


def _skipped(name: str, error: InvalidInputError) -> Problem:
    if error.code not in ("no_entries", "ambiguous_columns"):
        raise type(error)(f"In {quoted(name)}: {error.cause}", error.remedy, code=error.code) from error
    return Place(name).problem("file_skipped", f"It was skipped. {error.cause}", error.remedy)
