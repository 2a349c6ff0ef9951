"""A knowledge base's labelled queries. They are evidence about it, not part of it, so they make no revision."""

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, insert, select

from faqmatch.entries import AskedQuery, LabelledQuery
from faqmatch.store.kbs import KbStore, StoredKb
from faqmatch.store.tables import labelled_queries
from faqmatch.store.vectors import digest


def read_labelled(kb: StoredKb) -> list[LabelledQuery]:
    rows = kb.connection.execute(select(labelled_queries).where(labelled_queries.c.kb_id == kb.head.id))
    found = (LabelledQuery(row.query, row.ids, wrong_ids=row.wrong_ids, **row.options) for row in rows)
    return sorted(found, key=lambda one: one.key)


def labelled_queries_of(store: KbStore, kb: str) -> list[LabelledQuery]:
    with store.reading(kb) as stored:
        return read_labelled(stored)


def add_labelled(kb: StoredKb, queries: Iterable[LabelledQuery]) -> None:
    """A query that is stored already, with the same options, gets its new label."""
    if by_key := {one.key: one for one in queries}:
        delete_labelled(kb, by_key.values())
        rows = [
            {
                "digest": digest(key),
                "query": one.query,
                "ids": one.ids,
                "wrong_ids": one.wrong_ids,
                "options": one.options,
            }
            for key, one in by_key.items()
        ]
        kb.connection.execute(insert(labelled_queries).values(kb_id=kb.head.id), rows)


def delete_labelled(kb: StoredKb, queries: Iterable[AskedQuery]) -> None:
    if digests := [{"old": digest(one.key)} for one in queries]:
        same = labelled_queries.c.kb_id == kb.head.id, labelled_queries.c.digest == bindparam("old")
        kb.connection.execute(delete(labelled_queries).where(*same), digests)


def clear_labelled(kb: StoredKb) -> None:
    kb.connection.execute(delete(labelled_queries).where(labelled_queries.c.kb_id == kb.head.id))
