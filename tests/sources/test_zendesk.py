"""The help centre is a mock, written from the description of Zendesk's API."""

import json
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from faqmatch.errors import FaqmatchError
from faqmatch.formats import read_documents
from faqmatch.sources.zendesk import articles_address

API = "/api/v2/help_center/en-us/articles"


@pytest.fixture
def centre(site):
    """Six articles in pages of two. `faults` replaces the page that starts at an article."""
    site.faults = {}
    site.articles = [
        {
            "id": number,
            "title": f"Topic {number}",
            "body": f"<p>See <a href='/hc/a'>part</a> <strong>{number}</strong>.</p>",
            "html_url": f"https://help.example.com/hc/en-us/articles/{number}",
            "url": f"https://example.zendesk.com/api/v2/help_center/en-us/articles/{number}.json",
            "draft": False,
            "user_segment_id": None,
            "vote_sum": 0,
        }
        for number in range(1, 7)
    ]

    def page(handler):
        start = int(parse_qs(urlsplit(handler.path).query).get("page[after]", [0])[0])
        meta = {"has_more": start + 2 < len(site.articles), "after_cursor": str(start + 2)}
        links = {"next": f"{site.url}{API}?page%5Bsize%5D=100&page%5Bafter%5D={start + 2}"}
        return site.faults.get(start) or json.dumps(
            {"articles": site.articles[start:][:2], "meta": meta, "links": links}
        )

    site.answers[API] = page
    return site


@pytest.mark.parametrize(
    ("address", "scope"),
    [
        ("https://acme.zendesk.com", ""),
        ("https://help.acme.test/hc/de/", "/de"),
        ("https://help.acme.test/hc/en-us/sections/12-Returns", "/en-us/sections/12"),
        ("https://acme.zendesk.com/api/v2/help_center/pt-br/articles.json", "/pt-br"),
        ("https://help.acme.test/hc/en-us/articles/12-Returns", None),
        ("https://help.acme.test/", None),
    ],
)
def test_which_addresses_are_help_centres(address, scope):
    found = articles_address(httpx.URL(address))
    assert (found and found.path) == (None if scope is None else f"/api/v2/help_center{scope}/articles")


def test_every_page_is_read_and_only_public_articles_are_served(centre):
    for article, mark in zip(
        centre.articles[3:], [{"draft": True}, {"user_segment_id": 7}, {"user_segment_ids": [7]}], strict=True
    ):
        article |= mark
    listing = centre.fetch("/hc/en-us")
    entries = read_documents(listing.documents).entries
    assert (listing.complete, [entry.enabled for entry in entries]) == (True, [True] * 3 + [False] * 3)
    assert (entries[0].id, entries[0].questions, entries[0].url) == ("1", ("Topic 1",), centre.articles[0]["html_url"])
    assert (entries[0].answer, entries[0].metadata) == ("See [part](https://help.example.com/hc/a) **1**.", {})


def test_a_vote_changes_nothing_but_a_draft_or_a_removal_does(centre):
    earlier = centre.fetch("/hc/en-us").documents
    centre.articles[0]["vote_sum"] = 5
    assert not centre.fetch("/hc/en-us", earlier).differs_from(earlier)
    centre.articles[0]["draft"] = True
    assert centre.fetch("/hc/en-us", earlier).differs_from(earlier)
    del centre.articles[1]
    assert [one.id for one in centre.fetch("/hc/en-us", earlier).documents] == ["1", "3", "4", "5", "6"]


@pytest.mark.parametrize(
    "fault",
    [
        (500, {}, ""),
        (429, {"Retry-After": "600"}, "Too many requests"),
        (401, {}, '{"error": "invalid_token"}'),
        "<h1>Sign in</h1>",
        '{"articles": [{"id": 3, "title": "Top',
        '{"articles": [], "meta": {"has_more": true}}',
        '{"articles": [], "meta": {"has_more": true, "after_cursor": "2"}}',
        '{"articles": [], "next_page": null, "count": 6}',
    ],
)
def test_a_cut_list_removes_nothing(centre, fault):
    earlier = centre.fetch("/hc/en-us").documents
    centre.faults[2] = fault
    listing = centre.fetch("/hc/en-us", earlier)
    assert (listing.documents, listing.complete, len(listing.failures)) == (earlier, False, 1)
    centre.faults[0] = fault
    with pytest.raises(FaqmatchError):
        centre.fetch("/hc/en-us", earlier)
