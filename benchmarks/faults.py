"""The long forms of the fault tests, on real servers on loopback. It needs no data folder.

python -m benchmarks.faults [kills] [restarts] [lag] [memory]
"""

import argparse
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import perf_counter

from tests import servers
from tests.faults.kills import survive_kills
from tests.faults.rolling import restart_in_turn
from tests.faults.traffic import BANK, QUERY, entry, replace_all

from faqmatch.kb.state import REBUILT_UP_TO

KILLS = 50
RESTART_ROUNDS = 2
LAGGED_WRITES = 20
QUERIES = 100_000
QUERIES_A_READING = 10_000
BATCH = 50  # each goes with one single query, so that both routes are used


def kills() -> None:
    with TemporaryDirectory() as folder, servers.postgres() as postgres:
        for url in (f"sqlite:///{folder}/faq.db", postgres.new_database()):
            for kind, counts in survive_kills(url, KILLS).items():
                print(f"{url.partition(':')[0]}, {KILLS} kills, {kind}: {dict(counts)}", flush=True)


def restarts() -> None:
    with servers.postgres() as postgres:
        for mode in ("http", "tcp"):
            outcomes = restart_in_turn(postgres.new_database(), RESTART_ROUNDS, mode)
            print(f"{mode} proxy, {2 * RESTART_ROUNDS} restarts: {dict(outcomes)}", flush=True)
            assert {status for _, status in outcomes} == {200}


def lag() -> None:
    """From a write's answer until another replica serves it. The larger KB is the largest that each write rebuilds."""
    with servers.postgres() as postgres:
        url = postgres.new_database()
        with servers.Faqmatch(database_url=url) as writer, servers.Faqmatch(database_url=url) as other:
            for size in (100, REBUILT_UP_TO):
                answers = dict.fromkeys(map(str, range(size)), "Imported.")
                replace_all(writer.client, "default", answers).raise_for_status()
                seconds = sorted(_lag(writer, other, f"Edit {number}.") for number in range(LAGGED_WRITES))
                print(f"{size:,} phrasings: median {median(seconds):.2f} s, longest {seconds[-1]:.2f} s", flush=True)


def memory() -> None:
    """Every query has a word that none had before, so any cache by word or by text must grow or evict."""
    chance, words = random.Random(0), re.findall("[a-z]+", BANK.read_text().lower())
    queries = [
        " ".join([*chance.choices(words, k=chance.randint(2, 8)), "".join(chance.choices(ascii_lowercase, k=9))])
        for _ in range(QUERIES)
    ]
    assert len(set(queries)) == QUERIES
    with servers.Faqmatch(BANK) as server, ThreadPoolExecutor(2) as pool:

        def send(start: int) -> None:
            server.client.post("/match", json={"query": queries[start]}).raise_for_status()
            server.client.post("/match/batch", json={"queries": queries[start + 1 : start + BATCH]}).raise_for_status()

        print(f"0 queries: {_resident_mib(server.process.pid):.1f} MiB")
        for done in range(QUERIES_A_READING, QUERIES + 1, QUERIES_A_READING):
            list(pool.map(send, range(done - QUERIES_A_READING, done, BATCH)))
            print(f"{done:,} queries: {_resident_mib(server.process.pid):.1f} MiB", flush=True)


def _lag(writer: servers.Faqmatch, other: servers.Faqmatch, answer: str) -> float:
    revision = writer.client.put("/kbs/default/entries/0", json=entry("0", answer)).json()["revision"]
    written = perf_counter()
    servers.wait_until(lambda: other.client.post("/match", json=QUERY).json().get("revision") == revision)
    return perf_counter() - written


def _resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


if __name__ == "__main__":
    runs = {run.__name__: run for run in (kills, restarts, lag, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(runs))
    for name in parser.parse_args().names or runs:
        runs[name]()
