import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.servers import EXAMPLES

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.limits import Limits
from faqmatch_api.http import quotas
from faqmatch_api.http.bodies import check_json_values

QUERY = {"query": "i lost my card"}
ENTRY = {"id": "a", "questions": ["Why?"], "answer": "Because."}
GERMAN = {"questions": ["Warum?"], "answer": "Darum."}


def with_bank(client):
    client.post("/kbs/default/import", files={"file": ("bank.csv", (EXAMPLES / "bank.csv").read_bytes())})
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


_TEXTS = st.text('",[{\\a\u2c22')
_JSON = st.recursive(
    st.none() | _TEXTS,
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(_TEXTS, inner, min_size=1),
    max_leaves=12,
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
