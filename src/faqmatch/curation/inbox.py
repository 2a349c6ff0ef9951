"""The queries that got no answer, and those that got feedback, in groups that one decision can settle."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

import numpy as np
from pydantic import BaseModel, Field

from faqmatch.curation.grouping import grouped
from faqmatch.entries import AskedQuery
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb.preview import match_again
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import KbState
from faqmatch.language.masking import is_masked
from faqmatch.results import Candidate, MatchResult, Outcome
from faqmatch.store.customer_queries import (
    KEPT_DAYS,
    CustomerQuery,
    Kind,
    put_vectors,
    read_customer_queries,
    read_vectors,
)
from faqmatch.store.kbs import KbStore
from faqmatch.text import question_key
from faqmatch_index.models import StoredVectors

TROUBLED: tuple[Kind, ...] = ("unanswered", "corrected", "unhelpful")
OPEN: tuple[Kind, ...] = (*TROUBLED, "confirmed")

# Each query that is tried costs a match. The least central ones are the likeliest to fare otherwise than the first.
_OUTERMOST = 4

# These are the rows of one question, which differ only in case, spacing and punctuation.
Wording = list[CustomerQuery]


class Vote(BaseModel):
    id: str | None = Field(description="The entry that feedback calls right. Null means that none was.")
    count: int


class InboxQuery(BaseModel):
    query: str
    count: int
    last_asked: datetime
    answered_id: str | None = Field(description="The entry that it last got as an answer, if any.")
    feedback: list[Vote]
    unhelpful: int = Field(description="How often its reply was called wrong, with no word on the right entry.")
    filters: dict[str, list[str]] | None = Field(description="Those that it was asked with. A group has one set.")
    include_untagged: bool


class Group(BaseModel):
    count: int = Field(description="How often its queries were asked.")
    confirmed: bool = Field(description="Feedback calls the answer right. Such a group holds one entry's queries.")
    queries: list[InboxQuery] = Field(description="The most central first.")
    outcome: Outcome = Field(description="What the first query gets now.")
    answered_now: bool = Field(description=f"Whether its first and its last {_OUTERMOST} queries get an answer now.")
    candidates: list[Candidate] = Field(description="The likeliest entries for the first query.")
    named: list[NamedEntry] = Field(description="The enabled entries that its queries got or that feedback names.")


class Inbox(BaseModel):
    groups: list[Group] = Field(description="Those that teach most come first, and the confirmed ones last.")
    total: int = Field(description="The groups on all pages.")
    queries: int = Field(description="The queries in all groups.")
    keep_queries: bool
    kept_days: int = KEPT_DAYS


def read_inbox(store: KbStore, live: KbState, offset: int, limit: int) -> Inbox:
    with store.reading(live.head.name) as stored:
        rows = read_customer_queries(stored, (*OPEN, "dismissed"))
    by_meaning = [*troubled_groups(store, live, rows), *_confirmed(rows)]
    groups = [list(wordings(own).values()) for group in by_meaning for own in by_audience(chain(*group))]
    return Inbox(
        groups=[_described(live, group) for group in groups[offset : offset + limit]],
        total=len(groups),
        queries=sum(len(own) for group in groups for own in group),
        keep_queries=live.head.settings.keep_queries,
    )


def troubled_groups(store: KbStore, live: KbState, rows: Sequence[CustomerQuery]) -> list[list[Wording]]:
    """The queries that went unanswered or wrong, by meaning. A dismissed one stays out unless it has feedback."""
    dismissed = {_identity(row) for row in rows if row.kind == "dismissed"}
    asked = (
        own
        for wording in wordings(row for row in rows if row.kind in TROUBLED).values()
        for own in by_audience(wording)
    )
    waiting = (row for own in asked if has_feedback(own) or _identity(own[0]) not in dismissed for row in own)
    troubled = list(wordings(waiting).values())
    counts = np.array([len(own) for own in troubled])
    is_corrected = np.array([has_feedback(own) for own in troubled], dtype=bool)
    places = grouped(live.snapshot, _vectors(store, live, troubled), counts, is_corrected)
    return [[troubled[place] for place in group] for group in places]


def by_audience(rows: Iterable[CustomerQuery]) -> list[list[CustomerQuery]]:
    """Part the rows by their filters, because the right entry may differ with them."""
    found = defaultdict(list)
    for row in rows:
        found[repr(row.options)].append(row)
    return list(found.values())


def has_feedback(rows: Iterable[CustomerQuery]) -> bool:
    return any(row.kind != "unanswered" for row in rows)


def wordings(rows: Iterable[CustomerQuery]) -> dict[str, Wording]:
    found = defaultdict(list)
    for row in rows:
        found[question_key(row.query)].append(row)
    return dict(found)


def votes(rows: Iterable[CustomerQuery]) -> list[Vote]:
    """Count the feedback by entry, the most frequent first."""
    counted = Counter(row.right_id for row in rows if row.kind in ("corrected", "confirmed"))
    return [Vote(id=entry_id, count=count) for entry_id, count in counted.most_common()]


def is_answered(live: KbState, asked: AskedQuery) -> bool:
    return _is_sure_answer(asked.query, match_again(live.snapshot, asked))


def encode_queries(store: KbStore, live: KbState, rows: Sequence[CustomerQuery]) -> dict[str, bytes]:
    """Store a vector in each of these rows, and return the vectors by query."""
    if not rows:
        return {}
    encoder, texts = live.snapshot.models.encoder, [row.query for row in rows]
    made = dict(zip(texts, map(bytes, vectors_of(encoder, texts).astype("<f2")), strict=True))
    with store.writing(live.head.name) as stored:
        put_vectors(stored, encoder.fingerprint, {row.id: made[row.query] for row in rows})
    return made


def _is_sure_answer(query: str, result: MatchResult) -> bool:
    """What a customer wrote in place of a mask can change the outcome, unless an entry stores the masked text."""
    return result.outcome == "answer" and (result.reason == "exact_match" or not is_masked(query))


def _identity(row: CustomerQuery) -> tuple[str, str]:
    return question_key(row.query), repr(row.options)


def _confirmed(rows: Sequence[CustomerQuery]) -> list[list[Wording]]:
    by_entry = defaultdict(list)
    for row in rows:
        if row.kind == "confirmed":
            by_entry[row.right_id].append(row)
    return [list(wordings(own).values()) for own in sorted(by_entry.values(), key=len, reverse=True)]


def _vectors(store: KbStore, live: KbState, asked: Sequence[Wording]) -> StoredVectors:
    """The recorder encodes unanswered queries. That leaves those with feedback, and all after a change of encoder."""
    encoder, firsts = live.snapshot.models.encoder, [own[0] for own in asked]
    with store.reading(live.head.name) as stored:
        known = read_vectors(stored, TROUBLED, encoder.fingerprint)
    known |= encode_queries(store, live, [row for row in firsts if row.query not in known])
    return np.frombuffer(b"".join(known[row.query] for row in firsts), dtype="<f2").reshape(-1, encoder.dimensions)


def _described(live: KbState, group: Sequence[Wording]) -> Group:
    first = group[0][0]
    result = match_again(live.snapshot, first.asked)
    queries = [
        InboxQuery(
            query=own[0].query,
            count=len(own),
            last_asked=own[-1].time,
            answered_id=next((row.answered_id for row in reversed(own) if row.answered_id), None),
            feedback=votes(own),
            unhelpful=sum(row.kind == "unhelpful" for row in own),
            filters=first.asked.filters,
            include_untagged=first.asked.include_untagged,
        )
        for own in group
    ]
    ids = dict.fromkeys(entry_id for own in group for row in own for entry_id in (row.right_id, row.answered_id))
    mentioned = (live.entries[entry_id] for entry_id in ids if entry_id and entry_id in live.entries)
    outermost = (is_answered(live, own[0].asked) for own in group[1:][-_OUTERMOST:])
    return Group(
        count=sum(query.count for query in queries),
        confirmed=first.kind == "confirmed",
        queries=queries,
        outcome=result.outcome,
        answered_now=_is_sure_answer(first.query, result) and all(outermost),
        candidates=result.candidates,
        named=[named(entry) for entry in mentioned if entry.enabled],
    )
