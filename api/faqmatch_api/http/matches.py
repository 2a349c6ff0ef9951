"""Runs matches for every protocol, and counts them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from fastapi import Request

from faqmatch.dates import start_of
from faqmatch.errors import ForbiddenError, InvalidInputError
from faqmatch.limits import setting_name
from faqmatch.results import MatchOptions, MatchRequest, MatchResult
from faqmatch.service.matching import Caller
from faqmatch.service.service import Service
from faqmatch_api.http.parameters import stop_if_caller_left
from faqmatch_api.http.threads import Threads

_QUERIES_A_TURN = 8  # Batches take turns, so that a small one does not wait for a large one to end.

_Result = TypeVar("_Result")


async def run_match(request: Request, asked: MatchRequest) -> MatchResult:
    app, logged = request.app.state, request.state.logged
    await load_kb(request, asked.kb)
    service: Service = app.service
    caller = _caller(request)

    def work() -> MatchResult:
        caller.lap("queue")
        return service.match(asked, caller)

    # With no other request under way, a quick match is not worth the two wake-ups of handing it to a thread.
    is_alone = len(request.state.under_way) == 1
    result = work() if is_alone and service.is_quick(asked) else await run_on_thread(request, work)
    app.metrics.count_match(result.kb, result.outcome)
    logged.update(kb=result.kb, revision=result.revision, outcome=result.outcome, reason=result.reason)
    if app.log_queries:
        logged["query"] = asked.query
    return result


async def run_on_thread(request: Request, work: Callable[[], _Result]) -> _Result:
    """Queue the work of one query. It is dropped if the caller has left by the time that its turn comes."""
    threads: Threads = request.app.state.threads

    def if_still_wanted() -> _Result:
        stop_if_caller_left(request)
        return work()

    with threads.admitted():
        return await threads.run(if_still_wanted)


async def run_batch(request: Request, queries: Sequence[str], options: MatchOptions) -> list[bytes]:
    """Match on the batches' own threads, and return each result as JSON."""
    service: Service = request.app.state.service
    service.limits.check_batch(queries)
    if request.state.bucket:
        request.state.bucket.charge(len(queries) - 1)
    await load_kb(request, options.kb)
    threads: Threads = request.app.state.batch_threads
    parts: list[bytes] = []

    def as_json() -> Iterator[bytes]:
        size = 0
        stop_if_caller_left(request)
        for result in service.match_many(queries, options, _caller(request)):
            request.app.state.metrics.count_match(result.kb, result.outcome)
            part = result.model_dump_json().encode()
            check_response(request, size := size + len(part))
            yield part
            stop_if_caller_left(request)

    pending = as_json()
    with threads.admitted():
        while turn := await threads.run(lambda: list(islice(pending, _QUERIES_A_TURN))):
            request.state.held_bytes.add(sum(map(len, turn)))
            parts += turn
    request.state.logged["kb"] = options.kb
    return parts


def check_response(request: Request, size: int) -> None:
    if size > (most := request.app.state.service.limits.response_bytes):
        raise InvalidInputError(
            f"The response would be larger than the limit of {most:,} bytes.",
            f"Lower `top_k`, send fewer queries at a time, or raise {setting_name('response_bytes')}.",
            code="response_too_large",
        )


async def load_kb(request: Request, kb: str) -> None:
    """Loading a knowledge base may take seconds, so it has threads of its own."""
    app = request.app.state
    if not app.service.kbs.loaded.get(kb):
        request.state.access.check_kb(kb)
        with app.loading_threads.admitted():
            await app.loading_threads.run(lambda: app.service.kbs.served(kb))


def _caller(request: Request) -> Caller:
    is_traffic = request.headers.get("x-record") != "false"  # The admin page's trials are not traffic.
    lap, span = request.app.state.metrics.stopwatch(), request.state.span
    caller = Caller(request.state.access, request.state.request_id, is_traffic, span.stopwatch(lap) if span else lap)
    if (when := request.headers.get("x-match-at")) is None:
        return caller
    if request.state.access.role != "admin":
        raise ForbiddenError("Only an admin key may match at another time.", "Leave out the header X-Match-At.")
    try:
        return caller._replace(record=False, now=start_of(when))
    except ValueError as error:
        raise InvalidInputError("The header X-Match-At is not a time.", "Write it as 2030-12-31T18:00:00Z.") from error
