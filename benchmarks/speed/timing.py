"""Taking turns, and asking over HTTP with a client that costs next to nothing."""

import asyncio
import json
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import psutil

from faqmatch.entries import LabelledQuery
from faqmatch.formats import read_queries

_TURN = 40
_HEAD = "POST /match HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Timed(NamedTuple):
    seconds: float
    id: str | None = None
    score: float = 0
    is_verified: bool = False


System = Callable[[Sequence[str]], list[Timed]]


def banking_queries(data: Path, split: str = "test") -> list[LabelledQuery]:
    """Return each distinct query once, in a shuffled order."""
    read = read_queries((data / f"faq/banking77/{split}.csv").read_bytes(), "queries.csv")
    distinct = list({query.query: query for query in read}.values())
    return random.Random(0).sample(distinct, len(distinct))


def in_turns(systems: Mapping[str, System], queries: Sequence[str], turn: int = _TURN) -> dict[str, list[Timed]]:
    """Give each system a few queries in turn, so that a slow minute of the machine slows them all."""
    timed: dict[str, list[Timed]] = {name: [] for name in systems}
    for start in range(0, len(queries), turn):
        for name, system in systems.items():
            timed[name] += system(queries[start : start + turn])
    return timed


def in_process(ask: Callable[[str], object]) -> System:
    return lambda queries: [Timed(seconds_of(ask, query)) for query in queries]


def seconds_of(work: Callable[..., object], *arguments: Any, **named: Any) -> float:
    started = perf_counter()
    work(*arguments, **named)
    return perf_counter() - started


def over_http(port: int, connections: int = 1, **fields: object) -> System:
    """POST /match on connections that are kept alive."""

    async def ask_each(queries: Iterator[str]) -> list[Timed]:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        timed = []
        for query in queries:
            body = json.dumps({"query": query, **fields}).encode()
            head = f"{_HEAD}content-length: {len(body)}"
            started = perf_counter()
            writer.write(f"{head}\r\n\r\n".encode() + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(_LENGTH.findall(headers)[0]))
            timed.append(Timed(perf_counter() - started))
            if not headers.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(answer)
        writer.close()
        return timed

    async def ask_all(queries: Iterator[str]) -> list[Timed]:
        return [one for own in await asyncio.gather(*(ask_each(queries) for _ in range(connections))) for one in own]

    return lambda queries: asyncio.run(ask_all(iter(queries)))


def milliseconds(timed: Sequence[Timed], percentile: int = 50) -> float:
    return 1000 * float(np.percentile([one.seconds for one in timed], percentile))


def mean_ms(timed: Sequence[Timed]) -> float:
    return 1000 * float(np.mean([one.seconds for one in timed]))


def median_and_tail(timed: Sequence[Timed]) -> list[str]:
    return [f"{milliseconds(timed, percentile):.2f}" for percentile in (50, 99)]


def resident_mb(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6
