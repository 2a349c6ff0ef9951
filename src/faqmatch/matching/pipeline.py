"""A match, from a customer's message to its result. `stages.py` ranks each question in it."""

from faqmatch.matching.candidates import candidate_of, first_entries
from faqmatch.matching.decide import decide, suggestions
from faqmatch.matching.explanation import explain
from faqmatch.matching.filters import filter_hint, selection_of
from faqmatch.matching.follow_ups import Ranked, previous_turn, rank_in_context
from faqmatch.matching.masked_phrasings import as_stored
from faqmatch.matching.parts import combined, rank_parts
from faqmatch.matching.rank import is_calibrated, ranker_of, threshold_of
from faqmatch.matching.small_talk import small_talk_in, without_greeting
from faqmatch.matching.stages import Runtime
from faqmatch.results import MatchOptions, MatchResult, Outcome, Part
from faqmatch.snapshot.snapshot import Snapshot

_PLAIN = Runtime()


def match(snapshot: Snapshot, message: str, options: MatchOptions, runtime: Runtime = _PLAIN) -> MatchResult:
    settings = snapshot.settings
    threshold = threshold_of(settings) if options.threshold is None else options.threshold
    # A request's threshold must not change the ranking, so the conversation is read with the knowledge base's.
    needed = threshold_of(settings)
    previous = previous_turn(snapshot, options.context, needed, runtime)
    selection = selection_of(snapshot, options, previous)
    message = as_stored(snapshot, message, selection)
    if not settings.is_english and not snapshot.rows_asking(message, selection):
        message = without_greeting(snapshot, message)

    whole = rank_in_context(snapshot, message, previous, selection, needed, runtime)
    parts = [] if whole.ranking.is_exact else rank_parts(snapshot, message, previous, options, needed, runtime)
    if parts and ranker_of(settings).gives_probabilities:
        whole = whole._replace(ranking=combined(snapshot, whole.ranking, [part.ranking for _, part in parts], needed))

    outcome, reason = _decision(snapshot, message, whole, threshold)
    if outcome == "suggest":
        shown = suggestions(whole.ranking.entries)[: options.top_k]
    else:
        shown = first_entries(snapshot, whole.query, whole.ranking.entries, selection, options.top_k)
    candidates = [candidate_of(snapshot, entry, options.language) for entry in shown]
    return MatchResult(
        outcome=outcome,
        reason=reason,
        match=candidates[0] if outcome == "answer" else None,
        candidates=candidates,
        parts=[_part(snapshot, text, part, threshold, options.language) for text, part in parts],
        kb=snapshot.kb,
        revision=snapshot.revision,
        threshold=threshold,
        calibrated=is_calibrated(snapshot),
        request_id=runtime.request_id,
        hint=filter_hint(snapshot, options, selection),
        explain=explain(snapshot, whole.query, shown, candidates) if options.explain else None,
    )


def _decision(snapshot: Snapshot, text: str, ranked: Ranked, threshold: float) -> tuple[Outcome, str]:
    outcome, reason = decide(snapshot, ranked.ranking, threshold)
    if outcome == "answer":
        return outcome, ranked.by_context or reason
    small_talk = small_talk_in(snapshot, text, ranked.query, ranked.ranking)
    return ("none", small_talk) if small_talk else (outcome, reason)


def _part(snapshot: Snapshot, text: str, ranked: Ranked, threshold: float, language: str | None) -> Part:
    outcome, reason = _decision(snapshot, text, ranked, threshold)
    best = candidate_of(snapshot, ranked.ranking.entries[0], language) if outcome == "answer" else None
    return Part(query=text, outcome=outcome, reason=reason, match=best)
