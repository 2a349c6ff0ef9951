"""The evidence of many labelled queries. It is gathered once and saved, so that a fit takes seconds."""

import pickle
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from faqmatch.decision.decide import distinct_answers
from faqmatch.evidence import Evidence
from faqmatch.kb_settings import MULTILINGUAL_ENCODER
from faqmatch.matching.pipeline import previous_turn
from faqmatch.matching.query import message_of
from faqmatch.matching.ranking import Ranking, Runtime
from faqmatch.matching.readings import readings_of
from faqmatch.matching.stages import likeliest_first
from faqmatch.matching.verify import with_verdict
from faqmatch.results import Context
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.defaults.pairs import is_held_out
from faqmatch.training.defaults.tasks import Example, Task, asked, generated_for, listed, written

_QUERIES = {"real": 400, "near": 400, "suite": 200, "languages": 200}
_ASKED_QUERIES = 36
_SMALL_KBS = (1, 3, 10)
# More candidates get a verdict than serving would read, so that the rule for reading can change without a new run.
_READ, _LEAST_CHANCE = 3, 0.02


class Sample(NamedTuple):
    """One reading of a query. `is_whole` is false where entries were taken out of the task's knowledge base."""

    task: str
    family: str
    evidence: Evidence
    right: list[bool]
    is_answerable: bool
    is_whole: bool
    kind: str


def saved_samples(data: Path, work: Path, encoder: str) -> list[Sample]:
    file = work / f"{encoder.replace('/', '--')}.samples"
    if not file.exists():
        file.write_bytes(
            pickle.dumps(gather(data, encoder, "multilingual" if encoder == MULTILINGUAL_ENCODER else "local"))
        )
    samples: list[Sample] = pickle.loads(file.read_bytes())
    return samples


def gather(data: Path, encoder: str, verifier: str | None) -> list[Sample]:
    samples = []
    for task, is_whole in tqdm(list(_tasks(data, encoder, verifier)), "Gathering evidence", disable=None):
        snapshot = task.snapshot(encoder=encoder, verifier=verifier)
        for example in task.queries:
            for ranking in _rankings(snapshot, example):
                right = [snapshot.entry_id(hit.slot) in example.ids for hit in ranking.hits]
                evidence = _read(snapshot, ranking)
                samples.append(
                    Sample(task.name, task.family, evidence, right, bool(example.ids), is_whole, example.kind)
                )
    return samples


def _tasks(data: Path, encoder: str, verifier: str | None) -> Iterator[tuple[Task, bool]]:
    is_multilingual = encoder == MULTILINGUAL_ENCODER
    public = {
        task.name: task.with_queries(_QUERIES[name])
        for name in (("languages", "real") if is_multilingual else ("suite", "near", "real"))
        for task in listed(data, name)
    }
    # In covid_de, several bodies answer the same question and one is labelled, so right answers count as wrong.
    public.pop("covid_de", None)
    own = [task for task in written() if is_held_out(task) and (task.language == "en" or is_multilingual)]
    step = 4 if is_multilingual else 1
    for task in (*public.values(), *own, *(task.with_queries(_ASKED_QUERIES) for task in asked(data)[::step])):
        yield task, True
    for task in public.values():
        if not task.name.endswith("_near"):
            yield from ((one, False) for one in _reduced(task))
    for task in asked(data)[1::4]:
        prepared = task._replace(name=f"{task.name}-generated").with_generated(
            generated_for(task), encoder=encoder, verifier=verifier
        )
        yield prepared.with_queries(_ASKED_QUERIES), True
    # Real knowledge bases have one phrasing for some entries, and several for others.
    for task in own:
        yield _taught(task).with_queries(40), False


def _reduced(task: Task) -> Iterator[Task]:
    """The task with entries removed, which shows what a query with no right entry looks like, and small KBs."""
    yield task.with_entries(len(task.entries) * 2 // 3).with_queries(len(task.queries) * 2 // 3)
    for size in _SMALL_KBS:
        small = task.with_entries(size, seed=size)
        answerable = [query for query in small.queries if query.ids][:10]
        yield small._replace(
            queries=answerable + [query for query in small.queries if not query.ids][: len(answerable) + 4]
        )


def _taught(task: Task) -> Task:
    chance = random.Random(0)
    shares = {entry.id: chance.choice([0, 0.3, 0.6, 0.8]) for entry in task.entries}
    rewordings = (one for one in task.queries if one.kind == "rewording" and not one.previous)
    taught = [one for one in rewordings if chance.random() < shares[one.near]]
    entries = [
        replace(entry, questions=(*entry.questions, *(one.query for one in taught if one.near == entry.id)))
        for entry in task.entries
    ]
    return task._replace(entries=entries, queries=[one for one in task.queries if one not in taught])


def _rankings(snapshot: Snapshot, example: Example) -> Iterator[Ranking]:
    context = None
    if example.previous:
        known = example.near if example.kind == "detail" else None
        context = Context(previous_query=example.previous, previous_id=known)
    previous = previous_turn(snapshot, context, Runtime())
    message = message_of(snapshot, example.query)
    for readings in readings_of(snapshot, message, previous, snapshot.standalone):
        yield from (one for one in likeliest_first(snapshot, readings, Runtime()) if one.hits and not one.is_exact)


def _read(snapshot: Snapshot, ranking: Ranking) -> Evidence:
    evidence, confidences = (
        ranking.evidence,
        dict(zip(ranking.decision.order, ranking.decision.confidences, strict=True)),
    )
    for place, position in enumerate(distinct_answers(evidence, confidences)[:_READ]):
        if snapshot.models.verifier and confidences[position] >= _LEAST_CHANCE * (place + 1) / 2:
            evidence = with_verdict(snapshot, evidence, position, ranking.hits[position])
    return evidence
