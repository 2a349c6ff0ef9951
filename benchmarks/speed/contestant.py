"""One system in a process of its own: python -m benchmarks.speed.contestant NAME

Each line on stdin is a JSON command, and gets a line of JSON back. {"index": FILE, "threads": 1, "answers": false}
gets the seconds that indexing took. {"ask": [QUERY, ...]} gets each query's seconds, best id, score, and whether the
verifier ran.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.speed.peers import ALL_PEERS, MODEL, Ask, rows_of

FASTEST = "faqmatch, MiniLM, no verifier"
DEFAULT = "faqmatch, default settings"
ON_ONE_CORE = "faqmatch, default settings, one core"
SETTINGS = {
    FASTEST: {"encoder": MODEL, "verifier": None},
    "faqmatch, no verifier": {"verifier": None},
    ON_ONE_CORE: {},
    DEFAULT: {},
}

_verifier_calls: list[None] = []


def faqmatch(settings: dict[str, Any], kb: Path) -> Ask:
    from faqmatch import Matcher

    matcher = Matcher.from_file(kb, **settings)

    def ask(query: str) -> tuple[str, float]:
        best = matcher.match(query).candidates[0]
        return best.id, best.confidence

    return ask


def _count_verifier_calls() -> None:
    from faqmatch_index.models import CrossEncoder

    def counted(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments, **named: _verifier_calls.append(None) or method(*arguments, **named)

    for name, method in list(vars(CrossEncoder).items()):
        if name.startswith("logit"):
            setattr(CrossEncoder, name, counted(method))


def _index(name: str, kb: Path, threads: int, with_answers: bool) -> Ask:
    if name in ALL_PEERS:
        import torch

        torch.set_num_threads(threads)
        return ALL_PEERS[name](rows_of(kb, with_answers))
    return faqmatch(SETTINGS[name], kb)


def _timed(ask: Ask, query: str) -> tuple[float, str | None, float, bool]:
    _verifier_calls.clear()
    started = perf_counter()
    found = ask(query)
    return perf_counter() - started, *found, bool(_verifier_calls)


def main(name: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # Some libraries print.
    if name in SETTINGS:
        _count_verifier_calls()
    if name == ON_ONE_CORE:
        from faqmatch_index.models import give_up_threads

        give_up_threads()
    for command in map(json.loads, sys.stdin):
        if "index" in command:
            started = perf_counter()
            ask = _index(name, Path(command["index"]), command["threads"], command["answers"])
            print(perf_counter() - started, file=replies, flush=True)
        else:
            print(json.dumps([_timed(ask, query) for query in command["ask"]]), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
