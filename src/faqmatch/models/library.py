"""From the names in a knowledge base's settings to models that run. KBs that name the same model share it."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from faqmatch.errors import InvalidInputError, UnavailableError, invalid
from faqmatch.kb_settings import KbSettings
from faqmatch.models.cached import CachedCrossEncoder, CachedEncoder
from faqmatch.models.choice import PUSHED
from faqmatch.models.llm import NO_LLM, Llm, LlmSettings
from faqmatch.models.llm_judge import Budget, LlmJudge
from faqmatch.snapshot.models import Models
from faqmatch.text import Text
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import MODEL_FILES, SPEC, Kind, ModelError, ModelSpec, content_hash
from faqmatch_index.models import CrossEncoder, Encoder

if TYPE_CHECKING:
    from faqmatch.cache.shared import SharedCache
    from faqmatch.store.models import ModelStore

_log = logging.getLogger(__name__)

_Model = TypeVar("_Model", Encoder, CrossEncoder)
_CACHED: dict[type, Any] = {Encoder: CachedEncoder, CrossEncoder: CachedCrossEncoder}


class PushedModel(BaseModel):
    name: str = Field(description="What the settings `encoder` and `cross_encoder` take.")
    kind: Kind
    label: str
    bytes: int
    time: datetime


class _CheckedSpec(BaseModel, extra="ignore", allow_inf_nan=False):
    kind: Kind
    name: Text = Field(max_length=500)
    max_tokens: int = Field(128, ge=8, le=8192, strict=True)
    weight: float = Field(0, ge=0, le=10, strict=True)


class ModelLibrary:
    """A model is dropped when no snapshot uses it any more. With a `cache`, models look in Redis before they run."""

    def __init__(
        self, store: "ModelStore | None" = None, cache: "SharedCache | None" = None, budget: Budget | None = None
    ) -> None:
        self._store, self._cache, self._budget = store, cache, budget
        self._loaded: WeakValueDictionary[tuple[str, str], Any] = WeakValueDictionary()
        # Each model has its own lock, so that one download does not hold up the loading of others.
        self._locks: dict[str, threading.Lock] = {}

    def models(self, settings: KbSettings) -> Models:
        encoder = self._model(Encoder, settings.encoder_name)
        names = settings.cross_encoder, settings.verifier_name
        cross_encoder, verifier = (self._model(CrossEncoder, name) if name else None for name in names)
        judge = self.judge if settings.verifier == "llm" else None
        return Models(
            encoder, cross_encoder, verifier, judge, self.models(settings.english) if settings.english else None
        )

    def _model(self, kind: type[_Model], name: str) -> _Model:
        model: _Model | None = self._loaded.get((kind.kind, name))
        if model is None:
            with self._locks.setdefault(name, threading.Lock()), _errors_explained():
                model = self._loaded[kind.kind, name] = self._loaded.get((kind.kind, name)) or self._load(kind, name)
        return model

    @cached_property
    def llm(self) -> Llm | None:
        """The endpoint that the environment names, if it names one."""
        settings = LlmSettings.from_environment()
        return Llm(settings) if settings else None

    @cached_property
    def judge(self) -> LlmJudge:
        if self.llm is None:
            _log.warning("A knowledge base has the verifier llm, so it only suggests in doubt. %s %s", *NO_LLM)
        return LlmJudge(self.llm, self._budget, self._cache)

    def _load(self, kind: type[_Model], name: str) -> _Model:
        open_folder: Callable[[Path], _Model] = partial(_CACHED[kind], cache=self._cache) if self._cache else kind
        if not name.startswith(PUSHED):
            return open_folder(locate(name, kind.kind))
        with _scratch_folder() as folder:
            if not (self._store and self._store.write_to(name.removeprefix(PUSHED), folder)):
                raise ModelError(f"No model {name!r} has been pushed.", "Send it with `faqmatch model push`.")
            if PUSHED + content_hash(folder) != name:
                raise ModelError(f"The model {name!r} is damaged in the database.", "Restore it from a backup.")
            return open_folder(folder)


def pushed_models(store: "ModelStore") -> list[PushedModel]:
    return [PushedModel(name=PUSHED + model.hash, **model._asdict()) for model in store.all()]


def push_model(store: "ModelStore", files: Mapping[str, IO[bytes]]) -> PushedModel:
    """Store a model, once it has been seen to run. Only ONNX and JSON are ever read."""
    if sorted(files) != sorted(MODEL_FILES):
        raise InvalidInputError(
            f"A model is exactly the files {', '.join(MODEL_FILES)}.",
            "Make them with `faqmatch export-model` or `faqmatch train`, and send no others.",
            code="invalid_model",
        )
    with _scratch_folder() as folder, _errors_explained():
        for name in MODEL_FILES:
            with (folder / name).open("wb") as copy:
                copyfileobj(files[name], copy)
        try:
            spec = TypeAdapter(_CheckedSpec).validate_json((folder / SPEC).read_bytes())
        except ValidationError as error:
            raise invalid(SPEC, error) from error
        fingerprint = (Encoder if spec.kind == "encoder" else CrossEncoder)(folder).fingerprint
        store.add(fingerprint, ModelSpec.read(folder), folder)
    return next(model for model in pushed_models(store) if model.name == PUSHED + fingerprint)


@contextmanager
def _errors_explained() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise InvalidInputError(error.cause, error.remedy, code="invalid_model") from error


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="faqmatch-") as folder:
            yield Path(folder)
    except OSError as error:
        raise UnavailableError(
            f"The model cannot be written to the temporary folder: {error.strerror}.", "Give that folder more room."
        ) from error
