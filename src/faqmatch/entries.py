"""What a knowledge base is made of."""

import json
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from hashlib import blake2b
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, FailFast, Field, model_validator
from pydantic.dataclasses import dataclass

from faqmatch.dates import DateOrTime, end_of, start_of
from faqmatch.text import FilledText, Text


def _as_texts(value: object) -> object:
    """People write `"region": "uk"` and `"year": 2024` as readily as lists of strings."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item).lower() if isinstance(item, bool | int | float) else item for item in values]


_Scalar = str | bool | int | float
EntryId = Annotated[FilledText, Field(max_length=256)]
Language = Annotated[str, Field(pattern="^[a-z]{2,3}$")]
# Validation stops at the first bad value, because wording an error for each of thousands takes long.
_Values = Annotated[list[Text], FailFast(), BeforeValidator(_as_texts, json_schema_input_type=list[_Scalar] | _Scalar)]
Metadata = dict[FilledText, _Values]
METADATA_FIELDS = ("metadata", "private_metadata")
# Bots show it as a link, so any other scheme, such as `javascript:`, is refused.
Url = Annotated[Text, Field(max_length=2_000, pattern=r"^[Hh][Tt][Tt][Pp][Ss]?://[^\s/]\S*$")]


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class Prompt:
    """A follow-up that a bot offers after an answer: the text of its button, and the entry that it leads to."""

    text: FilledText
    id: EntryId


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class Translation:
    """An entry's questions and answer in another language."""

    questions: Annotated[tuple[FilledText, ...], Field(min_length=1)]
    answer: FilledText


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class Generated:
    """What an LLM wrote for an entry. It helps to match, but is never shown and is never an exact match."""

    questions: tuple[FilledText, ...] = ()
    near_misses: tuple[FilledText, ...] = ()


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class Entry:
    """One answer and the ways of asking for it.

    `counter_examples` are questions that look like this entry's but must not get its answer.
    `learned` names those of `questions` that customers wrote. They are matched, but never shown to other customers.
    `learned_counter_examples` does the same for `counter_examples`, so that an export can leave them out.
    A `context_only` entry answers only after an entry that has a prompt to it.
    Filters read `private_metadata` as they do `metadata`, but a match never shows it.
    `source` is the named source that owns the entry, if one does.
    `outdated_translations` names the languages that were translated from an earlier answer. They are not served.
    The entry is served only from `valid_from` to `valid_until`.
    """

    id: EntryId
    questions: Annotated[tuple[FilledText, ...], Field(min_length=1)]
    answer: FilledText
    metadata: Metadata = Field(default_factory=dict)
    enabled: bool = True
    counter_examples: tuple[FilledText, ...] = ()
    learned: tuple[FilledText, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    context_only: bool = False
    translations: dict[Language, Translation] = Field(default_factory=dict)
    private_metadata: Metadata = Field(default_factory=dict)
    url: Url | None = None
    source: str | None = None
    learned_counter_examples: tuple[FilledText, ...] = ()
    outdated_translations: tuple[Language, ...] = ()
    generated: Generated = Generated()
    valid_from: DateOrTime | None = None
    valid_until: DateOrTime | None = None

    @model_validator(mode="after")
    def _check_learned(self) -> Self:
        if self.learned:
            if not set(self.learned) <= set(self.questions):
                raise ValueError("each learned question must also be in `questions`")
            if set(self.learned) == set(self.questions):
                raise ValueError("at least one question must not be learned, so that there is one to show")
        return self

    @model_validator(mode="after")
    def _drop_stale_marks(self) -> Self:
        """A mark goes with the counter-example or the translation that it is on."""
        if self.learned_counter_examples or self.outdated_translations:
            for name, marked in (
                ("learned_counter_examples", self.counter_examples),
                ("outdated_translations", self.translations),
            ):
                object.__setattr__(self, name, tuple(filter(set(getattr(self, name)).__contains__, marked)))
        return self

    @property
    def tags(self) -> dict[str, list[str]]:
        """What filters read: the public and the private metadata together."""
        if not self.private_metadata:
            return self.metadata
        keys = self.metadata | self.private_metadata
        return {key: self.metadata.get(key, []) + self.private_metadata.get(key, []) for key in keys}

    @property
    def period(self) -> tuple[float, float]:
        """The start and the end of its validity, in seconds since 1970. An open side is infinite."""
        return start_of(self.valid_from), end_of(self.valid_until)

    @property
    def is_dated(self) -> bool:
        return bool(self.valid_from or self.valid_until)

    def without_learned(self) -> Self:
        """The entry without what customers wrote."""
        questions, examples = set(self.learned), set(self.learned_counter_examples)
        return replace(
            self,
            questions=tuple(one for one in self.questions if one not in questions),
            counter_examples=tuple(one for one in self.counter_examples if one not in examples),
            learned=(),
        )

    @property
    def title(self) -> str:
        """The first question that customers may see."""
        learned = set(self.learned)
        return next(question for question in self.questions if question not in learned)


class Context(BaseModel):
    """The turn before, which lets a follow-up find its entry. Either field alone will do."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    previous_id: Annotated[Text, Field(max_length=256)] | None = Field(
        None, description="The entry that was last given as the answer. An unknown one is ignored."
    )
    previous_query: Text | None = Field(None, description="The customer's message before this one.")


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class AskedQuery:
    """A query, with the options of a match that can change which entry it gets."""

    query: FilledText
    _: KW_ONLY
    filters: Metadata | None = None
    include_untagged: bool = False
    context: Context | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The options that have an effect, as JSON in one fixed order."""
        found: dict[str, Any] = {}
        if self.filters:
            found["filters"] = {key: sorted(set(values)) for key, values in sorted(self.filters.items())}
            found |= {"include_untagged": True} if self.include_untagged else {}
        if self.context and (turn := self.context.model_dump(exclude_none=True)):
            found["context"] = turn
        return found

    @property
    def key(self) -> str:
        """Queries with one key are the same. No text holds a NUL, so no plain query has the key of another."""
        return f"{self.query}\0{json.dumps(options)}" if (options := self.options) else self.query

    def labelled(self, ids: tuple[str, ...], wrong_ids: tuple[str, ...] = ()) -> "LabelledQuery":
        return LabelledQuery(self.query, ids, wrong_ids=wrong_ids, **self.options)


@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid"))
class LabelledQuery(AskedQuery):
    """A query and the entries that are right for it.

    No `ids` means that no entry fits, unless there are `wrong_ids`. Then all that is known is that those are wrong.
    """

    ids: tuple[EntryId, ...] = ()
    _: KW_ONLY
    wrong_ids: tuple[EntryId, ...] = ()

    @property
    def fits_no_entry(self) -> bool:
        return not (self.ids or self.wrong_ids)

    def renamed(self, new_ids: Mapping[str, str]) -> Self:
        """The same label, after some entries have got other ids."""
        ids, wrong_ids = (
            tuple(dict.fromkeys(new_ids.get(one, one) for one in own)) for own in (self.ids, self.wrong_ids)
        )
        if (context := self.context) and (previous_id := new_ids.get(context.previous_id or "")):
            context = Context(previous_id=previous_id, previous_query=context.previous_query)
        return replace(self, ids=ids, wrong_ids=wrong_ids, context=context)

    def verdict_on(self, entry_id: str) -> bool | None:
        """Whether that entry is right. None means that the label does not say."""
        is_open = not self.ids and self.wrong_ids and entry_id not in self.wrong_ids
        return None if is_open else entry_id in self.ids


def entry_number(entry_id: str) -> int:
    """A positive 32-bit integer for an id, for protocols that need one. Clients store these, so they must never change.

    An id that is such an integer keeps it. Any other is hashed into the upper half of the range.
    """
    if re.fullmatch("[1-9][0-9]{0,9}", entry_id) and int(entry_id) < 2**31:
        return int(entry_id)
    return 2**30 + int.from_bytes(blake2b(entry_id.encode(), digest_size=4).digest()) % 2**30
