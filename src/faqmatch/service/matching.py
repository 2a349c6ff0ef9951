"""The one call that matches. HTTP, other protocols, the command line and `Matcher` all come through here."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from faqmatch.limits import Limits
from faqmatch.matching.pipeline import match
from faqmatch.matching.ranking import Runtime
from faqmatch.results import MatchOptions, MatchRequest, MatchResult
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.corpus import RowSource


class Permission(Protocol):
    def check_kb(self, kb: str | None) -> None: ...


class Caller(NamedTuple):
    """Who asks. `lap` is told the name of each stage as it ends, and `record` counts the match as traffic."""

    access: Permission | None = None
    request_id: str | None = None
    record: bool = True
    lap: Callable[[str], object] = str
    may_ask_llm: bool = True
    now: float | None = None  # An admin may try another time than the present.


Recording = Callable[[str, MatchOptions, MatchResult], object]

_LOCAL = Caller()


class MatchService:
    """It is safe to call from many threads."""

    def __init__(
        self, snapshot_of: Callable[[str], Snapshot], limits: Limits, rows: RowSource, record: Recording | None = None
    ) -> None:
        self._snapshot_of = snapshot_of
        self._limits = limits
        self._rows = rows
        self._record = record

    def match(self, request: MatchRequest, caller: Caller = _LOCAL) -> MatchResult:
        self._limits.check_query(request.query)
        snapshot = self._admitted(request, caller)
        return self._match(snapshot, request.query, request, caller, caller.request_id or _new_id())

    def match_many(
        self, queries: Sequence[str], options: MatchOptions, caller: Caller = _LOCAL
    ) -> Iterator[MatchResult]:
        """The results come from one revision. Each is computed when it is taken, so a caller can stop early."""
        for query in queries:
            self._limits.check_query(query)
        snapshot, request_id = self._admitted(options, caller), caller.request_id or _new_id()
        return (self._match(snapshot, query, options, caller, f"{request_id}-{i}") for i, query in enumerate(queries))

    def _admitted(self, options: MatchOptions, caller: Caller) -> Snapshot:
        if caller.access:
            caller.access.check_kb(options.kb)
        if options.context and options.context.previous_query:
            self._limits.check_query(options.context.previous_query)
        self._limits.check_filters(options.filters)
        return self._snapshot_of(options.kb)

    def _match(self, snapshot: Snapshot, query: str, options: MatchOptions, caller: Caller, id: str) -> MatchResult:
        result = match(snapshot, query, options, Runtime(self._rows, caller.lap, id, caller.may_ask_llm, caller.now))
        if self._record and caller.record:
            self._record(query, options, result)
        return result


def _new_id() -> str:
    return os.urandom(16).hex()
