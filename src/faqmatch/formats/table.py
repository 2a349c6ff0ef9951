"""The one reader of tables: CSV, TSV and xlsx, from a spreadsheet, Azure, Kendra, QnABot, Dialogflow or an export."""

import csv
from collections.abc import Iterable, Sequence

from faqmatch.errors import InvalidInputError
from faqmatch.formats import azure
from faqmatch.formats.columns import find_columns
from faqmatch.formats.delimited import read_grid
from faqmatch.formats.escapes import EXPORT_MARK, from_csv
from faqmatch.formats.fields import RowReader
from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.headers import plain
from faqmatch.formats.layout import Layout, find_header, guess_layout, mostly_asks
from faqmatch.formats.questions import asks
from faqmatch.formats.report import Place, quoted


def text_grid(text: str, sheet: str | None, harvest: Harvest) -> Grid:
    def is_header(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and (find_columns(cells, {}).complete or find_columns(cells, harvest.columns).complete)

    return read_grid(text, sheet, harvest, is_header)


def read_tables(grids: Iterable[Grid], harvest: Harvest, *, found: bool = False) -> None:
    """Read every table of a file. One that is no FAQ is reported, or is the error if no FAQ is or was `found`."""
    unclear: list[Grid] = []
    for grid in grids:
        if _holds_synonyms(grid):
            _read_synonyms(grid, harvest)
        elif azure.is_settings(grid):
            azure.report_settings(grid, harvest)
        elif layout := find_header(grid, harvest.columns):
            found = True
            _read_rows(grid, layout, harvest)
        else:
            unclear.append(grid)
    _read_unclear(unclear, harvest, found=found)


def _read_unclear(grids: list[Grid], harvest: Harvest, *, found: bool) -> None:
    errors: list[InvalidInputError] = []
    layouts: list[tuple[Grid, Layout]] = []
    for grid in grids:
        try:
            layouts.append((grid, guess_layout(grid, harvest.columns)))
        except InvalidInputError as error:
            errors.append(error)
    # Two columns are taken for a FAQ on their own. Beside a clearer sheet they are more likely notes.
    asking = [(grid, layout) for grid, layout in layouts if mostly_asks(grid.head, layout.columns.questions[0])]
    chosen = asking if (found or asking) and not harvest.columns else layouts
    if errors and not found and not chosen:
        raise min(errors, key=lambda error: error.code != "ambiguous_columns")
    for grid, layout in chosen:
        _read_rows(grid, layout, harvest)
    for grid in grids:
        if all(grid is not read for read, _ in chosen):
            harvest.warn(
                Place(grid.sheet),
                "sheet_skipped",
                "It has no question and answer columns, and was skipped.",
                "If it holds entries, head its columns question and answer.",
            )


def _read_rows(grid: Grid, layout: Layout, harvest: Harvest) -> None:
    columns = layout.columns
    if layout.guess:
        harvest.problems.append(layout.guess)
    for row in grid.head:
        if row.number < layout.header_row and len(row.filled()) > 1:
            message = f"{quoted(row.cells[row.filled()[0]])} stands above the header, and was skipped."
            harvest.warn(Place(grid.sheet, row.number), "row_skipped", message, "If it is an entry, move it down.")
    exact = EXPORT_MARK in columns.headers
    from_azure = azure.is_export(columns.headers, grid)
    reader = RowReader(columns, harvest, exact=exact)
    named = (columns.questions or columns.phrasings)[0], columns.answers[0]
    header = [columns.name(position).casefold() for position in named] if layout.header_row else None
    for row in grid.rows_after(layout.header_row):
        place = Place(grid.sheet, row.number)
        if not exact and [row.cell(position).strip().casefold() for position in named] == header:
            harvest.warn(place, "row_skipped", "The row repeats the header, and was skipped.", "Delete it.")
            continue
        cells = _within_header(row, layout, grid, harvest)
        if exact and grid.separator:
            cells = [from_csv(cell) for cell in cells]
        draft = reader.draft(cells, place)
        harvest.add(azure.restored(draft) if from_azure else draft)


def _within_header(row: Row, layout: Layout, grid: Grid, harvest: Harvest) -> list[str]:
    """A separator that was typed without quotes gives a row more cells than its header."""
    width = len(layout.columns.headers)
    if len(row.cells) <= width or grid.separator in (None, "\t") or row.filled()[-1] < width:
        return row.cells
    rejoin = layout.columns.answers == [width - 1]
    harvest.warn(
        Place(grid.sheet, row.number, str(width + 1)),
        "extra_cells",
        "The row has more cells than the table has columns. "
        + ("They were joined to the question or the answer." if rejoin else "They were kept as metadata."),
        f"Check the entry, and put double quotes round a cell that holds a {quoted(grid.separator or '')}.",
    )
    if not rejoin:
        return row.cells
    join = (grid.separator or "").join
    kept, rest = row.cells[: width - 1], row.cells[width - 1 : row.filled()[-1] + 1]
    if layout.columns.questions == [width - 2] and not asks(kept[-1]):
        taken = next((count for count, cell in enumerate(rest[:-1], 1) if asks(cell)), 0)
        kept[-1], rest = join([kept[-1], *rest[:taken]]), rest[taken:]
    return [*kept, join(rest)]


def _holds_synonyms(grid: Grid) -> bool:
    headers = [plain(cell) for row in grid.head[:1] for cell in row.cells if cell.strip() and cell != EXPORT_MARK]
    return headers in (["synonyms"], ["synonym"])


def _read_synonyms(grid: Grid, harvest: Harvest) -> None:
    """A row a group: a term a cell, or Azure's quoted terms in one cell."""
    exact = EXPORT_MARK in grid.head[0].cells
    for row in grid.rows_after(grid.head[0].number):
        terms = [row.cells[position] for position in row.filled()]
        if len(terms) == 1:
            terms = next(csv.reader([" ".join(terms[0].split())], skipinitialspace=True))
        harvest.add_synonyms(Place(grid.sheet, row.number), terms, exact=exact)
