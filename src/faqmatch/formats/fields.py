"""One row of a table, or one record of a document, to a draft."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from faqmatch.formats.columns import Columns
from faqmatch.formats.harvest import Draft, Harvest, tidy
from faqmatch.formats.headers import plain
from faqmatch.formats.report import Place, quoted

_YES = {"", "true", "yes", "y", "1", "on", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero"}
_NO = {"false", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso"}
_SEVERAL = re.compile(r"[\n|;]")
_TEXT_KEYS = ("text", "question", "answer", "value", "content", "body", "markdown", "html", "rendered")
_KENDRA_LISTS = ("_acl_", "_authors")


class RowReader:
    """Cells are text, or in a document also lists and objects. With `exact`, they are taken as they are."""

    def __init__(self, columns: Columns, harvest: Harvest, *, exact: bool = False) -> None:
        self._columns = columns
        self._harvest = harvest
        self._exact = exact
        self._with_roles = columns.with_roles()
        self._question_column = next(map(columns.name, columns.questions + columns.phrasings), None)
        self._answer_column = next(map(columns.name, columns.answers), None)
        # A list under "responses" holds alternatives, and one under "answer" holds paragraphs.
        self._alternatives = (self._answer_column or "").lower().endswith("s")

    def draft(self, cells: Sequence[object], place: Place) -> Draft:
        columns = self._columns
        questions = self._texts(cells, columns.questions)
        for position in columns.phrasings:
            listed = self._texts(cells, [position])
            if listed and isinstance(cells[position], str) and (columns.questions or "\n" in listed[0]):
                listed = [tidy(part) for text in listed for part in _SEVERAL.split(text) if part.strip()]
            questions += listed
        answers = self._texts(cells, columns.answers, lists=False)
        answer, *other_answers = answers if answers and self._alternatives else ["\n\n".join(answers)]
        metadata = self._metadata(cells)
        if other_answers:
            metadata["other_answers"] = other_answers
        return Draft(
            place,
            questions,
            answer,
            id=next(iter(self._texts(cells, [columns.id], lists=False)), ""),
            metadata=metadata,
            enabled=self._enabled(cells, place),
            counter_examples=self._texts(cells, columns.counter_examples) or (),
            question_column=self._question_column,
            answer_column=self._answer_column,
            exact=self._exact,
        )

    def _texts(self, cells: Sequence[object], positions: Sequence[int | None], *, lists: bool = True) -> list[str]:
        found: list[str] = []
        for position in positions:
            if position is not None and position < len(cells):
                cell = cells[position]
                if lists and not self._exact and isinstance(cell, str) and cell.startswith('["'):
                    cell = json_cell(cell)
                found += texts(cell)
        return [text if self._exact else tidy(text) for text in found if text.strip()]

    def _enabled(self, cells: Sequence[object], place: Place) -> bool:
        position = self._columns.enabled
        if position is None:
            return True
        word = "".join(self._texts(cells, [position])).strip().casefold()
        if word not in _YES and word not in _NO:
            self._harvest.warn(
                place._replace(column=self._columns.name(position)),
                "unclear_value",
                f"{quoted(word)} is neither true nor false, so the entry is disabled.",
                "Write true or false.",
            )
        return word in _YES

    def _metadata(self, cells: Sequence[object]) -> dict[str, list[str]]:
        metadata: dict[str, list[str]] = {}
        for position, cell in enumerate(cells):
            if position in self._columns.metadata:
                found = _listed_metadata(cell)
            elif position in self._columns.answers and isinstance(cell, dict):  # {"text": ..., "link": ...}
                extras = {key: value for key, value in cell.items() if texts(value) != texts(cell)}
                found = _flattened(self._key(position), extras)
            elif position in self._with_roles or cell == "":
                continue
            else:
                found = _flattened(self._key(position), cell)
            for key, values in found:
                if not self._exact:
                    key, values = tidy(key), _tidy_values(key, values)
                if values or self._exact:
                    metadata.setdefault(key, []).extend(values)
        return metadata

    def _key(self, position: int) -> str:
        headers = self._columns.headers
        return (headers[position].strip().lower() if position < len(headers) else "") or f"column_{position + 1}"


def texts(value: object) -> list[str]:
    """The text in a cell, a list or an object such as {"text": ...}. Another object has none."""
    match value:
        case str():
            return [value]
        case None:
            return []
        case list():
            return [text for item in value for text in texts(item)]
        case dict():
            return texts(next((item for key, item in value.items() if plain(key) in _TEXT_KEYS), None))
        case _:
            return [str(value).lower()]


def as_list(value: object) -> list[object]:
    """Documents write one item bare, and none as null."""
    return value if isinstance(value, list) else [value] if value else []


def json_cell(cell: str) -> object:
    """The list or object that a cell spells, or else its text."""
    if cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(cell, parse_int=str, parse_float=str, parse_constant=str)
    return cell


def _tidy_values(key: str, values: list[str]) -> list[str]:
    if key.startswith(_KENDRA_LISTS):
        values = [name for value in values for name in value.split(",")]
    return [tidy(value) for value in values if value.strip()]


def _flattened(key: str, value: object) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}", inner)
    else:
        yield key, verbatim(value)


def verbatim(item: object) -> list[str]:
    """All of a value as metadata, an object as its JSON."""
    if isinstance(item, list):
        return [text for inner in item for text in verbatim(inner)]
    return [json.dumps(item, ensure_ascii=False)] if isinstance(item, dict) else texts(item)


def _listed_metadata(cell: object) -> Iterator[tuple[str, list[str]]]:
    """A metadata column holds an object, a list of names and values, or `key:value|key:value`."""
    value = json_cell(cell) if isinstance(cell, str) else cell
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(key, inner)
        return
    for item in value.split("|") if isinstance(value, str) else as_list(value):
        fields = {plain(key): inner for key, inner in item.items()} if isinstance(item, dict) else {}
        if isinstance(name := fields.get("name", fields.get("key")), str) and "value" in fields:
            yield name, verbatim(fields["value"])
        elif isinstance(item, str) and (pair := re.fullmatch(r"\s*([^:\s][^:]*):(?!//)(.*)", item, re.DOTALL)):
            yield pair[1], [pair[2]]
        elif item:
            yield "metadata", verbatim(item)
