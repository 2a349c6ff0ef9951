"""Saying whether a reply helped, or which entry was right: a backend for one query, or an admin for a file of them."""

import asyncio
from time import monotonic
from typing import Annotated, Self

from fastapi import Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, model_validator

from faqmatch.curation import labelled, votes
from faqmatch.entries import AskedQuery, EntryId, Metadata
from faqmatch.errors import NotFoundError
from faqmatch.formats import read_queries
from faqmatch.results import KbName
from faqmatch.service.service import Service
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, Caller, Kb, TheService
from faqmatch_api.http.policy import ADMIN_UPLOAD, MATCH, declare, keyed_router
from faqmatch_api.http.routes.quality import QueryCount

router = keyed_router("feedback", MATCH)

_ROW_WAIT_SECONDS = 2  # The replica that matched writes its queries twice a second.


class Feedback(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "my card is gone", "id": "card-lost"}]})

    kb: KbName = "default"
    request_id: Annotated[str, Field(pattern=r"^[0-9a-f]{32}(-[0-9]{1,9})?$")] | None = Field(
        None, description="From a match in this knowledge base. Without `helpful`, the KB must keep query text."
    )
    query: FilledText | None = Field(None, description="Instead of a request id.")
    filters: Metadata | None = Field(None, description="With `query`, those of its match. A request id has its own.")
    include_untagged: bool = False
    id: EntryId | None = Field(None, description="The right entry. Without `helpful`, null says that none was right.")
    helpful: Annotated[bool, Field(strict=True)] | None = Field(None, description="Whether the reply helped.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.request_id is None) == (self.query is None):
            raise ValueError("give either request_id or query")
        if self.helpful is None and "id" not in self.model_fields_set:
            raise ValueError("give helpful, or id with the right entry or null")
        return self

    @property
    def asked(self) -> AskedQuery | None:
        if self.query is None:
            return None
        return AskedQuery(self.query, filters=self.filters, include_untagged=self.include_untagged)

    @property
    def opinion(self) -> votes.Opinion:
        """Many clients send null for each field that they do not set, so beside `helpful` a null id says nothing."""
        return votes.Opinion((self.id,) if self.id else () if self.helpful is None else None, self.helpful)


class FeedbackReceipt(BaseModel):
    status: votes.Status = Field(
        "pending", description="`pending` waits in the inbox for an admin. `counted` is only a vote in the report."
    )


@router.post("/feedback")
async def give_feedback(given: Feedback, service: TheService, caller: Caller, request: Request) -> FeedbackReceipt:
    """Say whether a reply helped, or which entry was right. It changes no answer until an admin accepts it."""
    caller.check_kb(given.kb)
    service.limits.check_query(given.query or "")
    service.limits.check_filters(given.filters)
    threads, deadline = request.app.state.feedback_threads, monotonic() + _ROW_WAIT_SECONDS
    with threads.admitted():
        while not (status := await threads.run(lambda: _stored(service, given))):
            if monotonic() > deadline:
                raise NotFoundError(
                    f"The knowledge base {given.kb!r} has no request {given.request_id}, or has it no longer.",
                    "Check `kb`, or send `query` instead.",
                    code="unknown_request",
                )
            await asyncio.sleep(0.15)
    return FeedbackReceipt(status=status)


@router.post("/kbs/{kb}/queries/import")
@declare(ADMIN_UPLOAD)
def import_queries(kb: Kb, file: UploadFile, service: TheService) -> QueryCount:
    """Store labelled queries from a file with the columns `query` and `id`. An empty id means that no entry fits."""
    queries = read_queries(file.file.read(), file.filename or "", limits=service.limits)
    labelled.check(queries, service.kbs.latest(kb).entries, service.limits)
    return QueryCount(total=labelled.add(service.kbs.store, kb, queries))


def _stored(service: Service, given: Feedback) -> votes.Status | None:
    votes.check(service.kbs, given.kb, given.opinion, by_request_id=given.query is None)
    if asked := given.asked:
        return votes.on_query(service.kbs, given.kb, asked, given.opinion)
    service.recorder.flush()
    return votes.on_request(service.kbs, given.kb, given.request_id or "", given.opinion)
