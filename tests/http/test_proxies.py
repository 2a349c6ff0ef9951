"""What a caller without a key may see."""

import json
import os
import pty
import re
import socket

import httpx
import pytest
from tests.faults.raw_http import sent, until_closed
from tests.servers import EXAMPLES, FAQMATCH, FIXTURES, Faqmatch, Nginx

from faqmatch_api.http.server import reserve

pytestmark = pytest.mark.server

QUERY = {"query": "i lost my card"}
SIGNS_OF_A_PROXY = [
    {"X-Forwarded-For": "203.0.113.9"},
    {"X-Forwarded-Proto": "https"},
    {"X-Real-IP": "203.0.113.9"},
    {"Forwarded": "for=203.0.113.9"},
    {"Via": "1.1 proxy"},
    {"Host": "faq.example.com"},
    {"Host": "localhost.example.com:8000"},
    {"Host": "127.0.0.1.example.com"},
]


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """A service with the default settings, and so with a generated admin key and no match key."""
    folder = tmp_path_factory.mktemp("data")
    with Faqmatch(FIXTURES / "bank.csv", admin_key="", data_dir=folder) as server:
        server.key_file = folder / "admin.key"
        server.admin = {"Authorization": f"Bearer {server.key_file.read_text().strip()}"}
        del server.client.headers["Authorization"]
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "LOCALHOST:80", "[::1]:8000"])
def test_a_caller_on_this_machine_needs_no_key(laptop, host):
    assert laptop.client.post("/match", json=QUERY, headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("headers", SIGNS_OF_A_PROXY, ids=str)
def test_a_request_that_shows_a_proxy_needs_a_key(laptop, headers):
    for path in "/match", "/match/batch", "/feedback", "/mcp", "/qnamaker/knowledgebases/default/generateAnswer":
        assert laptop.client.post(path, json=QUERY, headers=headers).status_code == 401
    assert laptop.client.post("/match", json=QUERY, headers=headers | laptop.admin).status_code == 200


def test_behind_nginx_a_match_needs_a_key(laptop):
    manual = (EXAMPLES.parent / "docs/limits.md").read_text()
    with Nginx(laptop, *re.findall("proxy_set_header .*", manual)) as nginx:
        client = httpx.Client(base_url=nginx.url, verify=False, trust_env=False)
        assert [client.post("/match", json=QUERY, headers=key).status_code for key in ({}, laptop.admin)] == [401, 200]
    with_no_header = b"POST /match HTTP/1.0\r\nHost: 127.0.0.1:8000\r\nContent-Length: 0\r\n\r\n"
    assert b" 401 " in until_closed(sent(laptop.port, with_no_header))


@pytest.mark.parametrize(("open_match", "status"), [(None, 401), (True, 200)])
def test_under_a_root_path_only_the_option_opens_matching(start, open_match, status):
    client = start(open_match=open_match)
    client.put("/kbs/default", json={"verifier": None})
    del client.headers["Authorization"]
    client.app.root_path = "/faq"
    assert client.post("http://localhost/match", json=QUERY).status_code == status


def test_metrics_name_only_the_knowledge_bases_that_the_key_opens(laptop):
    client = laptop.client
    client.put("/kbs/merger-plans", json={"verifier": None}, headers=laptop.admin)
    scoped = client.post("/keys", json={"name": "a", "role": "admin", "kb": "default"}, headers=laptop.admin).json()
    for kb in "default", "merger-plans":
        client.post("/match", json=QUERY | {"kb": kb})

    def seen(headers):
        """The names, and the number of matches."""
        text = client.get("/metrics", headers=headers).text
        counts = re.findall(r"^faqmatch_matches_total\S* (\S+)", text, re.MULTILINE)
        return set(re.findall(r'kb="([^"]+)"', text)), sum(map(float, counts))

    names, matches = seen(laptop.admin)
    assert names == {"default", "merger-plans"} and matches >= 2
    assert seen({"Authorization": f"Bearer {scoped['key']}"}) == ({"default"}, matches)
    assert seen({}) == seen({"Authorization": "Bearer wrong"}) == (set(), matches)


def test_a_log_says_where_the_generated_key_is_and_only_a_terminal_shows_it(laptop, tmp_path):
    log = laptop.log.read_text()
    assert laptop.key_file.read_text().strip() not in log
    assert any(str(laptop.key_file) in json.loads(line)["message"] for line in log.splitlines())

    screen, terminal = (os.fdopen(end) for end in pty.openpty())
    on_a_terminal = ["sh", "-c", f'exec "$@" > {os.ttyname(terminal.fileno())}', "sh", *FAQMATCH]
    with screen, terminal, Faqmatch(command=on_a_terminal, admin_key="", data_dir=tmp_path):
        shown = next(line for line in screen if "Admin key" in line)
    assert (tmp_path / "admin.key").read_text().strip() in shown


@pytest.mark.parametrize("has_ipv6", [True, False])
def test_the_images_host_takes_callers_of_either_ip_version(monkeypatch, has_ipv6):
    if has_ipv6 and not socket.has_dualstack_ipv6():
        pytest.skip("This system has no IPv6.")
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: has_ipv6)
    with reserve("::", 0) as listener:
        listener.listen()
        for address in ["127.0.0.1", "::1"][: 1 + has_ipv6]:
            socket.create_connection((address, listener.getsockname()[1])).close()
