"""The health check, the changes that span entries, and taking a change back."""

from typing import Annotated, Literal

from fastapi import Header
from pydantic import Field

from faqmatch.curation import health, labelled, overwritten
from faqmatch.curation.undo import Receipt, Undo, take_back
from faqmatch.entries import Entry, EntryId
from faqmatch.formats import question_id
from faqmatch.kb import restructuring
from faqmatch.kb.knowledge_bases import Written
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, Caller, Kb, Limit, Offset, RevisionNumber, TheService, WriteReceipt
from faqmatch_api.http.policy import ADMIN, keyed_router

router = keyed_router("entries", ADMIN, prefix="/kbs/{kb}")


class MergeRequest(Body):
    source: EntryId = Field(examples=["card-stolen"], description="The entry that goes.")
    target: EntryId = Field(examples=["card-lost"], description="The entry that stays, with its answer.")


class MoveRequest(Body):
    question: FilledText = Field(examples=["my card is gone"])
    source: EntryId = Field(examples=["card-stolen"], description="The entry that has it now.")
    target: EntryId = Field(examples=["card-lost"])


class NewPart(Body):
    question: FilledText = Field(examples=["What does a new card cost?"])
    answer: FilledText = Field(examples=["It is free."])

    def entry(self) -> Entry:
        return Entry(question_id(self.question), (self.question,), self.answer)


class SplitRequest(Body):
    id: EntryId = Field(examples=["card-lost"])
    answer: FilledText = Field(examples=["Freeze it in the app."], description="What stays of the entry's answer.")
    parts: Annotated[list[NewPart], Field(min_length=1, max_length=100, description="Each becomes a new entry.")]


class EditDecision(Body):
    id: EntryId = Field(examples=["card-lost"])
    revision: RevisionNumber = Field(examples=[2], description="That of the finding's `edit`.")
    action: Literal["restore", "dismiss"]


@router.get("/health")
def check_health(kb: Kb, service: TheService, offset: Offset = 0, limit: Limit = 100) -> health.Health:
    """Find overwritten edits, conflicts, duplicates, placeholders, dead prompts, old translations and more."""
    return health.check_health(service.kbs.store, service.kbs.latest(kb), offset, limit)


@router.post("/overwritten-edits")
def settle_overwritten_edit(kb: Kb, asked: EditDecision, service: TheService, caller: Caller) -> Receipt:
    """Restore an edit that an upload overwrote, or take it off the health check's list."""
    if asked.action == "restore":
        return overwritten.restore(service.kbs, kb, asked.id, asked.revision, caller.name)
    return overwritten.dismiss(service.kbs, kb, asked.id, asked.revision)


@router.post("/move")
def move_phrasing(kb: Kb, asked: MoveRequest, service: TheService, caller: Caller) -> Receipt:
    """Move a phrasing to another entry. A learned one stays learned."""
    plan = restructuring.move_phrasing(asked.question, asked.source, asked.target, service.limits)
    return _receipt(service.kbs.write(kb, plan, caller.name))


@router.post("/merge")
def merge_entries(
    kb: Kb,
    asked: MergeRequest,
    service: TheService,
    caller: Caller,
    if_match: Annotated[str | None, Header(description="The ETags of both entries, with a comma between.")] = None,
) -> Receipt:
    """Merge one entry into another, which also takes over its prompts and its labelled queries."""
    plan = restructuring.merge_entries(asked.source, asked.target, if_match, service.limits)
    receipt = _receipt(service.kbs.write(kb, plan, caller.name))
    receipt.undo = labelled.redirect(service.kbs.store, kb, asked.source, asked.target)
    receipt.undo.revision = receipt.revision
    return receipt


@router.post("/split")
def split_entry(
    kb: Kb, asked: SplitRequest, service: TheService, caller: Caller, if_match: Annotated[str | None, Header()] = None
) -> Receipt:
    """Turn parts of an answer into entries of their own."""
    parts = [part.entry() for part in asked.parts]
    plan = restructuring.split_entry(asked.id, asked.answer, parts, if_match, service.limits)
    return _receipt(service.kbs.write(kb, plan, caller.name))


@router.post("/undo")
def undo_change(kb: Kb, undo: Undo, service: TheService, caller: Caller) -> WriteReceipt:
    """Take one change back, and keep the later ones. It is a 409 if one of those changed the same field or setting."""
    for query in undo.labels:
        service.limits.check_query(query)
    for one in undo.queries:
        labelled.check_limits(one, service.limits)
    return WriteReceipt(revision=take_back(service.kbs, kb, undo, caller.name, any_model=caller.is_full_admin))


def _receipt(written: Written) -> Receipt:
    revision = written.after.head.revision
    return Receipt(revision=revision, changed=len(written.edit.changes), undo=Undo(revision=revision))
