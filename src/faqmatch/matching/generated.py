"""The checks on what an LLM wrote for an entry. Where entries overlap, unchecked questions lead to the wrong one."""

from faqmatch.entries import Generated
from faqmatch.matching.features import features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.ranking import Hit
from faqmatch.matching.retrieve import retrieve
from faqmatch.matching.verify import text_of
from faqmatch.snapshot.snapshot import Snapshot

_OWN_ROWS = 3
# Without a verifier, another entry fits better if its score leads by this much.
_CLEAR_LEAD = 1.5


def checked(snapshot: Snapshot, entry_id: str, generated: Generated) -> Generated:
    """Without the questions that fit another entry better, and the near misses that the entry does answer.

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

    def fits_another_better(question: str) -> bool:
        own, best, lead = own_and_best(question)
        if own.position == best.position or verifier is None:
            return lead > _CLEAR_LEAD
        of_other = verifier.logit(question, text_of(snapshot, best))
        return of_other > 0 and of_other > verifier.logit(question, text_of(snapshot, own))

    def is_answered(near_miss: str) -> bool:
        return verifier is not None and verifier.logit(near_miss, text_of(snapshot, own_and_best(near_miss)[0])) > 0

    return Generated(
        tuple(one for one in dict.fromkeys(generated.questions) if not fits_another_better(one)),
        tuple(one for one in dict.fromkeys(generated.near_misses) if not is_answered(one)),
    )
