"""A web page, or the pages that a sitemap lists."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.message import Message
from io import BytesIO
from urllib.parse import unquote

import httpx
from defusedxml import DefusedXmlException, ElementTree  # type: ignore[import-untyped]

from faqmatch.documents import Document, kind_by_name
from faqmatch.errors import InvalidInputError
from faqmatch.limits import Limits
from faqmatch.sources.access import parse_address
from faqmatch.sources.client import Client, Response
from faqmatch.sources.listing import Failure, Listing, SourceTooLargeError, SourceUnavailableError, check_size
from faqmatch.sources.robots import DisallowedError, Robots

_AT_ONCE = 4
_FAILURES_IN_A_ROW = 10
_DEEPEST = 20
_TAGS_PER_PAGE = 100
_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>/]")
_SIGN_IN = re.compile(
    r"(?<![^/.])(?:sign[-_]?in|log[-_]?in|logon|sso|o?auth2?|unauthenticated)(?![^/.])", re.IGNORECASE
)
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_EXTENSIONS = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


class _GoneError(InvalidInputError):
    """The server says that a page was removed for good."""


class Site:
    def __init__(self, client: Client, earlier: Mapping[str, Document]) -> None:
        self._client = client
        self._robots = Robots(client)
        self._earlier = earlier
        self._listing = Listing("sitemap")
        self._failed = 0

    async def fetch(self, url: httpx.URL) -> Listing:
        response = await self._get(url)
        if _SITEMAP.search(response.body[:5_000]):
            addresses = await self._listed(response)
            # New pages come first, so that syncs which run out of time still get through the site.
            pending = iter(sorted(addresses, key=lambda address: (str(address) in self._earlier, str(address))))
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(_AT_ONCE):
                        group.create_task(self._fetch_pages(pending))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            return self._listing
        if url.path.endswith((".xml", ".gz")) or (self._earlier and str(url) not in self._earlier):
            raise SourceUnavailableError("The address gave something other than a sitemap.", "Check it in a browser.")
        return Listing("page", [self._document(url, response)])

    async def _get(self, url: httpx.URL) -> Response:
        earlier = self._earlier.get(str(url))
        conditions = json.loads(earlier.version) if earlier and earlier.version else {}
        try:
            response = await self._client.get(url, conditions, self._robots.wait_for_turn)
        except DisallowedError as error:
            if error.url == url:
                raise
            # Sites often keep robots from their sign-in page, and that says nothing about the page that led there.
            cause = "It redirects to a page that robots.txt forbids, such as a sign-in."
            raise InvalidInputError(cause, "Use a page that is public.") from error
        wants_sign_in = _is_sign_in(response.url) and not _is_sign_in(url)
        if wants_sign_in or response.status in (401, 403):
            raise InvalidInputError(f"{url.host} asks for a sign-in.", "Use a page that is public.")
        if response.status != 200 and not (response.status == 304 and conditions):
            kind = _GoneError if response.status == 410 else InvalidInputError
            raise kind(f"{url.host} answered with the status {response.status}.", "Check the address.")
        return response

    async def _listed(self, first: Response) -> set[httpx.URL]:
        """The pages of a sitemap, and of the sitemaps that it lists."""
        pages: set[httpx.URL] = set()
        pending, seen = [first.url], {first.url}
        while pending:
            url = pending.pop()
            try:
                response = first if url is first.url else await self._get(url)
                is_index, addresses = _locations(response.body, self._client.limits)
            except SourceTooLargeError:
                raise
            except (InvalidInputError, SourceUnavailableError) as error:
                if url is first.url:
                    raise
                self._listing.cut_short(str(url), error)
                continue
            for address in filter(None, (self._on_the_site(one, first.url, is_index) for one in addresses)):
                if is_index and address not in seen:
                    pending.append(address)
                (seen if is_index else pages).add(address)
                check_size(self._client.limits, pages=max(len(pages), len(seen)))
        return pages

    def _on_the_site(self, address: str, sitemap: httpx.URL, is_index: bool) -> httpx.URL | None:
        """A sitemap speaks only for its own host."""
        with suppress(InvalidInputError):
            if (url := parse_address(address, sitemap)).host.removeprefix("www.") == sitemap.host.removeprefix("www."):
                return url
        shown = re.sub(r"//[^/]*@", "//", address)[:200]
        self._listing.failures.append(Failure(shown, "It is not an address on the sitemap's own host."))
        self._listing.complete &= not is_index
        return None

    async def _fetch_pages(self, pending: Iterator[httpx.URL]) -> None:
        listing = self._listing
        for url in pending:
            if listing.retry_after or self._failed >= _FAILURES_IN_A_ROW:
                return
            try:
                listing.documents.append(self._document(url, await self._get(url)))
                self._failed = 0
            except SourceUnavailableError as error:
                listing.cut_short(str(url), error)
                self._failed += 1
            except SourceTooLargeError:
                raise
            except InvalidInputError as error:
                listing.failures.append(Failure(str(url), error.cause))
                # A page that is still listed is removed only if the site plainly says so.
                if str(url) in self._earlier and not isinstance(error, _GoneError | DisallowedError):
                    listing.documents.append(self._earlier[str(url)])

    def _document(self, url: httpx.URL, response: Response) -> Document:
        if response.status == 304:
            self._client.count(len(self._earlier[str(url)].data))
            return self._earlier[str(url)]
        content = Message()
        content["content-type"] = response.headers.get("content-type", "")
        name = unquote(url.raw_path.decode())
        # The server's word counts before the address's. Plain text with no other sign is read as Markdown.
        is_text = content.get_content_maintype() == "text" and not kind_by_name(name)
        extension = _EXTENSIONS.get(content.get_content_type(), ".md" if is_text else "")
        if kind_by_name(name) != kind_by_name(f"page{extension}"):
            name += f"index{extension}" if name.endswith("/") else extension
        if kind_by_name(name) in (None, "zip"):
            raise InvalidInputError("It is no page, document or table.", "Download it, and upload it as a file.")
        data = response.body
        if kind_by_name(name) not in ("pdf", "docx", "xlsx") and (charset := content.get_content_charset()):
            with suppress(LookupError, UnicodeError):
                data = data.decode(charset).removeprefix("\ufeff").encode("utf-8-sig")
        conditions = {sent: response.headers[given] for given, sent in _VALIDATORS.items() if given in response.headers}
        return Document(str(url), name, data, json.dumps(conditions), str(response.url))


def _is_sign_in(url: httpx.URL) -> bool:
    return bool(_SIGN_IN.search(f"{url.host.partition('.')[0]}{url.path}"))


def _locations(sitemap: bytes, limits: Limits) -> tuple[bool, list[str]]:
    """Whether it is an index of further sitemaps, and its addresses. Those of its pictures are left out."""
    # It is parsed in the service's own process, where nothing else would bound the time and the memory.
    check_size(limits, pages=sitemap.count(b"<") // _TAGS_PER_PAGE)
    path: list[str] = []
    addresses: list[str] = []
    root = ""
    try:
        for event, element in ElementTree.iterparse(BytesIO(sitemap.lstrip()), ("start", "end")):
            if event == "start":
                path.append(element.tag.rpartition("}")[2])
                root = path[0]
            else:
                addresses += [element.text.strip()] if path[2:] == ["loc"] and element.text else []
                path.pop()
                element.clear()
            if len(addresses) > limits.source_pages or len(path) > _DEEPEST:
                break
    except (ElementTree.ParseError, DefusedXmlException, LookupError, ValueError):
        root = ""
    check_size(limits, pages=len(addresses))
    if path or root not in ("urlset", "sitemapindex"):
        raise SourceUnavailableError("The sitemap is cut short, or is not valid XML.", "Check it in a browser.")
    return root == "sitemapindex", addresses
