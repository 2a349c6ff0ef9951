"""Entries in a JSON or YAML document, wherever it keeps them: our own export, a vendor's, or a shape of one's own."""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from faqmatch.entries import Entry
from faqmatch.formats import azure, kendra
from faqmatch.formats.columns import AmbiguousColumnsError, Columns, find_columns
from faqmatch.formats.fields import RowReader, texts, verbatim
from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Draft, Harvest, tidy
from faqmatch.formats.headers import CERTAIN, meaning
from faqmatch.formats.questions import asks
from faqmatch.formats.report import Place, no_entries, quoted
from faqmatch.formats.table import read_tables

_ENTRY_KEYS = {field.name for field in fields(Entry)}
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
_NOT_ENTRIES = ("warnings", "synonyms", "wordAlterations")

_Record = dict[str, Any]
_Context = dict[str, list[str]]  # what the groups round a record say about it


def read_records(document: object, sheet: str | None, harvest: Harvest) -> None:
    exact = isinstance(document, dict) and "entries" in document
    groups = azure.synonym_groups(document)
    for group in groups:
        harvest.add_synonyms(Place(sheet), group, exact=exact)
    azure.report_links(document, Place(sheet), harvest)
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if key not in _NOT_ENTRIES}
    walk = _Walk(sheet, harvest)
    walk.visit(_as_rows(document), {}, depth=0)
    if not walk.count and walk.strangers:
        raise AmbiguousColumnsError("No key names the question and the answer.", walk.strangers)
    if not walk.count and not groups:
        raise no_entries(
            "The document holds no questions and answers.",
            'Write a list such as [{"question": "...", "answer": "..."}].',
        )


class _Walk:
    def __init__(self, sheet: str | None, harvest: Harvest) -> None:
        self.count = 0
        self.strangers: list[str] = []  # the keys of the first listed object that was no record
        self._sheet = sheet
        self._harvest = harvest
        self._columns: dict[tuple[str, ...], Columns] = {}

    def visit(self, node: object, context: _Context, depth: int) -> None:
        if isinstance(node, list):
            self._visit_list(node, context, depth)
        elif isinstance(node, dict) and self._is_record(node):
            self._add(node, context)
        elif isinstance(node, dict):
            self._visit_group(node, context, depth)

    def _visit_list(self, items: list[Any], context: _Context, depth: int) -> None:
        if items and all(isinstance(item, list) and not any(map(_is_nested, item)) for item in items):
            self._add_table(items)
            return
        items = [_by_language(self._unwrapped(item)) if isinstance(item, dict) else item for item in items]
        records = [isinstance(item, dict) and self._is_record(item) for item in items]
        has_records = any(records)
        for item, is_record in zip(items, records, strict=True):
            before = self.count
            if is_record:
                self._add(item, context)
            else:
                self.visit(item, context, depth + 1)
            if self.count == before and has_records:
                self._add_incomplete(item, context)
            elif self.count == before and isinstance(item, dict) and len(item) > 1:
                self.strangers = self.strangers or list(item)

    def _visit_group(self, group: _Record, context: _Context, depth: int) -> None:
        if _maps_questions_to_answers(group):
            for question, answer in group.items():
                self.count += 1
                text = tidy("\n".join(texts(answer)))
                questions = [tidy(question)] if question.strip() else []
                self._harvest.add(Draft(Place(self._sheet, self.count), questions, text, metadata=dict(context)))
            return
        if depth:  # the top's own fields are about the file
            labels = {key.lower(): [value] for key, value in group.items() if isinstance(value, str) and value.strip()}
            context = context | {f"group_{key}" if meaning(key) else key: value for key, value in labels.items()}
        records = {key: value for key, value in group.items() if isinstance(value, dict) and self._is_record(value)}
        sections = {key: value for key, value in group.items() if _is_nested(value) and key not in records}
        filled = {key for key, value in sections.items() if self._holds_records(value)}
        # Beside a list of entries, {"title": ..., "description": ...} or {"last updated": ...} is about the page.
        beside_list = any(isinstance(sections[key], list) for key in filled)
        for key, record in records.items():
            columns = self._columns_of(record)
            if columns.doubt == CERTAIN or not beside_list:
                self._add({**record, "id": key} if columns.id is None else record, context)
        for key, value in sections.items():
            if key in filled or not (beside_list and isinstance(value, dict) and _maps_questions_to_answers(value)):
                section = {"section": [key]} if len(filled) > 1 and key.strip() else {}
                self.visit(value, context | section, depth + 1)

    def _unwrapped(self, item: _Record) -> _Record:
        """An API lists its records in envelopes, such as {"id": 1, "fields": record}."""
        nested = [key for key, value in item.items() if _is_nested(value)]
        if len(nested) != 1 or not isinstance(inner := item[nested[0]], dict) or self._columns_of(item).complete:
            return item
        outer = {key: value for key, value in item.items() if key not in nested}
        return outer | inner if self._is_record(inner) else item

    def _holds_records(self, node: object) -> bool:
        if isinstance(node, list):
            return any(
                (isinstance(item, dict) and self._columns_of(item).complete) or self._holds_records(item)
                for item in node[:10]
            )
        if not isinstance(node, dict):
            return False
        columns = self._columns_of(node)
        if (columns.complete and columns.doubt == CERTAIN) or any(map(asks, node)):
            return True
        return any(map(self._holds_records, node.values()))

    def _columns_of(self, record: _Record) -> Columns:
        keys = tuple(record)
        if keys not in self._columns:
            mapping = {role: key for role, key in self._harvest.columns.items() if role != "id" or key in record}
            self._columns[keys] = find_columns(keys, mapping)
        return self._columns[keys]

    def _is_record(self, node: _Record) -> bool:
        """A group such as {"title": ..., "content": [records]} has the keys of a record, but holds others."""
        columns = self._columns_of(node)
        if not columns.complete:
            return False
        values = list(node.values())
        suspects = values if columns.doubt != CERTAIN else [values[at] for at in columns.questions + columns.answers]
        return not any(map(self._holds_records, suspects))

    def _add(self, record: _Record, context: _Context) -> None:
        for vendor in azure, kendra:
            if vendor.is_record(record):
                record = vendor.plain_record(record)
        columns = self._columns_of(record)
        columns.check_rivals()
        exact = {"id", "questions"} <= record.keys() <= _ENTRY_KEYS and not isinstance(record.get("metadata"), list)
        self.count += 1
        place = Place(self._sheet, self.count)
        draft = RowReader(columns, self._harvest, exact=exact).draft(list(record.values()), place)
        if not exact:
            draft.metadata = context | draft.metadata
        self._harvest.add(draft)

    def _add_incomplete(self, item: object, context: _Context) -> None:
        if isinstance(item, dict) and item:
            self._add(item, context)
            return
        self.count += 1
        if text := "".join(verbatim(item or None)):
            message = f"The item {quoted(text)} is not an object with a question and an answer, and was skipped."
            self._harvest.warn(Place(self._sheet, self.count), "row_skipped", message, "Write it like the others.")

    def _add_table(self, rows: list[list[Any]]) -> None:
        before = len(self._harvest.drafts)
        cells = (Row(number, ["".join(verbatim(cell)) for cell in row]) for number, row in enumerate(rows, 1))
        read_tables([Grid(cells, self._sheet)], self._harvest)
        self.count += len(self._harvest.drafts) - before


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _by_language(record: _Record) -> _Record:
    """{"question": {"en": ..., "de": ...}} gets the keys question.en and question.de, for a mapping to choose from."""
    translated = {
        key: value
        for key, value in record.items()
        if isinstance(value, dict) and all(map(_LANGUAGE.fullmatch, value)) and (sense := meaning(key))
        if sense.role in ("question", "answer")
    }
    if not translated:
        return record
    spread = {f"{key}.{language}": text for key, value in translated.items() for language, text in value.items()}
    return {key: value for key, value in record.items() if key not in translated} | spread


def _maps_questions_to_answers(group: _Record) -> bool:
    """{"How do I pay?": "By card."}, as against an object of settings, whose keys are single words."""
    if any(
        isinstance(value, dict) or (isinstance(value, list) and any(map(_is_nested, value))) for value in group.values()
    ):
        return False
    return sum(asks(key) or (" " in key.strip() and not meaning(key)) for key in group) * 2 > len(group)


def _as_rows(document: object) -> object:
    """Turn a table that is stored by column, as data frames are, into records."""
    if not isinstance(document, dict):
        return document
    if isinstance(names := document.get("columns"), list) and isinstance(rows := document.get("data"), list):
        return [names, *rows]
    if (
        len(document) < 2
        or not all(map(_is_nested, document.values()))
        or not find_columns(list(document), {}).complete
    ):
        return document
    columns: Iterator[list[Any]] = (list(v.values()) if isinstance(v, dict) else v for v in document.values())
    try:
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    except ValueError:
        return document
