"""The layouts of the files that a knowledge base has imported, with the columns that its admin chose for each."""

import time
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import file_layouts

_KEPT = 10


class Layout(NamedTuple):
    digest: str
    headings: list[str]
    mapping: dict[str, str]


def read_layouts(stored: StoredKb) -> list[Layout]:
    """Return the layouts, the most recently used first."""
    query = select(*file_layouts.c[Layout._fields]).where(file_layouts.c.kb_id == stored.head.id)
    return [Layout(*row) for row in stored.connection.execute(query.order_by(file_layouts.c.time.desc()))]


def save_layout(stored: StoredKb, layout: Layout) -> None:
    kept = [one.digest for one in read_layouts(stored) if one.digest != layout.digest][: _KEPT - 1]
    stored.connection.execute(
        delete(file_layouts).where(file_layouts.c.kb_id == stored.head.id, file_layouts.c.digest.not_in(kept))
    )
    stored.connection.execute(insert(file_layouts).values(kb_id=stored.head.id, time=time.time(), **layout._asdict()))
