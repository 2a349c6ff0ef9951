"""What the worker processes of one replica share, so that they behave as one."""

import mmap
import multiprocessing
import os
import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

MOST_JOBS = 4

_KB_LOCKS = 256
_NUMBERS = 65_536


class Replica:
    """It is made before the workers are forked, and each then calls `join`.

    A worker that dies may hold a lock, so the others must not outlive it.
    """

    def __init__(self, workers: int = 1) -> None:
        self.workers = workers
        self.worker = 0
        self.pids = _shared_array("q", workers)
        locks: Any = multiprocessing.get_context("fork") if workers > 1 else threading
        self.jobs: threading.Semaphore = locks.BoundedSemaphore(MOST_JOBS)
        self.compaction: threading.Lock = locks.Lock()
        self.numbers = SharedNumbers(locks.Lock())
        self._kb_locks = [locks.RLock() for _ in range(_KB_LOCKS)] if workers > 1 else [nullcontext()]

    def join(self, worker: int) -> None:
        self.worker, self.pids[worker] = worker, os.getpid()

    def kb_lock(self, name: str) -> AbstractContextManager[object]:
        """Keeps the other workers out, so that one builds a snapshot and the rest find it in the cache."""
        lock: AbstractContextManager[object] = self._kb_locks[hash(name) % len(self._kb_locks)]
        return lock


class SharedNumbers:
    """A hash table of numbers, each of which starts at 0. Once it is full, new names share a number."""

    def __init__(self, lock: AbstractContextManager[object]) -> None:
        self._lock = lock
        self._hashes, self._values = _shared_array("q", _NUMBERS), _shared_array("d", _NUMBERS)

    def change(self, name: Hashable, function: Callable[[float], float]) -> float:
        """Store and return what the function makes of the number. No other change comes between."""
        hashed = hash(name) | 1  # Forked processes hash alike, and 0 marks a free slot.
        with self._lock:
            for step in range(_NUMBERS):
                if self._hashes[slot := (hashed + step) % _NUMBERS] in (0, hashed):
                    break
            self._hashes[slot] = hashed
            self._values[slot] = value = function(self._values[slot])
        return value

    def add(self, name: Hashable, amount: float) -> float:
        return self.change(name, lambda value: value + amount)


def _shared_array(kind: Any, length: int) -> Any:
    return memoryview(mmap.mmap(-1, 8 * length)).cast(kind)
