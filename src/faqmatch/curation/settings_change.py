"""A change of settings that reports its progress, and its dry run on the questions that customers ask."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from faqmatch.curation.labelled import scorable
from faqmatch.kb.editing import patch_settings
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher, Written
from faqmatch.kb.preview import Replay, replay
from faqmatch.store.customer_queries import CAPS, read_customer_queries
from faqmatch.store.kbs import KbStore
from faqmatch.store.queries import read_labelled

_RECENT_QUERIES = 300


class SettingsReport(BaseModel):
    revision: int
    changed: bool = Field(description="Whether any setting is, or would be, different.")
    answers: Replay | None = Field(None, description="With `dry_run`, the answers that would change.")


@dataclass(frozen=True)
class SettingsChange:
    """The methods are the work of a job. The old settings serve until the new snapshot is whole."""

    kbs: KnowledgeBases
    kb: str
    patch: Mapping[str, Any]
    key_name: str
    any_model: bool = False

    def apply(self, watcher: Watcher) -> SettingsReport:
        proposed = self._proposed(watcher)
        watcher.step("checking", 0, 0)
        return _report(
            self.kbs.commit(proposed, self.key_name, lambda stored, done: watcher.finish(stored, _report(done)))
        )

    def preview(self, watcher: Watcher) -> SettingsReport:
        """The report names a kept query by its request id alone, so a stored job holds no copy that erasing misses."""
        proposed = self._proposed(watcher)
        with self.kbs.store.reading(self.kb) as stored:
            labelled = scorable(read_labelled(stored), proposed.before.entries)
            kept = read_customer_queries(stored, CAPS.keys() - {"dismissed"})
        latest = {row.asked.key: row for row in reversed(kept)}
        recent = [row.asked for row in list(latest.values())[:_RECENT_QUERIES]]
        answers, tested = replay(proposed, labelled, watcher, unlabelled=recent), {one.key for one in labelled}
        for change in answers.changes:
            if (key := change.asked.key) not in tested:
                change.query, change.filters, change.context, change.request_id = "", None, None, latest[key].id
        return _report(proposed).model_copy(update={"revision": proposed.before.head.revision, "answers": answers})

    def _proposed(self, watcher: Watcher) -> Written:
        watcher.step("indexing", 0, 0)
        return self.kbs.preview(
            self.kb, patch_settings(self.patch), progress=watcher.progress, any_model=self.any_model
        )


def with_kept_queries(report: SettingsReport, store: KbStore, kb: str) -> SettingsReport:
    """Fill in the text of the kept queries, and leave out those that have been erased or have expired."""
    if report.answers:
        with store.reading(kb) as stored:
            rows = {row.id: row for row in read_customer_queries(stored, CAPS.keys())}
        for change in report.answers.changes:
            if row := rows.get(change.request_id or ""):
                change.query, change.filters, change.context = row.query, row.asked.filters, row.asked.context
        report.answers.changes = [change for change in report.answers.changes if change.query]
    return report


def _report(written: Written) -> SettingsReport:
    before, after = written.before.head, written.after.head
    return SettingsReport(revision=after.revision, changed=before.settings != after.settings, answers=None)
