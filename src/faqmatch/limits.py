"""How much input is accepted. Each limit is a setting, FAQMATCH_MAX_<NAME>."""

from dataclasses import dataclass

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
