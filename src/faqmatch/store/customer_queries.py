"""Customers' queries and feedback, which arrive here already masked. They expire, and their number is capped."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from sqlalchemy import ColumnElement, bindparam, delete, null, select, update

from faqmatch.entries import AskedQuery
from faqmatch.store.database import Database
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import kept_queries

# A `settled` query was answered or has been dealt with. It is kept in case feedback on it arrives.
# An `unhelpful` one got a reply that was called wrong, with no word on which entry is right.
Kind = Literal["unanswered", "corrected", "unhelpful", "confirmed", "dismissed", "settled"]

KEPT_DAYS = 30
# Each kind has its own cap, so that a day of answered queries does not push the feedback out.
CAPS: dict[Kind, int] = {
    "unanswered": 3_000,
    "corrected": 1_000,
    "unhelpful": 1_000,
    "confirmed": 1_000,
    "dismissed": 3_000,
    "settled": 20_000,
}

_COLUMNS = kept_queries.c


class Verdict(TypedDict):
    """An LLM's word on whether the entry with this id answers a query."""

    id: str
    fits: bool
    is_dismissed: NotRequired[bool]


class CustomerQuery(NamedTuple):
    id: str
    time: float
    kind: Kind
    query: str  # It is empty if the KB keeps no text, and then only a vote can refer to the row.
    answered_id: str | None = None
    right_id: str | None = None  # Feedback sets it. None in a `corrected` row means that no entry is right.
    options: dict[str, Any] = {}  # noqa: RUF012
    confidence: float | None = None  # Only an answer that a customer got has one.
    helpful: bool | None = None
    verdict: Verdict | None = None

    @property
    def asked(self) -> AskedQuery:
        return AskedQuery(self.query, **self.options)

    @property
    def previous_query(self) -> str:
        return str(self.options.get("context", {}).get("previous_query", ""))

    @property
    def can_wait_in_inbox(self) -> bool:
        """A follow-up means nothing without its context, so it must not become a phrasing."""
        return bool(self.query) and "context" not in self.options


def put_customer_queries(database: Database, kb: StoredKb, rows: Sequence[CustomerQuery]) -> None:
    """A row whose id is stored gets the new kind and feedback, which take the place of an LLM's verdict.

    The oldest rows past a cap are deleted.
    """
    if not rows:
        return
    putting = database.insert(kept_queries).values(kb_id=kb.head.id)
    changed = {name: putting.excluded[name] for name in ("kind", "right_id", "helpful")} | {"verdict": null()}
    kb.connection.execute(
        putting.on_conflict_do_update(index_elements=["kb_id", "id"], set_=changed), [row._asdict() for row in rows]
    )
    for kind in {row.kind for row in rows}:
        alike = _COLUMNS.kb_id == kb.head.id, _COLUMNS.kind == kind
        newest_first = select(_COLUMNS.time).where(*alike).order_by(_COLUMNS.time.desc())
        if (last := kb.connection.scalar(newest_first.offset(CAPS[kind] - 1).limit(1))) is not None:
            kb.connection.execute(delete(kept_queries).where(*alike, _COLUMNS.time < last))


def read_customer_queries(kb: StoredKb, kinds: Collection[Kind]) -> list[CustomerQuery]:
    """Return the queries of these kinds that have a text, the oldest first."""
    return _read(kb, _COLUMNS.kind.in_(kinds) & (_COLUMNS.query != ""))


def find_customer_query(kb: StoredKb, request_id: str) -> CustomerQuery | None:
    return next(iter(_read(kb, _COLUMNS.id == request_id)), None)


def read_verdicts(kb: StoredKb) -> list[tuple[CustomerQuery, Verdict]]:
    """Return the queries that have a verdict, the oldest first."""
    return [(row, row.verdict) for row in _read(kb, _COLUMNS.verdict.is_not(None)) if row.verdict]


def clear_verdicts(kb: StoredKb, ids: Collection[str]) -> None:
    if ids:
        kb.connection.execute(
            update(kept_queries).where(*_one_row(kb)).values(verdict=null()), [{"row": row} for row in ids]
        )


def dismiss_verdicts(kb: StoredKb, by_id: Mapping[str, Verdict]) -> None:
    if by_id:
        rows = [{"row": row, "new": verdict | {"is_dismissed": True}} for row, verdict in by_id.items()]
        kb.connection.execute(update(kept_queries).where(*_one_row(kb)).values(verdict=bindparam("new")), rows)


def read_vectors(kb: StoredKb, kinds: Collection[Kind], encoder: str) -> dict[str, bytes]:
    """Return the vectors that this encoder made, by the text of their query."""
    own = _COLUMNS.kb_id == kb.head.id, _COLUMNS.kind.in_(kinds), _COLUMNS.encoder == encoder
    return {row.query: row.vector for row in kb.connection.execute(select(*_COLUMNS["query", "vector"]).where(*own))}


def put_vectors(kb: StoredKb, encoder: str, by_id: Mapping[str, bytes]) -> None:
    setting = update(kept_queries).where(*_one_row(kb)).values(encoder=encoder, vector=bindparam("new"))
    kb.connection.execute(setting, [{"row": row, "new": vector} for row, vector in by_id.items()])


def delete_customer_queries(kb: StoredKb, ids: Collection[str] | None) -> None:
    """If `ids` is None, all of the KB's queries are deleted."""
    if ids is None:
        kb.connection.execute(delete(kept_queries).where(_COLUMNS.kb_id == kb.head.id))
    elif ids:
        kb.connection.execute(delete(kept_queries).where(*_one_row(kb)), [{"row": row} for row in ids])


def forget_previous_queries(kb: StoredKb, follow_ups: Iterable[CustomerQuery]) -> None:
    """A follow-up means nothing without its context, so its own text goes too unless the previous entry is known."""
    for row in follow_ups:
        previous_id = row.options["context"].get("previous_id")
        options = row.options | {"context": {"previous_id": previous_id}}
        left = {"options": options} if previous_id else {"query": "", "options": {}}
        kb.connection.execute(update(kept_queries).where(*_one_row(kb)).values(left), {"row": row.id})


def expire_customer_queries(database: Database) -> None:
    with database.writing() as connection:
        expired = connection.execute(delete(kept_queries).where(_COLUMNS.time < _oldest())).rowcount
    if expired:
        scrub(database)


def scrub(database: Database) -> None:
    """SQLite overwrites deleted text in its file, but its write-ahead log holds a copy until it is emptied."""
    if database.is_sqlite:
        with database.reading() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _oldest() -> float:
    return time.time() - KEPT_DAYS * 24 * 3600


def _one_row(kb: StoredKb) -> tuple[Any, ...]:
    return _COLUMNS.kb_id == kb.head.id, _COLUMNS.id == bindparam("row")


def _read(kb: StoredKb, condition: ColumnElement[bool]) -> list[CustomerQuery]:
    own = select(*_COLUMNS[CustomerQuery._fields]).where(
        _COLUMNS.kb_id == kb.head.id, _COLUMNS.time >= _oldest(), condition
    )
    return [CustomerQuery(*row) for row in kb.connection.execute(own.order_by(_COLUMNS.time, _COLUMNS.id))]
