"""A match, from a customer's message to its result. `stages.py` ranks each question in it."""

from faqmatch.language.entry_text import in_context
from faqmatch.language.message import small_talk_of, subject_words
from faqmatch.matching.candidates import candidate_of, shown_hits
from faqmatch.matching.explanation import explain
from faqmatch.matching.filters import Audience, audience_for, tie_hint
from faqmatch.matching.judge import judged
from faqmatch.matching.languages import for_language
from faqmatch.matching.masked_phrasings import as_stored
from faqmatch.matching.parts import Question, combined, rank_parts
from faqmatch.matching.query import message_of
from faqmatch.matching.ranking import Ranking, Runtime, rank
from faqmatch.matching.readings import Previous, Reading
from faqmatch.matching.stages import rank_question
from faqmatch.results import SMALL_TALK_REASONS, Context, MatchOptions, MatchResult, Outcome, Part
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.memo import each_input_once

_PLAIN = Runtime()


@each_input_once()
def match(snapshot: Snapshot, text: str, options: MatchOptions, runtime: Runtime = _PLAIN) -> MatchResult:
    snapshot = for_language(snapshot, text, options.context)
    threshold = snapshot.settings.threshold_in_use if options.threshold is None else options.threshold
    audience = audience_for(snapshot, options, runtime.now)
    previous = previous_turn(snapshot, options.context, runtime, audience)
    selection = audience.after(snapshot, previous)
    message = message_of(snapshot, as_stored(snapshot, text, selection), selection)

    ranking = rank_question(snapshot, message, previous, selection, runtime)
    parts = [] if ranking.is_exact else rank_parts(snapshot, message, previous, audience, runtime)
    ranking = combined(snapshot, ranking, [part.ranking for part in parts]) if parts else ranking
    written = in_context(previous.message, text) if previous else text
    questions = [_settled(snapshot, one, written, runtime) for one in (Question(message, ranking), *parts)]
    ties = [_tie(snapshot, one, audience, threshold) for one in questions]
    whole, *parts = (_as_shared(snapshot, *pair, threshold, runtime) for pair in zip(questions, ties, strict=True))
    ranking = whole.ranking

    outcome, reason = _outcome(snapshot, whole, threshold)
    shown = shown_hits(snapshot, ranking, selection, options.top_k, suggested=outcome == "suggest")
    candidates = [candidate_of(snapshot, one, options, ranking.reading, audience) for one in shown]
    return MatchResult(
        outcome=outcome,
        reason=reason,
        match=candidates[0] if outcome == "answer" else None,
        candidates=candidates,
        parts=[_part(snapshot, part, threshold, options, audience) for part in parts],
        wants_person=message.wants_person,
        decided_by="llm" if any(one.ranking.evidence.is_judged for one in (whole, *parts)) else "local",
        kb=snapshot.kb,
        revision=snapshot.revision,
        threshold=threshold,
        calibrated=snapshot.is_calibrated,
        request_id=runtime.request_id,
        hint=audience.hint or next((tie_hint(snapshot, tie) for tie in ties if tie), None),
        explain=explain(snapshot, ranking.query, shown, candidates) if options.explain else None,
    )


def previous_turn(
    snapshot: Snapshot, context: Context | None, runtime: Runtime, audience: Audience | None = None
) -> Previous | None:
    """An entry that the audience may not see counts as unknown."""
    if context is None:
        return None
    audience = audience or audience_for(snapshot, MatchOptions(), runtime.now)
    slot = snapshot.slot_of(context.previous_id) if context.previous_id else None
    slot = slot if slot is not None and audience.valid[slot] else None
    text = (context.previous_query or "").strip()
    if text and slot is None:
        ranking = rank_question(snapshot, message_of(snapshot, text), None, audience.selection, runtime, most=1)
        slot = ranking.answer_slot(snapshot.settings.threshold_in_use)
    return audience.turn(snapshot, text, slot) if text or slot is not None else None


def _settled(snapshot: Snapshot, question: Question, written: str, runtime: Runtime) -> Question:
    """Small talk is worth no call to an LLM, unless an entry may answer it."""
    message, ranking = question
    if message.small_talk in SMALL_TALK_REASONS and not (ranking.hits and _answers_small_talk(snapshot, question)):
        return question
    return Question(message, judged(snapshot, ranking, written, runtime))


def _tie(snapshot: Snapshot, question: Question, audience: Audience, threshold: float) -> Reading | None:
    leader, selection = question.ranking.leader, question.ranking.reading.selection
    tie = audience.tie(snapshot, leader.slot, leader.row, selection) if leader else None
    return tie if tie and _outcome(snapshot, question, threshold)[0] != "none" else None


def _as_shared(
    snapshot: Snapshot, question: Question, tie: Reading | None, threshold: float, runtime: Runtime
) -> Question:
    """Only a filter can choose among variants, however the query is worded, so it is read as their question."""
    if tie is None or question.ranking.answer_slot(threshold) is None:
        return question
    return question._replace(ranking=rank(snapshot, tie, runtime))


def _outcome(snapshot: Snapshot, question: Question, threshold: float) -> tuple[Outcome, str]:
    message, ranking = question
    outcome, reason = ranking.decision.outcome(threshold)
    if message.small_talk in SMALL_TALK_REASONS and not (
        outcome == "answer" and _answers_small_talk(snapshot, question)
    ):
        return "none", message.small_talk
    return outcome, _by_context(snapshot, ranking) or reason if outcome == "answer" else reason


def _answers_small_talk(snapshot: Snapshot, question: Question) -> bool:
    """An entry may be written for it, as "How can I talk to a human?" is, or be about the subject that it names."""
    message, ranking = question
    leader = ranking.evidence.candidates[ranking.decision.order[0]]
    if ranking.is_exact or small_talk_of(leader.question, snapshot.models.encoder) == message.small_talk:
        return True
    analyser = snapshot.analyser
    subject = set(analyser.stems(" ".join(subject_words(analyser.words(ranking.query.text)))))
    return not subject.isdisjoint(analyser.stems(leader.question)) and (leader.verdict is None or leader.verdict > 0)


def _by_context(snapshot: Snapshot, ranking: Ranking) -> str | None:
    """The reason for an answer that rests on the turn before."""
    if ranking.reading.kind == "prompt":
        return "prompt"
    needs_context = ranking.leader and snapshot.shown(ranking.leader.slot).context_only
    is_follow_up = ranking.reading.kind in ("follow_up", "detail") or ranking.reading.expected is not None
    return "follow_up" if needs_context or is_follow_up else None


def _part(snapshot: Snapshot, part: Question, threshold: float, options: MatchOptions, audience: Audience) -> Part:
    outcome, reason = _outcome(snapshot, part, threshold)
    shown = shown_hits(snapshot, part.ranking, part.ranking.reading.selection, 1) if outcome == "answer" else []
    best = next((candidate_of(snapshot, one, options, part.ranking.reading, audience) for one in shown), None)
    return Part(query=part.message.text, outcome=outcome, reason=reason, match=best)
