"""Variations of a task, for the cases that labelled data has too few of."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from faqmatch.training.defaults.tasks import OWN_DATA, Example, Task, rows_of

_SMALL_KBS = (1, 3, 10)
_QUERIES_PER_SMALL_KB = 10
_NUMBER = re.compile(r"\d+")


def reduced(task: Task) -> Iterator[Task]:
    """The task with entries removed, which shows what a query with no right entry looks like, and small KBs."""
    yield task.with_entries(len(task.entries) * 2 // 3).with_queries(len(task.queries) * 2 // 3)
    for size in _SMALL_KBS:
        small = task.with_entries(size, seed=size)
        answerable = [query for query in small.queries if query.ids][:_QUERIES_PER_SMALL_KB]
        others = [query for query in small.queries if not query.ids][:_QUERIES_PER_SMALL_KB]
        yield small._replace(queries=answerable + others)


def taught(task: Task) -> Task:
    """Some entries get some of their rewordings as phrasings."""
    chance = random.Random(0)
    shares = {entry.id: chance.choice([0, 0.3, 0.6, 0.8]) for entry in task.entries}
    rewordings = (one for one in task.queries if one.kind == "rewording" and not one.previous)
    return task.with_taught([one for one in rewordings if chance.random() < shares[one.near]])


def in_emails(task: Task) -> Task:
    """Each query stands between a greeting, a story about something else, and a closing."""
    chance, sentences = random.Random(task.name), _sentences(task.language)

    def wrapped(text: str) -> str:
        body = in_story(text, task.language, chance.randint(1, 5), chance)
        return f"{chance.choice(sentences['greeting'])}\n\n{body}\n\n{chance.choice(sentences['goodbye'])}"

    return task._replace(queries=[replace(one, query=wrapped(one.query)) for one in task.queries])


def in_story(text: str, language: str, sentences: int, chance: random.Random) -> str:
    """The text after so many sentences about something else, and sometimes before the last of them."""
    story = chance.sample(_sentences(language)["statement"], sentences)
    story.insert(sentences - (chance.random() < 0.2), text)
    return " ".join(one if one.endswith(tuple(".?!。？")) else f"{one}." for one in story)


def with_other_numbers(task: Task) -> Task:
    """The queries are the entries' own questions with another number or sign, which no entry answers."""
    chance = random.Random(task.name)

    def changed(found: re.Match[str]) -> str:
        is_bare = found.string[: found.start()].endswith(" ")
        return f"-{found[0]}" if is_bare and chance.random() < 0.2 else str(int(found[0]) + chance.randint(1, 9))

    titles = (entry.title for entry in task.entries if _NUMBER.search(entry.title))
    queries = [Example(_NUMBER.sub(changed, title, 1), (), "other_number") for title in titles for _ in range(2)]
    return task._replace(family="numbers", queries=queries)


@cache
def _sentences(language: str) -> dict[str, list[str]]:
    """By dialogue act."""
    sentences = defaultdict(list)
    for row in rows_of(OWN_DATA / "dialogue-acts.csv.gz"):
        if row["language"] == language:
            sentences[row["act"]].append(row["text"])
    return sentences
