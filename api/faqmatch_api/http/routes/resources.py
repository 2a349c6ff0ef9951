"""Keys, the audit log and pushed models, which belong to the whole service."""

from typing import Annotated

from fastapi import Depends, Query, Request, UploadFile
from pydantic import BaseModel, Field

from faqmatch.dates import DateOrTime
from faqmatch.models.library import PushedModel, push_model, pushed_models
from faqmatch.results import KbName
from faqmatch.service.audit import AuditPage
from faqmatch.service.keys import KeyInfo, NewKey, Role
from faqmatch.text import FilledText, Text
from faqmatch_api.http.parameters import Body, Caller, HexId, Limit, Offset, TheService, write_notes
from faqmatch_api.http.policy import ADMIN, Policy, declare, keyed_router

router = keyed_router("service", ADMIN)


class KeyRequest(Body):
    name: Annotated[FilledText, Field(max_length=100, examples=["web chat"], description="What the history shows.")]
    role: Role = Field(description="A `viewer` reads reports. An `admin` may do everything.")
    kb: KbName | None = Field(None, description="The one knowledge base that it opens. Null opens all.")
    expires_at: DateOrTime | None = Field(None, description="An ISO time, or its last day in UTC. Null is never.")


class KeyList(BaseModel):
    keys: list[KeyInfo]
    match_needs_key: bool = Field(description="Revoking a key never changes this.")


class ModelList(BaseModel):
    models: list[PushedModel]


@router.get("/keys")
def list_keys(service: TheService) -> KeyList:
    """List the keys that were made here. The two in the service's settings are not among them."""
    return KeyList(keys=service.keys.listed(), match_needs_key=not service.keys.is_match_open)


@router.post("/keys", status_code=201)
def create_key(asked: KeyRequest, service: TheService, caller: Caller, request: Request) -> NewKey:
    """Make a key. Only this response shows it, as just its hash is stored."""
    made = service.keys.create(asked.name, asked.role, asked.kb, caller.name, asked.expires_at)
    _audit_key(request, made)
    return made


@router.delete("/keys/{id}", status_code=204)
def revoke_key(id: HexId, service: TheService, request: Request) -> None:
    """Revoke a key, on every replica."""
    _audit_key(request, service.keys.revoke(id))


def _audit_key(request: Request, key: KeyInfo) -> None:
    request.state.audited |= key.model_dump(
        mode="json", include={"id", "name", "role", "kb", "expires_at"}, exclude_none=True
    )


@router.get("/audit", dependencies=[Depends(write_notes)])
def read_audit_log(
    service: TheService,
    kb: Annotated[Text | None, Query(max_length=100, description="Only those in this knowledge base.")] = None,
    key: Annotated[Text | None, Query(max_length=100, description="Only those by keys of this name.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> AuditPage:
    """List what admin keys have changed or exported, also in knowledge bases that have been deleted since."""
    return service.audit.page(kb, key, offset, limit)


@router.get("/models")
def list_models(service: TheService) -> ModelList:
    """List the pushed models."""
    return ModelList(models=pushed_models(service.pushed))


@router.post("/models", status_code=201)
@declare(Policy("admin", body_limit="model_bytes"))
def add_model(files: list[UploadFile], service: TheService, request: Request) -> PushedModel:
    """Store a model for all replicas: model.onnx, tokenizer.json and model.json. `faqmatch model push` calls this."""
    model = push_model(service.pushed, {file.filename or "": file.file for file in files})
    request.state.audited["model"] = model.name
    return model
