"""Saying which entry was right: a backend for one query, or an admin for a file of them."""

import asyncio
from time import monotonic
from typing import Annotated, Literal, Self

from fastapi import Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, model_validator

from faqmatch.curation import labelled, votes
from faqmatch.entries import EntryId
from faqmatch.errors import NotFoundError
from faqmatch.formats import read_queries
from faqmatch.service.service import Service
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, Caller, Kb, KbName, TheService
from faqmatch_api.http.policy import ADMIN_UPLOAD, MATCH, declare, keyed_router
from faqmatch_api.http.routes.quality import QueryCount

router = keyed_router("feedback", MATCH)

_ROW_WAIT_SECONDS = 2  # The replica that matched writes its queries twice a second.


class Feedback(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "my card is gone", "id": "card-lost"}]})

    kb: KbName = "default"
    request_id: Annotated[str, Field(pattern=r"^[0-9a-f]{32}(-[0-9]{1,9})?$")] | None = Field(
        None, description="From a match in this knowledge base, which must keep query text."
    )
    query: FilledText | None = Field(None, description="Instead of a request id.")
    id: EntryId | None = Field(description="The right entry. Null says that none was right.")

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.request_id is None) == (self.query is None):
            raise ValueError("give either request_id or query")
        return self


class FeedbackReceipt(BaseModel):
    status: Literal["pending"] = Field("pending", description="It waits in the inbox for an admin.")


@router.post("/feedback")
async def give_feedback(given: Feedback, service: TheService, caller: Caller, request: Request) -> FeedbackReceipt:
    """Say which entry was right for a query. It changes no answer until an admin accepts it."""
    caller.check_kb(given.kb)
    service.limits.check_query(given.query or "")
    workers, deadline = request.app.state.feedback_workers, monotonic() + _ROW_WAIT_SECONDS
    with workers.admitted():
        while not await workers.run(lambda: _stored(service, given)):
            if monotonic() > deadline:
                raise NotFoundError(
                    f"The knowledge base {given.kb!r} has no request {given.request_id}, or has it no longer.",
                    "Check `kb`, or send `query` instead.",
                    code="unknown_request",
                )
            await asyncio.sleep(0.15)
    return FeedbackReceipt()


@router.post("/kbs/{kb}/queries/import")
@declare(ADMIN_UPLOAD)
def import_queries(kb: Kb, file: UploadFile, service: TheService) -> QueryCount:
    """Store labelled queries from a file with the columns `query` and `id`. An empty id means that no entry fits."""
    queries = read_queries(file.file.read(), file.filename or "", limits=service.limits)
    labelled.check(queries, service.kbs.latest(kb).entries, service.limits)
    return QueryCount(total=labelled.add(service.kbs.store, kb, queries))


def _stored(service: Service, given: Feedback) -> bool:
    votes.check(service.kbs, given.kb, given.id, by_request_id=given.query is None)
    if given.query is not None:
        votes.on_query(service.kbs, given.kb, given.query, given.id)
        return True
    service.recorder.flush()
    return votes.on_request(service.kbs, given.kb, given.request_id or "", given.id)
