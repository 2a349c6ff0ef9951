"""Reading files: the real ones against their manifest, then time and memory as the rows grow.

python -m benchmarks.reading DATA_FOLDER
"""

import argparse
import csv
import io
import json
import multiprocessing
import re
import time
import zipfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError
from faqmatch.formats import read_file, write_file

SIZES = (10_000, 100_000)
RUNS = 3  # the one with the median time is shown
FORMATS = ("csv", "xlsx", "json", "yaml", "md")
RASA_FILES = ("rasa_faq_nlu.yml", "rasa_responses.yml")


def show_real_files(folder: Path) -> None:
    print("| file | entries | manifest | phrasings | manifest | problems |\n|---|---|---|---|---|---|")
    with (folder / "MANIFEST.csv").open(encoding="utf-8") as manifest:
        expected = {row["file"]: row for row in csv.DictReader(manifest)}
    for name, row in expected.items():
        show_file(name, (folder / name).read_bytes(), row)
    with zipfile.ZipFile(project := io.BytesIO(), "w") as archive:
        for name in RASA_FILES:
            archive.write(folder / name, name)
    show_file("both Rasa files as a .zip", project.getvalue(), expected[RASA_FILES[0]])


def show_file(name: str, data: bytes, expected: dict[str, str]) -> None:
    try:
        reading = read_file(data, name)
    except InvalidInputError as error:
        entries, notes = [], f"refused: {error.cause}"
    else:
        codes = Counter(problem.code for problem in reading.problems)
        entries, notes = reading.entries, ", ".join(f"{count} {code}" for code, count in codes.items())
    phrasings = sum(len(entry.questions) for entry in entries)
    print(f"| {name} | {len(entries)} | {expected['entries']} | {phrasings} | {expected['phrasings']} | {notes} |")


def made_up_file(format: str, rows: int) -> bytes:
    pairs = [
        (f"How do I change the limit of card {n}?", f"Open the app, choose card {n}, then Limits. " * 4 + "Done.")
        for n in range(rows)
    ]
    match format:
        case "xlsx":
            return write_file([Entry(id=str(n), questions=(q,), answer=a) for n, (q, a) in enumerate(pairs)], "xlsx")
        case "json":
            return json.dumps([{"question": q, "answer": a} for q, a in pairs]).encode()
        case "csv":
            return "".join(f'{q},"{a}"\n' for q, a in [("question", "answer"), *pairs]).encode()
        case "yaml":
            return "".join(f"- question: {q}\n  answer: {a}\n" for q, a in pairs).encode()
        case _:
            return "".join(f"## {q}\n\n{a}\n\n" for q, a in pairs).encode()


def status_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(format: str, data: bytes, rows: int) -> tuple[float, float]:
    """CPU seconds and peak memory of one reading, past the cost of importing its parser. Needs Linux."""
    read_file(made_up_file(format, 5), f"faq.{format}")
    Path("/proc/self/clear_refs").write_text("5")  # restarts this process's peak
    memory, start = status_megabytes("VmRSS"), time.process_time()
    reading = read_file(data, f"faq.{format}")
    seconds = time.process_time() - start
    assert len(reading.entries) == rows
    return seconds, status_megabytes("VmHWM") - memory


def show_growth() -> None:
    print("\n| format | 10,000 rows | 100,000 rows | time grows | memory grows |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for format in FORMATS:
            files = {rows: made_up_file(format, rows) for rows in SIZES}
            small, large = (
                sorted(fresh_process.submit(measure, format, data, rows).result() for _ in range(RUNS))[RUNS // 2]
                for rows, data in files.items()
            )
            cells = " | ".join(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (small, large))
            print(f"| {format} | {cells} | {large[0] / small[0]:.1f}× | {large[1] / small[1]:.1f}× |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    show_real_files(parser.parse_args().data / "files")
    show_growth()
