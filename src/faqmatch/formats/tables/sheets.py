"""Grids to records. Every table is read here, whether it is from a spreadsheet, a vendor or our own export."""

import csv
import re
from collections.abc import Iterator, Sequence

from faqmatch.formats.cells import RowReader
from faqmatch.formats.columns import CHOOSE_COLUMNS, AmbiguousColumnsError, Table, is_by_number, mapping_for
from faqmatch.formats.escapes import EXPORT_MARKS, from_csv
from faqmatch.formats.headings import plain
from faqmatch.formats.problems import Place, Problem, empty_export, no_entries, quoted
from faqmatch.formats.questions import asks
from faqmatch.formats.records import Parsed, ReadOptions, SkippedRow, synonym_group
from faqmatch.formats.tables.grid import Grid, Row, is_tabular
from faqmatch.formats.tables.layout import Layout, find_layout, mostly_asks
from faqmatch.formats.vendors import azure, qnabot


def read_sheets(grids: Sequence[Grid], options: ReadOptions, *, has_records: bool = False) -> Iterator[Parsed]:
    """A sheet that is no FAQ is skipped with a warning. It is an error only if the file has no other entries."""
    layouts = []
    for grid in grids:
        yield from grid.problems
        if not grid.rows:
            continue
        if _holds_synonyms(grid):
            yield from _read_synonyms(grid)
        elif azure.is_settings(grid):
            yield azure.skipped_settings(grid)
        else:
            layouts.append(find_layout(grid, options))
    chosen = _choose(layouts, options, has_records)
    for layout in layouts:
        if layout in chosen:
            yield _table(layout, layouts)
            yield from _layout_warnings(layout, options)
            yield from _read_rows(layout)
            continue
        layout.columns.roles, layout.guessed = {}, False
        yield _table(layout, layouts)
        if not layout.ignored:
            message = "It has no question and answer columns, and was skipped."
            yield Place(layout.grid.sheet).problem("sheet_skipped", message, "If it holds entries, choose its columns.")


def _choose(layouts: list[Layout], options: ReadOptions, has_records: bool) -> list[Layout]:
    wanted = [one for one in layouts if not one.ignored]
    tables = [one for one in wanted if _is_table(one)]
    usable = [one for one in tables if not one.columns.refusal()]
    # Any two columns are taken for a FAQ on their own. Beside a clearer sheet, they are more likely to be notes.
    clear = [one for one in usable if _is_clear(one)]
    chosen = clear if (clear or has_records) and not options.columns else usable
    is_empty = bool(layouts) and not chosen and not has_records
    for one in tables if wanted else layouts:
        if one not in usable and (is_empty or _is_clear(one)):
            listed = [_table(other, layouts) for other in sorted(layouts, key=lambda other: other is not one)]
            raise AmbiguousColumnsError(one.columns.refusal() or "Every sheet is left out.", listed)
    if is_empty:
        remedy = "Give it the header question,answer and a row for each pair."
        raise no_entries("The file is not a table with a question column and an answer column.", remedy)
    if len(layouts) == 1 and not has_records and EXPORT_MARKS[0] in layouts[0].grid.rows[-1].cells:
        raise empty_export()
    return chosen


def _is_clear(layout: Layout) -> bool:
    columns = layout.columns
    return columns.complete and (layout.named or mostly_asks(layout.body, columns.of("question", "phrasings")[0]))


def _is_table(layout: Layout) -> bool:
    grid = layout.grid
    if layout.named or not grid.separator:
        return any(len(row.filled()) > 1 for row in grid.head)
    return is_tabular([row.cells for row in grid.head])


def _table(layout: Layout, layouts: list[Layout]) -> Table:
    """Where there are several sheets, each mapping names its own, so that the mappings can be joined into one."""
    table = layout.table()
    if len(layouts) == 1:
        return table
    mapping = table.mapping if layout.columns.complete else {"ignore": "*"}
    return table.model_copy(update={"mapping": {f"{table.sheet}!{role}": value for role, value in mapping.items()}})


def _layout_warnings(layout: Layout, options: ReadOptions) -> Iterator[Problem]:
    columns, sheet = layout.columns, layout.grid.sheet
    mapping = mapping_for(sheet, options.columns)
    if layout.guessed:
        message = columns.describe_guess(at for row in layout.body for at in row.filled())
        if not layout.header_row:
            question = layout.body[0].cell(columns.of("question", "phrasings")[0])
            message += f" The row with {quoted(question)} was read as an entry, not as a header."
        place = Place(sheet, layout.header_row or layout.body[0].number)
        yield place.problem("guessed_layout", message, CHOOSE_COLUMNS)
    elif layout.header_row and not layout.named and "header" not in mapping and is_by_number(mapping):
        message = (
            f"The row that starts with {quoted(next(filter(str.strip, columns.headings)))} was taken as the header."
        )
        yield Place(sheet, layout.header_row).problem("guessed_layout", message, "If it is an entry, add a header.")
    for name, role in columns.absent.items():
        message = f"The column {quoted(name)} was chosen for the role {role}, but is not there."
        yield Place(sheet).problem("missing_column", message, "Check its spelling, and what each column is used as.")
    yield from columns.left_out(sheet, layout.grid.hidden_columns)
    for row in layout.grid.head:
        if row.number < layout.header_row and len(row.filled()) > 1:
            message = f"{quoted(row.cells[row.filled()[0]])} stands above the header, and was skipped."
            yield Place(sheet, row.number).problem("row_skipped", message, "If it is an entry, move it down.")


def _read_rows(layout: Layout) -> Iterator[Parsed]:
    grid, columns = layout.grid, layout.columns
    mark = next((mark for mark in EXPORT_MARKS if mark in columns.headings), None)
    from_azure = azure.is_export(columns.headings, grid)
    from_qnabot = qnabot.is_export(columns)
    reader = RowReader(columns, exact=bool(mark))
    yield reader.fields()
    if from_qnabot:
        yield qnabot.FIELDS
    rows, problems = _body(layout, mark)
    yield from problems
    hidden = (row for row in grid.rows if row.hidden and not row.struck and row.number > layout.header_row)
    yield from (SkippedRow.of(reader.record(row.cells, Place())) for row in hidden)
    for number, cells in rows:
        record = reader.record(cells, Place(grid.sheet, number))
        yield azure.from_table(record) if from_azure else qnabot.with_prompts(record) if from_qnabot else record


def _body(layout: Layout, mark: str | None) -> tuple[list[tuple[int, list[str]]], list[Problem]]:
    """The number and the cells of each row that is to be read."""
    grid, columns = layout.grid, layout.columns
    question, answer = columns.of("question", "phrasings")[0], columns.of("answer")[0]
    header = {at: columns.name(at).casefold() for at in (question, answer) if layout.header_row and not mark}
    rows: list[tuple[int, list[str]]] = []
    problems: list[Problem] = []
    for row in grid.rows:
        if row.number <= layout.header_row:
            continue
        place, cells = Place(grid.sheet, row.number), row.cells
        if header and all(row.cell(at).strip().casefold() == heading for at, heading in header.items()):
            problems.append(place.problem("row_skipped", "The row repeats the header, and was skipped.", "Delete it."))
            continue
        if row.hidden or row.struck:
            cells, faults = _visible_cells(row, layout, place)
            problems += faults
        elif len(cells) > len(columns.headings) and grid.separator not in (None, "\t"):
            cells, faults = _rejoined_cells(row, layout, place)
            problems += faults
        if mark and grid.separator:
            cells = [from_csv(cell, inner=mark == EXPORT_MARKS[1]) for cell in cells]
        if cells and rows and (row.number, question) in grid.merged:
            own = {at: cell for at, cell in enumerate(cells) if cell.strip() and (row.number, at) not in grid.merged}
            if rows[-1][1][question : question + 1] == [cells[question]] and _continue(rows[-1][1], own, answer):
                continue
        if cells:
            rows.append((row.number, cells))
    return rows, problems


def _continue(above: list[str], own: dict[int, str], answer: int) -> bool:
    """Add a row under a merged question to the one above. With a tag of its own, such as a country, it stays apart."""
    if answer in own and any(at != answer and "://" not in cell for at, cell in own.items()):
        return False
    above += [""] * (max(own, default=0) + 1 - len(above))
    for at, cell in own.items():
        gap = "\n" if at != answer or re.match(r"\s*(?:\d+[.)]|[-*•])\s", cell) else "\n\n"
        above[at] = f"{above[at].strip()}{gap}{cell.strip()}".strip()
    return True


def _visible_cells(row: Row, layout: Layout, place: Place) -> tuple[list[str], list[Problem]]:
    """The cells without their struck-out text, or no cells if the row is to be skipped."""
    columns = layout.columns
    questions, answers = columns.of("question", "phrasings"), columns.of("answer")
    name = quoted(next(filter(str.strip, map(row.cell, [*questions, *row.filled()]))))
    if row.hidden:
        message = f"The row with {name} is hidden or filtered out, and was skipped."
        return [], [place.problem("hidden_row", message, "Show the row to have it read.")]
    struck = {at: left for at, left in row.struck.items() if columns.roles.get(at) not in ("id", "enabled", "ignore")}
    cells = [struck.get(at, cell) for at, cell in enumerate(row.cells)]
    left = {at for at, cell in enumerate(cells) if cell.strip()}
    if any(struck.keys() & part and left.isdisjoint(part) for part in (questions, answers)):
        message = f"The row with {name} is struck out, and was skipped."
        return [], [place.problem("struck_out", message, "Remove the strikethrough to have it read.")]
    message = f"Struck-out text in the row with {name} was left out."
    return cells, [place.problem("struck_out", message, "Check what is left of the row.")] if struck else []


def _rejoined_cells(row: Row, layout: Layout, place: Place) -> tuple[list[str], list[Problem]]:
    """A separator that was typed without quotes gives a row more cells than its header has."""
    width, separator = len(layout.columns.headings), layout.grid.separator or ""
    if row.filled()[-1] < width:
        return row.cells, []
    rejoin = layout.columns.of("answer") == [width - 1]
    problem = place._replace(column=str(width + 1)).problem(
        "extra_cells",
        "The row has more cells than the table has columns. "
        + ("They were joined to the question or the answer." if rejoin else "They were kept as extra fields."),
        f"Check the row, and put double quotes round a cell that holds a {quoted(separator)}.",
    )
    if not rejoin:
        return row.cells, [problem]
    kept, rest = row.cells[: width - 1], row.cells[width - 1 : row.filled()[-1] + 1]
    if layout.columns.of("question") == [width - 2] and not asks(kept[-1]):
        taken = next((count for count, cell in enumerate(rest[:-1], 1) if asks(cell)), 0)
        kept[-1], rest = separator.join([kept[-1], *rest[:taken]]), rest[taken:]
    return [*kept, separator.join(rest)], [problem]


def _holds_synonyms(grid: Grid) -> bool:
    headings = [plain(cell) for cell in grid.rows[0].cells if cell.strip() and cell not in EXPORT_MARKS]
    return headings in (["synonyms"], ["synonym"])


def _read_synonyms(grid: Grid) -> Iterator[Parsed]:
    """Each row is a group. It has a term in each cell, or as in Azure all its terms quoted in one cell."""
    for row in grid.rows[1:]:
        terms = [row.cells[at] for at in row.filled()]
        if len(terms) == 1:
            terms = next(csv.reader([" ".join(terms[0].split())], skipinitialspace=True))
        yield synonym_group(Place(grid.sheet, row.number), terms, exact=EXPORT_MARKS[0] in grid.rows[0].cells)
