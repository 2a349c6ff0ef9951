"""The list of knowledge bases. It remembers those that have left memory, so that listing does not load them again."""

from collections.abc import Iterable
from contextlib import suppress

from faqmatch.errors import NotFoundError
from faqmatch.kb.editing import KbInfo, describe
from faqmatch.kb.knowledge_bases import KnowledgeBases


class Summaries:
    def __init__(self, kbs: KnowledgeBases) -> None:
        self._kbs = kbs
        self._remembered: dict[str, tuple[tuple[str, int], KbInfo]] = {}

    def of(self, names: Iterable[str]) -> list[KbInfo]:
        found = []
        for name in names:
            with suppress(NotFoundError):  # Another replica may just have deleted it.
                found.append(self._summary(name))
        return found

    def _summary(self, name: str) -> KbInfo:
        version, summary = self._remembered.get(name, (None, None))
        if summary is None or summary.problem or version != self._kbs.version(name):
            state = self._kbs.served(name)
            summary = describe(state)
            self._remembered[name] = (state.head.id, state.head.revision), summary
        return summary
