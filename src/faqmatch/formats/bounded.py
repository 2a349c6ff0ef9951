"""The bound on reading: a parser runs in a child process, which is ended when it takes too much memory or time.

A child is kept for a while and reused, so that only the first of several files waits for one to start.
"""

import os
import pickle
import re
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from faqmatch.errors import FaqmatchError, TooLargeError
from faqmatch.formats.problems import damaged, too_deep
from faqmatch.limits import MEGABYTE, Limits, setting_name

_Result = TypeVar("_Result")
CheckCancelled = Callable[[], object]  # It raises an error when nobody waits for the result any more.

_SMALL_BYTES = 64 * 1024
_PACKED_OR_MARKUP = re.compile(rb"\APK|%PDF-|<|&(?:lt|#)|\\[ux]")
_FULL_SHARE_BYTES = 16 * MEGABYTE  # A file of this size may use all that the limits allow.
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 30
_IDLE_BYTES = 150 * MEGABYTE

_running = threading.Semaphore(4)
_idle: SimpleQueue["_Child"] = SimpleQueue()


def not_cancelled() -> None:
    pass


def run_bounded(
    parse: Callable[[], _Result], files: Sequence[bytes], limits: Limits, check_cancelled: CheckCancelled
) -> _Result:
    """Call `parse`, which reads `files` and can be pickled. A little plain text cannot swell, and is read here."""
    size = sum(map(len, files))
    if size <= _SMALL_BYTES and not any(map(_PACKED_OR_MARKUP.search, files)):
        return _within_depth(parse)
    while not _running.acquire(timeout=_POLL_SECONDS):
        check_cancelled()
    try:
        child = _Child.take()
        try:
            result, error = child.call(parse, size / _FULL_SHARE_BYTES, limits, check_cancelled)
        except BaseException:
            child.end()
            raise
        child.rest()
    finally:
        _running.release()
    if error:
        # Our errors take other arguments than the `args` that pickle would call them with.
        kind, arguments, attributes = error
        rebuilt = kind.__new__(kind, *arguments)
        vars(rebuilt).update(attributes)
        raise rebuilt
    return result  # type: ignore[no-any-return]


class _Child:
    def __init__(self) -> None:
        import psutil

        # In a session of its own it does not get the Ctrl+C that is meant for the parent.
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._parent = os.getpid()
        self._timer = threading.Timer(_IDLE_SECONDS, self._expire)
        self._is_free = threading.Lock()  # Whoever takes it, the timer or a reader, has the resting child.

    @classmethod
    def take(cls) -> "_Child":
        with suppress(Empty):
            while child := _idle.get_nowait():
                if child._parent == os.getpid() and child._is_free.acquire(blocking=False):
                    child._timer.cancel()
                    if child._process.poll() is None:
                        return child
                    child.end()
        child = cls()
        child._is_free.acquire()
        return child

    def call(self, parse: Callable[[], object], share: float, limits: Limits, check_cancelled: CheckCancelled) -> Any:
        memory = int(limits.reading_bytes * min(1, 1 / 8 + share))
        seconds = limits.reading_seconds * min(1, 1 / 30 + share)
        replies: list[bytes] = []
        start, _ = self._usage()
        exchange = threading.Thread(target=self._exchange, args=[pickle.dumps(parse), replies], daemon=True)
        exchange.start()
        while exchange.is_alive():
            check_cancelled()
            used_seconds, used_bytes = self._usage()
            if used_bytes > memory:
                raise _past_the_bound(f"{memory // MEGABYTE:,} MB of memory", "reading_bytes")
            if used_seconds - start > seconds:
                raise _past_the_bound(f"{seconds:.0f} seconds", "reading_seconds")
            exchange.join(_POLL_SECONDS)
        if not replies:
            raise damaged("The file stopped the program that reads it, so it is damaged or needs too much memory.")
        return pickle.loads(replies.pop())

    def rest(self) -> None:
        if self._usage()[1] > _IDLE_BYTES:
            self.end()
            return
        self._timer = threading.Timer(_IDLE_SECONDS, self._expire)
        self._timer.daemon = True
        self._timer.start()
        self._is_free.release()
        _idle.put(self)

    def end(self) -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        for pipe in self._process.stdin, self._process.stdout:
            with suppress(OSError):
                pipe.close()

    def _expire(self) -> None:
        if self._is_free.acquire(blocking=False):
            self.end()

    def _exchange(self, request: bytes, replies: list[bytes]) -> None:
        with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):  # The child has ended.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            replies.append(pickle.load(self._process.stdout))

    def _usage(self) -> tuple[float, int]:
        """Processor time is counted rather than the clock's, so that a busy machine refuses no file."""
        import psutil

        try:
            return sum(self._process.cpu_times()[:2]), self._process.memory_info().rss
        except psutil.NoSuchProcess:
            return 0, 0


def serve() -> None:
    """Answer the parent's requests. Its end closes the pipe, and that ends the child even in the middle of a file."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get into a reply.
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        pickle.dump(pickle.dumps(_outcome(pickle.loads(requests.get()))), replies)
        replies.flush()


def _outcome(parse: Callable[[], object]) -> tuple[object, object]:
    try:
        return _within_depth(parse), None
    except FaqmatchError as error:
        return None, (type(error), error.args, vars(error))
    except Exception:
        return None, (RuntimeError, (traceback.format_exc(),), {})


def _within_depth(parse: Callable[[], _Result]) -> _Result:
    try:
        return parse()
    except RecursionError as error:
        raise too_deep() from error


def _past_the_bound(amount: str, limit: str) -> TooLargeError:
    cause = f"Reading the file takes more than the {amount} that a file of its size may use."
    return TooLargeError(cause, f"Save it again as CSV or Markdown, or split it. Or raise {setting_name(limit)}.")
