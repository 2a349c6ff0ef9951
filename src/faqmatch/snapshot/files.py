"""Dataclasses of arrays to and from one safetensors file, which is memory-mapped when it is read."""

import json
import mmap
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from tempfile import mkstemp
from typing import Any, TypeVar, get_args, get_origin, get_type_hints
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import save_file

_Saved = TypeVar("_Saved")

# A mapping holds a file descriptor, so mapping the files of a thousand small KBs would use them all up.
_SMALLEST_MAPPED_BYTES = 4 * 1024 * 1024
_DTYPES = {"BOOL": "?", "U8": "u1", "I32": "<i4", "I64": "<i8", "U64": "<u8", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


def save(value: Any, path: Path, version: str) -> None:
    """No reader ever sees half a file. Raises OSError if the folder is read-only or full."""
    arrays = {name: np.ascontiguousarray(array) for name, array in _flattened(value)}
    scratch = path.with_name(f".{uuid4().hex}")
    try:
        save_file(arrays, scratch, {"version": version, "checksum": _checksum(arrays)})
        scratch.replace(path)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    finally:
        scratch.unlink(missing_ok=True)


def load(kind: type[_Saved], path: Path, version: str, pids: Sequence[int] = ()) -> _Saved | None:
    """None if the file is missing, damaged or from another version. It shares the memory of any of these processes."""
    try:
        data = _contents(path, pids)
        metadata, arrays = _views(data)
        if metadata["version"] != version or metadata["checksum"] != _checksum(arrays):
            return None
        if isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            data.madvise(mmap.MADV_DONTNEED)  # The checksum has touched every page, and matching needs few of them.
        loaded: _Saved = _rebuilt(kind, arrays)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return loaded


def size_of(value: Any) -> int:
    """The bytes that a dataclass of arrays takes."""
    return sum(array.nbytes for _, array in _flattened(value))


def memory_of(value: Any, workers: int) -> int:
    """The bytes that it takes in all workers together. They share what is large enough to be mapped."""
    size = size_of(value)
    return size if size >= _SMALLEST_MAPPED_BYTES else size * workers


def _contents(path: Path, pids: Sequence[int]) -> mmap.mmap | bytes:
    """A process dies if a file that it has mapped is cut short, so what is mapped is a copy that has no name."""
    if (state := path.stat()).st_size >= _SMALLEST_MAPPED_BYTES:
        mark = f".{path.name}-{state.st_ino}-{state.st_mtime_ns}-"
        with suppress(OSError):  # A folder with no room for the copy costs memory instead.
            return _mapped_by(pids, mark) or _mapped_copy(path, mark)
    return path.read_bytes()


def _mapped_copy(path: Path, mark: str) -> mmap.mmap:
    descriptor, name = mkstemp(prefix=mark, dir=path.parent)
    Path(name).unlink()
    with os.fdopen(descriptor, "r+b") as copy, path.open("rb") as file:
        shutil.copyfileobj(file, copy)
        copy.flush()
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)


def _mapped_by(pids: Sequence[int], mark: str) -> mmap.mmap | None:
    """Linux lists the open files of a process, each with the name that it once had, and can open them again."""
    for link in (link for pid in pids for link in Path(f"/proc/{pid}/fd").glob("*")):
        with suppress(OSError):
            if mark in link.readlink().name:
                with link.open("rb") as copy:
                    # The process may have given the descriptor's number to another file in between.
                    if mark in Path(f"/proc/self/fd/{copy.fileno()}").readlink().name:
                        return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
    return None


def _views(data: mmap.mmap | bytes) -> tuple[dict[str, str], dict[str, NDArray[Any]]]:
    """The library's own reader copies every array, so the header is read here and the arrays stay in place."""
    start = 8 + int.from_bytes(data[:8], "little")
    header, body = json.loads(data[8:start]), np.frombuffer(data, dtype=np.uint8, offset=start)
    metadata = header.pop("__metadata__")
    return metadata, {
        name: body[slice(*about["data_offsets"])].view(_DTYPES[about["dtype"]]).reshape(about["shape"])
        for name, about in header.items()
    }


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).data, checksum)
    return str(checksum)


def _flattened(value: Any, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """A field that is neither an array nor a dataclass is saved as JSON."""
    own_kind: Any = type(value)
    for name, kind in _fields(own_kind).items():
        part = getattr(value, name)
        if _is_array(kind):
            yield prefix + name, part
        elif _nested(kind):
            yield from _flattened(part, f"{prefix}{name}.") if part is not None else ()
        else:
            yield prefix + name, np.frombuffer(_adapter(kind).dump_json(part), dtype=np.uint8)


def _rebuilt(kind: Any, arrays: Mapping[str, NDArray[Any]], path: str = "") -> Any:
    if _is_array(kind):
        return arrays[path]
    if not (nested := _nested(kind)):
        return _adapter(kind).validate_json(arrays[path].tobytes())
    if nested is not kind and not any(name.startswith(f"{path}.") for name in arrays):
        return None
    parts = {name: _rebuilt(part, arrays, f"{path}.{name}".lstrip(".")) for name, part in _fields(nested).items()}
    return nested(**parts)


def _nested(kind: Any) -> Any:
    """The dataclass that a field holds, perhaps optionally, or None if it holds something else."""
    return next(filter(is_dataclass, (kind, *get_args(kind))), None)


def _is_array(kind: Any) -> bool:
    return get_origin(kind) in (np.ndarray, NDArray)


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
