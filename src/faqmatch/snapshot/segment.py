"""A set of entries as arrays, and the statistics of a whole knowledge base that those arrays are computed under.

An enabled entry has a slot, and each of its phrasings has a row. Slots follow the order of the ids.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Floats, Hashes, HashIndex, Ints, Mask, StringArray, bounds_of, hashes, positions_in
from faqmatch.entries import Entry, Generated, Translation
from faqmatch.kb_settings import KbSettings
from faqmatch.language.spelling import Dictionary
from faqmatch.language.words import Analyser, analyser_for
from faqmatch.snapshot.entry_table import EntryTable
from faqmatch.snapshot.geometry import Geometry, Metric
from faqmatch.snapshot.models import Models
from faqmatch.snapshot.passages import AnswerTexts, Passages
from faqmatch.soft_cardinality.corpus import Corpus
from faqmatch.soft_cardinality.lexicon import Lexicon
from faqmatch.text import question_key
from faqmatch.variants import audience_of, folded, values_in
from faqmatch_index.models import Encoder, StoredVectors, Vector
from faqmatch_index.neighbours import VectorIndex

VectorSource = Callable[[Encoder, Sequence[str]], StoredVectors]

# The rest of a long answer would cost much of an import's time and add little to the word statistics.
_ANSWER_CHARS_COUNTED = 2_000


class Phrasing(NamedTuple):
    text: str
    language: str  # It is empty for the knowledge base's own language.
    is_learned: bool = False
    is_generated: bool = False

    @property
    def is_hidden(self) -> bool:
        """Customers see only what the knowledge base's owners wrote."""
        return self.is_learned or self.is_generated


@dataclass(frozen=True)
class Statistics:
    """What is counted over all entries. Edits leave it as it is until the base segment is built again."""

    corpus: Corpus
    metric: Metric


@dataclass(frozen=True)
class Segment:
    stored: EntryTable  # Every entry, whole, and the disabled ones too.
    shown: EntryTable  # By slot, what a customer may see of each enabled entry.
    answer_hashes: Hashes
    is_context_only: Mask
    tags: HashIndex
    metadata_keys: StringArray  # These are the public ones.
    periods: Floats  # By slot, the start and the end of the entry's validity.
    audiences: Hashes  # By slot. They are equal for entries that are no variants of one another.
    tag_bounds: Ints  # By slot, where the keys that variants differ by begin in the next two.
    tag_keys: Hashes
    tag_values: Hashes  # Each is of a key with all its values.
    row_bounds: Ints
    owners: Ints
    questions: StringArray
    languages: StringArray
    is_learned: Mask
    is_generated: Mask
    is_original: Mask  # Whether the owners wrote the phrasing, in the knowledge base's own language.
    is_title: Mask  # Whether it is its entry's first question.
    generated_counts: Ints  # By slot.
    question_keys: HashIndex
    index: VectorIndex
    geometry: Geometry
    lexicon: Lexicon
    dictionary: Dictionary
    passages: Passages
    counter_bounds: Ints
    counter_examples: StoredVectors
    near_miss_bounds: Ints
    near_misses: StoredVectors

    @cached_property
    def slot_count(self) -> int:
        return len(self.answer_hashes)

    def phrasing(self, row: int) -> Phrasing:
        return Phrasing(
            self.questions[row], self.languages[row], self.is_learned.item(row), self.is_generated.item(row)
        )

    def centroids(self, slots: Ints) -> Vector:
        numbers = self.geometry.centroid_numbers[slots]
        if (is_stored := numbers >= 0).all():
            return self.geometry.centroids[numbers].astype(np.float32)
        rows = self.row_bounds[slots]
        centroids: Vector = self.index.take(rows) / self.geometry.lengths[rows, None]
        centroids[is_stored] = self.geometry.centroids[numbers[is_stored]]
        return centroids

    def near_miss_cosines(self, slots: Ints, vector: Vector) -> Floats:
        """For each slot, the cosine of its nearest near miss, or -1 if it has none."""
        cosines = np.full(len(slots), -1.0)
        if len(self.near_misses):
            numbers, counts = positions_in(self.near_miss_bounds, slots)
            np.maximum.at(
                cosines, np.arange(len(slots)).repeat(counts), self.near_misses[numbers].astype(np.float32) @ vector
            )
        return cosines

    def passing(self, filters: Mapping[str, Sequence[str]], include_untagged: bool) -> Mask:
        """Which slots have, for every key, one of its values."""
        passing = np.ones(self.slot_count, dtype=bool)
        for key, values in filters.items():
            fits = np.full(self.slot_count, include_untagged)
            if include_untagged:
                fits[self.tags.all(hashes([key]))] = False
            fits[self.tags.all(hashes(_tag(key, folded(value)) for value in set(values)))] = True
            passing &= fits
            if not passing.any():
                break
        return passing

    def having(self, key: str, value: str) -> Ints:
        return self.tags.all_of(_tag(key, folded(value)))

    def having_any(self, pairs: Iterable[tuple[str, str]]) -> Mask:
        """Which slots have one of these keys with its value, in upper or lower case."""
        having = np.zeros(self.slot_count, dtype=bool)
        having[self.tags.all(hashes(_caseless_tag(*pair) for pair in pairs))] = True
        return having


@dataclass(frozen=True)
class Base:
    """All entries of one revision, with their statistics. This is what is saved and memory-mapped."""

    statistics: Statistics
    segment: Segment
    is_translated: bool  # Whether the questions of translations are among the phrasings.
    english: "Base | None"  # This holds the same entries for `KbSettings.english`.

    @classmethod
    def of(
        cls,
        entries: Iterable[Entry],
        settings: KbSettings,
        models: Models,
        vectors: VectorSource,
        *,
        is_translated: bool = True,
    ) -> Self:
        analyser, draft = analyser_for(settings.language), _Draft(entries, is_translated)
        encoded = draft.encode(models.encoder, vectors)
        answers = dict.fromkeys(entry.answer[:_ANSWER_CHARS_COUNTED] for entry in draft.enabled)
        corpus = Corpus.of(draft.questions, answers, analyser, settings.soft_cardinality)
        statistics = Statistics(corpus, Metric.of(encoded.phrasings, draft.row_bounds))
        english = None
        if settings.english and models.english:
            english = cls.of(draft.entries, settings.english, models.english, vectors, is_translated=False)
        return cls(statistics, draft.segment(encoded, analyser, statistics), is_translated, english)

    def delta(self, entries: Iterable[Entry], settings: KbSettings, encoder: Encoder, vectors: VectorSource) -> Segment:
        """A segment under this base's statistics."""
        draft = _Draft(entries, self.is_translated)
        return draft.segment(draft.encode(encoder, vectors), analyser_for(settings.language), self.statistics)


class _Encoded(NamedTuple):
    phrasings: StoredVectors
    answers: StoredVectors
    counter_examples: StoredVectors
    near_misses: StoredVectors


class _Draft:
    """The texts of some entries, in the order that their segment will have."""

    def __init__(self, entries: Iterable[Entry], is_translated: bool) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.id)
        self.enabled = [entry for entry in self.entries if entry.enabled]
        phrasings = [_phrasings_of(entry, is_translated) for entry in self.enabled]
        self.phrasings = [one for own in phrasings for one in own]
        self.questions = [one.text for one in self.phrasings]
        self.row_bounds = bounds_of(map(len, phrasings))
        self.answers = AnswerTexts.of(self.enabled)

    def encode(self, encoder: Encoder, vectors: VectorSource) -> _Encoded:
        groups = [
            self.questions,
            self.answers.to_encode(),
            [text for entry in self.enabled for text in entry.counter_examples],
            [text for entry in self.enabled for text in entry.generated.near_misses],
        ]
        encoded = vectors(encoder, [text for group in groups for text in group])
        phrasings, answers, counter_examples, near_misses = np.split(encoded, bounds_of(map(len, groups))[1:-1])
        # A view would keep all the vectors in memory, so the few that the segment keeps as they are get a copy.
        return _Encoded(phrasings, answers, counter_examples.copy(), near_misses.copy())

    def segment(self, encoded: _Encoded, analyser: Analyser, statistics: Statistics) -> Segment:
        entries, phrasings = self.enabled, self.phrasings
        tags = [(tag, slot) for slot, entry in enumerate(entries) for tag in _tags_of(entry)]
        # A correction can be seen in `explain`, so it must never be a word that only a customer wrote.
        spelt = (one.text for one in phrasings if not one.is_hidden)
        written = [row for row, one in enumerate(phrasings) if not one.is_generated]
        audiences = [
            sorted(f"{key}\0{sorted(values)}" for key, values in audience_of(one.tags).items()) for one in entries
        ]
        periods, titles = [entry.period for entry in entries], [entry.title for entry in entries]
        owners = np.arange(len(entries), dtype=np.int32).repeat(np.diff(self.row_bounds))
        return Segment(
            stored=EntryTable.of(self.entries),
            shown=EntryTable.of(map(_shown, entries)),
            answer_hashes=hashes(entry.answer.strip() for entry in entries),
            is_context_only=np.array([entry.context_only for entry in entries], dtype=bool),
            tags=HashIndex.of((tag for tag, _ in tags), [slot for _, slot in tags]),
            metadata_keys=StringArray.of(sorted({key for entry in entries for key in entry.metadata})),
            periods=np.array(periods, dtype=float).reshape(-1, 2),
            audiences=hashes(map(repr, zip(audiences, periods, strict=True))),
            tag_bounds=bounds_of(map(len, audiences)),
            tag_keys=hashes(tag.partition("\0")[0].casefold() for own in audiences for tag in own),
            tag_values=hashes(tag for own in audiences for tag in own),
            row_bounds=self.row_bounds,
            owners=owners,
            questions=StringArray.of(one.text for one in phrasings),
            languages=StringArray.of(one.language for one in phrasings),
            is_learned=np.array([one.is_learned for one in phrasings], dtype=bool),
            is_generated=np.array([one.is_generated for one in phrasings], dtype=bool),
            is_original=np.array([not (one.is_hidden or one.language) for one in phrasings], dtype=bool),
            is_title=np.array([one.text == titles[at] for one, at in zip(phrasings, owners, strict=True)], dtype=bool),
            generated_counts=np.array([len(entry.generated.questions) for entry in entries], dtype=np.int32),
            question_keys=HashIndex.of((question_key(phrasings[row].text) for row in written), written),
            index=VectorIndex.of(encoded.phrasings),
            geometry=Geometry.of(encoded.phrasings, self.row_bounds, statistics.metric),
            lexicon=Lexicon.of(self.questions, analyser, statistics.corpus),
            dictionary=Dictionary.of(spelt),
            passages=Passages.of(self.answers, encoded.answers, analyser),
            counter_bounds=bounds_of(len(entry.counter_examples) for entry in entries),
            counter_examples=encoded.counter_examples,
            near_miss_bounds=bounds_of(len(entry.generated.near_misses) for entry in entries),
            near_misses=encoded.near_misses,
        )


def _phrasings_of(entry: Entry, is_translated: bool) -> list[Phrasing]:
    """In sorted order, so that the order of an entry's questions changes no result."""
    learned, translations = set(entry.learned), entry.translations if is_translated else {}
    phrasings = [
        *(Phrasing(text, "", is_generated=True) for text in entry.generated.questions),
        *(Phrasing(text, code) for code, one in sorted(translations.items()) for text in one.questions),
        *(Phrasing(text, "", text in learned) for text in entry.questions),
    ]
    return sorted({phrasing.text: phrasing for phrasing in phrasings}.values())


def _shown(entry: Entry) -> Entry:
    """The entry with one question in each language, so that reading it costs the same however many it has."""
    translations = {
        code: Translation(one.questions[:1], one.answer)
        for code, one in entry.translations.items()
        if code not in entry.outdated_translations
    }
    return replace(
        entry,
        questions=(entry.title,),
        learned=(),
        counter_examples=(),
        translations=translations,
        private_metadata={},
        generated=Generated(),
    )


def _tags_of(entry: Entry) -> list[str]:
    """Each key that has a value, alone and with each of its values."""
    pairs = [(key, value) for key, values in entry.tags.items() for value in values_in(values)]
    return [tag for key, value in pairs for tag in (key, _tag(key, value), _caseless_tag(key, value))]


def _tag(key: str, value: str) -> str:
    return f"{key}\0{value}"  # No text holds a NUL, so two different pairs never give one tag.


def _caseless_tag(key: str, value: str) -> str:
    return f"\0{_tag(key.casefold(), folded(value))}"
