"""The model-labelled test cases, and how results are printed."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from faqmatch.formats import read_file
from faqmatch.training.defaults.tasks import Example, Task, read_task, rows_of

HERE = Path(__file__).parent


def cases_in(folder: Path, language: str = "en") -> Task:
    return read_task(folder.name, folder.name, folder / "kb.csv", folder / "queries.csv", language)


def real_files(data: Path) -> list[Task]:
    """Model-labelled queries about published FAQ files. They name an entry by its place in the file."""
    tasks = []
    for name, rows in groupby(rows_of(HERE / "real_files.csv"), itemgetter("file")):
        entries = read_file((data / "files" / name).read_bytes(), name).entries
        queries = [
            Example(
                row["query"], tuple(entries[int(one) - 1].id for one in row["entry"].split("|") if one), row["kind"]
            )
            for row in rows
        ]
        tasks.append(Task(name, name, entries, queries))
    return tasks


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
