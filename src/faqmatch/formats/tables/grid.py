"""The cells of a table, before it is known what its columns mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from faqmatch.errors import TooLargeError
from faqmatch.formats.problems import MAX_COLUMNS, Problem
from faqmatch.formats.questions import asks


class Row(NamedTuple):
    number: int  # This is the number that a spreadsheet shows.
    cells: list[str]
    hidden: bool = False
    struck: Mapping[int, str] = {}  # For each cell with struck-out text, this holds the text that is left.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


@dataclass
class Grid:
    rows: list[Row]
    sheet: str | None = None
    separator: str | None = None
    hidden_columns: frozenset[int] = frozenset()
    merged: set[tuple[int, int]] = field(default_factory=set)  # These rows and columns are part of the cell above.
    problems: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows = [row for row in self.rows if any(map(str.strip, row.cells))]
        for row in self.rows:
            if len(row.cells) > MAX_COLUMNS and len(row.filled()) > MAX_COLUMNS:
                cause = f"Row {row.number:,} has more than {MAX_COLUMNS:,} columns."
                raise TooLargeError(cause, "Put each question in a row of its own, and delete the unused columns.")

    @property
    def head(self) -> list[Row]:
        """The first rows, from which the layout is worked out."""
        return self.rows[:200]


def is_tabular(rows: Sequence[Sequence[str]]) -> bool:
    """Whether split lines make a table, rather than prose whose answers happen to hold the separator."""
    widths = Counter(len(row) for row in rows if sum(bool(cell.strip()) for cell in row) > 1)
    if not widths or max(widths.values()) <= (len(rows) - 2) * 0.6:
        return False
    alone = sum(len(row) == 1 and asks(row[0]) for row in rows)
    return alone <= max(1, sum(len(row) > 1 and any(map(asks, row)) for row in rows))
