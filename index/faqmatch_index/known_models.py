"""The models that faqmatch knows by their contents, with the revision at which each is downloaded."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class KnownModel:
    """`digests` are the first digits of the digests of its weights."""

    revision: str
    digests: tuple[str, ...]


KNOWN_MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": KnownModel(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", ("767a08f486f1c93a",)
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": KnownModel(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", ("98d5e360fc8b9cd3",)
    ),
    "ibm-granite/granite-embedding-small-english-r2": KnownModel(
        "2ab6fa8ea2d674564defd37171ae19079b864b33", ("0e7966a9acd9d5a9",)
    ),
    "ibm-granite/granite-embedding-107m-multilingual": KnownModel(
        "d6cffd338414d6a1c1f5decfad5fec62eebc90d5", ("dd9a42554e08e627",)
    ),
    "ibm-granite/granite-embedding-30m-english": KnownModel(
        "9b5b096411652ec1189c68fcfb90d0a82c5b45af", ("1c490fdf4eebf66d",)
    ),
    "cross-encoder/nli-deberta-v3-xsmall": KnownModel(
        "a150876415327c80daeff35ca6f68f5ed8cf5c24", ("699892c730bc0a14",)
    ),
    "cross-encoder/nli-deberta-v3-base": KnownModel("6c749ce3425cd33b46d187e45b92bbf96ee12ec7", ()),
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": KnownModel(
        "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c", ("b9163baaa2e31458",)
    ),
}


@dataclass(frozen=True)
class Adapter:
    """Weights that ship in this package. They are merged into those of `base` when it is converted."""

    base: str
    file: Path
    max_tokens: int


ADAPTERS = {
    f"faqmatch/{name}": Adapter(base, Path(__file__).with_name("adapters") / f"{name}.safetensors", max_tokens)
    for name, base, max_tokens in (
        ("encoder-english", "sentence-transformers/all-MiniLM-L6-v2", 128),
        ("encoder-multilingual", "ibm-granite/granite-embedding-107m-multilingual", 128),
        ("verifier-english", "cross-encoder/nli-deberta-v3-base", 160),
        ("verifier-multilingual", "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", 160),
    )
}


def pinned_revision(name: str) -> str | None:
    return KNOWN_MODELS[name].revision if name in KNOWN_MODELS else None


def known_name(digest: str) -> str | None:
    """The Hugging Face name of the model whose weights have this SHA-256 digest."""
    return next((name for name, model in KNOWN_MODELS.items() if digest.startswith(model.digests)), None)
