"""The sources of a knowledge base, and their syncs."""

from typing import Annotated

from fastapi import Path, Query, Response
from pydantic import BaseModel

from faqmatch.kb.history import LISTED
from faqmatch.results import KB_PATTERN
from faqmatch.service.jobs import Job
from faqmatch.service.sources import Source
from faqmatch.store.sources import SourceSettings
from faqmatch.sync.planning import Options
from faqmatch_api.http.parameters import LARGEST_NUMBER, Caller, Kb, TheService, WriteReceipt
from faqmatch_api.http.policy import ADMIN, keyed_router

router = keyed_router("sources", ADMIN, prefix="/kbs/{kb}/sources")

_Name = Annotated[str, Path(pattern=KB_PATTERN, examples=["help"], description="The source's name.")]


class SourceList(BaseModel):
    sources: list[Source]


@router.get("")
def list_sources(kb: Kb, service: TheService) -> SourceList:
    """List the sources, each with its last sync. Entries that were made by hand count for `default`."""
    return SourceList(sources=service.sources.all(kb))


@router.get("/{name}")
def read_source(kb: Kb, name: _Name, service: TheService) -> Source:
    """Show a source, with its last sync and its error."""
    return service.sources.read(kb, name)


@router.put("/{name}", responses={201: {"model": Source, "description": "Created"}})
def put_source(
    kb: Kb, name: _Name, settings: SourceSettings, service: TheService, caller: Caller, response: Response
) -> Source:
    """Follow an address or a folder. Nothing is fetched until a sync is asked for, or one interval has passed."""
    response.status_code = 201 if service.sources.put(kb, name, settings, caller.name) else 200
    return service.sources.read(kb, name)


@router.delete("/{name}")
def delete_source(
    kb: Kb,
    name: _Name,
    service: TheService,
    caller: Caller,
    keep_entries: Annotated[bool, Query(description="Only stop syncing it.")] = False,
) -> WriteReceipt:
    """Delete a source and its entries. A rollback brings the entries back."""
    return WriteReceipt(revision=service.sources.delete(kb, name, caller.name, keep_entries=keep_entries))


@router.post("/{name}/sync", status_code=202)
def sync_source(
    kb: Kb,
    name: _Name,
    service: TheService,
    caller: Caller,
    response: Response,
    settings: SourceSettings | None = None,
    dry_run: Annotated[bool, Query(description="Change nothing, and report what would change.")] = False,
    base_revision: Annotated[
        int | None, Query(ge=0, le=LARGEST_NUMBER, description="Fail unless this is the latest revision.")
    ] = None,
    allow_removals: Annotated[
        int, Query(ge=0, le=LARGEST_NUMBER, description="Remove up to this many, even if that is over a third.")
    ] = 0,
    limit: Annotated[
        int, Query(ge=1, le=LARGEST_NUMBER, description="How many differences and pairs to list.")
    ] = LISTED,
) -> Job:
    """Sync a source now, in a job. With a body, it also adds or changes the source, if the sync goes through."""
    options = Options(kb, "", caller.name, source=name, base_revision=base_revision, dry_run=dry_run)
    job = service.sources.sync(options, caller.key_id, settings, allowed_removals=allow_removals, listed=limit)
    response.headers["Location"] = f"/kbs/{kb}/jobs/{job.id}"
    return job
