"""Which stored entry each row of a file is a new version of.

An id alone proves nothing, as two files may both be numbered from 1 and a file may be numbered again. So rows and
entries are paired by what they say, from the surest evidence to the weakest, and ids settle what that leaves open.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Literal

from rapidfuzz import fuzz

from faqmatch.entries import Entry
from faqmatch.formats import Reading
from faqmatch.kb.preview import reply_to
from faqmatch.kb.state import KbState
from faqmatch.store.origins import Origin
from faqmatch.text import question_key
from faqmatch.variants import audience_of

MatchBy = Literal["id", "question"]

# Unrelated questions often share an answer as short as "Yes, you can.", so that proves nothing.
_TELLING_ANSWER_CHARS = 14
# From this percentage of shared characters on, one text is taken for a correction of the other.
_CORRECTION = 80
_COMPARED_CHARS = 1_000
# Two questions with one answer need this cosine to be one question, by how many of these hold: the answer is telling,
# and the file is plainly a new version of the earlier one.
_SAME_QUESTION = (0.85, 0.6, 0.25)
# With this cosine, a question that the entry answers already needs no likeness of the answers.
_REWORDING = 0.9
# Each of these costs a match, or a run of the encoder.
_MOST_ASKED = 200
_MOST_WITH_ONE_ANSWER = 50


@dataclass(eq=False)
class Item:
    """A row or a stored entry, with all that it is known by. `key` is the id that the file has or had for it."""

    id: str
    key: str
    texts: Sequence[str]
    answers: Sequence[str]
    entry: Entry | None  # It is None if a person has deleted the entry.

    @cached_property
    def questions(self) -> set[str]:
        return set(map(question_key, self.texts))

    @property
    def telling_answers(self) -> list[str]:
        return [answer for answer in self.answers if len(answer) >= _TELLING_ANSWER_CHARS]

    @property
    def tags(self) -> Hashable:
        """The audience and the dates, by which variants differ."""
        if self.entry is None:
            return None
        return self.entry.period, frozenset((key, *sorted(own)) for key, own in audience_of(self.entry.tags).items())


def stored_item(entry_id: str, key: str, entry: Entry | None, origin: Origin) -> Item:
    """A row may repeat what the file said before or what a person has written since, but not what a customer asked."""
    learned = set(entry.learned if entry else ())
    versions = [
        origin.parts,
        origin.exported or {},
        {"questions": entry.questions, "answer": entry.answer} if entry else {},
    ]
    texts = [text for one in versions for text in one.get("questions", ()) if text not in learned]
    answers = [one["answer"] for one in versions if "answer" in one]
    return Item(entry_id, key, list(dict.fromkeys(texts)), list(dict.fromkeys(answers)), entry)


class Pairing:
    """`pairs` maps rows' ids to entries' ids, and so does `clashes`, for rows whose id an unrelated entry has.

    `lacking` holds the entries that the file has no row for, not even one that was skipped. `withdrawn` holds those
    whose row is incomplete, and is a draft or is switched off.
    """

    def __init__(self, live: KbState, reading: Reading, stored: Iterable[Item]) -> None:
        self.pairs: dict[str, str] = {}
        self.clashes: dict[str, str] = {}
        self.lacking = {one.id: one for one in stored}
        self.withdrawn: set[str] = set()
        self.is_renumbered = False
        self._live, self._reading = live, reading
        self._rows = {one.id: Item(one.id, one.id, one.questions, [one.answer], one) for one in reading.entries}
        self._answer_counts = Counter(answer for one in self.lacking.values() for answer in one.answers)
        self._answering = cache(self._ask)
        self._vector = cache(lambda text: live.snapshot.models.encoder.encode(text))

    def find(self, match_by: MatchBy | None, *, is_whole: bool, is_foreign: bool) -> None:
        """A file that `is_whole` takes the place of the earlier one. One that `is_foreign` is in another language."""
        stored = list(self.lacking.values())
        keys = {one.id: one.key for one in stored}
        self._pair_by(lambda one: product([one.key], one.questions, one.answers))
        if match_by != "id":
            self._pair_by(lambda one: product([one.tags], one.questions, one.answers))
        if match_by != "id" and not self._reading.given_ids:
            self._pair_variants(stored, is_whole=is_whole)
        self._pair_by(lambda one: product([one.key], one.questions))
        known = self._reading.given_ids & set(keys.values())
        self.is_renumbered = any(keys.get(self.pairs.get(row, "")) != row for row in known)
        is_new_version = is_whole or self.is_renumbered or 2 * len(self.pairs) >= len(keys)
        by_question = match_by == "question" or (match_by is None and is_new_version)
        if by_question:
            self._pair_by(lambda one: product(one.questions, one.answers))
            self._pair_by(lambda one: one.questions)
        by_id = match_by == "id" or (match_by is None and is_new_version and not self.is_renumbered)
        self._find_withdrawn(by_question=by_question, by_id=by_id)
        self._spare_skipped()
        if match_by != "question":
            self._pair_by(lambda one: product([one.key], one.telling_answers))
        if match_by != "id" and self._live.built and not is_foreign:
            self._pair_by_meaning(is_new_version=is_new_version)
        if match_by != "question":
            self._settle_by_id(trusts_ids=match_by == "id", is_whole=is_whole, is_foreign=is_foreign)

    def _pair(self, row: Item, stored: Item) -> None:
        self.pairs[row.id] = stored.id
        del self._rows[row.id], self.lacking[stored.id]

    def _pair_by(self, features: Callable[[Item], Iterable[Hashable]]) -> None:
        """Pair each row and entry that share a feature with each other, and with no other one."""
        holders: dict[Hashable, list[Item]] = defaultdict(list)
        for stored in self.lacking.values() if self._rows else ():
            for feature in features(stored):
                holders[feature].append(stored)
        rows = self._rows.values() if holders else ()
        found = {row: {one for feature in features(row) for one in holders.get(feature, [])[:2]} for row in rows}
        claims = Counter(stored for candidates in found.values() for stored in candidates)
        for row, candidates in found.items():
            if len(candidates) == 1 and claims[stored := candidates.pop()] == 1:
                self._pair(row, stored)

    def _pair_variants(self, stored: Sequence[Item], *, is_whole: bool) -> None:
        """Without ids, variants are numbered by their order, so a row must not go to the one that has its number."""
        audiences = defaultdict(set)
        for one in (one for one in stored if one.entry and self._rows):
            for key in one.questions:
                audiences[key].add(one.tags)
        varied = {key for key, own in audiences.items() if len(own) > 1}
        self._pair_by(lambda one: product([one.tags], one.questions & varied))
        if is_whole or not self._rows:
            return
        # In a file that only adds, a row for other dates, or for one more of a question's audiences, is a new variant.
        undated = {key for one in stored if one.entry and not one.entry.is_dated for key in one.questions}
        for row in list(self._rows.values()):
            is_notice = row.entry and row.entry.is_dated and not undated.isdisjoint(row.questions)
            if is_notice or any(row.tags not in audiences[key] for key in row.questions & varied):
                del self._rows[row.id]

    def _find_withdrawn(self, *, by_question: bool, by_id: bool) -> None:
        """An id or a text alone names an entry only where it would for a complete row."""
        with_key, with_text = defaultdict(set), defaultdict(set)
        for one in self.lacking.values() if self._reading.withdrawn else ():
            with_key[one.key].add(one.id)
            for text in (*one.questions, *one.telling_answers):
                with_text[text].add(one.id)
        for row in self._reading.withdrawn:
            same_key = with_key[row.id]
            same_text = {one for text in (*map(question_key, row.questions), row.answer) for one in with_text[text]}
            self.withdrawn.update(same_key & same_text or (by_question and same_text) or (by_id and same_key) or ())

    def _spare_skipped(self) -> None:
        skipped = self._reading.skipped
        keys, answers = {row.id for row in skipped}, {row.answer for row in skipped}
        questions = {question_key(text) for row in skipped for text in row.questions}
        for one in list(self.lacking.values()) if skipped else ():
            if one.key in keys or not (questions.isdisjoint(one.questions) and answers.isdisjoint(one.answers)):
                del self.lacking[one.id]

    def _pair_by_meaning(self, *, is_new_version: bool) -> None:
        """Pair the rows whose question was reworded, the closest first."""
        by_answer = defaultdict(list)
        for stored in self.lacking.values():
            for answer in stored.answers:
                by_answer[answer].append(stored)
        # A new id in a file that adds to the earlier one stands for a new entry.
        rows = [row for row in self._rows.values() if is_new_version or row.id not in self._reading.given_ids]
        found = [
            (cosine, row, stored)
            for row in rows
            for stored in by_answer.get(row.answers[0], [])[:_MOST_WITH_ONE_ANSWER]
            if (cosine := self._cosine(row, stored)) >= _SAME_QUESTION[bool(row.telling_answers) + is_new_version]
        ]
        may_ask = len({row for _, row, _ in found}) <= _MOST_ASKED
        for _, row, stored in sorted(found, key=lambda one: -one[0]):
            if row.id in self._rows and stored.id in self.lacking and not (may_ask and self._is_rival(row, stored)):
                self._pair(row, stored)
        unnumbered = [row for row in self._rows.values() if row.id not in self._reading.given_ids]
        for row in unnumbered[:_MOST_ASKED] if is_new_version else ():
            answering = self.lacking.get(self._answering(row) or "") if self.lacking else None
            if answering and (
                _are_alike(row.telling_answers, answering.answers) or self._cosine(row, answering) >= _REWORDING
            ):
                self._pair(row, answering)

    def _settle_by_id(self, *, trusts_ids: bool, is_whole: bool, is_foreign: bool) -> None:
        """Where most shared ids are in doubt, the file has a numbering of its own, and a mere likeness is chance."""
        by_key = {stored.key: stored for stored in self.lacking.values()}
        doubtful = [(row, by_key[row.key]) for row in self._rows.values() if row.key in by_key]
        may_ask = len(doubtful) <= _MOST_ASKED and not is_foreign

        def is_answered(row: Item, stored: Item) -> bool:
            return may_ask and self._answering(row) == stored.id

        is_numbered_alike = trusts_ids or len(doubtful) <= len(self.pairs)
        # A second file on a kindred subject may well be answered by the first, so a merge takes only one row on trust.
        if not is_numbered_alike and (is_whole or len(doubtful) == 1):
            is_numbered_alike = all(is_answered(*one) for one in doubtful)
        for row, stored in doubtful:
            is_corrected = _are_alike(row.texts, stored.texts) or _are_alike(row.telling_answers, stored.answers)
            if is_numbered_alike and (is_corrected or not stored.entry or is_answered(row, stored)):
                self._pair(row, stored)
            elif stored.entry:
                self.clashes[row.id] = stored.id

    def _is_rival(self, row: Item, stored: Item) -> bool:
        """Whether the row asks something else, as "Is dinner included?" does beside "Is breakfast included?".

        A cosine cannot tell, and nor can an answer that is short or that several entries have. So the match decides.
        """
        is_served = stored.entry and stored.entry.enabled and not stored.entry.context_only
        is_proven = row.telling_answers and self._answer_counts[row.answers[0]] == 1
        return bool(is_served and not is_proven and self._answering(row) != stored.id)

    def _cosine(self, row: Item, stored: Item) -> float:
        cosine = float(self._vector(row.texts[0]) @ self._vector(stored.texts[0]))
        return self._live.snapshot.weights.rescaled(cosine)

    def _ask(self, row: Item) -> str | None:
        """The entry that answers the row's question now."""
        given = reply_to(self._live.snapshot, row.texts[0]).given if self._live.built else None
        return given and given[0]


def _are_alike(texts: Sequence[str], others: Sequence[str]) -> bool:
    cut = [[text[:_COMPARED_CHARS].casefold() for text in own[:20]] for own in (texts, others)]
    return any(fuzz.ratio(one, other) >= _CORRECTION for one, other in product(*cut))
