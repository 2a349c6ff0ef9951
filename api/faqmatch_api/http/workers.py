"""Threads behind a bounded queue, so that the event loop never waits for a model or a database."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from faqmatch.errors import OverloadedError

_Result = TypeVar("_Result")
_Job = tuple[Callable[[], Any], asyncio.Future[Any]]


class Workers:
    """Only the event loop calls it.

    Unlike the standard library's pool, it gives work to the thread that finished last. That thread tends to stay on
    the processor whose cache holds the model.
    """

    def __init__(self, threads: int, max_waiting: int) -> None:
        self._threads = threads
        self._max_waiting = max_waiting
        self._admitted = 0
        self._started = 0
        self._idle: list[SimpleQueue[_Job]] = []
        self._waiting: deque[_Job] = deque()
        self._lock = threading.Lock()

    def for_batches(self) -> "Workers":
        """Make a pool with a queue of its own and one thread fewer, which leaves a processor to single queries."""
        return Workers(max(1, self._threads - 1), self._max_waiting)

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self._admitted >= self._threads + self._max_waiting:
            raise OverloadedError("Too many queries are waiting.", "Try again in a second, or add replicas.")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, work: Callable[[], _Result]) -> _Result:
        future: asyncio.Future[_Result] = asyncio.get_running_loop().create_future()
        with self._lock:
            if self._idle:
                self._idle.pop().put((work, future))
            elif self._started < self._threads:
                self._started += 1
                inbox: SimpleQueue[_Job] = SimpleQueue()
                inbox.put((work, future))
                threading.Thread(target=self._serve, args=[inbox], name="worker", daemon=True).start()
            else:
                self._waiting.append((work, future))
        try:
            return await future
        finally:
            del future  # Its error refers to this frame, and such a cycle would keep the request in memory.

    def _serve(self, inbox: SimpleQueue[_Job]) -> None:
        while True:
            self._do(*inbox.get(), inbox)

    def _do(self, work: Callable[[], Any], future: asyncio.Future[Any], inbox: SimpleQueue[_Job]) -> None:
        result, error = None, None
        try:
            result = None if future.cancelled() else work()
        except BaseException as raised:
            error = raised
        with self._lock:
            if self._waiting:
                inbox.put(self._waiting.popleft())
            else:
                self._idle.append(inbox)
        with suppress(RuntimeError):  # The event loop has closed, as the service is stopping.
            future.get_loop().call_soon_threadsafe(_finish, future, result, error)
        del future, error  # The error refers to this frame too.


def _finish(future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
