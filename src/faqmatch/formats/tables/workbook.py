"""An xlsx workbook to grids of text, as its cells look on the screen."""

import datetime
import io
import zipfile
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from faqmatch.errors import FaqmatchError
from faqmatch.formats.escapes import XLSX_ROWS, from_xlsx
from faqmatch.formats.problems import Place, check_parts, damaged
from faqmatch.formats.records import ReadOptions
from faqmatch.formats.tables.grid import Grid, Row
from faqmatch.formats.tables.number_formats import shown
from faqmatch.formats.unpacking import check_markup
from faqmatch.formats.values import DateCell
from faqmatch.limits import Limits

_XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


class _SheetParser(WorkSheetParser):
    """The parser behind openpyxl's streaming sheets, which themselves drop hidden rows, merges and rich text."""

    def parse_cell(self, element: Any) -> Any:
        # Text without runs is read directly, because the rich text parser is slow and mangles escapes.
        text = element.find(f"{_XML}is") if element.get("t") == "inlineStr" else None
        if text is None or len(text) != 1 or text[0].tag != f"{_XML}t":
            return super().parse_cell(element)
        element.remove(text)
        return {**super().parse_cell(element), "value": text[0].text}


def read_workbook(data: bytes, archive: zipfile.ZipFile, options: ReadOptions) -> list[Grid]:
    try:
        check_markup(archive, options.limits)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False, rich_text=True)
        return [_grid(book, sheet, options) for sheet in book.worksheets]
    except (FaqmatchError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged part.
        raise damaged(f"The workbook is damaged, or is not an xlsx ({type(error).__name__}).") from error


def _grid(book: Any, sheet: Any, options: ReadOptions) -> Grid:
    name = f"{options.file}/{sheet.title}" if options.file else sheet.title
    styles = [ReadOnlyCell(sheet, 1, 1, None, style_id=at) for at in range(len(book._cell_styles))]
    formats = {at: style.number_format for at, style in enumerate(styles)}
    struck_styles = {at for at, style in enumerate(styles) if style.font and style.font.strike}
    rows, width = [], 0
    with sheet._get_source() as source:
        parser: Any = _SheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats, True
        )
        for number, cells in parser.parse():
            if number > XLSX_ROWS:
                raise damaged("The workbook has a row past the last that xlsx allows.")
            sizes = parser.row_dimensions.pop(str(number), {})
            hidden = sizes.get("hidden") in ("1", "true") or sizes.get("ht") == "0"
            if filled := [cell for cell in cells if cell["value"] is not None and cell["data_type"] != "e"]:
                rows.append(_row(number, filled, formats, struck_styles, hidden=hidden))
                check_parts(width := width + len(rows[-1].cells), "cells", options.limits, per_row=20)
    spans = [one for one in parser.column_dimensions.values() if one.get("hidden") in ("1", "true")]
    hidden_columns = frozenset(
        at
        for at in {at for row in (rows if spans else ()) for at in row.filled()}
        if any(int(span["min"]) <= at + 1 <= int(span.get("max", span["min"])) for span in spans)
    )
    grid = Grid(rows, name, hidden_columns=hidden_columns)
    if grid.rows and sheet.sheet_state != "visible":
        problem = Place(name).problem("sheet_skipped", "The sheet is hidden.", "Unhide it to have it read.")
        return Grid([], name, problems=[problem])
    _fill_merged(grid, [one.ref for one in getattr(parser.merged_cells, "mergeCell", ())], options.limits)
    if grid.rows and parser.hyperlinks.hyperlink:
        message = "Some cells have a hyperlink. Their text was read, but not the address behind it."
        grid.problems.append(Place(name).problem("link_not_kept", message, "Write the address in the cell's text."))
    return grid


def _row(number: int, cells: list[Any], formats: dict[int, str], struck_styles: set[int], *, hidden: bool) -> Row:
    texts, struck = [""] * max(cell["column"] for cell in cells), {}
    for cell in cells:
        at, value, is_struck = cell["column"] - 1, cell["value"], cell["style_id"] in struck_styles
        if isinstance(value, list):  # This is rich text, whose runs may each have a font.
            left = [run for run in value if not (run.font.strike if hasattr(run, "font") else is_struck)]
            texts[at] = from_xlsx("".join(map(str, value)))
            if len(left) < len(value):
                struck[at] = from_xlsx("".join(map(str, left))).replace("  ", " ")
        else:
            texts[at] = from_xlsx(value) if isinstance(value, str) else shown(value, formats.get(cell["style_id"], ""))
            if isinstance(value, datetime.datetime):
                texts[at] = DateCell.of(texts[at], value)
            if is_struck:
                struck[at] = ""
    return Row(number, texts, hidden, struck) if hidden or struck else Row(number, texts)


def _fill_merged(grid: Grid, ranges: list[str], limits: Limits) -> None:
    """Copy a cell that is merged downward into each of its rows."""
    rows = grid.rows
    positions = {row.number: at for at, row in enumerate(rows)} if ranges else {}
    copied = 0
    for column, top, _, bottom in map(range_boundaries, ranges):
        if not (column and bottom and top in positions):
            continue
        first, at = rows[positions[top]], positions[top] + 1
        while at < len(rows) and (row := rows[at]).number <= bottom:
            check_parts(copied := copied + max(1, column - len(row.cells)), "cells", limits, per_row=20)
            row.cells.extend([""] * (column - len(row.cells)))
            row.cells[column - 1] = first.cell(column - 1)
            grid.merged.add((row.number, column - 1))
            if column - 1 in first.struck:
                rows[at] = row._replace(struck={**row.struck, column - 1: first.struck[column - 1]})
            at += 1
