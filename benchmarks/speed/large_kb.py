"""Knowledge bases of any size."""

import random
from dataclasses import replace
from pathlib import Path

from faqmatch.entries import Entry
from faqmatch.formats import read_file, read_pairs
from faqmatch.training.defaults.tasks import rows_of

_SHARDS = 100
_REAL_SIZE = 100_000
_PHRASINGS_AN_ENTRY = 5
_LONG_ANSWER_CHARS = 2_000


def of_size(data: Path, phrasings: int) -> list[Entry]:
    """First banking77, then clinc150, then the qqp and mqp texts, and last made-up questions.

    Past 100,000 phrasings, the made-up questions come five to an entry.

    Every entry has one of 100 values of `shard`, to filter by.
    """
    banking = _intents(data, "banking77")
    if phrasings < _count(banking):
        entries = [replace(entry, questions=entry.questions[: round(phrasings / len(banking))]) for entry in banking]
    else:
        entries = banking + _intents(data, "clinc150")
        groups = _duplicate_groups(data)
        more = [text for (text,) in _made_up(groups, max(phrasings - _REAL_SIZE, 0), seed=1)]
        groups += _made_up(groups, min(phrasings, _REAL_SIZE) - _count(entries) - sum(map(len, groups)), seed=0)
        groups += [tuple(more[at : at + _PHRASINGS_AN_ENTRY]) for at in range(0, len(more), _PHRASINGS_AN_ENTRY)]
        entries += [Entry(f"q{number}", group, f"#{number}") for number, group in enumerate(groups)]
    return [replace(entry, metadata={"shard": [str(place % _SHARDS)]}) for place, entry in enumerate(entries)]


def of_intents(data: Path, phrasings: int) -> list[Entry]:
    """BANKING77's training questions, and as many of CLINC150's as make up the number."""
    entries = []
    for entry in _intents(data, "banking77") + _intents(data, "clinc150"):
        if questions := entry.questions[: phrasings - _count(entries)]:
            entries.append(replace(entry, questions=questions))
    return entries


def with_long_answers(data: Path, count: int) -> list[Entry]:
    """Each has a question of MedQuAD, and its answer with some others as paragraphs. No paragraph is repeated."""
    rows = rows_of(data / "train/medquad.csv.gz")
    entries, paragraphs = [], []
    for answer, question in {row["answer"]: row["query"] for row in rows if row["label"] == "1"}.items():
        paragraphs.append(answer)
        if sum(map(len, paragraphs)) >= _LONG_ANSWER_CHARS:
            entries.append(Entry(f"a{len(entries)}", (question,), "\n\n".join(reversed(paragraphs))))
            paragraphs = []
    return entries[:count]


def _count(entries: list[Entry]) -> int:
    return sum(len(entry.questions) for entry in entries)


def _intents(data: Path, family: str) -> list[Entry]:
    entries = read_file((data / "faq" / family / "kb_full.csv").read_bytes(), "kb.csv").entries
    return [replace(entry, id=entry.id if family == "banking77" else f"{family}/{entry.id}") for entry in entries]


def _duplicate_groups(data: Path) -> list[tuple[str, ...]]:
    """A pair that is labelled alike is one entry. Each text is used once."""
    seen, groups = set[str](), []
    for file in sorted((data / "pairs").glob("[mq]qp/*.tsv")):
        for pair in read_pairs(file.read_bytes(), file.name):
            new = [text for text in dict.fromkeys((pair.first, pair.second)) if text not in seen]
            seen.update(new)
            groups += [tuple(new)] if pair.label and new else [(text,) for text in new]
    return groups


def _made_up(groups: list[tuple[str, ...]], count: int, seed: int) -> list[tuple[str, ...]]:
    """The start of one question and the end of another. Every fourth has a new word, so the vocabulary grows on."""
    chance, made = random.Random(seed), []
    for number in range(count):
        start, end = (chance.choice(groups)[0].split() for _ in range(2))
        name = ["".join(chance.choice("bdklmnprstv") + chance.choice("aeiou") for _ in range(4))] * (number % 4 == 0)
        made.append((" ".join(start[: len(start) // 2] + name + end[len(end) // 2 :]),))
    return made
