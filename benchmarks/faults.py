"""The long forms of the fault tests, on real servers on loopback. It needs no data folder.

python -m benchmarks.faults [--share 1] [kills] [restarts] [lag] [memory]
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import perf_counter

from tests import servers
from tests.faults.kills import survive_kills
from tests.faults.rolling import restart_in_turn
from tests.faults.traffic import BANK, QUERY, entry, replace_all

from benchmarks.speed.contestant import FASTEST, SETTINGS
from benchmarks.speed.timing import resident_mb
from benchmarks.tasks import print_table
from faqmatch.kb.state import REBUILT_UP_TO

KILLS = 10
LAGGED_WRITES = 10
QUERIES = 20_000
NEW_WORDS = 5  # in each query, so that the cache of word similarities is full well before the end
READINGS = 4
BATCH = 50  # each goes with one single query, so that both routes are used

Rows = Iterator[tuple[str, str]]


def kills(share: float) -> Rows:
    """The run fails if an acknowledged write is lost, or if a write is half applied."""
    times = ceil(share * KILLS)
    with TemporaryDirectory() as folder, servers.postgres() as postgres:
        for name, url in ("SQLite", f"sqlite:///{folder}/faq.db"), ("PostgreSQL", postgres.new_database()):
            counts = sum(survive_kills(url, times).values(), Counter())
            kept = f"All {counts['acknowledged']:,} acknowledged writes were kept."
            cut = (
                f"Of those under way, {counts['cut, whole']} were stored whole and {counts['cut, absent']} not at all."
            )
            yield f"kill -9 during edits and imports, {times} times, on {name}", f"{kept} {cut}"


def restarts(_share: float) -> Rows:
    with servers.postgres() as postgres:
        for mode in ("http", "tcp"):
            outcomes = restart_in_turn(postgres.new_database(), mode)
            assert {status for _, status in outcomes} == {200}, outcomes
            check = f"two replicas restarted in turn, behind HAProxy in {mode.upper()} mode with no retries"
            yield check, f"None of {outcomes.total():,} requests failed."


def lag(share: float) -> Rows:
    """The larger KB is the largest that each write rebuilds."""
    writes = ceil(share * LAGGED_WRITES)
    with servers.postgres() as postgres:
        url = postgres.new_database()
        with servers.Faqmatch(database_url=url) as writer, servers.Faqmatch(database_url=url) as other:
            for size in (100, ceil(share * REBUILT_UP_TO)):
                answers = dict.fromkeys(map(str, range(size)), "Imported.")
                replace_all(writer.client, "default", answers).raise_for_status()
                _lag(writer, other, "This edit waits for the import too, so it is not counted.")
                seconds = [_lag(writer, other, f"Edit {number}.") for number in range(writes)]
                check = f"the time until another replica serves an edit, with {size:,} phrasings"
                yield check, f"The median of {writes} is {median(seconds):.2f} s, and the longest {max(seconds):.2f} s."


def memory(share: float) -> Rows:
    """Every query has words that none had before, so any cache by word or by text must grow or evict."""
    chance, words = random.Random(0), re.findall("[a-z]+", BANK.read_text().lower())
    batches = ceil(share * QUERIES / READINGS / BATCH)

    def query() -> str:
        new_words = ("".join(chance.choices(ascii_lowercase, k=9)) for _ in range(NEW_WORDS))
        return " ".join([*chance.choices(words, k=chance.randint(2, 8)), *new_words])

    with servers.Faqmatch(BANK) as server, ThreadPoolExecutor(2) as pool:

        def send(queries: list[str]) -> None:
            server.client.post("/match", json={"query": queries[0]}).raise_for_status()
            server.client.post("/match/batch", json={"queries": queries[1:]}).raise_for_status()

        server.client.patch("/kbs/default", json=SETTINGS[FASTEST]).raise_for_status()
        readings = [resident_mb(server.process.pid)]
        for _ in range(READINGS):
            list(pool.map(send, [[query() for _ in range(BATCH)] for _ in range(batches)]))
            readings.append(resident_mb(server.process.pid))
    check = f"memory after each {batches * BATCH:,} queries with new words, with MiniLM and no verifier"
    yield check, f"It goes from {readings[0]:.0f} MB to {', '.join(f'{one:.0f}' for one in readings[1:])} MB."


def _lag(writer: servers.Faqmatch, other: servers.Faqmatch, answer: str) -> float:
    revision = writer.client.put("/kbs/default/entries/0", json=entry("0", answer)).json()["revision"]
    written = perf_counter()
    servers.wait_until(lambda: other.client.post("/match", json=QUERY).json().get("revision") == revision)
    return perf_counter() - written


if __name__ == "__main__":
    runs = {run.__name__: run for run in (kills, restarts, lag, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the usual number of kills, writes and queries")
    parser.add_argument("names", nargs="*", metavar="|".join(runs))
    arguments = parser.parse_args()
    for name in arguments.names or runs:
        print_table(["check", "result"], runs[name](arguments.share))
