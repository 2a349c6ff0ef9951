"""Forks the workers, hands each new connection to the next of them, and stops them together.

Uvicorn's own supervisor starts fresh interpreters, which share no model, and lets them race for connections, so that
one often gets all of a client's pool.
"""

import logging
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from itertools import count
from math import inf
from time import monotonic

from faqmatch_api.http.server import listen
from faqmatch_api.http.workers import CONNECTION, LISTENING, QUESTION, Worker

_log = logging.getLogger(__name__)

_SIGNALS = signal.SIGINT, signal.SIGTERM
_TICK_SECONDS = 0.05


class Supervisor:
    """With no listener, its children do some work and end."""

    def __init__(self, listener: socket.socket | None = None, drain_seconds: int = 0) -> None:
        self._listener = listener
        self._drain_seconds = drain_seconds
        self._lines: list[socket.socket] = []
        self._running: dict[socket.socket, int] = {}
        self._ready = 0
        self._turns = count()
        self._closes_at = inf
        self._has_failed = False

    def fork(self, workers: int) -> Worker | None:
        """Each child gets its worker. The parent gets None once they have ended, or exits on a failure or a signal."""
        for number in range(workers):
            ours, theirs = socket.socketpair()
            self._lines.append(ours)
            if not (pid := os.fork()):
                for inherited in filter(None, [*self._lines, self._listener]):
                    inherited.close()
                return Worker(number, workers, theirs)
            theirs.close()
            self._running[ours] = pid
        before = {number: signal.signal(number, self._stop) for number in _SIGNALS}
        while self._running:
            self._step()
        if self._closes_at < inf:
            sys.exit(int(self._has_failed))
        for number, handler in before.items():
            signal.signal(number, handler)
        return None

    def _step(self) -> None:
        if self._listener and monotonic() >= self._closes_at:
            self._listener.close()
            self._listener = None
        listeners = [self._listener] if self._listener and self._ready == len(self._lines) else []
        for readable in select.select([*self._running, *listeners], [], [], _TICK_SECONDS)[0]:
            if readable in listeners:
                self._accept(readable)
            else:
                self._read(readable)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as client:
            socket.send_fds(self._lines[next(self._turns) % len(self._lines)], [CONNECTION], [client.fileno()])

    def _read(self, line: socket.socket) -> None:
        try:
            message, descriptors, _, _ = socket.recv_fds(line, 1, 1)
        except ConnectionError:
            message = b""
        if not message:
            self._reap(line)
        elif descriptors:
            with suppress(OSError), socket.socket(fileno=descriptors[0]):
                socket.send_fds(self._lines[message[0]], [QUESTION], descriptors)
        else:
            self._ready += 1
            if self._listener and self._ready == len(self._lines):
                listen(self._listener)
                self._listener.setblocking(False)
                self._lines[0].send(LISTENING)

    def _reap(self, line: socket.socket) -> None:
        status = os.waitstatus_to_exitcode(os.waitpid(self._running.pop(line), 0)[1])
        if status not in (0, -signal.SIGTERM):
            if status < 0 and not self._has_failed:  # After the first failure, the signal is this process's own.
                _log.error("A worker was ended by %s, so the replica stops.", signal.Signals(-status).name)
            self._has_failed = True
            # It may have held a lock that the others would wait for without end.
            self._closes_at = 0
            self._signal_all(signal.SIGKILL)
        elif self._closes_at == inf and (self._listener or status):
            self._stop()

    def _stop(self, *_: object) -> None:
        """A second signal ends the workers at once."""
        self._signal_all(signal.SIGTERM if self._closes_at == inf else signal.SIGKILL)
        self._closes_at = min(self._closes_at, monotonic() + self._drain_seconds)

    def _signal_all(self, number: int) -> None:
        for pid in self._running.values():
            os.kill(pid, number)
