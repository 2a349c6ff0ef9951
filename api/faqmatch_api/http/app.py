"""The ASGI application."""

import asyncio
from functools import cached_property
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from faqmatch.service.service import Service
from faqmatch_api.azure import routes as azure
from faqmatch_api.http.gate import Gate
from faqmatch_api.http.metrics import Metrics
from faqmatch_api.http.openapi import complete
from faqmatch_api.http.routes import (
    admin,
    docs,
    entries,
    feedback,
    files,
    fixes,
    inbox,
    kbs,
    llm,
    matching,
    probes,
    quality,
    resources,
    sources,
    suggestions,
)
from faqmatch_api.http.source_metrics import SourceMetrics
from faqmatch_api.http.threads import Threads
from faqmatch_api.http.workers import Worker
from faqmatch_api.mcp import http as mcp

_DESCRIPTION = """Matches a customer's question to the right FAQ answer, or says that none fits.

Keys travel as `Authorization: Bearer KEY`. The admin key may also match. Errors are RFC 9457 problem documents."""


class _App(FastAPI):
    """The gate takes the place of FastAPI's router and middleware, so that each route's policy words all its errors."""

    gate: Gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"], scope["root_path"] = self, self.root_path
        await (self.gate if scope["type"] == "http" else self.router)(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        return self._document

    @cached_property
    def _document(self) -> dict[str, Any]:
        complete(document := super().openapi(), self.routes)
        return document


def create_app(
    service: Service, threads: Threads, worker: Worker | None = None, *, log_queries: bool = False
) -> FastAPI:
    """`worker` is this process, if it is one of several."""
    app = _App(
        title="faqmatch",
        version=version("faqmatch"),
        description=_DESCRIPTION,
        openapi_url=None,
    )
    app.state.service, app.state.worker, app.state.log_queries = service, worker, log_queries
    app.state.metrics = Metrics(service)
    app.state.scraping = asyncio.Lock()  # A scrape costs every worker time, and anyone may ask for one.
    app.state.metrics.registry.register(SourceMetrics(service.sources))
    app.state.threads, app.state.batch_threads = threads, threads.for_batches()
    app.state.loading_threads = Threads(4, 256)
    app.state.feedback_threads = Threads(2, 256)  # They are separate, so that no match waits behind the database.
    # One flat list, where `include_router` would nest them, so that the gate sees each route and its policy.
    managing = kbs, suggestions, entries, fixes, files, sources, quality, feedback, inbox, llm, resources
    for module in (matching, *managing, probes, admin, docs):
        app.routes.extend(module.router.routes)
    app.routes.extend([*azure.router.routes, mcp.route])
    app.gate = Gate(app.routes, service, app.state.metrics)
    return app
