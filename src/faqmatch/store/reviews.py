"""Admins' verdicts on answers that customers got. They hold no text, so they outlive the kept queries."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import reviews


class ReviewedAnswer(NamedTuple):
    request_id: str
    time: float
    confidence: float
    is_right: bool


def read_reviewed(kb: StoredKb, since: float = 0) -> list[ReviewedAnswer]:
    own = select(*reviews.c[ReviewedAnswer._fields]).where(reviews.c.kb_id == kb.head.id, reviews.c.time >= since)
    return [ReviewedAnswer(*row) for row in kb.connection.execute(own)]


def put_reviewed(kb: StoredKb, verdict: ReviewedAnswer) -> None:
    delete_reviewed(kb, [verdict.request_id])
    kb.connection.execute(insert(reviews).values(kb_id=kb.head.id, **verdict._asdict()))


def delete_reviewed(kb: StoredKb, request_ids: Collection[str]) -> None:
    if request_ids:
        same = reviews.c.kb_id == kb.head.id, reviews.c.request_id == bindparam("old")
        kb.connection.execute(delete(reviews).where(*same), [{"old": one} for one in request_ids])
