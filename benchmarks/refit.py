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
from faqmatch.matching.features import features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.rank import BlendRanker, scope_features
from faqmatch.matching.retrieve import retrieve
from faqmatch.weights import SCOPE_FEATURES, SIGNALS, WEIGHTS_FILE, Weights

ANSWERS = 12  # kept for each query; those further down have no chance
QUERIES = 2_000
RANK_SHRINKAGE, SCOPE_SHRINKAGE = 1e-3, 1e-4
NO_ENTRY_SHARE = 0.2


class Sample(NamedTuple):
    """The evidence for one task's queries: a row a query, and a column an answer."""

    family: str
    signals: np.ndarray
    cues: np.ndarray
    right: np.ndarray
    present: np.ndarray
    is_whole: np.ndarray  # by query, like the next
    is_answerable: np.ndarray


def samples(data: Path, encoder: str = ENGLISH_ENCODER) -> list[Sample]:
    """Each task as it is, and with entries removed, which shows what a query with no right entry looks like."""
    tasks = [with_queries(task, QUERIES) for task in suite(data)]
    tasks += [_thinned(task) for task in suite(data, "dev") if task.name.endswith("-10")]
    settings = KbSettings(encoder=encoder)
    return [_sample([task, *_reduced(task)], settings) for task in tqdm(tasks, "Gathering", leave=False, disable=None)]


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


def _sample(tasks: Sequence[Task], settings: KbSettings) -> Sample:
    """The first task is the whole one."""
    shape = (sum(len(task.queries) for task in tasks), ANSWERS)
    arrays = (
        np.zeros((*shape, len(SIGNALS))),
        np.zeros((*shape, len(SCOPE_FEATURES))),
        *np.zeros((2, *shape), dtype=bool),
    )
    is_answerable = np.array([bool(query.ids) for task in tasks for query in task.queries])
    sample, row = Sample(tasks[0].family, *arrays, np.arange(shape[0]) < len(tasks[0].queries), is_answerable), 0
    for task in tasks:
        snapshot = task.snapshot(settings)
        snapshot = replace(snapshot, weights=replace(snapshot.weights, rank=np.ones(len(SIGNALS)), cosine_floor=0))
        for labelled in task.queries:
            query = read_query(snapshot, labelled.query)
            evidence = features_of(snapshot, query, retrieve(snapshot, query, snapshot.enabled))
            best_of_answer = {}
            for contender in BlendRanker().rank(snapshot, evidence):
                best_of_answer.setdefault(contender.answer, contender)
            for column, contender in enumerate(list(best_of_answer.values())[:ANSWERS]):
                sample.signals[row, column] = evidence.signals[:, contender.position]
                sample.cues[row, column] = scope_features(snapshot, contender)
                sample.right[row, column] = snapshot.entry_id(contender.slot) in labelled.ids
                sample.present[row, column] = True
            row += 1
    return sample


def fit(given: Sequence[Sample], signals: Sequence[str] = SIGNALS) -> Weights:
    """A family has as much say as the square root of its tasks, however many queries it has."""
    tasks = Counter(sample.family for sample in given)
    say = np.concatenate([_balanced(one.is_answerable) * tasks[one.family] ** -0.5 for one in given])
    table, all_cues, right, present, is_whole = (np.concatenate([one[field] for one in given]) for field in range(1, 6))
    table = table * np.isin(SIGNALS, signals)
    all_cues = all_cues * [name in signals or name not in SIGNALS for name in SCOPE_FEATURES]

    ranks = is_whole & right.any(axis=1)
    rank = _fit_rank(table[ranks], right[ranks], present[ranks], say[ranks] / say[ranks].sum())
    scores = np.where(present, table @ rank, -1e3)
    leaders = np.arange(len(scores)), scores.argmax(axis=1)
    fitted = _fit_scope(all_cues[leaders], scores - scores[leaders][:, None], right[leaders], say / say.sum())
    return Weights(rank * fitted[0], fitted[1:])


def _balanced(is_answerable: np.ndarray) -> np.ndarray:
    """No-entry queries get the same share in every task, or the cues would learn to tell the data sets apart."""
    return np.where(is_answerable, (1 - NO_ENTRY_SHARE) / is_answerable.sum(), NO_ENTRY_SHARE / (~is_answerable).sum())


def _fit_rank(table: np.ndarray, right: np.ndarray, present: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Softmax loss, on the queries that have a right entry."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(np.where(present, table @ weights, -np.inf), axis=1)
        won = (shares * right).sum(axis=1, keepdims=True)
        slope = np.tensordot((shares - shares * right / won) * say[:, None], table)
        return -say @ np.log(won[:, 0]) + RANK_SHRINKAGE * weights @ weights / 2, slope + RANK_SHRINKAGE * weights

    return minimize(loss, np.zeros(len(SIGNALS)), jac=True).x


def _fit_scope(table: np.ndarray, behind: np.ndarray, right: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Log loss of the leader's confidence. First comes a factor on the scores, which undoes their shrinkage."""

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds, weights = np.exp(fitted[0] * behind), fitted[1:]
        in_scope, total = expit(table @ weights), odds.sum(axis=1)
        confidence = (in_scope / total).clip(1e-9, 1 - 1e-9)
        error = -say @ np.log(np.where(right, confidence, 1 - confidence)) + SCOPE_SHRINKAGE * weights @ weights / 2
        excess = say * (confidence - right) / (1 - confidence)
        of_factor = -excess @ ((odds * behind).sum(axis=1) / total)
        return error, np.array([of_factor, *((excess * (1 - in_scope)) @ table + SCOPE_SHRINKAGE * weights)])

    return minimize(loss, np.array([1.0] + [0.0] * len(SCOPE_FEATURES)), jac=True).x


def main(data: Path, encoders: Sequence[str]) -> None:
    shipped = json.loads(WEIGHTS_FILE.read_bytes())
    for encoder in encoders or list(shipped):
        shipped[encoder] = fit(samples(data, encoder)).named()
        print(encoder, json.dumps(shipped[encoder]))
    Path(str(WEIGHTS_FILE)).write_text(json.dumps(shipped, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
