"""Snapshots on disk, in a folder for each knowledge base. Losing any of it, or failing to write it, costs only time."""

import hashlib
import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from faqmatch.entries import Entry
from faqmatch.snapshot import files
from faqmatch.snapshot.segment import Base
from faqmatch.store.kbs import Head

_log = logging.getLogger(__name__)

_MANIFEST = "revision.json"
_BASE_NAME = re.compile(r"([0-9]{1,10})-[0-9a-f]{24}\.safetensors")
_BUILDING_CODE = (
    "arrays.py",
    "entries.py",
    "text.py",
    "snapshot/*.py",
    "soft_cardinality/*.py",
    "language/*.py",
    "language/**/*.txt",
)


class Manifest(NamedTuple):
    """With the base segment in the file `base`, this is all that serving a revision needs."""

    head: Head
    base: str
    changes: dict[str, Entry | None]


_MANIFEST_JSON = TypeAdapter(Manifest)


class SnapshotCache:
    """With no folder, it holds nothing. `pids` are those of the workers with which mapped snapshots are shared."""

    def __init__(self, folder: Path | None, pids: Sequence[int] = ()) -> None:
        self.folder = folder
        self._pids = pids
        self._has_warned = False

    def load_base(self, kb_id: str, name: str) -> Base | None:
        return files.load(Base, self._folder_of(kb_id) / name, _format_version(), self._pids) if self.folder else None

    def save_base(self, kb_id: str, name: str, base: Base) -> Base:
        """Returns the saved copy, which is memory-mapped, or the given one if it could not be saved."""
        if self.folder:
            with self._writing(kb_id) as folder:
                files.save(base, folder / name, _format_version())
        return self.load_base(kb_id, name) or base

    def load_manifest(self, kb_id: str) -> Manifest | None:
        with suppress(OSError, ValueError):
            if self.folder:
                return _MANIFEST_JSON.validate_json((self._folder_of(kb_id) / _MANIFEST).read_bytes())
        return None

    def save_manifest(self, manifest: Manifest) -> None:
        """Also deletes the base segments that it replaces. One of a later checkpoint is about to be used, and stays."""
        if not self.folder:
            return
        with self._writing(manifest.head.id) as folder:
            (folder / _MANIFEST).write_bytes(_MANIFEST_JSON.dump_json(manifest))
            for path in folder.iterdir():
                found = _BASE_NAME.fullmatch(path.name)
                if found and path.name != manifest.base and int(found[1]) <= manifest.head.checkpoint:
                    path.unlink(missing_ok=True)

    def kb_ids(self) -> set[str]:
        return {path.name.removeprefix("kb-") for path in self.folder.glob("kb-*")} if self.folder else set()

    def delete(self, kb_id: str) -> None:
        if self.folder:
            shutil.rmtree(self._folder_of(kb_id), ignore_errors=True)

    def _folder_of(self, kb_id: str) -> Path:
        return Path(self.folder or "", f"kb-{kb_id}")

    @contextmanager
    def _writing(self, kb_id: str) -> Iterator[Path]:
        folder = self._folder_of(kb_id)
        try:
            with suppress(OSError):  # The write that follows fails too, and reports the cause.
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield folder
        except OSError as error:
            if not self._has_warned:
                _log.warning("Snapshots cannot be saved in %s, so loading takes longer: %s", self.folder, error)
            self._has_warned = True


def base_name(checkpoint: int, *inputs: object) -> str:
    """The file of a base segment that was built from these inputs."""
    return f"{checkpoint}-{hashlib.blake2b(repr(inputs).encode(), digest_size=12).hexdigest()}.safetensors"


@cache
def _format_version() -> str:
    """A digest of the code that builds a base segment, so that nobody has to remember to raise a version number."""
    sources = sorted(path for pattern in _BUILDING_CODE for path in Path(__file__).parents[1].glob(pattern))
    libraries = " ".join(map(version, ("faqmatch", "faiss-cpu", "icu4py", "nltk"))).encode()
    return hashlib.blake2b(libraries + b"".join(map(Path.read_bytes, sources)), digest_size=12).hexdigest()
