"""Finds a request's route, and runs it."""

from collections.abc import Sequence

from fastapi import HTTPException
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from fastapi.responses import RedirectResponse
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send


def find_route(routes: Sequence[BaseRoute], scope: Scope) -> Scope:
    """Return `route` and `path_params`, or nothing. A route for another method comes last, and answers 405."""
    found: Scope = {}
    for route in routes:
        match, details = route.matches(scope)
        if match is Match.FULL:
            return {**details, "route": route}
        if match is Match.PARTIAL and not found:
            found = {**details, "route": route}
    return found


@AsyncExitStackMiddleware  # FastAPI's routes need it, to close uploaded files.
async def run_route(scope: Scope, receive: Receive, send: Send) -> None:
    if "route" in scope:
        await scope["route"].handle(scope, receive, send)
    else:
        await _redirect_from_slash(scope)(scope, receive, send)


def _redirect_from_slash(scope: Scope) -> RedirectResponse:
    """The link is relative, because a proxy may have changed the scheme and the host, and removed a path prefix."""
    trimmed = {**scope, "path": scope["path"].removesuffix("/")}
    if not (scope["raw_path"].endswith(b"/") and find_route(scope["app"].routes, trimmed)):
        raise HTTPException(404)
    last_part, query = scope["raw_path"].split(b"/")[-2], scope["query_string"]
    return RedirectResponse((b"../" + last_part + (b"?" + query if query else b"")).decode("latin-1"))
