"""The labelled queries that are stored with a knowledge base."""

from collections.abc import Container, Sequence

from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.kb.state import KbState
from faqmatch.limits import Limits
from faqmatch.store.kbs import KbStore
from faqmatch.store.queries import add_labelled, clear_labelled, labelled_queries_of, read_labelled
from faqmatch.text import question_key


def check(queries: Sequence[LabelledQuery], entry_ids: Container[str], limits: Limits) -> None:
    """A mistyped id would count as a wrong answer, and bend every figure."""
    for labelled in queries:
        limits.check_query(labelled.query)
        if unknown := [entry_id for entry_id in labelled.ids if entry_id not in entry_ids]:
            raise InvalidInputError(
                f"The query {labelled.query[:60]!r} names the entry {unknown[0]!r}, which the knowledge base lacks.",
                "Correct the id, or leave it empty if no entry fits. `faqmatch check FILE --json` shows the ids.",
                code="unknown_entry",
            )


def untaught(store: KbStore, live: KbState) -> list[LabelledQuery]:
    """Those that are no entry's phrasing or counter-example. The others cannot fail, so they would flatter a figure."""
    if not (stored := labelled_queries_of(store, live.head.name)):
        return []
    held = {question_key(text) for entry in live.entries.values() for text in entry.questions + entry.counter_examples}
    return [one for one in stored if question_key(one.query) not in held]


def add(store: KbStore, kb: str, queries: Sequence[LabelledQuery]) -> int:
    """Returns how many are stored now."""
    with store.writing(kb) as stored:
        add_labelled(stored, queries)
        return len(read_labelled(stored))


def clear(store: KbStore, kb: str) -> None:
    with store.writing(kb) as stored:
        clear_labelled(stored)
