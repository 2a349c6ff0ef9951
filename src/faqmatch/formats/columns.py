"""The role of each column of a table, or of each key of an object: from the caller's mapping, then from its heading."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from faqmatch.errors import InvalidInputError
from faqmatch.formats.escapes import EXPORT_MARKS
from faqmatch.formats.headings import (
    CERTAIN,
    COMPOUND,
    POSSIBLE,
    Meaning,
    hint,
    is_notes,
    is_private,
    meaning,
    plain,
    with_language,
)
from faqmatch.formats.problems import Place, Problem, printable, quoted

SAMPLE_ROWS = 3
CHOOSE_COLUMNS = "If that is wrong, choose the columns yourself, or head them question and answer."
_MAX_LISTED = 500
_ROLES = """question phrasings answer id url enabled counter_example learned prompts context_only translations metadata
    private_metadata valid_from valid_until ignore""".split()  # noqa: SIM905
# Kendra gives these attributes to bots, and no other format has such names.
_PUBLIC = "metadata|_(?:source_uri|category|authors|created_at|last_updated_at|version|view_count)"
_TRANSLATED = re.compile("(?:question|answer)_([a-z]{2,3})")


class Column(BaseModel, frozen=True):
    """A column of a table, or a key of a list of records."""

    number: int = Field(description="From 1.")
    heading: str = Field(description="Empty if it has none.")
    role: str = Field(description="Such as `question`, `answer`, `answer_de`, `private_metadata` or `ignore`.")
    samples: list[str] = Field(description="Its cells in the first rows.")


class Table(BaseModel, frozen=True):
    """The columns of one sheet, and the role that each was given."""

    sheet: str | None
    header_row: int | None
    guessed: bool
    columns: list[Column]
    mapping: dict[str, str] = Field(description="The column mapping that repeats this choice.")


class ColumnsError(InvalidInputError):
    """A table was refused, and other columns might do better. `tables` lists those to choose from."""

    def __init__(self, cause: str, remedy: str, tables: Sequence[Table], *, code: str | None = None) -> None:
        super().__init__(cause, remedy, code=code)
        self.tables = list(tables)


class AmbiguousColumnsError(ColumnsError):
    """The file does not say which columns to use. Any of `headers` can be given back as a mapping's value."""

    code = "ambiguous_columns"

    def __init__(self, cause: str, tables: Sequence[Table]) -> None:
        self.headers = [one.heading or str(one.number) for one in tables[0].columns if one.heading or any(one.samples)]
        super().__init__(
            f"{cause} The columns are {', '.join(map(quoted, self.headers[:30]))}.",
            "Head them question and answer in the file, or choose them by heading or by number: "
            "`--column question=Frage --column answer=2` on the command line, "
            "`?column=question=Frage&column=answer=2` over HTTP.",
            tables,
        )


@dataclass
class Columns:
    """Roles by position, from 0. A column that has no role is private metadata."""

    headings: Sequence[str]
    roles: dict[int, str] = field(default_factory=dict)
    mapped: frozenset[int] = frozenset()
    doubt: int = CERTAIN
    rivals: list[int] = field(default_factory=list)  # These compete for one role.
    absent: dict[str, str] = field(default_factory=dict)  # These names were given a role, but no column has them.

    def of(self, *roles: str) -> list[int]:
        return [at for role in roles for at in sorted(self.roles) if self.roles[at] == role]

    @property
    def missing(self) -> str:
        """A chosen column that is not there, and that no entry can do without."""
        needed = {"question", "answer", "id"} - {self.roles[at] for at in self.mapped}
        return next((name for name, role in self.absent.items() if role in needed), "")

    @property
    def complete(self) -> bool:
        found = self.roles.values()
        return "answer" in found and ("question" in found or "phrasings" in found) and not self.missing

    @property
    def languages(self) -> list[str]:
        return sorted({found[1] for role in self.roles.values() if (found := _TRANSLATED.fullmatch(role))})

    def heading(self, at: int) -> str:
        return self.headings[at].strip() if at < len(self.headings) else ""

    def name(self, at: int) -> str:
        return self.heading(at) or str(at + 1)

    def refusal(self) -> str | None:
        """Why these columns cannot be used, if they cannot."""
        if self.missing:
            return f"The column {quoted(self.missing)} was chosen, but is not there."
        if not self.complete:
            return "No heading names the question and the answer."
        if not self.rivals:
            return None
        role = self.roles[self.rivals[0]]
        names = " and ".join(quoted(self.name(at)) for at in sorted(self.rivals)[:10])
        return f"The columns {names} could each hold the {role}s, so one must be chosen for the role {role}."

    def publish(self, headings: str) -> None:
        """Make public the columns that have no role, and whose headings match this pattern."""
        free = (at for at in range(len(self.headings)) if at not in self.roles)
        self.roles |= {at: "metadata" for at in free if re.fullmatch(headings, self.heading(at), re.IGNORECASE)}

    def has_doubtful_answer(self, hidden: Container[int] = ()) -> bool:
        """Whether nobody chose the answer column, and it is hidden or headed like "Draft answer"."""
        return any(at in hidden or is_notes(self.heading(at)) for at in self.of("answer") if at not in self.mapped)

    def describe_guess(self, filled: Iterable[int] = ()) -> str:
        question, answer = self.of("question", "phrasings")[0], self.of("answer")[0]
        used = {*filled, *(at for at, name in enumerate(self.headings) if name)}
        others = ", ".join(quoted(self.name(at)) for at in sorted(used - {question, answer})[:30])
        return (
            f"By a guess, the questions were taken from column {quoted(self.name(question))} and the answers from "
            f"column {quoted(self.name(answer))}.{f' The other columns are {others}.' if others else ''}"
        )

    def left_out(self, sheet: str | None, hidden: Container[int] = ()) -> Iterator[Problem]:
        for at in self.of("ignore"):
            if at in self.mapped or (name := self.name(at)) in EXPORT_MARKS:
                continue
            place = Place(sheet, column=name)
            if at in hidden:
                message = f"The column {quoted(name)} is hidden, and was left out."
                yield place.problem("hidden_column", message, "To have it read, show it or choose a role for it.")
            else:
                message = f"The column {quoted(name)} looks like notes for staff, and was left out."
                yield place.problem("notes_column", message, "If customers may see it, rename it or choose its role.")

    def table(
        self,
        sheet: str | None,
        header_row: int | None,
        rows: Sequence[Sequence[str]],
        *,
        guessed: bool = False,
        carried: Container[str] = (),
    ) -> Table:
        """A `carried` column of our own export goes to the field of its name, so the mapping need not list it."""
        own = {at: name for at, name in enumerate(self.headings) if name in carried}
        width = min(max([len(self.headings), *map(len, rows)]), _MAX_LISTED)
        columns = [
            Column(
                number=at + 1,
                heading=printable(self.heading(at)[:200]),
                role=own.get(at) or self.roles.get(at, "private_metadata"),
                samples=[printable("".join(row[at : at + 1])[:200]) for row in rows[:SAMPLE_ROWS]],
            )
            for at in range(width)
        ]
        names = defaultdict(list)
        for at, column in enumerate(columns):
            if at not in own and (at in self.roles or meaning(column.heading)):
                by_heading = _positions(self.headings, column.heading) == [at] and "|" not in column.heading
                names[column.role].append(column.heading if by_heading else str(at + 1))
        mapping = {role: "|".join(found) for role, found in names.items()}
        if not any(self.headings) or (header_row and is_by_number(mapping)):
            mapping["header"] = str(header_row or "none")
        sheet = sheet and printable(sheet)
        return Table(sheet=sheet, header_row=header_row, guessed=guessed, columns=columns, mapping=mapping)


def check_mapping(mapping: Mapping[str, str]) -> None:
    for key, value in mapping.items():
        role = key.rpartition("!")[2]
        if role == "header" and not re.fullmatch("none|[0-9]{1,7}", value):
            raise InvalidInputError(f"{quoted(value)} is not a row.", "Write header=none, or the header's row number.")
        if role not in (*_ROLES, "header") and not _TRANSLATED.fullmatch(role):
            remedy = f"Use one of {', '.join(_ROLES)}, or one with a language, such as answer_de."
            raise InvalidInputError(f"{quoted(role)} is not a column's role.", remedy)


def mapping_for(sheet: str | None, mapping: Mapping[str, str]) -> dict[str, str]:
    """A sheet that has keys of its own, such as "Fees!answer", uses those alone."""
    scoped = [(*key.rpartition("!"), value) for key, value in mapping.items()]
    own = {role: value for scope, _, role, value in scoped if scope == sheet}
    return own or {role: value for scope, _, role, value in scoped if not scope}


def is_by_number(mapping: Mapping[str, str]) -> bool:
    """Numbers fit any row, so such a mapping does not tell which row is the header."""
    return all(re.fullmatch(r"[\d\s|]*", mapping.get(role, "")) for role in ("question", "phrasings", "answer", "id"))


def find_columns(
    headings: Sequence[str], mapping: Mapping[str, str], language: str = "en", *, hints: bool = False
) -> Columns:
    """With `hints`, headings in the author's own words count too."""
    columns = _mapped(headings, mapping)
    free = {at: heading for at, heading in enumerate(headings) if at not in columns.roles and heading.strip()}
    columns.roles |= {at: "ignore" for at, heading in free.items() if heading in EXPORT_MARKS or is_private(heading)}
    found: dict[str, dict[int, Meaning]] = defaultdict(dict)
    for at, heading in free.items():
        if at not in columns.roles and (sense := meaning(heading) or (hints and hint(heading))):
            found[sense.role][at] = sense
    if found["context_only"]:  # Beside that column, "Prompts" holds follow-ups and cannot stand in for the questions.
        found["question"] = {at: sense for at, sense in found["question"].items() if sense.stem != "prompt"}
    _take_translations(columns, found, free, language)
    for role in columns.roles.values():
        found.pop(role, None)

    questions, has_phrasings = found.pop("question", {}), bool(found["phrasings"] or columns.of("phrasings"))
    if has_phrasings and not columns.of("question") and all(sense.doubt for sense in questions.values()):
        # This is a chatbot's intent, which has a name, examples and a response.
        found["id"] = found["id"] or ({} if columns.of("id") else found["intent"])
        columns.roles |= dict.fromkeys([at for at, sense in questions.items() if sense.stem != "title"][:1], "question")
    else:
        _take_best(columns, "question", questions)
    _take_best(columns, "answer", found["answer"])
    # An entry's own id groups its phrasings, so "faq_id" is preferred to a row's "id".
    ids = sorted(found["id"], key=lambda at: found["id"][at].stem not in ("qnaid", "faqid", "entryid"))
    chosen = {"id": ids[:1], "phrasings": [*found["phrasings"]], "counter_example": [*found["counter_example"]]}
    chosen |= {role: [*found[role]][:1] for role in ("enabled", "learned", "context_only", "translations")}
    chosen["prompts"] = [at for at, heading in free.items() if plain(heading) == "prompts"]
    urls = [at for at, heading in free.items() if plain(heading) in ("url", "htmlurl")]
    # Zendesk's `url` is that of its API, and the page's is beside it.
    chosen["url"] = [] if columns.of("url") else sorted(urls, key=lambda at: plain(free[at]))[:1]
    columns.roles = {at: role for role, positions in chosen.items() for at in positions} | columns.roles
    columns.publish(_PUBLIC)
    return columns


def _mapped(headings: Sequence[str], mapping: Mapping[str, str]) -> Columns:
    columns = Columns(headings)
    for role, wanted in mapping.items():
        if role == "header":
            continue
        for name in [wanted] if _positions(headings, wanted) else wanted.split("|"):
            if not (positions := _positions(headings, name)):
                columns.absent[name] = role
            elif columns.roles.setdefault(positions[0], role) != role:
                raise InvalidInputError("One column is mapped to two roles.", "Give each role its own column.")
    columns.mapped = frozenset(columns.roles)
    return columns


def _positions(headings: Sequence[str], wanted: str) -> list[int]:
    wanted = wanted.strip()
    if re.fullmatch("[0-9]{1,5}", wanted) and 0 < int(wanted) <= len(headings):
        return [int(wanted) - 1]
    exact = [at for at, heading in enumerate(headings) if heading.strip() == wanted != ""]
    return exact or [at for at, heading in enumerate(headings) if plain(heading) == plain(wanted) != ""]


def _take_translations(
    columns: Columns, found: dict[str, dict[int, Meaning]], free: dict[int, str], language: str
) -> None:
    """A language needs a question column and an answer column. If no others are there, `language` is the main one."""
    is_export = any(mark in columns.headings for mark in EXPORT_MARKS)
    tagged = {at: tag for at, heading in free.items() if (tag := with_language(heading, any_code=is_export))}
    tags = set(tagged.values())
    paired = {at: tag for at, tag in tagged.items() if {("question", tag[1]), ("answer", tag[1])} <= tags}
    # If only the answers are in the main language, translated questions must not be paired with them.
    main_roles = ["question"] if ("question", language) in paired.values() else ["question", "answer"]
    has_main = columns.of("question") or any(
        sense.doubt < (POSSIBLE if role == "question" else COMPOUND) and at not in paired
        for role in main_roles
        for at, sense in found[role].items()
    )
    if has_main or ("question", language) in paired.values():
        for at, (role, code) in paired.items():
            if has_main or code != language:
                columns.roles[at] = f"{role}_{code}"
                found[role].pop(at, None)
            else:
                found[role][at] = Meaning(role, CERTAIN, role)


def _take_best(columns: Columns, role: str, candidates: dict[int, Meaning]) -> None:
    doubt = min((sense.doubt for sense in candidates.values()), default=CERTAIN)
    best = [at for at, sense in candidates.items() if sense.doubt == doubt]
    columns.doubt = max(columns.doubt, doubt)
    columns.roles |= dict.fromkeys(best, role)
    are_numbered = role == "question" and len({candidates[at].stem for at in best}) == 1
    if len(best) > 1 and not are_numbered:
        columns.rivals = columns.rivals or best
