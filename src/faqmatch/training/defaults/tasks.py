"""Knowledge bases with labelled queries: the public ones in a data folder, and those that were written for training."""

import csv
import gzip
import io
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from faqmatch.entries import Entry, Generated
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.generated import checked
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.defaults.remembering import remembering_models
from faqmatch_index.models import Encoder

OWN_DATA = Path(__file__).with_name("data")
PAIR_SETS = ("qqp", "mqp")

_KINDS = {"+": "rewording", "d": "detail", "-": "near_miss", "?": "vague"}


@dataclass(frozen=True)
class Example:
    """`ids` are the right entries. `near` is the entry that a query was written to resemble."""

    query: str
    ids: tuple[str, ...]
    kind: str = ""
    previous: str = ""
    near: str = ""

    @property
    def fits_no_entry(self) -> bool:
        return not self.ids

    def verdict_on(self, entry_id: str) -> bool:
        return entry_id in self.ids


class Task(NamedTuple):
    name: str
    family: str
    entries: list[Entry]
    queries: list[Example]
    language: str = "en"

    def snapshot(self, **settings: object) -> Snapshot:
        chosen = KbSettings.model_validate({"language": self.language, **settings})
        return Snapshot.build(self.entries, chosen, remembering_models(chosen), Encoder.encode_many)

    def with_generated(self, generated: Mapping[str, Generated], **settings: object) -> "Task":
        """The entries get that part of their generated text which passes the checks."""
        snapshot = self.snapshot(**settings)
        entries = [
            replace(entry, generated=checked(snapshot, entry.id, generated.get(entry.id, Generated())))
            for entry in self.entries
        ]
        return self._replace(entries=entries)

    def with_taught(self, examples: Sequence[Example]) -> "Task":
        """These queries become phrasings of the entries that they were written for."""
        entries = [
            replace(entry, questions=(*entry.questions, *(one.query for one in examples if one.near == entry.id)))
            for entry in self.entries
        ]
        return self._replace(entries=entries, queries=[one for one in self.queries if one not in examples])

    def with_entries(self, count: int, seed: int = 0) -> "Task":
        """A random few of the entries. The queries of the others now have no right entry."""
        entries = random.Random(seed).sample(self.entries, min(count, len(self.entries)))
        kept = {entry.id for entry in entries}
        queries = [replace(one, ids=tuple(name for name in one.ids if name in kept)) for one in self.queries]
        return self._replace(entries=entries, queries=queries)

    def with_queries(self, count: int, seed: int = 0) -> "Task":
        if count >= len(self.queries):
            return self
        return self._replace(queries=random.Random(seed).sample(self.queries, count))


def rows_of(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(_text_of(path), newline="")))


def read_task(name: str, family: str, kb: Path, queries: Path, language: str = "en") -> Task:
    examples = [_example(row["query"], row) for row in rows_of(queries)]
    return Task(name, family, _entries(rows_of(kb)), examples, language)


def listed(data: Path, name: str, split: str = "test") -> list[Task]:
    """The tasks of a list such as "real", or with the split "dev", those that have development queries.

    A task NAME_xx or NAME_xx_yy has its KB in the language xx.
    """
    tasks = []
    for row in rows_of(data / f"faq/{name}.csv"):
        language = next((code for code in row["task"].split("_")[1:] if len(code) == 2), "en")
        if (queries := (data / "faq" / row["queries"]).with_stem(split)).exists():
            tasks.append(read_task(row["task"], row["family"], data / "faq" / row["kb"], queries, language))
    return tasks


def written() -> list[Task]:
    """The model-written FAQs. The README beside them gives their format."""
    paths = sorted(OWN_DATA.glob("written-*.txt.gz"))
    return [_written_task(text) for path in paths for text in f"\n{_text_of(path)}".split("\n# ")[1:]]


@cache
def asked(data: Path) -> list[Task]:
    """Model-written FAQs for people's queries. Those are kept only as digests, and are found again in `data`."""
    texts = {digest_of(text): text for text in _public_texts(data)}
    entries, queries = defaultdict(list), defaultdict(list)
    for row in rows_of(OWN_DATA / "asked-entries.csv.gz"):
        entries[row["faq"]].append(row)
    for row in rows_of(OWN_DATA / "asked-labels.csv.gz"):
        queries[row["faq"]].append(_example(texts[row["digest"]], row))
    return [Task(name, name.split("-")[0], _entries(rows), queries[name]) for name, rows in entries.items()]


def generated_for(task: Task) -> dict[str, Generated]:
    """What a model wrote for a FAQ of `asked` without seeing its queries. Every tenth entry is still without."""
    texts = defaultdict(list)
    for row in rows_of(OWN_DATA / "asked-generated.csv.gz"):
        texts[row["faq"], row["id"], row["kind"]].append(row["text"])
    return {
        entry.id: Generated(*(tuple(texts[task.name, entry.id, kind]) for kind in ("question", "near_miss")))
        for place, entry in enumerate(task.entries, 1)
        if place % 10
    }


def question_pairs(data: Path, name: str) -> list[list[str]]:
    """The training pairs of one of PAIR_SETS, each as its label and its two questions."""
    return [line.split("\t") for line in _text_of(data / "pairs" / name / "train.tsv").rstrip("\n").split("\n")]


def digest_of(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()


def _text_of(path: Path) -> str:
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def _example(query: str, row: dict[str, str]) -> Example:
    return Example(query, tuple(filter(None, row["id"].split("|"))), row.get("kind", ""), row.get("previous_query", ""))


def _entries(rows: list[dict[str, str]]) -> list[Entry]:
    by_id = defaultdict(list)
    for row in rows:
        by_id[row["id"]].append(row)
    return [
        Entry(name, tuple(dict.fromkeys(row["question"] for row in own)), own[0]["answer"])
        for name, own in by_id.items()
    ]


def _written_task(text: str) -> Task:
    heading, *lines = text.rstrip("\n").split("\n")
    entries: list[Entry] = []
    examples = []
    for mark, line in ((line[0], line[2:].replace("\\n", "\n")) for line in lines):
        if mark == "E":
            question, answer = line.split(" | ", 1)
            entries.append(Entry(str(len(entries)), (question,), answer))
        else:
            previous, _, query = line.rpartition(" >> ")
            near = entries[-1].id
            examples.append(Example(query, (near,) if mark in "+d" else (), _KINDS[mark], previous, near))
    language, name = heading.split()
    return Task(name, "written", entries, examples, language)


def _public_texts(data: Path) -> Iterator[str]:
    for path in (data / "train").glob("*.csv.gz"):
        for row in rows_of(path):
            yield from (row[column] for column in ("query", "question", "text") if column in row)
    for name in PAIR_SETS:
        yield from (text for _, *texts in question_pairs(data, name) for text in texts)
