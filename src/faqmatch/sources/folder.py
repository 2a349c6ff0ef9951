"""A folder on this machine, with the folders in it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from faqmatch.documents import Document, is_left_behind, kind_by_name
from faqmatch.limits import Limits
from faqmatch.sources.listing import Failure, Listing, SourceUnavailableError, check_size


def list_folder(root: Path, limits: Limits, check_cancelled: Callable[[], object]) -> Listing:
    """`root` is a real path, which may also be that of one file."""
    listing, size = Listing("folder"), 0
    base = root if root.is_dir() else root.parent

    def unreadable(error: OSError) -> None:
        name = _name(Path(error.filename or root), base)
        listing.cut_short(name, SourceUnavailableError(f"{name!r} cannot be read: {error.strerror}."))

    for path in _files(root, unreadable) if root == base else [root]:
        check_cancelled()
        name, real = _name(path, base), Path(os.path.realpath(path))
        if not real.is_relative_to(root) or (real.exists() and not real.is_file()):
            listing.failures.append(Failure(name, "It is a link to somewhere else, or is no ordinary file."))
            continue
        try:
            with real.open("rb") as file:
                data = file.read(limits.upload_bytes + 1)
        except OSError as error:
            unreadable(error)
            continue
        listing.documents.append(Document(name, name, data))
        check_size(limits, pages=len(listing.documents), size=(size := size + len(data)))
    return listing


def _files(root: Path, unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    """A link to a folder is followed once, as a mounted ConfigMap needs. One that leads out is given as a file."""
    seen = {root}
    for folder, inner, names in os.walk(root, onerror=unreadable, followlinks=True):
        reals = {Path(folder, name): Path(os.path.realpath(Path(folder, name))) for name in inner}
        inner.clear()
        # A folder is read under its own name rather than under that of a link beside it.
        for path, real in sorted(reals.items(), key=lambda pair: (pair[0].name != pair[1].name, pair[0])):
            if is_left_behind(path.name):
                continue
            if not real.is_relative_to(root):
                yield path
            elif real not in seen:
                seen.add(real)
                inner.append(path.name)
        yield from (Path(folder, name) for name in names if kind_by_name(name) and not is_left_behind(name))


def _name(path: Path, base: Path) -> str:
    """A file's name may hold bytes that are not text."""
    name = path.relative_to(base) if path.is_relative_to(base) else Path(path.name)
    return name.as_posix().encode(errors="replace").decode()
