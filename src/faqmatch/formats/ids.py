"""Ids for entries whose file gives none. Stored KBs depend on them, so a change here is a breaking change."""

import hashlib
import re
import unicodedata

from faqmatch.text import question_key

_MAX_SLUG = 64
_APOSTROPHES = re.compile("['’`´]")
_ASCII_SIGNS = re.compile(r"[^a-z0-9\s]+")


def question_id(question: str, key: str) -> str:
    """The question's words joined by hyphens. `key` is its `question_key`.

    Without its hyphens the id is the key, so two keys never share one. Where the words cannot spell the key (the
    question is long, or signs tell "C++" from "C#"), a digest of the key follows an underscore.
    """
    words = _words(question)
    slug = "-".join(words)
    if len(slug) <= _MAX_SLUG and "".join(words) == key:
        return slug
    if len(slug) > _MAX_SLUG:
        slug = slug[: _MAX_SLUG - 12].rsplit("-", 1)[0]
    return f"{slug or 'q'}_{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:10]}"


def unused_id(wanted: str, taken: dict[str, int]) -> str:
    """Claim `wanted`, or else `wanted--2`, `wanted--3` and so on. `taken` holds each id's last suffix."""
    found = wanted
    while found in taken:
        taken[wanted] += 1
        found = f"{wanted[:240]}--{taken[wanted]}"
    taken[found] = 1
    return found


def _words(question: str) -> list[str]:
    if question.isascii():
        return _ASCII_SIGNS.sub("", question.lower()).split()
    # NFKC would turn an acute accent, typed as an apostrophe, into a space.
    spaced = unicodedata.normalize("NFKC", _APOSTROPHES.sub("", question)).split()
    words = ("".join(filter(_is_letter, question_key(word))) for word in spaced)
    return [word for word in words if word]


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN"
