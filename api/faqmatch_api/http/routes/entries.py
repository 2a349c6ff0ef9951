"""Single entries."""

from typing import Annotated, Any

from fastapi import Header, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.convertors import PathConvertor, register_url_convertor

from faqmatch.curation import entry_notes
from faqmatch.curation.audiences import audiences_in
from faqmatch.curation.look_alikes import LookAlike, look_alikes
from faqmatch.dates import DateOrTime
from faqmatch.entries import Entry, EntryId, Generated, Language, Metadata, Prompt, Translation, Url
from faqmatch.errors import InvalidInputError
from faqmatch.kb import editing
from faqmatch.kb.search import EntryPage, page
from faqmatch.kb.state import KbState
from faqmatch.text import FilledText
from faqmatch.variants import are_variants
from faqmatch_api.http.parameters import Body, Caller, Kb, Limit, Offset, TheService, WriteReceipt
from faqmatch_api.http.policy import ADMIN, ADMIN_READ, declare, keyed_router


class _AnyText(PathConvertor):
    """Starlette's `path` stops at a line break, which an id may hold."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())

router = keyed_router("entries", ADMIN, prefix="/kbs/{kb}")

_EXAMPLE: dict[str, Any] = {"id": "card-lost", "questions": ["I lost my card"], "answer": "Freeze it in the app."}

# The admin page uses /entry?id= in place of /entries/{id}, because browsers resolve an id such as ".." in a path.
_Id = Annotated[EntryId, Field(examples=["card-lost"], description="It may hold `/` and spaces.")]
_IfMatch = Annotated[str | None, Header(description="The entry's ETag. The write is refused with 412 if it is stale.")]


class NewEntry(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    id: EntryId | None = Field(None, description="By default the one in the path, or one made of the first question.")
    questions: Annotated[list[FilledText], Field(min_length=1)]
    answer: FilledText
    metadata: Metadata = Field(default_factory=dict)
    enabled: bool = Field(True, strict=True)
    counter_examples: list[FilledText] = Field([], description="Questions that must not get this answer.")
    learned: list[FilledText] = Field([], description="Those of `questions` that customers wrote: never shown.")
    prompts: list[Prompt] = Field([], description="Follow-ups to offer after this answer.")
    context_only: bool = Field(False, strict=True, description="Answer only after an entry with a prompt to this one.")
    translations: dict[Language, Translation] = Field({}, description="By ISO 639 code.")
    private_metadata: Metadata = Field({}, description="Filters read it, and a match never shows it.")
    url: Url | None = Field(None, description="The page that the answer comes from.")
    valid_from: DateOrTime | None = Field(None, description="An ISO time, or its first day in UTC.")
    valid_until: DateOrTime | None = Field(None, description="An ISO time, or its last day in UTC.")
    source: str | None = Field(None, description="It is ignored: only an upload gives an entry its source.")
    learned_counter_examples: list[FilledText] = Field([], description="The counter-examples that customers wrote.")
    outdated_translations: list[Language] = Field([], description="It is ignored: a change of the answer sets it.")
    confirmed_translations: list[Language] = Field([], description="The translations that are right for this answer.")
    generated: Generated = Field(Generated(), description="Text that helps to match, and is never shown.")

    def given(self) -> dict[str, Any]:
        """The fields of an entry that the request has, and may write."""
        names = self.model_fields_set - {"source", "outdated_translations", "confirmed_translations"}
        return {name: getattr(self, name) for name in names}


class EntryReceipt(BaseModel):
    revision: int = Field(description="The revision that holds the write. This instance serves it already.")
    entry: Entry


class Draft(Body):
    questions: Annotated[list[FilledText], Field(examples=[["I lost my card"]])]
    id: EntryId | None = Field(None, description="The entry that they are for, which is not compared.")
    metadata: Metadata = Field({}, description="With the next three, it leaves out the entry's variants.")
    private_metadata: Metadata = Field({})
    valid_from: DateOrTime | None = None
    valid_until: DateOrTime | None = None

    def is_variant_of(self, other: Entry, live: KbState) -> bool:
        stored = live.entries.get(self.id or "")
        asked = (*self.questions, *(stored.without_learned().questions if stored else ()))
        audience = self.model_dump(exclude={"id", "questions"})
        return are_variants(Entry("draft", asked, other.answer, **audience), other)


class LookAlikes(BaseModel):
    look_alikes: list[LookAlike]


@router.get("/entries")
def list_entries(
    kb: Kb,
    service: TheService,
    search: Annotated[str, Query(max_length=200, description="Words in the id, a question or the answer.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
    enabled: Annotated[bool | None, Query(description="Only the enabled entries, or only the others.")] = None,
) -> EntryPage:
    """List the entries by id. The search ignores case, accents, apostrophes and hyphens."""
    return page(service.kbs.latest(kb), search, offset, limit, enabled=enabled)


@router.post("/entries", status_code=201)
def add_entry(kb: Kb, new: NewEntry, service: TheService, caller: Caller, response: Response) -> EntryReceipt:
    """Add an entry. An `id` that is sent and is taken is a 409."""
    written = service.kbs.write(kb, editing.add_entry(new.given(), service.limits), caller.name)
    (entry,) = filter(None, written.edit.changes.values())
    response.headers["ETag"] = editing.etag(entry)
    return EntryReceipt(revision=written.after.head.revision, entry=entry)


@router.get("/entry", include_in_schema=False)
@router.get("/entries/{id:text}")
def read_entry(kb: Kb, id: _Id, service: TheService, response: Response) -> Entry:
    """Read an entry. Its ETag header is what `If-Match` takes."""
    entry = editing.entry_of(service.kbs.latest(kb), id)
    response.headers["ETag"] = editing.etag(entry)
    return entry


@router.put("/entry", include_in_schema=False)
@router.put("/entries/{id:text}", responses={201: {"model": EntryReceipt, "description": "Created"}})
def put_entry(
    kb: Kb,
    id: _Id,
    new: NewEntry,
    service: TheService,
    caller: Caller,
    response: Response,
    if_match: _IfMatch = None,
) -> EntryReceipt:
    """Change an entry, or create it. A field that is omitted keeps its value."""
    if new.id not in (None, id):
        raise InvalidInputError(f"The body has the id {new.id!r}, and the path {id!r}.", "Make them the same.")
    plan = editing.put_entry(new.given() | {"id": id}, service.limits, if_match, new.confirmed_translations)
    written = service.kbs.write(kb, plan, caller.name)
    entry = written.edit.changes.get(id) or written.before.entries[id]
    response.status_code = 200 if id in written.before.entries else 201
    response.headers["ETag"] = editing.etag(entry)
    return EntryReceipt(revision=written.after.head.revision, entry=entry)


@router.delete("/entry", include_in_schema=False)
@router.delete("/entries/{id:text}")
def delete_entry(kb: Kb, id: _Id, service: TheService, caller: Caller, if_match: _IfMatch = None) -> WriteReceipt:
    """Delete an entry. A rollback brings it back. The response warns of the prompts that led to it."""
    written = service.kbs.write(kb, editing.delete_entry(id, if_match), caller.name)
    warnings = entry_notes.dead_prompt_warnings(service.kbs.store, kb, id)
    return WriteReceipt(revision=written.after.head.revision, warnings=warnings)


@router.get("/entry-notes", include_in_schema=False)
def read_entry_notes(kb: Kb, id: _Id, service: TheService) -> entry_notes.EntryNotes:
    """Show which of an entry's translations are out of date, and which entries its prompts link it with."""
    return entry_notes.notes_on(service.kbs.store, service.kbs.latest(kb), id)


@router.get("/audiences", include_in_schema=False)
def list_audiences(kb: Kb, service: TheService) -> dict[str, list[str]]:
    """List the metadata keys that can describe a customer, with their values."""
    return audiences_in(service.kbs.latest(kb))


@router.post("/look-alikes")
@declare(ADMIN_READ)
def find_look_alikes(kb: Kb, draft: Draft, service: TheService) -> LookAlikes:
    """Before saving an entry, find the other entries that ask nearly the same."""
    service.limits.check_batch(draft.questions)
    live = service.kbs.latest(kb)
    found = look_alikes(live, draft.questions, draft.id)
    return LookAlikes(look_alikes=[one for one in found if not draft.is_variant_of(live.entries[one.id], live)])
