"""How long the admin page's views take to open in Chromium, with 10,000 entries and with the tests' small FAQ.

Playwright looks at the page at growing intervals, so each time is an upper bound.
"""

from pathlib import Path
from statistics import median

from tests.admin.conftest import Admin, admin_of
from tests.browser import chromium
from tests.servers import Faqmatch

from benchmarks.speed import large_kb
from benchmarks.speed.scale import LARGE
from benchmarks.speed.timing import banking_queries, seconds_of
from benchmarks.tasks import print_table
from faqmatch.formats import write_file

_ENTRIES = 10_000
_VIEWS = "Entries", "Health", "Inbox", "History", "Quality", "Tests", "Settings", "Try"
_VISITS = 4


def admin_page(data: Path, _out: Path) -> None:
    entries = [entry for entry in large_kb.of_size(data, LARGE) if len(entry.questions) <= 2][:_ENTRIES]
    queries = [one.query for one in banking_queries(data)[:200]]
    with (
        Faqmatch() as server,
        chromium() as browser,
        admin_of(server, browser) as large,
        admin_of(server, browser) as small,
    ):
        large.api("POST", "/import", files={"file": ("kb.json", write_file(entries, "json"))}, timeout=600)
        small.import_bank()
        columns = [column for admin in (large, small) for column in _first_and_later_visits(admin, queries)]
    header = ["ms to open", "10,000 entries, first", "later", "a small FAQ, first", "later"]
    print_table(header, list(zip(_VIEWS, *columns, strict=True)))


def _first_and_later_visits(admin: Admin, queries: list[str]) -> list[list[str]]:
    admin.api("PATCH", json={"keep_queries": True})
    admin.customers_ask(*queries)
    admin.visit("Try")
    first, *later = ([seconds_of(admin.open, view) for view in _VIEWS] for _ in range(_VISITS))
    return [[f"{1000 * one:.0f}" for one in column] for column in (first, map(median, zip(*later, strict=True)))]
