"""Matching in your own process, with no server and no database."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from pydantic import ValidationError

from faqmatch.cache.rows import RowCache
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, invalid
from faqmatch.formats import Reading, read_file
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits
from faqmatch.matching.pipeline import Context, match
from faqmatch.matching.snapshot import Snapshot
from faqmatch.results import MatchOptions, MatchResult
from faqmatch.service.encoding import Progress, no_progress, vectors_of
from faqmatch.service.models import ModelLibrary
from faqmatch.text import FilledText

_LIBRARY = ModelLibrary()


class _Question(MatchOptions):
    query: FilledText


class Matcher:
    """Answers from a fixed set of entries, as POST /match does. Safe to use from many threads.

    `settings` are those of a knowledge base: `language`, `threshold`, `synonyms`, `ranker`, `encoder` and so on.
    """

    def __init__(self, entries: Iterable[Entry], **settings: Any) -> None:
        self._limits = Limits.from_environment()
        self._snapshot = snapshot_of(list(entries), settings_of(settings), self._limits)
        self._rows = RowCache()

    @classmethod
    def from_file(cls, path: str | PathLike[str], *, columns: Mapping[str, str] | None = None, **settings: Any) -> Self:
        """Read a file of any supported format. `columns` maps question, answer or id to a header."""
        reading = read_path(Path(path), columns)
        return cls(reading.entries, **settings_of(settings).with_synonyms(reading.synonyms).model_dump())

    def match(
        self,
        query: str,
        *,
        top_k: int = 3,
        threshold: float | None = None,
        filters: Mapping[str, str | Sequence[str]] | None = None,
        include_untagged: bool = False,
        explain: bool = False,
    ) -> MatchResult:
        given = {"top_k": top_k, "threshold": threshold, "filters": filters, "include_untagged": include_untagged}
        try:
            question = _Question.model_validate({"query": query, "explain": explain, **given})
        except ValidationError as error:
            raise invalid("The request", error) from error
        self._limits.check_query(query)
        return match(self._snapshot, query, question, Context(self._rows, request_id=uuid4().hex))


def settings_of(given: Mapping[str, Any]) -> KbSettings:
    try:
        return KbSettings.model_validate(given)
    except ValidationError as error:
        raise invalid("A setting", error) from error


def read_bytes(path: Path, limits: Limits) -> bytes:
    """One byte past the limit is enough for a reader to refuse the file."""
    try:
        with path.open("rb") as file:
            return file.read(limits.upload_bytes + 1)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def read_path(path: Path, columns: Mapping[str, str] | None = None) -> Reading:
    limits = Limits.from_environment()
    return read_file(read_bytes(path, limits), path.name, columns=columns, limits=limits)


def snapshot_of(
    entries: Sequence[Entry], settings: KbSettings, limits: Limits, progress: Progress = no_progress
) -> Snapshot:
    seen = set()
    for entry in entries:
        limits.check_entry(entry)
        if entry.id in seen:
            raise InvalidInputError(f"Two entries have the id {entry.id!r}.", "Give each its own.")
        seen.add(entry.id)
    models = _LIBRARY.models(settings)
    vectors = partial(vectors_of, encoder=models.encoder, store=None, progress=progress)
    return Snapshot.build(entries, settings, models, vectors)
