"""The real process, under overload and signals."""

import json
import signal
import socket
from contextlib import ExitStack
from select import select

import pytest
from tests.faults.raw_http import head, request, sent, until_closed
from tests.faults.rolling import restart_in_turn
from tests.faults.traffic import BANK, QUERY
from tests.servers import ADMIN_KEY, Faqmatch, accepts, wait_until


def test_replicas_restarted_in_turn_behind_a_proxy_fail_no_request(postgres):
    outcomes = restart_in_turn(postgres.new_database(), mode="tcp")
    assert set(outcomes) == {("match", 200), ("write", 200)}, outcomes


@pytest.fixture(scope="module")
def small():
    with Faqmatch(BANK, threads=1, max_waiting=1, admin_key=f"{ADMIN_KEY}\n", match_key=" \n") as server:
        yield server


def test_overload_is_refused_and_the_probes_answer_before_the_admitted_work_ends(small):
    slow = {"queries": [f"{number} " + "my card was lost on a long journey " * 20 for number in range(256)]}
    with ExitStack() as stack:
        batch = request("/match/batch", slow, extra="Connection: close\r\n")
        callers = [stack.enter_context(sent(small.port, batch)) for _ in range(8)]
        wait_until(lambda: len(select(callers, [], [], 0)[0]) >= 6)
        assert [small.client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
        refused = [until_closed(one) for one in select(callers, [], [], 0)[0]]
    assert len(refused) == 6
    assert all(b" 429 " in one and b"retry-after: 1" in one and b'"code":"overloaded"' in one for one in refused)
    wait_until(lambda: small.client.post("/match/batch", json={"queries": ["card"]}).is_success)


def test_a_key_from_a_file_may_end_in_a_line_break(small):
    assert small.client.get("/kbs").status_code == 200
    assert small.client.post("/match", json=QUERY, headers={"Authorization": "Bearer"}).status_code == 401


def test_sigterm_fails_readiness_serves_on_and_finishes_what_is_under_way():
    body = json.dumps(QUERY)
    with Faqmatch(BANK, drain_seconds=4) as server, socket.create_connection(("127.0.0.1", server.port)) as slow:
        slow.sendall(head("/match", len(body)))
        assert server.client.get("/readyz").status_code == 200
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.client.get("/readyz").status_code == 503)
        assert server.client.post("/match", json=QUERY).status_code == 200
        wait_until(lambda: server.client.get("/healthz").headers.get("Connection") == "close")
        wait_until(lambda: not accepts(server.port))
        slow.sendall(body.encode())
        response = slow.makefile().read()
        assert response.startswith("HTTP/1.1 200") and "card-lost" in response
        assert server.process.wait(60) == 0


def test_logs_are_json_with_the_request_ids_and_the_keys_name_and_hold_no_query_or_key():
    with Faqmatch(BANK, match_key="hidden-old-key,hidden-match-key") as server:
        client, query = server.client, "hidden words of a customer"
        made = client.post("/keys", json={"name": "chat", "role": "match"}).json()["key"]
        responses = [
            client.post("/match", json={"query": query}, headers={"Authorization": f"Bearer {key}"})
            for key in (made, "hidden-match-key", "hidden-wrong-key")
        ]
        responses += [
            client.post("/match/batch", json={"queries": [query]}, headers={"X-Request-Id": "bot-7f3a"}),
            client.post("/similarity", json={"text_a": query, "text_b": query}, headers={"X-Request-Id": query}),
            client.post("/match", json={"query": query, query: 1}),
            client.get("/kbs/default/entries", params={"search": query}),
            client.get(f"/{query}"),
        ]
        metrics = client.get("/metrics").text
        server.stop()
        log = server.log.read_text()
    by_id = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    lines = [by_id[one.headers["X-Request-Id"]] for one in responses]
    assert [line["status"] for line in lines] == [200, 200, 401, 200, 200, 422, 200, 404]
    assert [line.get("key") for line in lines[:4]] == ["chat", "match 2", None, "admin"]
    assert [line.get("client_request_id") for line in lines[2:5]] == [None, "bot-7f3a", None]
    assert not [secret for secret in ("hidden", made, ADMIN_KEY) if secret in log + metrics]
