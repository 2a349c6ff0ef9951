"""A served knowledge base of 100,000 phrasings, beside one of 1,000."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from tests.servers import Faqmatch

from benchmarks.speed import large_kb
from benchmarks.speed.timing import (
    Timed,
    banking_queries,
    in_turns,
    median_and_tail,
    milliseconds,
    over_http,
    resident_mb,
    seconds_of,
)
from benchmarks.tasks import print_table
from faqmatch.entries import Entry
from faqmatch.formats import write_file
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import locate
from faqmatch_index.models import Encoder

SMALL, LARGE = 1_000, 100_000
_FLOAT32_MB = LARGE * 384 * 4 / 1e6
_EDITS = 30


def scale(data: Path, out: Path) -> None:
    """It leaves the large KB's database in OUT/large."""
    small, large = (large_kb.of_size(data, size) for size in (SMALL, LARGE))
    queries = [query.query for query in banking_queries(data)]
    shutil.rmtree(out / "large", ignore_errors=True)
    with Faqmatch() as few, Faqmatch(data_dir=out / "large") as many:
        _upload(few, write_file(small, "json"))
        importing, encoding = _import_and_encode(many, large)
        rows = [_row("first import, s", importing, "encoding alone", encoding)]
        rows.append(_added_memory("after the import", many, few, queries))
        many.stop()
        rows.append(_row("restart until ready, s", seconds_of(many.start), "first import", importing))
        timed = in_turns({"few": over_http(few.port), "many": over_http(many.port)}, queries)
        for name, percentile in (("median", 50), ("p99", 99)):
            at_large, at_small = (milliseconds(timed[size], percentile) for size in ("many", "few"))
            rows.append(_row(f"`/match` {name}, ms", at_large, "1,000 phrasings", at_small))
        rows.append(_added_memory("after a restart", many, few, queries))
        edits = [[_edit_until_live(server, number) for server in (many, few)] for number in range(_EDITS)]
        at_large, at_small = (1000 * median(own) for own in zip(*edits, strict=True))
        rows.append(_row("one edit until it is live, ms", at_large, "1,000 phrasings", at_small))
        print_table(["100,000 phrasings", "", "against", "", "ratio"], rows)
        _during_an_import(many, large, queries)


def many_kbs(data: Path, _: Path) -> None:
    entries = large_kb.of_size(data, LARGE)[-200 * 50 :]
    with Faqmatch() as server:
        rows = []
        for number in range(200):
            _upload(server, write_file(entries[number::200], "json"), f"kb{number}")
            over_http(server.port, kb=f"kb{number}")(["how do I learn to cook?"])
            if number in (0, 199):
                rows.append([number + 1, round(resident_mb(server.process.pid))])
    print_table(["KBs of 50 phrasings", "resident MB"], rows)


def _row(name: str, value: float, other_name: str, other: float) -> list[str]:
    return [name, f"{value:.1f}", other_name, f"{other:.1f}", f"{value / other:.3g}"]


def _upload(server: Faqmatch, file: bytes, kb: str = "default") -> None:
    server.client.post(f"/kbs/{kb}/import", files={"file": ("kb.json", file)}, timeout=3_600).raise_for_status()


def _import_and_encode(server: Faqmatch, entries: Sequence[Entry]) -> tuple[float, float]:
    """Half of the texts are encoded before the import and half after it, on as many threads as it has."""
    encoder = Encoder(locate(ENGLISH_ENCODER, "encoder"))
    texts = list(dict.fromkeys(question for entry in entries for question in entry.questions))
    before = seconds_of(encoder.encode_many, texts[::2], usable_cpus())
    importing = seconds_of(_upload, server, write_file(entries, "json"))
    return importing, before + seconds_of(encoder.encode_many, texts[1::2], usable_cpus())


def _added_memory(when: str, many: Faqmatch, few: Faqmatch, queries: Sequence[str]) -> list[str]:
    for server in (many, few):
        over_http(server.port)(queries[:500])
    added = resident_mb(many.process.pid) - resident_mb(few.process.pid)
    return _row(f"memory added {when}, MB", added, "their float32 vectors", _FLOAT32_MB)


def _edit_until_live(server: Faqmatch, number: int) -> float:
    question = f"can I order a card in colour number {number}?"

    def edit() -> None:
        server.client.put("/kbs/default/entries/colour", json={"questions": [question], "answer": "Yes."})
        if server.client.post("/match", json={"query": question}).json()["reason"] != "exact_match":
            raise RuntimeError("The edit is not live.")

    return seconds_of(edit)


def _during_an_import(server: Faqmatch, entries: Sequence[Entry], queries: Sequence[str]) -> None:
    """The import adds 10,000 new texts, and so has the whole KB indexed again."""
    added = [Entry(f"new-{one.id}", (f"Tell me: {one.questions[0]}",), one.answer) for one in entries[-10_000:]]
    ask, endless = over_http(server.port), cycle(queries)
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(_upload, server, write_file(added, "json"))

        def meanwhile() -> Iterator[Timed]:
            while not upload.done():
                yield from ask(list(islice(endless, 20)))

        during = list(meanwhile())
        upload.result()
    timed = {"idle": ask(queries[:1_000]), "during an import": during}
    rows = [[name, *median_and_tail(own), f"{milliseconds(own, 100):.0f}"] for name, own in timed.items()]
    print_table(["`/match` at 100,000", "median ms", "p99 ms", "slowest ms"], rows)
