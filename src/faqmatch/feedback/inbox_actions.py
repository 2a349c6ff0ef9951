"""What an admin can do with queries. Each action is at most one revision, and takes its queries out of the inbox."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import ConflictError
from faqmatch.feedback import labelled
from faqmatch.feedback.inbox import OPEN, Vote, votes, wordings
from faqmatch.kb import editing
from faqmatch.kb.knowledge_bases import KnowledgeBases, Plan
from faqmatch.kb.state import Edit, KbState
from faqmatch.limits import Limits
from faqmatch.store.customer_queries import (
    CAPS,
    Kind,
    delete_customer_queries,
    put_customer_queries,
    read_customer_queries,
    scrub,
)
from faqmatch.store.queries import add_labelled
from faqmatch.text import question_key

# From a query's feedback to the entries that it is to be labelled with, or None for no label.
_Labeller = Callable[[list[Vote]], tuple[str, ...] | None]


@dataclass(frozen=True)
class Actions:
    """Queries are named by their text, so they need not be in the inbox. A method returns the revision now live."""

    kbs: KnowledgeBases
    limits: Limits
    kb: str
    key_name: str
    queries: Sequence[str]

    def add_phrasings(self, entry_id: str) -> int:
        def plan(live: KbState) -> Edit:
            old = editing.entry_of(live, entry_id)
            new = _without(self.queries, old.questions)
            _check_unclaimed(live, new, entry_id)
            counter_examples = _without(old.counter_examples, new)
            entry = replace(
                old, questions=old.questions + new, learned=old.learned + new, counter_examples=counter_examples
            )
            return self._edit(f"Added {_several(len(new), 'phrasing')} to {entry_id}", old, entry)

        return self._applied(plan, lambda feedback: (entry_id,) if feedback else None)

    def add_entry(self, entry: Entry) -> int:
        """Its questions are as the admin left them, and so need not be the queries."""

        def plan(live: KbState) -> Edit:
            edit = editing.add_entry(entry)(live)
            _check_unclaimed(live, entry.questions, entry.id)
            return edit

        return self._applied(plan, lambda feedback: (entry.id,) if feedback else None)

    def add_counter_examples(self, entry_id: str) -> int:
        def plan(live: KbState) -> Edit:
            old = editing.entry_of(live, entry_id)
            own = set(map(question_key, old.questions))
            if clash := next((query for query in self.queries if question_key(query) in own), None):
                raise _stored_already(clash, entry_id)
            new = _without(self.queries, old.counter_examples)
            entry = replace(old, counter_examples=old.counter_examples + new)
            return self._edit(f"Added {_several(len(new), 'counter-example')} to {entry_id}", old, entry)

        def as_feedback_has_it(feedback: list[Vote]) -> tuple[str, ...] | None:
            entries = self.kbs.served(self.kb).entries
            agreeing = (vote.id for vote in feedback if vote.id is None or (vote.id != entry_id and vote.id in entries))
            return next(((right_id,) if right_id else () for right_id in agreeing), None)

        return self._applied(plan, as_feedback_has_it)

    def label(self, entry_id: str | None) -> int:
        """Changes no answer. None says that no entry fits."""
        live, ids = self.kbs.latest(self.kb), (entry_id,) if entry_id else ()
        labelled.check([LabelledQuery(query, ids) for query in self.queries], live.entries, self.limits)
        self._settle(lambda _: ids)
        return live.head.revision

    def dismiss(self) -> int:
        """Until they expire, the same queries do not come back, unless they get feedback."""
        self._settle(lambda _: None, "dismissed")
        return self.kbs.latest(self.kb).head.revision

    def erase(self) -> int:
        erase(self.kbs, self.kb, self.queries)
        return self.kbs.latest(self.kb).head.revision

    def _edit(self, summary: str, old: Entry, new: Entry) -> Edit:
        self.limits.check_entry(new)
        return Edit(summary, {} if new == old else {new.id: new})

    def _applied(self, plan: Plan, labeller: _Labeller) -> int:
        """The edit comes first, so that one which is refused leaves the inbox as it was."""
        revision = self.kbs.write(self.kb, plan, self.key_name).after.head.revision
        self._settle(labeller)
        return revision

    def _settle(self, labeller: _Labeller, kind: Kind = "settled") -> None:
        with self.kbs.store.writing(self.kb) as stored:
            waiting = wordings(read_customer_queries(stored, OPEN))
            rows = {query: waiting.get(question_key(query), []) for query in _without(self.queries, ())}
            labels = ((query, labeller(votes(own))) for query, own in rows.items())
            add_labelled(stored, [LabelledQuery(query, ids) for query, ids in labels if ids is not None])
            put_customer_queries(
                self.kbs.store.database, stored, [row._replace(kind=kind) for own in rows.values() for row in own]
            )


def erase(kbs: KnowledgeBases, kb: str, queries: Sequence[str] | None = None) -> None:
    """Delete these kept queries, or else all, with their feedback and their vectors."""
    with kbs.store.writing(kb) as stored:
        if queries is None:
            delete_customer_queries(stored, None)
        else:
            keys = set(map(question_key, queries))
            delete_customer_queries(
                stored,
                [row.id for row in read_customer_queries(stored, CAPS.keys()) if question_key(row.query) in keys],
            )
    scrub(kbs.store.database)


def _without(questions: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Each question once, unless it is among the others."""
    taken, found = set(map(question_key, others)), dict[str, str]()
    for question in questions:
        found.setdefault(question_key(question), question)
    return tuple(question for key, question in found.items() if key not in taken)


def _check_unclaimed(live: KbState, questions: Iterable[str], entry_id: str) -> None:
    """Two entries that store one question would tie on it, and neither would answer."""
    roster = live.snapshot.roster
    for question in questions:
        for row in roster.rows_asking(question, roster.live):
            if (owner := roster.entries[roster.owners[row]].id) != entry_id:
                raise _stored_already(question, owner)


def _stored_already(question: str, entry_id: str) -> ConflictError:
    return ConflictError(
        f"{question[:120]!r} is a phrasing of the entry {entry_id!r}.",
        "Leave that question out, or remove it from that entry first.",
        code="stored_question",
    )


def _several(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
