"""A source's listing to entries, in such a way that a page which cannot be had or read loses none."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from faqmatch.documents import Document
from faqmatch.formats import Place, Problem, Reading
from faqmatch.sources import Listing


def read_listing(
    listing: Listing, earlier: Sequence[Document], read: Callable[[Sequence[Document]], Reading]
) -> tuple[Listing, Reading]:
    """A document that cannot be read, such as a sign-in page, gives way to its earlier copy.

    So does a web page that has lost all its entries, because an outage or a sign-in is often an empty shell.
    """
    first = reading = read(listing.documents)
    emptied = _skipped(first).keys() & {one.name for one in listing.documents if one.url}
    restored = listing.restoring({*first.unread, *emptied}, earlier)
    if restored.documents != listing.documents:
        reading = read(restored.documents)
    still_skipped = _skipped(reading)
    unread = sorted({*first.unread, *(emptied - still_skipped.keys())})
    replaced = [problem for name, problem in _skipped(first).items() if name not in still_skipped]
    problems = [*failure_warnings(listing), *replaced, *reading.problems]
    return listing.restoring(set(unread), earlier), replace(
        reading, format=listing.kind, problems=problems, unread=unread
    )


def _skipped(reading: Reading) -> dict[str, Problem]:
    return {one.sheet or "": one for one in reading.problems if one.code == "file_skipped"}


def failure_warnings(listing: Listing) -> list[Problem]:
    return [
        Place(failure.location).problem("file_skipped", f"It was not fetched. {failure.cause}", "Check that it opens.")
        for failure in listing.failures
    ]
