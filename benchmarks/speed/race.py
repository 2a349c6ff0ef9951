"""faqmatch beside its peers: in process, over HTTP, and importing."""

import random
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

import numpy as np
from tests.servers import Faqmatch, wait_until

from benchmarks.speed import timing
from benchmarks.speed.chart import scatter_chart
from benchmarks.speed.contestant import DEFAULT, ENCODER_ALONE, FASTEST, SETTINGS
from benchmarks.speed.peers import ALL_PEERS, INT8_PEER, PEERS
from benchmarks.speed.processes import Contestant, peer_server
from benchmarks.speed.timing import Timed, in_turns, mean_ms, median_and_tail, milliseconds, over_http, resident_mb
from benchmarks.tasks import print_table
from faqmatch.entries import Entry, LabelledQuery
from faqmatch.formats import read_file, read_queries, write_file
from faqmatch_index.cpus import usable_cpus

QUERIES = 500
IMPORTED = 10_000
REAL_FAQS = ("vira_en", "covid", "stackfaq")
REAL_QUERIES = 150
_WARM_UP = 40
_CONNECTIONS = 16
_QUERIES_A_BURST = 250

Timings = Mapping[str, Sequence[Timed]]


def race(data: Path, out: Path) -> None:
    """It leaves the chart in OUT/speed.svg."""
    kb, full_kb = _as_json(data / "faq/banking77/kb_10.csv", out), out / "imported.json"
    full_kb.write_bytes(write_file(_entries_to_import(data), "json"))
    queries = timing.banking_queries(data)[:QUERIES]
    warm_up = [one.query for one in timing.banking_queries(data, "dev")[:_WARM_UP]]
    with ExitStack() as stack:
        systems = {name: stack.enter_context(Contestant(name)) for name in (ENCODER_ALONE, *SETTINGS, *ALL_PEERS)}
        real = [_on_real_faq(systems, data / "faq" / name, out, warm_up) for name in REAL_FAQS]
        indexing = {name: _indexing_seconds(system, kb, out) for name, system in systems.items()}
        local = _asked(systems, queries, warm_up)
        _print_in_process(local, queries, systems)
        _print_real_faqs(real, out)
        indexer = min(PEERS, key=indexing.__getitem__)
        peer_seconds = _indexing_seconds(systems[indexer], full_kb, out, usable_cpus())
    peer = min(PEERS, key=lambda name: milliseconds(local[name]))
    alone, rates = _over_http(peer, kb, [one.query for one in timing.banking_queries(data)[: 2 * QUERIES]], warm_up)
    with Faqmatch() as server:  # A new one, which has stored no vectors yet.
        own_seconds = _import_seconds(server, "full", SETTINGS[FASTEST], full_kb)
    rows = [
        ("MiniLM, no verifier: median ms over HTTP", milliseconds(alone[FASTEST]), peer, milliseconds(alone[peer])),
        ("the same: requests a second", rates[FASTEST], peer, rates[peer]),
        (
            "the same: median ms in process",
            milliseconds(local[FASTEST]),
            ENCODER_ALONE,
            milliseconds(local[ENCODER_ALONE]),
        ),
        ("default settings: mean ms over HTTP", mean_ms(alone[DEFAULT]), peer, mean_ms(alone[peer])),
        (f"seconds to import {IMPORTED:,} phrasings with MiniLM", own_seconds, indexer, peer_seconds),
    ]
    print_table(["", "faqmatch", "against", "", "ratio"], (_comparison(*row) for row in rows))


def _comparison(name: str, own: float, other_name: str, other: float) -> list[str]:
    ratio = f"{own / other:.2f} times as much" if own >= other else f"1 / {other / own:.2f}"
    return [name, f"{own:.2f}", other_name, f"{other:.2f}", ratio]


def _as_json(kb: Path, out: Path) -> Path:
    file = out / f"{kb.parent.name}-{kb.stem}.json"
    file.write_bytes(write_file(read_file(kb.read_bytes(), kb.name).entries, "json"))
    return file


def _entries_to_import(data: Path) -> list[Entry]:
    """BANKING77's training questions, and as many of CLINC150's as make up the number."""
    entries, room = [], IMPORTED
    for family in ("banking77", "clinc150"):
        for entry in read_file((data / "faq" / family / "kb_full.csv").read_bytes(), "kb.csv").entries:
            if questions := entry.questions[:room]:
                entries.append(Entry(f"{family}/{entry.id}", questions, entry.answer))
                room -= len(questions)
    return entries


def _asked(systems: Mapping[str, Contestant], queries: Sequence[LabelledQuery], warm_up: Sequence[str]) -> Timings:
    asks = {name: system.ask for name, system in systems.items()}
    in_turns(asks, warm_up)
    return in_turns(asks, [one.query for one in queries])


def _quality(timed: Sequence[Timed], queries: Sequence[LabelledQuery]) -> tuple[float, float]:
    """Return top-1 and coverage at 90% precision, in percent of the queries that have a right entry."""
    by_score = sorted(zip(timed, queries, strict=True), key=lambda pair: -pair[0].score)
    right = np.cumsum([one.id in query.ids for one, query in by_score])
    covered = right[right >= 0.9 * np.arange(1, len(right) + 1)].max(initial=0)
    answerable = sum(bool(query.ids) for query in queries)
    return 100 * right[-1] / answerable, 100 * covered / answerable


def _verified(timed: Sequence[Timed]) -> str:
    return f"{mean(one.is_verified for one in timed):.0%}"


def _print_in_process(local: Timings, queries: Sequence[LabelledQuery], systems: Mapping[str, Contestant]) -> None:
    rows = [
        [
            name,
            *median_and_tail(timed),
            _verified(timed) if name in SETTINGS else "",
            *(f"{figure:.1f}" if name != ENCODER_ALONE else "" for figure in _quality(timed, queries)),
            round(resident_mb(systems[name].process.pid)),
        ]
        for name, timed in local.items()
    ]
    header = ["BANKING77-10, in process", "median ms", "p99 ms", "reach the verifier", "top-1", "coverage"]
    print_table([*header, "resident MB"], rows)


def _on_real_faq(
    systems: Mapping[str, Contestant], folder: Path, out: Path, warm_up: Sequence[str]
) -> tuple[Timings, list[LabelledQuery]]:
    kb, every_query = _as_json(folder / "kb.csv", out), read_queries((folder / "test.csv").read_bytes(), "test.csv")
    queries = random.Random(0).sample(every_query, REAL_QUERIES)
    with ThreadPoolExecutor(usable_cpus()) as pool:
        list(pool.map(lambda system: system.index(kb), systems.values()))
    answering = {name: system for name, system in systems.items() if name != ENCODER_ALONE}
    return _asked(answering, queries, warm_up[:10]), queries


def _print_real_faqs(real: Sequence[tuple[Timings, Sequence[LabelledQuery]]], out: Path) -> None:
    rows, points = [], {}
    for name in real[0][0]:
        timed = [one for timings, _ in real for one in timings[name]]
        top_1, coverage = np.mean([_quality(timings[name], queries) for timings, queries in real], axis=0)
        points[name] = mean_ms(timed), coverage
        times = f"{mean_ms(timed):.2f}", f"{milliseconds(timed, 99):.2f}"
        rows.append([name, *times, _verified(timed) if name in SETTINGS else "", f"{top_1:.1f}", f"{coverage:.1f}"])
    print_table(["three real FAQs, in process", "mean ms", "p99 ms", "reach the verifier", "top-1", "coverage"], rows)
    chart = scatter_chart(points, SETTINGS, "Mean milliseconds for a query", "Coverage at 90% precision, in percent")
    (out / "speed.svg").write_text(chart)


def _indexing_seconds(system: Contestant, kb: Path, out: Path, threads: int = 1) -> float:
    """The time in which the system loads its model is taken off."""
    tiny = out / "tiny.json"
    tiny.write_text('{"entries": [{"id": "a", "questions": ["Why?"], "answer": "So."}]}')
    loading = system.index(tiny)
    return system.index(kb, threads) - loading


def _import_seconds(server: Faqmatch, name: str, settings: Mapping[str, object], kb: Path) -> float:
    server.client.put(f"/kbs/{name}", json=settings).raise_for_status()
    files = {"file": (kb.name, kb.read_bytes())}
    return timing.seconds_of(lambda: server.client.post(f"/kbs/{name}/import", files=files).raise_for_status())


def _over_http(peer: str, kb: Path, queries: Sequence[str], warm_up: Sequence[str]) -> tuple[Timings, dict[str, float]]:
    with Faqmatch() as ours, peer_server(peer, kb) as theirs, peer_server(INT8_PEER, kb) as int8:
        for name, setting in (("fastest", FASTEST), ("default", DEFAULT)):
            _import_seconds(ours, name, SETTINGS[setting], kb)
        for one in (theirs, int8):
            wait_until(lambda one=one: one.log.read_text().count("startup complete") == usable_cpus(), 600)
        targets = {
            FASTEST: (ours.port, {"kb": "fastest"}),
            DEFAULT: (ours.port, {}),
            peer: (theirs.port, {}),
            INT8_PEER: (int8.port, {}),
        }
        single, busy = (
            {name: over_http(port, connections, **fields) for name, (port, fields) in targets.items()}
            for connections in (1, _CONNECTIONS)
        )
        in_turns(busy, warm_up)
        # No server sees a query twice, so no cache of whole queries could help it.
        alone = in_turns(single, queries[:QUERIES])
        bursts = {name: lambda part, own=own: [Timed(timing.seconds_of(own, part))] for name, own in busy.items()}
        spent = in_turns(bursts, queries[QUERIES:], _QUERIES_A_BURST)
    rates = {name: QUERIES / sum(one.seconds for one in own) for name, own in spent.items()}
    rows = [[name, f"{mean_ms(own):.2f}", *median_and_tail(own), round(rates[name])] for name, own in alone.items()]
    print_table(["over HTTP", "mean ms", "median ms", "p99 ms", f"requests a second, {_CONNECTIONS} at once"], rows)
    return alone, rates
