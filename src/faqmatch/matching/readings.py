"""The ways to read one question: as it stands, with synonyms, as the request in a story, or as a follow-up."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from faqmatch.language.entry_text import in_context
from faqmatch.language.message import Message
from faqmatch.language.questions import completions, has_pronoun, points_back
from faqmatch.language.words import Analyser, analyser_for
from faqmatch.matching.query import names_a_subject
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.text import question_key

# Each wording costs a search, and in a longer text one word changes little.
_LONGEST_WITH_SYNONYMS = 250
# The models read no more than this of a query, so more would only cost time.
_LONGEST_READ = 2_000
_LONGEST_STORY = 300
_SENTENCES_BEFORE, _SENTENCES_AFTER = 4, 2
_RELATED_COSINE = 0.2
_LONGEST_PREVIOUS = 200
# A message with this many key words stands alone if it is answered, even if it holds a pronoun.
_STANDS_ALONE = 3
_MOST_KEY_WORDS_UNMARKED = 2
_NEIGHBOURS = 32


class Reading(NamedTuple):
    """`text` is searched for, and the verifier reads what was `typed`, after the `earlier` message if it needs that.

    Where the question points back to the turn before, `expected` are the only entries that are known to fit that turn.
    """

    text: str
    selection: Selection
    kind: Literal["whole", "excerpt", "follow_up", "detail", "prompt", "variants"] = "whole"
    typed: str = ""  # If it is empty, `text` stands for it.
    earlier: str = ""
    expected: Sequence[int] | None = None

    @property
    def as_verified(self) -> str:
        return in_context(self.earlier, self.typed) if self.earlier else self.typed or self.text

    @property
    def may_be_exact(self) -> bool:
        return self.kind in ("whole", "prompt", "variants") and self.expected is None


class Previous(NamedTuple):
    """The turn before: its message and the entry that answered it, as far as they are known."""

    message: str
    slot: int | None
    prompts: Sequence[tuple[str, int]] = ()  # The text of each prompt that was offered, and the slot that it leads to.


def readings_of(
    snapshot: Snapshot, message: Message, previous: Previous | None, selection: Selection
) -> Iterator[list[Reading]]:
    """Groups of readings. A later group is needed only if no reading of the earlier ones gets an answer."""
    text = message.text[:_LONGEST_READ]
    for prompt, slot in previous.prompts if previous else ():
        if question_key(prompt) == question_key(text):
            yield [Reading(snapshot.shown(slot).title, selection.only([slot]), "prompt")]
            return
    if snapshot.rows_asking(message.text, selection):
        yield [Reading(message.text, selection)]
        return
    alone = [Reading(wording, selection) for wording in _wordings(snapshot, text)]
    alone += [
        Reading(excerpt, selection, "excerpt", _with_its_story(snapshot, excerpt, message))
        for excerpt in message.excerpts
        if names_a_subject(snapshot, excerpt)
    ]
    if previous is None or message.small_talk:
        yield alone
        return
    marked_in = next((one for one in _analysers(snapshot) if points_back(text, one)), None)
    analyser = marked_in or snapshot.analyser
    key_words, earlier = len(analyser.stems(text)), _texts_of(snapshot, previous, analyser.language)
    detail = list(_detail(snapshot, text, earlier[0], previous, selection))
    if marked_in and key_words < _STANDS_ALONE:
        if has_pronoun(text, analyser.language):
            # Alone, "how long does that take?" fits an entry about how long something else takes.
            expected = [slot for _, slot in previous.prompts]
            expected += [] if previous.slot is None else [previous.slot]
            alone = [one._replace(typed=text, earlier=earlier[0], expected=expected) for one in alone]
        yield [*detail, *_follow_ups(snapshot, text, earlier, previous, selection, analyser), *alone]
        return
    if key_words == 1:
        yield detail  # Alone, "what's the price?" fits an entry about the price of something else.
        detail = []
    yield alone
    if marked_in or 0 < key_words <= _MOST_KEY_WORDS_UNMARKED:
        yield [*detail, *_follow_ups(snapshot, text, earlier, previous, selection, analyser)]


def _wordings(snapshot: Snapshot, text: str) -> list[str]:
    """The customer's own wording always takes part, so adding a synonym never loses an answer."""

    def is_used(term: str) -> bool:
        return all(map(snapshot.has_term, snapshot.analyser.stems(term)))

    return [text, *(snapshot.thesaurus.wordings(text, is_used) if len(text) <= _LONGEST_WITH_SYNONYMS else ())]


def _with_its_story(snapshot: Snapshot, excerpt: str, message: Message) -> str:
    """The verifier also reads the sentences around it that are on its subject, since they may change what it asks."""
    if not snapshot.models.verifier:
        return excerpt
    encode, sentences = snapshot.models.encoder.encode, message.sentences
    kept = [at for at, sentence in enumerate(sentences) if sentence in excerpt]
    around = range(max(kept[0] - _SENTENCES_BEFORE, 0), min(kept[0] + _SENTENCES_AFTER + 1, len(sentences)))
    cosines = {at: float(encode(sentences[at]) @ encode(excerpt)) for at in around if at not in kept}
    if kept[0] and len(snapshot.analyser.stems(excerpt)) < _STANDS_ALONE:
        cosines[kept[0] - 1] = 1  # What "how do I cancel?" is about can be anything.
    room = _LONGEST_STORY - len(excerpt)
    for at in sorted(cosines, key=lambda one: -cosines[one]):
        if snapshot.weights.rescaled(cosines[at]) >= _RELATED_COSINE and len(sentences[at]) <= room:
            kept.append(at)
            room -= len(sentences[at])
    return " ".join(dict.fromkeys(sentences[at] for at in sorted(kept)))


def _analysers(snapshot: Snapshot) -> Iterator[Analyser]:
    return map(analyser_for, (snapshot.settings.language, *snapshot.settings.languages))


def _texts_of(snapshot: Snapshot, previous: Previous, language: str) -> list[str]:
    """The previous message and its entry's question."""
    texts = [previous.message[-_LONGEST_PREVIOUS:]]
    if previous.slot is not None:
        entry = snapshot.shown(previous.slot)
        texts.append((entry.translations.get(language) or entry).questions[0][:_LONGEST_PREVIOUS])
    return list(filter(None, texts))


def _detail(snapshot: Snapshot, text: str, earlier: str, previous: Previous, selection: Selection) -> Iterator[Reading]:
    """A follow-up may ask for a detail of the last answer."""
    if previous.slot is not None and selection.slots[previous.slot] and snapshot.passage_count(previous.slot):
        yield Reading(text, selection.only([previous.slot]), "detail", text, earlier)


def _follow_ups(
    snapshot: Snapshot, text: str, earlier: list[str], previous: Previous, selection: Selection, analyser: Analyser
) -> Iterator[Reading]:
    """A follow-up may ask for another entry with the words of the last question."""
    if previous.slot is not None and selection.slots[previous.slot]:
        selection = selection.without([previous.slot])
    encode = snapshot.models.encoder.encode
    texts = list(dict.fromkeys(one for before in earlier for one in completions(text, before, analyser)))
    rows = snapshot.nearest(encode(text), _NEIGHBOURS, selection)
    if not texts or not len(rows):
        return
    # Words from the previous turn pull towards entries like its own. So an entry takes part only if it is near the
    # follow-up as it was typed, and nearer to the completed question than to the previous one.
    vectors = snapshot.vectors(rows)
    cosines = np.array([encode(one) for one in texts]) @ vectors.T
    cosines[cosines <= (np.array([encode(one) for one in earlier]) @ vectors.T).max(axis=0)] = -1
    best = int(cosines.max(axis=1).argmax())
    if slots := selection.answering(snapshot.owners(rows[cosines[best] > -1])).tolist():
        yield Reading(texts[best], selection.only(slots), "follow_up", text, earlier[0])
