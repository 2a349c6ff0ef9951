"""The real process, with clients that are slow, gone or unusual, and behind a real nginx."""

import json
import re
import select
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest
from playwright.sync_api import expect
from tests.browser import chromium
from tests.faults.raw_http import CHUNKED, FILE_START, MULTIPART, head, request, sent, until_closed
from tests.faults.traffic import BANK, QUERY, replace_all
from tests.servers import ADMIN_KEY, FAQMATCH, Faqmatch, Nginx, wait_until

CLOSE = "Connection: close\r\n"
H2C = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


@pytest.fixture(scope="module")
def server():
    limits = {"max_stall_seconds": 2, "max_bytes_in_flight": 3_000_000, "max_connections": 60}
    few_files = ["bash", "-c", 'ulimit -S -n 50 && exec "$@"', "bash", *FAQMATCH]
    with Faqmatch(BANK, command=few_files, threads=1, keep_alive_seconds=3, root_path="faq/", **limits) as server:
        yield server


def count(server, series):
    found = re.findall(rf"^{series}.* (\S+)$", server.client.get("/metrics").text, re.MULTILINE)
    return sum(map(float, found))


def test_curl_may_offer_http2(server):
    command = ["curl", "--silent", "--noproxy", "*", "--http2", "--json", json.dumps(QUERY), f"{server.url}/match"]
    command += ["--oauth2-bearer", ADMIN_KEY]  # Under a root path, every caller needs a key.
    assert b"card-lost" in subprocess.run(command, capture_output=True, check=True).stdout


def test_an_offered_upgrade_keeps_a_late_or_chunked_body_and_the_connection(server):
    first, body = request("/match", QUERY, extra=H2C), json.dumps(QUERY).encode()
    chunked = head("/match", 0, extra=H2C).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")
    connection = sent(server.port, first[:-10])
    server.client.get("/healthz")
    connection.sendall(first[-10:] + chunked + b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))
    connection.sendall(request("/match", QUERY, extra=CLOSE))
    assert until_closed(connection).count(b'"outcome":"answer"') == 3


@pytest.mark.parametrize(
    ("start", "repeated", "end", "cause"),
    [
        (b"CONNECT faq:80 HTTP/1.1\r\n\r\n", b"", b"", b"not valid"),
        (b"\0", b"", b"", b"not valid"),
        (b"GET / HTTP/1.1\r\nA: ", b"a", b"", b"HEADER_BYTES"),
        (b"GET / HTTP/1.1\r\nA: ", b"a", b"\r\n\r\n", b"HEADER_BYTES"),
        (b"GET / HTTP/1.1\r\n", b"A:\r\n", b"", b"HEADER_FIELDS"),
        (CHUNKED + b"0\r\n", b"A:\r\n", b"", b"HEADER_FIELDS"),
        (CHUNKED + b"0\r\nA: ", b"aaaaaaaa", b"", b"HEADER_BYTES"),
        (CHUNKED + b"1;a=", b"aaaaaaaa", b"", b"HEADER_BYTES"),
    ],
    ids=["tunnel", "junk", "open header", "whole header", "fields", "trailers", "open trailer", "chunk extension"],
)
def test_what_is_no_request_or_is_endless_gets_400(server, start, repeated, end, cause):
    response = until_closed(sent(server.port, start + repeated * 66_000 + end))
    assert response.startswith(b"HTTP/1.1 400") and cause in response


def test_a_body_may_come_in_chunks_of_one_byte(server):
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in json.dumps(QUERY).encode().ljust(100_000))
    last = request("/match", QUERY, extra=CLOSE)
    assert until_closed(sent(server.port, CHUNKED + chunks + b"0\r\n\r\n" + last)).count(b'"outcome":') == 2


def test_requests_may_be_pipelined_but_not_without_end(server):
    probe, last = b"GET /healthz HTTP/1.1\r\n\r\n", f"GET /healthz HTTP/1.1\r\n{CLOSE}\r\n".encode()
    assert until_closed(sent(server.port, probe * 49 + last)).count(b"200 OK") == 50
    assert until_closed(sent(server.port, probe * 500 + last)) == b""


def test_the_probes_answer_head(server):
    assert [server.client.head(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3


def test_stalled_and_idle_connections_are_closed_and_keep_nobody_out(server):
    replace_all(server.client, "long", {"0": "\u4e00" * 50_000}).raise_for_status()
    not_reading = sent(server.port, request("/match/batch", {"kb": "long", "queries": ["What is product 0?"] * 80}))
    wait_until(lambda: select.select([not_reading], [], [], 0)[0])
    uploads = [sent(server.port, head("/kbs/a/import", 10_000, MULTIPART) + FILE_START) for _ in range(40)]
    body = sent(server.port, request("/match", QUERY)[:-1])
    silent, half_header = sent(server.port, b""), sent(server.port, b"POST /match HTTP/1.1\r\nHo")
    refused = sent(server.port, head("/match", 3_000_000))
    idle = sent(server.port, request("/match", QUERY))
    assert server.client.get("/kbs").status_code == server.client.post("/match", json=QUERY).status_code == 200
    assert all(b'"code":"request_timeout"' in until_closed(one) for one in (*uploads, body))
    assert until_closed(silent) == until_closed(half_header) == b""
    assert until_closed(refused).startswith(b"HTTP/1.1 413") and until_closed(idle).startswith(b"HTTP/1.1 200")
    wait_until(lambda: count(server, 'faqmatch_request_seconds_count{route="/match/batch",status="200"'))
    assert not until_closed(not_reading).endswith(b"]}")


def test_a_trickle_ends_as_a_stall_does(server):
    connection = sent(server.port, head("/match", 1_000))
    with suppress(ConnectionError):
        while not select.select([connection], [], [], 0.1)[0]:
            connection.sendall(b" ")
    assert until_closed(connection).startswith(b"HTTP/1.1 408")


def test_large_bodies_share_a_budget_that_small_ones_do_not_need(server):
    stalled = [sent(server.port, head("/match", 2_000_000, extra=CLOSE) + b" " * 1_900_000) for _ in range(4)]
    assert server.client.post("/match", json=QUERY).status_code == 200
    assert sorted(until_closed(one)[9:12] for one in stalled) == [b"408", b"429", b"429", b"429"]
    padded = json.dumps(QUERY) + " " * 1_900_000
    assert server.client.post("/match", content=padded, headers={"Content-Type": "application/json"}).is_success


def test_half_open_connections_make_room_for_new_ones(server):
    stalled = [sent(server.port, b"POST /ma") for _ in range(100)]
    assert b"card-lost" in until_closed(sent(server.port, request("/match", QUERY, extra=CLOSE)))
    assert len(select.select(stalled, [], [], 0)[0]) >= 40
    for connection in stalled:
        connection.close()


def test_idle_connections_make_room_for_new_ones(server):
    with ExitStack() as stack:
        for _ in range(100):
            idle = stack.enter_context(sent(server.port, b"HEAD /healthz HTTP/1.1\r\n\r\n"))
            assert idle.recv(1_000).startswith(b"HTTP/1.1 200")


def test_batches_stop_when_their_callers_leave_and_never_keep_single_queries_out(server):
    batch = request("/match/batch", {"queries": [f"{number} my card was lost on a journey" for number in range(256)]})
    ended = 'faqmatch_request_seconds_count{route="/match/batch"'
    matches_before, ended_before = count(server, "faqmatch_matches_total"), count(server, ended)
    callers = [sent(server.port, batch) for _ in range(40)]
    assert server.client.post("/match", json=QUERY).status_code == 200
    for connection in callers:
        connection.close()
    wait_until(lambda: count(server, ended) == ended_before + 40)
    assert count(server, "faqmatch_matches_total") - matches_before < 4 * 256


def test_a_large_upload_stops_when_its_caller_leaves(server):
    page = "".join(f"<h2>What is {number}?</h2><p>It." for number in range(3_000)).encode()
    start, rest = FILE_START + page[:10], page[10:] + b"\r\n--x--\r\n"
    left = 'faqmatch_request_seconds_count{route="/kbs/{kb}/import",status="499"'
    left_before = count(server, left)
    with sent(server.port, head("/kbs/left/import", len(start + rest), MULTIPART) + start) as connection:
        server.client.get("/kbs")  # The rest must arrive while the service waits for it.
        connection.sendall(rest)
    wait_until(lambda: count(server, left) > left_before)
    assert server.client.get("/kbs/left").status_code == 404


def test_behind_nginx_every_link_keeps_the_scheme_and_the_prefix(server):
    with Nginx(server) as nginx:
        trusted = ssl.create_default_context(cafile=nginx.certificate)
        client = httpx.Client(headers=server.client.headers, verify=trusted, trust_env=False, follow_redirects=True)
        listed = client.get(f"{nginx.url}/kbs/default/revisions/?limit=1")
        assert (listed.status_code, listed.url) == (200, f"{nginx.url}/kbs/default/revisions?limit=1")
        assert client.post(f"{nginx.url}/match/", json=QUERY).json()["outcome"] == "answer"
        job = client.post(f"{nginx.url}/kbs/b/import?background=true", files={"file": ("a.csv", BANK.read_bytes())})
        assert client.get(job.url.join(job.headers["Location"])).status_code == 200
        docs = client.get(f"{nginx.url}/docs")
        described = client.get(docs.url.join(re.search("url: '(.*)'", docs.text)[1]))
        assert described.url.join(described.json()["servers"][0]["url"]) == f"{nginx.url}/"
        with chromium() as browser:
            page = browser.new_page(ignore_https_errors=True)
            page.goto(f"{nginx.url}/admin/#/entries?kb=default")
            page.get_by_label("Admin key").fill(ADMIN_KEY)
            page.keyboard.press("Enter")
            expect(page.get_by_text("I have lost my card").first).to_be_visible(timeout=30_000)
