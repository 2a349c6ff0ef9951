"""Whether working through the inbox teaches more than labelling as many messages at random.

The traffic is the task's dev.csv, and its labels play the admin: an action gives the whole first group the label of its
first query, mistakes included. Each rival labels one random message of all the traffic an action, and always rightly.
The figure is coverage at 90% precision on the test queries. The verifier is off, as it would be most of the work.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.tasks import print_table
from faqmatch.curation.inbox import read_inbox
from faqmatch.curation.inbox_actions import Actions
from faqmatch.entries import LabelledQuery
from faqmatch.evaluation.figures import evaluate
from faqmatch.kb.state import Edit
from faqmatch.kb_settings import KbSettings
from faqmatch.language.masking import masked
from faqmatch.matching.pipeline import match
from faqmatch.matching.ranking import Runtime
from faqmatch.results import MatchOptions
from faqmatch.service.service import Service, ServiceSettings
from faqmatch.store.kbs import Action
from faqmatch.text import question_key
from faqmatch.training.defaults.tasks import Task, listed

ACTIONS = (20, 50, 100)
HALVED = (10, 25, 50)
DRAWS = 10
SETTINGS = KbSettings(verifier=None, keep_queries=True)


def coverage(task: Task) -> float:
    return 100 * evaluate(task.snapshot(**SETTINGS.model_dump()), task.queries).figures().coverage_at_90_precision


def with_phrasings(task: Task, added: Sequence[LabelledQuery]) -> Task:
    new = {entry.id: tuple(one.query for one in added if entry.id in one.ids) for entry in task.entries}
    return task._replace(entries=[replace(one, questions=one.questions + new[one.id]) for one in task.entries])


def at_random(task: Task, traffic: Sequence[LabelledQuery], count: int) -> str:
    draws = (random.Random(seed).sample(traffic, max(ACTIONS))[:count] for seed in range(DRAWS))
    found = [coverage(with_phrasings(task, draw)) for draw in draws]
    return f"{mean(found):.1f} ({min(found):.1f} to {max(found):.1f})"


def through_the_inbox(service: Service, task: Task, traffic: Sequence[LabelledQuery]) -> Iterator[tuple[int, Task]]:
    """Use the service's own recorder, inbox and actions. Yield the number of actions done, and the task by then."""
    kbs, entries, snapshot = (
        service.kbs,
        {entry.id: entry for entry in task.entries},
        task.snapshot(**SETTINGS.model_dump()),
    )
    kbs.write("default", lambda _: Edit(Action("create", "Created"), entries, SETTINGS), "admin", create=True)
    for number, one in enumerate(traffic):
        result = match(snapshot, one.query, MatchOptions(), Runtime(request_id=str(number)))
        service.recorder.note(one.query, MatchOptions(), result)
    service.recorder.flush()

    labels = {question_key(masked(one.query)): one.ids for one in traffic}
    for done in range(1, max(ACTIONS) + 1):
        queries = [one.query for one in read_inbox(kbs.store, kbs.served("default"), 0, 1).groups[0].queries]
        actions = Actions(kbs, service.limits, "default", "admin", queries)
        if ids := labels[question_key(queries[0])]:
            actions.add_phrasings(ids[0])
        else:
            actions.dismiss()
        if done in ACTIONS + HALVED:
            yield done, task._replace(entries=list(kbs.served("default").entries.values()))


def report(task: Task, traffic: Sequence[LabelledQuery]) -> None:
    print(f"{task.name} starts at {coverage(task):.1f} on {len(task.queries):,} queries.", flush=True)
    with (
        TemporaryDirectory() as folder,
        closing(Service(ServiceSettings(f"sqlite:///{folder}/faq.db", "unused"))) as service,
    ):
        taught = dict(through_the_inbox(service, task, traffic))
    figures = {done: f"{coverage(one):.1f}" for done, one in taught.items()}
    added = {done: sum(len(entry.learned) for entry in one.entries) for done, one in taught.items()}
    print_table(
        ["Actions", "Inbox", "Phrasings added", "Inbox, after half as many", "Random"],
        ([done, figures[done], added[done], figures[done // 2], at_random(task, traffic, done)] for done in ACTIONS),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--task", default="banking77-1", help="A task of suite.csv that has a dev.csv.")
    parser.add_argument("--queries", type=int, default=1_000, help="How many test queries to score, at random.")
    given = parser.parse_args()
    task, dev = (
        next(one for one in listed(given.data, "suite", split) if one.name == given.task) for split in ("test", "dev")
    )
    report(task.with_queries(given.queries), dev.queries)


if __name__ == "__main__":
    main()
