import asyncio
import gc
import json
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields as fields_of

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.servers import ADMIN_KEY, EXAMPLES, FIXTURES

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, OverloadedError
from faqmatch.language.synonyms import Thesaurus
from faqmatch.limits import MEGABYTE, Limits
from faqmatch.replica import Replica
from faqmatch_api.http import quotas
from faqmatch_api.http.bodies import check_json_values
from faqmatch_api.http.quotas import HeldBytes
from faqmatch_api.http.threads import Threads

QUERY = {"query": "i lost my card"}
AZURE = "/qnamaker/knowledgebases/default/generateAnswer"
ENTRY = {"id": "a", "questions": ["Why?"], "answer": "Because."}
GERMAN = {"questions": ["Warum?"], "answer": "Darum."}


def with_bank(client):
    client.post("/kbs/default/import", files={"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())})
    return client


def test_a_request_with_too_many_values_is_refused_with_its_setting(bank):
    hostile = [
        ("/match/batch", {"queries": [""] * 690_000}, "MATCH_JSON_VALUES"),
        ("/match", {**QUERY, "filters": {"a": [None] * 300_000}}, "MATCH_JSON_VALUES"),
        ("/match", {**QUERY, "filters": dict.fromkeys(range(100_000), "a")}, "MATCH_JSON_VALUES"),
        ("/match", {**QUERY, "filters": dict.fromkeys(range(101), "a")}, "FILTER_KEYS"),
        ("/match/batch", {"queries": ["a"], "filters": {"a": ["b"] * 2_001}}, "FILTER_VALUES"),
        ("/kbs/default/entries", {**ENTRY, "questions": [""] * 600_000}, "ADMIN_JSON_VALUES"),
        ("/kbs/default/entries", {**ENTRY, "metadata": {"a": "b" * 1_700_000}}, "METADATA_CHARS"),
    ]
    for path, fields, setting in hostile:
        body = json.dumps(fields, separators=(",", ":"))
        response = bank.post(path, content=body, headers={"Content-Type": "application/json"})
        assert response.status_code == 422 and setting in response.json()["remedy"], setting
    assert bank.post("/match/batch", json={"queries": ['",[{' * 500] * 3}).status_code == 200


@pytest.mark.parametrize("opening", ["{question: '\"', ", '{/* " */ question: "a", '])
def test_json5_cannot_hide_its_values_from_the_count(start, opening):
    body = f"{opening}unknown: [{'0,' * 10_000}]}}"
    response = start().post(AZURE, content=body, headers={"Content-Type": "application/json"})
    assert "MATCH_JSON_VALUES" in response.text


def test_a_refused_request_is_freed_without_the_garbage_collector(start):
    """The service collects rarely, so bodies in reference cycles would pile up."""
    client, large = start(), "a" * 1_000_000
    client.put("/kbs/default", json={"verifier": None})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    refused = [
        ("/kbs/default/entries", ENTRY | {"metadata": {"a": large}}),
        ("/kbs/default/entries", ENTRY | {"unknown": large}),
        ("/match", {"query": large}),
        (AZURE, {"question": large}),
        ("/mcp", call | {"params": {"name": "match", "arguments": {"query": large}}}),
    ]

    async def bytes_left(path, fields):
        await post_directly(client.app, path, fields)
        tracemalloc.start()
        for _ in range(6):
            await post_directly(client.app, path, fields)
        return tracemalloc.get_traced_memory()[0]

    for path, fields in refused:
        gc.disable()
        try:
            assert asyncio.run(bytes_left(path, fields)) < 5 * len(large), path
        finally:
            tracemalloc.stop()
            gc.enable()


async def post_directly(app, path, fields):
    """The test client has reference cycles of its own."""
    incoming, outgoing = asyncio.Queue(), asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": json.dumps(fields).encode()})
    headers = {"authorization": f"Bearer {ADMIN_KEY}", "content-type": "application/json", "accept": "application/json"}
    scope = {"type": "http", "method": "POST", "path": path, "query_string": b""}
    await app(scope | {"headers": [(a.encode(), b.encode()) for a, b in headers.items()]}, incoming.get, outgoing.put)
    assert re.search(rb"FAQMATCH_MAX|unknown", [outgoing.get_nowait() for _ in range(2)][1]["body"])


def test_of_two_requests_that_outgrow_their_budget_together_only_one_is_refused():
    numbers = Replica().numbers
    first, second, third = (HeldBytes(numbers, "upload", 3_000_000) for _ in range(3))
    first.add(1_500_000)
    second.add(1_500_000)
    with pytest.raises(OverloadedError):
        first.add(400_000)
    second.add(400_000)
    first.release()
    with pytest.raises(OverloadedError):
        third.add(1_200_000)


def test_the_longest_chain_of_synonyms_is_one_group():
    chain = [[f"term {number}", f"term {number + 1}"] for number in range(Limits.synonym_terms // 2)]
    assert Thesaurus(chain, frozenset()).unified("Term  7s, term 25000 or term 25001") == (
        "term 10000s, term 10000 or term 25001"
    )


def test_the_manual_states_every_limit_with_its_default():
    rows = [line.split("|") for line in (EXAMPLES.parent / "docs/limits.md").read_text().splitlines()]
    stated = {name: row[2] for row in rows if len(row) > 3 for name in re.findall(r"`([A-Z_]+)`", row[1])}
    for limit in fields_of(Limits):
        is_size = limit.name.endswith("bytes") or limit.name.startswith("bytes")
        unit = 1 if not is_size else MEGABYTE if limit.default >= MEGABYTE else 1024
        assert (f"{limit.default // unit:,}" if limit.default else "off") in stated[limit.name.upper()].split()


_TEXTS = st.text('",[{\\a\u2c22')
_JSON = st.recursive(
    st.none() | _TEXTS,
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(_TEXTS, inner, min_size=1),
    max_leaves=8,
)


def values_in(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sum(1 + values_in(one) for one in inner)


@given(_JSON, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_json_values_are_counted_exactly_whatever_the_strings_hold(value, encoding):
    body = json.dumps([value], ensure_ascii=False).encode(encoding)
    check_json_values(body, values_in([value]), "limit")
    with pytest.raises(InvalidInputError):
        check_json_values(body, values_in(value), "limit")


@pytest.mark.parametrize(
    ("fields", "setting"),
    [
        ({"questions": ["a", "b"], "translations": {"de": GERMAN}}, "ENTRY_PHRASINGS"),
        ({"prompts": [{"text": "a", "id": "b"}] * 2}, "ENTRY_PROMPTS"),
        ({"prompts": [{"text": "a" * 2_001, "id": "b"}]}, "PHRASING_CHARS"),
        ({"translations": {"de": {**GERMAN, "questions": ["a" * 2_001]}}}, "PHRASING_CHARS"),
        ({"translations": {"de": {**GERMAN, "answer": "a" * 50_001}}}, "ANSWER_CHARS"),
        ({"metadata": {"a": [""] * 2_000}}, "METADATA_VALUES"),
        ({"metadata": {"a" * 50_001: []}}, "METADATA_CHARS"),
    ],
)
def test_each_field_of_an_entry_has_a_limit(fields, setting):
    with pytest.raises(InvalidInputError, match=setting):
        Limits(entry_phrasings=2, entry_prompts=1).check_entry(Entry(**ENTRY | fields))


def test_what_was_stored_past_a_limit_is_still_served_and_edited(start):
    large = ENTRY | {"metadata": {"notes": "a" * 100_000}}
    synonyms = [["dd", "direct debit"], ["atm", "cash machine"]]
    earlier = start(limits=Limits(metadata_chars=200_000))
    earlier.put("/kbs/default", json={"synonyms": synonyms})
    earlier.post("/kbs/default/entries", json=large)
    client = start(limits=Limits(synonym_terms=2, response_bytes=1_000_000))
    assert client.post("/match", json={"query": "Why?"}).json()["match"]["id"] == "a"
    assert client.put("/kbs/default/entries/a", json=large | {"answer": "So."}).status_code == 200
    assert client.patch("/kbs/default", json={"threshold": 0.5, "synonyms": synonyms}).status_code == 200
    assert "SYNONYM_TERMS" in client.patch("/kbs/default", json={"synonyms": [*synonyms, ["a", "b"]]}).json()["remedy"]
    assert client.post("/match/batch", json={"queries": ["Why?"] * 256}).json()["code"] == "response_too_large"


def test_each_key_has_its_own_rate_limit_and_a_batch_counts_its_queries(start, monkeypatch):
    client, now = with_bank(start(limits=Limits(key_queries_per_second=2))), 0
    monkeypatch.setattr(quotas, "monotonic", lambda: now)
    one, other = (
        {"Authorization": f"Bearer {client.post('/keys', json={'name': 'bot', 'role': 'match'}).json()['key']}"}
        for _ in range(2)
    )
    assert [client.post("/match", json=QUERY, headers=one).status_code for _ in range(3)] == [200, 200, 429]
    assert client.post("/match/batch", json={"queries": ["card"] * 7}, headers=other).status_code == 200
    refused = client.post("/match", json=QUERY, headers=other)
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("rate_limited", "3")
    now = 3
    assert [client.post("/match", json=QUERY, headers=key).status_code for key in (one, other)] == [200, 200]


def test_min_revision_is_never_served_from_a_deleted_namesake(start):
    writer = with_bank(start())
    writer.post("/kbs/default/entries", json=ENTRY)
    replica = start()
    replica.app.state.service.follower.stop()
    writer.delete("/kbs/default")
    writer.put("/kbs/default")
    revision = writer.post("/kbs/default/entries", json=ENTRY | {"id": "new"}).json()["revision"]
    asked = {"query": "Why?", "min_revision": revision}
    assert replica.post("/match", json=asked).json()["code"] == "revision_not_reached"
    replica.get("/kbs/default")
    assert replica.post("/match", json=asked).json()["match"]["id"] == "new"


def test_callers_that_wait_for_a_revision_are_bounded_and_keep_no_other_query_out(bank):
    bank.app.state.feedback_threads = Threads(1, 1)
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(bank.post, "/match", json=QUERY | {"min_revision": 99}) for _ in range(3)]
        assert bank.post("/match", json=QUERY).status_code == 200
    assert sorted(one.result().status_code for one in waiting) == [429, 503, 503]
