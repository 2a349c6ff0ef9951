"""Starts the systems that are compared. The peers run in an environment of their own."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from tests.servers import Process, free_port

from benchmarks.speed.peers import ALL_PEERS, MODEL
from benchmarks.speed.timing import Timed
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import locate

_ROOT = Path(__file__).parents[2]


class Contestant:
    """Drives contestant.py."""

    def __init__(self, name: str) -> None:
        command = [_peers_python() if name in ALL_PEERS else sys.executable, "-m", "benchmarks.speed.contestant", name]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=_environment(), cwd=_ROOT, text=True, **pipes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def index(self, kb: Path, threads: int = 1) -> float:
        return self._call({"index": str(kb.resolve()), "threads": threads})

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
