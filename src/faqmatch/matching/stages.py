"""One question through the stages: read, retrieve, verify and decide. Models and caches are passed in."""

from collections.abc import Iterable

from faqmatch.decision.decide import CLOSE_COSINE
from faqmatch.language.message import Message
from faqmatch.matching.ranking import Ranking, Runtime, rank
from faqmatch.matching.readings import Previous, Reading, readings_of
from faqmatch.matching.verify import verified
from faqmatch.snapshot.snapshot import Selection, Snapshot

_MOST_VERIFIED = 3


def rank_question(
    snapshot: Snapshot,
    message: Message,
    previous: Previous | None,
    selection: Selection,
    runtime: Runtime,
    most: int = _MOST_VERIFIED,
) -> Ranking:
    """The first reading that gets an answer, trying the likeliest first, or else the one that comes closest."""
    tried = []
    for readings in readings_of(snapshot, message, previous, selection):
        for ranking in likeliest_first(snapshot, message, readings, runtime)[:most]:
            tried.append(verified(snapshot, ranking, runtime))
            # A request's threshold must not change the ranking, so this is the knowledge base's.
            if tried[-1].answer_slot(snapshot.settings.threshold_in_use) is not None:
                return tried[-1]
    return max(tried, key=lambda one: (one.decision.otherwise[0] == "suggest", one.decision.confidences[:1]))


def likeliest_first(
    snapshot: Snapshot, message: Message, readings: Iterable[Reading], runtime: Runtime
) -> list[Ranking]:
    """Readings that lead to the same entry would be verified alike, so only the likeliest of them is kept."""
    rankings = [rank(snapshot, reading, runtime) for reading in readings]
    if own := next((one for one in rankings if one.reading.kind == "whole"), None):
        excerpts = [one for one in rankings if one.reading.kind == "excerpt"]
        if excerpts and fits_as_a_whole(snapshot, own, excerpts):
            rankings = [one for one in rankings if one.reading.kind != "excerpt"]
        if snapshot.has_counter_examples:
            # No other wording may get an answer that a counter-example forbids to the customer's own.
            typed = (
                own
                if message.typed == message.text
                else rank(snapshot, own.reading._replace(text=message.typed), runtime)
            )
            rankings = [one.ruling_out(snapshot, own.ruled_out | typed.ruled_out) for one in rankings]
    by_leader: dict[tuple[int | None, str], Ranking] = {}
    for ranking in sorted(rankings, key=lambda one: -one.decision.confidence):
        wording = ranking.evidence.query if ranking.reading.kind == "whole" else ""
        by_leader.setdefault((ranking.leader.slot if ranking.leader else None, wording), ranking)
    return list(by_leader.values())


def fits_as_a_whole(snapshot: Snapshot, whole: Ranking, parts: Iterable[Ranking]) -> bool:
    """Whether a message is close to an entry, and closer than any of its parts is. It then asks that one thing."""
    cosine, *of_parts = (ranking.leader.cosine if ranking.leader else 0 for ranking in (whole, *parts))
    return snapshot.weights.rescaled(cosine) >= CLOSE_COSINE and cosine > max(of_parts)
