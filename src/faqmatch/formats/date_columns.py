"""The columns, keys or fields of a page that say from when and until when an entry holds."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from faqmatch.dates import DATE_FIELDS, AmbiguousDateError, typed_date
from faqmatch.entries import METADATA_FIELDS
from faqmatch.formats.columns import Table
from faqmatch.formats.headings import heading_words, word_set
from faqmatch.formats.problems import Place, Problem, quoted
from faqmatch.formats.records import Record

_VALID = "valid validity gültig valable valide válido válida vigente geldig giltig gyldig ważne"
_SHOWN = "effective active visible live show display publish published sichtbar"
_SIDES = {
    "valid_from": """from since start starts starting begin begins ab von seit du dès àpartirde àpartirdu desde dal
        vanaf od""",
    "valid_until": "until till til to through thru end ends ending bis au jusqu'au jusqu'à hasta até al finoal tot do",
}
# Unlike "Valid until", these may head a column about something else, such as a journey or a card.
_LOOSE = {
    "valid_from": "from start starts begin begins effective ab von beginn startdatum début inicio",
    "valid_until": """until to end ends expires expire expiry expiration bis ende enddatum ablauf ablaufdatum fin
        caducidad vencimiento scadenza""",
}
_FILLERS = "date time datum fecha on at de utc"
_NO_DATE = "na none null never always open openended ongoing unlimited indefinitely noend forever unbefristet"


class DateColumn(NamedTuple):
    field: str
    is_sure: bool


@lru_cache(maxsize=1024)
def date_column(heading: str) -> DateColumn | None:
    words = heading_words(re.sub(r"\(.*\)|\[.*\]", "", heading[:60]))
    whole, bare = "".join(words), "".join(word for word in words if word not in word_set(_FILLERS))
    for field, sides in _SIDES.items():
        for valid in word_set(f"{_VALID} {_SHOWN}"):
            if any(one.startswith(valid) and one[len(valid) :] in word_set(sides) for one in (whole, bare)):
                return DateColumn(field, valid in word_set(_VALID))
    bare = bare.removesuffix("date")
    return next((DateColumn(field, False) for field, loose in _LOOSE.items() if bare in word_set(loose)), None)


class Dates:
    """Turns the metadata that holds dates into the entries' own dates. `fields` are as `Reading` has them."""

    def __init__(self, records: Sequence[Record], tables: Sequence[Table], fields: Collection[str]) -> None:
        self._records = records
        keys = {key for record in records for key in (*record.metadata, *record.private_metadata)}
        keys |= {field.removeprefix("metadata.") for field in fields if field.startswith("metadata.")}
        keys |= {field for field in DATE_FIELDS if field in fields and any(record.exact for record in records)}
        keys -= {column.heading.lower() for table in tables for column in table.columns if column.role == "ignore"}
        as_tags = {heading for table in tables for heading in _chosen_as_metadata(table)}
        found = {key: column for key in sorted(keys) if (column := date_column(key))}
        sure = {column.field for column in found.values() if column.is_sure}
        self._columns = {
            key: column
            for key, column in found.items()
            if column.is_sure or (column.field not in sure and key not in as_tags and self._holds_dates(key))
        }

    @property
    def fields(self) -> set[str]:
        return {column.field for column in self._columns.values()}

    def move(self) -> list[Problem]:
        """Return a warning for each column whose meaning is a guess."""
        guessed: dict[str, Problem] = {}
        for record in self._records if self._columns else ():
            for field in DATE_FIELDS:
                if field in record.carried:
                    record.carried[field] = _read(str(record.carried[field] or ""), record.place._replace(column=field))
            for key, column in self._columns.items():
                if _move(record, key, column) and not column.is_sure and key not in guessed:
                    guessed[key] = _guess(record.place._replace(row=None, column=key), column.field)
        return list(guessed.values())

    def shown_in(self, table: Table) -> Table:
        """The table with the roles that its columns of dates were given."""
        columns, mapping = list(table.columns), dict(table.mapping)
        for at, column in enumerate(columns):
            if (dates := self._columns.get(column.heading.lower())) and column.role == "private_metadata":
                columns[at] = column.model_copy(update={"role": dates.field})
                if column.heading.lower() not in _chosen_as_metadata(table):
                    mapping.setdefault(dates.field, column.heading)
        return table.model_copy(update={"columns": columns, "mapping": mapping})

    def _holds_dates(self, key: str) -> bool:
        """An empty column counts, so that clearing a file's last date clears the entry's."""
        texts = {text for record in self._records if not record.exact for text in _cells(record, key)}
        return not texts or any(map(_is_date, texts))


def _chosen_as_metadata(table: Table) -> Iterator[str]:
    names = "|".join(table.mapping.get(role, "") for role in METADATA_FIELDS).split("|")
    return (one.heading.lower() for one in table.columns if one.heading in names or str(one.number) in names)


def _cells(record: Record, key: str) -> list[str]:
    return [*record.metadata.get(key, ()), *record.private_metadata.get(key, ())]


def _move(record: Record, key: str, column: DateColumn) -> bool:
    """An export keeps as metadata what is not plainly a date, so that it can always be read back."""
    text = " ".join(_cells(record, key))
    if record.exact and not (column.is_sure and _is_date(text, or_ambiguous=False)):
        return False
    date = _read(text, record.place._replace(column=key))
    # Records may share their metadata.
    record.metadata = {name: values for name, values in record.metadata.items() if name != key}
    record.private_metadata = {name: values for name, values in record.private_metadata.items() if name != key}
    if date and not record.carried.get(column.field):
        record.carried = record.carried | {column.field: date}
    return date is not None


def _is_date(text: str, *, or_ambiguous: bool = True) -> bool:
    with suppress(ValueError):
        try:
            return bool(typed_date(text))
        except AmbiguousDateError:
            return or_ambiguous
    return False


def _read(text: str, place: Place) -> str | None:
    if not any(map(str.isdigit, text)) and "".join(heading_words(text[:60])) in {"", *word_set(_NO_DATE)}:
        return None
    order = re.search(r"(d+\W?m+)|m+\W?d+", (place.column or "").partition("(")[2])
    try:
        return typed_date(text, day_first=bool(order[1]) if order else None)
    except AmbiguousDateError as error:
        remedy = "Write it as YYYY-MM-DD or name the month, or add (DD/MM/YYYY) or (MM/DD/YYYY) to the heading."
        raise place.error("ambiguous_date", f"The date {quoted(text)} is ambiguous: {error}.", remedy) from error
    except ValueError as error:
        remedy = "Write it as YYYY-MM-DD, or leave it empty. If the column is about something else, rename it."
        raise place.error("invalid_date", f"{quoted(text)} is not a date: {error}.", remedy) from error


def _guess(place: Place, field: str) -> Problem:
    side = "before" if field == "valid_from" else "after"
    message = f"No entry is served {side} its date in {quoted(place.column or '')}."
    return place.problem("date_column", message, "If those dates are about something else, make the column a tag.")
