"""The match path, a stage a line. It does no I/O: the models and the cache are passed in."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from faqmatch.language.message import questions_in
from faqmatch.matching.evidence import weigh
from faqmatch.matching.explanation import explain
from faqmatch.matching.query import Query, read_query
from faqmatch.matching.ranking import Contender, guarded, ranked, rescored, with_confidence
from faqmatch.matching.shortlist import shortlist, without_entries
from faqmatch.matching.snapshot import Snapshot
from faqmatch.matching.verdict import Ranking, of_one_question, of_several_questions, of_stored_question, verdict
from faqmatch.results import MAX_TOP_K, Candidate, MatchOptions, MatchResult, Scores
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows
from faqmatch_index.neighbours import Mask

_MOST_QUESTIONS = 3


class Context(NamedTuple):
    """What a server adds to a match. `lap` is told the name of each stage as it ends."""

    rows: RowSource = computed_rows
    lap: Callable[[str], object] = str
    request_id: str = ""


_PLAIN = Context()


def match(snapshot: Snapshot, message: str, options: MatchOptions, context: Context = _PLAIN) -> MatchResult:
    allowed = _allowed_rows(snapshot, options)
    query, ranking = _rank(snapshot, message, allowed, context)
    if not ranking.is_stored and snapshot.settings.ranker == "blend":
        parts = questions_in(query.text, snapshot.settings.language)
        if ranking.contenders and 1 < len(parts) <= _MOST_QUESTIONS:
            ranking = of_several_questions(ranking, [_rank(snapshot, part, allowed, context)[1] for part in parts])
    threshold = snapshot.threshold if options.threshold is None else options.threshold
    outcome, reason = verdict(snapshot, ranking, threshold)
    shown = _first(options.top_k, snapshot, query, ranking.contenders, allowed, context)
    candidates = [_candidate(snapshot, contender) for contender in shown]
    return MatchResult(
        outcome=outcome,
        reason=reason,
        match=candidates[0] if outcome == "answer" else None,
        candidates=candidates,
        kb=snapshot.kb,
        revision=snapshot.revision,
        threshold=threshold,
        calibrated=snapshot.calibrated,
        request_id=context.request_id,
        explain=explain(snapshot, query, shown) if options.explain else None,
    )


def _rank(snapshot: Snapshot, message: str, allowed: Mask | None, context: Context) -> tuple[Query, Ranking]:
    stored = snapshot.roster.rows_asking(message, allowed)
    query = read_query(snapshot, message)
    context.lap("encode")
    near = shortlist(snapshot, query, allowed, stored[:MAX_TOP_K])
    context.lap("search")
    if near is None:
        return query, Ranking([])
    contenders = ranked(snapshot, weigh(snapshot, query, near, context.rows))
    contenders = guarded(snapshot, query, contenders)
    context.lap("rerank")
    if stored:
        return query, of_stored_question(snapshot, with_confidence(snapshot, contenders), stored)
    contenders = rescored(snapshot, query, contenders)
    context.lap("cross_encoder")
    return query, of_one_question(snapshot, query, with_confidence(snapshot, contenders))


def _allowed_rows(snapshot: Snapshot, options: MatchOptions) -> Mask | None:
    live = snapshot.roster.live
    if not options.filters:
        return live
    passing = snapshot.tags.passing(options.filters, options.include_untagged)[snapshot.roster.owners]
    return passing if live is None else passing & live


def _first(
    count: int,
    snapshot: Snapshot,
    query: Query,
    contenders: Sequence[Contender],
    allowed: Mask | None,
    context: Context,
) -> list[Contender]:
    """Past the shortlist come the next nearest entries, with no confidence, so that `top_k` changes no result."""
    shown = list(contenders[:count])
    while 0 < len(shown) < min(count, len(snapshot.roster.slots)):
        near = shortlist(snapshot, query, without_entries(snapshot, allowed, [one.slot for one in shown]))
        if near is None:
            break
        shown += ranked(snapshot, weigh(snapshot, query, near, context.rows))
    return shown[:count]


def _candidate(snapshot: Snapshot, contender: Contender) -> Candidate:
    entry = snapshot.roster.entries[contender.slot]
    scores = Scores(
        embedding=round(min(contender.cosine, 1), 6),
        soft_cardinality=round(contender.evidence.soft.item(contender.phrasing), 6),
        cross_encoder=contender.cross_encoder,
    )
    return Candidate(
        id=entry.id,
        question=snapshot.roster.questions[contender.row],
        answer=entry.answer,
        metadata=entry.metadata,
        confidence=int(contender.confidence * 1e6) / 1e6,  # down, so that a sum stays at most 1
        scores=scores,
    )
