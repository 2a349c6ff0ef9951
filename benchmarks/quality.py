"""Every figure of docs/how-it-works.md: python -m benchmarks.quality DATA [SECTION ...] [--queries N]

Each task is scored by weights that were fitted without its family. The models' outputs are kept on disk, so only the
first run is slow.
"""

import random
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from unittest.mock import patch
from zlib import crc32

from benchmarks.probe import fit_probe
from benchmarks.refit import fit, samples
from benchmarks.remembering import remembering_encoder
from benchmarks.tasks import (
    DEFAULTS,
    Task,
    cases_in,
    listed,
    print_table,
    read_task,
    real_files,
    with_entries,
    with_queries,
)  # fmt: skip
from faqmatch.evaluation.figures import Evaluation, Trial, evaluate
from faqmatch.kb_settings import MULTILINGUAL_ENCODER, KbSettings
from faqmatch.matching import guards as guard_rules
from faqmatch.weights import SIGNALS, Weights, weights_for

UNVERIFIED = KbSettings(verifier=None)
MULTILINGUAL = KbSettings(encoder=MULTILINGUAL_ENCODER, verifier=None)
EXAMPLES = Path(__file__).parents[1] / "examples"
FIGURES = {
    "top_1": "top-1",
    "coverage_at_90_precision": "coverage",
    "calibration_error": "calibration error",
    "coverage": "right answers given",
    "precision": "precision",
    "no_entry_answered": "no-entry queries answered",
}


class Bench:
    def __init__(self, data: Path, queries: int) -> None:
        self.data, self._queries = data, queries
        self.samples = cache(lambda encoder: samples(data, encoder))
        self.weights = cache(self._fit)

    def tasks(self, *lists: str) -> list[Task]:
        named = {task.name: task for name in lists for task in listed(self.data, name)}
        return [with_queries(task, self._queries) for task in named.values()]

    def run(self, task: Task, settings: KbSettings = DEFAULTS, left_out: str | None = None) -> Evaluation:
        weights = self.weights(settings.encoder_name, task.family, left_out)
        return evaluate(replace(task.snapshot(settings), weights=weights), task.queries)

    def _fit(self, encoder: str, family: str, left_out: str | None) -> Weights:
        others = [sample for sample in self.samples(encoder) if sample.task.family != family]
        start = replace(weights_for(remembering_encoder(encoder)), probe=fit_probe(self.data, family))
        return fit(others, start, left_out)


def half(evaluation: Evaluation, number: int) -> Evaluation:
    """Features and constants were chosen on half 0 of each task's queries."""
    trials = [trial for trial in evaluation.trials if crc32(trial.query.query.encode()) % 2 == number]
    return replace(evaluation, trials=trials)


def cells(evaluations: Iterable[Evaluation]) -> list[str]:
    """The mean of each figure, over the tasks that have it."""
    figures, row = [one.figures() for one in evaluations], []
    for name in FIGURES:
        values = [value for one in figures if (value := getattr(one, name)) is not None]
        row.append("" if not values else f"{mean(values):.3f}" if "error" in name else f"{100 * mean(values):.1f}")
    return row


def print_list(bench: Bench, name: str, settings: KbSettings) -> None:
    tasks = bench.tasks(name)
    results = [bench.run(task, settings) for task in tasks]
    rows = [[task.name, *cells([result])] for task, result in zip(tasks, results, strict=True)]
    labels = "mean on the half used for choosing", "mean on the other half"
    halves = [[label, *cells(half(result, number) for result in results)] for number, label in enumerate(labels)]
    print_table([name, *FIGURES.values()], [*rows, ["**mean**", *cells(results)], *halves])


def real(bench: Bench) -> None:
    print_list(bench, "real", DEFAULTS)


def near(bench: Bench) -> None:
    print_list(bench, "near", DEFAULTS)


def suite(bench: Bench) -> None:
    print_list(bench, "suite", DEFAULTS)


def removed(bench: Bench) -> None:
    """The real FAQs with a fifth of their entries removed, in three draws, at several thresholds."""
    tasks = [with_entries(task, len(task.entries) * 4 // 5, seed) for task in bench.tasks("real") for seed in range(3)]
    rows = []
    for label, settings in {"the defaults": DEFAULTS, "no verifier": UNVERIFIED}.items():
        results = [bench.run(task, settings) for task in tasks]
        for threshold in (0.5, 0.6, 0.7, 0.8, 0.85, 0.9):
            shares = []
            for result in results:
                given = [trial for trial in result.trials if trial.can_answer and trial.confidence >= threshold]
                right, orphans = sum(trial.is_right for trial in given), sum(not trial.query.ids for trial in given)
                shares.append([right / result.answerable, orphans / (len(result.trials) - result.answerable)])
            rows.append([label, threshold, *(f"{100 * mean(column):.1f}" for column in zip(*shares, strict=True))])
    print_table(["settings", "threshold", "right answers given", "removed entries' queries answered"], rows)


def off_topic(bench: Bench) -> None:
    """CLINC150's out-of-scope test queries, put to FAQs with real answers."""
    clinc = next(task for task in listed(bench.data, "suite") if task.family == "clinc150")
    queries = [query for query in clinc.queries if not query.ids][::2]
    example = read_task("the example", "", EXAMPLES / "bank.csv", EXAMPLES / "bank.queries.csv")
    results = {task.name: bench.run(task._replace(queries=queries)) for task in (*bench.tasks("real"), example)}
    print_table(["FAQ", "off-topic queries answered"], [[name, cells([one])[-1]] for name, one in results.items()])


def cheaper(bench: Bench) -> None:
    rows = [
        ["no verifier", name, *cells(bench.run(task, UNVERIFIED) for task in bench.tasks(name))]
        for name in ("real", "near", "suite")
    ]
    print_table(["settings", "list", *FIGURES.values()], rows)


def languages(bench: Bench) -> None:
    print_list(bench, "languages", MULTILINGUAL)
    results, rows = [bench.run(task, MULTILINGUAL) for task in bench.tasks("languages")], []
    for threshold in (0.5, 0.55, 0.6, 0.7, 0.8):
        points = [[point for point in one.curve() if point.threshold >= threshold][-1] for one in results]
        rows.append(
            [
                threshold,
                *(f"{100 * mean(getattr(one, name) for one in points):.1f}" for name in ("coverage", "precision")),
            ]
        )
    print_table(["threshold", "right answers given", "precision"], rows)
    english = read_task("mtop_en", "mtop", *(bench.data / "faq/mtop_en" / name for name in ("kb.csv", "test.csv")))
    german = read_task("example_de", "", EXAMPLES / "bank.de.csv", EXAMPLES / "bank.de.queries.csv")
    results = {task.name: bench.run(task, MULTILINGUAL) for task in (english, german)}
    results["example_de, multilingual verifier"] = bench.run(
        german, MULTILINGUAL.model_copy(update={"verifier": "multilingual"})
    )
    print_table(["task", *FIGURES.values()], [[name, *cells([result])] for name, result in results.items()])


def is_handled(trial: Trial) -> bool:
    """The right answer, or none where no entry fits."""
    return trial.is_right and trial.result.match is not None if trial.query.ids else trial.result.match is None


def cases(bench: Bench) -> None:
    """The model-labelled queries, by kind."""
    near_misses = cases_in(Path(__file__).parent / "near_misses")
    groups = {"real files": real_files(bench.data), "airline": [near_misses], "bank": [cases_in(bench.data / "cases")]}
    for name, tasks in groups.items():
        kinds = [kind for task in tasks for kind in task.kinds]
        runs = [[trial for task in tasks for trial in bench.run(task, one).trials] for one in (DEFAULTS, UNVERIFIED)]
        rows = []
        for kind in [*dict.fromkeys(kinds), "all"]:
            own = [[trial for trial, one in zip(run, kinds, strict=True) if kind in (one, "all")] for run in runs]
            failed = ["; ".join(trial.query.query[:60] for trial in one if not is_handled(trial)) for one in own]
            rows.append([kind, len(own[0]), *(sum(map(is_handled, one)) for one in own), *failed * (kind != "all")])
        print_table([name, "queries", "handled rightly", "with no verifier", "failed", "failed with none"], rows)


def objections(bench: Bench) -> None:
    """The answers that each kind of objection takes away, with the verifier and without it."""
    english = "real", "near", "suite"
    for settings, lists in ((DEFAULTS, english), (UNVERIFIED, english), (MULTILINGUAL, ["languages"])):
        tasks = bench.tasks(*lists)
        with patch.object(guard_rules, "objection", return_value=None):
            unguarded = [trial for task in tasks for trial in bench.run(task, settings).trials]
        guarded = [trial for task in tasks for trial in bench.run(task, settings).trials]
        blocked = Counter(
            (after.result.reason, before.is_right)
            for before, after in zip(unguarded, guarded, strict=True)
            if before.result.match and not after.can_answer
        )
        rows = [
            [reason, blocked[reason, True], blocked[reason, False]] for reason in sorted({one for one, _ in blocked})
        ]
        given = Counter(trial.is_right for trial in unguarded if trial.result.match)
        print_table(["guard", "right answers blocked", "wrong ones"], [*rows, ["of", given[True], given[False]]])


def ablation(bench: Bench) -> None:
    tasks, rows = [*bench.tasks("real", "suite"), *real_files(bench.data)], []
    for signal in (None, *SIGNALS):
        rows.append([signal or "none", *cells(bench.run(task, UNVERIFIED, signal) for task in tasks)])
    print_table(["signal left out", *FIGURES.values()], rows)


def noise(bench: Bench) -> None:
    """Queries with a typo, and queries at the end of an e-mail."""
    chance = random.Random(0)
    stories = [
        "Hi there! I have been meaning to write for weeks, but work has been busy and the kids were ill. {} Thanks!",
        "Good morning. My sister recommended you to me last spring, and so far I have been happy. {}\n\nRegards,\nAlex",
    ]

    def mistyped(text: str) -> str:
        words = text.split()
        if places := [place for place, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
            word = words[place := chance.choice(places)]
            at = chance.randrange(1, len(word) - 1)
            slips = word[at + 1] + word[at], word[at + 1], chance.choice("etaoin") + word[at + 1]
            words[place] = word[:at] + chance.choice(slips) + word[at + 2 :]
        return " ".join(words)

    def run(task: Task, change: Callable[[str], str]) -> Evaluation:
        queries = [replace(query, query=change(query.query)) for query in with_queries(task, 100).queries]
        return bench.run(task._replace(queries=queries))

    changes = {"as they are": str, "a typo": mistyped, "an e-mail": lambda text: chance.choice(stories).format(text)}
    rows = [[name, *cells(run(task, change) for task in bench.tasks("real"))] for name, change in changes.items()]
    print_table(["queries", *FIGURES.values()], rows)


SECTIONS = {
    one.__name__: one
    for one in (real, near, suite, removed, off_topic, cheaper, languages, cases, objections, noise, ablation)
}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--queries", type=int, default=10_000, help="Take at most this many queries from each task.")
    arguments = parser.parse_args()
    whole = Bench(arguments.data, arguments.queries)
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](whole)
