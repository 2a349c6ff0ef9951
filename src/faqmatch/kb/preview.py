"""The answers that an edit would change, found by asking the live and the proposed knowledge base."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from pydantic import BaseModel, Field

from faqmatch.entries import AskedQuery, Context, LabelledQuery
from faqmatch.kb.knowledge_bases import Watcher, Written
from faqmatch.kb.state import Edit, KbState
from faqmatch.matching.pipeline import match
from faqmatch.matching.ranking import Runtime
from faqmatch.results import Candidate, MatchOptions, MatchResult, Outcome
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch_index.memo import each_input_once

_REPLAYED = 2_000


class Reply(BaseModel):
    outcome: Outcome
    best: Candidate | None = Field(description="The first candidate. It is the answer if the outcome is `answer`.")

    @property
    def given(self) -> tuple[str, str] | None:
        return (self.best.id, self.best.answer) if self.best and self.outcome == "answer" else None


class AnswerChange(BaseModel):
    query: str
    filters: dict[str, list[str]] | None = None
    include_untagged: bool = False
    context: Context | None = None
    before: Reply
    after: Reply
    effect: Literal["better", "worse"] | None = Field(description="For a labelled query, judged by its label.")
    request_id: str | None = Field(None, description="For a customer's kept query, the request that asked it.")

    @property
    def asked(self) -> AskedQuery:
        return AskedQuery(
            self.query, filters=self.filters, include_untagged=self.include_untagged, context=self.context
        )


class Replay(BaseModel):
    queries: int = Field(description="The labelled queries, and the questions whose answer the edit can change.")
    replayed: int = Field(description=f"All the labelled ones, and others up to {_REPLAYED:,}.")
    changed: int
    worse: int = Field(description="The labelled queries that would lose a right answer, or get a wrong one.")
    changes: list[AnswerChange] = Field(description="Those for the worse come first.")


def replay(
    written: Written,
    labelled: Sequence[LabelledQuery],
    watcher: Watcher,
    unlabelled: Sequence[AskedQuery] = (),
) -> Replay:
    """A stored question is matched exactly, so only those of the entries in the edit can get another answer."""
    before, edit, after, _ = written
    labels = {one.key: one for one in labelled}
    asked = chain(labelled, unlabelled, _questions_of(before, edit), _questions_of(after, edit))
    queries = list({one.key: one for one in asked}.values()) if before.entries else []
    replayed, changes = queries[: max(_REPLAYED, len(labels))], []
    for done, one in enumerate(replayed):
        watcher.step("comparing", done, len(replayed))
        with each_input_once():
            was, now = (reply_to(state.snapshot, one.query, **one.options) for state in (before, after))
        if was.given != now.given:
            gain = _worth(now, labels[one.key]) - _worth(was, labels[one.key]) if one.key in labels else 0
            effect: Literal["better", "worse"] | None = "better" if gain > 0 else "worse" if gain < 0 else None
            changes.append(AnswerChange(query=one.query, **one.options, before=was, after=now, effect=effect))
    changes.sort(key=lambda change: change.effect != "worse")
    worse = sum(change.effect == "worse" for change in changes)
    return Replay(queries=len(queries), replayed=len(replayed), changed=len(changes), worse=worse, changes=changes)


def match_again(snapshot: Snapshot, asked: AskedQuery, *, may_ask_llm: bool = False) -> MatchResult:
    return match(snapshot, asked.query, MatchOptions(**asked.options), Runtime(may_ask_llm=may_ask_llm))


def reply_to(snapshot: Snapshot, query: str, **options: Any) -> Reply:
    result = match(snapshot, query, MatchOptions(top_k=1, **options))
    return Reply(outcome=result.outcome, best=result.candidates[0] if result.candidates else None)


def _questions_of(state: KbState, edit: Edit) -> Iterator[AskedQuery]:
    """A variant's question is also asked with its tags, since it answers only the customers who send those."""
    entries = [entry for entry_id in edit.changes if (entry := state.entries.get(entry_id))]
    tagged = [text for entry in entries if entry.tags for text in entry.questions][:_REPLAYED]
    owners = Counter(question_key(text) for text, _ in state.owners_of(tagged))
    for entry in entries:
        for text in entry.questions:
            yield AskedQuery(text)
            if entry.tags and owners[question_key(text)] > 1:
                yield AskedQuery(text, filters=entry.tags, include_untagged=True)


def _worth(reply: Reply, label: LabelledQuery) -> int:
    """A right answer beats none, which beats a wrong one."""
    verdict = label.verdict_on(reply.given[0]) if reply.given else None
    return 0 if verdict is None else 1 if verdict else -1
