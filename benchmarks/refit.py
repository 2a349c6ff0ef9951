"""Fit the weights of the ranking, the confidence and the verifier, and write them to weights.json.

python -m benchmarks.refit DATA [ENCODER ...]
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from tqdm import tqdm

from benchmarks.probe import fit_probe
from benchmarks.remembering import remembering_encoder
from benchmarks.tasks import Task, listed, real_files, with_entries, with_queries
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, KbSettings
from faqmatch.matching.confidence import scope_features, verifier_features
from faqmatch.matching.features import features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import distinct_answers
from faqmatch.matching.retrieve import retrieve
from faqmatch.matching.verify import with_verifier
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import PROBE_FILE, SIGNALS, WEIGHTS_FILE, Named, Weights, weights_for

QUESTION = (
    "constant", "vote", "coverage", "summary", "rivals", "tightness", "few_phrasings", "few_entries", "unknown_words",
)  # fmt: skip
# The fit starts from these weights. From zeros, it may never find a use for the second way to fit.
DETAIL = {"constant": -2.0, "passage_lead": 2.0, "passage_coverage": 2.0, "passage_only": 2.0}

ANSWERS = 16  # This many are kept for each query. Those further down have no chance.
QUERIES, REDUCED_QUERIES = 400, 250
RANK_SHRINKAGE, SCOPE_SHRINKAGE = 1e-3, 1e-4
NO_ENTRY_SHARE, NEAR_MISS_SHARE = 0.2, 0.3
MODEL_LABELLED_WEIGHT = 0.2


class Rows(NamedTuple):
    """A row for each query. The first six arrays also have a column for each answer."""

    signals: np.ndarray
    question: np.ndarray
    detail: np.ndarray
    has_passages: np.ndarray
    right: np.ndarray
    present: np.ndarray
    verifier: np.ndarray  # It holds the first answer's features by name, or None where the verifier did not read it.
    is_whole: np.ndarray  # No entries were removed from the query's knowledge base.
    is_answerable: np.ndarray


class Sample(NamedTuple):
    task: Task
    rows: Rows


def training_tasks(data: Path, encoder: str) -> list[Task]:
    tasks = {task.name: task for name in ("real", "near", "suite") for task in listed(data, name)}
    tasks["thinned"] = _thinned(tasks["clinc150-10"])
    if encoder == MULTILINGUAL_ENCODER:
        english = ("covid", "stackfaq", "banking77-1", "clinc150-1", "sofmattress")
        # In covid_de, several bodies answer the same question and one is labelled, so right answers count as wrong.
        others = [task for task in listed(data, "languages") if task.name != "covid_de"]
        return [*(tasks[name] for name in english), *others, *real_files(data)]
    return [*tasks.values(), *real_files(data)]


def samples(data: Path, encoder: str) -> list[Sample]:
    """The verifier's weights serve every encoder, and are fitted with the English default.

    A task is read with a probe that has not seen its family, or the fit would trust the probe too much.
    """
    settings = KbSettings(encoder=encoder, verifier="local" if encoder == ENGLISH_ENCODER else None)
    return [
        Sample(task, _rows([with_queries(task, QUERIES), *_reduced(task)], settings, fit_probe(data, task.family)))
        for task in tqdm(training_tasks(data, encoder), "Gathering", leave=False, disable=None)
    ]


def _is_near(task: Task) -> bool:
    return task.name.endswith("_near")


def _thinned(task: Task) -> Task:
    """Real knowledge bases have one phrasing for some entries, and several for others."""
    sizes = random.Random(0).choices([1, 1, 2, 2, 3, 4, 10], k=len(task.entries))
    entries = [replace(one, questions=one.questions[:size]) for one, size in zip(task.entries, sizes, strict=True)]
    return task._replace(entries=entries)


def _reduced(task: Task) -> Iterator[Task]:
    """The task with entries removed, which shows what a query with no right entry looks like, and a small KB."""
    if task.kinds or _is_near(task):
        return
    task = with_queries(task, QUERIES)
    yield with_queries(with_entries(task, len(task.entries) * 3 // 4, seed=0), REDUCED_QUERIES)
    for seed, size in enumerate([1, 3, 10, 20] * 2):
        small = with_entries(task, min(size, len(task.entries)), seed)
        answerable = [query for query in small.queries if query.ids][:10]
        others = random.Random(seed).sample([query for query in small.queries if not query.ids], len(answerable))
        yield small._replace(queries=answerable + others)


def _rows(tasks: Sequence[Task], settings: KbSettings, probe: Sequence[float]) -> Rows:
    """The first task is the whole one."""
    is_answerable = np.array([bool(query.ids) for task in tasks for query in task.queries])
    count = len(is_answerable)
    rows = Rows(
        *(np.zeros((count, ANSWERS, len(names))) for names in (SIGNALS, QUESTION, DETAIL)),
        *np.zeros((3, count, ANSWERS), dtype=bool),
        np.full(count, None),
        np.arange(count) < len(tasks[0].queries),
        is_answerable,
    )
    snapshots = (
        replace(one, weights=replace(one.weights, probe=probe)) for task in tasks for one in [task.snapshot(settings)]
    )
    queries = ((snapshot, query) for task, snapshot in zip(tasks, snapshots, strict=True) for query in task.queries)
    for row, (snapshot, labelled) in enumerate(queries):
        _record(rows, row, snapshot, labelled.query, labelled.ids)
    return rows


def _record(rows: Rows, row: int, snapshot: Snapshot, text: str, ids: Sequence[str]) -> None:
    query = read_query(snapshot, text)
    features = features_of(snapshot, query, retrieve(snapshot, query, snapshot.enabled))
    entries = distinct_answers(ranker_of(snapshot.settings).rank(snapshot, features), ANSWERS)
    for column, entry in enumerate(entries):
        named = scope_features(snapshot, [entry, *entries])
        for table, names in ((rows.signals, SIGNALS), (rows.question, QUESTION), (rows.detail, DETAIL)):
            table[row, column] = [named[name] for name in names]
        rows.has_passages[row, column] = entry.passage >= 0
        rows.right[row, column] = snapshot.entry_id(entry.slot) in ids
        rows.present[row, column] = True
    (leader,) = (one for one in with_verifier(snapshot, query, entries) if one.answer == entries[0].answer)
    if leader.verdict and not leader.objection:
        rows.verifier[row] = verifier_features(snapshot, leader)


def fit(given: Sequence[Sample], start: Weights, left_out: str | None = None) -> Weights:
    """Fit all the weights, with the signal `left_out` held at zero.

    A family weighs as much as the square root of its tasks, however many queries it has. Only the verifier can tell a
    near miss from a rewording, so the near tasks have no part in the confidence before it.
    """
    tasks = Counter(one.task.family for one in given)
    shares = (tasks[one.task.family] ** -0.5 * (MODEL_LABELLED_WEIGHT if one.task.kinds else 1) for one in given)
    weight = np.concatenate([_balanced(one) * share for one, share in zip(given, shares, strict=True)])
    is_near = np.concatenate([np.full(len(one.rows.right), _is_near(one.task)) for one in given])
    rows = Rows(*map(np.concatenate, zip(*(one.rows for one in given), strict=True)))
    signals, question, detail = (
        table * [name != left_out for name in names]
        for table, names in ((rows.signals, SIGNALS), (rows.question, QUESTION), (rows.detail, DETAIL))
    )

    ranks = rows.is_whole & rows.right.any(axis=1)
    rank = _fit_rank(signals[ranks], rows.right[ranks], rows.present[ranks], weight[ranks])
    scores = np.where(rows.present, signals @ rank, -1e3)
    first = np.arange(len(scores)), scores.argmax(axis=1)
    leaders = _Leaders(scores - scores[first][:, None], rows.has_passages[first], rows.right[first], weight * ~is_near)
    factor, of_question, of_detail = _fit_scope(leaders, question[first], detail[first])
    fitted = replace(
        start,
        rank=_named(SIGNALS, rank * factor),
        question=_named(QUESTION, of_question),
        detail=_named(DETAIL, of_detail),
        fitted=True,
    )
    read = rows.verifier.astype(bool) & (first[1] == 0)
    if not read.any():
        return fitted
    leaders = _Leaders(*(one[read] for one in leaders._replace(behind=factor * leaders.behind, weight=weight)))
    table = np.array([list(named.values()) for named in rows.verifier[read]])
    of_verifier = _fit_verifier(leaders, question[first][read] @ of_question, detail[first][read] @ of_detail, table)
    return replace(fitted, verifier=_named(rows.verifier[read][0], of_verifier))


def _named(names: Iterable[str], values: np.ndarray) -> Named:
    return dict(zip(names, values.round(2).tolist(), strict=True))


def _balanced(sample: Sample) -> np.ndarray:
    """No-entry queries get a fixed share in each task, or the features would learn to tell the data sets apart."""
    has_entry, share = sample.rows.is_answerable, NEAR_MISS_SHARE if _is_near(sample.task) else NO_ENTRY_SHARE
    return np.where(has_entry, (1 - share) / has_entry.sum(), share / (~has_entry).sum())


def _fit_rank(table: np.ndarray, right: np.ndarray, present: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Softmax loss, on the queries that have a right entry. No signal may count against an entry."""
    weight = weight / weight.sum()

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(np.where(present, table @ fitted, -np.inf), axis=1)
        won = (shares * right).sum(axis=1, keepdims=True)
        slope = np.tensordot((shares - shares * right / won) * weight[:, None], table)
        return -weight @ np.log(won[:, 0]) + RANK_SHRINKAGE * fitted @ fitted / 2, slope + RANK_SHRINKAGE * fitted

    return minimize(loss, np.zeros(len(SIGNALS)), jac=True, bounds=[(0, None)] * len(SIGNALS)).x


class _Leaders(NamedTuple):
    """The best entry of each query. `behind` holds the scores of all answers, less the leader's."""

    behind: np.ndarray
    has_passages: np.ndarray
    right: np.ndarray
    weight: np.ndarray

    def log_loss(
        self, factor: float, question: np.ndarray, detail: np.ndarray
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        """The loss of the confidence, with its slopes by a factor on the scores and by each of the two logits."""
        weight, odds = self.weight / self.weight.sum(), np.exp(factor * self.behind)
        logit, total = np.logaddexp(question, np.where(self.has_passages, detail, -np.inf)), odds.sum(axis=1)
        confidence = (expit(logit) / total).clip(1e-9, 1 - 1e-9)
        excess = weight * (confidence - self.right) / (1 - confidence)
        by_logit, share = excess * expit(-logit), np.exp(question - logit)
        loss = -weight @ np.log(np.where(self.right, confidence, 1 - confidence))
        return loss, -excess @ ((odds * self.behind).sum(axis=1) / total), by_logit * share, by_logit * (1 - share)


def _fit_scope(leaders: _Leaders, question: np.ndarray, detail: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """A factor on the scores, which undoes their shrinkage, and the weights of the two ways to fit."""

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        own = fitted[1:]
        of_question, of_detail = np.split(own, [len(QUESTION)])
        error, by_factor, by_question, by_detail = leaders.log_loss(
            fitted[0], question @ of_question, detail @ of_detail
        )
        slope = np.concatenate([by_question @ question, by_detail @ detail]) + SCOPE_SHRINKAGE * own
        return error + SCOPE_SHRINKAGE * own @ own / 2, np.array([by_factor, *slope])

    start = np.array([1, *np.zeros(len(QUESTION)), *DETAIL.values()])
    best = minimize(loss, start, jac=True, bounds=[(0, None)] + [(None, None)] * (len(start) - 1)).x
    return best[0], *np.split(best[1:], [len(QUESTION)])


def _fit_verifier(leaders: _Leaders, question: np.ndarray, detail: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The weights of a term that is added to the logit `question`."""

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        error, _, slope, _ = leaders.log_loss(1, question + table @ fitted, detail)
        return error + SCOPE_SHRINKAGE * fitted @ fitted / 2, slope @ table + SCOPE_SHRINKAGE * fitted

    return minimize(loss, np.zeros(table.shape[1]), jac=True).x


def write(encoder: str, weights: Weights) -> None:
    shipped = json.loads(WEIGHTS_FILE.read_bytes())
    own = ("cosine_floor", "rank", "question", "detail")
    shipped["encoders"][encoder] = {name: getattr(weights, name) for name in own}
    if encoder == ENGLISH_ENCODER:
        shipped["verifier"] = weights.verifier
    Path(str(WEIGHTS_FILE)).write_text(json.dumps(shipped, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    Path(str(PROBE_FILE)).write_text(json.dumps(fit_probe(Path(sys.argv[1]))) + "\n", encoding="utf-8")
    for name in sys.argv[2:] or (ENGLISH_ENCODER, MULTILINGUAL_ENCODER):
        write(name, fit(samples(Path(sys.argv[1]), name), weights_for(remembering_encoder(name))))
