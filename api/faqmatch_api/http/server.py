"""Running the application on a port, until a signal drains it."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from types import FrameType

import uvicorn
from fastapi import FastAPI

from faqmatch.errors import InvalidInputError
from faqmatch.limits import setting_name
from faqmatch.service.service import Service
from faqmatch_api.http.connection import Connection
from faqmatch_api.http.workers import Worker

_log = logging.getLogger(__name__)

_BACKLOG = 2_048
_GRACE_SECONDS = 20
_OTHER_FILES = 8_000  # Each loaded knowledge base and each upload holds a file open.
_TICKS_A_SECOND = 10


class Server(uvicorn.Server):
    """After SIGTERM it fails /readyz, serves on for `drain_seconds`, and then finishes what is under way."""

    def __init__(self, app: FastAPI, drain_seconds: int, keep_alive_seconds: int) -> None:
        self._state = app.state
        self._service: Service = app.state.service
        self._worker: Worker | None = app.state.worker
        config = uvicorn.Config(
            app,
            http=partial(Connection, self._service.limits),  # type: ignore[arg-type]
            backlog=_BACKLOG,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=keep_alive_seconds,
            timeout_lame_duck=drain_seconds,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)

    def serve_on(self, listener: socket.socket, announce: Callable[[], None]) -> None:
        """A worker leaves the listening to its supervisor."""
        self._announce = announce
        if not self._worker:
            listen(listener)
            announce()
        self.run([] if self._worker else [listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._worker:
            protocol = partial(
                Connection, self._service.limits, config=self.config, server_state=self.server_state, app_state={}
            )
            self._worker.serve(self._state, protocol, self._announce)

    async def on_tick(self, counter: int) -> bool:
        """One sweep a second finds the stalled connections, so that no request pays for a timer of its own."""
        if counter % _TICKS_A_SECOND == 0:
            now = monotonic()
            for connection in list(self.server_state.connections):
                if isinstance(connection, Connection):
                    connection.close_if_stalled(now)
        return await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn's own handler raises the signal again at the end, which makes a clean stop look like a crash."""
        self._service.is_ready = False
        # A worker may get one signal twice, from a terminal and from its supervisor, which heeds a real second one.
        self.force_exit, self.should_exit = self.should_exit and not self._worker, True


def reserve(host: str, port: int) -> socket.socket:
    """Take the port before the slow start, so that a taken one is found at once. It refuses callers until served.

    The host "::" stands for every address of IPv4 and, where the system has it, of IPv6.
    """
    if host == "::" and not socket.has_dualstack_ipv6():
        host = "0.0.0.0"
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        reserved = socket.socket(family, kind, protocol)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if host == "::":
            reserved.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        reserved.bind(address)
    except (OSError, UnicodeError) as error:
        raise _cannot_listen(host, port, error) from error
    return reserved


def listen(reserved: socket.socket) -> None:
    try:
        reserved.listen(_BACKLOG)
    except OSError as error:  # Another instance has taken the port during the start.
        raise _cannot_listen(reserved.getsockname()[0], reserved.getsockname()[1], error) from error


def allow_open_files(connections: int) -> None:
    """Many systems start a process with 1,024, so the limit on connections would never be reached."""
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS has a ceiling of its own.
        from resource import RLIM_INFINITY, RLIMIT_NOFILE, getrlimit, setrlimit

        soft, hard = getrlimit(RLIMIT_NOFILE)
        most = connections + _OTHER_FILES if hard == RLIM_INFINITY else min(hard, connections + _OTHER_FILES)
        setrlimit(RLIMIT_NOFILE, (max(soft, most), hard))
        if most <= connections:
            _log.warning("The system allows %d open files. Raise that, or lower %s.", hard, setting_name("connections"))


def _cannot_listen(host: str, port: int, error: Exception) -> InvalidInputError:
    return InvalidInputError(
        f"Port {port} on {host} cannot be used: {getattr(error, 'strerror', error)}.",
        "Stop what is using it, or choose another with --port or --host.",
    )
