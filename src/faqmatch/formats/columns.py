"""Which column is the question, which the answer, and what the others are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from faqmatch.errors import InvalidInputError
from faqmatch.formats.headers import CERTAIN, Meaning, meaning, plain
from faqmatch.formats.report import printable, quoted
from faqmatch.formats.summary import Table

MAPPABLE_ROLES = ("question", "answer", "id")


class AmbiguousColumnsError(InvalidInputError):
    """The file does not say which columns to use. Any of `headers` can be given back as a mapping's value."""

    code = "ambiguous_columns"

    def __init__(self, cause: str, headers: Sequence[str], tables: Sequence[Table] = ()) -> None:
        self.tables = list(tables)
        self.headers = [printable(header.strip()) for header in headers if header.strip()]
        super().__init__(
            f"{cause} The columns are {', '.join(map(quoted, self.headers[:30]))}.",
            "Name them question and answer in the file, or map them by header or by number: "
            "`--column question=Frage --column answer=2` on the command line, "
            "`?column=question=Frage&column=answer=2` over HTTP.",
        )


@dataclass
class Columns:
    """Positions, from 0. A column that has no role is metadata."""

    headers: Sequence[str]
    questions: list[int] = field(default_factory=list)
    answers: list[int] = field(default_factory=list)
    phrasings: list[int] = field(default_factory=list)  # a cell of these may list several
    counter_examples: list[int] = field(default_factory=list)
    metadata: list[int] = field(default_factory=list)
    id: int | None = None
    enabled: int | None = None
    doubt: int = CERTAIN
    rivals: list[int] = field(default_factory=list)  # columns that compete for one role

    @property
    def complete(self) -> bool:
        return bool((self.questions or self.phrasings) and self.answers)

    def with_roles(self) -> set[int | None]:
        listed = self.questions + self.answers + self.phrasings + self.counter_examples + self.metadata
        return {*listed, self.id, self.enabled}

    def name(self, column: int) -> str:
        return (self.headers[column].strip() if column < len(self.headers) else "") or str(column + 1)

    def check_rivals(self) -> None:
        if self.rivals:
            names = " and ".join(quoted(self.name(column)) for column in self.rivals[:10])
            raise AmbiguousColumnsError(f"The columns {names} compete for one role.", self.headers)


def check_mapping(mapping: Mapping[str, str]) -> None:
    for role in mapping:
        if role not in MAPPABLE_ROLES:
            raise InvalidInputError(f"{quoted(role)} is not a column's role.", "Map question, answer or id.")
    if len(set(mapping.values())) < len(mapping):
        raise InvalidInputError("One column is mapped to two roles.", "Give each role its own column.")


def find_columns(headers: Sequence[str], mapping: Mapping[str, str]) -> Columns:
    """The roles that `mapping` gives, then those that the other headers spell. A mapping that misses gives none."""
    columns = Columns(headers)
    mapped = {role: _position(headers, wanted) for role, wanted in mapping.items()}
    if None in mapped.values():
        return columns
    found: dict[str, dict[int, Meaning]] = defaultdict(dict)
    for position, header in enumerate(headers):
        if position not in mapped.values() and (sense := meaning(header)):
            found[sense.role][position] = sense
    for role, column in mapped.items():
        if column is not None:
            found[role] = {column: Meaning(role, CERTAIN, "")}

    columns.phrasings = list(found["phrasing"])
    if not columns.phrasings or any(sense.doubt == CERTAIN for sense in found["question"].values()):
        columns.questions = _best(found["question"], columns, numbered=True)
    else:
        found["id"] = found["id"] or found["intent"]  # a chatbot's intent: a name, examples and a response
        columns.questions = [at for at, sense in found["question"].items() if sense.stem != "title"][:1]
    columns.answers = _best(found["answer"], columns)
    columns.id = next(iter(_plainest_id(found["id"])), None)
    columns.enabled = next(iter(found["enabled"]), None)
    columns.metadata = list(found["metadata"])
    columns.counter_examples = list(found["counter_example"])
    return columns


def _position(headers: Sequence[str], wanted: str) -> int | None:
    wanted = wanted.strip()
    named = [at for at, header in enumerate(headers) if header.strip() == wanted]
    if wanted.isascii() and wanted.isdigit() and len(wanted) < 6 and 0 < int(wanted) <= len(headers):
        return int(wanted) - 1
    named += [at for at, header in enumerate(headers) if plain(header) == plain(wanted) != ""]
    return named[0] if named else None


def _best(candidates: dict[int, Meaning], columns: Columns, *, numbered: bool = False) -> list[int]:
    doubt = min((sense.doubt for sense in candidates.values()), default=CERTAIN)
    best = [position for position, sense in candidates.items() if sense.doubt == doubt]
    columns.doubt = max(columns.doubt, doubt)
    if len(best) > 1 and not (numbered and len({candidates[position].stem for position in best}) == 1):
        columns.rivals += best
    return best


def _plainest_id(candidates: dict[int, Meaning]) -> list[int]:
    """An entry's own id groups its phrasings, so "faq_id" comes before a row's "id"."""
    return sorted(candidates, key=lambda at: candidates[at].stem not in ("qnaid", "faqid", "entryid"))
