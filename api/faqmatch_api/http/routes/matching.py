"""What chatbot backends call."""

from functools import partial
from typing import Annotated

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from faqmatch import results
from faqmatch.results import KbName, MatchOptions, MatchResult, Similarity
from faqmatch.text import FilledText
from faqmatch_api.http.json_route import JsonRoute
from faqmatch_api.http.matches import check_response, run_batch, run_match, run_on_thread
from faqmatch_api.http.parameters import Body, RevisionNumber
from faqmatch_api.http.policy import MATCH, keyed_router
from faqmatch_api.http.revisions import REVISION_WAIT_SECONDS, wait_for_revision

router = keyed_router("match", MATCH, JsonRoute)


class _Asking(MatchOptions):
    min_revision: RevisionNumber | None = Field(
        None, description=f"Wait up to {REVISION_WAIT_SECONDS} s for this revision, and then answer 503."
    )


class MatchRequest(_Asking, results.MatchRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "i lost my card"}]})


class BatchRequest(_Asking):
    model_config = ConfigDict(json_schema_extra={"examples": [{"queries": ["i lost my card", "forgot my pin"]}]})

    queries: Annotated[list[FilledText], Field(min_length=1, fail_fast=True)]


class BatchResult(BaseModel):
    results: list[MatchResult] = Field(description="In the order of the queries, and all from one revision.")


class SimilarityRequest(Body):
    text_a: FilledText = Field(examples=["I lost my card"])
    text_b: FilledText = Field(examples=["my card has gone missing"])
    kb: KbName | None = Field(
        None, description="Whose models and word statistics to use. Null takes `default`, if any."
    )


@router.post("/match", response_model=MatchResult)
async def match_one(asked: MatchRequest, request: Request) -> Response:
    """Find the entry that answers a query. No match is a 200, with the outcome `suggest` or `none`."""
    if asked.min_revision:
        await wait_for_revision(request, asked.kb, asked.min_revision)
    body = (await run_match(request, asked)).model_dump_json().encode()
    check_response(request, len(body))
    request.state.held_bytes.add(len(body))
    return Response(body, media_type="application/json")


@router.post("/match/batch", response_model=BatchResult)
async def match_batch(asked: BatchRequest, request: Request) -> Response:
    """Match many queries under the same options, with the same results as one by one."""
    if asked.min_revision:
        await wait_for_revision(request, asked.kb, asked.min_revision)
    parts = await run_batch(request, asked.queries, asked)
    return Response(b'{"results":[%b]}' % b",".join(parts), media_type="application/json")


@router.post("/similarity", response_model=Similarity)
async def compare_texts(asked: SimilarityRequest, request: Request) -> Response:
    """Score two texts by every measure."""
    work = partial(request.app.state.service.similarity, asked.text_a, asked.text_b, asked.kb, request.state.access)
    return Response((await run_on_thread(request, work)).model_dump_json(), media_type="application/json")
