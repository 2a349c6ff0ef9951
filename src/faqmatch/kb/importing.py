"""Importing a file into a knowledge base, whole or not at all, or previewing what that would do."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from faqmatch.errors import NotFoundError, UnavailableError
from faqmatch.formats import Problem, Table
from faqmatch.kb.advice import warnings_about
from faqmatch.kb.editing import check_revision
from faqmatch.kb.file_language import language_warning, other_language
from faqmatch.kb.history import LISTED, Diff
from faqmatch.kb.import_plan import ImportPlan, plan_import
from faqmatch.kb.import_warnings import WarningGroup, broken_prompts, group_warnings, repeated_questions
from faqmatch.kb.knowledge_bases import KnowledgeBases, Written
from faqmatch.kb.memory import release_freed_memory
from faqmatch.kb.preview import Replay, replay
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb.uploads import ReadUpload, Upload, read_upload
from faqmatch.limits import Limits
from faqmatch.progress import Progress, no_progress
from faqmatch.store.kbs import Head
from faqmatch.store.layouts import Layout, read_layouts, save_layout
from faqmatch.store.queries import labelled_queries_of

_log = logging.getLogger(__name__)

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
    # These have defaults, so that the report of a job that 0.1.0 ran can still be read.
    warning_groups: list[WarningGroup] = Field([], description="The kinds of warning, the gravest first.")
    tables: list[Table] = Field([], description="The columns of each sheet, with the role that each was given.")
    columns_remembered: bool = Field(False, description="Whether the columns are those chosen for an earlier file.")
    kept_questions: int = Field(
        0, description="Questions that the file lacks, which stay as they were added elsewhere."
    )
    file_language: str | None = Field(None, description="The file's language, if it is plainly not the expected one.")
    translated_into: str | None = Field(None, description="The language, if the file is taken as translations.")


def import_file(
    kbs: KnowledgeBases,
    upload: Upload,
    limits: Limits,
    progress: Progress = no_progress,
    check_cancelled: Callable[[], None] = lambda: None,
    *,
    offset: int = 0,
    limit: int = LISTED,
) -> ImportReport:
    """`offset` and `limit` page the differences. `check_cancelled` is called between the steps, and raises to stop."""
    report = _imported(kbs, upload, limits, progress, check_cancelled, offset, limit)
    if len(upload.data) > _LARGE_FILE_BYTES:
        release_freed_memory()
    return report


def _imported(
    kbs: KnowledgeBases,
    upload: Upload,
    limits: Limits,
    progress: Progress,
    check_cancelled: Callable[[], None],
    offset: int,
    limit: int,
) -> ImportReport:
    """It is a function of its own, so that the file's entries are freed before the memory is given back."""
    file = _read(kbs, upload, limits)
    check_cancelled()
    planned = ImportPlan({})

    def plan(live: KbState) -> Edit:
        nonlocal planned
        check_revision(live, upload.base_revision)
        is_seeded = upload.seed and upload.seed == live.head.seed  # Another replica may have just done it.
        planned = ImportPlan({}) if is_seeded else plan_import(kbs.store, live, upload, file.reading)
        return planned.edit

    answers = None
    if not upload.dry_run:
        written = kbs.write(
            upload.kb,
            plan,
            upload.key_name,
            create=True,
            progress=progress,
            before_commit=check_cancelled,
            any_model=bool(upload.settings),  # Only the flags of `faqmatch serve` bring settings with a file.
        )
        if file.layout.mapping:
            _remember(kbs, upload.kb, file.layout)
    elif offset:
        # A later page needs only the differences, so nothing is encoded or replayed for it.
        live = _latest(kbs, upload.kb)
        written = Written(live, edit := plan(live), KbState(live.head_after(edit)))
    else:
        written = kbs.preview(upload.kb, plan, create=True, progress=progress)
        labelled = labelled_queries_of(kbs.store, upload.kb) if written.before.entries else []
        answers = replay(written, labelled, check_cancelled)
    return _report(upload, file, planned, written, answers, offset, limit)


def seed(kbs: KnowledgeBases, upload: Upload, limits: Limits, progress: Progress) -> ImportReport | None:
    """Import the file unless it is the one that was last seeded, so that a restart undoes no edit."""
    digest = hashlib.sha256(upload.data)
    digest.update(repr((sorted(upload.columns.items()), sorted(upload.settings.items()))).encode())
    with suppress(NotFoundError), kbs.store.reading(upload.kb) as stored:
        if stored.head.seed == digest.hexdigest():
            return None
    return import_file(kbs, replace(upload, seed=digest.hexdigest()), limits, progress)


def _latest(kbs: KnowledgeBases, kb: str) -> KbState:
    with suppress(NotFoundError):
        return kbs.latest(kb)
    return KbState(Head(id="", name=kb))


def _read(kbs: KnowledgeBases, upload: Upload, limits: Limits) -> ReadUpload:
    """Of a file with columns in several languages, those in the knowledge base's own are the main ones."""
    live, known = _latest(kbs, upload.kb), []
    with suppress(NotFoundError), kbs.store.reading(upload.kb) as stored:
        known = read_layouts(stored)
    stated = upload.settings.get("language") or (None if live.entries else upload.language)
    return read_upload(upload, known, str(stated or live.head.settings.language), limits)


def _remember(kbs: KnowledgeBases, kb: str, layout: Layout) -> None:
    """The import is live by now, so a failure here must not be reported as its failure."""
    try:
        with kbs.store.writing(kb) as stored:
            save_layout(stored, layout)
    except (NotFoundError, UnavailableError) as error:
        _log.warning("The columns of the file imported into %r could not be remembered: %s", kb, error)


def _report(
    upload: Upload,
    file: ReadUpload,
    plan: ImportPlan,
    written: Written,
    answers: Replay | None,
    offset: int,
    limit: int,
) -> ImportReport:
    before, _, after = written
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
