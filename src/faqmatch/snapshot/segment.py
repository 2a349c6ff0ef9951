"""A set of entries as arrays, and the statistics of a whole knowledge base that those arrays are computed under.

An enabled entry has a slot, and each of its phrasings has a row. Slots follow the order of the ids.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Hashes, HashIndex, Ints, Mask, StringArray, bounds_of, hashes
from faqmatch.entries import Entry, Translation
from faqmatch.kb_settings import KbSettings
from faqmatch.language.spelling import Dictionary
from faqmatch.language.words import Analyser, analyser_for
from faqmatch.snapshot.entry_table import EntryTable
from faqmatch.snapshot.geometry import Geometry, Metric
from faqmatch.snapshot.passages import AnswerTexts, Passages
from faqmatch.soft_cardinality.corpus import Corpus
from faqmatch.soft_cardinality.lexicon import Lexicon
from faqmatch.text import question_key
from faqmatch_index.models import StoredVectors, Vector
from faqmatch_index.neighbours import VectorIndex

VectorSource = Callable[[Sequence[str]], StoredVectors]

# The rest of a long answer would cost much of an import's time and add little to the word statistics.
_ANSWER_CHARS_COUNTED = 2_000


class Phrasing(NamedTuple):
    text: str
    language: str  # It is empty for the knowledge base's own language.
    is_learned: bool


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
    row_bounds: Ints
    owners: Ints
    questions: StringArray
    languages: StringArray
    is_learned: Mask
    question_keys: HashIndex
    index: VectorIndex
    geometry: Geometry
    lexicon: Lexicon
    dictionary: Dictionary
    passages: Passages
    counter_bounds: Ints
    counter_examples: StoredVectors

    @cached_property
    def slot_count(self) -> int:
        return len(self.answer_hashes)

    def phrasing(self, row: int) -> Phrasing:
        return Phrasing(self.questions[row], self.languages[row], self.is_learned.item(row))

    def centroids(self, slots: Ints) -> Vector:
        numbers = self.geometry.centroid_numbers[slots]
        if (is_stored := numbers >= 0).all():
            return self.geometry.centroids[numbers].astype(np.float32)
        rows = self.row_bounds[slots]
        centroids: Vector = self.index.take(rows) / self.geometry.lengths[rows, None]
        centroids[is_stored] = self.geometry.centroids[numbers[is_stored]]
        return centroids

    def passing(self, filters: Mapping[str, Sequence[str]], include_untagged: bool) -> Mask:
        """Which slots have, for every key, one of its values."""
        passing = np.ones(self.slot_count, dtype=bool)
        for key, values in filters.items():
            fits = np.full(self.slot_count, include_untagged)
            if include_untagged:
                fits[self.tags.all(hashes([key]))] = False
            fits[self.tags.all(hashes(_tag(key, value) for value in set(values)))] = True
            passing &= fits
            if not passing.any():
                break
        return passing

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

    @classmethod
    def of(cls, entries: Iterable[Entry], settings: KbSettings, vectors: VectorSource) -> Self:
        analyser, draft = analyser_for(settings.language), _Draft(entries)
        encoded = draft.encode(vectors)
        answers = dict.fromkeys(entry.answer[:_ANSWER_CHARS_COUNTED] for entry in draft.enabled)
        corpus = Corpus.of(draft.questions, answers, analyser, settings.soft_cardinality)
        statistics = Statistics(corpus, Metric.of(encoded.phrasings, draft.row_bounds))
        return cls(statistics, draft.segment(encoded, analyser, statistics))


def delta_of(entries: Iterable[Entry], analyser: Analyser, statistics: Statistics, vectors: VectorSource) -> Segment:
    """A segment under the statistics of a base."""
    draft = _Draft(entries)
    return draft.segment(draft.encode(vectors), analyser, statistics)


class _Encoded(NamedTuple):
    phrasings: StoredVectors
    answers: StoredVectors
    counter_examples: StoredVectors


class _Draft:
    """The texts of some entries, in the order that their segment will have."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.id)
        self.enabled = [entry for entry in self.entries if entry.enabled]
        phrasings = [_phrasings_of(entry) for entry in self.enabled]
        self.phrasings = [one for own in phrasings for one in own]
        self.questions = [one.text for one in self.phrasings]
        self.row_bounds = bounds_of(map(len, phrasings))
        self.answers = AnswerTexts.of(self.enabled)

    def encode(self, vectors: VectorSource) -> _Encoded:
        texts = self.answers.to_encode()
        encoded = vectors(self.questions + texts + [text for entry in self.enabled for text in entry.counter_examples])
        phrasings, answers, counter_examples = np.split(encoded, np.cumsum([len(self.questions), len(texts)]))
        # A view would keep all the vectors in memory, so the few that the segment keeps as they are get a copy.
        return _Encoded(phrasings, answers, counter_examples.copy())

    def segment(self, encoded: _Encoded, analyser: Analyser, statistics: Statistics) -> Segment:
        entries, phrasings = self.enabled, self.phrasings
        tags = [(tag, slot) for slot, entry in enumerate(entries) for tag in _tags_of(entry)]
        # A correction can be seen in `explain`, so it must never be a word that only a customer wrote.
        spelt = (one.text for one in phrasings if not one.is_learned)
        return Segment(
            stored=EntryTable.of(self.entries),
            shown=EntryTable.of(map(_shown, entries)),
            answer_hashes=hashes(entry.answer.strip() for entry in entries),
            is_context_only=np.array([entry.context_only for entry in entries], dtype=bool),
            tags=HashIndex.of((tag for tag, _ in tags), [slot for _, slot in tags]),
            metadata_keys=StringArray.of(sorted({key for entry in entries for key in entry.metadata})),
            row_bounds=self.row_bounds,
            owners=np.arange(len(entries), dtype=np.int32).repeat(np.diff(self.row_bounds)),
            questions=StringArray.of(one.text for one in phrasings),
            languages=StringArray.of(one.language for one in phrasings),
            is_learned=np.array([one.is_learned for one in phrasings], dtype=bool),
            question_keys=HashIndex.of(question_key(one.text) for one in phrasings),
            index=VectorIndex.of(encoded.phrasings),
            geometry=Geometry.of(encoded.phrasings, self.row_bounds, statistics.metric),
            lexicon=Lexicon.of(self.questions, analyser, statistics.corpus),
            dictionary=Dictionary.of(spelt),
            passages=Passages.of(self.answers, encoded.answers, analyser),
            counter_bounds=bounds_of(len(entry.counter_examples) for entry in entries),
            counter_examples=encoded.counter_examples,
        )


def _phrasings_of(entry: Entry) -> list[Phrasing]:
    """In sorted order, so that the order of an entry's questions changes no result."""
    learned = set(entry.learned)
    translated = {text: code for code, one in sorted(entry.translations.items()) for text in one.questions}
    languages = translated | dict.fromkeys(entry.questions, "")
    return [Phrasing(text, code, text in learned) for text, code in sorted(languages.items())]


def _shown(entry: Entry) -> Entry:
    """The entry with one question in each language, so that reading it costs the same however many it has."""
    translations = {
        code: Translation(one.questions[:1], one.answer)
        for code, one in entry.translations.items()
        if code not in entry.outdated_translations
    }
    return replace(
        entry, questions=(entry.title,), learned=(), counter_examples=(), translations=translations, private_metadata={}
    )


def _tags_of(entry: Entry) -> list[str]:
    """Each key that has a value, alone and with each of its values."""
    pairs = [(key, value) for key, values in entry.tags.items() for value in values]
    return [tag for key, value in pairs for tag in (key, _tag(key, value), _caseless_tag(key, value))]


def _tag(key: str, value: str) -> str:
    return f"{key}\0{value}"  # No text holds a NUL, so two different pairs never give one tag.


def _caseless_tag(key: str, value: str) -> str:
    return f"\0{_tag(key, value).casefold()}"
