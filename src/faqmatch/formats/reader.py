"""Files to entries: choose the format, parse it within the bound, and group the records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from pydantic import ValidationError

from faqmatch.dates import DATE_FIELDS
from faqmatch.documents import Document, Kind, kind_by_name
from faqmatch.entries import METADATA_FIELDS, Entry
from faqmatch.errors import invalid
from faqmatch.formats.archive import join_parts, read_archive, read_together
from faqmatch.formats.audience import withhold_unpublished
from faqmatch.formats.bounded import CheckCancelled, not_cancelled, run_bounded
from faqmatch.formats.checks import check_entries
from faqmatch.formats.columns import AmbiguousColumnsError, ColumnsError, Table, check_mapping
from faqmatch.formats.date_columns import Dates
from faqmatch.formats.detection import detect, packed_kind, unfenced
from faqmatch.formats.documents.markup import without_embedded_pictures
from faqmatch.formats.grouping import group_records
from faqmatch.formats.parsers import parse_file, parse_text
from faqmatch.formats.problems import Place, Problem, check_cell, check_rows, check_unpacked, quoted
from faqmatch.formats.records import (
    DEFAULT_LIMITS,
    Fields,
    Parsed,
    ReadOptions,
    Record,
    Settings,
    SkippedRow,
    SynonymGroup,
    Unread,
)
from faqmatch.formats.unpacking import check_upload, decode, opened_zip
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits

_FEW_ROWS = 10
_ABOUT_THE_LAYOUT = ("mislabelled", "guessed_layout", "missing_column", "notes_column", "hidden_column")


@dataclass(frozen=True)
class Reading:
    """What a file holds. `entries` is never empty, and its ids are unique.

    `fields` names the fields of an entry that the file has a column or a key for. "metadata.region" and
    "translations.de" name one key or language, and plain "metadata" and "translations" name all of them.
    "private_metadata" is named as "metadata" is.
    """

    format: str
    entries: list[Entry]
    problems: list[Problem]
    synonyms: list[tuple[str, ...]]
    tables: list[Table] = field(default_factory=list)
    fields: frozenset[str] = frozenset({"questions", "answer"})
    exported: bool = False  # Whether the file is one of our own exports.
    given_ids: frozenset[str] = frozenset()  # The file gave these. The other ids are derived from the questions.
    skipped: list[SkippedRow] = field(default_factory=list)
    withdrawn: list[SkippedRow] = field(default_factory=list)  # These are incomplete, and drafts or switched off.
    unread: list[str] = field(default_factory=list)  # These files of a zip or a source may hold further entries.
    settings: Mapping[str, object] = field(default_factory=dict)  # Only a JSON export has these.

    @property
    def guessed(self) -> bool:
        return any(table.guessed for table in self.tables)

    @property
    def guesses(self) -> list[Problem]:
        """The warnings that say where the questions and answers were taken from."""
        return [problem for problem in self.problems if problem.code == "guessed_layout"]

    def refuse_guess(self) -> None:
        """This is what `strict` asks for. The error lists the guessed tables first."""
        if self.guessed:
            tables = sorted(self.tables, key=lambda table: not table.guessed)
            raise AmbiguousColumnsError("The question and answer columns could only be guessed.", tables)


def read_file(
    data: bytes,
    name: str,
    *,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    strict: bool = False,
    language: str | None = None,
    check_cancelled: CheckCancelled = not_cancelled,
) -> Reading:
    """Read a FAQ in any supported format, or raise InvalidInputError with the cause and the remedy.

    `name` is only a hint. `columns` maps a role, such as question or ignore, to headings or to numbers from 1.
    With `strict`, a guess at the columns is an error. `language` is the main one, where a file has several.
    `check_cancelled` is called many times a second, and ends the reading by raising an error.
    """
    options = ReadOptions(limits, dict(columns or {}), language or "en", name)
    check_mapping(options.columns)
    check_upload(data, limits)
    reading = run_bounded(partial(_read_file, data, options), [data], limits, check_cancelled)
    if strict:
        reading.refuse_guess()
    return reading


def read_documents(
    documents: Sequence[Document],
    *,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    language: str | None = None,
    check_cancelled: CheckCancelled = not_cancelled,
) -> Reading:
    """Read the documents of a source as one FAQ. A damaged one is named in `unread`, and the others are still read."""
    options = ReadOptions(limits, dict(columns or {}), language or "en")
    check_mapping(options.columns)
    read = partial(_read_documents, sorted(documents, key=lambda document: document.name), options)
    return run_bounded(read, [document.data for document in documents], limits, check_cancelled)


def _read_file(data: bytes, options: ReadOptions) -> Reading:
    problems: list[Problem] = []
    if (kind := packed_kind(data, options.limits)) == "zip":
        with opened_zip(data, options.limits) as archive:
            return _reading(kind, read_archive(archive, options), _mislabelled(options.name, kind, kind), options)
    if kind:
        format_name, parts = parse_file(kind, data, options)
    else:
        text, problems = unfenced(decode(data))
        format_name, parts = parse_text(kind := detect(text, options.name), text, options)
    problems = [*_mislabelled(options.name, kind, format_name), *problems]
    return _reading(format_name, join_parts(parts, options), problems, options)


def _read_documents(documents: list[Document], options: ReadOptions) -> Reading:
    parsed = read_together(documents, [document.name for document in documents], options)
    # A document that is published again, or whose address goes, must change its entries.
    reading = _reading("documents", chain(parsed, [Fields(["enabled", "url", *DATE_FIELDS])]), [], options)
    # Each article of a help centre has a table of its keys, and nobody needs to see those.
    return replace(reading, tables=[table for table in reading.tables if table.header_row or table.guessed])


@dataclass
class _Found:
    """What the parsers yielded, sorted by its kind."""

    problems: list[Problem]
    records: list[Record] = field(default_factory=list)
    hidden: list[SkippedRow] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    synonyms: list[tuple[str, ...]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    fields: set[str] = field(default_factory=lambda: {"questions", "answer"})
    settings: Settings = field(default_factory=Settings)
    characters: int = 0

    def add(self, item: Parsed, limits: Limits) -> None:
        match item:
            case Record():
                self.records.append(item)
                self.problems += [*item.problems, *_leave_out_pictures(item)]
                lengths = _lengths(item)
                check_cell(max(lengths), item.place, limits)
                self.characters += sum(lengths)
                check_rows(len(self.records), limits)
                # Shared strings and references let a small file repeat a long text without end.
                check_unpacked(self.characters, limits)
            case SynonymGroup():
                self.problems += (faults := list(_check_synonyms(item)))
                self.synonyms += [] if faults else [item.terms]
            case Unread(name, error):
                self.unread.append(name)
                self.problems.append(
                    Place(name).problem("file_skipped", f"It was skipped. {error.cause}", error.remedy)
                )
            case SkippedRow():
                self.hidden.append(item)
            case Settings():
                self.settings = item
            case Table():
                self.tables.append(item)
            case Problem():
                self.problems.append(item)
            case _:
                self.fields |= item


def _reading(format_name: str, parsed: Iterable[Parsed], problems: list[Problem], options: ReadOptions) -> Reading:
    found = _Found(problems)
    for item in parsed:
        found.add(item, options.limits)
    withhold_unpublished(found.records)
    dates = Dates(found.records, found.tables, found.fields)
    found.problems += dates.move()
    found.fields |= dates.fields
    found.tables = [*map(dates.shown_in, found.tables)]
    grouped, skipped, withdrawn, faults = group_records(found.records, options.limits)
    problems = sorted(
        [*found.problems, *faults, *check_entries(grouped)], key=lambda one: (one.sheet or "", one.row or 0)
    )
    if not (entries := [entry for _, entry in grouped]):
        raise _nothing_usable(problems, found.tables)
    if found.tables and not options.columns and len(skipped) > max(_FEW_ROWS, len(found.records) / 2):
        counts = f"{len(skipped):,} of its {len(found.records):,} rows"
        cause = f"Most of the file would be skipped: {counts} have no question or no answer."
        remedy = "Complete or delete those rows. To import the others as they are, choose the columns."
        raise ColumnsError(cause, remedy, found.tables, code="mostly_skipped")
    keys = {key for entry in entries for key in (*entry.metadata, *entry.private_metadata)}
    fields = found.fields | {f"{kind}.{key}" for key in keys for kind in METADATA_FIELDS}
    fields |= {"url" for entry in entries if entry.url} | {"enabled" for record, _ in grouped if record.withheld}
    return Reading(
        format_name,
        entries,
        problems,
        list(dict.fromkeys(found.synonyms)),
        found.tables,
        frozenset(fields),
        exported=all(record.exact for record in found.records),
        given_ids=frozenset(entry.id for record, entry in grouped if record.id),
        skipped=found.hidden + skipped,
        withdrawn=withdrawn,
        unread=found.unread,
        settings=found.settings,
    )


def _leave_out_pictures(record: Record) -> Iterator[Problem]:
    if not record.exact and (answer := without_embedded_pictures(record.answer)) != record.answer:
        record.answer = answer
        message = f"The answer to {quoted(''.join(record.questions[:1]))} has an embedded picture, which was left out."
        yield record.place.problem("picture_left_out", message, "Put the picture on a web site, and link to it.")


def _lengths(record: Record) -> list[int]:
    texts = [record.id, record.answer, *record.questions, *record.counter_examples, *record.other_answers]
    for values in (*record.metadata.values(), *record.private_metadata.values()):
        texts += values
    for _, questions, answer in record.translations:
        texts += [answer, *questions]
    for link in record.prompts:
        texts.append(link.text)
    return [*map(len, texts)]


def _check_synonyms(group: SynonymGroup) -> Iterator[Problem]:
    try:
        KbSettings(synonyms=(group.terms,))
    except ValidationError as error:
        cause = invalid(f"The synonym group {quoted(', '.join(group.terms))}", error).cause
        yield group.place.problem("synonyms_skipped", cause, "Give it two or more terms of at most 100 characters.")


def _mislabelled(name: str, kind: Kind, format_name: str) -> list[Problem]:
    if kind_by_name(name) in (kind, None):
        return []
    message = f"{quoted(name)} holds {format_name}, whatever its name says, and was read as that."
    return [Place().problem("mislabelled", message, "Check that it is the right file, and rename it.")]


def _nothing_usable(problems: list[Problem], tables: list[Table]) -> ColumnsError:
    problems = [problem for problem in problems if problem.code not in _ABOUT_THE_LAYOUT]
    cause = f"The file has no entries{': nothing follows its header' if tables else ''}."
    remedy = "Add a question and its answer."
    if problems:
        first = next((problem for problem in problems if problem.code.startswith("missing")), problems[0])
        reason = Place(first.sheet, first.row).error(first.code, first.message, first.remedy).cause
        cause, remedy = f"The file has no entry with both a question and an answer. {reason}", first.remedy
    return ColumnsError(cause, remedy, tables, code="no_entries")
