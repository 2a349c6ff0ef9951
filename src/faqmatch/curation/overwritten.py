"""Edits that an upload has overwritten. Each is listed until it is restored or dismissed."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel, Field

from faqmatch.curation.undo import Receipt, Undo
from faqmatch.entries import Entry
from faqmatch.errors import NotFoundError
from faqmatch.kb.editing import free_id
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.parts import field_of, is_list, language_of, parts_of, revised, with_parts
from faqmatch.kb.state import Edit, KbState
from faqmatch.store.kbs import Action, KbStore
from faqmatch.store.origins import OverwrittenEdit, delete_overwritten, read_overwritten


class Restorable(BaseModel):
    id: str
    revision: int = Field(description="The upload that overwrote the edit.")
    fields: list[str] = Field(
        description="`removed` if the upload removed the entry, and `deleted` if it brought a deleted one back."
    )
    restored: Entry | None = Field(description="The entry as restoring would make it. Null deletes it again.")


def restorable_edits(store: KbStore, live: KbState) -> Iterator[Restorable]:
    """An edit that is in force again, as after a rollback, is left out."""
    with store.reading(live.head.name) as stored:
        edits = read_overwritten(stored)
    return filter(None, (_restorable(edit, live) for edit in edits))


def restore(kbs: KnowledgeBases, kb: str, entry_id: str, revision: int, key_name: str) -> Receipt:
    def plan(live: KbState) -> Edit:
        for edit in restorable_edits(kbs.store, live):
            if (edit.id, edit.revision) == (entry_id, revision):
                target = edit.restored.id if edit.restored else entry_id
                return Edit(Action("restore", f"Restored an edit to {target}"), {target: edit.restored})
        raise NotFoundError(
            f"No edit to {entry_id!r} is left to restore from revision {revision}.",
            "Look at the health check again.",
            code="unknown_edit",
        )

    written = kbs.commit(
        kbs.preview(kb, plan), key_name, lambda stored, _: delete_overwritten(stored, entry_id, revision)
    )
    return Receipt(revision=written.after.head.revision, changed=1, undo=Undo(revision=written.after.head.revision))


def dismiss(kbs: KnowledgeBases, kb: str, entry_id: str, revision: int) -> Receipt:
    with kbs.store.writing(kb) as stored:
        changed = delete_overwritten(stored, entry_id, revision)
    return Receipt(revision=kbs.latest(kb).head.revision, changed=changed, undo=Undo())


def _restorable(edit: OverwrittenEdit, live: KbState) -> Restorable | None:
    old, now = edit.entry, live.entries.get(edit.entry_id)
    if old and edit.is_removed and not (now and old.title in now.questions):
        # The file no longer has the entry, so it comes back as one that was made by hand.
        restored: Entry | None = replace(old, id=free_id(live, old.title) if now else old.id, source=None)
        return Restorable(id=edit.entry_id, revision=edit.revision, fields=["removed"], restored=restored)
    if now is None:
        return None
    if old is None:
        return Restorable(id=edit.entry_id, revision=edit.revision, fields=["deleted"], restored=None)
    earlier = parts_of(old)
    parts = {part: value for part, value in parts_of(now).items() if part not in edit.parts}
    # A translation that has gone needs both its halves back.
    gone = (old.translations.keys() - now.translations.keys()) & set(map(language_of, edit.parts))
    wanted = [part for part in earlier if part in edit.parts or language_of(part) in gone]
    parts |= {part: earlier[part] for part in wanted}
    if edit.is_removed:
        # The file has brought the entry back, and what its lists hold now stays too.
        parts |= {
            part: values + [one for one in earlier[part] if one not in values]
            for part, values in parts_of(now).items()
            if part in wanted and is_list(part)
        }
    restored = revised(now, with_parts(now, parts, old))
    fields = sorted(set(map(field_of, edit.parts)))
    return None if restored == now else Restorable(id=now.id, revision=edit.revision, fields=fields, restored=restored)
