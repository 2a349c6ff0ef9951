"""YAML to lists, objects and text, within the limits. Scalars stay text: `no`, `007` and `9:30` are answers."""

import re
from typing import Any

import yaml

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.json_text import report_repeated_keys
from faqmatch.formats.report import MAX_DEPTH, Place, check_parts, check_rows, too_deep

_MAX_ALIASED = 1_000_000  # values that aliases may add to those written out
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str, sheet: str | None, harvest: Harvest) -> object:
    """Several documents in one file come back as a list."""
    try:
        _check_events(text, harvest)
        documents = [_value(node, sheet, harvest) for node in yaml.compose_all(text, _Parser)]
    except yaml.YAMLError as error:
        if re.search("depth|nest", str(getattr(error, "problem", ""))):  # the scanner looks ahead, and may see it first
            raise too_deep() from error
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InvalidInputError(
            f"The file is not valid YAML{where}: {getattr(error, 'problem', None) or 'it holds a control character'}.",
            "Check the indentation, put quotes round text that holds a colon, and see that the file is not cut short.",
            code="invalid_yaml",
        ) from error
    documents = [document for document in documents if document is not None]
    return documents[0] if len(documents) == 1 else documents


def _check_events(text: str, harvest: Harvest) -> None:
    """Measure the document as it would be with its aliases expanded, before any of it is built."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    items = [0]
    written = aliased = 0
    for event in yaml.parse(text, _Parser):
        if isinstance(event, yaml.ScalarEvent):
            written += 1
            if event.anchor:
                sizes[event.anchor] = 1 + len(event.value) // 100
        elif isinstance(event, yaml.CollectionStartEvent):
            items[-1] += 1
            if items[-1] > MAX_DEPTH:
                check_rows(items[-1], harvest.limits)
            opened.append((event.anchor, written + aliased))
            items.append(0)
            sizes[event.anchor] = _MAX_ALIASED + 1  # an alias inside its own anchor never ends
            written += 1
            if len(opened) > MAX_DEPTH:
                raise too_deep()
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            items.pop()
            sizes[anchor] = written + aliased - before
        elif isinstance(event, yaml.AliasEvent):
            aliased += sizes.get(event.anchor, 0)
            if aliased > _MAX_ALIASED:
                raise TooLargeError(
                    f"The file's YAML aliases expand to more than {_MAX_ALIASED:,} values.", "Write it without aliases."
                )
        check_parts(written, "values", harvest.limits, per_row=2)


def _value(node: yaml.Node, sheet: str | None, harvest: Harvest) -> Any:
    """Tags are ignored, so no tag can build an object."""
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in ("", "~", "null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, sheet, harvest) for item in node.value]
    pairs = [(str(_value(key, sheet, harvest)), _value(item, sheet, harvest)) for key, item in node.value]
    found = dict(pairs)
    if len(found) < len(pairs):
        report_repeated_keys([key for key, _ in pairs], Place(sheet, node.start_mark.line + 1), harvest)
    merged = found.pop("<<", [])
    for base in merged if isinstance(merged, list) else [merged]:
        found = (base if isinstance(base, dict) else {}) | found
    return found
