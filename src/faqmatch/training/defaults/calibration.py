"""Fits the weights of the decision to saved evidence."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from faqmatch.arrays import Floats, Mask
from faqmatch.decision.confidence import (
    MOST_READ,
    Table,
    shares_and_inputs,
    table_of,
    verdicts_of,
    with_verdicts,
    worth_reading,
)
from faqmatch.evidence import FEATURES, OF_RIVALS, OF_VERDICTS, SIGNALS
from faqmatch.training.defaults.samples import Sample
from faqmatch.weights import WEIGHTS_FILE, Model, Weights

_CANDIDATES = 10  # Those further down have no chance.


class Form(NamedTuple):
    """Of a model's `columns`, those that rank, and what shows whether the leader fits, in so many `ways`."""

    columns: Sequence[str]
    ranking: Collection[str]
    fitting: Collection[str]
    ways: int


_OF_READING = ("other_number", "out_of_context", "generated", "near_miss", "excerpt", "follow_up", "detail")
_PRIOR = Form(
    SIGNALS,
    set(SIGNALS) - {"cosine", "few_phrasings", "tightness", "has_passages"},
    (
        "vote", "coverage", "summary", "rivals", "tightness", "few_phrasings", "few_entries", "unknown_words", "vague",
        "passage_lead", "passage_coverage", "passage_only", "has_passages", *_OF_READING,
    ),
    ways=2,
)  # fmt: skip
_VERIFIED = Form(
    (*SIGNALS, *OF_VERDICTS),
    OF_VERDICTS,
    (
        "prior", "share", "is_read", "verdict", "verdict_if_one_phrasing", "verdict_if_passages", "has_passages",
        "few_phrasings", *_OF_READING,
    ),
    ways=1,
)  # fmt: skip
_RANK_SHRINKAGE, _FIT_SHRINKAGE = 3e-4, 1e-4

# Queries with no entry get a fixed share in each family, or the features would learn to tell the data sets apart.
_NO_ENTRY_SHARE = 0.25
_NEAR_MISS_WEIGHT = 0.3
# A family weighs 1, unless it holds many FAQs or has real ones that people labelled.
_FAMILY_WEIGHTS = {"written": 4, **dict.fromkeys(("vira", "covid", "stackfaq", "banking77", "clinc150"), 1.5)}
_FEWEST_COUNTED = 100  # A handful of queries must not weigh as much as a whole family.


class Batch(NamedTuple):
    """Samples as padded arrays."""

    table: Table
    verdicts: Floats
    right: Mask
    weight: Floats
    is_near_miss: Mask
    families: list[str]

    def without(self, families: Collection[str]) -> "Batch":
        return self._replace(weight=self.weight * [family not in families for family in self.families])


def batch_of(samples: Sequence[Sample], start: Weights) -> Batch:
    """`start` only chooses which candidates are kept."""
    shape = len(samples), _CANDIDATES
    columns, counts, right = np.zeros((*shape, len(SIGNALS))), np.zeros(shape, bool), np.zeros(shape, bool)
    features, verdicts = np.zeros((len(samples), len(FEATURES))), np.full(shape, np.nan)
    for row, sample in enumerate(samples):
        table, best_of = table_of(sample.evidence, start.prior)
        kept = [one for one in (-table.columns @ start.prior.rank).argsort() if table.counts[one]][:_CANDIDATES]
        winners = {best for best, is_right in zip(best_of, sample.right, strict=True) if is_right}
        at = row, slice(len(kept))
        columns[at], counts[at], verdicts[at] = table.columns[kept], True, verdicts_of(sample.evidence)[kept]
        right[at], features[row] = [one in winners for one in kept], table.features
    table = Table(columns, features, counts, np.zeros(shape))
    is_near_miss = np.array([sample.kind == "near_miss" for sample in samples])
    return Batch(table, verdicts, right, _weights_of(samples), is_near_miss, [sample.family for sample in samples])


def fit_weights(batch: Batch, start: Weights) -> Weights:
    prior = fit_prior(batch)
    return replace(start, prior=prior, verified=fit_verified(batch, prior), fitted=True)


def fit_prior(batch: Batch) -> Model:
    """Retrieval cannot tell a near miss from a rewording, so those that were written to be hard count for little."""
    batch = batch._replace(weight=batch.weight * np.where(batch.is_near_miss, _NEAR_MISS_WEIGHT, 1))
    return _fit(batch.table, batch, _PRIOR)


def fit_verified(batch: Batch, prior: Model) -> Model:
    """It is fitted on the verdicts that serving would ask for. Those depend on the model, so the fit is repeated."""
    verdicts = batch.verdicts
    for _ in range(2):
        read = batch._replace(weight=batch.weight * ~np.isnan(verdicts).all(axis=1))
        table = with_verdicts(batch.table, verdicts, prior)
        model = _fit(table, read, _VERIFIED)
        verdicts = verdicts_as_served(batch, Weights(prior, model))
    return model


def verdicts_as_served(batch: Batch, weights: Weights) -> Floats:
    verdicts, rows = np.full_like(batch.verdicts, np.nan), np.arange(len(batch.verdicts))
    for _ in range(MOST_READ):
        positions, is_worth = worth_reading(batch.table, verdicts, weights)
        at = rows[is_worth], positions[is_worth]
        verdicts[at] = batch.verdicts[at]
    return verdicts


def write_weights(by_encoder: Mapping[str, Weights]) -> None:
    shipped = {
        encoder: {
            "cosine_floor": weights.cosine_floor,
            "prior": weights.prior.saved(_PRIOR.columns),
            "verified": weights.verified.saved(_VERIFIED.columns),
        }
        for encoder, weights in by_encoder.items()
    }
    text = re.sub(
        r"\[\s+(.*?)\s+\]", lambda row: f"[{' '.join(row[1].split())}]", json.dumps(shipped, indent=2), flags=re.S
    )
    WEIGHTS_FILE.write_text(f"{text}\n", encoding="utf-8")


def _weights_of(samples: Sequence[Sample]) -> Floats:
    groups = [(one.family, one.is_answerable) for one in samples]
    sizes = Counter(groups)
    shares = {True: 1 - _NO_ENTRY_SHARE, False: _NO_ENTRY_SHARE}
    return np.array(
        [_FAMILY_WEIGHTS.get(one[0], 1) * shares[one[1]] / max(sizes[one], _FEWEST_COUNTED) for one in groups]
    )


def _fit(table: Table, batch: Batch, form: Form) -> Model:
    names, ranking, fitting, ways = form
    rank, ranks = np.zeros(len(names)), np.isin(names, list(ranking))
    used = batch.right.any(axis=1) & (batch.weight > 0)
    rank[ranks] = _fit_rank(table.columns[used][..., ranks], table.counts[used], batch.right[used], batch.weight[used])
    shares, inputs = shares_and_inputs(table, rank)
    fits, used = np.isin([*names, *FEATURES, *OF_RIVALS], list(fitting)), batch.weight > 0
    is_right = batch.right[np.arange(len(shares)), shares.argmax(axis=1)]
    fit = np.zeros((len(fits), ways))
    fit[fits], bias = _fit_leader(
        inputs[used][:, fits], shares.max(axis=1)[used], is_right[used], batch.weight[used], ways
    )
    return Model(rank, fit, bias)


def _fit_rank(columns: Floats, counts: Mask, right: Mask, weight: Floats) -> Floats:
    """The softmax loss of the queries that have a right entry."""
    weight = weight / weight.sum()

    def loss(rank: Floats) -> tuple[float, Floats]:
        shares = softmax(np.where(counts, columns @ rank, -np.inf), axis=1)
        won = (shares * right).sum(axis=1, keepdims=True)
        slope = np.tensordot((shares - shares * right / won) * weight[:, None], columns)
        return -weight @ np.log(won[:, 0]) + _RANK_SHRINKAGE * rank @ rank / 2, slope + _RANK_SHRINKAGE * rank

    fitted: Floats = minimize(loss, np.zeros(columns.shape[-1]), jac=True).x
    return fitted


def _fit_leader(inputs: Floats, share: Floats, is_right: Mask, weight: Floats, ways: int) -> tuple[Floats, Floats]:
    """The log loss of the leader's confidence."""
    weight, mean = weight / weight.sum(), inputs.mean(axis=0)
    table = np.column_stack([inputs - mean, np.ones(len(inputs))])
    shrinkage = _FIT_SHRINKAGE * (np.arange(table.shape[1]) < inputs.shape[1])[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        fit = flat.reshape(-1, ways)
        by_way = table @ fit
        logit = np.logaddexp.reduce(by_way, axis=1)
        confidence = (expit(logit) * share).clip(1e-9, 1 - 1e-9)
        by_logit = weight * (confidence - is_right) / (1 - confidence) * expit(-logit)
        slope = table.T @ (by_logit[:, None] * np.exp(by_way - logit[:, None])) + shrinkage * fit
        error = -weight @ np.log(np.where(is_right, confidence, 1 - confidence))
        return error + (shrinkage * fit**2).sum() / 2, slope.ravel()

    # From equal weights, the ways would never part.
    start = np.random.default_rng(0).normal(0, 0.3, table.shape[1] * ways)
    fit = minimize(loss, start, jac=True, options={"maxiter": 300}).x.reshape(-1, ways)
    return fit[:-1], fit[-1] - mean @ fit[:-1]
