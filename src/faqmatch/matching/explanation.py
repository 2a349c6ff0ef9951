"""Why the candidates scored as they did, for people. Its shape is not part of the contract."""

from collections.abc import Sequence
from typing import Any

from rapidfuzz.distance import OSA

from faqmatch.decision.confidence import logistic
from faqmatch.evidence import SIGNALS
from faqmatch.language.words import Analyser
from faqmatch.matching.candidates import Shown
from faqmatch.matching.query import Query
from faqmatch.results import Candidate
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.measures import MEASURES

# Words that are less alike than this are different words, and not two spellings of one.
_SAME_WORD = 0.8


def explain(
    snapshot: Snapshot, query: Query, shown: Sequence[Shown], candidates: Sequence[Candidate]
) -> dict[str, Any]:
    """The words come from the question that a candidate shows, so that a learned question stays hidden."""
    explained = [
        {
            "id": candidate.id,
            "counter_example": bool(evidence and evidence.is_ruled_out),
            "verifier": round(logistic(evidence.verdict), 4) if evidence and evidence.verdict is not None else None,
            "signals": dict(zip(SIGNALS, hit.features.signals[hit.position].round(4).tolist(), strict=True)),
            "soft_cardinality": dict(
                zip(MEASURES, hit.features.words.scores[hit.phrasing].round(4).tolist(), strict=True)
            ),
            "words": _word_pairs(snapshot, query, candidate.question),
        }
        for (hit, evidence, _), candidate in zip(shown, candidates, strict=True)
    ]
    return {"read_as": query.text, "candidates": explained}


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
