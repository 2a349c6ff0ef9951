"""YAML to lists, objects and text, within the limits. Scalars stay text: `no`, `007` and `9:30` are answers."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.documents.json_text import repeated_keys
from faqmatch.formats.problems import MAX_DEPTH, Problem, check_parts, quoted, too_deep
from faqmatch.formats.records import ReadOptions

_MAX_ALIASED = 1_000_000  # Aliases may add this many values to those that are written out.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str, options: ReadOptions) -> tuple[object, list[Problem]]:
    """Several documents in one file come back as a list."""
    builder = _Builder(text, options)
    try:
        documents = [value for value in builder.values() if value is not None]
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or "it holds a control character"
        if re.search("depth|nest", problem):  # The scanner looks ahead, so it may notice the depth first.
            raise too_deep() from error
        raise _invalid(problem, getattr(error, "problem_mark", None)) from error
    return documents[0] if len(documents) == 1 else documents, builder.problems


class _Builder:
    """Builds from the parser's events, so that a limit stops it at once. Tags are ignored, so none can run code."""

    def __init__(self, text: str, options: ReadOptions) -> None:
        self._events = yaml.parse(text, _Parser)
        self._options = options
        self.problems: list[Problem] = []
        self._anchors: dict[str, tuple[object, int]] = {}  # Each is a value and its expanded size.
        self._written = self._aliased = 0

    def values(self, depth: int = 0) -> Iterator[object]:
        """Yield the values up to the end of the open list or object. An object's keys and values alternate."""
        if depth > MAX_DEPTH:
            raise too_deep()
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            if isinstance(event, yaml.AliasEvent):
                yield self._alias(event)
            elif isinstance(event, yaml.NodeEvent):
                yield self._anchored(event, depth) if event.anchor else self._value(event, depth)

    def _value(self, event: Any, depth: int) -> object:
        self._written += 1
        check_parts(self._written, "values", self._options.limits, per_row=2)
        if isinstance(event, yaml.ScalarEvent):
            return None if not event.style and event.value in ("", "~", "null") else event.value
        items = list(self.values(depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        keys = [str(key) for key in items[::2]]
        found = dict(zip(keys, items[1::2], strict=True))
        if len(found) < len(keys):
            self.problems += repeated_keys(keys, self._options.at(event.start_mark.line + 1))
        merged = found.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            found = (base if isinstance(base, dict) else {}) | found
        return found

    def _anchored(self, event: Any, depth: int) -> object:
        self._anchors[event.anchor] = None, _MAX_ALIASED + 1  # An alias inside its own anchor never ends.
        before = self._written + self._aliased
        value = self._value(event, depth)
        long_text = len(value) // 100 if isinstance(value, str) else 0
        self._anchors[event.anchor] = value, self._written + self._aliased - before + long_text
        return value

    def _alias(self, event: Any) -> object:
        if event.anchor not in self._anchors:
            raise _invalid(f"the alias {quoted('*' + event.anchor)} has no anchor", event.start_mark)
        value, size = self._anchors[event.anchor]
        self._aliased += size
        if self._aliased > _MAX_ALIASED:
            raise TooLargeError(
                f"The file's YAML aliases expand to more than {_MAX_ALIASED:,} values.", "Write it without aliases."
            )
        return value


def _invalid(problem: str, mark: Any) -> InvalidInputError:
    where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
    return InvalidInputError(
        f"The file is not valid YAML{where}: {problem}.",
        "Check the indentation, put quotes round text that holds a colon, and see that the file is not cut short.",
        code="invalid_yaml",
    )
