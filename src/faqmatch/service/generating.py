"""Generated text for entries that are matched with no server and no database."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faqmatch.curation.generating import FolderReplies, Writer, has_text, wanted_for
from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.kb_settings import KbSettings
from faqmatch.models.llm import NO_LLM, Llm, LlmSettings
from faqmatch.progress import Progress
from faqmatch.service.matcher import snapshot_of

_REPLIES = ".cache/faqmatch/generated"


def with_generated(
    entries: Sequence[Entry], settings: KbSettings, progress: Progress
) -> tuple[list[Entry], Counter[str]]:
    """Each entry that lacks generated text gets it from the LLM. Also returns the counts of `Writer`."""
    if (endpoint := LlmSettings.from_environment()) is None:
        raise InvalidInputError(*NO_LLM, code="llm_not_configured")
    snapshot, replies = snapshot_of(entries, settings, progress), FolderReplies(Path.home() / _REPLIES)
    writer = Writer(Llm(endpoint), snapshot, replies, lambda _stage, done, total: progress(done, total))
    texts = writer.texts(wanted_for((one for one in entries if not has_text(one)), settings, endpoint.model))
    return [replace(one, generated=texts.get(one.id, one.generated)) for one in entries], writer.counts
