"""The evaluation data, as knowledge bases with labelled queries."""

import csv
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from benchmarks.remembering import remembering_encoder, remembering_verifier
from faqmatch.entries import Entry, LabelledQuery
from faqmatch.formats import read_file, read_queries
from faqmatch.kb_settings import KbSettings
from faqmatch.snapshot.snapshot import Models, Snapshot

DEFAULTS = KbSettings()
REAL_FILES = Path(__file__).with_name("real_files.csv")


class Task(NamedTuple):
    name: str
    family: str
    entries: list[Entry]
    queries: list[LabelledQuery]
    kinds: Sequence[str] = ()  # The model-labelled tasks say of what kind each query is.

    @property
    def language(self) -> str:
        """That of the KB. A task NAME_xx or NAME_xx_yy has its KB in xx."""
        return next((code for code in self.name.split("_")[1:] if len(code) == 2), "en")

    def snapshot(self, settings: KbSettings = DEFAULTS) -> Snapshot:
        encoder = remembering_encoder(settings.encoder_name)
        verifier = remembering_verifier(settings.verifier_name) if settings.verifier_name else None
        settings = settings.model_copy(update={"language": self.language})
        return Snapshot.build(self.entries, settings, Models(encoder, verifier=verifier), encoder.encode_many)


def read_task(name: str, family: str, kb: Path, queries: Path) -> Task:
    entries = read_file(kb.read_bytes(), kb.name).entries
    return Task(name, family, entries, read_queries(queries.read_bytes(), queries.name))


def listed(data: Path, name: str, split: str = "test") -> list[Task]:
    """The tasks of a list such as "real", or with `split` "dev", those that have development queries."""
    rows = [(row, (data / "faq" / row["queries"]).with_stem(split)) for row in _rows(data / f"faq/{name}.csv")]
    return [read_task(row["task"], row["family"], data / "faq" / row["kb"], q) for row, q in rows if q.exists()]


def cases_in(folder: Path) -> Task:
    task = read_task(folder.name, folder.name, folder / "kb.csv", folder / "queries.csv")
    return task._replace(kinds=[row["kind"] for row in _rows(folder / "queries.csv")])


def real_files(data: Path) -> list[Task]:
    """Model-labelled queries about three published FAQ files. They name an entry by its place in the file."""
    tasks = []
    for name, rows in groupby(_rows(REAL_FILES), itemgetter("file")):
        entries, own = read_file((data / "files" / name).read_bytes(), name).entries, list(rows)
        ids = (tuple(entries[int(number) - 1].id for number in row["entry"].split("|") if number) for row in own)
        queries = [LabelledQuery(row["query"], one) for row, one in zip(own, ids, strict=True)]
        tasks.append(Task(name, name, entries, queries, [row["kind"] for row in own]))
    return tasks


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def with_entries(task: Task, count: int, seed: int) -> Task:
    """A random few of the entries. The queries of the others now have no right entry."""
    entries = random.Random(seed).sample(task.entries, count)
    kept = {entry.id for entry in entries}
    queries = [replace(query, ids=tuple(kept.intersection(query.ids))) for query in task.queries]
    return task._replace(entries=entries, queries=queries)


def with_queries(task: Task, count: int) -> Task:
    return task._replace(queries=random.Random(0).sample(task.queries, count)) if count < len(task.queries) else task


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
