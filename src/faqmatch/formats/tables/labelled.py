"""Files for evaluation and training: queries with their right entries, and pairs of texts with a label."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from faqmatch.entries import Context, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats.bounded import not_cancelled, run_bounded
from faqmatch.formats.detection import unfenced
from faqmatch.formats.headings import heading_words, meaning, plain
from faqmatch.formats.problems import Place, check_rows, no_entries, quoted
from faqmatch.formats.records import DEFAULT_LIMITS, ReadOptions, tidy
from faqmatch.formats.tables.delimited import read_delimited
from faqmatch.formats.tables.grid import Grid, Row
from faqmatch.formats.tables.layout import TITLE_ROWS
from faqmatch.formats.unpacking import check_upload, decode, is_zip, opened_zip
from faqmatch.limits import Limits
from faqmatch.text import FilledText

_QUERY_HEADERS = ("query", "queries", "text", "utterance", "sentence", "message")
_ID_HEADERS = ("expectedid", "entryid", "faqid", "id", "ids", "expected", "entry", "intent", "label")
# Each of these is a column that a file of queries may also have, with the headings that name it.
_OPTIONAL_HEADERS = (
    ("wrongid", "wrongids"),
    ("filters", "filter"),
    ("includeuntagged",),
    ("previousid",),
    ("previousquery", "previousquestion"),
)
_LABEL_HEADERS = {"label", "labels", "isduplicate", "duplicate", "score", "similarity", "similar", "match", "target"}
_LABEL_HEADERS |= {"gold", "goldlabel", "same", "quality", "isparaphrase", "similarityscore", "relatednessscore"}
_TEXT_HEADERS = {"question", "q", "sentence", "sent", "s", "text", "query", "string"}
_TEXT_HEADERS |= {"first", "second", "left", "right"}
_LABEL_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_YES_OR_NO = TypeAdapter(bool)
_TEXTS = TypeAdapter(tuple[FilledText, FilledText])

_Positions = tuple[int | None, ...]


class Pair(NamedTuple):
    label: float
    first: str
    second: str


def read_queries(data: bytes, name: str, *, limits: Limits = DEFAULT_LIMITS) -> list[LabelledQuery]:
    """Read the columns query and id. An empty id means that no entry fits, and `|` separates ids that are all right."""
    check_upload(data, limits)
    return run_bounded(partial(_queries, data, name, limits), [data], limits, not_cancelled)


def read_pairs(data: bytes, name: str, *, limits: Limits = DEFAULT_LIMITS) -> list[Pair]:
    """Read `label<TAB>text<TAB>text` with no header, or any table with a label and two texts."""
    check_upload(data, limits)
    return run_bounded(partial(_pairs, data, name, limits), [data], limits, not_cancelled)


def _queries(data: bytes, name: str, limits: Limits) -> list[LabelledQuery]:
    queries = []
    for place, cells in _rows(data, limits, "queries"):
        try:
            queries.append(one := _labelled(*cells))
            limits.check_query(one.query)
            limits.check_filters(one.filters)
        except (ValidationError, InvalidInputError) as error:
            raise place.refusal("The query", error) from error
    if not queries:
        raise no_entries(f"{_named(name)} holds no queries.", "Give it the header query,id and a row for each query.")
    return queries


def _labelled(
    query: str,
    ids: str,
    wrong: str = "",
    filters: str = "",
    untagged: str = "",
    previous_id: str = "",
    previous: str = "",
) -> LabelledQuery:
    context = Context(previous_id=previous_id or None, previous_query=previous or None)
    return LabelledQuery(
        query=query,
        ids=_listed(ids),
        wrong_ids=_listed(wrong),
        filters=_filters(filters),
        include_untagged=_YES_OR_NO.validate_python(untagged or False),
        context=context if previous_id or previous else None,
    )


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def _filters(cell: str) -> Any:
    """A JSON object, or pairs such as `country: de|at; plan: pro`."""
    unclear = InvalidInputError(
        f"The filters {quoted(cell)} are not understood.", "Write them as country: de; plan: pro"
    )
    if cell.startswith("{"):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise unclear from error
    found: dict[str, list[str]] = {}
    for pair in filter(str.strip, re.split("[;\n]", cell)):
        key, *values = re.split("[:=]", pair, maxsplit=1)
        if not values:
            raise unclear
        found.setdefault(key.strip(), []).extend(_listed(values[0]))
    return found or None


def _pairs(data: bytes, name: str, limits: Limits) -> list[Pair]:
    pairs = []
    for place, (label, *both) in _rows(data, limits, "pairs"):
        if (number := _label(label)) is None:
            raise place.error("invalid_input", f"The label {quoted(label)} is not a number.", "Write 0, 1 or a score.")
        try:
            pairs.append(Pair(number, *_TEXTS.validate_python(both)))
        except ValidationError as error:
            raise place.error(
                "invalid_input", "A text is blank, or holds a NUL.", "Correct or delete the row."
            ) from error
    if not pairs:
        raise no_entries(
            f"{_named(name)} holds no pairs.",
            "Write label<TAB>text<TAB>text on each line, or a table with the header label,text1,text2.",
        )
    return pairs


def _rows(data: bytes, limits: Limits, kind: Literal["queries", "pairs"]) -> Iterator[tuple[Place, list[str]]]:
    """Yield the wanted cells of each row. A bad row is an error here, since skipping it would bend a measurement."""
    by_header, by_cells = (_query_columns, _headless_queries) if kind == "queries" else (_pair_columns, _headless_pairs)
    count = 0
    unknown: list[str] = []
    for grid in _grids(data, ReadOptions(limits)):
        header = next((row for row in grid.head[:TITLE_ROWS] if by_header(row.cells)), None)
        positions = by_header(header.cells) if header else by_cells(grid.head)
        if not positions and len(grid.rows) > 1:
            unknown = unknown or [grid.rows[0].cells[at] for at in grid.rows[0].filled()]
        for row in grid.rows[grid.rows.index(header) + 1 if header else 0 :] if positions else ():
            check_rows(count := count + 1, limits)
            place = Place(grid.sheet, row.number)
            if grid.separator and row.filled()[-1] >= len((header or grid.head[0]).cells):
                raise place.error(
                    "invalid_input",
                    "The row has more cells than the table has columns.",
                    f"Put double quotes round a cell that holds a {quoted(grid.separator)}.",
                )
            if not header or row.cells != header.cells:
                yield place, ["" if at is None else tidy(row.cell(at)) for at in positions or ()]
    if unknown and not count and kind == "queries":
        names = ", ".join(map(quoted, unknown[:10]))
        cause = f"The headings {names} do not say which column has the questions and which has the ids."
        raise InvalidInputError(cause, "Head the two columns query and id.", code="unknown_headings")


def _grids(data: bytes, options: ReadOptions) -> list[Grid]:
    if not is_zip(data):
        headings = {*_QUERY_HEADERS, *_ID_HEADERS, *_LABEL_HEADERS, *_TEXT_HEADERS}
        return [read_delimited(unfenced(decode(data))[0], options, headings)]
    from faqmatch.formats.tables.workbook import read_workbook

    with opened_zip(data, options.limits) as archive:
        return read_workbook(data, archive, options)


def _query_columns(cells: Sequence[str]) -> _Positions | None:
    names = [plain(cell) for cell in cells]
    optional = [next((names.index(name) for name in own if name in names), None) for own in _OPTIONAL_HEADERS]
    roles = {at: sense.role for at, cell in enumerate(cells) if at not in optional and (sense := meaning(cell))}
    queries = [names.index(name) for name in _QUERY_HEADERS if name in names]
    queries += [at for at, role in roles.items() if role == "question"]
    ids = [names.index(name) for name in _ID_HEADERS if name in names]
    ids += [at for at, role in roles.items() if role == "id"]
    return (queries[0], ids[0], *optional) if queries and ids else None


def _headless_queries(rows: list[Row]) -> _Positions | None:
    """Accept two columns, the wordier first. A first row of single words is a header that we do not know."""
    if not rows or max(len(row.cells) for row in rows) != 2 or " " not in rows[0].cell(0).strip():
        return None
    return (0, 1) if sum(row.cell(0).count(" ") - row.cell(1).count(" ") for row in rows) > 0 else None


def _pair_columns(cells: Sequence[str]) -> _Positions | None:
    labels = [at for at, cell in enumerate(cells) if plain(cell) in _LABEL_HEADERS]
    others = [at for at, cell in enumerate(cells) if cell.strip() and at not in labels]
    named = [at for at in others if _names_a_text(cells[at])]
    both = named if len(named) == 2 else others
    return (labels[0], *both) if labels and len(both) == 2 else None


def _names_a_text(header: str) -> bool:
    words = heading_words(header)
    return "id" not in words and not _TEXT_HEADERS.isdisjoint(word.removesuffix("s") or word for word in words)


def _headless_pairs(rows: list[Row]) -> _Positions | None:
    for label, first, second in (0, 1, 2), (2, 0, 1):
        fitting = [len(row.filled()) == 3 and _label(row.cell(label)) is not None for row in rows]
        if fitting and sum(fitting) * 2 >= len(rows):
            return label, first, second
    return None


def _label(cell: str) -> float | None:
    word = cell.strip().lower()
    try:
        number = _LABEL_WORDS[word] if word in _LABEL_WORDS else float(word.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _named(name: str) -> str:
    return quoted(name) if name else "The file"
