"""One question through the stages, a line each. Nothing here does I/O: the models and the cache are passed in."""

from collections.abc import Callable
from typing import NamedTuple

from faqmatch.matching.decide import fits_as_a_whole, with_doubt, with_exact_matches
from faqmatch.matching.features import features_of
from faqmatch.matching.query import Query, question_of, read_query, wordings_of
from faqmatch.matching.rank import ranker_of, threshold_of
from faqmatch.matching.ranking import Ranking
from faqmatch.matching.retrieve import retrieve
from faqmatch.matching.verify import with_counter_examples
from faqmatch.results import MAX_TOP_K
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows


class Runtime(NamedTuple):
    """What a server adds to a match. `lap` is told the name of each stage as it ends."""

    rows: RowSource = computed_rows
    lap: Callable[[str], object] = str
    request_id: str = ""


def rank_question(snapshot: Snapshot, message: str, selection: Selection, runtime: Runtime) -> tuple[Query, Ranking]:
    """The question in a long message goes first, as the story around it may be about something else."""
    question = None if snapshot.rows_asking(message, selection) else question_of(snapshot, message)
    whole = _in_best_wording(snapshot, message, selection, runtime)
    if not question or not whole[1].entries:
        return whole
    alone = _in_best_wording(snapshot, question, selection, runtime)
    if fits_as_a_whole(snapshot, whole[1], [alone[1]]):
        return whole
    is_answered = _strength(alone[1]) >= threshold_of(snapshot.settings)
    return alone if is_answered or _strength(alone[1]) >= _strength(whole[1]) else whole


def _in_best_wording(snapshot: Snapshot, text: str, selection: Selection, runtime: Runtime) -> tuple[Query, Ranking]:
    """The customer's own wording always takes part, so adding a synonym never loses an answer."""
    own, *others = (_through_stages(snapshot, one, selection, runtime) for one in wordings_of(snapshot, text))
    ruled_out = {entry.slot for entry in own[1].entries if entry.objection == "counter_example"}
    allowed = [one for one in others if one[1].entries and one[1].entries[0].slot not in ruled_out]
    return max([own, *allowed], key=lambda one: _strength(one[1]))


def _strength(ranking: Ranking) -> float:
    """The leader's confidence, which counts as negative where a doubt forbids an answer."""
    return ranking.entries[0].confidence - bool(ranking.doubt) if ranking.entries else -1


def _through_stages(snapshot: Snapshot, question: str, selection: Selection, runtime: Runtime) -> tuple[Query, Ranking]:
    ranker = ranker_of(snapshot.settings)
    exact = snapshot.rows_asking(question, selection)
    # Of several stored questions that differ only in case or punctuation, the one that is typed the same wins.
    exact = [row for row in exact[:MAX_TOP_K] if snapshot.question(row) == question.strip()] or exact
    query = read_query(snapshot, question, runtime.rows)
    runtime.lap("encode")
    shortlist = retrieve(snapshot, query, selection, exact[:MAX_TOP_K])
    runtime.lap("search")
    if shortlist is None:
        return query, Ranking([])
    entries = ranker.rank(snapshot, features_of(snapshot, query, shortlist))
    entries = with_counter_examples(snapshot, query, entries)
    runtime.lap("rerank")
    if exact:
        return query, with_exact_matches(snapshot, ranker.with_confidence(snapshot, entries), exact)
    entries = ranker.rescore(snapshot, query, entries)
    runtime.lap("cross_encoder")
    entries = ranker.verify(snapshot, query, entries)
    runtime.lap("verify")
    return query, with_doubt(snapshot, query, ranker.with_confidence(snapshot, entries))
