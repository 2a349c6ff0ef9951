"""What is taken out of a customer's text before it is kept."""

import re

KEPT_CHARS = 500

# It starts only where a word does, or a long word would be scanned once for each of its letters.
_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]++[@＠][\w-]++(?:\.[\w-]++)*")
# Six digits or more, as cards, accounts, phones and dates are written. "£25,000" and "error 5021" stay.
_LONG_NUMBER = re.compile(r"\d(?:[\s./()\u2010-\u2015-]{0,3}\d){5,}")


def masked(text: str) -> str:
    """Cut only after the masking, so that no address or number is left half-recognised."""
    return _LONG_NUMBER.sub("[number]", _EMAIL.sub("[email]", text)).strip()[:KEPT_CHARS]
