"""Hostile requests in a loop, each kind in turn, while another client matches. It needs no data folder.

python -m benchmarks.hostile [--seconds 4] [--minilm] [PART OF A ROW'S NAME ...]

It exits with 1 if a row misses a bar. The server is killed, and the run fails, if its resident memory passes the cap.
"""

import argparse
import csv
import multiprocessing
import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse
from itertools import cycle, islice
from multiprocessing.synchronize import Event
from statistics import median
from string import ascii_lowercase
from typing import NamedTuple

import psutil
from tests.faults.raw_http import CHUNKED, FILE_START, MULTIPART, head, request, sent
from tests.faults.traffic import BANK, QUERY, replace_all
from tests.servers import EXAMPLES, Faqmatch

from benchmarks.speed.contestant import DEFAULT, FASTEST, SETTINGS
from benchmarks.speed.timing import Timed, milliseconds, over_http, seconds_of
from benchmarks.tasks import print_table
from faqmatch.limits import Limits

MEMORY_CAP_MB = 1_024
MOST_MATCHES = 100  # A single query, or a refusal, may take as long as this many ordinary matches.
MOST_TAILS = 10  # Another client's 99th percentile may be this many times its usual one.

_ANSWERED = "200", "201", "413", "422"
_QUERIES_BETWEEN_PROBES = 10
_CHANCE = random.Random(0)


class Load(NamedTuple):
    """`make` gives the next request. With `connections`, that many are sent at once, held a moment and hung up."""

    make: Callable[[], bytes]
    connections: int = 0
    is_one_query: bool = True  # Other requests have no bar on their own time, unless they are oversized.


def _fixed(data: bytes, connections: int = 0, *, is_one_query: bool = True) -> Load:
    return Load(lambda: data, connections, is_one_query)


def _chinese() -> str:
    """A new text each time, so that no cache helps."""
    return "".join(map(chr, _CHANCE.sample(range(0x4E00, 0x9FA5), 2_000)))


def _word() -> str:
    return "".join(_CHANCE.choices(ascii_lowercase, k=7))


def _put_entry(**fields: object) -> bytes:
    return request("/kbs/edited/entries/a", {"questions": ["Why?"], "answer": "So.", **fields}, method="PUT")


def _synonyms(groups: int) -> list[list[str]]:
    return [[_word(), _word()] for _ in range(groups)]


def _conversation(questions: int, repeats: int) -> bytes:
    """Each question is close enough to an entry for the verifier to read it, and has a synonym."""
    asked = "report a lost card", "change my PIN", "close my account", "order a new card", "stop a payment"
    openings = (f"How do I {one}" for one in asked[:questions])
    query = " ".join(f"{one} {f'{one.lower()} ' * repeats}{_word()}?" for one in openings)
    return request("/match", {"kb": "synonyms", "query": query, "context": {"previous_query": query}, "top_k": 50})


def loads(queries: Sequence[str]) -> dict[str, Load]:
    full_batch = list(islice(cycle(queries), 256))
    return {
        "a batch of 690,000 empty strings": _fixed(request("/match/batch", {"queries": [""] * 690_000})),
        "a filter of 300,000 nulls": _fixed(request("/match", {**QUERY, "filters": {"a": [None] * 300_000}})),
        "a filter of 5,000 nulls": _fixed(request("/match", {**QUERY, "filters": {"a": [None] * 5_000}})),
        "a filter with 100,000 keys": _fixed(request("/match", {**QUERY, "filters": dict.fromkeys(range(10**5), "")})),
        "2,000 distinct Chinese characters": Load(lambda: request("/match", {"query": _chinese()})),
        "2,000 Chinese with `explain`": Load(lambda: request("/match", {"query": _chinese(), "explain": True})),
        "2,000 Chinese in `/similarity`": Load(
            lambda: request("/similarity", {"text_a": _chinese(), "text_b": _chinese()})
        ),
        "250 unknown words": Load(lambda: request("/match", {"query": " ".join(_word() for _ in range(250))})),
        "1,998 spaces between two letters": _fixed(request("/match", {"query": f"a{' ' * 1_998}b"})),
        "three long questions, after a long one": Load(lambda: _conversation(questions=3, repeats=21)),
        # Synonyms are tried only in a short message, so this one takes another path.
        "five short questions with synonyms": Load(lambda: _conversation(questions=5, repeats=0)),
        "an entry with five such Chinese questions": Load(
            lambda: _put_entry(questions=[_chinese() for _ in range(5)]), is_one_query=False
        ),
        "an entry with 1.7 MB of metadata": _fixed(_put_entry(metadata={"a": "b" * 1_700_000})),
        "a batch whose response would be 640 MB": _fixed(
            request("/match/batch", {"kb": "long", "queries": ["What is product 0?"] * 256, "top_k": 50}),
            is_one_query=False,
        ),
        "180,000 synonyms": _fixed(request("/kbs/edited", {"synonyms": _synonyms(90_000)}, method="PATCH")),
        "a long query under the most synonyms allowed": _fixed(
            request("/match", {"kb": "synonyms", "query": " ".join(queries)[:2_000]})
        ),
        "70 full batches whose callers hang up": _fixed(request("/match/batch", {"queries": full_batch}), 70),
        "32 uploads that stall": _fixed(head("/kbs/a/import", 10**7, MULTIPART) + FILE_START + b"a" * 10**6, 32),
        "300 stalled bodies of 2 MB": _fixed(head("/match", 2_000_000) + b" " * 1_999_999, 300),
        "500 connections with half a header": _fixed(b"POST /match HTTP/1.1\r\nHo", 500),
        "10,000 pipelined requests": _fixed(b"GET /healthz HTTP/1.1\r\n\r\n" * 10_000, 1),
        "300,000 chunks of one byte": _fixed(CHUNKED + b"1\r\n \r\n" * 300_000, 1),
    }


def _send_once(port: int, load: Load) -> tuple[float, str]:
    """Return the seconds from the request's first byte to the response's last, and the status."""
    data = load.make()
    if load.connections:
        with ExitStack() as stack:
            for _ in range(load.connections):
                stack.enter_context(sent(port, data))
            time.sleep(1)
        return 0, ""
    started = time.perf_counter()
    with sent(port, data) as connection:
        response = HTTPResponse(connection)
        response.begin()
        response.read()
    return time.perf_counter() - started, str(response.status)


@contextmanager
def _in_a_loop(port: int, load: Load) -> Iterator[None]:
    """The loop has a process of its own and a low priority, as it stands for a client on another machine."""

    def repeat(stop: Event) -> None:
        os.nice(10)
        while not stop.is_set():
            _send_once(port, load)

    forking = multiprocessing.get_context("fork")
    stop = forking.Event()
    process = forking.Process(target=repeat, args=[stop], daemon=True)
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()
    if process.exitcode:
        raise RuntimeError("The hostile client failed.")


class MemoryCap(threading.Thread):
    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.peak_mb = 0.0
        self._process = psutil.Process(pid)

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while self.peak_mb < MEMORY_CAP_MB:
                self.peak_mb = max(self.peak_mb, self._process.memory_info().rss / 2**20)
                time.sleep(0.02)
            print(f"The server passed {MEMORY_CAP_MB:,} MB, and is killed.", flush=True)
            self._process.kill()


def _other_client(server: Faqmatch, queries: Sequence[str], seconds: float) -> tuple[list[Timed], float]:
    """Return its matches, and the seconds of the slowest probe. Any failure ends the run."""
    timed, probes, endless, deadline = [], [], cycle(queries), time.monotonic() + seconds
    while time.monotonic() < deadline:
        timed += over_http(server.port)(list(islice(endless, _QUERIES_BETWEEN_PROBES)))
        for path in ("/healthz", "/readyz"):
            probes.append(seconds_of(lambda path=path: server.client.get(path).raise_for_status()))
        server.client.get("/kbs").raise_for_status()
    return timed, max(probes)


def _fill(server: Faqmatch, settings: dict[str, object]) -> None:
    for kb in ("default", "edited", "synonyms", "long"):
        server.client.put(f"/kbs/{kb}", json=settings).raise_for_status()
    for kb in ("default", "edited", "synonyms"):
        server.client.post(f"/kbs/{kb}/import", files={"file": ("a.csv", BANK.read_bytes())}).raise_for_status()
    synonyms = [["card", "pin", "account", "payment"], *_synonyms(Limits.synonym_terms // 2 - 2)]
    server.client.patch("/kbs/synonyms", json={"synonyms": synonyms}).raise_for_status()
    replace_all(server.client, "long", {str(n): f"{n} " + "-" * 49_000 for n in range(50)}).raise_for_status()


def main(seconds: float, settings: dict[str, object], wanted: Sequence[str]) -> bool:
    """Return whether every row met its bars."""
    with (EXAMPLES / "bank.queries.csv").open(encoding="utf-8") as file:
        queries = [row["query"] for row in csv.DictReader(file)]
    with Faqmatch() as server:
        (cap := MemoryCap(server.process.pid)).start()
        _fill(server, settings)
        over_http(server.port)(queries[:_QUERIES_BETWEEN_PROBES])
        usual, _ = _other_client(server, queries, 3 * seconds)
        match_ms, tail_ms = milliseconds(usual), milliseconds(usual, 99)
        print(f"{len(usual)} ordinary matches: median {match_ms:.1f} ms, p99 {tail_ms:.1f} ms, {cap.peak_mb:.0f} MB.\n")
        verdicts: list[bool] = []

        def row(name: str, load: Load) -> list[str]:
            cap.peak_mb = 0
            alone = [] if load.connections else [_send_once(server.port, load) for _ in range(3)]
            with _in_a_loop(server.port, load):
                timed, probe_seconds = _other_client(server, queries, seconds)
            matches = 1000 * median(one for one, _ in alone) / match_ms if alone else 0
            tails = milliseconds(timed, 99) / tail_ms
            is_answered = all(status in _ANSWERED for _, status in alone)
            verdicts.append(is_answered and tails <= MOST_TAILS and (matches <= MOST_MATCHES or not load.is_one_query))
            own = [alone[0][1], f"{matches:.1f}"] if alone else ["", ""]
            others = f"{tails:.1f}", f"{1000 * probe_seconds:.0f}", f"{cap.peak_mb:.0f}"
            return [name, *own, *others, "met" if verdicts[-1] else "MISSED"]

        chosen = {name: load for name, load in loads(queries).items() if not wanted or any(w in name for w in wanted)}
        header = ["in a loop", "status", "its time, in ordinary matches", "another client's p99, times its usual"]
        rows: list[list[str]] = []
        try:
            for name, load in chosen.items():
                rows.append(row(name, load))
        finally:  # If a row ends the run, those before it are still shown.
            print_table([*header, "slowest probe, ms", "peak MB", "bars"], rows)
    return all(verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="for each row")
    parser.add_argument("--minilm", action="store_true", help="use MiniLM with no verifier, not the default settings")
    parser.add_argument("rows", nargs="*")
    arguments = parser.parse_args()
    raise SystemExit(not main(arguments.seconds, SETTINGS[FASTEST if arguments.minilm else DEFAULT], arguments.rows))
