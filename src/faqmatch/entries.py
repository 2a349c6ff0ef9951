"""What a knowledge base is made of."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.dataclasses import dataclass

from faqmatch.text import FilledText, Text


def _as_texts(value: object) -> object:
    """People write `"region": "uk"` and `"year": 2024` as readily as lists of strings."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item).lower() if isinstance(item, bool | int | float) else item for item in values]


_Scalar = str | bool | int | float
EntryId = Annotated[FilledText, Field(max_length=256)]
Metadata = dict[
    FilledText, Annotated[list[Text], BeforeValidator(_as_texts, json_schema_input_type=list[_Scalar] | _Scalar)]
]


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class Entry:
    """One answer and the ways of asking for it.

    `counter_examples` are questions that look like this entry's but must not get its answer.
    """

    id: EntryId
    questions: Annotated[tuple[FilledText, ...], Field(min_length=1)]
    answer: FilledText
    metadata: Metadata = Field(default_factory=dict)
    enabled: bool = True
    counter_examples: tuple[FilledText, ...] = ()


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class LabelledQuery:
    """A query and the entries that are right for it. No ids means that no entry fits."""

    query: FilledText
    ids: tuple[EntryId, ...] = ()
