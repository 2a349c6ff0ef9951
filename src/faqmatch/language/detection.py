"""Which language a text is in."""

import pycld2

# CLD2 uses these older codes.
ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


def language_of(message: str) -> str | None:
    """Its ISO 639 code, or None if the message is too short to tell."""
    text = "".join(char if char.isprintable() else " " for char in message)  # CLD2 refuses control characters.
    is_reliable, _, ((_, code, _, _), *_) = pycld2.detect(text, isPlainText=True)
    return ISO_CODES.get(code, code) if is_reliable else None
