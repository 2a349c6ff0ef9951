"""How much input is accepted. Each limit is a setting, FAQMATCH_MAX_<NAME>."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    query_chars: int = 2_000
    phrasing_chars: int = 2_000
    answer_chars: int = 50_000
    batch_queries: int = 256
    body_bytes: int = 2 * MEGABYTE
    upload_bytes: int = 50 * MEGABYTE
    unpacked_bytes: int = 500 * MEGABYTE
    upload_rows: int = 1_000_000
    model_bytes: int = 500 * MEGABYTE

    @classmethod
    def from_environment(cls) -> Self:
        given = {}
        for limit in fields(cls):
            if value := os.environ.get(variable := f"FAQMATCH_MAX_{limit.name.upper()}"):
                if not value.isdecimal() or not int(value):
                    raise InvalidInputError(f"{variable} is {value!r}.", "Set it to a whole number above 0.")
                given[limit.name] = int(value)
        return cls(**given)

    def check_batch(self, queries: Sequence[str]) -> None:
        if len(queries) > self.batch_queries:
            raise InvalidInputError(
                f"The batch has {len(queries):,} queries, and the limit is {self.batch_queries:,}.",
                "Split it, or raise FAQMATCH_MAX_BATCH_QUERIES.",
                code="batch_too_large",
            )
        for query in queries:
            self.check_query(query)

    def check_query(self, query: str) -> None:
        _check_length("The query", query, self.query_chars, "QUERY_CHARS")

    def check_entry(self, entry: Entry) -> None:
        for phrasing in entry.questions + entry.counter_examples:
            _check_length(f"A question of entry {entry.id!r}", phrasing, self.phrasing_chars, "PHRASING_CHARS")
        _check_length(f"The answer of entry {entry.id!r}", entry.answer, self.answer_chars, "ANSWER_CHARS")


def _check_length(subject: str, text: str, limit: int, setting: str) -> None:
    if len(text) > limit:
        raise InvalidInputError(
            f"{subject} has {len(text):,} characters, and the limit is {limit:,}.",
            f"Shorten it, or raise FAQMATCH_MAX_{setting}.",
            code="text_too_long",
        )
