"""One revision of a knowledge base in memory, and the head that an edit leads to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from faqmatch.entries import Entry
from faqmatch.errors import FaqmatchError, UnavailableError
from faqmatch.kb_settings import KbSettings
from faqmatch.snapshot.entry_table import Changes, Entries
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.kbs import Action, Head
from faqmatch.store.origins import Origins, OverwrittenEdit
from faqmatch.text import question_key

# Up to this many texts, every write builds a new base segment, so results depend on the content alone.
REBUILT_UP_TO = 5_000
# A write that would leave more changed texts than this in the delta builds a new base segment itself.
_LARGEST_DELTA = 5_000


@dataclass(frozen=True)
class Edit:
    """What one write changes. An entry of None is removed."""

    action: Action
    changes: Changes = field(default_factory=dict)
    settings: KbSettings | None = None
    seed: str | None = None
    confirms_threshold: bool = False
    origins: Origins = field(default_factory=dict)
    overwritten: list[OverwrittenEdit] = field(default_factory=list)


@dataclass(frozen=True)
class KbState:
    """`entries` includes the disabled ones. A KB whose model cannot be loaded has a `failure`, and can be edited."""

    head: Head
    entries: Entries = field(default_factory=Entries)
    built: Snapshot | None = None
    failure: FaqmatchError | None = None

    @property
    def snapshot(self) -> Snapshot:
        if self.built is None:
            cause, remedy = (self.failure.cause, self.failure.remedy) if self.failure else ("", "Try again shortly.")
            raise UnavailableError(f"The knowledge base {self.head.name!r} is not loaded. {cause}".strip(), remedy)
        return self.built

    @cached_property
    def sorted_ids(self) -> list[str]:
        return list(self.entries)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """A place for what is slow to work out, and depends on this revision alone."""
        return {}

    def owners_of(self, questions: Iterable[str]) -> Iterator[tuple[str, Entry]]:
        """Each enabled entry that stores one of the questions, with that question.

        During a write that another replica has overtaken, the snapshot is older than the entries, so it only suggests.
        """
        asked, ids = {question_key(one): one for one in questions}, set(() if self.built else self.entries)
        if snapshot := self.built:
            suggested = (snapshot.owner_id(row) for one in asked.values() for row in snapshot.rows_asking(one))
            ids = {*suggested, *snapshot.entries.changes, *self.entries.changes}
        for entry in filter(None, map(self.entries.get, sorted(ids))):
            translated = (text for one in entry.translations.values() for text in one.questions)
            keys = map(question_key, (*entry.questions, *translated)) if entry.enabled else ()
            yield from ((asked[key], entry) for key in keys if key in asked)

    def head_after(self, edit: Edit) -> Head:
        """An edit that changes nothing makes no revision."""
        settings, seed = edit.settings or self.head.settings, edit.seed or self.head.seed
        is_checked = edit.confirms_threshold or settings.threshold != self.head.settings.threshold
        head = replace(self.head, seed=seed, has_old_threshold=self.head.has_old_threshold and not is_checked)
        if self.head.revision and not edit.changes and settings == self.head.settings:
            return head
        revision = self.head.revision + 1
        keeps_base = self.has_base_for(settings) and not self._needs_new_base(edit.changes)
        checkpoint = self.head.checkpoint if keeps_base else revision
        return replace(head, revision=revision, checkpoint=checkpoint, settings=settings)

    def has_base_for(self, settings: KbSettings) -> bool:
        return self.built is not None and base_settings(settings) == base_settings(self.built.settings)

    def _needs_new_base(self, changes: Changes) -> bool:
        after = self.entries.changed(changes)
        is_small = after.text_count <= REBUILT_UP_TO
        is_due = is_small or after.changed_text_count > _LARGEST_DELTA
        return bool(changes) and (is_due or any(map(self._hides_a_base_question, filter(None, changes.values()))))

    def _hides_a_base_question(self, entry: Entry) -> bool:
        """The base segment corrects spelling to the words of such a question, and `explain` would show them."""
        old = self.entries.table.get(entry.id) if entry.learned else None
        return old is not None and not set(old.questions).difference(old.learned).isdisjoint(entry.learned)


def base_settings(settings: KbSettings) -> tuple[object, ...]:
    """The settings that a base segment depends on. The others can change with no rebuild."""
    return settings.language, settings.is_english, settings.encoder_name, settings.soft_cardinality
