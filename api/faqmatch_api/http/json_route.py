"""A route class for endpoints that take one JSON body and the request, and return a `Response`."""

import json
from collections.abc import Callable
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from faqmatch.errors import invalid_by
from faqmatch_api.http.problems import LACKS_CONTENT_TYPE, not_json


class JsonRoute(APIRoute):
    """FastAPI still documents the endpoint. Only its solver of dependencies is left out, which a match cannot afford.

    The endpoint's parameters are `asked`, a pydantic model, and `request`.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **details: Any) -> None:
        super().__init__(path, endpoint, **details)
        self._model = get_type_hints(endpoint)["asked"]
        self.app = self._serve

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        fields = _parsed(await request.body(), request.headers.get("content-type", ""))
        try:
            asked = self._model.model_validate(fields)
        except ValidationError as error:
            findings = error.errors(include_url=False, include_context=False, include_input=False)[:3]
            raise invalid_by("The request", [one | {"loc": ("body", *one["loc"])} for one in findings]) from None
        response: Response = await self.endpoint(asked, request)
        await response(scope, receive, send)


def check_content_type(content_type: str) -> None:
    """A web page can make a browser post other types than JSON to any address, without the service's consent."""
    media_type = content_type.partition(";")[0].strip().lower()
    if not (media_type.startswith("application/") and media_type.endswith(("/json", "+json"))):
        raise not_json(LACKS_CONTENT_TYPE)


def _parsed(body: bytes, content_type: str) -> object:
    if not body:
        return {}
    check_content_type(content_type)
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None
