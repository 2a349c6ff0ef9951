"""The one text type that every input goes through, and what makes two questions the same."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_OPENING, _CLOSING = "([\"'“‘„«»¿¡「『", ")]\"'”’“«»」』"
_STOPS = ".,;:!?。、،؟।"
_PUNCTUATION = re.compile(f"[{re.escape(_OPENING + _CLOSING + _STOPS)}\\-‐–—]+")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")


def _storable(text: str) -> str:
    if found := _UNSTORABLE.search(text):
        raise ValueError(f"holds U+{ord(found.group()):04X}, a NUL or a lone surrogate, which is not text")
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Text = Annotated[str, AfterValidator(_storable)]
FilledText = Annotated[Text, AfterValidator(_filled)]


def question_key(question: str) -> str:
    """The question without its case, its spacing and a sentence's punctuation. Questions with one key are the same.

    Every other sign stays, since it may be what the question is about: "-10" is not "10", and "C++" is not "C".
    """
    folded = " ".join(unicodedata.normalize("NFKC", question).casefold().replace("−", "-").split())
    key = _PUNCTUATION.sub(_if_meaningful, folded.rstrip(f"{_STOPS} "))
    return (_SPACE.sub("", key) if " " in key and any(map(str.isdigit, key)) else key.replace(" ", "")) or folded


def _if_meaningful(found: re.Match[str]) -> str:
    """Marks count inside a number, beside a symbol and by themselves, and so does a dash or a dot that leads a word."""
    signs, (start, end) = found[0], found.span()
    before, after = found.string[start - 1 : start].strip(), found.string[end : end + 1].strip()
    if before and after:
        is_in_number = before.isdigit() and after.isdigit()
        return signs if is_in_number or not (before.isalnum() and after.isalnum()) else ""
    if before:
        is_unit = before.isdigit() and signs[0] in "'\"’”"
        return signs[0] if is_unit else signs.strip(_CLOSING + _STOPS)
    return signs.lstrip(_OPENING) if after else signs
