"""Whether the fields of a row, an object or a page's front matter say that it is not for the public."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from faqmatch.formats.headings import heading_words, plain, word_set
from faqmatch.formats.problems import quoted
from faqmatch.formats.records import Record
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
_PUBLISHED = """published publish public publicly live online visible released active everyone anyone all
    external customer customers veröffentlicht öffentlich aktiv alle publié publiée actif publicado publicada público
    activo pubblicato pubblico gepubliceerd publicerad opublikowany опубликовано опубликован 已发布 公開 公开 게시됨"""
_FINISHED = """approved reviewed verified final done complete completed ready current updated fertig freigegeben
    validé terminé aprobado aprovado approvato"""
# Under these headings, even a value that stands alone must say that it is live.
_ASKS_IF_PUBLIC = re.compile("(?:is)?(?:publi|live|visib|sichtbar)")
_TICKS = YES | set("✓✔☑✅")
# A value is at the stage that its first word names, so "To be published" is at none.
_NO_STAGE, _IS_FINISHED, _IS_PUBLISHED = range(3)


@lru_cache(maxsize=1024)
def tells_audience(name: str) -> bool:
    field = _field(name)
    return field in _WORDS or field in word_set(f"{_HELD_IF_TRUE} {_HELD_IF_FALSE}") or _lists_readers(name)


def audience_fields(fields: Iterable[tuple[str, object]]) -> list[tuple[str, str]]:
    return [(name, ", ".join(verbatim(value)).strip()) for name, value in fields if tells_audience(name)]


def why_withheld(fields: Iterable[tuple[str, object]]) -> str:
    """The first field that marks a draft or restricted content, with its value. It is empty if there is none."""
    return next((_reason(name, value) for name, value in audience_fields(fields) if _withholds(name, value)), "")


def withhold_unpublished(records: Sequence[Record]) -> None:
    """Withhold what its own fields mark, and what lags behind its column, as "Parked" does beside "Published"."""
    columns: dict[str, list[tuple[Record, str, str]]] = defaultdict(list)
    for record in (one for one in records if one.audience):
        record.withheld = record.withheld or why_withheld(record.audience)
        for name, value in record.audience:
            if _has_stages(name):
                columns[_field(name)].append((record, name, value))
    for cells in columns.values():
        furthest = max(_stage(name, value) for _, name, value in cells)
        # The further rows of an entry often leave its status blank.
        stated = {"", *(record.answer for record, _, value in cells if value)}
        for record, name, value in cells:
            if _stage(name, value) < furthest and not _affirms(name, value) and (value or record.answer not in stated):
                record.withheld = record.withheld or _reason(name, value)


def _reason(name: str, value: str) -> str:
    return f"{quoted(name)} is {quoted(value) if value else 'blank'}"


def _has_stages(name: str) -> bool:
    """An audience such as "Students" beside "Everyone" is a filter, and no secret."""
    return _field(name) in word_set(_HELD_IF_FALSE) or _WORDS.get(_field(name), _SECRET) != _SECRET


@lru_cache(maxsize=1024)
def _stage(name: str, value: str) -> int:
    first = "".join(heading_words(value[:100])[:1])
    if first in word_set(_PUBLISHED) or (_field(name) in word_set(_HELD_IF_FALSE) and _is_ticked(value)):
        return _IS_PUBLISHED
    return _IS_FINISHED if first in word_set(_FINISHED) else _NO_STAGE


def _affirms(name: str, value: str) -> bool:
    """A yes, or the date under a heading such as "Published"."""
    return _is_ticked(value) or (_field(name) in word_set(_HELD_IF_FALSE) and bool(re.search(r"\d\d", value)))


def _is_ticked(value: str) -> bool:
    """More may follow, as in "Yes, HR only"."""
    return re.split(r"[\s,;(\ufe0f]", value.casefold(), maxsplit=1)[0] in _TICKS


def _withholds(name: str, value: str) -> bool:
    field, flag = _field(name), value.casefold()
    if _lists_readers(name):
        return flag not in ("", "[]", "null", "none", "everyone")
    words = set(heading_words(value[:100]))
    if field in word_set(_HELD_IF_TRUE):
        return _is_ticked(value) or flag in word_set(f"{_SECRET} {field}")
    # This also covers Freshdesk, which numbers its audiences from 1 for everyone.
    if value and _ASKS_IF_PUBLIC.match(plain(name[:60])) and not (_stage(name, value) or _affirms(name, value)):
        return True
    if field in word_set(_HELD_IF_FALSE):
        return flag in NO or not words.isdisjoint(word_set(f"{_UNPUBLISHED} not"))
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
