"""What is taken out of a customer's text before it is kept, or sent to an LLM."""

import re
from collections import Counter

KEPT_CHARS = 500

# A match starts only where a word does, so that a long word is not scanned once for each of its letters.
_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]++[@＠][\w-]++(?:\.[\w-]++)*")
# Cards, accounts, phones and dates have six digits or more. "£25,000" and "error 5021" stay.
_LONG_NUMBER = re.compile(r"\d(?:[\s./()\u2010-\u2015-]{0,3}\d){5,}")
_RUN = re.compile(r"\d+|[^\W\d]+")


def masked(text: str, chars: int = KEPT_CHARS) -> str:
    """The text is cut after it is masked, so that no half of an address or a number is left."""
    return _LONG_NUMBER.sub("[number]", _EMAIL.sub("[email]", text)).strip()[:chars]


def masked_excerpt(excerpt: str, whole: str, chars: int) -> str:
    """Also mask what a cut has left of an address or a number in `whole`, though it no longer looks like one."""
    cut = {
        mask: " ".join(Counter(pattern.findall(whole)) - Counter(pattern.findall(excerpt)))
        for mask, pattern in (("[email]", _EMAIL), ("[number]", _LONG_NUMBER))
    }
    harmless = {"email", "number", *_RUN.findall(masked(whole, 2 * len(whole)))}

    def shown(run: re.Match[str]) -> str:
        return run[0] if run[0] in harmless else next((mask for mask in cut if run[0] in cut[mask]), run[0])

    return _RUN.sub(shown, masked(excerpt, chars))[:chars]


def is_masked(text: str) -> bool:
    """Whether a kept text may differ from what the customer wrote."""
    return "[number]" in text or "[email]" in text or len(text) == KEPT_CHARS


def masked_parts(text: str) -> set[str]:
    """The addresses and numbers that `masked` takes out."""
    return {*_EMAIL.findall(text), *_LONG_NUMBER.findall(text)}
