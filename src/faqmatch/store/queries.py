"""A knowledge base's labelled queries. They are evidence about it, not part of it, so they make no revision."""

from collections.abc import Iterable, Mapping

from sqlalchemy import bindparam, delete, insert, select

from faqmatch.entries import LabelledQuery
from faqmatch.store.kbs import KbStore, StoredKb
from faqmatch.store.tables import labelled_queries
from faqmatch.store.vectors import digest

# This maps each query to its right entries. None stands for a query that has no label.
Labels = Mapping[str, tuple[str, ...] | None]


def read_labelled(kb: StoredKb) -> list[LabelledQuery]:
    own = select(*labelled_queries.c["query", "ids"]).where(labelled_queries.c.kb_id == kb.head.id)
    return [LabelledQuery(query, ids) for query, ids in sorted(map(tuple, kb.connection.execute(own)))]


def labelled_queries_of(store: KbStore, kb: str) -> list[LabelledQuery]:
    with store.reading(kb) as stored:
        return read_labelled(stored)


def add_labelled(kb: StoredKb, queries: Iterable[LabelledQuery]) -> None:
    """A query that is stored already gets its new label."""
    rows = {one.query: {"digest": digest(one.query), "query": one.query, "ids": one.ids} for one in queries}
    if rows:
        _delete(kb, rows)
        kb.connection.execute(insert(labelled_queries).values(kb_id=kb.head.id), list(rows.values()))


def set_labels(kb: StoredKb, labels: Labels) -> Labels:
    """Return the earlier labels of the queries that changed."""
    stored = {one.query: one.ids for one in read_labelled(kb)} if labels else {}
    changed = {query: ids for query, ids in labels.items() if ids != stored.get(query)}
    _delete(kb, [query for query, ids in changed.items() if ids is None])
    add_labelled(kb, [LabelledQuery(query, ids) for query, ids in changed.items() if ids is not None])
    return {query: stored.get(query) for query in changed}


def _delete(kb: StoredKb, queries: Iterable[str]) -> None:
    if digests := [{"old": digest(query)} for query in queries]:
        same = labelled_queries.c.kb_id == kb.head.id, labelled_queries.c.digest == bindparam("old")
        kb.connection.execute(delete(labelled_queries).where(*same), digests)


def clear_labelled(kb: StoredKb) -> None:
    kb.connection.execute(delete(labelled_queries).where(labelled_queries.c.kb_id == kb.head.id))
