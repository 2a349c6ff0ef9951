"""Fit the weights of the ranking and the confidence, and write them to weights.json.

python -m benchmarks.refit DATA [ENCODER ...]
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from tqdm import tqdm

from benchmarks.tasks import Task, suite, with_entries, with_queries
from faqmatch.kb_settings import ENGLISH_ENCODER, KbSettings
from faqmatch.matching.evidence import weigh
from faqmatch.matching.query import read_query
from faqmatch.matching.ranking import cues, ranked
from faqmatch.matching.shortlist import shortlist
from faqmatch.matching.weights import CUES, SIGNALS, WEIGHTS_FILE, Weights
from faqmatch.soft_cardinality.corpus import computed_rows

ANSWERS = 12  # kept for each query; those further down have no chance
QUERIES = 2_000
RANK_SHRINKAGE, SCOPE_SHRINKAGE = 1e-3, 1e-4
REDUCED_SAY = 0.4  # more makes the confidence more wary of queries that no entry fits


class Sample(NamedTuple):
    """The evidence for one task's queries: a row a query, and a column an answer."""

    family: str
    is_whole: bool
    signals: np.ndarray
    cues: np.ndarray
    right: np.ndarray
    present: np.ndarray


def samples(data: Path, encoder: str = ENGLISH_ENCODER) -> list[Sample]:
    """Each task as it is, and with entries removed, which shows what a query with no right entry looks like."""
    tasks = [with_queries(task, QUERIES) for task in suite(data)]
    tasks += [_thinned(task) for task in suite(data, "dev") if task.name.endswith("-10")]
    settings, found = KbSettings(encoder=encoder), []
    for task in tqdm(tasks, "Gathering evidence", leave=False, disable=None):
        found.append(_sample([task], settings, is_whole=True))
        found.append(_sample(list(_reduced(task)), settings, is_whole=False))
    return found


def _thinned(task: Task) -> Task:
    """Real knowledge bases have one phrasing for some entries, and several for others."""
    sizes = random.Random(0).choices([1, 1, 2, 2, 3, 4, 10], k=len(task.entries))
    entries = [replace(one, questions=one.questions[:size]) for one, size in zip(task.entries, sizes, strict=True)]
    return with_queries(task._replace(entries=entries), QUERIES)


def _reduced(task: Task) -> Iterator[Task]:
    yield with_queries(with_entries(task, len(task.entries) * 3 // 4, seed=0), 600)
    for seed, size in enumerate([1, 3, 10, 20] * 4):
        small = with_entries(task, min(size, len(task.entries)), seed)
        answerable = [query for query in small.queries if query.ids][:20]
        others = random.Random(seed).sample([query for query in small.queries if not query.ids], len(answerable))
        yield small._replace(queries=answerable + others)


def _sample(tasks: Sequence[Task], settings: KbSettings, *, is_whole: bool) -> Sample:
    shape = (sum(len(task.queries) for task in tasks), ANSWERS)
    arrays = np.zeros((*shape, len(SIGNALS))), np.zeros((*shape, len(CUES))), *np.zeros((2, *shape), dtype=bool)
    sample, row = Sample(tasks[0].family, is_whole, *arrays), 0
    for task in tasks:
        snapshot = task.snapshot(settings)
        snapshot = replace(snapshot, weights=replace(snapshot.weights, rank=np.ones(len(SIGNALS)), cosine_floor=0))
        for labelled in task.queries:
            query = read_query(snapshot, labelled.query)
            evidence = weigh(snapshot, query, shortlist(snapshot, query, None), computed_rows)
            best_of_answer = {}
            for contender in ranked(snapshot, evidence):
                best_of_answer.setdefault(contender.answer, contender)
            for column, contender in enumerate(list(best_of_answer.values())[:ANSWERS]):
                sample.signals[row, column] = evidence.signals[:, contender.place]
                sample.cues[row, column] = cues(snapshot, contender)
                sample.right[row, column] = snapshot.roster.entries[contender.slot].id in labelled.ids
                sample.present[row, column] = True
            row += 1
    return sample


def fit(given: Sequence[Sample], signals: Sequence[str] = SIGNALS) -> Weights:
    """A family has as much say as the square root of its tasks, however many queries it has."""
    tasks = Counter(sample.family for sample in given)
    say = np.concatenate([np.full(len(one.right), tasks[one.family] ** -0.5 / len(one.right)) for one in given])
    is_whole = np.concatenate([np.full(len(one.right), one.is_whole) for one in given])
    say *= np.where(is_whole, 1, REDUCED_SAY)
    table, all_cues, right, present = (np.concatenate([one[field] for one in given]) for field in range(2, 6))
    table = table * np.isin(SIGNALS, signals)

    ranks = is_whole & right.any(axis=1)
    rank = _fit_rank(table[ranks], right[ranks], present[ranks], say[ranks] / say[ranks].sum())
    shares = softmax(np.where(present, table @ rank, -np.inf), axis=1)
    leaders = np.arange(len(shares)), shares.argmax(axis=1)
    return Weights(rank, _fit_scope(all_cues[leaders], shares[leaders], right[leaders], say / say.sum()))


def _fit_rank(table: np.ndarray, right: np.ndarray, present: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Softmax loss, on the queries that have a right entry."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(np.where(present, table @ weights, -np.inf), axis=1)
        won = (shares * right).sum(axis=1, keepdims=True)
        slope = np.tensordot((shares - shares * right / won) * say[:, None], table)
        return -say @ np.log(won[:, 0]) + RANK_SHRINKAGE * weights @ weights / 2, slope + RANK_SHRINKAGE * weights

    return minimize(loss, np.zeros(len(SIGNALS)), jac=True).x


def _fit_scope(table: np.ndarray, shares: np.ndarray, right: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Log loss of the leader's confidence: its share, times the chance that any entry fits."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        in_scope = expit(table @ weights)
        confidence = (in_scope * shares).clip(1e-9, 1 - 1e-9)
        slope = (say * (confidence - right) / (1 - confidence) * (1 - in_scope)) @ table
        error = -say @ np.log(np.where(right, confidence, 1 - confidence))
        return error + SCOPE_SHRINKAGE * weights @ weights / 2, slope + SCOPE_SHRINKAGE * weights

    return minimize(loss, np.zeros(len(CUES)), jac=True).x


def main(data: Path, encoders: Sequence[str]) -> None:
    shipped = json.loads(WEIGHTS_FILE.read_bytes())
    for encoder in encoders or list(shipped):
        shipped[encoder] = fit(samples(data, encoder)).named()
        print(encoder, json.dumps(shipped[encoder]))
    Path(str(WEIGHTS_FILE)).write_text(json.dumps(shipped, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
