"""Why the candidates scored as they did, for people. Its shape is not part of the contract."""

from collections.abc import Sequence
from typing import Any

from faqmatch.language.words import Analyser
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry
from faqmatch.results import Candidate
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.lexicon import Lexicon
from faqmatch.soft_cardinality.measures import MEASURES
from faqmatch.weights import SIGNALS

# Below this, two words share only a letter or two.
_WORTH_SHOWING = 0.5


def explain(
    snapshot: Snapshot, query: Query, entries: Sequence[ScoredEntry], candidates: Sequence[Candidate]
) -> dict[str, Any]:
    """The words come from the question that a candidate shows, so that a learned question stays hidden."""
    explained = [
        {
            "id": candidate.id,
            "score": round(entry.score, 4),
            "objection": entry.objection,
            "signals": {name: round(entry.signal(name), 4) for name in SIGNALS},
            "soft_cardinality": dict(
                zip(MEASURES, entry.features.words.scores[entry.phrasing].round(4).tolist(), strict=True)
            ),
            "words": _word_pairs(snapshot, query, candidate.question),
        }
        for entry, candidate in zip(entries, candidates, strict=True)
    ]
    return {"read_as": query.text, "candidates": explained}


def _word_pairs(snapshot: Snapshot, query: Query, question: str) -> list[dict[str, Any]]:
    """Each key word of the query, with the question's word that is most like it."""
    question = snapshot.thesaurus.rewrite(question)
    asked, stored = (_key_words(snapshot.analyser, text) for text in (query.text, question))
    lexicon = Lexicon.of([question], snapshot.analyser, snapshot.statistics.corpus)
    likeness = lexicon.similarities(query.words, lexicon.is_stem.nonzero()[0])[1].max(axis=0)
    pairs = []
    for (stem, word), similarities in zip(asked.items(), likeness.round(3).tolist(), strict=False):
        closest = max(zip(similarities, stored.values(), strict=False), default=(0, None))
        similarity, other = (1.0, stored[stem]) if stem in stored else closest
        found = similarity >= _WORTH_SHOWING
        pairs.append({"query": word, "phrasing": other if found else None, "similarity": similarity * found})
    return pairs


def _key_words(analyser: Analyser, text: str) -> dict[str, str]:
    """The words that are not stop words, by their stems."""
    return {stem: word for word in analyser.words(text) if (stem := analyser.term(word)) not in analyser.stop_words}
