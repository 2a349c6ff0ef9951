"""What a source's entries would change in a knowledge base, and what the admin should know about that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, Field

from faqmatch.entries import Entry, Prompt
from faqmatch.formats import Problem, Reading, question_id, unused_id
from faqmatch.kb.parts import field_of, language_of, parts_of
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings, patched
from faqmatch.store.kbs import Action, Change, Kind
from faqmatch.store.origins import DEFAULT_SOURCE, Origin, OverwrittenEdit, Parts
from faqmatch.sync import warnings
from faqmatch.sync.merging import Merged, Merger, edited_parts
from faqmatch.sync.pairing import Item, MatchBy, Pairing, stored_item

Mode = Literal["merge", "replace"]


@dataclass(frozen=True)
class Options:
    """How entries are to be imported, wherever they were read. `name` is that of their file."""

    kb: str
    name: str
    key_name: str
    kind: Kind = "import"
    source: str = DEFAULT_SOURCE
    mode: Mode = "merge"
    base_revision: int | None = None
    dry_run: bool = False
    strict: bool = False
    language: str | None = None
    match_by: MatchBy | None = None
    keep_edits: bool | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    any_model: bool = False
    seed: str | None = None  # This is the digest of the file that `faqmatch serve` was started with.


class Pair(BaseModel):
    """A row that goes to an entry which its id or its question does not name."""

    reason: Literal["renumbered", "reworded", "translation"]
    entry: NamedEntry = Field(description="The entry as it is stored.")
    row: NamedEntry


class ImportPlan:
    """Call `add_entries` or `add_translations`, and then take the `edit`."""

    def __init__(self, live: KbState, origins: Mapping[str, Origin], options: Options, reading: Reading) -> None:
        self.uploaded: dict[str, Entry] = {}  # These are the rows that are used, under the ids that they get.
        self.changes: dict[str, Change] = {}
        self.overwrites: dict[str, list[str]] = {}
        self.renamed: dict[str, str] = {}  # These are the new ids of entries, by their old ones.
        self.pairs: list[Pair] = []
        self.warnings: list[Problem] = []
        self.kept_questions = self.kept_edits = 0
        self.translated_into: str | None = None
        self._live, self._origins, self._options, self._reading = live, origins, options, reading
        self._new_origins: dict[str, Origin | None] = {}
        self._overwritten: list[OverwrittenEdit] = []

    def add_entries(self, *, is_foreign: bool) -> None:
        options, stored = self._options, self._candidates()
        pairing = Pairing(self._live, self._reading, stored)
        pairing.find(options.match_by, is_whole=options.mode == "replace" or bool(options.seed), is_foreign=is_foreign)
        removed = self._removed(pairing)
        ids = self._ids(pairing, removed)
        targets = {one.key: one.id for one in stored} | ids
        above = ""
        for row in self._reading.entries:
            entry_id, paired_id = ids[row.id], pairing.pairs.get(row.id)
            prompts = tuple(Prompt(prompt.text, targets.get(prompt.id, prompt.id)) for prompt in row.prompts)
            source = None if options.source == DEFAULT_SOURCE else options.source
            is_same = (entry_id, prompts, source) == (row.id, row.prompts, row.source)
            self.uploaded[entry_id] = new = (
                row if is_same else replace(row, id=entry_id, prompts=prompts, source=source)
            )
            origin = self._add(new) if paired_id is None else self._update(paired_id, new, row)
            if origin.source == options.source and (origin.is_from_export or not self._is_export):
                served_from = options.name if options.seed else origin.served_from
                origin = replace(origin, row=row.id, follows=above, served_from=served_from)
            self._new_origins[entry_id], above = origin, entry_id
        for entry_id in removed - self.uploaded.keys():
            self._remove(entry_id)
        for entry_id in sorted(pairing.withdrawn - removed - {*pairing.pairs.values(), *self.uploaded}):
            self._switch_off(entry_id)

    def add_translations(self, language: str, pairs: Mapping[str, str]) -> None:
        """`replace` removes only translations, as a file of them says nothing about which entries there should be."""
        self.translated_into, entries, source = language, self._live.entries, self._options.source
        merger = Merger(frozenset({f"translations.{language}"}), self._options.keep_edits)
        for row in self._reading.entries:
            if (old := entries.get(pairs.get(row.id, ""))) is None:
                self.warnings.append(warnings.no_original(row, is_skipped=True))
                continue
            # A translation has no mark for learned questions, so it must not take them.
            given = {f"questions.{language}": list(row.without_learned().questions), f"answer.{language}": row.answer}
            if old.enabled and not row.enabled:
                given = {}  # The row is a draft, and a translation is served whenever its entry is.
            origin, self.uploaded[old.id] = self._origin_of(old.id), row
            merged = self._write(old, merger.merge(old, origin.parts, given, replace(old, outdated_translations=())))
            translated_by = origin.translated_by | {language: source}
            self._new_origins[old.id] = replace(origin, parts=merged.base, translated_by=translated_by)
            self.pairs.append(Pair(reason="translation", entry=named(old), row=named(row)))
        # A row that was left out may be the one that translates an entry, so its old translation stays.
        is_complete = not (self.warnings or self._reading.skipped or self._reading.unread)
        for old in entries.values() if self._options.mode == "replace" and is_complete else ():
            origin = self._origin_of(old.id)
            is_own = origin.translated_by.get(language, origin.source) == source
            if language in old.translations and is_own and old.id not in self.uploaded:
                others = {code: one for code, one in old.translations.items() if code != language}
                base = {part: value for part, value in origin.parts.items() if language_of(part) != language}
                lost = [part for part in edited_parts(old, origin.parts) if language_of(part) == language]
                self._write(old, Merged(replace(old, translations=others), base, lost, has_edits=False))
                self._new_origins[old.id] = replace(origin, parts=base)

    def edit(self, language: str | None, *, is_main: bool) -> Edit:
        """`language` is that of the file, and `is_main` says whether it becomes the knowledge base's."""
        added = sum(change.before is None for change in self.changes.values())
        removed = sum(change.after is None for change in self.changes.values())
        counts = f"{added:,} added, {len(self.changes) - added - removed:,} changed, {removed:,} removed"
        name = self._options.name[:100]
        return Edit(
            Action(
                self._options.kind,
                f"Imported {name!r}: {counts}",
                self._options.source,
                name.encode(errors="replace").decode().replace("\0", ""),
            ),
            {entry_id: change.after for entry_id, change in self.changes.items()},
            self._settings(language, is_main=is_main),
            self._options.seed,
            origins={key: origin for key, origin in self._new_origins.items() if origin != self._origins.get(key)},
            overwritten=self._overwritten,
        )

    @property
    def _is_export(self) -> bool:
        """An export of the whole knowledge base names entries by their stored ids, whichever source owns them."""
        return self._reading.exported and self._options.source == DEFAULT_SOURCE

    def _origin_of(self, entry_id: str) -> Origin:
        return self._origins.get(entry_id) or Origin(entry_id)

    def _candidates(self) -> list[Item]:
        """The entries that a row may be a new version of, with those that people have deleted."""
        found, rows = [], {row.id: row for row in self._reading.entries}
        for entry_id in dict.fromkeys([*self._live.entries, *self._origins]):
            origin = self._origin_of(entry_id)
            if origin.source == self._options.source or (self._is_export and entry_id in rows):
                key = entry_id if self._is_export and not origin.is_from_export else origin.row
                item = stored_item(entry_id, key, self._live.entries.get(entry_id), origin)
                row = rows.get(entry_id)
                is_repeated = row and (row.answer in item.answers or not set(row.questions).isdisjoint(item.texts))
                if item.texts and (origin.source == self._options.source or is_repeated):
                    found.append(item)
        return found

    def _removed(self, pairing: Pairing) -> set[str]:
        """The entries that go because the file lacks them. A served file removes only what it brought itself."""
        options = self._options
        own = [one for one in pairing.lacking if self._origin_of(one).source == options.source]
        if self._reading.unread or not (options.mode == "replace" or options.seed):
            return set()
        if options.mode == "replace":
            return set(own)
        # A file that was renamed is known by its rows.
        names = {options.name, *(self._origin_of(one).served_from for one in pairing.pairs.values())} - {None}
        return {one for one in own if self._origin_of(one).served_from in names}

    def _ids(self, pairing: Pairing, removed: Collection[str]) -> dict[str, str]:
        """The id under which each row is stored."""
        options, rows = self._options, self._reading.entries
        ids = pairing.pairs | self._overwritten_by_clashes(pairing, removed)
        # The id of a deleted entry stays taken for as long as its source has the row.
        deleted = (
            key for key, one in self._origins.items() if ("answer" in one.parts or one.exported) and key not in removed
        )
        taken = dict.fromkeys([*self._live.entries, *deleted], 1)
        # A file that takes the place of the earlier one may give an entry a new id, unless it shifts them all.
        may_rename = options.mode == "replace" and not pairing.is_renumbered
        for row in rows:
            paired = self._live.entries.get(pairing.pairs.get(row.id, "")) if may_rename else None
            is_renamed = paired and row.id in self._reading.given_ids and self._origin_of(paired.id).row != row.id
            if row.id not in taken and (row.id not in ids or is_renamed):
                ids[row.id], taken[row.id] = row.id, 1
        for row in rows:
            if row.id not in ids:
                holder = self._origin_of(row.id)
                is_anothers = holder.source != options.source
                ids[row.id] = unused_id(
                    f"{options.source}:{row.id}"[:256] if is_anothers else question_id(row.title), taken
                )
        return ids

    def _overwritten_by_clashes(self, pairing: Pairing, removed: Collection[str]) -> dict[str, str]:
        """A row takes the place of an unrelated entry only if that is to go, or if the rest of the file fits."""
        options, rows, clashes = self._options, {row.id: row for row in self._reading.entries}, pairing.clashes
        is_meant = options.match_by == "id" or 2 * len(clashes) <= len(pairing.pairs)
        replaced = {row: entry_id for row, entry_id in clashes.items() if is_meant or entry_id in removed}
        if not options.match_by and (clashes if options.strict else len(replaced) < len(clashes) and not options.seed):
            row, entry_id = next(iter(clashes.items()))
            raise warnings.clash_refusal(self._live.entries[entry_id], rows[row], len(clashes))
        self.warnings += [warnings.clash(self._live.entries[one], rows[row]) for row, one in replaced.items()]
        return replaced

    def _add(self, new: Entry) -> Origin:
        """What was taught to an entry that had this id would lead to the wrong answer, so it goes with that entry."""
        self._remove(new.id)
        self.changes[new.id] = Change(self._live.entries.get(new.id), new)
        return Origin(new.id, self._options.source, parts_of(new), self._is_export)

    def _remove(self, entry_id: str) -> None:
        self._new_origins[entry_id] = None
        if old := self._live.entries.get(entry_id):
            self.changes[entry_id] = Change(old, None)
            if lost := edited_parts(old, self._origin_of(entry_id).parts):
                edit = OverwrittenEdit(entry_id, old, lost, is_removed=True)
                self._report(edit, old, sorted(set(map(field_of, lost))))

    def _switch_off(self, entry_id: str) -> None:
        """It counts as the file's word, not as an edit, so that publishing the row switches the entry on again."""
        if (old := self._live.entries.get(entry_id)) is None:
            return
        origin, merger = self._origin_of(entry_id), Merger(frozenset({"enabled"}), self._options.keep_edits)
        merged = self._write(old, merger.merge(old, self._base_of(origin), {"enabled": False}, old))
        self._new_origins[entry_id] = self._with_base(origin, merged.base)
        if old.enabled and not merged.entry.enabled:
            self.warnings.append(warnings.switched_off(old))

    def _is_apart(self, origin: Origin) -> bool:
        """What an export says of an entry is kept apart from what its own file said."""
        return self._is_export and not origin.is_from_export

    def _base_of(self, origin: Origin) -> Parts:
        return (origin.exported or origin.parts) if self._is_apart(origin) else origin.parts

    def _with_base(self, origin: Origin, base: Parts) -> Origin:
        if self._is_apart(origin):
            return replace(origin, exported=None if base == origin.parts else base)
        exported = origin.exported if base == origin.parts else None
        return replace(origin, parts=base, exported=exported, is_from_export=self._is_export)

    def _update(self, entry_id: str, new: Entry, row: Entry) -> Origin:
        old, origin, given = self._live.entries.get(entry_id), self._origin_of(entry_id), parts_of(new)
        base = self._base_of(origin)
        if old is None:
            return self._bring_back(new, origin, base)
        if old == new and given == base and row.id == origin.row:
            return origin  # Most rows of a file are unchanged and unedited.
        merger = Merger(self._reading.fields, self._options.keep_edits)
        merged = merger.merge(old, base, given, new, origin.translated_by)
        if new.id != old.id:
            self.changes[old.id], self._new_origins[old.id] = Change(old, None), None
            self.renamed[old.id] = new.id
            merged = merged._replace(entry=replace(merged.entry, id=new.id))
        self._write(old, merged)
        self.kept_questions += len(set(merged.entry.questions).difference(new.questions))
        if "enabled" in merger.fields and new.enabled and not merged.entry.enabled and not merger.keep_edits:
            self.warnings.append(warnings.stays_off(merged.entry))
        if not self._is_apart(origin) and row.id != origin.row:
            reason: Literal["renumbered", "reworded"] = (
                "renumbered" if row.id in self._reading.given_ids else "reworded"
            )
            self.pairs.append(Pair(reason=reason, entry=named(old), row=named(row)))
        return self._with_base(origin, merged.base)

    def _bring_back(self, new: Entry, origin: Origin, base: Parts) -> Origin:
        """A deletion is an edit too. It stays while the file has the same questions and answer for the entry."""
        given, keeps = parts_of(new), self._options.keep_edits
        if all(given[part] == base.get(part) for part in ("questions", "answer")) if keeps is None else keeps:
            self.kept_edits += 1
            return origin
        self.changes[new.id] = Change(
            None, replace(new, source=None if origin.source == DEFAULT_SOURCE else origin.source)
        )
        self._report(OverwrittenEdit(new.id, None, []), new, ["deleted"])
        return replace(origin, parts=given, exported=None, translated_by={})

    def _write(self, old: Entry, merged: Merged) -> Merged:
        new = merged.entry
        self.kept_edits += merged.has_edits
        if new != old:
            self.changes[new.id] = Change(old if new.id == old.id else None, new)
        if merged.overwritten:
            fields = sorted(set(map(field_of, merged.overwritten)))
            self._report(OverwrittenEdit(new.id, old, merged.overwritten), old, fields)
        if languages := set(new.outdated_translations).difference(old.outdated_translations):
            self.warnings.append(warnings.outdated_translation(new, sorted(languages)))
        return merged

    def _report(self, edit: OverwrittenEdit, entry: Entry, fields: list[str]) -> None:
        self._overwritten.append(edit)
        self.overwrites[edit.entry_id] = fields
        self.warnings.append(warnings.overwritten_edit(entry, fields, is_removed=edit.is_removed))

    def _settings(self, language: str | None, *, is_main: bool) -> KbSettings:
        """A language that the import brings in joins `languages`, so that the default encoder can read it."""
        settings, patch, reading = self._live.head.settings, dict(self._options.settings), self._reading
        if language and is_main:
            patch["language"] = language
        brought = {language} if language else set()
        for before, after in self.changes.values():
            brought.update(after.translations.keys() - (before.translations if before else ()) if after else ())
        if brought := brought - {patch.get("language", settings.language), *settings.languages}:
            patch.setdefault("languages", (*settings.languages, *sorted(brought)))
        settings = patched(settings, patch)
        # Most formats cannot hold synonyms, so a file that has none leaves the stored ones. So does a named source.
        is_whole = self._options.mode == "replace" and self._options.source == DEFAULT_SOURCE
        if is_whole and reading.synonyms and not self.translated_into:
            settings = settings.model_copy(update={"synonyms": ()})
        return settings.with_synonyms(reading.synonyms)
