"""The cells of one row, or the values of one object, become a record."""

import re
from collections.abc import Iterator, Sequence

from faqmatch.dates import DATE_FIELDS
from faqmatch.entries import METADATA_FIELDS
from faqmatch.formats.audience import audience_fields, tells_audience
from faqmatch.formats.columns import Columns
from faqmatch.formats.date_columns import date_column
from faqmatch.formats.headings import meaning, plain
from faqmatch.formats.problems import Place, Problem, quoted
from faqmatch.formats.records import CARRIED_FIELDS, Fields, PromptLink, Record, tidy, web_address
from faqmatch.formats.values import NO, YES, DateCell, as_list, get, json_cell, text_of, texts, verbatim

_FIELDS = {"question": "questions", "phrasings": "questions", "counter_example": "counter_examples"}
_SAME_NAME = ("answer", "url", "enabled", "learned", "prompts", "context_only", "translations")
_AS_METADATA = (*METADATA_FIELDS, *DATE_FIELDS)  # Dates are taken out of the metadata once the whole file is read.
_KENDRA_LISTS = ("_acl_", "_authors")


class RowReader:
    """Cells are text, or in a document also lists and objects. With `exact`, their text is not tidied."""

    def __init__(self, columns: Columns, *, exact: bool = False) -> None:
        self._columns = columns
        self._exact = exact
        self._of = {role: columns.of(role) for role in columns.roles.values()}
        self._languages = columns.languages
        self._question_column = next(map(columns.name, columns.of("question", "phrasings")), None)
        self._answer_column = next(map(columns.name, columns.of("answer")), None)
        self._roles = [columns.roles.get(at, "private_metadata") for at in range(len(columns.headings))]
        self._carried = {at: name for at, name in enumerate(columns.headings) if exact and name in CARRIED_FIELDS}
        self._others = [at for at, role in enumerate(self._roles) if role in _AS_METADATA and at not in self._carried]
        self._audience = [at for at in range(len(self._roles)) if tells_audience(columns.heading(at)) and not exact]
        self._listed = [at for at in self._others if (one := meaning(columns.name(at))) and one.role == "metadata"]
        suggestions = [at for at in self._others if plain(columns.name(at)) == "suggestedquestions"]
        self._with_json = [*self._listed, *suggestions, *columns.of("prompts")]
        # A list under "responses" or "reply" holds alternatives, and one under "answer" usually holds paragraphs.
        self._alternatives = bool(re.search("s$|response|reply", (self._answer_column or "").lower()))

    def fields(self) -> Fields:
        found = [_FIELDS.get(role, role) for role in self._of if role in _FIELDS or role in _SAME_NAME]
        found += [self._roles[at] for at in self._listed] + ["enabled"] * bool(self._audience)
        # A column counts as blank where it is not, so that what an earlier upload published from it is withdrawn.
        keys = [self._key(at) for at in [*self._others, *self._of.get("ignore", ())] if at not in self._listed]
        found += [f"{kind}.{key}" for key in keys for kind in METADATA_FIELDS]
        return Fields([*found, *self._carried.values(), *(f"translations.{language}" for language in self._languages)])

    def record(self, cells: Sequence[object], place: Place) -> Record:
        cells, problems = self._without_broken_json(cells, place) if self._with_json else (cells, ())
        record = Record(
            place,
            self._questions(cells),
            "",
            problems=problems,
            question_column=self._question_column,
            answer_column=self._answer_column,
            exact=self._exact,
        )
        self._read_answer(cells, record)
        self._read_options(cells, record)
        if "url" in self._of:
            record.url = web_address(text_of(self._cell(cells, "url")).strip())
        self._read_metadata(cells, record)
        record.carried = {name: json_cell(cells[at]) for at, name in self._carried.items() if any(cells[at : at + 1])}
        if not self._exact:
            record.url = record.url or web_address("".join(record.metadata.get("_source_uri", ())[:1]))
            # Even a column that is hidden or ignored holds back a draft.
            marks = [(self._columns.heading(at), cells[at] if at < len(cells) else "") for at in self._audience]
            listed = record.metadata | record.private_metadata if self._listed else {}
            record.audience = audience_fields([*marks, *listed.items()]) if marks or listed else ()
        return record

    def _cell(self, cells: Sequence[object], role: str) -> object:
        return next((cells[at] for at in self._of.get(role, ()) if at < len(cells)), None)

    def _texts(self, cells: Sequence[object], role: str, *, lists: bool = True) -> list[str]:
        found: list[str] = []
        for at in self._of.get(role, ()):
            if at < len(cells):
                found += self._texts_in(cells[at], lists=lists)
        return found

    def _texts_in(self, cell: object, *, lists: bool = True) -> list[str]:
        if isinstance(cell, str) and not self._exact:
            if not (lists and cell.startswith('["')):
                return [text] if (text := tidy(cell)) else []
            cell = json_cell(cell)
        return [text if self._exact else tidy(text) for text in texts(cell) if text.strip()]

    def _without_broken_json(self, cells: Sequence[object], place: Place) -> tuple[list[object], tuple[Problem, ...]]:
        kept, problems = list(cells), []
        for at in self._with_json:
            if at < len(kept) and isinstance(cell := json_cell(kept[at]), str) and re.match(r'\s*[\[{]\s*[{"]', cell):
                kept[at] = ""
                code = "broken_prompt" if self._columns.roles.get(at) == "prompts" else "unclear_value"
                message = f"The cell {quoted(cell)} is cut short or damaged, and was left out."
                where = place._replace(column=self._columns.name(at))
                problems.append(where.problem(code, message, "Mend its brackets and quotes, or export the file again."))
        return kept, tuple(problems)

    def _questions(self, cells: Sequence[object]) -> list[str]:
        questions = self._texts(cells, "question")
        for at in self._of.get("phrasings", ()):
            listed = self._texts_in(cells[at]) if at < len(cells) else []
            if listed and isinstance(cells[at], str) and ("question" in self._of or "\n" in listed[0]):
                listed = [tidy(part) for text in listed for part in re.split(r"[\n|;]", text) if part.strip()]
            questions += listed
        return questions

    def _read_answer(self, cells: Sequence[object], record: Record) -> None:
        answers = self._texts(cells, "answer", lists=False)
        record.answer = "\n\n".join(answers)
        if len(answers) > len(self._of.get("answer", ())):
            if self._alternatives:
                record.answer, *record.other_answers = answers
            else:
                record.problems += (joined_answer(record, len(answers)),)

    def _read_options(self, cells: Sequence[object], record: Record) -> None:
        if "id" in self._of:
            record.id = "".join(self._texts(cells, "id", lists=False)[:1])
        if "counter_example" in self._of:
            record.counter_examples = self._texts(cells, "counter_example")
        if "enabled" in self._of:
            record.enabled = self._flag(cells, "enabled", record, blank=True)
        if "context_only" in self._of:
            record.context_only = self._flag(cells, "context_only", record)
        if "learned" in self._of:
            if isinstance(self._cell(cells, "learned"), list):
                record.learned = self._texts(cells, "learned")
            elif self._flag(cells, "learned", record):
                record.learned = record.questions
        if "prompts" in self._of:
            record.prompts = _prompt_links(json_cell(self._cell(cells, "prompts")))
        if self._languages or "translations" in self._of:
            record.translations = list(self._translations(cells))

    def _translations(self, cells: Sequence[object]) -> Iterator[tuple[str, list[str], str]]:
        for code in self._languages:
            questions = self._texts(cells, f"question_{code}")
            answers = self._texts(cells, f"answer_{code}", lists=False)
            if questions or answers:
                yield code, questions, "\n\n".join(answers)
        for code, value in _by_language(self._cell(cells, "translations")).items():
            answers = self._texts_in(get(value, "answer", "a"), lists=False)
            yield code, self._texts_in(get(value, "questions", "question", "q")), "\n\n".join(answers)

    def _flag(self, cells: Sequence[object], role: str, record: Record, *, blank: bool = False) -> bool:
        word = text_of(self._cell(cells, role)).strip().casefold()
        if word and word not in YES and word not in NO:
            where = record.place._replace(column=self._columns.name(self._of[role][0]))
            message = f"{quoted(word)} is neither true nor false, and was taken as false."
            record.problems += (where.problem("unclear_value", message, "Write true or false."),)
        return word in YES if word else blank

    def _read_metadata(self, cells: Sequence[object], record: Record) -> None:
        for at, cell in enumerate(cells):
            role = self._columns.roles.get(at, "private_metadata")
            if role == "question" or at in self._carried or (role == "answer" and isinstance(cell, str)):
                continue
            kind = record.metadata if role == "metadata" else record.private_metadata
            for key, values in self._values(at, role, cell, record):
                if not self._exact:
                    key, values = tidy(key), _tidy_values(tidy(key), values)
                if values or self._exact:
                    kind.setdefault(key, []).extend(values)

    def _values(self, at: int, role: str, cell: object, record: Record) -> Iterator[tuple[str, list[str]]]:
        if at in self._listed:
            yield from _listed_metadata(cell)
        elif role == "answer" and isinstance(cell, dict):  # This is an answer such as {"text": ..., "link": ...}.
            extras = {key: value for key, value in cell.items() if texts(value) != texts(cell)}
            yield from flattened(self._key(at), extras)
        elif cell not in ("", "[]" if role == "prompts" else "", [], {}) and (
            role in _AS_METADATA
            # A column may have one of these names and hold something else.
            or (role == "prompts" and not record.prompts)
            or (role == "url" and cell and not record.url)
            or (role == "translations" and not _by_language(cell))
        ):
            key = self._key(at)
            yield from flattened(key, cell.iso if isinstance(cell, DateCell) and date_column(key) else cell)

    def _key(self, at: int) -> str:
        heading, role = self._columns.heading(at).lower(), self._columns.roles.get(at)
        if role in DATE_FIELDS:  # A note in brackets may say whether the day or the month comes first.
            return role + "".join(heading.partition("(")[1:])
        return heading or f"column_{at + 1}"


def joined_answer(record: Record, parts: int) -> Problem:
    return record.place._replace(column=record.answer_column).problem(
        "other_answers",
        f"{quoted(''.join(record.questions[:1]))} has {parts} texts as its answer, and they were joined into one.",
        "If they are alternative replies, keep only one of them.",
    )


def _prompt_links(value: object) -> list[PromptLink]:
    """Read our own {"text", "id"} and Azure's {"displayText", "qnaId", "displayOrder"}."""
    links = []
    for item in sorted(as_list(value), key=lambda item: text_of(get(item, "displayorder")).zfill(9)):
        if (text := text_of(get(item, "text", "displaytext"))).strip():
            target = get(item, "id", "qnaid") or get(get(item, "qna"), "id")
            links.append(PromptLink(text, text_of(target)))
    return links


def _by_language(value: object) -> dict[str, object]:
    items = value.items() if isinstance(value, dict) else ()
    return {code: item for code, item in items if re.fullmatch("[a-z]{2,3}", code) and get(item, "answer", "a")}


def _tidy_values(key: str, values: list[str]) -> list[str]:
    if key.startswith(_KENDRA_LISTS):
        values = [name for value in values for name in value.split(",")]
    return [tidy(value) for value in values if value.strip()]


def flattened(key: str, value: object) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flattened(f"{key}.{name}", inner)
    else:
        yield key, verbatim(value)


def _listed_metadata(cell: object) -> Iterator[tuple[str, list[str]]]:
    """A column headed "metadata" holds an object, a list of names and values, or `key:value|key:value`."""
    value = json_cell(cell)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flattened(key, inner)
        return
    for item in value.split("|") if isinstance(value, str) else as_list(value):
        if isinstance(name := get(item, "name") or get(item, "key"), str) and "value" in map(plain, item):
            yield name, verbatim(get(item, "value"))
        elif isinstance(item, str) and (pair := re.fullmatch(r"\s*([^:\s][^:]*):(?!//)(.*)", item, re.DOTALL)):
            yield pair[1], [pair[2]]
        elif item:
            yield "metadata", verbatim(item)
