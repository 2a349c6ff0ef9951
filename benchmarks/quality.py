"""The figures on the quality of matches: python -m benchmarks.quality DATA WORK [SECTION ...] [--queries N]

Each public task is scored by weights that were fitted without its family, on the evidence that `make weights` saved in
WORK. The models' outputs are kept on disk, so only the first run is slow.
"""

import random
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.tasks import HERE, cases_in, print_table, real_files
from faqmatch.evaluation.figures import Evaluation, Trial
from faqmatch.kb_settings import ENGLISH_VERIFIER
from faqmatch.matching.pipeline import match
from faqmatch.results import Context, MatchOptions
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.defaults.calibration import Batch, batch_of, fit_weights
from faqmatch.training.defaults.network import AdaptedDeberta
from faqmatch.training.defaults.remembering import remembering_encoder, remembering_verifier
from faqmatch.training.defaults.samples import saved_samples
from faqmatch.training.defaults.tasks import Example, Task, listed, read_task, rows_of
from faqmatch.training.defaults.verifier import tokenizer_for
from faqmatch.weights import Weights, weights_for
from faqmatch_index.known_models import ADAPTERS

FIGURES = {
    "top_1": "top-1",
    "coverage_at_90_precision": "coverage",
    "calibration_error": "calibration error",
    "coverage": "right answers given",
    "precision": "precision",
    "no_entry_answered": "no-entry queries answered",
}


class Bench:
    def __init__(self, data: Path, work: Path, queries: int) -> None:
        self.data, self._work, self._queries = data, work, queries
        self._batch, self._weights = cache(self._load), cache(self._fit)

    def tasks(self, name: str) -> list[Task]:
        return [task.with_queries(self._queries) for task in listed(self.data, name)]

    def snapshot(self, task: Task, **settings: object) -> Snapshot:
        # Where the queries are in another language than the KB, its admin has named that language.
        asked_in = [code for code in task.name.split("_")[2:] if len(code) == 2]
        snapshot = task.snapshot(languages=asked_in, **settings)
        return replace(snapshot, weights=self._weights(snapshot.settings.encoder_name, task.family))

    def run(self, task: Task, **settings: object) -> Evaluation:
        snapshot = self.snapshot(task, **settings)
        trials = [Trial(one, match(snapshot, one.query, _options(one))) for one in task.queries]
        return Evaluation(trials, snapshot.settings.threshold_in_use)

    def _load(self, encoder: str) -> Batch:
        return batch_of(saved_samples(self.data, self._work, encoder), weights_for(remembering_encoder(encoder)))

    def _fit(self, encoder: str, family: str) -> Weights:
        shipped, batch = weights_for(remembering_encoder(encoder)), self._batch(encoder)
        return fit_weights(batch.without([family]), shipped) if family in batch.families else shipped


def _options(example: Example) -> MatchOptions:
    return MatchOptions(context=Context(previous_query=example.previous) if example.previous else None)


def cells(evaluations: Iterable[Evaluation]) -> list[str]:
    """The mean of each figure, over the tasks that have it."""
    figures, row = [one.figures() for one in evaluations], []
    for name in FIGURES:
        values = [value for one in figures if (value := getattr(one, name)) is not None]
        row.append("" if not values else f"{mean(values):.3f}" if "error" in name else f"{100 * mean(values):.1f}")
    return row


def of_list(name: str) -> Callable[[Bench], None]:
    def section(bench: Bench) -> None:
        results = {task.name: bench.run(task) for task in bench.tasks(name)}
        rows = [[task, *cells([result])] for task, result in results.items()]
        unverified = cells(bench.run(task, verifier=None) for task in bench.tasks(name))
        means = [["**mean**", *cells(results.values())], ["with no verifier", *unverified]]
        print_table([name, *FIGURES.values()], [*rows, *means])

    return section


def print_kinds(bench: Bench, name: str, tasks: Sequence[Task]) -> None:
    runs = [[one for task in tasks for one in bench.run(task, **given).trials] for given in ({}, {"verifier": None})]
    rows = []
    for kind in dict.fromkeys(trial.query.kind for trial in runs[0]):
        own = [[trial for trial in run if trial.query.kind == kind] for run in runs]
        given = [[trial.is_right for trial in run if trial.result.match] for run in own]
        rows.append([kind, len(own[0]), *(one.count(is_right) for one in given for is_right in (True, False))])
    print_table([name, "queries", "answered rightly", "wrongly", "with no verifier: rightly", "wrongly"], rows)


def reworded(bench: Bench) -> None:
    for name in ("everyday", "reworded"):
        print_kinds(bench, name, [cases_in(folder) for folder in sorted((HERE / name).iterdir())])


def reworded_languages(bench: Bench) -> None:
    for name in ("everyday_languages", "reworded_languages"):
        print_kinds(bench, name, [cases_in(folder, folder.name) for folder in sorted((HERE / name).iterdir())])


def german(bench: Bench) -> None:
    kb = bench.data / "faq/covid_de/kb.csv"
    tasks = (read_task(file.stem, "covid", kb, file, "de") for file in sorted(HERE.glob("german_faq*.csv")))
    print_table(["a real German FAQ", *FIGURES.values()], [[task.name, *cells([bench.run(task)])] for task in tasks])


def int8(bench: Bench) -> None:
    """The English verifier as it is served, with its early exits, beside the whole network as it was trained."""
    adapter = ADAPTERS[ENGLISH_VERIFIER]
    network, tokenizer = AdaptedDeberta(adapter.base), tokenizer_for(adapter)
    network.load_adapter(adapter.file)

    def logits(text: str, other: str) -> np.ndarray:
        with torch.no_grad():
            return network([tokenizer.encode(text, other).ids])[-1].numpy()

    tasks = [task.with_queries(150) for name in ("real", "near") for task in listed(bench.data, name)]
    rows = [["int8", *cells(map(bench.run, tasks))]]
    with patch.object(remembering_verifier(ENGLISH_VERIFIER), "logits", logits):
        rows.append(["as trained", *cells(map(bench.run, tasks))])
    print_table(["the verifier", *FIGURES.values()], rows)


def files(bench: Bench) -> None:
    print_kinds(bench, "published files", real_files(bench.data))


def logingov(bench: Bench) -> None:
    """Its messages with two questions are left out, since no one entry is right for them."""
    task = read_task("logingov", "logingov", *(bench.data / "faq/logingov" / name for name in ("kb.csv", "test.csv")))
    task = task._replace(queries=[one for one in task.queries if one.kind != "two_questions"])
    details = rows_of(HERE / "article_details.csv")
    result = bench.run(task._replace(queries=[Example(row["query"], (row["id"],)) for row in details]))
    print_table(
        ["logingov", *FIGURES.values()], [["messages", *cells([bench.run(task)])], ["details", *cells([result])]]
    )
    held = [
        " ".join(row["evidence"].split()) in " ".join((best.passage or best.answer).split())
        for row, trial in zip(details, result.trials, strict=True)
        if trial.is_right and (best := trial.result.candidates[0])
    ]
    print(f"The passage holds the answer for {sum(held)} of the {len(held)} details whose article ranks first.\n")


def noise(bench: Bench) -> None:
    """The real FAQs' queries with a typo, and inside an e-mail."""
    chance = random.Random(0)
    frames = [row for row in rows_of(HERE / "conversations/emails.csv") if row["language"] == "en"]

    def mistyped(text: str) -> str:
        words = text.split()
        if places := [place for place, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
            word = words[place := chance.choice(places)]
            at = chance.randrange(1, len(word) - 1)
            slips = word[at + 1] + word[at], word[at + 1], chance.choice("etaoin") + word[at + 1]
            words[place] = word[:at] + chance.choice(slips) + word[at + 2 :]
        return " ".join(words)

    def wrapped(text: str) -> str:
        frame = chance.choice(frames)
        return f"{frame['before']} {text if text.endswith(tuple('.?!')) else f'{text}.'}\n\n{frame['after']}"

    def run(task: Task, change: Callable[[str], str]) -> Evaluation:
        queries = [replace(query, query=change(query.query)) for query in task.with_queries(150).queries]
        return bench.run(task._replace(queries=queries))

    changes = {"as they are": str, "with a typo": mistyped, "in an e-mail": wrapped}
    rows = [
        [name, *cells(run(task, change) for task in listed(bench.data, "real"))] for name, change in changes.items()
    ]
    print_table(["queries", *FIGURES.values()], rows)


SECTIONS = {name: of_list(name) for name in ("help", "real", "near", "suite", "languages")}
SECTIONS |= {one.__name__: one for one in (reworded, reworded_languages, german, int8, files, logingov, noise)}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--queries", type=int, default=10_000, help="Take at most this many queries from each task.")
    arguments = parser.parse_args()
    whole = Bench(arguments.data, arguments.work, arguments.queries)
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](whole)
