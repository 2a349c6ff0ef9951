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
_QNA = re.compile(r"^[ \t]*#+[^\S\r\n]?\?(?!\?)", re.MULTILINE)
_YAML_START = re.compile(r"""(?:[ \t]*(?:#[^\n]*|---|%YAML[^\n]*)?\r?\n)*+ *(?:- +)?(?:[^\n:,;\t#*]+:\s|- |-\s*\n)""")
_YAML_KEY = re.compile(r"^[ -]*(?:[a-z_]+|Question|Answer|[^\n:]+\?|\"[^\"\n]+\"):\s", re.MULTILINE)
_MARKED_QUESTION = re.compile(r"^(?:#{1,6} |\*\*| *<summary|Q[:.]).*\?", re.MULTILINE)
_LABELLED_QUESTION = re.compile(r"^(?:Q|Question) ?\d*:", re.MULTILINE | re.IGNORECASE)
_MARKDOWN_TABLE = re.compile(r"\|\s*\n\|? *:?-{3,}:? *\|")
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
    if _has_header(start):
        return ["markdown", "table"] if named == "markdown" else ["table"]
    if _PAGE.match(start.lstrip()):
        return ["html"]
    is_qna = _QNA.search(start) and "```" in start
    guesses: list[Kind] = ["qna"] if is_qna else _guesses(start)
    if named is None or named in ("xlsx", "zip") or (is_qna and named != "table"):
        return guesses
    if named == "markdown" and "</" in start:
        guesses.append("html")
    # Nearly any text can pass for a table without a header, so a file named as something else is never tried as one.
    return list(dict.fromkeys([named, *(kind for kind in guesses if kind != "table")]))


def _guesses(start: str) -> list[Kind]:
    if len(_LABELLED_QUESTION.findall(start)) > 1 and "\n---" not in start:
        return ["markdown", "table"]  # as YAML, every pair would overwrite the one before
    marked = bool(_MARKED_QUESTION.search(start) or _MARKDOWN_TABLE.search(start))
    if _YAML_START.match(start) and _YAML_KEY.search(start):
        return ["yaml", "markdown"] if marked else ["yaml"]
    return ["markdown", "table"] if marked else ["table", "markdown"]


def _has_header(start: str) -> bool:
    if _MARKDOWN_TABLE.search(start):
        return False
    rows = (row for separator in SEPARATORS for row in sample_rows(start, separator)[:1])
    return any((found := find_columns(row, {})).complete and found.doubt == CERTAIN for row in rows)
