"""Every score of two texts, under a knowledge base's models, synonyms and word statistics."""

import numpy as np

from faqmatch.decision.confidence import logistic
from faqmatch.results import Similarity
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.lexicon import Lexicon, QueryTerms
from faqmatch.soft_cardinality.measures import MEASURES, paper_average


def similarity(snapshot: Snapshot, first: str, second: str) -> Similarity:
    first, second = snapshot.thesaurus.unified(first), snapshot.thesaurus.unified(second)
    encoder, cross_encoder = snapshot.models.encoder, snapshot.models.cross_encoder
    analyser, corpus = snapshot.analyser, snapshot.statistics.corpus
    lexicon = Lexicon.of([second], analyser, corpus)
    scores = lexicon.compare(QueryTerms.of(first, analyser, corpus), np.array([0])).scores.T
    measures = dict(zip(MEASURES, scores[:, 0].tolist(), strict=True))
    return Similarity(
        embedding=min(float(encoder.encode(first) @ encoder.encode(second)), 1),
        soft_cardinality=paper_average(scores).item(),
        cross_encoder=logistic(cross_encoder.logit(first, second)) if cross_encoder else None,
        qgrams=measures["qgrams"],
        csds=measures["csds"],
        npmi=measures["npmi"],
    )
