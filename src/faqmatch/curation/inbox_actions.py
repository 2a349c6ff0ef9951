"""What an admin can do with queries. Each action is at most one revision, and takes its queries out of the inbox."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from faqmatch.curation import labelled
from faqmatch.curation.inbox import OPEN, Wording, by_audience, has_feedback, votes, wordings
from faqmatch.curation.undo import Receipt, Undo, relabel
from faqmatch.entries import AskedQuery, Entry
from faqmatch.errors import ConflictError
from faqmatch.kb import editing
from faqmatch.kb.knowledge_bases import KnowledgeBases, Plan
from faqmatch.kb.restructuring import with_counter_examples, with_phrasings, without, without_phrasings
from faqmatch.kb.search import quoted
from faqmatch.kb.state import Edit, KbState
from faqmatch.language.masking import masked
from faqmatch.limits import Limits
from faqmatch.store.customer_queries import (
    CAPS,
    Kind,
    delete_customer_queries,
    forget_previous_queries,
    put_customer_queries,
    read_customer_queries,
    scrub,
)
from faqmatch.store.kbs import Action
from faqmatch.text import question_key

# It takes the rows of a query, and returns the entries to label the query with, or None for no label.
_Labeller = Callable[[Wording], tuple[str, ...] | None]


@dataclass(frozen=True)
class Actions:
    """Queries are named by their text, so they need not be in the inbox.

    `audience` holds the filters that they were asked with. Without it, the action is for everyone who asked them.
    """

    kbs: KnowledgeBases
    limits: Limits
    kb: str
    key_name: str
    queries: Sequence[str]
    are_customers: bool = True
    take: bool = False
    audience: Mapping[str, Any] | None = None

    def add_phrasings(self, entry_id: str) -> Receipt:
        def plan(live: KbState) -> Edit:
            old = editing.entry_of(live, entry_id)
            new = without(self.queries, old.questions)
            entry = with_phrasings(old, new, learned=new if self.are_customers else ())
            edit = self._edit(
                Action("phrasings", f"Added {_several(len(new), 'phrasing')} to {entry_id}"),
                entry if new else None,
                old,
            )
            return self._claimed(live, edit, new, entry_id)

        return self._applied(plan, lambda rows: (entry_id,) if has_feedback(rows) else None)

    def add_entry(self, fields: Mapping[str, Any]) -> Receipt:
        """An entry that says which questions are learned is stored as it is.

        Otherwise the question that repeats each customer's query is marked, but one must stay to be shown.
        """
        questions, added = fields["questions"], list[str]()
        if self.are_customers and not fields.get("learned"):
            retyped = set(map(question_key, set(self.queries).difference(questions)))
            learned = [one for one in questions if one in self.queries or question_key(one) in retyped]
            fields = {**fields, "learned": [one for one in learned if learned != questions or one != questions[0]]}

        def plan(live: KbState) -> Edit:
            edit = editing.add_entry(fields, self.limits)(live)
            added[:] = edit.changes
            return self._claimed(live, edit, questions, added[0])

        return self._applied(plan, lambda rows: (added[0],) if has_feedback(rows) else None)

    def add_counter_examples(self, entry_id: str) -> Receipt:
        def plan(live: KbState) -> Edit:
            old = editing.entry_of(live, entry_id)
            own = set(map(question_key, old.questions))
            if not self.take and (clash := next((one for one in self.queries if question_key(one) in own), None)):
                raise _stored_already(clash, old)
            rest = without_phrasings(old, self.queries)
            entry = with_counter_examples(rest, self.queries, are_learned=self.are_customers)
            added = len(entry.counter_examples) - len(old.counter_examples)
            return self._edit(
                Action("counter_examples", f"Added {_several(added, 'counter-example')} to {entry_id}"),
                entry if entry != old else None,
                old,
            )

        def label_from(rows: Wording) -> tuple[str, ...] | None:
            entries = self.kbs.served(self.kb).entries
            agreeing = (
                vote.id for vote in votes(rows) if vote.id is None or (vote.id != entry_id and vote.id in entries)
            )
            return next(((right_id,) if right_id else () for right_id in agreeing), None)

        return self._applied(plan, label_from)

    def label(self, entry_id: str | None) -> Receipt:
        """Store the queries as labelled ones, which changes no answer. None says that no entry fits."""
        live, ids = self.kbs.latest(self.kb), (entry_id,) if entry_id else ()
        labelled.check([self._asked(query).labelled(ids) for query in self.queries], live.entries, self.limits)
        undo, _ = self._settle(lambda _: ids)
        return Receipt(revision=live.head.revision, changed=undo.relabelled, undo=undo)

    def dismiss(self) -> Receipt:
        """The same queries stay out of the inbox until these expire, unless they get feedback."""
        undo, waiting = self._settle(lambda _: None, "dismissed")
        return Receipt(revision=self.kbs.latest(self.kb).head.revision, changed=waiting, undo=undo)

    def erase(self) -> Receipt:
        erased = erase(self.kbs, self.kb, self.queries)
        return Receipt(revision=self.kbs.latest(self.kb).head.revision, changed=erased, undo=Undo())

    def _edit(self, action: Action, entry: Entry | None, old: Entry | None = None) -> Edit:
        if entry:
            self.limits.check_entry(entry, old)
        return Edit(action, {entry.id: entry} if entry else {})

    def _claimed(self, live: KbState, edit: Edit, questions: Sequence[str], entry_id: str) -> Edit:
        """Two entries that store one question would tie on it, and neither would answer."""
        changes, taken = dict(edit.changes), self.queries if self.take else ()
        for question, holder in live.owners_of((*questions, *taken)):
            if holder.id != entry_id:
                changes[holder.id] = rest = without_phrasings(holder, taken)
                if question_key(question) not in map(question_key, set(holder.questions) - set(rest.questions)):
                    raise _stored_already(question, holder)
        return replace(edit, changes=changes)

    def _applied(self, plan: Plan, labeller: _Labeller) -> Receipt:
        """The edit comes first, so that one which is refused leaves the inbox as it was."""
        before, edit, after, _ = self.kbs.write(self.kb, plan, self.key_name)
        added = sum(_added(before.entries.get(key), entry) for key, entry in edit.changes.items() if entry)
        undo, _ = self._settle(labeller)
        undo.revision = after.head.revision if edit.changes else None
        return Receipt(revision=after.head.revision, changed=added, undo=undo)

    def _settle(self, labeller: _Labeller, kind: Kind = "settled") -> tuple[Undo, int]:
        """Take the queries out of the inbox. Also return how many of them were in it."""
        with self.kbs.store.writing(self.kb) as stored:
            waiting = wordings(read_customer_queries(stored, OPEN))
            found = [one for query in without(self.queries) for one in self._rows_of(query, waiting)]
            labels = [asked.labelled(ids) for asked, own in found if (ids := labeller(own)) is not None]
            rows = [row for _, own in found for row in own]
            put_customer_queries(self.kbs.store.database, stored, [row._replace(kind=kind) for row in rows])
            undo = relabel(stored, labels)
        undo.inbox = {row.id: row.kind for row in rows}
        return undo, sum(bool(own) for _, own in found)

    def _rows_of(self, query: str, waiting: Mapping[str, Wording]) -> list[tuple[AskedQuery, Wording]]:
        """The query as each audience asked it, with its rows in the inbox."""
        own = self._asked(query)
        found = [
            (replace(rows[0].asked, query=query), rows) for rows in by_audience(waiting.get(question_key(query), []))
        ]
        return [(asked, rows) for asked, rows in found if self.audience is None or asked.key == own.key] or [(own, [])]

    def _asked(self, query: str) -> AskedQuery:
        return AskedQuery(query, **self.audience or {})


def erase(kbs: KnowledgeBases, kb: str, queries: Sequence[str] | None = None) -> int:
    """Delete these kept queries, or else all, with every copy in the inbox. Return how many different ones went."""
    with kbs.store.writing(kb) as stored:
        rows = read_customer_queries(stored, CAPS.keys())
        kept, named = wordings(rows), {question_key(text) for one in queries or () for text in (one, masked(one))}
        keys = kept.keys() if queries is None else kept.keys() & named
        delete_customer_queries(stored, None if queries is None else [row.id for key in keys for row in kept[key]])
        follow_ups = (row for row in rows if row.previous_query and question_key(row.previous_query) in named)
        forget_previous_queries(stored, follow_ups)
    scrub(kbs.store.database)
    return len(keys)


def _added(old: Entry | None, new: Entry) -> int:
    """How many phrasings and counter-examples an entry has gained."""
    if old is None:
        return len(new.questions)
    return len(without(new.questions, old.questions) + without(new.counter_examples, old.counter_examples))


def _stored_already(question: str, entry: Entry) -> ConflictError:
    return ConflictError(
        f"“{question[:120]}” is already a question of the entry {quoted(entry)}.",
        "Leave that question out, or remove it from that entry first.",
        code="stored_question",
    )


def _several(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
