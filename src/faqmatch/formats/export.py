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
from faqmatch.formats.escapes import EXPORT_MARKS, XLSX_CELL_CHARS, XLSX_ROWS, has_inner_formula, to_csv, to_xlsx
from faqmatch.formats.problems import quoted
from faqmatch.formats.records import CARRIED_FIELDS
from faqmatch.kb_settings import KbSettings

ExportFormat = Literal["csv", "xlsx", "json"]

_OPTIONAL_QUERY_COLUMNS = ("wrong_id", "filters", "include_untagged", "previous_id", "previous_query")
_WIDTHS = {"A": 28, "B": 56, "C": 80, "D": 32, "F": 40}


def write_file(
    entries: Sequence[Entry],
    format: ExportFormat,
    synonyms: Sequence[Sequence[str]] = (),
    settings: KbSettings | None = None,
) -> bytes:
    """CSV has no place for synonyms, and only JSON has one for the other settings.

    Text that xlsx cannot hold raises InvalidInputError.
    """
    match format:
        case "csv":
            rows = list(_rows(entries, header := _header(entries)))
            return _csv([*header, EXPORT_MARKS[any(has_inner_formula(cell) for row in rows for cell in row)]], rows)
        case "xlsx":
            return _xlsx(entries, synonyms)
        case "json":
            document = {"entries": [*map(_as_object, entries)], "synonyms": [list(g) for g in synonyms]}
            more = {"settings": settings.model_dump(mode="json", exclude={"synonyms"})} if settings else {}
            return (json.dumps({**document, **more}, ensure_ascii=False, indent=2) + "\n").encode()
    raise InvalidInputError(f"{quoted(format)} is not an export format.", "Choose csv, xlsx or json.")


def write_queries(queries: Sequence[LabelledQuery]) -> bytes:
    """CSV for `read_queries`. Customers wrote these, so one that could run as a formula gets an apostrophe."""
    rows = [
        {
            "query": one.query,
            "id": "|".join(one.ids),
            "wrong_id": "|".join(one.wrong_ids),
            "filters": "".join(_as_json(one.filters)),
            "include_untagged": "true" if one.include_untagged else "",
            **one.options.get("context", {}),
        }
        for one in queries
    ]
    header = ["query", "id", *(name for name in _OPTIONAL_QUERY_COLUMNS if any(row.get(name) for row in rows))]
    return _csv(header, ([row.get(name, "") for name in header] for row in rows))


def _as_object(entry: Entry) -> dict[str, Any]:
    """The source is left out, because an entry belongs to whichever source imports it."""
    return {name: value for name, value in asdict(entry).items() if name != "source"}


def _header(entries: Sequence[Entry]) -> list[str]:
    """The columns that few FAQs use are written only if an entry needs them."""
    header = ["id", "question", "answer", "metadata", "enabled", "counter_example"]
    optional = ("private_metadata", "url", "learned", "prompts", "context_only", *CARRIED_FIELDS)
    header += [name for name in optional if any(getattr(one, name) for one in entries)]
    languages = sorted({language for entry in entries for language in entry.translations})
    return header + [f"{part}_{language}" for language in languages for part in ("question", "answer")]


def _rows(entries: Sequence[Entry], header: Sequence[str]) -> Iterator[list[str]]:
    """Write a row for each phrasing. The answer stands only on the first, so that there is one place to edit it."""
    for entry in entries:
        learned = set(entry.learned)
        columns: dict[str, Sequence[str]] = {
            "question": entry.questions,
            "answer": [entry.answer],
            "metadata": _as_json(entry.metadata),
            "private_metadata": _as_json(entry.private_metadata),
            "url": [entry.url or ""],
            "enabled": [str(entry.enabled).lower()],
            "counter_example": entry.counter_examples,
            "learned": ["true" if question in learned else "" for question in entry.questions],
            "prompts": _as_json(entry.prompts),
            "context_only": [str(entry.context_only).lower()],
        }
        columns |= {name: _as_json(getattr(entry, name)) for name in CARRIED_FIELDS}
        for language, translation in entry.translations.items():
            columns |= {f"question_{language}": translation.questions, f"answer_{language}": [translation.answer]}
        for cells in zip_longest(*(columns.get(name, ()) for name in header[1:]), fillvalue=""):
            yield [entry.id, *cells, ""]


def _as_json(value: object) -> list[str]:
    if isinstance(value, str):
        return [value]
    return [json.dumps(value, ensure_ascii=False, default=asdict)] if value else []


def _csv(header: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerow(header)
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(to_csv, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")  # Without a byte order mark, Excel assumes the local code page.


def _xlsx(entries: Sequence[Entry], synonyms: Sequence[Sequence[str]]) -> bytes:
    import openpyxl

    header = _header(entries)
    sheets = {"Entries": [[*header, EXPORT_MARKS[0]], *map(_fit_for_xlsx, _rows(entries, header))]}
    if len(sheets["Entries"]) > XLSX_ROWS:
        raise _unfit(f"The entries need more than the {XLSX_ROWS:,} rows of an xlsx sheet.")
    if synonyms:
        sheets["Synonyms"] = [["synonyms", EXPORT_MARKS[0]], *(_fit_for_xlsx(group) for group in synonyms)]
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
    cell.data_type = "s"  # Otherwise openpyxl takes "=1+1" for a formula and "#N/A" for an error.
    cell.number_format = "@"  # Otherwise a spreadsheet does the same when the cell is edited.
    return cell
