"""What every reader fills: drafts of entries as the file has them, before they are grouped and given ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from faqmatch.errors import invalid
from faqmatch.formats.report import Place, Problem, check_rows, check_unpacked, quoted
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits

DEFAULT_LIMITS = Limits()


@dataclass(slots=True)
class Draft:
    """One row, record or section. Any part may be missing."""

    place: Place
    questions: Sequence[str]
    answer: str
    id: str = ""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    enabled: bool = True
    counter_examples: Sequence[str] = ()
    question_column: str | None = None
    answer_column: str | None = None
    filters: str = ""  # a question may be repeated on purpose under other filters
    exact: bool = False  # from our own export, so nothing is tidied


@dataclass
class Harvest:
    """The options of one reading, and all that it has found so far."""

    limits: Limits
    columns: Mapping[str, str] = field(default_factory=dict)
    drafts: list[Draft] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    synonyms: list[tuple[str, ...]] = field(default_factory=list)
    _characters: int = 0

    def add(self, draft: Draft) -> None:
        self.drafts.append(draft)
        check_rows(len(self.drafts), self.limits)
        # Shared strings and references let a small file repeat a long text without end.
        self._characters += len(draft.answer) + sum(map(len, draft.questions))
        self._characters += sum(len(value) for values in draft.metadata.values() for value in values)
        check_unpacked(self._characters, self.limits)

    def warn(self, place: Place, code: str, message: str, remedy: str) -> None:
        self.problems.append(place.problem(code, message, remedy))

    def warn_of_link(self, place: Place, address: str) -> None:
        message = f"The link to {quoted(address)} was not followed."
        self.warn(place, "link_not_followed", message, "Upload that file too, on its own or in one zip.")

    def add_synonyms(self, place: Place, terms: Iterable[str], *, exact: bool = False) -> None:
        group = tuple(terms if exact else dict.fromkeys(filter(None, map(tidy, terms))))
        try:
            KbSettings(synonyms=(group,))
        except ValidationError as error:
            cause = invalid(f"The synonym group {quoted(', '.join(group))}", error).cause
            self.warn(place, "synonyms_skipped", cause, "Give it two or more terms of at most 100 characters.")
        else:
            self.synonyms.append(group)


def tidy(text: str) -> str:
    """Drop what an editor adds unasked: padding, and its own kind of line end."""
    return text.strip().replace("\r\n", "\n").replace("\r", "\n")
