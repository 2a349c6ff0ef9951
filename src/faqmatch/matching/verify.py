"""The costly evidence: models that read the query beside an entry, each only where that can change the outcome."""

from functools import partial

from faqmatch.decision.confidence import next_to_verify, to_rescore
from faqmatch.evidence import Evidence
from faqmatch.language.entry_text import entry_text
from faqmatch.matching.ranking import Hit, Ranking, Runtime
from faqmatch.snapshot.snapshot import Snapshot


def verified(snapshot: Snapshot, ranking: Ranking, runtime: Runtime) -> Ranking:
    evidence, models = ranking.evidence, snapshot.models
    if ranking.is_exact or not ranking.hits:
        return ranking
    if models.cross_encoder:
        for position in to_rescore(evidence, ranking.decision):
            logit = models.cross_encoder.logit(ranking.query.text, evidence.candidates[position].question)
            evidence = evidence.with_candidate(position, cross_encoder=logit)
    runtime.lap("cross_encoder")
    while models.verifier and (unread := next_to_verify(evidence, snapshot.weights)) is not None:
        evidence = with_verdict(snapshot, evidence, unread, ranking.hits[unread])
    runtime.lap("verify")
    return ranking.with_evidence(snapshot, evidence)


def with_verdict(snapshot: Snapshot, evidence: Evidence, position: int, hit: Hit) -> Evidence:
    assert snapshot.models.verifier
    text = text_of(snapshot, hit)
    return evidence.with_candidate(position, text=text, verdict=snapshot.models.verifier.logit(evidence.query, text))


def text_of(snapshot: Snapshot, hit: Hit) -> str:
    """Generated questions are left out, so that the verdict is a check on them."""
    nearest = map(snapshot.phrasing, hit.features.rows(hit.position))
    phrasings = [one.text for one in nearest if not one.is_generated] or [snapshot.shown(hit.slot).title]
    passage = partial(snapshot.passage, hit.slot)
    return entry_text(phrasings, lambda number: passage(number).text, snapshot.passage_count(hit.slot), hit.passage)
