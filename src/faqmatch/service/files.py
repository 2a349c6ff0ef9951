"""Files on this machine, read under the limits in force."""

from collections.abc import Mapping
from pathlib import Path

from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Reading, read_file, read_queries
from faqmatch.formats.unpacking import check_upload
from faqmatch.kb_settings import KbSettings, settings_of
from faqmatch.limits import Limits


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


def settings_for_file(reading: Reading, given: Mapping[str, object]) -> KbSettings:
    """The settings that an import into a new knowledge base gives: with the file's languages and synonyms."""
    translated = {language for entry in reading.entries for language in entry.translations}
    languages = sorted(translated - {settings_of(given).language})
    return settings_of({"languages": languages, **given}).with_synonyms(reading.synonyms)


def read_labelled_queries(path: Path) -> list[LabelledQuery]:
    return read_queries(read_bytes(path), path.name, limits=Limits.from_environment())
