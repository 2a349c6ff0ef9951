"""The checks on what an LLM wrote for an entry. Where entries overlap, unchecked questions lead to the wrong one."""

from faqmatch.entries import Generated
from faqmatch.matching.features import features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.ranking import Hit
from faqmatch.matching.retrieve import retrieve
from faqmatch.matching.verify import text_of
from faqmatch.snapshot.snapshot import Snapshot

_OWN_ROWS = 3
# Another entry fits better if its score leads by this much, or with a verifier, its log odds. A stricter check drops
# the hard questions, which are those that teach the most.
_CLEAR_LEAD, _CLEAR_VERDICT_LEAD = 1.5, 2
_SAME_QUESTION = 0.85  # From this cosine on, a question only repeats the one of another entry.
# A weak LLM strays from the entry. The verifier gives few good questions lower log odds than these.
_UNRELATED = -3


def checked(snapshot: Snapshot, entry_id: str, generated: Generated) -> Generated:
    """Without the questions that are unrelated or fit another entry better, and the near misses that it answers.

    The snapshot must hold the entry, and not yet this text.
    """
    if (slot := snapshot.slot_of(entry_id)) is None:
        return generated
    verifier = snapshot.models.verifier

    def own_and_best(text: str) -> tuple[Hit, Hit, float]:
        query = read_query(snapshot, text)
        shortlist = retrieve(snapshot, query, snapshot.enabled, snapshot.rows_at(slot)[:_OWN_ROWS])
        assert shortlist is not None
        features = features_of(snapshot, query, shortlist)
        scores, own = features.signals @ snapshot.weights.prior.rank, shortlist.slots.tolist().index(slot)
        best = own if features.answers[scores.argmax()] == features.answers[own] else int(scores.argmax())
        own_hit, best_hit = (Hit(features, one, shortlist.starts.item(one)) for one in (own, best))
        return own_hit, best_hit, scores.item(best) - scores.item(own)

    def fits(question: str) -> bool:
        own, best, lead = own_and_best(question)
        if verifier is None:
            return lead <= _CLEAR_LEAD
        if own.position != best.position and snapshot.weights.rescaled(best.cosine) >= _SAME_QUESTION:
            return False
        if (of_own := verifier.logit(question, text_of(snapshot, own))) < _UNRELATED:
            return False
        most = max(of_own + _CLEAR_VERDICT_LEAD, 0)
        return own.position == best.position or verifier.logit(question, text_of(snapshot, best)) <= most

    def is_answered(near_miss: str) -> bool:
        return verifier is not None and verifier.logit(near_miss, text_of(snapshot, own_and_best(near_miss)[0])) > 0

    return Generated(
        tuple(one for one in dict.fromkeys(generated.questions) if fits(one)),
        tuple(one for one in dict.fromkeys(generated.near_misses) if not is_answered(one)),
    )
