"""The labelled queries that are stored with a knowledge base. The admin page calls them test questions."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from faqmatch.curation.undo import Undo, relabel
from faqmatch.entries import AskedQuery, Entry, LabelledQuery
from faqmatch.errors import ConflictError, InvalidInputError
from faqmatch.kb.search import NamedEntry, named, word_search
from faqmatch.kb.state import KbState
from faqmatch.limits import Limits
from faqmatch.store.kbs import KbStore
from faqmatch.store.queries import add_labelled, clear_labelled, labelled_queries_of, read_labelled
from faqmatch.text import question_key


class ListedQuery(BaseModel):
    labelled: LabelledQuery
    entries: list[NamedEntry] = Field(description="The entries that it names, if they still exist.")
    left_out: Literal["entry_deleted", "entry_disabled", "taught"] | None = Field(
        description="Why the figures leave it out, if they do. A taught query is stored in an entry."
    )


class QueryPage(BaseModel):
    queries: list[ListedQuery]
    total: int = Field(description="How many queries the search finds, on all pages.")
    scored: int = Field(description="How many of all the stored queries count in the figures.")


def check_limits(asked: AskedQuery, limits: Limits) -> None:
    limits.check_query(asked.query)
    limits.check_query((asked.context and asked.context.previous_query) or "")
    limits.check_filters(asked.filters)


def check(queries: Sequence[LabelledQuery], entry_ids: Container[str], limits: Limits) -> None:
    """Refuse an unknown id, which would count as a wrong answer in every figure."""
    for labelled in queries:
        check_limits(labelled, limits)
        if unknown := [entry_id for entry_id in labelled.ids + labelled.wrong_ids if entry_id not in entry_ids]:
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
            found.append(one if ids == one.ids else replace(one, ids=ids))
    return found


def untaught(store: KbStore, live: KbState) -> list[LabelledQuery]:
    """The queries to score. One that is a phrasing or a counter-example cannot fail, so it would flatter a figure."""
    return _untaught(labelled_queries_of(store, live.head.name), live)


def page(store: KbStore, live: KbState, search: str, offset: int, limit: int) -> QueryPage:
    stored = labelled_queries_of(store, live.head.name)
    scored, is_found = {one.key for one in _untaught(stored, live)}, word_search(search)
    found = [one for one in stored if is_found(one.query)]
    shown = [_listed(one, live, is_scored=one.key in scored) for one in found[offset : offset + limit]]
    return QueryPage(queries=shown, total=len(found), scored=len(scored))


def add(store: KbStore, kb: str, queries: Sequence[LabelledQuery]) -> int:
    """Return how many are stored now."""
    with store.writing(kb) as stored:
        add_labelled(stored, queries)
        return len(read_labelled(stored))


def change(
    store: KbStore,
    kb: str,
    queries: Sequence[LabelledQuery],
    deleted: Sequence[AskedQuery],
    present: Sequence[LabelledQuery],
    absent: Sequence[AskedQuery],
) -> Undo:
    """Refuse unless those in `present` are stored with just these labels, and those in `absent` are not stored."""
    remedy = "Read the queries again."
    with store.writing(kb) as stored:
        now = {one.key: one for one in read_labelled(stored)} if present or absent else {}
        for old in present:
            if now.get(old.key) != old.labelled(old.ids, old.wrong_ids):
                raise ConflictError(f"The query {old.query[:60]!r} has changed.", remedy, code="stale_query")
        for new in absent:
            if new.key in now:
                raise ConflictError(f"The query {new.query[:60]!r} is stored already.", remedy, code="query_exists")
        return relabel(stored, queries, deleted)


def redirect(store: KbStore, kb: str, old_id: str, new_id: str) -> Undo:
    """Label one entry's queries with another."""
    with store.writing(kb) as stored:
        old = read_labelled(stored)
        changed = [(one, new) for one in old if (new := one.renamed({old_id: new_id})) != one]
        return relabel(stored, [new for _, new in changed], [one for one, _ in changed])


def clear(store: KbStore, kb: str) -> None:
    with store.writing(kb) as stored:
        clear_labelled(stored)


def entries_named(one: LabelledQuery, live: KbState) -> list[NamedEntry]:
    ids = dict.fromkeys((*one.ids, *one.wrong_ids, one.context.previous_id if one.context else None))
    return [named(live.entries[entry_id]) for entry_id in ids if entry_id and entry_id in live.entries]


def _untaught(queries: Sequence[LabelledQuery], live: KbState) -> list[LabelledQuery]:
    if not queries:
        return []
    held = {question_key(text) for entry in live.entries.values() for text in entry.questions + entry.counter_examples}
    # With filters or a previous turn, even a stored question can get the wrong entry.
    return [one for one in scorable(queries, live.entries) if one.options or question_key(one.query) not in held]


def _listed(one: LabelledQuery, live: KbState, *, is_scored: bool) -> ListedQuery:
    entries = [live.entries[entry_id] for entry_id in one.ids if entry_id in live.entries]
    listed = ListedQuery(labelled=one, entries=entries_named(one, live), left_out=None)
    if not scorable([one], live.entries):
        listed.left_out = "entry_disabled" if entries else "entry_deleted"
    elif not is_scored:
        listed.left_out = "taught"
    return listed
