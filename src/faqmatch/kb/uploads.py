"""An uploaded file with its options, and reading it with the columns that the knowledge base remembers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from faqmatch.errors import InvalidInputError
from faqmatch.formats import Reading, Table, read_file
from faqmatch.formats.columns import ColumnsError
from faqmatch.limits import Limits
from faqmatch.store.layouts import Layout

Mode = Literal["merge", "replace"]
MatchBy = Literal["id", "question"]


@dataclass(frozen=True)
class Upload:
    """`match_by` is None when nobody has chosen. Rows are then matched by id, and `strict` refuses ids that clash."""

    kb: str
    data: bytes
    name: str
    key_name: str
    mode: Mode = "merge"
    columns: Mapping[str, str] = field(default_factory=dict)
    base_revision: int | None = None
    dry_run: bool = False
    strict: bool = False
    language: str | None = None
    match_by: MatchBy | None = None
    keep_edits: bool = False
    settings: Mapping[str, object] = field(default_factory=dict)
    seed: str | None = None

    def main_language(self, reading: Reading) -> str | None:
        """The stated language is that of the main columns, unless the file has other columns for it."""
        return None if f"translations.{self.language}" in reading.fields else self.language


class ReadUpload(NamedTuple):
    reading: Reading
    layout: Layout
    has_remembered_columns: bool


def read_upload(upload: Upload, chosen: Sequence[Layout], language: str, limits: Limits) -> ReadUpload:
    """Columns that the upload names come first, then those chosen for an earlier file, and then the reader's own."""

    def read(columns: Mapping[str, str], *, strict: bool = upload.strict) -> Reading:
        return read_file(upload.data, upload.name, columns=columns, limits=limits, strict=strict, language=language)

    reading, is_remembered = (read(upload.columns), False) if upload.columns or not chosen else _recall(read, chosen)
    if upload.strict and reading.guessed:
        reading = read({})
    headings = _headings(reading.tables)
    digest = hashlib.sha256(repr((reading.format, headings)).encode()).hexdigest()
    layout = Layout(digest, headings, _mapping(reading) if upload.columns or is_remembered else {})
    return ReadUpload(reading, layout, is_remembered)


def _recall(read: Callable[..., Reading], chosen: Sequence[Layout]) -> tuple[Reading, bool]:
    """Read with the latest choice that fits the file, and say whether there was one."""
    plain: Reading | ColumnsError
    try:
        plain = read({}, strict=False)
    except ColumnsError as error:
        plain = error
    for mapping in _fitting(plain, chosen):
        if isinstance(plain, Reading) and not plain.guessed and mapping == _mapping(plain):
            return plain, True
        # The choice names headings, rows and sheets, any of which this file may lack.
        with suppress(InvalidInputError):
            return read(mapping, strict=True), True
    if isinstance(plain, ColumnsError):
        raise plain
    return plain, False


def _fitting(plain: Reading | ColumnsError, chosen: Sequence[Layout]) -> Iterator[dict[str, str]]:
    if isinstance(plain, Reading) and (plain.exported or not plain.tables):
        return
    headings = _headings(plain.tables)
    is_clear = isinstance(plain, Reading) and not plain.guessed
    for layout in chosen:
        if any(name.isdecimal() for role, name in layout.mapping.items() if role.endswith(("question", "answer"))):
            fits = headings == layout.headings  # A column's number would fit any file.
        else:
            fits = not is_clear or set(layout.headings) <= set(headings)
        if fits:
            yield layout.mapping


def _headings(tables: Sequence[Table]) -> list[str]:
    return [column.heading for table in tables for column in table.columns]


def _mapping(reading: Reading) -> dict[str, str]:
    return {role: columns for table in reading.tables for role, columns in table.mapping.items()}
