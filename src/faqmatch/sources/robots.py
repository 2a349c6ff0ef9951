"""robots.txt, as RFC 9309 defines it, and its Crawl-delay."""

import asyncio
import time
from collections import defaultdict

import httpx
from protego import Protego

from faqmatch.errors import InvalidInputError
from faqmatch.sources.client import AGENT, Client

_PARSED_BYTES = 500 * 1024


class DisallowedError(InvalidInputError):
    """A site asks robots not to read a page."""

    code = "source_not_allowed"

    def __init__(self, url: httpx.URL) -> None:
        cause = f"The robots.txt of {url.host} forbids reading this page."
        super().__init__(cause, f"Allow the user agent {AGENT} there, or upload the page as a file.")
        self.url = url


class Robots:
    """The rules of each site that one fetch visits. While a site's rules cannot be had, none of its pages is read."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._rules: dict[httpx.URL, Protego] = {}
        self._next_visit: dict[httpx.URL, float] = defaultdict(float)
        self._lock = asyncio.Lock()

    async def wait_for_turn(self, url: httpx.URL) -> None:
        site = url.copy_with(raw_path=b"/robots.txt")
        async with self._lock:
            if site not in self._rules:
                response = await self._client.get(site)
                text = response.body[:_PARSED_BYTES].decode("utf-8-sig", "replace") if response.status == 200 else ""
                self._rules[site] = Protego.parse(text)
        if not self._rules[site].can_fetch(str(url), AGENT):
            raise DisallowedError(url)
        turn = max(time.monotonic(), self._next_visit[site])
        self._next_visit[site] = turn + (self._rules[site].crawl_delay(AGENT) or 0)
        await self._client.wait_until(turn)
