"""Which language a text is in."""

from typing import NamedTuple

import pycld2

# CLD2 uses these older codes.
ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


class Detection(NamedTuple):
    is_reliable: bool
    size: int  # These are the bytes that CLD2 took for text.
    code: str  # This is CLD2's own code for the main language.
    percent: int


def detect(text: str) -> Detection:
    printable = "".join(char if char.isprintable() else " " for char in text)  # CLD2 refuses control characters.
    is_reliable, size, ((_, code, percent, _), *_) = pycld2.detect(printable, isPlainText=True)
    return Detection(is_reliable, size, code, percent)


def language_of(message: str) -> str | None:
    """Its ISO 639 code, or None if the message is too short to tell."""
    found = detect(message)
    return ISO_CODES.get(found.code, found.code) if found.is_reliable else None
