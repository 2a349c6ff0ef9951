"""Azure's routes. Microsoft documents them, so they are left out of our OpenAPI document."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import pyjson5
from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from faqmatch.curation import votes
from faqmatch.entries import AskedQuery
from faqmatch.errors import InvalidInputError, invalid
from faqmatch.service.service import Service
from faqmatch_api.azure import questions, responses
from faqmatch_api.azure.answering import find_answers
from faqmatch_api.http.json_route import check_content_type
from faqmatch_api.http.matches import check_response
from faqmatch_api.http.parameters import stop_if_caller_left
from faqmatch_api.http.policy import MATCH, Policy, declare, keyed_router
from faqmatch_api.http.problems import not_json

_Body = TypeVar("_Body", bound=questions.AzureBody)
_Endpoint = Callable[[Request], Awaitable[Response]]


def _azure_key(headers: Mapping[str, str]) -> str | None:
    """Either header may hold the key, bare or after a scheme such as EndpointKey."""
    value = headers.get("authorization") or headers.get("ocp-apim-subscription-key", "")
    scheme, _, rest = value.partition(" ")
    return (rest if scheme.lower() in ("endpointkey", "bearer") else value).strip() or None


_QNA_MAKER = replace(MATCH, read_key=_azure_key, write_error=responses.qna_maker_error)
_PROJECTS = replace(MATCH, read_key=_azure_key, write_error=responses.project_error)

router = keyed_router("azure", _QNA_MAKER, include_in_schema=False)


def _post(policy: Policy, *paths: str) -> Callable[[_Endpoint], _Endpoint]:
    """Also serves each path after a second slash, which a host that ends in one produces."""

    def add(endpoint: _Endpoint) -> _Endpoint:
        for path in (*paths, *(f"/{path}" for path in paths)):
            router.post(path)(declare(policy)(endpoint))
        return endpoint

    return add


def _qna_maker(*operations: str) -> list[str]:
    """The Bot Framework's host includes /qnamaker, so a slash at its end is doubled there."""
    roots = "/qnamaker", "/qnamaker/", "/qnamaker/{version}"
    return [f"{root}/knowledgebases/{{kb}}/{operation}" for root in roots for operation in operations]


@_post(_QNA_MAKER, *_qna_maker("generateAnswer", "generateanswer"))
async def generate_answer(request: Request) -> Response:
    answers = await find_answers(request, request.path_params["kb"], await _body(request, questions.QnaMakerQuestion))
    return _sent(request, responses.qna_maker_answers(answers))


@_post(_PROJECTS, "/language/:query-knowledgebases")
async def query_knowledgebases(request: Request) -> Response:
    if not (kb := request.query_params.get("projectName")):
        raise InvalidInputError("The parameter projectName is missing.", "Set it to a knowledge base's name.")
    answers = await find_answers(request, kb, await _body(request, questions.ProjectQuestion))
    return _sent(request, responses.project_answers(answers))


@_post(_QNA_MAKER, *_qna_maker("train"))
async def train(request: Request) -> Response:
    return await _take_feedback(request, (await _body(request, questions.QnaMakerFeedback)).feedback_records)


@_post(_PROJECTS, "/language/query-knowledgebases/projects/{kb}/feedback")
async def add_feedback(request: Request) -> Response:
    return await _take_feedback(request, (await _body(request, questions.ProjectFeedback)).records)


async def _body(request: Request, model: type[_Body]) -> _Body:
    check_content_type(request.headers.get("content-type", ""))
    try:
        # Azure accepts single quotes and trailing commas, and Microsoft's examples have both. JSON5 allows them.
        fields = pyjson5.decode((await request.body()).decode("utf-8-sig"))
    except (pyjson5.Json5Exception, ValueError) as error:
        raise not_json(error.args[0] if isinstance(error, pyjson5.Json5Exception) else error) from None
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid("The request", error) from None


def _sent(request: Request, body: responses.Json) -> Response:
    response = JSONResponse(body)
    check_response(request, len(response.body))
    request.state.held_bytes.add(len(response.body))
    return response


async def _take_feedback(request: Request, records: list[questions.FeedbackRecord]) -> Response:
    """Each record is taken as one from POST /feedback is. If one is wrong, none is stored."""
    kb, threads = request.path_params["kb"], request.app.state.feedback_threads
    service: Service = request.app.state.service
    request.state.access.check_kb(kb)
    service.limits.check_batch([record.user_question for record in records])
    if request.state.bucket:
        request.state.bucket.charge(max(len(records) - 1, 0))

    def store() -> None:
        entries, right_ids = service.kbs.served(kb).entries, []
        for record in records:
            entry = entries.by_number(record.qna_id)
            if entry is None and record.qna_id != -1:
                cause = f"The knowledge base {kb!r} has no entry with the qnaId {record.qna_id}."
                raise InvalidInputError(cause, "Send the id of an answer, or -1 if none fits.", code="unknown_entry")
            right_ids.append((entry.id,) if entry else ())
        for record, ids in zip(records, right_ids, strict=True):
            stop_if_caller_left(request)
            votes.on_query(service.kbs, kb, AskedQuery(record.user_question), votes.Opinion(ids))

    with threads.admitted():
        await threads.run(store)
    return Response(status_code=204)
