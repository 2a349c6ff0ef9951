"""A source's listing to entries, in such a way that a page which cannot be had or read loses none."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from faqmatch.documents import Document
from faqmatch.formats import Place, Problem, Reading
from faqmatch.sources import Listing


def read_listing(
    listing: Listing, earlier: Sequence[Document], read: Callable[[Sequence[Document]], Reading]
) -> tuple[Listing, Reading]:
    """A document that cannot be read, such as a sign-in page, gives way to its earlier copy."""
    first = reading = read(listing.documents)
    restored = listing.restoring(first.unread, earlier)
    if restored.documents != listing.documents:
        reading = read(restored.documents)
    skipped = [one for one in first.problems if one.code == "file_skipped" and one.sheet not in reading.unread]
    problems = [*failure_warnings(listing), *skipped, *reading.problems]
    return restored, replace(reading, format=listing.kind, problems=problems, unread=first.unread)


def failure_warnings(listing: Listing) -> list[Problem]:
    return [
        Place(failure.location).problem("file_skipped", f"It was not fetched. {failure.cause}", "Check that it opens.")
        for failure in listing.failures
    ]
