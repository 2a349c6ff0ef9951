"""Taking one action back, while the changes made since stay."""

from contextlib import suppress
from dataclasses import fields, replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from faqmatch.entries import Entry, EntryId
from faqmatch.errors import ConflictError, NotFoundError
from faqmatch.kb.knowledge_bases import KnowledgeBases, Plan
from faqmatch.kb.provenance import UNDID
from faqmatch.kb.search import quoted
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings
from faqmatch.store.customer_queries import CAPS, Kind, put_customer_queries, read_customer_queries
from faqmatch.store.kbs import KbStore
from faqmatch.store.queries import set_labels
from faqmatch.text import FilledText


class Undo(BaseModel):
    """What to send to `POST /kbs/{kb}/undo` to take an action back."""

    model_config = ConfigDict(extra="forbid")

    revision: Annotated[int, Field(ge=1, strict=True)] | None = Field(None, description="The revision to reverse.")
    labels: dict[FilledText, tuple[EntryId, ...] | None] = Field(
        {}, description="The earlier ids of labelled queries. Null means that the query had no label."
    )
    inbox: dict[str, Kind] = Field({}, description="The earlier state of kept queries, by request id.")


class Receipt(BaseModel):
    revision: int = Field(description="The revision that holds the write. This instance serves it already.")
    changed: int = Field(description="How many questions or entries were changed. It is 0 if all was so already.")
    undo: Undo


def take_back(kbs: KnowledgeBases, kb: str, undo: Undo, key_name: str, *, any_model: bool = False) -> int:
    """Return the revision that is then live. The edit comes first, so that nothing changes if it is refused."""
    if undo.revision:
        live = kbs.write(kb, _reversal(kbs.store, undo.revision), key_name, any_model=any_model).after
    else:
        live = kbs.latest(kb)
    with kbs.store.writing(kb) as stored:
        set_labels(stored, undo.labels)
        kept = read_customer_queries(stored, CAPS.keys()) if undo.inbox else []
        restored = [row._replace(kind=undo.inbox[row.id]) for row in kept if row.id in undo.inbox]
        put_customer_queries(kbs.store.database, stored, restored)
    return live.head.revision


def _reversal(store: KbStore, revision: int) -> Plan:
    def plan(live: KbState) -> Edit:
        if revision > live.head.revision:
            cause = f"There is no revision {revision}: the latest is {live.head.revision}."
            raise NotFoundError(cause, "Choose one from the list of revisions.", code="unknown_revision")
        with store.reading(live.head.name) as stored:
            changes = stored.changes(revision - 1, revision)
            before, after = stored.settings_at(revision - 1), stored.settings_at(revision)
        entries = {key: _reversed_entry(*change, live.entries.get(key)) for key, change in changes.items()}
        # The first revision made the knowledge base, so there are no earlier settings to go back to.
        settings = _reversed_settings(before, after, live.head.settings) if revision > 1 else None
        return Edit(f"{UNDID}{revision}", entries, settings)

    return plan


def _reversed_entry(before: Entry | None, after: Entry | None, now: Entry | None) -> Entry | None:
    """Later changes to the entry's other fields stay."""
    if now == after or not (latest := now or after):
        return before
    if before and after and now:
        changed = [one.name for one in fields(now) if getattr(before, one.name) != getattr(after, one.name)]
        if all(getattr(now, name) == getattr(after, name) for name in changed):
            with suppress(ValidationError):
                return replace(now, **{name: getattr(before, name) for name in changed})
    raise _changed_since(f"The entry {quoted(latest)}")


def _reversed_settings(before: KbSettings, after: KbSettings, now: KbSettings) -> KbSettings:
    earlier = {name: value for name, value in before if value != getattr(after, name)}
    if any(getattr(now, name) != getattr(after, name) for name in earlier):
        raise _changed_since("That setting")
    return now.model_copy(update=earlier)


def _changed_since(subject: str) -> ConflictError:
    cause = f"{subject} has been changed again since, so this cannot be undone by itself."
    return ConflictError(
        cause, "Change it by hand, or go back to an earlier state under History.", code="changed_since"
    )
