"""Entries and settings as they are stored: JSON in two columns.

Replicas of 0.1.0 read the first column during a rolling upgrade, and they reject fields that they do not know. So
every later field goes into the second column, `extension`, which is null in a row that 0.1.0 wrote.
"""

from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json
from sqlalchemy import Row

from faqmatch.entries import Entry
from faqmatch.kb_settings import KbSettings

_ENTRY = TypeAdapter(Entry)
_FIRST_ENTRY_FIELDS = {"id", "questions", "answer", "metadata", "enabled", "counter_examples"}
LATER_ENTRY_FIELDS = {field.name for field in fields(Entry)} - _FIRST_ENTRY_FIELDS
_FIRST_SETTINGS = {
    "language", "encoder", "cross_encoder", "ranker", "threshold", "synonyms", "soft_cardinality", "keep_queries",
}  # fmt: skip
# These keep the models that 0.1.0 used, so that an upgrade needs no download and a threshold keeps its meaning.
_IMPLIED_BY_FIRST_RELEASE = {"defaults": "0.1", "verifier": None}


def entry_columns(entry: Entry) -> dict[str, str]:
    return {
        "entry": _ENTRY.dump_json(entry, include=_FIRST_ENTRY_FIELDS).decode(),
        "extension": _ENTRY.dump_json(entry, exclude=_FIRST_ENTRY_FIELDS, exclude_defaults=True).decode(),
    }


def entry_from(row: Row[Any]) -> Entry:
    return _ENTRY.validate_python(from_json(row.entry) | from_json(row.extension or "{}"))


def settings_columns(settings: KbSettings) -> dict[str, str]:
    return {
        "settings": settings.model_dump_json(include=_FIRST_SETTINGS),
        "extension": settings.model_dump_json(exclude=_FIRST_SETTINGS),
    }


def settings_from(row: Row[Any]) -> KbSettings:
    extension = from_json(row.extension) if row.extension else _IMPLIED_BY_FIRST_RELEASE
    return KbSettings.model_validate(from_json(row.settings) | extension)
