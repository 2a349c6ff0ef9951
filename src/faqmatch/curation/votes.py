"""Taking feedback. It waits in the inbox, and changes nothing until an admin accepts it."""

import time
from uuid import uuid4

from faqmatch.errors import InvalidInputError
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.language.masking import masked
from faqmatch.matching.pipeline import match
from faqmatch.results import MatchOptions
from faqmatch.store.customer_queries import FOLLOW_UP, CustomerQuery, find_customer_query, put_customer_queries

_BEST_ONLY = MatchOptions(top_k=1)


def check(kbs: KnowledgeBases, kb: str, right_id: str | None, *, by_request_id: bool) -> None:
    live = kbs.served(kb)
    if (right_id and right_id not in live.entries) or (by_request_id and not live.head.settings.keep_queries):
        live = kbs.latest(kb)  # another replica may have just changed that
    if right_id and right_id not in live.entries:
        cause = f"The knowledge base {kb!r} has no entry {right_id!r}."
        raise InvalidInputError(cause, "Send the id of a candidate, or null if none was right.", code="unknown_entry")
    if by_request_id and not live.head.settings.keep_queries:
        raise InvalidInputError(
            f"The knowledge base {kb!r} keeps no query text, so a request id does not tell what was asked.",
            "Send `query` instead, or turn the setting keep_queries on.",
            code="queries_not_kept",
        )


def on_query(kbs: KnowledgeBases, kb: str, query: str, right_id: str | None) -> None:
    """The query is matched again, to tell a correction from a confirmation."""
    answer = match(kbs.served(kb).snapshot, query, _BEST_ONLY).match
    asked = CustomerQuery(uuid4().hex, time.time(), "settled", masked(query), answer.id if answer else None)
    with kbs.store.writing(kb) as stored:
        put_customer_queries(kbs.store.database, stored, [_judged(asked, right_id)])


def on_request(kbs: KnowledgeBases, kb: str, request_id: str, right_id: str | None) -> bool:
    """Whether the request is known. Later feedback on it replaces earlier."""
    with kbs.store.writing(kb) as stored:
        asked = find_customer_query(stored, request_id)
        if asked and asked.query != FOLLOW_UP:
            put_customer_queries(kbs.store.database, stored, [_judged(asked, right_id)])
    return asked is not None


def _judged(asked: CustomerQuery, right_id: str | None) -> CustomerQuery:
    is_confirmed = right_id is not None and right_id == asked.answered_id
    return asked._replace(kind="confirmed" if is_confirmed else "corrected", right_id=right_id)
