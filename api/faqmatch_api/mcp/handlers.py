"""The tools of a running service. They make the same calls as the HTTP routes, so the same keys and limits hold."""

from fastapi import Request

from faqmatch.results import MatchResult
from faqmatch_api.http.matches import check_response, run_match
from faqmatch_api.http.revisions import wait_for_revision
from faqmatch_api.http.routes.feedback import Feedback, FeedbackReceipt, give_feedback
from faqmatch_api.mcp.passages import AgentRequest, for_agent
from faqmatch_api.mcp.tools import Handler, KbNames, NoArguments


async def _match(asked: AgentRequest, request: Request) -> MatchResult:
    if asked.min_revision:
        await wait_for_revision(request, asked.kb, asked.min_revision)
    result = for_agent(await run_match(request, asked), asked)
    size = 2 * len(result.model_dump_json().encode())  # MCP sends a result twice, as text and as structured content.
    check_response(request, size)
    request.state.held_bytes.add(size)
    return result


async def _list_kbs(_: NoArguments, request: Request) -> KbNames:
    names = request.app.state.service.kbs.names()
    return KbNames(kbs=[name for name in names if request.state.access.kb in (None, name)])


async def _feedback(given: Feedback, request: Request) -> FeedbackReceipt:
    return await give_feedback(given, request.app.state.service, request.state.access, request)


SERVICE_HANDLERS: dict[str, Handler] = {"match": _match, "list_kbs": _list_kbs, "feedback": _feedback}
