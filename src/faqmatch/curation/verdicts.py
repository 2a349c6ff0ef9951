"""An LLM's verdicts on kept queries. Once an admin accepts them, such queries are decided without a call."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from pydantic import BaseModel, Field

from faqmatch.curation.undo import Receipt, Undo
from faqmatch.entries import Entry
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.restructuring import with_counter_examples, with_phrasings
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import Edit, KbState
from faqmatch.limits import Limits
from faqmatch.results import MatchResult
from faqmatch.store.customer_queries import (
    CustomerQuery,
    Verdict,
    clear_verdicts,
    dismiss_verdicts,
    read_customer_queries,
    read_verdicts,
)
from faqmatch.store.kbs import Action, KbStore, StoredKb
from faqmatch.text import question_key

# An accepted verdict decides its query for good, so only those are offered that the LLM was this sure of.
_SURE = 0.8
_MOST_LISTED = 1_000


class JudgedQuery(BaseModel):
    id: str = Field(description="The latest request that asked it.")
    query: str
    count: int


class JudgedEntry(BaseModel):
    entry: NamedEntry
    questions: list[JudgedQuery] = Field([], description="The entry answers these, so they become learned questions.")
    counter_examples: list[JudgedQuery] = Field([], description="It comes closest to these, and does not answer them.")


class Verdicts(BaseModel):
    entries: list[JudgedEntry] = Field(description=f"They hold the {_MOST_LISTED:,} queries that were asked most.")
    queries: int = Field(description="All the different queries that are waiting.")


def verdict_of(result: MatchResult) -> Verdict | None:
    if result.decided_by != "llm" or result.parts or not result.candidates:
        return None
    best = result.candidates[0]
    fits = result.match is not None and best.confidence >= _SURE
    return {"id": best.id, "fits": fits} if fits or round(1 - best.confidence, 4) >= _SURE else None


def read(store: KbStore, live: KbState) -> Verdicts:
    with store.reading(live.head.name) as stored:
        rows = _undisputed(stored)
    counts, waiting = Counter(question_key(row.query) for row, _ in rows), _teaching(live, rows)
    waiting.sort(key=lambda one: -counts[question_key(one[0].query)])
    by_entry: dict[str, JudgedEntry] = {}
    for row, verdict in waiting[:_MOST_LISTED]:
        own = by_entry.setdefault(verdict["id"], JudgedEntry(entry=named(live.entries[verdict["id"]])))
        query = JudgedQuery(id=row.id, query=row.query, count=counts[question_key(row.query)])
        (own.questions if verdict["fits"] else own.counter_examples).append(query)
    return Verdicts(entries=list(by_entry.values()), queries=len(waiting))


def settle(
    kbs: KnowledgeBases, kb: str, accepted: Collection[str], dismissed: Collection[str], limits: Limits, key_name: str
) -> Receipt:
    """Verdicts are named by their ids, so that one which arrives after the admin has looked is not accepted unseen."""
    with kbs.store.reading(kb) as stored:
        rows = _undisputed(stored)
    chosen = [one for one in rows if one[0].id in accepted]

    def plan(live: KbState) -> Edit:
        changes = learned(live, chosen)
        for entry in changes.values():
            limits.check_entry(entry, live.entries[entry.id])
        return Edit(Action("verdicts", "Accepted the LLM's verdicts"), changes)

    before, edit, after, _ = kbs.write(kb, plan, key_name)
    settled = {question_key(row.query) for row, _ in rows if row.id in accepted}
    with kbs.store.writing(kb) as stored:
        clear_verdicts(stored, [row.id for row, _ in rows if question_key(row.query) in settled])
        dismiss_verdicts(stored, {row.id: verdict for row, verdict in rows if row.id in dismissed})
    undo = Undo(revision=after.head.revision if edit.changes else None)
    return Receipt(revision=after.head.revision, changed=len(_teaching(before, chosen)), undo=undo)


def learned(live: KbState, rows: Iterable[tuple[CustomerQuery, Verdict]]) -> dict[str, Entry]:
    """The entries that the verdicts change."""
    texts = defaultdict(list)
    for row, verdict in _teaching(live, rows):
        texts[verdict["id"], verdict["fits"]].append(row.query)
    changes: dict[str, Entry] = {}
    for (entry_id, fits), queries in texts.items():
        old = changes.get(entry_id) or live.entries[entry_id]
        changes[entry_id] = (
            with_phrasings(old, queries, queries) if fits else with_counter_examples(old, queries, are_learned=True)
        )
    return changes


def _undisputed(stored: StoredKb) -> list[tuple[CustomerQuery, Verdict]]:
    """A query whose reply was called wrong waits with that feedback, and a dismissed one stays out if asked again."""
    rows = read_verdicts(stored)
    disputed = {question_key(row.query) for row in read_customer_queries(stored, ("corrected", "unhelpful"))}
    disputed |= {question_key(row.query) for row, verdict in rows if verdict.get("is_dismissed")}
    return [one for one in rows if question_key(one[0].query) not in disputed]


def _teaching(live: KbState, rows: Iterable[tuple[CustomerQuery, Verdict]]) -> list[tuple[CustomerQuery, Verdict]]:
    """The latest verdict on each query, unless its entry is gone or the knowledge base has its own word on it."""
    latest = {question_key(row.query): (row, verdict) for row, verdict in rows}.values()
    stored = {question for question, _ in live.owners_of(row.query for row, _ in latest)}
    entries = {entry_id: live.entries.get(entry_id) for entry_id in {verdict["id"] for _, verdict in latest}}
    known = {key: set(map(question_key, one.counter_examples)) for key, one in entries.items() if one and one.enabled}
    return [
        (row, verdict)
        for row, verdict in latest
        if verdict["id"] in known and row.query not in stored and question_key(row.query) not in known[verdict["id"]]
    ]
