"""The client against what current services do, as a mock on loopback."""

import time
from dataclasses import replace
from email.utils import formatdate
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from faqmatch.models.llm import Llm, LlmError, LlmSettings

GOOD = '{"choice": 1}'


class Choice(BaseModel):
    choice: int


@pytest.fixture
def llm(endpoint):
    return Llm(LlmSettings.from_environment())


def in_turn(*replies):
    left = iter(replies)
    return lambda _: next(left)


def failure_of(ask, *more):
    with pytest.raises(LlmError) as raised:
        ask("Choose.", {}, Choice, *more)
    return raised.value


def test_tokens_are_counted_for_each_call_and_in_all_even_if_the_reply_is_useless(endpoint, llm):
    endpoint.reply = in_turn(GOOD, "", b'{"choices": [{"message": {"content": "{\\"choice\\": 2}"}}], "usage": null}')
    completion = llm.ask("Choose.", {}, Choice)
    assert (completion.reply.choice, completion.tokens) == (1, {"input": 100, "output": 7})
    assert failure_of(llm.ask).tokens == {"input": 100, "output": 7}
    assert llm.ask("Choose.", {}, Choice).tokens.total() == 0
    assert llm.tokens == {"input": 200, "output": 14}


def test_a_reasoning_model_is_sent_no_temperature_once_it_has_refused_one_and_has_room_to_think(endpoint, llm):
    def reasoning_model(request):
        if "temperature" in request:
            return 400, {}, {"param": "temperature", "code": "unsupported_value"}
        return GOOD if request["max_completion_tokens"] > 3_000 else ""

    endpoint.reply = reasoning_model
    assert [llm.ask("Choose.", {}, Choice).reply.choice for _ in range(2)] == [1, 1]
    assert ["temperature" in request for _, request in endpoint.requests] == [True, False, False]


def test_an_error_that_only_quotes_the_request_does_not_change_later_ones(endpoint, llm):
    endpoint.reply = lambda request: (400, {}, {"input": request})
    assert "400" in failure_of(llm.ask).cause
    endpoint.reply = GOOD
    llm.ask("Choose.", {}, Choice)
    assert (len(endpoint.requests), endpoint.requests[-1][1]["temperature"]) == (3, 0)


def test_after_a_429_quick_calls_stay_away_and_a_patient_one_waits(endpoint, llm):
    endpoint.reply, waits = in_turn((429, {"Retry-After": "120"}, {}), GOOD), []
    assert [failure_of(llm.ask).outcome for _ in range(3)] == ["rate_limited", "skipped", "skipped"]
    assert llm.ask_patiently("Choose.", {}, Choice, waits.append).reply.choice == 1
    assert (waits, len(endpoint.requests)) == ([pytest.approx(120, abs=30)], 2)


@pytest.mark.parametrize(("header", "seconds"), [("300", 300), ("date", 300), ("99999999", 600), ("soon", 1)])
def test_a_patient_call_honours_retry_after_in_either_form(endpoint, llm, header, seconds):
    header = formatdate(time.time() + seconds, usegmt=True) if header == "date" else header
    endpoint.reply, waits = in_turn((429, {"Retry-After": header}, {}), GOOD), []
    llm.ask_patiently("Choose.", {}, Choice, waits.append)
    assert waits == [pytest.approx(seconds, rel=0.1, abs=0.5)]


@pytest.mark.parametrize(("reply", "calls"), [(503, 7), (401, 1), ("not JSON", 1)])
def test_a_patient_call_backs_off_and_gives_up_and_repeats_only_what_may_pass(endpoint, llm, reply, calls):
    endpoint.reply, waits = reply, []
    failure_of(llm.ask_patiently, waits.append)
    assert (len(endpoint.requests), len(waits), waits) == (calls, calls - 1, sorted(waits))


def test_a_patient_call_ends_when_its_wait_raises(endpoint, llm):
    def cancelled(_):
        raise InterruptedError

    endpoint.reply = 429
    with pytest.raises(InterruptedError):
        llm.ask_patiently("Choose.", {}, Choice, cancelled)
    assert len(endpoint.requests) == 1


def test_each_kind_of_error_is_logged_once_without_the_endpoints_words(endpoint, llm, caplog):
    too_long = 400, {}, {"code": "context_length_exceeded", "message": "Jo lost her card"}
    endpoint.reply = in_turn(too_long, too_long, 401, 500)
    for _ in range(4):
        failure_of(llm.ask)
    statuses = "400 (context_length_exceeded)", "401", "500"
    assert caplog.messages == [f"The LLM endpoint answered {status}." for status in statuses]


@pytest.mark.parametrize("key", ["ours", None])
def test_only_the_services_own_key_is_sent_and_only_to_its_endpoint(endpoint, monkeypatch, key):
    for name in "API_KEY", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS":
        monkeypatch.setenv(f"OPENAI_{name}", "Authorization: Bearer for-another-program")
    endpoint.reply = 307, {"Location": "/elsewhere"}, {}
    settings = LlmSettings.from_environment()
    failure_of(Llm(replace(settings, key=key, url=f"{settings.url}/?api-version=1")).ask)
    ((headers, _),) = endpoint.requests
    assert headers["Authorization"] == (key and "Bearer ours") and "another" not in str(headers)
    assert endpoint.path == "/v1/chat/completions?api-version=1"


def test_a_schema_has_only_the_keywords_of_strict_mode_and_the_reply_is_held_to_the_rest(endpoint, llm):
    class Item(BaseModel):
        title: str = Field(max_length=5, pattern="^[a-z]+$")
        kind: Literal["only"] = "only"

    class Reply(BaseModel):
        items: list[Item] = Field(max_length=1)
        chance: float | None = Field(None, ge=0, le=1)

    endpoint.reply = '{"items": [], "chance": 2}'
    with pytest.raises(LlmError, match="not of the form"):
        llm.ask("List.", {}, Reply)

    def strict_object(**fields):
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    assert endpoint.requests[0][1]["response_format"]["json_schema"]["schema"] == {
        "$defs": {"Item": strict_object(title={"type": "string"}, kind={"type": "string", "enum": ["only"]})},
        **strict_object(
            items={"type": "array", "items": {"$ref": "#/$defs/Item"}},
            chance={"anyOf": [{"type": "number"}, {"type": "null"}]},
        ),
    }


def test_a_response_without_end_frees_its_thread_and_a_huge_one_is_refused(endpoint, llm):
    endpoint.reply = b" " * 3_000_000
    assert "too large" in failure_of(llm.ask).cause
    endpoint.may_finish.clear()
    assert failure_of(llm.ask, 0.2).outcome == "timeout"
    llm._pool.shutdown()  # This returns only once the call has ended.
