"""An address or a folder to documents. All the I/O of a source is here, and `formats` reads what it brings."""

from faqmatch.sources.access import Access, check_location, is_address
from faqmatch.sources.fetching import fetch_source
from faqmatch.sources.listing import Failure, Listing, SourceUnavailableError

__all__ = ["Access", "Failure", "Listing", "SourceUnavailableError", "check_location", "fetch_source", "is_address"]
