"""The last word of an LLM, which picks one of the first entries or none of them."""

from faqmatch.language.passages import plain
from faqmatch.matching.query import Query
from faqmatch.matching.rank import threshold_of
from faqmatch.matching.ranking import Ranking, ScoredEntry, distinct_answers
from faqmatch.snapshot.snapshot import Snapshot

_OPTIONS = 4
_CONFIDENCE_OF_A_PICK = 0.9
_CONFIDENCE_OF_A_REFUSAL = 0.3


def with_judge(snapshot: Snapshot, query: Query, ranking: Ranking) -> Ranking:
    """Where the judge fails, the ranking stands. It cannot overrule an admin's counter-example or a stored question."""
    judge = snapshot.models.judge
    if judge is None or ranking.is_exact or ranking.doubt in ("tie", "too_vague", "unclear_follow_up"):
        return ranking
    options = distinct_answers((one for one in ranking.entries if one.objection != "counter_example"), _OPTIONS)
    choice = judge.choose(query.text, [_shown(snapshot, entry) for entry in options]) if options else None
    if choice is None:
        return ranking
    if choice == "none":
        return Ranking(_capped(ranking.entries, _CONFIDENCE_OF_A_REFUSAL), "not_verified")
    picked = options[choice]
    confidence = max(picked.confidence, _CONFIDENCE_OF_A_PICK, threshold_of(snapshot.settings))
    others = _capped([entry for entry in ranking.entries if entry is not picked], 1 - confidence)
    return Ranking([picked._replace(confidence=confidence, objection=None), *others])


def _shown(snapshot: Snapshot, entry: ScoredEntry) -> tuple[str, str]:
    """The entry's question, and its answer from the passage that fits."""
    shown = snapshot.shown(entry.slot)
    return shown.title, plain(" ".join(snapshot.passages(entry.slot)[max(entry.passage, 0) :]) or shown.answer)


def _capped(entries: list[ScoredEntry], most: float) -> list[ScoredEntry]:
    """The entries with their confidences scaled down, so that they add up to `most` or less."""
    scale = most / max(sum(entry.confidence for entry in entries), most, 1e-9)
    return [entry._replace(confidence=entry.confidence * scale) for entry in entries]
