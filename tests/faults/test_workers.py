"""Two real worker processes behave as one replica. Connections go to them in turn, so a pair of clients has both."""

import json
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from secrets import token_hex

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.faults.raw_http import head, sent, until_closed
from tests.faults.traffic import BANK, QUERY
from tests.models.conftest import endpoint
from tests.servers import ADMIN_KEY, FAQMATCH, Faqmatch, Redis, accepts, wait_until

__all__ = ["endpoint"]

ENTRY = {"questions": ["Where is the zebra?"], "answer": "Out."}


@contextmanager
def pair(server, key=ADMIN_KEY):
    with ExitStack() as stack:
        headers = {"Authorization": f"Bearer {key}"}
        clients = [
            stack.enter_context(httpx.Client(base_url=server.url, headers=headers, timeout=300, trust_env=False))
            for _ in range(2)
        ]
        ports = {
            client.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")[1] for client in clients
        }
        held = [ports & {one.raddr.port for one in worker.net_connections() if one.raddr} for worker in workers(server)]
        assert list(map(len, held)) == [1, 1]
        yield clients


def workers(server):
    return psutil.Process(server.process.pid).children()


def metric(client, name, **labels):
    samples = (one for family in text_string_to_metric_families(client.get("/metrics").text) for one in family.samples)
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


@pytest.fixture(scope="module", params=["sqlite", "sqlite+redis", "postgresql", "postgresql+redis"])
def server(request):
    with ExitStack() as stack:
        settings = {}
        if "postgresql" in request.param:
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
        if "redis" in request.param:
            settings["redis_url"] = stack.enter_context(Redis()).url
        yield stack.enter_context(Faqmatch(BANK, "--keep-queries", "--workers", 2, **settings))


@pytest.fixture
def clients(server):
    with pair(server) as clients:
        yield clients


def test_the_file_is_merged_once_and_the_start_is_announced_once(server, clients):
    messages = [json.loads(line)["message"] for line in server.log.read_text().splitlines()]
    assert (messages.count("Merged bank.csv"), messages.count("Ready")) == (1, 1)
    assert [one.post("/match", json=QUERY).json()["match"]["id"] for one in clients] == ["card-lost"] * 2


def test_a_write_is_served_by_every_worker_once_it_is_acknowledged(clients):
    asked = {"query": "Where is the zebra?", "kb": "zoo"}
    for writer, reader in (clients, clients[::-1]):
        writer.put("/kbs/zoo", json={"verifier": None}).raise_for_status()
        assert "zoo" in [kb["name"] for kb in reader.get("/kbs").json()["kbs"]]
        for answer in "abcde":
            writer.put("/kbs/zoo/entries/zebra", json=ENTRY | {"answer": answer}).raise_for_status()
            assert reader.post("/match", json=asked).json()["match"]["answer"] == answer
        writer.delete("/kbs/zoo").raise_for_status()
        assert reader.post("/match", json=asked).status_code == 404


def test_writes_at_the_same_time_all_land(clients):
    clients[0].put("/kbs/busy", json={"verifier": None})

    def write(client, name):
        entries = [{"questions": [f"What is {name} {number}?"], "answer": "So."} for number in range(5)]
        return [client.post("/kbs/busy/entries", json=entry).json()["revision"] for entry in entries]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(write, clients, ["left", "right"])
    assert sorted(first + second) == list(range(2, 12))
    assert [one.post("/match", json=QUERY | {"kb": "busy"}).json()["revision"] for one in clients] == [11, 11]


def test_a_job_that_any_worker_calls_done_is_served_by_all(clients):
    for (writer, reader), answer in zip((clients, clients[::-1]), "ab", strict=True):
        file = ("jobs.csv", f"id,question,answer\nzebra,Where is the zebra?,{answer}\n")
        job = writer.post("/kbs/jobs/import", params={"background": True}, files={"file": file}).json()
        wait_until(lambda: reader.get(f"/kbs/jobs/jobs/{job['id']}").json()["status"] == "done")  # noqa: B023
        for client in reader, writer:
            assert (
                client.post("/match", json={"query": "Where is the zebra?", "kb": "jobs"}).json()["match"]["answer"]
                == answer
            )


def test_a_key_works_and_is_revoked_everywhere_at_once(clients):
    for admin, bot in (clients, clients[::-1]):
        made = admin.post("/keys", json={"name": "bot", "role": "match"}).json()
        headers = {"Authorization": f"Bearer {made['key']}"}
        assert bot.post("/match", json=QUERY, headers=headers).status_code == 200
        admin.delete(f"/keys/{made['id']}").raise_for_status()
        assert bot.get("/audit").json()["actions"][0]["status"] == 204
        assert bot.post("/match", json=QUERY, headers=headers).status_code == 401


def test_the_metrics_and_the_traffic_count_all_workers(clients):
    def counts(client):
        matches = metric(client, "faqmatch_matches_total", kb="default")
        timed = metric(client, "faqmatch_request_seconds_count", route="/match")
        return matches, timed, client.get("/kbs/default/report").json()["current"]["questions"]

    before = counts(clients[0])
    for client in islice(cycle(clients), 5):
        client.post("/match", json=QUERY).raise_for_status()
    assert [counts(client) for client in clients[::-1]] == [tuple(count + 5 for count in before)] * 2
    assert metric(clients[0], "faqmatch_database_up") == metric(clients[1], "faqmatch_kb_revision", kb="default") == 1


def test_feedback_finds_a_match_of_the_other_worker(clients):
    for asker, voter in (clients, clients[::-1]):
        request_id = asker.post("/match", json=QUERY).json()["request_id"]
        assert voter.post("/feedback", json={"request_id": request_id, "helpful": True}).is_success


def test_the_limits_are_the_replicas():
    limits = {"max_key_queries_per_second": 1, "max_bytes_in_flight": 3_000_000, "max_stall_seconds": 2}
    with Faqmatch(BANK, workers=2, **limits) as server, pair(server) as (one, other):
        large = head("/kbs/default/entries", 2_000_000, extra="Connection: close\r\n") + b" " * 1_900_000
        stalled = [sent(server.port, large) for _ in range(2)]
        assert sorted(until_closed(connection)[9:12] for connection in stalled) == [b"408", b"429"]
        assert one.post("/match/batch", json={"queries": ["card"] * 60}).status_code == 200
        assert other.post("/match", json=QUERY).json()["code"] == "rate_limited"


def test_the_llms_daily_budget_is_the_replicas(endpoint):
    endpoint.reply = '{"choice": 1, "probability": 0.99}'
    doubts = [f"{start} {thing}" for start in ("problem with my", "about the") for thing in ("card", "pin", "transfer")]
    with Faqmatch(BANK, workers=2) as server, pair(server) as clients:
        clients[0].patch("/kbs/default", json={"verifier": "llm", "llm_calls_per_day": 3}).raise_for_status()
        for query in doubts:
            for client in clients:
                client.post("/match", json={"query": query}).raise_for_status()
        assert len(endpoint.requests) == metric(clients[1], "faqmatch_llm_requests_total", outcome="ok") == 3
        assert metric(clients[1], "faqmatch_llm_doubts_total", result="over_budget") > 0


def test_the_limit_on_jobs_is_the_replicas(endpoint):
    endpoint.may_finish.clear()
    with Faqmatch(workers=2) as server, pair(server) as clients:
        statuses = []
        for kb, client in zip("abcde", cycle(clients), strict=False):
            client.put(f"/kbs/{kb}").raise_for_status()
            client.post(f"/kbs/{kb}/entries", json=ENTRY).raise_for_status()
            statuses.append(client.post(f"/kbs/{kb}/generate").status_code)
        endpoint.may_finish.set()
    assert statuses == [202, 202, 202, 202, 429]


def test_a_served_folder_is_synced_on_its_schedule_once(tmp_path):
    (folder := tmp_path / "help").mkdir()
    (folder / "faq.csv").write_text("id,question,answer\nzebra,Where is the zebra?,Out.\n")
    with Faqmatch(folder, workers=2, data_dir=tmp_path) as server, pair(server) as clients:

        def answers():
            return {
                one.post("/match", json={"query": "Where is the zebra?"}).json()["match"]["answer"] for one in clients
            }

        assert answers() == {"Out."}
        (folder / "faq.csv").write_text("id,question,answer\nzebra,Where is the zebra?,At home.\n")
        with closing(sqlite3.connect(tmp_path / "faqmatch.db")) as database:
            with database:
                database.execute("UPDATE sources SET due = 1")
            wait_until(lambda: answers() == {"At home."})
            assert database.execute("SELECT count(*) FROM jobs").fetchone() == (2,)
        assert [metric(one, "faqmatch_source_last_success_timestamp_seconds") // 10**9 for one in clients] == [
            time.time() // 10**9
        ] * 2


def test_sigterm_drains_every_worker_and_the_generated_key_opens_them_all(tmp_path):
    body = json.dumps(QUERY)
    with Faqmatch(BANK, workers=2, drain_seconds=4, admin_key="", data_dir=tmp_path) as server, ExitStack() as stack:
        clients = stack.enter_context(pair(server, key := (tmp_path / "admin.key").read_text().strip()))
        assert [client.get("/kbs").status_code for client in clients] == [200, 200]
        start = head("/match", len(body)).replace(ADMIN_KEY.encode(), key.encode())
        slow, children = [stack.enter_context(sent(server.port, start)) for _ in clients], workers(server)
        for process in (server.process, *children):  # This is what systemd does.
            process.send_signal(signal.SIGTERM)
        wait_until(lambda: [client.get("/readyz").status_code for client in clients] == [503, 503])
        assert [client.post("/match", json=QUERY).status_code for client in clients] == [200, 200]
        wait_until(lambda: not accepts(server.port))
        for one in slow:
            one.sendall(body.encode())
            assert b"card-lost" in until_closed(one)
        assert server.process.wait(60) == 0
        assert not any(child.is_running() for child in children)


@pytest.mark.parametrize("victim", ["supervisor", "worker"])
def test_no_process_outlives_one_that_is_killed(victim):
    with Faqmatch(workers=2) as server:
        children = workers(server)
        (server.process if victim == "supervisor" else children[1]).kill()
        assert server.process.wait(60) == {"supervisor": -signal.SIGKILL, "worker": 1}[victim]
        wait_until(lambda: all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in children))
        assert not accepts(server.port)


def test_a_bad_file_stops_the_start_with_one_error(tmp_path):
    (file := tmp_path / "empty.csv").write_text("")
    command = [*FAQMATCH, "serve", file, "--workers", "2", "--port", "0", "--data-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("Error:"), "Traceback" in done.stderr) == (1, 1, False)


def test_a_worker_that_cannot_start_is_not_said_to_be_killed(tmp_path):
    command = [*FAQMATCH, "serve", "--generate", "--workers", "2", "--port", "0", "--data-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "No LLM endpoint" in done.stderr, "SIGKILL" in done.stderr) == (1, True, False)


def test_workers_share_a_large_snapshot_and_the_models_and_outlive_a_cut_cache_file(tmp_path):
    def mapped_snapshots(worker):
        lines = Path(f"/proc/{worker.pid}/maps").read_text().splitlines()
        return {line.split()[4] for line in lines if ".safetensors-" in line}

    rows = "".join(f"{number},What about zebra {number}?,Out.,{token_hex(22_000)}\n" for number in range(200))
    with Faqmatch(BANK, workers=2, cache_dir=tmp_path) as server, pair(server) as clients:
        assert all(one.memory_full_info().uss < one.memory_full_info().rss / 3 for one in workers(server))
        upload = {"file": ("large.csv", "id,question,answer,serial\n" + rows)}
        clients[0].post("/kbs/large/import", files=upload).raise_for_status()

        def answers():
            asked = {"query": "What about zebra 7?", "kb": "large"}
            return [client.post("/match", json=asked).json()["match"]["id"] for client in clients]

        assert answers() == ["7", "7"]
        first, second = map(mapped_snapshots, workers(server))
        assert first and first == second
        for file in filter(Path.is_file, tmp_path.rglob("*")):
            file.write_bytes(b"")
        assert answers() == ["7", "7"]
