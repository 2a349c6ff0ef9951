"""Taking one action back, while the changes made since stay."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from faqmatch.entries import AskedQuery, EntryId, LabelledQuery
from faqmatch.kb.history import reverse
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.store.customer_queries import CAPS, Kind, put_customer_queries, read_customer_queries
from faqmatch.store.kbs import StoredKb
from faqmatch.store.queries import add_labelled, delete_labelled, read_labelled
from faqmatch.store.reviews import delete_reviewed
from faqmatch.text import FilledText

# This is a short form for queries that have no options. It maps each to its right entries, or to None for no label.
Labels = dict[FilledText, tuple[EntryId, ...] | None]


class Undo(BaseModel):
    """What to send to `POST /kbs/{kb}/undo` to take an action back."""

    model_config = ConfigDict(extra="forbid")

    revision: Annotated[int, Field(ge=1, strict=True)] | None = Field(None, description="The revision to reverse.")
    labels: Labels = Field({}, description="The earlier ids of labelled queries. Null means that the query had none.")
    queries: list[LabelledQuery] = Field([], description="Labelled queries to store again, which `labels` cannot hold.")
    added: list[AskedQuery] = Field([], description="Labelled queries to delete, which `labels` cannot name.")
    inbox: dict[str, Kind] = Field({}, description="The earlier state of kept queries, by request id.")
    reviews: list[FilledText] = Field([], description="The request ids whose verdicts go.")

    @property
    def relabelled(self) -> int:
        return len(self.labels) + len(self.queries) + len(self.added)


class Receipt(BaseModel):
    revision: int = Field(description="The revision that holds the write. This instance serves it already.")
    changed: int = Field(description="How many questions or entries were changed. It is 0 if all was so already.")
    undo: Undo


def expanded(labels: Labels) -> tuple[list[LabelledQuery], list[AskedQuery]]:
    """The queries that have a label, and those that have none."""
    labelled = [LabelledQuery(query, ids) for query, ids in labels.items() if ids is not None]
    return labelled, [AskedQuery(query) for query, ids in labels.items() if ids is None]


def relabel(stored: StoredKb, queries: Sequence[LabelledQuery], deleted: Iterable[AskedQuery] = ()) -> Undo:
    """Delete some labelled queries and store others, and return what takes that back."""
    named = {one.key: one for one in (*deleted, *queries)}
    old = {one.key: one for one in read_labelled(stored)} if named else {}
    new = {one.key: one.labelled(one.ids, one.wrong_ids) for one in queries}
    changed = [one for key, one in named.items() if old.get(key) != new.get(key)]
    delete_labelled(stored, changed)
    add_labelled(stored, [new[one.key] for one in changed if one.key in new])
    undo = Undo()
    for one in changed:
        earlier = old.get(one.key)
        if not (one.options or (earlier and earlier.wrong_ids)):
            undo.labels[one.query] = earlier.ids if earlier else None
        elif earlier:
            undo.queries.append(earlier)
        else:
            undo.added.append(AskedQuery(one.query, **one.options))
    return undo


def take_back(kbs: KnowledgeBases, kb: str, undo: Undo, key_name: str, *, any_model: bool = False) -> int:
    """Return the revision that is then live. The edit comes first, so that nothing changes if it is refused."""
    if undo.revision:
        live = kbs.write(kb, reverse(kbs.store, undo.revision), key_name, any_model=any_model).after
    else:
        live = kbs.latest(kb)
    with kbs.store.writing(kb) as stored:
        labelled, unlabelled = expanded(undo.labels)
        relabel(stored, [*labelled, *undo.queries], [*unlabelled, *undo.added])
        delete_reviewed(stored, undo.reviews)
        kept = read_customer_queries(stored, CAPS.keys()) if undo.inbox else []
        restored = [row._replace(kind=undo.inbox[row.id]) for row in kept if row.id in undo.inbox]
        put_customer_queries(kbs.store.database, stored, restored)
    return live.head.revision
