"""From a model's name to a folder on disk, downloading and converting the model if it is absent or damaged."""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from faqmatch_index.downloads import shown_download
from faqmatch_index.known_models import ADAPTERS, KNOWN_MODELS
from faqmatch_index.model_folder import (
    SPEC,
    Kind,
    ModelError,
    ModelSpec,
    cached_folder,
    checked_spec,
    staged,
)

_log = logging.getLogger(__name__)


def locate(name: str, kind: Kind) -> Path:
    """The folder of a model given by path or by Hugging Face name. Only the first use of a name needs a network.

    A folder that holds a Hugging Face checkpoint is converted into the model cache.
    The name "a+b" stands for the encoders a and b together.
    """
    try:
        if kind == "encoder" and len(parts_of(name)) > 1:
            return _locate_joined(name)
        if name in ADAPTERS or not Path(name).is_dir():
            folder = cached_folder(name)
        elif is_checkpoint(Path(name)):
            folder = cached_folder(f"folder-{state_of(Path(name))}")
        else:
            return Path(name)
        if not _holds(folder, name):
            _convert_once(name, kind, folder)
    except OSError as error:
        raise storage_error(name, error) from error
    return folder


def parts_of(name: str) -> list[str]:
    """The names of the encoders that this one joins, or just its own. A folder's name may have a plus sign."""
    return [name] if Path(name).is_dir() else name.split("+")


def _locate_joined(name: str) -> Path:
    parts, folder = parts_of(name), cached_folder(name)
    if not all(parts):
        raise ModelError(f"The model name {name!r} has an empty part.", "Put a name on each side of the plus sign.")
    for part in parts:
        locate(part, "encoder")
    if not _holds(folder, name):
        shutil.rmtree(folder, ignore_errors=True)
        with staged(folder) as new:
            ModelSpec("encoder", name, parts=parts).write(new)
    return folder


def storage_error(name: str, error: OSError) -> ModelError:
    return ModelError(
        f"The model {name!r} cannot be stored in {cached_folder(name).parent}: {error.strerror}.",
        "Check the name, or set FAQMATCH_MODEL_DIR to a folder that can be written.",
    )


def is_checkpoint(folder: Path) -> bool:
    return (folder / "config.json").exists() and not (folder / SPEC).exists()


def state_of(folder: Path) -> str:
    """A key that changes whenever a file in the folder does, found without reading the files."""
    files = sorted(file.resolve() for file in (*folder.glob("*"), *folder.glob("[!.]*/*")) if file.is_file())
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def _holds(folder: Path, name: str) -> bool:
    """A known model must come from its own weights, as the confidence is calibrated for them and no other export."""
    try:
        return bool(checked_spec(folder).source_digest) or name not in KNOWN_MODELS
    except ModelError:
        return False


def _convert_once(name: str, kind: Kind, folder: Path) -> None:
    """Processes that share the model cache take turns, so that only the first downloads and converts the model."""
    if folder.exists():
        _log.warning("The model in %s is damaged or out of date, and has to be converted again.", folder)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not _holds(folder, name):
            shutil.rmtree(folder, ignore_errors=True)
            _convert_in_child(name, kind, folder)


def _convert_in_child(name: str, kind: Kind, folder: Path) -> None:
    """The work runs in a process of its own, so that its memory and its libraries do not stay in the server."""
    command = [sys.executable, "-P", "-m", "faqmatch_index.conversion", name, kind, str(folder)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    failure = None
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child, shown_download(name) as progress:
        try:
            for message in map(json.loads, child.stdout or ()):
                if "cause" in message:
                    failure = ModelError(message["cause"], message["remedy"])
                else:
                    progress(message["done"], message["total"])
        except BaseException:
            child.terminate()
            raise
    if failure:
        raise failure
    if child.returncode:
        raise ModelError(
            f"The conversion of the model {name!r} ended with status {child.returncode}.",
            "Check that there is enough memory and disk space, and try again.",
        )
