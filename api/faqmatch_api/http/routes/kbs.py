"""Knowledge bases, their settings and their history."""

import operator
from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from faqmatch.curation.settings_change import SettingsChange
from faqmatch.kb import editing, history
from faqmatch.kb.editing import KbInfo, describe
from faqmatch.kb_settings import KbSettings, patched
from faqmatch.models.choice import check_choice
from faqmatch.service.jobs import Job
from faqmatch_api.http.parameters import (
    LARGEST_NUMBER,
    Body,
    Caller,
    Kb,
    Limit,
    Offset,
    RevisionNumber,
    TheService,
    WriteReceipt,
)
from faqmatch_api.http.policy import ADMIN, Policy, declare, keyed_router

router = keyed_router("knowledge bases", ADMIN, prefix="/kbs")


class KbList(BaseModel):
    kbs: list[KbInfo]
    read_only: bool = Field(False, exclude_if=operator.not_, description="Present only for a viewer's key.")


class SettingsJob(Body):
    settings: KbSettings = Field(examples=[{"threshold": 0.8}], description="Only those to change.")
    dry_run: bool = Field(False, description="Change nothing, and report the answers that would change.")


class Rollback(Body):
    revision: RevisionNumber = Field(ge=1, examples=[1], description="The revision to go back to.")
    base_revision: RevisionNumber | None = Field(None, description="Refuse with 409 unless this is the latest.")


@router.get("")
@declare(Policy("viewer", kb_scope="route"))
def list_kbs(service: TheService, caller: Caller) -> KbList:
    """List the knowledge bases that the key opens."""
    names = (name for name in service.kbs.names() if caller.kb in (None, name))
    return KbList(kbs=service.summaries.of(names), read_only=caller.role == "viewer")


@router.get("/{kb}")
def read_kb(kb: Kb, service: TheService) -> KbInfo:
    """Show the size, the revision and the settings."""
    return describe(service.kbs.latest(kb))


@router.put("/{kb}", responses={201: {"model": KbInfo, "description": "Created"}})
def put_kb(
    kb: Kb, service: TheService, caller: Caller, response: Response, settings: KbSettings | None = None
) -> KbInfo:
    """Create a knowledge base, or replace all its settings. Its entries stay."""
    plan = editing.put_settings(settings or KbSettings())
    written = service.kbs.write(kb, plan, caller.name, create=True, any_model=caller.is_full_admin)
    response.status_code = 200 if written.before.head.revision else 201
    return describe(written.after)


@router.patch("/{kb}")
def patch_kb(kb: Kb, settings: KbSettings, service: TheService, caller: Caller) -> KbInfo:
    """Change only the settings that are sent. Another model or ranker also clears the threshold."""
    patch = settings.model_dump(include=settings.model_fields_set)
    written = service.kbs.write(kb, editing.patch_settings(patch), caller.name, any_model=caller.is_full_admin)
    return describe(written.after)


@router.post("/{kb}/settings-jobs", status_code=202)
def start_settings_job(kb: Kb, asked: SettingsJob, service: TheService, caller: Caller) -> Job:
    """Change or preview settings in a job, which `/jobs/{id}` follows. The old settings serve until it is done."""
    patch = asked.settings.model_dump(include=asked.settings.model_fields_set)
    old = service.kbs.latest(kb).head.settings
    check_choice(old, patched(old, patch), any_model=caller.is_full_admin)
    change = SettingsChange(service.kbs, kb, patch, caller.name, caller.is_full_admin)
    return service.jobs.start(kb, caller.key_id, change.preview if asked.dry_run else change.apply)


@router.delete("/{kb}", status_code=204)
def delete_kb(kb: Kb, service: TheService) -> None:
    """Delete a knowledge base with its history, and revoke its keys. This cannot be undone."""
    service.kbs.delete(kb)
    service.keys.refresh()


@router.get("/{kb}/revisions")
def list_revisions(kb: Kb, service: TheService, offset: Offset = 0, limit: Limit = 100) -> history.RevisionPage:
    """List the revisions, the newest first."""
    return history.revisions(service.kbs.store, kb, offset, limit)


@router.get("/{kb}/diff")
def read_diff(
    kb: Kb,
    service: TheService,
    start: Annotated[int, Query(alias="from", ge=0, le=LARGEST_NUMBER, description="A revision. 0 is empty.")],
    end: Annotated[int | None, Query(alias="to", ge=0, le=LARGEST_NUMBER, description="By default the latest.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> history.Diff:
    """Show what leads from one revision to another."""
    return history.diff(service.kbs.store, kb, start, end, offset, limit)


@router.post("/{kb}/rollback")
def roll_back(kb: Kb, asked: Rollback, service: TheService, caller: Caller) -> WriteReceipt:
    """Return to an earlier revision's entries and settings, as a new revision."""
    plan = history.roll_back(service.kbs.store, asked.revision, asked.base_revision)
    written = service.kbs.write(kb, plan, caller.name, any_model=caller.is_full_admin)
    return WriteReceipt(revision=written.after.head.revision)
