"""CSV and TSV to a grid, whichever separator and quoting they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import islice

from faqmatch.formats.columns import find_columns, mapping_for
from faqmatch.formats.headings import plain
from faqmatch.formats.problems import MAX_COLUMNS, Problem, check_parts, check_rows
from faqmatch.formats.records import ReadOptions
from faqmatch.formats.tables.grid import Grid, Row

SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?(?:\r\n?|\n)')
_ONE_CELL_HEADER = re.compile(r'(?:"([^"\r\n]+)";*|([^";\r\n]+);+)[\r\n]')
# Quoted cells come first, so that the tabs and quotes within them are passed over.
_BARE_QUOTE = re.compile(r'(?:^|\t)(?:(?:"[^"]*")++| *[^"\t\r\n ][^"\t\r\n]*("))', re.MULTILINE)

# The size of the upload bounds a cell, and Limits words the refusal better than csv does.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str, options: ReadOptions, headings: Container[str] = ()) -> Grid:
    """`headings` names the columns of a table that is not a FAQ, so that its header is recognised."""
    if (line := _ONE_CELL_HEADER.match(text)) and _is_header((line[1] or line[2]).split(","), options, headings):
        # A spreadsheet that expects semicolons opens a comma-separated file as one column, and saves it so.
        text = "\n".join(";".join(row).rstrip(";") for row in csv.reader(_lines(text), delimiter=";"))
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(sample_rows(text, candidate), options, headings))
    check_parts(text.count(separator), "cells", options.limits, per_row=20)
    if max(text.count("\n"), text.count("\r")) > options.limits.upload_rows:
        filled = filter(any, csv.reader(_lines(text), delimiter=separator))
        check_rows(sum(1 for _ in islice(filled, options.limits.upload_rows + 2)) - 1, options.limits)
    if separator == "\t" and _quotes_are_text(text):
        lines = enumerate(csv.reader(_lines(text), delimiter="\t", quoting=csv.QUOTE_NONE), 1)
        return Grid([Row(number, cells) for number, cells in lines if cells], options.file, separator)
    rows, problems = _quoted_rows(text, separator, options)
    return Grid(rows, options.file, separator, problems=problems)


def sample_rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(_lines(text[:200_000]), delimiter=separator, skipinitialspace=True)
    return [row[:MAX_COLUMNS] for row in islice(filter(any, rows), 60)]


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _is_header(cells: Sequence[str], options: ReadOptions, headings: Container[str]) -> bool:
    if headings:
        return sum(plain(cell).rstrip("0123456789") in headings for cell in cells) > 1
    mappings = [{}, mapping_for(options.file, options.columns)]
    return len(cells) > 1 and any(find_columns(cells, mapping).complete for mapping in mappings)


def _fit(rows: list[list[str]], options: ReadOptions, headings: Container[str]) -> tuple[bool, float]:
    """Prefer a known header, then rows of even width. csv.Sniffer counts characters, so prose misleads it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return any(_is_header(row, options, headings) for row in rows), max(widths.values(), default=0) / max(len(rows), 1)


def _quotes_are_text(text: str) -> bool:
    """Spreadsheets quote the cells of a TSV as in CSV. Azure and most scripts write a row a line, and quote nothing."""
    if '"' not in text:
        return False
    tabs = Counter(line.count("\t") for line in _lines(text) if line.strip())
    try:
        rows = sum(1 for row in csv.reader(_lines(text), delimiter="\t", strict=True) if "".join(row).strip())
    except csv.Error as error:
        return len(tabs) == 1 or "unexpected end" not in str(error)
    return len(tabs) == 1 if rows != tabs.total() else any(_BARE_QUOTE.findall(text))


def _quoted_rows(text: str, separator: str, options: ReadOptions) -> tuple[list[Row], list[Problem]]:
    """The lenient mode of csv would drop stray quotes, and let an unclosed one swallow the rows below it."""
    lines, mark = list(_lines(text)), re.escape(separator)
    # Spaces are skipped only if some stand before a quote, since an export's cells keep theirs.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=bool(re.search(f'{mark} +"', text)), strict=True)
    rows, problems, number = [], [], 0
    while (start := reader.line_num) < len(lines):
        number += 1
        try:
            cells = next(reader)
        except csv.Error as error:
            if "unexpected end" in str(error) or reader.line_num > start + 1 or lines[start].count('"') > 200:
                raise options.at(number).error(
                    "damaged_file",
                    "A double quote opens a cell and is not closed, so the file is cut short or the quote is stray.",
                    'Upload the whole file, or close the quote. Write a quote inside a quoted cell twice ("").',
                ) from error
            found = re.findall(
                rf'(?:^|(?<={mark})) *(?:"(.*?)" *|([^{mark}]*))(?={mark}|$)', lines[start].rstrip("\r\n")
            )
            cells = [inside.replace('""', '"') or bare for inside, bare in found]
            if any('"' in inside.replace('""', "") + bare for inside, bare in found):
                message = "The row's double quotes do not follow the rules of CSV. They were kept as text."
                remedy = 'Check the row. Put the whole cell in quotes, and write each quote inside it twice ("").'
                problems.append(options.at(number).problem("stray_quote", message, remedy))
        if any(cells):
            rows.append(Row(number, cells))
    return rows, problems
