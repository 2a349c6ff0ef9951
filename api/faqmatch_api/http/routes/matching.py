"""What chatbot backends call."""

import asyncio
from functools import partial
from time import monotonic
from typing import Annotated

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from faqmatch.errors import UnavailableError
from faqmatch.matching.pipeline import Context, match
from faqmatch.matching.similarity import similarity
from faqmatch.matching.snapshot import Snapshot
from faqmatch.results import MatchOptions, MatchResult, Similarity
from faqmatch.service.service import Service
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, KbName, RevisionNumber
from faqmatch_api.http.policy import MATCH, keyed_router

router = keyed_router("match", MATCH)

_REVISION_WAIT_SECONDS = 2
_BATCH_QUERIES_A_TURN = 8  # single queries get their turn in between


class _Asking(MatchOptions):
    kb: KbName = "default"
    min_revision: RevisionNumber | None = Field(
        None, description=f"Wait up to {_REVISION_WAIT_SECONDS} s for this revision, and then answer 503."
    )


class MatchRequest(_Asking):
    model_config = ConfigDict(json_schema_extra={"examples": [{"query": "i lost my card"}]})

    query: FilledText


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
    app.service.limits.check_query(asked.query)
    with app.workers.admitted():
        snapshot = await _snapshot(request, asked)
        lap = app.metrics.stopwatch()

        def work() -> MatchResult:
            lap("queue")
            return match(snapshot, asked.query, asked, Context(app.service.rows, lap, state.request_id))

        result = await app.workers.run(work)
    _record(request, asked.query, result)
    state.logged.update(outcome=result.outcome, reason=result.reason)
    if app.log_queries:
        state.logged["query"] = asked.query
    return Response(result.model_dump_json(), media_type="application/json")


@router.post("/match/batch")
async def match_batch(asked: BatchRequest, request: Request) -> BatchResult:
    """Match many queries under the same options, with the same results as one by one."""
    app, results = request.app.state, list[MatchResult]()
    app.service.limits.check_batch(asked.queries)

    def work(snapshot: Snapshot, start: int) -> list[MatchResult]:
        part = enumerate(asked.queries[start : start + _BATCH_QUERIES_A_TURN], start)
        context = partial(Context, app.service.rows, app.metrics.stopwatch())
        return [match(snapshot, query, asked, context(f"{request.state.request_id}-{i}")) for i, query in part]

    with app.workers.admitted():
        snapshot = await _snapshot(request, asked)
        for start in range(0, len(asked.queries), _BATCH_QUERIES_A_TURN):
            results += await app.workers.run(partial(work, snapshot, start))
    for query, result in zip(asked.queries, results, strict=True):
        _record(request, query, result)
    return BatchResult(results=results)


@router.post("/similarity")
async def compare_texts(asked: SimilarityRequest, request: Request) -> Similarity:
    """Score two texts by every measure."""
    app, access = request.app.state, request.state.access
    service: Service = app.service
    kb = asked.kb or access.kb or "default"
    access.check_kb(kb)
    for text in (asked.text_a, asked.text_b):
        service.limits.check_query(text)

    def work() -> Similarity:
        has_kb = asked.kb or kb in service.kbs.all_served()
        return similarity(service.kbs.served(kb).snapshot if has_kb else service.blank, asked.text_a, asked.text_b)

    with app.workers.admitted():
        result: Similarity = await app.workers.run(work)
    return result


async def _snapshot(request: Request, asked: _Asking) -> Snapshot:
    request.state.access.check_kb(asked.kb)
    service: Service = request.app.state.service
    deadline = monotonic() + _REVISION_WAIT_SECONDS
    while asked.min_revision and service.kbs.revision_served(asked.kb) < asked.min_revision:
        if monotonic() > deadline:
            raise UnavailableError(
                f"This instance does not have revision {asked.min_revision} of {asked.kb!r} yet.",
                "Try again, and check that a write returned that revision.",
                code="revision_not_reached",
            )
        await asyncio.sleep(0.02)
    snapshot = service.kbs.served(asked.kb).snapshot
    request.state.logged.update(kb=snapshot.kb, revision=snapshot.revision)
    return snapshot


def _record(request: Request, query: str, result: MatchResult) -> None:
    request.app.state.metrics.count_match(result.kb, result.outcome)
    if request.headers.get("x-record") != "false":  # the admin page's trials are not traffic
        request.app.state.service.recorder.note(query, result)
