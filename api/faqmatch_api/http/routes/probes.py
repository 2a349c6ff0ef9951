"""What an orchestrator and a monitor ask. They read memory alone, so they answer under any load."""

from contextlib import suppress

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from faqmatch.errors import ForbiddenError, UnauthorizedError, UnavailableError
from faqmatch_api.http.metrics import VisibleMetrics, merged, own_families
from faqmatch_api.http.policy import PROBE, bearer_key, keyed_router
from faqmatch_api.http.problems import RESPONSES

router = keyed_router("probes", PROBE)


class Status(BaseModel):
    status: str


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok")


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses={503: RESPONSES[503]})
async def readiness(request: Request) -> Status:
    """The first few knowledge bases are loaded and warm, and any other loads when it is first asked.

    It stays ready while the database is down, as matching goes on.
    """
    if not request.app.state.service.is_ready:
        raise UnavailableError("The service is starting or stopping.", "Ask another instance.", code="not_ready")
    return Status(status="ready")


@router.head("/metrics", include_in_schema=False)
@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics for Prometheus. They name only the knowledge bases that the caller's key opens."""
    app, access = request.app.state, None
    with suppress(UnauthorizedError, ForbiddenError):
        if key := bearer_key(request.headers):
            access = app.service.keys.admit(key, "match")
    if app.worker is None:
        families = [own_families(app)]
    else:
        async with app.scraping:
            families = await app.worker.ask_all(own_families)
        if len(families) < app.service.replica.workers:  # A partial sum would look like a reset of the counters.
            raise UnavailableError("A worker has stopped.", "Ask another instance.", code="not_ready")
    return Response(generate_latest(VisibleMetrics(merged(families), access)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
