"""The knowledge bases that are in memory. Past a budget, those that were used longest ago leave."""

import threading
from itertools import count
from typing import NamedTuple

from faqmatch.kb.state import KbState
from faqmatch.snapshot.files import memory_of
from faqmatch.snapshot.models import Models


class Evicted(NamedTuple):
    """The models stay loaded, so that the knowledge base can come back while the database is down."""

    kb_id: str
    revision: int
    models: Models | None


class LoadedKbs:
    """It is safe to use from many threads, and `use` takes no lock."""

    def __init__(self, budget_bytes: int, workers: int) -> None:
        self.evicted: dict[str, Evicted] = {}
        self._budget = budget_bytes
        self._workers = workers
        self._states: dict[str, KbState] = {}
        self._sizes: dict[str, int] = {}
        self._last_used: dict[str, int] = {}
        self._clock = count()
        self._changing = threading.Lock()

    def get(self, name: str) -> KbState | None:
        return self._states.get(name)

    def use(self, name: str) -> KbState | None:
        if state := self._states.get(name):
            self._last_used[name] = next(self._clock)
        return state

    def all(self) -> dict[str, KbState]:
        return self._states.copy()

    def put(self, state: KbState) -> None:
        """The given one stays even if it alone is over the budget."""
        name, built = state.head.name, state.built
        parts = [built.base, built.delta] if built else [state.entries.table]
        size = sum(memory_of(part, self._workers) for part in parts if part)
        with self._changing:
            if name not in self._states:
                self._last_used[name] = next(self._clock)
            self._states[name], self._sizes[name] = state, size
            self.evicted.pop(name, None)
            while sum(self._sizes.values()) > self._budget and len(self._states) > 1:
                oldest = self._states[min(self._states.keys() - {name}, key=self._last_used.__getitem__)]
                head, models = oldest.head, oldest.built.models if oldest.built else None
                self.evicted[head.name] = Evicted(head.id, head.revision, models)
                del self._states[head.name], self._sizes[head.name]

    def remove(self, name: str) -> None:
        with self._changing:
            for by_name in (self._states, self._sizes, self._last_used, self.evicted):
                by_name.pop(name, None)
