"""Importing a file into a knowledge base, whole or not at all, or previewing what that would do."""

import hashlib
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from faqmatch.errors import NotFoundError
from faqmatch.formats import Problem, Table
from faqmatch.kb.advice import warnings_about
from faqmatch.kb.editing import check_revision
from faqmatch.kb.file_language import language_warning, other_language
from faqmatch.kb.history import LISTED, Diff
from faqmatch.kb.import_plan import ImportPlan, plan_import
from faqmatch.kb.import_warnings import WarningGroup, broken_prompts, group_warnings, repeated_questions
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher, Written, check_same_kb
from faqmatch.kb.memory import release_freed_memory
from faqmatch.kb.preview import Replay, replay
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb.uploads import ReadUpload, Upload, read_upload
from faqmatch.limits import Limits
from faqmatch.progress import Progress
from faqmatch.store.kbs import StoredKb
from faqmatch.store.layouts import read_layouts, save_layout
from faqmatch.store.queries import labelled_queries_of

# A smaller file frees too little memory to be worth a pause of the service.
_LARGE_FILE_BYTES = 250_000


class ImportReport(Diff):
    kb: str
    revision: int = Field(description="The one now live. After a dry run, send it as `base_revision`.")
    dry_run: bool
    format: str
    unchanged: int
    warnings: list[Problem]
    answers: Replay | None = Field(description="On a dry run, the answers that would change.")
    warning_groups: list[WarningGroup] = Field([], description="The kinds of warning, the gravest first.")
    tables: list[Table] = Field([], description="The columns of each sheet, with the role that each was given.")
    columns_remembered: bool = Field(False, description="Whether the columns are those chosen for an earlier file.")
    kept_questions: int = Field(
        0, description="Questions that the file lacks, which stay as they were added elsewhere."
    )
    file_language: str | None = Field(None, description="The file's language, if it is plainly not the expected one.")
    translated_into: str | None = Field(None, description="The language, if the file is taken as translations.")


def import_file(
    kbs: KnowledgeBases, upload: Upload, limits: Limits, watcher: Watcher, *, offset: int = 0, limit: int = LISTED
) -> ImportReport:
    """`offset` and `limit` page the differences."""
    report = _imported(kbs, upload, limits, watcher, offset, limit)
    if len(upload.data) > _LARGE_FILE_BYTES:
        release_freed_memory()
    return report


def _imported(
    kbs: KnowledgeBases, upload: Upload, limits: Limits, watcher: Watcher, offset: int, limit: int
) -> ImportReport:
    """It is a function of its own, so that the file's entries are freed before the memory is given back."""
    begun = kbs.latest_or_blank(upload.kb).head
    file = _read(kbs, upload, limits)
    watcher.step("indexing", 0, 0)
    planned = ImportPlan({})

    def plan(live: KbState) -> Edit:
        nonlocal planned
        check_same_kb(begun, live.head)
        check_revision(live, upload.base_revision)
        is_seeded = upload.seed and upload.seed == live.head.seed  # Another replica may have just done it.
        planned = ImportPlan({}) if is_seeded else plan_import(kbs.store, live, upload, file.reading)
        return planned.edit

    if upload.dry_run and offset:
        # A later page needs only the differences, so nothing is encoded or replayed for it.
        live = kbs.latest_or_blank(upload.kb)
        written = Written(live, edit := plan(live), KbState(live.head_after(edit)), plan)
        return _report(upload, file, planned, written, None, offset, limit)
    # Only the flags of `faqmatch serve` bring settings with a file.
    proposed = kbs.preview(upload.kb, plan, create=True, progress=watcher.progress, any_model=bool(upload.settings))
    if upload.dry_run:
        labelled = labelled_queries_of(kbs.store, upload.kb) if proposed.before.entries else []
        return _report(upload, file, planned, proposed, replay(proposed, labelled, watcher), offset, limit)
    report = _report(upload, file, planned, proposed, None, offset, limit)

    def finish(stored: StoredKb, written: Written) -> None:
        nonlocal report
        if written.edit is not proposed.edit:
            report = _report(upload, file, planned, written, None, offset, limit)
        if file.layout.mapping:
            save_layout(stored, file.layout)
        watcher.finish(stored, report)

    watcher.step("checking", 0, 0)
    kbs.commit(proposed, upload.key_name, finish)
    return report


def seed(kbs: KnowledgeBases, upload: Upload, limits: Limits, progress: Progress) -> ImportReport | None:
    """Import the file unless it is the one that was last seeded, so that a restart undoes no edit."""
    digest = hashlib.sha256(upload.data)
    digest.update(repr((sorted(upload.columns.items()), sorted(upload.settings.items()))).encode())
    with suppress(NotFoundError), kbs.store.reading(upload.kb) as stored:
        if stored.head.seed == digest.hexdigest():
            return None
    return import_file(kbs, replace(upload, seed=digest.hexdigest()), limits, Watcher(progress))


def _read(kbs: KnowledgeBases, upload: Upload, limits: Limits) -> ReadUpload:
    """Of a file with columns in several languages, those in the knowledge base's own are the main ones."""
    live, known = kbs.latest_or_blank(upload.kb), []
    with suppress(NotFoundError), kbs.store.reading(upload.kb) as stored:
        known = read_layouts(stored)
    stated = upload.settings.get("language") or (None if live.entries else upload.language)
    return read_upload(upload, known, str(stated or live.head.settings.language), limits)


def _report(
    upload: Upload,
    file: ReadUpload,
    plan: ImportPlan,
    written: Written,
    answers: Replay | None,
    offset: int,
    limit: int,
) -> ImportReport:
    before, _, after, _ = written
    settings = after.head.settings
    expected = upload.main_language(file.reading) or settings.language
    found = other_language(file.reading.entries, expected)
    # Entries may be in any of the knowledge base's languages, but a translation must not replace its original.
    matched = [before.entries[one] for one in plan.uploaded if one in before.entries]
    is_allowed = found in settings.languages and (not matched or other_language(matched, expected) == found)
    warnings = [language_warning(found, expected)] if found and not is_allowed else []
    warnings += [*plan.warnings, *file.reading.problems]
    if after.built and plan.changes:
        if not plan.translated_into:
            entries = [plan.edit.changes.get(one) or after.entries[one] for one in after.entries]
            warnings += repeated_questions(entries, plan.uploaded, plan.changes) if before.entries else ()
            warnings += broken_prompts(entries, plan.changes)
        warnings = warnings_about(after.built, plan.changes, warnings)
    return ImportReport(
        **dict(Diff.of(plan.changes, before.head.settings, settings, offset, limit, plan.overwrites)),
        kb=upload.kb,
        revision=(before if upload.dry_run else after).head.revision,
        dry_run=upload.dry_run,
        format=file.reading.format,
        unchanged=len(plan.uploaded.keys() - plan.changes),
        warnings=warnings,
        answers=answers,
        warning_groups=group_warnings(warnings),
        tables=file.reading.tables,
        columns_remembered=file.has_remembered_columns,
        kept_questions=plan.kept_questions,
        file_language=found,
        translated_into=plan.translated_into,
    )
