"""Ranked entries as a customer may see them: in the right language, and never with a learned question."""

from collections.abc import Sequence

from faqmatch.language.detection import language_of
from faqmatch.matching.features import features_of
from faqmatch.matching.query import Query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import ScoredEntry
from faqmatch.matching.retrieve import retrieve
from faqmatch.results import Candidate, Scores
from faqmatch.snapshot.snapshot import Selection, Snapshot


def first_entries(
    snapshot: Snapshot, query: Query, entries: Sequence[ScoredEntry], selection: Selection, count: int
) -> list[ScoredEntry]:
    """Past the shortlist come the next nearest entries, with no confidence, so that `count` changes no result."""
    shown = list(entries[:count])
    while 0 < len(shown) < min(count, snapshot.entry_count):
        shortlist = retrieve(snapshot, query, selection.without([entry.slot for entry in shown]))
        if shortlist is None:
            break
        shown += ranker_of(snapshot.settings).rank(snapshot, features_of(snapshot, query, shortlist))
    return shown[:count]


def candidate_of(snapshot: Snapshot, scored: ScoredEntry, language: str | None) -> Candidate:
    """With no `language`, the answer is in that of the closest phrasing."""
    entry, phrasing = snapshot.shown(scored.slot), snapshot.phrasing(scored.row)
    wanted = language or (_language_of_closest(snapshot, scored) if entry.translations else "")
    code = wanted if wanted in entry.translations else ""
    text = entry.translations.get(code) or entry
    scores = Scores(
        embedding=round(min(scored.cosine, 1), 6),
        soft_cardinality=round(scored.features.soft_cardinality.item(scored.phrasing), 6),
        cross_encoder=scored.cross_encoder,
    )
    return Candidate(
        id=entry.id,
        question=phrasing.text if phrasing.language == code and not phrasing.is_learned else text.questions[0],
        answer=text.answer,
        metadata=entry.metadata,
        confidence=int(scored.confidence * 1e6) / 1e6,  # Rounding down keeps the sum of confidences at most 1.
        scores=scores,
        prompts=[prompt for prompt in entry.prompts if snapshot.slot_of(prompt.id) is not None],
        language=code or snapshot.settings.language,
        passage=None if code else _passage(snapshot, scored),
    )


def _language_of_closest(snapshot: Snapshot, scored: ScoredEntry) -> str:
    """A multilingual encoder cannot tell a question from its translation, so the cosine alone does not decide.

    The closest phrasing is one with just the query's words, or else one in the query's language, or else the most
    similar one. Learned questions are left out, because their language is not recorded.
    """
    features, words = scored.features, snapshot.analyser.words

    def similarity(one: int) -> float:
        return features.cosine(one) + float(features.soft_cardinality[one])

    ordered = sorted(features.phrasings(scored.position), key=similarity, reverse=True)
    phrasings = [phrasing for one in ordered if not (phrasing := snapshot.phrasing(features.row(one))).is_learned]
    asked = set(words(features.query.text))
    for phrasing in phrasings:
        if set(words(phrasing.text)) == asked:
            return phrasing.language
    written_in = language_of(features.query.text)
    if written_in and written_in in (snapshot.settings.language, *snapshot.shown(scored.slot).translations):
        return written_in
    return phrasings[0].language if phrasings else ""


def _passage(snapshot: Snapshot, scored: ScoredEntry) -> str | None:
    """An answer of one passage is not repeated, unless the match rests on words that only the answer has."""
    passages = snapshot.passages(scored.slot)
    return passages[scored.passage] if len(passages) > 1 or scored.signal("passage_only") else None
