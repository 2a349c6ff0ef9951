"""Asking an LLM where the local decision leaves doubt. Its probability becomes evidence, and is decided on again."""

from faqmatch.decision.decide import distinct_answers
from faqmatch.language.entry_text import entry_text
from faqmatch.language.masking import masked_excerpt
from faqmatch.matching.ranking import Hit, Ranking, Runtime
from faqmatch.snapshot.models import Option
from faqmatch.snapshot.snapshot import Snapshot

# The right entry is among the first three for about 95% of the queries of help centres.
_SHOWN = 3
# Below this chance that any of those is right, fewer than one call in seven could find an answer.
_HOPELESS = 0.15
# Above this confidence, the local decision is right about as often as a strong LLM is.
_SURE = 0.85

_QUERY_CHARS = 2_000
_QUESTION_CHARS = 300
_ANSWER_SIZE = 1_200


def judged(snapshot: Snapshot, ranking: Ranking, written: str, runtime: Runtime) -> Ranking:
    """`written` is all that the customer wrote, before it was cut into the text that was ranked."""
    judge, evidence, settings = snapshot.models.judge, ranking.evidence, snapshot.settings
    if not (judge and runtime.may_ask_llm and ranking.decision.may_answer) or ranking.is_exact:
        return ranking
    confidences = dict(zip(ranking.decision.order, ranking.decision.confidences, strict=True))
    allowed = (one for one in confidences if not evidence.candidates[one].is_ruled_out)
    shown = distinct_answers(evidence, allowed)[:_SHOWN]
    if not shown or not is_in_doubt([confidences[one] for one in shown], settings.threshold_in_use):
        return ranking
    options = [_option(snapshot, ranking.hits[one]) for one in shown]
    query = masked_excerpt(evidence.query, written, _QUERY_CHARS)
    verdict = judge.verdict(query, options, snapshot.kb, settings.llm_calls_per_day)
    runtime.lap("llm")
    if verdict is None:
        return ranking.with_evidence(snapshot, evidence._replace(is_unconfirmed=True))
    return ranking.with_evidence(snapshot, evidence.with_candidate(shown[verdict.choice], llm=verdict.probability))


def is_in_doubt(confidences: list[float], threshold: float) -> bool:
    """The band widens for a high or a low threshold, so that it always lies on both sides of it."""
    return sum(confidences) >= min(_HOPELESS, threshold / 2) and confidences[0] < max(_SURE, (1 + threshold) / 2)


def _option(snapshot: Snapshot, hit: Hit) -> Option:
    """Learned questions are left out because customers wrote them, and generated ones because they may be wrong."""
    entry, count = snapshot.shown(hit.slot), snapshot.passage_count(hit.slot)
    nearest = map(snapshot.phrasing, hit.features.rows(hit.position))
    questions = dict.fromkeys([entry.title, *(one.text for one in nearest if not one.is_hidden)])
    answer = entry.answer
    if len(answer) > _ANSWER_SIZE and count:
        answer = entry_text([], lambda at: snapshot.passage(hit.slot, at).text, count, hit.passage, _ANSWER_SIZE)
    return Option([one[:_QUESTION_CHARS] for one in questions][:_SHOWN], answer[:_ANSWER_SIZE])
