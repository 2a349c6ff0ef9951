"""Why the candidates scored as they did, for people. Its shape is not part of the contract."""

from collections.abc import Sequence
from typing import Any

from rapidfuzz.distance import OSA

from faqmatch.language.words import Analyser
from faqmatch.matching.confidence import logistic
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, Verdict
from faqmatch.results import Candidate
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.measures import MEASURES
from faqmatch.weights import SIGNALS

# Words that are less alike than this are different words, and not two spellings of one.
_SAME_WORD = 0.8


def explain(
    snapshot: Snapshot, query: Query, entries: Sequence[ScoredEntry], candidates: Sequence[Candidate]
) -> dict[str, Any]:
    """The words come from the question that a candidate shows, so that a learned question stays hidden."""
    explained = [
        {
            "id": candidate.id,
            "score": round(entry.score, 4),
            "objection": entry.objection,
            "verifier": entry.verdict and _chances(entry.verdict),
            "signals": {name: round(entry.signal(name), 4) for name in SIGNALS},
            "soft_cardinality": dict(
                zip(MEASURES, entry.features.words.scores[entry.phrasing].round(4).tolist(), strict=True)
            ),
            "words": _word_pairs(snapshot, query, candidate.question),
        }
        for entry, candidate in zip(entries, candidates, strict=True)
    ]
    return {"read_as": query.text, "candidates": explained}


def _chances(verdict: Verdict) -> dict[str, float]:
    return {
        label: round(logistic(log_odds), 4) for label, log_odds in verdict._asdict().items() if log_odds is not None
    }


def _word_pairs(snapshot: Snapshot, query: Query, question: str) -> list[dict[str, Any]]:
    """Each key word of the query, with the question's word that has its stem or nearly its spelling."""
    asked, stored = (_key_words(snapshot.analyser, text) for text in (query.text, question))
    pairs = []
    for stem, word in asked.items():
        spellings = ((round(OSA.normalized_similarity(word, other), 3), other) for other in stored.values())
        similarity, other = (1.0, stored[stem]) if stem in stored else max(spellings, default=(0.0, ""))
        found = similarity > _SAME_WORD
        pairs.append({"query": word, "phrasing": other if found else None, "similarity": similarity * found})
    return pairs


def _key_words(analyser: Analyser, text: str) -> dict[str, str]:
    """The words that are not stop words, by their stems."""
    return {stem: word for word in analyser.words(text) if (stem := analyser.term(word)) not in analyser.stop_words}
