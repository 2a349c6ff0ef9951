"""MCP at /mcp. It keeps no session, so any replica can serve any request."""

import asyncio
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from faqmatch.errors import ForbiddenError
from faqmatch_api.http.policy import MATCH, AppRoute, bearer_key
from faqmatch_api.http.problems import Refusal

if TYPE_CHECKING:
    from mcp.server import Server

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


def _json_rpc_error(refusal: Refusal) -> JSONResponse:
    code = _INVALID_REQUEST if refusal.status < 500 else _INTERNAL_ERROR
    error = {"code": code, "message": str(refusal.error), "data": {"code": refusal.error.code}}
    status = 400 if refusal.status == 422 else refusal.status
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, refusal.headers)


@cache
def _server() -> "Server[Any]":
    from faqmatch_api.mcp.handlers import SERVICE_HANDLERS
    from faqmatch_api.mcp.tools import make_server

    return make_server(SERVICE_HANDLERS)


async def _serve(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    # The protocol requires this guard against DNS rebinding, by which a web page reaches a service on loopback.
    if "origin" in request.headers and not bearer_key(request.headers):
        raise ForbiddenError("A web page may not call /mcp without a key.", "Send `Authorization: Bearer KEY`.")
    server = await asyncio.to_thread(_server)  # The first call imports the SDK, which would hold up other requests.
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    most = request.app.state.service.limits.body_bytes
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True, max_request_body_size=most)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


route = AppRoute("/mcp", _serve, replace(MATCH, write_error=_json_rpc_error), methods=["POST"])
