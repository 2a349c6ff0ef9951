"""Why the candidates scored as they did, for people. Its shape is not part of the contract."""

from collections.abc import Sequence
from typing import Any

from faqmatch.language.words import Analyser
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import Contender
from faqmatch.matching.snapshot import Snapshot
from faqmatch.matching.weights import SIGNALS
from faqmatch.soft_cardinality.measures import MEASURES

_WORTH_SHOWING = 0.5  # below it, words share only a letter or two: "arrive" and "a"


def explain(snapshot: Snapshot, query: Query, contenders: Sequence[Contender]) -> dict[str, Any]:
    return {"read_as": query.text, "candidates": [_of_contender(snapshot, query, one) for one in contenders]}


def _of_contender(snapshot: Snapshot, query: Query, contender: Contender) -> dict[str, Any]:
    evidence = contender.evidence
    measures = evidence.words.scores[:, contender.phrasing].round(4).tolist()
    return {
        "id": snapshot.roster.entries[contender.slot].id,
        "score": round(contender.score, 4),
        "objection": contender.objection,
        "signals": dict(zip(SIGNALS, evidence.signals[:, contender.place].round(4).tolist(), strict=True)),
        "soft_cardinality": dict(zip(MEASURES, measures, strict=True)),
        "words": _word_pairs(snapshot, query, contender.row),
    }


def _word_pairs(snapshot: Snapshot, query: Query, row: int) -> list[dict[str, Any]]:
    """Each key word of the query, with the phrasing's word that is most like it."""
    analyser = snapshot.lexicon.analyser
    phrasing = snapshot.thesaurus.rewrite(snapshot.roster.questions[row])
    asked, stored = (_key_words(analyser, text) for text in (query.text, phrasing))
    likeness = snapshot.lexicon.word_similarities(list(asked), list(stored))
    pairs = []
    for word, similarities in zip(asked.values(), likeness, strict=True):
        similarity, other = max(zip(similarities.round(3).tolist(), stored.values(), strict=True), default=(0, ""))
        found = similarity >= _WORTH_SHOWING
        pairs.append({"query": word, "phrasing": other if found else None, "similarity": similarity * found})
    return pairs


def _key_words(analyser: Analyser, text: str) -> dict[str, str]:
    """By their stems."""
    return {stem: word for word in analyser.words(text) if (stem := analyser.term(word)) not in analyser.stop_words}
