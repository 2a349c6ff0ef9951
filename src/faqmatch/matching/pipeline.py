"""A match, from a customer's message to its result. `stages.py` ranks each question in it."""

from collections.abc import Sequence

from faqmatch.language.message import questions_in
from faqmatch.matching.candidates import candidate_of, first_entries
from faqmatch.matching.decide import decide
from faqmatch.matching.explanation import explain
from faqmatch.matching.masked_phrasings import as_stored
from faqmatch.matching.rank import is_calibrated, ranker_of, threshold_of
from faqmatch.matching.ranking import Ranking, by_confidence
from faqmatch.matching.stages import Runtime, rank_question
from faqmatch.results import MatchOptions, MatchResult
from faqmatch.snapshot.snapshot import Selection, Snapshot

_MOST_QUESTIONS = 3
_ANSWERS_ITS_PART = 0.6
_PLAIN = Runtime()


def match(snapshot: Snapshot, message: str, options: MatchOptions, runtime: Runtime = _PLAIN) -> MatchResult:
    selection = _selection(snapshot, options)
    message = as_stored(snapshot, message, selection)
    query, ranking = rank_question(snapshot, message, selection, runtime)
    if not ranking.is_exact and ranker_of(snapshot.settings).gives_probabilities:
        parts = questions_in(query.text, snapshot.settings.language)
        if ranking.entries and 1 < len(parts) <= _MOST_QUESTIONS:
            ranking = _combined(ranking, [rank_question(snapshot, part, selection, runtime)[1] for part in parts])
    threshold = threshold_of(snapshot.settings) if options.threshold is None else options.threshold
    outcome, reason = decide(snapshot, ranking, threshold)
    shown = first_entries(snapshot, query, ranking.entries, selection, options.top_k)
    candidates = [candidate_of(snapshot, entry, options.language) for entry in shown]
    return MatchResult(
        outcome=outcome,
        reason=reason,
        match=candidates[0] if outcome == "answer" else None,
        candidates=candidates,
        kb=snapshot.kb,
        revision=snapshot.revision,
        threshold=threshold,
        calibrated=is_calibrated(snapshot),
        request_id=runtime.request_id,
        explain=explain(snapshot, query, shown, candidates) if options.explain else None,
    )


def _selection(snapshot: Snapshot, options: MatchOptions) -> Selection:
    selection = snapshot.standalone
    previous = options.context and options.context.previous_id
    if previous and (slot := snapshot.slot_of(previous)) is not None:
        prompted = (snapshot.slot_of(prompt.id) for prompt in snapshot.shown(slot).prompts)
        selection = selection.including([one for one in prompted if one is not None])
    for tags in options.required_tags():
        selection = snapshot.with_any_tag(selection, tags)
    return snapshot.filtered(selection, options.filters, options.include_untagged) if options.filters else selection


def _combined(whole: Ranking, parts: Sequence[Ranking]) -> Ranking:
    """Where the parts of a message have clear and different answers, those lead, and share the confidence."""
    clear = [part.entries[0] for part in parts if not part.doubt]
    winners = {entry.answer: entry for entry in clear if entry.confidence >= _ANSWERS_ITS_PART}
    if len(winners) < 2:
        return whole
    leading = by_confidence(entry._replace(confidence=entry.confidence / len(winners)) for entry in winners.values())
    left = min(1 - sum(entry.confidence for entry in leading), leading[-1].confidence)
    others = [one._replace(confidence=one.confidence * left) for one in whole.entries if one.answer not in winners]
    return Ranking(leading + others, "several_questions")
