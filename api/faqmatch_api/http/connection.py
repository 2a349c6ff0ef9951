"""One HTTP/1.1 connection: uvicorn's, with limits on what a client can do before the application sees a request."""

import asyncio
from time import monotonic
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from faqmatch.limits import Limits


class _JoinedWrites:
    """Stands in for one response's transport, to send the header and the body in one system call instead of two."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self.is_closing = transport.is_closing
        self._transport = transport
        self._loop = loop
        self._pending = b""

    def write(self, data: bytes) -> None:
        if self._pending:
            self._flush(data)
        else:
            self._pending = data
            self._loop.call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self, more: bytes = b"") -> None:
        if self._pending and not self.is_closing():
            self._transport.write(self._pending + more)
        self._pending = b""


class Connection(HttpToolsProtocol):
    """The application finds `has_left` in the request's state, and may call it from any thread."""

    def __init__(self, limits: Limits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._is_lost = False
        self._is_in_header = True
        self._header_bytes = 0
        self._unfinished_since: float | None = monotonic()  # None between two requests.
        self._unsent = 0, monotonic()
        self.app_state = {**self.app_state, "has_left": lambda: self._is_lost}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self._limits.connections:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_lost = True
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._unfinished_since = self._unfinished_since or monotonic()
        self._header_bytes += len(data) * self._is_in_header
        try:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self._decline_upgrade(data[upgrade.args[0] :])
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.send_400_response("The request is not valid HTTP/1.1.")
        if self._header_bytes > self._limits.header_bytes:
            self.send_400_response("The header is larger than FAQMATCH_MAX_HEADER_BYTES.")

    def on_message_begin(self) -> None:
        self._unfinished_since = self._unfinished_since or monotonic()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._is_in_header, self._header_bytes = False, 0
            super().on_headers_complete()
            self.cycle.transport = _JoinedWrites(self.transport, self.loop)  # type: ignore[assignment]

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._is_in_header, self._unfinished_since = True, None
            super().on_message_complete()

    def close_if_stalled(self, now: float) -> None:
        """Close the connection if its request is overdue, or if its client has stopped reading the response.

        The body of a request that is being served is timed by the gate instead, which can explain the refusal.
        """
        unsent = self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent[0]:
            self._unsent = unsent, now
        since = self._unsent[1] if self._is_serving() else min(self._unsent[1], self._unfinished_since or now)
        if now - since > self._limits.stall_seconds:
            self.transport.abort()

    def _is_serving(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _make_room(self) -> None:
        """Close the connection that has owed its request for longest, so that slow senders cannot lock others out."""
        now = monotonic()
        connections = (one for one in self.connections if isinstance(one, Connection))
        slowest = min(connections, key=lambda one: one._unfinished_since or now)
        self.connections.discard(slowest)
        slowest.transport.abort()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Parse the request again without its `Upgrade` header, because the parser has skipped its body.

        Java's HttpClient and `curl --http2` offer such an upgrade to HTTP/2, and go on in HTTP/1.1 if it is ignored.
        """
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.feed_data(b"\r\n".join([start, *headers, b"", rest]))
