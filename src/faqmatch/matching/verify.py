"""Verification: objections to entries that are worded like the query and yet must not answer it."""

import math

from faqmatch.matching.guards import objection
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, by_score
from faqmatch.snapshot.snapshot import Snapshot

# Scores are logits, so an entry that is this far behind has a twentieth of the leader's chance.
_OUT_OF_THE_RUNNING = 3.0
_TWIN = 1.5
_BEHIND_ITS_TWIN = 3.0
_RULED_OUT = 30.0


def with_counter_examples(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    """Rule out each entry that has a counter-example closer to the query than its own phrasing."""

    def checked(entry: ScoredEntry) -> ScoredEntry:
        vectors = snapshot.counter_examples(entry.slot)
        if len(vectors) and (vectors @ query.vector).max() > entry.cosine:
            return entry._replace(score=entry.score - _RULED_OUT, objection="counter_example")
        return entry

    has_any = any(len(segment.counter_examples) for segment in snapshot.segments)
    return by_score(map(checked, entries)) if has_any else entries


def with_guards(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    """Note the guards' objections to every entry that is in the running.

    Such an entry gives way to a twin that has none, as "turn on" does to "turn off", but not to a much worse entry.
    """
    best, checked = -math.inf, []
    for entry in entries:
        if not entry.objection and entry.score > best - _OUT_OF_THE_RUNNING:
            features = entry.features
            phrasings = [snapshot.question(features.row(one)) for one in features.phrasings(entry.position)]
            entry = entry._replace(objection=objection(snapshot, query, phrasings, features.vector(entry.phrasing)))
            best = best if entry.objection else max(best, entry.score)
        checked.append(entry)

    def behind_its_twin(entry: ScoredEntry) -> ScoredEntry:
        has_twin = entry.objection not in (None, "counter_example", "other_subject") and entry.score < best + _TWIN
        return entry._replace(score=min(entry.score, best) - _BEHIND_ITS_TWIN) if has_twin else entry

    return by_score(map(behind_its_twin, checked))
