"""Every error as an RFC 9457 problem document. One table gives the statuses."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from faqmatch import errors
from faqmatch.formats import AmbiguousColumnsError

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type, int] = {
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.StaleError: 412,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.OverloadedError: 429,
    errors.UnavailableError: 503,
    errors.FaqmatchError: 500,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy together.")
    code: str = Field(description="Stable, so that programs may branch on it.")
    cause: str
    remedy: str
    request_id: str
    headers: list[str] | None = Field(None, description="With `ambiguous_columns`, the headers to choose from.")


_DOCUMENTED = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be served as it is, or the service is overloaded.", **_DOCUMENTED},
    503: {"description": "The database, a model or a revision cannot be had right now.", **_DOCUMENTED},
}


def problem(
    error: errors.FaqmatchError, request_id: str, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    status = status or next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    document = ProblemDocument(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=str(error),
        code=error.code,
        cause=error.cause,
        remedy=error.remedy,
        request_id=request_id,
        headers=error.headers if isinstance(error, AmbiguousColumnsError) else None,
    )
    return Response(document.model_dump_json(exclude_none=True), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.FaqmatchError)
    async def expected(request: Request, error: errors.FaqmatchError) -> Response:
        return problem(error, request.state.request_id)

    @app.exception_handler(RequestValidationError)
    async def not_valid(request: Request, error: RequestValidationError) -> Response:
        findings = error.errors()
        if findings[0]["type"] == "json_invalid":
            return await expected(request, _not_json(findings[0]["ctx"]["error"]))
        if isinstance(error.body, bytes):
            return await expected(request, _not_json("it lacks the header Content-Type: application/json"))
        return await expected(request, errors.invalid_by("The request", findings))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        """FastAPI wraps whatever stops it from reading a body in a 400."""
        match error.__cause__:
            case errors.FaqmatchError() as own:
                return await expected(request, own)
            case OSError(strerror=reason):
                cause = f"The upload cannot be written to the temporary folder: {reason}."
                return await expected(request, errors.UnavailableError(cause, "Give that folder more room."))
            case RecursionError():
                return await expected(request, _not_json("it is nested too deeply"))
            case ValueError() if "json" in request.headers.get("content-type", ""):
                return await expected(request, _not_json("it is not UTF-8, or holds a number that is too long"))
        code = HTTPStatus(error.status_code).name.lower()
        cause = f"{error.detail.rstrip('.')[:200]}: {request.method} {request.scope['path'][:200]!r}."
        failure = errors.FaqmatchError(cause, "See /docs for the routes and what they take.", code=code)
        return problem(failure, request.state.request_id, error.status_code, error.headers)


def _not_json(reason: str) -> errors.InvalidInputError:
    return errors.InvalidInputError(
        f"The body cannot be read as JSON: {reason}.", "Send a JSON object, as /docs shows.", code="invalid_json"
    )
