"""How an export escapes text so that a spreadsheet keeps it as text, and how that is undone."""

import re

# One of these headings marks a table as our own export. Only there are escapes undone and spaces kept.
# The second says that formulas within a cell are escaped too, and is written only if there are any.
EXPORT_MARKS = ("faqmatch_export_v1", "faqmatch_export_v2")
XLSX_ROWS = 1_048_576
XLSX_CELL_CHARS = 32_767

# Apostrophes before a formula count as part of it, or a typed "'=1" could not be told from an escaped "=1".
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
# A spreadsheet that splits on semicolons misreads the quotes, and starts a cell after each semicolon and line end.
_INNER_FORMULA = r"""(?<=[;\r\n])%s(?=(?:['"]|[^\S\r\n])*+[=+\-@＝＋－＠])"""
_TO_ESCAPE, _ESCAPED = re.compile(_INNER_FORMULA % ""), re.compile(_INNER_FORMULA % "'")
_UNFIT_FOR_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def has_inner_formula(text: str) -> bool:
    return bool(_TO_ESCAPE.search(text))


def to_csv(text: str) -> str:
    return _TO_ESCAPE.sub("'", f"'{text}" if _FORMULA.match(text) else text)


def from_csv(cell: str, *, inner: bool) -> str:
    cell = _ESCAPED.sub("", cell) if inner and "'" in cell else cell
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_xlsx(text: str) -> str:
    """Use the escape that xlsx defines, such as _x000D_ for a carriage return. Spreadsheets undo it."""
    return _UNFIT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def from_xlsx(cell: str) -> str:
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), cell) if "_x" in cell else cell
