"""A message that asks several questions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from faqmatch.language.message import QUESTION_MARKS, Message, chance_of_request
from faqmatch.language.questions import questions_in
from faqmatch.matching.filters import Audience
from faqmatch.matching.query import message_of
from faqmatch.matching.ranking import Ranking, Runtime
from faqmatch.matching.readings import Previous
from faqmatch.matching.stages import fits_as_a_whole, rank_question
from faqmatch.snapshot.snapshot import Snapshot

_MOST_PARTS = 5
_READINGS_PER_PART = 1  # This bounds the verifier's work on a message of many questions.
# An entry is likely to fit a part if its confidence reaches this share of the threshold.
_LIKELY = 0.5
_LEAST_CHANCE_OF_REQUEST = 0.6


class Question(NamedTuple):
    message: Message
    ranking: Ranking


def rank_parts(
    snapshot: Snapshot, message: Message, previous: Previous | None, audience: Audience, runtime: Runtime
) -> list[Question]:
    """Each question with its ranking, or nothing if there is just one. A question may follow up the one before it."""
    texts = questions_in(message.text, snapshot.settings.language)
    texts = [text for text in texts if snapshot.analyser.stems(text)] if len(texts) > 1 else []
    if len(texts) < 2:
        return []
    if len(texts) > _MOST_PARTS:
        texts[_MOST_PARTS - 1 :] = [" ".join(texts[_MOST_PARTS - 1 :])]
    parts, threshold = [], snapshot.settings.threshold_in_use
    for before, text in pairwise(["", *texts]):
        part = message_of(snapshot, text)
        if part.small_talk and not part.wants_person:
            continue
        # A remark after a question is no question of its own, unless an entry is likely to fit it as it stands.
        is_remark = before.endswith(QUESTION_MARKS) and not _asks(snapshot, part.text)
        turn = None if is_remark else previous
        ranking = rank_question(snapshot, part, turn, audience.after(snapshot, turn), runtime, _READINGS_PER_PART)
        if not is_remark or ranking.decision.confidence >= threshold * _LIKELY:
            parts.append(Question(part, ranking))
            previous = audience.turn(snapshot, text, ranking.answer_slot(threshold))
    return parts if len(parts) > 1 else []


def _asks(snapshot: Snapshot, text: str) -> bool:
    return text.endswith(QUESTION_MARKS) or chance_of_request(text, snapshot.models.encoder) >= _LEAST_CHANCE_OF_REQUEST


def combined(snapshot: Snapshot, whole: Ranking, parts: Sequence[Ranking]) -> Ranking:
    """Where the parts of a message have likely and different answers, the decision rests on their evidence."""
    likely = [part for part in parts if part.decision.confidence >= snapshot.settings.threshold_in_use * _LIKELY]
    answers = {part.evidence.candidates[part.decision.order[0]].answer for part in likely if part.hits}
    if len(answers) < 2 or whole.evidence.ranker != "blend" or fits_as_a_whole(snapshot, whole, parts):
        return whole
    evidence = whole.evidence._replace(
        candidates=[one for part in likely for one in part.evidence.candidates],
        signals=np.concatenate([part.evidence.signals for part in likely]),
        parts=[part.evidence for part in likely],
    )
    return whole._replace(hits=[hit for part in likely for hit in part.hits]).with_evidence(snapshot, evidence)
