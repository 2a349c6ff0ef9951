"""A message that asks several questions."""

from collections.abc import Sequence
from itertools import pairwise

from faqmatch.language.message import QUESTION_MARKS
from faqmatch.language.questions import asks, questions_in
from faqmatch.matching.decide import fits_as_a_whole
from faqmatch.matching.filters import selection_of
from faqmatch.matching.follow_ups import Previous, Ranked, rank_in_context, turn_of
from faqmatch.matching.ranking import Ranking, by_confidence
from faqmatch.matching.small_talk import asks_nothing, small_talk_in
from faqmatch.matching.stages import Runtime
from faqmatch.results import MatchOptions
from faqmatch.snapshot.snapshot import Snapshot

_MOST_PARTS = 5
# An entry is likely to fit a part if its confidence reaches this share of the threshold.
_LIKELY = 0.5


def rank_parts(
    snapshot: Snapshot,
    message: str,
    previous: Previous | None,
    options: MatchOptions,
    threshold: float,
    runtime: Runtime,
) -> list[tuple[str, Ranked]]:
    """Each question with its ranking, or nothing if there is just one. A question may follow up the one before it."""
    texts = questions_in(message, snapshot.settings.language)
    texts = [text for text in texts if snapshot.analyser.stems(text)] if len(texts) > 1 else []
    if len(texts) < 2:
        return []
    if len(texts) > _MOST_PARTS:
        texts[_MOST_PARTS - 1 :] = [" ".join(texts[_MOST_PARTS - 1 :])]
    parts = []
    for before, text in pairwise(["", *texts]):
        ranked = rank_in_context(
            snapshot, text, previous, selection_of(snapshot, options, previous), threshold, runtime
        )
        slot = ranked.answer_slot(threshold)
        if slot is not None or _needs_a_reply(snapshot, before, text, ranked, threshold):
            parts.append((text, ranked))
            previous = turn_of(snapshot, text, slot)
    return parts if len(parts) > 1 else []


def _needs_a_reply(snapshot: Snapshot, before: str, text: str, ranked: Ranked, threshold: float) -> bool:
    """A remark or a signature after a question is no question of its own, unless an entry is likely to fit it."""
    if asks_nothing(snapshot, ranked.query, ranked.ranking):
        return False
    is_remark = before.endswith(QUESTION_MARKS) and not asks(text, snapshot.settings.language)
    if not is_remark or ranked.answer_slot(threshold * _LIKELY) is not None:
        return True
    return small_talk_in(snapshot, text, ranked.query, ranked.ranking) == "wants_person"


def combined(snapshot: Snapshot, whole: Ranking, parts: Sequence[Ranking], threshold: float) -> Ranking:
    """Where the parts of a message have likely and different answers, those lead, and share the confidence."""
    clear = [part.entries[0] for part in parts if part.entries and not part.doubt]
    winners = {entry.answer: entry for entry in clear if entry.confidence >= threshold * _LIKELY}
    if len(winners) < 2 or fits_as_a_whole(snapshot, whole, parts):
        return whole
    leading = by_confidence(entry._replace(confidence=entry.confidence / len(winners)) for entry in winners.values())
    left = min(1 - sum(entry.confidence for entry in leading), leading[-1].confidence)
    others = [one._replace(confidence=one.confidence * left) for one in whole.entries if one.answer not in winners]
    return Ranking(leading + others, "several_questions")
