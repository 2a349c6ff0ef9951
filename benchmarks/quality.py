"""Every figure of docs/how-it-works.md: python -m benchmarks.quality DATA [SECTION ...]

Each task is scored by weights that were fitted without its family.
"""

import csv
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.refit import Sample, fit, samples
from benchmarks.tasks import Task, print_table, read_task, suite, with_entries, with_queries
from faqmatch.entries import LabelledQuery
from faqmatch.evaluation.figures import Evaluation, Figures, Trial, evaluate
from faqmatch.kb_settings import KbSettings
from faqmatch.matching import verify
from faqmatch.weights import SIGNALS, Weights

HEADER = ["top-1", "coverage at 90% precision", "calibration error", "precision at 0.7", "coverage at 0.7"]
GREETINGS = ["Hi there! {}", "Good morning, sorry to bother you. {}", "hello {}", "Hey, quick question: {} Thanks!"]


class Bench:
    def __init__(self, data: Path) -> None:
        self.data, self.tasks = data, suite(data)
        self.named = {task.name: task for task in self.tasks}
        self._samples: Callable[[], list[Sample]] = cache(lambda: samples(data))
        self._weights = cache(self._fit)
        self.evaluations: Callable[[], list[Evaluation]] = cache(lambda: list(map(self.run, self.tasks)))

    def run(self, task: Task, signals: Sequence[str] = SIGNALS) -> Evaluation:
        return evaluate(replace(task.snapshot(), weights=self._weights(task.family, signals)), task.queries)

    def _fit(self, family: str, signals: Sequence[str]) -> Weights:
        return fit([sample for sample in self._samples() if sample.family != family], signals)


def cells(*figures: Figures) -> list[str]:
    """The mean of each figure."""
    names = ("top_1", "coverage_at_90_precision", "calibration_error", "precision", "coverage")
    means = {name: mean(getattr(one, name) or 0 for one in figures) for name in names}
    return [f"{value:.3f}" if name == "calibration_error" else f"{100 * value:.1f}" for name, value in means.items()]


def is_handled(trial: Trial) -> bool:
    """The right answer, or none where no entry fits."""
    return trial.is_right and trial.result.match is not None if trial.query.ids else trial.result.match is None


def tasks(bench: Bench) -> None:
    figures = [evaluation.figures() for evaluation in bench.evaluations()]
    rows = [[task.name, *cells(one)] for task, one in zip(bench.tasks, figures, strict=True)]
    print_table(["task", *HEADER], [*rows, ["mean", *cells(*figures)]])
    pooled = Evaluation([trial for evaluation in bench.evaluations() for trial in evaluation.trials], 0.7)
    print_table(
        ["mean confidence", "share right", "queries"], [[f"{c:.2f}", f"{a:.2f}", n] for c, a, n in pooled.reliability()]
    )


def ablation(bench: Bench) -> None:
    rows = []
    for signal in SIGNALS:
        kept = tuple(name for name in SIGNALS if name != signal)
        rows.append([f"without `{signal}`", *cells(*(bench.run(task, kept).figures() for task in bench.tasks))])
    paper = KbSettings(ranker="soft_cardinality")
    alone = (evaluate(task.snapshot(paper), task.queries).figures() for task in bench.tasks)
    print_table(["ranking", *HEADER], [*rows, ["the ranker `soft_cardinality`, at its own threshold", *cells(*alone)]])


def guards(bench: Bench) -> None:
    """The answers that each mechanism takes away on the ten tasks."""
    with (
        patch.object(verify, "objection", lambda *_: None),
        patch("faqmatch.matching.decide._is_vague", lambda *_: False),
        patch("faqmatch.matching.pipeline.questions_in", lambda *_: []),
    ):
        unguarded = [trial for task in bench.tasks for trial in bench.run(task).trials]
    guarded = [trial for evaluation in bench.evaluations() for trial in evaluation.trials]
    blocked = Counter(
        (after.result.reason if not after.can_answer else "an entry gave way to its twin", before.is_right)
        for before, after in zip(unguarded, guarded, strict=True)
        if before.result.match and (not after.result.match or after.result.match.id != before.result.match.id)
    )
    given = Counter(trial.is_right for trial in unguarded if trial.result.match)
    rows = [[reason, blocked[reason, True], blocked[reason, False]] for reason in sorted({one for one, _ in blocked})]
    print_table(["guard", "right answers blocked", "wrong answers blocked"], [*rows, ["of", given[True], given[False]]])


def cases(bench: Bench) -> None:
    """With the shipped weights, which were fitted on neither set."""
    for folder in (bench.data / "cases", Path(__file__).parent / "near_misses"):
        task = read_task(folder.name, folder.name, folder / "kb.csv", folder / "queries.csv")
        with (folder / "queries.csv").open(encoding="utf-8", newline="") as file:
            kinds = [row["kind"] for row in csv.DictReader(file)]
        trials = list(zip(kinds, evaluate(task.snapshot(), task.queries).trials, strict=True))
        rows = []
        for kind in [*dict.fromkeys(kinds), "all"]:
            own = [trial for one, trial in trials if kind in (one, "all")]
            groups = [[trial for trial in own if bool(trial.query.ids) == has_entry] for has_entry in (False, True)]
            failed = "; ".join(trial.query.query for trial in own if not is_handled(trial) and kind != "all")
            rows.append([kind, *(f"{sum(map(is_handled, group))} of {len(group)}" for group in groups), failed])
        print_table([folder.name, "held back", "answered rightly", "failed"], rows)


def shapes(bench: Bench) -> None:
    """Tiny knowledge bases, and one entry that dwarfs the others."""
    banking, clinc = bench.named["banking77-5"], bench.named["clinc150-10"]
    unrelated = with_queries(clinc._replace(queries=[query for query in clinc.queries if not query.ids]), 200).queries
    rows = []
    for size in (1, 3, 10):
        row = [size]
        for source in (bench.named["banking77-1"], banking, bench.named["covid"]):
            small = (with_entries(source, size, seed)._replace(queries=unrelated) for seed in range(10))
            row.append(f"{mean(bench.run(task).figures().no_entry_answered for task in small):.1%}")
        rows.append(row)
    print_table(["entries", "unrelated answered: banking77-1", "banking77-5", "covid"], rows)

    full = read_task("", "", bench.data / "faq/banking77/kb_full.csv", bench.data / "faq/banking77/dev.csv").entries
    rows = []
    for is_large in (False, True):
        taken = []
        for big in sorted(full, key=lambda entry: -len(entry.questions))[:5]:
            # No entry has 300 phrasings, so each is also asked politely and curtly.
            many = [form.format(text) for form in ("{}", "{} please", "help, {}") for text in big.questions][:300]
            entries = [replace(big, questions=many) if is_large and e.id == big.id else e for e in banking.entries]
            others = [query for query in with_queries(banking, 1_000).queries if big.id not in query.ids]
            trials = bench.run(banking._replace(entries=entries, queries=others)).trials
            led = [trial for trial in trials if trial.result.candidates[0].id == big.id]
            taken.append([len(led) / len(trials), sum(bool(trial.result.match) for trial in led) / len(trials)])
        rows.append([300 if is_large else 5, *(f"{mean(shares):.1%}" for shares in zip(*taken, strict=True))])
    print_table(["phrasings of one entry", "other entries' queries that it leads", "that it answers"], rows)


def noise(bench: Bench) -> None:
    chance = random.Random(0)

    def mistyped(text: str) -> str:
        words = text.split()
        if places := [place for place, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
            word = words[place := chance.choice(places)]
            at = chance.randrange(1, len(word) - 1)
            slips = word[at + 1] + word[at], word[at + 1], chance.choice("etaoin") + word[at + 1]
            words[place] = word[:at] + chance.choice(slips) + word[at + 2 :]
        return " ".join(words)

    def changed(change: Callable[[str], str]) -> Iterator[Figures]:
        for task in (with_queries(task, 500) for task in bench.tasks):
            yield bench.run(
                task._replace(queries=[LabelledQuery(change(q.query), q.ids) for q in task.queries])
            ).figures()

    changes = {"as they are": str, "a typo": mistyped, "a greeting": lambda text: chance.choice(GREETINGS).format(text)}
    print_table(["queries", *HEADER], [[name, *cells(*changed(change))] for name, change in changes.items()])


SECTIONS = {section.__name__: section for section in (tasks, cases, guards, shapes, noise, ablation)}

if __name__ == "__main__":
    bench = Bench(Path(sys.argv[1]))
    for name in sys.argv[2:] or SECTIONS:
        SECTIONS[name](bench)
