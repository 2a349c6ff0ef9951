"""How a knowledge base did in a period, against the period before."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice

from pydantic import BaseModel, Field

from faqmatch.curation.inbox import TROUBLED, by_audience, is_answered, troubled_groups
from faqmatch.curation.review import Measured, measured
from faqmatch.curation.traffic import Hour, hours_of
from faqmatch.kb.state import KbState
from faqmatch.store.counts import (
    HANDED_OVER,
    read_entry_counts,
    read_outcome_counts,
    read_votes,
    start_of_period,
)
from faqmatch.store.customer_queries import CustomerQuery, read_customer_queries
from faqmatch.store.kbs import KbStore
from faqmatch.store.reviews import ReviewedAnswer, read_reviewed

_LISTED = 10
_EXAMPLES = 3
_GROUPS_TRIED = 50


class Period(BaseModel):
    """The shares are of `questions`, and null if there were none. The first three add up to 1."""

    start: datetime
    end: datetime
    questions: int
    answered: float | None
    suggested: float | None
    unanswered: float | None
    handed_over: float | None = Field(description="The customer asked for a person, or said that a reply did not help.")
    quality: Measured = Field(description="From the review of this period's answers.")


class Gap(BaseModel):
    count: int = Field(description="How often it was asked.")
    queries: list[str] = Field(description="A few of its wordings, the most central first.")


class VotedEntry(BaseModel):
    id: str
    question: str
    answered: int
    helpful: int
    unhelpful: int


class Report(BaseModel):
    kb: str
    days: int
    current: Period
    previous: Period
    hours: list[Hour] = Field(description="Those of the current period that had a query, the oldest first.")
    helpful: int = Field(description="The votes for a reply in the current period.")
    unhelpful: int
    gaps: list[Gap] = Field(description="The subjects most asked that still lack an answer. They need `keep_queries`.")
    voted_down: list[VotedEntry]
    keep_queries: bool


def read_report(store: KbStore, live: KbState, days: int) -> Report:
    start, earlier = start_of_period(days), start_of_period(2 * days)
    with store.reading(live.head.name) as stored:
        outcomes, verdicts = read_outcome_counts(stored, earlier), read_reviewed(stored, earlier)
        answered = read_entry_counts(stored, start)
        up, down = (read_votes(stored, start, helpful=helpful) for helpful in (True, False))
        rows = read_customer_queries(stored, (*TROUBLED, "dismissed"))
    worst = sorted(down.keys() & live.entries.keys(), key=lambda one: (-down[one], up[one], one))[:_LISTED]
    recent = [row for row in rows if row.time >= start or row.kind == "dismissed"]
    return Report(
        kb=live.head.name,
        days=days,
        current=_period(start, time.time(), outcomes, verdicts),
        previous=_period(earlier, start, outcomes, verdicts),
        hours=hours_of(one for one in outcomes if one[0] >= start),
        helpful=up.total(),
        unhelpful=down.total(),
        gaps=sorted(islice(_gaps(store, live, recent), _LISTED), key=lambda gap: -gap.count),
        voted_down=[
            VotedEntry(
                id=one, question=live.entries[one].title, answered=answered[one], helpful=up[one], unhelpful=down[one]
            )
            for one in worst
        ],
        keep_queries=live.head.settings.keep_queries,
    )


def _period(
    start: float, end: float, outcomes: Sequence[tuple[int, str, int]], verdicts: Sequence[ReviewedAnswer]
) -> Period:
    counts = Counter[str]()
    for hour, outcome, count in outcomes:
        counts[outcome] += count if start <= hour < end else 0
    questions = counts["answer"] + counts["suggest"] + counts["none"]
    names = {"answered": "answer", "suggested": "suggest", "unanswered": "none", "handed_over": HANDED_OVER}
    return Period(
        start=start,
        end=end,
        questions=questions,
        **{name: counts[outcome] / questions if questions else None for name, outcome in names.items()},
        quality=measured([verdict for verdict in verdicts if start <= verdict.time < end]),
    )


def _gaps(store: KbStore, live: KbState, rows: Sequence[CustomerQuery]) -> Iterator[Gap]:
    """The largest first. A subject is no gap once it gets an answer, or if feedback names its entry."""
    lacking = [row for row in rows if row.kind == "dismissed" or _fits_no_entry(row)]
    groups = sorted(troubled_groups(store, live, lacking), key=lambda group: -sum(map(len, group)))
    for group in groups[:_GROUPS_TRIED]:
        still = [
            own
            for own in by_audience(chain(*group))
            if any(row.answered_id for row in own) or not is_answered(live, own[0].asked)
        ]
        if still:
            yield Gap(count=sum(map(len, still)), queries=[wording[0].query for wording in group[:_EXAMPLES]])


def _fits_no_entry(row: CustomerQuery) -> bool:
    return row.right_id is None and (row.kind == "corrected" or row.answered_id is None)
