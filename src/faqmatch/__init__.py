"""Matches a question to the right FAQ answer, or says that none fits."""

from importlib import import_module
from typing import TYPE_CHECKING

import faqmatch_index  # noqa: F401  # It limits the thread pools, which only works before NumPy is imported.
from faqmatch.entries import Entry
from faqmatch.errors import FaqmatchError
from faqmatch.results import Candidate, MatchResult

if TYPE_CHECKING:
    from faqmatch.service.matcher import Matcher

__all__ = ["Candidate", "Entry", "FaqmatchError", "MatchResult", "Matcher"]


def __getattr__(name: str) -> object:
    """Matcher brings in ONNX Runtime, FAISS and NLTK, which `faqmatch check` and `--help` need not wait for."""
    if name != "Matcher":
        raise AttributeError(f"module 'faqmatch' has no attribute {name!r}")
    return import_module("faqmatch.service.matcher").Matcher
