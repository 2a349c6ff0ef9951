"""How much a knowledge base is asked, with what outcomes, and for which entries."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, Field

from faqmatch.kb.state import KbState
from faqmatch.store.counts import read_entry_counts, read_outcome_counts, start_of_period
from faqmatch.store.kbs import KbStore


class Hour(BaseModel):
    time: datetime = Field(description="When it starts.")
    answer: int = 0
    suggest: int = 0
    none: int = 0
    handed_over: int = Field(0, description="Those of the three that asked for a person, or said that it did not help.")


class EntryUse(BaseModel):
    id: str
    question: str
    answered: int


class Traffic(BaseModel):
    hours: list[Hour] = Field(description="The oldest first. Those without a query are left out.")
    most_asked: list[EntryUse] = Field(description="The entries most often given as the answer.")
    never_asked: list[EntryUse] = Field(description="Enabled entries that were never the answer, by id.")
    never_asked_total: int


def read_traffic(store: KbStore, live: KbState, days: int, limit: int) -> Traffic:
    since = start_of_period(days)
    with store.reading(live.head.name) as stored:
        outcomes, answers = read_outcome_counts(stored, since), read_entry_counts(stored, since)

    def use(entry_id: str) -> EntryUse:
        return EntryUse(id=entry_id, question=live.entries[entry_id].title, answered=answers[entry_id])

    asked = sorted(answers.keys() & live.entries.keys(), key=lambda entry_id: (-answers[entry_id], entry_id))
    never = [entry_id for entry_id in live.sorted_ids if entry_id not in answers and live.entries[entry_id].enabled]
    return Traffic(
        hours=hours_of(outcomes),
        most_asked=list(map(use, asked[:limit])),
        never_asked=list(map(use, never[:limit])),
        never_asked_total=len(never),
    )


def hours_of(outcomes: Iterable[tuple[int, str, int]]) -> list[Hour]:
    by_hour: dict[int, dict[str, int]] = defaultdict(dict)
    for start, outcome, count in outcomes:
        by_hour[start][outcome] = count
    return [Hour(time=start, **counts) for start, counts in by_hour.items()]
