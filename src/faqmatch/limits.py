"""How much input and work is accepted. Each limit is a setting, FAQMATCH_MAX_<NAME>."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Self

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    query_chars: int = 20_000
    phrasing_chars: int = 2_000
    answer_chars: int = 50_000
    batch_queries: int = 256
    body_bytes: int = 2 * MEGABYTE
    upload_bytes: int = 50 * MEGABYTE
    unpacked_bytes: int = 500 * MEGABYTE
    upload_rows: int = 1_000_000
    reading_bytes: int = 4_096 * MEGABYTE
    reading_seconds: int = 600
    source_pages: int = 10_000
    source_bytes: int = 200 * MEGABYTE
    source_seconds: int = 900
    model_bytes: int = 500 * MEGABYTE

    filter_keys: int = 100
    filter_values: int = 2_000
    entry_phrasings: int = 50_000
    entry_prompts: int = 200
    entry_translations: int = 200
    metadata_chars: int = 50_000
    metadata_values: int = 2_000
    synonym_terms: int = 50_000

    match_json_values: int = 5_000
    admin_json_values: int = 150_000
    response_bytes: int = 64 * MEGABYTE
    bytes_in_flight: int = 128 * MEGABYTE
    admin_requests: int = 32
    connections: int = 2_000
    header_bytes: int = 64 * 1024
    header_fields: int = 200
    pipelined_requests: int = 64
    stall_seconds: int = 15
    seconds_per_megabyte: int = 60
    key_queries_per_second: int = 0  # 0 turns the rate limit off.

    @classmethod
    def from_environment(cls) -> Self:
        given = {}
        for limit in fields(cls):
            if value := os.environ.get(variable := setting_name(limit.name)):
                if not value.isdecimal() or (limit.default and not int(value)):
                    raise InvalidInputError(f"{variable} is {value!r}.", "Set it to a whole number above 0.")
                given[limit.name] = int(value)
        return cls(**given)

    def check_batch(self, queries: Sequence[str]) -> None:
        self._check_count("The batch", len(queries), "queries", "batch_queries", "batch_too_large")
        for query in queries:
            self.check_query(query)

    def check_query(self, query: str) -> None:
        self._check_length("The query", query, "query_chars")

    def check_filters(self, filters: Mapping[str, Sequence[str]] | None) -> None:
        if filters:
            self._check_count("The filter", len(filters), "keys", "filter_keys")
            self._check_count("The filter", sum(map(len, filters.values())), "values", "filter_values")

    def check_answer(self, answer: str) -> None:
        self._check_length("An answer", answer, "answer_chars")

    def check_entry(self, entry: Entry, stored: Entry | None = None) -> None:
        """Metadata that equals the `stored` entry's passes, so that an entry from before its limit can be edited."""
        name = f"entry {entry.id!r}"
        translations = entry.translations.values()
        phrasings = list(chain(entry.questions, entry.counter_examples, *(one.questions for one in translations)))
        phrasings += (*entry.generated.questions, *entry.generated.near_misses)
        self._check_count(f"The {name}", len(phrasings), "questions", "entry_phrasings")
        self._check_count(f"The {name}", len(entry.prompts), "prompts", "entry_prompts")
        self._check_count(f"The {name}", len(translations), "translations", "entry_translations")
        self._check_length(f"A question of {name}", max(phrasings, key=len), "phrasing_chars")
        for prompt in entry.prompts:
            self._check_length(f"A prompt of {name}", prompt.text, "phrasing_chars")
        for answer in (entry.answer, *(one.answer for one in translations)):
            self._check_length(f"The answer of {name}", answer, "answer_chars")
        if entry.is_dated and entry.period[0] >= entry.period[1]:
            cause = f"The {name} would never be served: it is valid from {entry.valid_from} until {entry.valid_until}."
            raise InvalidInputError(cause, "Make valid_until later than valid_from.", code="invalid_date")
        kinds = entry.metadata, entry.private_metadata
        if any(kinds) and not (stored and (stored.metadata, stored.private_metadata) == kinds):
            texts = [text for kind in kinds for text in chain(kind, *kind.values())]
            self._check_count(f"The metadata of {name}", len(texts), "keys and values", "metadata_values")
            self._check_length(f"The metadata of {name}", "".join(texts), "metadata_chars")

    def check_synonyms(self, groups: Sequence[Sequence[str]], stored: Sequence[Sequence[str]] = ()) -> None:
        """A `stored` list from before this limit may stay or shrink."""
        if (terms := sum(map(len, groups))) > sum(map(len, stored)):
            self._check_count("The list of synonyms", terms, "terms", "synonym_terms")

    def _check_length(self, subject: str, text: str, limit: str) -> None:
        self._check_count(subject, len(text), "characters", limit, "text_too_long")

    def _check_count(self, subject: str, count: int, unit: str, limit: str, code: str = "too_many_values") -> None:
        if count > (most := getattr(self, limit)):
            raise InvalidInputError(
                f"{subject} has {count:,} {unit}, and the limit is {most:,}.",
                f"Shorten it, or raise {setting_name(limit)}.",
                code=code,
            )


def setting_name(limit: str) -> str:
    return f"FAQMATCH_MAX_{limit.upper()}"
