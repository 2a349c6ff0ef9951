"""Verification: whether an entry that is worded like the query also asks the same thing."""

import numpy as np

from faqmatch.kb_settings import ENGLISH_VERIFIER
from faqmatch.language.english import as_worded_by
from faqmatch.matching.confidence import leader_confidence
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, Verdict, by_score, distinct_answers
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import CrossEncoder, Vector

_RULED_OUT = 30.0
_COUNTER_EXAMPLE_MARGIN = 0.25

# Below this confidence, even the verifier's full agreement seldom leads to an answer.
_HOPELESS = 0.15
# This many phrasings show an entry's scope better than the verifier can judge it from one of them.
_MANY_PHRASINGS = 4
# Scores are logits, so a rival that is this far behind has a seventh of the leader's chance.
_CLOSE_RIVAL = 2.0
_BEHIND_ITS_TWIN = 3.0
_CONTRADICTED = 2.2  # These are the log odds of 90%.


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
    """Let the verifier read the leader, and its rival if that is close, where this can change the outcome."""
    model = snapshot.models.verifier
    if model is None or entries[0].objection or leader_confidence(snapshot, entries) < _HOPELESS:
        return entries
    leader, *rivals = distinct_answers(entries, 2)
    read = [_read(model, snapshot, query, leader)]
    if read[0].verdict and rivals and _may_overtake(snapshot, read[0], rivals[0]):
        read = _compared(read[0], _read(model, snapshot, query, rivals[0]))
    shifts = {after.answer: after.score - before.score for before, after in zip([leader, *rivals], read, strict=False)}
    by_answer = {entry.answer: entry for entry in read}

    def verified(entry: ScoredEntry) -> ScoredEntry:
        if (own := by_answer.get(entry.answer)) is None or entry.objection:
            return entry
        return entry._replace(verdict=own.verdict, objection=own.objection, score=entry.score + shifts[entry.answer])

    return by_score(map(verified, entries))


def _may_overtake(snapshot: Snapshot, leader: ScoredEntry, rival: ScoredEntry) -> bool:
    """A contradicted leader gives way only to its twin, as "turn on" does to "turn off"."""
    if rival.objection:
        return False
    if leader.objection:
        return _is_minimal_pair(snapshot, snapshot.question(leader.row), snapshot.question(rival.row))
    return leader.score - rival.score < _CLOSE_RIVAL


def _compared(one: ScoredEntry, other: ScoredEntry) -> list[ScoredEntry]:
    """An entry that is contradicted falls behind one that is not. Otherwise the verdicts move them apart."""
    if bool(one.objection) != bool(other.objection):
        behind = min(one.score, other.score) - _BEHIND_ITS_TWIN
        return [entry._replace(score=behind) if entry.objection else entry for entry in (one, other)]
    shift = 0 if one.duplicate is None or other.duplicate is None else (one.duplicate - other.duplicate) / 2
    return [one._replace(score=one.score + shift), other._replace(score=other.score - shift)]


def _is_minimal_pair(snapshot: Snapshot, text: str, other_text: str) -> bool:
    """The texts share a key word, and each has at most one key word of its own."""
    one, other = (set(snapshot.analyser.stems(each)) for each in (text, other_text))
    return bool(one & other) and max(len(one - other), len(other - one)) <= 1


def _read(model: CrossEncoder, snapshot: Snapshot, query: Query, entry: ScoredEntry) -> ScoredEntry:
    """Two texts ask the same if each entails the other, so the model reads them in both orders.

    It often sees a difference between texts that are merely worded differently, so it may object only to a minimal
    pair. For an entry with many phrasings, or without a probe, it looks only for a contradiction.
    """
    phrasing, has_probe = as_worded_by(query.text, snapshot.question(entry.row)), model.identity == ENGLISH_VERIFIER
    asked, stored = (set(snapshot.analyser.stems(text)) for text in (query.text, phrasing))
    may_object = _is_minimal_pair(snapshot, query.text, phrasing) and not _tells_of(snapshot, entry, asked - stored)
    only_objects = not has_probe or snapshot.phrasing_count(entry.slot) >= _MANY_PHRASINGS
    if only_objects and not may_object:
        return entry
    forth, state = _contradiction_and_state(model, query.text, phrasing)
    if only_objects and forth < _CONTRADICTED:
        return entry
    back, other_state = _contradiction_and_state(model, phrasing, query.text)
    duplicate = snapshot.weights.duplicate_log_odds((state + other_state) / 2) if has_probe else None
    entry = entry._replace(verdict=Verdict(duplicate, min(forth, back)))
    if may_object and min(forth, back) >= _CONTRADICTED:
        return entry._replace(objection="contradiction")
    # A savings account does not contradict a current account, and yet it is no synonym of one.
    is_swapped = may_object and not only_objects and asked - stored and stored - asked
    return entry._replace(objection="other_subject") if is_swapped and duplicate and duplicate < 0 else entry


def _tells_of(snapshot: Snapshot, entry: ScoredEntry, stems: set[str]) -> bool:
    """Whether the passage that fits has one of these stems, as "We also deliver to Brazil" has for Brazil."""
    passage = snapshot.passages(entry.slot)[entry.passage] if stems and entry.passage >= 0 else ""
    return not stems.isdisjoint(snapshot.analyser.stems(passage))


def _contradiction_and_state(model: CrossEncoder, premise: str, hypothesis: str) -> tuple[float, Vector]:
    logits, state = np.split(model.logits_and_state(premise, hypothesis), [len(model.spec.labels)])
    column = model.spec.labels.index("contradiction")
    return float(logits[column] - np.logaddexp.reduce(np.delete(logits, column))), state
