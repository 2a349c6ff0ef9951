"""faqmatch beside its peers and an earlier release: python -m benchmarks.speed.race DATA OUT [--earlier REVISION]"""

from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from tests.servers import Faqmatch, wait_until

from benchmarks.speed import large_kb
from benchmarks.speed.chart import scatter_chart
from benchmarks.speed.contestant import DEFAULT, FASTEST, ON_ONE_CORE, SETTINGS
from benchmarks.speed.peer_quality import json_file, quality
from benchmarks.speed.peers import ALL_PEERS, INT8_PEER, PLAIN_PEER, RERANKING_PEER, TXTAI
from benchmarks.speed.processes import Contestant, earlier_release, faqmatch_server, peer_server
from benchmarks.speed.timing import (
    Timed,
    banking_queries,
    in_turns,
    mean_ms,
    median_and_tail,
    milliseconds,
    over_http,
    resident_mb,
    seconds_of,
)
from benchmarks.tasks import print_table
from faqmatch.entries import Entry
from faqmatch.formats import read_file
from faqmatch.training.defaults.tasks import listed
from faqmatch_index.cpus import usable_cpus

_WARM_UP = 48
_CONNECTIONS = 16
_QUERIES_A_TURN, _QUERIES_A_BURST = 20, 250
_PHRASINGS_AN_ANSWER = 10


class Comparison(NamedTuple):
    """`times` has a figure for each system, of which less is better. `own` names faqmatch's."""

    name: str
    times: Mapping[str, float]
    own: str
    rivals: Sequence[str]

    def rows(self) -> Iterator[list[str]]:
        own = self.times[self.own]
        for rival in filter(self.times.__contains__, self.rivals):
            other = self.times[rival]
            yield [self.name, f"{own:.2f}", rival, f"{other:.2f}", f"{other / own:.2f}"]


class Race:
    """No system sees a query twice, so no cache of whole queries could help it."""

    def __init__(self, data: Path, out: Path, earlier: str | None) -> None:
        self._data, self._out = data, out
        self._releases = {"faqmatch": []} | ({earlier: earlier_release(earlier, out)} if earlier else {})

    def real_faqs(self, count: int) -> Iterator[Comparison]:
        """Every system in a process of its own, and a peer on one thread. It leaves the chart in OUT/speed.svg."""
        with ExitStack() as stack:
            systems = {name: stack.enter_context(Contestant(name)) for name in (*SETTINGS, *ALL_PEERS)}
            for name, release in list(self._releases.items())[1:]:
                systems[name] = stack.enter_context(Contestant(DEFAULT, release))
            asks = {name: system.ask for name, system in systems.items()}
            timed, figures = ({name: [] for name in systems} for _ in range(2))
            for number, task in enumerate(one.with_queries(count) for one in listed(self._data, "real")):
                kb = json_file(task.name, task.entries, self._out)
                with ThreadPoolExecutor(usable_cpus()) as pool:
                    list(pool.map(lambda system, kb=kb: system.index(kb), systems.values()))
                in_turns(asks, self._warm_up[3 * number :][:3])
                for name, own in in_turns(asks, [one.query for one in task.queries], _QUERIES_A_TURN).items():
                    timed[name] += own
                    figures[name].append(quality(own, task.queries))
            memory = {name: resident_mb(system.process.pid) for name, system in systems.items()}
        self._print_real_faqs(timed, {name: np.mean(own, axis=0) for name, own in figures.items()}, memory)
        means = {name: mean_ms(own) for name, own in timed.items()}
        yield Comparison("default settings, real FAQs: mean ms", means, DEFAULT, list(self._releases))
        yield Comparison("the same on one core", means, ON_ONE_CORE, [*self._releases, RERANKING_PEER])

    def http(self, count: int) -> Iterator[Comparison]:
        """BANKING77 with ten phrasings an entry, and MiniLM with no verifier."""
        entries = read_file((self._data / "faq/banking77/kb_10.csv").read_bytes(), "kb.csv").entries
        kb, queries = json_file("banking77", entries, self._out), [one.query for one in banking_queries(self._data)]
        with ExitStack() as stack:
            peers = {name: stack.push(peer_server(name, kb).launch()) for name in (TXTAI, INT8_PEER)}
            servers = {name: stack.enter_context(faqmatch_server(one)) for name, one in self._releases.items()}
            for server in servers.values():
                _import_seconds(server, SETTINGS[FASTEST], kb)
            for peer in peers.values():
                wait_until(lambda peer=peer: peer.log.read_text().count("startup complete") == usable_cpus(), 600)
            single, busy = (
                {name: over_http(server.port, connections) for name, server in (servers | peers).items()}
                for connections in (1, _CONNECTIONS)
            )
            in_turns(busy, self._warm_up, _WARM_UP)
            alone, more = in_turns(single, queries[:count]), queries[count : 3 * count]
            bursts = {name: lambda part, own=own: [Timed(seconds_of(own, part))] for name, own in busy.items()}
            spent = in_turns(bursts, more, _QUERIES_A_BURST)
        apart = {name: 1000 * sum(one.seconds for one in own) / len(more) for name, own in spent.items()}
        header = ["over HTTP", "mean ms", "median ms", "p99 ms", f"requests a second, {_CONNECTIONS} at once"]
        rows = (
            [name, f"{mean_ms(own):.2f}", *median_and_tail(own), round(1000 / apart[name])]
            for name, own in alone.items()
        )
        print_table(header, rows)
        medians = {name: milliseconds(own) for name, own in alone.items()}
        yield Comparison("MiniLM, no verifier: median ms over HTTP", medians, "faqmatch", list(alone)[1:])
        yield Comparison("the same under load: ms for each request", apart, "faqmatch", list(alone)[1:])

    def imports(self, count: int) -> Iterator[Comparison]:
        """From the upload until the knowledge base is live, on every core. A peer only indexes, in memory."""
        articles = json_file("articles", large_kb.with_long_answers(self._data, count), self._out)
        seconds = {name: self._imported(release, {}, articles) for name, release in self._releases.items()}
        yield Comparison(f"importing {count:,} long answers: s", seconds, "faqmatch", list(seconds)[1:])

        count *= _PHRASINGS_AN_ANSWER
        kb = json_file("phrasings", large_kb.of_intents(self._data, count), self._out)
        seconds = {"faqmatch": self._imported([], SETTINGS[FASTEST], kb)}
        with Contestant(PLAIN_PEER) as peer:
            peer.index(self._tiny)
            loading = peer.index(self._tiny)
            seconds[PLAIN_PEER] = peer.index(kb, usable_cpus()) - loading
        yield Comparison(f"importing {count:,} phrasings with MiniLM: s", seconds, "faqmatch", [PLAIN_PEER])

    @cached_property
    def _warm_up(self) -> list[str]:
        return [one.query for one in banking_queries(self._data, "dev")[:_WARM_UP]]

    @cached_property
    def _tiny(self) -> Path:
        return json_file("tiny", [Entry("a", ("Why?",), "So.")], self._out)

    def _imported(self, release: Sequence[str], settings: Mapping[str, object], kb: Path) -> float:
        """The server is new, so it has stored no vectors yet. A tiny file loads its models first."""
        with faqmatch_server(release) as server:
            _import_seconds(server, settings, self._tiny, "tiny")
            return _import_seconds(server, settings, kb)

    def _print_real_faqs(
        self, timed: Mapping[str, list[Timed]], figures: Mapping[str, Sequence[float]], memory: Mapping[str, float]
    ) -> None:
        rows = [
            [
                name,
                f"{mean_ms(own):.2f}",
                *median_and_tail(own),
                "" if name in ALL_PEERS else f"{mean(one.is_verified for one in own):.0%}",
                *(f"{figure:.1f}" for figure in figures[name]),
                round(memory[name]),
            ]
            for name, own in timed.items()
        ]
        header = ["real FAQs, in process", "mean ms", "median ms", "p99 ms", "reach the verifier", "top-1", "coverage"]
        print_table([*header, "resident MB"], rows)
        points = {name: (mean_ms(timed[name]), figures[name][1]) for name in (*SETTINGS, *ALL_PEERS)}
        chart = scatter_chart(
            points, SETTINGS, "Mean milliseconds for a query", "Coverage at 90% precision, in percent"
        )
        (self._out / "speed.svg").write_text(chart)


def _import_seconds(server: Faqmatch, settings: Mapping[str, object], kb: Path, name: str = "default") -> float:
    server.client.put(f"/kbs/{name}", json=settings).raise_for_status()
    files = {"file": (kb.name, kb.read_bytes())}
    return seconds_of(lambda: server.client.post(f"/kbs/{name}/import", files=files).raise_for_status())


if __name__ == "__main__":
    parser = ArgumentParser(description="Times faqmatch beside its peers. A size of 0 leaves its part out.")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--earlier", metavar="REVISION", help="a git revision to time as well. Install any library that it alone needs"
    )
    parser.add_argument("--queries", type=int, default=80, help="for each real FAQ (default: %(default)s)")
    parser.add_argument("--requests", type=int, default=500, help="one at a time, and twice as many under load")
    parser.add_argument("--answers", type=int, default=1_000, help="long ones to import (default: %(default)s)")
    given = parser.parse_args()
    race = Race(given.data, given.out, given.earlier)
    for part, size in ((race.real_faqs, given.queries), (race.http, given.requests), (race.imports, given.answers)):
        if size:
            rows = [row for comparison in part(size) for row in comparison.rows()]
            print_table(["", "faqmatch", "against", "", "times as fast"], rows)
