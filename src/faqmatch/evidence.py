"""What is known about a query and its few candidates, and what is decided from that.

Neither record points into a snapshot, so both can be saved, and training reads the same evidence as serving.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from faqmatch.arrays import Floats
from faqmatch.results import Outcome

# These describe each candidate, and docs/how-it-works.md explains them.
SIGNALS = (
    "nearest", "centroid", "vote", "soft_cardinality", "coverage", "cosine", "few_phrasings", "tightness",
    "summary", "passage", "passage_lead", "passage_coverage", "passage_only", "has_passages", "passage_count",
    "other_number", "out_of_context", "generated", "near_miss",
)  # fmt: skip
# These describe the query, how it was read, and the knowledge base.
FEATURES = ("few_entries", "unknown_words", "vague", "excerpt", "follow_up", "detail")
# The decision derives these: the first for each candidate, and the second for the leader.
OF_VERDICTS = (
    "score", "prior", "is_read", "verdict", "verdict_if_one_phrasing", "verdict_if_passages", "prior_if_read",
)  # fmt: skip
OF_RIVALS = ("share", "rivals")


class Retrieved(NamedTuple):
    """An entry on the shortlist. The last four fields are set once a model has read it."""

    question: str  # This is its phrasing that is closest to the query.
    answer: int  # It is equal for entries with the same answer.
    is_exact: bool = False
    is_ruled_out: bool = False  # A counter-example of the entry is closer to the query than the entry is.
    holds_key_words: bool = False
    text: str = ""  # This is what the verifier reads of it.
    verdict: float | None = None  # These are the verifier's log odds that the entry answers the query.
    cross_encoder: float | None = None  # These are the log odds of the KB's own cross-encoder.
    llm: float | None = None  # This is an LLM's probability, which only the entry that it chose has.


class Evidence(NamedTuple):
    """With `parts`, the message asks several questions, and `candidates` are those of its parts, end to end."""

    query: str
    candidates: Sequence[Retrieved]
    signals: Floats  # It has a row for each candidate, and a column for each of SIGNALS.
    features: Mapping[str, float]  # It has each of FEATURES.
    ranker: str = "blend"
    cross_encoder_weight: float = 0
    parts: Sequence["Evidence"] = ()
    is_unconfirmed: bool = False  # An LLM was to settle a doubt, and gave no verdict.

    @property
    def is_judged(self) -> bool:
        return any(one.llm is not None for one in self.candidates)

    def signal(self, name: str) -> Floats:
        return self.signals[:, SIGNALS.index(name)]

    def with_candidate(self, position: int, **fields: str | float) -> "Evidence":
        candidates = list(self.candidates)
        candidates[position] = candidates[position]._replace(**fields)  # type: ignore[arg-type]
        return self._replace(candidates=candidates)


class Decision(NamedTuple):
    """It holds for any threshold, so that a request's own threshold changes no confidence and no order."""

    order: list[int]  # These are the positions of the candidates, best first.
    confidences: list[float]  # They follow `order`.
    suggested: list[int]  # These are the positions of those that are worth showing, one for each answer.
    reason: str  # It is the reason for an answer.
    otherwise: tuple[Outcome, str]  # This is the outcome and its reason where there is no answer.
    may_answer: bool = True

    @property
    def confidence(self) -> float:
        """The leader's, or 0 where no threshold gives an answer."""
        return self.confidences[0] if self.may_answer else 0.0

    def outcome(self, threshold: float) -> tuple[Outcome, str]:
        return ("answer", self.reason) if self.may_answer and self.confidence >= threshold else self.otherwise
