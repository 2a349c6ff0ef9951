"""The time of each feature, on a small and a large knowledge base: python -m benchmarks.speed.features DATA OUT"""

import shutil
import subprocess
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import sleep
from typing import Any

import psutil
from tests.servers import FAQMATCH, Faqmatch

from benchmarks.speed import large_kb
from benchmarks.speed.scale import LARGE
from benchmarks.speed.timing import banking_queries, seconds_of
from benchmarks.syncing import cpu_seconds
from benchmarks.tasks import print_table
from faqmatch.entries import Entry
from faqmatch.formats import write_file

_KB = "/kbs/default"
_ENTRIES_AN_ARTICLE, _ENTRIES_A_QUERY, _ENTRIES_A_VARIANT = 20, 5, 10
_TEST_QUESTIONS = 20
_BATCH = 50
_SMALL = 200

Step = tuple[str, Callable[[], object]]


def entries_of(data: Path, count: int) -> list[Entry]:
    """Most have a short answer. Some are articles, and some have a variant for another audience."""
    short = [entry for entry in large_kb.of_size(data, LARGE) if len(entry.questions) <= 2][:count]
    variants = [
        replace(entry, id=f"{entry.id}-uk", answer=f"{entry.answer} in the UK", metadata={"country": ["uk"]})
        for entry in short[::_ENTRIES_A_VARIANT]
    ]
    return [*large_kb.with_long_answers(data, count // _ENTRIES_AN_ARTICLE), *variants, *short][:count]


def steps(server: Faqmatch, entries: Sequence[Entry], queries: Sequence[str], folder: Path) -> Iterator[Step]:
    """What runs between two steps is not timed."""

    def call(method: str, path: str, **named: Any) -> Any:
        return server.client.request(method, path, timeout=3_600, **named).raise_for_status()

    def upload(listed: Sequence[Entry], **params: object) -> Callable[[], object]:
        return partial(
            call, "POST", f"{_KB}/import", files={"file": ("kb.json", write_file(listed, "json"))}, params=params
        )

    def ask(query: str, **fields: object) -> Callable[[], object]:
        return partial(call, "POST", "/match", json={"query": query, **fields})

    yield "import", upload(entries)
    yield "the same file again", upload(entries)
    yield "a match", ask(queries[0])
    yield "a match with a new filter", ask(entries[-1].title[:-2], filters={"country": "uk"}, include_untagged=True)
    yield "a message of 2,000 characters", ask(entries[0].answer[:2_000])
    yield "a message of 20,000 characters", ask(" ".join(entry.answer for entry in entries[:10])[:20_000])
    yield "a message of five questions", ask(" ".join(f"{query.rstrip('?.')}?" for query in queries[1:6]))
    yield "Health", partial(call, "GET", f"{_KB}/health")
    body = {"questions": [f"{entries[0].title} In detail?"], "answer": entries[0].answer}
    yield "an edit", partial(call, "PUT", f"{_KB}/entries/{entries[0].id}", json=body)
    yield "Health after the edit", partial(call, "GET", f"{_KB}/health")
    yield "a search of the entries", partial(call, "GET", f"{_KB}/entries", params={"search": "money"})

    tests = [{"query": f"tell me {one.title}", "ids": [one.id]} for one in entries[-_TEST_QUESTIONS:]]
    call("POST", f"{_KB}/queries", json={"queries": tests})
    reworded = [replace(one, answer=f"{one.answer} Now.") for one in entries[:10]]
    yield f"a preview of 10 changes, with {len(tests)} test questions", upload([*reworded, *entries[10:]], dry_run=True)
    yield "an evaluation of those questions", partial(call, "POST", f"{_KB}/evaluate", json={})

    call("PATCH", _KB, json={"keep_queries": True, "verifier": None})
    asked = queries[6 : 6 + len(entries) // _ENTRIES_A_QUERY]
    for start in range(0, len(asked), _BATCH):
        call("POST", "/match/batch", json={"queries": asked[start : start + _BATCH], "threshold": 1})
    call("PATCH", _KB, json={"verifier": "local"})
    sleep(2)  # The queries are written in the background.
    yield "the first read of the inbox, with a query for five entries", partial(call, "GET", f"{_KB}/inbox")
    for path in ("inbox", "report", "review", "revisions", "audiences", "export?format=json", "export?format=csv"):
        yield f"`GET {path}`", partial(call, "GET", f"{_KB}/{path}")
    yield "`GET /audit`", partial(call, "GET", "/audit")
    yield "a rollback", partial(call, "POST", f"{_KB}/rollback", json={"revision": 1})

    def command(*arguments: object) -> Callable[[], object]:
        return partial(subprocess.run, [*FAQMATCH, *map(str, arguments)], check=True, capture_output=True)

    yield "`faqmatch --help`", command("--help")
    yield "`faqmatch backup`", command("backup", folder / "backup.gz", "--data-dir", folder / "served")
    yield "`faqmatch restore`", command("restore", folder / "backup.gz", "--data-dir", folder / "restored")


def timed(data: Path, folder: Path, count: int) -> dict[str, list[str]]:
    """Each step's milliseconds, by the clock and in CPU time. That counts the server and the commands too."""
    shutil.rmtree(folder, ignore_errors=True)
    entries, queries, times = entries_of(data, count), [one.query for one in banking_queries(data)], {}
    with Faqmatch(data_dir=folder / "served") as server:
        for name, step in steps(server, entries, queries, folder):
            before = cpu_seconds(psutil.Process())
            seconds = seconds_of(step), cpu_seconds(psutil.Process()) - before
            times[name] = [f"{1000 * one:,.0f}" for one in seconds]
    return times


if __name__ == "__main__":
    parser = ArgumentParser(description="Times each feature once.")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--entries", type=int, nargs="+", default=[_SMALL, 10_000])
    given = parser.parse_args()
    sizes = {count: timed(given.data, given.out / f"features-{count}", count) for count in given.entries}
    header = [f"{count:,} entries, {kind} ms" for count in sizes for kind in ("wall", "CPU")]
    names = next(iter(sizes.values()))
    print_table(["", *header], ([name, *(one for own in sizes.values() for one in own[name])] for name in names))
