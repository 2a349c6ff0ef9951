"""A question in its conversation: a clicked prompt, a follow-up, or a question that stands alone."""

from typing import NamedTuple

import numpy as np

from faqmatch.language.questions import asks, completions, has_pronoun, points_back
from faqmatch.matching.judge import with_judge
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import Ranking
from faqmatch.matching.small_talk import small_talk_in
from faqmatch.matching.stages import Runtime, rank_question
from faqmatch.results import Context
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.text import question_key

# An answered message with this many key words stands alone, even if it holds a pronoun.
_STANDS_ALONE = 3
_MOST_KEY_WORDS_UNMARKED = 2
# A follow-up is sometimes written out wrongly, and its confidence allows for that.
_CHANCE_OF_RIGHT_COMPLETION = 0.9
_CONTRADICTED_BY_CONTEXT = 0.3
_NEIGHBOURS = 32
_LONGEST_PREVIOUS = 200


class Previous(NamedTuple):
    """The turn before. `texts` are its message and its entry's question, as far as they are known."""

    slot: int | None
    texts: list[str]


class Ranked(NamedTuple):
    """`by_context` is the reason to give for an answer that rests on the turn before."""

    query: Query
    ranking: Ranking
    by_context: str | None = None

    def answer_slot(self, threshold: float) -> int | None:
        leader = next(iter(self.ranking.entries), None)
        return leader.slot if leader and not self.ranking.doubt and leader.confidence >= threshold else None


def previous_turn(snapshot: Snapshot, context: Context | None, threshold: float, runtime: Runtime) -> Previous | None:
    if context is None:
        return None
    slot = snapshot.slot_of(context.previous_id) if context.previous_id else None
    message = (context.previous_query or "").strip()
    if message and slot is None:
        slot = Ranked(*rank_question(snapshot, message, snapshot.standalone, runtime)).answer_slot(threshold)
    return turn_of(snapshot, message, slot)


def turn_of(snapshot: Snapshot, message: str, slot: int | None) -> Previous | None:
    texts = [message[-_LONGEST_PREVIOUS:], "" if slot is None else snapshot.shown(slot).title[:_LONGEST_PREVIOUS]]
    return Previous(slot, list(filter(None, texts))) if any(texts) else None


def prompts_after(snapshot: Snapshot, previous: Previous | None) -> list[tuple[str, int]]:
    """The text of each prompt that the previous answer offered, and the slot that it leads to."""
    prompts = () if previous is None or previous.slot is None else snapshot.shown(previous.slot).prompts
    return [(prompt.text, slot) for prompt in prompts if (slot := snapshot.slot_of(prompt.id)) is not None]


def rank_in_context(
    snapshot: Snapshot,
    message: str,
    previous: Previous | None,
    selection: Selection,
    threshold: float,
    runtime: Runtime,
) -> Ranked:
    """An LLM is slow and costs money, so it judges only the reading that has won."""
    ranked = _best_reading(snapshot, message, previous, selection, threshold, runtime)
    return ranked._replace(ranking=with_judge(snapshot, ranked.query, ranked.ranking))


def _best_reading(
    snapshot: Snapshot,
    message: str,
    previous: Previous | None,
    selection: Selection,
    threshold: float,
    runtime: Runtime,
) -> Ranked:
    prompts = prompts_after(snapshot, previous)
    for text, slot in prompts:
        if question_key(text) == question_key(message) and selection.slots[slot]:
            query, ranking = rank_question(snapshot, snapshot.shown(slot).title, _only(selection, [slot]), runtime)
            return Ranked(query, ranking, "prompt")

    alone = Ranked(*rank_question(snapshot, message, selection, runtime))
    answer = alone.answer_slot(threshold)
    if answer is not None and any(slot == answer for _, slot in prompts):
        return alone._replace(by_context="follow_up" if snapshot.shown(answer).context_only else None)
    if previous is None or not alone.ranking.entries or not _may_follow_up(snapshot, message, alone, answer):
        return alone
    completed = _completed(snapshot, alone.query, previous, selection, runtime)
    if completed and completed.answer_slot(threshold) is not None:
        return completed
    if answer not in (None, previous.slot) and has_pronoun(message, snapshot.settings.language):
        # Alone, "how long does that take?" fits an entry about how long something else takes.
        entries = completed.ranking.entries if completed else []
        if not any(one.slot == answer and one.confidence >= _CONTRADICTED_BY_CONTEXT for one in entries):
            return alone._replace(ranking=Ranking(_scaled(alone.ranking, 0.5).entries, "unclear_follow_up"))
    return alone


def _may_follow_up(snapshot: Snapshot, message: str, alone: Ranked, answer: int | None) -> bool:
    key_words, is_marked = len(alone.query.words.grams), points_back(alone.query.text, snapshot.analyser)
    if answer is not None:
        return is_marked and key_words < _STANDS_ALONE and not alone.ranking.is_exact
    # A bare "why?", an "ok", a signature or a word of thanks would be matched on borrowed words alone.
    analyser = snapshot.analyser
    has_a_point = asks(message, analyser.language) or any(map(snapshot.has_term, analyser.stems(alone.query.text)))
    is_fragment = is_marked or 0 < key_words <= _MOST_KEY_WORDS_UNMARKED
    return is_fragment and has_a_point and not small_talk_in(snapshot, message, alone.query, alone.ranking)


def _completed(
    snapshot: Snapshot, query: Query, previous: Previous, selection: Selection, runtime: Runtime
) -> Ranked | None:
    """Write the follow-up out in each possible way, and rank the way that comes nearest to an entry.

    Words from the previous turn pull towards its own entry and any like it. So an entry takes part only if it is near
    the follow-up as it was typed, and nearer to the completed question than to the previous one.
    """
    encode = snapshot.models.encoder.encode
    texts = list(
        dict.fromkeys(one for text in previous.texts for one in completions(query.text, text, snapshot.analyser))
    )
    others = selection if previous.slot is None else selection.without([previous.slot])
    rows = snapshot.nearest(query.vector, _NEIGHBOURS, others)
    if not texts or not len(rows):
        return None
    vectors = snapshot.vectors(rows)
    before = (np.array([encode(text) for text in previous.texts]) @ vectors.T).max(axis=0)
    cosines = np.array([encode(text) for text in texts]) @ vectors.T
    cosines[cosines <= before] = -1
    best = int(cosines.max(axis=1).argmax())
    if not (slots := snapshot.owners(rows[cosines[best] > -1]).tolist()):
        return None
    completed, ranking = rank_question(snapshot, texts[best], _only(selection, slots), runtime)
    return Ranked(completed, _scaled(ranking, _CHANCE_OF_RIGHT_COMPLETION), "follow_up")


def _scaled(ranking: Ranking, factor: float) -> Ranking:
    return ranking._replace(entries=[one._replace(confidence=one.confidence * factor) for one in ranking.entries])


def _only(selection: Selection, slots: list[int]) -> Selection:
    return Selection(selection.segments, np.zeros_like(selection.slots)).including(slots)
