"""The peers' answers on the help centres: python -m benchmarks.speed.peer_quality DATA OUT"""

import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.peers import PEERS
from benchmarks.speed.processes import Contestant
from benchmarks.speed.timing import Timed
from benchmarks.tasks import print_table
from faqmatch.entries import Entry
from faqmatch.training.defaults.tasks import Example, Task, listed

_FIELDS = ("id", "questions", "answer")
_INDEXED = {"questions": False, "questions and answers": True}


def quality(timed: Sequence[Timed], queries: Sequence[Example]) -> tuple[float, float]:
    """Return top-1 and coverage at 90% precision, in percent of the queries that have a right entry."""
    by_score = sorted(zip(timed, queries, strict=True), key=lambda pair: -pair[0].score)
    right = np.cumsum([one.id in query.ids for one, query in by_score])
    covered = right[right >= 0.9 * np.arange(1, len(right) + 1)].max(initial=0)
    answerable = sum(bool(query.ids) for query in queries)
    return 100 * right[-1] / answerable, 100 * covered / answerable


def json_file(name: str, entries: Sequence[Entry], out: Path) -> Path:
    """Only the fields that every system and every release reads are written."""
    out.mkdir(parents=True, exist_ok=True)
    file, listing = out / f"{name}.json", [{field: getattr(one, field) for field in _FIELDS} for one in entries]
    file.write_text(json.dumps({"entries": listing}))
    return file


def _scores(peer: Contestant, tasks: Sequence[Task], with_answers: bool, out: Path) -> list[str]:
    figures = []
    for task in tasks:
        peer.index(json_file(task.name, task.entries, out), with_answers=with_answers)
        figures.append(quality(peer.ask([one.query for one in task.queries]), task.queries))
    return [f"{top_1:.1f} / {coverage:.1f}" for top_1, coverage in (*figures, np.mean(figures, axis=0))]


def _rows(names: Sequence[str], indexed: Sequence[str], tasks: Sequence[Task], out: Path) -> Iterator[list[str]]:
    for name in names:
        with Contestant(name) as peer:
            yield from ([name, texts, *_scores(peer, tasks, _INDEXED[texts], out)] for texts in indexed)


if __name__ == "__main__":
    parser = ArgumentParser(description="The peers' top-1 and coverage at 90 percent precision.")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--indexed", nargs="+", choices=_INDEXED, default=_INDEXED)
    parser.add_argument("--tasks", default="help", help="a list in DATA/faq (default: %(default)s)")
    given = parser.parse_args()
    chosen = listed(given.data, given.tasks)
    header = ["top-1 / coverage", "indexing", *(task.name for task in chosen), "mean"]
    print_table(header, _rows(given.peers, given.indexed, chosen, given.out))
