"""A change of settings that reports its progress, and its dry run on the questions that customers ask."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from faqmatch.feedback.labelled import scorable
from faqmatch.kb.editing import patch_settings
from faqmatch.kb.jobs import SettingsReport
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.preview import replay
from faqmatch.progress import Progress
from faqmatch.store.customer_queries import read_customer_queries
from faqmatch.store.queries import read_labelled

_RECENT_QUERIES = 300


@dataclass(frozen=True)
class SettingsChange:
    """The methods are the work of a job. The old settings serve until the new snapshot is whole."""

    kbs: KnowledgeBases
    kb: str
    patch: Mapping[str, Any]
    key_name: str
    any_model: bool = False

    def apply(self, progress: Progress, check_cancelled: Callable[[], None]) -> SettingsReport:
        before, _, after = self.kbs.write(
            self.kb,
            patch_settings(self.patch),
            self.key_name,
            progress=progress,
            before_commit=check_cancelled,
            any_model=self.any_model,
        )
        return SettingsReport(revision=after.head.revision, changed=before.head.settings != after.head.settings)

    def preview(self, progress: Progress, check_cancelled: Callable[[], None]) -> SettingsReport:
        written = self.kbs.preview(self.kb, patch_settings(self.patch), progress=progress, any_model=self.any_model)
        with self.kbs.store.reading(self.kb) as stored:
            labelled = scorable(read_labelled(stored), written.before.entries)
            kept = read_customer_queries(stored, ("settled", "unanswered", "corrected", "confirmed"))
        recent = list(dict.fromkeys(row.query for row in reversed(kept)))[:_RECENT_QUERIES]
        return SettingsReport(
            revision=written.before.head.revision,
            changed=written.before.head.settings != written.after.head.settings,
            answers=replay(written, labelled, check_cancelled, unlabelled=recent),
        )
