"""JSON and JSON Lines to lists, objects and text, within the limits. Numbers stay as they were typed."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

from faqmatch.errors import InvalidInputError
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.report import MAX_DEPTH, Place, check_parts, check_rows, quoted, too_deep
from faqmatch.formats.unpacking import damaged

_NEXT_VALUE = re.compile(r"[\s,]*")


def parse_json(text: str, sheet: str | None, harvest: Harvest) -> object:
    """Several values in a row, as JSON Lines has, come back as a list."""
    check_parts(len(re.findall(r"[\[{](?=\s*[\[\]{}\"\d])", text)), "lists and objects", harvest.limits, per_row=5)

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            report_repeated_keys([key for key, _ in pairs], Place(sheet), harvest)
        return found

    # Not strict: hand-written JSON, and much JSON-LD, has real line breaks in its strings.
    decoder = json.JSONDecoder(
        object_pairs_hook=as_object, parse_int=str, parse_float=str, parse_constant=_refuse_constant, strict=False
    )
    values = []
    position = len(text) - len(text.lstrip())
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            check_rows(len(values), harvest.limits)
            position = gap.end() if (gap := _NEXT_VALUE.match(text, position)) else position
    except json.JSONDecodeError as error:
        raise _explained(error) from error
    document = values[0] if len(values) == 1 else values
    _check_shape(document, harvest)
    return document


def report_repeated_keys(keys: list[str], place: Place, harvest: Harvest) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            message = f"The key {quoted(key)} stands {count} times in one object, and only its last value was read."
            harvest.warn(place, "repeated_key", message, "Rename or merge them.")


def _check_shape(document: object, harvest: Harvest) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return
        check_rows(
            max((len(item) for item in level if isinstance(item, list) and len(item) > 100), default=0), harvest.limits
        )
        level = [item for container in containers for item in container if not isinstance(item, str)]
    raise too_deep()


def _refuse_constant(name: str) -> NoReturn:
    raise InvalidInputError(f"The file holds {name}, which JSON does not allow.", "Write null.", code="invalid_json")


def _explained(error: json.JSONDecodeError) -> InvalidInputError:
    where = f"line {error.lineno}, column {error.colno}"
    if error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip():
        return damaged(f"The JSON is cut short: it stops in the middle of a value ({where}).")
    return InvalidInputError(
        f"The file is not valid JSON at {where}: {error.msg.removesuffix(' at')}.",
        "Correct it there. JSON has double quotes only, no comments, and no comma before a closing bracket.",
        code="invalid_json",
    )
