"""What fetching a source brings, and what it could not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from faqmatch.documents import Document
from faqmatch.errors import FaqmatchError, TooLargeError, UnavailableError
from faqmatch.limits import Limits, setting_name

SourceKind = Literal["folder", "page", "sitemap", "zendesk"]


class SourceUnavailableError(UnavailableError):
    """A source, or a part of it, cannot be had now. `retry_after` is the seconds that its server asked us to wait."""

    code = "source_unavailable"

    def __init__(self, cause: str, remedy: str = "Try again later.", *, retry_after: float = 0) -> None:
        super().__init__(cause, remedy)
        self.retry_after = retry_after


class Failure(NamedTuple):
    """A page, a file or a part of the listing that was not fetched."""

    location: str
    cause: str


@dataclass
class Listing:
    """All that a source is known to hold.

    A document that could not be fetched is here as its earlier copy. Unless the listing is `complete`, so is every
    earlier document that it did not reach. So an entry that these documents lack may always be removed.
    """

    kind: SourceKind
    documents: list[Document] = field(default_factory=list)
    complete: bool = True
    failures: list[Failure] = field(default_factory=list)
    retry_after: float = 0

    def differs_from(self, earlier: Sequence[Document]) -> bool:
        """Whether reading it could give other entries than reading the earlier documents did."""
        return {replace(one, version="") for one in self.documents} != {replace(one, version="") for one in earlier}

    def restoring(self, names: Collection[str], earlier: Sequence[Document]) -> Self:
        """The listing with the earlier copies of the documents that could not be read, such as a sign-in page."""
        copies = {one.id: one for one in earlier}
        return replace(
            self, documents=[copies.get(one.id, one) if one.name in names else one for one in self.documents]
        )

    def cut_short(self, location: str, error: FaqmatchError) -> None:
        self.complete = False
        self.failures.append(Failure(location, error.cause))
        if isinstance(error, SourceUnavailableError):
            self.retry_after = max(self.retry_after, error.retry_after)


class SourceTooLargeError(TooLargeError):
    """A source as a whole is past a limit. Unlike one large page, that ends the fetch."""


def check_size(limits: Limits, *, pages: int = 0, size: int = 0) -> None:
    for count, limit, unit in (pages, "source_pages", "pages"), (size, "source_bytes", "bytes"):
        if count > (most := getattr(limits, limit)):
            remedy = f"Choose a part of it, such as one language's sitemap. Or raise {setting_name(limit)}."
            raise SourceTooLargeError(f"The source has more than {most:,} {unit}.", remedy)
