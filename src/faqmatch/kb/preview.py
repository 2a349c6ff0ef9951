"""The answers that an edit would change, found by asking the live and the proposed knowledge base."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from faqmatch.entries import LabelledQuery
from faqmatch.kb.knowledge_bases import Watcher, Written
from faqmatch.matching.pipeline import match
from faqmatch.results import Candidate, MatchOptions, Outcome
from faqmatch.snapshot.snapshot import Snapshot

_REPLAYED = 2_000
_BEST_ONLY = MatchOptions(top_k=1)


class Reply(BaseModel):
    outcome: Outcome
    best: Candidate | None = Field(description="The first candidate. It is the answer if the outcome is `answer`.")

    @property
    def given(self) -> tuple[str, str] | None:
        return (self.best.id, self.best.answer) if self.best and self.outcome == "answer" else None


class AnswerChange(BaseModel):
    query: str
    before: Reply
    after: Reply
    effect: Literal["better", "worse"] | None = Field(description="For a labelled query, judged by its label.")
    request_id: str | None = Field(None, description="For a customer's kept query, the request that asked it.")


class Replay(BaseModel):
    queries: int = Field(description="The labelled queries, and the questions whose answer the edit can change.")
    replayed: int = Field(description=f"At most {_REPLAYED:,} of them.")
    changed: int
    changes: list[AnswerChange] = Field(description="Those for the worse come first.")


def replay(
    written: Written,
    labelled: Sequence[LabelledQuery],
    watcher: Watcher,
    unlabelled: Sequence[str] = (),
) -> Replay:
    """A stored question is matched exactly, so only those of the entries in the edit can get another answer."""
    before, edit, after, _ = written
    labels = {one.query: one.ids for one in labelled}
    old = [
        text for entry_id in edit.changes if entry_id in before.entries for text in before.entries[entry_id].questions
    ]
    new = [text for entry in edit.changes.values() if entry for text in entry.questions]
    queries = list(dict.fromkeys([*labels, *unlabelled, *old, *new])) if before.entries else []
    changes = []
    for done, query in enumerate(queries[:_REPLAYED]):
        watcher.step("comparing", done, min(len(queries), _REPLAYED))
        was, now = reply_to(before.snapshot, query), reply_to(after.snapshot, query)
        if was.given != now.given:
            gain = _worth(now, labels[query]) - _worth(was, labels[query]) if query in labels else 0
            effect: Literal["better", "worse"] | None = "better" if gain > 0 else "worse" if gain < 0 else None
            changes.append(AnswerChange(query=query, before=was, after=now, effect=effect))
    changes.sort(key=lambda change: change.effect != "worse")
    return Replay(queries=len(queries), replayed=min(len(queries), _REPLAYED), changed=len(changes), changes=changes)


def reply_to(snapshot: Snapshot, query: str) -> Reply:
    result = match(snapshot, query, _BEST_ONLY)
    return Reply(outcome=result.outcome, best=result.candidates[0] if result.candidates else None)


def _worth(reply: Reply, right_ids: Sequence[str]) -> int:
    """A right answer beats none, which beats a wrong one."""
    return 0 if reply.given is None else 1 if reply.given[0] in right_ids else -1
