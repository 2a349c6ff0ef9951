"""What an LLM adds: python -m benchmarks.llm DATA WORK [SECTION ...] [--tasks NAME ...] [--queries N]

`generated` and `verdicts` replay the recorded replies of a strong LLM, the latter through an endpoint on loopback.
`live` runs both jobs on dstc9_rail against the endpoint that FAQMATCH_LLM_URL names. Weights are fitted as in
benchmarks.quality, without the task's family.
"""

import json
import random
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.quality import FIGURES, Bench, cells
from benchmarks.tasks import print_table
from faqmatch.curation.generating import FolderReplies, Writer, wanted_for
from faqmatch.curation.verdicts import learned, verdict_of
from faqmatch.entries import Generated
from faqmatch.evaluation.figures import Evaluation, Trial
from faqmatch.kb.state import KbState
from faqmatch.language.masking import masked
from faqmatch.matching.generated import checked
from faqmatch.matching.pipeline import match
from faqmatch.matching.ranking import Runtime
from faqmatch.models.library import ModelLibrary
from faqmatch.models.llm import NO_LLM, Llm, LlmSettings
from faqmatch.models.llm_judge import LlmJudge
from faqmatch.results import Context, MatchOptions
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.store.customer_queries import CustomerQuery
from faqmatch.store.kbs import Head
from faqmatch.training.defaults.tasks import Example, Task, read_task, rows_of

TASKS = ("dstc9_rail", "wixqa", "vira_en")
TIMED_QUERIES = 100


class Run(NamedTuple):
    evaluation: Evaluation
    calls: int


def task_named(data: Path, name: str) -> Task:
    rows = (row for kind in ("help", "real") for row in rows_of(data / f"faq/{kind}.csv") if row["task"] == name)
    row = next(rows, {"family": name, "kb": f"{name}/kb.csv", "queries": f"{name}/test.csv"})
    return read_task(name, row["family"], data / "faq" / row["kb"], data / "faq" / row["queries"])


def prepared(bench: Bench, task: Task) -> Task:
    """The recorded text goes through the service's checks. Those rank entries, so they take the held-out weights."""
    snapshot, texts = bench.snapshot(task), {}
    for block in f"\n{(bench.data / f'generated/{task.name}.txt').read_text()}".split("\n#")[1:]:
        number, *lines = block.splitlines()
        entry_id = task.entries[int(number) - 1].id
        kinds = (tuple(line[2:] for line in lines if line.startswith(mark)) for mark in "+-")
        texts[entry_id] = checked(snapshot, entry_id, Generated(*kinds))
    return with_texts(task, texts)


def with_texts(task: Task, texts: Mapping[str, Generated]) -> Task:
    return task._replace(entries=[replace(one, generated=texts.get(one.id, Generated())) for one in task.entries])


def options_of(example: Example) -> MatchOptions:
    return MatchOptions(context=Context(previous_query=example.previous) if example.previous else None)


def time_ratio(plain: Snapshot, with_text: Snapshot, queries: Sequence[Example]) -> float:
    """The models really run here, and the two snapshots take turns, so that both meet the same load."""
    models, seconds = ModelLibrary().models(plain.settings), [0.0, 0.0]
    snapshots = [replace(one, models=models) for one in (plain, with_text)]
    for snapshot in snapshots:
        match(snapshot, "how do I warm up?", MatchOptions())
    for number, example in enumerate(queries):
        for side in (number % 2, 1 - number % 2):
            started = time.process_time()
            match(snapshots[side], example.query, options_of(example))
            seconds[side] += time.process_time() - started
    return seconds[1] / seconds[0]


def generated(bench: Bench, tasks: Sequence[Task]) -> None:
    rows, runs, ratios = [], defaultdict(list), []
    for task in tasks:
        versions = {"as it is": task, "prepared": prepared(bench, task)}
        for name, version in versions.items():
            runs[name].append(bench.run(version))
        ratios.append(time_ratio(*map(bench.snapshot, versions.values()), task.with_queries(TIMED_QUERIES).queries))
        for name, ratio in zip(versions, (1, ratios[-1]), strict=True):
            rows.append([f"{task.name}, {name}", *cells(runs[name][-1:]), f"{ratio:.2f}"])
    for (name, own), ratio in zip(runs.items(), (1, mean(ratios)), strict=True):
        rows.append([f"**mean, {name}**", *cells(own), f"{ratio:.2f}"])
    print_table(["generated text", *FIGURES.values(), "time of a match"], rows)


class Recorded(ThreadingHTTPServer):
    """It gives the recorded verdict on `query`. If that entry is not among those shown, it says that none fits."""

    query = ""

    def __init__(self, data: Path, task: Task) -> None:
        super().__init__(("127.0.0.1", 0), _Replies)
        self.verdicts = {row["query"]: row for row in rows_of(data / f"verdicts/{task.name}.csv")}
        self.entries = {entry.id: entry for entry in task.entries}

    def reply(self, shown: list[dict[str, Any]]) -> dict[str, float]:
        row = self.verdicts[self.query]
        entry = self.entries.get(row["id"])
        chosen = [one for one in shown if entry and entry.title.startswith(one["questions"][0])]
        chosen.sort(key=lambda one: not (entry and one["answer"][:40] in entry.answer))
        return {"choice": (chosen or shown)[0]["number"], "probability": float(row["probability"]) if chosen else 0}


class _Replies(BaseHTTPRequestHandler):
    server: Recorded

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply(json.loads(request["messages"][-1]["content"])["entries"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def replaying(data: Path, task: Task) -> Iterator[tuple[Llm, Recorded]]:
    with Recorded(data, task) as server, patch.dict("os.environ", NO_PROXY="127.0.0.1"):
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Llm(LlmSettings(f"http://127.0.0.1:{server.server_port}/v1", "recorded", timeout=60)), server
        finally:
            server.shutdown()


def asking(bench: Bench, task: Task, llm: Llm, server: Recorded | None = None) -> Run:
    snapshot, trials, before = bench.snapshot(task, verifier="llm"), [], llm.outcomes.total()
    snapshot = replace(snapshot, models=snapshot.models._replace(judge=LlmJudge(llm)))
    for example in task.queries:
        if server:
            server.query = example.query
        trials.append(Trial(example, match(snapshot, example.query, options_of(example), Runtime(may_ask_llm=True))))
    return Run(Evaluation(trials, snapshot.settings.threshold_in_use), llm.outcomes.total() - before)


def having_accepted(task: Task, run: Run) -> Task:
    """The task after one click in the inbox."""
    rows = [
        (CustomerQuery(str(number), 0, "settled", masked(trial.query.query)), verdict)
        for number, trial in enumerate(run.evaluation.trials)
        if not trial.query.previous and (verdict := verdict_of(trial.result))
    ]
    snapshot = task.snapshot()
    changes = learned(KbState(Head("", task.name), snapshot.entries, snapshot), rows)
    return task._replace(entries=[changes.get(entry.id, entry) for entry in task.entries])


def _runs(bench: Bench, task: Task, llm: Llm, server: Recorded) -> dict[str, tuple[Run, Run]]:
    """Each way of asking, with the run that asks always on the same queries."""
    middle, ready = len(task.queries) // 2, prepared(bench, task)
    first, second = task.queries[:middle], task.queries[middle:]

    def run(version: Task, queries: list[Example]) -> Run:
        return asking(bench, version._replace(queries=queries), llm, server)

    with patch("faqmatch.matching.judge.is_in_doubt", return_value=True):
        always, always_later = run(task, task.queries), run(task, second)
    taught = having_accepted(ready, run(ready, first))
    return {
        "never": (Run(bench.run(task), 0), always),
        "always": (always, always),
        "in doubt": (run(task, task.queries), always),
        "in doubt, prepared": (run(ready, task.queries), always),
        "second half: always": (always_later, always_later),
        "second half: in doubt, prepared, verdicts accepted": (run(taught, second), always_later),
    }


def verdicts(bench: Bench, tasks: Sequence[Task], most_queries: int) -> None:
    by_way = defaultdict(list)
    for whole in tasks:
        with replaying(bench.data, whole) as (llm, server):
            task = whole._replace(queries=[one for one in whole.queries if one.query in server.verdicts])
            # The halves are random, because a file may list its queries by entry.
            task = task._replace(queries=random.Random(0).sample(task.queries, len(task.queries))[:most_queries])
            runs = _runs(bench, task, llm, server)
            if llm.outcomes["ok"] != llm.outcomes.total():
                raise SystemExit(f"Some replayed calls failed: {+llm.outcomes}.")
        _print_runs(f"{task.name}, {len(task.queries)} queries", {way: [pair] for way, pair in runs.items()})
        for way, pair in runs.items():
            by_way[way].append(pair)
    _print_runs("the mean, asking", by_way)


def _print_runs(title: str, by_way: dict[str, list[tuple[Run, Run]]]) -> None:
    rows = []
    for way, pairs in by_way.items():
        of_always = mean(run.calls / max(always.calls, 1) for run, always in pairs)
        of_queries = mean(run.calls / len(run.evaluation.trials) for run, _ in pairs)
        rows.append([way, *cells(run.evaluation for run, _ in pairs), f"{of_always:.0%}", f"{of_queries:.0%}"])
    print_table([title, *FIGURES.values(), "calls, of asking always", "calls, of the queries"], rows)


def live(bench: Bench, task: Task) -> None:
    if (settings := LlmSettings.from_environment()) is None:
        raise SystemExit(" ".join(NO_LLM))
    llm, snapshot, started = Llm(settings), bench.snapshot(task), time.monotonic()
    with TemporaryDirectory() as folder:
        writer = Writer(llm, snapshot, FolderReplies(Path(folder)), lambda *_: None)
        texts = writer.texts(wanted_for(task.entries, snapshot.settings, settings.model))
    seconds = time.monotonic() - started
    rows = [
        ["as it is", *cells([bench.run(task)]), 0, ""],
        ["prepared", *cells([bench.run(with_texts(task, texts))]), writer.counts["calls"], f"{seconds:.0f}"],
    ]
    print(f"Prepared in {seconds:.0f} seconds: {dict(writer.counts)}.\n", flush=True)
    started = time.monotonic()
    run = asking(bench, task, llm)
    rows.append(["asking in doubt", *cells([run.evaluation]), run.calls, f"{time.monotonic() - started:.0f}"])
    print_table([settings.model, *FIGURES.values(), "calls", "seconds"], rows)
    print(f"Calls by outcome: {dict(+llm.outcomes)}. Tokens: {dict(llm.tokens)}.")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("sections", nargs="*", help="generated, verdicts, live. The first two are the default.")
    parser.add_argument("--tasks", nargs="+", default=TASKS, help="`live` takes the first.")
    parser.add_argument("--queries", type=int, default=10_000, help="Take at most this many queries from each task.")
    arguments = parser.parse_args()
    whole = Bench(arguments.data, arguments.work, arguments.queries)
    chosen = [task_named(arguments.data, name) for name in arguments.tasks]
    sampled = [task.with_queries(arguments.queries) for task in chosen]
    sections = {
        "generated": lambda: generated(whole, sampled),
        "verdicts": lambda: verdicts(whole, chosen, arguments.queries),
        "live": lambda: live(whole, sampled[0]),
    }
    for section in arguments.sections or ("generated", "verdicts"):
        sections[section]()
