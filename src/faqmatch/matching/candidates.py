"""Ranked entries as a customer may see them: in the right language, and never with a learned or generated question."""

from typing import NamedTuple

from faqmatch.decision.confidence import logistic
from faqmatch.entries import Entry, Translation
from faqmatch.evidence import Retrieved
from faqmatch.language.detection import language_of
from faqmatch.matching.features import features_of
from faqmatch.matching.filters import Audience
from faqmatch.matching.ranking import Hit, Ranking
from faqmatch.matching.readings import Reading
from faqmatch.matching.retrieve import retrieve
from faqmatch.results import Candidate, MatchOptions, Scores
from faqmatch.snapshot.snapshot import Selection, Snapshot

_ANSWER_CHARS_COMPARED = 500


class Shown(NamedTuple):
    """An entry past the shortlist has no evidence, and no confidence."""

    hit: Hit
    evidence: Retrieved | None = None
    confidence: float = 0


def shown_hits(
    snapshot: Snapshot, ranking: Ranking, selection: Selection, count: int, *, suggested: bool = False
) -> list[Shown]:
    """Past the shortlist come the next nearest entries, so that `count` changes no result."""
    decision, by_slot = ranking.decision, dict[int, Shown]()
    for position, confidence in zip(decision.order, decision.confidences, strict=True):
        if len(by_slot) < count and (not suggested or position in decision.suggested):
            hit = ranking.hits[position]
            by_slot.setdefault(hit.slot, Shown(hit, ranking.evidence.candidates[position], confidence))
    shown = list(by_slot.values())
    while not suggested and 0 < len(shown) < min(count, snapshot.entry_count):
        shortlist = retrieve(snapshot, ranking.query, selection.without([one.hit.slot for one in shown]))
        if shortlist is None:
            break
        features = features_of(snapshot, ranking.query, shortlist)
        order = (-features.signals @ snapshot.weights.prior.rank).round(6).argsort(kind="stable")
        shown += [Shown(Hit(features, position, shortlist.starts.item(position))) for position in order.tolist()]
    return shown[:count]


def candidate_of(
    snapshot: Snapshot, shown: Shown, options: MatchOptions, reading: Reading, audience: Audience
) -> Candidate:
    hit, logit = shown.hit, shown.evidence.cross_encoder if shown.evidence else None
    entry, phrasing = snapshot.shown(hit.slot), snapshot.phrasing(hit.row)
    wanted = options.language or (_language_for(snapshot, hit, options, reading) if entry.translations else "")
    code = wanted if wanted in entry.translations else ""
    text = entry.translations.get(code) or entry
    # Another variant's wording is meant for another audience.
    is_shown = phrasing.language == code and not phrasing.is_hidden
    is_shown = is_shown and (not audience.choice or hit.row in snapshot.rows_at(hit.slot))
    scores = Scores(
        embedding=round(min(hit.cosine, 1), 6),
        soft_cardinality=round(hit.features.soft_cardinality.item(hit.phrasing), 6),
        cross_encoder=None if logit is None else logistic(logit),
    )
    return Candidate(
        id=entry.id,
        question=phrasing.text if is_shown else text.questions[0],
        answer=text.answer,
        metadata=entry.metadata,
        url=entry.url,
        confidence=int(shown.confidence * 1e6) / 1e6,  # Rounding down keeps the sum of confidences at most 1.
        scores=scores,
        prompts=audience.offered(snapshot, entry.prompts) if entry.prompts else [],
        language=code or snapshot.settings.language,
        passage=None if code else _passage(snapshot, hit),
    )


def _language_for(snapshot: Snapshot, hit: Hit, options: MatchOptions, reading: Reading) -> str:
    """The query's language where that is clear, and else that of the turn before, or the knowledge base's own.

    A multilingual encoder cannot tell a question from its translation, so the cosine has no say.
    """
    entry, own = snapshot.shown(hit.slot), snapshot.settings.language
    offered = (own, *entry.translations)
    # A prompt's text is in the knowledge base's language, whatever the customer speaks.
    if reading.kind != "prompt":
        typed = reading.typed or reading.text
        words, by_language = set(snapshot.analyser.words(typed)), _wordings_by_language(snapshot, hit, entry)
        if same := [code for code, wordings in by_language.items() if words in wordings]:
            return same[0]
        if (written_in := language_of(typed)) in offered:
            return written_in
        shared = {code: len(words & set[str]().union(*wordings)) for code, wordings in by_language.items()}
        first, second = sorted(offered, key=lambda code: -shared[code])[:2] if len(shared) > 1 else (own, own)
        if shared[first] > shared[second]:
            return first
    before = options.context and options.context.previous_query
    return (before and language_of(before)) or own


def _wordings_by_language(snapshot: Snapshot, hit: Hit, entry: Entry) -> dict[str, list[set[str]]]:
    """The words of an entry's texts. Learned questions are left out, because their language is not recorded."""
    own = snapshot.settings.language
    versions: dict[str, Entry | Translation] = {own: entry, **entry.translations}
    texts = {code: [one.questions[0], one.answer[:_ANSWER_CHARS_COMPARED]] for code, one in versions.items()}
    for phrasing in map(snapshot.phrasing, hit.features.rows(hit.position)):
        if not phrasing.is_hidden and (phrasing.language or own) in texts:
            texts[phrasing.language or own].append(phrasing.text)
    return {code: [set(snapshot.analyser.words(text)) for text in wordings] for code, wordings in texts.items()}


def _passage(snapshot: Snapshot, hit: Hit) -> str | None:
    """An answer of one piece is not repeated, unless the match rests on words that only the answer has."""
    if hit.passage < 0:
        return None
    excerpt, is_detail = (
        snapshot.passage(hit.slot, hit.passage).excerpt,
        hit.features.signal("passage_only")[hit.position],
    )
    return excerpt if is_detail or excerpt != snapshot.shown(hit.slot).answer.strip() else None
