"""The ASGI application."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from faqmatch.service.service import Service
from faqmatch_api.http import problems
from faqmatch_api.http.gate import Gate, role_needed
from faqmatch_api.http.metrics import Metrics
from faqmatch_api.http.routes import admin, entries, feedback, files, inbox, kbs, matching, probes, quality, resources
from faqmatch_api.http.shortcut import MatchShortcut
from faqmatch_api.http.workers import Workers

_DESCRIPTION = """Matches a customer's question to the right FAQ answer, or says that none fits.

Keys travel as `Authorization: Bearer KEY`. The admin key may also match. Errors are RFC 9457 problem documents."""


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With what FastAPI cannot see: the keys that the gate asks for, and the problem document."""
        document = super().openapi()
        components = document["components"]
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["ProblemDocument"] = problems.ProblemDocument.model_json_schema()
        for path, operations in document["paths"].items():
            for operation in operations.values() if role_needed(path) else ():
                operation["security"] = [{"key": []}]
        return document


def create_app(service: Service, workers: Workers, *, log_queries: bool = False) -> FastAPI:
    app = _App(
        title="faqmatch",
        version=version("faqmatch"),
        description=_DESCRIPTION,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.workers, app.state.log_queries = service, workers, log_queries
    app.state.metrics = Metrics(service)
    app.state.feedback_workers = Workers(2, 256)  # its own, so that no match waits behind the database
    for routes in (matching, kbs, entries, files, quality, feedback, inbox, resources, probes, admin):
        app.include_router(routes.router)
    problems.install(app)
    app.add_middleware(MatchShortcut)
    app.add_middleware(Gate, service=service, metrics=app.state.metrics)
    return app
