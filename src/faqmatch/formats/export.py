"""Entries to CSV, xlsx or JSON that `read_file` gives back unchanged."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any, Literal

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats.escapes import EXPORT_MARK, XLSX_CELL_CHARS, XLSX_ROWS, to_csv, to_xlsx
from faqmatch.formats.report import quoted

ExportFormat = Literal["csv", "xlsx", "json"]

_HEADER = ["id", "question", "answer", "metadata", "enabled", "counter_example", EXPORT_MARK]
_WIDTHS = {"A": 28, "B": 56, "C": 80, "D": 32, "F": 40}


def write_file(entries: Sequence[Entry], format: ExportFormat, synonyms: Sequence[Sequence[str]] = ()) -> bytes:
    """CSV has no place for synonyms. Text that xlsx cannot hold raises InvalidInputError."""
    match format:
        case "csv":
            return _csv(_HEADER, _rows(entries))
        case "xlsx":
            return _xlsx(entries, synonyms)
        case "json":
            document = {"entries": [asdict(entry) for entry in entries], "synonyms": [list(g) for g in synonyms]}
            return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode()
    raise InvalidInputError(f"{quoted(format)} is not an export format.", "Choose csv, xlsx or json.")


def write_queries(queries: Sequence[LabelledQuery]) -> bytes:
    """CSV for `read_queries`. Customers wrote these, so one that could run as a formula gets an apostrophe."""
    return _csv(["query", "id"], ([one.query, "|".join(one.ids)] for one in queries))


def _rows(entries: Sequence[Entry]) -> Iterator[list[str]]:
    """A row a phrasing. The answer stands on the first alone, so there is one place to edit it."""
    for entry in entries:
        metadata = json.dumps(entry.metadata, ensure_ascii=False) if entry.metadata else ""
        shared = [entry.answer, metadata, str(entry.enabled).lower()]
        for question, counter_example in zip_longest(entry.questions, entry.counter_examples, fillvalue=""):
            yield [entry.id, question, *shared, counter_example, ""]
            shared = ["", "", ""]


def _csv(header: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerow(header)
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(to_csv, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes the local code page


def _xlsx(entries: Sequence[Entry], synonyms: Sequence[Sequence[str]]) -> bytes:
    import openpyxl

    sheets = {"Entries": [_HEADER, *(_fit_for_xlsx(row) for row in _rows(entries))]}
    if len(sheets["Entries"]) > XLSX_ROWS:
        raise _unfit(f"The entries need more than the {XLSX_ROWS:,} rows of an xlsx sheet.")
    if synonyms:
        sheets["Synonyms"] = [["synonyms", EXPORT_MARK], *(_fit_for_xlsx(group) for group in synonyms)]
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for letter, width in _WIDTHS.items():
            sheet.column_dimensions[letter].width = width
        for row in rows:
            sheet.append([_text_cell(sheet, text) if text else None for text in row])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _fit_for_xlsx(row: Sequence[str]) -> list[str]:
    cells = [to_xlsx(text) for text in row]
    longest = max((len(cell.encode("utf-16-le")) // 2 for cell in cells), default=0)
    if longest > XLSX_CELL_CHARS:
        raise _unfit(
            f"Entry {quoted(row[0])} has a text of {longest:,} characters, and an xlsx cell holds {XLSX_CELL_CHARS:,}."
        )
    return cells


def _unfit(cause: str) -> InvalidInputError:
    return InvalidInputError(cause, "Export as CSV or JSON instead.", code="unfit_for_format")


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl takes "=1+1" for a formula and "#N/A" for an error
    cell.number_format = "@"  # and a spreadsheet would, once the cell is edited
    return cell
