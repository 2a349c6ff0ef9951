"""Threads behind a bounded queue, so that the event loop never waits for a model or a database."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from faqmatch.errors import OverloadedError

_Result = TypeVar("_Result")


class Threads:
    """Only the event loop calls it."""

    def __init__(self, count: int, max_waiting: int) -> None:
        self._count = count
        self._max_waiting = max_waiting
        self._admitted = 0
        self._pool = ThreadPoolExecutor(count)

    def for_batches(self) -> "Threads":
        """Make a pool with a queue of its own and one thread fewer, which leaves a processor to single queries."""
        return Threads(max(1, self._count - 1), self._max_waiting)

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self._admitted >= self._count + self._max_waiting:
            raise OverloadedError("Too many queries are waiting.", "Try again in a second, or add replicas.")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    def run(self, work: Callable[[], _Result]) -> Awaitable[_Result]:
        return asyncio.get_running_loop().run_in_executor(self._pool, work)
