"""A file into a knowledge base: whole or not at all, with a report, and with a preview before."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import Field

from faqmatch.errors import NotFoundError
from faqmatch.formats import Problem, Reading, read_file
from faqmatch.kb.advice import warnings_about
from faqmatch.kb.editing import check_revision, patched
from faqmatch.kb.history import Diff
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.memory import release_freed_memory
from faqmatch.kb.preview import Replay, replay
from faqmatch.kb.state import Edit, KbState
from faqmatch.limits import Limits
from faqmatch.progress import Progress, no_progress
from faqmatch.store.kbs import Change
from faqmatch.store.queries import labelled_queries_of

Mode = Literal["merge", "replace"]


class ImportReport(Diff):
    kb: str
    revision: int = Field(description="The one now live. After a dry run, send it as `base_revision`.")
    dry_run: bool
    format: str
    unchanged: int
    warnings: list[Problem]
    answers: Replay | None = Field(description="On a dry run, the answers that would change.")


@dataclass(frozen=True)
class Upload:
    kb: str
    data: bytes
    name: str
    key_name: str
    mode: Mode = "merge"
    columns: Mapping[str, str] = field(default_factory=dict)
    base_revision: int | None = None
    dry_run: bool = False
    settings: Mapping[str, object] = field(default_factory=dict)
    seed: str | None = None


def import_file(kbs: KnowledgeBases, upload: Upload, limits: Limits, progress: Progress = no_progress) -> ImportReport:
    reading = read_file(upload.data, upload.name, columns=upload.columns, limits=limits)

    def plan(live: KbState) -> Edit:
        check_revision(live, upload.base_revision)
        return _edit(live, upload, reading)

    if upload.dry_run:
        written = kbs.preview(upload.kb, plan, create=True, progress=progress)
    else:
        written = kbs.write(upload.kb, plan, upload.key_name, create=True, progress=progress)
    release_freed_memory()
    before, edit, after = written
    changes = {entry_id: Change(before.entries.get(entry_id), entry) for entry_id, entry in edit.changes.items()}
    diff = Diff.of(changes, before.head.settings, after.head.settings)
    return ImportReport(
        **dict(diff),
        kb=upload.kb,
        revision=(before if upload.dry_run else after).head.revision,
        dry_run=upload.dry_run,
        format=reading.format,
        unchanged=len(reading.entries) - diff.added - diff.changed,
        warnings=warnings_about(after.built, edit.changes, reading.problems) if after.built else reading.problems,
        answers=replay(written, labelled_queries_of(kbs.store, upload.kb) if before.entries else [])
        if upload.dry_run
        else None,
    )


def seed(kbs: KnowledgeBases, upload: Upload, limits: Limits, progress: Progress) -> ImportReport | None:
    """Import the file only if it is not the one last seeded, so that a restart undoes no edit."""
    digest = hashlib.sha256(upload.data)
    digest.update(repr((sorted(upload.columns.items()), sorted(upload.settings.items()))).encode())
    with suppress(NotFoundError), kbs.store.reading(upload.kb) as stored:
        if stored.head.seed == digest.hexdigest():
            return None
    return import_file(kbs, replace(upload, seed=digest.hexdigest()), limits, progress)


def _edit(live: KbState, upload: Upload, reading: Reading) -> Edit:
    if upload.seed and upload.seed == live.head.seed:  # another replica has just merged it
        return Edit("")
    entries = {entry.id: entry for entry in reading.entries}
    written = {entry_id: entry for entry_id, entry in entries.items() if live.entries.get(entry_id) != entry}
    removed = [entry_id for entry_id in live.entries if entry_id not in entries] if upload.mode == "replace" else []
    added = sum(entry_id not in live.entries for entry_id in written)
    settings = patched(live.head.settings, upload.settings)
    if upload.mode == "replace" and reading.synonyms:  # most formats cannot hold any, so having none says nothing
        settings = settings.model_copy(update={"synonyms": ()})
    return Edit(
        f"Imported {upload.name[:100]!r}: {added:,} added, {len(written) - added:,} changed, {len(removed):,} removed",
        {**written, **dict.fromkeys(removed)},
        settings.with_synonyms(reading.synonyms),
        upload.seed,
    )
