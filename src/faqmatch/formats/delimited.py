"""CSV, TSV and their kin to rows, whichever separator and quoting they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.report import Place, check_parts, check_rows

SEPARATORS = "\t,;|"
_SAMPLE_CHARS = 200_000
_SAMPLE_ROWS = 60
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?(?:\r\n?|\n)')
_ONE_CELL_HEADER = re.compile(r'(?:"([^"\r\n]+)";*|([^";\r\n]+);+)[\r\n]')
_BARE_QUOTE = re.compile(r'(?:^|\t) *[^"\t\r\n ][^"\t\r\n]*"', re.MULTILINE)

csv.field_size_limit(2**31 - 1)  # the upload's size bounds a cell, and Limits words the refusal better


def read_grid(text: str, sheet: str | None, harvest: Harvest, is_header: Callable[[Sequence[str]], bool]) -> Grid:
    if (line := _ONE_CELL_HEADER.match(text)) and is_header((line[1] or line[2]).split(",")):
        # A spreadsheet that expects semicolons opens a comma-separated file as one column, and saves it so.
        text = "\n".join(";".join(row).rstrip(";") for row in csv.reader(_lines(text), delimiter=";"))
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(sample_rows(text, candidate), is_header))
    check_parts(text.count(separator), "cells", harvest.limits, per_row=20)
    if max(text.count("\n"), text.count("\r")) > harvest.limits.upload_rows:
        _count_rows(text, separator, harvest)
    if separator == "\t" and _quotes_are_text(text):
        return Grid(_unquoted_rows(text), sheet, separator)
    return Grid(_quoted_rows(text, separator, sheet, harvest), sheet, separator)


def sample_rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(_lines(text[:_SAMPLE_CHARS]), delimiter=separator, skipinitialspace=True)
    return list(islice((row for row in rows if any(row)), _SAMPLE_ROWS))


def _unquoted_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(_lines(text), 1):
        yield Row(number, line.rstrip("\r\n").split("\t"))


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _fit(rows: list[list[str]], is_header: Callable[[Sequence[str]], bool]) -> tuple[bool, float]:
    """csv.Sniffer goes by character counts, which prose misleads. A known header is surer, then even rows."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return any(map(is_header, rows)), max(widths.values(), default=0) / max(len(rows), 1)


def _count_rows(text: str, separator: str, harvest: Harvest) -> None:
    """Refuse a file of too many rows before memory is spent on any."""
    rows = filter(any, csv.reader(_lines(text), delimiter=separator))
    check_rows(sum(1 for _ in islice(rows, harvest.limits.upload_rows + 2)) - 1, harvest.limits)


def _quotes_are_text(text: str) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV. Azure and most scripts write a row a line and quote nothing."""
    if '"' not in text:
        return False
    tabs = Counter(line.count("\t") for line in _lines(text) if line.strip())
    a_row_a_line = len(tabs) == 1
    try:
        rows = sum(1 for row in csv.reader(_lines(text), delimiter="\t", strict=True) if "".join(row).strip())
    except csv.Error as error:
        return a_row_a_line or not _is_cut_short(error)
    if rows != tabs.total():
        return a_row_a_line
    return bool(_BARE_QUOTE.search(text))


def _is_cut_short(error: csv.Error) -> bool:
    return "unexpected end" in str(error)


def _quoted_rows(text: str, separator: str, sheet: str | None, harvest: Harvest) -> Iterator[Row]:
    # Only a space between separator and quote has to be skipped. Any other may be part of an exact cell.
    padded = bool(re.search(rf'{re.escape(separator)} +"', text))
    consumed: list[str] = []

    def remembered_lines() -> Iterator[str]:
        for line in _lines(text):
            consumed.append(line)
            yield line

    reader = csv.reader(remembered_lines(), delimiter=separator, skipinitialspace=padded, strict=True)
    number = 0
    while True:
        number += 1
        consumed.clear()
        try:
            yield Row(number, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            place = Place(sheet, number)
            if _is_cut_short(error) or len(consumed) > 1:
                raise place.error(
                    "damaged_file",
                    "A double quote opens a cell and is not closed, so the file is cut short or the quote is stray.",
                    'Upload the whole file, or close the quote. Write a quote inside a quoted cell twice ("").',
                ) from error
            yield Row(number, _loosely_quoted(consumed[0], separator, place, harvest))


def _loosely_quoted(line: str, separator: str, place: Place, harvest: Harvest) -> list[str]:
    """Split a line that was typed by hand, and keep the quotes that csv would drop from the middle of a cell."""
    mark = re.escape(separator)
    cell = re.compile(rf'(?:^|(?<={mark})) *(?:"(.*?)" *|([^{mark}]*))(?={mark}|$)')
    found = cell.findall(line.rstrip("\r\n")) if line.count('"') < 200 else [("", line)]
    if any('"' in inside.replace('""', "") + bare for inside, bare in found):
        harvest.warn(
            place,
            "stray_quote",
            "The row's double quotes do not follow the rules of CSV. They were kept as text.",
            'Check the entry. Put the whole cell in quotes, and write each quote inside it twice ("").',
        )
    return [inside.replace('""', '"') or bare for inside, bare in found]
