"""The parameters and the models that several routes share."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import State
from starlette.requests import ClientDisconnect

from faqmatch.curation.undo import Undo
from faqmatch.errors import UnavailableError
from faqmatch.formats import Problem
from faqmatch.results import KB_PATTERN
from faqmatch.service.keys import Access
from faqmatch.service.service import Service

LARGEST_NUMBER = 2**31 - 1  # what a database's integer holds


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _is_none(value: object) -> bool:
    return value is None


class WriteReceipt(BaseModel):
    revision: int = Field(description="The revision that holds the write. This instance serves it already.")
    warnings: list[Problem] = Field([], exclude_if=operator.not_, description="Present only if there are any.")
    changed: int | None = Field(None, exclude_if=_is_none, description="With `undoable`, how many queries changed.")
    undo: Undo | None = Field(None, exclude_if=_is_none, description="With `undoable`, the body for `/undo`.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _access(request: Request) -> Access:
    access: Access = request.state.access
    return access


def stop_if_caller_left(request: Request) -> None:
    """Any thread may call this between two steps of work."""
    if request.state.has_left():
        raise ClientDisconnect


async def _while_caller_waits(request: Request) -> Callable[..., None]:
    return lambda *_: stop_if_caller_left(request)


async def write_notes(request: Request) -> None:
    """Store the matches and the admins' actions that any worker has noted in memory, for a route that reads them."""
    state = request.app.state
    await (state.worker.ask_all(_write_own_notes) if state.worker else run_in_threadpool(_write_own_notes, state))


def _write_own_notes(state: State) -> None:
    state.service.audit.flush()
    with suppress(UnavailableError):  # The route's own reading reports a database that is down.
        state.service.recorder.flush()


TheService = Annotated[Service, Depends(_service)]
Caller = Annotated[Access, Depends(_access)]
# Long work takes this as its `progress` or `check_cancelled`, and so stops when the caller hangs up.
WhileCallerWaits = Annotated[Callable[..., None], Depends(_while_caller_waits)]
Kb = Annotated[str, Path(pattern=KB_PATTERN, examples=["default"], description="The knowledge base's name.")]
HexId = Annotated[str, Path(pattern="^[0-9a-f]{1,64}$")]
RevisionNumber = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]
Limit = Annotated[int, Query(ge=1, le=1_000)]
