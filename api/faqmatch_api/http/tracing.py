"""OpenTelemetry spans: one for a request, and one for each stage of its match. They hold no customer's text."""

import logging
import os
from collections.abc import Callable, Mapping
from importlib.metadata import version
from time import time_ns

from opentelemetry import context, propagate, trace
from starlette.datastructures import Headers
from starlette.types import Scope

_log = logging.getLogger(__name__)

# These fields of the log line are copied. The others may hold a query.
_ATTRIBUTES = ("request_id", "kb", "revision", "outcome", "reason")


def export_from_environment() -> None:
    """Send spans to the OTLP endpoint that the standard variables name, unless something else has set up the SDK."""
    endpoint = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    if not endpoint or os.environ.get("OTEL_TRACES_EXPORTER", "otlp") != "otlp" or configured_tracer():
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        _log.warning("An OTLP endpoint is set, but no spans are exported. Install faqmatch with the extra `tracing`.")
        return
    name = {"service.name": os.environ.get("OTEL_SERVICE_NAME") or "faqmatch"}
    provider = TracerProvider(resource=Resource.create(name))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def configured_tracer() -> trace.Tracer | None:
    """None while tracing is off, so that a request then pays nothing for it."""
    tracer = trace.get_tracer("faqmatch", version("faqmatch"))
    return None if isinstance(tracer, trace.ProxyTracer | trace.NoOpTracer) else tracer


class RequestSpan:
    """It continues the caller's trace, and is the current span until `end`."""

    def __init__(self, tracer: trace.Tracer, scope: Scope, route: str) -> None:
        self._tracer = tracer
        self._span = tracer.start_span(
            f"{scope['method']} {route}",
            propagate.extract(Headers(scope=scope)),
            trace.SpanKind.SERVER,
            {"http.request.method": scope["method"], "http.route": route},
        )
        self._context = trace.set_span_in_context(self._span)
        self._token = context.attach(self._context)

    def stopwatch(self, also: Callable[[str], None]) -> Callable[[str], None]:
        """Return a function that makes a span of the time since its last call. Any thread may call it."""
        last = time_ns()

        def lap(stage: str) -> None:
            nonlocal last
            started, last = last, time_ns()
            self._tracer.start_span(stage, self._context, start_time=started).end(last)
            also(stage)

        return lap

    def end(self, status: int, logged: Mapping[str, object]) -> None:
        self._span.set_attribute("http.response.status_code", status)
        self._span.set_attributes({f"faqmatch.{name}": str(logged[name]) for name in _ATTRIBUTES if name in logged})
        if status >= 500:
            self._span.set_status(trace.StatusCode.ERROR)
        context.detach(self._token)
        self._span.end()
