"""MCP on standard input and output, for one FAQ file. It needs no server and no database."""

import asyncio
import csv
from collections.abc import Collection
from functools import partial
from pathlib import Path

from mcp.server.stdio import stdio_server

from faqmatch.errors import InvalidInputError, NotFoundError, UnavailableError
from faqmatch.formats.escapes import to_csv
from faqmatch.language.masking import masked
from faqmatch.limits import Limits
from faqmatch.results import MatchResult
from faqmatch.service.matching import MatchService
from faqmatch_api.http.routes.feedback import Feedback, FeedbackReceipt
from faqmatch_api.mcp.passages import AgentRequest, for_agent
from faqmatch_api.mcp.tools import Handler, KbNames, NoArguments, make_server

_KB = "default"


async def serve_stdio(service: MatchService, entry_ids: Collection[str], feedback_file: Path | None) -> None:
    """Serve until the input ends. Without a file to keep it in, no feedback is taken."""

    async def match(asked: AgentRequest, _request: None) -> MatchResult:
        _check_kb(asked.kb)
        return for_agent(await asyncio.to_thread(service.match, asked), asked)

    async def list_kbs(_: NoArguments, _request: None) -> KbNames:
        return KbNames(kbs=[_KB])

    async def feedback(path: Path, given: Feedback, _request: None) -> FeedbackReceipt:
        _check_kb(given.kb)
        if given.query is None:
            raise InvalidInputError("This server keeps no requests.", "Send `query` instead of `request_id`.")
        if given.id is None and given.helpful is not None:
            raise InvalidInputError(
                "This server keeps labelled queries, and no votes.", "Send `id` instead of `helpful`."
            )
        if given.id is not None and given.id not in entry_ids:
            raise InvalidInputError(f"There is no entry {given.id!r}.", "Send the id of a candidate, or null.")
        Limits.from_environment().check_query(given.query)
        _append_row(path, masked(given.query), given.id or "")
        return FeedbackReceipt()

    handlers: dict[str, Handler] = {"match": match, "list_kbs": list_kbs}
    server = make_server(handlers | {"feedback": partial(feedback, feedback_file)} if feedback_file else handlers)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _append_row(path: Path, query: str, right_id: str) -> None:
    try:
        with path.open("a", encoding="utf-8", newline="") as file:
            header = [] if file.tell() else [("query", "id")]
            csv.writer(file).writerows([*header, (to_csv(query), to_csv(right_id))])
    except OSError as error:
        raise UnavailableError(f"{path} cannot be written: {error.strerror}.", "Go on without feedback.") from error


def _check_kb(name: str) -> None:
    if name != _KB:
        raise NotFoundError(f"There is no knowledge base {name!r}.", "Leave `kb` out, as this server has only one.")
