"""What a route declares about its callers. The gate enforces it, and refuses a route that declares nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from fastapi import APIRouter, Response
from fastapi.routing import APIRoute
from starlette.routing import Route
from starlette.types import ASGIApp

from faqmatch.service.keys import Role
from faqmatch_api.http.problems import RESPONSES, Refusal, problem

_Endpoint = TypeVar("_Endpoint", bound=Callable[..., Any])


def bearer_key(headers: Mapping[str, str]) -> str | None:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


@dataclass(frozen=True)
class Policy:
    role: Role | None
    """The key that a caller needs. An admin key serves for every role, and None lets anyone in."""

    kb_scope: Literal["path", "route"] = "path"
    """Where a key that opens one knowledge base is checked.

    With "path", the gate checks it against the path's `kb`, and refuses it if the path has none. With "route", the
    route calls `access.check_kb` itself.
    """

    body_limit: Literal["body_bytes", "upload_bytes", "model_bytes"] = "body_bytes"
    """The field of `Limits` that bounds the request's body."""

    read_key: Callable[[Mapping[str, str]], str | None] = bearer_key
    """Finds the key among the headers, whose names are in lower case."""

    write_error: Callable[[Refusal], Response] = problem
    """Words every error of the route, including the gate's own."""

    is_logged: bool = True

    is_audited: bool | None = None
    """Whether an admin route's requests go to the audit log. By default all do, except those with the method GET."""

    def audits(self, method: str) -> bool:
        return self.role == "admin" and (method != "GET" if self.is_audited is None else self.is_audited)


PUBLIC = Policy(None)
PROBE = Policy(None, is_logged=False)
MATCH = Policy("match", kb_scope="route")
VIEWER = Policy("viewer")
ADMIN = Policy("admin")
ADMIN_READ = Policy("admin", is_audited=False)  # This is for a POST that changes nothing.
ADMIN_EXPORT = Policy("admin", is_audited=True)
ADMIN_UPLOAD = Policy("admin", body_limit="upload_bytes")


def keyed_router(tag: str, policy: Policy, route_class: type[APIRoute] = APIRoute, **options: Any) -> APIRouter:
    """Make a router whose routes have this policy, unless they declare their own with `@declare`."""

    class DeclaredRoute(route_class):  # type: ignore[valid-type, misc]
        def __init__(self, path: str, endpoint: Callable[..., Any], **details: Any) -> None:
            super().__init__(path, endpoint, **details)
            self.policy = getattr(endpoint, "policy", policy)

    if policy.role:
        options.setdefault("responses", RESPONSES)
    return APIRouter(
        tags=[tag], route_class=DeclaredRoute, generate_unique_id_function=lambda route: route.name, **options
    )


def declare(policy: Policy) -> Callable[[_Endpoint], _Endpoint]:
    """Give one route another policy than its router's. It goes below the router's decorator."""

    def mark(endpoint: _Endpoint) -> _Endpoint:
        endpoint.policy = policy  # type: ignore[attr-defined]
        return endpoint

    return mark


class AppRoute(Route):
    """Serves a whole ASGI application at one path."""

    def __init__(self, path: str, app: ASGIApp, policy: Policy, methods: list[str] | None = None) -> None:
        super().__init__(path, app, methods=methods)
        self.app = app
        self.policy = policy


def policy_of(route: object) -> Policy | None:
    return getattr(route, "policy", None)
