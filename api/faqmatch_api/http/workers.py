"""The threads that match, behind a bounded queue, so that the event loop never waits for a model."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from faqmatch.errors import OverloadedError

_Result = TypeVar("_Result")


class Workers:
    """Called from the event loop only."""

    def __init__(self, threads: int, max_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "match")
        self._room = threads + max_waiting

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self._room <= 0:
            raise OverloadedError("Too many queries are waiting.", "Try again in a second, or add replicas.")
        self._room -= 1
        try:
            yield
        finally:
            self._room += 1

    async def run(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._pool, work)
