"""Reading files, against an earlier release: the entries of real files, then CPU time and memory for many rows.

python -m benchmarks.reading DATA_FOLDER
"""

import argparse
import io
import json
import multiprocessing
import re
import subprocess
import sys
import tarfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "a0be986"
RUNS = 2  # The two releases take turns, and the faster run of each is shown.
FORMATS = ("csv", "xlsx", "json", "yaml", "md")
RASA_FILES = ("rasa_faq_nlu.yml", "rasa_responses.yml")


def in_fresh_process(source: Path, function: Any, *arguments: Any) -> Any:
    """Run with the package in `source`. That is why this module imports faqmatch only within functions."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_source, (source,)) as process:
        return process.submit(function, *arguments).result()


def use_source(source: Path) -> None:
    sys.path.insert(0, str(source))
    import faqmatch

    assert Path(faqmatch.__file__).is_relative_to(source)


def read_all(files: dict[str, bytes]) -> dict[str, Any]:
    """For each file, the fields that the first release had, or the code of its refusal."""
    from faqmatch.errors import InvalidInputError
    from faqmatch.formats import read_file

    found: dict[str, Any] = {}
    for name, data in files.items():
        try:
            entries = read_file(data, name).entries
            found[name] = [(e.id, e.questions, e.answer, e.metadata, e.enabled, e.counter_examples) for e in entries]
        except InvalidInputError as error:
            found[name] = error.code
    return found


def show_real_files(folder: Path, earlier: Path) -> None:
    files = {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.name != "MANIFEST.csv"}
    with zipfile.ZipFile(project := io.BytesIO(), "w") as archive:
        for name in RASA_FILES:
            archive.writestr(name, files[name])
    files["rasa.zip"] = project.getvalue()
    then, now = (in_fresh_process(source, read_all, files) for source in (earlier, ROOT / "src"))
    print("| file | entries | as in the earlier release |\n|---|---|---|")
    for name, found in now.items():
        print(f"| {name} | {found if isinstance(found, str) else len(found)} | {found == then[name]} |")


def made_up_file(format: str, rows: int) -> bytes:
    from faqmatch.entries import Entry
    from faqmatch.formats import write_file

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
    """The CPU seconds and added peak memory of one reading, once its parser is imported. This needs Linux."""
    from faqmatch.formats import read_file

    read_file(made_up_file(format, 5), f"faq.{format}")
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak of the process.
    memory, start = status_megabytes("VmRSS"), time.process_time()
    reading = read_file(data, f"faq.{format}")
    seconds = time.process_time() - start
    assert len(reading.entries) == rows
    return seconds, status_megabytes("VmHWM") - memory


def show_costs(earlier: Path, rows: int, formats: list[str]) -> None:
    print(f"\n| {rows:,} rows of | earlier release | now | ratio of times |\n|---|---|---|---|")
    for format in formats:
        data = made_up_file(format, rows)
        sources = (earlier, ROOT / "src")
        runs = [[in_fresh_process(source, measure, format, data, rows) for source in sources] for _ in range(RUNS)]
        then, now = map(min, zip(*runs, strict=True))
        cells = " | ".join(f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in (then, now))
        print(f"| {format} | {cells} | {now[0] / then[0]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS[:3])
    parser.add_argument("--against", default=FIRST_RELEASE, help="The commit of the earlier release.")
    given = parser.parse_args()
    packed = subprocess.run(["git", "archive", given.against, "src"], cwd=ROOT, capture_output=True, check=True)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(folder, filter="data")
        show_real_files(given.data / "files", Path(folder) / "src")
        show_costs(Path(folder) / "src", given.rows, given.formats)


if __name__ == "__main__":
    main()
