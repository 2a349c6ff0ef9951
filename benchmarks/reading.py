"""Reading files: the entries of real files against an earlier release, then CPU time and memory as files grow.

python -m benchmarks.reading DATA_FOLDER
"""

import argparse
import io
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tarfile
import textwrap
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent
EARLIER_RELEASE = "b979c28"
FORMATS = ("csv", "xlsx", "json", "yaml", "md", "html", "rst", "docx", "pdf", "zip")
RASA_FILES = ("rasa_faq_nlu.yml", "rasa_responses.yml")
TEXTS = {
    "csv": ("question,answer\n", '{q},"{a}"\n'),
    "yaml": ("", "- question: {q}\n  answer: {a}\n"),
    "md": ("", "## {q}\n\n{a}\n\n"),
    "html": ("<ol>", "<li><b>{q}</b><p>{a}"),
    "rst": ("", "{q}\n" + "-" * 50 + "\n\n{a}\n\n"),
}


def in_fresh_process(source: Path, function: Any, *arguments: Any) -> Any:
    """Run with the package in `source`. That is why this module imports faqmatch only within functions."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_source, (source,)) as process:
        return process.submit(function, *arguments).result()


def use_source(source: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # An earlier release does not turn it off itself.
    sys.path.insert(0, str(source))
    import faqmatch

    assert Path(faqmatch.__file__).is_relative_to(source)


def read_all(files: dict[str, bytes]) -> dict[str, Any]:
    """For each file, the ids and texts of its entries, or the code of its refusal."""
    from faqmatch.errors import InvalidInputError
    from faqmatch.formats import read_file

    found: dict[str, Any] = {}
    for name, data in files.items():
        try:
            entries = read_file(data, name).entries
            found[name] = [(e.id, e.questions, e.answer, e.counter_examples) for e in entries]
        except InvalidInputError as error:
            found[name] = error.code
    return found


def show_real_files(folder: Path, earlier: Path) -> None:
    files = {path.name: path.read_bytes() for path in sorted(folder.rglob("*.*")) if not path.stem.isupper()}
    with zipfile.ZipFile(project := io.BytesIO(), "w") as archive:
        for name in RASA_FILES:
            archive.writestr(name, files[name])
    files["rasa.zip"] = project.getvalue()
    then, now = (in_fresh_process(source, read_all, files) for source in (earlier, ROOT / "src"))
    print("| file | entries | as in the earlier release |\n|---|---|---|")
    for name, found in now.items():
        print(f"| {name} | {found if isinstance(found, str) else len(found)} | {found == then[name]} |")


def made_up_file(format: str, rows: int) -> bytes:
    from tests.formats.samples import docx, paragraph, pdf, zipped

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
        case "docx":
            return docx(*(paragraph(q, heading=2) + paragraph(a) for q, a in pairs))
        case "pdf":
            lines = [line for q, a in pairs for line in [(q, "B", 11), *textwrap.wrap(a, 80)]]
            return pdf(*(lines[start : start + 48] for start in range(0, len(lines), 48)))
        case "zip":
            return zipped({f"{n}.md": f"---\ntitle: {q}\n---\n{a}" for n, (q, a) in enumerate(pairs)})
        case _:
            start, row = TEXTS[format]
            return (start + "".join(row.format(q=q, a=a) for q, a in pairs)).encode()


def cpu_seconds() -> float:
    """Those of this process and of its children, whether they have ended or not."""
    process = psutil.Process()
    return sum(sum(one.cpu_times()[:4]) for one in [process, *process.children()])


def measure(format: str, rows: int) -> tuple[float, float, float]:
    """The CPU seconds for a tenth of the rows and for all, and the peak megabytes of the reader. This needs Linux."""
    from faqmatch.formats import read_file

    seconds = []
    for count in 300, rows // 10, rows:  # The first starts the child process, and imports its parser.
        data, start = made_up_file(format, count), cpu_seconds()
        assert len(read_file(data, f"faq.{format}").entries) == count
        seconds.append(cpu_seconds() - start)
    for child in psutil.Process().children():
        child.kill()
        child.wait()
    return seconds[1], seconds[2], resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def show_costs(rows: int, formats: list[str]) -> None:
    print(f"\n| {rows:,} questions as | CPU time | times that of a tenth | peak memory |\n|---|---|---|---|")
    for format in formats:
        tenth, seconds, megabytes = in_fresh_process(ROOT / "src", measure, format, rows)
        print(f"| {format} | {seconds:.1f} s | {seconds / tenth:.1f} | {megabytes:.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--against", default=EARLIER_RELEASE, help="The commit of the earlier release.")
    given = parser.parse_args()
    packed = subprocess.run(["git", "archive", given.against, "src"], cwd=ROOT, capture_output=True, check=True)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(folder, filter="data")
        show_real_files(given.data / "files", Path(folder) / "src")
        show_costs(given.rows, given.formats)


if __name__ == "__main__":
    main()
