"""Fit the weights of the ranking, the confidence and the verifier, and write them to weights.json.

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

from benchmarks.remembering import remembering_encoder
from benchmarks.tasks import Task, listed, real_files, with_entries, with_queries
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER, KbSettings
from faqmatch.matching.confidence import scope_features, verifier_features
from faqmatch.matching.features import features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import distinct_answers
from faqmatch.matching.retrieve import retrieve
from faqmatch.matching.verify import with_verifier
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import SCOPE_FEATURES, SIGNALS, VERIFIER_FEATURES, WEIGHTS_FILE, Weights, weights_for

ANSWERS = 12  # This many are kept for each query. Those further down have no chance.
QUERIES, REDUCED_QUERIES = 500, 250
RANK_SHRINKAGE, SCOPE_SHRINKAGE = 5e-4, 1e-4
NO_ENTRY_SHARE = 0.2
MODEL_LABELLED_WEIGHT = 0.3


class Sample(NamedTuple):
    """One task's queries. The first four arrays have a row for each query and a column for each answer."""

    task: Task
    signals: np.ndarray
    scope: np.ndarray
    right: np.ndarray
    present: np.ndarray
    verifier: np.ndarray  # These are the features of the first answer, or zeros where the verifier did not run.
    is_whole: np.ndarray
    is_answerable: np.ndarray


def training_tasks(data: Path, encoder: str) -> list[Task]:
    tasks = {task.name: task for name in ("real", "near", "suite") for task in listed(data, name)}
    tasks["thinned"] = _thinned(tasks["clinc150-10"])
    if encoder == MULTILINGUAL_ENCODER:
        english = ("vira_en", "covid", "stackfaq", "qqp_near", "banking77-1", "clinc150-1", "sofmattress")
        return [*map(tasks.get, english), *listed(data, "languages"), *real_files(data)]
    return [*tasks.values(), *real_files(data)]


def samples(data: Path, encoder: str) -> list[Sample]:
    """The verifier's weights serve every encoder, and are fitted with the English default."""
    settings = KbSettings(encoder=encoder, verifier="local" if encoder == ENGLISH_ENCODER else None)
    tasks = tqdm(training_tasks(data, encoder), "Gathering", leave=False, disable=None)
    return [_sample([with_queries(task, QUERIES), *_reduced(task)], settings) for task in tasks]


def _thinned(task: Task) -> Task:
    """Real knowledge bases have one phrasing for some entries, and several for others."""
    sizes = random.Random(0).choices([1, 1, 2, 2, 3, 4, 10], k=len(task.entries))
    entries = [replace(one, questions=one.questions[:size]) for one, size in zip(task.entries, sizes, strict=True)]
    return task._replace(entries=entries)


def _reduced(task: Task) -> Iterator[Task]:
    """The task with entries removed, which shows what a query with no right entry looks like, and a small KB."""
    if task.kinds or task.name.endswith("_near"):
        return
    task = with_queries(task, QUERIES)
    yield with_queries(with_entries(task, len(task.entries) * 3 // 4, seed=0), REDUCED_QUERIES)
    for seed, size in enumerate([1, 3, 10, 20] * 2):
        small = with_entries(task, min(size, len(task.entries)), seed)
        answerable = [query for query in small.queries if query.ids][:10]
        others = random.Random(seed).sample([query for query in small.queries if not query.ids], len(answerable))
        yield small._replace(queries=answerable + others)


def _sample(tasks: Sequence[Task], settings: KbSettings) -> Sample:
    """The first task is the whole one."""
    is_answerable = np.array([bool(query.ids) for task in tasks for query in task.queries])
    count = len(is_answerable)
    sample = Sample(
        tasks[0],
        *(np.zeros((count, ANSWERS, len(names))) for names in (SIGNALS, SCOPE_FEATURES)),
        *np.zeros((2, count, ANSWERS), dtype=bool),
        np.zeros((count, len(VERIFIER_FEATURES))),
        np.arange(count) < len(tasks[0].queries),
        is_answerable,
    )
    queries = ((snapshot, query) for task in tasks for snapshot in [task.snapshot(settings)] for query in task.queries)
    for row, (snapshot, labelled) in enumerate(queries):
        _record(sample, row, snapshot, labelled.query, labelled.ids)
    return sample


def _record(sample: Sample, row: int, snapshot: Snapshot, text: str, ids: Sequence[str]) -> None:
    query = read_query(snapshot, text)
    features = features_of(snapshot, query, retrieve(snapshot, query, snapshot.enabled))
    entries = distinct_answers(
        with_verifier(snapshot, query, ranker_of(snapshot.settings).rank(snapshot, features)), ANSWERS
    )
    for column, entry in enumerate(entries):
        sample.signals[row, column] = features.signals[:, entry.position]
        sample.scope[row, column] = scope_features(snapshot, entry)
        sample.right[row, column] = snapshot.entry_id(entry.slot) in ids
        sample.present[row, column] = True
    if entries[0].inference and not entries[0].objection:
        sample.verifier[row] = verifier_features(snapshot, entries[0], scope=0)


def fit(given: Sequence[Sample], start: Weights, signals: Sequence[str] = SIGNALS) -> Weights:
    """A family weighs as much as the square root of its tasks, however many queries it has."""
    tasks = Counter(one.task.family for one in given)
    shares = (tasks[one.task.family] ** -0.5 * (MODEL_LABELLED_WEIGHT if one.task.kinds else 1) for one in given)
    weight = np.concatenate([_balanced(one) * share for one, share in zip(given, shares, strict=True)])
    table, scope, right, present, verifier, is_whole = (
        np.concatenate(one) for one in list(zip(*given, strict=True))[1:7]
    )
    table = table * np.isin(SIGNALS, signals)
    scope = scope * [name in signals or name not in SIGNALS for name in SCOPE_FEATURES]

    ranks = is_whole & right.any(axis=1)
    rank = _fit_rank(table[ranks], right[ranks], present[ranks], weight[ranks])
    scores = np.where(present, table @ rank, -1e3)
    leaders = np.arange(len(scores)), scores.argmax(axis=1)
    behind = scores - scores[leaders][:, None]
    factor, of_scope = _fit_confidence(scope[leaders], behind, right[leaders], weight)
    fitted = replace(start, rank=rank * factor, scope=of_scope, fitted=True)

    read = verifier.any(axis=1) & (leaders[1] == 0)
    if not read.any():
        return fitted
    verifier[:, VERIFIER_FEATURES.index("scope")] = scope[:, 0] @ of_scope
    _, of_verifier = _fit_confidence(verifier[read], factor * behind[read], right[read, 0], weight[read], (1, 1))
    return replace(fitted, verifier=of_verifier)


def _balanced(sample: Sample) -> np.ndarray:
    """No-entry queries get the same share in every task, or the features would learn to tell the data sets apart."""
    has_entry = sample.is_answerable
    return np.where(has_entry, (1 - NO_ENTRY_SHARE) / has_entry.sum(), NO_ENTRY_SHARE / (~has_entry).sum())


def _fit_rank(table: np.ndarray, right: np.ndarray, present: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Softmax loss, on the queries that have a right entry. No signal may count against an entry."""
    weight = weight / weight.sum()

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(np.where(present, table @ fitted, -np.inf), axis=1)
        won = (shares * right).sum(axis=1, keepdims=True)
        slope = np.tensordot((shares - shares * right / won) * weight[:, None], table)
        return -weight @ np.log(won[:, 0]) + RANK_SHRINKAGE * fitted @ fitted / 2, slope + RANK_SHRINKAGE * fitted

    return minimize(loss, np.zeros(len(SIGNALS)), jac=True, bounds=[(0, None)] * len(SIGNALS)).x


def _fit_confidence(
    table: np.ndarray, behind: np.ndarray, right: np.ndarray, weight: np.ndarray, factors: tuple[float, float] = (0, 9)
) -> tuple[float, np.ndarray]:
    """Log loss of the leader's confidence. A factor on the scores, within `factors`, undoes their shrinkage."""
    weight = weight / weight.sum()

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds, own = np.exp(fitted[0] * behind), fitted[1:]
        in_scope, total = expit(table @ own), odds.sum(axis=1)
        confidence = (in_scope / total).clip(1e-9, 1 - 1e-9)
        error = -weight @ np.log(np.where(right, confidence, 1 - confidence)) + SCOPE_SHRINKAGE * own @ own / 2
        excess = weight * (confidence - right) / (1 - confidence)
        of_factor = -excess @ ((odds * behind).sum(axis=1) / total)
        return error, np.array([of_factor, *((excess * (1 - in_scope)) @ table + SCOPE_SHRINKAGE * own)])

    columns = table.shape[1]
    best = minimize(loss, np.array([1.0] + [0.0] * columns), jac=True, bounds=[factors] + [(None, None)] * columns).x
    return best[0], best[1:]


def write(encoder: str, weights: Weights) -> None:
    def named(names: Sequence[str], values: np.ndarray) -> dict[str, float]:
        return dict(zip(names, values.round(2).tolist(), strict=True))

    shipped = json.loads(WEIGHTS_FILE.read_bytes())
    own = {"rank": named(SIGNALS, weights.rank), "scope": named(SCOPE_FEATURES, weights.scope)}
    shipped["encoders"][encoder] = {"cosine_floor": weights.cosine_floor, **own}
    if encoder == ENGLISH_ENCODER:
        shipped["verifier"] = named(VERIFIER_FEATURES, weights.verifier)
    Path(str(WEIGHTS_FILE)).write_text(json.dumps(shipped, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[2:] or (ENGLISH_ENCODER, SMALL_ENCODER, MULTILINGUAL_ENCODER):
        write(name, fit(samples(Path(sys.argv[1]), name), weights_for(remembering_encoder(name))))
