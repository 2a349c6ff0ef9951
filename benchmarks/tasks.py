"""The evaluation data, as knowledge bases with labelled queries."""

import csv
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.formats import read_file, read_queries
from faqmatch.kb_settings import KbSettings
from faqmatch.snapshot.snapshot import Models, Snapshot
from faqmatch_index.hub import locate
from faqmatch_index.models import Encoder, Vector

DEFAULTS = KbSettings()


class Task(NamedTuple):
    name: str
    family: str
    entries: list[Entry]
    queries: list[LabelledQuery]

    def snapshot(self, settings: KbSettings = DEFAULTS) -> Snapshot:
        encoder = remembering_encoder(settings.encoder_name)
        return Snapshot.build(self.entries, settings, Models(encoder), encoder.encode_many)


class _RememberingEncoder(Encoder):
    """For figures of quality only: tasks share their queries, and encoding is most of the work."""

    def __init__(self, folder: Path) -> None:
        self._vectors: dict[str, Vector] = {}
        super().__init__(folder)

    def encode(self, text: str) -> Vector:
        if text not in self._vectors:
            self._vectors[text] = super().encode(text)
        return self._vectors[text]


@cache
def remembering_encoder(name: str) -> Encoder:
    return _RememberingEncoder(locate(name, "encoder"))


def read_task(name: str, family: str, kb: Path, queries: Path) -> Task:
    entries = read_file(kb.read_bytes(), kb.name).entries
    return Task(name, family, entries, read_queries(queries.read_bytes(), queries.name))


def suite(data: Path, split: str = "test") -> list[Task]:
    """The ten tasks of suite.csv, or with `split` "dev", those that have development queries."""
    with (data / "faq/suite.csv").open(newline="") as file:
        rows = [(row, (data / "faq" / row["queries"]).with_stem(split)) for row in csv.DictReader(file)]
    return [read_task(row["task"], row["family"], data / "faq" / row["kb"], q) for row, q in rows if q.exists()]


def with_entries(task: Task, count: int, seed: int) -> Task:
    """A random few of the entries. The queries of the others now have no right entry."""
    entries = random.Random(seed).sample(task.entries, count)
    kept = {entry.id for entry in entries}
    queries = [replace(query, ids=tuple(kept.intersection(query.ids))) for query in task.queries]
    return task._replace(entries=entries, queries=queries)


def with_queries(task: Task, count: int) -> Task:
    return task._replace(queries=random.Random(0).sample(task.queries, min(count, len(task.queries))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
