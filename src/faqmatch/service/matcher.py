"""Matching in your own process, with no server and no database."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from faqmatch.cache.rows import RowCache
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, invalid
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb_settings import KbSettings, settings_of
from faqmatch.limits import Limits
from faqmatch.matching.pipeline import Context, match
from faqmatch.matching.snapshot import Snapshot
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress, no_progress
from faqmatch.results import MatchOptions, MatchResult
from faqmatch.service.files import read_faq
from faqmatch.text import FilledText

_LIBRARY = ModelLibrary()
_ROWS = RowCache()


class Question(MatchOptions):
    query: FilledText


class Matcher:
    """Answers from a fixed set of entries, as POST /match does. Safe to use from many threads.

    `settings` are those of a knowledge base: `language`, `threshold`, `synonyms`, `ranker`, `encoder` and so on.
    """

    def __init__(self, entries: Iterable[Entry], **settings: Any) -> None:
        self._limits = Limits.from_environment()
        by_id: dict[str, Entry] = {}
        for entry in entries:
            self._limits.check_entry(entry)
            if by_id.setdefault(entry.id, entry) != entry:
                raise InvalidInputError(f"Two entries have the id {entry.id!r}.", "Give each its own.")
        self._snapshot = snapshot_of(by_id.values(), settings_of(settings))

    @classmethod
    def from_file(cls, path: str | PathLike[str], *, columns: Mapping[str, str] | None = None, **settings: Any) -> Self:
        """Read a file of any supported format. `columns` maps question, answer or id to a header."""
        reading = read_faq(Path(path), columns)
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
        """The arguments and the result are those of POST /match."""
        question = checked_question(
            self._limits,
            query=query,
            top_k=top_k,
            threshold=threshold,
            filters=filters,
            include_untagged=include_untagged,
            explain=explain,
        )
        return ask(self._snapshot, question)


def snapshot_of(entries: Iterable[Entry], settings: KbSettings, progress: Progress = no_progress) -> Snapshot:
    models = _LIBRARY.models(settings)
    vectors = partial(vectors_of, encoder=models.encoder, store=None, progress=progress)
    return Snapshot.build(entries, settings, models, vectors)


def checked_question(limits: Limits, **fields: Any) -> Question:
    try:
        question = Question.model_validate(fields)
    except ValidationError as error:
        raise invalid("The request", error) from error
    limits.check_query(question.query)
    return question


def ask(snapshot: Snapshot, question: Question) -> MatchResult:
    return match(snapshot, question.query, question, Context(_ROWS, request_id=os.urandom(16).hex()))
