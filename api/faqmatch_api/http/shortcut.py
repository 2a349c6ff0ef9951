"""A valid POST /match goes straight to its route, as FastAPI's way there costs a fifth as much as the encoder."""

from fastapi import Request
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faqmatch_api.http.routes.matching import MatchRequest, match_one, router

_ROUTE = next(route for route in router.routes if getattr(route, "endpoint", None) is match_one)


class MatchShortcut:
    """Any other request goes on to FastAPI, which so words every refusal."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_match = scope["type"] == "http" and (scope["method"], scope["path"]) == ("POST", "/match")
        if not is_match or (b"content-type", b"application/json") not in scope["headers"]:
            return await self._app(scope, receive, send)
        scope["route"] = _ROUTE
        request = Request(scope, receive)
        body = await request.body()
        try:
            asked = MatchRequest.model_validate_json(body)
        except ValidationError:

            async def receive_again() -> Message:
                return {"type": "http.request", "body": body}

            return await self._app(scope, receive_again, send)
        response = await match_one(asked, request)
        return await response(scope, receive, send)
