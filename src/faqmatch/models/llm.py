"""A chat model behind an OpenAI-compatible endpoint. Its address is a setting of the service, never of a KB."""

import json
import logging
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Self, TypeVar

from pydantic import BaseModel, HttpUrl, PositiveFloat, TypeAdapter, ValidationError

from faqmatch.errors import InvalidInputError, UnavailableError

_log = logging.getLogger(__name__)

OUTCOMES = ("ok", "timeout", "error", "bad_reply", "skipped")
NO_LLM = ("No LLM endpoint is configured.", "Set FAQMATCH_LLM_URL and FAQMATCH_LLM_MODEL where faqmatch runs.")

_CALLS_AT_ONCE = 32
_MAX_REPLY_TOKENS = 400
# An endpoint that keeps timing out is left alone for a while, or every match would wait for it.
_TIMEOUTS_BEFORE_A_PAUSE = 3
_PAUSE_SECONDS = 10.0

_Reply = TypeVar("_Reply", bound=BaseModel)


@dataclass(frozen=True)
class LlmSettings:
    url: str = field(repr=False)
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 3.0

    @classmethod
    def from_environment(cls) -> Self | None:
        """None if no endpoint is set."""
        url, model, key, timeout = (
            os.environ.get(f"FAQMATCH_LLM_{name}", "").strip() for name in ("URL", "MODEL", "KEY", "TIMEOUT")
        )
        if not url:
            return None
        if not model:
            raise InvalidInputError("FAQMATCH_LLM_URL is set without FAQMATCH_LLM_MODEL.", "Name the model too.")
        _checked("FAQMATCH_LLM_URL", HttpUrl, url, "Write it as https://host/v1.")
        seconds = _checked("FAQMATCH_LLM_TIMEOUT", PositiveFloat, timeout or cls.timeout, "Give it in seconds.")
        return cls(url, model, key or None, min(seconds, 600))


class Llm:
    """Safe to use from many threads. `outcomes` counts the calls by how they ended."""

    def __init__(self, settings: LlmSettings) -> None:
        # The client takes a second to import, which a service without an endpoint does not need to spend.
        from openai import OpenAI

        self.settings = settings
        self.outcomes = Counter(dict.fromkeys(OUTCOMES, 0))
        # Without a key of our own, the client would send OPENAI_API_KEY to whatever endpoint this is.
        client = OpenAI(base_url=settings.url, api_key=settings.key or "none", max_retries=0)
        self._completions = client.chat.completions
        self._pool = ThreadPoolExecutor(_CALLS_AT_ONCE, thread_name_prefix="llm")
        self._last_outcome, self._timeouts_in_a_row, self._paused_until = "ok", 0, 0.0

    def ask(self, instructions: str, data: object, reply: type[_Reply], timeout: float | None = None) -> _Reply:
        """Send `data` as JSON, and return a reply that is a valid `reply`. Anything else is an UnavailableError."""
        from openai import APIStatusError, APITimeoutError, OpenAIError

        timeout = timeout or self.settings.timeout
        if monotonic() < self._paused_until:
            raise self._failure("skipped", "has timed out repeatedly")
        # The client's timeout holds for each read, so only waiting on a thread bounds the whole call.
        call = self._pool.submit(self._complete, instructions, data, reply, timeout)
        try:
            parsed = reply.model_validate_json(call.result(timeout), strict=True)
        except (TimeoutError, APITimeoutError) as error:
            call.cancel()
            raise self._failure("timeout", f"did not answer within {timeout:g} seconds") from error
        except OpenAIError as error:
            problem = f"answered {error.status_code}" if isinstance(error, APIStatusError) else "cannot be reached"
            raise self._failure("error", problem) from error
        except Exception as error:  # The client does not validate a response, so a malformed one can raise anything.
            raise self._failure("bad_reply", "gave a reply that is not of the form asked for") from error
        self._count("ok")
        return parsed

    def _complete(self, instructions: str, data: object, reply: type[BaseModel], timeout: float) -> str:
        completion = self._completions.create(
            model=self.settings.model,
            messages=[
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": reply.model_json_schema()},
            },
            temperature=0,
            max_completion_tokens=_MAX_REPLY_TOKENS,
            timeout=timeout,
        )
        return completion.choices[0].message.content or ""

    def _failure(self, outcome: str, problem: str) -> UnavailableError:
        """The endpoint's own words are left out, since they may quote a customer or the key."""
        if outcome not in (self._last_outcome, "skipped"):
            _log.warning("The LLM endpoint %s.", problem)
        self._count(outcome)
        return UnavailableError(
            f"The LLM endpoint {problem}.", "Check it and the FAQMATCH_LLM_ settings, and try again.", code="llm_failed"
        )

    def _count(self, outcome: str) -> None:
        self.outcomes[outcome] += 1
        if outcome != "skipped":
            self._last_outcome = outcome
            self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if outcome == "timeout" else 0
            if self._timeouts_in_a_row >= _TIMEOUTS_BEFORE_A_PAUSE:
                self._paused_until = monotonic() + _PAUSE_SECONDS


def _checked(variable: str, kind: Any, value: object, remedy: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise InvalidInputError(f"{variable} is not valid.", remedy) from error
