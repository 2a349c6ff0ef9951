"""Takes note of matches in memory, and writes them in batches from a thread of its own."""

import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from faqmatch.curation.inbox import encode_queries
from faqmatch.curation.verdicts import verdict_of
from faqmatch.entries import AskedQuery
from faqmatch.errors import NotFoundError, UnavailableError
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.language.masking import masked
from faqmatch.language.questions import points_back
from faqmatch.language.words import analyser_for
from faqmatch.results import CONTEXT_REASONS, SMALL_TALK_REASONS, MatchOptions, MatchResult
from faqmatch.store.counts import add_counts, expire_counts
from faqmatch.store.customer_queries import (
    CustomerQuery,
    Verdict,
    expire_customer_queries,
    put_customer_queries,
)
from faqmatch.store.write_behind import WriteBehind

_EXPIRY_SECONDS = 600
_MOST_WAITING = 10_000


class _Noted(NamedTuple):
    kb: str
    kb_id: str
    request_id: str
    time: float
    outcome: str
    answered_id: str | None
    confidence: float | None
    is_handed_over: bool
    is_settled: bool
    asked: AskedQuery | None
    verdict: Verdict | None

    def row(self, *, keeps_text: bool) -> CustomerQuery:
        row = CustomerQuery(self.request_id, self.time, "settled", "", self.answered_id)
        if not (keeps_text and self.asked):
            return row
        row = with_text(row, self.asked)._replace(confidence=self.confidence)
        row = row._replace(verdict=self.verdict) if row.can_wait_in_inbox else row
        return row._replace(kind="unanswered") if row.can_wait_in_inbox and not self.is_settled else row


class Recorder(WriteBehind):
    """While the database is down, the newest notes wait for it and the older ones are dropped."""

    def __init__(self, kbs: KnowledgeBases) -> None:
        super().__init__("queries")
        self._kbs = kbs
        self._noted: deque[_Noted] = deque(maxlen=_MOST_WAITING)
        self._unwritten: list[_Noted] = []
        self._unencoded: deque[tuple[str, list[CustomerQuery]]] = deque(maxlen=_MOST_WAITING)
        self._expiry_due = time.monotonic()

    def note(self, query: str, options: MatchOptions, result: MatchResult) -> None:
        """It never waits and never fails."""
        if (state := self._kbs.loaded.get(result.kb)) is None:
            return
        head, answer, asked = state.head, result.match, None
        if head.settings.keep_queries:
            is_follow_up = options.context and _is_follow_up(query, result, head.settings.language)
            context = options.context if is_follow_up else None
            asked = AskedQuery(
                query, filters=options.filters, include_untagged=options.include_untagged, context=context
            )
        are_parts_answered = bool(result.parts) and all(part.match for part in result.parts)
        noted = _Noted(
            head.name,
            head.id,
            result.request_id,
            time.time(),
            result.outcome,
            answer.id if answer else None,
            answer.confidence if answer else None,
            is_handed_over=result.wants_person or result.reason == "not_helpful",
            is_settled=bool(answer) or are_parts_answered or result.reason in SMALL_TALK_REASONS,
            asked=asked,
            verdict=verdict_of(result),
        )
        self._noted.append(noted)

    def flush(self) -> None:
        """Write what this instance has noted so far."""
        with self._writing:
            waiting = self._unwritten + [self._noted.popleft() for _ in range(len(self._noted))]
            self._unwritten, by_kb = [], defaultdict(list)
            for noted in waiting[-_MOST_WAITING:]:
                by_kb[noted.kb].append(noted)
            try:
                for name in list(by_kb):
                    self._write(name, by_kb[name])
                    del by_kb[name]
            except UnavailableError:
                self._unwritten = [noted for own in by_kb.values() for noted in own]
                raise

    def _write(self, name: str, notes: list[_Noted]) -> None:
        store = self._kbs.store
        with suppress(NotFoundError), store.writing(name) as stored:
            own = [noted for noted in notes if noted.kb_id == stored.head.id]  # A deleted KB may have had this name.
            add_counts(store.database, stored, own)
            keeps_text = stored.head.settings.keep_queries  # It may have been turned off since they were noted.
            rows = [noted.row(keeps_text=keeps_text) for noted in own]
            put_customer_queries(store.database, stored, rows)
            self._unencoded.append((name, [row for row in rows if row.kind == "unanswered"]))

    def _encode_unanswered(self) -> None:
        """The inbox groups queries by their vectors, and its first reader would wait seconds for thousands of them."""
        for name, rows in [self._unencoded.popleft() for _ in range(len(self._unencoded))]:
            if (live := self._kbs.loaded.get(name)) and not self._stopping.is_set():
                with suppress(NotFoundError):
                    encode_queries(self._kbs.store, live, rows)

    def _write_due(self) -> None:
        self.flush()
        self._encode_unanswered()
        if time.monotonic() >= self._expiry_due and not self._stopping.is_set():
            expire_customer_queries(self._kbs.store.database)
            expire_counts(self._kbs.store.database)
            self._expiry_due = time.monotonic() + _EXPIRY_SECONDS


def with_text(row: CustomerQuery, asked: AskedQuery) -> CustomerQuery:
    """The row with the query and its options. All that a customer wrote is masked."""
    options = asked.options
    if previous := options.get("context", {}).get("previous_query"):
        options["context"]["previous_query"] = masked(previous)
    return row._replace(query=masked(asked.query), options=options)


def _is_follow_up(query: str, result: MatchResult, language: str) -> bool:
    analyser = analyser_for(language)
    is_fragment = result.match is None and len(analyser.stems(query)) <= 1
    return result.reason in CONTEXT_REASONS or is_fragment or points_back(query, analyser)
