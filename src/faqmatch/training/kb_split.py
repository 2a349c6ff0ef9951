"""Splits a knowledge base into a training part and held-out queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.text import question_key

MIN_SPARE = 20

_HELD_OUT_SHARE = 0.2
_HELD_OUT_RANGE = (5, 500)


@dataclass(frozen=True)
class KbSplit:
    """`entries` and `queries` are trained on. No question of `held_out` is in either."""

    entries: list[Entry]
    queries: list[LabelledQuery]
    held_out: list[LabelledQuery]


def split_kb(entries: Sequence[Entry], queries: Sequence[LabelledQuery], seed: int) -> KbSplit:
    """Hold out a fifth of the questions, stratified by entry. Each entry keeps its first question.

    A fifth of the queries that no entry fits is held out too.
    """
    known = {entry.id for entry in entries}
    if unknown := [entry_id for query in queries for entry_id in query.ids if entry_id not in known]:
        raise InvalidInputError(
            f"The queries name the entry {unknown[0]!r}, which the knowledge base does not have.",
            "Correct the id, or leave it empty if no entry fits.",
        )
    entries = [entry for entry in entries if entry.enabled]
    spare = _spare_questions(entries, queries)
    if len({entry.answer.strip() for entry in entries}) < 2:
        raise InvalidInputError(
            "The knowledge base has fewer than two different answers, so there is nothing to tell apart.",
            "Add entries with other answers. Matching works without training.",
        )
    if len(spare) < MIN_SPARE:
        raise InvalidInputError(
            f"There is too little to train on: {len(entries):,} entries, and {len(spare):,} questions "
            "beyond the first of each.",
            f"It takes {MIN_SPARE} such questions. Add phrasings, or give labelled queries with --queries. "
            "Matching works without training.",
        )
    random = np.random.default_rng(seed)
    by_entry: dict[str, list[str]] = defaultdict(list)
    for key, query in spare.items():
        by_entry[query.ids[0]].append(key)
    # Each entry's questions get evenly spaced ranks from 0 to 1, so the lowest ranks take the same share of each.
    ranks = {
        key: rank / len(keys)
        for keys in by_entry.values()
        for key, rank in zip(keys, random.permutation(len(keys)) + random.random(), strict=True)
    }
    chosen = sorted(ranks, key=ranks.__getitem__)[: int(np.clip(_HELD_OUT_SHARE * len(spare), *_HELD_OUT_RANGE))]
    out_of_scope = {question_key(query.query): query for query in queries if not query.ids}
    taken = {question_key(text) for entry in entries for text in entry.questions} | spare.keys()
    chosen_out_of_scope = [key for key in out_of_scope if key not in taken][:: round(1 / _HELD_OUT_SHARE)][
        : _HELD_OUT_RANGE[1]
    ]
    hidden = {*chosen, *chosen_out_of_scope}

    def kept(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if question_key(text) not in hidden)

    return KbSplit(
        [replace(e, questions=kept(e.questions), counter_examples=kept(e.counter_examples)) for e in entries],
        [query for query in queries if kept([query.query])],
        [spare[key] for key in chosen] + [out_of_scope[key] for key in chosen_out_of_scope],
    )


def _spare_questions(entries: Sequence[Entry], queries: Sequence[LabelledQuery]) -> dict[str, LabelledQuery]:
    """The questions that may be held out, by key: those that have a right entry and are not an entry's first."""
    enabled = {entry.id for entry in entries}
    firsts = {question_key(entry.questions[0]) for entry in entries}
    asked = [(text, entry.id) for entry in entries for text in entry.questions[1:]]
    asked += [(query.query, entry_id) for query in queries for entry_id in query.ids if entry_id in enabled]
    spare: dict[str, LabelledQuery] = {}
    for text, entry_id in asked:
        if (key := question_key(text)) not in firsts:
            spare[key] = LabelledQuery(text, (*spare[key].ids, entry_id) if key in spare else (entry_id,))
    return spare
