"""One reading of a question, with what was found for it and what was decided."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from faqmatch.decision.decide import decide
from faqmatch.evidence import SIGNALS, Decision, Evidence, Retrieved
from faqmatch.language.message import chance_of_request
from faqmatch.language.questions import is_part_of_subject
from faqmatch.language.sentences import sentences_of
from faqmatch.matching.features import Features, features_of
from faqmatch.matching.query import Query, read_query
from faqmatch.matching.readings import Reading
from faqmatch.matching.retrieve import retrieve
from faqmatch.results import MAX_TOP_K
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows

_COUNTER_EXAMPLE_MARGIN = 0.25


class Runtime(NamedTuple):
    """What a server adds to a match. `lap` is told the name of each stage as it ends.

    An LLM's calls cost money, so previews and checks, which match without being asked to, leave `may_ask_llm` off.
    """

    rows: RowSource = computed_rows
    lap: Callable[[str], object] = str
    request_id: str = ""
    may_ask_llm: bool = False
    now: float | None = None  # The time that entries' dates are compared with, if it is not the present.


class Hit(NamedTuple):
    """An entry on a shortlist, with the phrasing that stands for it."""

    features: Features
    position: int  # It indexes the features' arrays by entry.
    phrasing: int  # It indexes their arrays by phrasing.

    @property
    def slot(self) -> int:
        return int(self.features.shortlist.slots[self.position])

    @property
    def row(self) -> int:
        return self.features.row(self.phrasing)

    @property
    def cosine(self) -> float:
        return self.features.cosine(self.phrasing)

    @property
    def passage(self) -> int:
        """The number of the answer's passage that fits best, or -1 if it has none."""
        return int(self.features.passages[self.position])


class Ranking(NamedTuple):
    """`hits` follow the evidence's candidates."""

    reading: Reading
    query: Query
    hits: Sequence[Hit]
    evidence: Evidence
    decision: Decision

    @property
    def leader(self) -> Hit | None:
        return self.hits[self.decision.order[0]] if self.hits else None

    @property
    def is_exact(self) -> bool:
        return self.decision.reason == "exact_match"

    @property
    def ruled_out(self) -> set[int]:
        return {hit.slot for hit, one in zip(self.hits, self.evidence.candidates, strict=True) if one.is_ruled_out}

    def ruling_out(self, snapshot: Snapshot, slots: set[int]) -> "Ranking":
        evidence, more = self.evidence, slots - self.ruled_out
        for position in (position for position, hit in enumerate(self.hits) if more and hit.slot in more):
            evidence = evidence.with_candidate(position, is_ruled_out=True)
        return self.with_evidence(snapshot, evidence)

    def answer_slot(self, threshold: float) -> int | None:
        return self.leader.slot if self.leader and self.decision.outcome(threshold)[0] == "answer" else None

    def with_evidence(self, snapshot: Snapshot, evidence: Evidence) -> "Ranking":
        if evidence is self.evidence:
            return self
        return self._replace(evidence=evidence, decision=decide(evidence, snapshot.weights))


def rank(snapshot: Snapshot, reading: Reading, runtime: Runtime) -> Ranking:
    """Retrieve for one reading, and decide from that alone."""
    exact = _exact_rows(snapshot, reading)
    query = read_query(snapshot, reading.text, runtime.rows)
    runtime.lap("encode")
    shortlist = retrieve(snapshot, query, reading.selection, exact)
    runtime.lap("search")
    asked = reading.as_verified
    if shortlist is None:
        hits, evidence = list[Hit](), Evidence(asked, [], np.zeros((0, len(SIGNALS))), {})
    else:
        features = features_of(snapshot, query, shortlist, reading.expected)
        hits = _hits(snapshot, features, exact)
        evidence = _evidence(snapshot, reading, asked, hits, set(exact))
    ranking = Ranking(reading, query, hits, evidence, decide(evidence, snapshot.weights))
    runtime.lap("rerank")
    return ranking


def _exact_rows(snapshot: Snapshot, reading: Reading) -> list[int]:
    """Of several stored questions that differ only in case or punctuation, the one that is typed the same wins."""
    rows = snapshot.rows_asking(reading.text, reading.selection)[:MAX_TOP_K] if reading.may_be_exact else []
    if reading.kind == "variants":
        return rows
    return [row for row in rows if snapshot.question(row) == reading.text.strip()] or rows


def _hits(snapshot: Snapshot, features: Features, exact: Sequence[int]) -> list[Hit]:
    hits = [Hit(features, *pair) for pair in enumerate(features.shortlist.starts.tolist())]
    if not exact and snapshot.settings.ranker == "blend":
        return hits

    def fit(phrasing: int) -> tuple[bool, float]:
        by_words = snapshot.settings.ranker == "soft_cardinality"
        return features.row(phrasing) in exact, features.soft_cardinality.item(phrasing) * by_words

    hits = [hit._replace(phrasing=max(features.phrasings(hit.position), key=fit)) for hit in hits]
    return sorted(hits, key=lambda hit: (hit.row not in exact, snapshot.entry_id(hit.slot) if hit.row in exact else ""))


def _evidence(snapshot: Snapshot, reading: Reading, asked: str, hits: Sequence[Hit], exact: set[int]) -> Evidence:
    features = hits[0].features
    words, answers = features.query.words, features.answers.tolist()
    rows = features.shortlist.rows[features.shortlist.compared].tolist()
    holds = (features.words.present @ words.is_stem == max(len(words.grams), 1)).tolist()
    candidates = [
        Retrieved(
            snapshot.question(rows[hit.phrasing]),
            answers[hit.position],
            is_exact=rows[hit.phrasing] in exact,
            is_ruled_out=snapshot.has_counter_examples and _is_ruled_out(snapshot, hit),
            holds_key_words=holds[hit.phrasing],
        )
        for hit in hits
    ]
    of_query = {
        "few_entries": snapshot.entry_count**-0.5,
        "unknown_words": features.unknown_words,
        "vague": float(_is_vague(snapshot, features)),
        "excerpt": _doubt_of_request(reading.text) if reading.kind == "excerpt" else 0.0,
        **{kind: float(reading.kind == kind) for kind in ("follow_up", "detail")},
    }
    signals = features.signals[[hit.position for hit in hits]]
    cross_encoder = snapshot.models.cross_encoder
    weight = cross_encoder.spec.weight if cross_encoder else 0
    return Evidence(asked, candidates, signals, of_query, snapshot.settings.ranker, weight)


def _doubt_of_request(excerpt: str) -> float:
    """A plain question is as good inside an e-mail as alone, but a remark may be mere background."""
    return 1 - float(np.mean([chance_of_request(sentence) for sentence in sentences_of(excerpt)]))


def _is_ruled_out(snapshot: Snapshot, hit: Hit) -> bool:
    """Whether a counter-example of the entry is clearly closer to the query than its own phrasing is.

    The margin grows with the distance between the two, so the counter-example itself is always ruled out.
    """
    slots = {hit.slot, snapshot.owners(np.array([hit.row])).item()}  # The phrasing may be another variant's.
    vectors = np.concatenate([snapshot.counter_examples(slot) for slot in slots], dtype=np.float32)
    distances = 1 - vectors @ hit.features.vector(hit.phrasing)
    return bool((vectors @ hit.features.query.vector - hit.cosine > _COUNTER_EXAMPLE_MARGIN * distances).any())


def _is_vague(snapshot: Snapshot, features: Features) -> bool:
    """At most one word has any content, and it fits several answers or names only a part of the entry's subject."""
    words = features.query.words
    if len(words.grams) > 1:
        return False
    if not words.terms:
        return True
    holds_all = np.maximum.reduceat(features.words.present.min(axis=1), features.shortlist.starts) > 0
    if len(set(features.answers[holds_all].tolist())) > 1:
        return True
    if len(words.terms) > 1:
        return False
    best = int((features.signals @ snapshot.weights.prior.rank).argmax())
    phrasings = map(snapshot.question, features.rows(best))
    return all(is_part_of_subject(words.terms[0], phrasing, snapshot.analyser) for phrasing in phrasings)
