"""How many queries had each outcome, and how many got each entry. No text of a customer is in them."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from sqlalchemy import Table, delete, func, select

from faqmatch.store.database import Database
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import entry_counts, outcome_counts

COUNTED_DAYS = 90
HOUR = 3600


class Counted(Protocol):
    @property
    def time(self) -> float: ...
    @property
    def outcome(self) -> str: ...
    @property
    def answered_id(self) -> str | None: ...


def add_counts(database: Database, kb: StoredKb, matches: Sequence[Counted]) -> None:
    _add(database, kb, outcome_counts, ((_hour(one.time), one.outcome) for one in matches))
    _add(database, kb, entry_counts, ((_hour(one.time), one.answered_id) for one in matches if one.answered_id))


def read_outcome_counts(kb: StoredKb, since: float) -> list[tuple[int, str, int]]:
    """Return rows of an hour's start in seconds, an outcome and its count, the oldest first."""
    columns = outcome_counts.c
    own = select(outcome_counts).where(columns.kb_id == kb.head.id, columns.hour > _hour(since))
    return [(row.hour * HOUR, row.outcome, row.queries) for row in kb.connection.execute(own.order_by(columns.hour))]


def read_entry_counts(kb: StoredKb, since: float) -> dict[str, int]:
    columns = entry_counts.c
    sums = select(columns.entry_id, func.sum(columns.queries)).group_by(columns.entry_id)
    own = sums.where(columns.kb_id == kb.head.id, columns.hour > _hour(since))
    return {entry_id: int(queries) for entry_id, queries in kb.connection.execute(own)}


def expire_counts(database: Database) -> None:
    with database.writing() as connection:
        for table in (outcome_counts, entry_counts):
            connection.execute(delete(table).where(table.c.hour < _hour(time.time()) - 24 * COUNTED_DAYS))


def _hour(seconds: float) -> int:
    return int(seconds // HOUR)


def _add(database: Database, kb: StoredKb, table: Table, keys: Iterable[tuple[int, str]]) -> None:
    names = table.c.keys()
    rows = [dict(zip(names, (kb.head.id, *key, count), strict=True)) for key, count in Counter(keys).items()]
    if rows:
        adding = database.insert(table)
        total = {"queries": table.c.queries + adding.excluded.queries}
        kb.connection.execute(adding.on_conflict_do_update(index_elements=names[:-1], set_=total), rows)
