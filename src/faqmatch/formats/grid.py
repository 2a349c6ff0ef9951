"""A table before anyone knows what its columns mean."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

_HEAD_ROWS = 200


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


class Grid:
    """The rows that are not blank, streamed once. `head` is the first of them, for working out the layout."""

    def __init__(self, rows: Iterable[Row], sheet: str | None = None, separator: str | None = None) -> None:
        self._rest = (row for row in rows if any(map(str.strip, row.cells)))
        self.head = list(islice(self._rest, _HEAD_ROWS))
        self.sheet = sheet
        self.separator = separator

    def rows_after(self, number: int) -> Iterator[Row]:
        return chain((row for row in self.head if row.number > number), self._rest)
