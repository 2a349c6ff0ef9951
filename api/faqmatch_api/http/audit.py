"""What the audit log says of a request. The gate takes it from any admin route, so a new route needs no code for it."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from fastapi import Request
from fastapi.routing import APIRoute

from faqmatch.results import KB_PATTERN
from faqmatch.service.audit import AdminAction, Details

_MOST_CHARS = 256


def begun(request: Request) -> AdminAction:
    """A parameter that the route does not declare is left out, because it could be a key in the wrong place."""
    route, access = request.scope["route"], request.state.access
    declared = {one.alias for one in route.dependant.query_params} if isinstance(route, APIRoute) else set()
    named = {name: value for name, value in request.query_params.items() if name in declared} | request.path_params
    kb = named.pop("kb", "")
    return AdminAction(
        time=datetime.now(UTC),
        key=access.name,
        key_id=access.key_id,
        kb=kb if re.fullmatch(KB_PATTERN, kb) else None,
        action=route.name,
        details={name: value[:_MOST_CHARS] for name, value in named.items()},
        status=None,
        request_id=request.state.request_id,
    )


def choices_in(request: Request, body: bytes) -> Details:
    """The flags and numbers of a JSON body, and its `action`. Any other text may be a customer's, or a secret."""
    with suppress(ValueError, RecursionError):
        if getattr(request.scope["route"], "body_field", None) and isinstance(fields := json.loads(body), dict):
            return {name: value for name, value in fields.items() if isinstance(value, int | float) or name == "action"}
    return {}


def ended(action: AdminAction, status: int, added: Details) -> AdminAction:
    """What was `added` counts only after a success, because only then has the route checked it."""
    details = action.details | (added if status < 400 else {})
    return action.model_copy(update={"status": status, "kb": details.pop("kb", action.kb), "details": details})
