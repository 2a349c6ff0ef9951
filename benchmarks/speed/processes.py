"""Starts the systems that are compared. The peers run in an environment of their own."""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, Self

from tests.servers import FAQMATCH, Faqmatch, Process, free_port

from benchmarks.speed.peers import ALL_PEERS, MODEL
from benchmarks.speed.timing import Timed
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import locate

_ROOT = Path(__file__).parents[2]
_SOURCES = ("src", "api", "index")


def earlier_release(revision: str, out: Path) -> list[str]:
    """The start of a command that runs a git revision of faqmatch on today's libraries, with models of its own."""
    folder = out.resolve() / revision
    archive = subprocess.check_output(["git", "archive", revision, *_SOURCES], cwd=_ROOT)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    path = os.pathsep.join(str(folder / name) for name in _SOURCES)
    return ["env", f"PYTHONPATH={path}", f"FAQMATCH_MODEL_DIR={folder / 'models'}", "ORT_DISABLE_TELEMETRY=1"]


def faqmatch_server(release: Sequence[str] = ()) -> Faqmatch:
    """It has a worker for each core. A release that has no workers ignores that setting."""
    return Faqmatch(command=[*release, *FAQMATCH], workers=usable_cpus())


class Contestant:
    """Drives contestant.py."""

    def __init__(self, name: str, release: Sequence[str] = ()) -> None:
        python = _peers_python() if name in ALL_PEERS else sys.executable
        command = [*release, python, "-m", "benchmarks.speed.contestant", name]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=_environment(), cwd=_ROOT, text=True, **pipes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def index(self, kb: Path, threads: int = 1, with_answers: bool = False) -> float:
        """`threads` and `with_answers` are for a peer."""
        return self._call({"index": str(kb.resolve()), "threads": threads, "answers": with_answers})

    def ask(self, queries: Sequence[str]) -> list[Timed]:
        return [Timed(*one) for one in self._call({"ask": queries})]

    def _call(self, command: dict[str, object]) -> Any:
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def peer_server(peer: str, kb: Path) -> Process:
    """Serve a peer with a process for each core, and no access log."""
    port = free_port()
    command = [_peers_python(), "-m", "uvicorn", "--factory", "benchmarks.speed.peers:app", "--port", port]
    command += ["--workers", usable_cpus(), "--no-access-log", "--timeout-worker-healthcheck", 120]
    return Process(command, port, cwd=_ROOT, env=_environment() | {"PEER": peer, "KB": str(kb.resolve())})


def _environment() -> dict[str, str]:
    return os.environ | {
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "HAYSTACK_TELEMETRY_ENABLED": "False",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "INT8_MODEL": str(locate(MODEL, "encoder") / "model.onnx"),
    }


def _peers_python() -> Path:
    python = _ROOT / ".venv-peers/bin/python"
    if not python.exists():
        raise SystemExit(f"The peers are not installed in {python.parents[1]}. `make bench-speed` does that.")
    return python
