"""What an export does to text so that a spreadsheet keeps it as text, each beside its inverse."""

import re

# This header marks a table as our own export: only there are escapes undone and spaces kept.
EXPORT_MARK = "faqmatch_export_v1"
XLSX_ROWS = 1_048_576
XLSX_CELL_CHARS = 32_767

# Apostrophes before a formula count as one too, or a typed "'=1" could not be told from a guarded "=1".
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_UNFIT_FOR_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XML_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def to_csv(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def from_csv(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_xlsx(text: str) -> str:
    """The escape that xlsx itself defines, such as _x000D_ for a carriage return. Spreadsheets undo it."""
    return _UNFIT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def from_xlsx(cell: str) -> str:
    return _XML_ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell) if "_x" in cell else cell
