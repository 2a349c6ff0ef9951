"""What every request passes before its body is read: its route's policy, and the room for it. It is logged after."""

import logging
import os
from collections.abc import Sequence
from time import perf_counter

from starlette.requests import ClientDisconnect, Request
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faqmatch.errors import ForbiddenError, OverloadedError, TooLargeError
from faqmatch.service.service import Service
from faqmatch_api.http.logs import log_request
from faqmatch_api.http.metrics import Metrics
from faqmatch_api.http.policy import PUBLIC, Policy, policy_of
from faqmatch_api.http.problems import refusal_for

_log = logging.getLogger(__name__)

_ADMIN_REQUESTS_AT_ONCE = 32
_MULTIPART_FRAMING = 4_096


class Gate:
    """Plain ASGI middleware, because it is on the path of every match."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], service: Service, metrics: Metrics) -> None:
        self._app = app
        self._routes = routes
        self._service = service
        self._metrics = metrics
        self._admin_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, request_id = perf_counter(), 0, os.urandom(16).hex()
        logged: dict[str, object] = {"request_id": request_id}
        scope["state"] = {"request_id": request_id, "logged": logged}
        route, kb = self._find_route(scope)
        policy = policy_of(route) or PUBLIC

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            if route and not policy_of(route):
                raise ForbiddenError("This route does not declare who may call it.", "Give it a policy.")
            await self._serve(policy, kb, scope, receive, send_with_id)
        except ClientDisconnect:
            return None
        except Exception as exception:
            refusal = refusal_for(exception, Request(scope))
            if refusal.status == 500:
                _log.exception("A request failed", extra={"fields": logged})
            if not status:
                await policy.write_error(refusal)(scope, receive, send_with_id)
        if policy.is_logged:
            # The label is the route's pattern, because a caller could vary the path without end.
            pattern, seconds = getattr(route, "path", "other"), perf_counter() - started
            self._metrics.count_request(pattern, status, seconds)
            log_request(scope["method"], pattern, status, seconds, logged)
        return None

    def _find_route(self, scope: Scope) -> tuple[BaseRoute | None, str | None]:
        """Return the route that the router will choose, and the knowledge base that the path names."""
        found: tuple[BaseRoute | None, str | None] = None, None
        for route in self._routes:
            match, details = route.matches(scope)
            if match is Match.FULL or (match is Match.PARTIAL and found[0] is None):
                found = route, details.get("path_params", {}).get("kb")
                if match is Match.FULL:
                    break
        return found

    async def _serve(self, policy: Policy, kb: str | None, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode(errors="replace") for name, value in scope["headers"]}
        if policy.role:
            access = scope["state"]["access"] = self._service.keys.admit(policy.read_key(headers), policy.role)
            if policy.kb_scope == "path":
                access.check_kb(kb)
        framing = 0 if policy.body_limit == "body_bytes" else _MULTIPART_FRAMING
        limit = getattr(self._service.limits, policy.body_limit)
        receive = _limited(receive, headers, limit, framing, policy.body_limit.upper())
        is_admin = policy.role == "admin"
        if is_admin and self._admin_requests >= _ADMIN_REQUESTS_AT_ONCE:
            raise OverloadedError("Too many admin requests are under way.", "Try again in a second.")
        self._admin_requests += is_admin
        try:
            await self._app(scope, receive, send)
        finally:
            self._admin_requests -= is_admin


def _limited(receive: Receive, headers: dict[str, str], limit: int, framing: int, setting: str) -> Receive:
    def check(size: int) -> None:
        if size > limit + framing:
            cause = f"The request's body is larger than the limit of {limit:,} bytes."
            raise TooLargeError(cause, f"Send less, or raise FAQMATCH_MAX_{setting}.")

    if "content-length" in headers:
        check(int(headers["content-length"]))
        return receive
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        check(received := received + len(message.get("body", b"")))
        return message

    return counted
