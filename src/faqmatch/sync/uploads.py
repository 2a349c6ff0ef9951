"""Importing a file, which is read with the columns that the knowledge base remembers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

from faqmatch.errors import InvalidInputError, NotFoundError
from faqmatch.formats import Reading, Table, read_file
from faqmatch.formats.columns import ColumnsError
from faqmatch.kb.history import LISTED
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher
from faqmatch.kb.memory import release_freed_memory
from faqmatch.limits import Limits
from faqmatch.progress import Progress
from faqmatch.store.layouts import Layout, read_layouts, save_layout
from faqmatch.sync.importing import Import, ImportReport
from faqmatch.sync.planning import Options

# A smaller file frees too little memory to be worth a pause of the service.
_LARGE_FILE_BYTES = 250_000


def import_file(
    kbs: KnowledgeBases,
    data: bytes,
    columns: Mapping[str, str],
    options: Options,
    limits: Limits,
    watcher: Watcher,
    *,
    offset: int = 0,
    limit: int = LISTED,
) -> ImportReport:
    """The `columns` come first, then those chosen for an earlier file, and then the reader's own."""
    importing, chosen = Import(kbs, options, watcher), []
    with suppress(NotFoundError), kbs.store.reading(options.kb) as stored:
        chosen = read_layouts(stored)
    # Of a file with columns in several languages, those in the knowledge base's own are the main ones.
    stated = options.settings.get("language") or (None if importing.begun.entries else options.language)
    language = str(stated or importing.begun.head.settings.language)

    def read(columns: Mapping[str, str], *, strict: bool = options.strict) -> Reading:
        return read_file(
            data,
            options.name,
            columns=columns,
            limits=limits,
            strict=strict,
            language=language,
            check_cancelled=lambda: watcher.step("reading", 0, 0),
        )

    reading, is_remembered = (read(columns), False) if columns or not chosen else _recall(read, chosen)
    if options.strict and reading.guessed:
        reading = read({})
    headings = _headings(reading.tables)
    digest = hashlib.sha256(repr((reading.format, headings)).encode()).hexdigest()
    layout = Layout(digest, headings, _mapping(reading) if columns or is_remembered else {})
    report = importing.run(
        reading,
        offset=offset,
        limit=limit,
        columns_remembered=is_remembered,
        within=lambda stored: save_layout(stored, layout) if layout.mapping else None,
    )
    if len(data) > _LARGE_FILE_BYTES:
        del reading, importing
        release_freed_memory()
    return report


def seed(
    kbs: KnowledgeBases, data: bytes, columns: Mapping[str, str], options: Options, limits: Limits, progress: Progress
) -> ImportReport | None:
    """Import the file that `faqmatch serve` was started with, unless it is as it was at the last start."""
    digest = hashlib.sha256(data)
    # Another release may read the same file better, as by switching its drafts off.
    digest.update(repr((version("faqmatch"), sorted(columns.items()), sorted(options.settings.items()))).encode())
    with suppress(NotFoundError), kbs.store.reading(options.kb) as stored:
        if stored.head.seed == digest.hexdigest():
            return None
    return import_file(kbs, data, columns, replace(options, seed=digest.hexdigest()), limits, Watcher(progress))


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
