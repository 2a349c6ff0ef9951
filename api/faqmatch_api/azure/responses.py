"""Answers and errors, in the shape of each API."""

import os
from typing import Any

from fastapi.responses import JSONResponse

from faqmatch.entries import entry_number
from faqmatch_api.azure.answering import Answer
from faqmatch_api.http.problems import Refusal

Json = dict[str, Any]

_MOST_QUESTIONS = 1_000
# An import keeps these columns of Azure's export as metadata. Azure does not return them as such.
_NOT_METADATA = {"source", "prompts", "prompt_ids", "context_only", "suggested_questions"}
# The error code of QnA Maker and that of custom question answering, by status.
_CODES = {
    401: ("Unauthorized", "Unauthorized"),
    403: ("Forbidden", "Forbidden"),
    404: ("NotFound", "NotFound"),
    429: ("QuotaExceeded", "TooManyRequests"),
    500: ("ServiceError", "InternalServerError"),
    503: ("ServiceError", "ServiceUnavailable"),
}


def qna_maker_answers(answers: list[Answer]) -> Json:
    listed = [
        {
            **_common(answer),
            "score": round(answer.confidence * 100, 2),
            "metadata": [{"name": key, "value": value} for key, values in _metadata(answer) for value in values],
            "context": _dialog(answer, qna=None),
        }
        for answer in answers
    ]
    no_match = _no_match("No good match found in KB.") | {"score": 0.0, "metadata": []}
    return {"answers": listed or [no_match], "activeLearningEnabled": False, "debugInfo": None}


def project_answers(answers: list[Answer]) -> Json:
    listed = [
        {
            **_common(answer),
            "confidenceScore": answer.confidence,
            "metadata": {key: ", ".join(values) for key, values in _metadata(answer)},
            "dialog": _dialog(answer),
        }
        for answer in answers
    ]
    return {"answers": listed or [_no_match("No good match found in KB") | {"confidenceScore": 0.0, "metadata": {}}]}


def qna_maker_error(refusal: Refusal) -> JSONResponse:
    code = "KbNotFound" if refusal.error.code == "unknown_kb" else _codes(refusal)[0]
    error = {"code": code, "message": str(refusal.error), "innerError": {"code": refusal.error.code}}
    # The reference shows these fields at the top, and the SDK reads them under "error".
    return _refused(refusal, error | {"error": error})


def project_error(refusal: Refusal) -> JSONResponse:
    code = "ProjectNotFound" if refusal.error.code == "unknown_kb" else _codes(refusal)[1]
    inner = {"code": refusal.error.code, "message": refusal.error.cause}
    return _refused(refusal, {"error": {"code": code, "message": str(refusal.error), "innererror": inner}})


def _common(answer: Answer) -> Json:
    return {
        "id": entry_number(answer.id),
        "questions": answer.questions[:_MOST_QUESTIONS],
        "answer": answer.text,
        "source": next(iter(answer.metadata.get("source", ())), "Editorial"),
    }


def _metadata(answer: Answer) -> list[tuple[str, list[str]]]:
    return [(key, values) for key, values in answer.metadata.items() if key not in _NOT_METADATA]


def _dialog(answer: Answer, **prompt_fields: None) -> Json:
    prompts = [
        {"displayOrder": order, "qnaId": entry_number(prompt.id), "displayText": prompt.text, **prompt_fields}
        for order, prompt in enumerate(answer.prompts)
    ]
    return {"isContextOnly": answer.is_context_only, "prompts": prompts}


def _no_match(usual_text: str) -> Json:
    return {"id": -1, "questions": [], "answer": os.environ.get("FAQMATCH_AZURE_DEFAULT_ANSWER") or usual_text}


def _codes(refusal: Refusal) -> tuple[str, str]:
    return _CODES.get(refusal.status, ("BadArgument", "InvalidArgument"))


def _refused(refusal: Refusal, body: Json) -> JSONResponse:
    return JSONResponse(body, 400 if refusal.status == 422 else refusal.status, refusal.headers)
