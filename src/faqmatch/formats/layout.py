"""Where a table's header is, or what its columns hold when it has none."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import NamedTuple

from faqmatch.formats.columns import AmbiguousColumnsError, Columns, find_columns
from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.headers import CERTAIN, meaning
from faqmatch.formats.questions import asks
from faqmatch.formats.report import Place, Problem, no_entries, quoted

TITLE_ROWS = 30
_LABEL = re.compile(r"(?!\d)[^\s?？!.:@]{1,30}(?: [^\s?？!.:@]{1,20}){0,2}|Unnamed: \d+|\w+\.\w*")
_URL = re.compile(r"(?:(?:https?|s3)://|www\.)\S+")
_MAP_THEM = "If that is wrong, add a header row with the names question and answer."


class Layout(NamedTuple):
    columns: Columns
    header_row: int = 0  # 0 when there is none
    guess: Problem | None = None


def find_header(grid: Grid, mapping: Mapping[str, str]) -> Layout | None:
    """The row that names a question and an answer column, below any title."""
    by_number = all(wanted.strip().isdigit() for wanted in mapping.values())
    widest_above = 0
    for row in grid.head[:TITLE_ROWS]:
        columns = find_columns(row.cells, mapping)
        width = len(row.filled())
        # Numbers fit any row, and doubtful names such as "Title" and "Text" could be a row of data.
        named = find_columns(row.cells, {}) if by_number else columns
        if columns.complete and named.complete and (named.doubt == CERTAIN or _could_head(row, widest_above)):
            columns.check_rivals()
            return Layout(columns, row.number)
        widest_above = max(widest_above, width)
    return None


def guess_layout(grid: Grid, mapping: Mapping[str, str]) -> Layout:
    """For a table whose headers, if it has any, say nothing. Raises unless the mapping or the cells leave no doubt."""
    rows = [row for row in grid.head if len(row.filled()) > 1]
    widths = Counter(len(row.cells) for row in rows)
    if not rows or (grid.separator and (max(widths.values()) <= (len(grid.head) - 2) * 0.6 or _is_prose(grid.head))):
        raise no_entries(
            "The file is not a table with a question column and an answer column.",
            "Give it the header question,answer and a row for each pair.",
        )
    first = rows[0]
    labelled = all(_LABEL.fullmatch(first.cells[column].strip()) for column in first.filled())
    numbers = [str(column + 1) for column in range(max(widths))]
    columns = find_columns(first.cells if labelled else [""] * len(numbers), mapping)
    if columns.complete:
        columns.check_rivals()
        if not labelled:
            return Layout(columns)
        message = f"The row that starts with {quoted(first.cells[first.filled()[0]])} was taken as the header."
        return Layout(
            columns, first.number, Place(grid.sheet, first.number).problem("guessed_layout", message, _MAP_THEM)
        )
    if not mapping and not labelled and (layout := _from_cells(rows, grid.sheet)):
        return layout
    missed = any(not find_columns(first.cells, {"question": wanted}).questions for wanted in mapping.values())
    cause = (
        "The mapping names a column that is not there." if missed else "No header names the question and the answer."
    )
    named = labelled or find_columns(first.cells, {}).complete
    raise AmbiguousColumnsError(
        cause, [first.cell(at) or number for at, number in enumerate(numbers)] if named else numbers
    )


def mostly_asks(rows: Sequence[Row], column: int) -> bool:
    return sum(asks(row.cell(column)) for row in rows) * 2 > len(rows)


def _is_prose(rows: Sequence[Row]) -> bool:
    """Questions that stand alone on their lines, above answers that happen to hold a comma."""
    alone = sum(len(row.cells) == 1 and asks(row.cell(0)) for row in rows)
    return alone > max(1, sum(len(row.cells) > 1 and any(map(asks, row.cells)) for row in rows))


def _could_head(row: Row, widest_above: int) -> bool:
    return len(row.filled()) > widest_above and not any(map(asks, row.cells))


def _from_cells(rows: list[Row], sheet: str | None) -> Layout | None:
    used = sorted({column for row in rows for column in row.filled()})
    if all(meaning(row.cell(used[0])) for row in rows) and len(rows) > 1:
        return None  # the headers run down the side
    headers = [""] * (used[-1] + 1)
    if len(used) == 3 and all(_URL.fullmatch(row.cell(used[2]).strip() or "s3://-") for row in rows):
        headers[used.pop()] = "_source_uri"  # Kendra's basic CSV
    asking = [column for column in used if mostly_asks(rows, column)]
    usual_width = Counter(len(row.filled()) for row in rows).most_common(1)[0][0]
    if len(used) == 2 or (usual_width == 2 and asking == used[:1]):
        question, answer = used[1::-1] if asking == used[1:] else used[:2]
        columns = Columns(headers[: used[1] + 1] if len(used) > 2 else headers, [question], [answer])
        return Layout(columns, guess=_maybe_a_header(rows, question, sheet))

    if len(asking) != 1:
        return None
    lengths = {column: mean(len(row.cell(column)) for row in rows) for column in used if column != asking[0]}
    answer, runner_up = sorted(lengths, key=lengths.__getitem__, reverse=True)[:2]
    if lengths[answer] < 1.5 * lengths[runner_up]:
        return None
    columns = Columns(headers, asking, [answer])
    message = f"There is no header. Column {asking[0] + 1} was read as the question and {answer + 1} as the answer"
    if used[0] not in (asking[0], answer) and _identifies(rows, used[0], answer):
        columns.id = used[0]
        message += f", with {used[0] + 1} as the id"
    return Layout(columns, guess=Place(sheet).problem("guessed_layout", f"{message}.", _MAP_THEM))


def _maybe_a_header(rows: list[Row], question: int, sheet: str | None) -> Problem | None:
    first, *others = rows
    if len(others) < 2 or asks(first.cell(question)) or not all(asks(row.cell(question)) for row in others):
        return None
    message = f"{quoted(first.cell(question))} was read as a question, but it alone does not ask one."
    remedy = "If the row is a header, name its columns question and answer."
    return Place(sheet, first.number).problem("guessed_layout", message, remedy)


def _identifies(rows: list[Row], column: int, answer: int) -> bool:
    """An id is one word and has one answer, where a category has many."""
    pairs = {(row.cell(column).strip(), row.cell(answer)) for row in rows}
    return len(dict(pairs)) == len(pairs) and all(len(name.split()) == 1 for name, _ in pairs)
