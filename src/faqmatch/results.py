"""What a match is asked for, and what it returns."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from faqmatch.entries import Context as Context
from faqmatch.entries import Language, Metadata, Prompt
from faqmatch.kb_settings import Probability
from faqmatch.text import FilledText

MAX_TOP_K = 50
KB_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"

KbName = Annotated[str, Field(pattern=KB_PATTERN)]
Outcome = Literal["answer", "suggest", "none"]

SMALL_TALK_REASONS = ("greeting", "thanks", "goodbye", "wants_person", "not_helpful")
BELOW_THRESHOLD_REASONS = ("below_threshold", "several_fit", "not_verified", "unclear_follow_up")
CONTEXT_REASONS = ("follow_up", "prompt", "unclear_follow_up")


class MatchOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kb: KbName = "default"
    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K, strict=True)] = Field(3, description="Candidates to return.")
    threshold: Annotated[Probability, Field(strict=True)] | None = Field(
        None, description="The confidence that an answer needs. Null takes the knowledge base's."
    )
    filters: Metadata | None = Field(None, description="Only entries with any of these values, for every key.")
    include_untagged: bool = Field(False, description="Also keep the entries that lack a filtered key.")
    explain: bool = Field(False, description="Add `explain`, whose contents may change between releases.")
    context: Context | None = None
    language: Language | None = Field(None, description="Answer in this language if the entry has a translation.")

    def required_tags(self) -> list[list[tuple[str, str]]]:
        """For a protocol with filters of its own. An entry needs one key and value of each group, in either case."""
        return []


class MatchRequest(MatchOptions):
    query: FilledText


class Scores(BaseModel):
    """How close the query is to one phrasing, by each measure."""

    embedding: float
    soft_cardinality: float
    cross_encoder: float | None


class Candidate(BaseModel):
    """An entry that may answer the query. `question` is its closest phrasing, unless that one is learned."""

    id: str
    question: str
    answer: str
    metadata: dict[str, list[str]]
    url: str | None = Field(None, description="The address of the article that the answer comes from.")
    confidence: float
    scores: Scores
    prompts: list[Prompt] = Field(
        [], description="Follow-ups to offer. To click one, send its text with `previous_id`."
    )
    language: str | None = Field(None, description="The language of `question` and `answer`.")
    passage: str | None = Field(None, description="The part of the answer that fits the query.")


class Part(BaseModel):
    """One of several questions in a message."""

    query: str
    outcome: Outcome
    reason: str
    match: Candidate | None


class MatchResult(BaseModel):
    """The outcome of one query. `match` is set only when the outcome is `answer`."""

    outcome: Outcome
    reason: str = Field(description="Why the outcome is what it is. Later releases may add reasons.")
    match: Candidate | None
    candidates: list[Candidate]
    parts: list[Part] = Field([], description="A result for each question, if the message asks several.")
    wants_person: bool = Field(False, description="The message asks for a person, whatever else it asks.")
    decided_by: Literal["local", "llm"] = Field("local", description="`llm` if an LLM's verdict settled a doubt.")
    kb: str
    revision: int
    threshold: float
    calibrated: bool
    request_id: str
    hint: str | None = Field(
        None, description="What the request's filters lack, or get wrong.", exclude_if=lambda value: value is None
    )
    explain: dict[str, Any] | None = Field(None, exclude_if=lambda value: value is None)


class Similarity(Scores):
    """Every score of two texts. `soft_cardinality` is the average of `qgrams`, `csds` and `npmi`."""

    qgrams: float
    csds: float
    npmi: float
