import gzip
import time
from email.utils import formatdate

import pytest

from faqmatch.errors import FaqmatchError, InvalidInputError, TooLargeError
from faqmatch.formats import read_documents
from faqmatch.limits import Limits
from faqmatch.sources import Access, SourceUnavailableError, fetch_source

SIGN_IN = "<h1>Acme</h1><p>Welcome back.<form><input type=password></form>"


def answers(listing):
    return {entry.id: entry.answer for entry in read_documents(listing.documents).entries}


def test_a_page_is_read_with_its_last_address_and_its_encoding(site):
    site.answers["/old"] = 301, {"Location": "/help/"}, ""
    page = '<h1>Цены</h1><a href="fees">Да</a>'.encode("koi8-r")
    site.answers["/help/"] = 200, {"Content-Type": "text/html; charset=KOI8-R"}, page
    (entry,) = read_documents(site.fetch("/old").documents).entries
    assert (entry.questions, entry.answer, entry.url) == (("Цены",), f"[Да]({site.url}/help/fees)", f"{site.url}/help/")


@pytest.mark.parametrize(("path", "kind"), [("/export?format=csv", "text/csv"), ("/faq.csv", "text/plain")])
def test_an_address_may_be_that_of_a_table(site, path, kind):
    site.answers[path.partition("?")[0]] = 200, {"Content-Type": kind}, "question,answer\nPay?,By card"
    assert answers(site.fetch(path)) == {"pay": "By card"}


def test_an_index_of_packed_sitemaps(site):
    site.publish("a", "b")
    site.answers["/sitemap.xml"] = site.sitemap(["/one.xml.gz", "/two.xml", "/sitemap.xml"], "sitemapindex")
    site.answers["/one.xml.gz"] = gzip.compress(site.sitemap(["/a"]).encode())
    picture = '<i:image xmlns:i="i"><i:loc>/logo.png</i:loc></i:image></url>'
    site.answers["/two.xml"] = site.sitemap(["/a", "/b#top"]).replace("</url>", picture)
    listing = site.fetch()
    assert (answers(listing), listing.failures) == ({"on-a": "All about a.", "on-b": "All about b."}, [])


def test_a_second_fetch_takes_only_what_changed(site):
    site.publish("a", "b", "c")
    first = site.fetch()
    site.statuses.clear()
    assert not site.fetch(earlier=first.documents).differs_from(first.documents)
    assert site.statuses == [404, 200, 304, 304, 304]
    site.publish("a", "b")
    site.answers["/b"] = "<h1>On b</h1>New."
    second = site.fetch(earlier=first.documents)
    assert (answers(second), second.complete) == ({"on-a": "All about a.", "on-b": "New."}, True)


def test_the_date_of_a_page_is_sent_back(site):
    site.answers["/a"] = 200, {"Last-Modified": (date := formatdate(0, usegmt=True))}, "<h1>A</h1>Text."
    site.fetch("/a", site.fetch("/a").documents)
    assert site.requests[-1][1]["If-Modified-Since"] == date


FAULTS = {
    "outage": (500, {}, ""),
    "rate limit": (429, {"Retry-After": "3600"}, ""),
    "not found": (404, {}, ""),
    "forbidden": (403, {}, ""),
    "sign-in": (302, {"Location": "/users/sign_in?next=b"}, ""),
    "cut short": (200, {"Content-Length": "9999"}, "<h1>On b</h1>All"),
    "cut short and packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"<h1>On b</h1>All")[:-6]),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("path", ["/b", "/two.xml"])
def test_a_fault_of_a_page_or_of_a_part_of_the_sitemap_removes_nothing(site, fault, path):
    site.publish("a", "b")
    site.answers["/sitemap.xml"] = site.sitemap(["/two.xml", "/one.xml"], "sitemapindex")
    site.answers |= {
        "/one.xml": site.sitemap(["/a"]),
        "/two.xml": site.sitemap(["/b"]),
        "/users/sign_in": "<h1>Hi</h1>Hi",
    }
    first = site.fetch()
    site.answers[path] = fault
    try:
        second = site.fetch(earlier=first.documents)
    except SourceUnavailableError as error:
        assert error.retry_after > 3_000
    else:
        assert (second.documents, site.url + path in dict(second.failures)) == (first.documents, True)


@pytest.mark.parametrize("fault", [*FAULTS.values(), SIGN_IN, "<urlset><url><loc>/a</loc></url>", "<urlset/>"])
def test_a_fault_of_the_sitemap_is_an_error(site, fault):
    site.publish("a", "b")
    site.answers["/pages"] = site.answers["/sitemap.xml"]
    earlier = site.fetch("/pages").documents
    site.answers["/pages"] = fault
    with pytest.raises(FaqmatchError):
        site.fetch("/pages", earlier)


def test_a_sign_in_page_in_the_place_of_a_page_gives_way_to_its_earlier_copy(site):
    site.publish("a", "b")
    first = site.fetch()
    site.answers["/b"] = SIGN_IN
    second = site.fetch(earlier=first.documents)
    assert second.restoring(read_documents(second.documents).unread, first.documents).documents == first.documents


def test_a_page_that_is_gone_for_good_is_removed(site):
    site.publish("a", "b")
    earlier = site.fetch().documents
    site.answers["/b"] = 410, {}, ""
    assert answers(site.fetch(earlier=earlier)).keys() == {"on-a"}


def test_a_site_that_is_down_is_not_asked_for_every_page(site):
    site.publish(*(names := [str(number) for number in range(100)]))
    site.answers |= {f"/{name}": (502, {}, "") for name in names}
    with pytest.raises(SourceUnavailableError, match="502"):
        site.fetch()
    assert len(site.requests) < 20


def test_robots_txt_holds_for_pages_and_for_redirects(site):
    site.publish("a", "staff/b", "staff/open", "c")
    site.answers["/robots.txt"] = (
        "User-agent: faqmatch\nDisallow: /st*/\nAllow: /staff/open\n\nUser-agent: *\nDisallow: /"
    )
    site.answers["/c"] = 302, {"Location": "/staff/b"}, ""
    assert answers(site.fetch()).keys() == {"on-a", "on-staffopen"}
    assert ("/staff/b" in site.paths, site.paths.count("/robots.txt")) == (False, 1)
    with pytest.raises(InvalidInputError, match=r"robots\.txt"):
        site.fetch("/staff/b")


def test_a_redirect_to_a_sign_in_that_robots_txt_forbids_removes_nothing(site):
    site.publish("a", "b", "c")
    earlier = site.fetch().documents
    site.answers["/robots.txt"] = "User-agent: *\nDisallow: /account\nDisallow: /c"
    site.answers["/b"] = 302, {"Location": "/account?next=/b"}, ""
    assert answers(site.fetch(earlier=earlier)).keys() == {"on-a", "on-b"}


def test_a_sitemap_of_endless_tags_is_refused(site):
    site.publish("a")
    site.answers["/sitemap.xml"] = site.answers["/sitemap.xml"].replace("</url>", "<a/>" * 2_000 + "</url>")
    with pytest.raises(TooLargeError):
        site.fetch(source_pages=10)


def test_no_page_is_read_while_robots_txt_cannot_be_had(site):
    site.publish("a")
    site.answers["/robots.txt"] = 500, {}, ""
    with pytest.raises(SourceUnavailableError):
        site.fetch()
    assert site.paths == ["/robots.txt"]


def test_the_crawl_delay_is_kept(site):
    site.publish("a", "b", "c")
    site.answers["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.1"
    start = time.monotonic()
    assert len(site.fetch().documents) == 3
    assert time.monotonic() - start >= 0.3


def test_a_short_wait_is_kept_and_a_long_one_is_passed_on(site):
    times = []

    def busy_once(_):
        times.append(time.monotonic())
        return (429, {"Retry-After": "1"}, "") if len(times) == 1 else "<h1>A</h1>Text."

    site.answers["/a"] = busy_once
    assert answers(site.fetch("/a")) == {"a": "Text."}
    assert times[1] - times[0] >= 1
    site.answers["/a"] = 503, {"Retry-After": formatdate(time.time() + 7_200, usegmt=True)}, ""
    with pytest.raises(SourceUnavailableError) as caught:
        site.fetch("/a")
    assert 7_000 < caught.value.retry_after <= 7_200


@pytest.mark.parametrize("limit", [{"source_pages": 2}, {"source_bytes": 300}])
def test_a_site_past_a_limit_is_refused(site, limit):
    site.publish("a", "b", "c")
    with pytest.raises(TooLargeError, match=next(iter(limit)).upper()):
        site.fetch(**limit)


@pytest.mark.parametrize("body", [b"x" * 100_000, gzip.compress(b"x" * 100_000)], ids=["plain", "packed"])
def test_a_page_past_the_limit_is_left_out(site, body):
    site.publish("a", "b")
    site.answers["/b"] = body
    listing = site.fetch(upload_bytes=10_000)
    assert (len(listing.documents), "10,000 bytes" in listing.failures[0].cause) == (1, True)


def dripping(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
    for _ in range(300):
        handler.wfile.write(b"x")
        time.sleep(0.1)


def test_a_server_that_never_finishes_is_left_at_the_time_limit(site):
    site.answers["/a"] = dripping
    with pytest.raises(SourceUnavailableError, match=r"in time|within 1 second"):
        site.fetch("/a", source_seconds=1)


def test_a_fetch_ends_when_it_is_cancelled(site):
    def check_cancelled():
        if "/a" in site.paths:
            raise ConnectionResetError

    site.answers["/a"] = dripping
    with pytest.raises(ConnectionResetError):
        fetch_source(f"{site.url}/a", Access().allowing(site.url), Limits(), (), check_cancelled)
