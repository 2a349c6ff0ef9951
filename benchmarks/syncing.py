"""The CPU time of a first sync of a site, and of a second one when no page has changed.

python -m benchmarks.syncing [--pages 1000]
"""

import argparse
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil
from tests.servers import EXAMPLES, Faqmatch, wait_until
from tests.sources.conftest import Site

from faqmatch.service.files import read_faq

SECTIONS = 3


def publish(site: Site, pages: int) -> None:
    """Each page is a short article, made of the example's answers. No two share a text, so all must be encoded."""
    answers, random = [entry.answer for entry in read_faq(EXAMPLES / "bank.csv").entries], Random(0)
    site.publish(*(f"page-{number}" for number in range(pages)))
    for number in range(pages):
        sections = (f"<h2>Part {part}</h2><p>For plan {number}: {random.choice(answers)}" for part in range(SECTIONS))
        site.answers[f"/page-{number}"] = f"<main><h1>About plan {number}</h1>{''.join(sections)}</main>"


def cpu_seconds(process: psutil.Process) -> float:
    """The readers run in child processes, which count too."""
    return float(sum(sum(one.cpu_times()[:4]) for one in (process, *process.children(recursive=True))))


def sync(server: Faqmatch) -> tuple[float, dict[str, int]]:
    process = psutil.Process(server.process.pid)
    before, job = cpu_seconds(process), server.client.post("/kbs/default/sources/help/sync?limit=1").json()

    def report() -> dict[str, int] | None:
        time.sleep(0.5)
        now = server.client.get(f"/kbs/default/jobs/{job['id']}").json()
        assert not now["error"], now["error"]
        return now["report"]

    ended = wait_until(report, 3_600)
    return cpu_seconds(process) - before, ended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000)
    publish(site := Site(), parser.parse_args().pages)
    with TemporaryDirectory() as folder, Faqmatch(source_allow=site.host, data_dir=Path(folder)) as server:
        settings = {"location": f"{site.url}/sitemap.xml"}
        server.client.put("/kbs/default/sources/help", json=settings).raise_for_status()
        (first, added), (second, unchanged) = sync(server), sync(server)
    print(f"first:  {first:6.2f} s of CPU, {added['added']:,} entries added")
    print(f"second: {second:6.2f} s of CPU, {unchanged['unchanged']:,} unchanged, {second / first:.1%} of the first")


if __name__ == "__main__":
    main()
