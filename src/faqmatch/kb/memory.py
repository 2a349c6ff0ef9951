"""Glibc keeps what a large build has freed, and that would count against a container's limit for good."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager


def release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def releasing_freed_memory() -> Iterator[None]:
    """As a decorator, it acts after the function's own variables are gone."""
    yield
    release_freed_memory()
