"""Verification: whether an entry that is worded like the query also asks the same thing."""

from collections.abc import Sequence

import numpy as np

from faqmatch.matching.confidence import with_confidence
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import Inference, ScoredEntry, by_score, distinct_answers
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import CrossEncoder

_RULED_OUT = 30.0
_COUNTER_EXAMPLE_MARGIN = 0.25

# Below this confidence, even the verifier's full agreement leads to no answer.
_HOPELESS = 0.25
# An entry that is this sure, from this many phrasings, falls only to a contradiction in nearly the same words.
_SURE = 0.85
_MANY_PHRASINGS = 4
# Scores are logits, so a rival that is this far behind has a seventh of the leader's chance.
_RIVAL = 2.0
_CONTRADICTED = 2.0
_BEHIND_ITS_TWIN = 3.0
_LOG_ODDS_SCALE = 10


def with_counter_examples(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    """Rule out each entry that has a counter-example clearly closer to the query than its own phrasing is.

    The margin grows with the distance between the two, so the counter-example itself is always ruled out.
    """

    def checked(entry: ScoredEntry) -> ScoredEntry:
        vectors = snapshot.counter_examples(entry.slot).astype(np.float32)
        distances = 1 - vectors @ entry.features.vector(entry.phrasing)
        if (vectors @ query.vector - entry.cosine > _COUNTER_EXAMPLE_MARGIN * distances).any():
            return entry._replace(score=entry.score - _RULED_OUT, objection="counter_example")
        return entry

    has_any = any(len(segment.counter_examples) for segment in snapshot.segments)
    return by_score(map(checked, entries)) if has_any else entries


def with_verifier(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    """Let the verifier read the leader, and its rival if it has a close one, where that can change the outcome."""
    model = snapshot.models.verifier
    if model is None or entries[0].objection or not _needs_verifier(snapshot, query, entries):
        return entries
    leader, *rivals = distinct_answers(entries, 2)
    read = [_read(model, snapshot, query, leader)]
    if rivals and not rivals[0].objection and _may_overtake(snapshot, query, rivals[0], read[0]):
        read.append(_read(model, snapshot, query, rivals[0]))
    return with_inferences(snapshot, entries, read)


def with_inferences(snapshot: Snapshot, entries: list[ScoredEntry], read: Sequence[ScoredEntry]) -> list[ScoredEntry]:
    """A contradicted entry gives way to a twin that is not contradicted, as "turn on" does to "turn off"."""
    unopposed = [entry.score for entry in read if not entry.objection]
    by_answer = {entry.answer: entry for entry in read}

    def verified(entry: ScoredEntry) -> ScoredEntry:
        if (own := by_answer.get(entry.answer)) is None or entry.objection:
            return entry
        score = min(entry.score, *unopposed) - _BEHIND_ITS_TWIN if own.objection and unopposed else entry.score
        return entry._replace(inference=own.inference, objection=own.objection, score=score)

    return by_score(map(verified, entries))


def _needs_verifier(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> bool:
    leader = with_confidence(snapshot, entries[:8])[0]
    if _is_minimal_pair(snapshot, query, leader):
        return True
    is_sure = leader.confidence >= _SURE and snapshot.phrasing_count(leader.slot) >= _MANY_PHRASINGS
    return leader.confidence >= _HOPELESS and not is_sure


def _may_overtake(snapshot: Snapshot, query: Query, rival: ScoredEntry, leader: ScoredEntry) -> bool:
    return leader.score - rival.score < _RIVAL


def _is_minimal_pair(snapshot: Snapshot, query: Query, entry: ScoredEntry) -> bool:
    """The query and the phrasing share a key word, and at least one of them has at most one key word of its own."""
    asked, stored = (set(snapshot.analyser.stems(text)) for text in (query.text, snapshot.question(entry.row)))
    return bool(asked & stored) and max(len(asked - stored), len(stored - asked)) <= 1


def _read(model: CrossEncoder, snapshot: Snapshot, query: Query, entry: ScoredEntry) -> ScoredEntry:
    """Two texts ask the same if each entails the other, so the model reads them in both orders."""
    phrasing = snapshot.question(entry.row)
    logits = np.array([model.logits(query.text, phrasing), model.logits(phrasing, query.text)])

    def log_odds(label: str) -> tuple[float, float]:
        column = model.spec.labels.index(label)
        forth, back = logits[:, column] - np.logaddexp.reduce(np.delete(logits, column, axis=1), axis=1)
        return float(forth), float(back)

    return entry._replace(inference=Inference(log_odds("entailment"), log_odds("contradiction")))
