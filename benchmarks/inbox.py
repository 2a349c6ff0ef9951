"""Whether working through the inbox beats adding as many queries at random.

Usage: python -m benchmarks.inbox DATA [--choose]. The traffic is dev.csv, and its labels play the admin: an action
gives a whole group the label of its most central query, mistakes included. The figure is coverage at 90% precision on
the test queries. `--choose` compares the grouping's cosines instead, on queries that are not reported.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.tasks import DEFAULTS, Task, print_table, remembering_encoder, suite
from faqmatch.entries import Entry, LabelledQuery
from faqmatch.evaluation.figures import evaluate
from faqmatch.feedback.grouping import grouped
from faqmatch.feedback.inbox import read_inbox
from faqmatch.feedback.inbox_actions import Actions
from faqmatch.kb.state import Edit
from faqmatch.kb_settings import KbSettings
from faqmatch.language.masking import masked
from faqmatch.matching.pipeline import match
from faqmatch.matching.stages import Runtime
from faqmatch.results import MatchOptions
from faqmatch.service.files import read_faq
from faqmatch.service.service import Service, ServiceSettings
from faqmatch.text import question_key

TASK = "banking77-1"
ACTIONS = (50, 100, 200)
COSINES = (0.75, 0.78, 0.8, 0.82, 0.85)
SEEDS = 3


def coverage(task: Task) -> float:
    return 100 * evaluate(task.snapshot(), task.queries).figures().coverage_at_90_precision


def with_phrasings(task: Task, added: Sequence[LabelledQuery]) -> Task:
    new = {entry.id: tuple(one.query for one in added if entry.id in one.ids) for entry in task.entries}
    return task._replace(entries=[replace(one, questions=one.questions + new[one.id]) for one in task.entries])


def unanswered(task: Task, traffic: Sequence[LabelledQuery]) -> list[LabelledQuery]:
    return [one.query for one in evaluate(task.snapshot(), traffic).trials if one.result.outcome != "answer"]


def at_random(task: Task, pool: Sequence[LabelledQuery]) -> Iterator[str]:
    """Each pick gets its own right label."""
    orders = [random.Random(seed).sample(pool, max(ACTIONS)) for seed in range(SEEDS)]
    for count in ACTIONS:
        found = [coverage(with_phrasings(task, order[:count])) for order in orders]
        yield f"{mean(found):.1f} ({min(found):.1f} to {max(found):.1f})"


def through_the_inbox(service: Service, task: Task, traffic: Sequence[LabelledQuery]) -> Iterator[list[object]]:
    """By the service's own recorder, inbox and actions. The inbox is read again after each action."""
    kbs, entries = service.kbs, {entry.id: entry for entry in task.entries}
    kbs.write("kb", lambda _: Edit("Created", entries, KbSettings(keep_queries=True)), "admin", create=True)
    for number, one in enumerate(traffic):
        context = Runtime(request_id=str(number))
        service.recorder.note(
            one.query, MatchOptions(), match(kbs.served("kb").snapshot, one.query, MatchOptions(), context)
        )
    service.recorder.flush()

    labels = {question_key(masked(one.query)): one.ids for one in traffic}
    added, wrong, seconds = 0, 0, []
    for done in range(1, max(ACTIONS) + 1):
        started = perf_counter()
        inbox = read_inbox(kbs.store, kbs.served("kb"), 0, 1)
        seconds.append((inbox.queries, perf_counter() - started))
        queries = [one.query for one in inbox.groups[0].queries]
        label = labels[question_key(queries[0])]
        Actions(kbs, service.limits, "kb", "admin", queries).add_phrasings(label[0])
        added, wrong = added + len(queries), wrong + sum(labels[question_key(query)] != label for query in queries)
        if done in ACTIONS:
            figure = coverage(task._replace(entries=list(kbs.served("kb").entries.values())))
            yield [done, f"{figure:.1f}", added, f"{wrong / added:.1%}"]
    print(f"Reading {seconds[0][0]:,} queries took {seconds[0][1]:.2f} s at first, and then {seconds[1][1]:.2f} s.")


def report(task: Task, traffic: Sequence[LabelledQuery]) -> None:
    missed = unanswered(task, traffic)
    print(f"{task.name} starts at {coverage(task):.1f}, and leaves {len(missed):,} of {len(traffic):,} unanswered.")
    with TemporaryDirectory() as folder:
        service = Service(ServiceSettings(f"sqlite:///{folder}/faq.db", "unused"))
        rows = list(through_the_inbox(service, task, traffic))
        service.close()
    rivals = zip(at_random(task, traffic), at_random(task, missed), strict=True)
    header = ["Actions", "Inbox", "Phrasings added", "Mislabelled", "Random, of all", "Random, of the unanswered"]
    print_table(header, [[*row, *others] for row, others in zip(rows, rivals, strict=True)])


def choose(task: Task, training: Sequence[Entry]) -> None:
    """The traffic and the scored queries are both taken from the training set."""
    own, chance = {question for entry in task.entries for question in entry.questions}, random.Random(1)
    traffic, scored = [], []
    for entry in training:
        spare = [LabelledQuery(question, (entry.id,)) for question in entry.questions if question not in own]
        chance.shuffle(spare)
        count = min(20, len(spare) // 2)
        traffic, scored = traffic + spare[:count], scored + spare[count : count + 13]
    task, missed = task._replace(queries=scored), unanswered(task, traffic)
    vectors = remembering_encoder(DEFAULTS.encoder_name).encode_many([one.query for one in missed])

    def row(cosine: float) -> list[object]:
        groups = grouped(task.snapshot(), vectors, np.ones(len(missed), dtype=int), cosine)
        labelled = [[replace(missed[place], ids=missed[group[0]].ids) for place in group] for group in groups]
        stages = ([one for group in labelled[:count] for one in group] for count in ACTIONS)
        figures = [coverage(with_phrasings(task, added)) for added in stages]
        return [cosine, *(f"{figure:.1f}" for figure in (*figures, mean(figures)))]

    print_table(["Cosine", *map(str, ACTIONS), "Mean"], map(row, COSINES))


def main(data: Path, *, choosing: bool) -> None:
    task, dev = (next(task for task in suite(data, split) if task.name == TASK) for split in ("test", "dev"))
    if choosing:
        choose(task, read_faq(data / "faq/banking77/kb_full.csv").entries)
    else:
        report(task, dev.queries)


if __name__ == "__main__":
    main(Path(sys.argv[1]), choosing="--choose" in sys.argv[2:])
