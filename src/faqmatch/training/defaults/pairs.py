"""What the verifier is trained on: queries, each beside the entries that a search really finds for it."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from rapidfuzz import fuzz
from tqdm import tqdm

from faqmatch.entries import Entry
from faqmatch.language.entry_text import ANSWER_SIZE, entry_text, in_context
from faqmatch.language.passages import PASSAGE_SIZE, passages_of
from faqmatch.matching.features import Features, features_of
from faqmatch.matching.query import read_query
from faqmatch.matching.retrieve import retrieve
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.defaults.augmentation import in_story
from faqmatch.training.defaults.tasks import Example, Task, asked, listed, question_pairs, rows_of, written

# These are the numbers of pairs, or of queries for the sets of intents, that each public set gives.
_QUESTION_PAIRS = {"qqp": 14_000, "mqp": 2_200}
_PAIRS = {"epqa": 1_500, "squad2": 300, "askubuntu": 1_000, "medquad": 200, "ambigqa": 200, "paws_wiki": 300}
_INTENTS = {"dstc11": 700, "multidogo": 700, "nlupp": 700, "bitext": 420}
_QUERIES_PER_KB = 70

_SHARE_WITH_RIVAL = 0.5
_SHARE_WITHOUT_ANSWER = 0.1
_SHARE_TAUGHT = 0.05
_SHARE_IN_STORY = 0.07
# The FAQs with these prefixes were written for the kinds of query that the verifier got wrong, so they count whole.
_HARD = ("articles-", "reworded-", "dialogue-", "contrast-", "loose-")


class Group(NamedTuple):
    """A query, and one or two texts of entries. Only the first can be right."""

    query: str
    texts: list[str]
    is_right: bool


def is_held_out(task: Task) -> bool:
    """Whether a written FAQ is left to the calibration, which must see the verifier on FAQs that are new to it."""
    return crc32(task.name.encode()) % (4 if task.name.startswith(_HARD) or task.language != "en" else 10) == 0


def reserved_queries(data: Path) -> set[str]:
    """Those that the calibration is fitted on, or that are scored."""
    tasks = [*asked(data), *(task for name in ("real", "near", "suite") for task in listed(data, name))]
    return {example.query for task in tasks for example in task.queries}


def training_groups(data: Path, seed: int, *, multilingual: bool) -> list[Group]:
    chance, reserved = random.Random(seed), reserved_queries(data)
    own = [task for task in written() if not is_held_out(task)]
    english = [
        task if task.name.startswith(_HARD) else task.with_queries(_QUERIES_PER_KB, seed)
        for task in own
        if task.language == "en"
    ]
    groups = [*_public_pairs(data, reserved, chance)]
    for task in tqdm([*english, *intent_tasks(data, reserved, chance)], "Searching", disable=None):
        groups += _searched(task, chance)
    if not multilingual:
        return groups
    others = [group for task in own if task.language != "en" for group in _searched(task, chance)]
    return others + chance.sample(groups, len(groups) // 4)


def _public_pairs(data: Path, reserved: set[str], chance: random.Random) -> Iterator[Group]:
    for name, count in _QUESTION_PAIRS.items():
        pairs = [pair for pair in question_pairs(data, name) if reserved.isdisjoint(pair[1:])]
        for label, question, query in chance.sample(pairs, min(count, len(pairs))):
            yield Group(query, [question], label == "1")
    for name, count in _PAIRS.items():
        rows = [row for row in rows_of(data / f"train/{name}.csv.gz") if row["query"] not in reserved]
        for row in chance.sample(rows, count):
            # Every set but these has a question, which says all that its short answer does.
            text = row["question"] or f"| {row['answer'][:ANSWER_SIZE]}"
            yield Group(row["query"], [text], row["label"] == "1")


def intent_tasks(data: Path, reserved: set[str], chance: random.Random) -> Iterator[Task]:
    """Each task is one domain's intents, with one to three phrasings each, drawn anew."""
    for name, count in _INTENTS.items():
        domains: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for row in rows_of(data / f"train/{name}.csv.gz"):
            if row["text"] not in reserved:
                domains[row["intent"].rpartition("/")[0]][row["intent"]].append(row["text"])
        for number in range(count // _QUERIES_PER_KB):
            intents = [*domains.values()][number % len(domains)]
            entries, examples = [], []
            for place, texts in enumerate(chance.sample(own, len(own)) for own in intents.values() if len(own) > 3):
                size = chance.choice([1, 1, 2, 3])
                entries.append(Entry(str(place), tuple(dict.fromkeys(texts[:size])), f"#{place}"))
                examples += [Example(text, (str(place),)) for text in texts[size : size + 15]]
            yield Task(name, name, entries, examples).with_queries(_QUERIES_PER_KB, number)


def _searched(task: Task, chance: random.Random) -> Iterator[Group]:
    task = _partly_taught(task, chance)
    snapshot = task.snapshot(verifier=None)
    for example in task.queries:
        query, slot = read_query(snapshot, example.query), snapshot.slot_of((*example.ids, example.near)[0])
        assert slot is not None
        shortlist = retrieve(snapshot, query, snapshot.enabled, snapshot.rows_at(slot)[:3])
        assert shortlist is not None
        features = features_of(snapshot, query, shortlist)
        own = shortlist.slots.tolist().index(slot)
        closest = (-features.signal("summary") - features.signal("cosine")).argsort().tolist()
        rival = next(position for position in closest if position != own)
        if example.ids:
            has_rival = closest[0] != own or chance.random() < _SHARE_WITH_RIVAL or task.family != "written"
            positions = [own, rival] if has_rival else [own]
        else:
            positions = [own, rival] if closest[0] != own and chance.random() < _SHARE_WITH_RIVAL else [own]
        # Without this, the presence of an answer would tell the written data from the public sets.
        hides_answer = example.kind != "detail" and not task.name.startswith(_HARD)
        hides_answer &= chance.random() < _SHARE_WITHOUT_ANSWER
        texts = [_text(snapshot, features, one, chance, hides_answer=hides_answer) for one in positions]
        yield Group(_message(example, task.language, chance), texts, bool(example.ids))


def _message(example: Example, language: str, chance: random.Random) -> str:
    if example.previous:
        return in_context(example.previous, example.query)
    is_in_story = chance.random() < _SHARE_IN_STORY
    return in_story(example.query, language, chance.randint(1, 3), chance) if is_in_story else example.query


def _partly_taught(task: Task, chance: random.Random) -> Task:
    """Real entries gain phrasings as they are taught, so some of the queries become phrasings."""
    rewordings = [one for one in task.queries if one.kind == "rewording" and not one.previous]
    return task.with_taught([one for one in rewordings if chance.random() < _SHARE_TAUGHT and len(one.query) < 120])


def _text(snapshot: Snapshot, features: Features, position: int, chance: random.Random, *, hides_answer: bool) -> str:
    """The answer is cut anew and to a random size, so that the verifier does not depend on one way of cutting."""
    slot, best = features.shortlist.slots.item(position), features.passages.item(position)
    phrasings = list(map(snapshot.question, features.rows(position)))
    if best < 0 or hides_answer:
        return entry_text(phrasings, str, 0, 0)
    size, found = round(PASSAGE_SIZE * chance.uniform(0.6, 1.3)), snapshot.passage(slot, best).text
    passages = [passage.text for passage in passages_of(snapshot.shown(slot).answer, size)] or [found]
    best = max(range(len(passages)), key=lambda number: fuzz.ratio(passages[number], found))
    return entry_text(
        phrasings, passages.__getitem__, len(passages), best, round(ANSWER_SIZE * chance.uniform(0.7, 1.2))
    )
