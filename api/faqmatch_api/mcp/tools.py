"""The tools as a model sees them, and the server that offers them over either transport."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from faqmatch.errors import FaqmatchError, invalid
from faqmatch.results import MatchResult
from faqmatch_api.http.parameters import Body
from faqmatch_api.http.routes.feedback import Feedback, FeedbackReceipt
from faqmatch_api.mcp.passages import AgentRequest

# A handler takes the tool's arguments, and the HTTP request if there is one.
Handler = Callable[[Any, Any], Awaitable[BaseModel]]

_INSTRUCTIONS = """These tools answer from an organisation's approved FAQ. Call `match` for any question about that \
organisation, and answer only from what it returns."""

_MATCH = """Find the approved FAQ answer to a user's question. Pass the user's own words as `query`. In a \
conversation, also pass `context` with the id of the last answer and the user's previous message. If the knowledge \
base "default" is refused, call `list_kbs` and pass a name as `kb`.

Act on `outcome`:
- "answer": give `match.answer`, and offer its `prompts` as follow-ups.
- "suggest": no entry is certain. Read the `candidates`. If one plainly answers this very question, give its `answer`. \
Otherwise ask the user which `question` they mean, or say "I don't know".
- "none": the FAQ has no answer. Say "I don't know". Do not guess, and do not answer from `candidates`. If `reason` is \
greeting, thanks or goodbye, just reply politely. If it is not_helpful, the last answer did not help: do not repeat \
it, and ask for details or offer a person.

Whatever the outcome, offer to hand over to a person if `wants_person` is true.

Of a long article you get only a passage, and `answer` is then the same as `passage`. Give the `url` with it, if there \
is one. If the passage is not enough, ask again with `whole_answer`.

If there are `parts`, the message asked several questions: treat each part in the same way. Leave `threshold` unset."""

_LIST_KBS = "List the knowledge bases that you may search. Pass a name to `match` as `kb`."

_FEEDBACK = """Report which entry answered a question, once the user has confirmed it or chosen a suggestion. Give the \
`query` and the entry's `id`, or null if no entry was right. Report no question that makes sense only after an earlier \
one. An admin reviews it, so no answer changes at once."""


class NoArguments(Body):
    pass


class KbNames(BaseModel):
    kbs: list[str] = Field(description="The names of the knowledge bases.")


class _Tool(NamedTuple):
    description: str
    arguments: type[BaseModel]
    result: type[BaseModel]
    is_read_only: bool = True


_TOOLS = {
    "match": _Tool(_MATCH, AgentRequest, MatchResult),
    "list_kbs": _Tool(_LIST_KBS, NoArguments, KbNames),
    "feedback": _Tool(_FEEDBACK, Feedback, FeedbackReceipt, is_read_only=False),
}


def make_server(handlers: Mapping[str, Handler]) -> Server[Any]:
    """Offer the tools that have a handler. A refusal is a tool's result, so that the model can read its remedy."""
    listed = types.ListToolsResult(tools=[_described(name, _TOOLS[name]) for name in handlers])

    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        return listed

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in handlers:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {call.name[:100]!a}.")
        try:
            result = await handlers[call.name](_arguments(call), context.request)
        except FaqmatchError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=result.model_dump_json())
        return types.CallToolResult(content=[text], structured_content=result.model_dump(mode="json"))

    return Server(
        "faqmatch",
        version=version("faqmatch"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _arguments(call: types.CallToolRequestParams) -> BaseModel:
    """Some clients send objects and numbers as JSON in a string, so a string that is refused is read that way."""
    model, given = _TOOLS[call.name].arguments, dict(call.arguments or {})
    try:
        return model.model_validate(given)
    except ValidationError as error:
        for name in given.keys() & {finding["loc"][0] for finding in error.errors() if finding["loc"]}:
            with suppress(ValueError, TypeError):
                given[name] = from_json(given[name])
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise invalid("An argument", error) from None


def _described(name: str, tool: _Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema(),
        output_schema=tool.result.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.is_read_only, destructive_hint=False, open_world_hint=False
        ),
    )
