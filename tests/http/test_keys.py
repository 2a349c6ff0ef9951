import re
from types import SimpleNamespace

from tests.servers import wait_until

from faqmatch.dates import start_of
from faqmatch.service import keys
from faqmatch_api.http.policy import policy_of

QUERY = {"query": "i lost my card"}


def bearer(key):
    return {"Authorization": f"Bearer {key}" if key else ""}


def make_key(client, role, kb=None):
    return client.post("/keys", json={"name": f"{role} of {kb}", "role": role, "kb": kb}).json()


def test_a_scoped_key_opens_one_kb_and_is_named_in_its_history(bank):
    bank.put("/kbs/other")
    headers = bearer(make_key(bank, "admin", "other")["key"])
    assert [kb["name"] for kb in bank.get("/kbs", headers=headers).json()["kbs"]] == ["other"]
    assert [
        bank.post("/match", json={**QUERY, "kb": kb}, headers=headers).status_code for kb in ("other", "default")
    ] == [200, 403]
    bank.patch("/kbs/other", json={"threshold": 0.5}, headers=headers)
    assert bank.get("/kbs/other/revisions").json()["revisions"][0]["key"] == "admin of other"


def test_a_viewer_is_refused_by_every_route_but_those_that_only_read_for_it(bank):
    headers = bearer(make_key(bank, "viewer", "default")["key"])
    assert bank.get("/kbs", headers=headers).json()["read_only"]
    for route in bank.app.routes:
        url = "http://testserver" + re.sub(r"{[\w:]+}", "abc", route.path.replace("{kb}", "default"))
        if policy_of(route).role == "viewer":
            assert route.methods == {"GET"}, route.path
        elif policy_of(route).role:
            assert bank.request(min(route.methods or ["POST"]), url, headers=headers).status_code == 403, route.path


def test_a_key_is_stored_hashed_and_reaches_every_replica_until_revoked(start, tmp_path):
    one, other = start(), start()
    one.put("/kbs/default")
    made = make_key(one, "match")
    assert not any(made["key"].encode() in file.read_bytes() for file in tmp_path.glob("faq.db*"))
    assert "key" not in one.get("/keys").json()["keys"][0]

    def status(client):
        return client.post("/match", json=QUERY, headers=bearer(made["key"])).status_code

    wait_until(lambda: status(other) == 200)
    one.delete(f"/keys/{made['id']}")
    assert status(one) == 401
    wait_until(lambda: status(other) == 401)


def test_several_match_keys_work_side_by_side(start):
    client = start(match_key="old-key, new-key,")
    client.put("/kbs/default", json={"verifier": None})
    keys = "old-key", "new-key", "old", None
    assert [client.post("/match", json=QUERY, headers=bearer(key)).status_code for key in keys] == [200, 200, 401, 401]
    assert client.post("/match", json=QUERY, headers={"Authorization": "Bearer "}).status_code == 401
    assert client.get("/keys", headers=bearer("new-key")).status_code == 403


def test_match_is_open_on_loopback_only_until_there_is_a_match_key(start):
    client = start(open_match=None)
    client.put("/kbs/default")
    client.base_url = "http://localhost"
    assert [client.post("/match", json=QUERY, headers=bearer(key)).status_code for key in (None, "wrong")] == [200, 401]
    make_key(client, "match")
    assert client.post("/match", json=QUERY, headers=bearer(None)).status_code == 401


def test_a_key_shows_its_maker_and_its_last_use_and_expires(start, monkeypatch):
    one, other = start(open_match=None), start()
    one.put("/kbs/default", json={"verifier": None})
    asked = {"name": "bot", "role": "match", "expires_at": "2099-12-31"}
    made = one.post("/keys", json=asked).json()
    assert (made["made_by"], made["expires_at"], made["last_used_at"]) == ("admin", "2100-01-01T00:00:00Z", None)
    assert one.post("/match", json=QUERY, headers=bearer(made["key"])).status_code == 200
    assert one.get("/keys").json()["keys"][0]["last_used_at"] > made["time"]
    wait_until(lambda: other.get("/keys").json()["keys"][0]["last_used_at"])

    monkeypatch.setattr(keys, "time", SimpleNamespace(time=lambda: start_of("2100-01-01")))
    refused = one.post("/match", json=QUERY, headers=bearer(made["key"]))
    assert refused.status_code == 401 and "expired at 2100-01-01" in refused.text
    assert one.get("/keys").json()["match_needs_key"]
    assert one.post("/keys", json=asked).status_code == 422
    assert one.post("/keys", json=asked | {"expires_at": "9999-12-31"}).status_code == 201
