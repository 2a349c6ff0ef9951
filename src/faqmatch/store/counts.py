"""How many queries had each outcome, got each entry and drew each vote. No text of a customer is in them."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Table, delete, func, select

from faqmatch.store.database import Database
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import entry_counts, outcome_counts, reviews, vote_counts

LONGEST_PERIOD_DAYS = 90
HOUR = 3600
# This is counted beside a query's outcome, because a message can get an answer and still ask for a person.
HANDED_OVER = "handed_over"

_COUNTED_DAYS = 2 * LONGEST_PERIOD_DAYS  # A period is compared with the one before.


class Counted(Protocol):
    @property
    def time(self) -> float: ...
    @property
    def outcome(self) -> str: ...
    @property
    def answered_id(self) -> str | None: ...
    @property
    def is_handed_over(self) -> bool: ...


def add_counts(database: Database, kb: StoredKb, matches: Sequence[Counted]) -> None:
    outcomes = Counter((_hour(one.time), one.outcome) for one in matches)
    outcomes.update((_hour(one.time), HANDED_OVER) for one in matches if one.is_handed_over)
    _add(database, kb, outcome_counts, outcomes)
    _add(database, kb, entry_counts, Counter((_hour(one.time), one.answered_id) for one in matches if one.answered_id))


def add_vote(
    database: Database, kb: StoredKb, asked_at: float, answered_id: str | None, helpful: bool, earlier: bool | None
) -> None:
    """The vote replaces an `earlier` one on the same reply."""
    if helpful != earlier:
        changes = {helpful: 1} | ({} if earlier is None else {earlier: -1})
        _add(database, kb, vote_counts, {(_hour(asked_at), answered_id or "", vote): n for vote, n in changes.items()})


def start_of_period(days: int) -> int:
    """When the period of so many days began. It has whole hours, of which the present one is the last."""
    return (_hour(time.time()) + 1 - 24 * days) * HOUR


def read_outcome_counts(kb: StoredKb, since: float) -> list[tuple[int, str, int]]:
    """Return rows of an hour's start in seconds, an outcome and its count, the oldest first."""
    columns = outcome_counts.c
    own = select(outcome_counts).where(columns.kb_id == kb.head.id, columns.hour >= _hour(since))
    return [(row.hour * HOUR, row.outcome, row.queries) for row in kb.connection.execute(own.order_by(columns.hour))]


def read_entry_counts(kb: StoredKb, since: float) -> Counter[str]:
    return _by_entry(kb, entry_counts, since)


def read_votes(kb: StoredKb, since: float, *, helpful: bool) -> Counter[str]:
    """The votes on replies that were no answer are under an empty id."""
    return _by_entry(kb, vote_counts, since, vote_counts.c.helpful == helpful)


def expire_counts(database: Database) -> None:
    oldest = start_of_period(_COUNTED_DAYS)
    with database.writing() as connection:
        for table in (outcome_counts, entry_counts, vote_counts):
            connection.execute(delete(table).where(table.c.hour < _hour(oldest)))
        connection.execute(delete(reviews).where(reviews.c.time < oldest))


def _hour(seconds: float) -> int:
    return int(seconds // HOUR)


def _by_entry(kb: StoredKb, table: Table, since: float, *conditions: Any) -> Counter[str]:
    sums = select(table.c.entry_id, func.sum(table.c.queries)).group_by(table.c.entry_id)
    own = sums.where(table.c.kb_id == kb.head.id, table.c.hour >= _hour(since), *conditions)
    return Counter({entry_id: int(queries) for entry_id, queries in kb.connection.execute(own) if queries})


def _add(database: Database, kb: StoredKb, table: Table, counts: Mapping[Any, int]) -> None:
    names = table.c.keys()
    if rows := [dict(zip(names, (kb.head.id, *key, count), strict=True)) for key, count in counts.items()]:
        adding = database.insert(table)
        total = {"queries": table.c.queries + adding.excluded.queries}
        kb.connection.execute(adding.on_conflict_do_update(index_elements=names[:-1], set_=total), rows)
