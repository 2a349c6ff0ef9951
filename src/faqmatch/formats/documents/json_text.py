"""JSON and JSON Lines to lists, objects and text, within the limits. Numbers stay as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NoReturn

from faqmatch.errors import InvalidInputError
from faqmatch.formats.problems import MAX_DEPTH, Place, Problem, check_parts, check_rows, damaged, quoted, too_deep
from faqmatch.formats.records import ReadOptions

_NEXT_VALUE = re.compile(r"[\s,]*")


def parse_json(text: str, options: ReadOptions) -> tuple[object, list[Problem]]:
    """Several values in a row, as JSON Lines has, come back as a list."""
    check_parts(len(re.findall(r"[\[{](?=\s*[\[\]{}\"\d])", text)), "lists and objects", options.limits, per_row=5)
    problems: list[Problem] = []

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            problems.extend(repeated_keys([key for key, _ in pairs], options.at()))
        return found

    # The decoder is not strict, because hand-written JSON and much JSON-LD have real line breaks in strings.
    decoder = json.JSONDecoder(
        object_pairs_hook=as_object, parse_int=str, parse_float=str, parse_constant=_refuse_constant, strict=False
    )
    values = []
    position = len(text) - len(text.lstrip())
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            check_rows(len(values), options.limits)
            position = gap.end() if (gap := _NEXT_VALUE.match(text, position)) else position
    except json.JSONDecodeError as error:
        raise _explained(error) from error
    document = values[0] if len(values) == 1 else values
    _check_shape(document, options)
    return document, problems


def repeated_keys(keys: list[str], place: Place) -> Iterator[Problem]:
    for key, count in Counter(keys).items():
        if count > 1:
            message = f"{quoted(key)} stands {count} times in one place, and only its last value was read."
            yield place.problem("repeated_key", message, "Rename them, or keep only one.")


def _check_shape(document: object, options: ReadOptions) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return
        check_rows(
            max((len(item) for item in level if isinstance(item, list) and len(item) > 100), default=0), options.limits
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
