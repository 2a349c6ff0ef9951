"""One HTTP/1.1 connection: uvicorn's, with limits on what a client can do before the application sees a request."""

import asyncio
from math import inf
from time import monotonic
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from faqmatch.limits import Limits, setting_name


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


class _PastLimitError(Exception):
    """Stops the parser. Its argument names the field of `Limits`."""


class Connection(HttpToolsProtocol):
    """A request's state has `has_left()`, which any thread may call, and `under_way`, the process's requests."""

    def __init__(self, limits: Limits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._framing_bytes = 0  # What has arrived of a header, a trailer or the line before a chunk.
        self._heard_at = monotonic()
        self._unfinished_since: float | None = self._heard_at  # None between two requests.
        self._unsent = 0, self._heard_at

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {"has_left": transport.is_closing, "under_way": self.tasks}
        if len(self.connections) > self._limits.connections:
            self._make_room()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._heard_at = monotonic()
        self._unfinished_since = self._unfinished_since or self._heard_at
        self._framing_bytes += len(data)
        try:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self._decline_upgrade(data[upgrade.args[0] :])
            self._check("header_bytes", self._framing_bytes)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade, _PastLimitError) as error:
            self._refuse(error.__context__ if isinstance(error, httptools.HttpParserCallbackError) else error)

    def on_message_begin(self) -> None:
        self._unfinished_since = self._unfinished_since or self._heard_at
        self._check("pipelined_requests", len(self.pipeline))
        super().on_message_begin()

    def on_header(self, name: bytes, value: bytes) -> None:
        super().on_header(name, value)
        self._check("header_fields", len(self.headers))

    def on_headers_complete(self) -> None:
        if self._framing_bytes > self._limits.header_bytes:  # The same read may have held some of the body.
            self._check("header_bytes", len(self.url) + sum(len(name + value) for name, value in self.headers))
        if not self.parser.should_upgrade():
            self._framing_bytes = 0
            super().on_headers_complete()
            self.cycle.transport = _JoinedWrites(self.transport, self.loop)  # type: ignore[assignment]

    def on_body(self, body: bytes) -> None:
        self._framing_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._framing_bytes, self._unfinished_since = 0, None
            super().on_message_complete()
            # A large body pauses the reading, and a connection that is not read never learns that its caller has left.
            if not self.pipeline:
                self.flow.resume_reading()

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

    def _check(self, limit: str, count: int) -> None:
        if count > getattr(self._limits, limit):
            raise _PastLimitError(limit)

    def _refuse(self, error: BaseException | None) -> None:
        if self.pipeline:  # The client would take a response for that of an earlier request.
            self.transport.abort()
        elif isinstance(error, _PastLimitError):
            self.send_400_response(f"The request is past the limit {setting_name(error.args[0])}.")
        else:
            self.send_400_response("The request is not valid HTTP/1.1.")

    def _make_room(self) -> None:
        """Close the connection that has waited longest for its client, so that slow or idle ones lock nobody out."""
        connections = (one for one in self.connections if isinstance(one, Connection))
        slowest = min(connections, key=Connection._waiting_since)
        self.connections.discard(slowest)
        slowest.transport.abort()

    def _waiting_since(self) -> float:
        return self._unfinished_since or (inf if self._is_serving() else self._heard_at)

    def _decline_upgrade(self, rest: bytes) -> None:
        """Parse the request again without its `Upgrade` header, because the parser has skipped its body.

        Java's HttpClient and `curl --http2` offer such an upgrade to HTTP/2, and go on in HTTP/1.1 if it is ignored.
        """
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.feed_data(b"\r\n".join([start, *headers, b"", rest]))
