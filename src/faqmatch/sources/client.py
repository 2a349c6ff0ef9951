"""The HTTP client of sources. It reaches only allowed addresses, waits when it is asked to, and keeps to the limits."""

import asyncio
import socket
import time
import zlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any, NamedTuple

import httpcore
import httpx

from faqmatch.errors import TooLargeError
from faqmatch.limits import Limits
from faqmatch.retry_after import retry_after
from faqmatch.sources.access import Access, parse_address
from faqmatch.sources.listing import SourceUnavailableError, check_size

AGENT = "faqmatch"

_REQUEST_SECONDS = 60
_LONGEST_RETRY_AFTER = 86_400
_CONNECT_SECONDS = 10
_LONGEST_WAIT = 60  # A longer one is left to the next sync.
_ATTEMPTS = 3
_REDIRECTS = 10
_BROKEN = (OSError, zlib.error, httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException)


class Response(NamedTuple):
    url: httpx.URL  # This is the address after any redirects.
    status: int
    headers: httpx.Headers
    body: bytes


class _GuardedNetwork(httpcore.AnyIOBackend):
    """Connects to the very addresses that it checked, so that a second answer of DNS cannot lead elsewhere."""

    def __init__(self, access: Access) -> None:
        self._access = access

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.AsyncNetworkStream:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(one[4][0]) for one in found))
        for address in addresses:
            self._access.check_address(host, port, ip_address(address))
        for address in addresses[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await super().connect_tcp(address, port, _CONNECT_SECONDS)
        return await super().connect_tcp(addresses[-1], port, _CONNECT_SECONDS)


class Client:
    """One fetch of one source uses it, in one event loop. It keeps no cookies and uses no proxy."""

    def __init__(self, access: Access, limits: Limits) -> None:
        self.limits = limits
        self._access = access
        self._pool = httpcore.AsyncConnectionPool(httpx.create_ssl_context(), network_backend=_GuardedNetwork(access))
        self._agent = f"{AGENT}/{version('faqmatch')}"
        self._deadline = time.monotonic() + limits.source_seconds
        self._not_before = 0.0
        self._size = 0

    async def close(self) -> None:
        await self._pool.aclose()

    def count(self, size: int) -> None:
        self._size += size
        check_size(self.limits, size=self._size)

    async def get(
        self,
        url: httpx.URL,
        headers: Mapping[str, str] | None = None,
        before_each: Callable[[httpx.URL], Awaitable[None]] | None = None,
    ) -> Response:
        """Follow redirects. An outage or a 429 raises SourceUnavailableError, and other statuses are returned."""
        for _ in range(_REDIRECTS):
            if before_each:
                await before_each(url)
            response = await self._patiently(url, headers or {})
            if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                return response
            url = parse_address(response.headers["location"], url)
        raise SourceUnavailableError(f"{url.host} redirects without end, as a site does that wants a sign-in.")

    async def wait_until(self, moment: float) -> None:
        if max(moment, time.monotonic()) >= self._deadline:
            cause = f"The source was not fetched within {self.limits.source_seconds:,} seconds."
            raise SourceUnavailableError(cause, "Sync it again to go on. Or raise FAQMATCH_MAX_SOURCE_SECONDS.")
        await asyncio.sleep(moment - time.monotonic())

    async def _patiently(self, url: httpx.URL, headers: Mapping[str, str]) -> Response:
        """When the server asks one request to wait, all the others wait too."""
        for attempt in range(_ATTEMPTS + 1):
            wait = max(0, self._not_before - time.monotonic())
            if attempt == _ATTEMPTS or wait > min(_LONGEST_WAIT, self._deadline - time.monotonic()) > 0:
                break
            await self.wait_until(self._not_before)
            response = await self._send(url, headers)
            asked = retry_after(response.headers, _LONGEST_RETRY_AFTER) if response.status in (429, 503) else None
            if response.status == 429 or asked is not None:
                self._not_before = max(self._not_before, time.monotonic() + (2**attempt if asked is None else asked))
            elif response.status >= 500 or response.status == 408:
                raise SourceUnavailableError(f"{url.host} answered with the error {response.status}.")
            else:
                return response
        raise SourceUnavailableError(f"{url.host} is busy, and asked us to wait.", retry_after=max(1, wait))

    async def _send(self, url: httpx.URL, headers: Mapping[str, str]) -> Response:
        sent = {"Host": url.netloc.decode(), "User-Agent": self._agent, "Accept-Encoding": "gzip", **headers}
        if authorization := self._access.authorization(url):
            sent["Authorization"] = authorization
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        try:
            async with (
                asyncio.timeout(min(_REQUEST_SECONDS, self._deadline - time.monotonic())),
                self._pool.stream("GET", target, headers=httpx.Headers(sent).raw) as response,
            ):
                body = bytearray()
                async for chunk in response.aiter_stream():
                    body += chunk
                    _check_page(len(body), self.limits)
            # A sitemap may be packed although no header says so.
            data = _unpacked(bytes(body), self.limits) if body.startswith(b"\x1f\x8b") else bytes(body)
        except (*_BROKEN, UnicodeError) as error:
            # The library's own words are left out, because they can repeat a header.
            is_slow = isinstance(error, TimeoutError | httpcore.TimeoutException)
            fault = "did not answer in time" if is_slow else _fault(error)
            raise SourceUnavailableError(f"{url.host} {fault}.", "Check the address, or try again later.") from error
        self.count(len(data))
        return Response(url, response.status, httpx.Headers(response.headers), data)


def _fault(error: Exception) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "has a certificate that is not trusted"
    if isinstance(error, socket.gaierror | UnicodeError):
        return "is not a known host"
    return "cannot be reached" if isinstance(error, httpcore.ConnectError) else "broke off its answer"


def _unpacked(body: bytes, limits: Limits) -> bytes:
    for _ in range(2):  # A packed sitemap may be packed again on its way.
        if body.startswith(b"\x1f\x8b"):
            unpacker = zlib.decompressobj(wbits=31)
            _check_page(len(body := unpacker.decompress(body, limits.upload_bytes + 1)), limits)
            if not unpacker.eof:
                raise zlib.error
    return body


def _check_page(size: int, limits: Limits) -> None:
    if size > limits.upload_bytes:
        cause = f"The page has more than {limits.upload_bytes:,} bytes."
        raise TooLargeError(cause, "Split it, or raise FAQMATCH_MAX_UPLOAD_BYTES.")
