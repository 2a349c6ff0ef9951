"""The chance that each candidate is right: that the leader fits at all, times the candidate's share of a softmax.

One fitted model gives that from retrieval alone. A second one of the same form adds the verifier's verdicts. The
functions on arrays also take a batch of queries along a first axis, which is how training calls them.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Floats, Ints, Mask
from faqmatch.evidence import FEATURES, SIGNALS, Decision, Evidence
from faqmatch.weights import Model, Weights

_ABSENT = -30.0
_RIVALS = 5
_USUAL_RIVAL = 0.2  # It stands in for the rivals that a small knowledge base lacks.
_SUMMARY, _FEW_PHRASINGS, _HAS_PASSAGES = map(SIGNALS.index, ("summary", "few_phrasings", "has_passages"))

MOST_READ = 2
_LEAST_FOR_LEADER, _LEAST_FOR_RIVAL = 0.04, 0.06
_SETTLED = 0.65
_RESCORED = 3
_CLEAR_LEAD = math.exp(2)


class Table(NamedTuple):
    """Evidence as arrays. A candidate counts unless it is ruled out, or a better one has the same answer."""

    columns: Floats  # It has a row for each candidate.
    features: Floats
    counts: Mask
    offsets: Floats  # This is what a KB's own cross-encoder adds to the scores.


def chances(evidence: Evidence, weights: Weights) -> Floats:
    """Entries with the same answer get the same chance, and the chances of different answers add up to at most 1."""
    table, best_of = table_of(evidence, weights.prior)
    found = predicted(table, weights.prior)
    if any(one.verdict is not None for one in evidence.candidates):
        found = predicted(with_verdicts(table, verdicts_of(evidence), weights.prior), weights.verified)
    by_candidate: Floats = found[best_of] * [not one.is_ruled_out for one in evidence.candidates]
    return by_candidate


def next_to_verify(evidence: Evidence, weights: Weights) -> int | None:
    if evidence.ranker != "blend" or evidence.features["vague"]:
        return None
    position, is_worth = worth_reading(table_of(evidence, weights.prior)[0], verdicts_of(evidence), weights)
    return int(position) if is_worth else None


def worth_reading(table: Table, verdicts: Floats, weights: Weights) -> tuple[Ints, Mask]:
    """The likeliest unread candidate, and whether it has a chance while no verdict has yet settled the matter."""
    is_read = ~np.isnan(verdicts)
    unread, count = np.where(is_read, -1, predicted(table, weights.prior)), is_read.sum(axis=-1)
    is_worth = (count < MOST_READ) & (unread.max(axis=-1) >= np.where(count, _LEAST_FOR_RIVAL, _LEAST_FOR_LEADER))
    if (is_worth & (count > 0)).any():
        confidences = predicted(with_verdicts(table, verdicts, weights.prior), weights.verified)
        is_worth &= (confidences * is_read).max(axis=-1) < _SETTLED
    return unread.argmax(axis=-1), is_worth


def to_rescore(evidence: Evidence, decision: Decision) -> list[int]:
    """The candidates for a KB's own cross-encoder. The blend needs it only where the winner is not clear."""
    first = list(zip(decision.order[:_RESCORED], decision.confidences, strict=False))
    if evidence.ranker != "blend":
        return [one for one, _ in first if not evidence.candidates[one].is_ruled_out]
    close = [one for one, confidence in first if confidence * _CLEAR_LEAD > first[0][1]]
    return close if len({evidence.candidates[one].answer for one in close}) > 1 else []


def table_of(evidence: Evidence, prior: Model) -> tuple[Table, list[int]]:
    """Also returns, for each candidate, the one that counts for its answer."""
    candidates, offsets = evidence.candidates, np.zeros(len(evidence.candidates))
    if logits := {at: one.cross_encoder for at, one in enumerate(candidates) if one.cross_encoder is not None}:
        offsets[list(logits)] = evidence.cross_encoder_weight * _centred(logits)
    is_allowed = np.array([not one.is_ruled_out for one in candidates])
    best: dict[int, int] = {}
    for position in np.lexsort((-(evidence.signals @ prior.rank + offsets), ~is_allowed)).tolist():
        best.setdefault(candidates[position].answer, position)
    best_of = [best[one.answer] for one in candidates]
    counts = is_allowed & (np.arange(len(candidates)) == best_of)
    return Table(evidence.signals, np.array([evidence.features[name] for name in FEATURES]), counts, offsets), best_of


def verdicts_of(evidence: Evidence) -> Floats:
    return np.array([math.nan if one.verdict is None else one.verdict for one in evidence.candidates])


def with_verdicts(table: Table, verdicts: Floats, prior: Model) -> Table:
    """The table with the further columns OF_VERDICTS. A verdict is NaN where the candidate was not read."""
    is_read, verdict, columns = ~np.isnan(verdicts), np.nan_to_num(verdicts), table.columns
    chance = predicted(table, prior).clip(1e-4, 1 - 1e-4)
    odds = np.log(chance / (1 - chance))
    more = (
        columns @ prior.rank, odds, is_read, verdict,
        verdict * columns[..., _FEW_PHRASINGS], verdict * columns[..., _HAS_PASSAGES], odds * is_read,
    )  # fmt: skip
    return table._replace(columns=np.concatenate([columns, np.stack(more, axis=-1)], axis=-1))


def predicted(table: Table, model: Model) -> Floats:
    shares, inputs = shares_and_inputs(table, model.rank)
    found: Floats = shares / (1 + np.exp(-model.log_odds(inputs)))[..., None]
    return found


def shares_and_inputs(table: Table, rank: Floats) -> tuple[Floats, Floats]:
    """Each candidate's share, and what shows whether the leader fits: its columns, the features and OF_RIVALS.

    Where the rivals are close too, closeness shows only that the query is on the KB's topic.
    """
    scores = np.where(table.counts, table.columns @ rank + table.offsets, -1e3)
    odds = np.exp((scores - scores.max(axis=-1, keepdims=True)).clip(min=_ABSENT)) * table.counts
    total = odds.sum(axis=-1, keepdims=True).clip(min=1)
    order = (-scores).argsort(axis=-1, kind="stable")
    leader = np.take_along_axis(table.columns, order[..., :1, None], axis=-2)[..., 0, :]
    closeness = (table.columns[..., _SUMMARY] - _USUAL_RIVAL) * table.counts
    rivals = np.take_along_axis(closeness, order[..., 1 : 1 + _RIVALS], axis=-1).sum(axis=-1, keepdims=True) / _RIVALS
    return odds / total, np.concatenate([leader, table.features, 1 / total, rivals], axis=-1)


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _centred(logits: Mapping[int, float]) -> Floats:
    """The mean score of the rescored candidates stays as it is, so the confidence stays calibrated."""
    values = np.array(list(logits.values()))
    centred: Floats = values - values.mean()
    return centred
