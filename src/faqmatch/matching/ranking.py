"""From evidence to an order of entries, each with its confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from faqmatch.matching.evidence import Evidence
from faqmatch.matching.guards import objection
from faqmatch.matching.query import Query
from faqmatch.matching.snapshot import Snapshot
from faqmatch.matching.weights import CUES
from faqmatch.soft_cardinality.formulas import Floats

# Scores are logits: an entry this far behind has a twentieth of the leader's chance.
_OUT_OF_THE_RUNNING = 3.0
_CLEAR_LEAD = 2.0
_RESCORED = 3
_TWIN = 1.5
_BEHIND_ITS_TWIN = 3.0
_RULED_OUT = 30.0
# A guard is sometimes wrong, so its entry can still be suggested.
_CHANCE_DESPITE_OBJECTION = 0.5


@dataclass(slots=True)
class Contender:
    """An entry on the shortlist, with the phrasing that stands for it."""

    evidence: Evidence
    place: int  # in the evidence's arrays by entry
    phrasing: int  # in its arrays by phrasing
    answer: int  # equal for entries with the same answer
    score: float
    confidence: float = 0.0
    cross_encoder: float | None = None
    objection: str | None = None

    @property
    def slot(self) -> int:
        return int(self.evidence.near.slots[self.place])

    @property
    def row(self) -> int:
        return self.evidence.row(self.phrasing)

    @property
    def cosine(self) -> float:
        return self.evidence.cosine(self.phrasing)


def ranked(snapshot: Snapshot, evidence: Evidence) -> list[Contender]:
    """The best score first. Under the paper's ranker, an entry's closest phrasing is the one with most like words."""
    phrasings: Sequence[int] = evidence.near.starts.tolist()
    if snapshot.settings.ranker == "blend":
        scores: Floats = snapshot.weights.rank @ evidence.signals
    else:
        scores = evidence.signal("soft_cardinality")
        phrasings = [max(evidence.phrasings(place), key=evidence.soft.item) for place in range(len(scores))]
    columns = zip(phrasings, evidence.answers.tolist(), scores.round(6).tolist(), strict=True)
    contenders = [Contender(evidence, place, *column) for place, column in enumerate(columns)]
    return sorted(contenders, key=lambda contender: -contender.score)


def guarded(snapshot: Snapshot, query: Query, contenders: list[Contender]) -> list[Contender]:
    """Note the objections to every entry that is in the running.

    Such an entry gives way to a twin that has none ("turn on" to "turn off"), but not to a much worse entry.
    """
    questions, is_blend = snapshot.roster.questions, snapshot.settings.ranker == "blend"
    best = -math.inf
    for contender in contenders:
        counters = snapshot.counter_examples.get(contender.slot) if snapshot.counter_examples else None
        if counters is not None and (counters @ query.vector).max() > contender.cosine:
            contender.objection = "counter_example"
        elif is_blend and contender.score > best - _OUT_OF_THE_RUNNING:
            evidence = contender.evidence
            phrasings = [questions[evidence.row(phrasing)] for phrasing in evidence.phrasings(contender.place)]
            contender.objection = objection(snapshot, query, phrasings, evidence.vector(contender.phrasing))
        if not contender.objection:
            best = max(best, contender.score)
    for contender in filter(lambda contender: contender.objection, contenders):
        if contender.objection == "counter_example":
            contender.score -= _RULED_OUT
        elif contender.objection != "other_subject" and contender.score < best + _TWIN:
            contender.score = min(contender.score, best) - _BEHIND_ITS_TWIN
    return sorted(contenders, key=lambda contender: -contender.score)


def rescored(snapshot: Snapshot, query: Query, contenders: list[Contender]) -> list[Contender]:
    """Let the cross-encoder reorder the first few, unless the winner is clear. It moves them, but not their mean."""
    model = snapshot.models.cross_encoder
    if model is None:
        return contenders
    is_blend = snapshot.settings.ranker == "blend"
    first = [one for one in contenders[:_RESCORED] if one.score > contenders[0].score - _CLEAR_LEAD]
    if is_blend and len({contender.answer for contender in first}) == 1:
        return contenders
    phrasings = (snapshot.thesaurus.rewrite(snapshot.roster.questions[contender.row]) for contender in first)
    logits = [model.logit(query.text, phrasing) for phrasing in phrasings]
    for contender, logit in zip(first, logits, strict=True):
        contender.cross_encoder = logistic(logit)
        if is_blend:
            contender.score += model.spec.weight * (logit - sum(logits) / len(logits))
        else:
            contender.score = (contender.score + contender.cross_encoder) / 2
    return sorted(first, key=lambda contender: -contender.score) + contenders[len(first) :]


def with_confidence(snapshot: Snapshot, contenders: list[Contender]) -> list[Contender]:
    """The chance that any entry fits, times each answer's share of a softmax. The paper's ranker gives its score."""
    if snapshot.settings.ranker == "soft_cardinality":
        # The cross-encoder may have lowered the first few, and the rest stay behind them.
        for contender, score in zip(contenders, accumulate((one.score for one in contenders), min), strict=True):
            contender.confidence = max(score, 0)
        return contenders
    leader, odds = contenders[0], dict[int, float]()
    for contender in contenders:
        odds.setdefault(contender.answer, math.exp(contender.score - leader.score))
    in_scope = logistic(float(snapshot.weights.scope @ np.array(cues(snapshot, leader))))
    scale = in_scope * (_CHANCE_DESPITE_OBJECTION if leader.objection else 1) / sum(odds.values())
    for contender in contenders:
        contender.confidence = 0 if contender.objection == "counter_example" else scale * odds[contender.answer]
    return sorted(contenders, key=lambda contender: -contender.confidence)


def cues(snapshot: Snapshot, leader: Contender) -> list[float]:
    """What says whether any entry fits, in the order of CUES.

    An entry with few or loose phrasings is further from its own queries, and a small KB has fewer answers to give.
    """
    named = {
        "constant": 1.0,
        "centroid": leader.evidence.signal("centroid").item(leader.place),
        "vote": leader.evidence.signal("vote").item(leader.place),
        "coverage": leader.evidence.signal("coverage").item(leader.place),
        "tightness": snapshot.geometry.tightness.item(leader.slot),
        "few_phrasings": 1 / snapshot.roster.sizes.item(leader.slot),
        "few_entries": len(snapshot.roster.slots) ** -0.5,
    }
    return [named[name] for name in CUES]


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
