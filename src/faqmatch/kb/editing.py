"""Reading and changing a knowledge base's entries and settings. A plan raises if its edit may not be made."""

import hashlib
from collections.abc import Collection, Container, Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from faqmatch.entries import Entry
from faqmatch.errors import ConflictError, InvalidInputError, NotFoundError, StaleError, invalid
from faqmatch.formats import question_id
from faqmatch.kb.knowledge_bases import Plan
from faqmatch.kb.parts import revised
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings, patched, same_models, settings_of
from faqmatch.limits import Limits
from faqmatch.store.kbs import Action
from faqmatch.text import question_key

_ENTRY = TypeAdapter(Entry)
_KEPT_SETTINGS = {"languages", "verifier", "llm_calls_per_day"}


class KbInfo(BaseModel):
    name: str
    revision: int
    entries: int
    phrasings: int
    settings: KbSettings
    threshold: float | None = Field(description="The one in force: the setting, or else the ranker's default.")
    calibrated: bool
    problem: str | None = Field(description="Why this instance cannot serve the knowledge base, if it cannot.")


def describe(live: KbState) -> KbInfo:
    return KbInfo(
        name=live.head.name,
        revision=live.head.revision,
        entries=len(live.entries),
        phrasings=live.entries.question_count,
        settings=live.head.settings,
        threshold=live.head.settings.threshold_in_use if live.built else None,
        calibrated=bool(live.built and live.built.is_calibrated),
        problem=live.failure and str(live.failure),
    )


def entry_of(live: KbState, entry_id: str) -> Entry:
    if entry_id not in live.entries:
        raise NotFoundError(
            f"The knowledge base {live.head.name!r} has no entry {entry_id[:256]!r}.",
            "List its entries to see their ids.",
            code="unknown_entry",
        )
    return live.entries[entry_id]


def etag(entry: Entry) -> str:
    return f'"{hashlib.blake2b(_ENTRY.dump_json(entry), digest_size=12).hexdigest()}"'


def free_id(live: KbState, question: str, reserved: Container[str] = ()) -> str:
    """An id that is made of the question, with a number after it if that is taken."""
    wanted = question_id(question)
    ids = chain([wanted], (f"{wanted}--{number}" for number in count(2)))
    return next(one for one in ids if one not in live.entries and one not in reserved)


def add_entry(fields: Mapping[str, Any], limits: Limits) -> Plan:
    def plan(live: KbState) -> Edit:
        entry = checked_entry({**fields, "id": fields.get("id") or question_id(fields["questions"][0])}, limits)
        # The very same entry is a request that was sent twice, and keeps its id so that it is refused.
        if not fields.get("id") and live.entries.get(entry.id) != entry:
            entry = replace(entry, id=free_id(live, entry.questions[0]))
        if entry.id in live.entries:
            raise ConflictError(f"The entry {entry.id!r} exists already.", "Change it with PUT, or choose another id.")
        return Edit(Action("add", f"Added {entry.id}"), {entry.id: entry})

    return plan


def checked_entry(fields: Mapping[str, Any], limits: Limits, old: Entry | None = None) -> Entry:
    """Fields that are not given are taken from the old entry."""
    if old:
        fields = {name: getattr(old, name) for name in Entry.__dataclass_fields__} | dict(fields)
        removed = set(old.learned).difference(fields["questions"])
        fields["learned"] = [question for question in fields["learned"] if question not in removed]
    try:
        entry = Entry(**fields)
    except ValidationError as error:
        raise invalid("The entry", error) from error
    limits.check_entry(entry, old)
    if clashes := _own_counter_examples(entry) - (_own_counter_examples(old) if old else set()):
        cause = f"“{min(clashes)[:120]}” is both a question and a counter-example of this entry."
        raise InvalidInputError(cause, "Remove it from one of the two.", code="own_counter_example")
    return entry


def _own_counter_examples(entry: Entry) -> set[str]:
    translated = (question for one in entry.translations.values() for question in one.questions)
    own = set(map(question_key, (*entry.questions, *translated))) if entry.counter_examples else set()
    return {one for one in entry.counter_examples if question_key(one) in own}


def put_entry(fields: Mapping[str, Any], limits: Limits, if_match: str | None, confirmed: Collection[str]) -> Plan:
    """The translations into the `confirmed` languages are right for the answer as it is written."""

    def plan(live: KbState) -> Edit:
        old = live.entries.get(fields["id"])
        check_unchanged(fields["id"], old, if_match)
        entry = checked_entry(fields, limits, old)
        if old is None:
            return Edit(Action("add", f"Added {entry.id}"), {entry.id: entry})
        entry = revised(old, entry, confirmed)
        return Edit(Action("change", f"Changed {entry.id}"), {} if entry == old else {entry.id: entry})

    return plan


def delete_entry(entry_id: str, if_match: str | None) -> Plan:
    def plan(live: KbState) -> Edit:
        check_unchanged(entry_id, entry_of(live, entry_id), if_match)
        return Edit(Action("delete", f"Deleted {entry_id}"), {entry_id: None})

    return plan


def put_settings(settings: KbSettings) -> Plan:
    def plan(live: KbState) -> Edit:
        kept = live.head.settings.model_dump(include=_KEPT_SETTINGS if live.head.revision else set())
        return _settings_edit(live, settings_of(kept | settings.model_dump(include=settings.model_fields_set)))

    return plan


def patch_settings(patch: Mapping[str, Any]) -> Plan:
    return lambda live: _settings_edit(live, patched(live.head.settings, patch), sets_threshold="threshold" in patch)


def set_threshold(threshold: float, chosen_for: KbSettings) -> Plan:
    def plan(live: KbState) -> Edit:
        if not same_models(live.head.settings, chosen_for):
            raise ConflictError("The models were changed while the threshold was being found.", "Calibrate again.")
        return patch_settings({"threshold": threshold})(live)

    return plan


def check_revision(live: KbState, base_revision: int | None) -> None:
    if base_revision not in (None, live.head.revision):
        raise ConflictError(
            f"The knowledge base is at revision {live.head.revision}, not {base_revision}: someone has changed it.",
            "Look at the changes since, and try again from the present revision.",
            code="stale_revision",
        )


def _settings_edit(live: KbState, settings: KbSettings, *, sets_threshold: bool = False) -> Edit:
    changed = ", ".join(name for name, value in settings if value != getattr(live.head.settings, name))
    action = Action("settings", f"Set {changed}") if live.head.revision else Action("create", "Created")
    return Edit(action, settings=settings, confirms_threshold=sets_threshold)


def check_unchanged(entry_id: str, entry: Entry | None, if_match: str | None) -> None:
    if if_match is None:
        return
    # Proxies that compress a response mark its tag as weak.
    tags = {tag.strip().removeprefix("W/") for tag in if_match.split(",")}
    if entry is None or not tags & {"*", etag(entry)}:
        raise StaleError(
            f"The entry {entry_id!r} has been {'changed' if entry else 'deleted'} since it was read.",
            "Read it again, and send its new ETag as If-Match.",
        )
