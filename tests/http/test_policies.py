import re
from dataclasses import replace

import pytest
from fastapi import APIRouter
from fastapi.responses import JSONResponse, PlainTextResponse
from tests.servers import ADMIN_KEY

from faqmatch_api.http.parameters import Body
from faqmatch_api.http.policy import MATCH, AppRoute, keyed_router, policy_of

PUBLIC = {
    "/healthz",
    "/readyz",
    "/metrics",
    "/docs",
    "/docs/{name}",
    "/openapi.json",
    "/admin",
    "/admin/{name}",
    "/admin/{folder}/{name}",
}
ADMIN_ONLY = ("/kbs", "/keys", "/models")


def test_every_route_declares_its_role_and_checks_the_key_before_the_body(bank):
    match_key, scoped_key = (
        bank.post("/keys", json={"name": role, "role": role, "kb": kb}).json()["key"]
        for role, kb in (("match", None), ("admin", "other"))
    )
    del bank.headers["Authorization"]
    routes = bank.app.routes
    assert len(routes) > 30
    assert {route.path for route in routes if policy_of(route).role is None} == PUBLIC

    def unread_body():
        pytest.fail("The body was read.")
        yield b""

    for route in (route for route in routes if route.path not in PUBLIC):
        url = "http://testserver" + re.sub(r"{[\w:]+}", "abc", route.path.replace("{kb}", "default"))
        refusals = {"": 401, "wrong": 401}
        if route.path.startswith(ADMIN_ONLY):
            refusals |= {match_key: 403} if route.path == "/kbs" else {match_key: 403, scoped_key: 403}
        for method in route.methods or ["POST"]:
            for key, status in refusals.items():
                headers = {"Authorization": f"Bearer {key}"} if key else {}
                response = bank.request(method, url, headers=headers, content=unread_body())
                assert response.status_code == status, (method, route.path)


def test_no_route_that_checks_the_scope_itself_serves_a_key_of_another_kb(bank):
    """A new route of this kind fails here until it has a body that is valid."""
    asked, records = {"query": "i lost my card"}, [{"userQuestion": "i lost my card", "qnaId": -1}]
    bodies = {
        "match": asked,
        "batch": {"queries": ["i lost my card"]},
        "similarity": {"text_a": "a", "text_b": "b", "kb": "default"},
        "feedback": asked | {"id": None},
        "mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "match", "arguments": asked}},
        "generateanswer": {"question": "i lost my card"},
        ":query-knowledgebases": {"question": "i lost my card"},
        "train": {"feedbackRecords": records},
    }
    own, other = (
        bank.post("/keys", json={"name": kb, "role": "match", "kb": kb}).json()["key"] for kb in ("default", "other")
    )
    routes = [route for route in bank.app.routes if policy_of(route).role == "match"]
    assert {"/match", "/mcp", "/language/:query-knowledgebases"} < {route.path for route in routes}
    for route in routes:
        url = "http://testserver" + route.path.format(kb="default", version="v5.0") + "?projectName=default"
        body = {"records": records} if "projects" in url else bodies[route.path.rpartition("/")[2].lower()]
        served, refused = (
            bank.post(url, json=body, headers={"Authorization": f"Bearer {key}", "Accept": "application/json"})
            for key in (own, other)
        )
        assert served.is_success and '"isError":true' not in served.text, route.path
        assert refused.status_code == 403 or refused.json()["result"]["isError"], route.path


def test_a_route_that_declares_nothing_is_refused(bank):
    nested = APIRouter()
    nested.get("/nested")(lambda: "open")
    bank.app.include_router(nested)
    bank.app.get("/direct")(lambda: "open")
    bank.app.mount("/mounted", PlainTextResponse("open"))
    assert [bank.get(path).status_code for path in ("/nested", "/direct", "/mounted/x")] == [403, 403, 403]


def test_a_policy_says_how_the_key_is_read_and_how_errors_are_worded(bank):
    policy = replace(
        MATCH,
        read_key=lambda headers: headers.get("x-key"),
        write_error=lambda refusal: JSONResponse({"fault": refusal.error.code}, refusal.status),
    )
    router = keyed_router("other", policy)

    @router.post("/other")
    def other(body: Body):
        return "served"

    bank.app.routes.extend([*router.routes, AppRoute("/app", PlainTextResponse("served"), policy)])
    key = {"X-Key": ADMIN_KEY}
    assert bank.post("/other", json={}, headers=key).json() == bank.post("/app", headers=key).text == "served"
    assert bank.post("/other", json={}).json() == bank.post("/app").json() == {"fault": "unauthorized"}
    assert bank.post("/other", json={"a": 1}, headers=key).json() == {"fault": "invalid_input"}
    assert bank.post("/app", content=b" " * 3_000_000, headers=key).json() == {"fault": "too_large"}
    assert bank.get("/other", headers=key).json() == {"fault": "method_not_allowed"}
