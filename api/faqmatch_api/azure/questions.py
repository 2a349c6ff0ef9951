"""The bodies that Azure's clients send."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from faqmatch.results import MAX_TOP_K
from faqmatch.text import FilledText, Text

Tags = list[tuple[str, str]]
_NUMBERED_OPERATORS = {"0": "AND", "1": "OR"}  # The Bot Framework for C# sends these.
_RESERVED_NAMES = {"source_name_metadata": "source"}
_Operator = Annotated[
    Literal["AND", "OR"], BeforeValidator(lambda value: _NUMBERED_OPERATORS.get(str(value), str(value).upper()))
]
_Many = Field(max_length=100, fail_fast=True)


class AzureBody(BaseModel):
    """Like Azure, it reads names in any case, takes numbers as strings, and skips nulls and unknown fields."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", ""), allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _in_lower_case(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name.lower(): value for name, value in fields.items() if value not in (None, "")}


class _Context(AzureBody):
    previous_qna_id: int = 0
    previous_user_query: Text | None = None


class Question(AzureBody):
    """What the two APIs have in common. Clients send 0 or -1 for "no id"."""

    question: Text = ""
    qna_id: int = 0
    top: Annotated[int, Field(ge=0), AfterValidator(lambda top: min(max(top, 1), MAX_TOP_K))] = 1
    context: _Context = _Context()

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.question.strip() and self.qna_id <= 0:
            raise ValueError("give a question or a qnaId")
        return self

    def threshold(self) -> float:
        """The client's own threshold, from 0 to 1."""
        raise NotImplementedError

    def required_tags(self) -> list[Tags]:
        """An entry passes the filters if it has at least one tag of each of these."""
        raise NotImplementedError


class _StrictFilter(AzureBody):
    name: FilledText
    value: Text


class QnaMakerQuestion(Question):
    score_threshold: Annotated[float, Field(ge=0, le=100)] = 0
    strict_filters: Annotated[list[_StrictFilter], _Many] = []
    strict_filters_compound_operation_type: _Operator = "AND"

    def threshold(self) -> float:
        # Azure documents a scale of 0 to 100, but the Bot Framework sends 0 to 1.
        return self.score_threshold if self.score_threshold < 1 else self.score_threshold / 100

    def required_tags(self) -> list[Tags]:
        pairs = [(one.name, one.value) for one in self.strict_filters]
        return _groups(pairs, self.strict_filters_compound_operation_type)


class _MetadataPair(AzureBody):
    key: FilledText
    value: Text


class _MetadataFilter(AzureBody):
    metadata: Annotated[list[_MetadataPair], _Many] = []
    logical_operation: _Operator = "AND"


class _Filters(AzureBody):
    metadata_filter: _MetadataFilter = _MetadataFilter()
    source_filter: Annotated[list[Text], _Many] = []
    logical_operation: _Operator = "AND"


class ProjectQuestion(Question):
    confidence_score_threshold: Annotated[float, Field(ge=0, le=1)] = 0
    filters: _Filters = _Filters()

    def threshold(self) -> float:
        return self.confidence_score_threshold

    def required_tags(self) -> list[Tags]:
        by_metadata = self.filters.metadata_filter
        groups = _groups([(one.key, one.value) for one in by_metadata.metadata], by_metadata.logical_operation)
        sources = [("source", source) for source in self.filters.source_filter]
        if groups and self.filters.logical_operation == "OR":
            return [group + sources for group in groups]
        return groups + _groups(sources, "OR")


class FeedbackRecord(AzureBody):
    user_question: FilledText
    qna_id: int


class QnaMakerFeedback(AzureBody):
    feedback_records: list[FeedbackRecord] = Field(fail_fast=True)


class ProjectFeedback(AzureBody):
    records: list[FeedbackRecord] = Field(fail_fast=True)


def _groups(pairs: Tags, operator: _Operator) -> list[Tags]:
    pairs = [(_RESERVED_NAMES.get(name.lower(), name), value) for name, value in pairs]
    return [pairs] if pairs and operator == "OR" else [[pair] for pair in pairs]
