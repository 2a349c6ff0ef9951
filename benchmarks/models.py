"""What the models cost in memory and time, and what Redis saves of it.

python -m benchmarks.models DATA [memory] [languages] [redis]
"""

import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from tests.servers import EXAMPLES, FAQMATCH, Faqmatch, Process, Redis, free_port

from benchmarks.speed.timing import banking_queries, in_process, in_turns, mean_ms, milliseconds, over_http, resident_mb
from benchmarks.tasks import print_table
from faqmatch import Matcher
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER
from faqmatch.service.files import read_labelled_queries

QUERIES = int(os.environ.get("QUERIES", 400))


def memory(_data: Path) -> None:
    """Serve each example with an empty model cache, and then again. Both runs answer all of its queries."""
    rows = []
    for example, language in ("bank", "en"), ("bank.de", "de"):
        with TemporaryDirectory() as folder:
            first, later = (_served(example, language, Path(folder)) for _ in range(2))
        rows.append([f"{example}.csv", *(f"{megabytes:.0f}" for megabytes in (first[0], *later))])
    print_table(["example", "peak MB, first run", "peak MB, later run", "resident MB, later run"], rows)


def _served(example: str, language: str, folder: Path) -> tuple[float, float]:
    """The peak memory of the server together with its converter, and the server's memory at the end."""
    port = free_port()
    command = [*FAQMATCH, "serve", EXAMPLES / f"{example}.csv", "--language", language, "--port", port]
    variables = {"FAQMATCH_MODEL_DIR": str(folder / "models"), "FAQMATCH_DATA_DIR": str(folder / "data")}
    server, peak = Process(command, port, env=os.environ | variables).launch(), 0.0
    try:
        process = psutil.Process(server.process.pid)
        while not server.is_up():
            assert server.process.poll() is None, server.log.read_text()
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(resident_mb(one.pid) for one in (process, *process.children())))
            time.sleep(0.02)
        for query in read_labelled_queries(EXAMPLES / f"{example}.queries.csv"):
            over_http(port)([query.query])
            peak = max(peak, resident_mb(process.pid))
        return peak, resident_mb(process.pid)
    finally:
        server.stop()


def languages(data: Path) -> None:
    """A match with no verifier, in process, on BANKING77-10."""
    encoders = {"MiniLM": SMALL_ENCODER, "English default": ENGLISH_ENCODER, "multilingual": MULTILINGUAL_ENCODER}
    load = partial(Matcher.from_file, data / "faq/banking77/kb_10.csv", verifier=None)
    systems = {name: in_process(load(encoder=encoder).match) for name, encoder in encoders.items()}
    timed = in_turns(systems, [query.query for query in banking_queries(data)[:QUERIES]], 10)
    usual = mean_ms(timed["MiniLM"])
    rows = [
        [name, *(f"{figure:.2f}" for figure in (milliseconds(own), mean_ms(own), mean_ms(own) / usual))]
        for name, own in timed.items()
    ]
    print_table(["encoder", "median ms", "mean ms", "mean, against MiniLM"], rows)


def redis(data: Path) -> None:
    """One replica answers first. Those of its queries that needed the verifier then go to two new replicas."""
    task = data / "faq/stackfaq"
    queries = list(dict.fromkeys(query.query for query in read_labelled_queries(task / "test.csv")))[:QUERIES]
    with ExitStack() as stack:
        cache = stack.enter_context(Redis())
        database_url = f"sqlite:///{stack.enter_context(TemporaryDirectory())}/faq.db"
        replica = partial(Faqmatch, database_url=database_url, open_match=True)
        first = stack.enter_context(replica(task / "kb.csv", redis_url=cache.url))
        queries = [query for query in queries if _is_verified(first.client, query)]
        shared, alone = stack.enter_context(replica(redis_url=cache.url)), stack.enter_context(replica())
        timed = in_turns({"no Redis": over_http(alone.port), "Redis": over_http(shared.port)}, queries, 10)

        expected, with_redis = _results(alone.client, queries), _results(shared.client, queries)
        cache.process.send_signal(signal.SIGSTOP)
        is_same = expected == with_redis == _results(shared.client, queries)
    usual = mean_ms(timed["no Redis"])
    rows = [[name, f"{mean_ms(own):.2f}", f"{usual / mean_ms(own):.1f}"] for name, own in timed.items()]
    print_table([f"a second replica, {len(queries)} queries", "mean ms", "times as fast"], rows)
    print(f"The results without Redis, with it and with it frozen are {'the same' if is_same else 'NOT the same'}.")


def _is_verified(client: httpx.Client, query: str) -> bool:
    result = client.post("/match", json={"query": query, "explain": True}).json()
    return any(candidate["verifier"] for candidate in result.get("explain", {}).get("candidates", ()))


def _results(client: httpx.Client, queries: list[str]) -> list[dict[str, object]]:
    return [client.post("/match", json={"query": query}).json() | {"request_id": None} for query in queries]


if __name__ == "__main__":
    sections = {section.__name__: section for section in (memory, languages, redis)}
    for name in sys.argv[2:] or sections:
        sections[name](Path(sys.argv[1]))
