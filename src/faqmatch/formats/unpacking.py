"""An upload's bytes, made safe to parse: within the limits, and either text or an open zip."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.problems import Place, check_cell, check_rows, check_unpacked, damaged
from faqmatch.limits import MEGABYTE, Limits

_MAX_MEMBERS = 10_000
_SAVE_AS = "Save it as xlsx, docx, PDF, CSV, JSON, YAML or Markdown."
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old Office file (.xls or .doc), or a workbook with a password",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "a gzip archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite format 3\x00": "an SQLite database",
    b"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
}
_FOREIGN_ZIPS = {
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary workbook (.xlsb)",
    "content.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Numbers or Pages document",
}


def check_upload(data: bytes, limits: Limits) -> None:
    if len(data) > limits.upload_bytes:
        raise TooLargeError(
            f"The file has more than {limits.upload_bytes:,} bytes.", "Split it, or raise FAQMATCH_MAX_UPLOAD_BYTES."
        )
    for signature, kind in _FOREIGN.items():
        if data.startswith(signature):
            raise unsupported(kind)


def unsupported(kind: str) -> InvalidInputError:
    return InvalidInputError(f"The file is {kind}, which cannot be read.", _SAVE_AS, code="unsupported_format")


def decode(data: bytes) -> str:
    import chardet

    try:
        found = chardet.detect(
            data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True
        )
        return data.decode(str(found["encoding"]))
    except LookupError as error:
        raise unsupported("binary data, or text with NUL or other control characters") from error
    except UnicodeDecodeError as error:
        raise damaged(f"The file is cut short or damaged at byte {error.start:,}: it is not valid text.") from error


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def opened_zip(data: bytes, limits: Limits) -> Iterator[zipfile.ZipFile]:
    """The sizes that a zip declares can be trusted, because zipfile never unpacks more than that."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_members(archive.infolist(), limits)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise damaged("The file starts as an xlsx or a zip, but is cut short or damaged.") from error


def check_markup(archive: zipfile.ZipFile, limits: Limits) -> None:
    """Count what the XML of a workbook or a Word document holds, so that too much is refused before it is parsed."""
    for member in archive.infolist():
        if not member.filename.endswith(".xml"):
            continue
        tags, text, rows = 0, 0, -1  # The header does not count.
        with archive.open(member) as part:
            while chunk := part.read(MEGABYTE):
                # No program writes more than a few tags for each byte that they are packed into.
                if (tags := tags + chunk.count(b"<")) > 100_000 + 50 * member.compress_size:
                    cause = "The file unpacks to far more cells or paragraphs than a file of its size can fill."
                    raise TooLargeError(cause, "Copy its text into a new file, and upload that.")
                text = 0 if b"<" in chunk else text + len(chunk)
                check_cell(text // 4, Place(), limits)  # A character takes up to four bytes.
                if "worksheets/" in member.filename:
                    rows += sum(b"v>" in row or b"is>" in row for row in chunk.split(b"row>")[:-1])
                    check_rows(rows, limits)


def _check_members(members: list[zipfile.ZipInfo], limits: Limits) -> None:
    check_unpacked(sum(member.file_size for member in members), limits)
    if len(members) > _MAX_MEMBERS:
        raise TooLargeError(f"The zip holds more than {_MAX_MEMBERS:,} files.", "Zip only the files of the FAQ.")
    for member in members:
        if member.filename in _FOREIGN_ZIPS:
            raise unsupported(_FOREIGN_ZIPS[member.filename])
        if member.flag_bits & 1:
            raise unsupported("a zip with a password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # The zipfile module unpacks other methods with no bound on memory.
            raise unsupported("a zip that is not packed with the usual method, deflate")
        if member.header_offset < 0:
            raise zipfile.BadZipFile
