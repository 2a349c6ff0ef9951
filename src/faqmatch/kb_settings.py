"""The settings that a knowledge base carries with it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from faqmatch.entries import Language
from faqmatch.errors import invalid
from faqmatch.text import FilledText

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_ENCODER = "faqmatch/encoder-english+ibm-granite/granite-embedding-30m-english"
MULTILINGUAL_ENCODER = "faqmatch/encoder-multilingual"
ENGLISH_VERIFIER = "faqmatch/verifier-english"
MULTILINGUAL_VERIFIER = "faqmatch/verifier-multilingual"
_DECIDING_SETTINGS = ("encoder_name", "cross_encoder", "ranker", "verifier")
_DEFAULT_THRESHOLDS = {"blend": 0.7, "soft_cardinality": 0.65}

Probability = Annotated[float, Field(ge=0, le=1)]
Synonyms = tuple[Annotated[tuple[Annotated[FilledText, Field(max_length=100)], ...], Field(min_length=2)], ...]
_Coefficient = Annotated[float, Field(ge=-100, le=100)]
_ModelName = Annotated[FilledText, Field(max_length=500)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tversky(_Frozen):
    """The parameters of eq. 1 in Jimenez et al. (2013)."""

    alpha: _Coefficient
    beta: _Coefficient
    bias: _Coefficient


class Measure(Tversky):
    """One text similarity: eq. 1 over cardinalities whose softness is `p`."""

    p: Annotated[float, Field(gt=0, le=100)]


class SoftParameters(_Frozen):
    """Every free parameter of the soft-cardinality scores. The defaults are the published ones."""

    qgrams: Measure = Measure(p=1.32, alpha=0.52, beta=0.64, bias=-0.45)
    csds: Measure = Measure(p=0.5, alpha=0.63, beta=0.69, bias=-2.05)
    npmi: Measure = Measure(p=6.17, alpha=0.83, beta=0.64, bias=-2.11)
    qgram_words: Tversky = Tversky(alpha=0.95, beta=1.44, bias=-0.44)
    csds_words: Tversky = Tversky(alpha=1.34, beta=2.57, bias=-1.22)
    q1: Annotated[int, Field(ge=0, le=6)] = 0
    q2: Annotated[int, Field(ge=0, le=6)] = 2

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.q1 > self.q2:
            raise ValueError("q1 must not be above q2")
        return self


class KbSettings(_Frozen):
    """How one knowledge base matches."""

    language: Language = Field(
        "en", description="ISO 639 code. It picks the stemmer, the stop list and the default encoder."
    )
    encoder: _ModelName | None = Field(
        None, description="A Hugging Face name, a model folder or a pushed model. Null follows the language."
    )
    cross_encoder: _ModelName | None = Field(None, description="Rescores the first few entries. Null turns it off.")
    ranker: Literal["blend", "soft_cardinality"] = Field(
        "blend", description="`soft_cardinality` ranks by the average of Jimenez et al. (2013) alone."
    )
    threshold: Probability | None = Field(
        None, description="The confidence that an answer needs. Null takes the ranker's default."
    )
    synonyms: Synonyms = Field((), description='Groups of terms that mean the same, such as ["DD", "direct debit"].')
    soft_cardinality: SoftParameters = Field(SoftParameters(), description="What `faqmatch tune` prints.")
    keep_queries: bool = Field(False, description="Keep masked query text, for the inbox and feedback by request id.")
    languages: Annotated[tuple[Language, ...], Field(max_length=200)] = Field(
        (), description="Other languages that customers write in. Their queries get the multilingual models."
    )
    verifier: Literal["local", "multilingual", "llm"] | None = Field(
        "local",
        description="Checks that the best entry answers the query. Null turns it off. `local` takes the model for the "
        "query's language, `multilingual` takes the multilingual one for English too, and `llm` asks an LLM in doubt.",
    )
    llm_calls_per_day: Annotated[int, Field(ge=0, le=1_000_000_000)] = Field(
        5_000, description="The most calls that the verifier `llm` makes in a day in UTC, over all replicas."
    )

    def with_synonyms(self, groups: Iterable[tuple[str, ...]]) -> Self:
        """With a file's synonyms too."""
        return self.model_copy(update={"synonyms": tuple(dict.fromkeys([*self.synonyms, *groups]))})

    @property
    def threshold_in_use(self) -> float:
        return _DEFAULT_THRESHOLDS[self.ranker] if self.threshold is None else self.threshold

    @property
    def is_english(self) -> bool:
        return {self.language, *self.languages} == {"en"}

    @property
    def encoder_name(self) -> str:
        return self.encoder or (ENGLISH_ENCODER if self.is_english else MULTILINGUAL_ENCODER)

    @property
    def verifier_name(self) -> str | None:
        """The local verifier, which also runs before an LLM is asked. The paper's ranker has no use for it."""
        if self.verifier is None or self.ranker != "blend":
            return None
        return ENGLISH_VERIFIER if self.is_english and self.verifier != "multilingual" else MULTILINGUAL_VERIFIER

    @property
    def english(self) -> Self | None:
        """Those for English queries to an English KB with other `languages`, which must lose nothing by them."""
        return self.model_copy(update={"languages": ()}) if self.language == "en" and not self.is_english else None


def settings_of(given: Mapping[str, object]) -> KbSettings:
    try:
        return KbSettings.model_validate(given)
    except ValidationError as error:
        raise invalid("A setting", error) from error


def same_models(old: KbSettings, new: KbSettings) -> bool:
    """A further language does not change the models that read English."""
    old, new = old.english or old, new.english or new
    return all(getattr(old, name) == getattr(new, name) for name in _DECIDING_SETTINGS)


def patched(old: KbSettings, patch: Mapping[str, Any]) -> KbSettings:
    """A change of models clears the threshold, as it was chosen for the old ones."""
    new = settings_of({**old.model_dump(), **patch})
    return new if "threshold" in patch or same_models(old, new) else new.model_copy(update={"threshold": None})


def overridden(brought: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a file brought, under those that were given. Its threshold holds only for its own models."""
    both = {**brought, **given}
    if "threshold" in brought:
        both["threshold"] = patched(settings_of(brought), given).threshold
    return both
