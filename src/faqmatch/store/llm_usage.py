"""The calls that each knowledge base makes to the LLM in doubt, by day in UTC. All replicas share the count."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select, update

from faqmatch.errors import UnavailableError
from faqmatch.store.database import Database
from faqmatch.store.tables import kbs, llm_usage

DAY = 24 * 3600

_COLUMNS = llm_usage.c


class Day(NamedTuple):
    day: int
    calls: int
    input_tokens: int
    output_tokens: int


def today() -> int:
    return int(time.time() // DAY)


class LlmUsage:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._writer = ThreadPoolExecutor(1, "tokens")

    def take_call(self, kb: str, calls_per_day: int) -> bool:
        """One statement checks the count and raises it, so that replicas cannot together pass the budget."""
        with self._database.writing() as connection:
            if not (calls_per_day and (kb_id := connection.scalar(select(kbs.c.id).where(kbs.c.name == kb)))):
                return False
            first = self._database.insert(llm_usage).values(kb_id=kb_id, **Day(today(), 1, 0, 0)._asdict())
            taking = first.on_conflict_do_update(
                index_elements=["kb_id", "day"],
                set_={"calls": _COLUMNS.calls + 1},
                where=_COLUMNS.calls < calls_per_day,
            )
            return connection.scalar(taking.returning(_COLUMNS.calls)) is not None

    def add_tokens(self, kb: str, tokens: Counter[str]) -> None:
        """They are written in the background, so that a match which has its verdict does not wait."""
        if tokens.total():
            self._writer.submit(self._write_tokens, kb, today(), tokens)

    def days(self, kb_id: str, first: int) -> list[Day]:
        """The oldest first. Days without a call are left out."""
        self._writer.submit(int).result()  # This waits for the tokens that are still to be written.
        own = select(*_COLUMNS[Day._fields]).where(_COLUMNS.kb_id == kb_id, _COLUMNS.day >= first)
        with self._database.reading() as connection:
            return [Day(*row) for row in connection.execute(own.order_by(_COLUMNS.day))]

    def _write_tokens(self, kb: str, day: int, tokens: Counter[str]) -> None:
        kb_id = select(kbs.c.id).where(kbs.c.name == kb).scalar_subquery()
        sums = {f"{kind}_tokens": _COLUMNS[f"{kind}_tokens"] + count for kind, count in tokens.items()}
        with suppress(UnavailableError), self._database.writing() as connection:
            connection.execute(update(llm_usage).where(_COLUMNS.kb_id == kb_id, _COLUMNS.day == day).values(sums))
