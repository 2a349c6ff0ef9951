"""Whether a file is plainly in another language than expected. The text decides, so it works with any encoder."""

from collections.abc import Sequence

import pycld2

from faqmatch.entries import Entry
from faqmatch.formats import Problem
from faqmatch.language.detection import ISO_CODES, detect

_SAMPLED_ENTRIES = 200
_SAMPLED_CHARS = 300
_FEWEST_BYTES = 50
_PLAIN_PERCENT = 80
_CLD2_CODES = {"he": "iw", "jv": "jw", "nb": "no"}
_NAMES: dict[str, str] = {
    ISO_CODES.get(code, code): name.split("_")[0].title() for name, code in reversed(pycld2.LANGUAGES)
}


def other_language(entries: Sequence[Entry], expected: str) -> str | None:
    """The ISO 639 code of the language that the entries are plainly in, unless it is the expected one."""
    sample = entries[:: len(entries) // _SAMPLED_ENTRIES + 1]
    text = " ".join(f"{entry.title[:_SAMPLED_CHARS]} {entry.answer[:_SAMPLED_CHARS]}" for entry in sample)
    is_reliable, size, code, percent = detect(text)
    if not is_reliable or size < _FEWEST_BYTES or percent < _PLAIN_PERCENT or code == _CLD2_CODES.get(expected):
        return None
    language: str = ISO_CODES.get(code, code)
    return language if language != expected and language.isalpha() and len(language) <= 3 else None


def language_warning(found: str, expected: str) -> Problem:
    return Problem(
        code="unsuitable_encoder",
        message=f"The file seems to be in {language_name(found)}, not in {language_name(expected)}.",
        remedy=f"State its language: `--language {found}` on the command line, `?language={found}` over HTTP.",
    )


def language_name(code: str) -> str:
    return _NAMES.get(code, code)
