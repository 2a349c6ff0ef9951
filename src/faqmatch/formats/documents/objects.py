"""Entries in a JSON or YAML document, wherever it keeps them: in our own export, a vendor's, or any other shape."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from typing import Any, TypeGuard

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.formats.audience import why_withheld
from faqmatch.formats.cells import RowReader, joined_answer
from faqmatch.formats.columns import (
    CHOOSE_COLUMNS,
    SAMPLE_ROWS,
    AmbiguousColumnsError,
    Columns,
    Table,
    find_columns,
    mapping_for,
)
from faqmatch.formats.headings import CERTAIN, POSSIBLE, meaning
from faqmatch.formats.problems import Place, empty_export, no_entries, quoted
from faqmatch.formats.questions import asks
from faqmatch.formats.records import CARRIED_FIELDS, Parsed, ReadOptions, Record, Settings, synonym_group, tidy
from faqmatch.formats.tables.grid import Grid, Row
from faqmatch.formats.tables.layout import named_header, rival_answers
from faqmatch.formats.tables.sheets import read_sheets
from faqmatch.formats.values import text_of, texts, verbatim
from faqmatch.formats.vendors import azure, help_centres, kendra, qnabot
from faqmatch.kb_settings import KbSettings, settings_of

_ENTRY_KEYS = {field.name for field in fields(Entry)}
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
_NOT_ENTRIES = ("warnings", "synonyms", "wordAlterations")
_PART_OF_AN_ANSWER = re.compile(r"^(?:[-*•]|\d+[.)]) |[:,]$", re.MULTILINE)

# HTML opens with a tag. A text that only has one somewhere is HTML too, unless it has signs of Markdown.
_HTML = re.compile(r"\s*<[a-z][a-z1-6]*[\s/>]|(?!.*(?:`|\*\*|\]\(|\n[-*#]+ )).*(?:</[a-z]+>|<br ?/?>)", re.DOTALL)

_Object = dict[str, Any]
_Context = dict[str, list[str]]  # This is the metadata that an object gets from the groups round it.


def read_objects(document: object, options: ReadOptions) -> Iterator[Parsed]:
    is_export = isinstance(document, dict) and "entries" in document
    groups = azure.synonym_groups(document)
    yield from (synonym_group(options.at(), group, exact=is_export) for group in groups)
    yield from azure.skipped_links(document, options.at())
    if isinstance(document, dict):
        if is_export and _are_our_settings(settings := document.get("settings")):
            document = {key: value for key, value in document.items() if key != "settings"}
            # One of several files does not speak for the whole knowledge base.
            yield Settings({} if options.file else settings_of(settings).model_dump(include=set(settings)))
        if document.get("entries") == [] and document.keys() <= {"entries", *_NOT_ENTRIES}:
            raise empty_export()
        others = (*_NOT_ENTRIES, "tables") if is_export else _NOT_ENTRIES  # `check --json` prints these too.
        document = {key: value for key, value in document.items() if key not in others}
    walk = _Walk(options)
    # An object such as {"parking": "In the yard."} could be settings, so it is read only if there is nothing better.
    walk.keywords_ask = options.is_faq and not walk.holds_entries(document)
    yield from walk.visit(_as_rows(document), {}, depth=0)
    if walk.samples:
        columns = walk.columns_of(walk.samples[0])
        if guessed := columns.has_doubtful_answer():
            rows = [[text_of(one.get(key)) for key in walk.samples[0]] for one in walk.samples]
            if rivals := rival_answers(columns, [Row(0, cells) for cells in rows]):
                columns.rivals = rivals
                raise AmbiguousColumnsError(columns.refusal() or "", [walk.table(walk.samples, guessed=True)])
            yield options.at().problem("guessed_layout", columns.describe_guess(), CHOOSE_COLUMNS)
        yield walk.table(walk.samples, guessed=guessed)
        yield from columns.left_out(options.file)
    elif not walk.count and walk.unknown:
        raise AmbiguousColumnsError("No key names the question and the answer.", [walk.table(walk.unknown)])
    elif not walk.count and not groups:
        remedy = 'Write a list such as [{"question": "...", "answer": "..."}].'
        raise no_entries("The document holds no questions and answers.", remedy)


def _are_our_settings(value: object) -> TypeGuard[_Object]:
    """Another program's file may have settings too, so most of the names must be ours."""
    return isinstance(value, dict) and 2 * len(value.keys() & KbSettings.model_fields.keys()) > len(value)


def question_lists(fields: _Object, options: ReadOptions) -> Iterator[Record]:
    """The entries in those of a page's fields that list questions, rather than links or features."""
    for value in fields.values():
        walk = _Walk(options._replace(columns={}))
        with suppress(InvalidInputError):
            found = list(walk.visit(value, {}, depth=1)) if _is_nested(value) else []
            records = [item for item in found if isinstance(item, Record) and item.answer_column]
            is_named = all(walk.columns_of(one).doubt == CERTAIN for one in walk.samples)
            if is_named or 2 * sum(any(map(asks, record.questions)) for record in records) >= len(records):
                yield from records


class _Walk:
    """Walks a document from its top, and numbers the items that it finds."""

    def __init__(self, options: ReadOptions) -> None:
        self.count = 0
        self.keywords_ask = False
        self.samples: list[_Object] = []  # These are the first objects that were read as entries.
        self.unknown: list[_Object] = []  # These are the first listed objects whose keys mean nothing to us.
        self._options = options
        self._columns: dict[tuple[str, ...], Columns] = {}
        self._readers: dict[tuple[tuple[str, ...], bool], RowReader] = {}

    def visit(self, node: object, context: _Context, depth: int, key: str = "") -> Iterator[Parsed]:
        if isinstance(node, list):
            if node and all(isinstance(item, list) and not any(map(_is_nested, item)) for item in node):
                yield from self._read_lists(node, key)
            else:
                yield from self._visit_list(node, context, depth)
        elif isinstance(node, dict) and self._is_entry(node):
            yield from self._read_object(node, context)
        elif isinstance(node, dict) and (
            _maps_questions(node) or (self.keywords_ask and key != "[]" and _maps_keywords(node))
        ):
            for question, answer in node.items():
                yield self._pair(question, texts(answer), context)
        elif isinstance(node, dict):
            withheld = why_withheld(node.items())  # What a folder or a category restricts, its entries inherit.
            for item in self._visit_group(node, context, depth):
                if isinstance(item, Record):
                    item.withheld = item.withheld or withheld
                yield item

    def table(self, objects: list[_Object], *, guessed: bool = False) -> Table:
        rows = [[", ".join(verbatim(one.get(key))) for key in objects[0]] for one in objects]
        carried = CARRIED_FIELDS if _is_exported(objects[0]) else ()
        return self.columns_of(objects[0]).table(self._options.file, None, rows, guessed=guessed, carried=carried)

    def columns_of(self, item: _Object) -> Columns:
        if (keys := tuple(item)) not in self._columns:
            mapping = mapping_for(self._options.file, self._options.columns)
            mapping = {role: key for role, key in mapping.items() if role != "id" or key in item}
            self._columns[keys] = find_columns(keys, mapping, self._options.language)
        return self._columns[keys]

    def holds_entries(self, node: object) -> bool:
        if isinstance(node, list):
            return any(
                (isinstance(one, dict) and self.columns_of(one).complete) or self.holds_entries(one)
                for one in node[:10]
            )
        if not isinstance(node, dict):
            return False
        columns = self.columns_of(node)
        if (columns.complete and columns.doubt == CERTAIN) or any(map(asks, node)):
            return True
        return any(map(self.holds_entries, node.values()))

    def _next_place(self) -> Place:
        self.count += 1
        return self._options.at(self.count)

    def _visit_list(self, items: list[Any], context: _Context, depth: int) -> Iterator[Parsed]:
        items = [_by_language(self._unwrapped(item)) if isinstance(item, dict) else item for item in items]
        are_entries = [isinstance(item, dict) and self._is_entry(item) for item in items]
        has_entries = any(are_entries)
        for item, is_entry in zip(items, are_entries, strict=True):
            before = self.count
            yield from self._read_object(item, context) if is_entry else self.visit(item, context, depth + 1, "[]")
            if self.count > before:
                continue
            if has_entries and isinstance(item, dict) and item:
                yield from self._read_object(item, context)
            elif has_entries:
                place = self._next_place()
                if text := "".join(verbatim(item or None)):
                    message = f"The item {quoted(text)} does not have a question and an answer, and was skipped."
                    yield place.problem("row_skipped", message, "Write it like the others.")
            elif isinstance(item, dict) and len(item) > 1 and len(self.unknown) < SAMPLE_ROWS:
                self.unknown.append(item)

    def _visit_group(self, group: _Object, context: _Context, depth: int) -> Iterator[Parsed]:
        if depth:  # The fields at the top are about the file, not about its entries.
            labels = {key.lower(): [value] for key, value in group.items() if isinstance(value, str) and value.strip()}
            context = context | {f"group_{key}" if meaning(key) else key: value for key, value in labels.items()}
        entries = {key: value for key, value in group.items() if isinstance(value, dict) and self._is_entry(value)}
        sections = {key: value for key, value in group.items() if _is_nested(value) and key not in entries}
        filled = {key for key, value in sections.items() if self.holds_entries(value)}
        # Beside a list of entries, {"title": ..., "description": ...} or {"last updated": ...} is about the page.
        beside_list = any(isinstance(sections[key], list) for key in filled)
        for key, item in entries.items():
            columns = self.columns_of(item)
            if columns.doubt == CERTAIN or not beside_list:
                yield from self._read_object(item if columns.of("id") else {**item, "id": key}, context)
        for key, value in sections.items():
            if key in filled or not (beside_list and isinstance(value, dict) and _maps_questions(value)):
                section = {"section": [key]} if len(filled) > 1 and key.strip() else {}
                yield from self.visit(value, context | section, depth + 1, key)

    def _unwrapped(self, item: _Object) -> _Object:
        """An API lists its objects in envelopes, such as {"id": 1, "fields": {...}}."""
        nested = [key for key, value in item.items() if _is_nested(value)]
        if len(nested) != 1 or not isinstance(inner := item[nested[0]], dict) or self.columns_of(item).complete:
            return item
        outer = {key: value for key, value in item.items() if key not in nested}
        return outer | inner if self._is_entry(inner) else item

    def _is_entry(self, node: _Object) -> bool:
        """A group such as {"title": ..., "content": [...]} has the keys of an entry, but holds other entries."""
        columns, values = self.columns_of(node), list(node.values())
        if not columns.complete or not any(map(_is_nested, values)):
            return columns.complete
        suspects = values if columns.doubt != CERTAIN else [values[at] for at in columns.of("question", "answer")]
        return not any(map(self.holds_entries, suspects))

    def _read_object(self, item: _Object, context: _Context) -> Iterator[Parsed]:
        place = self._next_place()
        if qnabot.is_other_item(item):
            yield qnabot.skipped(item, place)
            return
        item, from_azure = _as_row(item)
        columns = self.columns_of(item)
        if from_azure or "qid" in item:
            columns.publish(azure.PUBLIC if from_azure else qnabot.PUBLIC)
        if columns.rivals:
            raise AmbiguousColumnsError(columns.refusal() or "", [self.table([item])])
        if len(self.samples) < SAMPLE_ROWS and columns.complete:
            self.samples.append(item)
        exact = _is_exported(item)
        if (shape := (tuple(item), exact)) not in self._readers:
            self._readers[shape] = RowReader(columns, exact=exact)
            yield self._readers[shape].fields()
            if "qid" in item:
                yield qnabot.FIELDS
        record = self._readers[shape].record(list(item.values()), place)
        if columns.doubt == POSSIBLE and not exact:  # An article has a title and a body, and that may be HTML.
            _convert_html(record)
        if context and not exact:
            record.private_metadata = context | record.private_metadata
        if from_azure:
            yield azure.with_dialogue_metadata(record)
        else:
            yield qnabot.with_prompts(record) if "qid" in item else record

    def _pair(self, question: str, replies: list[str], context: _Context) -> Record:
        """Several replies are alternatives, unless they read as the lines of one answer."""
        record = Record(self._next_place(), texts(tidy(question) or None), tidy("\n".join(replies)))
        record.private_metadata = dict(context)
        if len(replies := [tidy(reply) for reply in replies if reply.strip()]) > 1:
            if _PART_OF_AN_ANSWER.search(record.answer):
                record.problems = (joined_answer(record, len(replies)),)
            else:
                record.answer, *record.other_answers = replies
        return record

    def _read_lists(self, lists: list[list[Any]], key: str) -> Iterator[Parsed]:
        """Lists of texts are the rows of a table, or as in ChatterBot's files a question and its replies."""
        rows = [Row(number, ["".join(verbatim(cell)) for cell in row]) for number, row in enumerate(lists, 1)]
        grid = Grid(rows, self._options.file)
        further = [cell for row in rows for cell in row.cells[2:]]
        are_replies = len({len(row) for row in lists}) > 1 and all(" " in cell for cell in further)
        if (key == "conversations" or (further and are_replies)) and not named_header(grid, {}, "en"):
            yield from (self._pair(row.cells[0], row.cells[1:], {}) for row in grid.rows)
            return
        for item in read_sheets([grid], self._options):
            self.count += isinstance(item, Record)
            yield item


def _is_exported(item: _Object) -> bool:
    has_our_keys = {"id", "questions"} <= item.keys() <= _ENTRY_KEYS - {"source"}
    return has_our_keys and not isinstance(item.get("metadata"), list)


def _as_row(item: _Object) -> tuple[_Object, bool]:
    """The object with a vendor's keys turned into ours, and whether it is Azure's."""
    if {"id", "questions", "enabled"} <= item.keys() <= _ENTRY_KEYS:  # The API shows an entry with its source.
        return {key: value for key, value in item.items() if key != "source"}, False
    if azure.is_object(item):
        return azure.as_row(item), True
    return kendra.as_row(item) if kendra.is_object(item) else help_centres.as_row(item), False


def _convert_html(record: Record) -> None:
    def converted(text: str) -> str:
        if not _HTML.match(text):
            return text
        from faqmatch.formats.documents.html_text import html_to_markdown

        return html_to_markdown(text, record.url)

    record.answer = converted(record.answer)
    record.translations = [(code, questions, converted(answer)) for code, questions, answer in record.translations]


def _is_nested(value: object) -> bool:
    return isinstance(value, (dict, list))


def _by_language(item: _Object) -> _Object:
    """Turn {"question": {"en": ..., "de": ...}} into the keys question.en and question.de."""
    translated = {
        key: value
        for key, value in item.items()
        if isinstance(value, dict) and all(map(_LANGUAGE.fullmatch, value)) and (sense := meaning(key))
        if sense.role in ("question", "answer")
    }
    if not translated:
        return item
    spread = {f"{key}.{language}": text for key, value in translated.items() for language, text in value.items()}
    return {key: value for key, value in item.items() if key not in translated} | spread


def _is_flat(group: _Object) -> bool:
    return not any(
        isinstance(one, dict) or (isinstance(one, list) and any(map(_is_nested, one))) for one in group.values()
    )


def _maps_questions(group: _Object) -> bool:
    """Tell {"How do I pay?": "By card."} from an object of settings, whose keys are single words."""
    asking = sum(asks(key) or (" " in key.strip() and not meaning(key)) for key in group)
    return asking * 2 > len(group) and _is_flat(group)


def _maps_keywords(group: _Object) -> bool:
    """Tell {"parking": "Park in the yard."} from an object of settings, whose values are not sentences."""
    sentences = sum(len(" ".join(texts(value)).split()) > 2 and not meaning(key) for key, value in group.items())
    return sentences > max(1, len(group) / 2) and _is_flat(group)


def _as_rows(document: object) -> object:
    """Turn a table that is stored by column, as data frames are, into objects."""
    if not isinstance(document, dict):
        return document
    if isinstance(names := document.get("columns"), list) and isinstance(rows := document.get("data"), list):
        return [names, *rows]
    if len(document) < 2 or not all(map(_is_nested, document.values())) or not find_columns([*document], {}).complete:
        return document
    columns = [list(column.values()) if isinstance(column, dict) else column for column in document.values()]
    if len(set(map(len, columns))) > 1:
        return document
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
