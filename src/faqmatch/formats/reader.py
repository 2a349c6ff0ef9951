"""A file's bytes to entries: choose the format, parse it, and group the records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from faqmatch.entries import Entry
from faqmatch.errors import invalid
from faqmatch.formats.archive import read_archive
from faqmatch.formats.checks import check_entries
from faqmatch.formats.columns import AmbiguousColumnsError, ColumnsError, Table, check_mapping
from faqmatch.formats.detection import Kind, detect, kind_by_name, unfenced
from faqmatch.formats.grouping import group_records
from faqmatch.formats.parsers import parse_text
from faqmatch.formats.problems import Place, Problem, check_rows, check_unpacked, quoted, too_deep
from faqmatch.formats.records import DEFAULT_LIMITS, Parsed, ReadOptions, Record, SkippedRow, SynonymGroup
from faqmatch.formats.tables.sheets import read_sheets
from faqmatch.formats.unpacking import check_upload, decode, is_workbook, is_zip, opened_zip
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits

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
    unread: list[str] = field(default_factory=list)  # These files of a zip or a source may hold further entries.

    @property
    def guessed(self) -> bool:
        return any(table.guessed for table in self.tables)

    @property
    def guesses(self) -> list[Problem]:
        """The warnings that say where the questions and answers were taken from."""
        return [problem for problem in self.problems if problem.code == "guessed_layout"]


def read_file(
    data: bytes,
    name: str,
    *,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    strict: bool = False,
    language: str | None = None,
) -> Reading:
    """Read a FAQ in any supported format, or raise InvalidInputError with the cause and the remedy.

    `name` is only a hint. `columns` maps a role, such as question or ignore, to headings or to numbers from 1.
    With `strict`, a guess at the columns is an error. `language` is the main one, where a file has several.
    """
    options = ReadOptions(limits, columns or {}, language or "en")
    check_mapping(options.columns)
    check_upload(data, limits)
    try:
        reading = _read(data, name, options)
    except RecursionError as error:
        raise too_deep() from error
    if strict and reading.guessed:
        tables = sorted(reading.tables, key=lambda table: not table.guessed)
        raise AmbiguousColumnsError("The question and answer columns could only be guessed.", tables)
    return reading


def _read(data: bytes, name: str, options: ReadOptions) -> Reading:
    if not is_zip(data):
        text, problems = unfenced(decode(data))
        kind = detect(text, name)
        format_name, parsed = parse_text(kind, text, options)
        return _reading(format_name, parsed, [*_mislabelled(name, kind, format_name), *problems], options.limits)
    with opened_zip(data, options.limits) as archive:
        if not is_workbook(archive):
            return _reading("zip", read_archive(archive, options), _mislabelled(name, "zip", "zip"), options.limits)
        from faqmatch.formats.tables.workbook import read_workbook

        parsed = read_sheets(read_workbook(data, archive, options), options)
        return _reading("xlsx", parsed, _mislabelled(name, "xlsx", "xlsx"), options.limits)


def _reading(format_name: str, parsed: Iterable[Parsed], problems: list[Problem], limits: Limits) -> Reading:
    records, hidden, tables, synonyms, fields = [], [], [], [], {"questions", "answer"}
    characters = 0
    for item in parsed:
        if isinstance(item, Record):
            records.append(item)
            problems += item.problems
            check_rows(len(records), limits)
            # Shared strings and references let a small file repeat a long text without end.
            check_unpacked(characters := characters + _size(item), limits)
        elif isinstance(item, SynonymGroup):
            problems += (faults := list(_check_synonyms(item)))
            synonyms += [] if faults else [item.terms]
        elif isinstance(item, SkippedRow):
            hidden.append(item)
        elif isinstance(item, Table):
            tables.append(item)
        elif isinstance(item, Problem):
            problems.append(item)
        else:
            fields |= item
    grouped, skipped, faults = group_records(records, limits)
    problems += [*faults, *check_entries(grouped)]
    problems.sort(key=lambda problem: (problem.sheet or "", problem.row or 0))
    if not (entries := [entry for _, entry in grouped]):
        raise _nothing_usable(problems, tables)
    keys = {key for entry in entries for key in (*entry.metadata, *entry.private_metadata)}
    fields |= {f"{kind}.{key}" for key in keys for kind in ("metadata", "private_metadata")}
    fields |= {"url" for entry in entries if entry.url} | {"enabled" for record in records if record.withheld}
    return Reading(
        format_name,
        entries,
        problems,
        list(dict.fromkeys(synonyms)),
        tables,
        frozenset(fields),
        exported=all(record.exact for record in records),
        given_ids=frozenset(entry.id for record, entry in grouped if record.id),
        skipped=hidden + skipped,
    )


def _size(record: Record) -> int:
    texts = [record.answer, *record.questions, *record.counter_examples, *record.other_answers]
    for values in (*record.metadata.values(), *record.private_metadata.values()):
        texts += values
    for _, questions, answer in record.translations:
        texts += [answer, *questions]
    for link in record.prompts:
        texts.append(link.text)
    return sum(map(len, texts))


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
    cause, remedy = "The file has no entries: nothing follows its header.", "Add a question and its answer."
    if problems:
        first = next((problem for problem in problems if problem.code.startswith("missing")), problems[0])
        reason = Place(first.sheet, first.row).error(first.code, first.message, first.remedy).cause
        cause, remedy = f"The file has no entry with both a question and an answer. {reason}", first.remedy
    return ColumnsError(cause, remedy, tables, code="no_entries")
