"""The articles of a Zendesk help centre, or of one of its sections or categories, from its API."""

import json
import re
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from faqmatch.documents import Document
from faqmatch.errors import InvalidInputError
from faqmatch.sources.access import CREDENTIALS, parse_address
from faqmatch.sources.client import Client
from faqmatch.sources.listing import Listing, SourceTooLargeError, SourceUnavailableError, check_size

_SCOPE = r"(?P<locale>/[a-z]{2,3}(?:-\w+)*)?(?P<part>/(?:sections|categories)/\d+)?"
_PATHS = [rf"/hc{_SCOPE}(?:(?<=\d)-[^/]*)?/?", rf"/api/v2/help_center{_SCOPE}/articles(?:\.json)?/?"]


class _Article(BaseModel):
    id: int | str
    title: str | None = None
    body: str | None = None
    html_url: str | None = None
    label_names: list[str] | None = None
    section_id: int | None = None
    draft: bool = False
    user_segment_id: int | None = None
    user_segment_ids: list[int] | None = None


class _Meta(BaseModel):
    has_more: bool = False
    after_cursor: str | None = None


class _Page(BaseModel):
    """Zendesk pages by a cursor, or in its older way by `next_page` with a `count`."""

    articles: list[_Article]
    meta: _Meta = _Meta()
    links: dict[str, Any] = {}
    next_page: str | None = None
    count: int = 0


def articles_address(url: httpx.URL) -> httpx.URL | None:
    """Where the API lists the articles, if this is the address of a help centre."""
    path = "/hc" if url.host.endswith(".zendesk.com") and url.path == "/" else url.path
    if not (found := next(filter(None, (re.fullmatch(pattern, path) for pattern in _PATHS)), None)):
        return None
    scope = (found["locale"] or "") + (found["part"] or "")
    return url.copy_with(path=f"/api/v2/help_center{scope}/articles").copy_set_param("page[size]", "100")


async def list_articles(client: Client, first: httpx.URL) -> Listing:
    listing = Listing("zendesk")
    documents: dict[str, Document] = {}
    url: httpx.URL | None = first
    while url:
        try:
            page, known = await _page(client, url), len(documents)
            documents |= {str(article.id): _document(article) for article in page.articles}
            check_size(client.limits, pages=len(documents))
            url = _next(page, url)
            if len(documents) == known if url else len(documents) < page.count:
                raise _cut_short()
        except SourceTooLargeError:
            raise
        except (InvalidInputError, SourceUnavailableError) as error:
            if not documents:
                raise
            listing.cut_short(str(first), error)
            break
    listing.documents = list(documents.values())
    return listing


async def _page(client: Client, url: httpx.URL) -> _Page:
    response = await client.get(url, {"Accept": "application/json"})
    if response.status in (401, 403):
        remedy = f"Ask the operator to give an OAuth token for this host. The setting is {CREDENTIALS}."
        raise InvalidInputError(f"{url.host} asks for a sign-in, or did not accept the credentials.", remedy)
    if response.status != 200:
        cause = f"{url.host} answered with the status {response.status}."
        raise InvalidInputError(cause, "Check that the address is that of a Zendesk help centre.")
    try:
        return _Page.model_validate_json(response.body)
    except ValidationError as error:
        raise _cut_short() from error


def _next(page: _Page, url: httpx.URL) -> httpx.URL | None:
    if not (page.meta.has_more or page.next_page):
        return None
    # A help centre with a host of its own links to Zendesk's, so only the link's query is followed.
    if isinstance(link := page.next_page or page.links.get("next"), str):
        return url.copy_with(query=parse_address(link, url).query)
    if page.meta.after_cursor:
        return url.copy_set_param("page[after]", page.meta.after_cursor)
    raise _cut_short()


def _document(article: _Article) -> Document:
    """Votes and times are left out, so that a document changes only when its entry would."""
    data = json.dumps([article.model_dump(exclude={"draft", "user_segment_id", "user_segment_ids"})]).encode()
    is_public = not (article.draft or article.user_segment_id is not None or article.user_segment_ids)
    return Document(str(article.id), f"{article.id}.json", data, public=is_public)


def _cut_short() -> SourceUnavailableError:
    return SourceUnavailableError("The help centre did not give its whole list of articles.")
