"""One revision of one knowledge base, prepared for matching.

A large base segment holds the entries as they were at a checkpoint, and a small delta holds those that have changed
since. The delta's slots and rows are numbered after the base's, and the methods here hide the boundary.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from faqmatch.arrays import Floats, Hashes, Ints, Mask, hashes
from faqmatch.entries import Entry
from faqmatch.kb_settings import KbSettings
from faqmatch.language.passages import Passage
from faqmatch.language.synonyms import Thesaurus
from faqmatch.language.words import Analyser, analyser_for
from faqmatch.snapshot.entry_table import Changes, Entries
from faqmatch.snapshot.models import Models
from faqmatch.snapshot.passages import PassageComparison
from faqmatch.snapshot.segment import Base, Phrasing, Segment, Statistics, VectorSource
from faqmatch.snapshot.variants import Choice, Variants
from faqmatch.soft_cardinality.lexicon import Comparison, QueryTerms
from faqmatch.soft_cardinality.measures import MEASURES
from faqmatch.text import question_key
from faqmatch.weights import Weights, weights_for
from faqmatch_index.models import Vector

_Array = TypeVar("_Array", bound=NDArray[Any])


@dataclass(frozen=True)
class Selection:
    """The entries that a search may find. With a `choice`, they also get the phrasings of their other variants."""

    segments: Sequence[Segment]
    slots: Mask
    choice: Choice | None = None

    @cached_property
    def rows(self) -> list[Mask | None]:
        """For each segment, its allowed rows, or None if all are."""
        if not self.choice:
            parts = zip(self.segments, np.split(self.slots, [self.segments[0].slot_count]), strict=False)
            return [None if allowed.all() else allowed[segment.owners] for segment, allowed in parts]
        firsts = zip(self.segments, (0, self.segments[0].slot_count), strict=False)
        owners = np.concatenate([segment.owners + first for segment, first in firsts])
        rows, lent = self.slots[owners], self.choice.lent_rows
        rows[lent] |= self.slots[self.choice.heirs[owners[lent]]]
        # The winner holds such a question itself, so it would tie with the loser, or count twice.
        rows[self.choice.lost_rows] &= ~self.slots[self.choice.takers]
        masks = np.split(rows, [len(segment.owners) for segment in self.segments[:-1]])
        return [None if mask.all() else mask for mask in masks]

    def answering(self, owners: Ints) -> Ints:
        """The selected entries that the phrasings of these slots count for."""
        return np.where(self.slots[owners], owners, self.choice.heirs[owners]) if self.choice else owners

    @cached_property
    def passages(self) -> list[Mask | None]:
        """For each segment, its allowed passages, or None if all are."""
        parts = zip(self.segments, np.split(self.slots, [self.segments[0].slot_count]), strict=False)
        return [None if allowed.all() else allowed[segment.passages.owners] for segment, allowed in parts]

    def including(self, slots: Sequence[int] | Ints, *, allowed: bool = True) -> Self:
        changed = self.slots.copy()
        changed[slots] = allowed
        return type(self)(self.segments, changed, self.choice)

    def only(self, slots: Sequence[int]) -> Self:
        return type(self)(self.segments, np.zeros_like(self.slots), self.choice).including(slots)

    def without(self, slots: Sequence[int] | Ints) -> Self:
        return self.including(slots, allowed=False)


@dataclass(frozen=True)
class Snapshot:
    """It is immutable, so that any number of threads may match in it while the next revision is made."""

    settings: KbSettings
    models: Models
    weights: Weights
    thesaurus: Thesaurus
    base: Base
    entries: Entries
    delta: Segment | None = None
    english_delta: Segment | None = None
    kb: str = "default"
    revision: int = 0

    @classmethod
    def build(cls, entries: Iterable[Entry], settings: KbSettings, models: Models, vectors: VectorSource) -> Self:
        return cls.of(Base.of(entries, settings, models, vectors), settings, models)

    @classmethod
    def of(cls, base: Base, settings: KbSettings, models: Models) -> Self:
        weights = weights_for(models.encoder)
        return cls(settings, models, weights, _thesaurus(settings), base, Entries(base.segment.stored))

    def with_settings(self, settings: KbSettings) -> Self:
        """They must be settings that need no new base segment."""
        thesaurus = self.thesaurus if settings.synonyms == self.settings.synonyms else _thesaurus(settings)
        return replace(self, settings=settings, thesaurus=thesaurus)

    def amended(self, changes: Changes, vectors: VectorSource) -> Self:
        """The delta is built anew from the net changes, so the edits that led to them leave no trace in a result."""
        if not changes:
            return self
        entries = self.entries.changed(changes)
        delta, english_delta = (
            one.base.delta(entries.added, one.settings, one.models.encoder, vectors) if one and entries.added else None
            for one in (self, self.english)
        )
        return replace(self, entries=entries, delta=delta, english_delta=english_delta)

    @cached_property
    def english(self) -> Self | None:
        """The knowledge base as it would be without its other languages. Its entries have the same slots."""
        settings, models, base = self.settings.english, self.models.english, self.base.english
        if not (settings and models and base):
            return None
        weights = weights_for(models.encoder)
        return replace(self, settings=settings, models=models, weights=weights, base=base, delta=self.english_delta)

    @property
    def analyser(self) -> Analyser:
        return analyser_for(self.settings.language)

    @property
    def statistics(self) -> Statistics:
        return self.base.statistics

    @property
    def is_calibrated(self) -> bool:
        return self.settings.ranker == "blend" and self.weights.fitted

    @cached_property
    def segments(self) -> list[Segment]:
        return [self.base.segment, self.delta] if self.delta else [self.base.segment]

    @cached_property
    def enabled(self) -> Selection:
        """Every enabled entry, which leaves out the base's versions of those that have changed."""
        replaced = self.base.segment.shown.positions.first(hashes(self.entries.changes))
        everything = np.ones(sum(segment.slot_count for segment in self.segments), dtype=bool)
        return Selection(self.segments, everything).without(replaced[replaced >= 0])

    @cached_property
    def standalone(self) -> Selection:
        """The enabled entries that need no context."""
        is_context_only = np.concatenate([segment.is_context_only for segment in self.segments])
        return Selection(self.segments, self.enabled.slots & ~is_context_only)

    @cached_property
    def has_counter_examples(self) -> bool:
        return any(len(segment.counter_examples) for segment in self.segments)

    @cached_property
    def entry_count(self) -> int:
        """The number of enabled entries."""
        return int(np.count_nonzero(self.enabled.slots))

    @cached_property
    def metadata_keys(self) -> set[str]:
        return {key for segment in self.segments for key in segment.metadata_keys}

    def has_metadata_key(self, key: str) -> bool:
        """Unlike `metadata_keys`, this knows the private ones too."""
        return key in self.metadata_keys or any(segment.tags.get(key) is not None for segment in self.segments)

    def has_metadata_value(self, key: str, value: str) -> bool:
        parts = zip(self.segments, (0, self._base_slots), strict=False)
        return any(self.enabled.slots[segment.having(key, value) + first].any() for segment, first in parts)

    @cached_property
    def variants(self) -> Variants | None:
        return Variants.of(self.segments, self.enabled.slots)

    @cached_property
    def audiences(self) -> dict[object, Any]:
        """A place for matching to keep what it has worked out for a set of filters."""
        return {}

    @cached_property
    def dates(self) -> list[float]:
        """The times at which an entry begins or ceases to be valid, in order."""
        times = np.concatenate([segment.periods[np.isfinite(segment.periods)] for segment in self.segments])
        dates: list[float] = np.unique(times).tolist()
        return dates

    def valid_at(self, now: float) -> Mask:
        return np.concatenate([(one.periods[:, 0] <= now) & (now < one.periods[:, 1]) for one in self.segments])

    def filtered(self, selection: Selection, filters: Mapping[str, Sequence[str]], include_untagged: bool) -> Selection:
        passing = np.concatenate([segment.passing(filters, include_untagged) for segment in self.segments])
        return Selection(self.segments, selection.slots & passing)

    def with_any_tag(self, selection: Selection, tags: Sequence[tuple[str, str]]) -> Selection:
        having = np.concatenate([segment.having_any(tags) for segment in self.segments])
        return Selection(self.segments, selection.slots & having)

    def nearest(self, vector: Vector, count: int, selection: Selection | None = None) -> Ints:
        """Up to `count` rows of the selected entries, nearest first."""
        allowed = (selection or self.enabled).rows
        cosines, rows = self.base.segment.index.nearest(vector, count, allowed[0])
        if not self.delta:
            return rows
        more_cosines, more_rows = self.delta.index.nearest(vector, count, allowed[1])
        best = np.argsort(-np.concatenate([cosines, more_cosines]), kind="stable")[:count]
        return np.concatenate([rows, more_rows + self._base_rows])[best]

    def rival_cosines(self, rows: Ints, count: int) -> Floats:
        """For each row, the highest cosine among its `count` neighbours in each segment that have another answer."""
        vectors, answers, best = self.vectors(rows), self.answer_hashes(self.owners(rows)), np.full(len(rows), -1.0)
        for segment in (segment for segment in self.segments if segment.slot_count):
            cosines, found = segment.index.nearest_to_each(vectors, count)
            is_rival = (found >= 0) & (segment.answer_hashes[segment.owners[found]] != answers[:, None])
            best = np.maximum(best, cosines.max(axis=1, where=is_rival, initial=-1))
        return best

    def rows_asking(self, message: str, selection: Selection | None = None) -> list[int]:
        """The rows that store this very question, but for its case, spacing and punctuation."""
        key = question_key(message)
        return self._selected([segment.question_keys.all_of(key) for segment in self.segments], selection)

    def rows_with_rare_terms(self, terms: QueryTerms, most_rows: int, selection: Selection) -> list[list[int]]:
        """For each term of the query that is in at most `most_rows` phrasings, the selected ones of those."""
        postings = zip(*(segment.lexicon.texts_with(terms) for segment in self.segments), strict=True)
        return [self._selected(rows, selection) for rows in postings if 0 < sum(map(len, rows)) <= most_rows]

    def slots_with_passages(
        self, vector: Vector, count: int, terms: QueryTerms, most_passages: int, selection: Selection
    ) -> list[int]:
        """The owners of the `count` nearest passages, and of those with a term that at most `most_passages` hold."""
        slots: list[int] = []
        for segment, allowed, first in zip(self.segments, selection.passages, (0, self._base_slots), strict=False):
            if len(segment.passages.texts):
                rare = [one for one in segment.passages.holding(terms.hashes) if 0 < len(one) <= most_passages]
                numbers = np.concatenate([segment.passages.index.nearest(vector, count, allowed)[1], *rare[:count]])
                slots += (segment.passages.owners[numbers] + first).tolist()
        return [slot for slot in dict.fromkeys(slots) if selection.slots[slot]]

    def has_term(self, term: str) -> bool:
        """Whether a question or an answer holds this stem."""
        if self.statistics.corpus.stems.get(term) is not None:
            return True
        if any(segment.passages.stems.get(term) is not None for segment in self.segments):
            return True
        return self.delta is not None and self.delta.lexicon.vocabulary.terms.get(term) is not None

    def slot_of(self, entry_id: str) -> int | None:
        """None for an entry that is disabled or does not exist."""
        if entry_id not in self.entries.changes:
            return self.base.segment.shown.positions.get(entry_id)
        slot = self.delta.shown.positions.get(entry_id) if self.delta else None
        return None if slot is None else slot + self._base_slots

    def rows_of(self, entry_id: str) -> range:
        return range(0) if (slot := self.slot_of(entry_id)) is None else self.rows_at(slot)

    def rows_at(self, slot: int) -> range:
        segment, own = self._at_slot(slot)
        start, end = segment.row_bounds[own : own + 2] + (self._base_rows if segment is self.delta else 0)
        return range(start, end)

    def entry_id(self, slot: int) -> str:
        segment, own = self._at_slot(slot)
        return segment.shown.ids[own]

    def owner_id(self, row: int) -> str:
        """The id of the entry that a row belongs to."""
        segment, own = self._at_row(row)
        return segment.shown.ids[segment.owners.item(own)]

    def shown(self, slot: int) -> Entry:
        """What a customer may see of an entry. It has one question in each language."""
        segment, own = self._at_slot(slot)
        return segment.shown.cached_at(own)

    def counter_examples(self, slot: int) -> Floats:
        segment, own = self._at_slot(slot)
        return segment.counter_examples[segment.counter_bounds.item(own) : segment.counter_bounds.item(own + 1)]

    def passage_count(self, slot: int) -> int:
        segment, own = self._at_slot(slot)
        return int(segment.passages.bounds[own + 1] - segment.passages.bounds[own])

    def passage(self, slot: int, number: int) -> Passage:
        segment, own = self._at_slot(slot)
        return segment.passages.at(segment.passages.bounds.item(own) + number)

    def phrasing(self, row: int) -> Phrasing:
        segment, own = self._at_row(row)
        return segment.phrasing(own)

    def question(self, row: int) -> str:
        """A phrasing's text. It may be a learned or generated one, which customers must not see."""
        segment, own = self._at_row(row)
        return segment.questions[own]

    def owners(self, rows: Ints) -> Ints:
        """The slot of each row."""
        slots = self._by_row(rows, lambda segment, own: segment.owners[own])
        return slots + self._base_slots * (rows >= self._base_rows) if self.delta else slots

    def vectors(self, rows: Ints) -> Vector:
        return self._by_row(rows, lambda segment, own: segment.index.take(own))

    def lengths(self, rows: Ints) -> Vector:
        return self._by_row(rows, lambda segment, own: segment.geometry.lengths[own])

    def compare(self, terms: QueryTerms, rows: Ints) -> Comparison:
        """The soft-cardinality scores of these rows."""
        both = self._by_row(rows, lambda segment, own: np.hstack(segment.lexicon.compare(terms, own)))
        return Comparison(both[:, : len(MEASURES)], both[:, len(MEASURES) :])

    def answer_hashes(self, slots: Ints) -> Hashes:
        """They are equal for entries with the same answer."""
        return self._by_slot(slots, lambda segment, own: segment.answer_hashes[own])

    def phrasing_counts(self, slots: Ints) -> Ints:
        return self._by_slot(slots, lambda segment, own: segment.row_bounds[own + 1] - segment.row_bounds[own])

    def tightness(self, slots: Ints) -> Vector:
        return self._by_slot(slots, lambda segment, own: segment.geometry.tightness[own])

    def generated_counts(self, slots: Ints) -> Ints:
        return self._by_slot(slots, lambda segment, own: segment.generated_counts[own])

    def near_miss_cosines(self, slots: Ints, vector: Vector) -> Floats:
        return self._by_slot(slots, lambda segment, own: segment.near_miss_cosines(own, vector))

    def centroids(self, slots: Ints) -> Vector:
        return self._by_slot(slots, Segment.centroids)

    def compare_passages(self, slots: Ints, vector: Vector, terms: QueryTerms) -> PassageComparison:
        if not self.delta or (slots < self._base_slots).all():
            return self.base.segment.passages.compare(slots, vector, terms.hashes)
        # Each run of entries from one segment is compared at once, which keeps the order of the entries.
        runs = np.split(slots, np.flatnonzero(np.diff(slots >= self._base_slots)) + 1)
        located = ((run, *self._at_slot(int(run[0]))) for run in runs)
        parts = [segment.passages.compare(run - run[0] + own, vector, terms.hashes) for run, segment, own in located]
        return PassageComparison(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _base_rows(self) -> int:
        return len(self.base.segment.owners)

    @cached_property
    def _base_slots(self) -> int:
        return self.base.segment.slot_count

    def _at_row(self, row: int) -> tuple[Segment, int]:
        return (self.segments[0], row) if row < self._base_rows else (self.segments[1], row - self._base_rows)

    def _at_slot(self, slot: int) -> tuple[Segment, int]:
        return (self.segments[0], slot) if slot < self._base_slots else (self.segments[1], slot - self._base_slots)

    def _by_row(self, rows: Ints, read: Callable[[Segment, Ints], _Array]) -> _Array:
        return self._gathered(rows, self._base_rows, read)

    def _by_slot(self, slots: Ints, read: Callable[[Segment, Ints], _Array]) -> _Array:
        return self._gathered(slots, self._base_slots, read)

    def _gathered(self, numbers: Ints, boundary: int, read: Callable[[Segment, Ints], _Array]) -> _Array:
        """Read each number from its own segment, and keep their order."""
        if not self.delta or not (in_delta := numbers >= boundary).any():
            return read(self.base.segment, numbers)
        parts = read(self.base.segment, numbers[~in_delta]), read(self.delta, numbers[in_delta] - boundary)
        gathered: Any = np.concatenate(parts)[in_delta.argsort(kind="stable").argsort()]
        return gathered  # type: ignore[no-any-return]

    def _selected(self, rows_by_segment: Sequence[Ints], selection: Selection | None) -> list[int]:
        parts = zip(rows_by_segment, (selection or self.enabled).rows, (0, self._base_rows), strict=False)
        return [
            row + first for rows, mask, first in parts for row in (rows if mask is None else rows[mask[rows]]).tolist()
        ]


def _thesaurus(settings: KbSettings) -> Thesaurus:
    return Thesaurus(settings.synonyms, analyser_for(settings.language).stop_words)
