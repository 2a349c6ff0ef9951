"""Ids for entries whose file gives none. Stored KBs depend on them, so a change here is a breaking change."""

import hashlib
import re
import unicodedata

_MAX_SLUG = 64
_APOSTROPHES = re.compile("['’`´]")
_ASCII_SIGNS = re.compile(r"[^a-z0-9\s]+")
# Signs that are part of a name or a number: "3.0" is not "30", and "C++" is neither "C#" nor "C".
_MEANINGFUL_SIGNS = re.compile(r"(?<=\d)[.,:/-](?=\d)|(?<=\w)[+#]+(?!\w)|[%$€£¥₹]")
_LETTER_OR_SIGN = re.compile(rf"{_MEANINGFUL_SIGNS.pattern}|[^\W_]+|[\u0300-\u1dff]")


def id_key(question: str) -> str:
    """What an id is derived from. Unlike `question_key` it can never change, and it drops signs such as < and >."""
    folded = unicodedata.normalize("NFKC", question).casefold()
    kept = "".join(_LETTER_OR_SIGN.findall(folded))
    if not kept.isascii():
        kept = "".join(char for char in kept if char.isascii() or unicodedata.category(char)[0] != "P")
    return kept or "".join(folded.split())


def question_id(question: str) -> str:
    """The question's words joined by hyphens.

    Without its hyphens the id is the `id_key`, so two keys never share one. Where the words cannot spell the key (the
    question is long, or signs tell "C++" from "C#"), a digest of the key follows an underscore.
    """
    words, key = _words(question), id_key(question)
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
    words = ("".join(filter(_is_letter, id_key(word))) for word in spaced)
    return [word for word in words if word]


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN"
