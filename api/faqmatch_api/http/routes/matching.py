"""What chatbot backends call."""

import asyncio
from functools import partial
from itertools import islice
from time import monotonic
from typing import Annotated

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from faqmatch import results
from faqmatch.errors import UnavailableError
from faqmatch.results import MatchOptions, MatchResult, Similarity
from faqmatch.service.matching import Caller
from faqmatch.service.service import Service
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, KbName, RevisionNumber
from faqmatch_api.http.policy import MATCH, keyed_router

router = keyed_router("match", MATCH)

_REVISION_WAIT_SECONDS = 2
_BATCH_QUERIES_A_TURN = 8  # single queries get their turn in between


class _Asking(MatchOptions):
    min_revision: RevisionNumber | None = Field(
        None, description=f"Wait up to {_REVISION_WAIT_SECONDS} s for this revision, and then answer 503."
    )


class MatchRequest(_Asking, results.MatchRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "i lost my card"}]})


class BatchRequest(_Asking):
    model_config = ConfigDict(json_schema_extra={"examples": [{"queries": ["i lost my card", "forgot my pin"]}]})

    queries: Annotated[list[FilledText], Field(min_length=1)]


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
    app, state = request.app.state, request.state
    with app.workers.admitted():
        await _until_served(request, asked)
        caller = _caller(request)

        def work() -> MatchResult:
            caller.lap("queue")
            result: MatchResult = app.service.match(asked, caller)
            return result

        result = await app.workers.run(work)
    app.metrics.count_match(result.kb, result.outcome)
    state.logged.update(kb=result.kb, revision=result.revision, outcome=result.outcome, reason=result.reason)
    if app.log_queries:
        state.logged["query"] = asked.query
    return Response(result.model_dump_json(), media_type="application/json")


@router.post("/match/batch")
async def match_batch(asked: BatchRequest, request: Request) -> BatchResult:
    """Match many queries under the same options, with the same results as one by one."""
    app, done = request.app.state, list[MatchResult]()
    app.service.limits.check_batch(asked.queries)
    with app.workers.admitted():
        await _until_served(request, asked)
        pending = app.service.match_many(asked.queries, asked, _caller(request))
        while turn := await app.workers.run(lambda: list(islice(pending, _BATCH_QUERIES_A_TURN))):
            done += turn
    for result in done:
        app.metrics.count_match(result.kb, result.outcome)
    return BatchResult(results=done)


@router.post("/similarity")
async def compare_texts(asked: SimilarityRequest, request: Request) -> Similarity:
    """Score two texts by every measure."""
    app, access = request.app.state, request.state.access
    work = partial(app.service.similarity, asked.text_a, asked.text_b, asked.kb, access)
    with app.workers.admitted():
        result: Similarity = await app.workers.run(work)
    return result


async def _until_served(request: Request, asked: _Asking) -> None:
    request.state.access.check_kb(asked.kb)
    service: Service = request.app.state.service
    deadline = monotonic() + _REVISION_WAIT_SECONDS
    while asked.min_revision and (service.kbs.version(asked.kb) or ("", 0))[1] < asked.min_revision:
        if monotonic() > deadline:
            raise UnavailableError(
                f"This instance does not have revision {asked.min_revision} of {asked.kb!r} yet.",
                "Try again, and check that a write returned that revision.",
                code="revision_not_reached",
            )
        await asyncio.sleep(0.02)
    if not service.kbs.loaded.get(asked.kb):  # Loading may take seconds, and must not hold up a thread that matches.
        await asyncio.to_thread(service.kbs.served, asked.kb)


def _caller(request: Request) -> Caller:
    is_traffic = request.headers.get("x-record") != "false"  # The admin page's trials are not traffic.
    return Caller(request.state.access, request.state.request_id, is_traffic, request.app.state.metrics.stopwatch())
