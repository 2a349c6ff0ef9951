"""One call in OpenAI's chat completions protocol, with a reply that follows a JSON schema."""

import re
import time
from collections import Counter
from functools import cache
from typing import Any, Self

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from faqmatch.retry_after import retry_after

Json = dict[str, Any]

# Each is left out if the endpoint refuses it, as reasoning models do the first. The second has room for their thinking.
_OPTIONS = {"temperature": 0, "max_completion_tokens": 8_000}
_STRICT_KEYWORDS = ("type", "description", "enum", "properties", "items", "anyOf", "$defs", "$ref")
_MOST_BYTES = 2_000_000
_USUAL_RETRY_AFTER, _LONGEST_RETRY_AFTER = 1.0, 600.0
_ERROR_CODE = re.compile(rb'"code"\s*:\s*"([a-z_]{1,40})"', re.IGNORECASE)


class CallError(Exception):
    """Its text says what the endpoint did. It has none of the endpoint's words, which may quote a customer or a key."""

    def __init__(
        self,
        outcome: str,
        problem: str,
        *,
        may_pass: bool = False,
        is_for_all: bool = False,
        retry_after: float = 0,
        tokens: Counter[str] | None = None,
    ) -> None:
        super().__init__(problem)
        self.outcome, self.may_pass, self.retry_after = outcome, may_pass, retry_after
        self.is_for_all = may_pass or is_for_all  # Any other request would have failed too.
        self.tokens = tokens or Counter()

    @classmethod
    def timeout(cls) -> Self:
        return cls("timeout", "did not answer in time", may_pass=True)


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ChatCompletions:
    """Safe to use from many threads. It sends no credential but `key`, and follows no redirect."""

    def __init__(self, url: str, model: str, key: str | None) -> None:
        base = httpx.URL(url)
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")  # Azure's query must stay.
        self._model, self._options = model, _OPTIONS
        self._client = httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else {})

    def complete(self, system: str, user: str, reply: type[BaseModel], deadline: float) -> tuple[str, Counter[str]]:
        """Return the reply's text and the tokens that were reported. `deadline` is on the monotonic clock."""
        request = {
            "model": self._model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            "response_format": _response_format(reply),
        }
        options = self._options
        while True:
            response, body = self._post(request | options, deadline)
            unnamed = {name: value for name, value in options.items() if name.encode() not in body}
            if response.status_code not in (400, 422) or unnamed == options:
                break
            options = unnamed
        if not response.is_success:
            raise _refusal(response, body)
        self._options = options
        try:
            parsed = _Response.model_validate_json(body)
        except ValidationError:
            raise CallError("bad_reply", "gave a response that is not a chat completion") from None
        usage = parsed.usage or _Usage()
        tokens = Counter(input=usage.prompt_tokens, output=usage.completion_tokens)
        return parsed.choices[0].message.content or "", tokens

    def _post(self, request: Json, deadline: float) -> tuple[httpx.Response, bytes]:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise CallError.timeout()
        body = bytearray()
        try:
            with self._client.stream("POST", self._url, json=request, timeout=seconds) as response:
                # The client's timeout holds for each read, and some endpoints send spaces while they work.
                for part in response.iter_bytes():
                    body += part
                    if time.monotonic() > deadline:
                        raise CallError.timeout()
                    if len(body) > _MOST_BYTES:
                        raise CallError("bad_reply", "gave a response that is too large")
        except httpx.TimeoutException:
            raise CallError.timeout() from None
        except httpx.HTTPError as error:
            raise CallError("error", f"cannot be reached ({type(error).__name__})", may_pass=True) from None
        return response, bytes(body)


def _refusal(response: httpx.Response, body: bytes) -> CallError:
    status, code = response.status_code, _ERROR_CODE.search(body)
    may_pass = status in (408, 429) or status >= 500
    asked = retry_after(response.headers, _LONGEST_RETRY_AFTER) if may_pass else 0
    return CallError(
        "rate_limited" if status == 429 else "error",
        f"answered {status}" + (f" ({code[1].decode()})" if code else ""),
        may_pass=may_pass,
        is_for_all=status in (401, 402, 404),
        retry_after=asked or (_USUAL_RETRY_AFTER if status == 429 else 0),
    )


@cache
def _response_format(reply: type[BaseModel]) -> Json:
    schema = _strict(reply.model_json_schema())
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}


def _strict(schema: Json) -> Json:
    """Keep to what Azure OpenAI's strict mode accepts: a few keywords, and objects with all fields required."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {keyword: schema[keyword] for keyword in _STRICT_KEYWORDS if keyword in schema}
    for keyword in strict.keys() & {"properties", "$defs"}:
        strict[keyword] = {name: _strict(inner) for name, inner in schema[keyword].items()}
    if "items" in schema:
        strict["items"] = _strict(schema["items"])
    if "anyOf" in schema:
        strict["anyOf"] = list(map(_strict, schema["anyOf"]))
    if "const" in schema:
        strict["enum"] = [schema["const"]]
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict
