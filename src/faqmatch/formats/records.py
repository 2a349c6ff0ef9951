"""What a parser is given, and what it yields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from faqmatch.entries import Entry, Url
from faqmatch.errors import InvalidInputError
from faqmatch.formats.columns import Table
from faqmatch.formats.ids import question_id
from faqmatch.formats.problems import Place, Problem
from faqmatch.limits import Limits

DEFAULT_LIMITS = Limits()
_READ_FIELDS = """id questions answer metadata private_metadata url enabled counter_examples learned prompts
    context_only translations source"""
# Only our own exports hold the other fields of an entry, and they carry them as JSON.
CARRIED_FIELDS = [one.name for one in fields(Entry) if one.name not in _READ_FIELDS.split()]
_URL = TypeAdapter(Url)


class ReadOptions(NamedTuple):
    limits: Limits
    columns: Mapping[str, str] = {}
    language: str = "en"
    name: str = ""
    file: str | None = None  # This is the name too, if the file is one of several.
    url: str | None = None

    @property
    def is_faq(self) -> bool:
        """Whether the file was handed over as a FAQ. Otherwise it has to show that it is one."""
        return not self.file or "faq" in self.file.lower()

    def at(self, row: int | None = None) -> Place:
        return Place(self.file, row)


class PromptLink(NamedTuple):
    """A prompt as the file has it. It names its entry by id, or by one of that entry's questions."""

    text: str
    id: str = ""
    question: str = ""
    context_only: bool = False


@dataclass(slots=True)
class Record:
    """One row, object or section of a file. Any part may be missing, and several records may make one entry."""

    place: Place
    questions: Sequence[str]
    answer: str
    id: str = ""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    private_metadata: dict[str, list[str]] = field(default_factory=dict)
    url: str | None = None
    withheld: str = ""  # This says what marks it as a draft or as restricted.
    audience: Sequence[
        tuple[str, str]
    ] = ()  # These are the fields that may do so, such as a status, with their values.
    other_answers: Sequence[str] = ()
    enabled: bool = True
    counter_examples: Sequence[str] = ()
    learned: Sequence[str] = ()
    prompts: Sequence[PromptLink] = ()
    context_only: bool = False
    translations: Sequence[tuple[str, Sequence[str], str]] = ()  # Each is a language, questions and an answer.
    carried: dict[str, Any] = field(default_factory=dict)  # These are the values of CARRIED_FIELDS.
    problems: tuple[Problem, ...] = ()
    question_column: str | None = None
    answer_column: str | None = None
    exact: bool = False  # The text of our own exports is never tidied.


class SkippedRow(NamedTuple):
    """A row that is hidden, or lacks its question or its answer.

    Its id is the file's, or else the one that its question would get. Any part may be empty.
    """

    id: str
    questions: tuple[str, ...]
    answer: str

    @classmethod
    def of(cls, record: Record) -> Self:
        entry_id = record.id or "".join(map(question_id, record.questions[:1]))
        return cls(entry_id, tuple(record.questions), record.answer)


class Unread(NamedTuple):
    """One of several files that is damaged or past a limit, so that nobody knows which entries it holds."""

    name: str
    error: InvalidInputError


class SynonymGroup(NamedTuple):
    place: Place
    terms: tuple[str, ...]


class Fields(frozenset[str]):
    """The fields of an entry for which a table has a column, an object has a key or a format has a syntax."""


class Settings(dict[str, Any]):
    """The settings of the knowledge base that a JSON export came from."""


Parsed = Record | Problem | SkippedRow | SynonymGroup | Table | Fields | Settings | Unread


def synonym_group(place: Place, terms: Iterable[str], *, exact: bool = False) -> SynonymGroup:
    return SynonymGroup(place, tuple(terms if exact else dict.fromkeys(filter(None, map(tidy, terms)))))


def web_address(text: str) -> str | None:
    try:
        return _URL.validate_python(text) if text else None
    except ValidationError:
        return None


def tidy(text: str) -> str:
    """Remove padding, and make every line end a line feed."""
    return text.strip().replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text.strip()
