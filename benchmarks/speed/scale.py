"""Large knowledge bases and many small ones, served with the default settings.

The databases stay in OUT, so that a later run does not encode their texts again.
"""

import random
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
from tests.servers import ADMIN_KEY, EXAMPLES, Faqmatch, wait_until

from benchmarks.speed import large_kb
from benchmarks.speed.timing import banking_queries, in_turns, milliseconds, over_http, resident_mb, seconds_of
from benchmarks.tasks import print_table
from faqmatch.entries import Entry
from faqmatch.formats import write_file
from faqmatch.kb.state import Edit
from faqmatch.kb_settings import KbSettings
from faqmatch.models.library import ModelLibrary
from faqmatch.service.service import Service, ServiceSettings
from faqmatch.store.kbs import Action
from faqmatch_index.models import StoredVectors

SMALL, LARGE, MILLION = 1_000, 100_000, 1_000_000
_EDITS = 3_000
_KBS, _PHRASINGS_A_KB = 1_000, 200
_RESTARTS = 3
_QUERIES = 600
_HEADER = ["", "", "against", "", "ratio"]


def scale(data: Path, out: Path) -> None:
    queries = _queries(data)
    vectors_mb = LARGE * ModelLibrary().models(KbSettings()).encoder.dimensions * 4 / 1e6

    def added_memory(when: str) -> list[str]:
        for server in (many, few):
            over_http(server.port)(queries)
        added = resident_mb(many.process.pid) - resident_mb(few.process.pid)
        return _row(f"memory that 100,000 phrasings add {when}, MB", added, "their float32 vectors", vectors_mb)

    with Faqmatch() as few, Faqmatch(data_dir=out / "large") as many, Faqmatch(EXAMPLES / "bank.csv") as example:
        _import(few, large_kb.of_size(data, SMALL))
        _import(many, large_kb.of_size(data, LARGE))
        rows = [added_memory("after an import")]
        at_large, at_example = _restarts(many, example)
        rows.append(_row("restart to first answer at 100,000, s", at_large, "the example", at_example))
        _restart(few)
        rows += [added_memory("after a restart"), *_latencies("100,000", many, few, queries)]
    print_table(_HEADER, rows)


def edits(data: Path, out: Path) -> None:
    """It needs the database that `scale` leaves. The sizes do not take turns, or one would slow the other."""
    shutil.copytree(out / "large", out / "edited", dirs_exist_ok=True)
    with Faqmatch(data_dir=out / "edited") as many:
        at_large = _edit_times(many, large_kb.of_size(data, LARGE))
    shutil.rmtree(out / "edited")
    with Faqmatch() as few:
        _import(few, entries := large_kb.of_size(data, SMALL))
        at_small = _edit_times(few, entries)
    figures = {"slowest": max, "median": median}.items()
    name = "{} of 3,000 edits at 100,000, ms".format
    print_table(_HEADER, [_row(name(one), of(at_large), "1,000 phrasings", of(at_small)) for one, of in figures])


def many_kbs(data: Path, out: Path) -> None:
    """Each KB is a different sample of the same 2,000 phrasings. The one that is asked is not loaded at the start."""
    pool = [entry for entry in large_kb.of_size(data, LARGE) if len(entry.questions) == 1][:2_000]
    kbs = {f"kb{number:04}": random.Random(number).sample(pool, _PHRASINGS_A_KB) for number in range(_KBS)}
    asked = max(kbs)
    _store(out / "many", kbs)
    _store(out / "one", {asked: kbs[asked]})
    with Faqmatch(data_dir=out / "many") as many, Faqmatch(data_dir=out / "one") as one:
        of_many, of_one = _restarts(many, one, kb=asked)
    print_table(_HEADER, [_row("restart to first answer with 1,000 KBs, s", of_many, "one KB", of_one)])


def million(data: Path, out: Path) -> None:
    """The texts past the first 100,000 are made up, and all vectors are synthetic mixtures of real ones."""
    encoder, entries = ModelLibrary().models(KbSettings()).encoder, large_kb.of_size(data, MILLION)
    real = encoder.encode_many(random.Random(0).sample([one.title for one in entries[:50_000]], 4_000), threads=2)
    with patch("faqmatch.kb.building.vectors_of", partial(_mixtures, real)):
        _store(out / "million", {"default": entries})
    with Faqmatch(data_dir=out / "million") as many, Faqmatch() as few:
        _import(few, large_kb.of_size(data, SMALL))
        _wait_until_ready(many)
        rows = _latencies("1,000,000", many, few, _queries(data))
        rows.append(_row("resident memory at 1,000,000, MB", resident_mb(many.process.pid), "3 GB", 3_000))
    print_table(_HEADER, rows)


def _mixtures(real: StoredVectors, _encoder: object, texts: Sequence[str], *_: object) -> StoredVectors:
    chance, vectors = np.random.default_rng(0), np.empty((len(texts), real.shape[1]), dtype=np.float16)
    for part in np.array_split(vectors, 100):
        mixed = np.einsum("k,nkd->nd", np.float32([2, 1, 1]), real[chance.integers(len(real), size=(len(part), 3))])
        part[:] = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return vectors


def _queries(data: Path) -> list[str]:
    return [query.query for query in banking_queries(data)[:_QUERIES]]


def _row(name: str, value: float, other_name: str, other: float) -> list[str]:
    return [name, f"{value:.1f}", other_name, f"{other:.1f}", f"{value / other:.2f}"]


def _latencies(size: str, many: Faqmatch, few: Faqmatch, queries: Sequence[str]) -> list[list[str]]:
    """The KBs differ in how many queries reach the verifier, so the search and the rerank are also timed alone."""
    rows = []
    for setting, verifier in (("", "local"), (" with no verifier", None)):
        for server in (many, few):
            server.client.patch("/kbs/default", json={"verifier": verifier}).raise_for_status()
        timed = in_turns({"many": over_http(many.port), "few": over_http(few.port)}, queries)
        at_large, at_small = map(milliseconds, timed.values())
        rows.append(_row(f"median `/match` at {size}{setting}, ms", at_large, "1,000 phrasings", at_small))
    many.client.patch("/kbs/default", json={"verifier": "local"}).raise_for_status()
    return rows


def _import(server: Faqmatch, entries: Sequence[Entry]) -> None:
    _wait_until_ready(server)
    server.client.delete("/kbs/default")
    file = "kb.json", write_file(entries, "json")
    server.client.post("/kbs/default/import", files={"file": file}, timeout=3_600).raise_for_status()


def _store(folder: Path, kbs: dict[str, Iterable[Entry]]) -> None:
    folder.mkdir(exist_ok=True)
    service = Service(ServiceSettings(f"sqlite:///{folder / 'faqmatch.db'}", ADMIN_KEY, cache_dir=folder / "cache"))
    for name, entries in kbs.items():
        edit = Edit(Action("create", "Created"), {entry.id: entry for entry in entries})
        if service.kbs.version(name):
            service.kbs.latest(name)
        else:
            service.kbs.write(name, lambda _, edit=edit: edit, "benchmark", create=True)
    service.close()


def _wait_until_ready(server: Faqmatch) -> None:
    wait_until(lambda: server.client.get("/readyz").is_success, 600)


def _restarts(*servers: Faqmatch, kb: str = "default") -> list[float]:
    """Each server's median time from its start to its first answer."""
    times = [[_restart(server, kb) for server in servers] for _ in range(_RESTARTS)]
    return list(map(median, zip(*times, strict=True)))


def _restart(server: Faqmatch, kb: str = "default") -> float:
    def start_and_ask() -> None:
        _wait_until_ready(server.start())
        server.client.post("/match", json={"query": "where is my new card?", "kb": kb}).raise_for_status()

    server.stop()
    return seconds_of(start_and_ask)


def _edit_times(server: Faqmatch, entries: Sequence[Entry]) -> list[float]:
    """Each edit gives a random entry a new first question, which must then be matched. Returns milliseconds."""

    def edit(entry: Entry) -> None:
        body = {"questions": entry.questions, "answer": entry.answer}
        server.client.put(f"/kbs/default/entries/{entry.id}", json=body).raise_for_status()
        if server.client.post("/match", json={"query": entry.title}).json()["reason"] != "exact_match":
            raise RuntimeError("The edit is not live.")

    _wait_until_ready(server)
    edited = (
        replace(entry, questions=(f"{entry.title} in case {number}", *entry.questions[1:]))
        for number, entry in enumerate(random.Random(0).choices(entries, k=_EDITS))
    )
    return [1000 * seconds_of(edit, entry) for entry in edited]
