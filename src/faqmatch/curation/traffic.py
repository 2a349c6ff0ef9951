"""How much a knowledge base is asked, with what outcomes, and for which entries."""

import time
from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field

from faqmatch.kb.state import KbState
from faqmatch.store.counts import HOUR, read_entry_counts, read_outcome_counts
from faqmatch.store.kbs import KbStore


class Hour(BaseModel):
    time: datetime = Field(description="When it starts.")
    answer: int = 0
    suggest: int = 0
    none: int = 0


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
    since = time.time() - days * 24 * HOUR
    with store.reading(live.head.name) as stored:
        outcomes, answers = read_outcome_counts(stored, since), read_entry_counts(stored, since)
    by_hour: dict[int, dict[str, int]] = defaultdict(dict)
    for start, outcome, count in outcomes:
        by_hour[start][outcome] = count

    def use(entry_id: str) -> EntryUse:
        return EntryUse(id=entry_id, question=live.entries[entry_id].title, answered=answers.get(entry_id, 0))

    asked = sorted(answers.keys() & live.entries.keys(), key=lambda entry_id: (-answers[entry_id], entry_id))
    never = [entry_id for entry_id in live.sorted_ids if entry_id not in answers and live.entries[entry_id].enabled]
    return Traffic(
        hours=[Hour(time=start, **counts) for start, counts in by_hour.items()],
        most_asked=list(map(use, asked[:limit])),
        never_asked=list(map(use, never[:limit])),
        never_asked_total=len(never),
    )
