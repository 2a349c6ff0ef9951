"""faqmatch beside its peers, on banking77-10."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from tests.servers import Faqmatch, Process, free_port

from benchmarks.speed import large_kb, timing
from benchmarks.speed.chart import bar_chart
from benchmarks.speed.peers import PEERS
from benchmarks.speed.timing import System, Timed, in_turns, median_and_tail, milliseconds, over_http, resident_mb
from benchmarks.tasks import print_table
from faqmatch.entries import LabelledQuery
from faqmatch.formats import read_file, write_file
from faqmatch_index.cpus import usable_cpus

HERE = Path(__file__).parent
PEERS_ENVIRONMENT = HERE.parents[1] / ".venv-peers"
FLOOR, OURS = "our encoder alone", "faqmatch"

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "HAYSTACK_TELEMETRY_ENABLED": "False"}
_CONNECTIONS = 16
_QUERIES_A_BURST = 600


def race(data: Path, scratch: Path) -> None:
    kb, small = scratch / "banking77-10.json", scratch / "1000.json"
    kb.write_bytes(write_file(read_file((data / "faq/banking77/kb_10.csv").read_bytes(), "kb.csv").entries, "json"))
    small.write_bytes(write_file(large_kb.of_size(data, 1_000), "json"))
    queries, warm_up = timing.banking_queries(data), [q.query for q in timing.banking_queries(data, "dev")[:200]]
    medians = _in_process(kb, queries, warm_up)
    (scratch / "speed.svg").write_text(bar_chart("Median milliseconds for a query, in process", medians, OURS))
    _over_http(min(PEERS, key=medians.__getitem__), kb, [query.query for query in queries], warm_up)
    _memory(small, warm_up)


def _in_process(kb: Path, queries: Sequence[LabelledQuery], warm_up: Sequence[str]) -> dict[str, float]:
    with ExitStack() as stack:
        names = [FLOOR, "our encoder + FAISS", OURS, *PEERS]
        systems = {name: stack.enter_context(_contestant(name, kb))[0] for name in names}
        in_turns(systems, warm_up)
        timed = in_turns(systems, [query.query for query in queries])
    medians = {name: milliseconds(own) for name, own in timed.items()}
    rows = [
        [name, *median_and_tail(own), f"{medians[name] / medians[FLOOR]:.2f}", *_quality(own, queries)]
        for name, own in timed.items()
    ]
    print_table(["in process", "median ms", "p99 ms", "times the floor", "top-1", "coverage at 90% precision"], rows)
    return medians


def _quality(timed: Sequence[Timed], queries: Sequence[LabelledQuery]) -> list[str]:
    if not any(one.id for one in timed):
        return ["", ""]
    by_score = sorted(zip(timed, queries, strict=True), key=lambda pair: -pair[0].score)
    right = np.cumsum([one.id in query.ids for one, query in by_score])
    covered = right[right >= 0.9 * np.arange(1, len(right) + 1)].max(initial=0)
    return [f"{100 * count / len(right):.1f}" for count in (right[-1], covered)]


def _over_http(peer: str, kb: Path, queries: Sequence[str], warm_up: Sequence[str]) -> None:
    with Faqmatch(kb) as ours, _peer_server(peer, kb) as theirs:
        ports = {OURS: ours.port, peer: theirs.port}
        busy = {name: over_http(port, _CONNECTIONS) for name, port in ports.items()}
        for _ in range(5):  # until each of the peer's processes is up and warm
            in_turns(busy, warm_up, len(warm_up))
        alone = in_turns({name: over_http(port) for name, port in ports.items()}, queries)
        bursts = {name: lambda part, own=own: [Timed(timing.seconds_of(own, part))] for name, own in busy.items()}
        rates = in_turns(bursts, queries, _QUERIES_A_BURST)
    rows = [
        [name, *median_and_tail(alone[name]), round(len(queries) / sum(one.seconds for one in rates[name]))]
        for name in ports
    ]
    print_table(["over HTTP", "median ms", "p99 ms", f"requests a second, {_CONNECTIONS} connections"], rows)


def _memory(kb: Path, queries: Sequence[str]) -> None:
    with Faqmatch(kb) as server:
        over_http(server.port)(queries)
        rows = [["`faqmatch serve`", round(resident_mb(server.process.pid))]]
    for name in PEERS:
        with _contestant(name, kb) as (system, pid):
            system(queries)
            rows.append([f"{name}, with no server", round(resident_mb(pid))])
    print_table(["1,000 phrasings", "resident MB"], rows)


@contextmanager
def _contestant(name: str, kb: Path) -> Iterator[tuple[System, int]]:
    command = [_peers_python() if name in PEERS else sys.executable, HERE / "contestant.py", name, kb]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | _ONE_THREAD, text=True, **pipes) as process:

        def system(queries: Sequence[str]) -> list[Timed]:
            print(json.dumps(queries), file=process.stdin, flush=True)
            return [Timed(*one) for one in json.loads(process.stdout.readline())]

        yield system, process.pid


def _peer_server(peer: str, kb: Path) -> Process:
    """A process for each core, and no access log."""
    port = free_port()
    command = [_peers_python(), "-m", "uvicorn", "--factory", "peers:app", "--app-dir", HERE, "--port", port]
    command += ["--workers", usable_cpus(), "--no-access-log", "--timeout-worker-healthcheck", 120]
    return Process(command, port, env=os.environ | _ONE_THREAD | {"PEER": peer, "KB": str(kb)})


def _peers_python() -> Path:
    python = PEERS_ENVIRONMENT / "bin/python"
    if not python.exists():
        raise SystemExit(f"The peers are not installed in {PEERS_ENVIRONMENT}. `make bench-speed` does that.")
    return python
