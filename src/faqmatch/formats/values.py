"""Loose access to the values of a cell or of a JSON or YAML document, whose shape is the author's own."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from faqmatch.formats.headings import plain

YES = {"true", "yes", "y", "1", "on", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero"}
NO = {"false", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso"}
_TEXT_KEYS = ("text", "question", "answer", "value", "content", "body", "markdown", "html", "rendered")


class DateCell(str):
    """A date as its cell shows it, which may be ambiguous, with the date that the cell holds."""

    __slots__ = ("iso",)
    iso: str

    @classmethod
    def of(cls, shown: str, value: datetime) -> Self:
        cell = cls(shown)
        cell.iso = value.isoformat(" ", "seconds")
        return cell


def texts(value: object) -> list[str]:
    """The text in a cell, a list or an object such as {"text": ...}. Other objects have none."""
    match value:
        case str():
            return [value]
        case None:
            return []
        case list():
            return [text for item in value for text in texts(item)]
        case dict():
            return texts(get(value, *_TEXT_KEYS))
        case _:
            return [str(value).lower()]


def text_of(value: object) -> str:
    return "".join(texts(value))


def verbatim(value: object) -> list[str]:
    """Like `texts`, but an object is kept whole, as JSON."""
    if isinstance(value, list):
        return [text for item in value for text in verbatim(item)]
    return [json.dumps(value, ensure_ascii=False)] if isinstance(value, dict) else texts(value)


def get(value: object, *names: str) -> Any:
    """The value of an object's first key that is one of `names`, however the key is cased or spaced."""
    return next((item for key, item in value.items() if plain(key) in names), None) if isinstance(value, dict) else None


def as_list(value: object) -> list[Any]:
    """Documents often write a single item without a list, and no item as null."""
    return value if isinstance(value, list) else [value] if value else []


def objects_in(value: object) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def json_cell(cell: object) -> object:
    """The list or object that a cell holds as JSON, or else the cell itself."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(cell, parse_int=str, parse_float=str, parse_constant=str)
    return cell
