"""Several files as one FAQ: those of a zip, a folder or a web site. A zip is read in memory."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from faqmatch.documents import Document, is_left_behind, kind_by_name
from faqmatch.errors import InvalidInputError
from faqmatch.formats.documents.markup import without_embedded_pictures
from faqmatch.formats.parsers import Parts, parse_file
from faqmatch.formats.problems import Place, Problem, StandInPageError, check_rows, quoted
from faqmatch.formats.records import Parsed, ReadOptions, Record, Unread
from faqmatch.formats.tables.grid import Grid
from faqmatch.formats.tables.sheets import read_sheets
from faqmatch.formats.unpacking import check_upload
from faqmatch.formats.vendors import dialogflow, rasa

_HOLDS_NO_FAQ = ("no_entries", "ambiguous_columns", "scanned_pdf")
_PROJECT_NOTES = ("readme", "license", "licence", "changelog", "contributing")


def read_archive(archive: zipfile.ZipFile, options: ReadOptions) -> Iterator[Parsed]:
    """A damaged file refuses the whole zip, because whoever uploads it can mend it."""

    def content(name: str) -> bytes:
        with archive.open(name) as member:
            return member.read(options.limits.upload_bytes + 1)

    names = sorted(filter(_is_content, archive.namelist()))
    documents = (Document(name, name, content(name) if kind_by_name(name) else b"") for name in names)
    for item in read_together(documents, names, options):
        if isinstance(item, Unread) and item.error.code != "no_entries":
            error = item.error
            raise type(error)(f"In {quoted(item.name)}: {error.cause}", error.remedy, code=error.code) from error
        yield item


def read_together(documents: Iterable[Document], names: list[str], options: ReadOptions) -> Iterator[Parsed]:
    """A file that holds no FAQ is reported and skipped."""
    if dialogflow.is_agent(names):
        return dialogflow.read_agent(documents, options)
    return join_parts((part for document in documents for part in _read_one(document, options)), options)


def join_parts(parts: Parts, options: ReadOptions) -> Iterator[Parsed]:
    """Tables and the files of a Rasa project are read last, together."""
    grids: list[Grid] = []
    projects: list[rasa.RasaFile] = []
    rows = 0
    has_records = False
    for part in parts:
        if isinstance(part, Grid):
            grids.append(part)
            check_rows(rows := rows + max(len(part.rows) - 1, 0), options.limits)
        elif isinstance(part, rasa.RasaFile):
            projects.append(part)
        else:
            has_records = has_records or isinstance(part, Record)
            yield part
    yield from rasa.read_rasa(projects) if projects else ()
    yield from read_sheets(grids, options, has_records=has_records or bool(projects))


def _read_one(document: Document, options: ReadOptions) -> Parts:
    name, kind = document.name, kind_by_name(document.name)
    is_note = not document.url and PurePosixPath(name.replace("\\", "/")).stem.lower() in _PROJECT_NOTES
    if kind is None or kind == "zip" or is_note:
        return [_skipped(name, "It is not a FAQ file.", "If it holds entries, upload it on its own.")]
    options = options._replace(name=name, file=name, url=document.url)
    try:
        check_upload(document.data, options.limits)
        parts = list(parse_file(kind, document.data, options)[1])
        for record in (part for part in parts if isinstance(part, Record)):
            options.limits.check_answer(without_embedded_pictures(record.answer))
            record.url = record.url or options.url
            record.withheld = record.withheld or _why_withheld(document)
    except InvalidInputError as error:
        if error.code in _HOLDS_NO_FAQ and not isinstance(error, StandInPageError):
            return [_skipped(name, error.cause, error.remedy)]
        return [Unread(name, error)]
    return parts


def _why_withheld(document: Document) -> str:
    if "_drafts" in PurePosixPath(document.name.replace("\\", "/")).parts:  # Jekyll and Hexo keep their drafts there.
        return "it is in the folder '_drafts'"
    return "" if document.public else "its source does not publish it"


def _is_content(name: str) -> bool:
    return not name.endswith("/") and not any(map(is_left_behind, PurePosixPath(name.replace("\\", "/")).parts))


def _skipped(name: str, cause: str, remedy: str) -> Problem:
    return Place(name).problem("file_skipped", f"It was skipped. {cause}", remedy)
