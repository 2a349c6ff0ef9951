"""How the columns of a table were read, for an admin to check."""

from pydantic import BaseModel, Field


class Column(BaseModel, frozen=True):
    """A column of a table, or a key of a list of records."""

    number: int = Field(description="From 1.")
    heading: str = Field(description="Empty if it has none.")
    role: str = Field(description="Such as `question`, `answer`, `id`, `answer_de`, `metadata` or `ignore`.")
    samples: list[str] = Field(description="Its cells in the first rows.")


class Table(BaseModel, frozen=True):
    """The columns of one sheet, and the role that each was given."""

    sheet: str | None
    header_row: int | None
    guessed: bool
    columns: list[Column]
    mapping: dict[str, str] = Field(description="The column mapping that repeats this choice.")
