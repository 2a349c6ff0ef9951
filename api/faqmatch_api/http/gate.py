"""What every request passes: its route's policy, then the limits on its body. Afterwards it is counted and logged."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import State
from starlette.requests import ClientDisconnect, Request
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send

from faqmatch.errors import FaqmatchError, ForbiddenError, OverloadedError
from faqmatch.service.service import Service
from faqmatch_api.http import audit
from faqmatch_api.http.bodies import BodyReader, check_json_values
from faqmatch_api.http.logs import log_request
from faqmatch_api.http.metrics import Metrics
from faqmatch_api.http.policy import PUBLIC, Policy, policy_of
from faqmatch_api.http.problems import refusal_for
from faqmatch_api.http.proxies import shows_proxy
from faqmatch_api.http.quotas import HeldBytes, TokenBucket
from faqmatch_api.http.routing import find_route, run_route
from faqmatch_api.http.tracing import RequestSpan, configured_tracer

_log = logging.getLogger(__name__)

_CALLER_LEFT = 499  # The status that nginx logs for this.
_SLICE_BYTES = 64 * 1024
_REQUEST_ID = re.compile(r"[\w.:=+/|@-]{1,128}", re.ASCII)


class Gate:
    """It is plain ASGI, because it is on the path of every match.

    It gives a route these in `request.state`: `request_id`; `access`, which is what the key opens; `logged`, the
    fields of the log line; `held_bytes`; `bucket`, the key's rate limit or None; `span`, or None; and `has_left()`.
    An audited route also gets `audited`, to which it may add details for the audit log, or the `kb` that it acts on.
    """

    def __init__(self, routes: Sequence[BaseRoute], service: Service, metrics: Metrics) -> None:
        self._routes = routes
        self._keys = service.keys
        self._audit = service.audit
        self._limits = service.limits
        self._numbers = service.replica.numbers
        self._metrics = metrics
        self._tracer = configured_tracer()
        self._admin_requests: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, request_id = perf_counter(), os.urandom(16).hex()
        scope.update(find_route(self._routes, scope))
        route = scope.get("route")
        policy = policy_of(route) or PUBLIC
        # The label is the route's pattern, because a caller could vary the path without end.
        pattern = getattr(route, "path", "other")
        span = RequestSpan(self._tracer, scope, pattern) if self._tracer and policy.is_logged else None
        headers = {name.decode("latin-1"): value.decode(errors="replace") for name, value in scope["headers"]}
        logged: dict[str, object] = {"request_id": request_id}
        # Feedback finds a match by our own id, so the caller's, which may repeat, cannot take its place.
        if _REQUEST_ID.fullmatch(callers_id := headers.get("x-request-id", "")):
            logged["client_request_id"] = callers_id
        # Each role and kind of body has its own budget, so that bots cannot keep admins out.
        held = HeldBytes(self._numbers, (policy.role, policy.body_limit), self._limits.bytes_in_flight)
        state = {"has_left": lambda: False, "under_way": (), "span": span, **scope.get("state", {})}
        scope["state"] = state | {"request_id": request_id, "logged": logged, "held_bytes": held, "bucket": None}
        response = _ResponseWriter(scope, send)
        try:
            if route and not policy_of(route):
                raise ForbiddenError("This route does not declare who may call it.", "Give it a policy.")
            receive = await self._admit(policy, scope, headers, receive)
            if policy.audits(scope["method"]) and scope["method"] in (getattr(route, "methods", None) or ()):
                await self._begin_action(Request(scope), response)
            await run_route(
                scope, receive, _once_served(scope, response.send) if policy.role == "admin" else response.send
            )
        except Exception as exception:
            await _refuse(exception, policy, Request(scope), response)
            _drop_tracebacks(exception)
        finally:
            held.release()
            self._end_admin_request(request_id)
            if span:
                span.end(response.status, logged)
        if policy.is_logged:
            seconds = perf_counter() - started
            self._metrics.count_request(pattern, response.status, seconds)
            log_request(scope["method"], pattern, response.status, seconds, logged)

    async def _admit(self, policy: Policy, scope: Scope, headers: Mapping[str, str], receive: Receive) -> Receive:
        """Check the key before any of the body is read. Return what the route reads the body from."""
        if not policy.role:
            return receive
        state, limits = scope["state"], self._limits
        key = policy.read_key(headers)
        try:
            state["access"] = self._keys.admit(
                key, policy.role, is_local=key is None and not shows_proxy(scope, headers)
            )
        except FaqmatchError:
            # A refused request names its key too, so that the bot with an expired one can be found.
            state["logged"]["key"] = self._keys.name_of(key)
            raise
        state["logged"]["key"] = state["access"].name
        if policy.kb_scope == "path":
            state["access"].check_kb(scope["path_params"].get("kb"))
        if policy.role == "match" and limits.key_queries_per_second:
            state["bucket"] = TokenBucket(self._numbers, key, limits.key_queries_per_second)
            state["bucket"].admit()
        declared = int(headers.get("content-length", 0))
        reader = BodyReader(receive, declared, limits, policy.body_limit, state["held_bytes"])
        if policy.body_limit != "body_bytes":
            return self._streamed(reader, state["request_id"])
        body = await reader.read_all()
        if policy.role == "match":
            check_json_values(body, limits.match_json_values + limits.batch_queries, "match_json_values")
        else:
            check_json_values(body, limits.admin_json_values, "admin_json_values")
            self._start_admin_request(state["request_id"])
            state["body"] = body
        return _replayed(body, receive)

    async def _begin_action(self, request: Request, response: "_ResponseWriter") -> None:
        action, body = audit.begun(request), request.scope["state"].pop("body", b"")
        added = request.state.audited = await run_in_threadpool(audit.choices_in, request, body)
        response.on_status = lambda status: self._audit.note(audit.ended(action, status, added))
        await run_in_threadpool(self._audit.begin, action)

    def _streamed(self, reader: BodyReader, request_id: str) -> Receive:
        """An upload counts as an admin request only once it has arrived, so that stalled ones keep nobody out."""

        async def receive() -> Message:
            message = await reader.read_part()
            if not message.get("more_body"):
                self._start_admin_request(request_id)
            return message

        return receive

    def _start_admin_request(self, request_id: str) -> None:
        def one_more(count: float) -> float:
            if count >= self._limits.admin_requests:
                raise OverloadedError("Too many admin requests are under way.", "Try again in a second.")
            return count + 1

        if request_id not in self._admin_requests:
            self._numbers.change("admin requests", one_more)
            self._admin_requests.add(request_id)

    def _end_admin_request(self, request_id: str) -> None:
        if request_id in self._admin_requests:
            self._admin_requests.remove(request_id)
            self._numbers.add("admin requests", -1)


class _ResponseWriter:
    """Adds the request id to a response, and notes its status."""

    def __init__(self, scope: Scope, send: Send) -> None:
        self.status = 0
        self.on_status: Callable[[int], None] | None = None
        self._scope = scope
        self._send = send

    def set_status(self, status: int) -> None:
        self.status = status
        if self.on_status:
            self.on_status(status)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.set_status(message["status"])
            headers = [(name, self._link(to) if name == b"location" else to) for name, to in message.get("headers", ())]
            message["headers"] = [*headers, (b"x-request-id", self._scope["state"]["request_id"].encode())]
        elif len(body := message.get("body", b"")) > _SLICE_BYTES:
            # Each slice waits for the client, so a response counts against the limits until it has been read.
            for start in range(0, len(body), _SLICE_BYTES):
                await self._send({**message, "body": body[start : start + _SLICE_BYTES], "more_body": True})
            message = {**message, "body": b""}
        await self._send(message)

    def _link(self, location: bytes) -> bytes:
        """Put a proxy's path prefix before a path of the service."""
        return quote(self._scope.get("root_path", "")).encode() + location if location.startswith(b"/") else location


def _once_served(scope: Scope, send: Send) -> Send:
    """An admin learns of a write, from its receipt or from its job, only once every worker serves it."""
    state, kb = scope["app"].state, scope["path_params"].get("kb")

    async def send_once_served(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] < 400:
            await state.worker.ask_all(_catch_up, kb)
        await send(message)

    return send_once_served if state.worker and (kb or scope["method"] != "GET") else send


def _catch_up(state: State, kb: str | None) -> None:
    state.service.catch_up(kb)


async def _refuse(exception: Exception, policy: Policy, request: Request, response: _ResponseWriter) -> None:
    if ClientDisconnect in (type(exception), type(exception.__cause__)):
        response.set_status(_CALLER_LEFT)
        return
    refusal = refusal_for(exception, request)
    if refusal.status == 500:
        _log.error("A request failed", exc_info=exception, extra={"fields": request.state.logged})
    if not response.status:
        await policy.write_error(refusal)(request.scope, request.receive, response.send)


def _drop_tracebacks(exception: BaseException | None) -> None:
    """FastAPI and its thread pool leave an error in a cycle with the frames that hold the request's body.

    Only a garbage collection would free those, and it is rare, so a stream of refused bodies would fill the memory.
    """
    while exception is not None:
        exception.__traceback__, exception = None, exception.__context__


def _replayed(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
