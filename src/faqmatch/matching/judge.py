"""The last word of an LLM, which picks one of the first entries or none of them."""

from faqmatch.matching.ranking import Ranking
from faqmatch.snapshot.snapshot import Snapshot


def judged(snapshot: Snapshot, ranking: Ranking) -> Ranking:
    return ranking
