"""Ranked entries as a customer may see them: in the right language, and never with a learned question."""

from collections.abc import Sequence

from faqmatch.language.detection import language_of
from faqmatch.matching.features import features_of
from faqmatch.matching.query import Query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import ScoredEntry
from faqmatch.matching.retrieve import retrieve
from faqmatch.results import Candidate, Scores
from faqmatch.snapshot.segment import Phrasing
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.text import question_key

# Short queries are often taken for another language, so a phrasing with nearly the same words must outweigh this.
_SAME_LANGUAGE_BONUS = 0.2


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
    entry = snapshot.shown(scored.slot)
    phrasing = _closest_in_any_language(snapshot, scored) if entry.translations else snapshot.phrasing(scored.row)
    wanted = language or phrasing.language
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


def _closest_in_any_language(snapshot: Snapshot, scored: ScoredEntry) -> Phrasing:
    """A multilingual encoder cannot tell a question from its translation, so the words and their language count too."""
    features = scored.features
    asked, written_in = question_key(features.query.text), language_of(features.query.text)
    phrasings = {one: snapshot.phrasing(features.row(one)) for one in features.phrasings(scored.position)}

    def closeness(one: int) -> tuple[bool, float]:
        text, language, _ = phrasings[one]
        bonus = _SAME_LANGUAGE_BONUS if (language or snapshot.settings.language) == written_in else 0
        return question_key(text) == asked, features.cosine(one) + features.soft_cardinality.item(one) + bonus

    return phrasings[max(phrasings, key=closeness)]


def _passage(snapshot: Snapshot, scored: ScoredEntry) -> str | None:
    """An answer of one passage is not repeated, unless the match rests on words that only the answer has."""
    passages = snapshot.passages(scored.slot)
    return passages[scored.passage] if len(passages) > 1 or scored.signal("passage_only") else None
