"""Which format a text is in. Its content decides where it can, and the file's name where it cannot."""

import re
from pathlib import PurePosixPath
from typing import Literal

from faqmatch.formats.columns import find_columns
from faqmatch.formats.delimited import SEPARATORS, sample_rows
from faqmatch.formats.headers import CERTAIN
from faqmatch.formats.unpacking import unsupported

Kind = Literal["table", "json", "yaml", "markdown", "html", "qna", "xlsx", "zip"]

_EXTENSIONS: dict[Kind, str] = {
    "table": ".csv .tsv .tab .psv",
    "json": ".json .jsonl .ndjson .jsonld",
    "yaml": ".yaml .yml",
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "qna": ".qna .lu",
    "xlsx": ".xlsx .xlsm",
    "zip": ".zip",
}
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\["]|\]\s*$))')
_PAGE = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_TAG = re.compile(r"\s*<[!?a-zA-Z]")
_QNA = re.compile(r"^[ \t]*#+ ?\?(?!\?)", re.MULTILINE)
_YAML_START = re.compile(r"""(?:[ \t]*(?:#[^\n]*|---|%YAML[^\n]*)?\r?\n)*+ *(?:- +)?(?:[^\n:,;\t#*]+:\s|- |-\s*\n)""")
_YAML_KEY = re.compile(r"^[ -]*(?:[a-z_]+|Question|Answer|\"[^\"\n]+\"):\s", re.MULTILINE)
_MARKDOWN = re.compile(r"^(?:#{1,6} |\*\*|<details|Q[:.]|={3,}\s*$)", re.MULTILINE)
_START_CHARS = 20_000


def kind_by_name(name: str) -> Kind | None:
    extension = PurePosixPath(name).suffix.lower()
    return next((kind for kind, extensions in _EXTENSIONS.items() if extension in extensions.split()), None)


def likely_kinds(text: str, name: str) -> list[Kind]:
    """The formats to try, likeliest first."""
    named = kind_by_name(name)
    start = text[:_START_CHARS]
    if _JSON.match(start):
        return ["yaml"] if named == "yaml" else ["json"]
    if _TAG.match(start) and named not in ("markdown", "qna"):
        if start.lstrip().startswith("<?xml") and not _PAGE.search(start):
            raise unsupported("XML")
        if not _QNA.search(start):
            return ["html"]
    kinds: list[Kind | None] = [named if named not in ("xlsx", "zip") else None]
    if _has_header(start):
        return ["markdown", "table"] if named == "markdown" else ["table"]
    if _QNA.search(start) and "```" in start:
        kinds.insert(named == "table", "qna")
    if _PAGE.match(start.lstrip()):
        kinds.insert(0, "html")
    if _YAML_START.match(start) and _YAML_KEY.search(start):
        kinds.append("yaml")
    kinds += ["markdown", "table"] if _MARKDOWN.search(start) else ["table", "markdown"]
    return [kind for kind in dict.fromkeys(kinds) if kind]


def _has_header(start: str) -> bool:
    if re.search(r"^\|? *:?-{3,}:? *\|", start, re.MULTILINE):  # a table in Markdown
        return False
    rows = (row for separator in SEPARATORS for row in sample_rows(start, separator)[:1])
    return any((found := find_columns(row, {})).complete and found.doubt == CERTAIN for row in rows)
