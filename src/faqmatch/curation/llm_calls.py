"""How often a knowledge base asks the LLM in doubt, and what that costs."""

from datetime import UTC, date, datetime
from typing import get_args

from pydantic import BaseModel, Field

from faqmatch.results import Outcome
from faqmatch.store.counts import HOUR, read_outcome_counts
from faqmatch.store.kbs import KbStore
from faqmatch.store.llm_usage import DAY, LlmUsage, today


class Calls(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int


class CallsOfDay(Calls):
    day: date


class LlmCalls(Calls):
    queries: int = Field(description="The traffic of the same days.")
    share: float | None = Field(description="Calls for each query. Those of trials and evaluations count too.")
    calls_today: int
    calls_per_day: int = Field(description="The budget.")
    days: list[CallsOfDay] = Field(description="In UTC, the oldest first. Those without a call are left out.")


def read_llm_calls(store: KbStore, usage: LlmUsage, kb: str, days: int) -> LlmCalls:
    first = today() - days + 1
    with store.reading(kb) as stored:
        head, outcomes = stored.head, read_outcome_counts(stored, first * DAY - HOUR)
    queries = sum(count for start, kind, count in outcomes if start >= first * DAY and kind in get_args(Outcome))
    rows = usage.days(head.id, first)
    sums = {name: sum(getattr(row, name) for row in rows) for name in Calls.model_fields}
    return LlmCalls(
        **sums,
        queries=queries,
        share=sums["calls"] / queries if queries else None,
        calls_today=sum(row.calls for row in rows if row.day == today()),
        calls_per_day=head.settings.llm_calls_per_day,
        days=[CallsOfDay(**row._asdict() | {"day": datetime.fromtimestamp(row.day * DAY, UTC).date()}) for row in rows],
    )
