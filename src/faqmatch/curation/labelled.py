"""The labelled queries that are stored with a knowledge base. The admin page calls them test questions."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import ConflictError, InvalidInputError
from faqmatch.kb.search import NamedEntry, named, word_search
from faqmatch.kb.state import KbState
from faqmatch.limits import Limits
from faqmatch.store.kbs import KbStore
from faqmatch.store.queries import Labels, add_labelled, clear_labelled, labelled_queries_of, read_labelled, set_labels
from faqmatch.text import question_key


class ListedQuery(BaseModel):
    query: str
    ids: tuple[str, ...]
    entries: list[NamedEntry] = Field(description="Those of `ids` that still exist.")
    left_out: Literal["entry_deleted", "entry_disabled", "taught"] | None = Field(
        description="Why the figures leave it out, if they do. A taught query is stored in an entry."
    )


class QueryPage(BaseModel):
    queries: list[ListedQuery]
    total: int = Field(description="How many queries the search finds, on all pages.")
    scored: int = Field(description="How many of all the stored queries count in the figures.")


def check(queries: Sequence[LabelledQuery], entry_ids: Container[str], limits: Limits) -> None:
    """Refuse an unknown id, which would count as a wrong answer in every figure."""
    for labelled in queries:
        limits.check_query(labelled.query)
        if unknown := [entry_id for entry_id in labelled.ids if entry_id not in entry_ids]:
            raise InvalidInputError(
                f"The query {labelled.query[:60]!r} names the entry {unknown[0]!r}, which the knowledge base lacks.",
                "Correct the id, or leave it empty if no entry fits. `faqmatch check FILE --json` shows the ids.",
                code="unknown_entry",
            )


def scorable(queries: Iterable[LabelledQuery], entries: Mapping[str, Entry]) -> list[LabelledQuery]:
    """Leave out the queries whose entries are all deleted or disabled. They count again when one comes back."""
    found = []
    for one in queries:
        ids = tuple(entry_id for entry_id in one.ids if (entry := entries.get(entry_id)) and entry.enabled)
        if ids or not one.ids:
            found.append(LabelledQuery(one.query, ids))
    return found


def untaught(store: KbStore, live: KbState) -> list[LabelledQuery]:
    """The queries to score. One that is a phrasing or a counter-example cannot fail, so it would flatter a figure."""
    return _untaught(labelled_queries_of(store, live.head.name), live)


def page(store: KbStore, live: KbState, search: str, offset: int, limit: int) -> QueryPage:
    stored = labelled_queries_of(store, live.head.name)
    scored, is_found = {one.query for one in _untaught(stored, live)}, word_search(search)
    found = [one for one in stored if is_found(one.query)]
    shown = [_listed(one, live, is_scored=one.query in scored) for one in found[offset : offset + limit]]
    return QueryPage(queries=shown, total=len(found), scored=len(scored))


def add(store: KbStore, kb: str, queries: Sequence[LabelledQuery]) -> int:
    """Return how many are stored now."""
    with store.writing(kb) as stored:
        add_labelled(stored, queries)
        return len(read_labelled(stored))


def change(store: KbStore, kb: str, labels: Labels, expected: Labels) -> Labels:
    """Return the earlier labels of those that changed."""
    with store.writing(kb) as stored:
        now = {one.query: one.ids for one in read_labelled(stored)} if expected else {}
        for query, ids in expected.items():
            if now.get(query) != ids:
                state, code = ("is stored already", "query_exists") if ids is None else ("has changed", "stale_query")
                raise ConflictError(f"The query {query[:60]!r} {state}.", "Read the queries again.", code=code)
        return set_labels(stored, labels)


def redirect(store: KbStore, kb: str, old_id: str, new_id: str) -> Labels:
    """Label one entry's queries with another. Return their earlier labels."""
    with store.writing(kb) as stored:
        own = [one for one in read_labelled(stored) if old_id in one.ids]
        moved = {one.query: tuple(dict.fromkeys(new_id if key == old_id else key for key in one.ids)) for one in own}
        return set_labels(stored, moved)


def clear(store: KbStore, kb: str) -> None:
    with store.writing(kb) as stored:
        clear_labelled(stored)


def _untaught(queries: Sequence[LabelledQuery], live: KbState) -> list[LabelledQuery]:
    if not queries:
        return []
    held = {question_key(text) for entry in live.entries.values() for text in entry.questions + entry.counter_examples}
    return [one for one in scorable(queries, live.entries) if question_key(one.query) not in held]


def _listed(one: LabelledQuery, live: KbState, *, is_scored: bool) -> ListedQuery:
    entries = [live.entries[entry_id] for entry_id in one.ids if entry_id in live.entries]
    listed = ListedQuery(query=one.query, ids=one.ids, entries=list(map(named, entries)), left_out=None)
    if not scorable([one], live.entries):
        listed.left_out = "entry_disabled" if entries else "entry_deleted"
    elif not is_scored:
        listed.left_out = "taught"
    return listed
