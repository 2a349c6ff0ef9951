"""One revision of one knowledge base, prepared for matching. Immutable, so it is swapped in whole."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from faqmatch.entries import Entry
from faqmatch.kb_settings import KbSettings
from faqmatch.language.spelling import Speller
from faqmatch.language.synonyms import Thesaurus
from faqmatch.language.words import analyser_for
from faqmatch.matching.geometry import Geometry
from faqmatch.matching.tags import Tags
from faqmatch.matching.weights import Weights, weights_for
from faqmatch.soft_cardinality.bags import Bags
from faqmatch.soft_cardinality.formulas import Ints
from faqmatch.soft_cardinality.lexicon import Lexicon
from faqmatch.text import question_key
from faqmatch_index.models import CrossEncoder, Encoder, StoredVectors, Vector
from faqmatch_index.neighbours import Mask, VectorIndex

VectorSource = Callable[[Sequence[str]], StoredVectors]

# An answer says what it is about in its opening, and its tail would cost most of an import's time.
_ANSWER_CHARS_ENCODED = 400
_ANSWER_CHARS_COUNTED = 2_000
_SHORTEST_ANSWER_ENCODED = 25
_DEFAULT_THRESHOLDS = {"blend": 0.7, "soft_cardinality": 0.65}


class Models(NamedTuple):
    encoder: Encoder
    cross_encoder: CrossEncoder | None = None


@dataclass(frozen=True)
class Roster:
    """Which entry each row of the index belongs to. An entry has a slot, and each of its phrasings a row."""

    entries: list[Entry] = field(default_factory=list)
    slots: dict[str, int] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)
    owners: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    sizes: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    answer_hashes: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    key_hashes: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    live: Mask | None = None  # by row; None when every row is

    def amended(self, retired: Iterable[str], added: Sequence[Entry]) -> Self:
        phrasings = [sorted(set(entry.questions)) for entry in added]
        sizes = np.array([len(own) for own in phrasings], dtype=np.intp)
        questions = [question for own in phrasings for question in own]
        new_slots = range(len(self.entries), len(self.entries) + len(added))
        owners = np.concatenate([self.owners, np.array(new_slots, dtype=np.intp).repeat(sizes)])
        slots = dict(self.slots)
        live = ~np.isin(owners, [slots.pop(entry_id) for entry_id in retired if entry_id in slots])
        if self.live is not None:
            live[: len(self.live)] &= self.live
        slots.update(zip((entry.id for entry in added), new_slots, strict=True))
        return type(self)(
            self.entries + list(added),
            slots,
            self.questions + questions,
            owners,
            np.concatenate([self.sizes, sizes]),
            _with_hashes(self.answer_hashes, (entry.answer.strip() for entry in added)),
            _with_hashes(self.key_hashes, map(question_key, questions)),
            None if live.all() else live,
        )

    def rows_asking(self, message: str, allowed: Mask | None) -> list[int]:
        """The rows that store this very question, but for its case, spacing and punctuation."""
        key = question_key(message)
        rows = (self.key_hashes == hash(key)).nonzero()[0].tolist()
        same = [row for row in rows if (allowed is None or allowed[row]) and question_key(self.questions[row]) == key]
        return [row for row in same if self.questions[row] == message.strip()] or same


@dataclass(frozen=True)
class Snapshot:
    """Holds the enabled entries alone. Equal content gives an equal snapshot, in whatever order it comes."""

    settings: KbSettings
    models: Models
    weights: Weights
    thesaurus: Thesaurus
    roster: Roster
    index: VectorIndex
    geometry: Geometry
    lexicon: Lexicon
    rows_of_term: Bags
    speller: Speller
    tags: Tags
    counter_examples: Mapping[int, Vector]
    kb: str = "default"
    revision: int = 0

    @classmethod
    def build(cls, entries: Iterable[Entry], settings: KbSettings, models: Models, vectors: VectorSource) -> Self:
        served = sorted((entry for entry in entries if entry.enabled), key=lambda entry: entry.id)
        analyser = analyser_for(settings.language)
        roster = Roster().amended((), served)
        thesaurus = Thesaurus(settings.synonyms, roster.questions, analyser.stop_words)
        texts = _Texts.of(served, roster.questions, thesaurus)
        phrasings, answers, counter_examples = texts.encode(vectors, first_slot=0)
        corpus = texts.questions + list(dict.fromkeys(texts.answers))
        with ThreadPoolExecutor(1) as beside:  # the vectors need little Python, and the words little else
            index = beside.submit(VectorIndex.of, phrasings)
            geometry = beside.submit(Geometry.of, phrasings, roster.sizes, answers, texts.has_answer)
            lexicon = Lexicon.of(corpus, analyser, settings.soft_cardinality).extended(texts.questions)
        return cls(
            settings,
            models,
            weights_for(models.encoder),
            thesaurus,
            roster,
            index.result(),
            geometry.result(),
            lexicon,
            lexicon.texts.inverted(len(lexicon.vocabulary)),
            Speller().extended(texts.questions),
            Tags().extended(served),
            counter_examples,
        )

    def amended(self, changes: Mapping[str, Entry | None], vectors: VectorSource) -> Self:
        """With these entries replaced, or removed where None, under the KB-wide statistics of this snapshot."""
        added = [entry for _, entry in sorted(changes.items()) if entry and entry.enabled]
        roster, first_slot = self.roster.amended(changes, added), len(self.roster.entries)
        texts = _Texts.of(added, roster.questions[len(self.roster.questions) :], self.thesaurus)
        phrasings, answers, counter_examples = texts.encode(vectors, first_slot)
        return replace(
            self,
            roster=roster,
            index=self.index.extended(phrasings),
            geometry=self.geometry.extended(phrasings, roster.sizes[first_slot:], answers, texts.has_answer),
            lexicon=self.lexicon.extended(texts.questions),
            speller=self.speller.extended(texts.questions),
            tags=self.tags.extended(added),
            counter_examples={**self.counter_examples, **counter_examples},
        )

    @property
    def calibrated(self) -> bool:
        return self.settings.ranker == "blend" and self.weights.fitted

    @property
    def threshold(self) -> float:
        own = self.settings.threshold
        return _DEFAULT_THRESHOLDS[self.settings.ranker] if own is None else own


class _Texts(NamedTuple):
    """Entries' texts as they are matched, with the synonyms rewritten."""

    questions: list[str]
    answers: list[str]
    has_answer: Ints
    counter_examples: dict[int, list[str]]

    @classmethod
    def of(cls, entries: Sequence[Entry], questions: Sequence[str], thesaurus: Thesaurus) -> "_Texts":
        rewrite = thesaurus.rewrite
        answers = [rewrite(entry.answer[:_ANSWER_CHARS_COUNTED]) for entry in entries]
        return cls(
            list(map(rewrite, questions)),
            answers,
            np.flatnonzero([len(answer) >= _SHORTEST_ANSWER_ENCODED for answer in answers]),
            {i: list(map(rewrite, e.counter_examples)) for i, e in enumerate(entries) if e.counter_examples},
        )

    def encode(self, vectors: VectorSource, first_slot: int) -> tuple[StoredVectors, StoredVectors, dict[int, Vector]]:
        answers = [self.answers[i][:_ANSWER_CHARS_ENCODED] for i in self.has_answer]
        groups = [self.questions, answers, *self.counter_examples.values()]
        encoded = vectors([text for group in groups for text in group])
        phrasings, of_answers, *counters = np.split(encoded, np.cumsum([len(group) for group in groups])[:-1])
        slots = (first_slot + i for i in self.counter_examples)
        # A copy, or the index would keep the answers' rows alive too.
        return phrasings.copy(), of_answers, {s: v.astype(np.float32) for s, v in zip(slots, counters, strict=True)}


def _with_hashes(hashes: Ints, texts: Iterable[str]) -> Ints:
    return np.concatenate([hashes, np.fromiter(map(hash, texts), dtype=np.int64)])
