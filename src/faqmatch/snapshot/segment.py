"""A set of entries as arrays, and the statistics of a whole knowledge base that those arrays are computed under.

An enabled entry has a slot, and each of its phrasings has a row. Slots follow the order of the ids.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Hashes, HashIndex, Ints, Mask, StringArray, bounds_of, hashes, positions_in
from faqmatch.entries import Entry, Translation
from faqmatch.kb_settings import KbSettings
from faqmatch.language.passages import passages_of
from faqmatch.language.spelling import Dictionary
from faqmatch.language.synonyms import Thesaurus
from faqmatch.language.words import Analyser, analyser_for
from faqmatch.snapshot.entry_table import EntryTable
from faqmatch.snapshot.geometry import Geometry, Metric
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
    synonym_uses: dict[str, int]


@dataclass(frozen=True)
class Segment:
    stored: EntryTable  # Every entry, whole, and the disabled ones too.
    shown: EntryTable  # By slot, what a customer may see of each enabled entry.
    answer_hashes: Hashes
    is_context_only: Mask
    tags: HashIndex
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
    passage_bounds: Ints
    passages: StringArray
    passage_index: VectorIndex
    counter_bounds: Ints
    counter_examples: StoredVectors

    @cached_property
    def slot_count(self) -> int:
        return len(self.answer_hashes)

    def phrasing(self, row: int) -> Phrasing:
        return Phrasing(self.questions[row], self.languages[row], self.is_learned.item(row))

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

    def passage_cosines(self, slots: Ints, query: Vector) -> tuple[Vector, Ints]:
        """The cosines of these entries' passages, end to end, and how many passages each entry has."""
        numbers, sizes = positions_in(self.passage_bounds, slots)
        return self.passage_index.take(numbers) @ query, sizes


@dataclass(frozen=True)
class Base:
    """All entries of one revision, with their statistics. This is what is saved and memory-mapped."""

    statistics: Statistics
    segment: Segment

    @classmethod
    def of(cls, entries: Iterable[Entry], settings: KbSettings, vectors: VectorSource) -> Self:
        analyser, draft = analyser_for(settings.language), _Draft(entries)
        uses = Thesaurus(settings.synonyms, analyser.stop_words, {}).uses_in(one.text for one in draft.phrasings)
        thesaurus = Thesaurus(settings.synonyms, analyser.stop_words, uses)
        encoded = draft.encode(thesaurus, vectors)
        answers = dict.fromkeys(thesaurus.rewrite(entry.answer[:_ANSWER_CHARS_COUNTED]) for entry in draft.enabled)
        corpus = Corpus.of(encoded.questions, answers, analyser, settings.soft_cardinality)
        statistics = Statistics(corpus, Metric.of(encoded.phrasings, draft.row_bounds), uses)
        return cls(statistics, draft.segment(encoded, analyser, statistics))


def delta_of(
    entries: Iterable[Entry], analyser: Analyser, thesaurus: Thesaurus, statistics: Statistics, vectors: VectorSource
) -> Segment:
    """A segment under the statistics of a base."""
    draft = _Draft(entries)
    return draft.segment(draft.encode(thesaurus, vectors), analyser, statistics)


class _Encoded(NamedTuple):
    questions: list[str]  # They are in the form that was encoded, with the synonyms rewritten.
    phrasings: StoredVectors
    passages: StoredVectors
    counter_examples: StoredVectors


class _Draft:
    """The texts of some entries, in the order that their segment will have."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.id)
        self.enabled = [entry for entry in self.entries if entry.enabled]
        phrasings = [_phrasings_of(entry) for entry in self.enabled]
        passages = [passages_of(entry.answer) for entry in self.enabled]
        self.phrasings = [one for own in phrasings for one in own]
        self.passages = [one for own in passages for one in own]
        self.row_bounds, self.passage_bounds = bounds_of(map(len, phrasings)), bounds_of(map(len, passages))

    def encode(self, thesaurus: Thesaurus, vectors: VectorSource) -> _Encoded:
        questions = [thesaurus.rewrite(one.text) for one in self.phrasings]
        others = self.passages + [text for entry in self.enabled for text in entry.counter_examples]
        encoded = vectors(questions + list(map(thesaurus.rewrite, others)))
        phrasings, passages, counter_examples = np.split(encoded, np.cumsum([len(questions), len(self.passages)]))
        # A view would keep all the vectors in memory, so the few that the segment keeps as they are get a copy.
        return _Encoded(questions, phrasings, passages, counter_examples.copy())

    def segment(self, encoded: _Encoded, analyser: Analyser, statistics: Statistics) -> Segment:
        entries, phrasings = self.enabled, self.phrasings
        tags = [(tag, slot) for slot, entry in enumerate(entries) for tag in _tags_of(entry)]
        # A correction can be seen in `explain`, so it must never be a word that only a customer wrote.
        spelt = (text for text, one in zip(encoded.questions, phrasings, strict=True) if not one.is_learned)
        return Segment(
            stored=EntryTable.of(self.entries),
            shown=EntryTable.of(map(_shown, entries)),
            answer_hashes=hashes(entry.answer.strip() for entry in entries),
            is_context_only=np.array([entry.context_only for entry in entries], dtype=bool),
            tags=HashIndex.of((tag for tag, _ in tags), [slot for _, slot in tags]),
            row_bounds=self.row_bounds,
            owners=np.arange(len(entries), dtype=np.int32).repeat(np.diff(self.row_bounds)),
            questions=StringArray.of(one.text for one in phrasings),
            languages=StringArray.of(one.language for one in phrasings),
            is_learned=np.array([one.is_learned for one in phrasings], dtype=bool),
            question_keys=HashIndex.of(question_key(one.text) for one in phrasings),
            index=VectorIndex.of(encoded.phrasings),
            geometry=Geometry.of(encoded.phrasings, self.row_bounds, statistics.metric),
            lexicon=Lexicon.of(encoded.questions, analyser, statistics.corpus),
            dictionary=Dictionary.of(spelt),
            passage_bounds=self.passage_bounds,
            passages=StringArray.of(self.passages),
            passage_index=VectorIndex.of(encoded.passages),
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
    translations = {code: Translation(one.questions[:1], one.answer) for code, one in entry.translations.items()}
    return replace(entry, questions=(entry.title,), learned=(), counter_examples=(), translations=translations)


def _tags_of(entry: Entry) -> list[str]:
    """Each key that has a value, alone and with each of its values."""
    return [tag for key, values in entry.metadata.items() for value in values for tag in (key, _tag(key, value))]


def _tag(key: str, value: str) -> str:
    return f"{key}\0{value}"  # No text holds a NUL, so two different pairs never give one tag.
