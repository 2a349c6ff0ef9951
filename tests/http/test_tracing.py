"""Spans, as a collector on loopback receives them."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from tests.servers import FAQMATCH, FIXTURES, Faqmatch

from faqmatch_api.http.tracing import configured_tracer

TRACE, PARENT = "a" * 32, "b" * 16


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()


@pytest.mark.server
def test_a_request_and_its_stages_are_spans_of_the_callers_trace_with_no_query_text():
    query = "zebra ate my card"
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        collector.bodies = []
        Thread(target=collector.serve_forever, args=[0.01], daemon=True).start()
        variables = [f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}", "no_proxy=127.0.0.1"]
        with Faqmatch(FIXTURES / "bank.csv", command=["env", *variables, *FAQMATCH], log_queries=True) as server:
            client = server.client
            result = client.post("/match", json={"query": query}, headers={"traceparent": f"00-{TRACE}-{PARENT}-01"})
            for arguments in {"query": query}, {query: 1}:
                call = {"method": "tools/call", "params": {"name": "match", "arguments": arguments}}
                client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, **call}).raise_for_status()
            for path in "/healthz", f"/{query}", f"/kbs/default/entries?search={query}":
                client.get(path)
        collector.shutdown()

    exported = ExportTraceServiceRequest.FromString(b"".join(collector.bodies))
    spans = [span for resource in exported.resource_spans for scope in resource.scope_spans for span in scope.spans]
    (request,) = (span for span in spans if span.parent_span_id.hex() == PARENT)
    attributes = {one.key: one.value.string_value or one.value.int_value for one in request.attributes}
    assert (request.name, request.trace_id.hex()) == ("POST /match", TRACE)
    assert attributes["http.response.status_code"] == 200
    assert attributes["faqmatch.request_id"] == result.json()["request_id"]

    stages = [span for span in spans if span.parent_span_id == request.span_id]
    assert stages[0].name == "queue" and len(stages) > 3
    assert request.start_time_unix_nano <= stages[0].start_time_unix_nano < stages[-1].end_time_unix_nano
    roots = {span.name for span in spans if not span.parent_span_id}
    assert roots == {"POST /mcp", "GET other", "GET /kbs/{kb}/entries"}
    assert b"zebra" not in b"".join(collector.bodies)


def test_with_no_provider_there_is_no_tracer():
    assert configured_tracer() is None
