"""An xlsx workbook to rows of text, as its cells look on the screen."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple

from faqmatch.errors import FaqmatchError
from faqmatch.formats.escapes import XLSX_ROWS, from_xlsx
from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.report import Place, check_parts, check_rows
from faqmatch.formats.unpacking import damaged

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}):([A-Z]{1,3}\d{1,7})"')
_PERCENT = re.compile(r"0(?:\.(0+))?%")
_CHUNK = 1 << 20

_Merges = dict[int, list[tuple[int, int]]]  # first row: (column, last row) of each cell that is merged downward


def read_grids(data: bytes, archive: zipfile.ZipFile, harvest: Harvest) -> Iterator[Grid]:
    """A grid for each sheet that has rows. Each must be read before the next is asked for."""
    with _openpyxl_errors():
        merges, with_links = _scan(archive, harvest)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        grid = Grid(_rows(sheet, merges.get(sheet._worksheet_path, {}), harvest), sheet.title)
        if grid.head and sheet.sheet_state != "visible":
            harvest.warn(Place(sheet.title), "sheet_skipped", "The sheet is hidden.", "Unhide it to have it read.")
        elif grid.head:
            if sheet._worksheet_path in with_links:
                message = "Some cells have a hyperlink. Their text was read, but not the address behind it."
                harvest.warn(Place(sheet.title), "link_not_kept", message, "Write the address in the cell's text.")
            yield grid


@contextmanager
def _openpyxl_errors() -> Iterator[None]:
    """openpyxl has no error type of its own: a damaged part raises whatever its parser happens to."""
    try:
        yield
    except (FaqmatchError, MemoryError):
        raise
    except Exception as error:
        raise damaged(f"The workbook is damaged, or is not an xlsx ({type(error).__name__}).") from error


def _scan(archive: zipfile.ZipFile, harvest: Harvest) -> tuple[dict[str, _Merges], set[str]]:
    """One quick pass over the raw sheets, for what streaming gives too late or never: rows, merges and hyperlinks."""
    merges: dict[str, _Merges] = {}
    with_links = set()
    rows = 0
    for path in archive.namelist():
        if "worksheets/" not in path or not path.endswith(".xml"):
            continue
        merges[path] = defaultdict(list)
        rows -= 1  # its header
        with archive.open(path) as part:
            tail = b""
            while chunk := part.read(_CHUNK):
                rows += sum(b"v>" in row or b"is>" in row for row in chunk.split(b"row>")[:-1])
                check_rows(rows, harvest.limits)
                for first, last in _MERGED.findall(tail + chunk):
                    row, column = coordinate_to_tuple(first.decode())
                    merges[path][row].append((column - 1, coordinate_to_tuple(last.decode())[0]))
                check_rows(len(merges[path]), harvest.limits)
                if b"<hyperlinks>" in tail + chunk:
                    with_links.add(path)
                tail = chunk[-50:]
    return merges, with_links


def _rows(sheet: Any, merges: _Merges, harvest: Harvest) -> Iterator[Row]:
    carried: dict[int, tuple[str, int]] = {}
    visited = 0
    with _openpyxl_errors():
        sheet.reset_dimensions()  # many programs write wrong ones
        for number, cells in enumerate(sheet.iter_rows(), 1):
            visited += len(cells)
            check_parts(visited, "cells", harvest.limits, per_row=20)
            if number > XLSX_ROWS:
                raise damaged("The workbook has a row past the last that xlsx allows.")
            row = Row(number, ["" if cell.value is None else _shown(cell) for cell in cells])
            if carried and any(row.cells):
                carried = {column: merge for column, merge in carried.items() if merge[1] >= number}
                for column, (text, _) in carried.items():
                    row.cells.extend([""] * (column + 1 - len(row.cells)))
                    row.cells[column] = text
            carried.update((column, (row.cell(column), last)) for column, last in merges.get(number, ()))
            yield row


def _shown(cell: Any) -> str:
    match value := cell.value:
        case str():
            return "" if cell.data_type == "e" else from_xlsx(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.time():
            return value.isoformat("seconds" if value.second else "minutes")
        case _:
            return str(value)


def _number(value: float, style: str) -> str:
    if percent := _PERCENT.fullmatch(style):
        return f"{value:.{len(percent[1] or '')}%}"
    if digits := re.fullmatch(r"(#,##)?(0+)(?:\.(0+))?", style):
        whole, decimals = len(digits[2]), len(digits[3] or "")
        return f"{value:0{whole + decimals + bool(decimals)}{',' if digits[1] else ''}.{decimals}f}"
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    # A price without its currency would be another answer. "[$-409]" is a locale, not a dollar.
    if currency := re.search(r"[€£¥₹]|(?<!\[)\$", style):
        amount = f"{value:,.2f}" if ".00" in style else plain
        return f"{amount} {currency[0]}" if "0" in style[: currency.start()] else currency[0] + amount
    return plain
