"""The files, folders and addresses that the operator names, read under the limits in force."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Problem, Reading, read_documents, read_file, read_queries
from faqmatch.formats.unpacking import check_upload
from faqmatch.kb_settings import KbSettings, overridden, settings_of
from faqmatch.limits import Limits
from faqmatch.sources import Access, Listing, fetch_source, is_address
from faqmatch.sync.file_language import other_language
from faqmatch.sync.listings import read_listing


def read_bytes(path: Path) -> bytes:
    limits = Limits.from_environment()
    try:
        with path.open("rb") as file:
            data = file.read(limits.upload_bytes + 1)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error
    check_upload(data, limits)
    return data


def source_location(place: str | Path) -> str | None:
    """The address, or the folder's real path. A file has none."""
    if is_address(str(place)):
        return str(place).strip()
    return str(Path(place).resolve()) if Path(place).is_dir() else None


def read_faq(
    place: str | Path, columns: Mapping[str, str] | None = None, *, strict: bool = False, language: str | None = None
) -> Reading:
    """Read a file, a folder or an address. `unread` also names what could not be fetched."""
    limits, path = Limits.from_environment(), Path(place)
    if (location := source_location(place)) is None:
        return read_file(read_bytes(path), path.name, columns=columns, limits=limits, strict=strict, language=language)
    read = partial(read_documents, columns=columns, limits=limits, language=language)
    listing, reading = read_listing(_fetch(location, limits), (), read)
    if strict:
        reading.refuse_guess()
    return replace(reading, unread=[*reading.unread, *(one.location for one in listing.failures)])


def _fetch(location: str, limits: Limits) -> Listing:
    """It has a thread of its own, because the caller's may be running an event loop, as a notebook's does."""
    access, has_left = Access.from_environment().allowing(location), threading.Event()

    def check_cancelled() -> None:
        if has_left.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(fetch_source, location, access, limits, (), check_cancelled).result()
        finally:
            has_left.set()


def urgent_warnings(reading: Reading) -> list[Problem]:
    """What even someone who uses a FAQ at once must be told: guessed columns, and whole documents that are missing."""
    return [one for one in reading.problems if one.code in ("guessed_layout", "file_skipped")]


def settings_for(entries: Sequence[Entry], given: Mapping[str, object]) -> KbSettings:
    """The settings that an import into a new knowledge base gives: with the entries' languages, unless given."""
    language = given.get("language") or other_language(entries, "en") or "en"
    languages = sorted({code for entry in entries for code in entry.translations} - {language})
    return settings_of({"language": language, "languages": languages, **given})


def settings_for_file(reading: Reading, given: Mapping[str, object]) -> KbSettings:
    return settings_for(reading.entries, overridden(reading.settings, given)).with_synonyms(reading.synonyms)


def read_labelled_queries(path: Path) -> list[LabelledQuery]:
    return read_queries(read_bytes(path), path.name, limits=Limits.from_environment())
