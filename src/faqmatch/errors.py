"""The errors that a caller can act on. Each names its cause and its remedy, and knows nothing of HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError


class FaqmatchError(Exception):
    """Base of every expected failure. `code` is stable, so programs may branch on it."""

    code = "error"
    field: str | None = None  # This is the path of the value at fault, such as `body.questions.0`.

    def __init__(self, cause: str, remedy: str, *, code: str | None = None) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.remedy = remedy
        self.code = code or self.code


class InvalidInputError(FaqmatchError, ValueError):
    """A value or a file cannot be used as it is."""

    code = "invalid_input"


class TooLargeError(InvalidInputError):
    """A file or a request body is past a limit."""

    code = "too_large"


class NotFoundError(FaqmatchError, LookupError):
    """A knowledge base, an entry or something else asked for by name does not exist."""

    code = "not_found"


class ConflictError(FaqmatchError):
    """A write would overwrite something that the writer has not seen."""

    code = "conflict"


class StaleError(ConflictError):
    """An entry is no longer the version that the writer has read."""

    code = "stale_entry"


class UnauthorizedError(FaqmatchError):
    """A key is missing or wrong."""

    code = "unauthorized"


class ForbiddenError(FaqmatchError):
    """A key is valid, but not for this."""

    code = "forbidden"


class OverloadedError(FaqmatchError):
    """There is too much work waiting already."""

    code = "overloaded"


class UnavailableError(FaqmatchError):
    """A database, a model or a revision cannot be had right now."""

    code = "unavailable"


def invalid(subject: str, error: ValidationError) -> InvalidInputError:
    return invalid_by(subject, error.errors(include_input=False))


def invalid_by(subject: str, findings: Sequence[Mapping[str, Any]]) -> InvalidInputError:
    """Put pydantic's first findings on one line, without echoing the input, which may be huge or unprintable."""
    paths = [".".join(ascii(part).strip("'")[:60] for part in finding["loc"]) or "value" for finding in findings[:3]]
    lines = [
        f"{path}: {finding['msg'].removeprefix('Value error, ')[:200].encode(errors='replace').decode()}"
        for path, finding in zip(paths, findings, strict=False)
    ]
    error = InvalidInputError(f"{subject} is not valid ({'; '.join(lines)}).", "Correct it and try again.")
    error.field = paths[0]
    return error
