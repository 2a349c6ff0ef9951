"""Turns every exception into a status and an error, and writes that as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from json import JSONDecodeError
from typing import Any, NamedTuple

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from faqmatch import errors
from faqmatch.formats.columns import AmbiguousColumnsError, ColumnsError, Table
from faqmatch_api.http.bodies import SlowSenderError
from faqmatch_api.http.quotas import RateLimitError

MEDIA_TYPE = "application/problem+json"
LACKS_CONTENT_TYPE = "it lacks the header Content-Type: application/json"

_STATUSES: dict[type, int] = {
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    SlowSenderError: 408,
    errors.ConflictError: 409,
    errors.StaleError: 412,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.OverloadedError: 429,
    errors.UnavailableError: 503,
    errors.FaqmatchError: 500,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
_INTERNAL = errors.FaqmatchError(
    "The service failed.", "Its log has the details, under this request id.", code="internal"
)


class Refusal(NamedTuple):
    """Why a request was not served, before a protocol has put it in its own shape."""

    error: errors.FaqmatchError
    status: int
    headers: Mapping[str, str]
    request_id: str


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy together.")
    code: str = Field(description="Stable, so that programs may branch on it. Later releases may add codes.")
    cause: str
    remedy: str
    request_id: str
    field: str | None = Field(None, description="With `invalid_input`, the path of the first value at fault.")
    headers: list[str] | None = Field(None, description="With `ambiguous_columns`, the headers to choose from.")
    tables: list[Table] | None = Field(None, description="With `ambiguous_columns`, the columns and sample rows.")


_DOCUMENTED = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be served as it is, or the service is overloaded.", **_DOCUMENTED},
    503: {"description": "The database, a model or a revision cannot be had right now.", **_DOCUMENTED},
}


def problem(refusal: Refusal) -> Response:
    error, status = refusal.error, refusal.status
    document = ProblemDocument(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=str(error),
        code=error.code,
        cause=error.cause,
        remedy=error.remedy,
        request_id=refusal.request_id,
        field=error.field,
        headers=error.headers if isinstance(error, AmbiguousColumnsError) else None,
        tables=error.tables if isinstance(error, ColumnsError) else None,
    )
    # A null inside a table is required by its schema, so only the document's own are left out.
    absent = {name for name, value in document if value is None}
    return Response(document.model_dump_json(exclude=absent), status, refusal.headers, MEDIA_TYPE)


def refusal_for(exception: Exception, request: Request) -> Refusal:
    request_id = request.state.request_id
    error = _known_error(exception, request)
    if error is None and isinstance(exception, HTTPException):
        cause = f"{exception.detail.rstrip('.')[:200]}: {request.method} {request.scope['path'][:200]!r}."
        code = HTTPStatus(exception.status_code).name.lower()
        error = errors.FaqmatchError(cause, "See /docs for the routes and what they take.", code=code)
        return Refusal(error, exception.status_code, exception.headers or {}, request_id)
    error = error or _INTERNAL
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    headers = {"Retry-After": str(error.wait_seconds)} if isinstance(error, RateLimitError) else _HEADERS.get(status)
    return Refusal(error, status, headers or {}, request_id)


def _known_error(exception: Exception, request: Request) -> errors.FaqmatchError | None:
    match exception:
        case errors.FaqmatchError():
            return exception
        case RequestValidationError():
            findings = exception.errors()
            if findings[0]["type"] == "json_invalid":
                return not_json(findings[0]["ctx"]["error"])
            if isinstance(exception.body, bytes):
                return not_json(LACKS_CONTENT_TYPE)
            return errors.invalid_by("The request", findings)
        case HTTPException():
            return _unreadable_body(exception.__cause__, request)
    return None


def _unreadable_body(cause: BaseException | None, request: Request) -> errors.FaqmatchError | None:
    """FastAPI wraps whatever stops it from reading a body in a 400. This recovers the real reason."""
    match cause:
        case errors.FaqmatchError():
            return cause
        case OSError(strerror=reason):
            message = f"The upload cannot be written to the temporary folder: {reason}."
            return errors.UnavailableError(message, "Give that folder more room.")
        case RecursionError() | ValueError() if "json" in request.headers.get("content-type", ""):
            return not_json(cause)
    return None


def not_json(reason: str | Exception) -> errors.InvalidInputError:
    match reason:
        case JSONDecodeError():
            reason = reason.msg
        case RecursionError():
            reason = "it is nested too deeply"
        case ValueError():
            reason = "it is not UTF-8, or holds a number that is too long"
    return errors.InvalidInputError(
        f"The body cannot be read as JSON: {reason}.", "Send a JSON object, as /docs shows.", code="invalid_json"
    )
