"""What every request passes before its body is read: its key, its size and the room for it. It is logged after."""

import logging
import os
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faqmatch.errors import FaqmatchError, OverloadedError, TooLargeError
from faqmatch.limits import Limits
from faqmatch.service.keys import Role
from faqmatch.service.service import Service
from faqmatch_api.http.logs import log_request
from faqmatch_api.http.metrics import Metrics
from faqmatch_api.http.problems import problem

_log = logging.getLogger(__name__)

_MATCH_PATHS = ("/match", "/similarity", "/feedback")
_ADMIN_PATHS = ("/kbs", "/keys", "/models")
_PROBES = frozenset({"/healthz", "/readyz", "/metrics"})
_ADMIN_REQUESTS_AT_ONCE = 32
_MULTIPART_FRAMING = 4_096
_INTERNAL = FaqmatchError("The service failed.", "Its log has the details, under this request id.", code="internal")


class Gate:
    """Plain ASGI, as it is on the path of every match."""

    def __init__(self, app: ASGIApp, service: Service, metrics: Metrics) -> None:
        self._app = app
        self._service = service
        self._metrics = metrics
        self._admin_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, request_id = perf_counter(), 0, os.urandom(16).hex()
        logged: dict[str, object] = {"request_id": request_id}
        scope["state"] = {"request_id": request_id, "logged": logged}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self._pass(scope, receive, send_with_id)
        except FaqmatchError as error:
            await problem(error, request_id)(scope, receive, send_with_id)
        except ClientDisconnect:
            return None
        except Exception:
            _log.exception("A request failed", extra={"fields": logged})
            if not status:
                await problem(_INTERNAL, request_id)(scope, receive, send_with_id)
        if scope["path"] not in _PROBES:
            # The route's pattern, not the path, which a caller could vary without end.
            route, seconds = getattr(scope.get("route"), "path", "other"), perf_counter() - started
            self._metrics.count_request(route, status, seconds)
            log_request(scope["method"], route, status, seconds, logged)
        return None

    async def _pass(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path, keys = dict(scope["headers"]), scope["path"], self._service.keys
        role = role_needed(path)
        is_admin = role == "admin"
        if role:
            access = scope["state"]["access"] = keys.admit(_bearer(headers), role)
            if is_admin and path != "/kbs":  # that list shows what the key opens
                access.check_kb(path.split("/")[2] if path.startswith("/kbs/") else None)
        receive = _limited(receive, headers, *_body_limit(path, self._service.limits))
        if is_admin and self._admin_requests >= _ADMIN_REQUESTS_AT_ONCE:
            raise OverloadedError("Too many admin requests are under way.", "Try again in a second.")
        self._admin_requests += is_admin
        try:
            await self._app(scope, receive, send)
        finally:
            self._admin_requests -= is_admin


def role_needed(path: str) -> Role | None:
    return "admin" if path.startswith(_ADMIN_PATHS) else "match" if path.startswith(_MATCH_PATHS) else None


def _bearer(headers: dict[bytes, bytes]) -> str | None:
    if (value := headers.get(b"authorization")) is None:
        return None
    scheme, _, key = value.decode(errors="replace").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def _body_limit(path: str, limits: Limits) -> tuple[int, int, str]:
    """The limit, the room for framing on top of it, and its setting."""
    if path == "/models":
        return limits.model_bytes, _MULTIPART_FRAMING, "MODEL_BYTES"
    if path.endswith("/import") and path.count("/") == 3:
        return limits.upload_bytes, _MULTIPART_FRAMING, "UPLOAD_BYTES"
    return limits.body_bytes, 0, "BODY_BYTES"


def _limited(receive: Receive, headers: dict[bytes, bytes], limit: int, framing: int, setting: str) -> Receive:
    def check(size: int) -> None:
        if size > limit + framing:
            cause = f"The request's body is larger than the limit of {limit:,} bytes."
            raise TooLargeError(cause, f"Send less, or raise FAQMATCH_MAX_{setting}.")

    if b"content-length" in headers:
        check(int(headers[b"content-length"]))
        return receive
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        check(received := received + len(message.get("body", b"")))
        return message

    return counted
