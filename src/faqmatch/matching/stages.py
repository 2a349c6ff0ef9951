"""One question through the stages, a line each. Nothing here does I/O: the models and the cache are passed in."""

from collections.abc import Callable
from typing import NamedTuple

from faqmatch.matching.decide import with_doubt, with_exact_matches
from faqmatch.matching.features import features_of
from faqmatch.matching.query import Query, read_query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import Ranking
from faqmatch.matching.retrieve import retrieve
from faqmatch.results import MAX_TOP_K
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows


class Runtime(NamedTuple):
    """What a server adds to a match. `lap` is told the name of each stage as it ends."""

    rows: RowSource = computed_rows
    lap: Callable[[str], object] = str
    request_id: str = ""


def rank_question(snapshot: Snapshot, question: str, selection: Selection, runtime: Runtime) -> tuple[Query, Ranking]:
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
    entries = ranker.verify(snapshot, query, entries)
    runtime.lap("rerank")
    if exact:
        return query, with_exact_matches(snapshot, ranker.with_confidence(snapshot, entries), exact)
    entries = ranker.rescore(snapshot, query, entries)
    runtime.lap("cross_encoder")
    return query, with_doubt(snapshot, query, ranker.with_confidence(snapshot, entries))
