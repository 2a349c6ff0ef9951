"""A location to its listing, whichever kind of source it is."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from faqmatch.documents import Document
from faqmatch.limits import Limits
from faqmatch.sources.access import Access, is_address, parse_address
from faqmatch.sources.client import Client
from faqmatch.sources.folder import list_folder
from faqmatch.sources.listing import Listing, SourceUnavailableError
from faqmatch.sources.web import Site
from faqmatch.sources.zendesk import articles_address, list_articles

_POLL_SECONDS = 0.1


def fetch_source(
    location: str,
    access: Access,
    limits: Limits,
    earlier: Sequence[Document] = (),
    check_cancelled: Callable[[], object] = lambda: None,
) -> Listing:
    """Fetch a folder, a web page, a sitemap or a Zendesk help centre. The thread must have no running event loop.

    `earlier` holds the documents of the last listing of this location. If nothing can be listed, it raises
    InvalidInputError or SourceUnavailableError. `check_cancelled` ends the fetch by raising an error.
    """
    copies = {document.id: document for document in earlier}
    if is_address(location):
        listing = asyncio.run(_fetch(location, Client(access, limits), copies, check_cancelled))
    else:
        listing = list_folder(access.folder(location), limits, check_cancelled)
    if not listing.documents:
        reason = "".join(f" {failure.cause}" for failure in listing.failures[:1])
        cause, remedy = f"No page or file of the source could be fetched.{reason}", "Check it, or try again later."
        raise SourceUnavailableError(cause, remedy, retry_after=listing.retry_after)
    fetched = {document.id: document for document in listing.documents}
    listing.documents = [
        document for _, document in sorted((fetched if listing.complete else copies | fetched).items())
    ]
    listing.failures.sort()
    return listing


async def _fetch(
    location: str, client: Client, earlier: Mapping[str, Document], check_cancelled: Callable[[], object]
) -> Listing:
    api = articles_address(url := parse_address(location))
    work = asyncio.create_task(list_articles(client, api) if api else Site(client, earlier).fetch(url))
    try:
        while not work.done():
            check_cancelled()
            await asyncio.wait([work], timeout=_POLL_SECONDS)
        return work.result()
    finally:
        work.cancel()
        await asyncio.wait([work])
        await client.close()
