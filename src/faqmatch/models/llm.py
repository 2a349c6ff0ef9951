"""A chat model behind an OpenAI-compatible endpoint. Its address is a setting of the service, never of a KB."""

import json
import logging
import os
import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, HttpUrl, PositiveFloat, TypeAdapter, ValidationError

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch.models.chat_completions import CallError, ChatCompletions

_log = logging.getLogger(__name__)

OUTCOMES = ("ok", "timeout", "rate_limited", "error", "bad_reply", "skipped")
NO_LLM = ("No LLM endpoint is configured.", "Set FAQMATCH_LLM_URL and FAQMATCH_LLM_MODEL where faqmatch runs.")

_QUICK_CALLS_AT_ONCE = 32
# An endpoint that keeps timing out is left alone for a while, or every match would wait for it.
_TIMEOUTS_BEFORE_A_PAUSE = 3
_PAUSE_SECONDS = 10.0
_PATIENT_SECONDS = 300.0
_PATIENT_RETRIES = 6
_SECONDS_BETWEEN_WARNINGS = 60

_Reply = TypeVar("_Reply", bound=BaseModel)
_Content = TypeVar("_Content")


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
        if not (key.isascii() and key.isprintable()):
            raise InvalidInputError("FAQMATCH_LLM_KEY has a character that no header can carry.", "Copy it again.")
        _checked("FAQMATCH_LLM_URL", HttpUrl, url, "Write it as https://host/v1.")
        seconds = _checked("FAQMATCH_LLM_TIMEOUT", PositiveFloat, timeout or cls.timeout, "Give it in seconds.")
        return cls(url, model, key or None, min(seconds, 600))


@dataclass(frozen=True)
class Completion(Generic[_Content]):
    """A reply, with the "input" and "output" tokens that the endpoint reported for it."""

    reply: _Content
    tokens: Counter[str]


class LlmError(UnavailableError):
    """`outcome` is one of OUTCOMES. A reply that could not be used has still cost its `tokens`."""

    code = "llm_failed"

    def __init__(self, failure: CallError) -> None:
        super().__init__(f"The LLM endpoint {failure}.", "Check it and the FAQMATCH_LLM_ settings, and try again.")
        self.outcome, self.tokens, self.is_for_all = failure.outcome, failure.tokens, failure.is_for_all


class Llm:
    """Safe to use from many threads. `outcomes` counts all calls by how they ended, and `tokens` what they cost.

    Both ways of asking send `data` as JSON, and give a valid instance of `reply` or raise LlmError. The endpoint sees
    only the types and enums of `reply`, so the instructions must state any other limit.
    """

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings
        self.outcomes = Counter(dict.fromkeys(OUTCOMES, 0))
        self.tokens = Counter(input=0, output=0)
        self._endpoint = ChatCompletions(settings.url, settings.model, settings.key)
        self._pool = ThreadPoolExecutor(_QUICK_CALLS_AT_ONCE, thread_name_prefix="llm")
        self._timeouts_in_a_row, self._paused_until, self._retry_at = 0, 0.0, 0.0
        self._quiet_until: dict[str, float] = {}

    def ask(
        self,
        instructions: str,
        data: object,
        reply: type[_Reply],
        timeout: float | None = None,
        before: Callable[[], object] = int,
    ) -> Completion[_Reply]:
        """For a caller that waits. It tries once, for at most `timeout`, and fails at once during a pause.

        `before` runs within that time, just before the request is sent, and may raise to prevent it.
        """
        timeout = timeout or self.settings.timeout
        if monotonic() < max(self._paused_until, self._retry_at):
            raise self._noted(CallError("skipped", "is left alone for a while, after timeouts or at its own request"))
        deadline = monotonic() + timeout

        def send() -> Completion[_Reply]:
            before()
            return self._call(instructions, data, reply, deadline)

        # A name lookup has no timeout, so only waiting on a thread bounds the whole call.
        call = self._pool.submit(send)
        try:
            completion = call.result(timeout)
        except TimeoutError:
            call.cancel()
            failure = CallError.timeout()
        except CallError as error:
            failure = error
        else:
            self._timeouts_in_a_row = 0
            self.outcomes["ok"] += 1
            return completion
        self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if failure.outcome == "timeout" else 0
        if self._timeouts_in_a_row >= _TIMEOUTS_BEFORE_A_PAUSE:
            self._paused_until = monotonic() + _PAUSE_SECONDS
        raise self._noted(failure)

    def ask_patiently(
        self, instructions: str, data: object, reply: type[_Reply], sleep: Callable[[float], object] = time.sleep
    ) -> Completion[_Reply]:
        """For a job. It waits out Retry-After, and repeats a call whose failure may pass. `sleep` may raise to stop."""
        retries, backoff = 0, 0.0
        while True:
            if (wait := max(backoff, self._retry_at - monotonic())) > 0:
                sleep(wait)
            try:
                completion = self._call(instructions, data, reply, monotonic() + _PATIENT_SECONDS)
            except CallError as failure:
                error = self._noted(failure)
                if not failure.may_pass or retries == _PATIENT_RETRIES:
                    raise error from None
                retries, backoff = retries + 1, 2**retries * random.uniform(1, 1.5)
            else:
                self.outcomes["ok"] += 1
                return completion

    def _call(self, instructions: str, data: object, reply: type[_Reply], deadline: float) -> Completion[_Reply]:
        text, tokens = self._endpoint.complete(instructions, json.dumps(data, ensure_ascii=False), reply, deadline)
        self.tokens.update(tokens)
        try:
            return Completion(reply.model_validate_json(text, strict=True), tokens)
        except ValidationError:
            raise CallError("bad_reply", "gave a reply that is not of the form asked for", tokens=tokens) from None

    def _noted(self, failure: CallError) -> LlmError:
        """Count the failure, and log each kind of it once a minute."""
        now, error = monotonic(), LlmError(failure)
        self.outcomes[failure.outcome] += 1
        self._retry_at = max(self._retry_at, now + failure.retry_after)
        if failure.outcome != "skipped" and now >= self._quiet_until.get(error.cause, now):
            self._quiet_until[error.cause] = now + _SECONDS_BETWEEN_WARNINGS
            _log.warning(error.cause)
        return error


def _checked(variable: str, kind: Any, value: object, remedy: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise InvalidInputError(f"{variable} is not valid.", remedy) from error
