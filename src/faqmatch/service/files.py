"""Files on this machine, read under the limits in force."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Reading, read_file, read_queries
from faqmatch.formats.unpacking import check_upload
from faqmatch.kb_settings import KbSettings, settings_of
from faqmatch.limits import Limits
from faqmatch.sync.file_language import other_language


def read_bytes(path: Path) -> bytes:
    limits = Limits.from_environment()
    try:
        with path.open("rb") as file:
            data = file.read(limits.upload_bytes + 1)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error
    check_upload(data, limits)
    return data


def read_faq(
    path: Path, columns: Mapping[str, str] | None = None, *, strict: bool = False, language: str | None = None
) -> Reading:
    limits = Limits.from_environment()
    return read_file(read_bytes(path), path.name, columns=columns, limits=limits, strict=strict, language=language)


def settings_for(entries: Sequence[Entry], given: Mapping[str, object]) -> KbSettings:
    """The settings that an import into a new knowledge base gives: with the entries' languages, unless given."""
    language = given.get("language") or other_language(entries, "en") or "en"
    languages = sorted({code for entry in entries for code in entry.translations} - {language})
    return settings_of({"language": language, "languages": languages, **given})


def read_labelled_queries(path: Path) -> list[LabelledQuery]:
    return read_queries(read_bytes(path), path.name, limits=Limits.from_environment())
