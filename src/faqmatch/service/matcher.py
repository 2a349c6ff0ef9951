"""Matching in your own process, with no server and no database."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike, fspath
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from faqmatch.cache.rows import RowCache
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, invalid
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits
from faqmatch.models.choice import check_choice
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress, no_progress
from faqmatch.results import MatchOptions, MatchRequest, MatchResult
from faqmatch.service.files import read_faq, settings_for, settings_for_file, urgent_warnings
from faqmatch.service.matching import MatchService
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import FilledText

_LIBRARY = ModelLibrary()
_ROWS = RowCache()

_Request = TypeVar("_Request", bound=BaseModel)


class _Batch(MatchOptions):
    queries: list[FilledText]


class Matcher:
    """Answers from a fixed set of entries, as POST /match does. It is safe to use from many threads.

    `settings` are those of a knowledge base: `language`, `threshold`, `synonyms`, `ranker`, `encoder` and so on.
    """

    def __init__(self, entries: Iterable[Entry], **settings: Any) -> None:
        listed = list(entries)
        self._service = local_service(listed, settings_for(listed, settings))

    @classmethod
    def from_file(cls, path: str | PathLike[str], *, columns: Mapping[str, str] | None = None, **settings: Any) -> Self:
        """Read a file, a folder or an address. `columns` maps question, answer or id to a header."""
        reading = read_faq(fspath(path), columns, language=settings.get("language"))
        for problem in urgent_warnings(reading):
            logging.getLogger(__name__).warning("%s: %s %s", problem.sheet or path, problem.message, problem.remedy)
        return cls(reading.entries, **settings_for_file(reading, settings).model_dump())

    def match(
        self,
        query: str,
        *,
        top_k: int = 3,
        threshold: float | None = None,
        filters: Mapping[str, str | Sequence[str]] | None = None,
        include_untagged: bool = False,
        explain: bool = False,
        context: Mapping[str, str | None] | None = None,
        language: str | None = None,
    ) -> MatchResult:
        """The arguments and the result are those of POST /match."""
        request = checked(
            MatchRequest,
            query=query,
            top_k=top_k,
            threshold=threshold,
            filters=filters,
            include_untagged=include_untagged,
            explain=explain,
            context=context,
            language=language,
        )
        return self._service.match(request)

    def match_many(self, queries: Iterable[str], **options: Any) -> list[MatchResult]:
        """A result for each query, in order. The options are those of `match`."""
        batch = checked(_Batch, queries=queries, **options)
        return list(self._service.match_many(batch.queries, batch))


def local_service(entries: Iterable[Entry], settings: KbSettings, progress: Progress = no_progress) -> MatchService:
    limits, by_id = Limits.from_environment(), dict[str, Entry]()
    limits.check_synonyms(settings.synonyms)
    for entry in entries:
        limits.check_entry(entry)
        if by_id.setdefault(entry.id, entry) != entry:
            raise InvalidInputError(f"Two entries have the id {entry.id!r}.", "Give each its own.")
    snapshot = snapshot_of(by_id.values(), settings, progress)
    return MatchService(lambda _kb: snapshot, limits, _ROWS)


def snapshot_of(entries: Iterable[Entry], settings: KbSettings, progress: Progress = no_progress) -> Snapshot:
    check_choice(KbSettings(), settings, any_model=True)
    return Snapshot.build(entries, settings, _LIBRARY.models(settings), partial(vectors_of, progress=progress))


def checked(kind: type[_Request], **fields: Any) -> _Request:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise invalid("The request", error) from error
