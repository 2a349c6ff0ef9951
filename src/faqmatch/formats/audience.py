"""Whether the fields of a row, an object or a page's front matter say that it is not for the public."""

from collections.abc import Iterable
from functools import lru_cache

from faqmatch.formats.headings import heading_words, plain, word_set
from faqmatch.formats.problems import quoted
from faqmatch.formats.values import NO, YES, verbatim

_SECRET = "internal intern interne interno private privat confidential vertraulich restricted"
_UNPUBLISHED = f"""{_SECRET} draft drafts drafting entwurf brouillon borrador bozza rascunho concept utkast szkic
    черновик 草稿 下書き 초안 unpublished unapproved unreleased embargoed review pending awaiting wip progress todo
    rejected scheduled hidden archived archiviert retired deprecated obsolete outdated expired deleted trash inactive
    disabled"""
_RESTRICTED = f"{_UNPUBLISHED} staff agent agents employees admins members logged signed"
# For each of these fields, any of these words in its value holds the entry back.
_WORDS = {
    **dict.fromkeys(["status", "state", "estado", "statut", "stato", "статус", "状态"], _UNPUBLISHED),
    **dict.fromkeys(["visibility", "access", "sichtbarkeit"], _RESTRICTED),
    **dict.fromkeys(["audience", "classification"], _SECRET),
}
_HELD_IF_TRUE = "draft entwurf hidden private internal internalonly staffonly confidential restricted archived"
_HELD_IF_FALSE = "published publish public visible approved live"
_STATUS_OF = "publication publish publishing article content post page review approval workflow faq answer"


@lru_cache(maxsize=1024)
def tells_audience(name: str) -> bool:
    field = _field(name)
    return field in _WORDS or field in word_set(f"{_HELD_IF_TRUE} {_HELD_IF_FALSE}") or _lists_readers(name)


def why_withheld(fields: Iterable[tuple[str, object]]) -> str:
    """The first field that marks a draft or restricted content, with its value. It is empty if there is none."""
    values = {name: ", ".join(verbatim(value)).strip() for name, value in fields if tells_audience(name)}
    return next((f"{quoted(name)} is {quoted(value)}" for name, value in values.items() if _withholds(name, value)), "")


def _withholds(name: str, value: str) -> bool:
    field, flag = _field(name), value.casefold()
    if _lists_readers(name):
        return flag not in ("", "[]", "null", "none", "everyone")
    words = set(heading_words(value[:100]))
    if field in word_set(_HELD_IF_TRUE):
        return flag in YES
    if field in word_set(_HELD_IF_FALSE):
        return flag in NO or not words.isdisjoint(word_set(f"{_UNPUBLISHED} not"))
    if field == "visibility" and value.isdecimal():
        return value != "1"  # Freshdesk numbers its audiences, and 1 is everyone.
    is_denied = "not" in words and not words.isdisjoint(word_set(f"{_HELD_IF_FALSE} ready final"))
    return is_denied or not words.isdisjoint(word_set(_WORDS[field]))


@lru_cache(maxsize=1024)
def _field(name: str) -> str:
    """Reduce "isDraft" to "draft", and "Review status" to "status"."""
    words = heading_words(name[:60])
    return "".join(words[1:] if len(words) > 1 and words[0] in word_set(f"is {_STATUS_OF}") else words)


def _lists_readers(name: str) -> bool:
    """These are Kendra's access lists, Zendesk's user segments and Intercom's audience."""
    return name.lower().startswith("_acl_") or plain(name[:60]).startswith(("usersegment", "helpcenteraudience"))
