import re

import pytest
from tests.http.test_keys import bearer, make_key
from tests.servers import wait_until

from faqmatch.errors import UnavailableError
from faqmatch.service import audit
from faqmatch_api.http.policy import policy_of

NOT_AUDITED = {"find_look_alikes"}


@pytest.fixture
def client(start):
    client = start()
    client.put("/kbs/shop", json={"verifier": None})
    return client


def actions(client, **query):
    return client.get("/audit", params=query).json()["actions"]


def test_the_log_outlives_a_kb_and_its_key_and_reaches_other_replicas(client, start):
    key = make_key(client, "admin", "shop")
    assert client.get("/audit", headers=bearer(key["key"])).status_code == 403
    deleted = client.delete("/kbs/shop", headers=bearer(key["key"]))
    removal, making, _ = actions(client, kb="shop")
    assert removal | {"time": None} == {
        "time": None,
        "key": "admin of shop",
        "key_id": key["id"],
        "kb": "shop",
        "action": "delete_kb",
        "details": {},
        "status": 204,
        "request_id": deleted.headers["x-request-id"],
    }
    assert (making["key"], making["details"]) == ("admin", {"id": key["id"], "name": "admin of shop", "role": "admin"})
    assert actions(start(), key="admin of shop") == [removal]
    assert actions(client, offset=1, limit=1) == [making]


def test_every_admin_route_that_may_write_is_logged(client):
    expected = []
    for route in client.app.routes:
        for method in route.methods if policy_of(route).role == "admin" else ():
            client.request(method, "http://testserver" + re.sub(r"{[\w:]+}", "abc", route.path))
            expected += [route.name] * (route.name == "export" or (method != "GET" and route.name not in NOT_AUDITED))
    assert len(expected) > 20
    assert [one["action"] for one in actions(client, limit=1000)][-2::-1] == expected


def test_the_log_holds_choices_but_no_secret_and_no_customers_text(client):
    secret = make_key(client, "match")["key"]
    client.post(f"/kbs/shop/inbox?key={secret}", json={"action": "dismiss", "queries": ["I am Ada"], "take": False})
    client.post("/kbs/shop/inbox", json={"action": "I am Ada", "I am Ada": 1})
    client.request("DELETE", "/kbs/shop/inbox", json={"I am Ada": 1})
    client.delete("/kbs/%00/entries/%00")
    client.post("/match", json={"kb": "shop", "query": "I am Ada"})
    assert [(one["status"], one["details"]) for one in actions(client, limit=4)] == [
        (422, {"id": "\0"}),
        (204, {}),
        (422, {}),
        (200, {"action": "dismiss", "take": False}),
    ]
    assert not re.search(f"Ada|{secret}", client.get("/audit").text)


def test_an_action_is_stored_before_it_is_carried_out(client, start, monkeypatch):
    other, seen = start(), []
    monkeypatch.setattr(client.app.state.service.kbs, "delete", lambda _: seen.extend(actions(other, limit=1)))
    client.delete("/kbs/shop")
    assert [(one["action"], one["status"]) for one in seen] == [("delete_kb", None)]


def test_an_export_works_while_the_log_cannot_be_written_and_is_logged_later(client, monkeypatch):
    def refuse(*_):
        raise UnavailableError("The disk is full.", "Free some space.")

    with monkeypatch.context() as patch:
        patch.setattr(audit, "put_actions", refuse)
        assert client.get("/kbs/shop/export?learned=true").status_code == 200
    last = actions(client)[0]
    assert (last["action"], last["details"], last["status"]) == ("export", {"learned": "true"}, 200)


def test_the_log_line_of_a_refused_request_names_its_key(client, caplog, capsys):
    caplog.set_level("INFO", "faqmatch.requests")
    assert client.get("/keys", headers=bearer(make_key(client, "viewer", "shop")["key"])).status_code == 403
    wait_until(lambda: re.search(r'"status": 403.*"key": "viewer of shop"', capsys.readouterr().err))
