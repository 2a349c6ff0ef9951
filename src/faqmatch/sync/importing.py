"""Importing entries into a knowledge base, whole or not at all, or previewing what that would do."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from pydantic import Field

from faqmatch.entries import LabelledQuery
from faqmatch.errors import NotFoundError
from faqmatch.formats import Problem, Reading, Table
from faqmatch.kb.editing import check_revision
from faqmatch.kb.history import LISTED, Diff
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher, Written, check_same_kb
from faqmatch.kb.preview import Replay, replay
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import MULTILINGUAL_ENCODER, overridden
from faqmatch.store.kbs import Action, StoredKb
from faqmatch.store.origins import DEFAULT_SOURCE, Origin, read_origins
from faqmatch.store.queries import add_labelled, delete_labelled, labelled_queries_of, read_labelled
from faqmatch.sync import warnings
from faqmatch.sync.file_language import language_warning, other_language
from faqmatch.sync.look_alikes import look_alikes
from faqmatch.sync.planning import ImportPlan, Options, Pair
from faqmatch.sync.translating import pair_translations
from faqmatch.sync.warnings import WarningGroup
from faqmatch.text import question_key


class ImportReport(Diff):
    kb: str
    source: str
    revision: int = Field(description="The one now live. After a dry run, send it as `base_revision`.")
    dry_run: bool
    format: str
    unchanged: int
    warnings: list[Problem]
    answers: Replay | None = Field(description="On a dry run, the answers that would change.")
    warning_groups: list[WarningGroup] = Field(description="The kinds of warning, the gravest first.")
    tables: list[Table] = Field(description="The columns of each sheet, with the role that each was given.")
    columns_remembered: bool = Field(description="Whether the columns are those chosen for an earlier file.")
    kept_questions: int = Field(description="Questions that the file lacks, which stay as people added them.")
    kept_edits: int = Field(description="Entries of the file in which an edit stays.")
    paired: int = Field(description="Rows that were renumbered, reworded or translated, on all pages.")
    pairs: list[Pair] = Field(description="Those rows, each beside its entry.")
    file_language: str | None = Field(description="The file's language, if it is plainly not the expected one.")
    translated_into: str | None = Field(description="The language, if the file is taken as translations.")


class Import:
    """One import into the knowledge base as it is when this is made. It never applies to a later one of that name."""

    def __init__(self, kbs: KnowledgeBases, options: Options, watcher: Watcher) -> None:
        self.begun = kbs.latest_or_blank(options.kb)
        self._kbs, self._options, self._watcher = kbs, options, watcher

    def run(
        self,
        reading: Reading,
        *,
        offset: int = 0,
        limit: int = LISTED,
        columns_remembered: bool = False,
        within: Callable[[StoredKb], object] = lambda _stored: None,
    ) -> ImportReport:
        """`offset` and `limit` page the differences and the pairs. `within` writes more in the same transaction."""
        kbs, options, watcher = self._kbs, self._with_settings_of(reading), self._watcher
        planner = _Planner(kbs, self.begun, options, reading, watcher)

        def report_of(written: Written, answers: Replay | None = None) -> ImportReport:
            watcher.step("checking", 0, 0)
            return planner.report(written, answers, slice(offset, offset + limit), columns_remembered)

        watcher.step("indexing", 0, 0)
        if options.dry_run and offset:
            # A later page needs only the differences, so nothing is indexed or replayed for it.
            edit = planner.plan(self.begun)
            return report_of(Written(self.begun, edit, KbState(self.begun.head_after(edit)), planner.plan))
        # Only `faqmatch serve` gives settings or a seed, and its operator may choose any model.
        any_model = options.any_model or bool(self._options.settings or options.seed)
        proposed = kbs.preview(options.kb, planner.plan, create=True, progress=watcher.progress, any_model=any_model)
        if options.dry_run:
            labelled = labelled_queries_of(kbs.store, options.kb) if proposed.before.entries else []
            labelled = [_with_both_ids(one, planner.renamed) for one in labelled]
            return report_of(proposed, replay(proposed, labelled, watcher))
        reports = [report_of(proposed)]

        def finish(stored: StoredKb, written: Written) -> None:
            if written.edit is not proposed.edit:
                reports.append(report_of(written))
            if planner.renamed:
                delete_labelled(stored, old := read_labelled(stored))
                add_labelled(stored, [one.renamed(planner.renamed) for one in old])
            within(stored)
            watcher.finish(stored, reports[-1])

        watcher.step("checking", 0, 0)
        kbs.commit(proposed, options.key_name, finish)
        return reports[-1]

    def _with_settings_of(self, reading: Reading) -> Options:
        """An export's settings count where the file stands for the whole knowledge base."""
        options, brought = self._options, dict(reading.settings)
        is_whole = (
            not self.begun.entries or options.seed or (options.mode, options.source) == ("replace", DEFAULT_SOURCE)
        )
        if not (brought and is_whole) or options.language not in (None, brought.get("language")):
            return options
        if self.begun.head.revision:
            # An upload must neither erase the inbox, nor start to keep what customers write or to send it to an LLM.
            brought.pop("keep_queries", None)
            brought.pop("llm_calls_per_day", None)
            if brought.get("verifier") == "llm":
                del brought["verifier"]
        return replace(options, settings=overridden(brought, options.settings))


def _with_both_ids(old: LabelledQuery, new_ids: Mapping[str, str]) -> LabelledQuery:
    """A preview asks a query before and after the import, so both ids of a renamed entry must count."""
    new = old.renamed(new_ids)
    return replace(old, ids=old.ids + new.ids, wrong_ids=old.wrong_ids + new.wrong_ids)


class _Planner:
    """`plan` may run again within the write's transaction, so whatever needs a model's vectors is done only once."""

    def __init__(
        self, kbs: KnowledgeBases, begun: KbState, options: Options, reading: Reading, watcher: Watcher
    ) -> None:
        self._kbs, self._begun, self._options, self._reading, self._watcher = kbs, begun, options, reading, watcher
        # The stated language is that of the main columns, unless the file has other columns for it.
        self._stated = None if f"translations.{options.language}" in reading.fields else options.language
        self._expected = self._stated or str(options.settings.get("language", begun.head.settings.language))
        self._detected = other_language(reading.entries, self._expected)
        if not (self._stated or begun.entries or "language" in options.settings) and self._expected == "en":
            self._stated, self._detected = self._detected, None
        self._plan = ImportPlan(begun, {}, options, reading)

    @property
    def renamed(self) -> Mapping[str, str]:
        return self._plan.renamed

    def plan(self, live: KbState) -> Edit:
        options, foreign = self._options, self._foreign_language
        check_same_kb(self._begun.head, live.head)
        check_revision(live, options.base_revision)
        self._plan = plan = ImportPlan(live, self._origins(live), options, self._reading)
        if options.seed and options.seed == live.head.seed:  # Another replica has just imported the file.
            return Edit(Action("import", ""))
        if foreign and self._translations is not None:
            plan.add_translations(foreign, self._translations)
            return plan.edit(foreign, is_main=False)
        plan.add_entries(is_foreign=bool(foreign))
        # The stated language becomes the knowledge base's if most entries are then the file's.
        gained = sum((after is not None) - (before is not None) for before, after in plan.changes.values())
        is_main = 2 * len(plan.uploaded) > len(live.entries) + gained and not (foreign and options.mode == "merge")
        if foreign and self._stated and not is_main:
            plan.warnings += [warnings.no_original(row, is_skipped=False) for row in self._reading.entries]
        return plan.edit(self._stated, is_main=is_main)

    def report(self, written: Written, answers: Replay | None, page: slice, columns_remembered: bool) -> ImportReport:
        (before, edit, after, _), plan, reading = written, self._plan, self._reading
        settings, found = after.head.settings, None if plan.translated_into else self._detected
        problems = [language_warning(found, self._expected)] if found and found not in settings.languages else []
        problems += [*plan.warnings, *reading.problems]
        if after.built and plan.changes:
            if not plan.translated_into:
                entries = [edit.changes.get(one) or after.entries[one] for one in after.entries]
                problems += warnings.repeated_questions(entries, plan.uploaded, plan.changes) if before.entries else ()
                problems += warnings.broken_prompts(entries, plan.changes)
            problems += look_alikes(after.built, plan.changes)
        return ImportReport(
            **dict(Diff.of(plan.changes, before.head.settings, settings, page, plan.overwrites)),
            kb=self._options.kb,
            source=self._options.source,
            revision=(before if self._options.dry_run else after).head.revision,
            dry_run=self._options.dry_run,
            format=reading.format,
            unchanged=len(plan.uploaded.keys() - plan.changes),
            warnings=problems,
            answers=answers,
            warning_groups=warnings.group_warnings(problems),
            tables=reading.tables,
            columns_remembered=columns_remembered,
            kept_questions=plan.kept_questions,
            kept_edits=plan.kept_edits,
            paired=len(plan.pairs),
            pairs=plan.pairs[page],
            file_language=found,
            translated_into=plan.translated_into,
        )

    def _origins(self, live: KbState) -> dict[str, Origin]:
        """An entry that was made by hand under the id of a named source's deleted one is not that source's."""
        with suppress(NotFoundError), self._kbs.store.reading(live.head.name) as stored:
            return {
                entry_id: origin
                for entry_id, origin in read_origins(stored, live.head.revision).items()
                if origin.source == DEFAULT_SOURCE or entry_id not in live.entries or live.entries[entry_id].source
            }
        return {}

    @cached_property
    def _foreign_language(self) -> str | None:
        """The file's language, if the stored entries are in another one and the file does not just repeat them."""
        language, live, rows = self._stated or self._detected, self._begun, self._reading.entries
        if language in (None, live.head.settings.language) or not live.entries or self._options.seed:
            return None
        entries = list(live.entries.values())
        asked = {question_key(text) for entry in entries for text in entry.questions}
        is_repeated = 2 * sum(question_key(row.title) in asked for row in rows) > len(rows)
        return None if is_repeated or other_language(entries, live.head.settings.language) == language else language

    @cached_property
    def _translations(self) -> Mapping[str, str] | None:
        """The entry that each row translates, or None if the file holds entries of its own."""
        options, rows, origins = self._options, self._reading.entries, self._origins(self._begun)
        entries = list(self._begun.entries.values())
        own = [entry for entry in entries if (entry.source or DEFAULT_SOURCE) == options.source]
        if own and options.source != DEFAULT_SOURCE:
            entries = own
        # Sources may share a numbering, so an id is a row of the file's own source, or else a stored id.
        keys = {entry.id: origins[entry.id].row for entry in own if entry.id in origins}
        ids = {entry.id: entry.id for entry in entries if entry.id not in keys}
        ids |= {key: entry_id for entry_id, key in keys.items()}
        by_id = {row.id: ids[row.id] for row in rows if row.id in ids}
        if self._stated and options.match_by == "id":
            return by_id or None
        encode = self._kbs.vectors(MULTILINGUAL_ENCODER, self._watcher.progress)
        pairs = pair_translations(rows, entries, origins, self._foreign_language or "", encode)
        # A named source may have ids of its own, but in the default source shared ids say that the rows translate.
        is_meant = self._stated and (pairs or (by_id and options.source == DEFAULT_SOURCE))
        return pairs if is_meant or 2 * len(pairs) >= len(rows) else None
