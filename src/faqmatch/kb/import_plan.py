"""What importing a file would write to a knowledge base, and what the admin should know about that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from faqmatch.entries import Entry
from faqmatch.errors import ConflictError
from faqmatch.formats import Problem, Reading
from faqmatch.kb import import_warnings
from faqmatch.kb.clashes import find_clashes, matched_by_question
from faqmatch.kb.editing import patched
from faqmatch.kb.merging import Merger, overwritten
from faqmatch.kb.provenance import IMPORTED, Edits, edits_of
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb.uploads import Upload
from faqmatch.kb_settings import KbSettings
from faqmatch.store.kbs import Change, KbStore
from faqmatch.text import question_key


@dataclass
class ImportPlan:
    """`uploaded` holds the file's entries that are used, under the ids that they get."""

    uploaded: dict[str, Entry]
    translated_into: str | None = None
    changes: dict[str, Change] = field(default_factory=dict)
    overwrites: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)
    kept_questions: int = 0
    edit: Edit = field(default_factory=lambda: Edit(""))

    def write(self, before: Entry | None, after: Entry | None, edits: Edits) -> None:
        if (entry := before or after) is None or before == after:
            return
        self.changes[entry.id] = Change(before, after)
        if edits != Edits() and (fields := overwritten(before, after, edits)):
            self.overwrites[entry.id] = fields
            self.warnings.append(import_warnings.overwritten_edit(entry, fields, is_removed=after is None))


def plan_import(store: KbStore, live: KbState, upload: Upload, reading: Reading) -> ImportPlan:
    merger = Merger(reading.fields, reading.exported, upload.keep_edits)
    language = _foreign_language(live, upload.main_language(reading), reading)
    if language and any(entry.id in live.entries for entry in reading.entries):
        plan = _plan_translations(store, live, upload, reading.entries, merger, language)
    else:
        plan = _plan_entries(store, live, upload, reading.entries, merger)
        if language and upload.mode == "merge":
            plan.warnings += [import_warnings.no_original(entry, is_skipped=False) for entry in reading.entries]
        else:
            language = None
    added = sum(change.before is None for change in plan.changes.values())
    removed = sum(change.after is None for change in plan.changes.values())
    counts = f"{added:,} added, {len(plan.changes) - added - removed:,} changed, {removed:,} removed"
    plan.edit = Edit(
        f"{IMPORTED}{upload.name[:100]!r}: {counts}",
        {entry_id: change.after for entry_id, change in plan.changes.items()},
        _settings(live, upload, reading, plan, language),
        upload.seed,
    )
    return plan


def _foreign_language(live: KbState, stated: str | None, reading: Reading) -> str | None:
    """The file's stated language, if the stored entries are in another one."""
    if stated in (None, live.head.settings.language) or not live.entries:
        return None
    # A file that repeats the stored questions corrects the knowledge base's language, and translates nothing.
    pairs = [(live.entries[new.id], new) for new in reading.entries if new.id in live.entries]
    repeated = sum(question_key(new.title) in map(question_key, old.questions) for old, new in pairs)
    return None if 2 * repeated > len(pairs) else stated


def _plan_entries(
    store: KbStore, live: KbState, upload: Upload, entries: Sequence[Entry], merger: Merger
) -> ImportPlan:
    if upload.match_by == "question":
        entries = matched_by_question(live, entries)
    plan = ImportPlan({entry.id: entry for entry in entries})
    differing = [entry for entry in entries if live.entries.get(entry.id) != entry]
    lacking = [one for one in live.entries if one not in plan.uploaded] if upload.mode == "replace" else []
    edits = _edits(store, live, {*(entry.id for entry in differing), *lacking})
    clashes = {} if upload.match_by == "question" else find_clashes(live, entries)
    plan.warnings += [import_warnings.clash(stored, plan.uploaded[stored.id]) for stored in clashes.values()]
    if clashes and upload.strict and not upload.match_by and not upload.dry_run:
        remedy = "Say how rows find their entries: `--match-by` or `?match_by=`, with `question` or `id`."
        raise ConflictError(plan.warnings[0].message, remedy, code="id_clash")

    for new in differing:
        old, own = live.entries.get(new.id), edits.get(new.id, Edits())
        if old is None:
            plan.write(None, None if upload.keep_edits and own.removed else new, own)
        elif new.id in clashes and len(clashes) > 1 and not upload.keep_edits:
            # What was taught to the stored entry would lead to the wrong answer. A lone clash may be a rewrite.
            plan.write(old, new, own)
        else:
            merged = merger.merge(old, new, own)
            plan.write(old, merged, own)
            plan.kept_questions += len(set(merged.questions).difference(new.questions))
            if "enabled" in merger.fields and new.enabled and not merged.enabled and not upload.keep_edits:
                plan.warnings.append(import_warnings.stays_off(merged))
    for entry_id in lacking:
        plan.write(live.entries[entry_id], None, edits.get(entry_id, Edits()))
    return plan


def _plan_translations(
    store: KbStore, live: KbState, upload: Upload, entries: Sequence[Entry], merger: Merger, language: str
) -> ImportPlan:
    """`replace` removes only translations, as a file of them says nothing about which entries there should be."""
    plan = ImportPlan({entry.id: entry for entry in entries if entry.id in live.entries}, language)
    plan.warnings += [
        import_warnings.no_original(one, is_skipped=True) for one in entries if one.id not in plan.uploaded
    ]
    ids = list(live.entries if upload.mode == "replace" else plan.uploaded)
    edits = _edits(store, live, set(ids))
    for entry_id in ids:
        old, own = live.entries[entry_id], edits.get(entry_id, Edits())
        if entry_id in plan.uploaded:
            plan.write(old, merger.translate(old, plan.uploaded[entry_id], language, own), own)
        elif language in old.translations:
            others = {code: translation for code, translation in old.translations.items() if code != language}
            plan.write(old, replace(old, translations=others), own)
    return plan


def _edits(store: KbStore, live: KbState, ids: set[str]) -> Mapping[str, Edits]:
    if not live.head.revision or not ids:
        return {}
    with store.reading(live.head.name) as stored:
        return edits_of(stored, ids, live.head.revision)


def _settings(live: KbState, upload: Upload, reading: Reading, plan: ImportPlan, foreign: str | None) -> KbSettings:
    """A language that the import brings in joins `languages`, so that the default encoder can read it."""
    settings, patch = live.head.settings, dict(upload.settings)
    if (stated := upload.main_language(reading)) and not foreign:
        patch["language"] = stated
    brought = {foreign} if foreign else set()
    for before, after in plan.changes.values():
        brought.update(after.translations.keys() - (before.translations if before else ()) if after else ())
    if brought := brought - {patch.get("language", settings.language), *settings.languages}:
        patch.setdefault("languages", (*settings.languages, *sorted(brought)))
    settings = patched(settings, patch)
    # Most formats cannot hold synonyms, so a file that has none leaves the stored ones.
    if upload.mode == "replace" and reading.synonyms and not foreign:
        settings = settings.model_copy(update={"synonyms": ()})
    return settings.with_synonyms(reading.synonyms)
