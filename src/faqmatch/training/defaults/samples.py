"""The evidence of many labelled queries. It is gathered once and saved, so that a fit takes seconds."""

import pickle
from collections.abc import Iterator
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
from faqmatch.training.defaults.augmentation import in_emails, reduced, taught, with_other_numbers
from faqmatch.training.defaults.pairs import is_held_out
from faqmatch.training.defaults.tasks import Example, Task, asked, generated_for, listed, written

_QUERIES = {"real": 400, "near": 400, "suite": 160, "languages": 150}
_ASKED_QUERIES, _EMAILS = 32, 8
# A candidate gets a verdict more readily than in serving, so that the rule for reading can change without a new run.
_READ, _LEAST_CHANCE = 2, 0.02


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
    tasks = [(task, is_whole) for task, is_whole in _tasks(data, encoder, verifier) if task.queries]
    return [
        sample
        for task, is_whole in tqdm(tasks, "Gathering evidence", disable=None)
        for sample in samples_of(task, is_whole=is_whole, encoder=encoder, verifier=verifier)
    ]


def samples_of(task: Task, *, is_whole: bool, **settings: object) -> list[Sample]:
    snapshot, samples = task.snapshot(**settings), []
    for example in task.queries:
        for ranking in _rankings(snapshot, example):
            right = [snapshot.entry_id(hit.slot) in example.ids for hit in ranking.hits]
            evidence = _read(snapshot, ranking)
            samples.append(Sample(task.name, task.family, evidence, right, bool(example.ids), is_whole, example.kind))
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
            yield from ((one, False) for one in reduced(task))
    for task in asked(data)[1 :: 4 * step]:
        prepared = task._replace(name=f"{task.name}-generated").with_generated(
            generated_for(task), encoder=encoder, verifier=verifier
        )
        yield prepared.with_queries(_ASKED_QUERIES), True
    for task in asked(data)[2 :: 3 * step]:
        yield in_emails(task.with_queries(_EMAILS)), False
    yield from ((with_other_numbers(task), False) for task in (*own, *asked(data)[::step]))
    # Real knowledge bases have one phrasing for some entries, and several for others.
    for task in own:
        yield taught(task).with_queries(40), False


def _rankings(snapshot: Snapshot, example: Example) -> Iterator[Ranking]:
    context = None
    if example.previous:
        known = example.near if example.kind == "detail" else None
        context = Context(previous_query=example.previous, previous_id=known)
    previous = previous_turn(snapshot, context, Runtime())
    message = message_of(snapshot, example.query)
    for readings in readings_of(snapshot, message, previous, snapshot.standalone):
        yield from (
            one for one in likeliest_first(snapshot, message, readings, Runtime()) if one.hits and not one.is_exact
        )


def _read(snapshot: Snapshot, ranking: Ranking) -> Evidence:
    evidence, confidences = (
        ranking.evidence,
        dict(zip(ranking.decision.order, ranking.decision.confidences, strict=True)),
    )
    for place, position in enumerate(distinct_answers(evidence, confidences)[:_READ]):
        if snapshot.models.verifier and confidences[position] >= _LEAST_CHANCE * (place + 1) / 2:
            evidence = with_verdict(snapshot, evidence, position, ranking.hits[position])
    return evidence
