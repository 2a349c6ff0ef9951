"""A file's bytes to entries: find its format, let that format's reader harvest drafts, and assemble them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.archive import read_archive
from faqmatch.formats.assembly import assemble
from faqmatch.formats.columns import check_mapping
from faqmatch.formats.harvest import DEFAULT_LIMITS, Harvest
from faqmatch.formats.recognition import Kind, kind_by_name, likely_kinds
from faqmatch.formats.report import Place, Problem, no_entries, quoted, too_deep
from faqmatch.formats.summary import Table
from faqmatch.formats.table import read_tables
from faqmatch.formats.text_formats import read_text
from faqmatch.formats.unpacking import check_upload, decode, is_workbook, is_zip, opened_zip
from faqmatch.limits import Limits

_OTHER_FORMAT_MAY_FIT = ("no_entries", "invalid_json", "invalid_yaml")


@dataclass(frozen=True)
class Reading:
    """What a file holds. `entries` is never empty, and its ids are unique."""

    format: str
    entries: list[Entry]
    problems: list[Problem]
    synonyms: list[tuple[str, ...]]
    tables: list[Table] = field(default_factory=list)
    fields: frozenset[str] = frozenset({"questions", "answer"})
    ids_from_file: bool = False

    @property
    def guessed(self) -> bool:
        return any(table.guessed for table in self.tables)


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

    `name` is only a hint. `columns` maps question, answer or id to a header, or to a column's number from 1.
    """
    columns = columns or {}
    check_mapping(columns)
    check_upload(data, limits)
    try:
        if is_zip(data):
            return _read_zip(data, name, Harvest(limits, columns))
        return _read_text(decode(data), name, columns, limits)
    except RecursionError as error:
        raise too_deep() from error


def _read_zip(data: bytes, name: str, harvest: Harvest) -> Reading:
    with opened_zip(data, harvest.limits) as archive:
        if not is_workbook(archive):
            read_archive(archive, harvest)
            return _finish("zip", "zip", name, harvest)
        from faqmatch.formats.workbook import read_grids

        read_tables(read_grids(data, archive, harvest), harvest)
    return _finish("xlsx", "xlsx", name, harvest)


def _read_text(text: str, name: str, columns: Mapping[str, str], limits: Limits) -> Reading:
    errors: list[InvalidInputError] = []
    for kind in likely_kinds(text, name):
        harvest = Harvest(limits, columns)
        try:
            format_name = read_text(kind, text, None, harvest, expected=kind == kind_by_name(name))
            return _finish(format_name, kind, name, harvest)
        except TooLargeError:
            raise
        except InvalidInputError as error:
            errors.append(error)
            # A comma in every line of prose makes it look like an unclear table, unless its name says it is one.
            unclear = kind == "table" and kind_by_name(name) != kind and error.code == "ambiguous_columns"
            if error.code not in _OTHER_FORMAT_MAY_FIT and not unclear:
                break
    raise errors[0]


def _finish(format_name: str, kind: Kind, name: str, harvest: Harvest) -> Reading:
    entries = assemble(harvest)
    problems = sorted(harvest.problems, key=lambda problem: (problem.sheet or "", problem.row or 0))
    if not entries:
        raise _nothing_usable(problems)
    if kind_by_name(name) not in (kind, None):
        message = f"{quoted(name)} holds {format_name}, whatever its name says, and was read as that."
        problems.insert(0, Place().problem("mislabelled", message, "Check that it is the right file, and rename it."))
    return Reading(format_name, entries, problems, list(dict.fromkeys(harvest.synonyms)))


def _nothing_usable(problems: list[Problem]) -> InvalidInputError:
    if not problems:
        return no_entries("The file has no entries: nothing follows its header.", "Add a question and its answer.")
    first = next((problem for problem in problems if problem.code.startswith("missing")), problems[0])
    cause = Place(first.sheet, first.row).error(first.code, first.message, first.remedy).cause
    return no_entries(f"The file has no entry with both a question and an answer. {cause}", first.remedy)
