"""Taking one action back, while the changes made since stay."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from faqmatch.entries import EntryId
from faqmatch.kb.history import reverse
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.store.customer_queries import CAPS, Kind, put_customer_queries, read_customer_queries
from faqmatch.store.queries import set_labels
from faqmatch.text import FilledText


class Undo(BaseModel):
    """What to send to `POST /kbs/{kb}/undo` to take an action back."""

    model_config = ConfigDict(extra="forbid")

    revision: Annotated[int, Field(ge=1, strict=True)] | None = Field(None, description="The revision to reverse.")
    labels: dict[FilledText, tuple[EntryId, ...] | None] = Field(
        {}, description="The earlier ids of labelled queries. Null means that the query had no label."
    )
    inbox: dict[str, Kind] = Field({}, description="The earlier state of kept queries, by request id.")


class Receipt(BaseModel):
    revision: int = Field(description="The revision that holds the write. This instance serves it already.")
    changed: int = Field(description="How many questions or entries were changed. It is 0 if all was so already.")
    undo: Undo


def take_back(kbs: KnowledgeBases, kb: str, undo: Undo, key_name: str, *, any_model: bool = False) -> int:
    """Return the revision that is then live. The edit comes first, so that nothing changes if it is refused."""
    if undo.revision:
        live = kbs.write(kb, reverse(kbs.store, undo.revision), key_name, any_model=any_model).after
    else:
        live = kbs.latest(kb)
    with kbs.store.writing(kb) as stored:
        set_labels(stored, undo.labels)
        kept = read_customer_queries(stored, CAPS.keys()) if undo.inbox else []
        restored = [row._replace(kind=undo.inbox[row.id]) for row in kept if row.id in undo.inbox]
        put_customer_queries(kbs.store.database, stored, restored)
    return live.head.revision
