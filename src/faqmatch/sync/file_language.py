"""Whether a file is plainly in another language than expected. The text decides, so it works with any encoder."""

from collections.abc import Sequence

from faqmatch.entries import Entry
from faqmatch.formats import Problem
from faqmatch.language.detection import main_language

_SAMPLED_ENTRIES = 200
_SAMPLED_CHARS = 300
_DETECTED_AS = {"nb": "no"}


def other_language(entries: Sequence[Entry], expected: str) -> str | None:
    """The ISO 639 code of the language that the entries are plainly in, unless it is the expected one."""
    sample = entries[:: len(entries) // _SAMPLED_ENTRIES + 1]
    found = main_language(f"{entry.title[:_SAMPLED_CHARS]} {entry.answer[:_SAMPLED_CHARS]}" for entry in sample)
    return None if found == _DETECTED_AS.get(expected, expected) else found


def language_warning(found: str, expected: str) -> Problem:
    return Problem(
        code="unsuitable_encoder",
        message=f"The file's language seems to be {found!r}, and not {expected!r}.",
        remedy=f"State its language: `--language {found}` on the command line, `?language={found}` over HTTP.",
    )
