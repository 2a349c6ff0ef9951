"""Taking feedback. It is counted as a vote, and where the KB keeps queries it also waits in the inbox."""

import time
from typing import Literal, NamedTuple
from uuid import uuid4

from faqmatch.curation.recorder import with_text
from faqmatch.entries import AskedQuery
from faqmatch.errors import InvalidInputError
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.preview import match_again
from faqmatch.store.counts import add_vote
from faqmatch.store.customer_queries import CustomerQuery, find_customer_query, put_customer_queries
from faqmatch.store.kbs import StoredKb

Status = Literal["pending", "counted"]


class Opinion(NamedTuple):
    """`right_ids` holds the right entry, is empty if none was right, and is None if the feedback does not say."""

    right_ids: tuple[str, ...] | None
    helpful: bool | None = None


def check(kbs: KnowledgeBases, kb: str, opinion: Opinion, *, by_request_id: bool) -> None:
    live, ids = kbs.served(kb), opinion.right_ids or ()
    needs_text = by_request_id and opinion.helpful is None
    if any(one not in live.entries for one in ids) or (needs_text and not live.head.settings.keep_queries):
        live = kbs.latest(kb)  # Another replica may have just changed that.
    if unknown := [one for one in ids if one not in live.entries]:
        cause = f"The knowledge base {kb!r} has no entry {unknown[0]!r}."
        raise InvalidInputError(cause, "Send the id of a candidate, or null if none was right.", code="unknown_entry")
    if needs_text and not live.head.settings.keep_queries:
        raise InvalidInputError(
            f"The knowledge base {kb!r} keeps no query text, so a request id does not tell what was asked.",
            "Turn the setting keep_queries on, or send `helpful`, which is counted without the text.",
            code="queries_not_kept",
        )


def on_query(kbs: KnowledgeBases, kb: str, asked: AskedQuery, opinion: Opinion) -> Status:
    """The query is matched again, to find the answer that the feedback is about."""
    answer = match_again(kbs.served(kb).snapshot, asked).match
    row = CustomerQuery(uuid4().hex, time.time(), "settled", "", answer.id if answer else None)
    with kbs.store.writing(kb) as stored:
        return _take(kbs, stored, with_text(row, asked) if stored.head.settings.keep_queries else row, opinion)


def on_request(kbs: KnowledgeBases, kb: str, request_id: str, opinion: Opinion) -> Status | None:
    """None means that the request is unknown. Later feedback on it replaces earlier."""
    with kbs.store.writing(kb) as stored:
        row = find_customer_query(stored, request_id)
        return _take(kbs, stored, row, opinion) if row else None


def _take(kbs: KnowledgeBases, stored: StoredKb, row: CustomerQuery, opinion: Opinion) -> Status:
    helpful = opinion.helpful
    # An id is a vote only on an answer. After any other reply, it may be the suggestion that the customer chose.
    if helpful is None and row.answered_id:
        helpful = row.answered_id in (opinion.right_ids or ())
    if helpful is not None:
        add_vote(kbs.store.database, stored, row.time, row.answered_id, helpful, row.helpful)
        row = row._replace(helpful=helpful)
    row = _judged(row, opinion) if row.can_wait_in_inbox else row
    put_customer_queries(kbs.store.database, stored, [row])
    return "counted" if row.kind == "settled" else "pending"


def _judged(row: CustomerQuery, opinion: Opinion) -> CustomerQuery:
    if opinion.right_ids is None and not opinion.helpful:
        return row._replace(kind="unhelpful", right_id=None)
    if opinion.right_ids is None and row.answered_id is None:
        # Suggestions or a greeting can help too, but that does not say which entry was right.
        return row._replace(kind="unanswered" if row.kind == "unanswered" else "settled", right_id=None)
    right_id = row.answered_id if opinion.right_ids is None else next(iter(opinion.right_ids), None)
    if right_id is None or right_id != row.answered_id:
        return row._replace(kind="corrected", right_id=right_id)
    # A bot may send the entry that it showed beside a vote against it.
    is_refused = opinion.helpful is False
    return (
        row._replace(kind="unhelpful", right_id=None)
        if is_refused
        else row._replace(kind="confirmed", right_id=right_id)
    )
